from collections import Counter
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pytest

from stream.engine import Audio, Clock, Control, Delay, Engine, Graph, Input, NodeError, Operator, Span
from stream.errors import StreamError
from tests.engine.parts import Collect, Countdown, Decimate, Gain, Peaks, Relay, Tick, Total

RATE_HZ = 900


def engine_of(**nodes):
    graph = Graph()
    for name, (node, *feeds) in nodes.items():
        graph.add(name, node, *feeds)
    return Engine(graph)


def echoes(delay_s, **more):
    """A tick of value n goes round n times."""
    return engine_of(
        keys=(Input(Tick),), echo=(Countdown(), ["keys", "back"]), back=(Delay(delay_s), "echo"), **more
    )


def test_fan_out_and_join():
    engine = engine_of(
        mic=(Input(Audio(10)),),
        keys=(Input(Tick),),
        loud=(Gain(2), "mic"),
        plain_peaks=(Peaks(), "mic"),
        loud_peaks=(Peaks(), "loud"),
        joined=(Relay(), ["loud_peaks", "keys", "plain_peaks"]),
    )
    out = engine.push({"mic": [0.0, 0.75, 0.0, 1.5], "keys": [Tick(0.3, 9)]})
    assert out["joined"] == [Tick(0.2, 1.5), Tick(0.3, 9), Tick(0.4, 3.0), Tick(0.4, 1.5)]
    assert engine.time_s == 0.4


def test_feedback_comes_round_within_one_long_block():
    out = echoes(0.25).push({"keys": [Tick(1.0, 3)]}, until_s=10.0)
    assert out["echo"] == [Tick(1.0, 2), Tick(1.25, 1), Tick(1.5, 0)]
    assert out["keys"] == [Tick(1.0, 3)]


def test_what_enters_a_loop_at_the_very_end_still_leaves_it():
    engine = engine_of(
        keys=(Input(Tick),),
        beyond=(Relay(), "back"),
        total=(Total(), ["keys", "back"]),
        back=(Delay(5.0), "total"),
    )
    engine.push({"keys": [Tick(1.0, 7)]})
    # The delay gives up the 7, so the total becomes 14 and is then flushed as -14.
    assert engine.flush()["beyond"] == [Tick(1.0, 7), Tick(1.0, 14), Tick(1.0, -14)]


@pytest.mark.parametrize("seed", range(20))
def test_results_match_brute_force_however_input_is_cut(seed):
    chance = np.random.default_rng(seed)
    samples = chance.normal(scale=0.3, size=2 * RATE_HZ).astype(np.float32)
    keys = [Tick(float(t), int(chance.integers(4))) for t in np.sort(chance.uniform(0, 2, 15))]
    delay_s = float(chance.uniform(0.005, 0.3))
    engine = echoes(
        delay_s,
        mic=(Input(Audio(RATE_HZ)),),
        loud=(Gain(2), "mic"),
        slow=(Decimate(), "loud"),
        peaks=(Peaks(), "slow"),
        joined=(Relay(), ["peaks", "echo"]),
    )
    expected = [
        Tick((n + 1) / RATE_HZ, 2 * float(x)) for n, x in enumerate(samples) if n % 3 == 2 and x > 0.5
    ]
    for key in keys:
        time = key.time
        for value in reversed(range(key.value)):
            expected.append(Tick(time, value))
            time += delay_s
    found = []
    for start, end in pairwise([0, *np.sort(chance.integers(len(samples), size=seed**2)), len(samples)]):
        pressed = [key for key in keys if start / RATE_HZ < key.time <= end / RATE_HZ]
        found += engine.push({"mic": samples[start:end], "keys": pressed})["joined"]
    assert found == sorted((tick for tick in expected if tick.time <= 2), key=lambda tick: tick.time)


class Pausable(Operator):
    inputs: ClassVar = {"ticks": Tick, "control": Control}
    optional = ("control",)
    output = Tick

    def reset(self):
        self.spans, self.paused = [], False

    def process(self, span, ticks, control):
        self.spans.append(span)
        passed = []
        for event in sorted(control + ticks, key=lambda event: event.time):
            if isinstance(event, Control):
                self.paused = event.action == "pause"
            elif not self.paused:
                passed.append(event)
        return passed


