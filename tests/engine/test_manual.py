"""Runs the examples of docs/graphs.md, and holds its table to the code."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import mido
import pytest

from stream.config import NODE_TYPES
from stream.config.node_types import find_node_type
from stream.config.options import Options

PAGE = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text()


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def pitches(table):
    return [int(pitch, 16) for pitch in re.findall(r"90 ?([0-9a-f]{2})", table.lower().partition("\n")[2])]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    notes = [mido.Message("note_on", note=pitch, time=480) for pitch in (40, 55, 72)]
    mido.MidiFile(tracks=[mido.MidiTrack(notes)]).save(tmp_path / "take.mid")
    for text in examples("toml") + examples("python"):
        if named := re.match(r"# (\S+)\n", text):
            (tmp_path / named[1]).write_text(text)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_python_examples(folder):
    exec("\n".join(examples("python")), {})
    assert pitches((folder / "treble.csv").read_text()) == [72]


def test_the_commands(folder):
    printed = [
        subprocess.run([sys.executable, "-m", *shlex.split(line)], capture_output=True, text=True, check=True)
        for line in "".join(examples("sh")).splitlines()
    ]
    assert pitches((folder / "bass.csv").read_text()) == [40, 55]
    assert pitches(printed[2].stdout) == [40]
    assert pitches((folder / "both.csv").read_text()) == [40, 52, 55, 67, 72, 84]


@pytest.mark.parametrize("name", NODE_TYPES)
def test_the_table_has_each_types_ports_and_options(name):
    kind = find_node_type(name, Path())
    (row,) = re.findall(rf"^\| `{name}` \|(.*)\|$", PAGE, re.MULTILINE)
    inputs, _, options = row.split("|")
    assert re.findall(r"`(\w+)`", inputs) == list(kind.inputs)
    assert re.findall(r"`(\w+)`", options) == list(Options(kind).types)
    assert re.findall(r"\*\*`(\w+)`", options) == Options(kind).required
