"""Runs a graph from its own sources to its own sinks, as fast as it can or in wall time."""

import gc
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from stream.engine.clock import Clock
from stream.engine.engine import Engine
from stream.engine.graph import Graph
from stream.engine.nodes import Input, Sink, Source
from stream.engine.outbox import Outbox
from stream.engine.streams import Span
from stream.engine.timing import Timing
from stream.errors import StreamError

FILE_BLOCK_S = 1.0  # long enough to hide the cost of a block, short enough to stop promptly
PACED_BLOCK_S = 0.002  # a file played in wall time goes out no more than this late
CATCH_UP_BLOCK_S = 0.25  # a backlog is worked off in blocks of this length
MAX_BACKLOG_S = 2.0  # past this, a backlog that keeps growing is dropped
GROWING_BLOCKS = 3  # one stall makes it grow once; growing this often in a row is overload
SWITCH_INTERVAL_S = 0.0005  # how long another Python thread may keep the engine waiting

log = logging.getLogger(__name__)

Progress = Callable[[float, float | None], None]  # seconds done, and in all if known


@dataclass(frozen=True)
class Report:
    """How a run went."""

    duration_s: float  # on the graph's clock
    nodes: dict[str, Timing]
    total: Timing
    dropped_s: float  # audio that operators never saw, because of overload
    stopped_by: signal.Signals | None


def run(
    graph: Graph,
    *,
    realtime: bool = False,
    duration_s: float | None = None,
    stop: threading.Event | None = None,
    progress: Progress | None = None,
) -> Report:
    """Run until the first source ends, `duration_s` passes, `stop` is set, or SIGINT or SIGTERM comes.

    Files run as fast as they can, unless `realtime` is true or a source or sink is live. However
    the run ends, operators are flushed and sinks are closed.
    """
    return _Run(Engine(graph), realtime, stop or threading.Event()).complete(duration_s, progress)


class _Run:
    def __init__(self, engine: Engine, realtime: bool, stop: threading.Event) -> None:
        self.engine, self.stop = engine, stop
        self.sources = {s.name: s.node for s in engine.stages if isinstance(s.node, Source)}
        self.sinks = {s.name: s.node for s in engine.stages if isinstance(s.node, Sink)}
        self.leader = next(iter(self.sources.values()))
        self.live = realtime or any(node.live for node in (*self.sources.values(), *self.sinks.values()))
        self.clock = Clock()
        self.outboxes: list[Outbox] = []
        self.failures_told = 0
        self.stopped_by: signal.Signals | None = None
        self.dropped_s = 0.0
        self.backlog_s, self.growing_blocks = 0.0, 0
        for name, source in self.sources.items():
            if isinstance(source, Input):
                raise StreamError(f"source {name!r} takes pushed input; use Engine.push instead of run")

    def complete(self, duration_s: float | None, progress: Progress | None) -> Report:
        with self._signals_caught(), ExitStack() as stack:
            self._open(stack)
            try:
                self._pump(float("inf") if duration_s is None else duration_s, progress)
            except BaseException:
                with suppress(Exception):  # the first fault is the one to report
                    self.engine.flush()
                raise
            self.engine.flush()
        for outbox in self.outboxes:
            if outbox.error:
                raise outbox.error
        watch = self.engine.stopwatch
        return Report(self.engine.time_s, watch.by_node(), watch.total(), self.dropped_s, self.stopped_by)

    def _open(self, stack: ExitStack) -> None:
        for source in self.sources.values():
            source.open(self.clock)
            stack.callback(source.close)
        # Files come last, so that a misspelt port costs no earlier result.
        for name, sink in sorted(self.sinks.items(), key=lambda item: bool(item[1].writes)):
            sink.open(self.clock)
            if self.live:
                self.outboxes.append(outbox := Outbox(name, sink))
                self.engine.divert(name, outbox.process)
            stack.callback(outbox.close if self.live else sink.close)
        if self.live:
            stack.enter_context(_quiet_interpreter())
        self.clock.restart()
        for source in self.sources.values():
            source.start()

    def _pump(self, limit_s: float, progress: Progress | None) -> None:
        engine = self.engine
        while not self.stop.is_set() and engine.time_s < limit_s and self._has_outlet():
            ready_s = self._await_input()
            if ready_s is None:
                return
            overloaded = self.leader.live and self._overloaded(ready_s - engine.time_s)
            if self.live and not overloaded:
                ready_s = min(ready_s, engine.time_s + CATCH_UP_BLOCK_S)
            span = Span(engine.time_s, min(ready_s, limit_s))
            engine.advance(
                span, {name: source.read(span) for name, source in self.sources.items()}, overloaded
            )
            if progress:
                progress(span.end_s, self.leader.duration_s)

    def _await_input(self) -> float | None:
        time_s = self.engine.time_s
        if not self.live:
            return self.leader.wait(time_s + FILE_BLOCK_S)
        if not self.leader.live:
            time.sleep(max(0.0, time_s + PACED_BLOCK_S - self.clock.now_s()))
        return self.leader.wait(max(time_s, self.clock.now_s()))

    def _overloaded(self, backlog_s: float) -> bool:
        growing = backlog_s > max(MAX_BACKLOG_S, self.backlog_s)
        self.backlog_s, self.growing_blocks = backlog_s, self.growing_blocks + 1 if growing else 0
        if self.growing_blocks < GROWING_BLOCKS:
            return False
        log.warning(
            "the graph cannot keep up: it skipped %.1f s from %.1f s on", backlog_s, self.engine.time_s
        )
        self.dropped_s += backlog_s
        return True

    def _has_outlet(self) -> bool:
        """Tell of sinks that failed, and return whether it is worth going on."""
        errors = [outbox.error for outbox in self.outboxes if outbox.error]
        if errors and len(errors) == len(self.outboxes):
            return False
        if len(errors) > self.failures_told:
            self.failures_told = len(errors)
            log.warning("going on without an output: %s", "; ".join(map(str, errors)))
        return True

    @contextmanager
    def _signals_caught(self) -> Iterator[None]:
        """Turn Ctrl-C into a stop between blocks. A second one acts as usual, in case a node hangs."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, handler)

        def request_stop(number: int, _frame: object) -> None:
            self.stopped_by = signal.Signals(number)
            self.stop.set()
            restore()

        before = {number: signal.getsignal(number) for number in numbers}
        for number in numbers:
            signal.signal(number, request_stop)
        try:
            yield
        finally:
            restore()


@contextmanager
def _quiet_interpreter() -> Iterator[None]:
    """Keep the collector and other Python threads from pausing the engine for long."""
    switch_interval_s = sys.getswitchinterval()
    gc.freeze()
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    try:
        yield
    finally:
        sys.setswitchinterval(switch_interval_s)
        gc.unfreeze()
