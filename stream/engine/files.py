"""Keeps a run from writing over its inputs, or over earlier results when it cannot start."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path

from stream.errors import StreamError


def check_files(reads: Iterable[Path], writes: Iterable[Path]) -> None:
    taken = {_identity(path): "an input" for path in reads}
    for path in writes:
        if use := taken.get(_identity(path)):
            raise StreamError(f"{path} is already {use} of this run; write to another file")
        taken[_identity(path)] = "an output"
        if fault := _why_unwritable(path):
            raise StreamError(f"cannot write {path}: {os.strerror(fault)}")


def check_unused(path: Path, may_hold: str) -> None:
    """Refuse to replace a file whose content could not be made again."""
    if path.exists():
        raise StreamError(
            f"{path} exists and may hold {may_hold}; choose another name, or the overwrite option"
        )


def _identity(path: Path) -> object:
    """Return something that is equal for any two names of one file, links included."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _why_unwritable(path: Path) -> int | None:
    """Foresee what opening would say, since by then the run's other outputs would have been emptied."""
    if not os.access(path, os.F_OK):
        if not os.access(path.parent, os.F_OK):
            return errno.ENOENT
        return None if os.access(path.parent, os.W_OK) else errno.EACCES
    if path.is_dir():
        return errno.EISDIR
    return None if os.access(path, os.W_OK) else errno.EACCES
