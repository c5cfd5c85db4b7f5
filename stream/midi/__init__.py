"""MIDI events and files, with no device in sight."""

from stream.midi.messages import Midi

__all__ = ["Midi"]
