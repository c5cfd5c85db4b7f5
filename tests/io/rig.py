"""Small graphs around one source or sink."""

import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import numpy as np

from stream.engine import Audio, Clock, Event, Graph, Sink, Span, run
from stream.io.event_sources import EventFile
from tests.jack import PATIENCE_S, wait_for


class Collect(Sink):
    inputs: ClassVar = {"anything": (Audio, Event)}
    may_block = False

    def __init__(self):
        self.blocks, self.end_s = [], 0.0

    def process(self, span, block):
        self.blocks.append(block)
        self.end_s = span.end_s

    @property
    def events(self):
        return [event for block in list(self.blocks) for event in block]

    @property
    def samples(self):
        return np.concatenate(list(self.blocks))


class Listed(EventFile):
    def __init__(self, events, end_s=None, kind=None):
        self.output = kind or type(events[0])
        self._loaded = events, events[-1].time if end_s is None else end_s

    def load(self):
        return self._loaded


def wired(source, *sinks, leader=None):
    graph = Graph()
    if leader:
        graph.add("leader", leader)
    graph.add("source", source)
    for number, sink in enumerate(sinks):
        graph.add(f"sink {number}", sink, "source")
    return graph


def collect(source, leader=None, **options):
    run(wired(source, collected := Collect(), leader=leader), **options)
    return collected


@contextmanager
def opened(endpoint, *formats, clock=None):
    endpoint.prepare(*formats)
    endpoint.open(clock or Clock())
    try:
        yield endpoint
    finally:
        endpoint.close()


def write(sink, carried, block, end_s=1.0):
    with opened(sink, carried):
        sink.process(Span(0.0, end_s), block)


@contextmanager
def running(graph):
    """Run a live graph beside the test. Yield the future of its report, and raise what it raised."""
    stop, begun, outcome = threading.Event(), threading.Event(), Future()

    def work():
        try:
            outcome.set_result(run(graph, stop=stop, progress=lambda *_: begun.set()))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        wait_for(lambda: begun.is_set() or outcome.done(), "the run to begin")
        yield outcome
    finally:
        stop.set()
        outcome.result(PATIENCE_S)


def noise(frames, channels, seed=0):
    """Samples that are never zero, so that silence around them can be told apart."""
    return np.random.default_rng(seed).uniform(0.1, 0.5, (frames, channels)).astype(np.float32)


@contextmanager
def audio_echo(jack, delay_frames=0):
    """Offer a stereo device called "echo", whose input is what its output was played."""
    command = [sys.executable, "-m", "tests.io.jack_echo", "echo", delay_frames]
    process = jack.spawn(*command, stdin=subprocess.PIPE, cwd=Path(__file__).parents[2])
    assert process.stdout.readline() == "ready\n"
    try:
        yield process
    finally:
        process.stdin.close()
        process.wait(PATIENCE_S)
