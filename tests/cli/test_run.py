import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from stream.cli import main
from tests.engine.parts import Ticks

CONFIG = """\
version = 1
nodes.pedal = { type = "ControlFile", path = "pedal.txt" }
nodes.table = { type = "CsvTable", inputs = "pedal", path = "out.csv" }
"""
RUN = [sys.executable, "-m", "stream", "run", "show.toml"]


class Interrupted(Ticks):
    def __init__(self, live: bool):
        super().__init__([], 10.0)
        self.live = live

    def start(self):
        signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    Path("pedal.txt").write_text("0 start\n0.5 pause\n600 panic\n")
    Path("show.toml").write_text(CONFIG)


def actions():
    return [line.split(",")[1] for line in Path("out.csv").read_text().splitlines()[1:]]


def test_a_file_run_is_silent(capsys):
    assert main(["run", "show.toml"]) == 0
    assert actions() == ["start", "pause", "panic"]
    assert capsys.readouterr() == ("", "")


def test_duration_and_timing(capsys):
    Path("show.toml").write_text("compute_budget_s = 1e-12\n" + CONFIG)
    assert main(["run", "show.toml", "--duration", "1", "--timing"]) == 0
    assert actions() == ["start", "pause"]
    header, table, whole = (re.split("  +", line) for line in capsys.readouterr().err.splitlines())
    assert header[1:] == ["p50", "p99", "max", "missed"]
    assert (table[0], whole[0], whole[-1]) == ("table", "whole graph", "100")


def test_a_live_run_always_tells_of_missed_deadlines(capsys):
    Path("show.toml").write_text("compute_budget_s = 1e-12\n" + CONFIG)
    assert main(["run", "show.toml", "--realtime", "--duration", "0.05"]) == 0
    assert re.fullmatch(
        r"missed (\d) of \1 deadlines .* slowest node was 'table'.*\n", capsys.readouterr().err
    )


@pytest.mark.parametrize(("live", "status"), [("true", 0), ("false", 130)])
def test_ctrl_c_is_the_usual_end_of_a_live_input_only(live, status):
    Path("show.toml").write_text(f'version = 1\nnodes.keys.type = "{__name__}:Interrupted"')
    assert main(["run", "show.toml", "--set", f"keys.live={live}"]) == status


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_whole_files_and_no_traceback(number):
    echo = 'nodes.echo = { type = "JsonLines", inputs = "pedal", path = "-" }'
    Path("show.toml").write_text(f"compute_budget_s = 600\n{CONFIG}{echo}")
    with subprocess.Popen([*RUN, "--realtime"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"start" in process.stdout.readline()
        assert b"pause" in process.stdout.readline()
        process.send_signal(number)
        assert process.communicate()[1] == b""
    assert process.returncode == 128 + number
    assert actions() == ["start", "pause"]


@pytest.mark.parametrize("options", [[], ["--realtime"]])
def test_a_closed_pipe_is_quiet(options):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*RUN, "--set", "table.path=-", *options], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_fault_in_a_users_operator_names_their_line():
    Path("mine.py").write_text("""\
import statistics
from stream.engine import Delay

class Mean(Delay):
    def process(self, span, events):
        return statistics.mean([])
""")
    Path("show.toml").write_text(
        CONFIG + 'nodes.mean = { type = "mine:Mean", inputs = "pedal", delay_s = 1 }'
    )
    done = subprocess.run(RUN, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.fullmatch(r"stream: node 'mean' failed at .*mine.py:6: StatisticsError: .*\n", done.stderr)
    assert actions() == ["start", "pause"]


def test_a_terminal_gets_a_progress_bar_and_its_cursor_back(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = os.openpty()
    shown = b""
    with subprocess.Popen(RUN, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert b"100%" in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")
