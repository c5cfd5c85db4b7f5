"""Turns MIDI takes into sound with FluidSynth, and puts sound in a room."""

import hashlib
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal

from bench.takes import CACHE, Sound

MUSESCORE = Path("/usr/share/sounds/sf3/MuseScore_General_Full.sf3")
TIMGM = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
PACKAGES = "fluidsynth musescore-general-soundfont timgm6mb-soundfont"
RATE_HZ = 44_100

DECAY_S = 1.5  # to -60 dB; the reverberation is as loud as the direct sound
FIRST_ECHO_S = 0.012
SIGNAL_TO_NOISE_DB = 25
DETUNINGS = ((44, 43), (43, 44))  # playing at these ratios of the speed is 40 cents sharp, and flat


def render_path(midi_path, soundfont):
    return CACHE / f"{soundfont.stem}-{hashlib.sha256(midi_path.read_bytes()).hexdigest()[:16]}.wav"


def rendered(take, soundfont=MUSESCORE):
    path = render_path(take.path, soundfont)
    if not path.exists():
        if not (soundfont.exists() and shutil.which("fluidsynth")):
            sys.exit(f"rendering needs FluidSynth and {soundfont} (Debian: {PACKAGES})")
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.wav")
        options = f"-ni -q -g 0.5 -r {RATE_HZ} -o synth.dynamic-sample-loading=1".split()
        subprocess.run(["fluidsynth", *options, "-F", unfinished, soundfont, take.path], check=True)
        unfinished.replace(path)
    return take._replace(path=path)


def roughened(take, seed):
    """Return a take on another piano, out of tune, in a live and noisy room."""
    faster, slower = DETUNINGS[seed % 2]
    truth = take.truth._replace(times_s=take.truth.times_s * slower / faster)
    return rendered(take, TIMGM)._replace(truth=truth, effect=partial(_roughen, faster, slower, seed))


def _roughen(faster, slower, seed, sound):
    rng = np.random.default_rng(seed)
    detuned = signal.resample_poly(sound.mono().samples, slower, faster)
    wet = signal.oaconvolve(detuned, _room_response(rng))[: len(detuned)]
    return Sound(wet + noise(rng, len(wet)) * wet.std() * gain(-SIGNAL_TO_NOISE_DB), RATE_HZ)


def _room_response(rng):
    times_s = np.arange(0, DECAY_S, 1 / RATE_HZ)
    response = rng.normal(size=len(times_s)) * gain(-60 * times_s / DECAY_S) * (times_s > FIRST_ECHO_S)
    response /= np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def gain(decibels):
    return 10 ** (decibels / 20)


def noise(rng, length, dullness=0.9):
    """Return noise of unit power: hiss at a dullness of 0, and rumble near 1."""
    samples = signal.lfilter([1], [1, -dullness], rng.standard_normal(length, np.float32))
    return samples / samples.std()


def empty_room(seed, duration_s, knocks):
    """Return hiss or rumble at -70 to -30 dBFS, half the time with mains hum, and some knocks 20 dB over."""
    rng, times_s = np.random.default_rng(seed), np.arange(0, duration_s, 1 / RATE_HZ)
    samples = noise(rng, len(times_s), rng.choice((0, 0.9, 0.99)))
    if seed % 2:
        mains_hz = rng.choice((50, 60))
        samples += sum(np.sin(2 * np.pi * mains_hz * rank * times_s) / rank for rank in range(1, 6))
    fade = gain(np.linspace(20, -40, RATE_HZ // 5))
    for first in rng.integers(len(samples) - len(fade), size=knocks):
        samples[first : first + len(fade)] += noise(rng, len(fade), rng.uniform(0, 0.99)) * fade
    return Sound(samples * gain(rng.uniform(-70, -30)), RATE_HZ)
