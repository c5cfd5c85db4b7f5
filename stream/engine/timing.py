"""The computation budget: each node's time per 10 ms of input, kept in bounded memory."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from stream.engine.streams import SAME_TIME_S

SLICE_S = 0.010
BINS_PER_OCTAVE = 16  # percentiles are read from a histogram, and are at most 4.4% too high
BINS = 56 * BINS_PER_OCTAVE  # from a nanosecond to years


@dataclass(frozen=True)
class Timing:
    """Seconds of computation per 10 ms of input."""

    p50_s: float
    p99_s: float
    max_s: float
    missed: int  # slices that took longer than the graph's computation budget
    slices: int


class Stopwatch:
    """Pools the time of short blocks, and spreads that of long ones, into 10 ms slices of input."""

    def __init__(self, names: Sequence[str], budget_s: float) -> None:
        self.spent_ns = [0] * len(names)  # in the open slice; the engine adds to it
        self._names = names
        self._budget_ns = budget_s * 1e9
        self._closed_s = 0.0  # where the open slice starts
        rows = len(names) + 1  # the last is the whole graph
        self._counts = [[0] * BINS for _ in range(rows)]
        self._longest_ns = [0.0] * rows
        self._missed = [0] * rows

    def advance(self, time_s: float) -> None:
        """Move on to a time on the graph's clock, and close the open slice if it is long enough."""
        covered_s = time_s - self._closed_s
        if covered_s < SLICE_S - SAME_TIME_S:
            return
        slices = _slices_by(time_s) - _slices_by(self._closed_s)
        share = SLICE_S / covered_s  # blocks seldom end just where slices do
        for row, spent_ns in enumerate((*self.spent_ns, sum(self.spent_ns))):
            each_ns = spent_ns * share
            self._counts[row][int(math.log2(each_ns + 1) * BINS_PER_OCTAVE)] += slices
            if each_ns > self._longest_ns[row]:
                self._longest_ns[row] = each_ns
            if each_ns > self._budget_ns:
                self._missed[row] += slices
        self.skip(time_s)

    def skip(self, time_s: float) -> None:
        """Start a new slice at a time, leaving out of the figures what came since the last one."""
        self._closed_s = time_s
        self.spent_ns[:] = [0] * len(self.spent_ns)

    def by_node(self) -> dict[str, Timing]:
        return {name: self._timing(row) for row, name in enumerate(self._names)}

    def total(self) -> Timing:
        return self._timing(-1)

    def _timing(self, row: int) -> Timing:
        longest_ns = self._longest_ns[row]
        running = list(accumulate(self._counts[row]))
        tops = (bisect_left(running, share * running[-1]) + 1 for share in (0.5, 0.99))
        p50_s, p99_s = (min(2 ** (top / BINS_PER_OCTAVE), longest_ns) / 1e9 for top in tops)
        return Timing(p50_s, p99_s, longest_ns / 1e9, self._missed[row], running[-1])


def _slices_by(time_s: float) -> int:
    return int((time_s + SAME_TIME_S) / SLICE_S)
