import numpy as np
import pytest

from stream.errors import StreamError
from stream.io import AudioInput, AudioOutput, has_audio_output, sink_for
from stream.midi import Midi
from stream.synth import Synthesiser
from tests.io.rig import Collect, Listed, audio_echo, running, wired
from tests.io.test_live_audio import stall_python
from tests.jack import PATIENCE_S, wait_for

pytestmark = pytest.mark.jack


def organ(output, leader=None, rate_hz=None):
    """A graph that holds an A for ten minutes."""
    graph = wired(Listed([Midi(0.0, b"\xc0\x13"), Midi.note_on(0.0, 69)], end_s=600), leader=leader)
    graph.add("out", output, graph.add("organ", Synthesiser(rate_hz or output.rate_hz), "source"))
    return graph


def test_mono_reaches_both_speakers_and_comes_back_after_a_stall(jack, capfd):
    def last_blocks_sound():
        return heard.samples[-8192:].reshape(16, -1).any(axis=1).all()

    with audio_echo(jack), jack.portaudio():
        graph = organ(sink_for("audio:ECHO"), leader=AudioInput("echo"))
        graph.add("heard", heard := Collect(), "leader")
        with running(graph):
            wait_for(lambda: heard.end_s > 0.5 and last_blocks_sound())
            stall_python(0.5)
            stalled_s = heard.end_s
            wait_for(lambda: heard.end_s > stalled_s + 1 and last_blocks_sound())
    left, right = heard.samples[-jack.rate_hz // 2 :].T
    np.testing.assert_array_equal(left, right)
    assert abs(np.fft.rfft(left, jack.rate_hz)).argmax() == pytest.approx(440, abs=5)
    assert capfd.readouterr().err == ""


def test_a_vanished_device_is_one_line(jack):
    gone = pytest.raises(StreamError, match="audio output 'echo' has gone")
    with audio_echo(jack) as echo, jack.portaudio(), gone, running(organ(AudioOutput("echo"))) as ran:
        echo.stdin.close()
        ran.exception(PATIENCE_S)


def test_the_device_is_known_before_any_graph(jack):
    with jack.portaudio():
        output = AudioOutput("system", buffer_s=0.25)
        assert has_audio_output() and output.rate_hz == jack.rate_hz and output.added_latency_s >= 0.25
        with pytest.raises(StreamError, match="its own is 48000 Hz"), running(organ(output, rate_hz=8000)):
            pass
