"""The delay budget: declared latencies, summed along the paths of a graph."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stream.engine.streams import SAME_TIME_S
from stream.errors import StreamError


class Route(NamedTuple):
    """A way through a graph that meets no node twice."""

    delay_s: float
    names: tuple[str, ...]


def slowest_routes(feeders: Mapping[str, Sequence[str]], latency_s: Mapping[str, float]) -> dict[str, Route]:
    """Return the slowest route to each node. Feedback adds nothing to the nodes that it returns to."""
    routes = {name: Route(latency_s[name], (name,)) for name in feeders if not feeders[name]}
    settled = False
    while not settled:
        settled = True
        for name in feeders:
            arriving = [routes[f] for f in feeders[name] if f in routes and name not in routes[f].names]
            if not arriving:
                continue
            delay_s, names = max(arriving)
            if name not in routes or delay_s + latency_s[name] > routes[name].delay_s:
                routes[name], settled = Route(delay_s + latency_s[name], (*names, name)), False
    return {name: routes.get(name, Route(latency_s[name], (name,))) for name in feeders}


def check_delay(route: Route, budget_s: float | None) -> None:
    if budget_s is not None and route.delay_s > budget_s + SAME_TIME_S:
        raise StreamError(
            f"the path {' -> '.join(route.names)} has {route.delay_s * 1000:.1f} ms of latency, over the "
            f"budget of {budget_s * 1000:.1f} ms; shorten the path or raise the budget"
        )
