"""The suites for accompanying one player of a recorded duet, in place of the other."""

import math
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.acoustics import gain, rendered
from bench.figures import Figure
from bench.scoring import within
from bench.takes import Sound, Take, takes
from bench.variations import nearest
from stream.accompaniment import RehearsalRecorder, add_accompanist
from stream.engine import Audio, Engine, Graph, Input, run
from stream.following.evaluation import REACH_S, SAME_QUARTER
from stream.io import MidiFile
from stream.midi import Midi
from stream.score.route import Route
from stream.synth import Synthesiser

PARTS = {"primo": "Piano 1", "secondo": "Piano 2"}
BLOCK_S = 0.01  # which is also how long the accompaniment takes to come back
ECHO_DB = -6  # its power at the microphone, against the soloist's
AFTER_S = 8.0  # of silence after the soloist's end
RUN_ON_S = 2.0  # a note this long after the soloist stopped is more than covering for a slip
NOTES_RATIO = (0.98, 1.02)  # the count of written notes leaves out grace notes and doublings


class Duet(NamedTuple):
    soloist: Take  # with the score of both players
    part: str
    partner: Take


def _duets():
    primo, secondo = ([take for take in takes("duets") if f"_{player}/" in take.name] for player in PARTS)
    full_score = primo[0].score_path.with_name("score_full.musicxml")
    return [
        Duet(soloist._replace(score_path=full_score), part, partner)
        for part, players in zip(PARTS.values(), ((primo, secondo), (secondo, primo)), strict=True)
        for soloist, partner in zip(*players, strict=True)
    ]


def _graph(duet, source, **options):
    graph = Graph()
    add_accompanist(graph, graph.add("solo", source), duet.soloist.score, duet.part, **options)
    return graph


def _accompany_midi(duet, **options):
    events = duet.soloist.load()
    return Engine(_graph(duet, Input(Midi), **options)).push({"solo": events}, events[-1].time + AFTER_S)


def _strikes(events):
    return [(max(event.time, event.due or 0.0), event.pitch) for event in events if event.is_note_on]


def _against_partner(strikes, partner):
    """Return how far each of the partner's onsets is from a note of it, and notes played over written."""
    written, played_s = defaultdict(set), defaultdict(list)
    for note in partner.written_notes():
        if note["grace"] == "0" and note["tied_from_previous"] == "0":
            written[round(float(note["quarter"]), 3)].add(int(note["pitch"]))
    for time_s, pitch in strikes:
        played_s[pitch].append(time_s)
    errors_s = [
        min(
            (abs(t - time_s) for pitch in written[round(quarter, 3)] for t in played_s[pitch]),
            default=math.inf,
        )
        for time_s, quarter in zip(*(column.tolist() for column in partner.truth), strict=True)
    ]
    return np.array(errors_s), len(strikes) / sum(map(len, written.values()))


def _togetherness(results, within_50=-math.inf, within_100=-math.inf, median_ms=math.inf, ratio=()):
    errors_s, ratios = zip(*results, strict=True)
    yield within(errors_s, 50, within_50)
    yield within(errors_s, 100, within_100)
    yield Figure("median distance", 1000 * np.median([np.median(e) for e in errors_s]), "ms", most=median_ms)
    yield Figure("notes played over written, worst take", max(ratios, key=lambda r: abs(r - 1)), "", *ratio)


def duets():
    """Accompanying from MIDI, against the human partner"""
    results = [_against_partner(_strikes(_accompany_midi(d)["accompanist"]), d.partner) for d in _duets()]
    return _togetherness(results, within_50=81, median_ms=24, ratio=NOTES_RATIO)


