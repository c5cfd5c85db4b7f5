"""The tempo that a follower reports: steadier than a path's own, which bends to every note."""

from collections import deque
from typing import NamedTuple

# The last few beats: the shortest stretch that is at least this long, in both score and time.
LEAST_QUARTERS = 3.0
LEAST_S = 1.5
LONGEST_STEP_QUARTERS = 16.0  # further than this at once is a jump, and says nothing about tempo
HESITATION = 2.5  # a step counts as at most this many times slower than the tempo so far
SETTLED_QUARTERS = 2.0  # after which the tempo so far is known well enough to say that


class _Arrival(NamedTuple):
    unfolded: float
    playing_s: float  # time, less hesitations


class TempoMeter:
    """Averages the pace of the last few beats, leaving out fermatas, pauses and jumps."""

    def __init__(self, tempo_qpm: float) -> None:
        self.tempo_qpm = tempo_qpm
        self._arrivals: deque[_Arrival] = deque()
        self._paused_s = 0.0

    def arrive(self, unfolded: float, onset_s: float) -> None:
        """Note when the player reached a place. Saying so again, or going back, corrects what was said."""
        arrivals = self._arrivals
        while arrivals and arrivals[-1].unfolded >= unfolded:
            arrivals.pop()
        if arrivals and unfolded - arrivals[-1].unfolded > LONGEST_STEP_QUARTERS:
            arrivals.clear()
        if arrivals and arrivals[-1].unfolded - arrivals[0].unfolded >= SETTLED_QUARTERS:
            expected_s = (unfolded - arrivals[-1].unfolded) * 60 / self.tempo_qpm
            elapsed_s = onset_s - self._paused_s - arrivals[-1].playing_s
            self._paused_s += max(0.0, elapsed_s - max(HESITATION * expected_s, expected_s + 0.5))
        arrivals.append(_Arrival(unfolded, playing_s := onset_s - self._paused_s))
        while len(arrivals) > 2 and _is_long_enough(arrivals[1], arrivals[-1]):
            arrivals.popleft()
        if (elapsed_s := playing_s - arrivals[0].playing_s) > 0.2:
            self.tempo_qpm = 60 * (unfolded - arrivals[0].unfolded) / elapsed_s


def _is_long_enough(first: _Arrival, last: _Arrival) -> bool:
    return last.unfolded - first.unfolded >= LEAST_QUARTERS and last.playing_s - first.playing_s >= LEAST_S
