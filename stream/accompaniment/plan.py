"""What a conductor tells those who play along, and the one way of playing along to it."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from stream.engine import Event, Span
from stream.engine.streams import event_time
from stream.following.onsets import SAME_QUARTER
from stream.following.passage import ScoreOperator


class Plan(Event, frozen=True):
    """How the music goes on from here, until the next plan says otherwise."""

    change: Literal["on", "jump", "stop"]  # carry on; leave what sounds and start here; fall silent
    unfolded: float  # a place on the route
    at: float  # when it sounds
    quarter_s: float
    until: float  # nothing from this place on is to be played yet
    lead_s: float  # how long before it sounds a note has to be sent
    count_in: int = 0  # beats to count before `at`

    def time_of(self, unfolded: float) -> float:
        return self.at + (unfolded - self.unfolded) * self.quarter_s


class Sequencer(ScoreOperator):
    """Performs items that lie along a route, each as a plan brings it due, and each once.

    A subclass sets `places`, the unfolded quarter of each item in order, and fills in the hooks,
    which add their events to `self.out`.
    """

    places: Sequence[float]

    def reset(self) -> None:
        self.out: list[Any] = []
        self.plan: Plan | None = None
        self.next_item = 0

    @property
    def quiet_until_s(self) -> float:
        """When the next item has to be sent, as things stand."""
        plan = self.plan
        if not plan or self.next_item == len(self.places):
            return math.inf
        place = float(self.places[self.next_item])
        return (
            max(plan.time, plan.time_of(place) - plan.lead_s)
            if place < plan.until - SAME_QUARTER
            else math.inf
        )

    def process(self, span: Span, plans: list[Plan], others: Iterable[Event] = ()) -> list[Any]:
        for event in sorted([*others, *plans], key=event_time) if others else plans:
            self._perform_until(event.time)
            if isinstance(event, Plan):
                self._adopt(event)
            else:
                self.notice(event)
        self._perform_until(span.end_s)
        out, self.out = self.out, []
        return out

    def perform(self, item: int, time_s: float, due_s: float, late_s: float) -> None:
        """Play an item. It is late by `late_s` if the soloist came sooner than foreseen, or skipped."""
        raise NotImplementedError

    def jump(self, plan: Plan, left: int) -> None:
        """Start afresh at `next_item`, having left off before the item `left`."""

    def stop(self, time_s: float) -> None:
        """Fall silent."""

    def notice(self, event: Any) -> None:
        """Take an event from the second input."""

    def _adopt(self, plan: Plan) -> None:
        self.plan = None if plan.change == "stop" else plan
        if plan.change == "stop":
            self.stop(plan.time)
        elif plan.change == "jump":
            left, self.next_item = self.next_item, bisect_left(self.places, plan.unfolded - SAME_QUARTER)
            self.jump(plan, left)

    def _perform_until(self, time_s: float) -> None:
        while self.plan and (send_s := self.quiet_until_s) <= time_s:
            wanted_s = self.plan.time_of(float(self.places[self.next_item]))
            self.next_item += 1
            self.perform(self.next_item - 1, send_s, max(wanted_s, send_s), max(0.0, send_s - wanted_s))
