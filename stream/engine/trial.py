"""Drives one operator through sample input, and checks each block that it returns."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NoReturn

import msgspec
import numpy as np

from stream.engine.graph import Graph
from stream.engine.nodes import Input, Operator
from stream.engine.pushed import check_fit, conform
from stream.engine.streams import (
    SAME_TIME_S,
    Block,
    Event,
    Format,
    Frames,
    Span,
    common_format,
    cut_block,
    join_blocks,
)
from stream.errors import StreamError

TAIL_S = 1.0  # silence after the last event, in which an operator's timers can run out


class ContractError(AssertionError):
    """An operator breaks the engine's contract. The message names the rule."""


class Trial:
    """A prepared operator with sample input for its ports."""

    def __init__(self, operator: Operator, samples: Mapping[str, Any]) -> None:
        self.operator = operator
        self.formats: dict[str, Format] = {}
        self.samples: dict[str, Block] = {}
        for port, sample in samples.items():
            self.formats[port], block = _format_and_block(operator, port, sample)
            self.samples[port] = conform(port, block, self.formats[port])
        self.end_s = self._duration_s()
        self.carries = self._prepare()
        operator.reset()  # as an engine does before its first block

    def fail(self, rule: str, detail: str) -> NoReturn:
        raise ContractError(f"{type(self.operator).__name__} breaks the rule '{rule}': {detail}")

    def blocks(self, ends_s: Sequence[float], offset_s: float = 0.0) -> Iterator[tuple[Span, list[Block]]]:
        """Cut the input at these times, and give each span with fresh blocks, `offset_s` later."""
        events = {p: cut_block(self.samples[p], c, ends_s) for p, c in self.formats.items()}
        for start_s, end_s in pairwise([0.0, *ends_s]):
            span = Span(start_s + offset_s, end_s + offset_s)
            blocks: dict[str, Block] = {port: [] for port in self.operator.inputs}
            for port, carried in self.formats.items():
                if isinstance(carried, Frames):
                    wanted = np.arange(carried.count(span.start_s), carried.count(span.end_s))
                    blocks[port] = self.samples[port][wanted % len(self.samples[port])]
                else:
                    blocks[port] = [_later(event, offset_s) for event in next(events[port])]
            yield span, list(blocks.values())

    def play(self, ends_s: Sequence[float], gap: int | None = None) -> Block:
        """Run the input, cut at these times, and return the output. Block number `gap` has no frames."""
        outputs, snapshots = [], []
        for number, (span, blocks) in enumerate(self.blocks(ends_s)):
            if number == gap:
                blocks = [block[:0] if isinstance(block, np.ndarray) else block for block in blocks]
            before = [fingerprint(block) for block in blocks]
            quiet_until_s = self.operator.quiet_until_s
            outputs.append(self.operator.process(span, *blocks))
            if before != [fingerprint(block) for block in blocks]:
                self.fail("inputs are not modified", f"`process` changed a block of {_during(span)}")
            self._check_block(outputs[-1], span, may_be_short=number == gap)
            self._check_quiet(outputs[-1], blocks, quiet_until_s)
            snapshots.append(fingerprint(outputs[-1]))
        if snapshots != [fingerprint(block) for block in outputs]:
            self.fail("outputs are not reused", "a block changed after it was returned; return a new one")
        return join_blocks(outputs, self.carries)

    def finish(self) -> list[Event]:
        """Flush the operator at the end of the input, and return what it held back."""
        held = self.operator.flush(self.end_s)
        if held is None or not len(held):
            return []
        if isinstance(self.carries, Frames):
            self.fail("frame count", "`flush` returned frames, but none are due after the input's end")
        self._check_block(held, Span(self.end_s, self.end_s))
        return list(held)

    def _duration_s(self) -> float:
        formats = self.formats.items()
        frames_s = [c.seconds(len(self.samples[p])) for p, c in formats if isinstance(c, Frames)]
        events = {p: self.samples[p] for p, c in formats if not isinstance(c, Frames) and self.samples[p]}
        for port, block in events.items():
            check_fit(port, block, self.formats[port], Span(0.0, block[-1].time))
        events_s = [block[-1].time + TAIL_S for block in events.values()]
        if not (end_s := min(frames_s) if frames_s else max(events_s, default=0.0)):
            raise StreamError(f"give some sample input, by port: {', '.join(self.operator.inputs)}")
        return end_s

    def _prepare(self) -> Format:
        graph, name = Graph(), type(self.operator).__name__
        wires = {port: graph.add(f"sample {port}", Input(c)) for port, c in self.formats.items()}
        graph.add(name, self.operator, **wires)
        if not (carries := graph.build()[-1].carries):
            raise StreamError(f"{name} declares no `output`, so there is nothing to check")
        return carries

    def _check_quiet(self, output: Block, blocks: list[Block], quiet_until_s: float) -> None:
        if all(isinstance(block, list) for block in (output, *blocks)) and output:
            earliest_s = min([quiet_until_s, *(block[0].time for block in blocks if block)])
            if output[0].time < earliest_s - SAME_TIME_S:
                self.fail("quiet when it says so", f"{output[0]} came unprompted before {quiet_until_s} s")

    def _check_block(self, block: Block, span: Span, may_be_short: bool = False) -> None:
        if isinstance(self.carries, Frames):
            self._check_frames(block, self.carries, span, may_be_short)
        else:
            self._check_events(block, self.carries, span)

    def _check_frames(self, block: Block, carries: Frames, span: Span, may_be_short: bool) -> None:
        if not (
            isinstance(block, np.ndarray)
            and block.dtype == np.float32
            and block.shape[1:] == (carries.width,)
            and block.flags.carray
        ):
            self.fail("block layout", f"return a writable C-ordered float32 array, (n, {carries.width})")
        due = carries.due(span)
        if len(block) > due or (len(block) < due and not may_be_short):
            self.fail("frame count", f"{due} frames were due in {_during(span)}, not {len(block)}")

    def _check_events(self, block: Block, carries: type[Event], span: Span) -> None:
        if not isinstance(block, list) or not all(isinstance(event, carries) for event in block):
            self.fail("block layout", f"return a list of {carries.__name__} events, not {block!r:.80}")
        for event in block:
            if not span.start_s - SAME_TIME_S <= event.time <= span.end_s + SAME_TIME_S:
                self.fail("causal time", f"{event} came out of {_during(span)}; stamp it when it is known")
        for earlier, later in pairwise(block):
            if later.time < earlier.time:
                self.fail("time order", f"{later} came after {earlier}")


def fingerprint(block: Block) -> bytes:
    """Return a block's exact content, in a form in which NaN equals itself."""
    return (
        block.tobytes() if isinstance(block, np.ndarray) else msgspec.msgpack.encode(block, enc_hook=_plain)
    )


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def _format_and_block(operator: Operator, port: str, sample: Any) -> tuple[Format, Any]:
    if isinstance(sample, tuple) and len(sample) == 2 and isinstance(sample[0], Frames):
        return sample
    if not isinstance(sample, Sequence) or not all(isinstance(event, Event) for event in sample):
        raise StreamError(f"give {port!r} a list of events, or a format and frames: (Audio(48000), samples)")
    accepted: Any = operator.inputs.get(port, Event)
    declared = accepted[0] if isinstance(accepted, tuple) else accepted
    return common_format([type(event) for event in sample] or [declared]), sample


def _later(event: Event, offset_s: float) -> Event:
    return msgspec.structs.replace(event, time=event.time + offset_s) if offset_s else event


def _during(span: Span) -> str:
    return f"the span from {span.start_s:.6f} to {span.end_s:.6f} s"
