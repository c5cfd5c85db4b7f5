"""The MusicXML reader: a cursor walks each measure, moved on by notes and back by <backup>."""

from bisect import bisect
from collections import defaultdict
from fractions import Fraction
from itertools import accumulate

from stream.errors import StreamError
from stream.score import musicxml_values as values
from stream.score.documents import Element
from stream.score.limits import MAX_DIVISION_VALUES, MAX_MEASURES
from stream.score.measures import COMMON_TIME
from stream.score.model import Score
from stream.score.written import Notehead, WrittenMeasure, WrittenPart, assemble

ROOT_TAGS = ("score-partwise", "score-timewise")
_ZERO = Fraction(0)
_EVERY_STAFF = 0


def read_musicxml(root: Element) -> Score:
    if len({divisions.text for divisions in root.iter("divisions")}) > MAX_DIVISION_VALUES:
        raise StreamError(f"over the limit of {MAX_DIVISION_VALUES} different <divisions>; export it again")
    names = {part.get("id"): _part_name(part) for part in root.iterfind("part-list/score-part")}
    parts = [_read_part(names.get(id_, ""), id_, measures) for id_, measures in _measures_by_part(root)]
    return assemble(parts, _title(root))


def _part_name(score_part: Element) -> str:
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


def _read_part(name: str, id_: str, contents: list[tuple[str, Element]]) -> WrittenPart:
    if len(contents) > MAX_MEASURES:
        raise StreamError(f"over the limit of {MAX_MEASURES:,} measures; split it into movements")
    attributes = _Attributes()
    measures = []
    for label, content in contents:
        try:
            measures.append(_MeasureReader(label, attributes).read(content))
        except StreamError as error:
            raise StreamError(f"part {name or id_!r}, measure {label!r}: {error}") from None
    return WrittenPart(name, id_, measures, attributes.staves)


class _Attributes:
    """What holds in a part until an <attributes> element changes it."""

    def __init__(self) -> None:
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
            elif tag in ("direction", "sound") and not self.measure.tempo_qpm:
                self.measure.tempo_qpm = values.tempo_qpm(element)
        self.measure.quarters = max(self.measure.quarters, self.cursor)
        self.measure.noteheads += self._played_cues()
        return self.measure

    def _move_to(self, offset_quarters: Fraction) -> None:
        self.measure.quarters = max(self.measure.quarters, self.cursor)
        self.cursor = offset_quarters

    def _quarters(self, duration: Element | None) -> Fraction:
        return _ZERO if duration is None else values.quarters(duration.text or "0", self.attributes.divisions)

    def _read_note(self, note: Element) -> None:
        children = {child.tag: child for child in note}
        duration_quarters = self._quarters(children.get("duration"))
        if "chord" not in children or self.chord is None:
            self.chord = self.cursor, self.cursor + duration_quarters
        elif self.cursor != self.chord[1]:  # a <backup> or <forward> inside the chord
            self._move_to(self.chord[1])
        start, self.cursor = self.chord
        staff = values.staff_number(children["staff"].text if "staff" in children else None)
        if "pitch" in children and self.attributes.clefs.get(staff) != "percussion":
            written_pitch = values.written_pitch(children["pitch"], children.get("accidental"))
            head = Notehead(start, duration_quarters, self.attributes.sounding(written_pitch, staff), staff)
            if "grace" in children:
                head.grace, head.duration_quarters = True, _ZERO
            if "tie" in children or "notations" in children:
                _read_marks(note, head)
            (self.cues if "cue" in children else self.measure.noteheads).append(head)
        elif "rest" in children and "cue" not in children:
            self.rests.append(self.chord)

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


def _read_marks(note: Element, head: Notehead) -> None:
    for mark in note.iter("tie", "tied", "fermata", "arpeggiate", "ornaments"):
        if mark.tag == "fermata":
            head.fermata = True
        elif mark.tag == "arpeggiate":
            head.arpeggiated = True
        elif mark.tag == "ornaments":
            head.ornamented |= any(ornament.tag in values.ORNAMENTS for ornament in mark)
        else:
            head.starts_tie |= mark.get("type") == "start"
            head.ends_tie |= mark.get("type") == "stop"
