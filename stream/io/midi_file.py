"""MIDI files as a source."""

from stream.engine import Event
from stream.io.event_sources import EventFile
from stream.midi.messages import Midi


class MidiFile(EventFile):
    """Plays the messages of a standard MIDI file."""

    output = Midi

    def load(self) -> tuple[list[Event], float]:
        from stream.midi.files import read_midi_file

        file = read_midi_file(self.path)
        return [Midi(time_s, data) for time_s, data in file.messages()], file.duration_s
