"""A piece in which each accompanying note can be told by its key, and a soloist whose timing is known."""

import random
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import mido

from stream.accompaniment import add_accompanist
from stream.engine import Control, Engine, Graph, Input
from stream.following import Position
from stream.midi import Midi
from stream.score import Note, Score

SOLO = "Part 1"
QUARTER_S = 0.5
LOWEST, KEYS = 24, 41  # the accompaniment climbs by a semitone each eighth, and wraps round below the solo
CLICKS = 10  # the channel


def key_at(quarter):
    return LOWEST + round(2 * quarter) % KEYS


def tune(quarters):
    chance, pitches = random.Random(1), [72]
    while len(pitches) < quarters:
        pitches.append(chance.choice([pitch for pitch in range(67, 91) if pitch not in pitches[-4:]]))
    return pitches


def piece(measures=8, rests=(), order=None, extra=(), **fields):
    """Solo quarters, except in the measures that are `rests`, over eighths; in 4/4 at 120."""
    solo = [Note(q, 1, pitch) for q, pitch in enumerate(tune(4 * measures)) if q // 4 + 1 not in rests]
    other = [Note(eighth / 2, 0.5, key_at(eighth / 2), part=1) for eighth in range(8 * measures)]
    return replace(Score.from_notes([*solo, *other, *extra], tempo_qpm=120, order=order), **fields)


def steady(quarters, start_s=0.5, quarter_s=QUARTER_S):
    """Return (time, written quarter) for quarters that are played one after another."""
    return [(start_s + step * quarter_s, quarter) for step, quarter in enumerate(quarters)]


def timed(quarters, gaps_s, start_s=0.5):
    return list(zip(accumulate(gaps_s, initial=start_s), quarters, strict=False))


def played(score, moments, velocity=lambda quarter: 72, transpose=0):
    solo = {note.quarter: note.pitch + transpose for note in score.select(SOLO).notes}
    moments = [(time_s, quarter) for time_s, quarter in moments if quarter in solo]
    ons = [Midi.note_on(time_s, solo[quarter], velocity(quarter)) for time_s, quarter in moments]
    offs = [Midi.note_off(time_s + 0.3, solo[quarter]) for time_s, quarter in moments]
    return sorted(ons + offs, key=lambda message: message.time)


def heard(moments, confidence=1.0):
    """What a perfect follower would say, for a score with no repeats."""
    return [Position(t, q, int(q // 4) + 1, q % 4 + 1, 120.0, confidence, t, float(q)) for t, q in moments]


def duet(score, midi, controls=(), solo=SOLO, listeners=None, tail_s=15.0, **options):
    """Accompany MIDI through the real follower, and return each node's output."""
    graph = Graph()
    source, control = graph.add("in", Input(Midi)), graph.add("control", Input(Control))
    add_accompanist(graph, source, score, solo, control=[control], **options)
    for name, listener in (listeners or {}).items():
        graph.add(name, listener, "conductor", *[control] * ("control" in listener.inputs))
    end_s = max((event.time for event in [*midi, *controls]), default=0.0) + tail_s
    return Engine(graph).push({"in": midi, "control": list(controls)}, until_s=end_s)


class Sounded(NamedTuple):
    on_s: float
    off_s: float
    key: int
    velocity: int
    channel: int


def sounded(midi, clicks=False):
    """Pair notes as an instrument would get them, and fail if a key or pedal hangs or is out of turn."""
    down, pedals, notes = {}, Counter(), []
    for message in sorted(midi, key=lambda message: message.due):
        assert message.due >= message.time
        key = message.channel, message.pitch
        if message.is_note_on:
            assert key not in down or message.channel == CLICKS, f"{key} is struck while down"
            down.setdefault(key, []).append(message)
        elif message.is_note_off:
            assert key in down, f"{key} is released before it is struck"
            on = down[key].pop() if len(down[key]) > 1 else down.pop(key)[0]
            notes.append(Sounded(on.due, message.due, on.pitch, on.velocity, on.channel))
        elif message.kind == 0xB0:
            pedals[message.channel] += 1 if message.data[2] else -1
            assert pedals[message.channel] in (0, 1)
    assert not down and not +pedals
    return sorted(note for note in notes if (note.channel == CLICKS) == clicks)


def accompaniment(score, moments, controls=(), **options):
    return sounded(duet(score, played(score, moments), controls, **options)["accompanist"])


def keys(notes):
    return [note.key for note in notes]


def keys_of(quarters):
    return [key_at(quarter + half) for quarter in quarters for half in (0, 0.5)]


def save_midi(path, *tracks):
    """Write (name, [(seconds, bytes)]) tracks at 120 quarters a minute."""
    file = mido.MidiFile(ticks_per_beat=500)
    for name, messages in tracks:
        track, last = file.add_track(name), 0
        track.append(mido.MetaMessage("set_tempo", tempo=500_000))
        for time_s, data in sorted(messages, key=lambda message: message[0]):
            track.append(mido.Message.from_bytes(data, time=round(1000 * time_s) - last))
            last = round(1000 * time_s)
    file.save(path)


def save_score(path, score):
    def track(part):
        notes = [note for note in score.notes if note.part == part]
        offs = [((n.quarter + n.duration_quarters) / 2, (0x80 | part, n.pitch, 0)) for n in notes]
        return f"Part {part + 1}", offs + [(n.quarter / 2, (0x90 | part, n.pitch, n.velocity)) for n in notes]

    save_midi(path, track(0), track(1))


def save_take(path, midi):
    save_midi(path, ("Take", [(message.time, message.data) for message in midi]))