def duets_audio():
    """Accompanying the rendered solo, hearing itself at -6 dB"""
    results, levels_db, run_ons_s = [], [], []
    for number, duet in enumerate(_duets()):
        solo = rendered(duet.soloist).load().mono()
        _, unheard = _closed_loop(duet, solo, volume=0.0, block_s=1.0)
        volume = gain(ECHO_DB) * solo.samples.std() / unheard.std()
        strikes, sound = _closed_loop(duet, solo, volume)
        results.append(_against_partner(strikes, duet.partner))
        levels_db.append(20 * np.log10(volume * sound.std() / solo.samples.std()))
        run_ons_s.append(_run_on_s(duet, solo, volume, stop_near_s=12 + 7 * number))
    yield from _togetherness(results, within_100=88)
    yield Figure("its own sound against the soloist's", np.mean(levels_db), "dB")
    yield Figure("notes after the soloist stops, median", np.median([len(r) for r in run_ons_s]))
    yield Figure("notes after the soloist stops, most", max(map(len, run_ons_s)))
    yield Figure(
        "last note after the soloist stops", np.concatenate([[0], *run_ons_s]).max(), "s", most=RUN_ON_S
    )


def _closed_loop(duet, solo, volume, block_s=BLOCK_S):
    """Add each block of the accompaniment to the next of the solo. Return its notes, and its sound."""
    graph = _graph(duet, Input(Audio(solo.rate_hz)))
    graph.add("speaker", Synthesiser(solo.rate_hz), "accompanist")
    engine, events, sound = Engine(graph), [], [np.zeros(round(block_s * solo.rate_hz))]
    for block in solo.blocks(block_s):
        outputs = engine.push({"solo": block + volume * sound[-1][: len(block)]})
        events += outputs["accompanist"]
        sound.append(outputs["speaker"][:, 0])
    return _strikes(events), np.concatenate(sound[1:])


def _run_on_s(duet, solo, volume, stop_near_s):
    """Fade the solo out just before an onset, and return how long after it each further note comes."""
    stop_s = nearest(duet.soloist.truth.times_s, stop_near_s)
    samples = solo.samples[: round((stop_s + AFTER_S) * solo.rate_hz)]
    fade = np.interp(np.arange(len(samples)) / solo.rate_hz, (stop_s - 0.1, stop_s - 0.02), (1, 0))
    strikes, _ = _closed_loop(duet, Sound(samples * fade, solo.rate_hz), volume)
    return [time_s - stop_s for time_s, _ in strikes if time_s > stop_s]


def rehearsal():
    """Predicting the soloist's next onset, at first sight and after rehearsing on the other takes"""
    everyone, errors_s = _duets(), []
    with tempfile.TemporaryDirectory() as folder:
        saved = [(d, _rehearse(d, Path(folder, f"{number}.json"))) for number, d in enumerate(everyone)]
        for duet in everyone:
            others = [path for other, path in saved if other.part == duet.part and other is not duet]
            errors_s += zip(_prediction_errors_s(duet, []), _prediction_errors_s(duet, others), strict=True)
    foreseen = np.isfinite(errors_s).all(axis=1)
    yield Figure("onsets predicted both times", 100 * foreseen.mean(), "%")
    for average in (np.mean, np.median):
        name, (first_ms, rehearsed_ms) = (
            average.__name__,
            1000 * average(np.array(errors_s)[foreseen], axis=0),
        )
        yield Figure(f"{name} error at first sight", first_ms, "ms")
        yield Figure(f"{name} error after rehearsing", rehearsed_ms, "ms")
        yield Figure(f"{name} error is smaller by", 100 * (1 - rehearsed_ms / first_ms), "%", least=20)


def _rehearse(duet, path):
    graph = _graph(duet, MidiFile(duet.soloist.path))
    graph.add("rehearsal", RehearsalRecorder(path, duet.soloist.score, duet.part), "follower")
    run(graph)
    return path


def _prediction_errors_s(duet, rehearsals):
    """For each true onset, judge the last plan that led up to it. NaN where none did."""
    route = Route(duet.soloist.score)
    plans = [p for p in _accompany_midi(duet, rehearsals=rehearsals)["conductor"] if p.change != "stop"]
    made_s, quarters, expected_s = np.array(
        [(p.time, route.written(p.until), p.time_of(p.until)) for p in plans]
    ).T
    for time_s, quarter in zip(*duet.soloist.truth, strict=True):
        leading = (
            (abs(quarters - quarter) < SAME_QUARTER) & (made_s < time_s) & (made_s > time_s - 2 * REACH_S)
        )
        yield abs(expected_s[leading][-1] - time_s) if leading.any() else math.nan
