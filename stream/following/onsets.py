"""A route through a score as the follower sees it: where notes begin, and what to expect at each place."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream.errors import StreamError
from stream.following.costs import MEASURE_START_APPEAL, SECTION_START_APPEAL
from stream.following.pitch_sets import OCTAVE, pitch_set
from stream.score import Note
from stream.score.route import Route

SAME_QUARTER = 1e-6
PITCHES = 128
ORNAMENT_REACH = 2  # semitones either way that a trill, mordent or turn may touch
SINGLE_LINE_SHARE = 0.9  # of onsets with no other note sounding, for a score to count as one line
WIDEST_QUARTERS = 2.0  # a longer note is no likelier a place to start
CLOSING_ONSETS = 2
NO_TWIN = 1 << 30

ONSET = np.dtype(
    [
        ("quarter", np.float64),  # unfolded
        ("chord", np.uint64),  # the pitches that begin here
        ("accepted", np.uint64),  # those, and for a single line their octaves
        ("ornaments", np.uint64),  # pitches that may come before the next onset: grace notes, trills
        ("lasts", np.float32),  # quarters until its longest note ends
        ("appeal", np.float32),  # as a place to start: its width in quarters, and more where a measure begins
        ("notes", np.int32),  # how many begin here
        ("doublings", np.int32),  # how many of those are an octave above another
        ("twin_before", np.int32),  # the same written onset on the last pass, or -NO_TWIN
        ("twin_after", np.int32),  # on the next, or NO_TWIN
        ("first_choice", np.int32),  # the written ways on from here, other than the next onset
        ("choices", np.int32),
        ("closing", np.bool_),  # whether it is among the last of the piece
        ("rolled", np.bool_),  # whether its notes may be spread out
        ("fermata", np.bool_),  # whether one comes before the next onset
    ],
    align=True,
)
CHOICE = np.dtype([("onset", np.intp), ("quarters", np.float64)])  # where it lands, and how much later

Records = NDArray[np.void]


class Lists(NamedTuple):
    """Lists of integers, end to end."""

    starts: NDArray[np.int32]
    items: NDArray[np.int32]


class Onsets(NamedTuple):
    table: Records
    choices: Records
    beginning: Lists  # the pitches, by onset
    held: Lists  # those begun earlier and still sounding
    ornaments: Lists
    holding: Lists  # by pitch, the onsets that accept it
    single_line: bool  # a singer or melody instrument, who may well choose another octave


def onsets_of(route: Route, played: Iterable[Note]) -> Onsets:
    notes = route.unfold(played)
    chords = group_chords(note for note in notes if not note.grace)
    if not chords:
        raise StreamError("the part has no notes to follow in the passage being played")
    quarters = [chord[0].quarter for chord in chords]
    sounding = list(accumulate(chords, _still_sounding))
    single_line = sum(len(notes) == 1 for notes in sounding) >= SINGLE_LINE_SHARE * len(chords)
    beginning = [{note.pitch for note in chord} for chord in chords]
    accepted = [_with_octaves(pitches) for pitches in beginning] if single_line else beginning
    held = [{note.pitch for note in notes} - new for notes, new in zip(sounding, beginning, strict=True)]
    ornaments = _ornaments(sounding, quarters, [note for note in notes if note.grace])

    table = np.zeros(len(chords), ONSET)
    table["quarter"], table["notes"] = quarters, [len(pitches) for pitches in beginning]
    for field, sets in (("chord", beginning), ("accepted", accepted), ("ornaments", ornaments)):
        table[field] = [pitch_set(pitches) for pitches in sets]
    table["doublings"] = [sum(pitch - OCTAVE in pitches for pitch in pitches) for pitches in beginning]
    table["lasts"] = [max(note.duration_quarters for note in chord) for chord in chords]
    table["rolled"] = [any(note.arpeggiated for note in chord) for chord in chords]
    _mark_places(table, route)
    _link_twins(table, route)
    choices, holding = _link_choices(table, route), _lists(_by_pitch(accepted))
    return Onsets(table, choices, _lists(beginning), _lists(held), _lists(ornaments), holding, single_line)


def group_chords(notes: Iterable[Note]) -> list[list[Note]]:
    """Group notes, which are in order, by the quarter at which they begin."""
    chords: list[list[Note]] = []
    for note in notes:
        if not chords or note.quarter - chords[-1][0].quarter > SAME_QUARTER:
            chords.append([])
        chords[-1].append(note)
    return chords


def first_at(table: Records, unfolded: float) -> int:
    """Return the first onset at or after a quarter, or the number of onsets if there is none."""
    return bisect_left(table["quarter"], unfolded - SAME_QUARTER)


def _still_sounding(before: list[Note], chord: list[Note]) -> list[Note]:
    """Return the notes that sound at a chord, one for each pitch."""
    now = chord[0].quarter + SAME_QUARTER
    held = [note for note in before if note.quarter + note.duration_quarters > now]
    return list({note.pitch: note for note in held + chord}.values())


def _with_octaves(pitches: set[int]) -> set[int]:
    return {pitch + shift for pitch in pitches for shift in (-OCTAVE, 0, OCTAVE)}


def _ornaments(sounding: list[list[Note]], quarters: list[float], graces: list[Note]) -> list[set[int]]:
    steps = range(-ORNAMENT_REACH, ORNAMENT_REACH + 1)
    found = [{note.pitch + step for note in notes if note.ornamented for step in steps} for notes in sounding]
    for note in graces:  # one is played either before the beat or on it
        main = bisect_left(quarters, note.quarter - SAME_QUARTER)
        for pitches in found[max(main - 1, 0) : main + 1]:
            pitches.add(note.pitch)
    return found


def _mark_places(table: Records, route: Route) -> None:
    table["appeal"] = 1
    table["closing"][-CLOSING_ONSETS:] = True
    for quarter in route.starts:
        table["appeal"][first_at(table, quarter) :][:1] = MEASURE_START_APPEAL
    for quarter in chain.from_iterable(map(route.passes, set(route.sections()))):
        table["appeal"][first_at(table, quarter) :][:1] = SECTION_START_APPEAL
    for quarter in route.fermatas():
        table["fermata"][max(first_at(table, quarter) - 1, 0)] = True

    gaps = np.diff(table["quarter"], prepend=-np.inf, append=np.inf).clip(max=WIDEST_QUARTERS)
    table["appeal"] *= (gaps[1:] + gaps[:-1]) / 2


def _link_twins(table: Records, route: Route) -> None:
    table["twin_before"], table["twin_after"] = -NO_TWIN, NO_TWIN
    latest: dict[float, int] = {}
    for onset, unfolded in enumerate(table["quarter"].tolist()):
        written = round(route.written(unfolded), 5)
        if written in latest:
            table["twin_before"][onset], table["twin_after"][latest[written]] = latest[written], onset
        latest[written] = onset


def _link_choices(table: Records, route: Route) -> Records:
    links = []
    for leave, land in route.choices():
        last, first = first_at(table, leave) - 1, first_at(table, land)
        if last >= 0 and first < len(table):
            links.append((first, leave - table["quarter"][last] + table["quarter"][first] - land))
            table["choices"][last] += 1
    table["first_choice"] = table["choices"].cumsum() - table["choices"]
    return np.array(links, CHOICE)


def _by_pitch(accepted: Sequence[set[int]]) -> list[list[int]]:
    onsets: dict[int, list[int]] = {pitch: [] for pitch in range(PITCHES)}
    for onset, pitches in enumerate(accepted):
        for pitch in pitches:
            onsets.get(pitch, []).append(onset)
    return list(onsets.values())


def _lists(groups: Sequence[set[int]] | Sequence[list[int]]) -> Lists:
    starts = np.array([0, *accumulate(map(len, groups))], np.int32)
    return Lists(starts, np.array(list(chain.from_iterable(map(sorted, groups))), np.int32))
