"""Pairing repeat signs and numbered endings into repeats, making sense of missing and stray ones."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stream.score.limits import MAX_PASSES
from stream.score.signs import Kind, Signs


class Ending(NamedTuple):
    """The measures under one bracket, from bar line `start` to bar line `end`."""

    start: int
    end: int
    passes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    """All places are bar lines."""

    start: int
    fork: int  # where the passes part: at the first ending, or else at the end
    end: int  # where the music goes on after the last pass
    branches: tuple[int, ...]  # for each pass, where it goes from the fork
    turns: frozenset[int]  # where a pass that is not the last goes back to the start
    after_jump: bool = False


def find_repeats(signs: Signs, movements: Sequence[int], last_bar_line: int) -> list[Repeat]:
    """Return the repeats. `movements` holds the bar line at which each movement starts."""
    pairing = _Pairing(signs, last_bar_line)
    groups = {group[0].start: group for group in _ending_groups(signs, last_bar_line)}
    restarts = set(movements)
    for bar_line in sorted({*signs[Kind.REPEAT_START], *signs[Kind.REPEAT_END], *groups, *restarts}):
        if bar_line in signs[Kind.REPEAT_END]:
            pairing.close(bar_line)
        if bar_line in restarts:
            pairing.start_movement(bar_line)
        if bar_line in groups:
            pairing.close_with_endings(groups[bar_line])
        if bar_line in signs[Kind.REPEAT_START]:
            pairing.open_starts.append(bar_line)
    return pairing.repeats


class _Pairing:
    """Matches ends with starts as brackets are matched. A start that no end matches repeats nothing."""

    def __init__(self, signs: Signs, last_bar_line: int) -> None:
        self.signs = signs
        self.last_bar_line = last_bar_line
        self.repeats: list[Repeat] = []
        self.turns: set[int] = set()
        self.start_movement(0)

    def start_movement(self, bar_line: int) -> None:
        self.open_starts: list[int] = []
        self.section_start = bar_line  # where an end with no start goes back to
        self.outer_start: int | None = bar_line  # the same, for an end that encloses other repeats

    def close(self, bar_line: int) -> None:
        if bar_line in self.turns:
            return
        sign = self.signs[Kind.REPEAT_END][bar_line]
        times = min(max(sign.times, 1), MAX_PASSES)
        # Between two plain repeats a start sign is easily forgotten; an end with its own count is deliberate.
        start = self._take_start(may_enclose=times > 2)
        turns = frozenset({bar_line})
        self._add(Repeat(start, bar_line, bar_line, (bar_line,) * times, turns, sign.with_repeats))

    def close_with_endings(self, endings: list[Ending]) -> None:
        last = endings[-1]
        last_has_sign = last.end in self.signs[Kind.REPEAT_END]
        if len(endings) == 1 and not last_has_sign:
            return
        start = self._take_start()
        by_pass = {number: ending for ending in endings for number in ending.passes}
        taken = [by_pass[number] for number in sorted(by_pass)]
        goes_on = last_has_sign and not self.open_starts and last.end < self.last_bar_line
        if len(endings) == 1 or (goes_on and taken[-1] is last):  # the final ending has no bracket
            taken.append(Ending(last.end, last.end, ()))
        turns = frozenset(ending.end for ending in taken[:-1] if not self._only_jumps(ending.end))
        self._add(Repeat(start, endings[0].start, last.end, tuple(ending.start for ending in taken), turns))

    def _only_jumps(self, bar_line: int) -> bool:
        return _has_jump(self.signs, bar_line) and bar_line not in self.signs[Kind.REPEAT_END]

    def _take_start(self, may_enclose: bool = False) -> int:
        if self.open_starts:
            return self.open_starts.pop()
        return self.outer_start if may_enclose and self.outer_start is not None else self.section_start

    def _add(self, repeat: Repeat) -> None:
        if repeat.start >= repeat.fork:
            return
        self.repeats.append(repeat)
        self.turns |= repeat.turns
        self.section_start = repeat.end
        if repeat.start == self.outer_start:
            self.outer_start = None


def _has_jump(signs: Signs, bar_line: int) -> bool:
    return bar_line in signs[Kind.DA_CAPO] or bar_line in signs[Kind.DAL_SEGNO]


def _ending_groups(signs: Signs, last_bar_line: int) -> list[list[Ending]]:
    """Return each run of endings that belong to one repeat."""
    groups: list[list[Ending]] = []
    used: set[int] = set()
    for ending in _endings(signs, last_bar_line):
        if not groups or groups[-1][-1].end != ending.start or len(used) >= MAX_PASSES:
            groups.append([])
            used = set()
        # A bracket with no number, or a copy of the last one's, is for the next pass.
        passes = tuple(number for number in ending.passes if number not in used)
        groups[-1].append(ending._replace(passes=passes or (max(used, default=0) + 1,)))
        used.update(groups[-1][-1].passes)
    return groups


def _endings(signs: Signs, last_bar_line: int) -> list[Ending]:
    """Return the endings. One that leads back lasts until its repeat sign, however short its bracket is."""
    brackets = signs[Kind.ENDING_START]
    starts, stops = list(brackets), list(signs[Kind.ENDING_END])
    opens = list(signs[Kind.REPEAT_START])
    turns = sorted({*signs[Kind.REPEAT_END], *signs[Kind.DA_CAPO], *signs[Kind.DAL_SEGNO]})
    beyond = last_bar_line + 1
    endings = []
    for start, sign in brackets.items():
        following, turn = _next(starts, start, beyond), _next(turns, start, beyond)
        is_first = min(sign.passes, default=0) == 1
        is_continued = following in brackets and min(brackets[following].passes, default=0) != 1
        end = _next(stops, start, beyond)
        if (is_first or is_continued) and turn <= min(following, _next(opens, start, beyond), last_bar_line):
            end = following if is_continued and end == following else turn
        elif end > min(following, last_bar_line):
            end = following if is_continued else start + 1
        endings.append(Ending(start, end, sign.passes))
    return [ending for ending in endings if ending.end <= last_bar_line]


def _next(bar_lines: list[int], after: int, default: int) -> int:
    index = bisect_right(bar_lines, after)
    return bar_lines[index] if index < len(bar_lines) else default
