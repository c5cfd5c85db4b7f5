"""Live MIDI as a sink."""

import math
import threading
import time
from typing import ClassVar, NoReturn

from stream.engine import Clock, Control, Sink, Span
from stream.errors import StreamError
from stream.io.midi_ports import WATCH_EVERY_S, Connection
from stream.midi.messages import Midi
from stream.midi.schedule import Schedule, in_order

# JACK drops what does not fit one period's buffer and tells nobody, so long bursts are paced.
BYTES_PER_S = 30_000  # ten times a MIDI cable
BURST_S = 0.02  # this much of the allowance may go at once: 200 notes
MAX_JACK_MESSAGE_BYTES = 16_379  # RtMidi drops a longer one
MAX_WAITING = 100_000
LINGER_S = 0.1  # before the port closes, for the driver to deliver the last note-offs


class MidiOutput(Sink):
    """Plays to a MIDI port, each message at its due time, and never leaves a note hanging.

    `port` and `virtual` are as for `MidiInput`. Messages with a due time go `instrument_latency_s`
    early. A pause, goto or panic on `control` cancels what has not gone and silences the instrument.
    """

    inputs: ClassVar = {"midi": Midi, "control": Control}
    optional: ClassVar = ("control",)
    live = True
    may_block = False

    def __init__(
        self, port: str | None = None, virtual: bool = False, instrument_latency_s: float = 0.0
    ) -> None:
        if not 0 <= instrument_latency_s <= 1:
            raise StreamError(f"instrument_latency_s must be from 0 to 1 second, not {instrument_latency_s}")
        self.port, self.virtual, self.instrument_latency_s = port, virtual, instrument_latency_s

    def open(self, clock: Clock) -> None:
        self._connection = Connection("output", self.port, self.virtual)
        self._clock, self._schedule = clock, Schedule()
        self._reached_s = 0.0  # on the graph's clock
        self._paced_until_s = 0.0  # on the wall's
        self._closing = False
        self._fault: StreamError | None = None
        self._changed = threading.Condition()
        self._sender = threading.Thread(target=self._keep_sending, name="MIDI output", daemon=True)
        self._sender.start()

    def process(self, span: Span, midi: list[Midi], control: list[Control]) -> None:
        self._reached_s = span.end_s
        if self._fault:
            raise self._fault
        if midi or control:
            with self._changed:
                self._accept(midi, control)
                self._send_due()  # here and now, which saves waking the other thread
                if self._schedule:
                    self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._sender.join()
        try:
            self._finish()
        finally:
            self._connection.close()
        if self._fault:
            raise self._fault

    def _accept(self, midi: list[Midi], control: list[Control]) -> None:
        for event in in_order(midi, control):
            self._schedule.accept(event, self.instrument_latency_s)
        if len(self._schedule) > MAX_WAITING:
            self._give_up(f"{self._connection.name} is over {MAX_WAITING} messages behind; send fewer")

    def _give_up(self, reason: str) -> NoReturn:
        """The run may go on without this output, and then no note-off would reach it."""
        with self._changed:
            self._schedule.silence(-math.inf, [])
            self._changed.notify()
        raise StreamError(reason)

    def _keep_sending(self) -> None:
        with self._changed:
            while not self._closing:
                try:
                    self._send_due()
                    self._changed.wait(min(self._pause_s(), WATCH_EVERY_S))
                except StreamError as error:
                    self._fault = self._fault or error
                    self._changed.wait(WATCH_EVERY_S)

    def _finish(self) -> None:
        """Send what the run had reached, cancel the rest, and silence the instrument."""
        try:
            self._send_backlog()
        finally:
            self._schedule.silence(self._reached_s, [])
            self._send_backlog()
        time.sleep(LINGER_S)

    def _send_backlog(self) -> None:
        while self._schedule.next_due_s <= self._reached_s:
            time.sleep(self._pause_s())
            self._send_due()

    def _pause_s(self) -> float:
        """Return how long it is until the next message may go."""
        due_s = self._schedule.next_due_s
        until_due_s = 0.0 if due_s <= self._reached_s else due_s - self._clock.now_s()
        return max(0.0, until_due_s, self._paced_until_s - BURST_S - self._clock.wall_s())

    def _send_due(self) -> None:
        self._connection.check()  # first, since RtMidi spins for ever on the full ring of a dead server
        while self._pause_s() == 0:
            _, message = self._schedule.pop()
            self._send(message.data)
            busy_from_s = max(self._paced_until_s, self._clock.wall_s())
            self._paced_until_s = busy_from_s + len(message.data) / BYTES_PER_S

    def _send(self, data: bytes) -> None:
        try:
            if self._connection.is_jack and len(data) > MAX_JACK_MESSAGE_BYTES:
                raise ValueError(f"JACK takes at most {MAX_JACK_MESSAGE_BYTES} bytes in a message")
            self._connection.client.send_message(data)
        except Exception as error:  # RtMidi's errors have several bases
            self._give_up(f"cannot send to {self._connection.name}: {error}")
