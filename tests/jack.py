"""A private JACK server with no sound card, and players and listeners on its real ports.

The `jack` fixture points this process, and any that it starts, at the server. Start players
before whatever should hear them: PortAudio lists its devices once.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest

RATE_HZ = 48_000
PERIOD_FRAMES = 512
PATIENCE_S = 30  # only a failing test waits this long
SERVER_NAMES = [f"stream-tests-{slot}" for slot in range(4)]


def wait_for(condition, what="the condition"):
    """Return the first true result of `condition()`."""
    give_up_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < give_up_s, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


class AudioPlayer:
    """An audio device called `name`, silent until told to play."""

    def __init__(self, name, path):
        command = [sys.executable, Path(__file__).with_name("jack_player.py"), name, path]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self._process.stdout.readline() == "ready\n"

    def play(self):
        """Start playing, and return at once."""
        print(file=self._process.stdin, flush=True)

    def wait(self):
        """Return when the samples have been played."""
        assert self._process.stdout.readline() == "done\n"

    def close(self):
        """Unplug the device."""
        if self._process.poll() is None:
            try:
                self._process.communicate(timeout=PATIENCE_S)
            finally:
                self._process.kill()


class _MidiPeer:
    def __init__(self, client, connect_to):
        self._client = client
        if connect_to is None:
            client.open_virtual_port("port")
        else:
            wait_for(lambda: any(connect_to in name for name in client.get_ports()), connect_to)
            client.open_port([connect_to in name for name in client.get_ports()].index(True), "port")

    def close(self):
        """Unplug the device."""
        self._client.delete()


class MidiPlayer(_MidiPeer):
    def send(self, *messages):
        """Send messages, each a sequence of bytes, no faster than JACK can carry them."""
        for number, data in enumerate(messages, start=1):
            self._client.send_message(data)
            if number % 200 == 0:
                time.sleep(0.02)

    def play(self, timed_messages):
        """Send (seconds from now, bytes) pairs in wall time, and return after the last."""
        start_s = time.monotonic()
        for time_s, data in timed_messages:
            time.sleep(max(0.0, start_s + time_s - time.monotonic()))
            self.send(data)


class MidiListener(_MidiPeer):
    def __init__(self, client, connect_to):
        client.ignore_types(sysex=False)
        super().__init__(client, connect_to)
        self._heard = []

    def heard(self, at_least=0):
        """Return the bytes of every message so far, once there are enough."""

        def enough():
            self._heard += [bytes(data) for data, _ in iter(self._client.get_message, None)]
            return len(self._heard) >= at_least

        wait_for(enough, f"{at_least} MIDI messages")
        return list(self._heard)


class Jack:
    """What a test can do with a server. All that it starts is stopped when the test ends."""

    rate_hz = RATE_HZ

    def __init__(self, server, folder, stack):
        self._server, self._folder, self._stack = server, folder, stack

    def audio_player(self, samples, name="player"):
        """Offer samples at `rate_hz`, of shape (n,) or (n, channels), as an audio input."""
        path = self._folder / f"{name}.npy"
        np.save(path, np.asarray(samples, np.float32).reshape(len(samples), -1))
        return self._own(AudioPlayer(name, path))

    def midi_player(self, name="keyboard", connect_to=None):
        """Offer the MIDI input "NAME:port", or play into the port whose name contains `connect_to`."""
        import rtmidi

        return self._own(MidiPlayer(rtmidi.MidiOut(rtmidi.API_UNIX_JACK, name), connect_to))

    def midi_listener(self, name="synth", connect_to=None):
        """Offer the MIDI output "NAME:port", or listen to the port whose name contains `connect_to`."""
        import rtmidi

        return self._own(MidiListener(rtmidi.MidiIn(rtmidi.API_UNIX_JACK, name, 1 << 16), connect_to))

    def spawn(self, *command, **options):
        """Start a command with its output piped as text. If it outlives the test, it is terminated."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self._stack.enter_context(subprocess.Popen(list(map(str, command)), **pipes | options))
        self._stack.callback(_stop, process)
        return process

    def wait_until_connected(self, name):
        """Return once something is connected to a port of the named client."""
        wait_for(lambda: f"   {name}:" in _output_of("jack_lsp", "--connections"), f"a connection to {name}")

    @contextmanager
    def portaudio(self):
        """Let PortAudio in this very process see the devices as they are now. Commands need no such help."""
        import sounddevice

        sounddevice._exit_handler()  # shuts it down, if the import started it
        sounddevice._initialize()
        try:
            yield
        finally:
            sounddevice._exit_handler()

    def kill(self):
        """Kill the server outright. Use `doomed_jack`, and keep its clients out of this process."""
        self._server.kill()
        self._server.wait()

    def _own(self, peer):
        self._stack.callback(peer.close)
        return peer


