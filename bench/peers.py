"""Measures speed and accuracy beside pymatchmaker and parangonar, on the data that STREAM_DATA names."""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from bench.acoustics import rendered
from bench.figures import Figure, report
from bench.rivals import Rivals, output_of
from bench.scoring import accuracy, follow, follower_for, labelled
from bench.takes import Sound, takes
from stream.engine import Graph, run
from stream.following import add_follower
from stream.io import source_for

SONATA = "Beethoven_1-1"
SUBSET = ("Vienna_Chopin_op10_no3/p01", "Bach_Fugue_bwv_854", "Mozart_K265_var1", "Bach10_01_quartet")
BLOCK_S = 0.01
MOST_MEMORY_MB = 400

# A child's peak memory starts from its parent's, so a small parent stands between.
METER = """
import resource, subprocess, sys, time
before_s = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.monotonic() - before_s, peak / 1e6)
"""


def _cpu_s(work):
    before_s = time.process_time()
    work()
    return time.process_time() - before_s


def _from_file_s(take):
    graph = Graph()
    add_follower(graph, graph.add("input", source_for(str(take.path))), take.score)
    return _cpu_s(lambda: run(graph))


def _pushed_s(take):
    """Return the CPU seconds to push one block or one note at a time, and the seconds or notes pushed."""
    performance = take.load()
    if isinstance(performance, Sound):
        steps, amount = performance.blocks(BLOCK_S), len(performance.samples) / performance.rate_hz
    else:
        steps = [event for event in performance if event.is_note_on]
        amount = len(steps)
    follower = follower_for(take.score, performance)
    return _cpu_s(lambda: [follower.push(step) for step in steps]), amount


def side_by_side(rivals, method, played, unit, least_ratio):
    """Time each take with both in turn, so that a change in the machine's pace falls on both."""
    ours, theirs, rows = [], [], []
    for take in played:
        their_run, their_s = rivals.follow(method, take)
        theirs.append(their_run)
        ours.append(follow(take))  # first, as this also loads the kernels
        rows.append((their_s, _from_file_s(take), *_pushed_s(take)))
    their_s, file_s, pushed_s, amount = map(sum, zip(*rows, strict=True))
    yield Figure(f"{method}: CPU {unit}", 1000 * their_s / amount, "ms")
    for way, our_s in (("from a file", file_s), ("pushed singly", pushed_s)):
        yield Figure(f"stream, {way}: CPU {unit}", 1000 * our_s / amount, "ms")
        yield Figure(f"stream, {way}: less by", their_s / our_s, "x", least_ratio)
    yield from labelled(method, accuracy(theirs, most_lost=math.inf))
    yield from labelled("stream", accuracy(ours))


def _seconds_and_mb(command):
    return tuple(map(float, output_of([sys.executable, "-c", METER, *command]).split()))


def start_up(rivals, take):
    """Both get only a second of the sound, because pymatchmaker decodes all of it before it is ready."""
    with tempfile.TemporaryDirectory() as folder:
        opening, sound = take._replace(path=Path(folder, "opening.wav")), take.load()
        soundfile.write(opening.path, sound.blocks(1.0)[0], sound.rate_hz)
        ours = [
            sys.executable,
            "-m",
            "stream",
            "follow",
            take.score_path,
            "-o",
            Path(folder, "out.csv"),
            "-i",
        ]
        _, whole_mb = _seconds_and_mb([*ours, take.path])
        our_s, our_mb = _seconds_and_mb([*ours, opening.path])
        their_s, their_mb = _seconds_and_mb(rivals.command("arzt", opening))
    yield Figure("pymatchmaker: command to ready", their_s, "s")
    yield Figure("stream: command to ready, and out again", our_s, "s")
    yield Figure("stream: sooner by", their_s / our_s, "x", least=7)
    yield Figure("pymatchmaker: peak memory", their_mb, "MB")
    yield Figure("stream: peak memory", our_mb, "MB", most=MOST_MEMORY_MB)
    yield Figure("stream: peak memory over the whole movement", whole_mb, "MB", most=MOST_MEMORY_MB)


def sections(rivals, subset):
    midi, real = (
        [take for take in takes("pieces", kind) if take.name.startswith(SUBSET) or not subset]
        for kind in ("midi", "real_audio")
    )
    audio, second = [rendered(take) for take in midi], "a second of audio"
    yield "MIDI, beside parangonar", side_by_side(rivals, "SLT_OLTW", midi, "a note", 20)
    yield "Rendered, beside pymatchmaker's default", side_by_side(rivals, "arzt", audio, second, 3)
    yield "Real recordings, beside pymatchmaker's best", side_by_side(rivals, "skf", real, second, -math.inf)
    sonata = next(take for take in takes("pieces") if take.name.startswith(SONATA))
    yield "Starting on a sonata movement, with kernels cached", start_up(rivals, rendered(sonata))


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    parser.add_argument("--subset", action="store_true", help="a few short takes, in place of all")
    default = Path(__file__).parents[1] / ".peers"
    parser.add_argument("--env", type=Path, default=default, help="the peers' environment; made if missing")
    arguments = parser.parse_args()
    return report(sections(Rivals(arguments.env), arguments.subset))


if __name__ == "__main__":
    sys.exit(main())
