"""Does things at times on a graph's clock, between its blocks."""

import heapq
import threading
from collections.abc import Callable
from itertools import count

from stream.engine import Clock

LONGEST_WAIT_S = 0.1  # the clock may be corrected meanwhile


class Timetable:
    """Calls each deed when the wall or the graph reaches its time, whichever is first."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._order, self._closing = clock, count(), False
        self._waiting: list[tuple[float, int, Callable[[], None]]] = []  # a heap
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="timetable", daemon=True)
        self._thread.start()

    def add(self, due_s: float, deed: Callable[[], None]) -> None:
        with self._changed:
            heapq.heappush(self._waiting, (due_s, next(self._order), deed))
            self._changed.notify()

    def reach(self, time_s: float) -> None:
        """Do now all that is due by a time."""
        with self._changed:
            while self._waiting and self._waiting[0][0] <= time_s:
                heapq.heappop(self._waiting)[2]()

    def cancel_from(self, time_s: float) -> None:
        with self._changed:
            self._waiting = sorted(entry for entry in self._waiting if entry[0] < time_s)

    def close(self) -> None:
        """Drop what is still waiting."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        with self._changed:
            while not self._closing:
                self.reach(now_s := self._clock.now_s())
                self._changed.wait(
                    min(self._waiting[0][0] - now_s, LONGEST_WAIT_S) if self._waiting else None
                )
