"""`stream soundcheck`: is the input alive, can the output be heard, and how long is the way between?"""

import math
import statistics
from typing import TYPE_CHECKING, Annotated

import typer

from stream.errors import StreamError

if TYPE_CHECKING:
    from stream.io.round_trip import Findings

SILENT_DBFS, QUIET_DBFS, CLIPPING_DBFS = -80.0, -45.0, -0.1
FEWEST_TRIPS = 3  # that agree; fewer may be chance noises
AGREEING_S = 0.025

# Why nothing came back, by whether the input and the output are audio.
CAUSES = {
    (True, True): "turn the speakers up, move the microphone nearer, keep the room quiet, and turn off any "
    "echo cancellation; with headphones, hold one to the microphone",
    (True, False): "check that the instrument sounds on MIDI channel 1, and that the microphone can hear it",
    (
        False,
        False,
    ): "few instruments echo MIDI; loop the output to the input, or listen with -i audio",
    (False, True): "a MIDI input cannot hear the speakers; to measure them, listen with -i audio",
}


def soundcheck(
    source: Annotated[
        str, typer.Option("-i", "--input", metavar="IN", help="audio[:NAME], midi[:NAME] or virtual[:NAME].")
    ] = "audio",
    sink: Annotated[
        str, typer.Option("-o", "--output", metavar="OUT", help="The same, to play on.")
    ] = "audio",
) -> None:
    """Check the input level and measure the latency.

    Plays five test notes on the output, and times their way back to the input.
    """
    from stream.cli.execute import SIGNAL_STATUS
    from stream.engine import run
    from stream.io import AudioInput, AudioOutput, MidiInput, MidiOutput, sink_for, source_for
    from stream.io.round_trip import DURATION_S, NOTES_S, RoundTrip

    listening, playing = source_for(source), sink_for(sink)
    if not (isinstance(listening, AudioInput | MidiInput) and isinstance(playing, AudioOutput | MidiOutput)):
        raise StreamError("a sound check needs live ports; give audio[:NAME], midi[:NAME] or virtual[:NAME]")
    trip = RoundTrip()
    graph = trip.graph(listening, playing)
    typer.echo(f"Playing {len(NOTES_S)} test notes on {sink}, and listening to {source}", err=True)
    if stopped_by := run(graph, duration_s=DURATION_S).stopped_by:
        raise typer.Exit(SIGNAL_STATUS + stopped_by)
    findings = trip.findings()
    print("Input:", describe_level(findings))
    cause = CAUSES[isinstance(listening, AudioInput), isinstance(playing, AudioOutput)]
    print(describe_trips(findings.trips_s, len(NOTES_S), cause))


def describe_level(findings: "Findings") -> str:
    if findings.peak is None:
        return f"{findings.notes} MIDI notes" if findings.notes else "silent; play a key during the check"
    dbfs = 20 * math.log10(findings.peak) if findings.peak else -math.inf
    if dbfs < SILENT_DBFS:
        return "silent; check that it is the right device, is not muted, and may be used by this terminal"
    if dbfs > CLIPPING_DBFS:
        return "clipping; turn its gain down"
    return f"peak {dbfs:.0f} dBFS, " + ("quiet; turn its gain up" if dbfs < QUIET_DBFS else "good")


def describe_trips(trips_s: list[float], played: int, cause: str) -> str:
    if not trips_s:
        raise StreamError(f"no test note came back: {cause}")
    median_s = statistics.median(trips_s)
    if sum(abs(trip_s - median_s) <= AGREEING_S for trip_s in trips_s) < FEWEST_TRIPS:
        raise StreamError(f"too few test notes came back clearly to time them: {cause}")
    spread_ms = 1000 * (max(trips_s) - min(trips_s))
    return (
        f"Round trip: median {1000 * median_s:.1f} ms, spread {spread_ms:.1f} ms, "
        f"from {len(trips_s)} of {played} notes\n"
        f"Use: stream accompany --latency {1000 * median_s:.0f}"
    )
