"""What flows through a graph: timestamped events, or frames at a fixed rate."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream.errors import StreamError

# Far below one sample at any rate, and far above the rounding error of a time that is days long.
SAME_TIME_S = 1e-9
MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 192_000  # of audio


class Span(NamedTuple):
    """The stretch of the graph's clock that one block covers."""

    start_s: float
    end_s: float

    def cuts(self, step_s: float) -> list[float]:
        """Return the ends of the pieces, each `step_s` long but the last, that make it up."""
        pieces = math.ceil((self.end_s - self.start_s - SAME_TIME_S) / step_s)
        # Rounded, so that a cut meant for a frame's or an event's time is not a hair before it.
        return [round(self.start_s + piece * step_s, 9) for piece in range(1, pieces)] + [self.end_s]


class Event(msgspec.Struct, frozen=True):
    """The base of every event. A subclass's fields become the columns of a table."""

    time: float  # seconds on the graph's clock at which this could first be known


class Control(Event, frozen=True):
    """A command from the player. It is input like any other, so it can be recorded and replayed.

    `cue` fires the next cue. `toggle` means `pause` while playing and `start` otherwise, which only an
    operator can tell, so sinks pass over it.
    """

    action: Literal["start", "pause", "goto", "panic", "cue", "toggle"]
    measure: int | None = None  # where `goto` goes


@dataclass(frozen=True)
class Frames:
    """The format of a frame stream, whose blocks are C-ordered float32 arrays of shape (n, width).

    Frame k is complete at (k + 1) / rate_hz. Positions come from the clock and not from counting
    frames, so they stay right across a gap in the input.
    """

    rate_hz: int | Fraction
    width: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.rate_hz, Rational) or self.rate_hz <= 0:
            raise StreamError(f"a frame rate must be a positive int or Fraction, not {self.rate_hz!r}")

    def __str__(self) -> str:
        return f"{type(self).__name__}({float(self.rate_hz):g} Hz x {self.width})"

    def count(self, time_s: float) -> int:
        """Return how many frames are complete at a time."""
        return math.floor((time_s + SAME_TIME_S) * self.rate_hz.numerator / self.rate_hz.denominator)

    def due(self, span: Span) -> int:
        """Return how many frames are completed during a span."""
        return self.count(span.end_s) - self.count(span.start_s)

    def seconds(self, count: int) -> float:
        """Return the time at which so many frames are complete."""
        return count * self.rate_hz.denominator / self.rate_hz.numerator

    def times(self, span: Span, count: int) -> list[float]:
        """Return the time of each of a block's `count` frames."""
        last = self.count(span.end_s)
        return [self.seconds(frame) for frame in range(last - count + 1, last + 1)]

    def empty(self) -> "FrameBlock":
        return np.empty((0, self.width), np.float32)


@dataclass(frozen=True)
class Audio(Frames):
    """Samples with full scale at 1. The width is the number of channels."""


FrameBlock: TypeAlias = NDArray[np.float32]
Block: TypeAlias = Any  # a FrameBlock, or a list of events in time order
Kind: TypeAlias = type[Event] | type[Frames]  # what a port declares
Format: TypeAlias = type[Event] | Frames  # what it carries once the graph is built


def check_rate(rate_hz: int, name: object) -> None:
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise StreamError(
            f"{name} has a sample rate of {rate_hz} Hz; use one from {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz"
        )


def kind_of(carried: Format) -> Kind:
    return type(carried) if isinstance(carried, Frames) else carried


def spell(kinds: Kind | tuple[Kind, ...]) -> str:
    return " or ".join(kind.__name__ for kind in (kinds if isinstance(kinds, tuple) else (kinds,)))


def common_format(formats: Sequence[Format]) -> Format:
    """Return the format of merged streams: for events, the narrowest type that covers them all."""
    if isinstance(first := formats[0], Frames):
        return first
    return next(base for base in first.__mro__ if all(issubclass(kind_of(f), base) for f in formats))


def empty_block(carried: Format) -> Block:
    return carried.empty() if isinstance(carried, Frames) else []


def silent_block(carried: Format, span: Span) -> Block:
    return np.zeros((carried.due(span), carried.width), np.float32) if isinstance(carried, Frames) else []


def split_block(block: Block, carried: Format, span: Span, time_s: float) -> tuple[Block, Block]:
    """Cut a block that covers `span` into what is known at a time, and the rest."""
    known = known_by(block, carried, time_s, span.end_s)
    return block[:known], block[known:]


def cut_block(block: Block, carried: Format, ends_s: Sequence[float]) -> Iterator[Block]:
    """Cut a block into pieces that end at these times, the last of which is its own end."""
    start = 0
    for end_s in ends_s:
        known = known_by(block, carried, end_s, ends_s[-1])
        yield block[start:known]
        start = known


def join_blocks(blocks: Sequence[Block], carried: Format) -> Block:
    if isinstance(carried, Frames):
        return np.concatenate([carried.empty(), *blocks])
    return [event for block in blocks for event in block]


def known_by(block: Block, carried: Format, time_s: float, block_end_s: float) -> int:
    """Return how many of a block's frames or events are known at a time."""
    if isinstance(carried, Frames):
        return max(0, len(block) - carried.due(Span(time_s, block_end_s)))
    return bisect_right(block, time_s, key=event_time)


event_time = attrgetter("time")
