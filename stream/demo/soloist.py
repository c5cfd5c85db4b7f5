"""An expressive performance of a part: phrases that swell and broaden, uneven notes, and a slip."""

from typing import NamedTuple

import numpy as np

from stream.following.evaluation import Trace
from stream.midi import Midi
from stream.midi.messages import PROGRAM_CHANGE
from stream.score import Score

SILENCE_S = 1.0
QUARTER_S = 0.53
PHRASE_QUARTERS = 12
RUBATO = 0.16  # how much quicker the middle of a phrase goes than its ends
RITARDANDO_QUARTERS, RITARDANDO = 8, 0.5
UNEVENNESS_S = 0.012
SWELL = 26  # in velocity
BREATH_S = 0.04
SLIP = 0.4  # how far through the piece the wrong note comes
GRID_QUARTERS = 0.25


class Performance(NamedTuple):
    midi: list[Midi]
    truth: Trace


def perform(solo: Score, seed: int = 0) -> Performance:
    """Play a single line."""
    rng = np.random.default_rng(seed)
    quarters = np.array([note.quarter for note in solo.notes])
    end = quarters[-1] + solo.notes[-1].duration_quarters
    grid = np.arange(0, end + GRID_QUARTERS, GRID_QUARTERS)
    slowing = 1 + RITARDANDO * np.clip(1 - (end - grid) / RITARDANDO_QUARTERS, 0, 1)
    grid_s = SILENCE_S + np.cumsum(GRID_QUARTERS * QUARTER_S * (1 - RUBATO * _arch(grid)) * slowing)
    onsets_s = np.interp(quarters, grid, grid_s) + rng.normal(0, UNEVENNESS_S, len(quarters))
    offsets_s = np.append(onsets_s[1:], grid_s[-1]) - BREATH_S
    velocities = 66 + SWELL * _arch(quarters) + rng.normal(0, 3, len(quarters))

    part = solo.parts[solo.notes[0].part]
    channel = part.channel or 1
    midi = [Midi(0.0, bytes((PROGRAM_CHANGE | channel - 1, part.program)))]
    for index, note in enumerate(solo.notes):
        pitch = note.pitch + (index == round(SLIP * len(quarters)))
        midi.append(Midi.note_on(float(onsets_s[index]), pitch, int(velocities[index]), channel))
        midi.append(Midi.note_off(float(offsets_s[index]), pitch, channel))
    return Performance(midi, Trace(onsets_s, quarters))


def _arch(quarters: np.ndarray) -> np.ndarray:
    """Return 0 at the ends of each phrase, and 1 in its middle."""
    return np.asarray(np.sin(np.pi * quarters / PHRASE_QUARTERS) ** 2)
