"""MEI, kern and match files, read by partitura. It takes over a second to import, so that waits for such a file."""

import contextlib
import io
import sys
import warnings
from bisect import bisect_right
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

from stream.errors import StreamError
from stream.score.measures import Meter
from stream.score.model import Score
from stream.score.written import Notehead, WrittenMeasure, WrittenPart, assemble

FORMAT_BY_ENDING = {".mei": "MEI", ".krn": "kern", ".kern": "kern", ".match": "match"}
_MAX_DENOMINATOR = 100_000  # partitura gives quarters as floats; no tuplet divides a quarter this finely


def read_with_partitura(path: Path, format_name: str) -> Score:
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        partitura = _import_partitura()
        try:
            loaded = _load(partitura, str(path.resolve()), format_name)
            parts = [_written_part(part) for part in loaded.parts]
        except Exception as error:  # partitura reports a bad file with whatever exception it runs into
            cause = " ".join(str(error).split())[:100] or type(error).__name__
            raise StreamError(f"not readable as {format_name} ({cause}); convert it to MusicXML") from None
    return assemble(parts, loaded.work_title or loaded.title or "")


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
    # Bar lines are taken from the measures' starts alone, since notes may lie before the first or between two.
    labels = {part.first_point.t: ""} | {measure.start.t: _label(measure) for measure in part.measures}
    bar_lines = sorted({*labels, part.last_point.t})
    quarter_of = _quarters_by_time(part, bar_lines)
    meter_at = part.time_signature_map
    measures = [
        WrittenMeasure(
            labels[start], Meter.of(*map(int, meter_at(start)[:2])), quarter_of[end] - quarter_of[start]
        )
        for start, end in pairwise(bar_lines)
    ]
    for note in part.notes:
        index = min(bisect_right(bar_lines, note.start.t), len(measures)) - 1
        start, end = quarter_of[note.start.t], quarter_of[note.end.t]
        measures[index].noteheads.append(_notehead(note, start - quarter_of[bar_lines[index]], end - start))
    return WrittenPart(part.part_name or "", str(part.id), measures)


def _label(measure: Any) -> str:
    return str(measure.number if measure.name is None else measure.name)


def _quarters_by_time(part: Any, bar_lines: list[int]) -> dict[int, Fraction]:
    times = sorted({*bar_lines, *(point.t for note in part.notes for point in (note.start, note.end))})
    quarters = (Fraction(quarter).limit_denominator(_MAX_DENOMINATOR) for quarter in part.quarter_map(times))
    return dict(zip(times, quarters, strict=True))


def _notehead(note: Any, offset_quarters: Fraction, duration_quarters: Fraction) -> Notehead:
    return Notehead(
        offset_quarters,
        duration_quarters,
        int(note.midi_pitch),
        int(note.staff or 1),
        grace=not duration_quarters,
        ornamented=bool(note.ornaments),
        fermata=note.fermata is not None,
        starts_tie=note.tie_next is not None,
        ends_tie=note.tie_prev is not None,
    )
