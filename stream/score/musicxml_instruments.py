"""What a MusicXML <score-part> says of the MIDI instrument that plays it."""

from typing import NamedTuple

from stream.score import musicxml_values as values
from stream.score.documents import Element


class Instrument(NamedTuple):
    program: int  # General MIDI, from 0
    channel: int | None  # from 1
    drum_keys: dict[str, int]  # by the id of the <score-instrument>

    def drum_key(self, chosen: Element | None) -> int | None:
        """Return the key for an unpitched note's <instrument>, which a part with one sound may leave out."""
        if chosen is None:
            return next(iter(self.drum_keys.values())) if len(self.drum_keys) == 1 else None
        return self.drum_keys.get(chosen.get("id"))


def read_instrument(score_part: Element | None) -> Instrument:
    """MusicXML counts programs and keys from 1, where MIDI counts from 0."""
    sounds = [] if score_part is None else score_part.findall("midi-instrument")
    programs, channels = _numbers(sounds, "midi-program", 128), _numbers(sounds, "midi-channel", 16)
    keys = {id_: key - 1 for id_, key in _numbers(sounds, "midi-unpitched", 128).items()}
    return Instrument(next(iter(programs.values()), 1) - 1, next(iter(channels.values()), None), keys)


def _numbers(sounds: list[Element], tag: str, highest: int) -> dict[str, int]:
    found = ((sound.get("id"), values.first_number(sound.findtext(tag))) for sound in sounds)
    return {id_: int(number) for id_, number in found if number and 1 <= number <= highest}
