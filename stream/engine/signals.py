"""Turns Ctrl-C and its like into a request to stop between blocks."""

import signal
import threading
import time
from typing import Any, Self

# `timeout` and launchers that forward signals deliver one request twice, moments apart.
SAME_REQUEST_S = 0.5


class StopSignals:
    """While entered, a signal sets `stop`. A later one raises KeyboardInterrupt, in case a node hangs."""

    def __init__(self, stop: threading.Event) -> None:
        self.caught: signal.Signals | None = None
        self._stop = stop
        self._caught_at_s = 0.0
        self._before: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._before = {number: signal.signal(number, self._handle) for number in _stopping_signals()}
        return self

    def __exit__(self, *_exception: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def _handle(self, number: int, _frame: object) -> None:
        if self.caught is None:
            self.caught, self._caught_at_s = signal.Signals(number), time.monotonic()
            self._stop.set()
        elif time.monotonic() - self._caught_at_s > SAME_REQUEST_S:
            raise KeyboardInterrupt


def _stopping_signals() -> list[signal.Signals]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Closing the terminal must silence the instrument too, unless `nohup` says to play on.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        numbers.append(signal.SIGHUP)
    return numbers
