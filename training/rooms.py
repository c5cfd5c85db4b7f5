"""What lies between an instrument and the samples: a room, its noises, and a microphone."""

import numpy as np
from scipy.signal import fftconvolve, lfilter

from training.compose import log_uniform
from training.instruments import wander


def record(rng, sound, rate_hz):
    sound = sound / (sound.std() + 1e-12) + _knocks(rng, len(sound), rate_hz)
    if rng.random() < 0.85:
        sound = fftconvolve(sound, _echoes(rng, rate_hz))[: len(sound)]
    if rng.random() < 0.9:
        sound = sound + _background(rng, len(sound), rate_hz) * 10 ** (-rng.uniform(10, 60) / 20)
    sound = _colour(rng, sound, rate_hz)
    if rng.random() < 0.05:
        limit = rng.uniform(0.2, 0.7) * np.abs(sound).max()
        sound = sound.clip(-limit, limit)
    return sound


def _echoes(rng, rate_hz):
    decay_s = log_uniform(rng, 0.25, 2.8)
    time_s = np.arange(round(decay_s * rate_hz)) / rate_hz
    dull = lfilter([0.3], [1, -0.7], rng.normal(0, 1, len(time_s)))
    tail = (dull + rng.normal(0, 0.4, len(time_s)) * 1e-3 ** (time_s / decay_s)) * 1e-3 ** (time_s / decay_s)
    tail *= np.minimum(1, time_s / rng.uniform(0.005, 0.04))
    response = tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-15, 6) / 20)
    response[rng.integers(10, round(0.03 * rate_hz), 5)] += rng.normal(0, 0.2, 5)
    response[0] = 1
    return response / np.linalg.norm(response)


def _background(rng, length, rate_hz):
    """Return hiss or rumble, sometimes with mains hum."""
    noise = lfilter([1], [1, -rng.choice((0, 0.8, 0.95, 0.99))], rng.normal(0, 1, length))
    noise *= np.exp(rng.uniform(0, 0.4) * wander(rng, length, 30)) / noise.std()
    if rng.random() < 0.3:
        phase = 2 * np.pi * rng.choice((50, 60)) * np.arange(length) / rate_hz
        noise += sum(rng.normal(0, 2 / rank) * np.sin(rank * phase) for rank in range(1, 8))
    return noise / noise.std()


def _knocks(rng, length, rate_hz):
    """Return steps, page turns and coughs, as far as bursts of coloured noise can stand for them."""
    sound = np.zeros(length)
    for start in rng.integers(length, size=rng.choice((0, 0, 3, 10))):
        time_s = np.arange(min(rate_hz // 2, length - start)) / rate_hz
        burst = lfilter([1], [1, -rng.uniform(0, 0.99)], rng.normal(0, 1, len(time_s)))
        fade = np.exp(-time_s / log_uniform(rng, 0.003, 0.12))
        sound[start : start + len(time_s)] += burst / np.abs(burst).max() * fade * log_uniform(rng, 0.2, 6)
    return sound


def _colour(rng, sound, rate_hz):
    hz = np.fft.rfftfreq(len(sound), 1 / rate_hz) + 1
    octaves = np.log2(hz / 500)
    gain_db = np.interp(octaves, np.arange(-5, 5), rng.normal(0, 3.5, 10)) + rng.normal(
        0, 1.5
    ) * octaves.clip(-4)
    gain = 10 ** (gain_db / 20) / (1 + (log_uniform(rng, 15, 200) / hz) ** 2)
    if rng.random() < 0.1:
        gain *= np.clip((4000 - hz) / 300, 0, 1)  # all that is left at the lowest sample rate
    return np.fft.irfft(np.fft.rfft(sound) * gain, len(sound))
