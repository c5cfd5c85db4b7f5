"""Audio files as a source."""

from pathlib import Path

from stream.engine import Audio, Clock, FrameBlock, Source, Span
from stream.engine.streams import check_rate
from stream.errors import StreamError
from stream.io.samples import SampleQueue, check_channels

DECODE_SAMPLES = 1 << 16  # over all channels; small enough not to hold up a run in wall time


class AudioFile(Source):
    """Reads a WAV, FLAC, Ogg or MP3 file at its own sample rate.

    `channels` picks channels, counted from 1; the default is all of them. As a second source, the
    file is followed by silence.
    """

    output = Audio

    def __init__(self, path: Path | str, channels: list[int] | None = None) -> None:
        self.path, self.channels = Path(path), channels
        self.reads = [self.path]

    def prepare(self) -> Audio:
        from stream.io.decoding import check_whole, open_audio

        with open_audio(self.path) as decoder:
            check_whole(decoder, self.path)
            rate_hz, available, frames = decoder.samplerate, decoder.channels, decoder.known_frames
        channels = list(range(1, available + 1)) if self.channels is None else self.channels
        check_rate(rate_hz, self.path)
        check_channels(channels, available, self.path)
        self._columns = slice(None) if self.channels is None else [channel - 1 for channel in channels]
        self._audio = Audio(rate_hz, len(channels))
        self.duration_s = None if frames is None else self._audio.seconds(frames)
        return self._audio

    def open(self, clock: Clock) -> None:
        from stream.io.decoding import open_audio

        self._decoder = open_audio(self.path)
        self._queue = SampleQueue(self._audio)
        self._ended = False

    def wait(self, until_s: float) -> float | None:
        self._decode(until_s)
        if self._ended and self._queue.taken >= self._queue.arrived:
            return None
        return self._audio.seconds(min(self._audio.count(until_s), self._queue.arrived))

    def read(self, span: Span) -> FrameBlock:
        self._decode(span.end_s)
        return self._queue.take(span)

    def close(self) -> None:
        self._decoder.close()

    def _decode(self, until_s: float) -> None:
        while not self._ended and self._queue.arrived <= self._audio.count(until_s):
            block = self._next_block()
            self._ended = not len(block)
            self._queue.put(block[:, self._columns])

    def _next_block(self) -> FrameBlock:
        frames = DECODE_SAMPLES // self._decoder.channels
        try:
            block: FrameBlock = self._decoder.read(frames, dtype="float32", always_2d=True)
        except RuntimeError as error:  # the base of libsndfile's errors
            reached_s = self._audio.seconds(self._queue.arrived)
            raise StreamError(
                f"{self.path} is cut off or damaged after {reached_s:.1f} s; copy or export it again"
            ) from error
        return block
