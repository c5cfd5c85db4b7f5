"""Scores of any length and ways of playing them, for benchmarks that need no data."""

from functools import cache

import numpy as np

from stream.midi import Midi
from stream.score import Note, Score

SOLO = "Part 1"
QUARTER_S, STEP_QUARTERS = 0.5, 0.25
SCALE = [pitch for pitch in range(60, 85) if pitch % 12 in (0, 2, 4, 5, 7, 9, 11)]
PASSAGE_NOTES, PAUSE_S = 24, 0.8


@cache
def score_of(solo_notes, seed=0):
    """Return running sixteenths over chords. With so few pitches, each fits thousands of places."""
    rng = np.random.default_rng(seed)
    notes = []
    for index, pitch in enumerate(rng.choice(SCALE, solo_notes).tolist()):
        notes.append(Note(index * STEP_QUARTERS, STEP_QUARTERS, pitch))
        if index % 4 == 0:
            root = 36 + pitch % 12
            notes += [Note(index * STEP_QUARTERS, 1, root + above, part=1) for above in (0, 7, 12)]
    return Score.from_notes(notes, tempo_qpm=60 / QUARTER_S)


def played(score, way, count):
    """Return `count` notes of the solo as MIDI: "straight", with "jumps", or of a "wrong piece"."""
    rng = np.random.default_rng(1)
    solo = (score_of(count, seed=2) if way == "wrong piece" else score).select(SOLO).notes
    events, index, time_s = [], 0, 0.5
    for number in range(1, count + 1):
        pitch, length_s = solo[index % len(solo)].pitch, STEP_QUARTERS * QUARTER_S * rng.uniform(0.9, 1.1)
        events += [Midi.note_on(time_s, pitch, 80), Midi.note_off(time_s + 0.9 * length_s, pitch)]
        index, time_s = index + 1, time_s + length_s
        if way == "jumps" and number % PASSAGE_NOTES == 0:
            index, time_s = rng.integers(len(solo) - PASSAGE_NOTES), time_s + PAUSE_S
    return events
