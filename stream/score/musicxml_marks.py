"""What MusicXML's directions, bar lines and notations say.

None of it changes a note's pitch or place, so a value that makes no sense is passed over, never refused.
"""

from collections.abc import Iterator

from stream.score import musicxml_values as values
from stream.score.articulation import GATES
from stream.score.documents import Element
from stream.score.dynamics import ACCENTS, dynamics_in_words
from stream.score.marks import Effect
from stream.score.signs import Kind, Sign, ending_passes, sign_in_words
from stream.score.written import Notehead

_SOUND_SIGNS = {
    "dacapo": Kind.DA_CAPO,
    "dalsegno": Kind.DAL_SEGNO,
    "segno": Kind.SEGNO,
    "fine": Kind.FINE,
    "tocoda": Kind.TO_CODA,
    "coda": Kind.CODA,
    "forward-repeat": Kind.REPEAT_START,
}
_WEDGES = {
    "crescendo": (Effect.HAIRPIN, 1),
    "diminuendo": (Effect.HAIRPIN, -1),
    "stop": (Effect.HAIRPIN_END, 0),
}
_PEDAL_MOVES = {"start": Effect.PEDAL_DOWN, "change": Effect.PEDAL_DOWN, "stop": Effect.PEDAL_UP}
_PEDAL_WORDS = {"ped": Effect.PEDAL_DOWN, "ped.": Effect.PEDAL_DOWN, "senza ped.": Effect.PEDAL_UP}


def read_notations(note: Element, head: Notehead) -> None:
    """Set what a note's <tie> and <notations> say on its head, and on its chord's touch."""
    touch = head.touch
    for mark in note.iter("tie", "tied", "slur", "arpeggiate", "ornaments", "articulations", "fermata"):
        tag = mark.tag
        if tag == "articulations":
            touch.articulations += tuple(child.tag for child in mark if child.tag in GATES)
            touch.accent = max([touch.accent, *(ACCENTS.get(child.tag, 0) for child in mark)])
        elif tag == "slur":
            if mark.get("type") == "start":
                touch.slur_starts += (mark.get("number", "1"),)
            elif mark.get("type") == "stop":
                touch.slur_stops += (mark.get("number", "1"),)
        elif tag == "fermata":
            head.fermata = True
        elif tag == "arpeggiate":
            head.arpeggiated = True
        elif tag == "ornaments":
            head.ornamented |= any(ornament.tag in values.ORNAMENTS for ornament in mark)
        else:
            head.starts_tie |= mark.get("type") == "start"
            head.ends_tie |= mark.get("type") == "stop"


def direction_words(direction: Element) -> str:
    """Return all that a <direction> prints, with its segno and coda signs spelt out."""
    printed = direction.iter("words", "rehearsal", "symbol", "segno", "coda")
    return " ".join(item.tag if item.tag in ("segno", "coda") else item.text or "" for item in printed)


def direction_effects(direction: Element, words: str) -> Iterator[tuple[Effect, float]]:
    """Yield the effects and values of a <direction> or <sound>."""
    if tempo_qpm := values.tempo_qpm(direction):
        yield Effect.TEMPO, tempo_qpm
    yield from _dynamics(direction, words)
    for wedge in direction.iter("wedge"):
        if wedge.get("type") in _WEDGES:
            yield _WEDGES[wedge.get("type")]
    if move := _PEDAL_WORDS.get(words.strip().casefold()) or _damper_move(direction):
        yield move, 0


def printed_dynamics(element: Element) -> list[tuple[Effect, float]]:
    names = (
        mark.text or "" if mark.tag == "other-dynamics" else mark.tag
        for dynamics in element.iter("dynamics")
        for mark in dynamics
    )
    return [effect for name in names for effect in dynamics_in_words(name)]


def _dynamics(direction: Element, words: str) -> list[tuple[Effect, float]]:
    printed = printed_dynamics(direction) + (dynamics_in_words(words) if words else [])
    # The playback level that programs give a sforzando is for that one chord.
    if all(effect is not Effect.SFORZANDO for effect, _ in printed):
        for sound in direction.iter("sound"):
            if velocity := values.velocity(sound.get("dynamics")):
                return [*(item for item in printed if item[0] is not Effect.LEVEL), (Effect.LEVEL, velocity)]
    return printed


def _damper_move(direction: Element) -> Effect | None:
    for sound in direction.iter("sound"):
        if damper := sound.get("damper-pedal"):  # "yes", "no" or a percentage
            is_down = damper == "yes" or (values.first_number(damper) or 0) >= 50
            return Effect.PEDAL_DOWN if is_down else Effect.PEDAL_UP
    return None


class PedalMarks:
    """Reads one part's <pedal> marks, in which "stop" ends a sostenuto as well as a sustain."""

    def __init__(self) -> None:
        self._sostenutos: set[str] = set()  # by number

    def moves(self, direction: Element) -> Iterator[tuple[Effect, float]]:
        for pedal in direction.iter("pedal"):
            kind, number = pedal.get("type"), pedal.get("number", "1")
            if kind == "sostenuto":
                self._sostenutos.add(number)
            elif kind == "stop" and number in self._sostenutos:
                self._sostenutos.remove(number)
            elif kind in _PEDAL_MOVES:
                yield _PEDAL_MOVES[kind], 0


def direction_signs(direction: Element, words: str) -> list[Sign]:
    """Return the signs in a <direction> or <sound>: those for playback, and the printed one if it agrees."""
    signs = [
        Sign(_SOUND_SIGNS[key], name=name)
        for sound in direction.iter("sound")
        for key, name in sound.items()
        if key in _SOUND_SIGNS and name != "no"
    ]
    printed = sign_in_words(words) if words else None
    if printed and (not signs or any(sign.kind is printed.kind for sign in signs)):
        signs.append(printed)
    return signs


def bar_line_signs(barline: Element) -> Iterator[Sign]:
    for child in barline:
        if child.tag == "repeat" and child.get("direction") == "forward":
            yield Sign(Kind.REPEAT_START)
        elif child.tag == "repeat":
            times = int(values.first_number(child.get("times")) or 2)
            yield Sign(Kind.REPEAT_END, times=times, with_repeats=child.get("after-jump") == "yes")
        elif child.tag == "ending" and child.get("type") == "start":
            # Some programs put only the first pass in the attribute, and "1.-3." in the text.
            passes = max(ending_passes(child.get("number", "")), ending_passes(child.text or ""), key=len)
            yield Sign(Kind.ENDING_START, passes=passes)
        elif child.tag == "ending":
            yield Sign(Kind.ENDING_END)
        elif child.tag in ("segno", "coda"):
            yield Sign(_SOUND_SIGNS[child.tag], name=barline.get(child.tag, ""))
        elif child.tag == "bar-style" and child.text == "light-heavy" and barline.find("repeat") is None:
            yield Sign(Kind.FINAL_BAR)
