"""MIDI clock and song position, so that a sequencer follows the player."""

import math
from array import array
from typing import ClassVar

from stream.accompaniment.plan import Plan, Sequencer
from stream.following.passage import ScoreLike
from stream.midi import Midi
from stream.score.route import Route

TICKS_PER_QUARTER = 24
TICKS_PER_STEP = 6  # song position counts sixteenth notes,
MAX_STEP = 0x3FFF  # in fourteen bits
SONG_POSITION, TICK, CONTINUE, STOP = 0xF2, 0xF8, 0xFB, 0xFC


class MidiClock(Sequencer):
    """Sends 24 clock ticks a quarter note; and after a start, stop or jump, the song position.

    The song is the score in playing order, with its repeats written out.
    """

    inputs: ClassVar = {"plans": Plan}
    output = Midi

    def __init__(self, score: ScoreLike, loop: list[int] | None = None) -> None:
        super().__init__(score, None, loop)
        self._song = Route(self.score) if loop else None
        ticks = range(math.ceil(self.route.starts[-1] * TICKS_PER_QUARTER))
        self.places = array("d", (tick / TICKS_PER_QUARTER for tick in ticks))

    def reset(self) -> None:
        super().reset()
        self._next_tick: int | None = None  # in the song, while the sequencer is running
        self._latest_due_s = 0.0

    def flush(self, end_s: float) -> list[Midi]:
        self._latest_due_s = end_s  # an output drops what is due after the end, and the stop has to go
        return super().flush(end_s)

    def perform(self, item: int, time_s: float, due_s: float, late_s: float) -> None:
        tick = self._song_tick(item)
        if tick != self._next_tick:
            self.stop(time_s, due_s)
            step, spare = divmod(tick, TICKS_PER_STEP)
            if spare or step > MAX_STEP:
                return
            self._send(time_s, due_s, SONG_POSITION, step & 0x7F, step >> 7)
            self._send(time_s, due_s, CONTINUE)
        self._send(time_s, due_s, TICK)  # however late: a sequencer counts them
        self._next_tick = tick + 1

    def stop(self, time_s: float, due_s: float = 0.0) -> None:
        if self._next_tick is not None:
            self._send(time_s, max(time_s, due_s), STOP)
        self._next_tick = None

    def _song_tick(self, item: int) -> int:
        if self._song is None:
            return item
        written = self.route.written(item / TICKS_PER_QUARTER)
        return round(next(iter(self._song.passes(written)), written) * TICKS_PER_QUARTER)

    def _send(self, time_s: float, due_s: float, *data: int) -> None:
        self._latest_due_s = max(self._latest_due_s, due_s)
        self.out.append(Midi(time_s, bytes(data), self._latest_due_s))
