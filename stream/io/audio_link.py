"""An open PortAudio stream: its faults in one line, and an end that never hangs."""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stream.errors import StreamError
from stream.io.audio_devices import AudioDevice, Direction, portaudio
from stream.io.jack import JackWatch
from stream.io.native import muted_stderr

CLOSE_TIMEOUT_S = 2.0
MAX_STALLED_S = 6.0  # a synchronous JACK server can pause for 5 s when any of its clients is killed
WATCH_EVERY_S = 0.5


class AudioLink:
    """One direction of a device. `stream` is rtmixer's, whose callback is in C and needs no GIL."""

    def __init__(self, device: AudioDevice, direction: Direction, rate_hz: int, channels: int) -> None:
        import rtmixer

        self.name = f"audio {direction} {device.name!r}"
        self._device, self._direction, self._rate_hz = device, direction, rate_hz
        kind = rtmixer.Recorder if direction == "input" else rtmixer.Mixer
        with self._faults():
            self.stream = kind(device=device.index, channels=channels, samplerate=rate_hz, latency="low")
        self._watch = JackWatch() if "JACK" in device.api else None
        self._watched_s = time.monotonic()

    def start(self) -> None:
        with self._faults():
            self.stream.start()

    def check(self, stalled_s: float, is_flowing: bool = False) -> None:
        """Raise StreamError if the device has gone, given how long it has moved no samples."""
        if stalled_s > MAX_STALLED_S or not (is_flowing or self.stream.active) or self._left_jack():
            raise StreamError(f"{self.name} has gone; check its cable or sound server, and start again")

    def close(self) -> None:
        """Close the stream or, as that never returns once its server has died, abandon it."""
        closer = threading.Thread(target=self.stream.close, name="closing audio", daemon=True)
        with muted_stderr():
            closer.start()
            closer.join(CLOSE_TIMEOUT_S)
        if closer.is_alive():
            atexit.unregister(portaudio()._exit_handler)  # it would try again, and hang the exit
        if self._watch:
            self._watch.close()

    def _left_jack(self) -> bool:
        if not self._watch or time.monotonic() < self._watched_s + WATCH_EVERY_S:
            return False
        self._watched_s = time.monotonic()
        return self._watch.client_lost(portaudio().query_devices(self._device.index)["name"], self._direction)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            with muted_stderr():
                yield
        except portaudio().PortAudioError as error:
            raise StreamError(
                f"cannot open {self.name} at {self._rate_hz} Hz: {error.args[0]}; check that it is "
                f"connected and free, and that it takes this rate (its own is {self._device.rate_hz} Hz)"
            ) from error
