"""The one exception that means "the user can fix this", and help in wording it."""

from collections.abc import Iterable
from difflib import get_close_matches


class StreamError(Exception):
    """A fault in what was asked or given. Its message is one line that names the cause and the cure."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """Return the end of a message about a misspelt name: the nearest valid one, or else all of them.

    >>> suggest("folow", ["follow", "table"])
    "did you mean 'follow'?"
    """
    by_lower_case = {name.lower(): name for name in known}
    if nearest := get_close_matches(wrong.lower(), by_lower_case, n=1):
        return f"did you mean {by_lower_case[nearest[0]]!r}?"
    if not by_lower_case:
        return "there are none to choose from"
    return "choose from " + ", ".join(map(repr, by_lower_case.values()))
