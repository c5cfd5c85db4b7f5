"""The order in which measures are played when every written repeat and jump is taken."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from stream.score.jumps import Jump, find_jumps
from stream.score.limits import MAX_PLAYED_MEASURES
from stream.score.measures import Measure
from stream.score.repeats import Repeat, find_repeats
from stream.score.signs import Kind, Sign, Signs


def playing_order(written: Iterable[Sign], measures: Sequence[Measure]) -> tuple[int, ...]:
    """Return indices into `measures`: straight through, if the signs ask for more than the limit."""
    signs, count = Signs(written), len(measures)
    movements = _movement_starts(signs, measures)
    player = _Player(find_repeats(signs, movements, count), find_jumps(signs, movements, count))
    order = tuple(islice(player.play(count), MAX_PLAYED_MEASURES + 1))
    return order if len(order) <= MAX_PLAYED_MEASURES else tuple(range(count))


def _movement_starts(signs: Signs, measures: Sequence[Measure]) -> list[int]:
    """Return where the numbering starts afresh, except at a trio or coda, which may be counted anew."""
    sections = {*signs[Kind.TRIO], *signs[Kind.FINE], *signs[Kind.CODA]}
    return [0] + [
        index
        for index, (before, measure) in enumerate(pairwise(measures), 1)
        if measure.number <= 1 < before.number and index not in sections
    ]


class _Player:
    """Walks from bar line to bar line, obeying the signs."""

    def __init__(self, repeats: list[Repeat], jumps: list[Jump]) -> None:
        self.turns = {turn: repeat for repeat in repeats for turn in repeat.turns}
        self.forks = {repeat.fork: repeat for repeat in repeats if repeat.fork < repeat.end}
        self.jumps = {jump.origin: jump for jump in jumps}  # those not yet taken
        self.passes_done: dict[Repeat, int] = {}
        self.returning: Jump | None = None  # the jump whose way back is being played

    def play(self, measure_count: int) -> Iterator[int]:
        index = 0
        while index < measure_count:
            yield index
            index = self._choose_ending(self._cross(index + 1))
            if self.returning and index >= self.returning.origin:  # its exit lay in a skipped ending
                self.returning = None

    def _cross(self, bar_line: int) -> int:
        """Return where to go from the bar line just reached. A repeat comes before a Fine or a jump there."""
        repeat = self.turns.get(bar_line)
        if repeat and self._pass(repeat) < len(repeat.branches) - 1:
            self.passes_done[repeat] = self._pass(repeat) + 1
            return repeat.start
        if repeat:
            self.passes_done.pop(repeat, None)
        if self.returning and bar_line == self.returning.exit:
            resume, self.returning = self.returning.resume, None
            self.passes_done.clear()
            return resume
        if jump := self.jumps.pop(bar_line, None):
            self.returning = jump
            self.passes_done.clear()
            return jump.target
        return repeat.end if repeat else bar_line

    def _choose_ending(self, bar_line: int) -> int:
        repeat = self.forks.get(bar_line)
        if repeat is None:
            return bar_line
        this_pass = self._pass(repeat)
        branch = repeat.branches[this_pass]
        if branch not in repeat.branches[:-1]:  # it passes no turn, and an outer repeat may come by again
            self.passes_done.pop(repeat, None)
        return branch

    def _pass(self, repeat: Repeat) -> int:
        """Return the pass that a repeat is on, from 0. On the way back from a jump, that is its last."""
        if self.returning and not (self.returning.with_repeats or repeat.after_jump):
            return len(repeat.branches) - 1
        return self.passes_done.get(repeat, 0)
