"""Runs every graph in configs/ on the demo's soloist, with files and lists in place of its ports."""

from pathlib import Path

import pytest
import soundfile

from stream.config import load_graph
from stream.demo import SCORE, SOLO
from stream.demo.soloist import perform
from stream.engine import Audio, Collector, Control, Event, Sink, Source, Span, run
from stream.io import AudioFile, ControlFile, MidiFile, MidiRecorder
from stream.midi import Midi
from stream.score import read_score
from stream.synth import render

CONFIGS = Path(__file__).parents[1] / "configs"


class Listener(Collector):
    """Keeps what a sink's first port is fed, whatever its others."""

    def __init__(self, sink):
        self.inputs = dict.fromkeys(sink.inputs, Event)
        self.optional = sink.optional

    def process(self, span, events, *_others):
        super().process(span, events)


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("solo")
    midi = perform(read_score(SCORE, SOLO)).midi
    soundfile.write(folder / "solo.wav", render(midi, 16_000), 16_000)
    recorder = MidiRecorder(folder / "solo.mid")
    recorder.open(None)
    recorder.process(Span(0, midi[-1].time), midi, [])
    recorder.close()
    (folder / "none.txt").write_text("0 start\n")
    return {
        Audio: lambda: AudioFile(folder / "solo.wav"),
        Midi: lambda: MidiFile(folder / "solo.mid"),
        Control: lambda: ControlFile(folder / "none.txt"),
    }


def outputs(name, stand_ins):
    graph = load_graph(CONFIGS / f"{name}.toml")
    for key, node in graph.nodes.items():
        if isinstance(node, Source):
            graph.nodes[key] = stand_ins[node.output]()
        elif isinstance(node, Sink):
            graph.nodes[key] = Listener(node)
    run(graph)
    return {key: node.events for key, node in graph.nodes.items() if isinstance(node, Listener)}


def test_every_config_is_run_here():
    tested = {"follow-file", "follow-microphone", "accompany-keyboard", "live-electronics"}
    assert {path.stem for path in CONFIGS.iterdir()} == tested


@pytest.mark.parametrize(("name", "sink"), [("follow-file", "table"), ("follow-microphone", "patch")])
def test_following(name, sink, stand_ins):
    measures = [position.measure for position in outputs(name, stand_ins)[sink]]
    assert list(dict.fromkeys(measures)) == list(range(1, 17))


def test_accompanying(stand_ins):
    played = [
        message.pitch for message in outputs("accompany-keyboard", stand_ins)["piano"] if message.is_note_on
    ]
    assert played == [note.pitch for note in read_score(SCORE).without(SOLO).notes]


def test_live_electronics(stand_ins):
    sent = outputs("live-electronics", stand_ins)
    assert sorted((message.address, message.arguments) for message in sent["patch"]) == [
        ("/reverb/freeze", ()),
        ("/reverb/mix", (0.1,)),
        ("/reverb/mix", (0.6,)),
        ("/stream/page", (1,)),
        ("/stream/page", (2,)),
    ]
    assert sum(message.data == b"\xf8" for message in sent["sequencer"]) == 16 * 3 * 24
    assert [message.data for message in sent["sequencer"] if message.is_note_on] == [b"\x92\x24\x64"]
