"""The tempo that a follower reports: steadier than a path's own, which bends to every note."""

from collections import deque
from typing import NamedTuple

# The last few beats: the shortest stretch that is at least this long, in both score and time.
LEAST_QUARTERS = 3.0
LEAST_S = 1.5
FIRST_S = 0.2  # less playing than this gives no tempo at all
MAX_ARRIVALS = 256

# A step says nothing about tempo if it is off the path's own by
HESITATION = 2.5  # this factor, either way,
EARLY_S, LATE_S = 0.3, 1.5  # and by this long: a breath at the end of a phrase is part of the tempo.

TEMPO_RANGE_QPM = (5.0, 1200.0)


class _Arrival(NamedTuple):
    unfolded: float
    onset_s: float
    quarters: float  # played so far, less pauses and jumps,
    playing_s: float  # and the time that they took


class TempoMeter:
    """Averages the pace of the last few beats, leaving out long holds, pauses and jumps."""

    def __init__(self, tempo_qpm: float) -> None:
        self.tempo_qpm = tempo_qpm
        self._arrivals: deque[_Arrival] = deque(maxlen=MAX_ARRIVALS)

    def arrive(self, unfolded: float, onset_s: float, quarter_s: float) -> None:
        """Note when a path with about this pace reached a place. That corrects all said of later times."""
        arrivals = self._arrivals
        while arrivals and (arrivals[-1].unfolded == unfolded or arrivals[-1].onset_s > onset_s):
            arrivals.pop()
        last = arrivals[-1] if arrivals else _Arrival(unfolded, onset_s, 0.0, 0.0)
        quarters, elapsed_s = unfolded - last.unfolded, onset_s - last.onset_s
        if not _is_in_tempo(quarters * quarter_s, elapsed_s):
            quarters = elapsed_s = 0.0
        arrivals.append(
            now := _Arrival(unfolded, onset_s, last.quarters + quarters, last.playing_s + elapsed_s)
        )
        while len(arrivals) > 2 and _is_long_enough(arrivals[1], now):
            arrivals.popleft()
        if (playing_s := now.playing_s - arrivals[0].playing_s) > FIRST_S:
            self.tempo_qpm = playable(60 * (now.quarters - arrivals[0].quarters) / playing_s)


def playable(tempo_qpm: float) -> float:
    return min(max(tempo_qpm, TEMPO_RANGE_QPM[0]), TEMPO_RANGE_QPM[1])


def _is_in_tempo(expected_s: float, elapsed_s: float) -> bool:
    is_close = -EARLY_S < elapsed_s - expected_s < LATE_S
    return is_close or elapsed_s / HESITATION < expected_s < elapsed_s * HESITATION


def _is_long_enough(first: _Arrival, last: _Arrival) -> bool:
    return last.quarters - first.quarters >= LEAST_QUARTERS and last.playing_s - first.playing_s >= LEAST_S
