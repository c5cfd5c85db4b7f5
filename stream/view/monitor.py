"""One live line in the terminal."""

import math
import sys
from typing import TYPE_CHECKING, ClassVar

from stream.engine import Clock, Sink, Span
from stream.following.position import Position
from stream.spectrum.level import SILENCE_DBFS, Level

if TYPE_CHECKING:
    from rich.live import Live

REDRAW_S = 1 / 15
BAR_CELLS = 12
BAR_FLOOR_DBFS = -60.0
CLIPPING_DBFS = -0.1
FALL_DB_PER_S = 30.0  # the bar sinks slowly enough for the eye to catch one note
SURE, UNSURE = 0.7, 0.4  # confidence from which it is shown green, and yellow


class Monitor(Sink):
    """Shows measure, beat, tempo, confidence and input level on one live line of standard output.

    Where that is not a terminal, it prints a plain line as each measure is reached.
    """

    inputs: ClassVar = {"positions": Position, "levels": Level}
    optional: ClassVar = ("levels",)

    def open(self, clock: Clock) -> None:
        self._clock, self._drawn_s = clock, -math.inf
        self._position: Position | None = None
        self._level: Level | None = None
        self._live = _start_live_line()
        if self._live:
            self._draw(self._live)

    def process(self, span: Span, positions: list[Position], levels: list[Level]) -> None:
        for level in levels:
            self._level = _fallen(self._level, level)
        for position in positions:
            if not self._live and (self._position is None or position.measure != self._position.measure):
                print(f"{position.time:8.2f} s  {_place(position)}  {_confidence(position)}", flush=True)
            self._position = position
        if self._live and self._clock.wall_s() >= self._drawn_s + REDRAW_S:
            self._draw(self._live)

    def close(self) -> None:
        if self._live:
            self._draw(self._live)
            self._live.stop()

    def _draw(self, live: "Live") -> None:
        from rich.text import Text

        line = Text(no_wrap=True, overflow="crop")
        if position := self._position:
            sureness = position.confidence
            line.append(_place(position) + "  ", "bold")
            line.append(
                _confidence(position),
                "green" if sureness >= SURE else "yellow" if sureness >= UNSURE else "red",
            )
        else:
            line.append("waiting for the first note", "dim")
        if level := self._level:
            bar = _bar(level.dbfs, "#-" if live.console.options.ascii_only else "█░")
            line.append("  " + bar, "red" if level.dbfs >= CLIPPING_DBFS else "cyan")
        live.update(line, refresh=True)
        self._drawn_s = self._clock.wall_s()


def _start_live_line() -> "Live | None":
    if not sys.stdout.isatty():
        return None
    from rich.console import Console
    from rich.live import Live

    console = Console()
    if console.is_dumb_terminal:
        return None
    # Warnings bound for the same terminal are printed above the line.
    live = Live(console=console, auto_refresh=False, redirect_stderr=sys.stderr.isatty())
    live.start()
    return live


def _fallen(shown: Level | None, level: Level) -> Level:
    held_dbfs = shown.dbfs - FALL_DB_PER_S * (level.time - shown.time) if shown else SILENCE_DBFS
    return Level(level.time, max(level.dbfs, held_dbfs))


def _place(position: Position) -> str:
    return f"measure {position.measure:3d}  beat {position.beat:5.2f}  tempo {position.tempo:3.0f}"


def _confidence(position: Position) -> str:
    return f"confidence {position.confidence:4.0%}"


def _bar(dbfs: float, full_and_empty: str) -> str:
    full, empty = full_and_empty[0], full_and_empty[1]
    cells = round(BAR_CELLS * min(1.0, max(0.0, 1 - dbfs / BAR_FLOOR_DBFS)))
    return f"{full * cells:{empty}<{BAR_CELLS}} {dbfs:4.0f} dB"
