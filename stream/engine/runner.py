"""Runs a graph from its own sources to its own sinks, as fast as it can or in wall time."""

import gc
import logging
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count

from stream.engine.clock import Clock
from stream.engine.engine import Engine
from stream.engine.faults import blame, blaming
from stream.engine.graph import Graph
from stream.engine.nodes import Endpoint, Input, Operator, Sink, Source
from stream.engine.outbox import Outbox
from stream.engine.signals import StopSignals
from stream.engine.streams import Frames, Span, silent_block
from stream.engine.timing import Timing
from stream.errors import StreamError

FILE_BLOCK_S = 1.0  # long enough to hide the cost of a block, short enough to stop promptly
PACED_BLOCK_S = 0.002  # a file played in wall time goes out no more than this late
PLAY_OUT_BLOCK_S = 0.005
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
    block_s: float = FILE_BLOCK_S,
) -> Report:
    """Run until the first source ends, `duration_s` passes, `stop` is set, or SIGINT or SIGTERM comes.

    Files run as fast as they can, in blocks of `block_s`, unless `realtime` is true or a source or
    sink is live. However the run ends, operators are flushed and sinks are closed.
    """
    limit_s = math.inf if duration_s is None else duration_s
    if not limit_s > 0:
        raise StreamError(f"the duration must be more than 0 seconds, not {duration_s}")
    if not block_s > 0:
        raise StreamError(f"a block must be longer than 0 seconds, not {block_s}")
    live = realtime or is_live(graph)
    return _Run(Engine(graph), live, limit_s, block_s, stop or threading.Event()).complete(progress)


def is_live(graph: Graph, role: type[Endpoint] = Endpoint) -> bool:
    """Return whether any of a graph's sources and sinks, or just those in one role, keeps wall time."""
    return any(isinstance(node, role) and node.live for node in graph.nodes.values())


