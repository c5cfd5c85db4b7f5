"""Control events from what people type or send, and the file that replays them."""

import math
import re
from typing import Any, get_args, get_type_hints

import msgspec

from stream.engine import Control, Event
from stream.engine.streams import event_time
from stream.errors import StreamError, suggest
from stream.io.event_sources import EventFile
from stream.io.fields import event_name
from stream.io.files import file_faults

ACTIONS = get_args(get_type_hints(Control)["action"])
COLUMNS = Control.__struct_fields__
MAX_FILE_BYTES = 256 << 20  # it may be the log of a long run, with other events among the controls
MAX_TIME_S = 7 * 24 * 3600


def make_control(time: Any, action: Any, measure: Any = None) -> Control:
    """Return a Control from loosely typed values, or raise ValueError with the reason."""
    name: Any = str(action).strip().lower()
    if name not in ACTIONS:
        raise ValueError(f"there is no action {name[:40]!r}; {suggest(name[:40], ACTIONS)}")
    if not 0 <= (time_s := _number(time)) <= MAX_TIME_S:
        raise ValueError(f"the time must be from 0 to {MAX_TIME_S} seconds, not {time!r:.40}")
    if measure is None and name != "goto":
        return Control(time_s, name)
    if not _number(measure).is_integer():
        raise ValueError(f"{name} needs a whole measure number, as in 'goto 12'")
    return Control(time_s, name, int(_number(measure)))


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
    if not 2 <= len(words) <= len(COLUMNS) or math.isnan(_number(words[0])):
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


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
