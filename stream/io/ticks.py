"""The 100 µs grid on which live events are stamped and recorded, so that a replay has equal times."""

import math

from stream.engine.streams import SAME_TIME_S

TICKS_PER_S = 10_000


def tick_at(time_s: float) -> int:
    """Return the first tick that is not before a time."""
    return math.ceil((time_s - SAME_TIME_S) * TICKS_PER_S)


def tick_after(time_s: float) -> int:
    return math.floor((time_s + SAME_TIME_S) * TICKS_PER_S) + 1
