"""Notation as readers find it, part by part and measure by measure, and its assembly into a `Score`.

Times are exact fractions until here, so that notes which start together get the very same float.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from stream.errors import StreamError
from stream.score.measures import Bar, Meter, count_measures
from stream.score.model import Note, Score, in_order
from stream.score.parts import Part

# Piano music ties the notes of a broken chord across the rest of it, to the chord that follows.
MAX_TIE_GAP_QUARTERS = 2


@dataclass(slots=True)
class Notehead:
    """A pitched note as printed: a tie joins two of them."""

    offset_quarters: Fraction  # from the start of its measure
    duration_quarters: Fraction
    pitch: int  # sounding
    staff: int = 1
    grace: bool = False
    ornamented: bool = False
    arpeggiated: bool = False
    fermata: bool = False
    starts_tie: bool = False
    ends_tie: bool = False


@dataclass(slots=True)
class WrittenMeasure:
    """One part's share of a measure."""

    label: str
    meter: Meter
    quarters: Fraction = Fraction(0)
    noteheads: list[Notehead] = field(default_factory=list)
    tempo_qpm: float | None = None  # the first that it marks


@dataclass(slots=True)
class WrittenPart:
    name: str
    id: str
    measures: list[WrittenMeasure]
    staves: int = 1


def assemble(written: Sequence[WrittenPart], title: str) -> Score:
    """Put parts on one timeline, on which each measure is as long as the part that fills it most."""
    columns: dict[int, list[WrittenMeasure]] = defaultdict(list)
    for part in written:
        for index, measure in enumerate(part.measures):
            columns[index].append(measure)
    bars = [_bar(column) for column in columns.values()]
    starts = list(accumulate((bar.quarters for bar in bars), initial=Fraction(0)))
    notes = [note for index, part in enumerate(written) for note in _notes(part, index, starts)]
    tempos = (measure.tempo_qpm for column in columns.values() for measure in column)
    parts = tuple(map(_part, written))
    return Score(
        in_order(notes), parts, count_measures(bars), title, tempo_qpm=next(filter(None, tempos), None)
    )


def _bar(column: list[WrittenMeasure]) -> Bar:
    return Bar(column[0].label, max(measure.quarters for measure in column), column[0].meter)


def _part(part: WrittenPart) -> Part:
    used = {head.staff for measure in part.measures for head in measure.noteheads}
    return Part(" ".join(part.name.split()) or part.id, part.id, max({part.staves} | used))


def _notes(part: WrittenPart, index: int, starts: list[Fraction]) -> list[Note]:
    """Return a part's attacks. A tie needs both of its ends, which may be in different voices or staves."""
    notes: list[Note] = []
    ties: dict[int, _OpenTies] = defaultdict(_OpenTies)  # by pitch
    for quarter, head in _by_time(part, starts):
        if head.ends_tie and (held := ties[head.pitch].close(quarter)):
            duration_quarters = quarter + head.duration_quarters - held.quarter
            notes[held.index_in_part] = _held_on(notes[held.index_in_part], head, duration_quarters)
        else:
            held = _Held(len(notes), quarter)
            notes.append(_attack(head, quarter, index))
        if head.starts_tie:
            ties[head.pitch].open(held, quarter + head.duration_quarters)
    return notes


class _Held(NamedTuple):
    index_in_part: int
    quarter: Fraction  # of the attack


class _OpenTies:
    """The notes of one pitch that wait for the other end of a tie."""

    def __init__(self) -> None:
        self.by_end: dict[Fraction, list[_Held]] = defaultdict(list)
        self.latest_end = Fraction(0)

    def open(self, held: _Held, end_quarter: Fraction) -> None:
        self.by_end[end_quarter].append(held)
        self.latest_end = end_quarter

    def close(self, quarter: Fraction) -> _Held | None:
        """Take the note that ends at this quarter, or else the latest one, if it ends close by."""
        waiting = self.by_end[quarter]
        if not waiting and abs(quarter - self.latest_end) <= MAX_TIE_GAP_QUARTERS:
            waiting = self.by_end[self.latest_end]
        return waiting.pop() if waiting else None


def _by_time(part: WrittenPart, starts: list[Fraction]) -> Iterable[tuple[Fraction, Notehead]]:
    for measure, start in zip(part.measures, starts, strict=False):
        for head in sorted(measure.noteheads, key=lambda head: (float(head.offset_quarters), not head.grace)):
            yield start + head.offset_quarters, head


def _attack(head: Notehead, quarter: Fraction, part: int) -> Note:
    if not 0 <= head.pitch <= 127:
        place = f"part {part + 1} has pitch {head.pitch} at quarter {float(quarter):g}"
        raise StreamError(f"{place}, outside MIDI's 0 to 127; correct its octave")
    marks = head.grace, head.ornamented, head.arpeggiated, head.fermata
    return Note(float(quarter), float(head.duration_quarters), head.pitch, part, head.staff, *marks)


def _held_on(note: Note, head: Notehead, duration_quarters: Fraction) -> Note:
    return replace(
        note,
        duration_quarters=float(duration_quarters),
        ornamented=note.ornamented or head.ornamented,
        fermata=note.fermata or head.fermata,
    )
