"""Changes to a config that are given on the command line, as NODE.OPTION=VALUE."""

import tomllib
from collections.abc import Collection
from typing import NamedTuple

from stream.errors import StreamError, suggest


class Override(NamedTuple):
    node: str
    option: str
    readings: tuple[object, ...]  # the shell strips quotes, so 1812 may be a number or a file's name
    place: str


def parse_override(text: str, nodes: Collection[str]) -> Override:
    target, equals, value = text.partition("=")
    node, _, option = target.strip().rpartition(".")
    place = f"--set {text}"
    if not (node and option and equals):
        raise StreamError(f"{place}: write it as NODE.OPTION=VALUE")
    if node not in nodes:
        raise StreamError(f"{place}: there is no node {node!r}; {suggest(node, nodes)}")
    try:
        return Override(node, option, (tomllib.loads(f"value = {value}")["value"], value), place)
    except (ValueError, RecursionError):
        return Override(node, option, (value,), place)
