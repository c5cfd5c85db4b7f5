"""Keeps one player's part of a MIDI stream."""

import math
from typing import ClassVar

from stream.engine import Operator, Span
from stream.errors import StreamError
from stream.midi.controls import Switch
from stream.midi.messages import KEY_PRESSURE, NOTE_OFF, NOTE_ON, Midi

ALL_CHANNELS = range(1, 17)


class MidiFilter(Operator):
    """Keeps the messages of some channels, and the notes in a range of keys.

    Channels count from 1, and middle C is key 60. Pedals pass whatever the range, and system
    messages whatever the channels. `without` names switches to leave out, as `MidiControls` does.

    >>> MidiFilter(lowest=60).process(Span(0, 1), [Midi.note_on(0.5, pitch=59)])
    []
    """

    inputs: ClassVar = {"midi": Midi}
    output = Midi
    quiet_until_s = math.inf

    def __init__(
        self,
        channels: list[int] | None = None,
        lowest: int = 0,
        highest: int = 127,
        without: list[str] | None = None,
    ) -> None:
        if channels is not None and not (channels and all(channel in ALL_CHANNELS for channel in channels)):
            raise StreamError(f"choose MIDI channels from 1 to 16, not {channels}")
        if not 0 <= lowest <= highest <= 127:
            raise StreamError(f"a range of keys runs upwards within 0 to 127, not from {lowest} to {highest}")
        self._channels = {None, *(channels or ALL_CHANNELS)}
        self._keys = range(lowest, highest + 1)
        self._without = [Switch.named(name) for name in without or ()]

    def process(self, span: Span, midi: list[Midi]) -> list[Midi]:
        return [message for message in midi if self._keeps(message)]

    def _keeps(self, message: Midi) -> bool:
        if any(switch.sends(message) for switch in self._without):
            return False
        has_key = message.kind in (NOTE_OFF, NOTE_ON, KEY_PRESSURE)
        return message.channel in self._channels and (not has_key or message.pitch in self._keys)
