"""`stream demo`: the main job, on a built-in piece."""

import logging
from pathlib import Path
from typing import Annotated

import typer

FILE_RATE_HZ = 44_100

log = logging.getLogger(__name__)


def demo(
    folder: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="FOLDER", help="Where to put the score, the solo and the duet."
        ),
    ] = Path("stream-demo"),
    play: Annotated[bool, typer.Option(help="Play the duet, if there is a sound device.")] = True,
) -> None:
    """Follow and accompany a built-in piece. Needs no device or data."""
    from stream.cli.execute import execute
    from stream.demo.show import describe, perform_duet
    from stream.engine import Graph
    from stream.errors import StreamError
    from stream.io import AudioFile, AudioOutput, has_audio_output

    speakers = AudioOutput() if play and has_audio_output() else None
    outcome = perform_duet(folder, speakers.rate_hz if speakers else FILE_RATE_HZ)
    print(*describe(outcome), sep="\n", flush=True)
    if speakers:
        log.info("Playing it; Ctrl-C stops")
        graph = Graph()
        graph.add("speakers", speakers, graph.add("duet", AudioFile(outcome.duet)))
        try:
            execute(graph)
        except StreamError as error:  # the demo has done its job all the same
            log.warning("%s", error)
