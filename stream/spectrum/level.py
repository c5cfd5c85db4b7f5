"""How loud the input is, for a meter."""

import math
from typing import ClassVar

import numpy as np

from stream.engine import Audio, Event, FrameBlock, Operator, Span
from stream.engine.streams import Block, Format, split_block
from stream.midi.messages import Midi

LEVELS_PER_S = 20
SILENCE_DBFS = -120.0


class Level(Event, frozen=True):
    """The peak of the last twentieth of a second."""

    dbfs: float  # 0 is full scale, and silence is -120


class LevelMeter(Operator):
    """Measures the peak level of audio or MIDI, 20 times a second.

    A peak shows clipping and, unlike a sum, is exactly the same however the input is cut. Samples
    that are not finite are passed over. For MIDI it is the hardest note struck, with velocity 127
    at full scale.
    """

    inputs: ClassVar = {"signal": (Audio, Midi)}
    output = Level
    latency_s = 1 / LEVELS_PER_S

    def prepare(self, signal: Format) -> type[Level]:
        self._carried = signal
        self._peak_of = _audio_peak if isinstance(signal, Audio) else _midi_peak
        self.reset()
        return Level

    def reset(self) -> None:
        self._given, self._peak = 0, 0.0

    def process(self, span: Span, signal: Block) -> list[Level]:
        levels = []
        while (time_s := (self._given + 1) / LEVELS_PER_S) <= span.end_s:
            heard, signal = split_block(signal, self._carried, span, time_s)
            levels.append(Level(time_s, _dbfs(max(self._peak, self._peak_of(heard)))))
            self._given, self._peak = self._given + 1, 0.0
        self._peak = max(self._peak, self._peak_of(signal))
        return levels


def _audio_peak(audio: FrameBlock) -> float:
    sizes = np.abs(audio)
    peak = float(sizes.max(initial=0.0))
    return peak if math.isfinite(peak) else float(sizes.max(initial=0.0, where=np.isfinite(sizes)))


def _midi_peak(midi: list[Event]) -> float:
    velocity = max((m.velocity for m in midi if isinstance(m, Midi) and m.is_note_on), default=0)
    return (velocity / 127) ** 2  # the usual synthesiser's curve


def _dbfs(peak: float) -> float:
    return max(20 * math.log10(peak), SILENCE_DBFS) if peak else SILENCE_DBFS
