"""Audio to a WAV file that is whole at every moment."""

import struct
from typing import ClassVar

from stream.engine import Audio, Clock, FrameBlock, Span
from stream.errors import StreamError
from stream.io.files import Recorder

SAMPLE_BYTES = 4
IEEE_FLOAT = 3  # WAV's format tag
HEADER_BYTES = 94
MAX_RIFF_BYTES = 0xFFFFFFFF  # in RF64, a size of this value means "see the ds64 chunk"


class AudioRecorder(Recorder):
    """Records audio without loss, as a 32-bit float WAV file of any length.

    It refuses to replace a file unless `overwrite` is true.
    """

    inputs: ClassVar = {"audio": Audio}

    def prepare(self, audio: Audio) -> None:
        if self.path.suffix.lower() != ".wav":
            raise StreamError(f"audio is recorded as WAV; give {self.path} the ending .wav")
        if audio.rate_hz.denominator != 1:
            raise StreamError(f"{self.path} needs a whole sample rate, not {audio.rate_hz} Hz")
        self.check_path()
        self._audio = audio

    def open(self, clock: Clock) -> None:
        super().open(clock)
        self._frames = 0
        self._file.append(wav_header(self._audio, 0, self.stamp))

    def process(self, span: Span, audio: FrameBlock) -> None:
        if len(audio):
            # The samples go first, so the header never states more than the file holds.
            self._file.append(audio.astype("<f4", copy=False).tobytes())
            self._frames += len(audio)
            self._file.patch(0, wav_header(self._audio, self._frames, self.stamp))

    def close(self) -> None:
        self.finish(is_empty=not self._frames)


def wav_header(audio: Audio, frames: int, stamp: bytes = b"") -> bytes:
    """Return a WAV header or, past 4 GB, an RF64 header of the same size (EBU Tech 3306).

    libsndfile states the length only on closing, and reads its own unclosed RF64 files as empty.
    """
    rate_hz, frame_bytes = int(audio.rate_hz), audio.width * SAMPLE_BYTES
    data_bytes = frames * frame_bytes
    riff_bytes = HEADER_BYTES - 8 + data_bytes
    if riff_bytes < MAX_RIFF_BYTES:
        kind, long_sizes = b"RIFF", _chunk(b"JUNK", stamp.ljust(28, b"\0"))
    else:
        kind, long_sizes = b"RF64", _chunk(b"ds64", struct.pack("<QQQI", riff_bytes, data_bytes, frames, 0))
        riff_bytes = data_bytes = frames = MAX_RIFF_BYTES
    layout = (IEEE_FLOAT, audio.width, rate_hz, rate_hz * frame_bytes, frame_bytes, 8 * SAMPLE_BYTES, 0)
    return (
        struct.pack("<4sI4s", kind, riff_bytes, b"WAVE")
        + long_sizes
        + _chunk(b"fmt ", struct.pack("<HHIIHHH", *layout))
        + _chunk(b"fact", struct.pack("<I", frames))
        + struct.pack("<4sI", b"data", data_bytes)
    )


def _chunk(name: bytes, body: bytes) -> bytes:
    return struct.pack("<4sI", name, len(body)) + body
