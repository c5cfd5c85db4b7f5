"""Turns where the soloist is into when everything else should happen."""

import math
from pathlib import Path
from typing import ClassVar, Literal

from stream.accompaniment.count_in import MAX_COUNT_IN, Count, counts_before
from stream.accompaniment.pace import Pace
from stream.accompaniment.places import Places
from stream.accompaniment.plan import Plan
from stream.accompaniment.rehearsal import Rehearsed
from stream.engine import Control, Span
from stream.engine.streams import event_time
from stream.errors import StreamError
from stream.following.onsets import SAME_QUARTER
from stream.following.passage import ScoreLike, ScoreOperator
from stream.following.position import Position
from stream.score import Parts

LEAD_S = 0.015  # notes are decided this much early, so that one is never due in the middle of a block
MAX_LATENCY_S = 1.0
FIRST_BREATH_S = 1.0  # before an introduction starts by itself

# Meeting the soloist. A note that is shared with them waits for theirs, by this many times the
# usual error of prediction; less, the longer it takes to hear them and answer.
PATIENCE = 4.0
LEAST_PATIENCE_S = 0.03
IMPATIENCE = 3.0  # seconds of patience given up for each second of that delay
MAX_ALONE_NOTES, MAX_ALONE_S = 2, 0.6  # of the soloist's that may be passed unheard, as if left out
LATEST_ALONE_S = 1.0  # with patience counted in: any later, and going on alone is only a stumble
SILENCE_AFTER_S = 1.5  # of waiting in vain, when held notes are let go
FERMATA_SILENCE_AFTER_S = 10.0
FERMATA_QUARTERS = 1.5  # added to a fermata in which the soloist rests

# Believing the follower.
LOST = 0.35  # the confidence below which it is ignored
FOUND = 0.6  # and from which a jump needs one note less to bear it out
NEAR_S = 0.8  # a move this short is a slip or a correction, and not a jump;
NEAR_NOTES, NEAR_NOTES_S = 4, 2.4  # so is one onward within both of these
EARLY_ENTRY_S, EARLY_ENTRY_QUARTERS = 1.5, 4.0  # a soloist early by both has cut the accompaniment short
SLOWEST_HEARING_S, HEARING_MEMORY_NOTES = 0.1, 8  # for the usual time from a note to its position


