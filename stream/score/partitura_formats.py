"""MEI, kern and match files, read by partitura, which is slow to import and so loads only for these."""

import io
import sys
import warnings
from bisect import bisect_right
from contextlib import redirect_stdout
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

from stream.errors import StreamError
from stream.score.documents import Element
from stream.score.encoded_signs import kern_signs, mei_signs
from stream.score.marks import Effect, Mark
from stream.score.measures import Meter
from stream.score.model import Score
from stream.score.musicxml_values import number
from stream.score.signs import Sign
from stream.score.written import Notehead, WrittenMeasure, WrittenPart, assemble

FORMAT_BY_ENDING = {".mei": "MEI", ".krn": "kern", ".kern": "kern", ".match": "match"}
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_MAX_DENOMINATOR = 100_000  # partitura gives quarters as floats; no tuplet divides a quarter this finely


def read_with_partitura(path: Path, data: bytes, format_name: str) -> Score:
    parts = _written_parts(path, format_name)
    if format_name == "kern":
        _add_signs(parts, kern_signs(data))
    return assemble(parts, title="")


def read_mei(path: Path, root: Element) -> Score:
    """Add what partitura leaves out of an MEI file: title, repeats, and parts' names and transpositions."""
    parts = _written_parts(path, "MEI")
    by_id = {element.get(_XML_ID): element for element in root.iter("{*}staffDef", "{*}staffGrp")}
    for part in parts:
        if (definition := by_id.get(part.id)) is not None:
            part.name = definition.findtext("{*}label") or definition.get("label", "")
            _transpose(part, definition)
    _add_signs(parts, mei_signs(root))
    return assemble(parts, " ".join(root.findtext(".//{*}title", "").split()))


def _add_signs(parts: list[WrittenPart], signs: list[list[Sign]]) -> None:
    for part in parts:
        filled = [measure for measure in part.measures if measure.quarters]
        if len(filled) == len(
            signs
        ):  # where partitura counts otherwise, no repeat is better than a wrong one
            for measure, own in zip(filled, signs, strict=True):
                measure.signs = own


def _transpose(part: WrittenPart, definition: Element) -> None:
    semitones = next((staff.get("trans.semi") for staff in definition.iter("{*}staffDef")), None)
    shift = round(number(semitones or "0", "trans.semi"))
    for measure in part.measures:
        for head in measure.noteheads:
            head.pitch += shift


def _written_parts(path: Path, format_name: str) -> list[WrittenPart]:
    # partitura prints some complaints, and standard output may be carrying results.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        partitura = _import_partitura()
        try:
            return [_written_part(part) for part in _load(partitura, str(path.resolve()), format_name).parts]
        except Exception as error:  # partitura reports a bad file with whatever exception it runs into
            cause = " ".join(str(error).split())[:100] or type(error).__name__
            raise StreamError(f"not readable as {format_name} ({cause}); convert it to MusicXML") from None


def _import_partitura() -> Any:
    """Import partitura with pyfluidsynth hidden: where it finds that, importing it downloads a soundfont."""
    modules: dict[str, Any] = sys.modules
    fluidsynth = modules.get("fluidsynth")
    modules["fluidsynth"] = None
    try:
        import partitura
    finally:
        del modules["fluidsynth"]
        if fluidsynth is not None:
            modules["fluidsynth"] = fluidsynth
    return partitura


def _load(partitura: Any, path: str, format_name: str) -> Any:
    # Not `load_score`, which fetches URLs and starts MuseScore.
    if format_name == "match":
        return partitura.load_match(path, create_score=True)[2]
    return partitura.load_mei(path) if format_name == "MEI" else partitura.load_kern(path)


def _written_part(part: Any) -> WrittenPart:
    # Only the measures' starts are used, since notes may lie before the first measure or between two.
    labels = {part.first_point.t: ""} | {measure.start.t: _label(measure) for measure in part.measures}
    bar_lines = sorted({*labels, part.last_point.t})
    quarter_at = _quarters_by_time(part, bar_lines)
    meters = [Meter.of(int(beats), int(unit)) for beats, unit, *_ in part.time_signature_map(bar_lines)]
    measures = [
        WrittenMeasure(labels[start], meter, quarter_at[end] - quarter_at[start])
        for (start, end), meter in zip(pairwise(bar_lines), meters, strict=False)
    ]
    staves = sorted({note.staff or 1 for note in part.notes})  # these formats number them through the score
    for note in part.notes:
        index = min(bisect_right(bar_lines, note.start.t), len(measures)) - 1
        start, end = quarter_at[note.start.t], quarter_at[note.end.t]
        staff = 1 + staves.index(note.staff or 1)
        head = _notehead(note, start - quarter_at[bar_lines[index]], end - start, staff)
        measures[index].noteheads.append(head)
        if head.fermata:
            measures[index].marks.append(Mark(end - quarter_at[bar_lines[index]], Effect.FERMATA_END))
    return WrittenPart(part.part_name or "", str(part.id), measures)


def _label(measure: Any) -> str:
    return str(measure.number if measure.name is None else measure.name)


def _quarters_by_time(part: Any, bar_lines: list[int]) -> dict[int, Fraction]:
    times = sorted({*bar_lines, *(point.t for note in part.notes for point in (note.start, note.end))})
    quarters = (Fraction(quarter).limit_denominator(_MAX_DENOMINATOR) for quarter in part.quarter_map(times))
    return dict(zip(times, quarters, strict=True))


def _notehead(note: Any, offset_quarters: Fraction, duration_quarters: Fraction, staff: int) -> Notehead:
    return Notehead(
        offset_quarters,
        duration_quarters,
        int(note.midi_pitch),
        staff,
        grace=not duration_quarters,
        ornamented=bool(note.ornaments),
        fermata=note.fermata is not None,
        starts_tie=note.tie_next is not None,
        ends_tie=note.tie_prev is not None,
    )
