"""The dataflow engine: typed graphs of sources, operators and sinks on one clock."""

from stream.engine.clock import Clock
from stream.engine.contract import check_operator
from stream.engine.delay import Delay
from stream.engine.engine import Engine
from stream.engine.faults import NodeError
from stream.engine.graph import Graph, Stage
from stream.engine.nodes import Collector, Input, Node, Operator, Sink, Source
from stream.engine.runner import Report, run
from stream.engine.streams import Audio, Control, Event, FrameBlock, Frames, Span
from stream.engine.timing import Timing
from stream.engine.trial import ContractError

__all__ = [
    "Audio",
    "Clock",
    "Collector",
    "ContractError",
    "Control",
    "Delay",
    "Engine",
    "Event",
    "FrameBlock",
    "Frames",
    "Graph",
    "Input",
    "Node",
    "NodeError",
    "Operator",
    "Report",
    "Sink",
    "Source",
    "Span",
    "Stage",
    "Timing",
    "check_operator",
    "run",
]
