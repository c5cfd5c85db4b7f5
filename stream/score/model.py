"""A score as written: its notes in concert pitch, on one axis of quarter notes."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from operator import attrgetter
from pathlib import Path

import msgspec

from stream.errors import StreamError
from stream.score.measures import Measure, bars_from_meters, count_measures
from stream.score.parts import Part, describe, find_staves

# A position that has been through float arithmetic may fall this far short of the bar line that it means.
BAR_LINE_TOLERANCE_QUARTERS = 1e-9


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


def in_order(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Sort notes as a `Score` holds them."""
    return tuple(sorted(notes, key=attrgetter("quarter", "pitch")))


@dataclass(frozen=True)
class Score:
    """The pitched notes of a piece in written order, sorted by quarter and then pitch.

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
        return cls(ordered, parts, count_measures(bars), title, tempo_qpm=tempo_qpm, order=tuple(order or ()))

    def select(self, part: str | Sequence[str]) -> "Score":
        """Keep the notes of one part or several. `parts` and `measures` stay whole, so positions still agree.

        A part is given by any unambiguous piece of its name in any letter case, by id, or by its number
        from 1. "Piano:1" is the top staff of that part.
        """
        wanted = [part] if isinstance(part, str) else list(part)
        try:
            staves = {staff for name in wanted for staff in find_staves(self.parts, name)}
        except StreamError as error:
            raise self._error(str(error)) from None
        notes = tuple(note for note in self.notes if (note.part, note.staff) in staves)
        if not notes:
            pitched = describe(self.parts, sorted({note.part for note in self.notes}))
            chosen = ", ".join(map(repr, wanted)) or "an empty choice of parts"
            raise self._error(f"there are no pitched notes in {chosen}; choose from {pitched}")
        return replace(self, notes=notes)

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

    def _error(self, message: str) -> StreamError:
        return StreamError(f"{self.path}: {message}" if self.path else message)
