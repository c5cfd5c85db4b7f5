"""How long the music to come will take: a profile of the piece, scaled to how it is going today."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from stream.accompaniment.rehearsal import Rehearsed
from stream.following.passage import ScoreOperator


class Adaptation(NamedTuple):
    """How quickly the pace follows the soloist."""

    memory_s: float  # what was played this long ago has mostly stopped counting
    largest_step: float  # in log tempo: a note further off than this is rubato, and counts as this much


SIGHT_READING = Adaptation(memory_s=0.8, largest_step=0.7)
REHEARSED = Adaptation(memory_s=2.5, largest_step=0.5)  # the bends are known, so what is left is mostly noise
HESITATION = 0.9  # in log tempo: later than this, the soloist paused, which says nothing of the pace
ERROR_MEMORY_NOTES = 12
FIRST_ERROR = 0.3


class Pace:
    """The length of a quarter at each place: as marked or as rehearsed, times what the soloist has shown."""

    def __init__(self, reader: ScoreOperator, solo: Sequence[float], rehearsed: Rehearsed) -> None:
        route = reader.route
        marks = {at for quarter, _ in reader.score.tempo_marks for at in route.passes(quarter)}
        turns = {
            route.starts[v] for v in range(1, len(route.visits)) if route.visits[v] != route.visits[v - 1] + 1
        }
        self.changes = sorted({0.0, *marks, *turns})  # where the marked tempo may change
        self._marked_s = [60 / reader.marked_tempo_qpm(place) for place in self.changes]
        self._solo = solo
        self._stretches = rehearsed.stretches(route, solo, self._marked_span_s)
        self._adaptation = REHEARSED if rehearsed.takes else SIGHT_READING
        self.reset()

    def reset(self) -> None:
        self._log_scale, self._heard_s = 0.0, 0.0
        self.error = FIRST_ERROR  # the usual size of the log of actual over predicted time

    def quarter_s(self, unfolded: float) -> float:
        stretch = self._stretches[max(bisect_right(self._solo, unfolded) - 1, 0)]
        return (
            self._marked_s[max(bisect_right(self.changes, unfolded) - 1, 0)]
            * stretch
            * math.exp(self._log_scale)
        )

    def hear(self, first: float, last: float, elapsed_s: float) -> None:
        """Learn from the soloist having taken so long from one place to another."""
        expected_s = (
            self._marked_span_s(first, last) * self._mean_stretch(first, last) * math.exp(self._log_scale)
        )
        off = math.log(max(elapsed_s, 0.01) / expected_s)
        memory_s, largest = self._adaptation
        settled = self._heard_s > memory_s
        if settled:
            self.error += (min(abs(off), HESITATION) - self.error) / ERROR_MEMORY_NOTES
            off = largest / 2 if off > HESITATION else max(-largest, min(off, largest))
        self._heard_s += (weight_s := min(elapsed_s, expected_s))
        self._log_scale += off * max(1 - math.exp(-weight_s / memory_s), weight_s / max(self._heard_s, 0.01))

    def _mean_stretch(self, first: float, last: float) -> float:
        start = max(bisect_right(self._solo, first) - 1, 0)
        stretches = self._stretches[start : max(bisect_right(self._solo, last) - 1, start + 1)]
        return sum(stretches) / len(stretches)

    def _marked_span_s(self, first: float, last: float) -> float:
        index, total_s = max(bisect_right(self.changes, first) - 1, 0), 0.0
        while index + 1 < len(self.changes) and self.changes[index + 1] < last:
            total_s += (self.changes[index + 1] - first) * self._marked_s[index]
            first, index = self.changes[index + 1], index + 1
        return total_s + (last - first) * self._marked_s[index]
