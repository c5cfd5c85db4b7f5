"""What flows through a graph: timestamped events, or frames at a fixed rate."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

# Far below one sample at any rate, and far above the rounding error of a time that is days long.
SAME_TIME_S = 1e-9


class Span(NamedTuple):
    """The stretch of the graph's clock that one block covers."""

    start_s: float
    end_s: float


class Event(msgspec.Struct, frozen=True):
    """The base of every event. A subclass's fields become the columns of a table."""

    time: float  # seconds on the graph's clock at which this could first be known


class Control(Event, frozen=True):
    """A command from the player. It is input like any other, so it can be recorded and replayed."""

    action: Literal["start", "pause", "goto", "panic"]
    measure: int | None = None  # where `goto` goes


@dataclass(frozen=True)
class Frames:
    """The format of a frame stream, whose blocks are C-ordered float32 arrays of shape (n, width).

    Frame k is complete at (k + 1) / rate_hz. Positions come from the clock and not from counting
    frames, so they stay right across a gap in the input.
    """

    rate_hz: int | Fraction
    width: int = 1

    def count(self, time_s: float) -> int:
        """Return how many frames are complete at a time."""
        return math.floor((time_s + SAME_TIME_S) * self.rate_hz.numerator / self.rate_hz.denominator)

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


def kind_of(carried: Format) -> Kind:
    return type(carried) if isinstance(carried, Frames) else carried


def empty_block(carried: Format) -> Block:
    return carried.empty() if isinstance(carried, Frames) else []


def split_block(block: Block, carried: Format, span: Span, time_s: float) -> tuple[Block, Block]:
    """Cut a block that covers `span` into what is known at a time, and the rest."""
    if isinstance(carried, Frames):
        known = max(0, len(block) - (carried.count(span.end_s) - carried.count(time_s)))
    else:
        known = bisect_right(block, time_s, key=event_time)
    return block[:known], block[known:]


event_time = attrgetter("time")
