"""Repeats, jumps, and being told where to be."""

from itertools import pairwise

import pytest

from stream.engine import Control
from stream.following import Follower
from stream.score import Score, read_score
from tests.following.players import (
    RATE_HZ,
    follow,
    found,
    measures_shown,
    messages,
    piece,
    play,
    span,
    struck,
    tune,
)
from tests.score.notation import musicxml, note, words

SCORE = piece(40)
FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACKWARD = '<barline><repeat direction="backward"/></barline>'


def ending(number, kind):
    side = "left" if kind == "start" else "right"
    return f'<barline location="{side}"><ending number="{number}" type="{kind}"/></barline>'


# Signs before and after the notes of a measure, by its number.
FORMS = {
    "repeat": ({3: FORWARD}, {5: BACKWARD}),
    "endings": (
        {4: ending(1, "start"), 5: ending(2, "start")},
        {4: ending(1, "stop") + BACKWARD, 5: ending(2, "discontinue")},
    ),
    "da capo": ({}, {3: words("Fine", 'fine="yes"'), 8: words("D.C. al Fine", 'dacapo="yes"')}),
    "dal segno": (
        {2: words("Segno", 'segno="s"'), 7: words("Coda", 'coda="c"')},
        {4: words("To Coda", 'tocoda="c"'), 6: words("D.S. al Coda", 'dalsegno="s"')},
    ),
}


def written(form, folder):
    before, after = FORMS[form]
    measures = dict.fromkeys(span(1, 8), "<attributes><divisions>2</divisions></attributes>")
    for each in tune(8, seed=3, bass=False):
        name = "C.D.EF.G.A.B"[each.pitch % 12] + str(each.pitch // 12 - 1)
        measures[each.quarter // 4 + 1] += note(name, round(2 * each.duration_quarters))
    path = folder / "score.musicxml"
    path.write_text(
        musicxml(*(before.get(n, "") + notes + after.get(n, "") for n, notes in measures.items()))
    )
    return read_score(path)


@pytest.mark.parametrize("concert", [False, True])
@pytest.mark.parametrize(
    ("form", "measures"),
    [
        ("repeat", span(1, 5) + span(3, 8)),
        ("repeat", span(1, 8)),
        ("repeat", span(1, 5) + span(3, 5) + span(3, 8)),
        ("endings", span(1, 4) + span(1, 3) + span(5, 8)),
        ("endings", span(1, 3) + span(5, 8)),
        ("da capo", span(1, 8) + span(1, 3)),
        ("dal segno", span(1, 6) + span(2, 4) + span(7, 8)),
        ("dal segno", span(1, 4) + span(7, 8)),
    ],
)
def test_written_jumps_are_the_players_choice(kind, form, measures, concert, tmp_path):
    score = written(form, tmp_path)
    keys = play(score, measures)
    positions = follow(kind, score, keys, concert=concert)
    assert found(positions, keys) >= 0.95
    assert measures_shown(positions) == measures


@pytest.mark.parametrize(
    ("before", "after"),
    [([], 17), ([*span(1, 8), 3.0], 5), ([*span(1, 4), 3.0], 30), (span(1, 4), 25), (span(1, 8), 2)],
    ids=["starts anywhere", "goes back", "skips", "splice ahead", "splice back"],
)
def test_a_player_is_found_again_within_two_measures(kind, before, after):
    keys = play(SCORE, before + span(after, after + 4))
    settled_s = max(key.time_s for key in keys if key.quarter == 4 * (after + 1)) - 0.1
    assert found(follow(kind, SCORE, keys), keys, after_s=settled_s) >= 0.95


TWINS = Score.from_notes(
    [*tune(4, 1), *tune(4, 2, first=5), *tune(4, 3, first=9), *tune(4, 2, first=13), *tune(4, 4, first=17)]
)


def test_identical_passages_are_taken_in_turn(kind):
    assert measures_shown(follow(kind, TWINS, play(TWINS))) == span(1, 20)


def test_a_start_in_one_of_two_identical_passages_does_not_flicker(kind):
    shown = measures_shown(follow(kind, TWINS, play(TWINS, span(13, 20))))
    assert shown[-3:] == span(18, 20)
    assert sum(after != before + 1 for before, after in pairwise(shown)) <= 2


def test_going_back_is_to_the_nearer_of_two_identical_passages(kind):
    keys = play(TWINS, [*span(9, 17), 3.0, *span(13, 16)])
    assert found(follow(kind, TWINS, keys, start=9), keys[-18:]) == 1


def test_start_says_where_the_first_note_is(kind):
    keys = play(TWINS, span(13, 16))
    assert found(follow(kind, TWINS, keys, start=13), keys) == 1


@pytest.mark.parametrize("pause", [[], [2.0]])
def test_a_loop_is_gone_round(kind, pause):
    keys = play(SCORE, [5, 6, *pause] * 4)
    positions = follow(kind, SCORE, keys, loop=[5, 6])
    assert found(positions, keys) >= 0.97 and measures_shown(positions) == [5, 6] * 4


def test_a_loop_never_runs_out():
    keys = play(SCORE, [5] * 230)
    assert found(follow("midi", SCORE, keys, loop=[5, 5], concert=True), keys) == 1


def test_a_concert_allows_no_unwritten_jump(kind):
    keys = play(SCORE, [*span(1, 3), 2.0, *span(35, 38)])
    assert max(measures_shown(follow(kind, SCORE, keys, concert=True))) < 20


def test_a_concert_survives_a_forgotten_measure(kind):
    keys = play(SCORE, span(1, 4) + span(6, 11))
    assert found(follow(kind, SCORE, keys, concert=True), keys[-20:]) == 1


def obey(kind, score, keys, controls):
    follower, positions = Follower(score, RATE_HZ if kind == "audio" else None), []
    if kind == "midi":
        events = sorted(messages(keys) + controls, key=lambda event: event.time)
        return [position for event in events for position in follower.push(event)]
    sound = struck(keys)
    for control in controls:
        positions += follower.push(sound[round(follower.time_s * RATE_HZ) : round(control.time * RATE_HZ)])
        follower.push(control)
    return positions + follower.push(sound[round(follower.time_s * RATE_HZ) :])


def test_goto_moves_at_once(kind):
    keys = play(TWINS, span(1, 2)) + play(TWINS, span(13, 14), start_s=7.0)
    assert found(obey(kind, TWINS, keys, [Control(6.0, "goto", 13)]), keys) == 1


def test_goto_a_missing_measure_is_only_told(kind, caplog):
    keys = play(SCORE, span(1, 4))
    assert found(obey(kind, SCORE, keys, [Control(3.0, "goto", 99)]), keys) == 1
    assert "no measure 99" in caplog.text


@pytest.mark.parametrize("actions", [("pause", "start"), ("toggle", "toggle")])
def test_nothing_is_heard_during_a_pause(kind, actions):
    keys = play(SCORE, span(1, 2)) + play(SCORE, span(3, 5), start_s=14.0)
    aside = play(SCORE, span(20, 22), start_s=6.0)
    positions = obey(kind, SCORE, keys + aside, [Control(5.5, actions[0]), Control(13.5, actions[1])])
    assert not [position for position in positions if 5.5 < position.time < 13.5]
    assert found(positions, keys) >= 0.95
