import ctypes
import sys

import numpy as np
import pytest

from stream.engine import Control, run
from stream.errors import StreamError
from stream.io import AudioFile, AudioInput, AudioRecorder, MidiInput, list_devices
from tests.io.rig import Collect, Listed, collect, noise, running, wired
from tests.jack import PATIENCE_S, wait_for

pytestmark = pytest.mark.jack

# Prints a fault as the command does, in a process whose exit can be watched.
RECORD = """
import sys
from stream.engine import Graph, run
from stream.errors import StreamError
from stream.io import sink_for, source_for

graph = Graph()
graph.add("in", source_for(sys.argv[1]))
graph.add("out", sink_for(sys.argv[2]), "in")
try:
    run(graph, progress=lambda *_, begun=[]: begun or begun.append(print("running", flush=True)))
except StreamError as error:
    sys.exit(str(error))
"""


def stall_python(seconds):
    ctypes.PyDLL(None).usleep(int(seconds * 1e6))  # a PyDLL call keeps the GIL


def sounding(samples):
    heard = np.flatnonzero(samples.any(axis=1))
    return samples[heard[0] : heard[-1] + 1] if len(heard) else samples[:0]


def test_capture_is_exact_through_a_stall_and_replays(jack, tmp_path, capfd):
    played = noise(3 * jack.rate_hz, 3)
    player, heard, take = jack.audio_player(played), Collect(), tmp_path / "take.wav"
    with (
        jack.portaudio(),
        running(wired(AudioInput("PLAY", channels=[3, 1]), heard, AudioRecorder(take))) as ran,
    ):
        player.play()
        stall_python(2.5)
        player.wait()
        wait_for(lambda: len(sounding(heard.samples)) >= len(played))
    np.testing.assert_array_equal(sounding(heard.samples), played[:, [2, 0]])
    np.testing.assert_array_equal(collect(AudioFile(take)).samples, heard.samples)
    assert ran.result().dropped_s == 0 and capfd.readouterr().err == ""


def test_after_an_overflow_the_clock_runs_on_and_capture_resumes(jack, caplog):
    played = noise(4_800, 1)
    player, heard = jack.audio_player(played), Collect()
    with jack.portaudio(), running(wired(AudioInput("player", ring_s=0.3), heard)):
        stall_python(2.0)
        wait_for(lambda: "overflowed" in caplog.text)
        player.play()
        player.wait()
        wait_for(lambda: len(sounding(heard.samples)) >= len(played))
    np.testing.assert_array_equal(sounding(heard.samples), played)
    assert heard.samples.argmax() > 1.9 * jack.rate_hz


def test_midi_joins_on_the_clock_of_the_audio(jack):
    keyboard, heard = jack.midi_player(), Collect()
    with jack.portaudio(), running(wired(MidiInput("keyboard"), heard, leader=AudioInput("system"))):
        keyboard.send(b"\x90\x3c\x40")
        (note,) = wait_for(lambda: heard.events)
    assert note.data == b"\x90\x3c\x40" and 0 < note.time <= heard.end_s


def test_devices_are_listed_and_mistakes_name_the_real_ones(jack, capfd):
    jack.audio_player(noise(1, 8), "desk")
    with jack.portaudio():
        desk = next(device for device in list_devices().audio_inputs if device.name == "desk")
        assert (desk.channels, desk.rate_hz) == (8, jack.rate_hz)
        assert AudioInput("desk").prepare().width == 2
        for source, cause in [
            (AudioInput("no such thing"), "choose from .*'desk'"),
            (AudioInput("desk", channels=[9]), "from 1 to 8"),
            (AudioInput("desk", rate_hz=44_100), "its own is 48000 Hz"),
        ]:
            with pytest.raises(StreamError, match=cause):
                collect(source)
        with pytest.raises(StreamError, match="must be the graph's first source"):
            run(wired(AudioInput("desk"), leader=Listed([Control(1.0, "pause")])))
    assert capfd.readouterr().err == ""


def test_a_vanished_device_is_one_line(jack):
    player = jack.audio_player(noise(1, 1))
    gone = pytest.raises(StreamError, match="audio input 'player' has gone")
    with jack.portaudio(), gone, running(wired(AudioInput("player"), Collect())) as ran:
        player.close()
        ran.exception(PATIENCE_S)


def test_a_killed_server_is_one_line_for_each_kind_of_port(doomed_jack, tmp_path):
    take = tmp_path / "take.wav"
    flood = tmp_path / "flood.mid"
    note = b"\x01\x90\x3c\x40"
    flood.write_bytes(b"MThd\0\0\0\6\0\0\0\1\x03\xe8MTrk" + (400_000).to_bytes(4) + note * 100_000)
    runs = []
    for ends in [
        ("audio:system", take),
        ("audio:system", "audio:system"),
        ("virtual", tmp_path / "take.mid"),
        (flood, "virtual"),
    ]:
        runs.append(doomed_jack.spawn(sys.executable, "-c", RECORD, *ends))
        assert runs[-1].stdout.readline() == "running\n"
    doomed_jack.kill()
    for process in runs:
        _, errors = process.communicate(timeout=PATIENCE_S)
        assert process.returncode == 1 and len(errors.splitlines()) == 1 and "has gone" in errors, errors
    assert len(collect(AudioFile(take)).samples)
