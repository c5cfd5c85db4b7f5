"""What a conductor tells those who play along, and the one way of playing along to it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal

from stream.engine import Event, Span
from stream.engine.streams import event_time
from stream.following.onsets import SAME_QUARTER
from stream.following.passage import ScoreOperator


class Plan(Event, frozen=True):
    """How the music goes on from here, until the next plan says otherwise.

    It may carry `on`; `jump`, leaving what sounds and starting here; `stop`; `goto` this place and wait
    there in silence; or `count` one beat, which sounds `at`, before it begins.
    """

    change: Literal["on", "jump", "stop", "goto", "count"]
    unfolded: float  # a place on the route
    at: float  # when it sounds
    quarter_s: float
    until: float  # nothing from this place on is to be played yet
    lead_s: float  # how long before it sounds a note has to be sent
    beat: int = 0  # the one that is counted, from 1

    def time_of(self, unfolded: float) -> float:
        return self.at + (unfolded - self.unfolded) * self.quarter_s


class Sequencer(ScoreOperator):
    """Performs items that lie along a route, each as a plan brings it due, and each once.

    A subclass sets `places`, the unfolded quarter of each item in order, and fills in the hooks,
    which add their events to `self.out`.
    """

    places: Sequence[float]
    replays = True  # whether it goes back over what it did alone, when a soloist who had stopped goes on

    def reset(self) -> None:
        self.out: list[Any] = []
        self.plan: Plan | None = None  # none while the music stands still
        self.next_item = 0
        self.reached = 0.0  # where the music last went on from; during `jump`, the place that it left

    @property
    def quiet_until_s(self) -> float:
        """When the next item has to be sent, as things stand."""
        plan = self.plan
        if not plan or self.next_item == len(self.places):
            return math.inf
        if (place := self.places[self.next_item]) >= plan.until - SAME_QUARTER:
            return math.inf
        return max(plan.time, plan.time_of(place) - plan.lead_s)

    def process(self, span: Span, plans: list[Plan], others: Sequence[Event] = ()) -> list[Any]:
        events = sorted([*plans, *others], key=event_time) if others else plans
        for time_s, together in groupby(events, event_time):  # so that a note's loudness shapes its answer
            self._perform_until(time_s)
            for event in together:
                if isinstance(event, Plan):
                    self._adopt(event)
                else:
                    self.notice(event)
        self._perform_until(span.end_s)
        return self._take_out()

    def flush(self, end_s: float) -> list[Any]:
        self.stop(end_s)
        return self._take_out()

    def perform(self, item: int, time_s: float, due_s: float, late_s: float) -> None:
        """Play an item. It is late by `late_s` if the soloist came sooner than foreseen, or skipped."""
        raise NotImplementedError

    def jump(self, plan: Plan, left: int) -> None:
        """Start afresh at `next_item`, having left off before the item `left`."""

    def stop(self, time_s: float) -> None:
        """Fall silent."""

    def stand_by(self, plan: Plan) -> None:
        """Take a `goto` or a `count`, in silence."""

    def notice(self, event: Any) -> None:
        """Take an event from the second input."""

    def _adopt(self, plan: Plan) -> None:
        resumes = plan.change == "on" and not self.plan
        self.plan = plan if plan.change in ("on", "jump") else None
        if plan.change == "jump" or (resumes and self.replays):
            left, self.next_item = self.next_item, bisect_left(self.places, plan.unfolded - SAME_QUARTER)
            self.jump(plan, left)
        elif not self.plan:
            self.stop(plan.time)
            if plan.change != "stop":
                self.stand_by(plan)
        if self.plan:
            self.reached = plan.unfolded

    def _perform_until(self, time_s: float) -> None:
        while self.plan and (send_s := self.quiet_until_s) <= time_s:
            wanted_s = self.plan.time_of(self.places[self.next_item])
            self.next_item += 1
            self.perform(self.next_item - 1, send_s, max(wanted_s, send_s), max(0.0, send_s - wanted_s))

    def _take_out(self) -> list[Any]:
        out, self.out = self.out, []
        return out
