import numpy as np
import pytest

from stream.following.evaluation import Trace, astray, onset_errors_s

TIMES_S = np.arange(16.0)
TRUTH = Trace(TIMES_S, TIMES_S % 8)  # eight quarters, twice


def test_lateness_is_measured_on_each_pass():
    late_s = np.linspace(-0.2, 0.3, 16)
    trace = Trace(TIMES_S + late_s, TRUTH.quarters)
    assert onset_errors_s(trace, TRUTH) == pytest.approx(late_s)
    assert not astray(trace, TRUTH)[1].any()


def test_a_trace_that_sticks_misses_the_rest():
    trace = Trace(TIMES_S[:2], TIMES_S[:2])
    assert np.isinf(onset_errors_s(trace, TRUTH)[2:]).all()
    instants_s, lost = astray(trace, TRUTH)
    assert not lost[instants_s < 2].any() and lost[(instants_s > 3.1) & (instants_s < 5.9)].all()
