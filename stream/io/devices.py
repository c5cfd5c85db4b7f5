"""Everything that can be played from or to, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from stream.errors import StreamError
from stream.io.audio_devices import AudioDevice, Direction, audio_devices
from stream.io.midi_ports import MidiPort, midi_ports

Device = TypeVar("Device")


@dataclass(frozen=True)
class Devices:
    """The machine's ports. A `problem` is one line on why audio or MIDI could not be listed."""

    audio_inputs: list[AudioDevice]
    audio_outputs: list[AudioDevice]
    audio_problem: str | None
    midi_inputs: list[MidiPort]
    midi_outputs: list[MidiPort]
    midi_problem: str | None


def list_devices() -> Devices:
    """List audio and MIDI ports. A fault in one system does not hide the other."""
    return Devices(*_both_ways(audio_devices), *_both_ways(midi_ports))


def _both_ways(lister: Callable[[Direction], list[Device]]) -> tuple[list[Device], list[Device], str | None]:
    try:
        return lister("input"), lister("output"), None
    except StreamError as error:
        return [], [], str(error)
