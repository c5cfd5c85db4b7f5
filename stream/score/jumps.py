"""Where each da capo and dal segno leads, and where the way back ends."""

from collections.abc import Sequence
from typing import NamedTuple

from stream.score.limits import MAX_JUMPS
from stream.score.signs import Kind, Sign, Signs


class Jump(NamedTuple):
    """Go back from `origin` to `target`, play up to `exit`, and go on from `resume`. All are bar lines."""

    origin: int
    target: int
    exit: int
    resume: int
    with_repeats: bool


def find_jumps(signs: Signs, movements: Sequence[int], last_bar_line: int) -> list[Jump]:
    """Return the jumps that lead somewhere. `movements` holds the bar line at which each movement starts."""
    jumps: list[Jump] = []
    for origin, sign in sorted((signs[Kind.DA_CAPO] | signs[Kind.DAL_SEGNO]).items())[:MAX_JUMPS]:
        target = _target(sign, signs, movements)
        if target is None:
            continue
        to_coda = _to_coda(sign, target, signs, used={jump.exit for jump in jumps})
        fine = _fine(sign, target, signs)
        if to_coda and not (sign.until is Kind.FINE and signs.between(Kind.FINE, target, origin)):
            way_out = to_coda.bar_line, _coda(to_coda, origin, signs, last_bar_line)
        else:  # what is written after the jump is a coda, a second trio or the next movement
            way_out = fine, origin
        jumps.append(Jump(origin, target, *way_out, sign.with_repeats))
    return jumps


def _target(jump: Sign, signs: Signs, movements: Sequence[int]) -> int | None:
    if jump.kind is Kind.DA_CAPO:
        # Over a movement's first measure, the words are a title.
        start = max((bar_line for bar_line in movements if bar_line < jump.bar_line), default=0)
        return start if jump.bar_line > start + 1 else None
    # A segno in the jump's own measure only shows which sign to look for.
    segnos = _named(jump.name, signs.between(Kind.SEGNO, -1, jump.bar_line - 2))
    return segnos[-1].bar_line if segnos else None


def _named(name: str, signs: list[Sign]) -> list[Sign]:
    return [sign for sign in signs if name and sign.name == name] or signs


def _to_coda(jump: Sign, target: int, signs: Signs, used: set[int]) -> Sign | None:
    """Return where to leave for the coda. With no "To Coda", that is at the first of two coda signs."""
    exits = signs.between(Kind.TO_CODA, target, jump.bar_line)
    if not exits and (jump.until is Kind.CODA or max(signs[Kind.CODA], default=0) >= jump.bar_line):
        exits = signs.between(Kind.CODA, target, jump.bar_line - 1)
    return next((sign for sign in exits if sign.bar_line not in used), exits[-1] if exits else None)


def _coda(to_coda: Sign, origin: int, signs: Signs, last_bar_line: int) -> int:
    codas = _named(to_coda.name, signs.between(Kind.CODA, origin - 1, last_bar_line - 1))
    # A coda further on is that of a later jump, as after the second of two trios.
    later_jumps = [line for line in (*signs[Kind.DA_CAPO], *signs[Kind.DAL_SEGNO]) if line > origin]
    return (
        codas[0].bar_line if codas and codas[0].bar_line < min(later_jumps, default=last_bar_line) else origin
    )


def _fine(jump: Sign, target: int, signs: Signs) -> int:
    """Return where the way back ends. Minuets often have no Fine, and end where the trio starts."""
    for kind in (Kind.FINE, Kind.TRIO, Kind.FINAL_BAR):
        if found := signs.between(kind, target, jump.bar_line):
            return found[0].bar_line
    return jump.bar_line
