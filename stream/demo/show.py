"""The demo itself: a soloist is synthesised, followed by ear, and accompanied."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from stream.accompaniment import add_accompanist
from stream.demo import SCORE, SOLO
from stream.demo.soloist import Performance, perform
from stream.engine import Collector, Graph, run
from stream.errors import StreamError
from stream.following import Position
from stream.following.evaluation import Trace, onset_errors_s
from stream.io import AudioFile
from stream.io.files import file_faults
from stream.midi import Midi
from stream.score import Score, read_score
from stream.synth import render

ROOM_NOISE = 0.002
TAIL_S = 1.5
SIGNATURE = "Made by stream demo"  # in its sound files, so that it never replaces any other
BAR_MS, LONGEST_BAR_MS = 5, 250  # of the chart


class Outcome(NamedTuple):
    score: Score
    solo: Performance
    positions: list[Position]
    accompaniment: list[Midi]
    duet: Path


def perform_duet(folder: Path, rate_hz: int) -> Outcome:
    """Write the score, the solo and the duet into a folder."""
    score_file, solo_file, duet_file = folder / SCORE.name, folder / "solo.wav", folder / "duet.wav"
    for path in (score_file, solo_file, duet_file):
        if path.exists() and not _is_the_demos(path):
            raise StreamError(f"{path} is not the demo's own; move it, or choose another folder with -o")
    with file_faults("make the folder", folder):
        folder.mkdir(parents=True, exist_ok=True)
    if not score_file.exists():
        shutil.copyfile(SCORE, score_file)
    score = read_score(score_file)
    solo = perform(score.select(SOLO))
    sound = render(solo.midi, rate_hz, tail_s=TAIL_S)
    _write(solo_file, sound + np.random.default_rng(0).normal(0, ROOM_NOISE, len(sound)), rate_hz)

    graph, positions, played = Graph(), Collector(), Collector()
    graph.add("played", played, add_accompanist(graph, graph.add("solo", AudioFile(solo_file)), score, SOLO))
    graph.add("positions", positions, "follower")
    run(graph)
    _write(duet_file, render(solo.midi + played.events, rate_hz), rate_hz)
    return Outcome(score, solo, positions.events, played.events, duet_file)


def _write(path: Path, samples: np.ndarray, rate_hz: int) -> None:
    # Python opens it, since libsndfile would not say why it could not.
    with path.open("wb") as file, soundfile.SoundFile(file, "w", rate_hz, 1, format="WAV") as sound:
        sound.comment = SIGNATURE
        sound.write(samples)


def _is_the_demos(path: Path) -> bool:
    if path.name == SCORE.name:
        return path.read_bytes() == SCORE.read_bytes()
    try:
        with soundfile.SoundFile(path) as sound:
            return bool(sound.comment == SIGNATURE)
    except soundfile.SoundFileError:
        return False


def describe(outcome: Outcome) -> list[str]:
    """Return lines that say how close the follower stayed, measure by measure."""
    score, truth = outcome.score, outcome.solo.truth
    trace = Trace(*np.array([(position.time, position.quarter) for position in outcome.positions]).T)
    errors_ms = 1000 * np.abs(onset_errors_s(trace, truth))
    measures = np.array([score.locate(quarter)[0] for quarter in truth.quarters])
    tempi = {position.measure: position.tempo for position in outcome.positions}
    lines = [
        f"{score.title}: a synthesised {SOLO.lower()}, with rubato and a wrong note, followed by ear",
        "",
    ]
    lines.append("measure  tempo  furthest from the player")
    for measure in np.unique(measures).tolist():
        worst_ms = errors_ms[measures == measure].max()
        bar = "#" * round(min(worst_ms, LONGEST_BAR_MS) / BAR_MS)
        lines.append(f"{measure:7d}  {tempi.get(measure, 0):5.0f}  {worst_ms:4.0f} ms {bar}")
    struck = sum(message.is_note_on for message in outcome.accompaniment)
    return [
        *lines,
        "",
        f"Of {len(errors_ms)} notes, {np.mean(errors_ms <= 50):.0%} were found within 50 ms and "
        f"{np.mean(errors_ms <= 100):.0%} within 100 ms; the median was {np.median(errors_ms):.0f} ms.",
        f"The accompanist played {struck} of its {len(score.without(SOLO).notes)} notes.",
        f"The duet is in {outcome.duet}",
    ]
