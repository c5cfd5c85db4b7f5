"""The stopwatch and the clock, on made-up time."""

import numpy as np
import pytest

from stream.engine import Audio, Clock, Engine, Graph, Input
from stream.engine.timing import Stopwatch
from tests.engine.parts import Gain

RATE_HZ = 48000


@pytest.mark.parametrize("block", [1, 64, 128, 192, 480, 512, 720, 1024, 24000])
def test_cost_is_per_10_ms_however_input_is_cut(monkeypatch, block):
    now_ns = [0]
    monkeypatch.setattr("stream.engine.engine.perf_counter_ns", lambda: now_ns[0])

    class Costs(Gain):
        def process(self, span, audio):
            now_ns[0] += self.factor * len(audio)
            return audio

    graph = Graph(compute_budget_s=0.003)
    graph.add("mic", Input(Audio(RATE_HZ)))
    graph.add("light", Costs(2500), "mic")  # 1.2 ms for 480 samples
    graph.add("heavy", Costs(5000), "mic")
    engine = Engine(graph)
    for _ in range(RATE_HZ // 2 // block):
        engine.push({"mic": np.zeros(block)})
    timings = [*engine.stopwatch.by_node().values(), engine.stopwatch.total()]
    for timing, cost_s in zip(timings, [0.0012, 0.0024, 0.0036], strict=True):
        assert [timing.p50_s, timing.p99_s, timing.max_s] == pytest.approx([cost_s] * 3)
        assert 48 <= timing.slices <= 50
        assert timing.missed == (timing.slices if cost_s > 0.003 else 0)


def test_percentiles_agree_with_numpy():
    costs_s = np.random.default_rng(0).lognormal(-7, 1.2, 5000)
    watch = Stopwatch(["node"], budget_s=0.01)
    for number, cost_s in enumerate(costs_s, 1):
        watch.spent_ns[0] += cost_s * 1e9
        watch.advance(number / 100)
    timing = watch.by_node()["node"]
    for found, truth in zip([timing.p50_s, timing.p99_s], np.percentile(costs_s, [50, 99]), strict=True):
        assert 0.99 * truth <= found <= 1.05 * truth
    assert timing.max_s == pytest.approx(costs_s.max())
    assert (timing.missed, timing.slices) == ((costs_s > 0.01).sum(), 5000)


def test_a_run_with_no_slices_has_zero_timings():
    timing = Stopwatch([], budget_s=0.01).total()
    assert (timing.p50_s, timing.p99_s, timing.max_s, timing.slices) == (0, 0, 0, 0)


def test_the_clock_starts_at_zero_and_maps_both_ways():
    wall_s = [100.0]
    clock = Clock(lambda: wall_s[0])
    wall_s[0] = 103.0
    assert (clock.now_s(), clock.to_wall(5.0), clock.to_graph(101.0)) == (3.0, 105.0, 1.0)
    clock.restart()
    assert clock.now_s() == 0.0


@pytest.mark.parametrize("drift", [-200e-6, 0.0, 200e-6])
def test_the_clock_follows_a_drifting_crystal_through_jitter_and_a_stall(drift):
    def truth_s(time_s):
        return 100.05 + time_s * (1 + drift)

    chance, wall_s = np.random.default_rng(0), [100.0]
    clock = Clock(lambda: wall_s[0])
    errors_s = []
    for time_s in np.arange(1, 30000) / 100:
        stall_s = max(0.0, 151.0 - time_s) if time_s > 150 else 0.0
        wall_s[0] = truth_s(time_s) + stall_s + chance.exponential(0.002)
        clock.observe(time_s)
        errors_s.append(clock.to_wall(time_s) - truth_s(time_s))
    assert np.abs(errors_s[100:]).max() < 0.001


@pytest.mark.parametrize("lost_s", [0.005, 0.1, 3600.0])
def test_the_clock_finds_its_place_soon_after_time_is_lost(lost_s):
    chance, wall_s = np.random.default_rng(0), [100.0]
    clock = Clock(lambda: wall_s[0])
    for time_s in np.arange(1, 150) / 100:
        wall_s[0] = 100 + time_s + lost_s * (time_s > 1) + chance.exponential(0.0005)
        clock.observe(time_s)
    assert clock.to_wall(2.0) == pytest.approx(102 + lost_s, abs=0.001)
