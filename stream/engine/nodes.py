"""The three roles in a graph: sources, operators and sinks."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from stream.engine.clock import Clock
from stream.engine.streams import Block, Event, Format, Frames, Kind, Span, kind_of


class Node:
    """What a graph needs to know of anything in it."""

    inputs: ClassVar[Mapping[str, Kind | tuple[Kind, ...]]] = {}  # port name -> what it accepts
    optional: ClassVar[Sequence[str]] = ()  # event ports that may be left loose
    output: Kind | None = None
    latency_s: float = 0.0  # how long after something happens its result can be known
    reads: Sequence[Path] = ()  # a graph refuses to write a file that it reads
    writes: Sequence[Path] = ()

    def prepare(self, *formats: Any) -> Format | None:
        """Take each input's format, validate, allocate and compile. Return the output's format.

        Called before a run's first block. It opens no port and writes no file, so that a graph
        can be checked without being run. By default, frames leave in the format they came in.
        """
        if self.output is None or issubclass(self.output, Event):
            return self.output
        return next((carried for carried in formats if isinstance(carried, Frames)), None)


class Operator(Node):
    """A step of computation with any number of inputs and one output.

    >>> from stream.engine import Audio
    >>> class Quieter(Operator):
    ...     inputs = {"audio": Audio}
    ...     output = Audio
    ...     def process(self, span, audio):
    ...         return audio * 0.5
    """

    # process(span, *blocks) takes one block per input, in the order of `inputs`, and returns the
    # output for that span. It is called for every span, even an empty one. Blocks are shared with
    # other nodes and threads: neither change a block nor reuse one that was returned. Under overload
    # a span's frames are dropped, so take times from the span and not from counting frames.
    process: Callable[..., Block]

    @property
    def quiet_until_s(self) -> float:
        """The time before which it gives no event unless it is given one; infinity if it only answers.

        A loop whose operators all say so is run from one event to the next, not in steps of its delay.
        """
        return 0.0

    @property
    def unfinished(self) -> bool:
        """Whether it has more to play of its own accord. If so, a file that ends is followed by silence."""
        return False

    def flush(self, end_s: float) -> Block | None:
        """Return the events still held back when the input ends, such as note-offs, stamped `end_s`."""
        return None

    def reset(self) -> None:
        """Go back to the state just after `prepare`."""


class Endpoint(Node):
    """A node that touches the world outside the graph. Only these may look at wall time."""

    live: bool = False  # whether it runs in wall time, as a device does and a file does not

    def open(self, clock: Clock) -> None:
        """Acquire the file or port. Raise StreamError if that cannot be done."""

    def close(self) -> None:
        """Release it. Called however the run ends, if `open` succeeded."""


class Source(Endpoint):
    """Where a stream comes from. The first source of a graph sets its clock."""

    duration_s: float | None = None  # if known by the end of `open`
    keeps_own_time: bool = False  # a device with a crystal of its own cannot follow another source

    def start(self) -> None:
        """Begin capturing. Called once all else is open; the clock's zero is now."""

    def wait(self, until_s: float) -> float | None:
        """Return the time up to which input is at hand, or None once it has all been read.

        Only the source that sets the clock is asked. A file answers at once, with `until_s` or its
        end. A device blocks until it has something new, for a few milliseconds at most, and may
        answer with a later time than `until_s`: that is how the runner sees a backlog. One with
        a crystal of its own also tells the clock, through `Clock.observe`.
        """
        raise NotImplementedError

    def read(self, span: Span) -> Block:
        """Return the block for a span, without blocking. Each span starts where the last one ended."""
        raise NotImplementedError


class Sink(Endpoint):
    """Where streams end."""

    # In a live run, a sink that may block is fed on a thread of its own and cannot stall the graph.
    may_block: bool = True

    # process(span, *blocks), as for an operator, but returning nothing.
    process: Callable[..., None]


class Collector(Sink):
    """Keeps a run's events in a list, `events`, for the caller to look at afterwards."""

    inputs: ClassVar = {"events": Event}
    may_block = False

    def open(self, clock: Clock) -> None:
        self.events: list[Any] = []

    def process(self, span: Span, events: list[Event]) -> None:
        self.events += events


class Input(Source):
    """A source whose blocks the caller pushes in with `Engine.push`."""

    def __init__(self, carries: Format) -> None:
        self.carries = carries
        self.output = kind_of(carries)

    def prepare(self) -> Format:
        return self.carries
