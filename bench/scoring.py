"""Follows a take, and says how near the truth a follower stayed. Each take weighs the same."""

import math
from functools import cached_property

import numpy as np

from bench.figures import Figure
from bench.takes import Sound
from stream.following import Follower
from stream.following.evaluation import Trace, astray, onset_errors_s

LOST_BELOW = 0.8  # the share of a take's onsets that must be reached at all


def follower_for(score, performance):
    if isinstance(performance, Sound):
        return Follower(score, performance.rate_hz, channels=performance.samples[0].size)
    return Follower(score)


def positions_of(score, performance):
    follower = follower_for(score, performance)
    blocks = performance.blocks(1.0) if isinstance(performance, Sound) else [performance]
    return [position for block in blocks for position in follower.push(block)]


class Run:
    """What a follower said of a take, by column."""

    def __init__(self, take, times_s, quarters, tempos_qpm=None, confidences=None):
        self.take, self.trace = take, Trace(times_s, quarters)
        self.tempos_qpm, self.confidences = tempos_qpm, confidences

    @cached_property
    def errors_s(self):
        return np.abs(onset_errors_s(self.trace, self.take.truth))

    def shown(self, column, instants_s):
        """Return the latest value of a column at each instant; NaN before the first."""
        return np.append(np.nan, column)[np.searchsorted(self.trace.times_s, instants_s, "right")]


def follow(take):
    rows = [(p.time, p.quarter, p.tempo, p.confidence) for p in positions_of(take.score, take.load())]
    return Run(take, *np.reshape(rows, (-1, 4)).T)


def percent(verdicts_by_take):
    return 100 * float(np.mean([np.mean(verdicts) for verdicts in verdicts_by_take]))


def within(errors_s_by_take, tolerance_ms, least=-math.inf):
    share = percent(1000 * errors_s <= tolerance_ms for errors_s in errors_s_by_take)
    return Figure(f"onsets within {tolerance_ms} ms", share, "%", least)


def accuracy(runs, within_50=-math.inf, within_100=-math.inf, most_astray=math.inf, most_lost=0):
    errors_s = [run.errors_s for run in runs]
    yield within(errors_s, 50, within_50)
    yield within(errors_s, 100, within_100)
    yield Figure(
        "time astray", percent(astray(r.trace, r.take.truth)[1] for r in runs), "%", most=most_astray
    )
    lost = sum(bool(np.isfinite(errors).mean() < LOST_BELOW) for errors in errors_s)
    yield Figure(f"takes lost, of {len(runs)}", lost, most=most_lost)


def labelled(label, figures):
    return (figure._replace(name=f"{label}: {figure.name}") for figure in figures)
