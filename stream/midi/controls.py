"""A footswitch, a key or any other MIDI controller as a source of commands."""

import math
import re
from typing import ClassVar, NamedTuple, Self

from stream.engine import Control, Operator, Span
from stream.engine.controls import make_control
from stream.errors import StreamError, suggest
from stream.midi.messages import CONTROL_CHANGE, NOTE_OFF, NOTE_ON, PROGRAM_CHANGE, Midi

KINDS = {"cc": CONTROL_CHANGE, "note": NOTE_ON, "program": PROGRAM_CHANGE}
EXAMPLES = "cc67, note21, program5, or cc67@2 for channel 2 only"
# A continuous pedal trembles, so it must come well up before it can be pressed again.
PRESSED_FROM, RELEASED_BELOW = 64, 48


class Switch(NamedTuple):
    """Something to press. Programs and channels are named from 1, as instruments show them."""

    kind: int
    number: int | None  # as it is in the message; None for any program
    channel: int | None

    @classmethod
    def named(cls, name: str) -> Self:
        parts = re.fullmatch(r"([a-z]+)(\d{1,9})?(?:@(\d{1,9}))?", re.sub(r"\s", "", name.lower()))
        if not parts:
            raise StreamError(f"{name!r:.40} is not a MIDI switch; write it as {EXAMPLES}")
        if parts[1] not in KINDS:
            raise StreamError(f"{name!r:.40} is not a MIDI switch; {suggest(parts[1], KINDS)}")
        kind, first = KINDS[parts[1]], int(parts[1] == "program")
        number = int(parts[2]) - first if parts[2] else None
        if number not in range(128) and (parts[2] or kind != PROGRAM_CHANGE):
            raise StreamError(f"{name!r} needs a number from {first} to {first + 127}, as in {EXAMPLES}")
        if parts[3] and not 1 <= int(parts[3]) <= 16:
            raise StreamError(f"{name!r} needs a channel from 1 to 16")
        return cls(kind, number, int(parts[3]) if parts[3] else None)

    def sends(self, message: Midi) -> bool:
        """Whether a message comes from this switch, pressed or let go."""
        return (
            self.kind == (NOTE_ON if message.kind == NOTE_OFF else message.kind)
            and self.number in (None, message.data[1])
            and self.channel in (None, message.channel)
        )


class MidiControls(Operator):
    """Gives a command for each press of a bound switch.

    `bindings` maps switches ("cc67", "note21", "program5", "cc67@2") to commands ("toggle", "goto 12").
    Plain "program" is any program change, and with plain "goto" its number is the measure. Of the
    bindings that fit a message, the most particular one counts.

    >>> MidiControls({"note21": "cue"}).process(Span(0, 1), [Midi.note_on(0.5, pitch=21)])
    [Control(time=0.5, action='cue', measure=None)]
    """

    inputs: ClassVar = {"midi": Midi}
    output = Control
    quiet_until_s = math.inf

    def __init__(self, bindings: dict[str, str]) -> None:
        self._commands: dict[Switch, list[str]] = {}
        for name, command in bindings.items():
            if (switch := Switch.named(name)) in self._commands:
                raise StreamError(f"{name!r} is bound twice; give each switch one command")
            self._commands[switch] = _words(name, switch, command)
        self._switches = sorted(self._commands, key=lambda s: (s.number is None, s.channel is None))
        self.reset()

    def reset(self) -> None:
        self._down: set[bytes] = set()  # the status and number of each controller that is pressed

    def process(self, span: Span, midi: list[Midi]) -> list[Control]:
        controls = []
        for message in midi:
            switch = next((switch for switch in self._switches if switch.sends(message)), None)
            if switch and self._is_press(message):
                words = self._commands[switch]
                measure = [message.data[1] + 1] if words == ["goto"] else []
                control = make_control(0.0, *words, *measure)
                controls.append(Control(message.time, control.action, control.measure))
        return controls

    def _is_press(self, message: Midi) -> bool:
        if message.kind != CONTROL_CHANGE:
            return not message.is_note_off
        controller, value = message.data[:2], message.data[2]
        if value < RELEASED_BELOW:
            self._down.discard(controller)
        elif value >= PRESSED_FROM and controller not in self._down:
            self._down.add(controller)
            return True
        return False


def _words(name: str, switch: Switch, command: str) -> list[str]:
    """Check a command, and return its action and any measure."""
    words = command.lower().strip().split(maxsplit=1) or [""]
    try:
        if words != ["goto"] or switch.kind != PROGRAM_CHANGE:
            make_control(0.0, *words)
    except ValueError as error:
        raise StreamError(f"cannot bind {name!r}: {error}") from None
    return words
