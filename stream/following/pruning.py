"""The second half of the recursion: which proposals live on as paths."""

import numpy as np

from stream.following.jumps import drift
from stream.following.onsets import Records
from stream.following.pitch_sets import size
from stream.following.rhythm import overdue
from stream.following.search import MAX_PATHS, NOWHERE, TALLIES, Record, Search, quarters_to_next
from stream.kernels import helper

PATHS_PER_ONSET = 8
# Two paths at one onset are alike, and only the cheaper is kept, if they differ by less than
ALIKE_TEMPO = 0.15  # this share in tempo,
ALIKE_AGE = 0.25  # and this share in how long they have been there.
FRESH_S = 0.2  # a note fits a path that reached it no longer ago than this


@helper
def select(search: Search, now_s: float, heard: np.uint64) -> None:
    """Make the surviving proposals the paths. `heard` is the pitches that are now sure to have begun."""
    state = search.state[0]
    proposals = search.proposals[: state.proposals]
    drift(search, heard)
    _rank(search, proposals, now_s)
    limit = _rank_limit(search, proposals)
    state.paths = state.best = 0
    for proposal in proposals:
        if proposal.rank < limit:
            _admit(search, proposal, now_s)
    for index, path in enumerate(search.paths[: state.paths]):
        search.first_at[path.onset] = NOWHERE
        if path.rank < search.paths[state.best].rank:
            state.best = index
        if heard:
            _update_fit(search, path, now_s, heard)


@helper
def _rank(search: Search, proposals: Records, now_s: float) -> None:
    """Rank proposals from zero for the best, which also keeps costs small however long the run."""
    state = search.state[0]
    best = min(state.left, state.stumbled)
    for path in proposals:
        path.rank = path.cost
        if path.entered_s < now_s and path.cost < best + search.costs.beam:
            quarters = quarters_to_next(search, path.onset)
            path.rank += overdue(path, quarters, now_s, search.onsets[path.onset].fermata, search.costs)
        best = min(best, path.rank)
    state.left -= best
    state.stumbled -= best
    for path in proposals:
        path.cost -= best
        path.rank -= best


@helper
def _rank_limit(search: Search, proposals: Records) -> float:
    """Return the widest beam that holds no more proposals than there is room for."""
    beam, counts = search.costs.beam, search.tallies
    if len(proposals) <= MAX_PATHS:
        return beam
    for index in range(TALLIES):
        counts[index] = 0
    for proposal in proposals:
        if proposal.rank < beam:
            counts[min(int(proposal.rank / beam * TALLIES), TALLIES - 1)] += 1
    total = counts[0]
    for index in range(1, TALLIES):
        total += counts[index]
        if total > MAX_PATHS:
            return beam * index / TALLIES
    return beam


@helper
def _admit(search: Search, proposal: Record, now_s: float) -> None:
    """Give a proposal a free place, or else that of a dearer one: its like, or the worst at its onset."""
    paths, state = search.paths, search.state[0]
    index, rival, crowd = search.first_at[proposal.onset], NOWHERE, 0
    while index != NOWHERE:
        if _alike(paths[index], proposal, now_s):
            rival, crowd = index, PATHS_PER_ONSET
            break
        if rival == NOWHERE or paths[index].rank > paths[rival].rank:
            rival = index
        index, crowd = paths[index].sibling, crowd + 1
    if crowd >= PATHS_PER_ONSET:
        if proposal.rank < paths[rival].rank:
            proposal.sibling = paths[rival].sibling
            paths[rival] = proposal
    elif state.paths < MAX_PATHS:
        proposal.sibling = search.first_at[proposal.onset]
        search.first_at[proposal.onset] = state.paths
        paths[state.paths] = proposal
        state.paths += 1


@helper
def _alike(one: Record, other: Record, now_s: float) -> bool:
    age_s = now_s - max(one.entered_s, other.entered_s)
    same_age = abs(one.entered_s - other.entered_s) <= ALIKE_AGE * age_s
    return bool(same_age and abs(one.quarter_s - other.quarter_s) < ALIKE_TEMPO * one.quarter_s)


@helper
def _update_fit(search: Search, path: Record, now_s: float, heard: np.uint64) -> None:
    here = search.onsets[path.onset]
    expected = here.ornaments | path.missed
    if now_s - path.entered_s < FRESH_S:
        expected |= here.accepted | search.onsets[max(path.onset - 1, 0)].accepted
    else:  # vibrato or a bounced key can sound like the same note again, which is no sign either way
        heard &= ~here.accepted
    notes = size(heard)
    path.fit += (size(heard & expected) - notes * path.fit) / (notes + search.costs.memory_notes)
