"""The dataflow engine: typed graphs of sources, operators and sinks on one clock."""

from stream.engine.clock import Clock
from stream.engine.delay import Delay
from stream.engine.engine import Engine, NodeError
from stream.engine.graph import Graph, Stage
from stream.engine.nodes import Input, Node, Operator, Sink, Source
from stream.engine.runner import Report, run
from stream.engine.streams import Audio, Control, Event, FrameBlock, Frames, Span
from stream.engine.timing import Timing

__all__ = [
    "Audio",
    "Clock",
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
    "run",
]
