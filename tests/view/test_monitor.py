import io
import re
from itertools import count

import pytest

from stream.engine import Clock, Span
from stream.following.position import Position
from stream.spectrum.level import Level
from stream.view import Monitor

POSITIONS = [
    Position(0.5, 0.0, 1, 1.0, 96.0, 0.5),
    Position(1.0, 1.0, 1, 2.0, 96.0, 0.6),
    Position(1.5, 4.5, 2, 1.5, 101.4, 0.93),
]


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


def show(positions, levels):
    monitor = Monitor()
    monitor.open(Clock(count().__next__))
    monitor.process(Span(0, 2), positions, levels)
    monitor.close()


def test_a_pipe_gets_a_plain_line_a_measure(capsys):
    show(POSITIONS, [Level(1.0, -30.0)])
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()] == [
        "0.50 s measure 1 beat 1.00 tempo 96 confidence 50%",
        "1.50 s measure 2 beat 1.50 tempo 101 confidence 93%",
    ]


@pytest.mark.parametrize(("encoding", "bar"), [("utf-8", "██████░░░░░░"), ("ascii", "######------")])
def test_a_terminal_gets_one_line_that_is_redrawn(monkeypatch, encoding, bar):
    monkeypatch.setattr("sys.stdout", terminal := Terminal(io.BytesIO(), encoding))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    show(POSITIONS, [Level(1.0, 0.0), Level(2.0, -120.0)])
    text = re.sub(r"\x1b\[[\d;?]*\w", "", terminal.buffer.getvalue().decode())
    assert text.startswith("waiting") and text.count("\n") == 1
    assert (
        " ".join(text.split("\r")[-1].split()) == f"measure 2 beat 1.50 tempo 101 confidence 93% {bar} -30 dB"
    )
