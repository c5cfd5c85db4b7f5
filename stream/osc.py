"""Open Sound Control messages as events."""

import re

from stream.engine import Event
from stream.errors import StreamError

LARGEST_INTEGER = 2**63 - 1


class Osc(Event, frozen=True):
    """A message that `OscOutput` sends as it is.

    >>> Osc(1.5, "/reverb/mix", (0.4,)).address
    '/reverb/mix'
    """

    address: str
    arguments: tuple[bool | int | float | str, ...] = ()
    due: float | None = None  # when it should be sent, if later than `time`

    def __post_init__(self) -> None:
        if not re.fullmatch(r"/[^\s#\0]*", self.address):
            raise StreamError(f"an OSC address is a path such as /reverb/mix, not {self.address!r:.60}")
        for argument in self.arguments:
            is_integer = isinstance(argument, int) and abs(argument) <= LARGEST_INTEGER
            if not (is_integer or isinstance(argument, float | str)):
                raise StreamError(f"an OSC argument is a number, text, true or false, not {argument!r:.60}")
