"""Every check of `check_operator` passes sound operators, and fails one that is broken in just that way."""

import subprocess
import sys
from collections import deque
from typing import ClassVar

import numba
import numpy as np
import pytest

from stream.engine import Audio, ContractError, Control, Delay, Operator, check_operator
from stream.errors import StreamError
from tests.engine.parts import Decimate, Gain, Peaks, Relay, Tick, Total

SAMPLES = np.random.default_rng(1).normal(size=4000).astype(np.float32)
AUDIO = (Audio(8000), SAMPLES)
TICKS = [Tick(time, value) for value, time in enumerate([0.0, 0.25, 0.25, 0.7, 1.3, 2.0, 3.1], 1)]


class Gate(Operator):
    inputs: ClassVar = {"control": Control, "ticks": Tick}
    optional = ("control",)
    output = Tick

    def process(self, span, control, ticks):
        return ticks


class Remembers(Relay):
    def prepare(self, ticks):
        self.history = deque(maxlen=3000)
        return Tick

    def process(self, span, ticks):
        self.history += ticks
        return ticks


class WarmsUp(Gain):
    def prepare(self, audio):
        self.kernel = numba.njit(lambda samples: samples)
        self.kernel(audio.empty())
        return audio

    def process(self, span, audio):
        return self.kernel(audio)


class Unsure(Relay):
    def process(self, span, ticks):
        return [Tick(tick.time, np.float32("nan")) for tick in ticks]


@pytest.mark.parametrize("kind", [Gain, Decimate, Peaks, WarmsUp])
def test_sound_frame_operators_pass(kind):
    assert len(check_operator(kind(), **{next(iter(kind.inputs)): AUDIO}))


@pytest.mark.parametrize("kind", [Relay, Gate, Remembers, Unsure])
def test_sound_event_operators_pass(kind):
    assert len(check_operator(kind(), ticks=TICKS)) == len(TICKS)


def test_it_returns_the_whole_output_with_what_was_flushed():
    assert [tick.value for tick in check_operator(Total(), ticks=TICKS)] == [1, 3, 6, 10, 15, 21, 28, -28]
    assert check_operator(Delay(1.5), events=TICKS)[-2:] == [Tick(3.5, 6), Tick(4.1, 7)]


class Backdates(Relay):
    def process(self, span, ticks):
        return [Tick(max(0.0, tick.time - 0.1)) for tick in ticks]


class Postdates(Relay):
    def process(self, span, ticks):
        return [Tick(tick.time + 5) for tick in ticks]


class FlushesIntoThePast(Relay):
    def flush(self, end_s):
        return [Tick(0.0)]


class Reverses(Relay):
    def process(self, span, ticks):
        return ticks[::-1]


class WrongEvents(Relay):
    def process(self, span, ticks):
        return [Control(tick.time, "start") for tick in ticks]


class OnePerBlock(Relay):
    def process(self, span, ticks):
        return ticks[:1]


class ForgetsReset(Total):
    def reset(self):
        pass


class ResetsOnlyInFlush(ForgetsReset):
    def flush(self, end_s):
        self.total = 0


class EmptiesInput(Relay):
    def process(self, span, ticks):
        return [ticks.pop(0) for _ in range(len(ticks))]


class ReusesList(Relay):
    shared: ClassVar = []

    def process(self, span, ticks):
        self.shared[:] = ticks
        return self.shared


class Hoards(Remembers):
    def reset(self):
        self.history = []


class Doubles(Gain):
    def process(self, span, audio):
        return audio.astype(np.float64)


class Flattens(Gain):
    def process(self, span, audio):
        return audio[:, 0]


class LosesAFrame(Gain):
    def process(self, span, audio):
        return audio[1:]


class FlushesFrames(Gain):
    def flush(self, end_s):
        return np.zeros((1, 1), np.float32)


class Normalises(Gain):
    def process(self, span, audio):
        return audio / np.float32(1 + np.abs(audio).sum())


class ForgetsBetweenBlocks(Gain):
    def process(self, span, audio):
        return np.cumsum(audio, axis=0)


class ScalesInPlace(Gain):
    def process(self, span, audio):
        audio *= 2
        return audio


class ReusesBuffer(Gain):
    buffer = np.zeros((len(SAMPLES), 1), np.float32)

    def process(self, span, audio):
        return np.multiply(audio, 2, out=self.buffer[: len(audio)])


class CompilesLate(WarmsUp):
    def prepare(self, audio):
        self.kernel = numba.njit(lambda samples: samples)
        return audio


class CountsFrames(Peaks):
    seen = 0

    def process(self, span, frames):
        first, self.seen = self.seen, self.seen + len(frames)
        return [Tick((first + int(n) + 1) / 8000) for n in np.flatnonzero(frames[:, 0] > 2)]

    def reset(self):
        self.seen = 0


class KeepsAPointerABlock(Gain):
    kept: ClassVar = []

    def process(self, span, audio):
        self.kept.append(None)
        return audio


@pytest.mark.parametrize(
    ("kind", "rule"),
    [
        (Backdates, "no look-ahead|causal time"),
        (Postdates, "causal time"),
        (FlushesIntoThePast, "causal time"),
        (Reverses, "time order"),
        (WrongEvents, "block layout"),
        (OnePerBlock, "the same results however cut"),
        (ForgetsReset, "reset equals fresh"),
        (ResetsOnlyInFlush, "reset equals fresh"),
        (EmptiesInput, "inputs are not modified"),
        (ReusesList, "outputs are not reused"),
        (Hoards, "bounded memory"),
        (Doubles, "block layout"),
        (Flattens, "block layout"),
        (LosesAFrame, "frame count"),
        (FlushesFrames, "frame count"),
        (Normalises, "no look-ahead"),
        (ForgetsBetweenBlocks, "the same results however cut"),
        (ScalesInPlace, "inputs are not modified"),
        (ReusesBuffer, "outputs are not reused"),
        (CompilesLate, "no compiling after prepare"),
        (CountsFrames, "time comes from the span"),
        (KeepsAPointerABlock, "bounded memory"),
    ],
)
def test_a_broken_operator_is_told_its_rule(kind, rule):
    (port,) = kind.inputs
    with pytest.raises(ContractError, match=f"^{kind.__name__} breaks the rule '({rule})'"):
        check_operator(kind(), **{port: TICKS if port == "ticks" else AUDIO})


@pytest.mark.parametrize(
    ("operator", "samples", "message"),
    [
        (Peaks(), {"frames": (Audio(8000), np.zeros(800))}, "gave no output"),
        (Gain(), {}, "give some sample input, by port: audio"),
        (Gain(), {"audio": SAMPLES}, "a format and frames"),
        (Gain(), {"audoi": AUDIO}, "did you mean 'audio'"),
        (Gate(), {"control": [Control(0.0, "start")]}, "'ticks' of node 'Gate' is not connected"),
        (Relay(), {"ticks": TICKS[::-1]}, "time order"),
    ],
)
def test_a_call_that_would_check_nothing_is_refused(operator, samples, message):
    with pytest.raises(StreamError, match=message):
        check_operator(operator, **samples)


def test_the_engine_does_not_import_numba():
    program = "import sys, stream.engine; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