class Conductor(ScoreOperator):
    """Predicts the soloist between their notes, meets them on shared ones, and leads where they rest.

    `latency_s` is the round trip from output to input. With `wait`, it never passes a note that the
    soloist has not played. `count_in` is the beats before an introduction; from a downbeat if not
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
        self._lead_s = LEAD_S + latency_s
        part, paths = self.score.select(solo), [Path(path) for path in rehearsals or ()]
        self.reads = [*self.reads, *paths]
        self._solo = Places.of_onsets(self.route.unfold(part.notes))
        self._tutti = Places.of_onsets(self.route.unfold(self.score.notes + self.score.percussion))
        choices = self.route.choices()
        self._forks = {self._solo.first_from(choice.leave) for choice in choices}
        self._written_landings = {self._solo.first_from(choice.land) for choice in choices}
        self._end = self.route.starts[-1] + 2 * SAME_QUARTER  # so that the last notes are let go
        self._fermatas = Places(self.route.fermatas())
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
        return self._plan is not None or bool(self._counts)

    def process(self, span: Span, positions: list[Position], control: list[Control]) -> list[Plan]:
        overruled_s = {command.time for command in control if command.action in ("pause", "panic", "goto")}
        events: list[Position | Control] = [*(p for p in positions if p.time not in overruled_s), *control]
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
        self._rumour: list[Position] = []  # a run of positions that are far off and not yet believed
        self._counts: list[Count] = []  # what is left of a count-in
        self._place, self._alone_notes = unfolded, 0
        resting = self._solo.first_from(unfolded) > self._tutti.first_from(unfolded) + SAME_QUARTER
        self._wake_s = begin_s if resting and not self._paused else math.inf

    def _obey(self, control: Control) -> None:
        if control.action in ("pause", "panic"):
            self._paused = True
            self._stop(control.time)
            self._stand_by(self.route.measure_start(self._place), math.inf)
        elif control.action == "start":
            self._paused = False
            if not (self.unfinished or self._soloist):
                self._stand_by(self._place, control.time)
        elif control.action == "goto" and (unfolded := self.destination(control, self._place)) is not None:
            self._stop(control.time)
            self._stand_by(unfolded, control.time + FIRST_BREATH_S)
            self._announce("goto", control.time, control.time)

    def _hear(self, position: Position) -> None:
        last = self._soloist
        if position.confidence < LOST or self._is_old_news(position):
            return
        near, cuts_in = self._is_near(position.unfolded), self._cuts_in(position)
        doubtful = not near or (cuts_in and last is not None)
        if doubtful and not self._is_jump_sure(position, near):
            return
        self._soloist, self._rumour, self._counts = position, [], []
        flowing = near and not cuts_in and self._plan is not None
        if last and near:
            if position.unfolded > last.unfolded:
                self._learn(last, position, cuts_in)
                flowing = not cuts_in
            elif flowing:
                return  # the follower has corrected itself, and what was played cannot be unplayed
        self._alone_notes = 0
        self._go("on" if flowing else "jump", position.time, position.unfolded, position.onset)

    def _learn(self, last: Position, position: Position, cuts_in: bool) -> None:
        if self._is_held(last.unfolded, position.unfolded) or (cuts_in and self._pace.settled):
            return
        self._pace.hear(last.unfolded, position.unfolded, position.onset - last.onset)
        hearing_s = min(position.time - position.onset, SLOWEST_HEARING_S)
        self._hearing_s += (hearing_s - self._hearing_s) / HEARING_MEMORY_NOTES

    def _cuts_in(self, position: Position) -> bool:
        """Whether the soloist has left out the rest of an introduction or an interlude."""
        if not (plan := self._plan):
            return False
        early_s = plan.time_of(position.unfolded) - position.onset
        return early_s > max(EARLY_ENTRY_S, EARLY_ENTRY_QUARTERS * plan.quarter_s)

    def _is_old_news(self, position: Position) -> bool:
        """Whether the follower is saying the same again, and not that the soloist has restarted there."""
        last = self._soloist
        if not self._plan and position.time - position.onset > NEAR_S:
            return True
        if not last or position.unfolded != last.unfolded:
            return False
        return self._plan is not None or position.onset <= last.onset + NEAR_S

    def _is_near(self, unfolded: float) -> bool:
        notes = self._solo.between(self._place, unfolded)
        expected = min(self._solo.first_from(self._plan.until if self._plan else self._place), self._end)
        away_s = max(self._place - unfolded, unfolded - expected) * self._pace.quarter_s(self._place)
        return away_s < NEAR_S or (0 <= notes <= NEAR_NOTES and away_s < NEAR_NOTES_S)

    def _is_jump_sure(self, position: Position, near: bool) -> bool:
        """A jump must hold for one more note if it is in doubt, and for another if it breaks the flow."""
        steps = self._solo.between(self._rumour[-1].unfolded, position.unfolded) if self._rumour else 0
        if not 0 <= steps <= NEAR_NOTES:
            self._rumour = []
        if steps or not self._rumour:
            self._rumour.append(position)
        foreseen = near or position.unfolded in self._written_landings
        breaks_flow = self._plan is not None and not foreseen
        return len(self._rumour) > (position.confidence < FOUND) + breaks_flow

    def _is_held(self, first: float, last: float) -> bool:
        return self._fermatas.first_after(first) < last + SAME_QUARTER

    def _go(self, change: Literal["on", "jump"], time_s: float, unfolded: float, at_s: float) -> None:
        """Lead on to the next place that needs a decision, and set the time to make it."""
        landmarks = self._solo, self._fermatas, self._pace.changes
        until = min(self._end, *(places.first_after(unfolded) for places in landmarks))
        plan = Plan(time_s, change, unfolded, at_s, self._pace.quarter_s(unfolded), until, self._lead_s)
        self._out.append(plan)
        self._plan, self._place = plan, unfolded
        self._resume_s = plan.time_of(until) + self._linger_s(plan)
        if self._resume_s < math.inf:
            self._wake_s = max(time_s, self._resume_s - self._lead_s)
        else:
            patient_s = FERMATA_SILENCE_AFTER_S if self._is_held(unfolded, until) else SILENCE_AFTER_S
            self._wake_s = max(time_s, plan.time_of(until) + patient_s)

    def _linger_s(self, plan: Plan) -> float:
        """Return how long to stay at the end of a plan if the soloist is not heard; for ever, perhaps."""
        held = self._is_held(plan.unfolded, plan.until)
        if plan.until == self._end:
            return math.inf
        if not self._solo.includes(plan.until):
            return FERMATA_QUARTERS * plan.quarter_s if held else 0.0
        if held or self.wait or plan.until in self._forks or self._alone_notes >= MAX_ALONE_NOTES:
            return math.inf
        return self._patience_s(plan, self._soloist) if self._soloist else math.inf

    def _patience_s(self, plan: Plan, soloist: Position) -> float:
        """Return how long to wait for a note of the soloist's before taking it to be left out."""
        unheard_s = (plan.until - self._solo.first_after(soloist.unfolded)) * plan.quarter_s
        error_s = self._pace.error * (plan.time_of(plan.until) - soloist.onset)
        delay_s = self._hearing_s + self.round_trip_s
        patience_s = max(0.0, LEAST_PATIENCE_S + PATIENCE * error_s - IMPATIENCE * delay_s)
        if unheard_s > MAX_ALONE_S or unheard_s + patience_s > LATEST_ALONE_S or soloist.confidence < FOUND:
            return math.inf
        return patience_s

    def _carry_on_until(self, time_s: float) -> None:
        while self._wake_s <= time_s:
            if not self._plan:
                self._count_in(self._wake_s)
            elif self._resume_s == math.inf:
                self._stop(self._wake_s)
            else:
                self._alone_notes += self._solo.includes(self._plan.until)
                self._go("on", self._wake_s, self._plan.until, self._resume_s)

    def _count_in(self, time_s: float) -> None:
        """Count one beat, so that the soloist can still break in; and with the last, begin alone."""
        self._counts = self._counts or counts_before(self.route, self._place, self.count_in)
        at_s, quarter_s = time_s + self._lead_s, self._pace.quarter_s(self._place)
        if self._counts:
            ahead_quarters, beat = self._counts.pop(0)
            self._announce("count", time_s, at_s, beat)
            at_s += ahead_quarters * quarter_s
        if self._counts:
            self._wake_s = at_s - self._counts[0].ahead_quarters * quarter_s - self._lead_s
        else:
            self._go("jump", time_s, self._place, at_s)

    def _stop(self, time_s: float) -> None:
        if plan := self._plan:
            reached = plan.unfolded + (time_s - plan.at) / plan.quarter_s
            self._place = max(plan.unfolded, min(plan.until, reached))
            self._announce("stop", time_s, time_s)
        self._plan, self._wake_s = None, math.inf

    def _announce(
        self, change: Literal["stop", "goto", "count"], time_s: float, at_s: float, beat: int = 0
    ) -> None:
        """Give a plan in which the music stands still."""
        place, quarter_s = self._place, self._pace.quarter_s(self._place)
        self._out.append(Plan(time_s, change, place, at_s, quarter_s, place, self._lead_s, beat))
