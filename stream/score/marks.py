"""Marks that stand at a moment of a part, and the tempos and pedalling that they make."""

from collections.abc import Iterable
from enum import IntEnum, auto
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

# A lone "Ped." may only mean "use the pedal here", and to hold it for a page would blur everything.
UNRELEASED_PEDAL_QUARTERS = 8


class Effect(IntEnum):
    """What a mark does. Marks at one moment act in this order."""

    HAIRPIN_END = auto()
    LEVEL = auto()  # the value is a velocity
    HAIRPIN = auto()  # the value is 1 for louder, -1 for softer
    SFORZANDO = auto()
    PEDAL_UP = auto()
    PEDAL_DOWN = auto()
    TEMPO = auto()  # the value is in quarters a minute
    FERMATA_END = auto()


class Mark(NamedTuple):
    """A mark as a reader finds it."""

    offset_quarters: Fraction  # from the start of its measure
    effect: Effect
    value: float = 0.0
    staff: int = 1


class PlacedMark(NamedTuple):
    quarter: float
    effect: Effect
    value: float = 0.0
    staff: int = 1


class Pedal(NamedTuple):
    """One press of the sustain pedal."""

    part: int  # index into `Score.parts`
    down_quarter: float
    up_quarter: float


def pedal_spans(marks: Iterable[PlacedMark], part: int, end_quarter: float) -> list[Pedal]:
    """Return a part's pedalling. Engravers leave out the release before a new press, and at the end."""
    moves = sorted(mark for mark in marks if mark.effect in (Effect.PEDAL_UP, Effect.PEDAL_DOWN))
    spans = []
    for move, following in pairwise([*moves, PlacedMark(end_quarter, Effect.PEDAL_DOWN)]):
        if move.effect is Effect.PEDAL_DOWN and following.quarter > move.quarter:
            up_quarter = following.quarter
            if following.effect is not Effect.PEDAL_UP:
                up_quarter = min(up_quarter, move.quarter + UNRELEASED_PEDAL_QUARTERS)
            spans.append(Pedal(part, move.quarter, up_quarter))
    return spans


def in_time_order(pedals: Iterable[Pedal]) -> tuple[Pedal, ...]:
    return tuple(sorted(pedals, key=lambda pedal: pedal.down_quarter))


def tempo_marks(marks: Iterable[PlacedMark]) -> tuple[tuple[float, float], ...]:
    """Return (quarter, quarters a minute) pairs. Of several at one moment, the first counts."""
    tempos: dict[float, float] = {}
    for mark in marks:
        if mark.effect is Effect.TEMPO:
            tempos.setdefault(mark.quarter, mark.value)
    return tuple(sorted(tempos.items()))
