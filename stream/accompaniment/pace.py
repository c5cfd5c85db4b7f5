"""How long the music to come will take: a profile of the piece, scaled to how it is going today."""

import math
from itertools import pairwise
from typing import NamedTuple

from stream.accompaniment.places import Places
from stream.accompaniment.rehearsal import Rehearsed
from stream.following.passage import ScoreOperator


class Adaptation(NamedTuple):
    """How quickly the pace follows the soloist."""

    memory_s: float  # what was played this long ago has mostly stopped counting
    largest_step: float  # in log tempo: a note further off than this is rubato, and counts as this much


SIGHT_READING = Adaptation(memory_s=0.8, largest_step=0.7)
REHEARSED = Adaptation(memory_s=2.5, largest_step=0.5)  # the bends are known, so what is left is mostly noise
HESITATION = 0.9  # in log tempo: later than this, the soloist paused, which says little of the pace;
STOP = math.log(10)  # and later than this they stopped, which says nothing
ERROR_MEMORY_NOTES = 12
FIRST_ERROR = 0.3
LARGEST_FIRST_STEP = math.log(4)  # until the pace has settled: slow practice, but no false start
SHORTEST_STEP_S = 0.01  # two onsets may be heard at once


class Pace:
    """The length of a quarter at each place: as marked or as rehearsed, times what the soloist has shown."""

    def __init__(self, reader: ScoreOperator, solo: Places, rehearsed: Rehearsed) -> None:
        route = reader.route
        marks = {at for quarter, _ in reader.score.tempo_marks for at in route.passes(quarter)}
        steps = zip(route.starts[1:], pairwise(route.visits), strict=False)
        turns = {start for start, (before, after) in steps if after != before + 1}
        self.changes = Places(sorted({0.0, *marks, *turns}))  # where the marked tempo may change
        self._marked_s = [60 / reader.marked_tempo_qpm(place) for place in self.changes]
        self._solo = solo
        self._stretches = rehearsed.stretches(route, solo, self._marked_span_s)
        self._adaptation = REHEARSED if rehearsed.takes else SIGHT_READING
        self.reset()

    def reset(self) -> None:
        self._log_scale, self._heard_s = 0.0, 0.0
        self.error = FIRST_ERROR  # the usual size of the log of actual over predicted time

    @property
    def settled(self) -> bool:
        return self._heard_s > self._adaptation.memory_s

    def quarter_s(self, unfolded: float) -> float:
        stretch = self._stretches[self._solo.up_to(unfolded)]
        return self._marked_s[self.changes.up_to(unfolded) - 1] * stretch * math.exp(self._log_scale)

    def hear(self, first: float, last: float, elapsed_s: float) -> None:
        """Learn from the soloist having taken so long from one place to another."""
        elapsed_s = max(elapsed_s, SHORTEST_STEP_S)
        stretch = self._mean_stretch(first, last) * math.exp(self._log_scale)
        expected_s = self._marked_span_s(first, last) * stretch
        off = math.log(elapsed_s / expected_s)
        if off > STOP:
            return
        memory_s, largest = self._adaptation
        if self.settled:
            self.error += (min(abs(off), HESITATION) - self.error) / ERROR_MEMORY_NOTES
            off = largest / 2 if off > HESITATION else max(-largest, min(off, largest))
        else:
            off = max(-LARGEST_FIRST_STEP, min(off, LARGEST_FIRST_STEP))
        self._heard_s += (weight_s := min(elapsed_s, expected_s))
        self._log_scale += off * max(1 - math.exp(-weight_s / memory_s), weight_s / self._heard_s)

    def _mean_stretch(self, first: float, last: float) -> float:
        start = self._solo.up_to(first)
        stretches = self._stretches[start : max(self._solo.up_to(last), start + 1)]
        return sum(stretches) / len(stretches)

    def _marked_span_s(self, first: float, last: float) -> float:
        index, total_s = self.changes.up_to(first) - 1, 0.0
        while index + 1 < len(self.changes) and self.changes[index + 1] < last:
            total_s += (self.changes[index + 1] - first) * self._marked_s[index]
            first, index = self.changes[index + 1], index + 1
        return total_s + (last - first) * self._marked_s[index]
