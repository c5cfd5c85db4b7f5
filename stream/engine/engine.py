"""Carries blocks through a built graph. It has no thread, and never looks at the wall clock's time."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from time import perf_counter_ns
from typing import Any

import numpy as np

from stream.engine.delay import Delay
from stream.engine.graph import Graph, Stage
from stream.engine.nodes import Operator, Sink, Source
from stream.engine.streams import Block, Event, Format, Frames, Span, empty_block, event_time, split_block
from stream.engine.timing import Stopwatch
from stream.errors import StreamError

Blocks = dict[str, Block]  # by the name of the node that gave them


class NodeError(StreamError):
    """A node raised an exception, which is this one's cause."""

    def __init__(self, name: str, error: BaseException) -> None:
        super().__init__(f"node {name!r} failed: {type(error).__name__}: {error}")


@dataclass(slots=True)
class _Step:
    name: str
    call: Callable[..., Block]
    feeds: tuple[tuple[str, ...], ...]
    row: int  # of the stopwatch
    is_sink: bool = False


class Engine:
    """A prepared graph that takes input from the caller and hands back every node's output.

    >>> from stream.engine import Control, Delay, Input
    >>> graph = Graph()
    >>> _ = graph.add("later", Delay(0.5), graph.add("keys", Input(Control)))
    >>> Engine(graph).push({"keys": [Control(1.0, "pause")]}, until_s=2.0)["later"]
    [Control(time=1.5, action='pause', measure=None)]
    """

    def __init__(self, graph: Graph) -> None:
        self.stages = graph.build()
        self.sources: dict[str, Format] = {
            stage.name: stage.carries
            for stage in self.stages
            if isinstance(stage.node, Source) and stage.carries
        }
        self._working = [stage for stage in self.stages if not isinstance(stage.node, Source)]
        self._steps = self._plan()
        # What enters a loop's delay during a block must not be due until a later one.
        self._longest_block_s = min(
            (s.node.latency_s / 2 for s in self.stages if s.closes_loop), default=math.inf
        )
        self._budget_s = graph.compute_budget_s
        self._rewind()

    def push(self, blocks: Mapping[str, Any], until_s: float | None = None) -> Blocks:
        """Feed the named sources, and move the clock on to the end of their blocks or to `until_s`."""
        checked = {name: empty_block(carried) for name, carried in self.sources.items()}
        for name, block in blocks.items():
            if name not in self.sources:
                raise StreamError(f"the graph has no source {name!r}; it has {', '.join(self.sources)}")
            checked[name] = _conform(name, block, self.sources[name])
        span = Span(self.time_s, self._end_of(checked) if until_s is None else until_s)
        if not span.start_s <= span.end_s < math.inf:
            raise StreamError(f"the clock is at {span.start_s} s and cannot move to {span.end_s} s")
        for name, block in checked.items():
            _check_fit(name, block, self.sources[name], span)
        return self.advance(span, checked)

    def advance(self, span: Span, blocks: Blocks, drop_frames: bool = False) -> Blocks:
        """Run one span, given a well-formed block for every source, and return every node's output.

        With `drop_frames`, to catch up, operators see time pass but get none of the sources' frames.
        Sinks, such as a recorder, still do.
        """
        if span.end_s - span.start_s <= self._longest_block_s:
            return self._advance_once(span, blocks, drop_frames)
        pieces = []
        for end_s in _cuts(span, self._longest_block_s):
            piece = {}
            for name, carried in self.sources.items():
                piece[name], blocks[name] = split_block(blocks[name], carried, span, end_s)
            pieces.append(self._advance_once(Span(self.time_s, end_s), piece, drop_frames))
        return {stage.name: _join([piece[stage.name] for piece in pieces], stage) for stage in self.stages}

    def flush(self) -> Blocks:
        """End the input: let every operator give what it held back, and pass that downstream."""
        span = Span(self.time_s, self.time_s)
        blocks = {name: empty_block(carried) for name, carried in self.sources.items()}
        for stage, step in zip(self._working, self._steps, strict=False):
            self._run([step], span, blocks)
            if isinstance(stage.node, Operator) and (held := stage.node.flush(self.time_s)):
                blocks[stage.name] = blocks[stage.name] + held
        return blocks

    def reset(self) -> None:
        """Put the clock back to zero and every operator back to its first state."""
        for stage in self._working:
            if isinstance(stage.node, Operator):
                stage.node.reset()
        self._rewind()

    def divert(self, sink: str, process: Callable[..., None]) -> None:
        """Send a sink's blocks somewhere else, such as to the thread that feeds it."""
        next(step for step in self._steps if step.name == sink).call = process

    def _rewind(self) -> None:
        self.time_s = 0.0
        self.stopwatch = Stopwatch([stage.name for stage in self._working], self._budget_s)

    def _plan(self) -> list[_Step]:
        steps, loop_ends = [], []
        for row, stage in enumerate(self._working):
            node = stage.node
            assert isinstance(node, Operator | Sink)
            if stage.closes_loop and isinstance(node, Delay):
                steps.append(_Step(stage.name, node.release, (), row))
                loop_ends.append(_Step(stage.name, node.accept, stage.feeds, row))
            else:
                steps.append(_Step(stage.name, node.process, stage.feeds, row, isinstance(node, Sink)))
        return steps + loop_ends

    def _run(self, steps: Iterable[_Step], span: Span, blocks: Blocks) -> None:
        spent_ns = self.stopwatch.spent_ns
        before_ns = perf_counter_ns()
        for step in steps:
            inputs = [blocks[feeds[0]] if len(feeds) == 1 else _merge(blocks, feeds) for feeds in step.feeds]
            try:
                blocks.setdefault(step.name, step.call(span, *inputs))
            except (StreamError, BrokenPipeError):
                raise
            except Exception as error:
                raise NodeError(step.name, error) from error
            after_ns = perf_counter_ns()
            spent_ns[step.row] += after_ns - before_ns
            before_ns = after_ns

    def _advance_once(self, span: Span, blocks: Blocks, drop_frames: bool) -> Blocks:
        if drop_frames:
            kept = blocks
            blocks = kept | {name: c.empty() for name, c in self.sources.items() if isinstance(c, Frames)}
            self._run([step for step in self._steps if not step.is_sink], span, blocks)
            blocks |= kept
            self._run([step for step in self._steps if step.is_sink], span, blocks)
        else:
            self._run(self._steps, span, blocks)
        self.time_s = span.end_s
        self.stopwatch.advance(span.end_s)
        return blocks

    def _end_of(self, blocks: Blocks) -> float:
        for name, carried in self.sources.items():
            if isinstance(carried, Frames) and len(blocks[name]):
                return carried.seconds(carried.count(self.time_s) + len(blocks[name]))
        return max((block[-1].time for block in blocks.values() if len(block)), default=self.time_s)


