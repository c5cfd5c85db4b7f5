"""MIDI to a file that is whole at every moment."""

import struct
from collections.abc import Sequence
from typing import ClassVar

from stream.engine import Clock, Control, Span
from stream.io.files import Recorder
from stream.io.ticks import TICKS_PER_S, tick_at
from stream.midi.messages import SYSTEM, Midi
from stream.midi.schedule import Schedule

QUARTER_US = 500_000  # MIDI's default tempo
TICKS_PER_QUARTER = TICKS_PER_S * QUARTER_US // 1_000_000
MAX_DELTA_TICKS = 0x0FFFFFFF  # the longest rest that one event can state: 7.4 hours
IDLE_WRITE_TICKS = TICKS_PER_S  # in silence, the length on disk is brought up to date this often

FILE_HEAD = struct.pack(">4sIHHH4s", b"MThd", 6, 0, 1, TICKS_PER_QUARTER, b"MTrk")
TRACK_START = len(FILE_HEAD) + 4
SET_TEMPO = b"\xff\x51\x03" + QUARTER_US.to_bytes(3)
TEXT, EMPTY_TEXT, END_OF_TRACK = b"\xff\x01", b"\xff\x01\x00", b"\xff\x2f\x00"


class MidiRecorder(Recorder):
    """Records MIDI to a standard MIDI file, on the graph's clock, to 100 µs.

    A message is placed at its `due` time if it has one. A pause, goto or panic on `control` cancels
    what is not yet due and lets go of keys and pedals, as the end of the run does. It refuses
    to replace a file unless `overwrite` is true.
    """

    inputs: ClassVar = {"midi": Midi, "control": Control}
    optional: ClassVar = ("control",)

    def prepare(self, midi: type[Midi], control: type[Control] | None = None) -> None:
        self.check_path()

    def open(self, clock: Clock) -> None:
        super().open(clock)
        self._schedule, self._end_s, self._is_empty = Schedule(), 0.0, True
        self._written_tick = self._event_tick = 0
        self._events_end = TRACK_START  # where the end-of-track mark begins
        self._file.append(FILE_HEAD + bytes(4))
        stamp = [(0, TEXT + _variable_length(len(self.stamp)) + self.stamp)] if self.stamp else []
        self._extend_track([*stamp, (0, SET_TEMPO)])

    def process(self, span: Span, midi: list[Midi], control: Sequence[Control] = ()) -> None:
        self._end_s = span.end_s
        self._is_empty = self._is_empty and not midi and not span.end_s
        events = self._due_events(midi, control)
        if events or tick_at(span.end_s) - self._written_tick >= IDLE_WRITE_TICKS:
            self._extend_track(events)

    def close(self) -> None:
        try:
            self._schedule.silence(self._end_s, [])
            self._extend_track(self._due_events([], []))
        finally:
            self.finish(self._is_empty)

    def _due_events(self, midi: list[Midi], control: Sequence[Control]) -> list[tuple[int, bytes]]:
        sent = self._schedule.play(midi, control, self._end_s)
        return [(tick_at(due_s), stored) for due_s, message in sent if (stored := _stored_form(message))]

    def _extend_track(self, events: list[tuple[int, bytes]]) -> None:
        """Put events in place of the end-of-track mark, and a new mark after them."""
        body, event_tick, end_tick = bytearray(), self._event_tick, tick_at(self._end_s)
        for tick, data in events:
            body += _rest(max(0, tick - event_tick)) + data
            event_tick = max(tick, event_tick)
        tail = bytes(body) + _rest(end_tick - event_tick) + END_OF_TRACK
        # The file grows first: if the disk is full, the old mark and length still stand.
        overlap = self._file.size - self._events_end
        self._file.append(tail[overlap:])
        self._file.patch(self._events_end, tail[:overlap])
        self._file.patch(len(FILE_HEAD), (self._events_end + len(tail) - TRACK_START).to_bytes(4))
        self._events_end += len(body)
        self._event_tick, self._written_tick = event_tick, end_tick


def _stored_form(message: Midi) -> bytes | None:
    """Return a message as a file holds it. Files have no place for clock and transport messages."""
    if message.kind != SYSTEM:
        return message.data
    if message.data[0] == SYSTEM:
        return message.data[:1] + _variable_length(len(message.data) - 1) + message.data[1:]
    return None


def _rest(ticks: int) -> bytes:
    longest_rests, left = divmod(ticks, MAX_DELTA_TICKS)
    return (_variable_length(MAX_DELTA_TICKS) + EMPTY_TEXT) * longest_rests + _variable_length(left)


def _variable_length(number: int) -> bytes:
    septets = [number & 0x7F]
    while number := number >> 7:
        septets.append(number & 0x7F | 0x80)
    return bytes(reversed(septets))
