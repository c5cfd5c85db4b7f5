"""What audio files and devices share: the channels allowed, and a queue of samples."""

from collections import deque

import numpy as np

from stream.engine import Audio, FrameBlock, Span
from stream.errors import StreamError


def check_channels(channels: list[int], available: int, name: object) -> None:
    if not channels:
        raise StreamError(f"no channel of {name} was chosen; choose from 1 to {available}")
    for channel in channels:
        if not 1 <= channel <= available:
            raise StreamError(f"{name} has no channel {channel}; choose from 1 to {available}")


class SampleQueue:
    """Takes samples as they come, and gives them out by spans of the clock."""

    def __init__(self, audio: Audio) -> None:
        self._audio = audio
        self._blocks: deque[FrameBlock] = deque()
        self.arrived = 0  # frames, since the clock's zero
        self.taken = 0

    def put(self, block: FrameBlock) -> None:
        if len(block):
            self._blocks.append(block)
            self.arrived += len(block)

    def put_silence(self, frames: int) -> None:
        self.put(np.broadcast_to(np.float32(0), (frames, self._audio.width)))

    def take(self, span: Span) -> FrameBlock:
        """Return the span's samples, with silence for any that never came."""
        wanted = self._audio.count(span.end_s) - self.taken
        self.taken += wanted
        samples = np.zeros((wanted, self._audio.width), np.float32)
        filled = 0
        while filled < wanted and self._blocks:
            block = self._blocks.popleft()
            used = min(len(block), wanted - filled)
            samples[filled : filled + used] = block[:used]
            filled += used
            if used < len(block):
                self._blocks.appendleft(block[used:])
        return samples
