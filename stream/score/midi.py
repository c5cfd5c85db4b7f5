"""A MIDI file as a score: a part for each channel of each track, with its times as they are."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from stream.midi.files import INSTRUMENT_NAME, SET_TEMPO, TIME_SIGNATURE, TRACK_NAME, MidiFile, quarter_us
from stream.midi.messages import CONTROL_CHANGE, NOTE_OFF, NOTE_ON
from stream.score.measures import Meter, bars_from_meters, count_measures
from stream.score.model import Note, Score, in_order
from stream.score.parts import Part

SILENCING_CONTROLS = (120, 123)  # all sound off, all notes off
DRUM_CHANNEL = 9  # General MIDI's channel 10


class _Voice(NamedTuple):
    track: int
    channel: int


class _KeyPress(NamedTuple):
    voice: _Voice
    pitch: int
    on_tick: int
    off_tick: int


def score_from_midi(file: MidiFile) -> Score:
    presses = list(_key_presses(file))
    voices = sorted({press.voice for press in presses})
    part_of = {voice: index for index, voice in enumerate(voices)}
    ticks = float(file.ticks_per_quarter)
    notes = [
        Note(on_tick / ticks, (off_tick - on_tick) / ticks, pitch, part_of[voice])
        for voice, pitch, on_tick, off_tick in presses
        if voice.channel != DRUM_CHANNEL
    ]
    first_tick = min((press.on_tick for press in presses), default=0)
    last_tick = max((max(press.off_tick, press.on_tick + 1) for press in presses), default=0)
    measures = count_measures(bars_from_meters(_meters(file), last_tick / file.ticks_per_quarter))
    names = _track_names(file)
    # The first track's name is the piece's, unless it is one player's track among others.
    tracks = {voice.track for voice in voices}
    title = names.get(0, "") if 0 not in tracks or len(tracks) == 1 else ""
    return Score(
        in_order(notes), _parts(voices, names), measures, title, tempo_qpm=_tempo_qpm(file, first_tick)
    )


def _key_presses(file: MidiFile) -> Iterator[_KeyPress]:
    """Pair each note-off with the oldest note-on of its key. A note with no end lasts as long as the file."""
    held: dict[tuple[int, int], dict[int, deque[int]]] = defaultdict(lambda: defaultdict(deque))
    for tick, track, message in file.events:
        kind, voice = message[0] & 0xF0, (track, message[0] & 0x0F)
        if kind == NOTE_ON and message[2]:
            held[voice][message[1]].append(tick)
        elif kind in (NOTE_ON, NOTE_OFF) and (on_ticks := held[voice][message[1]]):
            yield _KeyPress(_Voice(*voice), message[1], on_ticks.popleft(), tick)
        elif kind == CONTROL_CHANGE and message[1] in SILENCING_CONTROLS:
            yield from _release(_Voice(*voice), held.pop(voice, {}), tick)
    for voice, keys in held.items():
        yield from _release(_Voice(*voice), keys, file.end_tick)


def _release(voice: _Voice, keys: dict[int, deque[int]], tick: int) -> list[_KeyPress]:
    return [
        _KeyPress(voice, pitch, on_tick, tick) for pitch, on_ticks in keys.items() for on_tick in on_ticks
    ]


def _meta_events(file: MidiFile, kind: bytes) -> list[tuple[int, int, bytes]]:
    return [event for event in file.events if event[2].startswith(kind)]


def _meters(file: MidiFile) -> dict[Fraction, Meter]:
    return {
        tick / file.ticks_per_quarter: Meter.of(message[2], 2 ** message[3])
        for tick, _, message in _meta_events(file, TIME_SIGNATURE)
        if len(message) >= 4 and message[2]
    }


def _tempo_qpm(file: MidiFile, first_note_tick: int) -> float | None:
    """Return the tempo at the first note: sequencers often set another before it, for a set-up bar."""
    tempos = _meta_events(file, SET_TEMPO)
    in_force = [event for event in tempos if event[0] <= first_note_tick] or tempos[:1]
    return 60e6 / quarter_us(in_force[-1][2]) if in_force else None


def _track_names(file: MidiFile) -> dict[int, str]:
    names: dict[int, str] = {}
    for _, track, message in _meta_events(file, TRACK_NAME) + _meta_events(file, INSTRUMENT_NAME):
        if name := " ".join(message[2:].decode(errors="replace").replace("\0", " ").split()):
            names.setdefault(track, name)
    return names


def _parts(voices: list[_Voice], names: dict[int, str]) -> tuple[Part, ...]:
    channel_counts = Counter(voice.track for voice in voices)
    parts = []
    for track, channel in voices:
        name = names.get(track, f"Track {track + 1}")
        if channel_counts[track] > 1:
            name += f" channel {channel + 1}"
        parts.append(Part(name, f"T{track + 1}C{channel + 1}"))
    return tuple(parts)
