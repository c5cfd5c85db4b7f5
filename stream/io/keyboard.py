"""The computer's keyboard as a source of commands."""

import re

from stream.engine import Clock, Control
from stream.engine.controls import make_control
from stream.io.event_sources import EventPort
from stream.io.terminal import Terminal

KEY_LEGEND = "space: start or pause   12 Enter: go to measure 12   n: next cue   x or Esc: silence"
ACTIONS_BY_KEY = {" ": "toggle", "n": "cue", "x": "panic", "\x1b": "panic"}
ENTER, BACKSPACE = "\r\n", "\b\x7f"
MAX_DIGITS = 6
# Arrows, function keys and Alt with a letter all begin with Escape, and must not silence the music.
ESCAPE_SEQUENCE = re.compile(r"\x1b(\[\[?[0-?]*[ -/]*[@-~]|O.|[^\x1b])")


class KeyboardInput(EventPort):
    """Turns keys typed in the terminal into commands; `KEY_LEGEND` lists them.

    It gives nothing while standard input is not a terminal, or the job is in the background.
    """

    output = Control

    def open(self, clock: Clock) -> None:
        super().open(clock)
        self._terminal, self._digits = Terminal(), ""

    def receive(self) -> list[Control]:
        keys = ESCAPE_SEQUENCE.sub("", self._terminal.typed()).lower()
        return [control for key in keys if (control := self._press(key))]

    def close(self) -> None:
        self._terminal.close()

    def _press(self, key: str) -> Control | None:
        digits, self._digits = self._digits, ""
        if key.isdecimal():
            self._digits = (digits + key)[:MAX_DIGITS]
        elif key in BACKSPACE:
            self._digits = digits[:-1]
        elif key in ENTER and digits:
            return make_control(self.clock.now_s(), "goto", digits)
        elif key in ACTIONS_BY_KEY:
            return make_control(self.clock.now_s(), ACTIONS_BY_KEY[key])
        return None
