"""What a rehearsal showed of a player's timing, and the file that keeps it."""

import math
import statistics
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import msgspec

from stream.engine import Clock, Sink, Span
from stream.errors import StreamError
from stream.following.onsets import group_chords
from stream.following.passage import Parts, ScoreLike, as_score
from stream.following.position import Position
from stream.score import Score
from stream.score.route import Route

FORMAT_VERSION = 1
MAX_FILE_BYTES = 64 << 20
SURE = 0.5  # the confidence below which a position teaches nothing
LONGEST_STRETCH = 6.0  # a step that took this many times its usual length was a stop, and not timing
KEPT_PER_STEP = 16  # the latest times over one step, which bounds a long rehearsal


class Step(msgspec.Struct, array_like=True, frozen=True):
    """The time from one of the soloist's onsets to the next."""

    quarter: float  # of the first, as written
    quarters: float
    seconds: float


class Rehearsal(msgspec.Struct, frozen=True):
    """The file, which is JSON."""

    version: int
    title: str
    solo: int  # a checksum of the part's rhythm, so that one piece's timing is not used for another
    steps: list[Step]


def rhythm_checksum(solo: Score) -> int:
    onsets = [
        round(chord[0].quarter, 4) + 0.0 for chord in group_chords(n for n in solo.notes if not n.grace)
    ]
    return zlib.crc32(msgspec.json.encode(onsets))


class Rehearsed:
    """Any number of rehearsals of one part, taken together."""

    def __init__(self, paths: Iterable[Path], solo: Score) -> None:
        self.takes = [_read(path, solo) for path in paths]

    def stretches(
        self, route: Route, solo: Sequence[float], marked_s: Callable[[float, float], float]
    ) -> list[float]:
        """Return how much longer than marked the step from each onset of the solo is likely to take."""
        keys = [_key(route.written(first), last - first) for first, last in pairwise(solo)]
        marked = (
            {key: marked_s(*step) for key, step in zip(keys, pairwise(solo), strict=True)}
            if self.takes
            else {}
        )
        shapes, levels = defaultdict(list), []
        for take in self.takes:  # each is judged against its own tempo, so slow practice counts too
            steps = [
                (_key(step.quarter, step.quarters), step.seconds) for step in take.steps if step.seconds > 0
            ]
            logs = [(key, math.log(seconds / marked[key])) for key, seconds in steps if key in marked]
            if logs:
                levels.append(statistics.median(log for _, log in logs))
            for key, log in logs:
                if log - levels[-1] < math.log(LONGEST_STRETCH):
                    shapes[key].append(log - levels[-1])
        level = statistics.median(levels or [0.0])
        return [math.exp(level + statistics.median(shapes.get(key, [0.0]))) for key in keys] + [
            math.exp(level)
        ]


class RehearsalRecorder(Sink):
    """Saves how long the soloist took over each step of the part, for a `Conductor` to use next time."""

    inputs: ClassVar = {"positions": Position}

    def __init__(self, path: Path | str, score: ScoreLike, solo: Parts, overwrite: bool = False) -> None:
        whole = as_score(score)
        self.path, self.overwrite, self._solo = Path(path), overwrite, whole.select(solo)
        self.reads, self.writes = [whole.path] if whole.path else [], [self.path]

    def prepare(self, _positions: object) -> None:
        if self.path.exists() and not self.overwrite:
            raise StreamError(
                f"{self.path} exists and may hold a rehearsal; remove it or choose another name"
            )

    def open(self, clock: Clock) -> None:
        self._steps: dict[tuple[float, float], list[float]] = defaultdict(list)
        self._last: Position | None = None

    def process(self, span: Span, positions: list[Position]) -> None:
        for position in positions:
            last = self._last
            if last and position.unfolded == last.unfolded:
                continue
            if (
                last
                and position.unfolded > last.unfolded
                and min(last.confidence, position.confidence) > SURE
            ):
                times_s = self._steps[_key(last.quarter, position.unfolded - last.unfolded)]
                times_s[:] = [*times_s[1 - KEPT_PER_STEP :], round(position.onset - last.onset, 4)]
            self._last = position

    def close(self) -> None:
        steps = [Step(*key, seconds) for key, times_s in sorted(self._steps.items()) for seconds in times_s]
        if steps:
            rehearsal = Rehearsal(FORMAT_VERSION, self._solo.title, rhythm_checksum(self._solo), steps)
            self.path.write_bytes(msgspec.json.encode(rehearsal) + b"\n")


def _key(quarter: float, quarters: float) -> tuple[float, float]:
    return round(quarter, 4), round(quarters, 4)


def _read(path: Path, solo: Score) -> Rehearsal:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES >> 20} MB")
        fields = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=dict)
        if fields.get("version", FORMAT_VERSION) != FORMAT_VERSION:
            raise StreamError(f"{path} is in format {fields['version']!r:.20}; upgrade stream to read it")
        rehearsal = msgspec.convert(fields, Rehearsal)
    except OSError as error:
        raise StreamError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise StreamError(
            f"{path} is not a saved rehearsal ({error}); make one with --save-rehearsal"
        ) from None
    if rehearsal.solo != rhythm_checksum(solo):
        raise StreamError(f"{path} is a rehearsal of another piece or part; save a new one for this")
    return rehearsal
