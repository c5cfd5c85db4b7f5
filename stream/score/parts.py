"""Parts, and finding the one that a user names."""

from collections.abc import Sequence

import msgspec

from stream.errors import StreamError


class Part(msgspec.Struct, frozen=True):
    """One player's music: a MusicXML part, or one channel of a MIDI track."""

    name: str
    id: str
    staves: int = 1


def find_staves(parts: Sequence[Part], wanted: str) -> set[tuple[int, int]]:
    """Return the (part index, staff) pairs that `wanted` means: "violin", "P2", "2" or "Piano:1"."""
    name, colon, staff = (text.strip() for text in wanted.rpartition(":"))
    if not (colon and staff.isdecimal()) or any(_plain(part.name) == _plain(wanted) for part in parts):
        name, staff = wanted, ""
    index = _find_part(parts, name)
    staves = range(1, parts[index].staves + 1)
    if staff and staff not in map(str, staves):
        real = "staff 1 only" if len(staves) == 1 else f"staves 1 to {len(staves)}"
        raise StreamError(f"part {parts[index].name!r} has no staff {staff}; it has {real}")
    return {(index, number) for number in staves if staff in ("", str(number))}


def describe(parts: Sequence[Part], indices: Sequence[int]) -> str:
    """List parts for a message, each with the number that chooses it."""
    return ", ".join(f"{index + 1} {parts[index].name!r}" for index in indices)


def _find_part(parts: Sequence[Part], wanted: str) -> int:
    matches = _matches(parts, wanted)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise StreamError(
            f"part {wanted!r} is ambiguous; give the number of one of {describe(parts, matches)}"
        )
    raise StreamError(f"there is no part {wanted!r}; choose from {describe(parts, range(len(parts)))}")


def _matches(parts: Sequence[Part], wanted: str) -> list[int]:
    """Return the parts that match in the strictest way that any does.

    A number comes first, so that every part can be chosen however the parts are named.
    """
    plain = _plain(wanted)
    names = [_plain(part.name) for part in parts]
    ways = (
        [str(index + 1) == plain for index in range(len(parts))],
        [part.name == wanted for part in parts],
        [name == plain for name in names],
        [_plain(part.id) == plain for part in parts],
        [bool(plain) and not plain.isdecimal() and plain in name for name in names],
    )
    return next(([index for index, hit in enumerate(hits) if hit] for hits in ways if any(hits)), [])


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
