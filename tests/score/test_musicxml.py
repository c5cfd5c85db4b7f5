import random
import warnings

import pytest

from stream.errors import StreamError
from stream.score.partitura_formats import _import_partitura
from tests.score.notation import (
    CHORD,
    CUE,
    GRACE,
    TIE_START,
    TIE_STOP,
    attribute,
    backup,
    forward,
    musicxml,
    note,
    played,
    rest,
    tag,
    time,
)


def test_chords_rests_and_voices(read):
    top = note("C5", 2) + note("E5", 2, CHORD) + rest(1) + note("F#5")
    score = read(musicxml(top + backup(4) + forward(1) + note("Bb3", 2), note("C4")))
    assert played(score) == [(0, 2, 72), (0, 2, 76), (1, 2, 58), (3, 1, 78), (4, 1, 60)]


def test_a_measure_is_as_long_as_its_content(read):
    score = read(musicxml(time(4, 4) + note("C4", 5), note("D4", 2), "", note("E4") + forward(2), note("F4")))
    assert [note.quarter for note in score.notes] == [0, 5, 7, 10]


def test_backup_stops_at_the_bar_line(read):
    assert played(read(musicxml(rest(4), note("C4") + backup(9) + note("E4")))) == [(4, 1, 60), (4, 1, 64)]


def test_parts_stay_aligned_when_they_disagree_on_a_measure(read):
    score = read(musicxml(Flute=[note("C5", 3), note("D5")], Cello=[note("C3", 4), note("D3"), note("E3")]))
    assert played(score)[2:] == [(4, 1, 50), (4, 1, 74), (5, 1, 52)]


def test_tuplets_meet_exactly_across_different_divisions(read):
    triplets = [attribute("divisions", 3) + note("C5") * 10] * 30
    ninths = [attribute("divisions", 9) + note("C3") * 30] * 30
    score = read(musicxml(Flute=triplets, Cello=ninths))
    assert [note.quarter for note in score.select("Flute").notes] == [third / 3 for third in range(300)]
    assert len({note.quarter for note in score.notes}) == 900


def test_divisions_may_change_inside_a_measure_and_have_decimals(read):
    score = read(musicxml(note("C4", 1.5) + attribute("divisions", 8) + note("D4", 4) + note("E4", "8.0")))
    assert played(score) == [(0, 1.5, 60), (1.5, 0.5, 62), (2, 1, 64)]


def test_grace_notes_take_no_time(read):
    score = read(musicxml(note("C4") + note("E4", 0, GRACE) + note("G4", 0, GRACE, CHORD) + note("D4")))
    assert played(score) == [(0, 1, 60), (1, 0, 64), (1, 0, 67), (1, 1, 62)]
    assert [note.grace for note in score.notes] == [False, True, True, False]


@pytest.mark.parametrize(
    ("measures", "expected"),
    [
        ([note("C4", 2, TIE_START), note("C4", 2, TIE_STOP, TIE_START), note("C4", 1, TIE_STOP)], [(0, 5)]),
        (
            [forward(1) + note("C4", 1, TIE_STOP, tag("staff", 2)) + backup(2) + note("C4", 1, TIE_START)],
            [(0, 2)],
        ),
        ([note("C4", 1, TIE_START) + rest(1), note("C4", 1, TIE_STOP)], [(0, 3)]),
        ([note("C4", 0, GRACE, TIE_START) + note("C4", 2, TIE_STOP)], [(0, 2)]),
        ([note("C4", 1, TIE_START), note("C4")], [(0, 1), (1, 1)]),
        ([note("C4"), note("C4", 1, TIE_STOP)], [(0, 1), (1, 1)]),
        ([note("C4", 1, TIE_START), rest(4), note("C4", 1, TIE_STOP)], [(0, 1), (5, 1)]),
        ([note("C4", 1, tag("notations", f'<tied type="{end}"/>')) for end in ("start", "stop")], [(0, 2)]),
    ],
    ids=["chain", "across staves", "short gap", "from a grace", "unended", "unstarted", "far", "only drawn"],
)
def test_ties(read, measures, expected):
    assert [timing[:2] for timing in played(read(musicxml(*measures)))] == expected


def test_marks(read):
    marks = ["<ornaments><trill-mark/></ornaments>", "<arpeggiate/>", "<ornaments/>"]
    plain = "".join(note("C4", 1, tag("notations", mark)) for mark in marks)
    held = note("D4", 1, TIE_START) + note("D4", 1, TIE_STOP, tag("notations", "<fermata/>"))
    flags = [(note.ornamented, note.arpeggiated, note.fermata) for note in read(musicxml(plain + held)).notes]
    assert flags == [(True, False, False), (False, True, False), (False, False, False), (False, False, True)]


def test_transposition_follows_instrument_changes(read):
    in_b_flat = attribute("transpose", tag("chromatic", -2))
    bass = attribute("transpose", tag("chromatic", -2) + tag("octave-change", -1))
    score = read(musicxml(in_b_flat + note("D4"), note("D4"), bass + note("D4")))
    assert [note.pitch for note in score.notes] == [60, 60, 48]


