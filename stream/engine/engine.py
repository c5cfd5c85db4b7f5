"""Carries blocks through a built graph. It has no thread, and never looks at the wall clock's time."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter_ns
from typing import Any

from stream.engine.delay import Delay
from stream.engine.faults import blame, blaming
from stream.engine.graph import Graph, Stage
from stream.engine.loops import Loops
from stream.engine.nodes import Operator, Sink, Source
from stream.engine.pushed import check_fit, conform
from stream.engine.streams import (
    Block,
    Event,
    Format,
    Frames,
    Span,
    empty_block,
    event_time,
)
from stream.engine.timing import Stopwatch
from stream.errors import StreamError, suggest

Blocks = dict[str, Block]  # by the name of the node that gave them


@dataclass(slots=True, eq=False)
class _Step:
    """One call in a block's round, with what the inner loop needs worked out beforehand."""

    stage: Stage
    row: int  # of the stopwatch
    call: Callable[..., Block]
    feeds: tuple[tuple[str, ...], ...]
    carries: Format | None
    only_feed: str | None = field(init=False)  # most nodes have one, and that case is kept quick
    block_type: type | None = None

    def __post_init__(self) -> None:
        self.only_feed = self.feeds[0][0] if [len(feeds) for feeds in self.feeds] == [1] else None
        if self.carries:
            self.block_type = type(empty_block(self.carries))


class Engine:
    """A prepared graph that takes input from the caller and hands back every node's output.

    When a node raises, the block still goes round with nothing from that node, so that the others
    lose no note-off and no recorded sound. Then the first error is raised.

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
        self._loops = Loops(self.stages)
        self._steps = _plan(self._working)
        self._before, self._looped, self._after = _phases(self._steps, self._loops)
        self._budget_s = graph.compute_budget_s
        self._fault: Exception | None = None  # the first of this block's, raised once it has gone round
        self.reset()  # the graph may have run before

    def push(self, blocks: Mapping[str, Any], until_s: float | None = None) -> Blocks:
        """Feed the named sources, and move the clock on to the end of their blocks or to `until_s`."""
        checked = {}
        for name, block in blocks.items():
            if name not in self.sources:
                raise StreamError(f"the graph has no source {name!r}; {suggest(name, self.sources)}")
            checked[name] = conform(name, block, self.sources[name])
        span = Span(self.time_s, self._end_of(checked) if until_s is None else until_s)
        if not span.start_s <= span.end_s < math.inf:
            raise StreamError(f"the clock is at {span.start_s} s and cannot move to {span.end_s} s")
        for name, carried in self.sources.items():
            if name not in checked:
                checked[name] = empty_block(carried)
            check_fit(name, checked[name], carried, span)
        return self.advance(span, checked)

    def advance(self, span: Span, blocks: Blocks, drop_frames: bool = False) -> Blocks:
        """Run one span, given a well-formed block for every source, and return every node's output.

        With `drop_frames`, to catch up, operators see time pass but get none of the sources' frames.
        Sinks, such as a recorder, still do.
        """
        blocks = blocks.copy()
        if drop_frames:
            self._catch_up(span, blocks)
            self.stopwatch.skip(span.end_s)
        else:
            self._go_round(span, blocks, self._after)
            self.stopwatch.advance(span.end_s)
        self.time_s = span.end_s
        if self._fault:
            raise self._take_fault()
        return blocks

    def flush(self) -> Blocks:
        """End the input: let every operator give what it held back, and pass that downstream."""
        span = Span(self.time_s, self.time_s)
        blocks = {name: empty_block(carried) for name, carried in self.sources.items()}
        for step in self._steps:
            self._run([step], span, blocks)
            if isinstance(node := step.stage.node, Operator):
                try:
                    if held := node.flush(self.time_s):
                        blocks[step.stage.name] = blocks[step.stage.name] + held
                except Exception as error:
                    self._fault = self._fault or blame(step.stage.name, error)
        if self._fault:
            raise self._take_fault()
        return blocks

    def reset(self) -> None:
        """Put the clock back to zero and every operator back to its first state."""
        for stage in self._working:
            if isinstance(stage.node, Operator):
                with blaming(stage.name):
                    stage.node.reset()
        self.time_s = 0.0
        self.stopwatch: Stopwatch = Stopwatch([stage.name for stage in self._working], self._budget_s)
        self._fault = None

    def divert(self, sink: str, process: Callable[..., None]) -> None:
        """Send a sink's blocks somewhere else, such as to the thread that feeds it."""
        next(step for step in self._steps if step.stage.name == sink).call = process

    def _run(self, steps: Iterable[_Step], span: Span, blocks: Blocks) -> None:
        spent_ns = self.stopwatch.spent_ns
        before_ns = perf_counter_ns()
        for step in steps:
            try:
                if step.only_feed:
                    block = step.call(span, blocks[step.only_feed])
                else:
                    block = step.call(span, *[_gather(blocks, feeds) for feeds in step.feeds])
                if step.block_type:
                    if not isinstance(block, step.block_type):
                        raise TypeError(f"process returned {block!r:.40}, not a {step.block_type.__name__}")
                    blocks[step.stage.name] = block
            except Exception as error:
                self._fault = self._fault or blame(step.stage.name, error)
                if step.carries:
                    blocks[step.stage.name] = empty_block(step.carries)
            after_ns = perf_counter_ns()
            spent_ns[step.row] += after_ns - before_ns
            before_ns = after_ns

    def _go_round(self, span: Span, blocks: Blocks, after: list[_Step]) -> None:
        if self._looped:
            self._run(self._before, span, blocks)
            self._loops.run(span, blocks, partial(self._run, self._looped))
        self._run(after, span, blocks)

    def _catch_up(self, span: Span, blocks: Blocks) -> None:
        kept = blocks.copy()
        blocks |= {name: c.empty() for name, c in self.sources.items() if isinstance(c, Frames)}
        self._go_round(span, blocks, [step for step in self._after if not isinstance(step.stage.node, Sink)])
        blocks |= kept
        self._run([step for step in self._after if isinstance(step.stage.node, Sink)], span, blocks)

    def _end_of(self, blocks: Blocks) -> float:
        for name, block in blocks.items():
            if isinstance(carried := self.sources[name], Frames) and len(block):
                return carried.seconds(carried.count(self.time_s) + len(block))
        return max((block[-1].time for block in blocks.values() if len(block)), default=self.time_s)

    def _take_fault(self) -> Exception:
        assert self._fault
        fault, self._fault = self._fault, None
        return fault


