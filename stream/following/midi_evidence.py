"""What a played note costs each path."""

import math

import numpy as np

from stream.following.belief import report
from stream.following.costs import MidiCosts
from stream.following.jumps import propose_landings
from stream.following.onsets import Records
from stream.following.pitch_sets import NONE, neighbours, octaves, only, size
from stream.following.pruning import select
from stream.following.search import Record, Search
from stream.following.steps import propose
from stream.kernels import helper, kernel

# `softness` is the log of how much lower a note's velocity is than those of the notes before it.
NOTE = np.dtype([("time_s", np.float64), ("pitch", np.intp), ("softness", np.float64)])


@kernel
def follow_notes(search: Search, costs: MidiCosts, notes: Records, readings: Records) -> int:
    """Take notes through the recursion. Return how many readings that gave."""
    state, count = search.state[0], 0
    for note in notes:
        propose(search, note.time_s, only(note.pitch))
        propose_landings(search, note.time_s, note.pitch, NONE)
        for index, path in enumerate(search.proposals[: state.proposals]):
            path.cost += _price(search.onsets, path, index < state.paths, note, costs)
        select(search, note.time_s, only(note.pitch))
        count += report(search, note.time_s, only(note.pitch), readings[count])
    return count


@helper
def _price(onsets: Records, path: Record, staying: bool, note: Record, costs: MidiCosts) -> float:
    here, played, cost = onsets[path.onset], only(note.pitch), 0.0
    if played & here.accepted & ~here.chord:
        played, cost = octaves(note.pitch), costs.octave
    if not staying:
        return cost + _entering(path, here, played, note.pitch, costs)
    elapsed_s = note.time_s - path.entered_s
    brushed = costs.soft * min(max(note.softness, costs.loudest), costs.softest)
    unwritten = _unwritten(onsets, path.onset, played, elapsed_s, costs) - brushed
    return cost + min(unwritten, _written(path, here, played, elapsed_s, costs))


@helper
def _written(path: Record, here: Record, played: np.uint64, elapsed_s: float, costs: MidiCosts) -> float:
    """Price a note as one of this chord, or as a late one of an earlier chord, and tick it off."""
    if played & path.owed:
        spread_s = costs.rolled_spread_s if here.rolled or here.ornaments else costs.chord_spread_s
        cost = costs.chord_note + math.log(size(path.owed))
        path.owed &= ~played
    elif played & path.missed:
        spread_s, cost = costs.late_spread_s, costs.late_note
        path.missed &= ~played
    else:
        return math.inf
    return cost + costs.spread_weight * math.log1p((elapsed_s / spread_s) ** 2)


@helper
def _unwritten(onsets: Records, onset: int, played: np.uint64, elapsed_s: float, costs: MidiCosts) -> float:
    if played & onsets[onset].ornaments:
        return costs.ornament
    if onset + 1 < len(onsets) and played & onsets[onset + 1].ornaments:
        return costs.next_ornament
    if played & onsets[onset].chord:
        return costs.bounce + costs.bounce_late * math.log1p((elapsed_s / costs.late_spread_s) ** 2)
    return costs.extra_note


@helper
def _entering(path: Record, here: Record, played: np.uint64, pitch: int, costs: MidiCosts) -> float:
    """Price a note as the first of a new chord. What was owed to the last one is now missed."""
    left_out = costs.missing_note * size(path.owed)
    path.missed |= path.owed
    path.owed = here.chord & ~played
    if played & here.chord:
        return left_out + math.log(here.notes)
    if not here.chord & (neighbours(pitch) | octaves(pitch)):
        return left_out + costs.unrelated_note
    if here.notes == 1:  # the wrong note stood in for it
        path.owed = NONE
    return left_out + costs.wrong_note
