"""The nodes that lead from a soloist to an accompaniment."""

from collections.abc import Sequence
from pathlib import Path

from stream.accompaniment.accompanist import Accompanist
from stream.accompaniment.conductor import Conductor
from stream.engine import Audio, Graph
from stream.following import add_follower
from stream.following.passage import ScoreLike, as_score
from stream.score import Parts
from stream.spectrum.level import LevelMeter


def add_accompanist(
    graph: Graph,
    source: str,
    score: ScoreLike,
    solo: Parts,
    *,
    control: Sequence[str] = (),
    start: int | None = None,
    loop: list[int] | None = None,
    concert: bool = False,
    transpose: int = 0,
    tuning_hz: float = 440.0,
    latency_s: float = 0.0,
    wait: bool = False,
    count_in: int | None = None,
    rehearsals: list[Path] | None = None,
    channel: int | None = None,
) -> str:
    """Add all that is needed to accompany a node's audio or MIDI, and return the accompanist's name.

    Positions come from the node "follower", and plans from "conductor". The options are those of
    `MidiFollower`, `Spectrum`, `Conductor` and `Accompanist`.
    """
    score = as_score(score)
    accompanist = Accompanist(score, solo, loop, transpose, channel)
    positions = add_follower(
        graph,
        source,
        score,
        part=solo,
        start=start,
        loop=loop,
        concert=concert,
        transpose=transpose,
        tuning_hz=tuning_hz,
        control=control,
        played="accompanist",
        latency_s=latency_s,
    )
    conductor = Conductor(score, solo, start, loop, latency_s, wait, count_in, rehearsals)
    loudness = graph.add("loudness", LevelMeter(), source) if graph.nodes[source].output is Audio else "echo"
    return graph.add(
        "accompanist", accompanist, graph.add("conductor", conductor, positions, control), loudness
    )
