"""How the accompaniment plays: loudness, instruments, touch, and never a hanging note."""

import random
from dataclasses import replace

import pytest
from pytest import approx

from stream.accompaniment import Accompanist, Conductor
from stream.engine import Control, Span
from stream.errors import StreamError
from stream.score import Note, Part, Pedal, Score
from tests.accompaniment.duet import (
    SOLO,
    accompaniment,
    duet,
    heard,
    keys,
    keys_of,
    piece,
    played,
    sounded,
    steady,
)

SCORE = piece(4)
MOMENTS = steady(range(16))
TUNE = SCORE.select(SOLO).notes


def perform(*notes, moments=MOMENTS, options=None, **fields):
    score = replace(Score.from_notes([*TUNE, *notes], tempo_qpm=120), **fields)
    return duet(score, played(score, moments), **options or {})["accompanist"]


def test_it_is_as_loud_as_the_soloist():
    midi = played(SCORE, MOMENTS, velocity=lambda quarter: 40 if quarter < 8 else 110)
    velocities = [note.velocity for note in sounded(duet(SCORE, midi)["accompanist"])]
    assert all(40 <= velocity < 50 for velocity in velocities[:16]) and 90 < velocities[-1] <= 110
    assert velocities == sorted(velocities)


def test_written_dynamics_that_the_soloist_keeps_are_not_applied_twice():
    def written(quarter):
        return 110 if quarter % 8 < 4 else 35

    notes = [Note(n.quarter, 0.5, n.pitch, n.part, velocity=written(n.quarter)) for n in SCORE.notes]
    score = Score.from_notes(notes, tempo_qpm=120)
    out = sounded(duet(score, played(score, MOMENTS, written))["accompanist"])
    assert [note.velocity for note in out] == [written(eighth / 2) for eighth in range(32)]


def test_parts_keep_their_instruments_and_channels_unless_they_clash():
    parts = (
        Part(SOLO, "S"),
        Part("Cello", "C", 1, 42, 3),
        Part("Horn", "H", 1, 60, 3),
        Part("Harp", "A", 1, 46),
    )
    notes = [Note(0, 1, 40 + part, part) for part in (1, 2, 3)]
    out = perform(*notes, parts=parts, percussion=(Note(1, 1, 38, 3),))
    programs = {message.channel: message.data[1] for message in out[:3] if message.kind == 0xC0}
    assert {note.key: programs[note.channel] for note in sounded(out)} == {41: 42, 42: 60, 43: 46}
    assert sounded(out)[0].channel == 3 and keys(sounded(out, clicks=True)) == [38]
    assert {note.channel for note in sounded(perform(*notes, parts=parts, options={"channel": 5}))} == {5}


def test_staccato_is_short_and_a_unison_is_one_key():
    notes = sounded(perform(Note(4, 1, 40, 1, gate=0.5), Note(6, 1, 41, 1), Note(6, 2, 41, 1)))
    assert [(note.key, round(note.off_s - note.on_s, 2)) for note in notes] == [(40, 0.25), (41, 1.0)]


def test_the_pedal_changes_just_after_each_chord():
    out = perform(Note(4, 1, 40, 1), Note(8, 1, 41, 1), pedals=(Pedal(1, 4, 8), Pedal(1, 8, 12)))
    pedal = [(message.due, message.data[2]) for message in out if message.kind == 0xB0]
    assert [value for _, value in pedal] == [127, 0, 127, 0]
    assert 2.5 < pedal[0][0] < 2.6 and pedal[1][0] <= 4.5 < pedal[2][0] < 4.6


def test_grace_notes_come_before_the_beat_in_written_order():
    notes = sounded(perform(Note(4, 0, 45, 1, grace=True), Note(4, 0, 41, 1, grace=True), Note(4, 1, 43, 1)))
    assert keys(notes) == [45, 41, 43]
    assert 2.3 < notes[0].on_s < notes[1].on_s < notes[1].off_s < notes[2].on_s == approx(2.5)


def test_an_introduction_can_open_with_a_grace_note():
    score = piece(2, rests=(1,), extra=[Note(0, 0, 66, 1, grace=True)])
    assert keys(accompaniment(score, [])) == [66, *keys_of(range(4))]


def test_transposing_moves_both_players_and_not_the_drums():
    score = piece(4, percussion=(Note(1, 1, 38, 1),))
    out = duet(score, played(score, MOMENTS, transpose=-3), transpose=-3)["accompanist"]
    assert keys(sounded(out)) == [key - 3 for key in keys_of(range(16))]
    assert keys(sounded(out, clicks=True)) == [38]


def test_with_latency_notes_are_decided_that_much_sooner():
    out = duet(SCORE, played(SCORE, MOMENTS), latency_s=0.1)["accompanist"]
    ons = [message for message in out if message.is_note_on][16:]
    assert [message.due for message in ons[1::2]] == approx([4.75 + beat / 2 for beat in range(8)], abs=0.03)
    assert all(message.due - message.time >= 0.1 for message in ons[1::2])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Accompanist(SCORE, SOLO, channel=17), "1 to 16"),
        (lambda: Accompanist(SCORE, [SOLO, "Part 2"]), "nothing is left"),
        (lambda: Conductor(SCORE, SOLO, latency_s=float("nan")), "latency"),
        (lambda: Conductor(SCORE, SOLO, count_in=-1), "count-in"),
        (lambda: Conductor(SCORE, SOLO, start=1, loop=[2, 3]), "outside"),
    ],
)
def test_a_wrong_setting_is_named(make, words):
    with pytest.raises(StreamError, match=words):
        make()


def tangled_score(chance):
    def note():
        grace = chance.random() < 0.1
        length = 0 if grace else chance.choice([1 / 3, 0.5, 1, 6])
        place, pitch, part = chance.randrange(180) / 6, chance.randrange(40, 44), chance.choice([1, 2])
        return Note(place, length, pitch, part, grace=grace, fermata=length == 6, gate=chance.uniform(0.2, 1))

    pedals = sorted((Pedal(chance.choice([1, 2]), q, q + 3) for q in range(0, 30, 2)), key=lambda p: p[1])
    notes = [note() for _ in range(60)]
    return piece(rests=(1, 5), order=(0, 1, 0, 1, *range(2, 8)), extra=notes, pedals=tuple(pedals))


@pytest.mark.parametrize("seed", range(60))
def test_whatever_arrives_no_key_or_pedal_hangs_or_comes_up_before_it_is_down(seed):
    chance = random.Random(seed)
    score, positions, controls, time_s, quarter = tangled_score(chance), [], [], 0.0, 4
    for _ in range(150):
        time_s += chance.choice([0.0, 0.004, 0.1, 0.5, 0.5, 0.5, 4.0])
        quarter = (quarter + chance.choice([1, 1, 1, 1, 0, -1, 3, 17])) % 40
        positions += heard([(time_s, quarter)], chance.choice([0.1, 0.5, 1.0, 1.0, 1.0]))
        if chance.random() < 0.2:
            action = chance.choice(["start", "start", "start", "pause", "panic", "cue", "goto"])
            controls.append(Control(time_s, action, chance.randint(1, 8)))
    conductor = Conductor(score, SOLO, latency_s=chance.choice([0, 0.3]), wait=seed % 4 == 0)
    accompanist = Accompanist(score, SOLO, channel=chance.choice([None, 1]))
    conductor.reset(), accompanist.reset()
    interrupted = seed % 2
    span = Span(0.0, time_s + (0 if interrupted else 600))
    out = accompanist.process(span, conductor.process(span, positions, controls), [])
    assert sounded(out + (accompanist.flush(span.end_s) if interrupted else []))
