import logging
import signal
import subprocess
import sys
from importlib.metadata import version

import pytest

from stream.cli import COMMANDS, main
from stream.errors import StreamError


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_the_module_is_the_command():
    done = subprocess.run([sys.executable, "-m", "stream", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"stream {version('stream-music')}\n")


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"]])
def test_help_lists_every_command(capsys, arguments):
    assert main(arguments) == 0
    listed = capsys.readouterr().out.partition("Commands:\n")[2]
    assert [line.split()[0] for line in listed.splitlines()] == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_imports_nothing_heavy(command):
    done = python(f"import sys; from stream.cli import main; main(['{command}', '-h']); print(*sys.modules)")
    assert f"Usage: stream {command}" in done.stdout
    assert not {"numpy", "numba", "sounddevice", "rtmidi", "partitura"} & set(done.stdout.split())


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["chek"], "'check'"),
        (["run"], "CONFIG"),
        (["run", "a.toml", "--timming"], "--timing"),
        (["run", "a.toml", "--duration", "long"], "--duration"),
        (["run", "[bold]a[/b].toml"], "[bold]a[/b].toml"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(capsys, arguments, told):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert told in err


@pytest.mark.parametrize(
    ("error", "status", "told"),
    [(StreamError("two\nlines"), 2, "stream: two lines\n"), (KeyboardInterrupt(), 130, "")],
)
def test_logs_are_plain_lines_from_info_up(capsys, monkeypatch, error, status, told):
    def devices():
        log = logging.getLogger("stream.io")
        log.debug("hidden")
        log.info("[red]%s", "100%")
        raise error

    monkeypatch.setattr("stream.cli.devices.devices", devices)
    handler = signal.getsignal(signal.SIGINT)
    for _ in range(2):
        assert main(["devices"]) == status
        assert capsys.readouterr().err == "[red]100%\n" + told
    assert signal.getsignal(signal.SIGINT) == handler


def test_ctrl_c_during_start_up_is_quiet():
    done = python("""
import signal, sys
from stream.cli import main

class Interrupts:
    def find_spec(self, *_):
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupts())
main(["devices"])
""")
    assert (done.returncode, done.stderr) == (-signal.SIGINT, "")
