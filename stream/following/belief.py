"""From many paths to one answer: where the player is, and how sure that is."""

import math

import numpy as np

from stream.following.search import NOWHERE, Record, Search, quarters_to_next
from stream.following.tempo import HESITATION
from stream.kernels import helper

# Paths this near an onset tell one story, and differ only over the last few notes.
BEHIND, AHEAD = 8, 12
NEGLIGIBLE_RANK = 12.0
UNEXPLAINED_NOTES = 4.0  # over which confidence drains away when no path is credible
REPORT_EVERY_S = 0.1  # while input keeps coming and the position stands still

READING = np.dtype(
    [
        ("time_s", np.float64),
        ("onset", np.intp),
        ("entered_s", np.float64),
        ("quarter_s", np.float64),
        ("confidence", np.float64),
    ]
)


@helper
def report(search: Search, now_s: float, heard: np.uint64, reading: Record) -> bool:
    """Fill in where the player is, and return whether that is worth saying."""
    state, before = search.state[0], search.state[0].onset
    centre = _credible_place(search) if state.paths and _has_begun(search) else NOWHERE
    if centre != NOWHERE:
        _settle(search, centre)
    elif heard:
        state.confidence -= state.confidence / UNEXPLAINED_NOTES
    if state.onset == NOWHERE or (state.onset == before and now_s < state.reported_s + REPORT_EVERY_S):
        return False
    state.reported_s = reading.time_s = now_s
    reading.onset, reading.entered_s = state.onset, state.entered_s
    reading.quarter_s, reading.confidence = state.quarter_s, state.confidence
    return True


@helper
def _has_begun(search: Search) -> bool:
    """Playing begins with the expected note, or elsewhere with a few that fit: one may be a stray."""
    state = search.state[0]
    best = search.paths[state.best]
    return bool(state.onset != NOWHERE or best.onset == state.entry or best.fit > search.costs.settled_fit)


@helper
def _credible_place(search: Search) -> int:
    """Return the onset around which to look, or NOWHERE. Leaving the last one takes clear evidence."""
    state, costs = search.state[0], search.costs
    adrift = costs.caution * _belief(search, min(state.left, state.stumbled))
    best: int = search.paths[state.best].onset
    if state.onset != NOWHERE and _is_near(best, state.onset):
        return best if _tally(search, best) > adrift else NOWHERE
    at_home = _tally(search, state.onset) if state.onset != NOWHERE else 0.0
    if _tally(search, best) > costs.loyalty * at_home + adrift:
        return best
    return int(state.onset) if at_home > adrift else NOWHERE


@helper
def _settle(search: Search, centre: int) -> None:
    """Move to the furthest onset near `centre` that a quorum of belief has reached."""
    state, costs = search.state[0], search.costs
    nearby = _tally(search, centre)
    index, reached = BEHIND + AHEAD + 1, 0.0
    while reached < costs.quorum * nearby:
        index -= 1
        reached += search.tallies[index]
    state.onset = centre - BEHIND + index

    chosen, rival_rank = NOWHERE, math.inf
    for index, path in enumerate(search.paths[: state.paths]):
        if not _is_near(path.onset, centre):
            rival_rank = min(rival_rank, path.rank)
        if path.onset == state.onset and (chosen == NOWHERE or path.rank < search.paths[chosen].rank):
            chosen = index
    path = search.paths[chosen]
    state.entered_s, state.quarter_s = path.entered_s, path.quarter_s
    rivalry = math.exp(-max(0.0, rival_rank - path.rank) / costs.rival_reach)
    state.confidence = min(1.0, path.fit / costs.full_fit) * (1 - costs.rival_doubt * rivalry)
    if path.fit > costs.settled_fit:
        _drop_anchor(search, path)


@helper
def _drop_anchor(search: Search, path: Record) -> None:
    """Remember a place reached beyond doubt, and the pace that led there, to search from later."""
    state, costs = search.state[0], search.costs
    if path.onset == state.anchor + 1 and state.entry == NOWHERE:
        quarters = quarters_to_next(search, state.anchor)
        elapsed_s = min(path.entered_s - state.anchored_s, HESITATION * quarters * path.quarter_s)
        kept = math.exp(-elapsed_s / costs.pace_memory_s)
        state.paced_quarters = state.paced_quarters * kept + quarters
        state.pace_s += (max(elapsed_s, 0.0) - state.pace_s * quarters) / state.paced_quarters
        state.pace_doubt = max(path.tempo_doubt, costs.landing_doubt)
    state.anchor, state.anchored_s = path.onset, path.entered_s
    state.entry, state.notes_since_anchor = NOWHERE, 0


@helper
def _tally(search: Search, centre: int) -> float:
    """Sum belief by onset around a centre, into the tallies, and return the total."""
    for index in range(BEHIND + AHEAD + 1):
        search.tallies[index] = 0
    total = 0.0
    for path in search.paths[: search.state[0].paths]:
        if _is_near(path.onset, centre):
            belief = _belief(search, path.rank)
            search.tallies[path.onset - centre + BEHIND] += belief
            total += belief
    return total


@helper
def _is_near(onset: int, centre: int) -> bool:
    return centre - BEHIND <= onset <= centre + AHEAD


@helper
def _belief(search: Search, rank: float) -> float:
    return math.exp(-rank / search.costs.temperature) if rank < NEGLIGIBLE_RANK else 0.0
