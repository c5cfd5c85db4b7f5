"""Views of audio files that state no length, which libsndfile would otherwise read short."""

import io
import os
import re
from pathlib import Path
from typing import Any

HEAD_BYTES = 1 << 16  # a WAV file's samples begin within this
ID3V1_BYTES = 128
MP3_BITRATE_RANGE = 40  # from 8 to 320 kbit/s


class OpenEndedWav(io.FileIO):
    """A WAV file whose recorder was killed with the size still 0, seen with the size "unknown"."""

    def __init__(self, path: Path, size_offset: int) -> None:
        super().__init__(path)
        self._size_bytes = range(size_offset, size_offset + 4)

    def readinto(self, buffer: Any) -> int:
        start = self.tell()
        count = super().readinto(buffer) or 0
        for offset in self._size_bytes:
            if start <= offset < start + count:
                memoryview(buffer)[offset - start] = 0xFF
        return count


class OpenEndedMp3(io.FileIO):
    """An MP3 file with no Xing header, made to look longer than it is.

    libsndfile guesses the length from the file's size and first frame, and stops there even if the
    bitrate varies and there is more. With a guess that is too long, it stops at the true end.
    """

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        padding = os.fstat(self.fileno()).st_size * MP3_BITRATE_RANGE if whence == os.SEEK_END else 0
        return super().seek(offset + padding, whence)

    def readinto(self, buffer: Any) -> int:
        # On opening, the decoder insists on reading the place at the end where a tag may be.
        seeks_tag = len(buffer) == ID3V1_BYTES and self.tell() > os.fstat(self.fileno()).st_size
        return ID3V1_BYTES if seeks_tag else super().readinto(buffer) or 0


def mended(path: Path, kind: str) -> io.FileIO | None:
    """Return a view of the file if it needs one. `kind` is libsndfile's name for its format."""
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        if kind == "MP3":
            file.seek(_id3v2_bytes(head))
            return None if re.search(rb"Xing|Info", file.read(64)) else OpenEndedMp3(path)
    empty_data = re.search(rb"data\0\0\0\0", head)
    if head.startswith(b"RIFF") and empty_data and int.from_bytes(head[4:8], "little") < empty_data.end():
        return OpenEndedWav(path, empty_data.end() - 4)
    return None


def _id3v2_bytes(head: bytes) -> int:
    if not head.startswith(b"ID3"):
        return 0
    return 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
