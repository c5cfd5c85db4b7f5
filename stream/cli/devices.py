"""`stream devices`: the ports that can be named as inputs and outputs."""

from textwrap import indent
from typing import TYPE_CHECKING

from stream.cli.columns import columns

if TYPE_CHECKING:
    from stream.io import AudioDevice, MidiPort


def devices() -> None:
    """List audio and MIDI ports.

    Name a port by any unambiguous part of its name, in any letter case.
    """
    from stream.io import list_devices

    found = list_devices()
    if found.audio_problem:
        _section("Audio", [[found.audio_problem]])
    else:
        _section("Audio inputs", [_audio_row(device) for device in found.audio_inputs])
        _section("Audio outputs", [_audio_row(device) for device in found.audio_outputs])
    if found.midi_problem:
        _section("MIDI", [[found.midi_problem]])
    else:
        _section("MIDI inputs", [_midi_row(port) for port in found.midi_inputs])
        _section("MIDI outputs", [_midi_row(port) for port in found.midi_outputs])


def _section(title: str, rows: list[list[str]]) -> None:
    print(title, indent(columns(rows) or "none", "  "), sep="\n")


def _audio_row(device: "AudioDevice") -> list[str]:
    channels = f"{device.channels} channel{'s' * (device.channels != 1)}"
    return [device.name, channels, f"{device.rate_hz} Hz", device.api, "default" if device.is_default else ""]


def _midi_row(port: "MidiPort") -> list[str]:
    return [port.name, port.api]