def _stop(process):
    process.terminate()
    try:
        process.wait(PATIENCE_S)
    finally:
        process.kill()


def _output_of(*command, env=None):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, env=env).stdout


def _require_jack():
    try:
        import _rtmixer  # noqa: F401
        import rtmidi  # noqa: F401
    except ImportError as error:
        missing = str(error)
    else:
        from ctypes.util import find_library

        needs = {tool: shutil.which(tool) for tool in ("jackd", "jack_wait", "jack_lsp")}
        needs["PortAudio"] = find_library("portaudio")
        missing = ", ".join(name for name, found in needs.items() if not found)
    if missing:
        give_up = pytest.fail if os.environ.get("STREAM_REQUIRE_JACK") == "1" else pytest.skip
        give_up(f"needs JACK and PortAudio (Debian: jackd2 libportaudio2); missing: {missing}")


@contextmanager
def _server_name():
    """JACK has eight slots a machine, and a killed server keeps its own until the name is used again."""
    import fcntl

    def claim():
        for name in SERVER_NAMES:
            lock = (Path(tempfile.gettempdir()) / f"{name}-{os.getuid()}.lock").open("a")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return name, lock
            except BlockingIOError:
                lock.close()
        return None

    name, lock = wait_for(claim, "a free name for a JACK server")
    with lock:
        yield name


def _environment(name):
    return {"JACK_DEFAULT_SERVER": name, "JACK_NO_START_SERVER": "1", "JACK_NO_AUDIO_RESERVATION": "1"}


@contextmanager
def _server(name):
    # A synchronous server waits for late clients, so on a busy machine it runs slow but loses nothing.
    command = ["jackd", "--name", name, "--no-realtime", "--sync", "--timeout", "500"]
    command += ["-d", "dummy", "-r", str(RATE_HZ), "-p", str(PERIOD_FRAMES)]
    env = os.environ | _environment(name)
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(command, env=env, stdout=log, stderr=log)

        def is_up():
            if server.poll() is not None:
                log.seek(0)
                pytest.fail(f"the JACK server did not start:\n{log.read()}")
            return _output_of("jack_wait", "--check", env=env) == "running\n"

        try:
            wait_for(is_up, "the JACK server")
            yield server
        finally:
            _stop(server)


@contextmanager
def _session(name, server, folder, monkeypatch):
    for variable, value in _environment(name).items():
        monkeypatch.setenv(variable, value)
    with ExitStack() as stack:
        yield Jack(server, folder, stack)


@pytest.fixture(scope="session")
def jack_server():
    _require_jack()
    with _server_name() as name, _server(name) as server:
        yield name, server


@pytest.fixture
def jack(jack_server, tmp_path, monkeypatch):
    with _session(*jack_server, tmp_path, monkeypatch) as session:
        yield session


@pytest.fixture
def doomed_jack(tmp_path, monkeypatch):
    """Like `jack`, with a server of its own that the test may kill."""
    _require_jack()
    with _server_name() as name:
        with _server(name) as server, _session(name, server, tmp_path, monkeypatch) as session:
            yield session
        with _server(name):  # a clean stop under the same name gives the slot back
            pass
