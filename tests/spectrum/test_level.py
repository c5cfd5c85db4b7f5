import numpy as np
import pytest

from stream.engine import Audio, Engine, Graph, Input, check_operator
from stream.midi import Midi
from stream.spectrum.level import LevelMeter


def meter(carried):
    graph = Graph()
    graph.add("level", LevelMeter(), graph.add("in", Input(carried)))
    return Engine(graph)


@pytest.mark.parametrize("rate_hz", [11_025, 48_000])
@pytest.mark.parametrize("block_frames", [7, 480, 100_000])
def test_each_level_is_the_peak_of_its_twentieth_however_the_input_is_cut(rate_hz, block_frames):
    samples = np.random.default_rng(0).normal(0, 0.1, (rate_hz, 2)).astype(np.float32)
    engine, starts = meter(Audio(rate_hz, 2)), range(0, rate_hz, block_frames)
    levels = [
        level for at in starts for level in engine.push({"in": samples[at : at + block_frames]})["level"]
    ]
    peaks = [np.abs(samples[k * rate_hz // 20 : (k + 1) * rate_hz // 20]).max() for k in range(20)]
    assert [level.time for level in levels] == [k / 20 for k in range(1, 21)]
    assert [level.dbfs for level in levels] == pytest.approx(20 * np.log10(peaks), abs=1e-4)


def test_it_keeps_the_contract():
    samples = np.random.default_rng(0).normal(0, 0.1, (11_025, 1)).astype(np.float32)
    assert len(check_operator(LevelMeter(), signal=(Audio(11_025), samples))) == 20
    assert len(check_operator(LevelMeter(), signal=[Midi.note_on(0.5, 60)])) == 30


def test_samples_that_are_not_finite_are_passed_over():
    samples = np.zeros(1_200, np.float32)
    samples[:4], samples[400:800] = (np.nan, np.inf, -0.1, -np.inf), np.nan
    levels = meter(Audio(8_000)).push({"in": samples})["level"]
    assert [level.dbfs for level in levels] == pytest.approx([-20, -120, -120])


def test_midi_shows_the_hardest_note():
    notes = [Midi.note_on(0.01, 60, 127), Midi.note_on(0.05, 62, 9), Midi(0.06, b"\xb0\x40\x7f")]
    levels = meter(Midi).push({"in": [*notes, Midi.note_on(0.11, 60, 64)]}, until_s=0.15)["level"]
    assert [level.dbfs for level in levels] == pytest.approx([0, -120, -11.9], abs=0.01)