def test_one_staff_may_transpose(read):
    lower = tag("attributes", '<transpose number="2"><chromatic>-12</chromatic></transpose>')
    score = read(musicxml(lower + note("C4") + note("C4", 1, tag("staff", 2))))
    assert [(note.staff, note.pitch) for note in score.notes] == [(1, 60), (2, 48)]


def test_an_accidental_counts_only_without_an_alter(read):
    score = read(
        musicxml(note("C4", 1, tag("accidental", "sharp")) + note("Eb4", 1, tag("accidental", "flat")))
    )
    assert [note.pitch for note in score.notes] == [61, 63]


def test_percussion_is_left_out_but_takes_its_time(read):
    drum = "<note><unpitched/><duration>2</duration></note>"
    drum_clef, bass_clef = (attribute("clef", tag("sign", sign)) for sign in ("percussion", "F"))
    assert played(read(musicxml(drum, drum_clef + note("C5"), bass_clef + note("C3")))) == [(3, 1, 48)]


def test_cues_over_a_rest_are_another_players(read):
    cues = note("G5", 1, CUE) + note("A5", 1, CUE) + backup(2)
    assert played(read(musicxml(cues + rest(2) + note("C4")))) == [(2, 1, 60)]


def test_small_notes_are_played(read):
    assert played(read(musicxml(rest(1) + note("G5", 1, CUE)))) == [(1, 1, 79)]
    piano = attribute("staves", 2) + note("G5", 1, CUE) + backup(1) + rest(1)
    assert played(read(musicxml(piano))) == [(0, 1, 79)]


def metronome(unit, per_minute, dot="", sound=""):
    mark = tag("metronome", tag("beat-unit", unit) + dot + tag("per-minute", per_minute))
    return tag("direction", tag("direction-type", mark) + sound)


@pytest.mark.parametrize(
    ("mark", "tempo_qpm"),
    [
        ("", None),
        ('<sound tempo="0"/><sound tempo="72.5"/>', 72.5),
        (metronome("half", "c. 40-44"), 80),
        (metronome("quarter", 60, dot="<beat-unit-dot/>"), 90),
        (metronome("half", 40, sound='<sound tempo="84"/>') + metronome("half", 70), 84),
    ],
)
def test_first_tempo(read, mark, tempo_qpm):
    assert read(musicxml(mark + note("C4"))).tempo_qpm == tempo_qpm


def test_title_falls_back_on_the_file_name(read):
    assert read(musicxml(note("C4"), head=tag("movement-title", "Air"))).title == "Air"
    assert read(musicxml(note("C4")), "Gigue.xml").title == "Gigue"


def test_timewise(read):
    bars = [(note("C5", 2), note("C3", 2)), (note("D5"), note("D3"))]
    music = "".join(f'<measure><part id="A">{a}</part><part id="B">{b}</part></measure>' for a, b in bars)
    assert played(read(tag("score-timewise", music), part="B")) == [(0, 2, 48), (2, 1, 50)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (note("H4"), "measure '2': 'H' is not a valid <step>"),
        (note("C4", "nan"), "not a valid <duration>"),
        (note("C4", "1e99"), "not a valid <duration>"),
        (note("C4", -1), "not a valid <duration>"),
        (attribute("divisions", 0) + note("C4"), "not a valid <divisions>"),
        (note("C4", 1, tag("staff", 10**6)), "not a valid <staff>"),
        (note("B9"), "pitch 131"),
    ],
)
def test_impossible_values_are_refused(read, content, cause):
    with pytest.raises(StreamError, match=cause):
        read(musicxml(rest(4), content))


def messy_measure(rng):
    """Voices that overfill or underfill the bar, with chords, graces, hidden notes and stray cursor moves."""
    content = attribute("divisions", rng.choice([2, 3, 12])) + time(3, 4)
    for _ in range(rng.randint(1, 12)):
        length, name = rng.randint(1, 6), rng.choice("CDEFGAB") + "4"
        content += rng.choice(
            [
                note(name, length),
                note(name, length) + note("C2", length, CHORD),
                note(name, 0, GRACE),
                note(name, length).replace("<note>", '<note print-object="no">'),
                rest(length),
                forward(length),
                backup(length * 2),
            ]
        )
    return content + note("C6")


@pytest.mark.parametrize("seed", range(10))
def test_timeline_agrees_with_partitura(read, seed):
    rng = random.Random(seed)
    score = read(musicxml(*(messy_measure(rng) for _ in range(12))))
    with warnings.catch_warnings(action="ignore"):
        part = _import_partitura().load_musicxml(score.path).parts[0]
    quarter = part.quarter_map
    expected = [(round(float(quarter(n.start.t) - quarter(0)), 6), n.midi_pitch) for n in part.notes]
    assert sorted((round(note.quarter, 6), note.pitch) for note in score.notes) == sorted(expected)
