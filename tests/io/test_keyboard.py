import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.jack import PATIENCE_S, wait_for

termios = pytest.importorskip("termios")

LISTEN = """
import fcntl, os, sys, termios
from stream.engine import Graph, run
from stream.io import CsvTable, source_for

if os.isatty(0):
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
if "background" in sys.argv:
    if child := os.fork():
        sys.exit(os.waitpid(child, os.WUNTRACED)[1] != 0)
    os.setpgid(0, 0)
graph = Graph()
graph.add("table", CsvTable("-"), graph.add("keys", source_for("keys")))
run(graph, duration_s=float(sys.argv[1]))
"""


@contextmanager
def listening(stdin, *arguments):
    command = [sys.executable, "-c", LISTEN, *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=stdin, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        try:
            yield run
        finally:
            run.kill()


@pytest.fixture
def terminal():
    ends = os.openpty()
    yield ends
    for end in ends:
        os.close(end)


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM"])
def test_keys_become_commands_and_the_terminal_is_put_back(terminal, ending):
    keys, line = terminal
    usual_mode = termios.tcgetattr(line)
    with listening(line, PATIENCE_S) as run:
        wait_for(lambda: termios.tcgetattr(line) != usual_mode, "keys to be taken singly")
        os.write(keys, b" \x1b[A\x1b[15~\n7q139\x7f\nNx\x1b")
        rows = [run.stdout.readline().strip().split(",", 1)[1] for _ in range(6)]
        os.write(keys, b"\x03") if ending == "Ctrl-C" else run.send_signal(signal.SIGTERM)
        assert run.wait(PATIENCE_S / 2) == 0
    assert rows[1:] == ["toggle,", "goto,13", "cue,", "panic,", "panic,"]
    assert termios.tcgetattr(line) == usual_mode


@pytest.mark.parametrize("place", ["background", "no terminal"])
def test_it_is_harmless_elsewhere(terminal, place):
    keys, line = terminal
    os.write(keys, b"n\n")
    with listening(line if place == "background" else subprocess.DEVNULL, 0.1, place) as run:
        assert run.wait(PATIENCE_S) == 0 and run.stdout.read() == "time,action,measure\n"
