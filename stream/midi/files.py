"""Reading Standard MIDI Files as tolerantly as players do, with exact times.

The chunks and events are walked here, with mido's table of message lengths. `mido.MidiFile` raises on files
that players accept (RIFF wrappers, unknown chunks, running status after sysex, odd key signatures), mistimes
SMPTE files, and sums rounded seconds.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from operator import itemgetter
from pathlib import Path

from mido.messages.specs import SPEC_BY_STATUS

from stream.errors import StreamError

MAX_FILE_BYTES = 32 * 2**20  # about ten million events: days of pedalled piano
DEFAULT_QUARTER_US = 500_000  # the standard's tempo until a file sets one
SMPTE_FRAME_RATES = {24: Fraction(24), 25: Fraction(25), 29: Fraction(30000, 1001), 30: Fraction(30)}

SYSEX, SYSEX_END, META = 0xF0, 0xF7, 0xFF
TRACK_NAME, INSTRUMENT_NAME, END_OF_TRACK = b"\xff\x03", b"\xff\x04", b"\xff\x2f"
SET_TEMPO, TIME_SIGNATURE = b"\xff\x51", b"\xff\x58"

_DATA_LENGTHS = {status: spec["length"] - 1 for status, spec in SPEC_BY_STATUS.items() if status != SYSEX}
_CLIPPED = bytes(min(byte, 127) for byte in range(256))
_TRUNCATED = "the MIDI file is cut short"

# (tick, track, message). A meta event's message is 0xFF, its type and its data, without the length.
Event = tuple[int, int, bytes]


class _DamageError(Exception):
    """A fault in the bytes, for which the cure is always a fresh copy."""


@dataclass(frozen=True)
class MidiFile:
    """The events of all tracks in playing order; those at one tick keep the order of the file."""

    events: list[Event]
    ticks_per_quarter: Fraction  # a file timed in SMPTE frames counts as 120 quarters a minute throughout
    end_tick: int  # of the last end-of-track, so trailing silence counts

    @property
    def duration_s(self) -> float:
        """Seconds to the end of the longest track."""
        tempos = [event for event in self.events if event[2].startswith(SET_TEMPO)]
        *_, (end_s, _) = self._in_seconds([*tempos, (self.end_tick, 0, END_OF_TRACK)])
        return end_s

    def messages(self) -> list[tuple[float, bytes]]:
        """Return (seconds, message) for each channel and sysex message, status byte included."""
        return [timed for timed in self._in_seconds(self.events) if timed[1][0] != META]

    def _in_seconds(self, events: list[Event]) -> Iterator[tuple[float, bytes]]:
        # Whole numbers up to one last division, so that each time is the nearest float to the truth.
        ticks, quarters = self.ticks_per_quarter.as_integer_ratio()
        units_per_second = ticks * 1_000_000
        units_per_tick = quarters * DEFAULT_QUARTER_US
        elapsed = last_tick = 0
        for tick, _, message in events:
            elapsed += (tick - last_tick) * units_per_tick
            last_tick = tick
            if message[0] == META and message.startswith(SET_TEMPO):
                units_per_tick = quarters * quarter_us(message)
            yield elapsed / units_per_second, message


def quarter_us(set_tempo: bytes) -> int:
    """Return the microseconds in a quarter note that a tempo event sets."""
    return int.from_bytes(set_tempo[2:5])


def is_midi(data: bytes) -> bool:
    """Tell whether a file that starts with these bytes is a MIDI file, bare or in a RIFF wrapper."""
    return data.startswith(b"MThd") or (data.startswith(b"RIFF") and data[8:12] == b"RMID")


def read_messages(path: str | Path) -> list[tuple[float, bytes]]:
    """Return (seconds, message) for each channel and sysex message of a file, in playing order."""
    return read_midi_file(path).messages()


def read_midi_file(path: str | Path) -> MidiFile:
    """Read a file of type 0, 1 or 2, or raise a `StreamError` that says why not."""
    try:
        with Path(path).open("rb") as file:
            return parse_midi_file(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise StreamError(f"{path}: {error.strerror}; check the path of the MIDI file") from None
    except StreamError as error:
        raise StreamError(f"{path}: {error}") from None


def parse_midi_file(data: bytes) -> MidiFile:
    """Do as `read_midi_file` does, for a file's bytes."""
    if not is_midi(data):
        cause = "not a MIDI file" if data else "the file is empty"
        raise StreamError(f"{cause}; give a Standard MIDI File (.mid)")
    if len(data) > MAX_FILE_BYTES:
        raise StreamError(f"over the limit of {MAX_FILE_BYTES >> 20} MiB for a MIDI file; split it")
    try:
        return _parse(_unwrap(data))
    except _DamageError as damage:
        raise StreamError(f"{damage}; copy or export it again") from None


def _unwrap(data: bytes) -> bytes:
    if data.startswith(b"MThd"):
        return data
    return next((body for name, body in _chunks(data, 12, riff=True) if name == b"data"), b"")


def _chunks(data: bytes, start: int = 0, riff: bool = False) -> Iterator[tuple[bytes, bytes]]:
    """Yield each chunk's name and body. RIFF differs in its byte order, and pads bodies to even lengths."""
    while start + 8 <= len(data):
        name, size = struct.unpack_from("<4sL" if riff else ">4sL", data, start)
        body = data[start + 8 : start + 8 + size]
        # Some writers overstate the last track's length; its end mark shows that nothing is missing.
        if len(body) < size and not body.endswith(END_OF_TRACK + b"\0"):
            raise _DamageError(_TRUNCATED)
        yield name, body
        start += 8 + size + (size % 2 if riff else 0)


