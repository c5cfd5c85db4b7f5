import re

import numpy as np
import pytest
import soundfile

from stream.cli import main

CONFIG = """\
version = 1
delay_budget_s = 0.08
nodes."[red]take" = { type = "AudioFile", path = "take.wav" }
nodes.level = { type = "LevelMeter", inputs = "[red]take" }
nodes.later = { type = "Delay", inputs = "level", delay_s = 0.02 }
nodes.table = { type = "CsvTable", inputs = ["level", "later"], path = "out.csv" }
"""


@pytest.fixture
def config(tmp_path):
    soundfile.write(tmp_path / "take.wav", np.zeros((800, 2)), 8000)
    (tmp_path / "show.toml").write_text(CONFIG)
    return tmp_path / "show.toml"


def test_it_shows_wiring_formats_and_latency_and_writes_nothing(config, capsys):
    assert main(["check", str(config)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [re.split("  +", line) for line in lines[1:5]] == [
        ["[red]take", "AudioFile", "-", "Audio(8000 Hz x 2)", "0.0 ms", "0.0 ms"],
        ["level", "LevelMeter", "signal=[red]take", "Level", "50.0 ms", "50.0 ms"],
        ["later", "Delay", "events=level", "Level", "20.0 ms", "70.0 ms"],
        ["table", "CsvTable", "events=level+later", "-", "0.0 ms", "70.0 ms"],
    ]
    assert "longest latency: 70.0 ms (budget 80.0 ms)" in lines
    assert sorted(path.name for path in config.parent.iterdir()) == ["show.toml", "take.wav"]


@pytest.mark.parametrize(
    ("override", "told"),
    [("later.delay_s=0.04", "90.0 ms of latency, over the budget"), ("[red]take.path=gone.wav", "gone.wav")],
)
def test_it_refuses_what_would_not_run(config, capsys, override, told):
    assert main(["check", str(config), "--set", override]) == 2
    assert told in capsys.readouterr().err
