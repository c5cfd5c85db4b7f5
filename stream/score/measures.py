"""Measures, and how their numbers and beats are counted."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import msgspec

from stream.errors import StreamError
from stream.score.limits import MAX_MEASURES


class Measure(msgspec.Struct, frozen=True):
    """A written measure, as long as its content whatever its time signature says."""

    number: int  # as printed; the halves of a split measure share one
    quarter: float  # where it starts
    duration_quarters: float
    beat_quarters: float = 1.0  # the time signature's lower unit
    first_beat: float = 1.0  # later than 1 in a pickup, or in the second half of a split measure


class Meter(NamedTuple):
    """A time signature."""

    bar_quarters: Fraction  # zero for unmeasured music
    beat_quarters: Fraction

    @classmethod
    def of(cls, beats: int, unit: int) -> "Meter":
        return cls(Fraction(4 * beats, unit), Fraction(4, unit))


COMMON_TIME = Meter.of(4, 4)
UNMEASURED = Meter.of(0, 4)


class Bar(NamedTuple):
    """What a file says of a measure, before it is placed and counted."""

    label: str
    quarters: Fraction
    meter: Meter


def count_measures(bars: Sequence[Bar]) -> tuple[Measure, ...]:
    """Lay bars end to end from quarter 0, giving each its number and first beat."""
    printed = [_printed_number(bar.label) for bar in bars]
    any_numbered = any(number is not None for number in printed)
    measures: list[Measure] = []
    start = filled = Fraction(0)
    number = 0
    for index, (bar, own_number) in enumerate(zip(bars, printed, strict=True)):
        is_pickup = index == 0 and len(bars) > 1 and bar.quarters < bar.meter.bar_quarters
        if own_number is not None:
            number = own_number
        elif not is_pickup and (index == 0 or not any_numbered):
            number += 1
        stands_alone = not is_pickup and (index == 0 or number != measures[-1].number)
        lead = _quarters_before(bar, filled, stands_alone)
        beat = bar.meter.beat_quarters
        measures.append(
            Measure(number, float(start), float(bar.quarters), float(beat), float(1 + lead / beat))
        )
        start += bar.quarters
        filled = lead + bar.quarters if lead + bar.quarters < bar.meter.bar_quarters else Fraction(0)
    return tuple(measures)


def _printed_number(label: str) -> int | None:
    digits = re.match(r"\s*(\d{1,9})", label)
    return int(digits[1]) if digits else None


def _quarters_before(bar: Bar, filled: Fraction, stands_alone: bool) -> Fraction:
    """Return how far into a full bar this one starts, given how much of one the last bar left `filled`."""
    missing = bar.meter.bar_quarters - bar.quarters
    if missing <= 0:
        return Fraction(0)
    if stands_alone:  # a bar split at a repeat sign often has a number for each half
        return filled if filled == missing else Fraction(0)
    return filled if 0 < filled <= missing else missing


def bars_from_meters(meters: dict[Fraction, Meter], end_quarter: Fraction) -> list[Bar]:
    """Rule bar lines up to `end_quarter`, from the time signatures at given quarters (4/4 before the first).

    Notation programs export a pickup as one bar of a shorter time signature, so such a bar is read as one.
    """
    bars: list[Bar] = []
    for bar in _rule({Fraction(0): COMMON_TIME} | meters, end_quarter):
        bars.append(bar)
        if len(bars) > MAX_MEASURES:
            raise StreamError(f"over the limit of {MAX_MEASURES:,} measures; split it into movements")
    if len(bars) > 1 and bars[0].quarters < bars[1].meter.bar_quarters:
        bars[0] = bars[0]._replace(meter=bars[1].meter)
    return bars


def _rule(meters: dict[Fraction, Meter], end_quarter: Fraction) -> Iterator[Bar]:
    changes = sorted(meters)
    for start, stop in zip(changes, [*changes[1:], None], strict=True):
        meter = meters[start]
        while start != stop and (start < end_quarter or start == 0):
            quarters = meter.bar_quarters if stop is None else min(meter.bar_quarters, stop - start)
            yield Bar("", quarters, meter)
            start += quarters
