"""What a MIDI output has yet to send, and what it has left sounding."""

import heapq
import math
from itertools import count

from stream.engine import Control
from stream.io.sounding import RESET_EVERY_CHANNEL, Sounding, holds
from stream.midi.messages import Midi


class Schedule:
    """Messages in the order of their due times. One with no `due` is due at its own time."""

    def __init__(self) -> None:
        self._waiting: list[tuple[float, int, Midi]] = []  # a heap, by due time and then order of arrival
        self._order = count()
        self._sounding = Sounding()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def next_due_s(self) -> float:
        return self._waiting[0][0] if self._waiting else math.inf

    def add(self, message: Midi, early_s: float = 0.0) -> None:
        """Add a message, to go `early_s` before it is due if it is known by then."""
        due_s = message.time if message.due is None else max(message.time, message.due - early_s)
        heapq.heappush(self._waiting, (due_s, next(self._order), message))

    def pop(self) -> tuple[float, Midi]:
        """Take the next message, with its due time. It now counts as sent."""
        due_s, _, message = heapq.heappop(self._waiting)
        self._sounding.update(message)
        return due_s, message

    def obey(self, control: Control) -> None:
        if control.action == "panic":
            self.silence(control.time, RESET_EVERY_CHANNEL)
        elif control.action in ("pause", "goto"):
            self.silence(control.time, [])

    def silence(self, time_s: float, also: list[bytes]) -> None:
        """Cancel what has not gone and let go of every key and pedal, ahead of anything else.

        What is overdue and makes no sound, such as a change of program, still goes.
        """
        overdue = [entry for entry in self._waiting if entry[0] <= time_s and not holds(entry[2])]
        releases = self._sounding.releases() + also
        self._waiting = overdue + [(-math.inf, next(self._order), Midi(time_s, data)) for data in releases]
        heapq.heapify(self._waiting)