class _Run:
    def __init__(
        self, engine: Engine, live: bool, limit_s: float, block_s: float, stop: threading.Event
    ) -> None:
        self.engine, self.live, self.limit_s, self.stop = engine, live, limit_s, stop
        self.sources = {s.name: s.node for s in engine.stages if isinstance(s.node, Source)}
        self.sinks = {s.name: s.node for s in engine.stages if isinstance(s.node, Sink)}
        self.leader_name, self.leader = next(iter(self.sources.items()))
        self.can_drop = self.leader.live and any(isinstance(c, Frames) for c in engine.sources.values())
        self.file_block_ends_s = (round(number * block_s, 9) for number in count(1))
        self.clock = Clock()
        self.outboxes: list[Outbox] = []
        self.faults: list[Exception] = []  # the first is the one to report: the rest follow from it
        self.failures_told = 0
        self.dropped_s = 0.0
        self.backlog_s, self.growing_blocks = 0.0, 0
        for name, source in self.sources.items():
            if isinstance(source, Input):
                raise StreamError(f"source {name!r} takes pushed input; use Engine.push instead of run")

    def complete(self, progress: Progress | None) -> Report:
        # Left in reverse: the instrument falls silent before any file is waited for.
        with StopSignals(self.stop) as signals, ExitStack() as others, ExitStack() as ports:
            self._open(ports, others)
            ports.callback(self._attempt, "", self.engine.flush)
            try:
                self._pump(progress)
            except Exception as error:
                self.faults.append(error)
        if faults := self.faults + [outbox.error for outbox in self.outboxes if outbox.error]:
            raise faults[0]
        watch = self.engine.stopwatch
        return Report(self.engine.time_s, watch.by_node(), watch.total(), self.dropped_s, signals.caught)

    def _open(self, ports: ExitStack, others: ExitStack) -> None:
        for name, source in self.sources.items():
            with blaming(name):
                source.open(self.clock)
            others.callback(self._attempt, name, source.close)
        # Files come last, so that a misspelt port costs no earlier result.
        for name, sink in sorted(self.sinks.items(), key=lambda item: bool(item[1].writes)):
            self._open_sink(name, sink, ports if sink.live else others)
        if self.live:
            others.enter_context(_quiet_interpreter())
        self.clock.restart()
        for name, source in self.sources.items():
            with blaming(name):
                source.start()

    def _open_sink(self, name: str, sink: Sink, stack: ExitStack) -> None:
        with blaming(name):
            sink.open(self.clock)
        if self.live:
            self.outboxes.append(outbox := Outbox(name, sink))
            self.engine.divert(name, outbox.process)
        stack.callback(self._attempt, name, outbox.close if self.live else sink.close)

    def _attempt(self, name: str, ending: Callable[[], object]) -> None:
        try:
            ending()
        except Exception as error:
            self.faults.append(blame(name, error))

    def _pump(self, progress: Progress | None) -> None:
        total_s = min(self.leader.duration_s or math.inf, self.limit_s)
        while self.engine.time_s < self.limit_s and self._has_outlet():
            stopping = self.stop.is_set()
            if stopping and not self.leader.live:
                return
            if (ready_s := self._await_input()) is None:
                self._play_out()
                return
            backlog_s = ready_s - self.engine.time_s
            if stopping:  # what a device has captured so far still belongs in the recording
                self._advance(ready_s, drop_frames=self.can_drop and backlog_s > MAX_BACKLOG_S)
                return
            if self.can_drop and self._overloaded(backlog_s):
                self._advance(ready_s, drop_frames=True)
            else:
                self._advance(min(ready_s, self.engine.time_s + CATCH_UP_BLOCK_S) if self.live else ready_s)
            if progress:
                progress(self.engine.time_s, total_s if total_s < math.inf else None)

    def _play_out(self) -> None:
        """Go on in silence after the input has ended, as for a postlude, until operators have finished."""
        engine = self.engine
        operators = [stage.node for stage in engine.stages if isinstance(stage.node, Operator)]
        while any(node.unfinished for node in operators) and engine.time_s < self.limit_s:
            end_s = min(engine.time_s + PLAY_OUT_BLOCK_S, self.limit_s)
            if self.stop.wait(end_s - self.clock.now_s() if self.live else 0) or not self._has_outlet():
                return
            self._advance(end_s, ended=self.leader_name)  # the other sources may still say "pause"

    def _await_input(self) -> float | None:
        time_s = self.engine.time_s
        if self.live and not self.leader.live:
            time.sleep(max(0.0, time_s + PACED_BLOCK_S - self.clock.now_s()))
        until_s = max(time_s, self.clock.now_s() if self.live else next(self.file_block_ends_s))
        try:
            ready_s = self.leader.wait(until_s)
        except Exception as error:
            raise blame(self.leader_name, error)  # noqa: B904
        return None if ready_s is None else min(max(ready_s, time_s), self.limit_s)

    def _advance(self, end_s: float, drop_frames: bool = False, ended: str | None = None) -> None:
        span = Span(self.engine.time_s, end_s)
        if drop_frames:
            gap_s = span.end_s - span.start_s
            log.warning("the graph cannot keep up: it skipped %.1f s from %.1f s on", gap_s, span.start_s)
            self.dropped_s += gap_s
        blocks = {}
        for name, source in self.sources.items():
            try:
                blocks[name] = (
                    silent_block(self.engine.sources[name], span) if name == ended else source.read(span)
                )
            except Exception as error:
                raise blame(name, error)  # noqa: B904
        self.engine.advance(span, blocks, drop_frames)

    def _overloaded(self, backlog_s: float) -> bool:
        growing = backlog_s > max(MAX_BACKLOG_S, self.backlog_s)
        self.backlog_s, self.growing_blocks = backlog_s, self.growing_blocks + 1 if growing else 0
        return self.growing_blocks >= GROWING_BLOCKS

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
