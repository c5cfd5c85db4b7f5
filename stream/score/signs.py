"""The signs that steer a player through a score, and the printed words that mean them."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from stream.score.limits import MAX_PASSES


class Kind(Enum):
    REPEAT_START = auto()
    REPEAT_END = auto()
    ENDING_START = auto()
    ENDING_END = auto()
    DA_CAPO = auto()
    DAL_SEGNO = auto()
    SEGNO = auto()
    FINE = auto()
    TO_CODA = auto()
    CODA = auto()
    TRIO = auto()  # the heading of a middle section
    FINAL_BAR = auto()


# These are obeyed at the end of their measure, wherever in it they are printed.
CLOSING_KINDS = frozenset({Kind.DA_CAPO, Kind.DAL_SEGNO, Kind.FINE, Kind.TO_CODA})


class Sign(NamedTuple):
    kind: Kind
    bar_line: int = 0  # bar line n comes just before the measure of index n
    name: str = ""  # tells one segno or coda from another
    passes: tuple[int, ...] = ()  # those that take an ending
    times: int = 2  # how often a repeat is played
    with_repeats: bool = False  # of a jump or a repeat: repeats are taken on the way back too
    until: Kind | None = None  # of a jump: FINE for "al Fine", CODA for "al Coda"


# Unicode's musical symbols, and the code points of SMuFL fonts.
_GLYPHS = str.maketrans(
    dict.fromkeys("\U0001d10b\ue047", " segno ") | dict.fromkeys("\U0001d10c\ue048\ue049", " coda ")
)
_PHRASES = {  # the first that fits decides, since "D.C. al Fine" is not a Fine
    Kind.DAL_SEGNO: re.compile(r"\bd(\. ?)?s\b|\bdal ?segno|^al segno"),
    Kind.DA_CAPO: re.compile(r"(?<!senza )\b(d(\. ?)?c\b|da ?capo)"),
    Kind.TO_CODA: re.compile(r"\b(to|to the|al|alla|à la|zur) ?coda\b"),
    Kind.FINE: re.compile(r"^\W*(fine\b|fin\W*$)"),
    Kind.CODA: re.compile(r"^\W*coda\b"),
    Kind.SEGNO: re.compile(r"^\W*segno\b"),
    Kind.TRIO: re.compile(r"^\W*(trio|alternativo|(m[ei]nuet|gavot|bourr|passepied)\w* (ii|2))\b"),
}
_WITH_REPEATS = re.compile(r"\b(con|col+[ae]?|with|mit|avec) (le |la |the |les )?(r[ei]p|wiederh)")


def sign_in_words(words: str) -> Sign | None:
    """Return what words such as "D.S. al Coda" or "Menuetto da capo" ask for, if anything."""
    text = " ".join(words.translate(_GLYPHS).casefold().split())
    kind = next((kind for kind, phrase in _PHRASES.items() if phrase.search(text)), None)
    if kind not in (Kind.DA_CAPO, Kind.DAL_SEGNO):
        return Sign(kind) if kind else None
    until = Kind.FINE if "fine" in text else Kind.CODA if "coda" in text else None
    return Sign(kind, with_repeats=bool(_WITH_REPEATS.search(text)), until=until)


def ending_passes(label: str) -> tuple[int, ...]:
    """Return the passes that a label such as "2", "1, 3" or "1.-3." names."""
    passes: set[int] = set()
    for first, last in re.findall(r"(\d{1,9})(?:[. ]{0,3}[-\u2013\u2014] ?(\d{1,9}))?", label):
        passes.update(range(max(int(first), 1), min(int(last or first), MAX_PASSES) + 1))
    return tuple(sorted(passes))


class Signs:
    """A score's signs, each once however many parts print it, and whether as words or for playback."""

    def __init__(self, signs: Iterable[Sign]) -> None:
        self._by_kind: dict[Kind, dict[int, Sign]] = {kind: {} for kind in Kind}
        for sign in sorted(signs, key=lambda sign: sign.bar_line):
            found = self._by_kind[sign.kind]
            found[sign.bar_line] = _merged(found.get(sign.bar_line, sign), sign)

    def __getitem__(self, kind: Kind) -> dict[int, Sign]:
        """Return the signs of one kind by bar line, in written order."""
        return self._by_kind[kind]

    def between(self, kind: Kind, after: int, up_to: int) -> list[Sign]:
        return [sign for bar_line, sign in self[kind].items() if after < bar_line <= up_to]


def _merged(first: Sign, second: Sign) -> Sign:
    return first._replace(
        name=first.name or second.name,
        passes=first.passes or second.passes,
        times=max(first.times, second.times),
        with_repeats=first.with_repeats or second.with_repeats,
        until=first.until or second.until,
    )
