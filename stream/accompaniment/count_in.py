"""The beats that are counted before the accompaniment begins alone."""

import math
from bisect import bisect_right
from typing import NamedTuple

from stream.following.onsets import SAME_QUARTER
from stream.score.route import Route

MAX_COUNT_IN = 32
FEWEST_BEATS = 2  # that show a tempo


class Count(NamedTuple):
    ahead_quarters: float  # of the first note
    beat: int  # of its measure, from 1


def counts_before(route: Route, unfolded: float, wanted: int | None) -> list[Count]:
    """Count so many beats up to a measure's start; or from a downbeat: "one, two, three" before a pickup."""
    beat_quarters, beats = route.meter(unfolded)
    visit = min(bisect_right(route.starts, unfolded + SAME_QUARTER), len(route.visits)) - 1
    measure = route.score.measures[route.visits[visit]]
    missing_quarters = (measure.first_beat - 1) * measure.beat_quarters
    missing_beats = math.ceil((missing_quarters - SAME_QUARTER) / beat_quarters)
    if wanted is None:
        wanted = missing_beats if missing_beats >= FEWEST_BEATS else missing_beats + beats
    return [
        Count(missing_quarters - beat * beat_quarters, beat % beats + 1)
        for beat in range(missing_beats - wanted, missing_beats)
    ]
