"""Cuts a block into the longest pieces in which a graph's feedback still comes round in time."""

import math
from collections.abc import Callable, Sequence

from stream.engine.graph import Stage
from stream.engine.nodes import Operator
from stream.engine.streams import Block, Format, Frames, Span, join_blocks, known_by

# What enters a delay during a piece must not be due until a later one, even if it is stamped at the
# very start. This is far above the rounding of times, and far below any delay.
MARGIN_S = 1e-6


class Loops:
    """The operators that both hear a loop's delay and feed one. All others take whole blocks."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        """Take every stage, in running order."""
        inside = _inside_loops(stages)
        fed_by = {name for stage in inside for feeds in stage.feeds for name in feeds}
        self.members = {stage.name: stage.carries for stage in inside if stage.carries}
        self._inlets: dict[str, Format] = {
            s.name: s.carries for s in stages if s.carries and s.name in fed_by - self.members.keys()
        }
        self._operators = [stage.node for stage in inside if isinstance(stage.node, Operator)]
        self._reach_s = min((s.node.latency_s for s in inside if s.closes_loop), default=math.inf) - MARGIN_S
        self._has_frames = any(isinstance(c, Frames) for c in (self.members | self._inlets).values())

    def run(self, span: Span, blocks: dict[str, Block], go_round: Callable[[Span, Block], None]) -> None:
        """Call `go_round` for each piece, and add the members' outputs for the whole span to `blocks`."""
        end_s = self._piece_end_s(span.start_s, blocks, dict.fromkeys(self._inlets, 0))
        if end_s >= span.end_s:
            go_round(span, blocks)
            return
        outputs: dict[str, list[Block]] = {name: [] for name in self.members}
        start_s, taken, piece = span.start_s, dict.fromkeys(self._inlets, 0), {}
        while start_s < span.end_s:
            for name, carried in self._inlets.items():
                known = known_by(blocks[name], carried, end_s, span.end_s)
                piece[name], taken[name] = blocks[name][taken[name] : known], known
            go_round(Span(start_s, end_s), piece)
            for name, output in outputs.items():
                if len(piece[name]):
                    output.append(piece[name])
            start_s, end_s = end_s, min(span.end_s, self._piece_end_s(end_s, blocks, taken))
        blocks |= {name: join_blocks(outputs[name], carried) for name, carried in self.members.items()}

    def _piece_end_s(self, start_s: float, blocks: dict[str, Block], taken: dict[str, int]) -> float:
        """A piece may last until just short of one delay after the first thing that can happen in it."""
        if self._has_frames:
            return start_s + self._reach_s
        first_s = math.inf
        for operator in self._operators:
            if (quiet_until_s := operator.quiet_until_s) <= start_s:
                return start_s + self._reach_s
            first_s = min(first_s, quiet_until_s)
        for name, count in taken.items():
            if count < len(blocks[name]):
                first_s = min(first_s, blocks[name][count].time)
        return max(start_s, first_s) + self._reach_s


def _inside_loops(stages: Sequence[Stage]) -> list[Stage]:
    feeders = {stage.name: {name for feeds in stage.feeds for name in feeds} for stage in stages}
    delays = {stage.name for stage in stages if stage.closes_loop}
    hearing, feeding = set(delays), delays.union(*(feeders[name] for name in delays))
    for name in feeders:
        if feeders[name] & hearing:
            hearing.add(name)
    for name in reversed(feeders):
        if name in feeding:
            feeding |= feeders[name]
    return [stage for stage in stages if stage.name in hearing and stage.name in feeding]
