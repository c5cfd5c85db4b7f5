"""Made-up scores, and players of them whose every onset is known."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from stream.following import Follower
from stream.midi import Midi
from stream.score import Note, Score

RATE_HZ = 16_000
SCALE = [pitch for pitch in range(60, 84) if pitch % 12 in (0, 2, 4, 5, 7, 9, 11)]
RHYTHMS = [(1, 1, 1, 1), (1, 0.5, 0.5, 1, 1), (0.5, 0.5, 1, 0.5, 0.5, 1), (1.5, 0.5, 1, 1), (1, 1, 2)]
REACH_S = {"midi": 0.05, "audio": 0.1}  # within which an onset counts as found


def tune(measures, seed=0, first=1, bass=True):
    """Return the notes of a wandering melody in 4/4, over a bass on staff 2, from a given measure on."""
    rng, notes, degree = np.random.default_rng(seed), [], 7
    for measure in range(first - 1, first - 1 + measures):
        quarter = 4.0 * measure
        if bass:
            notes += [Note(quarter + beat, 2, int(rng.choice(SCALE[:9])) - 24, staff=2) for beat in (0, 2)]
        for length in RHYTHMS[rng.integers(len(RHYTHMS))]:
            steps = [step for step in (-4, -3, -2, -1, 1, 2, 3, 4) if 0 <= degree + step < len(SCALE)]
            degree += rng.choice(steps)
            notes.append(Note(quarter, length, SCALE[degree]))
            quarter += length
    return notes


def piece(measures=16, seed=0, bass=True):
    return Score.from_notes(tune(measures, seed, bass=bass))


def span(first, last):
    return list(range(first, last + 1))


class Key(NamedTuple):
    time_s: float
    length_s: float
    pitch: int
    quarter: float | None = None  # where it is written, if it is


def play(score, measures=None, tempo_qpm=110, start_s=0.5, rubato=0.08, seed=0):
    """Play 4/4 measures in the order given. A float among them is a pause of that many seconds."""
    rng, keys, time_s, played = np.random.default_rng(seed), [], start_s, 0
    for measure in measures or span(1, len(score.measures)):
        if isinstance(measure, float):
            time_s += measure
            continue
        quarter_s = 60 / tempo_qpm * (1 + rubato * np.sin(played))
        for note in score.notes:
            if 0 <= (into := note.quarter - 4 * (measure - 1)) < 4:
                onset_s = time_s + into * quarter_s + rng.uniform(0, 0.015)
                keys.append(Key(onset_s, 0.9 * note.duration_quarters * quarter_s, note.pitch, note.quarter))
        time_s, played = time_s + 4 * quarter_s, played + 1
    return sorted(keys)


def messages(keys):
    ons = [Midi.note_on(key.time_s, key.pitch) for key in keys]
    offs = [Midi.note_off(key.time_s + key.length_s, key.pitch) for key in keys]
    return sorted(ons + offs, key=lambda message: message.time)


def struck(keys, rate_hz=RATE_HZ, tuning_hz=440.0):
    """Return the sound of strings whose partials die away, over a faint hiss."""
    sound = _hiss(keys, rate_hz)
    for key in keys:
        times_s = np.arange(round((key.length_s + 0.05) * rate_hz), dtype=np.float32) / rate_hz
        pitch_hz = tuning_hz * 2 ** ((key.pitch - 69) / 12)
        partials = [partial for partial in range(1, 7) if partial * pitch_hz < rate_hz / 2]
        tone = sum(np.sin(2 * np.pi * n * pitch_hz * times_s) * np.exp(-n * times_s) / n for n in partials)
        edges = np.minimum(times_s / 0.004, (times_s[-1] - times_s) / 0.05).clip(max=1)
        sound[round(key.time_s * rate_hz) :][: len(times_s)] += 0.1 * tone * edges
    return sound


def sung(keys, rate_hz=RATE_HZ, glide_s=0.07, vibrato_semitones=0.5):
    """Return one unbroken vowel that glides from note to note, with vibrato."""
    sound = _hiss(keys, rate_hz)
    times_s = np.arange(len(sound)) / rate_hz
    corners_s = [key.time_s + side * glide_s / 2 for key in keys for side in (-1, 1)][1:]
    pitches = np.interp(times_s, corners_s, np.repeat([key.pitch for key in keys], 2)[:-1])
    pitches_hz = 440 * 2 ** ((pitches + vibrato_semitones * np.sin(2 * np.pi * 5.5 * times_s) - 69) / 12)
    phases = 2 * np.pi * np.cumsum(pitches_hz) / rate_hz
    breath = np.minimum(times_s - keys[0].time_s, keys[-1].time_s + keys[-1].length_s - times_s) / 0.04
    for n in range(1, 9):
        formant = 1 + 2 * np.exp(-(((n * pitches_hz - 700) / 200) ** 2))
        sound += 0.05 * breath.clip(0, 1) * formant * np.sin(n * phases) / n * (n * pitches_hz < rate_hz / 2)
    return sound


def _hiss(keys, rate_hz):
    end_s = max(key.time_s + key.length_s for key in keys) + 0.5
    return np.random.default_rng(0).normal(0, 1e-4, round(end_s * rate_hz))


def hear(score, sound, rate_hz=RATE_HZ, **options):
    return Follower(score, rate_hz, **options).push(sound)


def follow(kind, score, keys, **options):
    if kind == "audio":
        return hear(score, struck(keys), **options)
    return Follower(score, **options).push(messages(keys))


def shown_at(positions, time_s):
    return next((position for position in reversed(positions) if position.time <= time_s), None)


def found(positions, keys, reach_s=0.1, after_s=0.0):
    """Return the share of onsets that are shown within reach of being played, and not long before."""
    written = [key for key in keys if key.quarter is not None and key.time_s >= after_s]
    onsets = [next(chord) for _, chord in groupby(written, lambda key: key.quarter)]

    def is_shown(key, time_s):
        return (position := shown_at(positions, time_s)) is not None and position.quarter == key.quarter

    return np.mean([is_shown(k, k.time_s + reach_s) and not is_shown(k, k.time_s - reach_s) for k in onsets])


def measures_shown(positions):
    return [measure for measure, _ in groupby(position.measure for position in positions)]
