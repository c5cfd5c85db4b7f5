"""Open Sound Control over UDP: any events out, control events in."""

import logging
import re
import socket
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from stream.engine import Clock, Control, Event, Sink, Span
from stream.engine.controls import make_control
from stream.errors import StreamError
from stream.io.event_sources import EventPort
from stream.io.fields import event_name, plain, to_json
from stream.io.timetable import Timetable
from stream.osc import Osc

LOOPBACK = "127.0.0.1"
PREFIX = "/stream"
MAX_PACKET_BYTES = 65_535
MAX_PACKETS_AT_ONCE = 256  # a flood of packets must leave the graph time to run
MAX_WARNINGS = 5

log = logging.getLogger(__name__)


class _Link:
    """One end of a UDP conversation. A lost packet is worth a few warnings, but not the performance."""

    def __init__(self, host: str, port: int, prefix: str) -> None:
        if not 1 <= port <= 65_535:
            raise StreamError(f"an OSC port is from 1 to 65535, not {port}")
        if not re.fullmatch(r"(/[^\s#*,/?\[\]{}]+)*/?", prefix):
            raise StreamError(f"an OSC prefix is a path such as {PREFIX}, not {prefix!r}")
        self.host, self.port, self.prefix = host, port, prefix.removesuffix("/")
        self._warnings = 0

    def open(self) -> None:
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_DGRAM)
            # Most music software listens on IPv4 only, so that is the meaning of "localhost".
            family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
            self.socket = socket.socket(family, socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise StreamError(f"cannot use the OSC host {self.host!r}: {error}") from error
        self.address = address
        self.socket.setblocking(False)

    def warn(self, fault: str) -> None:
        self._warnings += 1
        if self._warnings <= MAX_WARNINGS:
            log.warning("OSC at %s:%d: %s", self.host, self.port, fault)


class OscOutput(Sink):
    """Sends each event as an OSC message, such as /stream/position, with its fields as arguments.

    An `Osc` event goes as it is, at its due time. A pause, goto or panic on `control` cancels those
    that are not yet due.
    """

    inputs: ClassVar = {"events": Event, "control": Control}
    optional: ClassVar = ("control",)
    live = True
    may_block = False

    def __init__(self, host: str = LOOPBACK, port: int = 9000, prefix: str = PREFIX) -> None:
        self._link = _Link(host, port, prefix)

    def open(self, clock: Clock) -> None:
        from pythonosc.osc_message_builder import OscMessageBuilder

        self._builder = OscMessageBuilder
        self._link.open()
        self._timetable = Timetable(clock)

    def process(self, span: Span, events: list[Event], control: Sequence[Control] = ()) -> None:
        stops_s = [event.time for event in control if event.action in ("pause", "goto", "panic")]
        if stops_s:
            self._timetable.cancel_from(stops_s[0])
        for event in events:
            if not isinstance(event, Osc):
                self._send(self._packet(f"{self._link.prefix}/{event_name(type(event))}", _arguments(event)))
                continue
            due_s = max(event.time, event.due or 0.0)
            if not any(event.time < stop_s <= due_s for stop_s in stops_s):
                self._timetable.add(due_s, partial(self._send, self._packet(event.address, event.arguments)))
        self._timetable.reach(span.end_s)

    def close(self) -> None:
        self._timetable.close()
        self._link.socket.close()

    def _packet(self, address: str, arguments: Sequence[Any]) -> bytes:
        message = self._builder(address)
        for argument in arguments:
            message.add_arg(argument)
        return message.build().dgram

    def _send(self, packet: bytes) -> None:
        try:
            self._link.socket.sendto(packet, self._link.address)
        except OSError as error:
            self._link.warn(f"a message was not sent: {error.strerror}")


class OscInput(EventPort):
    """Listens for OSC messages that name an action, such as /stream/toggle or /stream/goto MEASURE."""

    output = Control

    def __init__(self, port: int, host: str = LOOPBACK, prefix: str = PREFIX) -> None:
        self._link = _Link(host, port, prefix)

    def open(self, clock: Clock) -> None:
        from pythonosc.osc_packet import OscPacket

        super().open(clock)
        self._packet = OscPacket
        link = self._link
        link.open()
        try:
            link.socket.bind(link.address)
        except OSError as error:
            link.socket.close()
            raise StreamError(
                f"cannot listen for OSC at {link.host}:{link.port}: {error.strerror}; choose another port"
            ) from error

    def receive(self) -> Iterator[Control]:
        for _ in range(MAX_PACKETS_AT_ONCE):
            try:
                packet = self._link.socket.recv(MAX_PACKET_BYTES)
            except BlockingIOError:
                return
            for address, arguments in self._messages(packet):
                try:
                    yield from self._controls(address, arguments)
                except ValueError as error:
                    self._link.warn(f"ignored {address[:60]!r}: {error}")

    def close(self) -> None:
        self._link.socket.close()

    def _messages(self, packet: bytes) -> list[tuple[str, list[Any]]]:
        try:
            return [(timed.message.address, timed.message.params) for timed in self._packet(packet).messages]
        except Exception:  # python-osc lets errors of many kinds out of a malformed packet
            self._link.warn("ignored a packet that is not OSC")
            return []

    def _controls(self, address: str, arguments: list[Any]) -> Iterator[Control]:
        prefix, _, action = address.lower().rpartition("/")
        if prefix != self._link.prefix.lower():
            raise ValueError(f"addresses begin with {self._link.prefix}/")
        if action == "goto":
            yield make_control(self.clock.now_s(), action, *arguments[:1])
        elif arguments != [0]:  # a button on a control surface sends 1 when pressed and 0 when let go
            yield make_control(self.clock.now_s(), action)


def _arguments(event: Event) -> list[Any]:
    """Return the fields as flat numbers and text: many receivers know no arrays, blobs or nil."""
    arguments: list[Any] = []
    for name in event.__struct_fields__:
        value = getattr(event, name)
        value = list(value) if isinstance(value, bytes) else plain(value)
        for item in value if isinstance(value, list) else [value]:
            arguments.append(to_json(item) if isinstance(item, list | dict) else item)
    while arguments[-1] is None:
        arguments.pop()
    return [int(item) if isinstance(item, bool) else item for item in arguments]
