"""Finds and opens MIDI ports through whichever of RtMidi's APIs work on this machine."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from stream.errors import StreamError
from stream.io.audio_devices import Direction
from stream.io.jack import JackWatch, mute_jack
from stream.io.names import choices, distinct, match_name
from stream.io.native import muted_stderr

CLIENT_NAME = "stream"
NOT_AN_INSTRUMENT = re.compile(rf"Midi Through|{CLIENT_NAME}(-\d+)?:")  # ALSA's loopback, and ourselves
QUEUE_MESSAGES = 1 << 17  # two minutes of a saturated MIDI cable
WATCH_EVERY_S = 0.25
MISSES_WHEN_GONE = 2  # a listing can skip a port while others come and go


@dataclass(frozen=True)
class MidiPort:
    """A port of another device or program. An input is one that we can listen to."""

    name: str
    api: str


def midi_ports(direction: Direction) -> list[MidiPort]:
    return [
        MidiPort(name, _rtmidi().get_api_display_name(api)) for name, (api, _) in _scan(direction).items()
    ]


class Connection:
    """An open port. `client` is RtMidi's MidiIn or MidiOut."""

    def __init__(self, direction: Direction, part: str | None, virtual: bool) -> None:
        rtmidi = _rtmidi()
        own_name = part if virtual and part else direction.removesuffix("put")
        if virtual:
            label, self._api, index = own_name, next(iter(_names_by_api(direction))), None
        else:
            label, self._api, index = _find(direction, part)
        self.name = f"MIDI {direction} {label!r}"
        self._open(direction, index, own_name)
        self._watch = JackWatch(_jack_library()) if self._api == rtmidi.API_UNIX_JACK else None
        self._watched_s, self._misses = time.monotonic(), 0

    @property
    def is_jack(self) -> bool:
        return self._watch is not None

    def check(self) -> None:
        """Raise StreamError if the other end has gone, which RtMidi never reports. Cheap to call often."""
        if self._peer and time.monotonic() > self._watched_s + WATCH_EVERY_S:
            self._watched_s = time.monotonic()
            self._misses = 0 if self._peer in map(self._lasting, _names(self.client)) else self._misses + 1
        if self._misses >= MISSES_WHEN_GONE or (self._watch and self._watch.server_lost):
            raise StreamError(f"{self.name} has gone; check its cable or sound server, and start again")

    def close(self) -> None:
        self.client.delete()
        if self._watch:
            self._watch.close()

    def _open(self, direction: Direction, index: int | None, own_name: str) -> None:
        client = None
        try:
            client = self.client = _new_client(direction, self._api, QUEUE_MESSAGES)
            self._peer = None if index is None else self._lasting(client.get_port_name(index) or "")
            with muted_stderr():
                if index is None:
                    client.open_virtual_port(own_name)
                else:
                    client.open_port(index, own_name)
        except (_rtmidi().RtMidiError, NotImplementedError) as error:
            if client:
                client.delete()
            raise StreamError(f"cannot open {self.name}: {error}") from error

    def _lasting(self, name: str) -> str:
        """Windows ends a name with its index, which changes when another device is unplugged."""
        return name.rstrip("0123456789") if self._api == _rtmidi().API_WINDOWS_MM else name


def _rtmidi() -> Any:
    try:
        import rtmidi
    except ImportError as error:
        raise StreamError(
            f"MIDI ports need a library that is missing ({error}); on Debian or Ubuntu, install it with "
            "`sudo apt install libasound2`"
        ) from error
    return rtmidi


def _jack_library() -> str:
    """RtMidi's wheels bring their own libjack, which is reached through the extension module."""
    return str(_rtmidi()._rtmidi.__file__)


def _new_client(direction: Direction, api: int, queue_messages: int = 1) -> Any:
    rtmidi = _rtmidi()
    mute_jack(_jack_library())
    with muted_stderr():
        if direction == "input":
            return rtmidi.MidiIn(api, CLIENT_NAME, queue_messages)
        return rtmidi.MidiOut(api, CLIENT_NAME)


def _names(client: Any) -> list[str]:
    try:
        return [name or "" for name in client.get_ports()]
    except _rtmidi().RtMidiError:  # a port went while they were being listed
        return []


def _names_by_api(direction: Direction) -> dict[int, list[str]]:
    """Try every API: RtMidi's own choice fails if ALSA does, even where JACK works."""
    rtmidi, names = _rtmidi(), {}
    for api in rtmidi.get_compiled_api():
        with suppress(rtmidi.RtMidiError):
            client = _new_client(direction, api)
            names[api] = _names(client)
            client.delete()
    if not names:
        raise StreamError("no MIDI system is running; load ALSA's (`sudo modprobe snd-seq`) or start JACK")
    return names


def _scan(direction: Direction) -> dict[str, tuple[int, int]]:
    """Return each port's API and index, by its name."""
    by_api = _names_by_api(direction)
    places = [(api, index) for api, names in by_api.items() for index in range(len(names))]
    return dict(zip(distinct(by_api[api][index] for api, index in places), places, strict=True))


def _find(direction: Direction, part: str | None) -> tuple[str, int, int]:
    ports = _scan(direction)
    instruments = [name for name in ports if not NOT_AN_INSTRUMENT.match(name)]
    if part:
        name = match_name(part, ports, f"MIDI {direction}")
    elif len(instruments) == 1:
        name = instruments[0]
    else:
        raise StreamError(f"name a MIDI {direction}; {choices(ports)}")
    return name, *ports[name]