def _parse(data: bytes) -> MidiFile:
    chunks = _chunks(data)
    name, header = next(chunks, (b"", b""))
    if name != b"MThd" or len(header) < 6:
        raise _DamageError("the MIDI file's header is incomplete")
    file_type, track_count, division = struct.unpack_from(">HHh", header)
    events, end_tick = _merge(_tracks(chunks, track_count), in_turn=file_type == 2)
    if division < 0:  # frames pass at a fixed rate, whatever the tempo
        events = [event for event in events if not event[2].startswith(SET_TEMPO)]
    return MidiFile(events, _ticks_per_quarter(division), end_tick)


def _tracks(chunks: Iterator[tuple[bytes, bytes]], count: int) -> list[bytes]:
    """Return the tracks that the header promises. Like players, ignore whatever follows them."""
    bodies = (body for name, body in chunks if name == b"MTrk")
    tracks = [body for _, body in zip(range(count), bodies, strict=False)]
    if len(tracks) < count:
        raise _DamageError(f"{_TRUNCATED}: it has {len(tracks)} of its {count} tracks")
    return tracks


def _ticks_per_quarter(division: int) -> Fraction:
    if division > 0:
        return Fraction(division)
    frame_rate, ticks_per_frame = SMPTE_FRAME_RATES.get(-(division >> 8)), division & 0xFF
    if not frame_rate or not ticks_per_frame:
        raise _DamageError(f"the MIDI file's time division (0x{division & 0xFFFF:04X}) is not valid")
    return frame_rate * ticks_per_frame * DEFAULT_QUARTER_US / 1_000_000


def _merge(tracks: list[bytes], in_turn: bool) -> tuple[list[Event], int]:
    """Return all events and the last tick. The tracks of a type 2 file are whole pieces, played in turn."""
    events: list[Event] = []
    end_tick = 0
    for track, body in enumerate(tracks):
        start_tick = end_tick if in_turn else 0
        if start_tick:
            events.append((start_tick, track, SET_TEMPO + DEFAULT_QUARTER_US.to_bytes(3)))
        try:
            events.extend(_track_events(body, track, start_tick))
        except IndexError:
            raise _DamageError(f"{_TRUNCATED}: track {track + 1} ends inside an event") from None
        except _DamageError as damage:
            raise _DamageError(f"track {track + 1} of the MIDI file has {damage}") from None
        if events:
            end_tick = max(end_tick, events[-1][0])
    events.sort(key=itemgetter(0))
    return events, end_tick


def _track_events(body: bytes, track: int, tick: int) -> Iterator[Event]:
    """Yield one track's events. Running status outlives sysex and meta events, as it does in players."""
    at = running_status = 0
    sysex = bytearray()
    while at < len(body):
        delta, at = _variable_int(body, at)
        tick += delta
        status, at = (body[at], at + 1) if body[at] & 0x80 else (running_status, at)
        if status == META:
            message, at = _meta_event(body, at)
            yield tick, track, message
            if message.startswith(END_OF_TRACK):
                return
        elif status in (SYSEX, SYSEX_END):
            packet, at = _counted_bytes(body, at)
            if whole := _join_sysex(sysex, status, packet):
                yield tick, track, whole
        else:
            message, at = _short_message(status, body, at)
            if status < SYSEX:  # clock and other system messages mean nothing in a file
                running_status = status
                yield tick, track, message


def _short_message(status: int, body: bytes, at: int) -> tuple[bytes, int]:
    if status not in _DATA_LENGTHS:
        raise _DamageError("a message with no valid status byte")
    data, end = _take(body, at, _DATA_LENGTHS[status])
    return status.to_bytes() + data.translate(_CLIPPED), end


def _meta_event(body: bytes, at: int) -> tuple[bytes, int]:
    data, end = _counted_bytes(body, at + 1)
    message = bytes((META, body[at])) + data
    if message.startswith(SET_TEMPO) and (len(data) < 3 or not quarter_us(message)):
        raise _DamageError("a tempo that is not valid")
    return message, end


def _join_sysex(pending: bytearray, status: int, packet: bytes) -> bytes | None:
    """Add a packet to the message that is `pending`, and return the message once it is whole."""
    if status == SYSEX:
        pending[:] = (SYSEX,)
    elif not pending and packet[:1] != SYSEX.to_bytes():  # an escape that holds something other than sysex
        return None
    pending += packet
    if pending[-1] != SYSEX_END:
        return None
    whole = bytes((SYSEX, *pending[1:-1].translate(_CLIPPED), SYSEX_END))
    pending.clear()
    return whole


def _counted_bytes(body: bytes, at: int) -> tuple[bytes, int]:
    length, at = _variable_int(body, at)
    return _take(body, at, length)


def _take(body: bytes, at: int, length: int) -> tuple[bytes, int]:
    if at + length > len(body):
        raise IndexError
    return body[at : at + length], at + length


def _variable_int(body: bytes, at: int) -> tuple[int, int]:
    """Return a number written seven bits to the byte, and the place after it."""
    if body[at] < 0x80:
        return body[at], at + 1
    value = 0
    for place in range(at, at + 4):
        value = value << 7 | body[place] & 0x7F
        if body[place] < 0x80:
            return value, place + 1
    raise _DamageError("a time or length of more than four bytes")
