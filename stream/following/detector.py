"""Spectra to evidence about each pitch: has it just begun, is it sounding, or is it silent?"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from stream.engine import FrameBlock, Frames, Operator, Span
from stream.following.network import ROW, Network, Values, evaluate, load_network, row_start
from stream.kernels import helper, kernel, ready
from stream.spectrum.bands import BANDS, BANDS_PER_SEMITONE, SEMITONES, WINDOWS, Bands

WEIGHTS = Path(__file__).with_name("detector.npz")

# The phases of a note: four ages of its attack, then held, then silent. These are the ages at which
# the first four begin, and the last ends. Before the first, too little of it has arrived to tell.
PHASE_EDGES_S = (0.008, 0.028, 0.058, 0.098, 0.158)
HELD, SILENT = 4, 5
PHASES = 6

# The network's input: each window's three bands of a semitone, the overall level, and the register.
SPECTRAL_ROWS = len(WINDOWS) * BANDS_PER_SEMITONE
INPUT_ROWS = SPECTRAL_ROWS + 2

PEAK_DECAY = 0.997  # a frame: the level that all is measured against falls by 2.6 dB a second
QUIETEST_PEAK = 1e-9

_STATE = np.dtype([("frame", np.intp), ("peak", np.float64)])


@dataclass(frozen=True)
class Pitches(Frames):
    """Probabilities: for each of the `PHASES`, one for each semitone from the piano's lowest A up."""


class PitchDetector(Operator):
    """Estimates, for every pitch, how lately it began and whether it sounds, at any input level."""

    inputs: ClassVar = {"spectrum": Bands}
    output = Pitches
    latency_s = 0.010  # a hop: a note can begin just after a frame

    def prepare(self, spectrum: Bands) -> Pitches:
        self._network = load_network(WEIGHTS)
        self._state = np.zeros(1, _STATE)
        self._pitches = Pitches(spectrum.rate_hz, PHASES * SEMITONES)
        ready(_detect, self._network, self._state, spectrum.empty(), self._pitches.empty())
        return self._pitches

    def process(self, span: Span, spectrum: FrameBlock) -> FrameBlock:
        pitches = np.empty((len(spectrum), self._pitches.width), np.float32)
        if len(spectrum):
            _detect(self._network, self._state, np.require(spectrum, np.float32, ["C", "W"]), pitches)
        return pitches

    def reset(self) -> None:
        self._network.memory[:] = 0
        self._state[:] = 0


@kernel
def _detect(network: Network, states: NDArray[np.void], spectra: FrameBlock, pitches: FrameBlock) -> None:
    state = states[0]
    for index, spectrum in enumerate(spectra):
        state.peak = describe(spectrum, state.peak, network.memory[row_start(network, state.frame, 0) :])
        evaluate(network, state.frame)
        _softmax(network.memory[row_start(network, state.frame, network.rows - PHASES) :], pitches[index])
        state.frame += 1


@helper
def describe(spectrum: Values, peak: float, rows: Values) -> float:
    """Write the network's input rows for one spectrum, and return the new running peak."""
    peak = max(peak * PEAK_DECAY, QUIETEST_PEAK)
    for magnitude in spectrum:
        peak = max(peak, magnitude)
    gain, total = np.float32(1 / peak), np.float32(0)
    for row in range(SPECTRAL_ROWS):
        window, third = divmod(row, BANDS_PER_SEMITONE)
        bands, values = spectrum[window * BANDS + third :], rows[row * ROW :]
        for pitch in range(SEMITONES):
            # The fourth root compresses much as a logarithm does, and is far quicker.
            values[pitch] = math.sqrt(math.sqrt(bands[pitch * BANDS_PER_SEMITONE] * gain))
            total += values[pitch]
    for pitch in range(SEMITONES):
        rows[SPECTRAL_ROWS * ROW + pitch] = total / (SPECTRAL_ROWS * SEMITONES)
        rows[(SPECTRAL_ROWS + 1) * ROW + pitch] = pitch / SEMITONES
    return peak


@helper
def _softmax(scores: Values, chances: Values) -> None:
    for pitch in range(SEMITONES):
        best = scores[pitch]
        for phase in range(1, PHASES):
            best = max(best, scores[phase * ROW + pitch])
        total = np.float32(0)
        for phase in range(PHASES):
            odds = _exp(scores[phase * ROW + pitch] - best)
            chances[phase * SEMITONES + pitch] = odds
            total += odds
        for phase in range(PHASES):
            chances[phase * SEMITONES + pitch] /= total


@helper
def _exp(power: np.float32) -> np.float32:
    """Return e to a power of at most 0, as (1 + x/1024)^1024. Unlike libm's, it vectorises."""
    value = np.float32(1) + max(power, np.float32(-30)) / np.float32(1024)
    for _ in range(10):
        value *= value
    return value
