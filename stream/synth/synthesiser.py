"""MIDI to sound, as an operator."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from stream.engine import Audio, Control, FrameBlock, Operator, Span
from stream.engine.streams import check_rate, event_time
from stream.errors import StreamError
from stream.midi.messages import Midi
from stream.midi.schedule import Schedule
from stream.spectrum.bands import check_tuning
from stream.synth.instrument import Instrument
from stream.synth.voices import Samples

MAX_ADVANCE_S = 1.0


class Synthesiser(Operator):
    """Plays General MIDI as mono audio that never clips, each message on the very sample it is due.

    Messages with a due time sound `advance_s` early, if they are known by then, to make up for the
    way to the listener. A pause, goto or panic on `control` cancels what is waiting and damps every note.
    `tuning_hz` is the pitch of the A above middle C.
    """

    inputs: ClassVar = {"midi": Midi, "control": Control}
    optional: ClassVar = ("control",)
    output = Audio

    def __init__(self, rate_hz: int = 48_000, advance_s: float = 0.0, tuning_hz: float = 440.0) -> None:
        check_tuning(tuning_hz)
        check_rate(rate_hz, "the synthesiser")
        if not 0 <= advance_s <= MAX_ADVANCE_S:
            raise StreamError(f"advance_s must be from 0 to {MAX_ADVANCE_S:g} second, not {advance_s}")
        self.rate_hz, self.advance_s, self.tuning_hz = rate_hz, advance_s, tuning_hz
        self._audio = Audio(rate_hz)

    def prepare(self, midi: type[Midi], control: type[Control] | None = None) -> Audio:
        self.reset()
        return self._audio

    def reset(self) -> None:
        self._schedule, self._instrument = Schedule(), Instrument(self.rate_hz, self.tuning_hz)

    def process(self, span: Span, midi: list[Midi], control: list[Control]) -> FrameBlock:
        first, done = self._audio.count(span.start_s), 0
        samples = np.zeros(self._audio.count(span.end_s) - first, np.float32)
        for due_s, message in self._schedule.play(midi, control, span.end_s, self.advance_s):
            onset = max(done, self._audio.count(due_s) - first)
            self._instrument.fill(samples[done:onset])
            self._instrument.obey(message)
            done = onset
        self._instrument.fill(samples[done:])
        return samples.reshape(-1, 1)


def render(midi: Iterable[Midi], rate_hz: int = 48_000, tail_s: float = 1.0) -> Samples:
    """Return the sound of some messages, of shape (n,), from time zero until `tail_s` after the last.

    >>> render([Midi.note_on(0.0, pitch=69), Midi.note_off(1.0, pitch=69)]).shape
    (96000,)
    """
    messages = sorted(midi, key=event_time)
    end_s = max((max(message.time, message.due or 0.0) for message in messages), default=0.0) + tail_s
    synthesiser = Synthesiser(rate_hz)
    synthesiser.prepare(Midi)
    return synthesiser.process(Span(0.0, end_s), messages, [])[:, 0]
