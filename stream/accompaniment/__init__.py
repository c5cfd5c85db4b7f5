"""Playing along with a soloist: the other parts, cues, MIDI clock and page turns."""

from stream.accompaniment.accompanist import Accompanist
from stream.accompaniment.conductor import Conductor
from stream.accompaniment.cues import Cue, Cues
from stream.accompaniment.midi_clock import MidiClock
from stream.accompaniment.pages import PageTurner
from stream.accompaniment.plan import Plan
from stream.accompaniment.rehearsal import RehearsalRecorder
from stream.accompaniment.transport import Transport
from stream.accompaniment.wiring import add_accompanist

__all__ = [
    "Accompanist",
    "Conductor",
    "Cue",
    "Cues",
    "MidiClock",
    "PageTurner",
    "Plan",
    "RehearsalRecorder",
    "Transport",
    "add_accompanist",
]
