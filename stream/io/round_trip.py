"""Measures how long a note takes from an output back to an input, by playing a few and listening."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from stream.engine import Audio, Event, Graph, Operator, Sink, Source, Span
from stream.engine.streams import Block, Format, join_blocks
from stream.io.audio_output import AudioOutput
from stream.midi.messages import Midi
from stream.synth import Synthesiser
from stream.synth.timbres import pitch_hz

PITCH, VELOCITY = 81, 100  # A5: small loudspeakers can play it, and rooms rumble far below it
NOTES_S = (1.0, 1.83, 2.71, 3.5, 4.37)  # unevenly, so that nothing periodic passes for their echo
NOTE_S = 0.15
NOTICE_S = 0.05  # notes are sent ahead with a due time, as an accompaniment is
LONGEST_TRIP_S = 0.55
DURATION_S = NOTES_S[-1] + LONGEST_TRIP_S + NOTE_S

WINDOW_CYCLES = 4  # of the test pitch, over which its strength is measured
BACKGROUND_S = 0.1  # before each note
ABOVE_BACKGROUND = 4.0
FAINTEST = 1e-5
ONSET_SHARE = 0.25  # of the note's peak: early enough to be the direct sound and not the room's


@dataclass(frozen=True)
class Findings:
    """What came in during a check."""

    peak: float | None  # of audio, with full scale at 1; None for MIDI
    notes: int  # how many MIDI notes arrived, test notes or not
    trips_s: list[float]  # for each test note that came back, from when it was due


class _TestNotes(Operator):
    inputs: ClassVar = {"clock": (Audio, Event)}
    output = Midi

    def process(self, span: Span, clock: Block) -> list[Midi]:
        messages = []
        for due_s in NOTES_S:
            if span.start_s < (time_s := due_s - NOTICE_S) <= span.end_s:
                messages.append(Midi(time_s, Midi.note_on(0, PITCH, VELOCITY).data, due_s))
                messages.append(Midi(time_s, Midi.note_off(0, PITCH).data, due_s + NOTE_S))
        return messages


class RoundTrip(Sink):
    """Keeps what an input hears while test notes play. Run its `graph` for `DURATION_S`."""

    inputs: ClassVar = {"heard": (Audio, Midi)}
    may_block = False

    def graph(self, source: Source, sink: Sink) -> Graph:
        graph = Graph()
        graph.add("listener", self, graph.add("input", source))
        notes = graph.add("notes", _TestNotes(), "input")
        if isinstance(sink, AudioOutput):
            notes = graph.add("synthesiser", Synthesiser(sink.rate_hz), notes)
        graph.add("output", sink, notes)
        return graph

    def prepare(self, heard: Format) -> None:
        self._carried = heard
        self._blocks: list[Block] = []

    def process(self, span: Span, heard: Block) -> None:
        self._blocks.append(heard)

    def findings(self) -> Findings:
        heard = join_blocks(self._blocks, self._carried)
        if isinstance(self._carried, Audio):
            samples = np.nan_to_num(heard)
            loudest = samples[:, np.square(samples).sum(axis=0).argmax()]
            trips_s = audio_trips_s(loudest, int(self._carried.rate_hz))
            return Findings(float(np.abs(samples).max(initial=0.0)), 0, trips_s)
        notes = [message for message in heard if message.is_note_on]
        return Findings(None, len(notes), _midi_trips_s([note.time for note in notes if note.pitch == PITCH]))


def audio_trips_s(samples: NDArray[np.float32], rate_hz: int) -> list[float]:
    """Return the delay of each test note that stands out from what came just before it."""
    window = round(WINDOW_CYCLES * rate_hz / pitch_hz(PITCH))
    turned = samples * np.exp(-2j * math.pi * pitch_hz(PITCH) / rate_hz * np.arange(len(samples)))
    sums = np.concatenate([np.zeros(window), np.cumsum(turned)])
    strength = np.abs(sums[window:] - sums[:-window]) / window
    trips_s = []
    for due in (round(due_s * rate_hz) for due_s in NOTES_S):
        background = strength[due - round(BACKGROUND_S * rate_hz) : due].max(initial=FAINTEST)
        after = strength[due : due + round(LONGEST_TRIP_S * rate_hz)]
        if (peak := after.max(initial=0.0)) > ABOVE_BACKGROUND * background:
            share = max(ONSET_SHARE, 2 * background / peak)
            trips_s.append(max(0.0, float(np.argmax(after > share * peak) - share * window) / rate_hz))
    return trips_s


def _midi_trips_s(onsets_s: list[float]) -> list[float]:
    answers = ([s - due_s for s in onsets_s if 0 <= s - due_s <= LONGEST_TRIP_S] for due_s in NOTES_S)
    return [trips_s[0] for trips_s in answers if trips_s]
