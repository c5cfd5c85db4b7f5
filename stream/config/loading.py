"""Turns a config into a graph."""

import os.path
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from stream.config.document import ConfigError, Document
from stream.config.node_types import find_node_type
from stream.config.options import Options
from stream.config.overrides import Override, parse_override
from stream.engine import Graph, Node
from stream.engine.faults import NodeError, WiringError
from stream.errors import StreamError

VERSION = 1
GRAPH_KEYS = ("version", "nodes")  # any other key at the top is an option of Graph
NODE_KEYS = ("type", "inputs")  # any other key in a node's table is an option of its type


def load_graph(path: Path | str, overrides: Sequence[str] = ()) -> Graph:
    """Read a TOML config. This runs the code of any module that it names.

    Each override is "NODE.OPTION=VALUE". Paths are relative to the config's folder, but those in
    overrides to the working folder.
    """
    document = Document(Path(os.path.expanduser(path)))  # noqa: PTH111 - it never raises
    graph = _empty_graph(document)
    tables = _node_tables(document)
    changes = [parse_override(text, tables) for text in overrides]
    try:
        for name, table in tables.items():
            node = _make_node(document, name, [change for change in changes if change.node == name])
            graph.reads += _source_file(node)
            _add(graph, name, node, table.get("inputs", {}))
        graph.check_wires()
    except WiringError as error:
        raise document.error(("nodes", error.node, "inputs", error.port), str(error)) from None
    except ConfigError:
        raise
    except StreamError as error:
        raise document.error((), str(error)) from None
    return graph


def _empty_graph(document: Document) -> Graph:
    version = document.values.get("version")
    if type(version) is int and version > VERSION:
        raise document.error(("version",), f"this config has version {version}; upgrade stream to read it")
    options, budgets = Options(Graph), {}
    for key, value in document.values.items():
        if key not in GRAPH_KEYS:
            try:
                budgets[key] = options.convert(key, [value], Path(), GRAPH_KEYS)
                Graph(**budgets)  # after each, to point at the line of a bad one
            except StreamError as error:
                raise document.error((key,), str(error)) from None
    if type(version) is not int or version != VERSION:
        found = "" if version is None else f", not {version!r:.20}"
        raise document.error(("version",), f"a config must start with the line: version = {VERSION}{found}")
    graph = Graph(**budgets)
    graph.reads.append(document.path)
    return graph


def _node_tables(document: Document) -> dict[str, dict[str, Any]]:
    tables = document.values.get("nodes")
    if not tables or not isinstance(tables, dict):
        raise document.error(("nodes",), "there are no nodes; give each a table, headed [nodes.NAME]")
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise document.error(("nodes", name), f"{name!r} must be in a table, headed [nodes.NAME]")
        if not isinstance(table.get("type"), str):
            (key,) = get_close_matches("type", table, n=1) or ["type"]
            typo = "" if key == "type" else f" has {key!r}, but"
            message = f"node {name!r}{typo} needs a 'type', such as type = \"AudioFile\""
            raise document.error(("nodes", name, key), message)
    return tables


def _make_node(document: Document, name: str, changes: Sequence[Override]) -> Node:
    table, folder = document.values["nodes"][name], document.path.parent
    with _placed(document, name, "type"):
        kind = find_node_type(table["type"], folder)
        options = Options(kind)
    values = _overridden(options, changes)
    for key in (key for key in table if key not in NODE_KEYS and key not in values):
        with _placed(document, name, key):
            if key in kind.inputs and key not in options.types:
                raise StreamError(f'{key!r} is an input; wire it as inputs = {{ {key} = "NODE" }}')
            values[key] = options.convert(key, [table[key]], folder, NODE_KEYS)
    with _placed(document, name):
        if missing := next((key for key in options.required if key not in values), None):
            raise StreamError(f"{missing!r} is missing; add it, or give --set {name}.{missing}=VALUE")
        return kind(**values)


def _overridden(options: Options, changes: Sequence[Override]) -> dict[str, Any]:
    values = {}
    for change in changes:
        try:
            values[change.option] = options.convert(change.option, change.readings, Path(), ())
        except StreamError as error:
            raise ConfigError(f"{change.place}: {error}") from None
    return values


@contextmanager
def _placed(document: Document, name: str, *keys: str) -> Iterator[None]:
    """Point at a node's line for whatever goes wrong, in our code or in the user's."""
    try:
        yield
    except StreamError as error:
        raise document.error(("nodes", name, *keys), f"node {name!r}: {error}") from error
    except Exception as error:
        raise document.error(("nodes", name, *keys), str(NodeError(name, error))) from error


def _add(graph: Graph, name: str, node: Node, inputs: Any) -> None:
    if isinstance(inputs, dict):
        graph.add(name, node, **inputs)
    else:
        graph.add(name, node, inputs)


def _source_file(node: Node) -> list[Path]:
    """A user's own module is an input too, never to be written over."""
    file = getattr(sys.modules.get(type(node).__module__), "__file__", None)
    return [Path(file)] if file else []
