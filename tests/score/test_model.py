import pytest

from stream.errors import StreamError
from stream.score import Note, Score
from tests.score.notation import attribute, musicxml, note, rest, tag, time


def test_from_notes_sorts_and_rules_common_time():
    score = Score.from_notes([Note(4, 4, 62, part=1, staff=2), Note(0, 1, 64), Note(0, 1, 60)])
    assert [note.pitch for note in score.notes] == [60, 64, 62]
    assert [(measure.number, measure.quarter) for measure in score.measures] == [(1, 0), (2, 4)]
    assert [note.pitch for note in score.select("Part 2:2").notes] == [62]


def test_locate_at_the_edges():
    score = Score.from_notes([Note(0, 8, 60)])
    assert [score.locate(quarter) for quarter in (-1, 4 - 1e-12, 9)] == [(1, 0), (2, 1), (2, 6)]


def test_a_pickup_ends_at_the_bar_line_and_beats_are_the_lower_unit(read):
    score = read(
        musicxml(time(6, 8) + note("C4"), note("C4", 3), time(2, 2) + note("C4", 4), labels=[0, 1, 2])
    )
    assert [score.locate(quarter) for quarter in (0, 0.5, 1, 2.5, 7)] == [
        (0, 5),
        (0, 6),
        (1, 1),
        (1, 4),
        (2, 2.5),
    ]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["11", "12", "X1", "13"], [(11, 1), (12, 1), (12, 4), (13, 1)]),
        (["11", "12a", "12b", "13"], [(11, 1), (12, 1), (12, 4), (13, 1)]),
        (["11", "12", "13", "14"], [(11, 1), (12, 1), (13, 4), (14, 1)]),
        (["", "", "", ""], [(1, 1), (2, 1), (3, 4), (4, 1)]),
    ],
)
def test_a_split_measure_goes_on_counting(read, labels, expected):
    score = read(musicxml(time(4, 4) + note("C4", 4), rest(3), rest(1), rest(4), labels=labels))
    assert [score.locate(quarter) for quarter in (0, 4, 7, 8)] == expected


def test_additive_time_signature(read):
    assert read(musicxml(time("3+2", 8) + note("C4"), rest(2.5))).locate(0) == (1, 4)


def test_quarter_of(read):
    score = read(musicxml(note("C4"), rest(3), rest(1), rest(4), labels=[0, 1, "X1", 2]))
    assert [score.quarter_of(measure) for measure in (0, 1, 2)] == [0, 1, 5]
    with pytest.raises(StreamError, match="no measure 3; they run from 0 to 2"):
        score.quarter_of(3)


@pytest.fixture
def ensemble(read):
    piano = attribute("staves", 2) + note("E4") + note("F4", 1, tag("staff", 2))
    parts = {"Violin I": [note("C4")], "Violin II": [note("D4")], "Piano": [piano], "Snare 1": [rest(1)]}
    return read(musicxml(**parts))


@pytest.mark.parametrize(
    ("wanted", "pitches"),
    [
        ("violin i", [60]),
        (" II", [62]),
        ("PIA", [64, 65]),
        ("p2", [62]),
        ("1", [60]),
        (2, [62]),
        ([1, "piano:2"], [60, 65]),
        ("Piano:2", [65]),
        ("3:1", [64]),
        ("Piano:Right", [64]),
        ("piano: L.H.", [65]),
        ("rh", [64]),
        ("left hand", [65]),
        (["2", "piano:1", "Violin II"], [62, 64]),
    ],
)
def test_select(ensemble, wanted, pitches):
    chosen = ensemble.select(wanted)
    assert [note.pitch for note in chosen.notes] == pitches
    assert (chosen.parts, chosen.measures) == (ensemble.parts, ensemble.measures)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("oboe", "no part 'oboe'; choose from 1 'Violin I', 2 'Violin II', 3 'Piano', 4 'Snare 1'$"),
        ("violin", "ambiguous.* 1 'Violin I', 2 'Violin II'$"),
        ("5", "no part '5'"),
        ("", "no part ''"),
        ("Piano:3", "no staff 3; it has staves 1 to 2"),
        ("Violin I:left", "needs a part with a staff for each hand"),
        ("snare", "no pitched notes in 'snare'.*3 'Piano'$"),
        ([], "no pitched notes"),
    ],
)
def test_a_wrong_part_lists_the_real_ones(ensemble, wanted, message):
    with pytest.raises(StreamError, match=rf"piece\.musicxml: .*{message}"):
        ensemble.select(wanted)


@pytest.mark.parametrize("wanted", ["Violin I", "Piano:1", "left", ["2", "piano"]])
def test_without_is_the_complement_of_select(ensemble, wanted):
    solo, others = ensemble.select(wanted), ensemble.without(wanted)
    assert sorted(solo.notes + others.notes, key=lambda note: note.pitch) == list(ensemble.notes)


def test_without_everything_says_what_could_be_chosen():
    hands = Score.from_notes([Note(0, 1, 72), Note(0, 1, 48, staff=2)])
    with pytest.raises(StreamError, match=r"nothing is left .* 'Part 1:1', 'Part 1:2'$"):
        hands.without("1")
    with pytest.raises(StreamError, match="a score that has the other parts"):
        hands.select("right").without("1")


def test_a_hand_of_two_pianists_is_ambiguous():
    duet = Score.from_notes([Note(0, 1, 72, staff=2), Note(0, 1, 48, part=1, staff=2)])
    with pytest.raises(StreamError, match=r"ambiguous; give one of 'Part 1:2', 'Part 2:2'$"):
        duet.select("left")


@pytest.mark.parametrize("wanted", ["right", "rh", "Piano:right"])
def test_a_part_may_be_named_after_a_hand(read, wanted):
    parts = {"Upright Rhodes": [note("C3")], "Piano R.H.": [note("C5")], "Piano L.H.": [note("C4")]}
    assert [note.pitch for note in read(musicxml(**parts), part=wanted).notes] == [72]
