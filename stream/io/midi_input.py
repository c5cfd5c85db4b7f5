"""Live MIDI as a source."""

from stream.engine import Clock
from stream.io.event_sources import EventPort
from stream.io.midi_ports import Connection
from stream.midi.messages import NOTE_OFF, SYSTEM, Midi

ONE_DATA_BYTE = (0xC0, 0xD0)  # program change and channel pressure
END_OF_SYSEX = 0xF7


class MidiInput(EventPort):
    """Listens to a MIDI port.

    `port` is any unambiguous part of a name, and may be left out if there is only one. With `virtual`,
    it names a new port for other programs to connect to. Clock, transport and active-sensing
    messages are left out, as a recording could not hold them.
    """

    output = Midi

    def __init__(self, port: str | None = None, virtual: bool = False) -> None:
        self.port, self.virtual = port, virtual

    def open(self, clock: Clock) -> None:
        super().open(clock)
        self._connection = Connection("input", self.port, self.virtual)
        # On JACK, a message that RtMidi ignores takes its share of the elapsed time with it.
        self._connection.client.ignore_types(sysex=False, timing=False, active_sense=False)
        self._driver_clock, self._driver_s = Clock(clock.wall_s), 0.0

    def receive(self) -> list[Midi]:
        arrivals = []
        while received := self._connection.client.get_message():
            data, since_previous_s = received
            self._driver_s += since_previous_s
            arrivals.append((self._driver_s, bytes(data)))
        if not arrivals:
            self._connection.check()
            return []
        # The driver's own times keep the rhythm of what was played while Python stalled.
        self._driver_clock.observe(self._driver_s)
        return [
            Midi(self.clock.to_graph(self._driver_clock.to_wall(driver_s)), data)
            for driver_s, data in arrivals
            if _is_playing(data)
        ]

    def close(self) -> None:
        self._connection.close()


def _is_playing(data: bytes) -> bool:
    """Whether these are the bytes of one whole channel or system-exclusive message."""
    if data[0] == SYSTEM:
        return data[-1] == END_OF_SYSEX and data[1:-1].isascii()
    length = 2 if data[0] & 0xF0 in ONE_DATA_BYTE else 3
    return NOTE_OFF <= data[0] < SYSTEM and len(data) == length and data[1:].isascii()
