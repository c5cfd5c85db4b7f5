"""A score as written: its notes in concert pitch, on one axis of quarter notes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from operator import attrgetter
from pathlib import Path

import msgspec

from stream.errors import StreamError
from stream.score.marks import Pedal
from stream.score.measures import Measure, bars_from_meters, count_measures
from stream.score.parts import Part, Parts, describe, describe_staves, find_staves

# A position that has been through float arithmetic may fall this far short of the bar line that it means.
BAR_LINE_TOLERANCE_QUARTERS = 1e-9
DEFAULT_VELOCITY = 72  # between mezzo piano and mezzo forte


class Note(msgspec.Struct, frozen=True):
    """One attack. Tied notes are joined into one."""

    quarter: float  # from the start of the first measure, pickup included; a grace note has its main note's
    duration_quarters: float  # zero for a grace note, unless a tie holds it on
    pitch: int  # sounding MIDI pitch
    part: int = 0  # index into `Score.parts`
    staff: int = 1
    grace: bool = False
    ornamented: bool = False  # trill, mordent, turn or tremolo: it brings unwritten notes
    arpeggiated: bool = False
    fermata: bool = False
    velocity: int = DEFAULT_VELOCITY  # 1 to 127
    gate: float = 1.0  # the share of `duration_quarters` that sounds


def in_order(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Sort notes as a `Score` holds them. Grace notes come first, and stay in the order written."""
    return tuple(sorted(notes, key=lambda note: (note.quarter, -1 if note.grace else note.pitch)))


