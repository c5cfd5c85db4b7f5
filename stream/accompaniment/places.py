"""Places along a route, in unfolded quarters, and what comes next among them."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from typing import Self

from stream.following.onsets import SAME_QUARTER, group_chords
from stream.score import Note


class Places(tuple[float, ...]):
    """Quarters in order. Two that only rounding tells apart are the same place.

    >>> Places([0.0, 0.3, 1.0]).first_after(0.1 + 0.2)
    1.0
    """

    @classmethod
    def of_onsets(cls, notes: Iterable[Note]) -> Self:
        """Return where notes, which are in order, begin. Grace notes have no place of their own."""
        return cls(chord[0].quarter for chord in group_chords(note for note in notes if not note.grace))

    def before(self, unfolded: float) -> int:
        return bisect_left(self, unfolded - SAME_QUARTER)

    def up_to(self, unfolded: float) -> int:
        return bisect_left(self, unfolded + SAME_QUARTER)

    def between(self, first: float, last: float) -> int:
        """Return how many steps lead from one place to another; fewer than none if they lead back."""
        return self.before(last) - self.before(first)

    def includes(self, unfolded: float) -> bool:
        return self.up_to(unfolded) > self.before(unfolded)

    def first_from(self, unfolded: float) -> float:
        return self._at(self.before(unfolded))

    def first_after(self, unfolded: float) -> float:
        return self._at(self.up_to(unfolded))

    def _at(self, index: int) -> float:
        return self[index] if index < len(self) else math.inf
