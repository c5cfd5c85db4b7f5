"""Live audio as a source."""

import logging
import time

import numpy as np

from stream.engine import Audio, Clock, FrameBlock, Source, Span
from stream.engine.streams import check_rate
from stream.errors import StreamError
from stream.io.audio_devices import find_audio_device
from stream.io.audio_link import AudioLink
from stream.io.event_sources import IDLE_SPAN_S
from stream.io.samples import SampleQueue, check_channels

DEFAULT_CHANNELS = 2  # ALSA's and PulseAudio's default devices claim 32 or more
MAX_RING_S = 600.0
POLL_S = 0.00025  # finer than for events, as the clock is set by the moments at which samples are seen

log = logging.getLogger(__name__)


class AudioInput(Source):
    """Captures audio from a device, losing nothing while Python stalls.

    `device` is any unambiguous part of a name; the default is the system's. `channels` count from 1;
    the default is the first two. A C callback fills a ring that holds at least `ring_s` seconds.
    A device runs on its own crystal, so it must be the graph's first source.
    """

    output = Audio
    live = True
    keeps_own_time = True

    def __init__(
        self,
        device: str | None = None,
        rate_hz: int | None = None,
        channels: list[int] | None = None,
        ring_s: float = 30.0,
    ) -> None:
        if not 0 < ring_s <= MAX_RING_S:
            raise StreamError(f"ring_s must be above 0 and at most {MAX_RING_S:.0f}, not {ring_s}")
        self.device, self.rate_hz, self.channels, self.ring_s = device, rate_hz, channels, ring_s

    def prepare(self) -> Audio:
        device = self._device = find_audio_device(self.device, "input")
        self._name = f"audio input {device.name!r}"
        default_channels = list(range(1, min(device.channels, DEFAULT_CHANNELS) + 1))
        self._channels = default_channels if self.channels is None else self.channels
        rate_hz = device.rate_hz if self.rate_hz is None else self.rate_hz
        check_rate(rate_hz, self._name)
        check_channels(self._channels, device.channels, self._name)
        self._audio = Audio(rate_hz, len(self._channels))
        return self._audio

    def open(self, clock: Clock) -> None:
        import rtmixer

        self._clock, self._queue = clock, SampleQueue(self._audio)
        self._starved_s = 0.0
        ring_frames = 1 << self._audio.count(self.ring_s).bit_length()
        self._ring = rtmixer.RingBuffer(self._audio.width * np.float32().itemsize, ring_frames)
        self._link = AudioLink(self._device, "input", int(self._audio.rate_hz), max(self._channels))

    def start(self) -> None:
        self._capture()
        self._link.start()

    def wait(self, until_s: float) -> float:
        if self._queue.taken == self._queue.arrived:  # a fault comes after all that the device delivered
            self._await_samples()
        self._empty_ring()
        return self._audio.seconds(self._queue.arrived)

    def read(self, span: Span) -> FrameBlock:
        return self._queue.take(span)

    def close(self) -> None:
        self._link.close()

    def _capture(self) -> None:
        self._capturing = self._link.stream.record_ringbuffer(self._ring, self._channels)

    def _await_samples(self) -> None:
        self._link.check(self._starved_s, is_flowing=self._ring.read_available > 0)
        for _ in range(round(IDLE_SPAN_S / POLL_S)):
            if self._ring.read_available:
                self._starved_s = 0.0
                return
            time.sleep(POLL_S)
        self._starved_s += IDLE_SPAN_S  # counted, not timed, so a suspended process does not blame the device

    def _empty_ring(self) -> None:
        overflowed = self._capturing not in self._link.stream.actions  # rtmixer stops at a full ring
        samples = np.frombuffer(self._ring.read(), np.float32).reshape(-1, self._audio.width)
        self._queue.put(samples)
        if overflowed:
            self._bridge_gap()
        elif len(samples):
            self._clock.observe(self._audio.seconds(self._queue.arrived))

    def _bridge_gap(self) -> None:
        self._capture()
        gap_start_s = self._audio.seconds(self._queue.arrived)
        lost_s = max(0.0, self._clock.now_s() - gap_start_s)
        self._queue.put_silence(self._audio.count(lost_s))
        log.warning("%s overflowed: %.1f s from %.1f s on became silence", self._name, lost_s, gap_start_s)
