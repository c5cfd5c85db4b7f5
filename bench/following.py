"""The suites for following a piece from start to end. A suite's docstring is its title."""

from functools import cache

import numpy as np
from scipy.stats import mannwhitneyu

from bench.acoustics import TIMGM, empty_room, rendered, roughened
from bench.figures import Figure
from bench.scoring import accuracy, follow, labelled, percent, positions_of
from bench.takes import takes
from bench.variations import replayed, spliced
from stream.following.evaluation import astray

ENSEMBLES = {"strings": (40, 40, 41, 42), "winds": (73, 68, 71, 70), "choir": (52, 53, 52, 53)}
TEMPO_QUARTERS = 4
ANSWER_S = 0.1  # a tempo is read this long after each true onset
WAIT_S, KNOCKS = 20, 5


@cache
def straight_runs(kind):
    if kind == "real":
        return [follow(take) for take in takes("pieces", "real_audio")]
    return [follow(rendered(take) if kind == "rendered" else take) for take in takes("pieces")]


def midi():
    """MIDI performances"""
    return accuracy(straight_runs("MIDI"), within_50=98.8, most_astray=0.3)


def audio():
    """The same, rendered"""
    return accuracy(straight_runs("rendered"), within_50=90, within_100=96)


def room():
    """Another soundfont, 40 cents out of tune, with reverberation and noise"""
    return accuracy(
        [follow(roughened(take, seed)) for seed, take in enumerate(takes("pieces"))], within_100=94
    )


def real():
    """Real recordings"""
    return accuracy(straight_runs("real"), within_100=85)


def sustained():
    """Bach10's chorales on sampled strings, winds and choir"""
    chorales = [take for take in takes("pieces", "real_audio") if take.name.startswith("Bach10")]
    lines = [take for take in chorales if len(take.score.parts) == 1]
    cases = {name: [(take, programs, 0) for take in chorales] for name, programs in ENSEMBLES.items()}
    cases["an octave down"] = [(take, programs, -12) for take in lines for programs in ENSEMBLES.values()]
    for number, (name, ways) in enumerate(cases.items()):
        played = [replayed(*way, seed=(number, index)) for index, way in enumerate(ways)]
        yield from labelled(name, accuracy([follow(rendered(take, TIMGM)) for take in played]))


def repeats():
    """Sonata movements with repeats taken and skipped"""
    played = takes("repeats")
    yield from labelled("MIDI", accuracy([follow(take) for take in played], within_50=97))
    yield from labelled("rendered", accuracy([follow(rendered(take)) for take in played], within_100=92))


def tempo():
    """Tempo, against the true tempo of the last 4 quarters"""
    for kind in ("MIDI", "rendered", "real"):
        errors = [_tempo_errors(run) for run in straight_runs(kind)]
        yield Figure(f"{kind}: onsets within 10%", percent(e <= 0.1 for e in errors), "%", least=50)
        yield Figure(f"{kind}: median error", 100 * np.median([np.median(e) for e in errors]), "%", most=10)


def _tempo_errors(run):
    quarters, rows = np.unique(run.take.truth.quarters, return_index=True)
    times_s = run.take.truth.times_s[rows]
    elapsed_s = times_s - np.interp(quarters - TEMPO_QUARTERS, quarters, times_s)
    ratios = run.shown(run.tempos_qpm, times_s + ANSWER_S) * elapsed_s / (60 * TEMPO_QUARTERS)
    return np.nan_to_num(np.abs(ratios - 1), nan=np.inf)[quarters >= quarters[0] + TEMPO_QUARTERS]


def confidence():
    """Confidence: AUROC of right against lost, over instants of straight, spliced and wrong-piece takes"""
    for kind in ("MIDI", "rendered"):
        straight = straight_runs(kind)
        splices = [spliced(run.take, seed) for seed, run in enumerate(straight)]
        own = [_instants(run) for run in (*straight, *map(follow, splices))]
        wrong = [_instants(follow(take), wrong_piece=True) for take in _with_wrong_scores(splices)]
        yield Figure(f"{kind}: all cases", _auroc(own + wrong), least=0.9)
        yield Figure(f"{kind}: without the wrong pieces", _auroc(own))


def _with_wrong_scores(played):
    """The takes of one piece are neighbours, so the score from half way round is another's."""
    others = played[len(played) // 2 :] + played[: len(played) // 2]
    return [take._replace(score_path=other.score_path) for take, other in zip(played, others, strict=True)]


def _instants(run, wrong_piece=False):
    instants_s, lost = astray(run.trace, run.take.truth)
    return run.shown(run.confidences, instants_s), lost | wrong_piece


def _auroc(cases):
    """Instants before a follower's first word have no confidence, and do not count."""
    confidences, lost = (np.concatenate(column) for column in zip(*cases, strict=True))
    right, wrong = (confidences[chosen & ~np.isnan(confidences)] for chosen in (~lost, lost))
    return mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))


def noise():
    """False starts in 20 s of an empty room, once for each score"""
    scores = {t.score_path: t.score for t in takes("pieces") + takes("pieces", "real_audio")}.values()
    for name, knocks in (("hiss, rumble and hum", 0), ("with knocks too", KNOCKS)):
        starts = [bool(positions_of(s, empty_room(seed, WAIT_S, knocks))) for seed, s in enumerate(scores)]
        yield Figure(f"{name}, of {len(starts)}", sum(starts), most=0)
