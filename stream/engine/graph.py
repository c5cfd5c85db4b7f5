"""Nodes, the wires between them, and the checks that a graph must pass before it runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TypeAlias

from stream.engine.delay import Delay
from stream.engine.nodes import Node, Sink, Source
from stream.engine.streams import Event, Format, Frames, Kind, kind_of
from stream.engine.timing import SLICE_S
from stream.errors import StreamError, suggest

MAX_NODES = 1000

Feeds: TypeAlias = str | Sequence[str]  # a node's name, or several whose events are merged by time


@dataclass(frozen=True)
class Stage:
    """A node that has been checked and prepared."""

    name: str
    node: Node
    feeds: tuple[tuple[str, ...], ...]  # for each input port, the nodes that feed it
    carries: Format | None
    delay_s: float  # the greatest sum of declared latencies on a path from a source to its output
    closes_loop: bool


class Graph:
    """A description of what is wired to what. `Engine` and `run` bring it to life.

    `delay_budget_s` bounds the summed latency along any path. `compute_budget_s` is the time that
    the whole graph may take for 10 ms of input before that counts as a missed deadline.
    """

    def __init__(self, delay_budget_s: float | None = None, compute_budget_s: float = SLICE_S) -> None:
        self.delay_budget_s = delay_budget_s
        self.compute_budget_s = compute_budget_s
        self.nodes: dict[str, Node] = {}
        self._wires: dict[str, dict[str, tuple[str, ...]]] = {}

    def add(self, name: str, node: Node, /, *in_order: Feeds, **by_port: Feeds) -> str:
        """Add a node, fed by the named nodes, which may be added later. Return its name."""
        if name in self.nodes:
            raise StreamError(f"two nodes are named {name!r}; rename one")
        if any(node is other for other in self.nodes.values()):
            raise StreamError(f"node {name!r} is already in the graph under another name; make a second one")
        if len(self.nodes) >= MAX_NODES:
            raise StreamError(f"a graph can have at most {MAX_NODES} nodes")
        if len(in_order) > len(node.inputs):
            raise StreamError(f"node {name!r} has {len(node.inputs)} inputs but was given {len(in_order)}")
        wires = dict(zip(node.inputs, in_order, strict=False))
        for port, feeds in by_port.items():
            if port not in node.inputs:
                raise StreamError(f"node {name!r} has no input {port!r}; {suggest(port, node.inputs)}")
            if port in wires:
                raise StreamError(f"input {port!r} of node {name!r} is wired twice; give one list of nodes")
            wires[port] = feeds
        self.nodes[name] = node
        self._wires[name] = {port: _as_names(wires.get(port, ())) for port in node.inputs}
        return name

    def build(self) -> list[Stage]:
        """Check the graph and prepare its nodes. Return them in the order in which they run."""
        self._check_wires()
        self._check_files()
        loop_delays = {name for name, node in self.nodes.items() if isinstance(node, Delay)}
        loop_delays = {name for name in loop_delays if name in self._upstream(name)}
        stages: dict[str, Stage] = {}
        for name in self._running_order(loop_delays):
            stages[name] = self._prepare(name, stages, closes_loop=name in loop_delays)
        self._check_delay(max(stages.values(), key=lambda stage: stage.delay_s))
        return list(stages.values())

    def _feeders(self, name: str) -> list[str]:
        return [feeder for feeds in self._wires[name].values() for feeder in feeds]

    def _upstream(self, name: str) -> set[str]:
        found: set[str] = set()
        frontier = {name}
        while frontier := {feeder for node in frontier for feeder in self._feeders(node)} - found:
            found |= frontier
        return found

    def _check_wires(self) -> None:
        if not any(isinstance(node, Source) for node in self.nodes.values()):
            raise StreamError("the graph has no source; add one to set its clock")
        for name, wires in self._wires.items():
            for port, feeds in wires.items():
                if not feeds and port not in self.nodes[name].optional:
                    raise StreamError(f"input {port!r} of node {name!r} is not connected; wire a node to it")
            for feeder in self._feeders(name):
                if feeder not in self.nodes:
                    hint = suggest(feeder, self.nodes)
                    raise StreamError(f"node {name!r} is fed by {feeder!r}, which does not exist; {hint}")
                if self.nodes[feeder].output is None:
                    raise StreamError(f"node {name!r} is fed by {feeder!r}, which has no output")

    def _check_files(self) -> None:
        taken = {_identity(path): "an input" for node in self.nodes.values() for path in node.reads}
        for path in (path for node in self.nodes.values() for path in node.writes):
            if use := taken.get(_identity(path)):
                raise StreamError(f"{path} is already {use} of this run; write to another file")
            taken[_identity(path)] = "an output"

    def _running_order(self, loop_delays: set[str]) -> list[str]:
        needs = {name: [] if name in loop_delays else self._feeders(name) for name in self.nodes}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            loop = " -> ".join(error.args[1])
            raise StreamError(f"the nodes {loop} form a loop; put a delay in it") from None
        # Sources keep the order they were added in, since the first sets the clock. Sinks come last,
        # so that writing never holds up computing.
        sources = [name for name, node in self.nodes.items() if isinstance(node, Source)]
        sinks = [name for name, node in self.nodes.items() if isinstance(node, Sink)]
        return sources + [name for name in order if not isinstance(self.nodes[name], Source | Sink)] + sinks

    def _prepare(self, name: str, stages: dict[str, Stage], closes_loop: bool) -> Stage:
        node, wires = self.nodes[name], self._wires[name]
        if closes_loop:  # its feeders are not prepared yet, so their declarations must do
            offered = {port: list(self._declared(name)) for port in wires}
        else:
            offered = {port: [stages[feeder].carries for feeder in feeds] for port, feeds in wires.items()}
        carries = node.prepare(*(self._port_format(name, port, offered[port]) for port in wires))
        upstream_s = max((stages[f].delay_s for f in self._feeders(name) if not closes_loop), default=0.0)
        return Stage(name, node, tuple(wires.values()), carries, upstream_s + node.latency_s, closes_loop)

    def _declared(self, delay: str) -> Iterator[Format | None]:
        for feeder in self._feeders(delay):
            kind = self.nodes[feeder].output
            if kind is None or not issubclass(kind, Event):
                raise StreamError(f"delay {delay!r} takes events, but {feeder!r} gives frames")
            yield kind

    def _port_format(self, name: str, port: str, offered: Sequence[Format | None]) -> Format | None:
        """Check what a port is offered against what it accepts, and return the format it will see."""
        accepted = self.nodes[name].inputs[port]
        for feeder, carried in zip(self._wires[name][port], offered, strict=True):
            if carried is None:
                raise StreamError(f"the `prepare` of node {feeder!r} must return the format of its output")
            if not issubclass(kind_of(carried), accepted):
                raise StreamError(
                    f"input {port!r} of node {name!r} takes {_spell(accepted)}, "
                    f"but {feeder!r} gives {_spell(kind_of(carried))}"
                )
        if len(offered) > 1 and any(isinstance(carried, Frames) for carried in offered):
            raise StreamError(f"input {port!r} of node {name!r} has several feeds; only events can be merged")
        if len(set(offered)) > 1:
            return Event
        return offered[0] if offered else None

    def _check_delay(self, slowest: Stage) -> None:
        if self.delay_budget_s is not None and slowest.delay_s > self.delay_budget_s + 1e-12:
            raise StreamError(
                f"the path to node {slowest.name!r} has {slowest.delay_s * 1000:.1f} ms of latency, over the "
                f"budget of {self.delay_budget_s * 1000:.1f} ms; shorten the path or raise the budget"
            )


def _as_names(feeds: Feeds) -> tuple[str, ...]:
    return (feeds,) if isinstance(feeds, str) else tuple(feeds)


def _spell(kinds: Kind | tuple[Kind, ...]) -> str:
    return " or ".join(kind.__name__ for kind in (kinds if isinstance(kinds, tuple) else (kinds,)))


def _identity(path: Path) -> object:
    """Return something that is equal for any two names of one file, links included."""
    try:
        status = path.stat()
    except OSError:
        return path.resolve()
    return status.st_dev, status.st_ino
