"""Performances with their scores and true onsets, from the folder that STREAM_DATA names."""

import csv
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from stream.following.evaluation import Trace
from stream.midi import Midi
from stream.midi.files import read_messages
from stream.score import read_score

CACHE = Path(__file__).parents[1] / "build" / "bench"


class Sound(NamedTuple):
    samples: np.ndarray
    rate_hz: int

    def blocks(self, block_s):
        size = round(block_s * self.rate_hz)
        return [self.samples[first : first + size] for first in range(0, len(self.samples), size)]

    def mono(self):
        return Sound(self.samples.reshape(len(self.samples), -1).mean(axis=1), self.rate_hz)


class Take(NamedTuple):
    name: str
    path: Path
    score_path: Path
    truth: Trace
    effect: Callable | None = None  # what happens to the file on its way to the follower

    @property
    def score(self):
        return _read_score(self.score_path)

    def load(self):
        """Return a `Sound`, or a list of MIDI events."""
        if self.path.suffix == ".mid":
            performance = [Midi(*message) for message in read_messages(self.path)]
        else:
            performance = Sound(*soundfile.read(self.path, dtype="float32"))
        return self.effect(performance) if self.effect else performance

    def written_notes(self):
        """Return the data set's own list of the score's notes, which owes nothing to our reader."""
        return read_rows(self.score_path.with_name("score.notes.csv"))


_read_score = cache(read_score)


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_truth(path):
    return Trace(*np.array([(r["perf_seconds"], r["score_quarter"]) for r in read_rows(path)], float).T)


def takes(collection, kind="midi"):
    """Return the takes of "pieces", "repeats" or "duets" that are "midi" or "real_audio"."""
    folder = Path(os.environ.get("STREAM_DATA", ""), "following", collection)
    if not (folder / "manifest.csv").exists():
        sys.exit(f"STREAM_DATA must name the folder that holds following/{collection}/manifest.csv")
    return [
        Take(
            r["performance"], folder / r["performance"], folder / r["score"], read_truth(folder / r["truth"])
        )
        for r in read_rows(folder / "manifest.csv")
        if r["kind"] == kind
    ]
