"""Errors that say which node is to blame."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from stream.errors import StreamError

# Frames of these packages only pass a call on, so the fault lies further in.
CALLERS = ("stream.engine.", "stream.config.", "importlib", "contextlib")


class WiringError(StreamError):
    """A node is wired wrongly. `node` and `port` let a config point at the line."""

    def __init__(self, message: str, node: str, port: str = "") -> None:
        super().__init__(message)
        self.node, self.port = node, port


class NodeError(StreamError):
    """A node raised an exception, which is this one's cause. The message gives its file and line."""

    def __init__(self, name: str, error: BaseException) -> None:
        super().__init__(f"node {name!r} failed{_origin(error)}: {type(error).__name__}: {error}")
        self.__cause__ = error


def blame(name: str, error: Exception) -> Exception:
    """Return what to raise for a node's exception: itself if it is already meant for the user."""
    return error if isinstance(error, StreamError | BrokenPipeError) else NodeError(name, error)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise blame(name, error)  # noqa: B904 - NodeError sets its own cause


def _origin(error: BaseException) -> str:
    """Find the last line that ran in the node's own file, which says more than one in a library."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_globals.get("__name__", "").startswith(CALLERS)
    ]
    own = [f" at {file}:{line}" for file, line in places if file == places[0][0]]
    return own[-1] if own else ""
