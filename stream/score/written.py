"""Notation as readers find it, part by part and measure by measure, and its assembly into a `Score`.

Times are exact fractions until here, so that notes which start together get the very same float.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate, chain
from typing import NamedTuple

from msgspec.structs import replace

from stream.errors import StreamError
from stream.score.articulation import Phrasing, Touch
from stream.score.dynamics import Loudness
from stream.score.marks import Effect, Mark, PlacedMark, in_time_order, pedal_spans, tempo_marks
from stream.score.measures import Bar, Meter, count_measures
from stream.score.model import Note, Score, in_order
from stream.score.order import playing_order
from stream.score.parts import Part
from stream.score.signs import Sign

# Piano music ties the notes of a broken chord across the rest of it, to the chord that follows.
MAX_TIE_GAP_QUARTERS = 2


@dataclass(slots=True)
class Notehead:
    """A note as printed: a tie joins two of them."""

    offset_quarters: Fraction  # from the start of its measure
    duration_quarters: Fraction
    pitch: int  # sounding, or the drum key
    staff: int = 1
    grace: bool = False
    ornamented: bool = False
    arpeggiated: bool = False
    fermata: bool = False
    starts_tie: bool = False
    ends_tie: bool = False
    unpitched: bool = False
    velocity: int | None = None  # if the note has its own
    touch: Touch = field(default_factory=Touch)


@dataclass(slots=True)
class WrittenMeasure:
    """One part's share of a measure."""

    label: str
    meter: Meter
    quarters: Fraction = Fraction(0)
    noteheads: list[Notehead] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    signs: list[Sign] = field(default_factory=list)  # on bar line 0, its start, or 1, its end


@dataclass(slots=True)
class WrittenPart:
    name: str
    id: str
    measures: list[WrittenMeasure]
    staves: int = 1
    program: int = 0
    channel: int | None = None


def assemble(written: Sequence[WrittenPart], title: str) -> Score:
    """Put parts on one timeline, on which each measure is as long as the part that fills it most."""
    columns: dict[int, list[WrittenMeasure]] = defaultdict(list)
    for part in written:
        for index, measure in enumerate(part.measures):
            columns[index].append(measure)
    bars = [_bar(column) for column in columns.values()]
    starts = list(accumulate((bar.quarters for bar in bars), initial=Fraction(0)))
    measures = count_measures(bars)
    marks = [_placed_marks(part, starts) for part in written]
    played = [_notes(part, index, starts, marks[index]) for index, part in enumerate(written)]
    pedals = (pedal_spans(own, index, float(starts[-1])) for index, own in enumerate(marks))
    tempos = tempo_marks(chain(*marks))
    return Score(
        in_order(chain(*(pitched for pitched, _ in played))),
        tuple(map(_part, written)),
        measures,
        title,
        tempo_qpm=tempos[0][1] if tempos else None,
        order=playing_order(_placed_signs(written), measures),
        percussion=in_order(chain(*(unpitched for _, unpitched in played))),
        pedals=in_time_order(chain(*pedals)),
        fermatas=tuple(sorted({mark.quarter for mark in chain(*marks) if mark.effect is Effect.FERMATA_END})),
        tempo_marks=tempos,
    )


def _placed_marks(part: WrittenPart, starts: list[Fraction]) -> list[PlacedMark]:
    return [
        PlacedMark(float(start + offset_quarters), effect, value, staff)
        for measure, start in zip(part.measures, starts, strict=False)
        for offset_quarters, effect, value, staff in measure.marks
    ]


def _placed_signs(written: Sequence[WrittenPart]) -> Iterable[Sign]:
    for part in written:
        for index, measure in enumerate(part.measures):
            yield from (sign._replace(bar_line=index + sign.bar_line) for sign in measure.signs)


def _bar(column: list[WrittenMeasure]) -> Bar:
    return Bar(column[0].label, max(measure.quarters for measure in column), column[0].meter)


def _part(part: WrittenPart) -> Part:
    used = {head.staff for measure in part.measures for head in measure.noteheads}
    name = " ".join(part.name.split()) or part.id
    return Part(name, part.id, max({part.staves} | used), part.program, part.channel)


def _notes(
    part: WrittenPart, index: int, starts: list[Fraction], marks: list[PlacedMark]
) -> tuple[list[Note], list[Note]]:
    """Return a part's pitched attacks and its unpitched ones.

    A tie needs both of its ends, which may be in different voices or staves.
    """
    pitched: list[Note] = []
    unpitched: list[Note] = []
    ties: dict[tuple[int, bool], _OpenTies] = defaultdict(_OpenTies)
    phrasing, loudness = Phrasing(), cache(partial(Loudness, marks))
    for quarter, head in _by_time(part, starts):
        notes, gate = unpitched if head.unpitched else pitched, phrasing.gate(head.touch)
        if head.ends_tie and (held := ties[head.pitch, head.unpitched].close(quarter)):
            duration_quarters = quarter + head.duration_quarters - held.quarter
            notes[held.index_in_part] = _held_on(notes[held.index_in_part], head, duration_quarters, gate)
        else:
            held = _Held(len(notes), quarter)
            notes.append(_attack(head, float(quarter), index, loudness(head.staff), gate))
        if head.starts_tie:
            ties[head.pitch, head.unpitched].open(held, quarter + head.duration_quarters)
    return pitched, unpitched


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


def _attack(head: Notehead, quarter: float, part: int, loudness: Loudness, gate: float) -> Note:
    if not 0 <= head.pitch <= 127:
        place = f"part {part + 1} has pitch {head.pitch} at quarter {quarter:g}"
        raise StreamError(f"{place}, outside MIDI's 0 to 127; correct its octave")
    marks = head.grace, head.ornamented, head.arpeggiated, head.fermata
    velocity = head.velocity or loudness.velocity(quarter, head.touch.accent)
    return Note(quarter, float(head.duration_quarters), head.pitch, part, head.staff, *marks, velocity, gate)


def _held_on(note: Note, head: Notehead, duration_quarters: Fraction, gate: float) -> Note:
    """Lengthen a note by a tied head. Only the last head's value is cut short by its gate."""
    last_share = min(float(head.duration_quarters / duration_quarters), 1.0) if duration_quarters > 0 else 1.0
    return replace(
        note,
        duration_quarters=float(duration_quarters),
        ornamented=note.ornamented or head.ornamented,
        fermata=note.fermata or head.fermata,
        gate=1 - (1 - gate) * last_share,
    )
