"""From dynamic marks, hairpins and accents to MIDI velocities."""

import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from stream.score.marks import Effect, PlacedMark
from stream.score.model import DEFAULT_VELOCITY

STEP = 14  # of velocity, from one dynamic to the next; also what a hairpin with no goal adds or takes
LEVELS = {
    "pppp": 12,
    "ppp": 22,
    "pp": 36,
    "p": 50,
    "mp": 64,
    "mf": 78,
    "f": 92,
    "ff": 106,
    "fff": 120,
    "ffff": 127,
}
ACCENTS = {"accent": 12, "strong-accent": 18}  # velocity added
SFORZANDO = 24
MAX_DRIFT = 2 * STEP  # from the last written dynamic, so that a run of crescendos does not end in fff
GOAL_REACH_QUARTERS = 2  # a dynamic this soon after a hairpin is where it leads
OPEN_HAIRPIN_QUARTERS = 8  # the length of a "cresc." or "dim.", whose end is not written

_DYNAMIC = re.compile(r"(?P<sforzando>s?f+z|[sr]f+z?|rinf|f(?=p))?(?P<level>m[pf]|p+|f+)?")
_LOUDER = re.compile(r"\bcresc")
_SOFTER = re.compile(r"\b(dim\b|dimin|decresc|smorz|morendo|calando)")
_QUALIFIERS = frozenset({"sempre", "sub", "subito", "poco", "più", "piu", "meno", "molto"})


def dynamics_in_words(words: str) -> list[tuple[Effect, float]]:
    """Return the effects and values of words such as "sfp", "p dolce" or "poco cresc."."""
    text = words.casefold()
    effects: list[tuple[Effect, float]] = []
    first = next((word for word in re.findall(r"[^\s.,()]+", text) if word not in _QUALIFIERS), "")
    if dynamic := _DYNAMIC.fullmatch(first[:8]):
        if dynamic["sforzando"]:
            effects.append((Effect.SFORZANDO, 0))
        if dynamic["level"]:
            effects.append((Effect.LEVEL, LEVELS[dynamic["level"][:4]]))
    if direction := bool(_LOUDER.search(text)) - bool(_SOFTER.search(text)):
        effects.append((Effect.HAIRPIN, direction))
    return effects


def clipped_velocity(velocity: float) -> int:
    return min(max(round(velocity), 1), 127)


class _Ramp(NamedTuple):
    start_quarter: float
    end_quarter: float
    start_level: float
    end_level: float  # holds until the next ramp


class Loudness:
    """How loud one staff is along the written score.

    A mark on any staff of the part counts, as in piano music, unless this staff has its own at that moment.
    """

    def __init__(self, marks: Sequence[PlacedMark], staff: int) -> None:
        changes = [
            mark for mark in marks if mark.effect in (Effect.LEVEL, Effect.HAIRPIN, Effect.HAIRPIN_END)
        ]
        changes.sort(key=lambda mark: (mark.quarter, mark.effect, mark.staff == staff))
        self._ramps = _ramps(changes)
        self._starts = [ramp.start_quarter for ramp in self._ramps]
        self._sforzandi = {mark.quarter for mark in marks if mark.effect is Effect.SFORZANDO}

    def velocity(self, quarter: float, accent: int) -> int:
        start, end, start_level, level = self._ramps[bisect_right(self._starts, quarter) - 1]
        if quarter < end:
            level = start_level + (level - start_level) * (quarter - start) / (end - start)
        if quarter in self._sforzandi:  # it stands out even where the mark also drops the level, as fp does
            return clipped_velocity(max(level + SFORZANDO, LEVELS["f"]))
        return clipped_velocity(level + accent)


def _ramps(changes: list[PlacedMark]) -> list[_Ramp]:
    written: float = DEFAULT_VELOCITY
    ramps = [_Ramp(-math.inf, -math.inf, written, written)]
    for index, change in enumerate(changes):
        if change.effect is Effect.LEVEL:
            written = change.value
            ramps.append(_Ramp(change.quarter, change.quarter, written, written))
        elif change.effect is Effect.HAIRPIN:
            ramp = _hairpin(change, changes[index + 1 : index + 3], ramps[-1].end_level, written)
            if ramp.end_quarter > ramp.start_quarter:  # or else both staves have it, and the other follows
                ramps.append(ramp)
    return ramps


def _hairpin(hairpin: PlacedMark, following: list[PlacedMark], level: float, written: float) -> _Ramp:
    """Return the ramp from `level` to the dynamic that a hairpin leads to, or else one step on."""
    end = hairpin.quarter + OPEN_HAIRPIN_QUARTERS
    if following:
        after = following[0]
        end = after.quarter if after.effect is Effect.HAIRPIN_END else min(end, after.quarter)
    goal = next((mark for mark in following if mark.effect is not Effect.HAIRPIN_END), hairpin)
    is_near = goal.effect is Effect.LEVEL and goal.quarter <= end + GOAL_REACH_QUARTERS
    if is_near and (goal.value - level) * hairpin.value > 0:
        return _Ramp(hairpin.quarter, end, level, goal.value)
    stepped = min(max(level + STEP * hairpin.value, written - MAX_DRIFT, LEVELS["ppp"]), written + MAX_DRIFT)
    return _Ramp(hairpin.quarter, end, level, stepped)
