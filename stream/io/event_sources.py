"""The two ways in which events enter a graph: replayed from a file, or stamped as they arrive."""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import msgspec

from stream.engine import Clock, Event, Source, Span
from stream.engine.streams import event_time
from stream.io.ticks import TICKS_PER_S, tick_after, tick_at

# Drivers queue input in C, and we look at the queue this often. A Python callback would be sooner,
# but it makes the driver wait for the GIL: on JACK that holds up audio too, and loses both.
# Each look costs a wake-up, and on JACK an answer leaves with the next period however soon it is ready.
POLL_S = 0.001
IDLE_SPAN_S = 0.005  # while nothing arrives, time passes in steps of this length


class EventFile(Source):
    """Replays a file's events. A subclass gives `load`."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.reads = [self.path]

    def load(self) -> tuple[list[Event], float]:
        """Return the events in time order, and the file's length in seconds."""
        raise NotImplementedError

    def prepare(self) -> type[Event]:
        assert self.output is not None and issubclass(self.output, Event)
        self._events, self._end_s = self.load()
        self.duration_s = self._end_s
        return self.output

    def open(self, clock: Clock) -> None:
        self._given = 0
        self._ended = False

    def wait(self, until_s: float) -> float | None:
        return None if self._ended else min(until_s, self._end_s)

    def read(self, span: Span) -> list[Event]:
        first = self._given
        self._given = bisect_right(self._events, span.end_s, lo=first, key=event_time)
        self._ended = span.end_s >= self._end_s
        return self._events[first : self._given]


class EventPort(Source):
    """Stamps live events with the first tick that no span has covered yet. A subclass gives `receive`."""

    live = True

    def receive(self) -> Iterable[Event]:
        """Return what has arrived since the last call, timed on the graph's clock, without blocking."""
        raise NotImplementedError

    def open(self, clock: Clock) -> None:
        self.clock = clock
        self._waiting: deque[Event] = deque()
        self._free_tick = 1  # the earliest that the next event may have

    def wait(self, until_s: float) -> float:
        give_up_s = self.clock.now_s() + IDLE_SPAN_S
        while not self._waiting and not self._collect() and self.clock.now_s() < give_up_s:
            time.sleep(POLL_S)
        return max(tick_at(self.clock.now_s()), self._free_tick) / TICKS_PER_S

    def read(self, span: Span) -> list[Event]:
        if not self._waiting:  # so a fault of the port comes after all that it delivered
            self._collect()
        self._free_tick = max(self._free_tick, tick_after(span.end_s))
        events = []
        while self._waiting and self._waiting[0].time <= span.end_s:
            events.append(self._waiting.popleft())
        return events

    def _collect(self) -> bool:
        for event in self.receive():
            self._free_tick = max(self._free_tick, tick_at(event.time))
            self._waiting.append(msgspec.structs.replace(event, time=self._free_tick / TICKS_PER_S))
        return bool(self._waiting)
