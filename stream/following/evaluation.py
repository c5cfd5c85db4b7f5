"""How well a trace of positions matches where the player truly was."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

REACH_S = 2.0  # an arrival further than this from the true onset is another pass, or a miss
SAME_QUARTER = 2e-3
JUMP_QUARTERS = 2.0
GRACE_S, GRACE_QUARTERS = 1.0, 0.25  # how far off a trace may be without being astray
GLANCE_S = 0.05

Floats = NDArray[np.float64]


class Trace(NamedTuple):
    """Written quarters against time: a follower's estimates, or the true onsets."""

    times_s: Floats
    quarters: Floats


def onset_errors_s(trace: Trace, truth: Trace) -> Floats:
    """Return how late the trace first arrives at each true onset; infinite where it never does."""
    previous = np.concatenate([[-np.inf], trace.quarters[:-1]])
    errors_s = np.full(len(truth.times_s), np.inf)
    for index, (time_s, quarter) in enumerate(zip(*truth, strict=True)):
        rows = slice(*np.searchsorted(trace.times_s, [time_s - REACH_S, time_s + REACH_S]))
        now, before = trace.quarters[rows], previous[rows]
        came_back = (now < before - JUMP_QUARTERS) & (now < quarter + JUMP_QUARTERS)
        arrivals = (now >= quarter - SAME_QUARTER) & ((before < quarter - SAME_QUARTER) | came_back)
        if arrivals.any():
            errors_s[index] = trace.times_s[rows][arrivals.argmax()] - time_s
    return errors_s


def astray(trace: Trace, truth: Trace) -> tuple[Floats, NDArray[np.bool_]]:
    """Return regular instants of the playing time, and at which the trace is somewhere the player is not."""
    order = np.argsort(truth.times_s, kind="stable")
    times_s, quarters = truth.times_s[order], truth.quarters[order]
    instants_s = np.arange(times_s[0], times_s[-1], GLANCE_S)
    shown = np.concatenate([[-np.inf], trace.quarters])[np.searchsorted(trace.times_s, instants_s, "right")]
    firsts = np.maximum(np.searchsorted(times_s, instants_s - GRACE_S) - 1, 0)
    lasts = np.searchsorted(times_s, instants_s + GRACE_S) + 1
    lowest, highest = np.array(
        [(quarters[a:b].min(), quarters[a:b].max()) for a, b in zip(firsts, lasts, strict=True)]
    ).T
    return instants_s, (shown < lowest - GRACE_QUARTERS) | (shown > highest + GRACE_QUARTERS)
