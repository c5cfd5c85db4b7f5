"""Parts, and finding the one that a user names."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import msgspec

from stream.errors import StreamError

Parts: TypeAlias = str | int | Sequence[str | int]  # one part or several, each by name or by number from 1

_HANDS = {  # by staff
    1: re.compile(r"\b(right(?:[ -]?hand)?|r\.? ?h)\b\.?"),
    2: re.compile(r"\b(left(?:[ -]?hand)?|l\.? ?h)\b\.?"),
}


class Part(msgspec.Struct, frozen=True):
    """One player's music: a MusicXML part, or one channel of a MIDI track."""

    name: str
    id: str
    staves: int = 1
    program: int = 0  # General MIDI, 0 to 127; 0 is a piano
    channel: int | None = None  # 1 to 16, if the file states one


def find_staves(parts: Sequence[Part], wanted: str) -> set[tuple[int, int]]:
    """Return the (part index, staff) pairs that `wanted` means: "violin", "P2", "2", "Piano:1" or "left"."""
    name, colon, staff = (text.strip() for text in wanted.rpartition(":"))
    if not any(_plain(part.name) == _plain(wanted) for part in parts):
        for number, hand in _HANDS.items():
            if hand.fullmatch(_plain(staff)):
                return _find_hand(parts, name, number, wanted)
        if colon and staff.isdecimal():
            return _find_staff(parts, _find_part(parts, name), staff)
    return _all_staves(parts, _find_part(parts, wanted))


def _all_staves(parts: Sequence[Part], index: int) -> set[tuple[int, int]]:
    return {(index, staff) for staff in range(1, parts[index].staves + 1)}


def _find_staff(parts: Sequence[Part], index: int, staff: str) -> set[tuple[int, int]]:
    count = parts[index].staves
    if staff not in map(str, range(1, count + 1)):
        real = "staff 1 only" if count == 1 else f"staves 1 to {count}"
        raise StreamError(f"part {parts[index].name!r} has no staff {staff}; it has {real}")
    return {(index, int(staff))}


def _find_hand(parts: Sequence[Part], name: str, staff: int, wanted: str) -> set[tuple[int, int]]:
    """A hand is a staff of a part that has several, or a part named after it, as MIDI tracks often are."""
    among = (_matches(parts, name) or [_find_part(parts, name)]) if name else range(len(parts))
    named = [index for index in among if _HANDS[staff].search(_plain(parts[index].name))]
    found = named or [index for index in among if parts[index].staves > 1]
    if len(found) == 1:
        return _all_staves(parts, found[0]) if named else {(found[0], staff)}
    if found:
        choices = describe_staves(parts, [(index, staff) for index in found])
        raise StreamError(f"{wanted!r} is ambiguous; give one of {choices}")
    everything = describe(parts, range(len(parts)))
    raise StreamError(f"{wanted!r} needs a part with a staff for each hand; choose from {everything}")


def describe_staves(parts: Sequence[Part], staves: Sequence[tuple[int, int]]) -> str:
    """List staves for a message, each as a user would give it."""
    return ", ".join(repr(_staff_name(parts, index, staff)) for index, staff in staves)


def _staff_name(parts: Sequence[Part], index: int, staff: int) -> str:
    part = parts[index]
    name = part.name if _matches(parts, part.name) == [index] else str(index + 1)
    return f"{name}:{staff}" if part.staves > 1 else name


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
