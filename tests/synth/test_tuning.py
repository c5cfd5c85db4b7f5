import numpy as np
import pytest

from stream.engine import Span
from stream.errors import StreamError
from stream.midi import Midi
from stream.synth import Synthesiser


@pytest.mark.parametrize("tuning_hz", [415.0, 440.0, 443.0])
def test_the_a_is_where_it_is_tuned(tuning_hz):
    synthesiser = Synthesiser(8000, tuning_hz=tuning_hz)
    synthesiser.prepare(Midi)
    sound = synthesiser.process(Span(0, 2), [Midi.note_on(0, 69)], [])[:, 0]
    assert np.abs(np.fft.rfft(sound)).argmax() / 2 == pytest.approx(tuning_hz, abs=0.6)


@pytest.mark.parametrize("tuning_hz", [0.0, 4400.0, float("nan")])
def test_an_impossible_tuning_is_refused(tuning_hz):
    with pytest.raises(StreamError):
        Synthesiser(tuning_hz=tuning_hz)
