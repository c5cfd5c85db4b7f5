"""A player who goes straight through, as players do: unevenly, and with slips."""

import numpy as np
import pytest
from msgspec.structs import replace

from stream.midi import Midi
from stream.score import Note, Score
from stream.synth import render
from tests.following.players import (
    RATE_HZ,
    REACH_S,
    Key,
    follow,
    found,
    hear,
    measures_shown,
    messages,
    piece,
    play,
    shown_at,
    span,
    struck,
    sung,
    tune,
)

SCORE = piece(12)
KEYS = play(SCORE)
LINE = piece(12, seed=1, bass=False)


@pytest.mark.parametrize("tempo_qpm", [45, 110, 220])
def test_any_tempo_is_followed_and_measured(kind, tempo_qpm):
    keys = play(SCORE, span(1, 8), tempo_qpm, rubato=0)
    positions = follow(kind, SCORE, keys)
    assert found(positions, keys, REACH_S[kind]) >= 0.97
    assert [p.tempo for p in positions if p.quarter >= 2] == pytest.approx(
        [tempo_qpm] * sum(p.quarter >= 2 for p in positions), rel=0.1
    )
    assert all((p.measure, p.beat) == (p.quarter // 4 + 1, p.quarter % 4 + 1) for p in positions)


@pytest.mark.parametrize(
    "measures",
    [
        [*span(1, 4), 6.0, *span(5, 8)],
        [*span(1, 6), 3.0, *span(3, 8)],
        [*span(1, 4), 3.0, *span(7, 12)],
        [*span(1, 4), *span(7, 12)],
        [*span(1, 3), *span(9, 12)],
        [*span(1, 6), 3.0, *span(6, 9)],
    ],
    ids=["pause", "back", "skip", "near splice", "far splice", "measure again"],
)
def test_a_pause_or_a_jump_does_not_upset_the_tempo(kind, measures):
    positions = follow(kind, SCORE, play(SCORE, measures, rubato=0))
    tempi = np.array([position.tempo for position in positions if position.time > 2])
    assert tempi.min() > 110 / 1.4 and tempi.max() < 110 * 1.4
    assert np.mean(abs(tempi / 110 - 1) < 0.1) > 0.8


def test_the_tempo_keeps_up_with_a_sudden_change(kind):
    quick = play(SCORE, span(1, 6), 150, rubato=0)
    slow = play(SCORE, span(7, 12), 50, start_s=0.5 + 24 * 0.4, rubato=0)
    positions = follow(kind, SCORE, quick + slow)
    assert found(positions, quick + slow) >= 0.95
    assert all(position.tempo == pytest.approx(50, rel=0.1) for position in positions if position.measure > 8)


def test_wrong_missing_and_extra_notes_are_passed_over(kind):
    keys = [
        key._replace(pitch=key.pitch + 1, quarter=None) if i % 13 == 6 else key for i, key in enumerate(KEYS)
    ]
    keys = [key for index, key in enumerate(keys) if index % 11 != 9]
    keys = sorted(keys + [Key(key.time_s + 0.02, 0.05, key.pitch - 1) for key in keys[8::15]])
    positions = follow(kind, SCORE, keys)
    assert found(positions, keys) >= 0.92
    assert measures_shown(positions) == span(1, 12)


@pytest.mark.parametrize("marked", [True, False])
def test_a_trill_stays_on_its_note(kind, marked):
    score = Score.from_notes([*tune(3), Note(12, 4, 74, ornamented=marked), *tune(3, seed=2, first=5)])
    keys = play(score, rubato=0)
    long = next(key for key in keys if key.quarter == 12)
    shakes = [Key(long.time_s + 0.08 * n, 0.07, 74 + 2 * (n % 2)) for n in range(1, 25)]
    keys = sorted([key._replace(length_s=0.07) if key == long else key for key in keys] + shakes)
    positions = follow(kind, score, keys)
    assert found(positions, keys, after_s=0 if marked else long.time_s + 4) >= 0.95
    assert not marked or {shown_at(positions, key.time_s).quarter for key in shakes[1:]} == {12}


@pytest.mark.parametrize("held_s", [1.0, 8.0])
def test_a_fermata_is_waited_out(kind, held_s):
    score = Score.from_notes([*tune(3), Note(12, 4, 72, fermata=True), *tune(3, seed=2, first=5)])
    keys = play(score, [*span(1, 4), held_s, *span(5, 7)])
    keys = [key._replace(length_s=key.length_s + held_s) if key.quarter == 12 else key for key in keys]
    assert found(follow(kind, score, keys), keys) == 1


@pytest.mark.parametrize("rest_measures", [2, 16])
@pytest.mark.parametrize("haste", [0.8, 1.2])
def test_a_solo_comes_back_after_a_rest_with_its_first_theme(kind, rest_measures, haste):
    entry = 5 + rest_measures
    solo = tune(4, bass=False) + tune(4, first=entry, bass=False)
    band = [replace(note, part=1) for note in tune(entry + 3, seed=5)]
    rest_s = rest_measures * 4 * 60 / 110 * haste
    keys = play(Score.from_notes(solo), [*span(1, 4), rest_s, *span(entry, entry + 3)])
    positions = follow(kind, Score.from_notes(solo + band), keys, part="Part 1")
    assert measures_shown(positions) == span(1, 4) + span(entry, entry + 3)
    assert found(positions, keys) >= 0.97


def test_confidence_tells_the_right_piece_from_a_wrong_one(kind):
    right, wrong = (follow(kind, SCORE, keys) for keys in (KEYS, play(piece(12, seed=9))))
    assert np.median([position.confidence for position in right]) > 0.75
    assert np.median([position.confidence for position in wrong] or [0]) < 0.45
    assert all(0 <= position.confidence <= 1 for position in right + wrong)


def test_another_key_is_followed_when_told(kind):
    keys = [key._replace(pitch=key.pitch - 3) for key in KEYS]
    assert found(follow(kind, SCORE, keys, transpose=-3), keys) >= 0.97


@pytest.mark.parametrize(("played_hz", "told_hz"), [(430, 440), (450.3, 440), (415, 415)])
def test_other_tunings_are_followed(played_hz, told_hz):
    assert found(hear(SCORE, struck(KEYS, tuning_hz=played_hz), tuning_hz=told_hz), KEYS) >= 0.95


@pytest.mark.parametrize("gain", [1e-4, 30])
def test_any_level_is_followed_even_if_it_clips(gain):
    assert found(hear(SCORE, (gain * struck(KEYS)).clip(-1, 1)), KEYS) >= 0.9


def test_pedal_and_reverberation_are_seen_through():
    sound = struck([key._replace(length_s=2.0) for key in KEYS])
    room = np.random.default_rng(0).normal(0, 0.02, RATE_HZ) * np.exp(-5 * np.arange(RATE_HZ) / RATE_HZ)
    room[0] = 1
    size = 1 << 20
    sound = np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(room, size))[: len(sound)]
    assert found(hear(SCORE, sound), KEYS) >= 0.9


@pytest.mark.parametrize("garbage", [np.nan, np.inf, 1e30, 300])
def test_garbage_samples_are_soon_forgotten(garbage):
    sound = struck(KEYS)
    sound[5 * RATE_HZ : 5 * RATE_HZ + 100] = garbage
    assert found(hear(SCORE, sound), KEYS, after_s=6) >= 0.97


@pytest.mark.parametrize(
    "program", [0, 40, 56, 71, 73], ids=["piano", "violin", "trumpet", "clarinet", "flute"]
)
def test_synthesised_instruments_are_followed(program):
    keys = play(LINE, span(1, 8))
    sound = render([Midi(0.0, bytes((0xC0, program))), *messages(keys)], RATE_HZ)
    assert found(hear(LINE, sound), keys) >= 0.92


@pytest.mark.parametrize("shift", [0, -12])
def test_a_voice_with_a_semitone_of_vibrato_either_way_is_followed(shift):
    keys = [key._replace(pitch=key.pitch + shift) for key in play(LINE, tempo_qpm=90)]
    assert found(hear(LINE, sung(keys, vibrato_semitones=1.0)), keys, reach_s=0.15) >= 0.9


@pytest.mark.parametrize("shift", [0, -12])
def test_a_voice_is_followed_in_either_octave(shift):
    keys = [key._replace(pitch=key.pitch + shift) for key in play(LINE, tempo_qpm=90)]
    positions = hear(LINE, sung(keys))
    assert found(positions, keys, reach_s=0.15) >= 0.9
    assert measures_shown(positions) == span(1, 12)
