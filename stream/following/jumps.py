"""Finding a player who starts anywhere, stumbles, stops, goes back or skips.

Beside the paths run two more accounts of events, in which the player is adrift. They may have
*stumbled*, and will come out close by; or have *left* off, or not yet begun, and may come back
anywhere. Any note can end either, by landing on an onset that holds its pitch. While the paths explain
the playing, both are too dear for a landing to survive, and the score is not searched at all.
"""

import math

import numpy as np

from stream.following.pitch_sets import size
from stream.following.search import Record, Search, add_proposal, quarters_to_next
from stream.kernels import helper

# Landings tried for one pitch, each way from the anchor. In a huge score, far places wait for a rarer pitch.
FAR_LANDINGS, NEAR_LANDINGS = 1500, 16
FAR = 12.0  # scale lengths past which a preference for nearness is too small to work out
STUMBLE_REACH = 5.0  # scale lengths


@helper
def break_off(search: Search, now_s: float) -> None:
    """Let the player have left the best path. That is far likelier once its next note is overdue."""
    state, costs = search.state[0], search.costs
    if not state.paths:
        return
    best = search.paths[state.best]
    late_s = now_s - best.entered_s - quarters_to_next(search, best.onset) * best.quarter_s
    pause_s = costs.fermata_pause_s if search.onsets[best.onset].fermata else costs.pause_s
    abruptly = costs.abruptly * min(1.0, max(0.0, 1 - late_s / pause_s))
    state.left = min(state.left, best.cost + costs.leaving + abruptly)
    state.stumbled = min(state.stumbled, best.cost + costs.stumbling)
    if late_s > 0:
        for path in search.paths[: state.paths]:
            # Stopping at the end needs no excuse, which tells a closing phrase from its earlier twins.
            if search.onsets[path.onset].closing and path.cost + abruptly < state.left:
                state.left, state.anchor = path.cost + abruptly, path.onset


@helper
def drift(search: Search, heard: np.uint64) -> None:
    """Charge both accounts for an observation. A stumble that goes on is more and more likely a jump."""
    state, costs = search.state[0], search.costs
    state.notes_since_anchor += size(heard)
    state.left += costs.adrift
    state.stumbled += costs.adrift + costs.stumbled_note * size(heard)


@helper
def propose_landings(search: Search, now_s: float, pitch: int, tried: np.uint64) -> None:
    """Offer the onsets that hold a pitch, but for those with a pitch that was `tried` already."""
    state = search.state[0]
    least = math.exp(-search.costs.landing_beam - (search.paths[state.best].rank if state.paths else 0.0))
    left, stumbled = math.exp(-state.left), math.exp(-state.stumbled)
    if left + stumbled < least:
        return
    holding = search.holding.items[search.holding.starts[pitch] : search.holding.starts[pitch + 1]]
    middle = np.searchsorted(holding, state.anchor)
    reach = FAR_LANDINGS if left > least and search.free else NEAR_LANDINGS
    for onset in holding[max(0, middle - reach) : middle + reach]:
        place = search.onsets[onset]
        if not place.accepted & tried and _is_nearest_pass(place, onset, state.anchor):
            chance = left * _comeback(search, onset) + stumbled * _recovery(search, onset)
            if chance > least:
                _land(search, onset, search.costs.landing - math.log(chance), now_s)


@helper
def _is_nearest_pass(place: Record, onset: int, anchor: int) -> bool:
    """Passes of one written place sound alike, so one path will do for all of them."""
    distance = abs(onset - anchor)
    return bool(distance < abs(place.twin_before - anchor) and distance <= abs(place.twin_after - anchor))


@helper
def _recovery(search: Search, onset: int) -> float:
    """Return the probability that a stumble ends at this onset. The longer it lasts, the further it gets."""
    state, costs = search.state[0], search.costs
    scale: float = costs.stumble_onsets + state.notes_since_anchor
    away = abs(onset - state.anchor) / scale
    if not search.free:  # only ahead, and no further than the notes heard could have led
        within = 0 < onset - state.anchor <= STUMBLE_REACH * costs.stumble_onsets + state.notes_since_anchor
        return math.exp(-away) / scale if within else 0.0
    share = 1.0 if onset > state.anchor else costs.stumble_back
    return share * math.exp(-away) / scale if away < STUMBLE_REACH else 0.0


@helper
def _comeback(search: Search, onset: int) -> float:
    """Return the probability that a player who has left off comes back at this onset."""
    state, costs, place = search.state[0], search.costs, search.onsets[onset]
    if onset == state.entry:
        return costs.entry_share
    if not search.free:
        return _recovery(search, onset)
    away = abs(onset - state.anchor - 1) / costs.resume_onsets
    resumed = costs.resume_share * math.exp(-away) / (2 * costs.resume_onsets) if away < FAR else 0.0
    if away == 0:
        resumed += costs.carry_on_share
    per_quarter = costs.anywhere_share / search.total_appeal
    back_s = (search.onsets[max(state.anchor, 0)].quarter - place.quarter) * state.pace_s
    if 0 < back_s < FAR * costs.back_s:
        per_quarter += costs.back_share * _log_normal(back_s, costs.back_s, costs.back_spread) * state.pace_s
    return float(resumed + min(per_quarter * place.appeal, costs.likeliest_share))


@helper
def _log_normal(value: float, median: float, spread: float) -> float:
    return math.exp(-((math.log(value / median) / spread) ** 2) / 2) / (
        math.sqrt(2 * math.pi) * spread * value
    )


@helper
def _land(search: Search, onset: int, cost: float, now_s: float) -> None:
    state = search.state[0]
    path = add_proposal(search, search.paths[0])
    path.onset, path.entered_s, path.cost = onset, now_s, cost
    path.quarter_s, path.tempo_doubt = state.pace_s, state.pace_doubt
    path.fit = search.costs.settled_fit if onset == state.entry else search.costs.landing_fit
    if onset == state.onset + 1:  # carrying on after a pause is no reason to doubt the place
        path.fit = max(path.fit, state.confidence * search.costs.full_fit)
    path.owed = path.missed = 0
