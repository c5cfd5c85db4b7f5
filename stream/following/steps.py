"""The first half of the recursion: each path's ways on.

The follower is online dynamic time warping against a score's onsets, with a tempo on each path. One
step takes in one observation, a MIDI note or an audio frame:

1. `propose` lists where paths can go: nowhere, on to a later onset, or afresh after a break.
2. The evidence, which alone differs between MIDI and audio, adds to each proposal's cost.
3. `pruning.select` keeps the cheapest of those that are alike, and only those near the best.
4. `belief.report` says where the survivors put the player.
"""

import numpy as np

from stream.following.jumps import break_off
from stream.following.rhythm import arrive
from stream.following.search import Record, Search, add_proposal, quarters_to_next
from stream.kernels import helper

WINDOW = 10  # onsets that a path may move on at once
WINDOW_AFTER_CHOICE = 3


@helper
def propose(search: Search, now_s: float, beginning: np.uint64) -> None:
    """List every way on, staying first. Past the very next onset, a chord needs a pitch in `beginning`."""
    state = search.state[0]
    state.proposals = 0
    for path in search.paths[: state.paths]:
        add_proposal(search, path)
    for path in search.paths[: state.paths]:
        _propose_steps(search, path, now_s, beginning)
    break_off(search, now_s)


@helper
def _propose_steps(search: Search, path: Record, now_s: float, beginning: np.uint64) -> None:
    quarters, skipped, missed = 0.0, 0.0, np.uint64(0)
    for last in range(path.onset, min(path.onset + WINDOW, len(search.onsets))):
        left = search.onsets[last]
        for choice in search.choices[left.first_choice : left.first_choice + left.choices]:
            _propose_choice(search, path, choice, quarters, skipped, now_s, beginning)
        if last + 1 == len(search.onsets):
            return
        onset, quarters = search.onsets[last + 1], quarters + quarters_to_next(search, last)
        if last == path.onset or onset.accepted & beginning:
            _step(search, path, last + 1, quarters, skipped, missed, now_s)
        skipped, missed = skipped + _skipping(search, last + 1), missed | onset.chord
        if not beginning or path.rank + skipped > search.costs.beam:
            return


@helper
def _propose_choice(
    search: Search,
    path: Record,
    choice: Record,
    quarters: float,
    skipped: float,
    now_s: float,
    beginning: np.uint64,
) -> None:
    quarters, skipped = quarters + choice.quarters, skipped + search.costs.choice
    for onset in range(choice.onset, min(choice.onset + WINDOW_AFTER_CHOICE, len(search.onsets))):
        if search.onsets[onset].accepted & beginning:
            _step(search, path, onset, quarters, skipped, np.uint64(0), now_s)
        quarters, skipped = quarters + quarters_to_next(search, onset), skipped + _skipping(search, onset)


@helper
def _skipping(search: Search, onset: int) -> float:
    return float(search.costs.skipped_onset + search.costs.skipped_note * search.onsets[onset].notes)


@helper
def _step(
    search: Search, path: Record, onset: int, quarters: float, cost: float, missed: np.uint64, now_s: float
) -> None:
    step = add_proposal(search, path)
    step.onset = onset
    step.cost += search.costs.step + cost
    step.missed = missed | (path.missed & search.onsets[max(path.onset - 1, 0)].chord)
    if missed:
        step.fit -= step.fit / search.costs.memory_notes
    arrive(step, quarters, now_s, search.onsets[path.onset].fermata, search.costs)