def _plan(stages: list[Stage]) -> list[_Step]:
    """Give each stage a step. A loop's delay gets two: one before the loop's nodes, and one after."""
    steps, loop_ends = [], []
    for row, stage in enumerate(stages):
        node = stage.node
        assert isinstance(node, Operator | Sink)
        if stage.closes_loop and isinstance(node, Delay):
            steps.append(_Step(stage, row, node.release, (), stage.carries))
            loop_ends.append(_Step(stage, row, node.accept, stage.feeds, None))
        else:
            steps.append(_Step(stage, row, node.process, stage.feeds, stage.carries))
    needed = {name for step in loop_ends for name in (step.stage.name, *step.feeds[0])}
    after = max((row + 1 for row, stage in enumerate(stages) if stage.name in needed), default=0)
    return steps[:after] + loop_ends + steps[after:]


def _phases(steps: list[_Step], loops: Loops) -> tuple[list[_Step], list[_Step], list[_Step]]:
    """Split a round into the steps before the loops, in them, and after them."""
    looped = [step for step in steps if step.stage.name in loops.members]
    end = steps.index(looped[-1]) + 1 if looped else 0
    return [step for step in steps[:end] if step.stage.name not in loops.members], looped, steps[end:]


def _gather(blocks: Blocks, feeds: tuple[str, ...]) -> Block:
    """Return what one port is fed. Events at the same time keep the order in which feeds are listed."""
    if len(feeds) == 1:
        return blocks[feeds[0]]
    events: list[Event] = []
    for name in feeds:
        events += blocks[name]
    if len(events) > 1:
        events.sort(key=event_time)
    return events