@dataclass(frozen=True)
class Score:
    """The pitched notes of a piece in written order, sorted by quarter and then, but for graces, pitch.

    >>> score = Score.from_notes([Note(0, 4, 60), Note(4, 2, 62)])
    >>> score.locate(5.5)
    (2, 2.5)
    """

    notes: tuple[Note, ...] = field(repr=False)
    parts: tuple[Part, ...]
    measures: tuple[Measure, ...] = field(repr=False)
    title: str = ""
    path: Path | None = None
    tempo_qpm: float | None = None  # the first marked tempo, in quarters a minute
    # Indices into `measures`, as played with every written repeat and jump. Straight through if not given.
    order: tuple[int, ...] = field(default=(), repr=False)
    percussion: tuple[Note, ...] = field(default=(), repr=False)  # `pitch` is the General MIDI drum key
    pedals: tuple[Pedal, ...] = field(default=(), repr=False)  # sorted by `down_quarter`
    fermatas: tuple[float, ...] = field(default=(), repr=False)  # the quarters at which they end, in any part
    tempo_marks: tuple[tuple[float, float], ...] = field(default=(), repr=False)  # quarter, quarters a minute

    def __post_init__(self) -> None:
        indices = range(len(self.measures))
        if not all(index in indices for index in self.order):
            raise StreamError(f"the playing order must hold indices of measures, 0 to {len(indices) - 1}")
        object.__setattr__(self, "order", tuple(self.order or indices))

    @classmethod
    def from_notes(
        cls,
        notes: Iterable[Note],
        title: str = "",
        tempo_qpm: float | None = None,
        order: Sequence[int] | None = None,
    ) -> "Score":
        """Make a score in 4/4 whose parts are called "Part 1", "Part 2" and so on."""
        ordered = in_order(notes)
        if not ordered:
            raise StreamError("a score needs at least one note")
        staves = [1] * (1 + max(note.part for note in ordered))
        for note in ordered:
            staves[note.part] = max(staves[note.part], note.staff)
        parts = tuple(Part(f"Part {number}", f"P{number}", count) for number, count in enumerate(staves, 1))
        end_quarter = max(note.quarter + note.duration_quarters for note in ordered)
        bars = bars_from_meters({}, Fraction(end_quarter - BAR_LINE_TOLERANCE_QUARTERS))
        held = {note.quarter + note.duration_quarters for note in ordered if note.fermata}
        return cls(
            ordered,
            parts,
            count_measures(bars),
            title,
            tempo_qpm=tempo_qpm,
            order=tuple(order or ()),
            fermatas=tuple(sorted(held)),
            tempo_marks=((0.0, tempo_qpm),) if tempo_qpm else (),
        )

    def select(self, part: Parts) -> "Score":
        """Keep the notes of one part or several. `parts` and `measures` stay whole, so positions still agree.

        A part is given by any unambiguous piece of its name in any letter case, by id, or by its number
        from 1. "Piano:1" or "Piano:right" is the top staff of that part.
        """
        chosen = self._keeping(self._staves(part))
        if not chosen.notes:
            pitched = describe(self.parts, sorted({note.part for note in self.notes}))
            raise self._error(f"there are no pitched notes in {_quoted(part)}; choose from {pitched}")
        return chosen

    def without(self, part: Parts) -> "Score":
        """Keep all that `select` would drop: the accompaniment to `part`. It may be percussion alone.

        >>> hands = Score.from_notes([Note(0, 4, 72), Note(0, 4, 48, staff=2)])
        >>> [note.pitch for note in hands.without("right").notes]
        [48]
        """
        sounding = {(note.part, note.staff) for note in self.notes + self.percussion}
        left = sounding - self._staves(part)
        if left:
            return self._keeping(left)
        cure = "give a score that has the other parts too"
        if len(sounding) > 1:
            cure = f"leave out only some of {describe_staves(self.parts, sorted(sounding))}"
        raise self._error(f"nothing is left to play without {_quoted(part)}; {cure}")

    def _staves(self, part: Parts) -> set[tuple[int, int]]:
        try:
            return {staff for name in _names(part) for staff in find_staves(self.parts, name)}
        except StreamError as error:
            raise self._error(str(error)) from None

    def _keeping(self, staves: set[tuple[int, int]]) -> "Score":
        parts = {part for part, _ in staves}
        return replace(
            self,
            notes=tuple(note for note in self.notes if (note.part, note.staff) in staves),
            percussion=tuple(note for note in self.percussion if (note.part, note.staff) in staves),
            pedals=tuple(pedal for pedal in self.pedals if pedal.part in parts),
        )

    def locate(self, quarter: float) -> tuple[int, float]:
        """Return the printed measure number and the beat, from 1, in the time signature's lower unit.

        Beats run on past the end of the last measure, and back before the start of the first.
        """
        after = bisect_right(self.measures, quarter + BAR_LINE_TOLERANCE_QUARTERS, key=attrgetter("quarter"))
        measure = self.measures[max(after - 1, 0)]
        into_quarters = quarter - measure.quarter
        if after:
            into_quarters = max(into_quarters, 0.0)
        return measure.number, measure.first_beat + into_quarters / measure.beat_quarters

    def quarter_of(self, measure: int) -> float:
        """Return where the first measure with this printed number starts."""
        for candidate in self.measures:
            if candidate.number == measure:
                return candidate.quarter
        numbers = [candidate.number for candidate in self.measures]
        gaps = " with gaps" if min(numbers) < measure < max(numbers) else ""
        raise self._error(
            f"there is no measure {measure}; they run from {min(numbers)} to {max(numbers)}{gaps}"
        )

    def quarter_at(self, measure: int, beat: float) -> float:
        """Return the quarter of a beat, counted as `locate` counts it."""
        start_quarter = self.quarter_of(measure)
        for piece in self.measures[bisect_left(self.measures, start_quarter, key=attrgetter("quarter")) :]:
            if piece.number != measure:
                break
            if 0 <= (into := (beat - piece.first_beat) * piece.beat_quarters) < piece.duration_quarters:
                return piece.quarter + into
        raise self._error(f"measure {measure} has no beat {beat:g}; beats count from 1")

    def _error(self, message: str) -> StreamError:
        return StreamError(f"{self.path}: {message}" if self.path else message)


def _names(part: Parts) -> list[str]:
    return [str(part)] if isinstance(part, str | int) else [str(name) for name in part]


def _quoted(part: Parts) -> str:
    return ", ".join(map(repr, _names(part))) or "an empty choice of parts"
