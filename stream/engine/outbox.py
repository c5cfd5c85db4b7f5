"""Keeps a slow or failing sink from stopping a live run."""

import threading
from collections import deque

from stream.engine.engine import NodeError
from stream.engine.nodes import Sink
from stream.engine.streams import Block, Span
from stream.errors import StreamError

MAX_BEHIND_S = 120.0  # a sink further behind than this is given up, which bounds memory
IDLE_WAKE_S = 0.05  # frames and empty spans wait this long at most; events go at once
STUCK_S = 5.0  # at the end, a sink that takes no block for this long is left behind


class Outbox:
    """Stands in for a sink in a live run: the music goes on when the sink fails.

    A sink that may block is fed, and closed, on a thread of its own.
    """

    def __init__(self, name: str, sink: Sink) -> None:
        self.error: BaseException | None = None
        self._name, self._sink = name, sink
        self._waiting: deque[tuple[Span, tuple[Block, ...]]] = deque()
        self._fed_s = 0.0
        self._wake = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._work, name=f"sink {name}", daemon=True)
        if sink.may_block:
            self._thread.start()

    def process(self, span: Span, *blocks: Block) -> None:
        if self.error:
            return
        if not self._sink.may_block:
            self._feed(span, blocks)
        elif span.end_s - self._fed_s > MAX_BEHIND_S:
            self._give_up(StreamError(f"output {self._name!r} fell more than {MAX_BEHIND_S:.0f} s behind"))
        else:
            self._waiting.append((span, blocks))
            if any(isinstance(block, list) and block for block in blocks):
                self._wake.set()

    def close(self) -> None:
        """Let the sink take what is waiting, then close it."""
        if not self._sink.may_block:
            self._close_sink()
            return
        self._closing = True
        self._wake.set()
        while self._thread.is_alive():
            left = len(self._waiting)
            self._thread.join(STUCK_S)
            if self._thread.is_alive() and len(self._waiting) == left:
                self._give_up(StreamError(f"output {self._name!r} is stuck, and may be incomplete"))
                return

    def _work(self) -> None:
        while not self._closing or self._waiting:
            if self._waiting:
                self._feed(*self._waiting.popleft())
            else:
                self._wake.wait(IDLE_WAKE_S)
                self._wake.clear()
        self._close_sink()

    def _feed(self, span: Span, blocks: tuple[Block, ...]) -> None:
        try:
            self._sink.process(span, *blocks)
        except Exception as error:
            self._give_up(error)
            self._waiting.clear()
        self._fed_s = span.end_s

    def _close_sink(self) -> None:
        try:
            self._sink.close()
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        if self.error is None:
            known = isinstance(error, StreamError | BrokenPipeError)
            self.error = error if known else NodeError(self._name, error)
