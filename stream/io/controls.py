"""The file that replays control events."""

import math
import re

import msgspec

from stream.engine import Control, Event
from stream.engine.controls import as_number, make_control
from stream.engine.streams import event_time
from stream.errors import StreamError, suggest
from stream.io.event_sources import EventFile
from stream.io.fields import event_name
from stream.io.files import file_faults

COLUMNS = Control.__struct_fields__
MAX_FILE_BYTES = 256 << 20  # it may be the log of a long run, with other events among the controls


class ControlFile(EventFile):
    """Replays control events from a text file, one a line.

    A line is JSON, as `JsonLines` writes it, or a time, an action and a measure: `12.5 goto 17`.
    """

    output = Control

    def load(self) -> tuple[list[Event], float]:
        controls: list[Event] = []
        for number, line in enumerate(self._text().split("\n"), start=1):
            try:
                if control := _parse(line.strip()):
                    controls.append(control)
            except (ValueError, RecursionError) as error:
                raise StreamError(f"{self.path}, line {number}: {error}") from None
        controls.sort(key=event_time)
        return controls, controls[-1].time if controls else 0.0

    def _text(self) -> str:
        with file_faults("read", self.path):
            if self.path.stat().st_size > MAX_FILE_BYTES:
                raise StreamError(f"{self.path} is over {MAX_FILE_BYTES >> 20} MB; keep only its controls")
            try:
                return self.path.read_text(encoding="utf-8-sig")
            except UnicodeDecodeError:
                raise StreamError(f"{self.path} is not UTF-8 text; save it as that") from None


def _parse(line: str) -> Control | None:
    if line.startswith("{"):
        return _parse_json(line.removesuffix(","))
    words = re.findall(r"""[^\s,;"']+""", line.partition("#")[0].lower())
    if not words or tuple(words) in (COLUMNS, COLUMNS[:2]):
        return None
    if not 2 <= len(words) <= len(COLUMNS) or math.isnan(as_number(words[0])):
        raise ValueError(f"expected seconds and an action, as in '12.5 goto 17', not {line[:40]!r}")
    if words[1].isdigit():
        raise ValueError(f"write the time with a decimal point, as {words[0]}.{words[1]}")
    return make_control(*words)


def _parse_json(line: str) -> Control | None:
    fields = {key.strip().lower(): value for key, value in msgspec.json.decode(line, type=dict).items()}
    is_named_control = str(fields.pop("event", "control")).strip().lower() == event_name(Control)
    if not is_named_control and set(fields) not in ({*COLUMNS}, {*COLUMNS[:2]}):
        return None  # another kind of event, in the log of a whole run
    for key in fields:
        if key not in COLUMNS:
            raise ValueError(f"a control has no field {key[:40]!r}; {suggest(key[:40], COLUMNS)}")
    return make_control(*map(fields.get, COLUMNS))
