"""What a MIDI output has yet to send, and what it has left sounding."""

import heapq
import math
from collections.abc import Sequence
from itertools import count

from stream.engine import Control
from stream.engine.streams import event_time
from stream.midi.messages import Midi
from stream.midi.sounding import RESET_EVERY_CHANNEL, Sounding, holds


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
        return max(due_s, message.time), message

    def accept(self, event: Midi | Control, early_s: float = 0.0) -> None:
        if isinstance(event, Midi):
            self.add(event, early_s)
        elif event.action == "panic":
            self.silence(event.time, RESET_EVERY_CHANNEL)
        elif event.action in ("pause", "goto"):
            self.silence(event.time, [])

    def play(
        self, midi: Sequence[Midi], control: Sequence[Control], end_s: float, early_s: float = 0.0
    ) -> list[tuple[float, Midi]]:
        """Take a block, and return what an output that is never late has sent by its end, and when."""
        sent = []
        for event in in_order(midi, control):
            sent += self._pop_before(event.time)
            self.accept(event, early_s)
        return sent + self._pop_before(math.nextafter(end_s, math.inf))

    def silence(self, time_s: float, also: list[bytes]) -> None:
        """Cancel what has not gone and let go of every key and pedal, ahead of anything else.

        What is overdue and makes no sound, such as a change of program, still goes.
        """
        overdue = [entry for entry in self._waiting if entry[0] <= time_s and not holds(entry[2])]
        releases = self._sounding.releases() + also
        self._waiting = overdue + [(-math.inf, next(self._order), Midi(time_s, data)) for data in releases]
        heapq.heapify(self._waiting)

    def _pop_before(self, time_s: float) -> list[tuple[float, Midi]]:
        sent = []
        while self.next_due_s < time_s:
            sent.append(self.pop())
        return sent


def in_order(midi: Sequence[Midi], control: Sequence[Control]) -> Sequence[Midi | Control]:
    """Merge by time. A control goes before messages of the same moment, which may be the answer to it."""
    events: list[Midi | Control] = [*control, *midi]
    return sorted(events, key=event_time) if control else midi
