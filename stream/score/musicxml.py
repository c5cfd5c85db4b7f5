"""The MusicXML reader: a cursor walks each measure, moved on by notes and back by <backup>."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate

from stream.errors import StreamError
from stream.score import musicxml_marks as marks
from stream.score import musicxml_values as values
from stream.score.articulation import Touch
from stream.score.documents import Element
from stream.score.limits import MAX_DIVISION_VALUES, MAX_MEASURES
from stream.score.marks import Effect, Mark
from stream.score.measures import COMMON_TIME
from stream.score.model import Score
from stream.score.musicxml_instruments import Instrument, read_instrument
from stream.score.signs import CLOSING_KINDS, Kind, Sign
from stream.score.written import Notehead, WrittenMeasure, WrittenPart, assemble

ROOT_TAGS = ("score-partwise", "score-timewise")
_ZERO = Fraction(0)
_EVERY_STAFF = 0


def read_musicxml(root: Element) -> Score:
    if len({divisions.text for divisions in root.iter("divisions")}) > MAX_DIVISION_VALUES:
        raise StreamError(f"over the limit of {MAX_DIVISION_VALUES} different <divisions>; export it again")
    listed = {part.get("id"): part for part in root.iterfind("part-list/score-part")}
    parts = [_read_part(listed.get(id_), id_, measures) for id_, measures in _measures_by_part(root)]
    return assemble(parts, _title(root))


def _part_name(score_part: Element | None) -> str:
    if score_part is None:
        return ""
    return _first_text(score_part, "part-name", "score-instrument/instrument-name")


def _title(root: Element) -> str:
    return _first_text(root, "work/work-title", "movement-title", "credit[credit-type='title']/credit-words")


def _first_text(element: Element, *paths: str) -> str:
    texts = (" ".join(element.findtext(path, "").split()) for path in paths)
    return next(filter(None, texts), "")


def _measures_by_part(root: Element) -> list[tuple[str, list[tuple[str, Element]]]]:
    """Return each part's id and its measures' labels and contents, whichever way the file nests them."""
    if root.tag == "score-partwise":
        return [
            (
                part.get("id", "P1"),
                [(measure.get("number", ""), measure) for measure in part.iterfind("measure")],
            )
            for part in root.iterfind("part")
        ]
    by_part = defaultdict(list)
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            by_part[part.get("id", "P1")].append((measure.get("number", ""), part))
    return list(by_part.items())


def _read_part(score_part: Element | None, id_: str, contents: list[tuple[str, Element]]) -> WrittenPart:
    if len(contents) > MAX_MEASURES:
        raise StreamError(f"over the limit of {MAX_MEASURES:,} measures; split it into movements")
    name, instrument = _part_name(score_part), read_instrument(score_part)
    attributes = _Attributes(instrument)
    measures = []
    for label, content in contents:
        try:
            measures.append(_MeasureReader(label, attributes).read(content))
        except StreamError as error:
            raise StreamError(f"part {name or id_!r}, measure {label!r}: {error}") from None
    _drop_blanket_velocity(measures)
    return WrittenPart(name, id_, measures, attributes.staves, instrument.program, instrument.channel)


def _drop_blanket_velocity(measures: list[WrittenMeasure]) -> None:
    """A score that began as a MIDI file keeps one velocity on most notes, which would hide its dynamics."""
    heads = [head for measure in measures for head in measure.noteheads]
    own = [head for head in heads if head.velocity]
    is_blanket = 2 * len(own) > len(heads) and len({head.velocity for head in own}) == 1
    if is_blanket and any(mark.effect is Effect.LEVEL for measure in measures for mark in measure.marks):
        for head in own:
            head.velocity = None


class _Attributes:
    """What holds in a part until an <attributes> element changes it."""

    def __init__(self, instrument: Instrument) -> None:
        self.instrument = instrument
        self.pedal_marks = marks.PedalMarks()
        self.divisions = "1"
        self.meter = COMMON_TIME
        self.staves = 1
        self.clefs: dict[int, str] = {}  # sign by staff
        self.transpositions = {_EVERY_STAFF: 0}  # semitones by staff

    def update(self, attributes: Element) -> None:
        for child in attributes:
            if child.tag == "divisions":
                self.divisions = child.text or ""
            elif child.tag == "time":
                self.meter = values.meter(child)
            elif child.tag == "staves":
                self.staves = max(self.staves, values.staff_number(child.text))
            elif child.tag == "clef":
                self.clefs[values.staff_number(child.get("number"))] = child.findtext("sign")
            elif child.tag == "transpose":
                semitones = values.transposition_semitones(child)
                if staff := child.get("number"):
                    self.transpositions[values.staff_number(staff)] = semitones
                else:
                    self.transpositions = {_EVERY_STAFF: semitones}

    def sounding(self, written_pitch: int, staff: int) -> int:
        return written_pitch + self.transpositions.get(staff, self.transpositions[_EVERY_STAFF])


class _MeasureReader:
    """Reads one part's share of one measure, which is as long as the cursor ever gets."""

    def __init__(self, label: str, attributes: _Attributes) -> None:
        self.attributes = attributes
        self.measure = WrittenMeasure(label, attributes.meter)
        self.cursor = _ZERO
        self.chord: tuple[Fraction, Fraction] | None = None  # start and end of the last note
        self.touch = Touch()  # of the last note's chord
        self.signs: list[
            tuple[Fraction, Sign]
        ] = []  # with their offsets, until the measure's length is known
        self.cues: list[Notehead] = []
        self.rests: list[tuple[Fraction, Fraction]] = []  # start and end of those that are not cues

    def read(self, content: Element) -> WrittenMeasure:
        for element in content:
            tag = element.tag
            if tag == "note":
                self._read_note(element)
            elif tag == "backup":
                self._move_to(max(self.cursor - self._quarters(element.find("duration")), _ZERO))
            elif tag == "forward":
                self._move_to(self.cursor + self._quarters(element.find("duration")))
            elif tag == "attributes":
                self.attributes.update(element)
                if not self.cursor:  # a later time signature is there to announce the next measure's
                    self.measure.meter = self.attributes.meter
            elif tag in ("direction", "sound"):
                self._read_direction(element)
            elif tag == "barline":
                self._read_bar_line(element)
        self.measure.quarters = max(self.measure.quarters, self.cursor)
        self.measure.noteheads += self._played_cues()
        self.measure.signs += (_on_bar_line(*placed, self.measure.quarters) for placed in self.signs)
        return self.measure

    def _move_to(self, offset_quarters: Fraction) -> None:
        self.measure.quarters = max(self.measure.quarters, self.cursor)
        self.cursor = offset_quarters

    def _quarters(self, duration: Element | None) -> Fraction:
        return _ZERO if duration is None else values.quarters(duration.text or "0", self.attributes.divisions)

    def _mark(
        self, offset_quarters: Fraction, effects: Iterable[tuple[Effect, float]], staff: int = 1
    ) -> None:
        self.measure.marks += (Mark(offset_quarters, effect, value, staff) for effect, value in effects)

    def _read_direction(self, direction: Element) -> None:
        words = marks.direction_words(direction)
        effects = [*marks.direction_effects(direction, words), *self.attributes.pedal_marks.moves(direction)]
        if effects:
            offset_quarters = self.cursor + values.sounding_offset(direction, self.attributes.divisions)
            staff = int(values.first_number(direction.findtext("staff")) or 1)
            self._mark(max(offset_quarters, _ZERO), effects, staff)
        self.signs += ((self.cursor, sign) for sign in marks.direction_signs(direction, words))

    def _read_bar_line(self, barline: Element) -> None:
        reached = max(self.measure.quarters, self.cursor)
        offset_quarters = {"left": _ZERO, "middle": self.cursor}.get(barline.get("location"), reached)
        if barline.find("fermata") is not None:
            self._mark(offset_quarters, [(Effect.FERMATA_END, 0)])
        for sign in marks.bar_line_signs(barline):
            if barline.get("location") == "right" and sign.kind is not Kind.ENDING_START:
                self.measure.signs.append(sign._replace(bar_line=1))
            else:
                self.signs.append((offset_quarters, sign))

    def _read_note(self, note: Element) -> None:
        children = {child.tag: child for child in note}
        duration_quarters = self._quarters(children.get("duration"))
        if "chord" not in children or self.chord is None:
            self.chord = self.cursor, self.cursor + duration_quarters
            self.touch = Touch(children["voice"].text if "voice" in children else "")
        elif self.cursor != self.chord[1]:  # a <backup> or <forward> inside the chord
            self._move_to(self.chord[1])
        start, self.cursor = self.chord
        staff = values.staff_number(children["staff"].text if "staff" in children else None)
        head = Notehead(start, duration_quarters, 0, staff, touch=self.touch)
        if "grace" in children:
            head.grace, head.duration_quarters = True, _ZERO
        if "tie" in children or "notations" in children:
            self._read_notations(note, head)
        if "rest" in children:
            if "cue" not in children:
                self.rests.append(self.chord)
        elif self._find_pitch(children, head):
            head.velocity = values.velocity(note.get("dynamics"))
            (self.cues if "cue" in children else self.measure.noteheads).append(head)

    def _read_notations(self, note: Element, head: Notehead) -> None:
        marks.read_notations(note, head)
        if head.fermata:
            self._mark(head.offset_quarters + head.duration_quarters, [(Effect.FERMATA_END, 0)])
        if dynamics := marks.printed_dynamics(note):
            self._mark(head.offset_quarters, dynamics, head.staff)

    def _find_pitch(self, children: dict[str, Element], head: Notehead) -> bool:
        """Give a head its sounding pitch or its drum key, and tell whether the file has one."""
        if "pitch" in children and self.attributes.clefs.get(head.staff) != "percussion":
            written_pitch = values.written_pitch(children["pitch"], children.get("accidental"))
            head.pitch = self.attributes.sounding(written_pitch, head.staff)
            return True
        key = self.attributes.instrument.drum_key(children.get("instrument"))
        head.pitch, head.unpitched = key or 0, True
        return key is not None

    def _played_cues(self) -> list[Notehead]:
        """Return the cue notes that the player plays.

        MuseScore marks every small note as a cue, be it a cadenza, a written-out trill or most of a Chopin
        study. A true cue shows another player's line, over a rest, in a part of one staff.
        """
        if self.attributes.staves > 1 or not self.cues:
            return self.cues
        rests = sorted(self.rests)
        starts = [start for start, _ in rests]
        silent_until = list(accumulate((end for _, end in rests), max, initial=_ZERO))
        return [
            cue
            for cue in self.cues
            if silent_until[bisect(starts, cue.offset_quarters)] <= cue.offset_quarters
        ]


def _on_bar_line(offset_quarters: Fraction, sign: Sign, measure_quarters: Fraction) -> Sign:
    """Move a sign from inside its measure to the bar line at which it is obeyed."""
    if sign.kind in CLOSING_KINDS:
        at_end = True
    elif sign.kind is Kind.ENDING_START:
        at_end = False
    else:
        at_end = 2 * offset_quarters > measure_quarters
    return sign._replace(bar_line=int(at_end))
