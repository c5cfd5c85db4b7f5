"""Sets of pitches as the bits of one integer.

Pitches 64 semitones apart share a bit. No hand and hardly any chord spans that, and mistaking one
for the other would only misprice a note.
"""

from collections.abc import Iterable

import numpy as np

from stream.kernels import helper

NONE = np.uint64(0)
OCTAVE = 12


def pitch_set(pitches: Iterable[int]) -> int:
    return sum({1 << pitch % 64 for pitch in pitches})


@helper
def only(pitch: int) -> np.uint64:
    return np.uint64(1) << np.uint64(pitch % 64)


@helper
def neighbours(pitch: int) -> np.uint64:
    """Return the keys that a slip of the finger would hit."""
    return only(pitch - 2) | only(pitch - 1) | only(pitch + 1) | only(pitch + 2)


@helper
def octaves(pitch: int) -> np.uint64:
    return only(pitch - OCTAVE) | only(pitch + OCTAVE)


@helper
def size(pitches: np.uint64) -> int:
    count = 0
    while pitches:
        pitches &= pitches - np.uint64(1)
        count += 1
    return count
