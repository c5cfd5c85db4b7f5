"""A score's measures laid end to end in playing order, and the places where a player may choose otherwise."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from stream.errors import StreamError
from stream.score.model import BAR_LINE_TOLERANCE_QUARTERS, Note, Score

# A loop is laid out many times over, so that all that reads a route can simply look ahead on it.
LOOP_PASSES = 200
LOOP_NOTES = 30_000  # fewer passes of a long one
MAX_COUNTED_BEATS = 8


class Choice(NamedTuple):
    """A bar line from which the written score also allows going elsewhere, both in unfolded quarters."""

    leave: float
    land: float


class Route:
    """The way through a score with every repeat taken, or round and round a loop of measures.

    Distance along it is in *unfolded* quarters, which go on growing where written ones go back.

    >>> route = Route(Score.from_notes([Note(0, 4, 60), Note(4, 4, 62)], order=(0, 0, 1)))
    >>> route.written(5.0), route.choices()
    (1.0, [Choice(leave=4.0, land=8.0), Choice(leave=8.0, land=4.0)])
    """

    def __init__(self, score: Score, loop: tuple[int, int] | None = None) -> None:
        self.score = score
        self.visits = _looped(score, *loop) if loop else list(score.order)  # indices of measures
        self.starts = [0.0, *accumulate(score.measures[index].duration_quarters for index in self.visits)]
        self._written_starts = [measure.quarter for measure in score.measures]
        self._visits_to: dict[int, list[int]] = defaultdict(list)
        for visit, index in enumerate(self.visits):
            self._visits_to[index].append(visit)

    def passes(self, quarter: float) -> list[float]:
        """Return each unfolded quarter at which the route passes a written one."""
        index = _containing(self._written_starts, quarter)
        into = quarter - self._written_starts[index]
        return [round(self.starts[visit] + into, 9) for visit in self._visits_to.get(index, ())]

    def unfold(self, notes: Iterable[Note]) -> list[Note]:
        """Return notes in playing order, once for each pass, with `quarter` unfolded."""
        unfolded = [replace(note, quarter=at) for note in notes for at in self.passes(note.quarter)]
        return sorted(unfolded, key=lambda note: note.quarter)

    def written(self, unfolded: float) -> float:
        visit = self._visit(unfolded)
        return round(self._written_starts[self.visits[visit]] + unfolded - self.starts[visit], 9)

    def measure_start(self, unfolded: float) -> float:
        return self.starts[self._visit(unfolded)]

    def meter(self, unfolded: float) -> tuple[float, int]:
        """Return the quarters in the beat that one would count at a place, and the beats in a measure."""
        measure = self.score.measures[self.visits[self._visit(unfolded)]]
        units = round(measure.first_beat - 1 + measure.duration_quarters / measure.beat_quarters)
        if units in (6, 9, 12) and measure.beat_quarters < 1:  # compound time is counted in dotted beats
            return 3 * measure.beat_quarters, units // 3
        return measure.beat_quarters, max(1, min(units, MAX_COUNTED_BEATS))

    def find(self, measure: int, near: float = 0.0) -> float:
        """Return the start of the printed measure, in the pass nearest to an unfolded quarter."""
        if not (passes := self.passes(self.score.quarter_of(measure))):
            raise StreamError(f"measure {measure} is outside the passage being played")
        return min(passes, key=lambda unfolded: abs(unfolded - near))

    def choices(self) -> list[Choice]:
        """Return the ways to leave a repeat out, take it once more, or pick another ending.

        What follows a measure on one pass may follow it on any.
        """
        followers: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for visit, (before, after) in enumerate(pairwise(self.visits), 1):
            followers[before][after].append(visit)
        return [
            Choice(
                self.starts[visit],
                self.starts[landings[min(bisect_left(landings, visit), len(landings) - 1)]],
            )
            for visit, before in enumerate(self.visits, 1)
            for after, landings in followers[before].items()
            if self.visits[visit : visit + 1] != [after]
        ]

    def fermatas(self) -> list[float]:
        """Return the unfolded quarter at which each fermata ends, in order."""
        # One that ends at a repeat sign belongs to the measure before it, and not to the next on the page.
        inside = 1e-4
        return sorted(
            round(at + inside, 9) for end in self.score.fermatas for at in self.passes(end - inside)
        )

    def sections(self) -> Iterator[float]:
        """Yield the written quarters from which players like to start: where the route turns, and lands."""
        yield self._written_starts[self.visits[0]]
        for before, after in pairwise(self.visits):
            if after != before + 1:
                yield from (self._written_starts[after], *self._written_starts[before + 1 : before + 2])

    def _visit(self, unfolded: float) -> int:
        return min(_containing(self.starts, unfolded), len(self.visits) - 1)


def _containing(starts: list[float], quarter: float) -> int:
    return max(bisect_right(starts, quarter + BAR_LINE_TOLERANCE_QUARTERS) - 1, 0)


def _looped(score: Score, first: int, last: int) -> list[int]:
    """Return the visits from one printed measure to the end of another, many times over."""
    start_quarter = score.quarter_of(first)
    if score.quarter_of(last) < start_quarter:
        raise StreamError(f"a loop cannot end at measure {last}, before it starts at measure {first}")
    start = _containing([measure.quarter for measure in score.measures], start_quarter)
    numbers = [measure.number for measure in score.measures]
    end = numbers.index(last, start)
    while numbers[end + 1 : end + 2] == [last]:  # both halves of a split measure
        end += 1
    end_quarter = score.measures[end].quarter + score.measures[end].duration_quarters
    notes = sum(start_quarter <= note.quarter < end_quarter for note in score.notes)
    return _one_pass(score.order, start, end) * max(3, min(LOOP_PASSES, LOOP_NOTES // max(notes, 1)))


def _one_pass(order: tuple[int, ...], start: int, end: int) -> list[int]:
    """Return the shortest stretch of the playing order between two measures, else the written one."""
    stretches = [
        order[visit : order.index(end, visit) + 1]
        for visit, index in enumerate(order)
        if index == start and end in order[visit:]
    ]
    return list(min(stretches, key=len, default=range(start, end + 1)))
