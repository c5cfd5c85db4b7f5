"""What every file source and sink needs: one-line faults, and writing that leaves files whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stream.engine import Clock, Sink
from stream.engine.files import check_unused
from stream.errors import StreamError

REMAKEABLE = b"stream: made from files"
STAMPED_BYTES = 64  # how far into a file that is found


@contextmanager
def file_faults(doing: str, path: Path | str) -> Iterator[None]:
    """Put the system's complaint about a file in one line. A closed pipe is the caller's to judge."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StreamError(f"cannot {doing} {path}: {error.strerror or error}") from error


class OutputFile:
    """An unbuffered file, so that whatever was written outlives the process."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self._path = path
        self.size = 0
        with file_faults("write", path):
            self._file = path.open("wb" if overwrite else "xb", buffering=0)

    def append(self, data: bytes) -> None:
        """Add all of `data` or, if the disk is full, none of it."""
        try:
            self._write(data)
        except StreamError:
            with suppress(OSError):  # a device or a pipe cannot be cut back
                self._file.truncate(self.size)
                self._file.seek(self.size)
            raise
        self.size += len(data)

    def patch(self, offset: int, data: bytes) -> None:
        """Replace bytes that were written before."""
        with file_faults("write", self._path):
            self._file.seek(offset)
            self._write(data)
            self._file.seek(self.size)

    def close(self) -> None:
        with file_faults("write", self._path):
            self._file.close()

    def _write(self, data: bytes) -> None:
        left = memoryview(data)
        with file_faults("write", self._path):
            while left:
                left = left[self._file.write(left) :]


class Recorder(Sink):
    """A sink for a take, which cannot be made again and so replaces no file unless told to.

    One whose input comes from files can be made again. Set `remakeable`, and what it writes is
    stamped as such, so that the next recorder may replace it.
    """

    remakeable = False

    def __init__(self, path: Path | str, overwrite: bool = False) -> None:
        self.path, self.overwrite = Path(path), overwrite
        self.writes = [self.path]

    def check_path(self) -> None:
        """Refuse in `prepare`, before any other output of the run has been replaced."""
        with file_faults("write", self.path):
            if not self._may_replace():
                check_unused(self.path, "a take")

    def open(self, clock: Clock) -> None:
        self._file = OutputFile(self.path, self._may_replace())

    def finish(self, is_empty: bool) -> None:
        """Close the file. A run that never began leaves nothing in the way of the next attempt."""
        self._file.close()
        if is_empty and not self.overwrite:
            self.path.unlink(missing_ok=True)

    @property
    def stamp(self) -> bytes:
        return REMAKEABLE if self.remakeable else b""

    def _may_replace(self) -> bool:
        if self.overwrite or not self.path.is_file():
            return self.overwrite
        with file_faults("read", self.path), self.path.open("rb") as file:
            return REMAKEABLE in file.read(STAMPED_BYTES)
