"""The layout of a log-frequency spectrum, and the windows and filters that make one at any sample rate."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream.engine import Frames
from stream.errors import StreamError

LOWEST_PITCH = 21  # the piano's lowest A
SEMITONES = 96  # up to 6.6 kHz; higher partials say little about pitch
BANDS_PER_SEMITONE = 3  # the middle one is in tune
BANDS = SEMITONES * BANDS_PER_SEMITONE
TUNINGS_HZ = (300.0, 600.0)

HOPS_PER_S = 100  # at least
LOWEST_ANALYSIS_RATE_HZ = 14_700  # faster audio is thinned towards this, so cost hardly grows with rate
LOW_PASS_S = 0.002  # the length of the filter that does so


class Window(NamedTuple):
    """A slow rise and a quick fall: fine in frequency, yet weighted to the newest sound."""

    length_s: float
    fall_s: float


# The long window tells low pitches apart; the short one times attacks and follows vibrato.
WINDOWS = (Window(0.128, 0.016), Window(0.040, 0.008))


@dataclass(frozen=True)
class Bands(Frames):
    """Magnitudes: `BANDS` of them from the long window, low to high, then as many from the short one."""


class FilterBank(NamedTuple):
    """One window, and the triangular bands over its Fourier bins."""

    window: NDArray[np.float32]
    padded: NDArray[np.float32]  # workspace for the windowed samples
    bins: NDArray[np.complex64]  # workspace for their transform
    powers: NDArray[np.float32]  # workspace for its squared magnitudes
    first_bins: NDArray[np.uint32]  # of each band
    starts: NDArray[np.uint32]  # where each band's weights begin, and the last one's end
    weights: NDArray[np.float32]


def check_tuning(tuning_hz: float) -> None:
    low, high = TUNINGS_HZ
    if not low <= tuning_hz <= high:
        raise StreamError(f"tuning is the pitch of A, from {low:g} to {high:g} Hz, not {tuning_hz:g}")


def filter_bank(shape: Window, rate_hz: float, tuning_hz: float) -> FilterBank:
    """Design bands that integrate power density, so their values do not depend on the rate."""
    window = _window(shape, rate_hz)
    size = _quick_fft_size(len(window))
    bin_hz = np.fft.rfftfreq(size, 1 / rate_hz)
    pitches = LOWEST_PITCH + (np.arange(BANDS) - BANDS_PER_SEMITONE // 2) / BANDS_PER_SEMITONE
    centres_hz = tuning_hz * 2 ** ((pitches - 69) / 12)
    # Low bands lie closer together than the window can resolve, and are widened to what it can.
    reaches_hz = np.maximum(centres_hz * (2 ** (1 / 12 / BANDS_PER_SEMITONE) - 1), 1 / shape.length_s)
    triangles = np.maximum(0, 1 - np.abs(bin_hz - centres_hz[:, None]) / reaches_hz[:, None])
    triangles *= 4 / (size * np.sum(window**2))  # a full-scale sine then comes near 1
    inside = triangles > 0
    return FilterBank(
        window=window,
        padded=np.zeros(size, np.float32),
        bins=np.zeros(len(bin_hz), np.complex64),
        powers=np.zeros(len(bin_hz), np.float32),
        first_bins=inside.argmax(axis=1).astype(np.uint32),
        starts=np.concatenate([[0], inside.sum(axis=1).cumsum()]).astype(np.uint32),
        weights=triangles[inside].astype(np.float32),
    )


def low_pass(rate_hz: int, stride: int) -> NDArray[np.float32]:
    """Return the filter to apply before keeping every `stride`th sample."""
    reach = round(LOW_PASS_S * rate_hz / 2) if stride > 1 else 0
    taps = np.sinc(np.arange(-reach, reach + 1) / stride) * np.hamming(2 * reach + 1)
    return np.asarray(taps / taps.sum(), np.float32)


def _window(shape: Window, rate_hz: float) -> NDArray[np.float32]:
    fall = round(shape.fall_s * rate_hz)
    rise = round(shape.length_s * rate_hz) - fall
    return np.concatenate([np.hanning(2 * rise)[:rise], np.hanning(2 * fall)[fall:]]).astype(np.float32)


def _quick_fft_size(least: int) -> int:
    power = 1 << math.ceil(math.log2(least))
    return min(size for size in (power * 5 // 8, power * 3 // 4, power) if size >= least)
