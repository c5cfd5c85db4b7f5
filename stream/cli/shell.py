"""What surrounds every command: parsing, logging, and one line for whatever goes wrong."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated

import typer

from stream.errors import StreamError

MISTAKE = 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # what shells report for a process that SIGINT or SIGPIPE ended


def dispatch(commands: Sequence[str], arguments: Sequence[str]) -> int:
    """Run the command that the arguments name, and return the exit status."""
    try:
        with _logging_to_stderr():
            _invoke(commands, list(arguments) or ["--help"])
    except typer.Exit as request:
        return request.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_stdout()
        return PIPE_CLOSED
    except typer.TyperException as error:
        return _refuse(f"{error.format_message()} (see --help)")
    except (StreamError, OSError) as error:
        return _refuse(str(error))
    return 0


def _invoke(commands: Sequence[str], arguments: list[str]) -> None:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.callback()(_stream)
    for name in commands:
        app.command(name)(getattr(import_module(f"stream.cli.{name}"), name))
    command = typer.main.get_command(app)
    with command.make_context("stream", arguments, help_option_names=["-h", "--help"]) as context:
        command.invoke(context)
    sys.stdout.flush()  # here, a closed pipe or a full disk can still be handled


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("stream", version("stream-music"))
        raise typer.Exit


def _stream(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A real-time music engine for audio and MIDI, from files and live ports."""


def _refuse(message: str) -> int:
    print("stream:", *message.splitlines(), file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        _discard_stdout()
    return MISTAKE


def _discard_stdout() -> None:
    """Keep Python from complaining, as it exits, about output that can no longer be written."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _PlainLines(logging.Handler):
    """Looks standard error up for each line, since a progress bar swaps it to keep lines above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    log, handler = logging.getLogger("stream"), _PlainLines()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
