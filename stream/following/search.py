"""The state of a follower: its paths through the score, and the workspace of one step."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream.following.costs import PathCosts
from stream.following.onsets import Lists, Onsets, Records
from stream.kernels import helper

# A few dozen paths are alive while all is well. These bounds hold while searching for a player who
# has jumped, and make the cost of a step independent of the score's length.
MAX_PATHS = 1024
MAX_PROPOSALS = 4096
TALLIES = 64
NOWHERE = -1
FIRST_PACE_QUARTERS = 0.5  # how much playing the first guess at the tempo counts for

PATH = np.dtype(
    [
        ("onset", np.int32),
        ("sibling", np.int32),  # the next path at the same onset, or NOWHERE
        ("fit", np.float32),  # the share of recent notes that it explains
        ("entered_s", np.float64),
        ("quarter_s", np.float32),  # its tempo, as the length of a quarter note
        ("tempo_doubt", np.float32),  # the variance of that length's logarithm
        ("cost", np.float64),
        ("rank", np.float64),  # cost, with what it will have to pay for being overdue
        ("owed", np.uint64),  # pitches of its chord not yet played; only MIDI can tell
        ("missed", np.uint64),  # pitches that it has lately left behind unplayed
    ]
)
STATE = np.dtype(
    [
        ("paths", np.intp),
        ("proposals", np.intp),
        ("best", np.intp),
        ("left", np.float64),  # the cost of the player having left off, and not yet come back
        ("stumbled", np.float64),  # and of being in the middle of a stumble
        ("anchor", np.intp),  # the last onset that was reached beyond doubt
        ("notes_since_anchor", np.intp),
        ("entry", np.intp),  # where playing is expected to start, or NOWHERE once it has
        ("pace_s", np.float64),  # the length of a quarter, averaged over many anchors
        ("paced_quarters", np.float64),  # how many are in that average
        ("anchored_s", np.float64),
        ("pace_doubt", np.float64),
        ("onset", np.intp),  # the rest is what was last reported
        ("entered_s", np.float64),
        ("quarter_s", np.float64),
        ("reported_s", np.float64),
        ("confidence", np.float64),
    ]
)

Record = Any  # one element of a structured array, whose fields a kernel reads as attributes


class Search(NamedTuple):
    onsets: Records
    choices: Records
    holding: Lists
    total_appeal: float  # of one pass through the score
    free: bool  # whether the player may jump where the score has no sign for it
    costs: PathCosts
    state: Records  # of length 1
    paths: Records
    proposals: Records
    first_at: NDArray[np.int32]  # workspace: the first path at each onset, or NOWHERE
    tallies: NDArray[np.float64]  # workspace: paths by rank, or belief by onset


def new_search(onsets: Onsets, costs: PathCosts, free: bool = True) -> Search:
    return Search(
        onsets.table,
        onsets.choices,
        onsets.holding,
        float(onsets.table["appeal"][onsets.table["twin_before"] < 0].sum()),
        free,
        costs,
        np.zeros(1, STATE),
        np.zeros(MAX_PATHS, PATH),
        np.zeros(MAX_PROPOSALS, PATH),
        np.full(len(onsets.table), NOWHERE, np.int32),
        np.zeros(TALLIES),
    )


def restart(search: Search, entry: int, quarter_s: float) -> None:
    """Forget all paths, and wait for the player to begin at an onset, at about this tempo."""
    state = search.state
    state[:] = 0
    state["entry"], state["anchor"], state["onset"] = entry, entry - 1, NOWHERE
    state["stumbled"], state["paced_quarters"] = np.inf, FIRST_PACE_QUARTERS
    state["pace_s"], state["pace_doubt"] = quarter_s, search.costs.tempo_doubt


@helper
def add_proposal(search: Search, like: Record) -> Record:
    """Return a copy of a path to work on. When there is no more room, the last one is overwritten."""
    state = search.state[0]
    state.proposals = min(state.proposals + 1, MAX_PROPOSALS)
    search.proposals[state.proposals - 1] = like
    return search.proposals[state.proposals - 1]


@helper
def quarters_to_next(search: Search, onset: int) -> float:
    if onset + 1 == len(search.onsets):
        return 1.0  # after the last, any time will do
    return float(search.onsets[onset + 1].quarter - search.onsets[onset].quarter)
