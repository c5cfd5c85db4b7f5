"""Scores and input at the edges. Kernels check no bounds, so run these with NUMBA_BOUNDSCHECK=1 too."""

import math

import numpy as np
import pytest
from msgspec.structs import astuple, replace

from stream.errors import StreamError
from stream.following import Follower
from stream.midi import Midi
from stream.score import Note, Score, read_score
from tests.following.players import RATE_HZ, Key, follow, found, hear, piece, play, span, struck, tune
from tests.score.notation import musicxml, note


def is_sane(positions):
    return all(
        all(map(math.isfinite, astuple(p)))
        and 0 <= p.confidence <= 1
        and 1 < p.tempo < 2000
        and p.onset <= p.time
        for p in positions
    )


@pytest.mark.parametrize("pitches", [[60], [48, 64, 67]])
def test_a_score_of_one_onset(kind, pitches):
    score = Score.from_notes([Note(0, 4, pitch) for pitch in pitches])
    positions = follow(kind, score, play(score, [1, 1, 1]))
    assert {position.quarter for position in positions} == {0} and is_sane(positions)


@pytest.mark.parametrize("pitches", [[0], [127], [5, 120], range(128)], ids=str)
def test_notes_that_no_piano_has(kind, pitches):
    odd = [Note(8, 4, pitch, ornamented=True) for pitch in pitches]
    score = Score.from_notes([*tune(2), *odd, *tune(4, seed=1, first=4)])
    keys = [key for key in play(score) if kind == "midi" or 21 <= key.pitch <= 100]
    positions = follow(kind, score, keys)
    assert found(positions, keys[-12:]) == 1 and is_sane(positions)


def test_an_unquantised_score(kind):
    rng = np.random.default_rng(0)
    chords = [
        Note(each.quarter, 1, each.pitch + step) for each in tune(8, bass=False) for step in (-24, -8, 0)
    ]
    score = Score.from_notes(replace(each, quarter=each.quarter + rng.uniform(0, 0.06)) for each in chords)
    keys = play(Score.from_notes(chords))
    positions = follow(kind, score, keys)
    assert found([replace(p, quarter=p.quarter // 0.5 / 2) for p in positions], keys) >= 0.95
    assert np.median([position.tempo for position in positions]) == pytest.approx(110, rel=0.1)
    assert np.median([position.confidence for position in positions]) > 0.5


def test_measures_with_nothing_in_them(kind, tmp_path):
    repeat = '<barline><repeat direction="backward"/></barline>'
    rising, falling = ("".join(map(note, names.split())) for names in ("C4 E4 G4 B4", "A4 F4 D4 C5"))
    (path := tmp_path / "gaps.musicxml").write_text(musicxml("", rising, "", repeat, falling, ""))
    score = read_score(path)
    keys = [Key(1 + 0.5 * n, 0.4, each.pitch, each.quarter) for n, each in enumerate(score.notes)]
    positions = follow(kind, score, keys)
    assert positions[-1].quarter == score.notes[-1].quarter and is_sane(positions)


@pytest.mark.parametrize("mark_qpm", [0.001, 1e6])
def test_an_absurd_tempo_mark_is_only_a_hint(kind, mark_qpm):
    score = Score.from_notes(tune(6), tempo_qpm=mark_qpm)
    keys = play(score)
    positions = follow(kind, score, keys)
    assert found(positions, keys) >= 0.9 and is_sane(positions)


def test_a_part_of_grace_notes_is_refused():
    with pytest.raises(StreamError, match="no notes to follow"):
        Follower(Score.from_notes([Note(1, 0, 60, grace=True)]))


@pytest.fixture(scope="module")
def long_score():
    return piece(7900)


def test_a_player_is_found_far_into_50_000_notes(kind, long_score):
    keys = play(long_score, span(7000, 7007))
    assert len(long_score.notes) >= 50_000
    assert found(follow(kind, long_score, keys), keys[-20:]) == 1


def test_a_flood_at_one_instant_is_got_over():
    score = piece(12)
    flood = [Key(1.0, 0.1, int(pitch)) for pitch in np.random.default_rng(0).integers(128, size=10_000)]
    keys = play(score, start_s=4.0)
    positions = follow("midi", score, flood + keys)
    assert found(positions, keys[20:]) == 1 and is_sane(positions)


def test_a_note_days_later_is_taken_calmly():
    score = piece(6)
    keys = play(score, [1, 2, 6e5, 3, 4, 5, 6])
    positions = follow("midi", score, keys)
    assert found(positions, keys) >= 0.95 and is_sane(positions)


def test_one_note_over_and_over_fills_the_search(kind):
    score = Score.from_notes(Note(quarter / 2, 0.5, 69) for quarter in range(6000))
    keys = play(score, span(1, 4))
    positions = follow(kind, score, keys)
    assert found(positions, keys) >= 0.9 and is_sane(positions)


@pytest.mark.parametrize("seed", range(12))
def test_random_playing_of_random_scores_gives_sane_positions(seed):
    rng = np.random.default_rng(seed)
    notes = [
        Note(
            float(quarter),
            float(rng.exponential()),
            int(rng.integers(128)),
            0,
            1,
            *(rng.random(4) < 0.1).tolist(),
        )
        for quarter in rng.uniform(0, 16, rng.integers(5, 200)).round(rng.integers(5))
    ]
    score = Score.from_notes([*notes, Note(15, 1, 60)], order=[*rng.integers(4, size=8).tolist(), 3])
    times_s = np.cumsum(rng.exponential(0.05, 200) * rng.integers(2, size=200)).tolist()
    keys = [Key(time_s, 0.1, notes[rng.integers(len(notes))].pitch) for time_s in times_s]
    options = {"concert": seed % 3 == 0, "loop": [2, 4] if seed % 4 == 0 else None}
    assert is_sane(Follower(score, **options).push([Midi.note_on(key.time_s, key.pitch) for key in keys]))
    assert is_sane(hear(score, struck([key for key in keys if key.pitch < 100]), RATE_HZ, **options))
