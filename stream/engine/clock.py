"""The map between a graph's clock and the wall's, for sources and sinks."""

import time
from collections.abc import Callable

# Sound cards' crystals are specified to about 100 parts per million; this leaves room for cheap ones.
MAX_DRIFT = 500e-6
# Input that is this late, this often in a row and for this long, has lost time for good: an xrun or a
# suspend. Input that a stall held up is on time again as soon as the stall ends.
LATE_S, LATE_ARRIVALS, LATE_FOR_S = 0.002, 8, 0.25


class Clock:
    """Tracks the offset between two clocks from the moments at which input arrives.

    Input can only be seen late, never early, so the smallest offset seen is the best estimate. It
    is let rise no faster than two crystals can drift apart, so a stall hardly moves it. When
    input stays late, the estimate starts afresh from the late arrivals.
    """

    def __init__(self, wall_s: Callable[[], float] = time.perf_counter) -> None:
        self.wall_s = wall_s
        self.restart()

    def restart(self) -> None:
        """Put the graph's zero at this moment."""
        self._offset_s = self.wall_s()
        self._observed_s: float | None = None
        self._late_arrivals = 0

    def observe(self, time_s: float) -> None:
        """Note that the input up to `time_s` has arrived by now."""
        wall_s = self.wall_s()
        offset_s = seen_s = wall_s - time_s
        if self._observed_s is not None:
            offset_s = min(seen_s, self._offset_s + MAX_DRIFT * (time_s - self._observed_s))
        if seen_s - offset_s < LATE_S:
            self._late_arrivals = 0
        elif self._stays_late(wall_s, seen_s):
            offset_s, self._late_arrivals = self._least_late_offset_s, 0
        self._offset_s, self._observed_s = offset_s, time_s

    def to_wall(self, time_s: float) -> float:
        return time_s + self._offset_s

    def to_graph(self, wall_s: float) -> float:
        return wall_s - self._offset_s

    def now_s(self) -> float:
        """Return this moment on the graph's clock."""
        return self.to_graph(self.wall_s())

    def _stays_late(self, wall_s: float, offset_s: float) -> bool:
        if not self._late_arrivals:
            self._late_since_s, self._least_late_offset_s = wall_s, offset_s
        self._late_arrivals += 1
        self._least_late_offset_s = min(self._least_late_offset_s, offset_s)
        return self._late_arrivals >= LATE_ARRIVALS and wall_s - self._late_since_s >= LATE_FOR_S
