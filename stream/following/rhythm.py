"""What it costs to reach an onset early or late, and what that teaches a path about the tempo.

The log of elapsed over expected time follows Student's t with two degrees of freedom. Its tails are
heavy enough for rubato and hesitation, and its distribution function is only a square root away.
"""

import math

from stream.following.costs import PathCosts
from stream.following.search import Record
from stream.following.tempo import TEMPO_RANGE_QPM
from stream.kernels import helper

QUARTER_RANGE_S = (60 / TEMPO_RANGE_QPM[1], 60 / TEMPO_RANGE_QPM[0])
LONGEST_DRIFT_S = 4.0  # a longer note leaves the tempo no more uncertain than this one does


@helper
def arrive(path: Record, quarters: float, now_s: float, fermata: bool, costs: PathCosts) -> None:
    """Charge a path for having covered so many quarters by now, and move its tempo towards that pace."""
    deviation, spread = _deviation(path, quarters, now_s, fermata, costs)
    surprise = (deviation / spread) ** 2 / 2
    width_s = math.sqrt(8 * (costs.spread**2 + path.tempo_doubt)) * (now_s - path.entered_s + costs.slack_s)
    path.cost += 1.5 * costs.rhythm_weight * math.log(1 + surprise) + math.log(width_s)
    drift = costs.tempo_drift + costs.tempo_drift_per_s * min(quarters * path.quarter_s, LONGEST_DRIFT_S)
    if not fermata:
        # A Kalman filter on log tempo, which trusts a surprising interval less.
        gain = path.tempo_doubt / (path.tempo_doubt + costs.spread**2 * (1 + surprise / costs.outlier))
        quarter_s = path.quarter_s * math.exp(gain * deviation)
        path.quarter_s = min(max(quarter_s, QUARTER_RANGE_S[0]), QUARTER_RANGE_S[1])
        path.tempo_doubt *= 1 - gain
    path.tempo_doubt += drift
    path.entered_s = now_s


@helper
def overdue(path: Record, quarters: float, now_s: float, fermata: bool, costs: PathCosts) -> float:
    """Return the cost of not yet having covered so many quarters: a debt that arriving will settle."""
    deviation, spread = _deviation(path, quarters, now_s, fermata, costs)
    still_to_come = 0.5 - 0.5 * deviation / math.sqrt(2 * spread**2 + deviation**2)
    return -costs.overdue_weight * math.log(still_to_come)


@helper
def _deviation(
    path: Record, quarters: float, now_s: float, fermata: bool, costs: PathCosts
) -> tuple[float, float]:
    """Return the log of elapsed over expected time, and the spread to judge it by."""
    ratio = (now_s - path.entered_s + costs.slack_s) / (quarters * path.quarter_s + costs.slack_s)
    spread = math.sqrt(costs.spread**2 + path.tempo_doubt)
    return math.log(ratio), spread * costs.fermata_spread if fermata and ratio > 1 else spread
