"""Plays the parts that the soloist does not, as MIDI."""

from typing import ClassVar

from stream.accompaniment.dynamics import Dynamics
from stream.accompaniment.parts import Action, Gesture, channels_of, gestures_of
from stream.accompaniment.plan import Plan, Sequencer
from stream.errors import StreamError
from stream.following.passage import Parts, ScoreLike
from stream.midi import Midi
from stream.midi.messages import CONTROL_CHANGE, NOTE_OFF, NOTE_ON, PERCUSSION_CHANNEL, PROGRAM_CHANGE
from stream.midi.sounding import SUSTAIN
from stream.spectrum.level import Level

TOO_LATE_S = 0.2  # a note that the soloist has left this far behind is dropped, so that none come in a burst
CLICK_KEYS = (76, 77)  # General MIDI's high and low wood blocks: the first beat of a count-in, and the rest
CLICK_VELOCITY, CLICK_S = 90, 0.05


class Accompanist(Sequencer):
    """Plays all of a score but the `solo` to a `Conductor`'s plans, as loudly as the soloist does.

    `transpose` is in semitones. `channel` puts every pitched part on one channel, in place of the score's.
    """

    inputs: ClassVar = {"plans": Plan, "soloist": (Midi, Level)}
    optional = ("soloist",)
    output = Midi

    def __init__(
        self,
        score: ScoreLike,
        solo: Parts,
        loop: list[int] | None = None,
        transpose: int = 0,
        channel: int | None = None,
    ) -> None:
        super().__init__(score, None, loop)
        if channel is not None and not 1 <= channel <= 16:
            raise StreamError(f"a MIDI channel is from 1 to 16, not {channel}")
        others = self.score.without(solo)
        channels = channels_of(others, channel)
        self._programs = {on: others.parts[part].program for part, on in reversed(channels.items())}
        self._gestures = gestures_of(others, self.route, channels, transpose)
        self.places = [gesture.unfolded for gesture in self._gestures]
        self._dynamics = Dynamics(self.route.unfold(self.score.select(solo).notes))

    def reset(self) -> None:
        super().reset()
        self._dynamics.reset()
        self._keys: dict[tuple[int, int], float] = {}  # (channel, pitch) of each key down -> where it ends
        self._pedals: set[int] = set()
        self._latest_due_s = 0.0
        self._programs_sent = False

    def flush(self, end_s: float) -> list[Midi]:
        self.stop(end_s)
        out, self.out = self.out, []
        return out

    def notice(self, event: Midi | Level) -> None:
        if self.plan:
            self._dynamics.reach(self.plan.unfolded, self.plan.at)
        self._dynamics.hear(event)

    def perform(self, item: int, time_s: float, due_s: float, late_s: float) -> None:
        gesture = self._gestures[item]
        if gesture.action == Action.STRIKE:
            self._strike(gesture, time_s, due_s, late_s)
        elif gesture.action == Action.RELEASE:
            if self._keys.get((gesture.channel, gesture.pitch)) == gesture.ends:  # else it was struck again
                self._release(gesture.channel, gesture.pitch, time_s, due_s)
        else:
            self._pedal(gesture.channel, gesture.action == Action.PRESS_PEDAL, time_s, due_s)

    def jump(self, plan: Plan, left: int) -> None:
        self.stop(plan.time)
        if not self._programs_sent:
            self._programs_sent = True
            for channel, program in sorted(self._programs.items()):
                self._send(plan.time, plan.time, PROGRAM_CHANGE, channel, program)
        beat_s = self.route.meter(plan.unfolded)[0] * plan.quarter_s
        for beat in range(plan.count_in):
            due_s, key = plan.at - (plan.count_in - beat) * beat_s, CLICK_KEYS[min(beat, 1)]
            self.out.append(
                Midi(plan.time, bytes((NOTE_ON | PERCUSSION_CHANNEL - 1, key, CLICK_VELOCITY)), due_s)
            )
            self.out.append(
                Midi(plan.time, bytes((NOTE_OFF | PERCUSSION_CHANNEL - 1, key, 0)), due_s + CLICK_S)
            )

    def stop(self, time_s: float) -> None:
        for channel, pitch in list(self._keys):
            self._release(channel, pitch, time_s, time_s)
        for channel in sorted(self._pedals):
            self._pedal(channel, False, time_s, time_s)

    def _strike(self, gesture: Gesture, time_s: float, due_s: float, late_s: float) -> None:
        assert self.plan
        if late_s > TOO_LATE_S or (late_s and self.plan.time_of(gesture.ends) < time_s - TOO_LATE_S / 4):
            return
        if (gesture.channel, gesture.pitch) in self._keys:
            self._release(gesture.channel, gesture.pitch, time_s, due_s)
        self._keys[gesture.channel, gesture.pitch] = gesture.ends
        self._send(
            time_s, due_s, NOTE_ON, gesture.channel, gesture.pitch, self._dynamics.velocity(gesture.velocity)
        )

    def _release(self, channel: int, pitch: int, time_s: float, due_s: float) -> None:
        del self._keys[channel, pitch]
        self._send(time_s, due_s, NOTE_OFF, channel, pitch, 0)

    def _pedal(self, channel: int, down: bool, time_s: float, due_s: float) -> None:
        if down != (channel in self._pedals):
            self._pedals ^= {channel}
            self._send(time_s, due_s, CONTROL_CHANGE, channel, SUSTAIN, 127 * down)

    def _send(self, time_s: float, due_s: float, kind: int, channel: int, *values: int) -> None:
        # A release must never overtake its own note, which may have been sent ahead of time.
        self._latest_due_s = max(self._latest_due_s, due_s)
        self.out.append(Midi(time_s, bytes((kind | channel - 1, *values)), self._latest_due_s))
