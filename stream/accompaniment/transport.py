"""One footswitch for both start and pause."""

from typing import ClassVar

from stream.engine import Control, Operator, Span


class Transport(Operator):
    """Passes controls on, turning each `toggle` into `start` or `pause`.

    With `on_cue`, the run begins paused: nothing is followed or played before the first start.
    """

    inputs: ClassVar = {"control": Control}
    optional = ("control",)
    output = Control

    def __init__(self, on_cue: bool = False) -> None:
        self.on_cue = on_cue

    def reset(self) -> None:
        self._paused = self._pause_owed = self.on_cue

    def process(self, span: Span, control: list[Control]) -> list[Control]:
        passed = [Control(span.start_s, "pause")] if self._pause_owed else []
        self._pause_owed = False
        for event in control:
            if event.action == "toggle":
                event = Control(event.time, "start" if self._paused else "pause")
            if event.action in ("start", "pause", "panic"):
                self._paused = event.action != "start"
            passed.append(event)
        return passed
