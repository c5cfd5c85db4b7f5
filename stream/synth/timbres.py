"""What each instrument sounds like: a note as a handful of decaying sine waves and a burst of noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HARMONICS = 18
DOUBLED = 6  # the lowest harmonics sound twice, a hair apart, as a piano's strings and a section's players do
PARTIALS = HARMONICS + DOUBLED
MIDDLE_C_HZ = 261.63
LOUDEST = 0.3  # the root sum of squares of a note's partials at full velocity
VELOCITY_POWER = 1.6  # 10 dB from mezzo-forte to the hardest blow
HELD_S = 1e4  # the decay of a sound that lasts as long as its key is down

Numbers = NDArray[np.float64]


class Tone(NamedTuple):
    """One note, for any sample rate. Each time is that of a change by a factor of e."""

    frequencies_hz: Numbers
    amplitudes: Numbers
    decays_s: Numbers
    attack_s: float
    release_s: float
    vibrato_cents: float
    noise: float
    noise_decay_s: float
    noise_band_hz: tuple[float, float]


class Timbre(NamedTuple):
    """A family of pitched instruments."""

    slope: float  # harmonic n is n to this power times weaker than the first
    bright_hz: float  # the spectrum rolls off above this, at mezzo-forte on middle C
    attack_s: float
    release_s: float
    decay_s: float = HELD_S  # of middle C's fundamental; higher partials die sooner
    even: float = 1.0  # the weight of even harmonics
    struck_at: float = 0.0  # along the string; harmonics with a node there are weak
    stiffness: float = 0.0  # the inharmonicity coefficient of middle C
    double: float = 0.0  # the weight of the second set of partials
    double_cents: float = 0.0
    double_lasts: float = 1.0  # times as long: a piano's aftersound
    vibrato_cents: float = 0.0
    thump: float = 0.0  # the noise of a hammer or a plectrum


PIANO = Timbre(
    slope=1.0,
    bright_hz=1500,
    attack_s=0.0008,
    release_s=0.045,
    decay_s=0.55,
    struck_at=0.12,
    stiffness=3e-4,
    double=0.4,
    double_cents=1.2,
    double_lasts=5.0,
    thump=0.25,
)
MALLETS = Timbre(slope=1.8, bright_hz=2500, attack_s=0.0008, release_s=0.12, decay_s=0.8, thump=0.1)
PLUCKED = Timbre(1.1, 2200, attack_s=0.001, release_s=0.05, decay_s=0.6, struck_at=0.19, thump=0.1)
HARPSICHORD = Timbre(0.7, 5000, attack_s=0.0005, release_s=0.03, decay_s=0.9, struck_at=0.09, thump=0.1)
ORGAN = Timbre(1.1, 2000, attack_s=0.008, release_s=0.04, even=1.4, double=0.2, double_cents=3)
STRINGS = Timbre(1.0, 2400, attack_s=0.025, release_s=0.07, double=0.2, double_cents=4, vibrato_cents=9)
VOICE = Timbre(1.0, 900, attack_s=0.03, release_s=0.07, double=0.15, double_cents=4, vibrato_cents=14)
BRASS = Timbre(0.6, 1400, attack_s=0.015, release_s=0.04, vibrato_cents=3)
REED = Timbre(0.7, 1700, attack_s=0.012, release_s=0.035, vibrato_cents=5)
CLARINET = Timbre(0.9, 1800, attack_s=0.014, release_s=0.035, even=0.12)
FLUTE = Timbre(2.2, 2000, attack_s=0.02, release_s=0.04, vibrato_cents=8)

# Each timbre serves the General MIDI programs, counted from 0, from its own up to the next one's.
FIRST_PROGRAMS = {
    **{0: PIANO, 4: MALLETS, 6: HARPSICHORD, 8: MALLETS, 16: ORGAN, 24: PLUCKED, 40: STRINGS, 45: PLUCKED},
    **{48: STRINGS, 52: VOICE, 55: BRASS, 64: REED, 71: CLARINET, 72: FLUTE, 80: REED, 88: STRINGS},
    **{104: PLUCKED, 109: REED, 110: STRINGS, 111: REED, 112: MALLETS},
}
TIMBRES = [FIRST_PROGRAMS[max(first for first in FIRST_PROGRAMS if first <= n)] for n in range(128)]
THUMP_S, THUMP_BAND_HZ = 0.012, (80.0, 900.0)

_NUMBERS = np.concatenate([np.arange(HARMONICS), np.arange(DOUBLED)]) + 1.0
_IS_DOUBLE = np.arange(PARTIALS) >= HARMONICS


class Drum(NamedTuple):
    """An unpitched sound."""

    lowest_hz: float
    ring: float  # the weight of its modes
    ring_s: float
    noise: float
    noise_s: float
    noise_band_hz: tuple[float, float]


KICK = Drum(58, 1.5, 0.09, 0.8, 0.01, (60, 1500))
SNARE = Drum(185, 0.6, 0.04, 1.2, 0.06, (900, 7000))
HI_HAT = Drum(3100, 0.05, 0.02, 0.8, 0.025, (6000, 14000))
CYMBAL = Drum(2300, 0.08, 0.3, 0.7, 0.35, (4000, 12000))
BELL = Drum(2093, 0.6, 0.2, 0.2, 0.004, (2000, 8000))
CLICK = Drum(1250, 1.0, 0.015, 0.6, 0.004, (1000, 6000))

# By General MIDI key. Any other is a click.
DRUMS = {
    **dict.fromkeys((35, 36), KICK),
    **dict.fromkeys((38, 39, 40), SNARE),
    **dict.fromkeys((42, 44, 54, 69, 70), HI_HAT),
    **dict.fromkeys((46, 49, 51, 52, 55, 57, 59), CYMBAL),
    **dict.fromkeys((34, 53, 56, 80, 81), BELL),
    **{key: KICK._replace(lowest_hz=80 + 12 * (key - 41), ring=1.0) for key in (41, 43, 45, 47, 48, 50)},
    **{key: KICK._replace(lowest_hz=380 - 35 * (key - 60), ring=1.0, ring_s=0.05) for key in range(60, 67)},
    77: CLICK._replace(lowest_hz=880),  # the low wood block
}
MEMBRANE_MODES = np.array([1.0, 1.59, 2.14, 2.30, 2.65])
DRUM_ATTACK_S = 0.0002


def pitch_hz(pitch: int) -> float:
    return float(440 * 2 ** ((pitch - 69) / 12))


def pitched_tone(program: int, pitch: int, velocity: int) -> Tone:
    timbre, fundamental_hz = TIMBRES[program], pitch_hz(pitch)
    height = fundamental_hz / MIDDLE_C_HZ
    stiffness = timbre.stiffness * max(height, 0.5)
    frequencies_hz = fundamental_hz * _NUMBERS * np.sqrt((1 + stiffness * _NUMBERS**2) / (1 + stiffness))
    frequencies_hz[_IS_DOUBLE] *= 2 ** (timbre.double_cents / 1200)
    decays_s = timbre.decay_s / height**0.5 / (0.85 + 0.15 * _NUMBERS * height**0.5)
    decays_s[_IS_DOUBLE] *= timbre.double_lasts
    bright_hz = timbre.bright_hz * height**0.4 * 2 ** ((velocity - 72) / 48)
    weights = _weights(timbre) / (1 + (frequencies_hz / bright_hz) ** 2)
    level = _level(velocity)
    return Tone(
        frequencies_hz,
        weights * level / np.linalg.norm(weights) * (0.6 if timbre.decay_s == HELD_S else 1.0),
        decays_s,
        timbre.attack_s,
        timbre.release_s,
        timbre.vibrato_cents,
        timbre.thump * level,
        THUMP_S,
        THUMP_BAND_HZ,
    )


def drum_tone(key: int, velocity: int) -> Tone:
    drum, level = DRUMS.get(key, CLICK), _level(velocity)
    return Tone(
        drum.lowest_hz * MEMBRANE_MODES,
        level * drum.ring / MEMBRANE_MODES**2.5,
        drum.ring_s / MEMBRANE_MODES,
        DRUM_ATTACK_S,
        drum.ring_s,
        0.0,
        level * drum.noise,
        drum.noise_s,
        drum.noise_band_hz,
    )


def _weights(timbre: Timbre) -> Numbers:
    weights: Numbers = _NUMBERS**-timbre.slope
    weights[_NUMBERS % 2 == 0] *= timbre.even
    weights[_IS_DOUBLE] *= timbre.double
    if timbre.struck_at:
        weights *= 0.3 + np.abs(np.sin(np.pi * timbre.struck_at * _NUMBERS)) ** 0.5
    return weights


def _level(velocity: int) -> float:
    return float(LOUDEST * (velocity / 127) ** VELOCITY_POWER)
