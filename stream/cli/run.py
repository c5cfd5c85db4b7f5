"""`stream run`: any graph, from a config."""

from stream.cli.options import Config, Duration, Overrides, Realtime, ShowTiming


def run(
    config: Config,
    overrides: Overrides = None,
    realtime: Realtime = False,
    duration_s: Duration = None,
    timing: ShowTiming = False,
) -> None:
    """Run the graph that a config describes."""
    from stream.cli.execute import execute
    from stream.config import load_graph

    execute(load_graph(config, overrides or ()), realtime=realtime, duration_s=duration_s, timing=timing)
