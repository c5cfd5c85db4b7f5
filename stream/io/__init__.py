"""Sources and sinks: audio, MIDI, OSC and tables. Device libraries load only when a device is used."""

from stream.io.audio_devices import AudioDevice, has_audio_output
from stream.io.audio_file import AudioFile
from stream.io.audio_input import AudioInput
from stream.io.audio_output import AudioOutput
from stream.io.audio_recorder import AudioRecorder
from stream.io.controls import ControlFile
from stream.io.devices import Devices, list_devices
from stream.io.endpoints import sink_for, source_for
from stream.io.keyboard import KEY_LEGEND, KeyboardInput
from stream.io.midi_file import MidiFile
from stream.io.midi_input import MidiInput
from stream.io.midi_output import MidiOutput
from stream.io.midi_ports import MidiPort
from stream.io.midi_recorder import MidiRecorder
from stream.io.osc import OscInput, OscOutput
from stream.io.tables import CsvTable, JsonLines

__all__ = [
    "KEY_LEGEND",
    "AudioDevice",
    "AudioFile",
    "AudioInput",
    "AudioOutput",
    "AudioRecorder",
    "ControlFile",
    "CsvTable",
    "Devices",
    "JsonLines",
    "KeyboardInput",
    "MidiFile",
    "MidiInput",
    "MidiOutput",
    "MidiPort",
    "MidiRecorder",
    "OscInput",
    "OscOutput",
    "has_audio_output",
    "list_devices",
    "sink_for",
    "source_for",
]
