"""The one way to close a loop in a graph."""

import math
from bisect import bisect_right
from typing import ClassVar

import msgspec

from stream.engine.nodes import Operator
from stream.engine.streams import Event, Span, event_time
from stream.errors import StreamError

# A loop runs in blocks shorter than its delay, so a tiny one would make it crawl.
MIN_DELAY_S = 0.001


class Delay(Operator):
    """Passes events on a stated time later. Those still on their way when the input ends come out then."""

    inputs: ClassVar = {"events": Event}
    output = Event

    def __init__(self, delay_s: float) -> None:
        if not delay_s >= MIN_DELAY_S:
            raise StreamError(f"a delay must be at least {MIN_DELAY_S} s, not {delay_s}")
        self.latency_s = delay_s
        self._waiting: list[Event] = []

    @property
    def quiet_until_s(self) -> float:
        return self._waiting[0].time if self._waiting else math.inf

    def prepare(self, events: type[Event]) -> type[Event]:
        return events

    def process(self, span: Span, events: list[Event]) -> list[Event]:
        self.accept(span, events)
        return self.release(span)

    def accept(self, span: Span, events: list[Event]) -> None:
        """The second half of `process`: in a loop, it runs after the nodes that feed the delay."""
        if events:
            self._waiting += [msgspec.structs.replace(e, time=e.time + self.latency_s) for e in events]

    def release(self, span: Span) -> list[Event]:
        """The first half of `process`: in a loop, it runs before them."""
        if not self._waiting:
            return []
        ready = bisect_right(self._waiting, span.end_s, key=event_time)
        released, self._waiting = self._waiting[:ready], self._waiting[ready:]
        return released

    def flush(self, end_s: float) -> list[Event]:
        waiting, self._waiting = self._waiting, []
        return [msgspec.structs.replace(event, time=end_s) for event in waiting]

    def reset(self) -> None:
        self._waiting = []
