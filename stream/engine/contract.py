"""`check_operator`: tests any operator for causal time, one code path and a quiet steady state."""

import gc
import math
import random
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from typing import Any

from stream.engine.nodes import Operator
from stream.engine.streams import Block, Frames, Span, split_block
from stream.engine.timing import SLICE_S
from stream.engine.trial import Trial, fingerprint
from stream.errors import StreamError

PREFIX_SHARES = (1 / math.pi, 1 / math.sqrt(2))  # irrational, so that no event falls right on the cut
RANDOM_CUTS = 200
BLOCKS_AROUND_GAP = 7

# Memory must stay level through one of several stretches, each twice as long as the last. A history
# of fixed length has time to fill, and a list that gains one pointer a block is still caught.
FIRST_STRETCH_BLOCKS = 1024
STRETCHES = 5
LEVEL_BYTES_PER_BLOCK = 4


def check_operator(operator: Operator, /, **samples: Any) -> Block:
    """Run a new operator on sample input in many ways, and raise ContractError at the first broken rule.

    Name each input port. Give it a list of events, or a format and its frames, as in
    `audio=(Audio(16000), samples)`. Optional ports may be left out. The input lasts as long as the
    frames do, or else a second past the last event. Return the output for the whole of it.

    >>> from stream.engine import Control, Delay
    >>> check_operator(Delay(0.5), events=[Control(1.0, "start")])
    [Control(time=1.5, action='start', measure=None)]
    """
    trial = Trial(operator, samples)
    with _no_compiling(trial):
        whole, held = trial.play([trial.end_s]), trial.finish()
        expected = _joined(whole, held)
        if not len(expected):
            raise StreamError(f"{type(operator).__name__} gave no output; give it input that it responds to")
        _check_reset(trial, expected)
        _check_prefixes(trial, whole)
        _check_cuts(trial, expected)
        _check_gap(trial)
        _check_memory(trial)
        operator.reset()
    return expected


def _check_reset(trial: Trial, expected: Block) -> None:
    rule = "reset equals fresh"
    _compare(trial, rule, "after a whole run and `reset`", _replay(trial, [trial.end_s]), expected)
    for share in PREFIX_SHARES:  # with no flush, which may tidy up what `reset` forgets
        trial.operator.reset()
        trial.play([trial.end_s * share])
        _compare(trial, rule, "after part of a run and `reset`", _replay(trial, [trial.end_s]), expected)


def _check_prefixes(trial: Trial, whole: Block) -> None:
    for share in PREFIX_SHARES:
        end_s = trial.end_s * share
        expected, _ = split_block(whole, trial.carries, Span(0.0, trial.end_s), end_s)
        trial.operator.reset()
        _compare(
            trial, "no look-ahead", f"with input cut short at {end_s:.3f} s", trial.play([end_s]), expected
        )


def _check_cuts(trial: Trial, expected: Block) -> None:
    chance = random.Random(0)
    anywhere = [chance.uniform(0.0, trial.end_s) for _ in range(RANDOM_CUTS)]
    cuttings = {
        "in blocks of 10 ms": Span(0.0, trial.end_s).cuts(SLICE_S),
        "in blocks of random length, some empty": sorted([0.0, *anywhere, *anywhere[::10], trial.end_s]),
        "cut at each event": _event_times(trial),
    }
    for how, ends_s in cuttings.items():
        _compare(trial, "the same results however cut", how, _replay(trial, ends_s), expected)


def _check_gap(trial: Trial) -> None:
    """Under overload a span comes with no frames, and the clock runs on across it."""
    trial.operator.reset()
    try:
        trial.play(Span(0.0, trial.end_s).cuts(trial.end_s / BLOCKS_AROUND_GAP), gap=BLOCKS_AROUND_GAP // 2)
    except Exception as error:
        trial.fail("time comes from the span", f"after frames were dropped, as in overload: {error}")


def _check_memory(trial: Trial) -> None:
    has_frames = any(isinstance(carried, Frames) for carried in trial.formats.values())
    ends_s = Span(0.0, trial.end_s).cuts(SLICE_S) if has_frames else _event_times(trial)
    endless = (block for lap in count() for block in trial.blocks(ends_s, offset_s=lap * trial.end_s))
    first_stretch = math.ceil(FIRST_STRETCH_BLOCKS / len(ends_s)) * len(ends_s)
    trial.operator.reset()
    with _tracing_memory():
        for stretch in (first_stretch << doublings for doublings in range(STRETCHES)):
            before = _bytes_in_use()
            for span, blocks in islice(endless, stretch):
                trial.operator.process(span, *blocks)
            if (growth := _bytes_in_use() - before) < LEVEL_BYTES_PER_BLOCK * stretch:
                return
    trial.fail(
        "bounded memory", f"it still grew by {growth} bytes in the last {stretch} blocks of a long run"
    )


@contextmanager
def _no_compiling(trial: Trial) -> Iterator[None]:
    from numba.core.event import install_recorder  # slow to import, and the engine does not need it

    # The lock is taken to load a cached kernel too, which also takes far longer than a block.
    with install_recorder("numba:compiler_lock") as recorder:
        yield
    if recorder.buffer:
        trial.fail("no compiling after prepare", "pin each kernel's signature, or call it in `prepare`")


@contextmanager
def _tracing_memory() -> Iterator[None]:
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        yield
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _bytes_in_use() -> int:
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def _event_times(trial: Trial) -> list[float]:
    times = {event.time for block in trial.samples.values() if isinstance(block, list) for event in block}
    return [*sorted(time for time in times if time < trial.end_s), trial.end_s]


def _replay(trial: Trial, ends_s: list[float]) -> Block:
    trial.operator.reset()
    return _joined(trial.play(ends_s), trial.finish())


def _joined(output: Block, held: Block) -> Block:
    return output + held if held else output


def _compare(trial: Trial, rule: str, how: str, found: Block, expected: Block) -> None:
    if fingerprint(found) == fingerprint(expected):
        return
    first = next(n for n in count() if fingerprint(found[n : n + 1]) != fingerprint(expected[n : n + 1]))
    got, wanted = (
        " ".join(str(b[first]).split()) if first < len(b) else "nothing" for b in (found, expected)
    )
    trial.fail(rule, f"{how}, result {first} is {got}, but in one whole run it is {wanted}")
