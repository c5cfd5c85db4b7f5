"""Control events from the words that people type or send."""

import math
from typing import Any, get_args, get_type_hints

from stream.engine.streams import Control
from stream.errors import suggest

ACTIONS = get_args(get_type_hints(Control)["action"])
MAX_TIME_S = 7 * 24 * 3600


def make_control(time: Any, action: Any, measure: Any = None) -> Control:
    """Return a Control from loosely typed values, or raise ValueError with the reason."""
    name: Any = str(action).strip().lower()
    if name not in ACTIONS:
        raise ValueError(f"there is no action {name[:40]!r}; {suggest(name[:40], ACTIONS)}")
    if not 0 <= (time_s := as_number(time)) <= MAX_TIME_S:
        raise ValueError(f"the time must be from 0 to {MAX_TIME_S} seconds, not {time!r:.40}")
    if measure is None and name != "goto":
        return Control(time_s, name)
    if not as_number(measure).is_integer():
        raise ValueError(f"{name} needs a whole measure number, as in 'goto 12'")
    return Control(time_s, name, int(as_number(measure)))


def as_number(value: Any) -> float:
    """Return NaN for what is not a number."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
