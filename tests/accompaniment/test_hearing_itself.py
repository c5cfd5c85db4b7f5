"""Closed loops: what is played comes back through the input."""

from collections import deque

import numpy as np
import pytest

from stream.accompaniment import add_accompanist
from stream.engine import Audio, Engine, Graph, Input
from stream.midi import Midi
from stream.score import Note
from stream.synth import Synthesiser, render
from tests.accompaniment.duet import SOLO, keys, keys_of, piece, played, sounded, steady, tune

RATE_HZ, BLOCK = 16_000, 160


def with_tune_in(rests, first_quoted):
    """A piece whose accompaniment plays the solo's own tune in the solo's rests."""
    start, pitches = 4 * (rests[0] - 1), tune(32)[first_quoted:]
    return piece(rests=rests, extra=[Note(start + q, 1, pitches[q], 1) for q in range(4 * len(rests))])


def through_speakers(score, midi, end_s, latency_s=0.04):
    graph = Graph()
    name = add_accompanist(graph, graph.add("in", Input(Audio(RATE_HZ))), score, SOLO, latency_s=latency_s)
    graph.add("speakers", Synthesiser(RATE_HZ, latency_s), name)
    engine, out = Engine(graph), []
    room = deque(np.zeros((round(latency_s * RATE_HZ / BLOCK), BLOCK), np.float32))
    for block in render(midi, RATE_HZ, end_s)[: int(end_s * RATE_HZ)].reshape(-1, BLOCK):
        blocks = engine.push({"in": block + 0.5 * room.popleft()})
        room.append(blocks["speakers"][:, 0])
        out += blocks[name]
    return sounded(out)


def through_keyboard(score, midi, end_s):
    graph = Graph()
    name = add_accompanist(graph, graph.add("in", Input(Midi)), score, SOLO)
    engine, out, coming = Engine(graph), [], list(midi)
    for until_s in np.arange(1, end_s * 200) / 200:
        block = sorted((message for message in coming if message.time <= until_s), key=lambda m: m.time)
        sent = engine.push({"in": block}, until_s=float(until_s))[name]
        coming = [m for m in coming if m.time > until_s] + [Midi(m.due + 0.006, m.data) for m in sent]
        out += sent
    return sounded(out)


def low(notes):
    return [note for note in notes if note.key < 67]


@pytest.mark.parametrize("loop", [through_speakers, through_keyboard])
@pytest.mark.parametrize("quoted", [0, 20], ids=["the last phrase", "the next phrase"])
def test_the_tune_in_an_interlude_is_not_taken_for_the_soloist(loop, quoted):
    score = with_tune_in((3, 4, 5), quoted)
    notes = low(loop(score, played(score, steady(range(32))), 20))
    assert keys(notes) == keys_of(range(32))
    assert [note.on_s for note in notes] == pytest.approx([0.5 + n / 4 for n in range(64)], abs=0.2)


@pytest.mark.parametrize("loop", [through_speakers, through_keyboard])
def test_it_does_not_run_on_when_the_soloist_stops(loop):
    doubled = piece(extra=[Note(quarter, 1, pitch - 12, 1) for quarter, pitch in enumerate(tune(32))])
    assert 5.0 < loop(doubled, played(doubled, steady(range(10))), 12)[-1].on_s < 7.0


@pytest.mark.parametrize("loop", [through_speakers, through_keyboard])
def test_its_count_in_and_introduction_are_not_taken_for_the_entry(loop):
    assert keys(low(loop(with_tune_in((1, 2), 8), [], 12))) == keys_of(range(8))


def test_it_follows_the_loudness_of_sound():
    score = piece()
    midi = played(score, steady(range(32)), lambda quarter: 100 if 12 <= quarter < 22 else 55)
    notes = through_speakers(score, midi, 20)
    soft, loud, soft_again = (np.mean([n.velocity for n in notes[at : at + 6]]) for at in (16, 38, 58))
    assert loud > 1.1 * soft and loud > 1.1 * soft_again and 55 < soft < 90
