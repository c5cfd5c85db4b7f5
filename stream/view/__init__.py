"""Ways to watch a run."""

from stream.view.monitor import Monitor

__all__ = ["Monitor"]
