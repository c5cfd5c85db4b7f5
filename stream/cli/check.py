"""`stream check`: a config's nodes and latency, without running it."""

from typing import TYPE_CHECKING

from stream.cli.columns import columns, milliseconds
from stream.cli.options import Config, Overrides

if TYPE_CHECKING:
    from stream.engine import Stage


def check(config: Config, overrides: Overrides = None) -> None:
    """Show a config's nodes, wiring and latency.

    Opens no port and writes no file.
    """
    from stream.config import load_graph

    graph = load_graph(config, overrides or ())
    stages = graph.build()
    print(columns([["node", "type", "inputs", "output", "latency", "from source"], *map(_row, stages)]))
    budget = "no budget" if graph.delay_budget_s is None else f"budget {milliseconds(graph.delay_budget_s)}"
    print(f"\nlongest latency: {milliseconds(max(stage.delay_s for stage in stages))} ({budget})")
    print(f"computation budget: {graph.compute_budget_s * 1000:g} ms per 10 ms of input")


def _row(stage: "Stage") -> list[str]:
    node = stage.node
    wires = [
        f"{port}={'+'.join(feeds)}" for port, feeds in zip(node.inputs, stage.feeds, strict=True) if feeds
    ]
    output = getattr(stage.carries, "__name__", None) or str(stage.carries or "-")
    latencies = milliseconds(node.latency_s), milliseconds(stage.delay_s)
    return [stage.name, type(node).__name__, " ".join(wires) or "-", output, *latencies]
