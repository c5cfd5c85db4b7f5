"""Keeps a slow or failing sink from stopping a live run."""

import threading
from collections import deque

from stream.engine.faults import blame
from stream.engine.nodes import Sink
from stream.engine.streams import Block, Span
from stream.errors import StreamError

MAX_BEHIND_S = 120.0  # a sink further behind than this is given up, which bounds memory
LONGEST_BLOCK_S = 1.0  # a block counts for no more: a long one is the engine's stall, not the sink's
IDLE_WAKE_S = 0.05  # frames and empty spans wait this long at most; events go at once
STUCK_S = 5.0  # at the end, a sink that takes no block for this long is left behind


class Outbox:
    """Stands in for a sink in a live run: the music goes on when the sink fails.

    A sink that may block is fed, and closed, on a thread of its own.
    """

    def __init__(self, name: str, sink: Sink) -> None:
        self.error: Exception | None = None
        self._name, self._sink = name, sink
        self._waiting: deque[tuple[Span, tuple[Block, ...]]] = deque()
        self._given_s = self._taken_s = 0.0  # each is written by one thread only
        self._failed = False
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
        elif self._given_s - self._taken_s > MAX_BEHIND_S:
            self._give_up(StreamError(f"output {self._name!r} fell more than {MAX_BEHIND_S:.0f} s behind"))
        else:
            self._given_s += _length_s(span)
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
        self._taken_s += _length_s(span)
        try:
            if not self._failed:
                self._sink.process(span, *blocks)
        except Exception as error:
            self._failed = True
            self._give_up(error)

    def _close_sink(self) -> None:
        try:
            self._sink.close()
        except Exception as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        self.error = self.error or blame(self._name, error)


def _length_s(span: Span) -> float:
    return min(span.end_s - span.start_s, LONGEST_BLOCK_S)
