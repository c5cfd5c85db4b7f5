"""MIDI and OSC messages that fire at places in the score."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import ClassVar, Literal

import mido
import msgspec

from stream.accompaniment.plan import Plan, Sequencer
from stream.engine import Control
from stream.errors import StreamError
from stream.following.onsets import SAME_QUARTER
from stream.following.passage import ScoreLike
from stream.midi import Midi
from stream.osc import Osc


class Cue(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A place, and either a MIDI message or an OSC address with its arguments."""

    measure: int
    beat: float = 1.0
    # As mido writes it, but with channels from 1: "program_change channel=2 program=5".
    midi: str | None = None
    osc: str | None = None
    arguments: tuple[bool | int | float | str, ...] = ()


class Cues(Sequencer):
    """Fires messages at measures and beats, once on each pass. One node holds MIDI cues or OSC cues.

    Of the cues that a forward jump skips, `skipped` fires the `"last"`, `"all"` or `"none"`; a repeat or
    an ending that is left out skips none. A jump back fires none, and arms those after it again. The
    `cue` control fires the next one early, in its stead. Cues at one place always fire together.
    """

    inputs: ClassVar = {"plans": Plan, "control": Control}
    optional = ("control",)
    replays = False

    def __init__(
        self,
        score: ScoreLike,
        cues: list[Cue],
        skipped: Literal["last", "all", "none"] = "last",
        loop: list[int] | None = None,
    ) -> None:
        super().__init__(score, None, loop)
        if skipped not in ("last", "all", "none"):
            raise StreamError(f'`skipped` is "last", "all" or "none", not {skipped!r:.40}')
        messages = [_message(cue) for cue in cues]
        if len({type(message) for message in messages}) != 1:
            raise StreamError(
                "give one or more cues, all MIDI or all OSC; use a second node for the other kind"
            )
        self.output, self.skipped = type(messages[0]), skipped
        passes = [
            (unfolded, index)
            for index, cue in enumerate(cues)
            for unfolded in self.route.passes(self.score.quarter_at(cue.measure, cue.beat))
        ]
        self.places = [unfolded for unfolded, _ in sorted(passes)]
        self._messages = [messages[index] for _, index in sorted(passes)]
        onward = (choice for choice in self.route.choices() if choice.land > choice.leave)
        self._short_cuts = sorted(onward, key=lambda choice: (choice.leave, -choice.land))

    def reset(self) -> None:
        super().reset()
        self._fired_early = range(0)

    def notice(self, event: Control) -> None:
        first = self._fired_early.stop if self.next_item in self._fired_early else self.next_item
        if event.action == "cue" and first < len(self.places):
            self._fired_early = range(self.next_item, bisect_right(self.places, self.places[first]))
            for item in range(first, self._fired_early.stop):
                self._fire(item, event.time, event.time)

    def perform(self, item: int, time_s: float, due_s: float, late_s: float) -> None:
        if item not in self._fired_early:
            self._fire(item, time_s, due_s)

    def jump(self, plan: Plan, left: int) -> None:
        if self.next_item < left:
            self._fired_early = range(0)
        elif self.skipped != "none":
            items = self._passed_over(left, plan.unfolded)
            for item in items:
                if self.skipped == "all" or self.places[item] == self.places[items[-1]]:
                    self.perform(item, plan.time, plan.time, 0.0)

    def _passed_over(self, left: int, landing: float) -> Sequence[int]:
        """Return the cues on the way that the player skipped, which takes every short cut in the score."""
        items: list[int] = []
        since = self.route.measure_start(self.reached)
        for leave, land in self._short_cuts:
            if since <= leave and land <= landing + SAME_QUARTER:
                items += range(left, bisect_left(self.places, leave - SAME_QUARTER))
                left, since = max(left, bisect_left(self.places, land - SAME_QUARTER)), land
        return [*items, *range(left, self.next_item)]

    def _fire(self, item: int, time_s: float, due_s: float) -> None:
        self.out.append(msgspec.structs.replace(self._messages[item], time=time_s, due=due_s))


def _message(cue: Cue) -> Midi | Osc:
    if cue.osc is not None and cue.midi is None:
        return Osc(0.0, cue.osc, cue.arguments)
    if cue.midi is None or cue.osc is not None or cue.arguments:
        raise StreamError(
            f"the cue at measure {cue.measure} needs either `midi`, or `osc` and its `arguments`"
        )
    try:
        words = [_from_zero(word) for word in cue.midi.lower().split()]
        return Midi(0.0, bytes(mido.parse_string(" ".join(words)).bytes()))
    except (ValueError, LookupError, TypeError) as error:
        raise StreamError(
            f"the cue at measure {cue.measure} has no MIDI message in {cue.midi!r:.60} ({error}); "
            "write it as in 'control_change channel=1 control=91 value=64', with channels from 1 to 16"
        ) from None


def _from_zero(word: str) -> str:
    name, _, number = word.partition("=")
    return f"channel={int(number) - 1}" if name == "channel" else word
