"""Coping with C libraries that print."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

STDERR = 2


@contextmanager
def muted_stderr() -> Iterator[None]:
    """Discard what ALSA, JACK and mpg123 print. It mutes every thread, so it is for set-up only."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    saved = os.dup(STDERR)
    os.dup2(nowhere, STDERR)
    try:
        yield
    finally:
        os.dup2(saved, STDERR)
        os.close(saved)
        os.close(nowhere)
