"""Graphs from TOML files."""

from stream.config.loading import load_graph
from stream.config.node_types import NODE_TYPES

__all__ = ["NODE_TYPES", "load_graph"]
