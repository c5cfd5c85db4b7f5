"""The map between a graph's clock and the wall's, for sources and sinks."""

import time
from collections.abc import Callable

# Sound cards' crystals are specified to about 100 parts per million; this leaves room for cheap ones.
MAX_DRIFT = 500e-6


class Clock:
    """Tracks the offset between two clocks from the moments at which input arrives.

    Input can only be seen late, never early, so the smallest offset seen is the best estimate. It
    is let rise no faster than two crystals can drift apart, so a stall hardly moves it.
    """

    def __init__(self, wall_s: Callable[[], float] = time.perf_counter) -> None:
        self.wall_s = wall_s
        self.restart()

    def restart(self) -> None:
        """Put the graph's zero at this moment."""
        self._offset_s = self.wall_s()
        self._observed_s: float | None = None

    def observe(self, time_s: float) -> None:
        """Note that the input up to `time_s` has arrived by now."""
        offset_s = self.wall_s() - time_s
        if self._observed_s is not None:
            offset_s = min(offset_s, self._offset_s + MAX_DRIFT * (time_s - self._observed_s))
        self._offset_s, self._observed_s = offset_s, time_s

    def to_wall(self, time_s: float) -> float:
        return time_s + self._offset_s

    def to_graph(self, wall_s: float) -> float:
        return wall_s - self._offset_s

    def now_s(self) -> float:
        """Return this moment on the graph's clock."""
        return self.to_graph(self.wall_s())
