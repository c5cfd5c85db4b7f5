"""The peers' environment, and their answers put in our terms."""

import json
import re
import subprocess
import sys
import tempfile
import venv
from collections import defaultdict
from pathlib import Path

import numpy as np

from bench.acoustics import MUSESCORE, PACKAGES
from bench.scoring import Run

REQUIREMENTS = ("pymatchmaker==0.3.0", "parangonar==3.4.0", "tqdm")  # pymatchmaker needs an older numpy
OPENING_ONSETS = 16  # whose true tempo parangonar is told


class Rivals:
    def __init__(self, folder):
        if not MUSESCORE.exists():
            sys.exit(f"the peers need {MUSESCORE} (Debian: {PACKAGES})")
        self.python = folder.absolute() / "bin" / "python"
        if not self.python.exists():
            venv.create(folder, with_pip=True)
        install = [self.python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*install, *REQUIREMENTS], check=True)

    def command(self, method, take, out="-"):
        elapsed_s, quarters = (column[OPENING_ONSETS] - column[0] for column in take.truth)
        worker = Path(__file__).with_name("peer_worker.py")
        # Isolated, so that the modules beside the worker hide none of the peers'.
        return [
            self.python,
            "-I",
            worker,
            MUSESCORE,
            method,
            take.score_path,
            take.path,
            str(elapsed_s / quarters),
            out,
        ]

    def follow(self, method, take):
        """Return a peer's run, and the CPU seconds that it took once ready."""
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "said.json")
            output_of(self.command(method, take, out))
            said = json.loads(out.read_text())
        quarters = np.interp(said["beats"], *_beats_and_quarters(said["beat_by_id"], take))
        return Run(take, np.array(said["times_s"]), quarters), said["cpu_s"]


def _beats_and_quarters(beat_by_id, take):
    """Match by the notes' ids, so that no peer is marked down for the way it counts beats."""
    quarter_by_id = {note["id"]: float(note["quarter"]) for note in take.written_notes()}
    quarters = defaultdict(list)
    for name, beat in beat_by_id.items():
        quarter = quarter_by_id.get(name, quarter_by_id.get(re.sub(r"^P\d+_", "", name)))  # a part's prefix
        if quarter is not None:
            quarters[beat].append(quarter)
    return sorted(quarters), [np.median(quarters[beat]) for beat in sorted(quarters)]


def output_of(command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout
