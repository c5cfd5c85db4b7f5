"""What single MusicXML elements say: numbers, pitches, time signatures, tempos and marks."""

import math
import re
from fractions import Fraction
from functools import lru_cache

from stream.errors import StreamError
from stream.score.documents import Element
from stream.score.dynamics import clipped_velocity
from stream.score.limits import MAX_NUMBER, MAX_STAVES
from stream.score.measures import UNMEASURED, Meter

FORTE_VELOCITY = 90  # MusicXML gives dynamics as percentages of this
STEP_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
ACCIDENTAL_SEMITONES = {"sharp": 1, "flat": -1, "double-sharp": 2, "sharp-sharp": 2, "flat-flat": -2}
NOTE_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th")
NOTE_TYPE_QUARTERS: dict[str, float] = {name: 16 / 2**halvings for halvings, name in enumerate(NOTE_TYPES)}
ORNAMENTS = frozenset(
    {"trill-mark", "wavy-line", "shake", "mordent", "inverted-mordent", "schleifer", "tremolo", "haydn"}
    | {"turn", "inverted-turn", "delayed-turn", "delayed-inverted-turn"}
    | {"vertical-turn", "inverted-vertical-turn"}
)


def number(text: str | None, name: str) -> float:
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not abs(value) <= MAX_NUMBER:
        raise invalid(text, name)
    return value


def invalid(text: str | None, name: str) -> StreamError:
    return StreamError(f"{(text or '')[:20]!r} is not a valid <{name}>; correct it or export the score again")


@lru_cache(maxsize=1024)
def quarters(duration: str, divisions: str) -> Fraction:
    """Return the length of a <duration>. Both it and <divisions> may have decimals."""
    micro_duration = round(number(duration, "duration") * 1e6)
    micro_divisions = round(number(divisions, "divisions") * 1e6)
    if micro_divisions <= 0:
        raise invalid(divisions, "divisions")
    if micro_duration < 0:
        raise invalid(duration, "duration")
    return Fraction(micro_duration, micro_divisions)


def sounding_offset(direction: Element, divisions: str) -> Fraction:
    """Return how far from the cursor a <direction> or <sound> acts. Most offsets move only the print."""
    for offset in direction.iter("offset"):
        if offset.get("sound") == "yes" or offset.getparent().tag == "sound":
            size = re.fullmatch(r"\s*([-+]?)(\d{1,8}(\.\d*)?)\s*", offset.text or "")
            if size:
                return quarters(size[2], divisions) * (-1 if size[1] == "-" else 1)
    return Fraction(0)


def staff_number(text: str | None) -> int:
    staff = int(number(text, "staff")) if text else 1
    if not 0 <= staff <= MAX_STAVES:
        raise invalid(text, "staff")
    return staff or 1


def written_pitch(pitch: Element, accidental: Element | None) -> int:
    """Return the nearest MIDI pitch. The printed accidental counts only where <alter> is missing."""
    texts = {child.tag: child.text for child in pitch}
    step = STEP_SEMITONES.get((texts.get("step") or "").strip().upper())
    if step is None:
        raise invalid(texts.get("step"), "step")
    if texts.get("alter"):
        step += round(number(texts["alter"], "alter"))
    elif accidental is not None:
        step += ACCIDENTAL_SEMITONES.get(accidental.text, 0)
    return 12 * (int(number(texts.get("octave"), "octave")) + 1) + step


def transposition_semitones(transpose: Element) -> int:
    """Return what must be added to written pitch to get sounding pitch."""
    chromatic = number(transpose.findtext("chromatic") or "0", "chromatic")
    return round(chromatic + 12 * number(transpose.findtext("octave-change") or "0", "octave-change"))


def meter(time: Element) -> Meter:
    """Read a <time>. Signatures such as (3+2)/8 and 3/8+3/4 are summed, and beat in their shortest unit."""
    terms = [
        Meter.of(sum(_integers(beats.text)), unit)
        for beats, beat_type in zip(time.findall("beats"), time.findall("beat-type"), strict=False)
        for unit in _integers(beat_type.text)[:1]
        if unit
    ]
    if not terms:
        return UNMEASURED
    return Meter(sum((term.bar_quarters for term in terms), Fraction(0)), min(t.beat_quarters for t in terms))


def _integers(text: str | None) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,4}", text or "")]


def tempo_qpm(element: Element) -> float | None:
    """Return the tempo that a <direction> or <sound> sets: the one for playback, or else the printed one."""
    for sound in element.iter("sound"):
        if tempo := first_number(sound.get("tempo")):
            return tempo
    for metronome in element.iter("metronome"):
        unit_quarters = NOTE_TYPE_QUARTERS.get(metronome.findtext("beat-unit"))
        if unit_quarters and (per_minute := first_number(metronome.findtext("per-minute"))):
            dots = len(metronome.findall("beat-unit-dot"))
            return per_minute * unit_quarters * (2 - 0.5**dots)
    return None


@lru_cache(maxsize=1024)
def velocity(dynamics: str | None) -> int | None:
    """Return the MIDI velocity that a `dynamics` attribute means."""
    percent = first_number(dynamics)
    return (
        None if percent is None or "-" in str(dynamics) else clipped_velocity(percent * FORTE_VELOCITY / 100)
    )


def first_number(text: str | None) -> float | None:
    """Read a number as people print it, such as the tempo "c. 108-112"."""
    found = re.search(r"\d{1,4}(\.\d+)?", text or "")
    return float(found[0]) if found else None
