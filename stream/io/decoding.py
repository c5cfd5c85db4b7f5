"""Opens audio files through libsndfile, and catches the damage that it passes over in silence."""

import io
import re
from pathlib import Path

import soundfile

from stream.errors import StreamError
from stream.io.files import file_faults
from stream.io.mending import OpenEndedMp3, mended
from stream.io.native import muted_stderr

UNKNOWN_FRAMES = 2**63 - 1  # libsndfile's length for a FLAC file whose writer never went back to state it
# A recorder that cannot know the length yet states about 2 or 4 GB; if it is killed, that stays.
OPEN_ENDED_SIZES = (range(2**31 - 2**24, 2**31 + 2**8), range(2**32 - 2**8, 2**32))
LAST_FRAMES = 4096  # how near to the stated end a compressed file is probed

# libsndfile reports a short file only in its log.
SHORT_CHUNK = re.compile(r"^ *(?:data|SSND|riff|Data Size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
SHORT_RF64 = re.compile(r"'ds64' chunk of (\d+)")
SHORT_OGG = re.compile(r"lacks an end-of-stream bit.*Junk after the last page", re.DOTALL)

OTHER_KINDS = {
    rb"....ftyp|\xff[\xf0\xf1\xf8\xf9]": "is AAC or MP4, which cannot be read; convert it to WAV or FLAC",
    rb"MThd": "is a MIDI file; give it the ending .mid",
    rb"RIFF|riff|RF64|FORM|fLaC|OggS|ID3|\xff[\xe2-\xfb]": "is cut off or damaged; copy or export it again",
    rb"\Z": "is empty; record or export it again",
}


class Decoder(soundfile.SoundFile):  # type: ignore[misc]
    """A file that is read straight through."""

    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which is slow and fails where the length is unknown.
        return False

    @property
    def known_frames(self) -> int | None:
        return None if self.frames == UNKNOWN_FRAMES or isinstance(self.name, OpenEndedMp3) else self.frames

    def close(self) -> None:
        super().close()
        if isinstance(self.name, io.FileIO):
            self.name.close()


def open_audio(path: Path) -> Decoder:
    with file_faults("read", path), path.open("rb") as file:
        head = file.read(16)
    try:
        with muted_stderr():
            decoder = Decoder(path)
            if view := mended(path, decoder.format):
                decoder.close()
                return Decoder(view)
            return decoder
    except (soundfile.SoundFileError, TypeError):  # the second is soundfile's answer to the ending .raw
        faults = (fault for mark, fault in OTHER_KINDS.items() if re.match(mark, head, re.DOTALL))
        raise StreamError(f"{path} {next(faults, 'is not audio; use WAV, FLAC, Ogg or MP3')}") from None


def check_whole(decoder: Decoder, path: Path) -> None:
    """Refuse a file that holds less than it states, or nothing. This moves the decoder's position."""
    only_header_knows = decoder.format in ("FLAC", "MP3") and decoder.known_frames is not None
    if _log_shows_cut(decoder) or (only_header_knows and not _reaches_end(decoder)):
        raise StreamError(f"{path} is cut off before its end; copy or export it again")
    if not decoder.frames:
        raise StreamError(f"{path} holds no audio; record or export it again")


def _log_shows_cut(decoder: Decoder) -> bool:
    log = decoder.extra_info
    for stated, found in SHORT_CHUNK.findall(log):
        if int(stated) > int(found) + 1 and not any(int(stated) in sizes for sizes in OPEN_ENDED_SIZES):
            return True
    return bool(SHORT_OGG.search(log)) or any(int(n) > decoder.frames for n in SHORT_RF64.findall(log))


def _reaches_end(decoder: Decoder) -> bool:
    try:
        with muted_stderr():
            wanted = max(0, decoder.frames - LAST_FRAMES)
            return bool(decoder.seek(wanted) == wanted and len(decoder.read(1)))
    except soundfile.SoundFileError:
        return False
