"""Keeps a follower from taking the accompaniment's sound, or its MIDI echoed back, for the player."""

import math
from collections import deque
from typing import ClassVar, NamedTuple

import numpy as np

from stream.engine import FrameBlock, Operator, Span
from stream.following.detector import HELD, PHASES, SILENT, Pitches
from stream.midi import Midi
from stream.midi.messages import PERCUSSION_CHANNEL
from stream.spectrum.bands import LOWEST_PITCH, SEMITONES

MIDI_ECHO_S = 0.1  # how much later than expected a keyboard may echo a note
# The time around a note's expected arrival in which the detector would call it new: its attack, and
# a margin for a latency that was not measured.
EARLY_S, LATE_S = 0.02, 0.22
# How much of an attack to believe, by distance in semitones from one's own note. The detector
# sometimes hears a note an octave or a twelfth from where it is.
BELIEVED = {0: 0.0, 12: 0.3, -12: 0.5, 19: 0.5}


class _Sent(NamedTuple):
    known_s: float
    arrives_s: float
    message: Midi


class _EchoOperator(Operator):
    """Remembers the notes that were played. `latency_s` is the round trip from output to input."""

    def __init__(self, latency_s: float = 0.0) -> None:
        self.round_trip_s = latency_s
        self._sent: deque[_Sent] = deque()

    def reset(self) -> None:
        self._sent.clear()

    def _remember(self, played: list[Midi], forget_before_s: float) -> None:
        while self._sent and self._sent[0].arrives_s < forget_before_s:
            self._sent.popleft()
        for message in played:
            if message.is_note_on:  # a note sent ahead of time makes up for the round trip, if it can
                arrives_s = max(message.due or 0.0, message.time + self.round_trip_s)
                self._sent.append(_Sent(message.time, arrives_s, message))


class MidiEchoFilter(_EchoOperator):
    """Removes each note that repeats the key and velocity of one just played to the instrument."""

    inputs: ClassVar = {"midi": Midi, "played": Midi}
    output = Midi
    quiet_until_s = math.inf

    def process(self, span: Span, midi: list[Midi], played: list[Midi]) -> list[Midi]:
        if not midi and not played:
            return midi
        self._remember(played, span.start_s - MIDI_ECHO_S)
        return [message for message in midi if not (message.is_note_on and self._is_echo(message))]

    def _is_echo(self, heard: Midi) -> bool:
        for sent in self._sent:
            in_time = sent.known_s <= heard.time <= sent.arrives_s + MIDI_ECHO_S
            if in_time and sent.message.data[1:] == heard.data[1:]:
                self._sent.remove(sent)
                return True
        return False


class AudioEchoMask(_EchoOperator):
    """Takes the attacks of notes just played to the speakers out of a `PitchDetector`'s frames."""

    inputs: ClassVar = {"pitches": Pitches, "played": Midi}
    output = Pitches

    def prepare(self, pitches: Pitches, _played: object) -> Pitches:
        self._pitches = pitches
        self._believed = np.ones((128, SEMITONES), np.float32)  # by one's own pitch
        for distance, share in BELIEVED.items():
            self._believed[np.arange(128)[:, None] + distance == LOWEST_PITCH + np.arange(SEMITONES)] = share
        return pitches

    def process(self, span: Span, pitches: FrameBlock, played: list[Midi]) -> FrameBlock:
        self._remember(played, span.start_s - LATE_S)
        if not self._sent or not len(pitches):
            return pitches
        chances = pitches.reshape(-1, PHASES, SEMITONES).copy()
        for frame, time_s in zip(chances, self._pitches.times(span, len(pitches)), strict=True):
            if own := self._attacking(time_s):
                frame[:HELD] *= self._believed[own].min(axis=0)
                frame[SILENT] = np.maximum(0, 1 - frame[:SILENT].sum(axis=0))
        return chances.reshape(pitches.shape)

    def _attacking(self, time_s: float) -> list[int]:
        return [
            sent.message.pitch
            for sent in self._sent
            if max(sent.known_s, sent.arrives_s - EARLY_S) <= time_s <= sent.arrives_s + LATE_S
            and sent.message.channel != PERCUSSION_CHANNEL
        ]
