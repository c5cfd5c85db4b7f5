"""Any event as a name and plain values, for tables and messages."""

import re
from functools import cache
from typing import Any

import msgspec
import numpy as np

from stream.engine import Event

DIGITS = 6  # after the point, or significant for a small number such as a probability


@cache
def event_name(kind: type[Event]) -> str:
    """Return a type's name as files and OSC addresses spell it: `ChordChange` is `chord_change`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()


def plain_fields(event: Event) -> dict[str, Any]:
    return {name: plain(getattr(event, name)) for name in event.__struct_fields__}


def plain(value: Any) -> Any:
    """Return a value in JSON's types, with floats rounded and bytes in hexadecimal."""
    match value:
        case float():
            return round(float(value), DIGITS) if abs(value) >= 0.1 else float(f"{value:.{DIGITS}g}")
        case np.generic() | np.ndarray():
            return plain(value.tolist())
        case bytes():
            return value.hex(" ").upper()
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case _:
            return msgspec.to_builtins(value, enc_hook=str)


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