def _cuts(span: Span, longest_s: float) -> list[float]:
    count = math.ceil((span.end_s - span.start_s) / longest_s)
    return [span.start_s + piece * longest_s for piece in range(1, count)] + [span.end_s]


def _merge(blocks: Blocks, feeds: tuple[str, ...]) -> list[Event]:
    return sorted([event for name in feeds for event in blocks[name]], key=event_time) if feeds else []


def _join(pieces: list[Block], stage: Stage) -> Block:
    if stage.carries is None:
        return None
    if isinstance(stage.carries, Frames):
        return np.concatenate(pieces)
    return [event for piece in pieces for event in piece]


def _conform(name: str, block: Any, carried: Format) -> Block:
    """Turn a caller's block into the one layout that kernels are compiled for, in memory of its own."""
    if not isinstance(carried, Frames):
        events = list(block)
        if not all(isinstance(event, carried) for event in events):
            raise StreamError(f"source {name!r} takes a list of {carried.__name__} events")
        return events
    frames = np.array(block, np.float32, order="C", ndmin=1)
    if frames.ndim == 1 and carried.width == 1:
        return frames[:, None]
    if frames.ndim != 2 or frames.shape[1] != carried.width:
        raise StreamError(f"source {name!r} takes blocks of shape (n, {carried.width}), not {frames.shape}")
    return frames


def _check_fit(name: str, block: Block, carried: Format, span: Span) -> None:
    if isinstance(carried, Frames):
        due = carried.count(span.end_s) - carried.count(span.start_s)
        if len(block) != due:
            raise StreamError(f"source {name!r} needs {due} frames to reach {span.end_s} s, not {len(block)}")
        return
    times = [span.start_s, *map(event_time, block), span.end_s]
    if not all(earlier <= later for earlier, later in pairwise(times)):
        raise StreamError(f"events for {name!r} must be in time order, from {span.start_s} to {span.end_s} s")
