"""Turns where the soloist is into when everything else should happen."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, Literal

from stream.accompaniment.pace import Pace
from stream.accompaniment.plan import Plan
from stream.accompaniment.rehearsal import Rehearsed
from stream.engine import Control, Span
from stream.engine.streams import event_time
from stream.errors import StreamError
from stream.following.onsets import SAME_QUARTER, group_chords
from stream.following.passage import Parts, ScoreLike, ScoreOperator
from stream.following.position import Position
from stream.score import Note
from stream.score.route import Route

LEAD_S = 0.015  # notes are decided this much early, so that one is never due in the middle of a block
MAX_LATENCY_S = 1.0
MAX_COUNT_IN = 32
FIRST_BREATH_S = 1.0  # before an introduction starts by itself

# Meeting the soloist. A note that is shared with them waits for theirs, by this many times the
# usual error of prediction; less, the longer it takes to hear them and answer.
PATIENCE = 4.0
LEAST_PATIENCE_S = 0.03
IMPATIENCE = 3.0  # seconds of patience given up for each second of that delay
MAX_ALONE_NOTES, MAX_ALONE_S = 2, 0.6  # of the soloist's that may be passed unheard, as if left out
SILENCE_AFTER_S = 1.5  # of waiting in vain, when held notes are let go
FERMATA_SILENCE_AFTER_S = 10.0
FERMATA_QUARTERS = 1.5  # added to a fermata in which the soloist rests

# Believing the follower.
LOST = 0.35  # the confidence below which it is ignored
FOUND = 0.6  # and from which a jump is taken
NEAR_S = 0.8  # a move this short is a slip or a correction, and not a jump;
NEAR_NOTES, NEAR_NOTES_S = 4, 2.4  # so is one onward within both of these
SLOWEST_HEARING_S, HEARING_MEMORY_NOTES = 0.1, 8  # for the usual time from a note to its position


class Conductor(ScoreOperator):
    """Predicts the soloist between their notes, meets them on shared ones, and leads where they rest.

    `latency_s` is the round trip from output to input. With `wait`, it never passes a note that the
    soloist has not played. `count_in` is the beats before an introduction; a measure's worth if not
    given. `rehearsals` are files saved by a `RehearsalRecorder`.
    """

    inputs: ClassVar = {"positions": Position, "control": Control}
    optional = ("control",)
    output = Plan

    def __init__(
        self,
        score: ScoreLike,
        solo: Parts,
        start: int | None = None,
        loop: list[int] | None = None,
        latency_s: float = 0.0,
        wait: bool = False,
        count_in: int | None = None,
        rehearsals: list[Path] | None = None,
    ) -> None:
        super().__init__(score, start, loop)
        if not 0 <= latency_s <= MAX_LATENCY_S:
            raise StreamError(
                f"the latency must be from 0 to {MAX_LATENCY_S * 1000:g} ms, not {latency_s * 1000:g}"
            )
        if not 0 <= (count_in or 0) <= MAX_COUNT_IN:
            raise StreamError(f"a count-in can be 0 to {MAX_COUNT_IN} beats, not {count_in}")
        self.round_trip_s, self.wait, self.count_in = latency_s, wait, count_in
        part, paths = self.score.select(solo), [Path(path) for path in rehearsals or ()]
        self.reads = [*self.reads, *paths]
        self._solo = _onsets(self.route, part.notes)
        self._tutti = _onsets(self.route, self.score.notes + self.score.percussion)
        self._written_landings = {_first_from(self._solo, choice.land) for choice in self.route.choices()}
        self._end = self.route.starts[-1] + 2 * SAME_QUARTER  # so that the last notes are let go
        self._fermatas = self.route.fermatas()
        self._pace = Pace(self, self._solo, Rehearsed(paths, part))

    def reset(self) -> None:
        self._pace.reset()
        self._out: list[Plan] = []
        self._paused, self._hearing_s = False, 0.0
        self._stand_by(self.start_unfolded, FIRST_BREATH_S)

    @property
    def quiet_until_s(self) -> float:
        return self._wake_s

    @property
    def unfinished(self) -> bool:
        return self._plan is not None

    def process(self, span: Span, positions: list[Position], control: list[Control]) -> list[Plan]:
        events: list[Position | Control] = [*positions, *control]
        for event in sorted(events, key=event_time):
            self._carry_on_until(event.time)
            if isinstance(event, Control):
                self._obey(event)
            elif not self._paused:
                self._hear(event)
        self._carry_on_until(span.end_s)
        out, self._out = self._out, []
        return out

    def _stand_by(self, unfolded: float, begin_s: float) -> None:
        """Wait at a place for the soloist or, if they rest there, for the time to begin alone."""
        self._plan: Plan | None = None
        self._soloist: Position | None = None
        self._rumour: Position | None = None  # the last position, if it was far off and not believed
        self._place, self._alone_notes = unfolded, 0
        resting = _first_from(self._solo, unfolded) > _first_from(self._tutti, unfolded) + SAME_QUARTER
        self._wake_s = begin_s if resting and not self._paused else math.inf

    def _obey(self, control: Control) -> None:
        if control.action in ("pause", "panic"):
            self._paused = True
            self._stop(control.time)
            self._stand_by(self.route.measure_start(self._place), math.inf)
        elif control.action == "start":
            self._paused = False
            if not self._plan and not self._soloist:
                self._stand_by(self._place, control.time)
        elif control.action == "goto" and (unfolded := self.destination(control, self._place)) is not None:
            self._stop(control.time)
            self._stand_by(unfolded, control.time + FIRST_BREATH_S)

    def _hear(self, position: Position) -> None:
        last = self._soloist
        if last and self._is_repetition(last, position):
            return
        near = self._is_near(position.unfolded)
        if position.confidence < LOST or not (near or self._is_jump_sure(position)):
            return
        self._soloist, self._rumour = position, None
        onward = last is not None and position.unfolded > last.unfolded
        if near and last and self._plan and not onward:
            return  # the follower has corrected itself, and what was played cannot be unplayed
        if near and last and onward and not self._is_held(last.unfolded, position.unfolded):
            self._pace.hear(last.unfolded, position.unfolded, position.onset - last.onset)
            hearing_s = min(position.time - position.onset, SLOWEST_HEARING_S)
            self._hearing_s += (hearing_s - self._hearing_s) / HEARING_MEMORY_NOTES
        self._alone_notes = 0
        self._go(
            "on" if near and (self._plan or onward) else "jump",
            position.time,
            position.unfolded,
            position.onset,
        )

    def _is_repetition(self, last: Position, position: Position) -> bool:
        """Whether the follower is saying the same again, and not that the soloist has restarted there."""
        restarted = not self._plan and position.onset > last.onset + NEAR_S
        return position.unfolded == last.unfolded and not restarted

    def _is_near(self, unfolded: float) -> bool:
        notes = _index_from(self._solo, unfolded) - _index_from(self._solo, self._place)
        expected = self._plan.until if self._plan else self._place
        away_s = max(self._place - unfolded, unfolded - expected) * self._pace.quarter_s(self._place)
        return away_s < NEAR_S or (0 <= notes <= NEAR_NOTES and away_s < NEAR_NOTES_S)

    def _is_jump_sure(self, position: Position) -> bool:
        """While the music is flowing, a jump that the score has no sign for must hold for a second note."""
        rumour, self._rumour = self._rumour, position
        if position.confidence < FOUND:
            return False
        if not self._plan or position.unfolded in self._written_landings:
            return True
        notes = _index_from(self._solo, position.unfolded) - _index_from(
            self._solo, (rumour or position).unfolded
        )
        return 0 < notes <= NEAR_NOTES

    def _is_soloists(self, unfolded: float) -> bool:
        return _first_from(self._solo, unfolded) < unfolded + SAME_QUARTER

    def _is_held(self, first: float, last: float) -> bool:
        return _first_after(self._fermatas, first) < last + SAME_QUARTER

    def _go(
        self, change: Literal["on", "jump"], time_s: float, unfolded: float, at_s: float, count_in: int = 0
    ) -> None:
        """Lead on to the next place that needs a decision, and set the time to make it."""
        landmarks = self._solo, self._fermatas, self._pace.changes
        until = min(self._end, *(_first_after(places, unfolded) for places in landmarks))
        quarter_s, lead_s = self._pace.quarter_s(unfolded), LEAD_S + self.round_trip_s
        self._plan = plan = Plan(time_s, change, unfolded, at_s, quarter_s, until, lead_s, count_in)
        self._out.append(plan)
        self._place = unfolded
        self._resume_s = plan.time_of(until) + self._linger_s(plan)
        patient_s = FERMATA_SILENCE_AFTER_S if self._is_held(unfolded, until) else SILENCE_AFTER_S
        wake_s = self._resume_s - lead_s if self._resume_s < math.inf else plan.time_of(until) + patient_s
        self._wake_s = max(time_s, wake_s)

    def _linger_s(self, plan: Plan) -> float:
        """Return how long to stay at the end of a plan if the soloist is not heard; for ever, perhaps."""
        held = self._is_held(plan.unfolded, plan.until)
        if plan.until == self._end:
            return math.inf
        if not self._is_soloists(plan.until):
            return FERMATA_QUARTERS * plan.quarter_s if held else 0.0
        if held or self.wait or not self._soloist or self._alone_notes >= MAX_ALONE_NOTES:
            return math.inf
        first_unheard = _first_after(self._solo, self._soloist.unfolded)
        if (plan.until - first_unheard) * plan.quarter_s > MAX_ALONE_S or self._soloist.confidence < FOUND:
            return math.inf
        error_s = self._pace.error * (plan.time_of(plan.until) - self._soloist.onset)
        return max(
            0.0, LEAST_PATIENCE_S + PATIENCE * error_s - IMPATIENCE * (self._hearing_s + self.round_trip_s)
        )

    def _carry_on_until(self, time_s: float) -> None:
        while self._wake_s <= time_s:
            if not self._plan:
                self._begin_alone(self._wake_s)
            elif self._resume_s == math.inf:
                self._stop(self._wake_s)
            else:
                self._alone_notes += self._is_soloists(self._plan.until)
                self._go("on", self._wake_s, self._plan.until, self._resume_s)

    def _begin_alone(self, time_s: float) -> None:
        beat_quarters, beats = self.route.meter(self._place)
        count_in = beats if self.count_in is None else self.count_in
        count_s = count_in * beat_quarters * self._pace.quarter_s(self._place)
        self._go("jump", time_s, self._place, time_s + LEAD_S + self.round_trip_s + count_s, count_in)

    def _stop(self, time_s: float) -> None:
        if plan := self._plan:
            self._place = max(
                plan.unfolded, min(plan.until, plan.unfolded + (time_s - plan.at) / plan.quarter_s)
            )
            self._out.append(
                Plan(time_s, "stop", self._place, time_s, plan.quarter_s, self._place, plan.lead_s)
            )
        self._plan, self._wake_s = None, math.inf


def _index_from(places: Sequence[float], unfolded: float) -> int:
    return bisect_left(places, unfolded - SAME_QUARTER)


def _first_from(places: Sequence[float], unfolded: float) -> float:
    index = _index_from(places, unfolded)
    return places[index] if index < len(places) else math.inf


def _first_after(places: Sequence[float], unfolded: float) -> float:
    return _first_from(places, unfolded + 2 * SAME_QUARTER)


def _onsets(route: Route, notes: Iterable[Note]) -> list[float]:
    return [
        chord[0].quarter for chord in group_chords(note for note in route.unfold(notes) if not note.grace)
    ]
