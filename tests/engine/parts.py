"""Small nodes whose right answers can be worked out by hand."""

from fractions import Fraction
from typing import ClassVar

import numpy as np

from stream.engine import Audio, Event, Frames, Operator, Sink, Source


class Tick(Event, frozen=True):
    value: float = 0


class Gain(Operator):
    inputs: ClassVar = {"audio": Audio}
    output = Audio

    def __init__(self, factor: float = 2.0, latency_s: float = 0.0):
        self.factor, self.latency_s = factor, latency_s

    def process(self, span, audio):
        return audio * np.float32(self.factor)


class Decimate(Operator):
    """Keeps the last sample of every three."""

    inputs: ClassVar = {"audio": Audio}
    output = Frames

    def prepare(self, audio):
        self.audio = audio
        return Frames(Fraction(audio.rate_hz, 3))

    def process(self, span, audio):
        first = self.audio.count(span.end_s) - len(audio)
        return audio[(2 - first) % 3 :: 3].copy()


class Peaks(Operator):
    """Ticks at each frame above 1."""

    inputs: ClassVar = {"frames": Frames}
    output = Tick

    def prepare(self, frames):
        self.frames = frames
        return Tick

    def process(self, span, frames):
        times = self.frames.times(span, len(frames))
        return [Tick(times[n], float(frames[n, 0])) for n in np.flatnonzero(frames[:, 0] > 1)]


class Relay(Operator):
    inputs: ClassVar = {"ticks": Tick}
    output = Tick

    def __init__(self, latency_s=0.0):
        self.latency_s = latency_s

    def process(self, span, ticks):
        return ticks


class Countdown(Relay):
    def process(self, span, ticks):
        return [Tick(tick.time, tick.value - 1) for tick in ticks if tick.value > 0]


class Total(Relay):
    """Gives the running sum, and its negative when the input ends."""

    total = 0

    def process(self, span, ticks):
        sums = []
        for tick in ticks:
            self.total += tick.value
            sums.append(Tick(tick.time, self.total))
        return sums

    def flush(self, end_s):
        return [Tick(end_s, -self.total)]

    def reset(self):
        self.total = 0


class Ticks(Source):
    """A file of events."""

    output = Tick
    closed = False

    def __init__(self, ticks, duration_s):
        self.ticks, self.duration_s = ticks, duration_s

    def open(self, clock):
        self.read_s = -1.0

    def wait(self, until_s):
        return None if self.read_s >= self.duration_s else min(until_s, self.duration_s)

    def read(self, span):
        ticks = [tick for tick in self.ticks if self.read_s < tick.time <= span.end_s]
        self.read_s = span.end_s
        return ticks

    def close(self):
        self.closed = True


class Collect(Sink):
    inputs: ClassVar = {"stream": (Event, Frames)}
    opened = closed = False

    def open(self, clock):
        self.opened, self.spans, self.items = True, [], []

    def process(self, span, block):
        assert not self.closed
        self.spans.append(span)
        self.items += block[:, 0].tolist() if isinstance(block, np.ndarray) else block

    def close(self):
        self.closed = True
