"""Finds a device or port by any unambiguous part of its name."""

from collections import Counter
from collections.abc import Collection, Iterable

from stream.errors import StreamError


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats, so that the second of two identical devices can be chosen.

    >>> distinct(["Piano", "Piano"])
    ['Piano', 'Piano #2']
    """
    seen: Counter[str] = Counter()
    labels = []
    for name in names:
        seen[name] += 1
        labels.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return labels


def match_name(part: str, names: Collection[str], kind: str) -> str:
    """Return the one name that `part` is, or else is part of, in any letter case."""
    wanted = part.strip().casefold()
    found = (
        [name for name in names if name == part]
        or [name for name in names if name.casefold() == wanted]
        or [name for name in names if wanted in name.casefold()]
    )
    if len(found) == 1:
        return found[0]
    if found:
        raise StreamError(f"more than one {kind} matches {part!r}; {choices(found)}")
    raise StreamError(f"no {kind} matches {part!r}; {choices(names)}")


def choices(names: Collection[str]) -> str:
    return "choose from " + ", ".join(map(repr, names)) if names else "there are none, so connect one"
