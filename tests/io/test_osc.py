import socket

import pytest
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

from stream.engine import Clock, Control, Event, Span
from stream.errors import StreamError
from stream.io import ControlFile, JsonLines, OscInput, OscOutput
from stream.midi import Midi
from stream.osc import Osc
from stream.spectrum.level import Level
from tests.io.rig import Collect, Listed, collect, opened, running, wired, write
from tests.jack import PATIENCE_S, wait_for


@pytest.fixture
def peer():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(PATIENCE_S)
        yield udp


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        return udp.getsockname()[1]


def packet(address, *arguments):
    builder = OscMessageBuilder(address)
    for argument in arguments:
        builder.add_arg(argument)
    return builder.build().dgram


def test_events_go_to_the_address_of_their_kind(peer):
    events = [Level(0.5, -6.5), Control(0.5, "pause"), Midi.note_on(1.0, 60)]
    write(OscOutput(port=peer.getsockname()[1]), Event, events)
    assert [(m.address, m.params) for m in (OscMessage(peer.recv(1024)) for _ in events)] == [
        ("/stream/level", [0.5, -6.5]),
        ("/stream/control", [0.5, "pause"]),
        ("/stream/midi", [1.0, 0x90, 60, 64]),
    ]


@pytest.mark.parametrize("leads", [True, False])
def test_controls_come_in_past_junk_and_replay_exactly(peer, tmp_path, caplog, leads):
    port, heard, log = free_port(), Collect(), tmp_path / "controls.jsonl"
    junk = [b"", b"/\xff\xfe\0", packet("/stream/goto"), packet("/stream/stat"), packet("/other/pause")]
    buttons = [packet("/stream/start", 1.0), packet("/stream/start", 0.0)]
    leader = None if leads else Listed([Midi.note_on(600.0, 60)])
    with running(wired(OscInput(port), heard, JsonLines(log), leader=leader)):
        for data in (*junk, *buttons, packet("/stream/goto", 12.0), packet("/stream/panic")):
            peer.sendto(data, ("127.0.0.1", port))
        wait_for(lambda: len(heard.events) == 3)
    assert [(c.action, c.measure) for c in heard.events] == [("start", None), ("goto", 12), ("panic", None)]
    assert collect(ControlFile(log)).events == heard.events
    assert len(caplog.records) == len(junk) and "did you mean 'start'" in caplog.text


def test_a_port_in_use_is_one_line(peer):
    with pytest.raises(StreamError, match="choose another port"), opened(OscInput(peer.getsockname()[1])):
        pass


@pytest.mark.parametrize("options", [{"port": 0}, {"port": 70_000}, {"prefix": "stream"}, {"prefix": "/a b"}])
def test_bad_options_are_refused(options):
    with pytest.raises(StreamError, match="an OSC"):
        OscOutput(**options)


def test_an_osc_event_goes_as_it_is_when_it_is_due(peer):
    wall_s = [0.0]
    output, clock = OscOutput(port=peer.getsockname()[1]), Clock(lambda: wall_s[0])
    cues = [Osc(0, "/late", due=2.0), Osc(0, "/cancelled", due=9.0), Osc(0, "/mix", (1, 0.5, "wet", True))]
    with opened(output, Osc, Control, clock=clock):
        output.process(Span(0, 0), cues, [])
        assert peer.recv(1024) == packet("/mix", 1, 0.5, "wet", True)
        wall_s[0] = 2.0
        assert peer.recv(1024) == packet("/late")
        answer = [Osc(2.5, "/too", due=4.0), Osc(3.0, "/answer", due=9.5)]
        output.process(Span(0, 10), answer, [Control(3.0, "goto", 1)])
        assert peer.recv(1024) == packet("/answer")


def test_a_table_writes_an_osc_event(tmp_path):
    write(JsonLines(path := tmp_path / "a.jsonl"), Osc, [Osc(0.5, "/mix", (1, "wet"))])
    assert '"address":"/mix","arguments":[1,"wet"]' in path.read_text()


@pytest.mark.parametrize(("address", "arguments"), [("mix", ()), ("/a b", ()), ("/mix", ({},))])
def test_what_osc_cannot_carry_is_refused(address, arguments):
    with pytest.raises(StreamError, match="an OSC"):
        Osc(0.0, address, arguments)
