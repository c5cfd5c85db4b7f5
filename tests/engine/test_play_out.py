"""After a file ends, a run goes on in silence while an operator is unfinished."""

import threading
from typing import ClassVar

import numpy as np
import pytest
import soundfile

from stream.engine import Audio, Collector, Control, Graph, Operator, run
from stream.io import AudioFile, AudioRecorder, ControlFile


class Postlude(Operator):
    inputs: ClassVar = {"audio": Audio}
    output = Control

    def __init__(self, end_s, stop=None):
        self.end_s, self.stop, self.reached_s = end_s, stop, 0.0

    @property
    def unfinished(self):
        return self.reached_s < self.end_s

    def process(self, span, audio):
        self.reached_s = span.end_s
        if self.stop and span.end_s > 1:
            self.stop.set()
        return [Control(self.end_s, "cue")] if span.start_s < self.end_s <= span.end_s else []


def play(folder, postlude, **options):
    soundfile.write(folder / "in.wav", np.full(4000, 0.5), 8000)
    (folder / "pedal.txt").write_text("1.5 pause\n9 start\n")
    graph, collector = Graph(), Collector()
    graph.add("take", AudioRecorder(folder / "out.wav"), graph.add("in", AudioFile(folder / "in.wav")))
    pedal = graph.add("pedal", ControlFile(folder / "pedal.txt"))
    graph.add("events", collector, [graph.add("postlude", postlude, "in"), pedal])
    return run(graph, **options).duration_s, collector.events, soundfile.read(folder / "out.wav")[0]


def test_the_input_is_followed_by_silence_and_other_sources_are_still_heard(tmp_path):
    duration_s, events, sound = play(tmp_path, Postlude(2.0))
    assert events == [Control(1.5, "pause"), Control(2.0, "cue")]
    assert duration_s == pytest.approx(2.0, abs=0.01) and len(sound) == pytest.approx(
        8000 * duration_s, abs=1
    )
    assert sound[:4000].all() and not sound[4000:].any()


def test_nothing_is_added_if_all_have_finished(tmp_path):
    assert play(tmp_path, Postlude(0.2))[0] == 0.5


def test_a_duration_ends_it(tmp_path):
    assert play(tmp_path, Postlude(np.inf), duration_s=1.2)[0] == 1.2


def test_a_stop_ends_it(tmp_path):
    stop = threading.Event()
    assert play(tmp_path, Postlude(np.inf, stop), stop=stop)[0] == pytest.approx(1.0, abs=0.02)
