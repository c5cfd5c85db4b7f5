"""How much of its written length a note sounds for."""

from dataclasses import dataclass

PLAIN_GATE = 0.9
SLURRED_GATE = 1.0
PORTATO_GATE = 0.75  # dots with dashes, or under a slur
GATES = {
    "staccatissimo": 0.25,
    "spiccato": 0.25,
    "staccato": 0.5,
    "detached-legato": PORTATO_GATE,
    "tenuto": 1.0,
}


@dataclass(slots=True)
class Touch:
    """The articulation of a chord. Files write it on one of the notes, and it holds for all."""

    voice: str = ""
    articulations: tuple[str, ...] = ()  # by their MusicXML names
    accent: int = 0  # velocity added
    slur_starts: tuple[str, ...] = ()  # the slurs' numbers
    slur_stops: tuple[str, ...] = ()
    gate: float | None = None  # once it is known


class Phrasing:
    """Follows one part's slurs. It must be shown the chords in time order."""

    def __init__(self) -> None:
        self._open_slurs: dict[str, set[str]] = {}  # numbers by voice

    def gate(self, touch: Touch) -> float:
        if touch.gate is None:
            for number in touch.slur_stops:
                self._stop(touch.voice, number)
            if touch.slur_starts:
                self._open_slurs.setdefault(touch.voice, set()).update(touch.slur_starts)
            touch.gate = _gate(touch.articulations, touch.voice in self._open_slurs)
        return touch.gate

    def _stop(self, voice: str, number: str) -> None:
        if number not in self._open_slurs.get(voice, ()):  # the slur has crossed from another voice
            voice = next((other for other, numbers in self._open_slurs.items() if number in numbers), voice)
        if numbers := self._open_slurs.pop(voice, set()) - {number}:
            self._open_slurs[voice] = numbers


def _gate(articulations: tuple[str, ...], slurred_to_next: bool) -> float:
    if not articulations:
        return SLURRED_GATE if slurred_to_next else PLAIN_GATE
    if "staccato" in articulations and (slurred_to_next or "tenuto" in articulations):
        return PORTATO_GATE
    return min(GATES[name] for name in articulations)
