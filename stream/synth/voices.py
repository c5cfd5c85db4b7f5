"""The oscillators. Each partial is a complex number that turns and shrinks a little with every sample."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stream.kernels import helper, kernel
from stream.synth.timbres import PARTIALS, Tone

TICK = 64  # samples between a voice's slow updates; counted from its onset, so blocks do not show
HIGHEST_SHARE = 0.45  # of the sample rate: partials above this would alias
INAUDIBLE = 2e-5  # a voice this quiet is free again
NOTHING = 1e-9  # anything this small is set to zero, long before it is denormal and slow
VIBRATO_HZ = 5.4
VIBRATO_ONSET_S = 0.4
CEILING = 0.95
LIMITER_RELEASE_S = 0.2

_ROW = (np.float64, PARTIALS)
VOICE = np.dtype(
    [
        *[(name, _ROW) for name in ("real", "imag")],
        *[(name, _ROW) for name in ("turn_real", "turn_imag")],  # one sample's turn and decay
        *[(name, _ROW) for name in ("plain_real", "plain_imag", "radians")],  # the same without vibrato
        ("size", np.float64),  # the sum of the partials' sizes and the noise's; 0 if the voice is free
        ("gain", np.float64),  # moves towards `goal` by the share `glide` each sample
        ("goal", np.float64),
        ("glide", np.float64),
        ("release_s", np.float64),
        ("vibrato", np.float64),  # as a share of the frequency
        *[(name, np.float64) for name in ("noise", "noise_decay", "hiss", "hiss_glide")],
        *[(name, np.float64) for name in ("rumble", "rumble_glide")],  # taken from the hiss, to leave a band
        ("seed", np.int64),
        ("age", np.int64),  # in samples
        *[(name, np.int64) for name in ("channel", "pitch", "state")],
    ]
)

Voice: TypeAlias = Any  # a record of type VOICE
Voices = NDArray[np.void]
Samples = NDArray[np.float32]

# Partials that all started in step would add up to a buzzing pulse with a high peak.
_PHASES = np.exp(1j * np.pi * np.arange(PARTIALS) ** 2 / 7)


def glide(time_s: float, rate_hz: float) -> float:
    """Return the share of the way to go each sample, for this time constant."""
    return -math.expm1(-1 / (time_s * rate_hz))


def excite(voice: Voice, tone: Tone, rate_hz: float) -> None:
    """Start a tone on a voice that is all zeros."""
    used = len(tone.frequencies_hz)
    radians = 2 * np.pi * tone.frequencies_hz / rate_hz
    turns = np.exp(1j * radians - 1 / (tone.decays_s * rate_hz))
    partials = tone.amplitudes * (tone.frequencies_hz < HIGHEST_SHARE * rate_hz) * _PHASES[:used]
    voice["real"][:used], voice["imag"][:used] = partials.real, partials.imag
    voice["plain_real"][:used], voice["plain_imag"][:used] = turns.real, turns.imag
    voice["radians"][:used] = radians
    voice["size"] = tone.amplitudes.sum() + tone.noise
    voice["glide"], voice["release_s"] = glide(tone.attack_s, rate_hz), tone.release_s
    voice["vibrato"] = 2 ** (tone.vibrato_cents / 1200) - 1
    voice["noise"], voice["noise_decay"] = tone.noise, 1 - glide(tone.noise_decay_s, rate_hz)
    voice["rumble_glide"], voice["hiss_glide"] = (
        glide(1 / (2 * math.pi * edge_hz), rate_hz) for edge_hz in tone.noise_band_hz
    )


@kernel
def sound(voices: Voices, rate_hz: int, peak: float, samples: Samples) -> float:
    """Mix the voices into silent samples. Take and return the limiter's memory of the `peak`."""
    for index in range(len(voices)):
        voice: Voice = voices[index]
        done = 0
        while voice.size > 0 and done < len(samples):
            if voice.age % TICK == 0:
                _bend(voice, voice.age / rate_hz)
            stretch = samples[done : done + TICK - voice.age % TICK]
            _ring(voice, stretch)
            done += len(stretch)
            voice.age += len(stretch)
            if voice.age % TICK == 0:
                _take_stock(voice)
    return _limit(samples, peak, 1 - 1 / (LIMITER_RELEASE_S * rate_hz))


@helper
def _ring(voice: Voice, samples: Samples) -> None:
    real, imag, turn_real, turn_imag = voice.real, voice.imag, voice.turn_real, voice.turn_imag
    for index in range(len(samples)):
        total = 0.0
        for partial in range(PARTIALS):
            x, y = real[partial], imag[partial]
            real[partial] = x * turn_real[partial] - y * turn_imag[partial]
            imag[partial] = x * turn_imag[partial] + y * turn_real[partial]
            total += y
        if voice.noise > 0:
            total += _noise(voice)
        voice.gain += (voice.goal - voice.gain) * voice.glide
        samples[index] += total * voice.gain


@helper
def _noise(voice: Voice) -> Any:
    voice.seed = (voice.seed * 1664525 + 1013904223) & 0xFFFFFFFF  # a linear congruential generator
    voice.hiss += (voice.seed / 0x80000000 - 1 - voice.hiss) * voice.hiss_glide
    voice.rumble += (voice.hiss - voice.rumble) * voice.rumble_glide
    voice.noise *= voice.noise_decay
    return (voice.hiss - voice.rumble) * voice.noise


@helper
def _bend(voice: Voice, age_s: float) -> None:
    if voice.vibrato == 0 and age_s > 0:
        return
    bend = voice.vibrato * min(1.0, age_s / VIBRATO_ONSET_S) * math.sin(2 * math.pi * VIBRATO_HZ * age_s)
    for partial in range(PARTIALS):
        sine = bend * min(voice.radians[partial], math.pi)  # of so small an angle
        cosine = math.sqrt(1 - sine * sine)
        x, y = voice.plain_real[partial], voice.plain_imag[partial]
        voice.turn_real[partial] = x * cosine - y * sine
        voice.turn_imag[partial] = x * sine + y * cosine


@helper
def _take_stock(voice: Voice) -> None:
    """Measure the voice, and free it if it has died away."""
    voice.noise = voice.noise if voice.noise > INAUDIBLE else 0.0
    voice.gain = voice.gain if voice.gain > NOTHING else 0.0
    size = voice.noise
    for partial in range(PARTIALS):
        partial_size = abs(voice.real[partial]) + abs(voice.imag[partial])
        voice.real[partial] *= partial_size > NOTHING
        voice.imag[partial] *= partial_size > NOTHING
        size += partial_size
    voice.size = size if size * (voice.gain if voice.goal == 0 else 1.0) > INAUDIBLE else 0.0


@helper
def _limit(samples: Samples, peak: float, release: float) -> float:
    """Turn down at once what would clip, and come back slowly."""
    for index in range(len(samples)):
        peak = max(CEILING, peak * release, abs(samples[index]))
        if peak > CEILING:
            samples[index] *= CEILING / peak
    return peak
