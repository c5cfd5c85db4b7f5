"""Events as lines of text: CSV and JSON Lines."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from stream.engine import Clock, Event, Sink, Span
from stream.io.fields import event_name, plain_fields, to_json
from stream.io.files import OutputFile, file_faults

STANDARD_OUTPUT = Path("-")
MIXED_COLUMNS = ("time", "event", "fields")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would run text that begins with these


class _TextSink(Sink):
    """Writes each block at once and in whole lines, so that the file can be read as it grows."""

    inputs: ClassVar = {"events": Event}

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.writes = [] if self.path == STANDARD_OUTPUT else [self.path]

    def open(self, clock: Clock) -> None:
        self._file = OutputFile(self.path, overwrite=True) if self.writes else None

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, text: str) -> None:
        if self._file:
            self._file.append(text.encode())
            return
        with file_faults("write to", "standard output"):
            sys.stdout.write(text)
            sys.stdout.flush()


class CsvTable(_TextSink):
    """Writes events as CSV, with a column for each field. The path "-" is standard output.

    Events of several kinds share the columns `time`, `event` and `fields`, the last in JSON.
    """

    def prepare(self, events: type[Event]) -> None:
        self._mixed = events is Event
        self._columns = MIXED_COLUMNS if self._mixed else events.__struct_fields__

    def open(self, clock: Clock) -> None:
        super().open(clock)
        self._write(_csv([self._columns]))

    def process(self, span: Span, events: list[Event]) -> None:
        if events:
            self._write(_csv(map(self._row, events)))

    def _row(self, event: Event) -> list[Any]:
        fields = plain_fields(event)
        if self._mixed:
            return [fields.pop("time"), event_name(type(event)), to_json(fields)]
        return [_cell(fields[column]) for column in self._columns]


class JsonLines(_TextSink):
    """Writes each event as a line of JSON, with its kind under "event". The path "-" is standard output."""

    def process(self, span: Span, events: list[Event]) -> None:
        if events:
            records = ({"event": event_name(type(event)), **plain_fields(event)} for event in events)
            self._write("".join(to_json(record) + "\n" for record in records))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        text = "'" + value if value.startswith(FORMULA_STARTS) else value
        return text.replace("\r\n", "\n").replace("\r", "\n")  # csv may leave a lone CR unquoted
    return to_json(value) if isinstance(value, list | dict) else value


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
