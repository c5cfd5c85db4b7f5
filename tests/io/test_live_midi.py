import ctypes
import sys

import pytest

from stream.engine import Clock, Control, Span, run
from stream.errors import StreamError
from stream.io import MidiFile, MidiInput, MidiOutput, MidiRecorder, list_devices
from stream.midi import Midi
from tests.io.rig import Collect, Listed, collect, opened, running, wired
from tests.jack import PATIENCE_S, wait_for

pytestmark = pytest.mark.jack

FLOOD = [bytes((0xA0, number >> 7, number & 0x7F)) for number in range(10_000)]
C_ON, C_OFF, E_ON, E_OFF = b"\x90\x3c\x40", b"\x80\x3c\x00", b"\x90\x40\x40", b"\x80\x40\x00"
PEDAL_DOWN, PEDAL_UP, MARK = b"\xb0\x40\x7f", b"\xb0\x40\x00", b"\xc0\x07"


class HandClock(Clock):
    """A graph's clock that moves only when the test says so."""

    time_s = 0.0

    def now_s(self):
        return self.time_s


def test_a_flood_arrives_whole_and_replays_bit_for_bit(jack, tmp_path, capfd):
    keyboard, heard, take = jack.midi_player(), Collect(), tmp_path / "take.mid"
    played = [C_ON, b"\xf0\x7e\x01\xf7", *FLOOD, C_OFF]
    with running(wired(MidiInput("KEYB"), heard, MidiRecorder(take))):
        wait_for(lambda: heard.end_s > 0.05, "time to pass in silence")
        keyboard.send(b"\xfe", b"\xf8", b"\x90\x3c", *played)
        wait_for(lambda: len(heard.events) >= len(played))
    assert [event.data for event in heard.events] == played
    replay = collect(MidiFile(take))
    assert (replay.events, replay.end_s) == (heard.events, heard.end_s)
    assert capfd.readouterr().err == ""


def test_what_is_played_during_a_stall_keeps_its_rhythm(jack):
    keyboard, heard = jack.midi_player(), Collect()
    with opened(MidiInput("keyboard")) as source:
        for data in (C_ON, E_ON):
            keyboard.send(data)
            ctypes.PyDLL(None).usleep(500_000)

        def both_heard():
            span = Span(heard.end_s, source.wait(0.0))
            heard.process(span, source.read(span))
            return len(heard.events) == 2

        wait_for(both_heard)
    assert heard.events[0].time < heard.events[1].time


def test_virtual_ports_pass_messages_through(jack):
    with running(wired(MidiInput("solo", virtual=True), MidiOutput("band", virtual=True))):
        keyboard, synth = jack.midi_player(connect_to=":solo"), jack.midi_listener(connect_to=":band")
        keyboard.send(C_ON, PEDAL_DOWN)
        assert synth.heard(2) == [C_ON, PEDAL_DOWN]
    assert synth.heard(4)[2:] == [C_OFF, PEDAL_UP]


def test_a_burst_at_the_very_end_goes_out_whole(jack):
    synth = jack.midi_listener()
    run(wired(Listed([Midi(0.01, data) for data in [C_ON, *FLOOD]]), MidiOutput("synth")))
    assert synth.heard(len(FLOOD) + 2) == [C_ON, *FLOOD, C_OFF]


def test_messages_wait_until_they_are_due(jack):
    synth, clock = jack.midi_listener(), HandClock()
    with opened(MidiOutput("synth", instrument_latency_s=0.5), Midi, None, clock=clock) as output:
        output.process(Span(0, 0), [Midi(0, E_ON, due=9.0), Midi(0, C_ON, due=2.0), Midi(0, MARK)], [])
        assert synth.heard(1) == [MARK]
        clock.time_s = 1.5
        assert synth.heard(2) == [MARK, C_ON]
    assert synth.heard(3) == [MARK, C_ON, C_OFF]


@pytest.mark.parametrize("control", [Control(1, "pause"), Control(1, "goto", 3), Control(1, "panic")])
def test_a_control_cancels_and_silences(jack, control):
    synth, clock = jack.midi_listener(), HandClock()
    with opened(MidiOutput("synth"), Midi, Control, clock=clock) as output:
        output.process(Span(0, 0), [Midi(0, C_ON), Midi(0, PEDAL_DOWN), Midi(0, E_ON, due=2.0)], [])
        output.process(Span(0, 1), [Midi(1, b"\x91\x30\x40")], [control])
        output.process(Span(1, 3), [Midi(3, MARK)], [])
    wait_for(lambda: b"\x81\x30\x00" in synth.heard())
    heard = synth.heard()
    assert heard[:4] == [C_ON, PEDAL_DOWN, C_OFF, PEDAL_UP]
    assert heard[-3:] == [b"\x91\x30\x40", MARK, b"\x81\x30\x00"] and E_ON not in heard
    assert (b"\xbf\x7b\x00" in heard) == (control.action == "panic")


@pytest.mark.parametrize(
    ("messages", "cause"), [([b"\xf0" + bytes(20_000) + b"\xf7"], "at most"), ([MARK] * 100_001, "behind")]
)
def test_what_cannot_be_sent_is_told_and_silences_at_once(jack, messages, cause):
    synth = jack.midi_listener()
    with opened(MidiOutput("synth"), Midi, None) as output:
        output.process(Span(0, 0), [Midi(0, C_ON)], [])
        with pytest.raises(StreamError, match=cause):
            output.process(Span(0, 0), [Midi(0, data) for data in messages], [])
        assert synth.heard(2) == [C_ON, C_OFF]


@pytest.mark.parametrize("direction", ["input", "output"])
def test_a_vanished_port_is_one_line(jack, direction):
    if direction == "input":
        peer, graph = jack.midi_player("piano"), wired(MidiInput("piano"), Collect())
    else:
        peer, graph = jack.midi_listener("piano"), wired(Listed([Midi(600, C_ON)]), MidiOutput("piano"))
    with pytest.raises(StreamError, match=f"{direction} 'piano:port' has gone"), running(graph) as ran:
        peer.close()
        ran.exception(PATIENCE_S)


def test_mistakes_name_the_real_ports(jack):
    jack.midi_player("upper manual"), jack.midi_player("lower manual"), jack.midi_listener("pipes")
    with jack.portaudio():
        devices = list_devices()
    assert {"upper manual:port", "lower manual:port"} <= {port.name for port in devices.midi_inputs}
    assert "pipes:port" in {port.name for port in devices.midi_outputs}
    for part in ("flute", "manual", None):
        with pytest.raises(StreamError, match=r"choose from .*'upper manual:port'"):
            collect(MidiInput(part))


def test_a_missing_portaudio_hides_no_midi_port(jack):
    jack.midi_player()
    code = (
        "import ctypes.util as u, stream.io as io; u.find_library = lambda _: None; print(io.list_devices())"
    )
    listed, errors = jack.spawn(sys.executable, "-c", code).communicate(timeout=PATIENCE_S)
    assert "keyboard:port" in listed and "libportaudio2" in listed and errors == ""
