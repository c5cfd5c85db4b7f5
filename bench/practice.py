"""The suites for following a player who stops, goes back and skips."""

import math
from itertools import groupby, pairwise

import numpy as np

from bench.acoustics import rendered
from bench.figures import Figure
from bench.scoring import accuracy, follow, percent
from bench.takes import takes
from bench.variations import practice_run
from stream.following.evaluation import SAME_QUARTER

FOUND_ONSETS, FOUND_S = 3, 0.1  # a player is found at the first of so many onsets in a row, each this near


def practice():
    """Practice runs from MIDI, seeds 1 to 20"""
    made = [practice_run(take, seed) for take in takes("pieces") for seed in range(1, 21)]
    runs = [(follow(take), firsts) for take, firsts in made]
    return _figures(runs, 0.05, most_recovery_s=0.5, within_50=91, most_astray=5)


def practice_audio():
    """Practice runs, rendered, seed 1"""
    made = [practice_run(take, 1) for take in takes("pieces")]
    return _figures(
        [(follow(rendered(take)), firsts) for take, firsts in made], 0.1, within_100=78, most_astray=12
    )


def _figures(runs, tolerance_s, most_recovery_s=math.inf, **targets):
    yield from accuracy([run for run, _ in runs], most_lost=math.inf, **targets)
    recoveries_s = [_recovery_s(run, passage) for run, firsts in runs for passage in _passages(run, firsts)]
    yield Figure("median recovery after a jump", np.median(recoveries_s), "s", most=most_recovery_s)
    twinned = percent(_lost_in_twin(run, firsts, tolerance_s) for run, firsts in runs)
    yield Figure("onsets lost in a passage identical since the jump", twinned, "%")


def _passages(run, firsts):
    return [range(first, end) for first, end in pairwise([*firsts, len(run.errors_s)]) if end > first]


def _recovery_s(run, passage):
    times_s, errors_s = run.take.truth.times_s[passage], run.errors_s[passage]
    for index, time_s in enumerate(times_s):
        if errors_s[index : index + FOUND_ONSETS].max() <= FOUND_S:
            return time_s + errors_s[index] - times_s[0]
    return math.inf


def _lost_in_twin(run, firsts, tolerance_s):
    """Say of each onset whether it was missed for a place that no listener could have told from it."""
    notes = (note for note in run.take.score.notes if not note.grace)
    written = {quarter: {n.pitch for n in chord} for quarter, chord in groupby(notes, lambda n: n.quarter)}
    chords, truth = list(written.values()), run.take.truth
    shown = run.shown(run.trace.quarters, truth.times_s + tolerance_s)
    true_at, shown_at = (np.searchsorted(list(written), q - SAME_QUARTER) for q in (truth.quarters, shown))
    twinned = np.zeros(len(shown), bool)
    for passage in _passages(run, firsts):
        for onset in passage:
            here, there = true_at[onset], shown_at[onset]
            if run.errors_s[onset] > tolerance_s and here != there and there < len(chords):
                played = chords[min(here, true_at[passage[0]]) : here + 1]
                twinned[onset] = chords[: there + 1][-len(played) :] == played
    return twinned
