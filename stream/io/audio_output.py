"""Live audio as a sink."""

import logging
import time
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from stream.engine import Audio, Clock, FrameBlock, Sink, Span
from stream.engine.streams import check_rate
from stream.errors import StreamError
from stream.io.audio_devices import AudioDevice, find_audio_device
from stream.io.audio_link import AudioLink
from stream.io.pacing import Pacer
from stream.io.samples import check_channels

# The buffer must outlast one of the card's periods, which its latency bounds, and a late block.
SLACK_S = 0.02
USUAL_LATENCY_S = 0.02  # for a device that states none
MAX_BUFFER_S = 1.0
RING_S = 2 * MAX_BUFFER_S
SPEAKERS = 2
LINGER_S = 0.05  # before closing, for the card to play what it has taken

log = logging.getLogger(__name__)


class AudioOutput(Sink):
    """Plays audio on a device, a steady `added_latency_s` after its time on the graph's clock.

    `device` is any unambiguous part of a name; the default is the system's. Mono goes to both speakers.
    The graph may be late by nearly `buffer_s` without a gap; the default suits the device.
    """

    inputs: ClassVar = {"audio": Audio}
    live = True
    may_block = False

    def __init__(self, device: str | None = None, buffer_s: float | None = None) -> None:
        if buffer_s is not None and not 0 < buffer_s <= MAX_BUFFER_S:
            raise StreamError(f"buffer_s must be above 0 and at most {MAX_BUFFER_S:g}, not {buffer_s}")
        self.device, self.buffer_s = device, buffer_s

    @property
    def rate_hz(self) -> int:
        """The device's own rate, which may be the only one that it takes."""
        return self._device.rate_hz

    @property
    def added_latency_s(self) -> float:
        """The buffer, and the latency that the device states."""
        return self._buffer_s + self._device.latency_s

    def prepare(self, audio: Audio) -> None:
        name = f"audio output {self._device.name!r}"
        check_rate(int(audio.rate_hz), f"the sound for {name}")
        check_channels([audio.width], self._device.channels, name)
        self._audio = Audio(int(audio.rate_hz), max(audio.width, min(SPEAKERS, self._device.channels)))

    def open(self, clock: Clock) -> None:
        import rtmixer

        rate_hz, width = int(self._audio.rate_hz), self._audio.width
        self._clock, self._pacer = clock, Pacer(rate_hz, self._buffer_s)
        self._ring = rtmixer.RingBuffer(
            width * np.float32().itemsize, 1 << int(RING_S * rate_hz).bit_length()
        )
        self._playing: Any = None
        self._last = self._audio.empty()
        self._queued, self._stalled_s, self._gaps = 0, 0.0, 0
        self._link = AudioLink(self._device, "output", rate_hz, width)
        try:
            self._link.start()
        except StreamError:
            self._link.close()
            raise

    def process(self, span: Span, audio: FrameBlock) -> None:
        self._watch(span)
        if not len(audio):
            return
        own_lead_s = self._clock.now_s() - span.end_s + self._audio.seconds(len(audio))
        if self._playing in self._link.stream.actions:
            lead_s = own_lead_s + self._audio.seconds(self._ring.read_available)
            self._queue(self._pacer.fit(_within_full_scale(audio), lead_s))
        else:  # rtmixer stops when the ring runs dry
            self._resume(self._pacer.resume(_within_full_scale(audio), own_lead_s))

    def close(self) -> None:
        if len(self._last):
            self._queue(self._pacer.fade_out(self._last))
            time.sleep(self._audio.seconds(self._ring.read_available) + self._device.latency_s + LINGER_S)
        self._link.close()
        if self._gaps:
            log.warning(
                "%s ran dry %d time(s); close other programs, or raise buffer_s", self._link.name, self._gaps
            )

    @cached_property
    def _device(self) -> AudioDevice:
        return find_audio_device(self.device, "output")

    @property
    def _buffer_s(self) -> float:
        return self.buffer_s or SLACK_S + (self._device.latency_s or USUAL_LATENCY_S)

    def _watch(self, span: Span) -> None:
        is_stuck = 0 < self._queued == self._ring.read_available
        self._stalled_s = self._stalled_s + span.end_s - span.start_s if is_stuck else 0.0
        self._link.check(self._stalled_s)

    def _resume(self, block: FrameBlock) -> None:
        if len(block):
            self._gaps += self._playing is not None and bool(self._last.any())
            self._ring.flush()
            self._queue(block)
            self._playing = self._link.stream.play_ringbuffer(self._ring)

    def _queue(self, block: FrameBlock) -> None:
        frames = np.empty((len(block), self._audio.width), np.float32)
        frames[:] = block
        self._ring.write(frames)
        self._last, self._queued = frames[-1:], self._ring.read_available


def _within_full_scale(audio: FrameBlock) -> FrameBlock:
    return audio if np.abs(audio).max() <= 1 else np.clip(np.nan_to_num(audio), -1, 1)
