"""Measured figures, each printed beside its target."""

import math
from typing import NamedTuple


class Figure(NamedTuple):
    """One with neither bound has no target, and is there to explain the others."""

    name: str
    value: float
    unit: str = ""
    least: float = -math.inf
    most: float = math.inf

    @property
    def target(self):
        bounds = {"at least": self.least, "at most": self.most}
        return ", ".join(f"{words} {bound:.4g}" for words, bound in bounds.items() if math.isfinite(bound))

    @property
    def missed(self):
        return bool(self.target) and not self.least <= self.value <= self.most

    def __str__(self):
        verdict = "MISSED" if self.missed else "met" if self.target else ""
        value = f"{self.value:d}" if isinstance(self.value, int) else f"{self.value:.{self._decimals}f}"
        return f"  {self.name:<62}{value:>9} {self.unit:<3} {verdict:<7}{self.target}".rstrip()

    @property
    def _decimals(self):
        return 3 if abs(self.value) < 2 else 2


def report(sections):
    """Print (title, figures) pairs as they are measured, and return the exit status."""
    misses = 0
    for title, figures in sections:
        print(title, flush=True)
        for figure in figures:
            print(figure, flush=True)
            misses += figure.missed
    print(f"Targets missed: {misses}")
    return int(misses > 0)
