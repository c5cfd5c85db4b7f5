"""Whole runs. Devices are fakes that follow a script, so nothing here depends on the machine's speed."""

import gc
import signal
import sys
import threading
import time

import numpy as np
import pytest

from stream.engine import Audio, Graph, Input, NodeError, Source, outbox, run, signals
from stream.errors import StreamError
from tests.engine.parts import Collect, Gain, Relay, Tick, Ticks, Total

PATIENCE_S = 60  # only a failing test waits this long
TICKS = [Tick(0.0, 1), Tick(1.5, 2), Tick(2.5, 4)]


class Microphone(Source):
    """Has input up to each of these times in turn, and then ends. Sample n has the value n."""

    output, live = Audio, True
    audio = Audio(100)

    def __init__(self, ready_s):
        self.ready_s = iter(ready_s)

    def prepare(self):
        return self.audio

    def wait(self, until_s):
        return next(self.ready_s, None)

    def read(self, span):
        return np.arange(*map(self.audio.count, span), dtype=np.float32)[:, None]


def steadily(until_s):
    return [step / 10 for step in range(1, round(until_s * 10) + 1)]


class When(Relay):
    """Does something in the block that reaches a time."""

    def __init__(self, time_s, action):
        self.time_s, self.action = time_s, action

    def process(self, span, ticks):
        if span.start_s < self.time_s <= span.end_s:
            self.action()
        return ticks


def fail(*_arguments):
    raise ValueError("no luck")


def graph_of(live=False, **nodes):
    """Start from a source of ticks, "keys", led by a microphone if live."""
    graph = Graph()
    if live:
        graph.add("mic", Microphone(steadily(3.0)))
    graph.add("keys", Ticks(TICKS, 3.0))
    for name, (node, *feeds) in nodes.items():
        graph.add(name, node, *feeds)
    return graph


both_ways = pytest.mark.parametrize("live", [False, True])


@both_ways
def test_a_whole_run(live):
    graph = graph_of(live, total=(Total(), "keys"), out=(out := Collect(), "total"))
    switch_interval_s, handler = sys.getswitchinterval(), signal.getsignal(signal.SIGINT)
    report = run(graph)
    assert out.items == [Tick(0.0, 1), Tick(1.5, 3), Tick(2.5, 7), Tick(3.0, -7)]
    assert [span.start_s for span in out.spans] == [0.0] + [span.end_s for span in out.spans[:-1]]
    assert out.closed
    assert graph.nodes["keys"].closed
    assert (report.duration_s, report.total.slices, report.dropped_s, report.stopped_by) == (3, 300, 0, None)
    assert list(report.nodes) == ["total", "out"]
    assert (sys.getswitchinterval(), signal.getsignal(signal.SIGINT)) == (switch_interval_s, handler)
    assert gc.get_freeze_count() == 0


def test_duration_progress_and_block_length():
    told = []
    graph = graph_of(out=(out := Collect(), "keys"))
    run(graph, duration_s=1.75, block_s=0.5, progress=lambda *both: told.append(both))
    assert out.items == TICKS[:2]
    assert told == [(0.5, 1.75), (1.0, 1.75), (1.5, 1.75), (1.75, 1.75)]


@pytest.mark.parametrize("duration_s", [0, -1, float("nan")])
def test_a_senseless_duration_is_refused(duration_s):
    with pytest.raises(StreamError, match="duration"):
        run(graph_of(), duration_s=duration_s)


def test_pushed_sources_cannot_be_run():
    with pytest.raises(StreamError, match=r"use Engine\.push"):
        run(graph_of(more=(Input(Tick),)))


def test_a_paced_file_is_never_ahead_of_the_clock():
    class Watches(Collect):
        live, may_block = True, False

        def open(self, clock):
            self.clock, self.leads_s = clock, []

        def process(self, span, block):
            self.leads_s.append(span.end_s - self.clock.now_s())

    assert run(graph_of(out=(out := Watches(), "keys")), duration_s=0.05).duration_s == 0.05
    assert max(out.leads_s) <= 0


def recorded_and_heard(ready_s, **options):
    graph = Graph()
    graph.add("mic", Microphone(ready_s))
    graph.add("tape", tape := Collect(), "mic")
    graph.add("heard", heard := Collect(), graph.add("gain", Gain(1), "mic"))
    return run(graph, **options), tape.items, heard.items


def test_one_long_stall_is_caught_up_with_nothing_lost():
    report, recorded, heard = recorded_and_heard([0.1] + [10.0] * 40)
    assert recorded == heard == list(range(1000))
    assert report.dropped_s == 0


def test_overload_drops_audio_and_says_so_but_the_recording_keeps_it(caplog):
    report, recorded, heard = recorded_and_heard([3.0, 4.0, 5.0, 5.1, 5.2])
    assert recorded == list(range(520))
    assert heard == [*range(50), *range(500, 520)]
    assert report.dropped_s == 4.5
    assert caplog.messages == ["the graph cannot keep up: it skipped 4.5 s from 0.5 s on"]


def test_a_stop_keeps_what_the_device_had_captured():
    stop = threading.Event()
    _, recorded, heard = recorded_and_heard([1.0, 1.5, 9.0], stop=stop, progress=lambda *_: stop.set())
    assert recorded == heard == list(range(150))


