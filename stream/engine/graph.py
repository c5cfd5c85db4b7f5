"""Nodes, the wires between them, and the checks that a graph must pass before it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import TypeAlias

from stream.engine.delay import Delay
from stream.engine.faults import WiringError, blaming
from stream.engine.files import check_files
from stream.engine.latency import check_delay, slowest_routes
from stream.engine.nodes import Node, Operator, Sink, Source
from stream.engine.streams import Event, Format, Frames, Kind, common_format, kind_of, spell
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
        if not compute_budget_s > 0:
            raise StreamError(f"compute_budget_s must be more than 0, not {compute_budget_s}")
        if delay_budget_s is not None and not delay_budget_s >= 0:
            raise StreamError(f"delay_budget_s must be 0 or more, not {delay_budget_s}")
        self.delay_budget_s = delay_budget_s
        self.compute_budget_s = compute_budget_s
        self.nodes: dict[str, Node] = {}
        self.reads: list[Path] = []  # files to keep safe besides those that nodes read, such as a config
        self._wires: dict[str, dict[str, tuple[str, ...]]] = {}

    def add(self, name: str, node: Node, /, *in_order: Feeds, **by_port: Feeds) -> str:
        """Add a node, fed by the named nodes, which may be added later. Return its name."""
        self._check_newcomer(name, node)
        if len(in_order) > len(node.inputs):
            takes = ", ".join(node.inputs) or "none"
            raise WiringError(f"node {name!r} is given too many inputs; it takes {takes}", name)
        wires = dict(zip(node.inputs, in_order, strict=False))
        for port, feeds in by_port.items():
            if port not in node.inputs:
                hint = suggest(port, node.inputs)
                raise WiringError(f"node {name!r} has no input {port!r}; {hint}", name, port)
            if port in wires:
                raise _port_error(name, port, "is wired twice; give one list of nodes")
            wires[port] = feeds
        self._wires[name] = {port: _as_names(name, port, wires.get(port, ())) for port in node.inputs}
        self.nodes[name] = node
        return name

    def check_wires(self) -> None:
        """Refuse a loose input, or a wire from nowhere. Unlike `build`, this prepares no node."""
        for name, wires in self._wires.items():
            for port, feeds in wires.items():
                if not feeds and port not in self.nodes[name].optional:
                    raise _port_error(name, port, "is not connected; wire a node to it")
                for feeder in feeds:
                    self._check_feeder(name, port, feeder)
        self._check_sources()

    def build(self) -> list[Stage]:
        """Check the graph and prepare its nodes. Return them in the order in which they run."""
        self.check_wires()
        check_files(
            reads=[*self.reads, *(path for node in self.nodes.values() for path in node.reads)],
            writes=[path for node in self.nodes.values() for path in node.writes],
        )
        delays = [name for name, node in self.nodes.items() if isinstance(node, Delay)]
        loop_delays = {name for name in delays if name in self._upstream(name)}
        formats: dict[str, Format | None] = {}
        for name in self._running_order(loop_delays):
            formats[name] = self._prepare(name, formats)
        routes = slowest_routes(
            {name: self._feeders(name) for name in formats},
            {name: node.latency_s for name, node in self.nodes.items()},
        )
        check_delay(max(routes.values()), self.delay_budget_s)
        feeds = {name: tuple(wires.values()) for name, wires in self._wires.items()}
        return [
            Stage(name, self.nodes[name], feeds[name], carries, routes[name].delay_s, name in loop_delays)
            for name, carries in formats.items()
        ]

    def _check_sources(self) -> None:
        sources = [(name, node) for name, node in self.nodes.items() if isinstance(node, Source)]
        if not sources:
            raise StreamError("the graph has no source; add one to set its clock")
        for name, source in sources[1:]:
            if source.keeps_own_time:
                raise WiringError(
                    f"node {name!r} keeps its own time, so it must be the graph's first source, and the only "
                    "one of its kind; for two microphones, use two channels of one device",
                    name,
                )

    def _feeders(self, name: str) -> list[str]:
        return [feeder for feeds in self._wires[name].values() for feeder in feeds]

    def _upstream(self, *names: str, through: type[Node] = Node) -> set[str]:
        found: set[str] = set()
        frontier = set(names)
        while frontier := {feeder for name in frontier for feeder in self._feeders(name)} - found:
            found |= frontier
            frontier = {name for name in frontier if isinstance(self.nodes[name], through)}
        return found

    def _check_newcomer(self, name: str, node: Node) -> None:
        if not (isinstance(node, Source) or (isinstance(node, Operator | Sink) and hasattr(node, "process"))):
            raise StreamError(
                f"node {name!r} must be an instance of a Source, or of an Operator or Sink with a `process`"
            )
        if name in self.nodes:
            raise StreamError(f"two nodes are named {name!r}; rename one")
        if any(node is other for other in self.nodes.values()):
            raise StreamError(f"node {name!r} is already in the graph under another name; make a second one")
        if len(self.nodes) >= MAX_NODES:
            raise StreamError(f"a graph can have at most {MAX_NODES} nodes")

    def _check_feeder(self, name: str, port: str, feeder: str) -> None:
        if feeder not in self.nodes:
            givers = [other for other, node in self.nodes.items() if node.output and other != name]
            hint = suggest(feeder, givers)
            raise _port_error(name, port, f"is fed by {feeder!r}, which does not exist; {hint}")
        if self.nodes[feeder].output is None:
            raise _port_error(name, port, f"is fed by {feeder!r}, which has no output")

    def _running_order(self, loop_delays: set[str]) -> list[str]:
        needs = {name: [] if name in loop_delays else self._feeders(name) for name in self.nodes}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            loop = " -> ".join(error.args[1])
            raise StreamError(f"the nodes {loop} form a loop; put a delay in it") from None
        # Sources keep the order they were added in, since the first sets the clock. Loops come next,
        # so that what leaves them at the very end still reaches the nodes beyond. Sinks come last,
        # so that writing never holds up computing.
        feeding_loops = self._upstream(*loop_delays)
        sources = [name for name, node in self.nodes.items() if isinstance(node, Source)]
        operators = [name for name in order if isinstance(self.nodes[name], Operator)]
        sinks = [name for name, node in self.nodes.items() if isinstance(node, Sink)]
        return sources + sorted(operators, key=lambda name: name not in feeding_loops) + sinks

    def _prepare(self, name: str, formats: dict[str, Format | None]) -> Format | None:
        node = self.nodes[name]
        taken = [self._port_format(name, port, formats) for port in node.inputs]
        with blaming(name):
            carries = node.prepare(*taken)
        if carries is None and node.output is not None:
            raise StreamError(f"the `prepare` of node {name!r} must return the format of its output")
        return carries

    def _port_format(self, name: str, port: str, formats: dict[str, Format | None]) -> Format | None:
        """Check what a port is offered against what it accepts, and return the format it will see."""
        accepted = self.nodes[name].inputs[port]
        offered = []
        for feeder in self._wires[name][port]:
            carried = formats.get(feeder) or self._declared(feeder)
            if not issubclass(kind_of(carried), accepted):
                gives = spell(kind_of(carried))
                raise _port_error(name, port, f"takes {spell(accepted)}, but {feeder!r} gives {gives}")
            offered.append(carried)
        if len(offered) > 1 and any(isinstance(carried, Frames) for carried in offered):
            raise _port_error(name, port, "has several feeds; only events can be merged")
        return common_format(offered) if offered else None

    def _declared(self, feeder: str) -> Format:
        """Return the events that will reach a loop's delay from a node that is not prepared yet."""
        origins = self._upstream(feeder, through=Delay) if isinstance(self.nodes[feeder], Delay) else {feeder}
        kinds: list[Format] = []
        for name in sorted(name for name in origins if not isinstance(self.nodes[name], Delay)):
            kind: Kind | None = self.nodes[name].output
            if kind is None or not issubclass(kind, Event):
                raise StreamError(f"a loop's delay takes events, but {name!r} gives frames")
            kinds.append(kind)
        return common_format(kinds or [Event])


def _port_error(name: str, port: str, fault: str) -> WiringError:
    return WiringError(f"input {port!r} of node {name!r} {fault}", name, port)


def _as_names(name: str, port: str, feeds: Feeds) -> tuple[str, ...]:
    names = tuple(feeds) if isinstance(feeds, list | tuple) else (feeds,)
    if not all(isinstance(feeder, str) for feeder in names):
        raise _port_error(name, port, f"takes a node's name or a list of names, not {feeds!r}")
    return tuple(dict.fromkeys(map(str, names)))
