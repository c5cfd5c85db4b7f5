"""A score as written: its notes in concert pitch, on one axis of quarter notes."""

from dataclasses import dataclass
from pathlib import Path

import msgspec


class Note(msgspec.Struct, frozen=True):
    """One attack. Tied notes are joined into one."""

    quarter: float  # from the start of the first measure, pickup included
    duration_quarters: float  # zero for a grace note, whose `quarter` is that of the note it leads to
    pitch: int  # sounding MIDI pitch
    part: int = 0  # index into `Score.parts`
    staff: int = 1
    grace: bool = False
    ornamented: bool = False  # trill, mordent, turn or tremolo: it brings unwritten notes
    arpeggiated: bool = False
    fermata: bool = False


@dataclass(frozen=True)
class Score:
    """The pitched notes of a piece in written order, sorted by quarter and then pitch."""

    notes: tuple[Note, ...]
    path: Path | None = None