def test_control_is_input_and_time_passes_in_silence():
    gate = Pausable()
    engine = engine_of(keys=(Input(Tick),), pedal=(Input(Control),), gate=(gate, "keys", "pedal"))
    ticks = [Tick(1.0), Tick(2.0), Tick(3.0)]
    out = engine.push({"keys": ticks, "pedal": [Control(1.5, "pause"), Control(2.5, "start")]})
    assert out["gate"] == [Tick(1.0), Tick(3.0)]
    assert engine.push({}, until_s=4.0)["gate"] == []
    assert gate.spans == [(0.0, 3.0), (3.0, 4.0)]


def test_an_optional_port_may_be_loose_and_one_event_needs_no_list():
    engine = engine_of(keys=(Input(Tick),), gate=(Pausable(), "keys"))
    assert engine.push({"keys": Tick(1.0)})["gate"] == [Tick(1.0)]


def test_pushed_frames_are_copied_into_the_one_layout():
    engine = engine_of(mic=(Input(Audio(10, 2)),))
    mine = np.arange(8.0).reshape(2, 4).T
    block = engine.push({"mic": mine})["mic"]
    assert block.dtype == np.float32
    assert block.flags.c_contiguous
    assert block.tolist() == mine.tolist()
    assert not np.shares_memory(engine.push({"mic": block})["mic"], block)


def test_the_clock_does_not_drift_over_many_blocks():
    engine = engine_of(mic=(Input(Audio(44100)),))
    for _ in range(4410):
        engine.push({"mic": np.zeros(10)})
    assert engine.time_s == 1.0


@pytest.mark.parametrize(
    ("blocks", "until_s", "message"),
    [
        ({"mik": []}, None, "did you mean 'mic'"),
        ({"mic": np.zeros((5, 2))}, None, r"shape \(n, 1\), not \(5, 2\)"),
        ({"mic": np.zeros(5, np.int16)}, None, "full scale at 1, not int16"),
        ({"mic": ["loud"]}, None, "an array of numbers"),
        ({"mic": np.zeros(5)}, 2.0, "needs 10 frames"),
        ({"keys": [Control(1.0, "start")]}, None, "takes Tick events, not Control"),
        ({"mic": np.zeros(10), "keys": [Tick(1.6), Tick(1.5)]}, None, "time order"),
        ({"mic": np.zeros(10), "keys": [Tick(0.5)]}, None, "from 1.0 to 2.0 s"),
        ({"mic": np.zeros(10), "keys": [Tick(float("nan"))]}, None, "time order"),
        ({}, 0.5, "cannot move"),
        ({}, float("inf"), "cannot move"),
    ],
)
def test_a_bad_push_is_refused_and_changes_nothing(blocks, until_s, message):
    engine = engine_of(mic=(Input(Audio(10)),), keys=(Input(Tick),))
    engine.push({"mic": np.zeros(10)})
    with pytest.raises(StreamError, match=message):
        engine.push(blocks, until_s)
    assert engine.time_s == 1.0


def test_reset_and_a_second_engine_start_afresh():
    graph = Graph()
    graph.add("total", Total(), graph.add("keys", Input(Tick)))
    engine = Engine(graph)
    assert engine.push({"keys": [Tick(1.0, 5)]})["total"] == [Tick(1.0, 5)]
    engine.reset()
    assert engine.push({"keys": [Tick(0.5, 2)]})["total"] == [Tick(0.5, 2)]
    assert Engine(graph).push({"keys": [Tick(0.5, 3)]})["total"] == [Tick(0.5, 3)]


def test_an_operator_that_returns_nothing_is_the_one_blamed():
    class Silent(Relay):
        def process(self, span, ticks):
            pass

    engine = engine_of(keys=(Input(Tick),), silent=(Silent(), "keys"), total=(Total(), "silent"))
    with pytest.raises(NodeError, match=r"node 'silent' failed.*returned None, not a list"):
        engine.push({"keys": [Tick(1.0)]})


def test_dropped_frames_reach_sinks_but_not_operators():
    tape, heard = Collect(), Collect()
    engine = engine_of(
        mic=(Input(Audio(10)),), loud=(Gain(), "mic"), tape=(tape, "mic"), heard=(heard, "loud")
    )
    for sink in (tape, heard):
        sink.open(Clock())
    blocks = {"mic": np.ones((10, 1), np.float32)}
    engine.advance(Span(0.0, 1.0), blocks, drop_frames=True)
    engine.advance(Span(1.0, 2.0), blocks)
    assert (Counter(tape.items), Counter(heard.items)) == ({1.0: 20}, {2.0: 10})
    assert engine.stopwatch.total().slices == 100
    assert list(blocks) == ["mic"]