@both_ways
def test_when_an_operator_raises_the_rest_finish_the_block_and_flush(live):
    graph = graph_of(
        live,
        bad=(When(1.5, fail), "keys"),
        total=(Total(), "bad"),
        after=(after := Collect(), "total"),
        beside=(beside := Collect(), "keys"),
    )
    with pytest.raises(
        NodeError, match=r"'bad' failed at .*test_runner.py:\d+: ValueError: no luck"
    ) as caught:
        run(graph)
    assert isinstance(caught.value.__cause__, ValueError)
    assert [tick.value for tick in after.items] == [1, -1]
    assert beside.items == TICKS[:2]
    assert after.closed
    assert beside.closed


@pytest.mark.parametrize("method", ["process", "flush"])
def test_an_operator_that_always_raises_stops_no_other_from_flushing(method):
    setattr(bad := Relay(), method, fail)
    graph = graph_of(bad=(bad, "keys"), total=(Total(), ["bad", "keys"]), out=(out := Collect(), "total"))
    with pytest.raises(NodeError, match="'bad'"):
        run(graph)
    assert out.items[-1].value == -out.items[-2].value


@pytest.mark.parametrize("method", ["start", "wait", "read", "close"])
def test_a_failing_source_is_named_and_sinks_are_closed(method):
    graph = graph_of(out=(out := Collect(), "keys"))
    setattr(graph.nodes["keys"], method, fail)
    with pytest.raises(NodeError, match="'keys'"):
        run(graph)
    assert out.closed


def test_the_first_fault_is_the_one_raised():
    graph = graph_of(bad=(When(1.5, fail), "keys"), out=(out := Collect(), "bad"))
    out.close = fail
    with pytest.raises(NodeError, match="'bad'"):
        run(graph)


def test_a_port_that_will_not_open_costs_no_file(tmp_path):
    graph = graph_of(file=(file := Collect(), "keys"), port=(port := Collect(), "keys"))
    file.writes, port.open = [tmp_path / "earlier.csv"], fail
    with pytest.raises(NodeError, match="'port'"):
        run(graph)
    assert not file.opened
    assert graph.nodes["keys"].closed


class Held(Collect):
    """Takes nothing until it is let go."""

    def __init__(self):
        self.let_go = threading.Event()

    def process(self, span, block):
        assert self.let_go.wait(PATIENCE_S)
        super().process(span, block)


def test_a_slow_sink_stalls_nothing_and_loses_nothing_and_ports_close_before_it():
    graph = graph_of(True, port=(port := Collect(), "keys"), slow=(slow := Held(), "mic"))
    port.live, port.may_block, port.close = True, False, slow.let_go.set
    run(graph)
    assert port.items == TICKS
    assert slow.items == list(range(300))
    assert slow.closed


@pytest.mark.parametrize(("behind_s", "message"), [(120, "is stuck"), (1, "fell more than 1 s behind")])
def test_a_stuck_sink_is_left_behind(monkeypatch, behind_s, message):
    monkeypatch.setattr(outbox, "STUCK_S", 0.05)
    monkeypatch.setattr(outbox, "MAX_BEHIND_S", behind_s)
    graph = graph_of(True, stuck=(stuck := Held(), "mic"), fine=(fine := Collect(), "keys"))
    fine.may_block = False
    with pytest.raises(StreamError, match=f"'stuck' {message}"):
        run(graph)
    stuck.let_go.set()
    assert fine.items == TICKS


def test_a_long_gap_in_the_input_is_not_blamed_on_a_sink():
    _, recorded, _ = recorded_and_heard([200.0, 201.0, 202.0, 202.1])
    assert len(recorded) == 20210


@pytest.mark.parametrize("may_block", [False, True])
def test_the_music_goes_on_when_one_sink_fails(caplog, may_block):
    graph = graph_of(True, bad=(bad := Collect(), "keys"), fine=(fine := Collect(), "keys"))
    bad.process, bad.may_block = fail, may_block
    with pytest.raises(NodeError, match="'bad'"):
        run(graph)
    assert fine.items == TICKS
    assert bad.closed
    assert may_block or "going on without an output: node 'bad'" in caplog.text


def test_a_live_run_ends_when_its_last_sink_has_failed():
    graph = graph_of(True, bad=(bad := Collect(), "keys"))
    bad.process, bad.may_block = fail, False
    with pytest.raises(NodeError):
        run(graph)
    assert graph.nodes["keys"].read_s == 0.1


@both_ways
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_whole_even_if_delivered_twice(monkeypatch, live, number):
    monkeypatch.setattr(signals, "SAME_REQUEST_S", PATIENCE_S)
    twice = When(1.5, lambda: (signal.raise_signal(number), signal.raise_signal(number)))
    graph = graph_of(live, twice=(twice, "keys"), total=(Total(), "twice"), out=(out := Collect(), "total"))
    assert run(graph).stopped_by == number
    assert [tick.value for tick in out.items] == [1, 3, -3]
    assert out.closed


def test_a_second_ctrl_c_breaks_out_of_a_hung_node_and_still_flushes(monkeypatch):
    monkeypatch.setattr(signals, "SAME_REQUEST_S", -1.0)

    def hang():
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
        time.sleep(PATIENCE_S)

    graph = graph_of(hung=(When(1.5, hang), "keys"), total=(Total(), "hung"), out=(out := Collect(), "total"))
    with pytest.raises(KeyboardInterrupt):
        run(graph)
    assert [tick.value for tick in out.items] == [1, -1]
    assert out.closed


def test_it_runs_on_any_thread():
    thread = threading.Thread(target=run, args=[graph_of(out=(out := Collect(), "keys"))])
    thread.start()
    thread.join()
    assert out.items == TICKS
