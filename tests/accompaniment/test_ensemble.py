"""When the accompaniment plays, with the real follower listening to MIDI."""

import math
import random
from dataclasses import replace
from itertools import pairwise

import pytest
from pytest import approx

from stream.accompaniment import Accompanist, Conductor
from stream.engine import Control, Span
from stream.midi import Midi
from stream.score import Measure, Note, Score
from tests.accompaniment.duet import (
    SOLO,
    accompaniment,
    duet,
    heard,
    key_at,
    keys,
    keys_of,
    piece,
    played,
    sounded,
    steady,
    timed,
)

SCORE = piece()
INTRODUCED = piece(rests=(1, 2))


def onsets_s(notes):
    return [note.on_s for note in notes]


def has_no_burst(notes):
    return all(third.on_s - first.on_s > 0.2 for first, third in zip(notes, notes[2:], strict=False))


def test_under_rubato_each_note_comes_once_on_and_between_the_soloists():
    moments = timed(range(32), [0.6 + 0.12 * math.sin(step / 4) for step in range(32)])
    notes, solo_s = accompaniment(SCORE, moments), [time_s for time_s, _ in moments]
    assert keys(notes) == keys_of(range(32))
    assert onsets_s(notes[::2]) == approx(solo_s, abs=0.02)
    assert onsets_s(notes[3:-1:2]) == approx([(a + b) / 2 for a, b in pairwise(solo_s[1:])], abs=0.04)


def test_one_hand_accompanies_the_other():
    hands = Score.from_notes([Note(n.quarter, 0.5, n.pitch, staff=n.part + 1) for n in SCORE.notes], "", 120)
    out = duet(hands, played(SCORE, steady(range(32))), solo="right")
    assert keys(sounded(out["accompanist"])) == keys_of(range(32))


def test_a_note_that_the_soloist_leaves_out_is_still_accompanied():
    moments = [moment for moment in steady(range(32)) if moment[1] != 20]
    assert keys(accompaniment(SCORE, moments)) == keys_of(range(32))


def test_a_note_that_it_played_alone_before_a_stop_is_played_again_with_the_soloist():
    conductor, accompanist = Conductor(SCORE, SOLO), Accompanist(SCORE, SOLO)
    conductor.reset(), accompanist.reset()
    plans = conductor.process(Span(0, 60), heard(steady(range(12)) + steady(range(12, 32), 20.0)), [])
    notes = sounded(accompanist.process(Span(0, 60), plans))
    assert keys(notes) == keys_of([*range(13), *range(12, 32)])
    assert onsets_s(notes[26:30]) == approx([20.0, 20.25, 20.5, 20.75])


def test_nothing_plays_before_a_soloist_who_begins():
    assert duet(SCORE, [])["accompanist"] == []


def test_an_introduction_is_counted_in_and_waits_for_the_entry():
    out = duet(INTRODUCED, [])["accompanist"]
    clicks, notes = sounded(out, clicks=True), sounded(out)
    assert keys(clicks) == [76, 77, 77, 77] and keys(notes) == keys_of(range(8))
    assert [s - notes[0].on_s for s in onsets_s(clicks)] == approx([-2, -1.5, -1, -0.5])
    assert notes[-1].on_s - notes[0].on_s == approx(3.75)


@pytest.mark.parametrize(
    ("pickup_quarters", "count_in", "ahead_quarters", "accents"),
    [
        (1, None, [3, 2, 1], [0]),
        (0.5, None, [3.5, 2.5, 1.5, 0.5], [0]),
        (3, None, [5, 4, 3, 2, 1], [0, 4]),
        (1, 4, [4, 3, 2, 1], [1]),
        (1, 0, [], []),
    ],
)
def test_the_count_in_leads_up_to_a_pickup(pickup_quarters, count_in, ahead_quarters, accents):
    score = Score.from_notes([Note(0, 0.5, 40, part=1), Note(pickup_quarters, 4, 72)], tempo_qpm=60)
    measures = Measure(0, 0, pickup_quarters, first_beat=5 - pickup_quarters), Measure(1, pickup_quarters, 4)
    out = duet(replace(score, measures=measures, order=()), [], count_in=count_in)["accompanist"]
    clicks, (pickup,) = sounded(out, clicks=True), sounded(out)
    assert [pickup.on_s - click.on_s for click in clicks] == approx(ahead_quarters)
    assert [index for index, click in enumerate(clicks) if click.key == 76] == accents


@pytest.mark.parametrize("start_s", [0.0, 1.7, 2.8, 3.6])
def test_a_soloist_who_will_not_wait_cuts_the_count_in_and_introduction_short(start_s):
    out = duet(INTRODUCED, played(INTRODUCED, steady(range(8, 32), start_s)))["accompanist"]
    assert all(click.on_s < start_s for click in sounded(out, clicks=True))
    assert keys(note for note in sounded(out) if note.on_s >= start_s) == keys_of(range(8, 32))


def test_an_interlude_keeps_its_tempo_mark_and_a_postlude_is_played_out():
    score = piece(rests=(3, 4, 7, 8), tempo_marks=((0, 120), (12, 60), (16, 120)))
    notes = accompaniment(score, steady(range(8)) + steady(range(16, 24), 10.5))
    assert keys(notes) == keys_of(range(32))
    gaps_s = [0.25] * 24 + [0.5] * 8 + [0.25] * 31
    assert [b - a for a, b in pairwise(onsets_s(notes))] == approx(gaps_s, abs=0.02)


def test_leaving_out_an_interlude_does_not_rush_what_follows():
    notes = accompaniment(piece(rests=(3, 4, 5)), steady([*range(8), *range(20, 32)]))
    assert keys(notes[-22:]) == keys_of(range(21, 32))
    assert onsets_s(notes[-22:]) == approx([5.0 + eighth / 4 for eighth in range(22)], abs=0.02)


def test_a_missed_entry_is_waited_for_in_silence():
    notes = accompaniment(piece(12, rests=range(3, 11)), steady(range(8)), tail_s=60)
    assert keys(notes) == keys_of(range(40)) and notes[-1].off_s - notes[-1].on_s < 2


def test_a_fermata_lasts_as_long_as_the_soloist_holds_it():
    notes = accompaniment(piece(fermatas=(16.0,)), steady(range(16)) + steady(range(16, 32), 13.0))
    assert keys(notes) == keys_of(range(32))
    assert (notes[31].off_s, notes[32].on_s, notes[33].on_s) == approx((13.0, 13.0, 13.25), abs=0.02)


def test_a_fermata_in_the_soloists_rest_is_held_and_left():
    notes = accompaniment(piece(rests=range(3, 9), fermatas=(16.0,)), steady(range(8)))
    assert keys(notes) == keys_of(range(32))
    assert 0.6 < notes[32].on_s - notes[31].on_s < 1.5 and notes[31].off_s == approx(notes[32].on_s)


def test_it_falls_silent_when_the_soloist_stops_and_goes_on_with_them():
    notes = accompaniment(SCORE, steady(range(12)) + steady(range(12, 32), 20.0))
    assert not [note for note in notes if note.off_s > 9.5 and note.on_s < 20.0]
    assert keys(note for note in notes if note.on_s >= 20.5) == keys_of(range(13, 32))


@pytest.mark.parametrize("pause_s", [0.0, 1.0, 5.0])
@pytest.mark.parametrize("landing", [4, 12, 24])
def test_it_rejoins_after_a_jump_with_no_burst(landing, pause_s):
    again_s = 8.5 + pause_s
    notes = accompaniment(SCORE, steady(range(16)) + steady(range(landing, 32), again_s))
    rejoined = [note for note in notes if note.on_s > again_s + 2.49]
    assert keys(rejoined) == keys_of(range(landing + 5, 32)) and has_no_burst(notes)


@pytest.mark.parametrize("concert", [False, True])
@pytest.mark.parametrize("quarters", [[*range(8), *range(16)], [*range(16)]], ids=["taken", "skipped"])
def test_a_repeat_is_the_soloists_choice(quarters, concert):
    gaps_s = [0.5] * 7 + [0.8] + [0.5] * 16  # they take a breath at the sign
    notes = accompaniment(piece(4, order=(0, 1, 0, 1, 2, 3)), timed(quarters, gaps_s), concert=concert)
    assert keys(notes) == keys_of(quarters)


def test_a_loop_goes_round():
    quarters = [*range(8, 16)] * 5
    assert keys(accompaniment(SCORE, steady(quarters), loop=[3, 4]))[:80] == keys_of(quarters)


def test_it_starts_where_it_is_told():
    assert keys(accompaniment(SCORE, steady(range(16, 32)), start=5)) == keys_of(range(16, 32))
    assert keys(accompaniment(piece(rests=(5,)), [], start=5)) == keys_of(range(16, 20))


@pytest.mark.parametrize("seed", range(4))
def test_in_wait_mode_it_meets_every_note_of_slow_uneven_practice(seed):
    chance = random.Random(seed)
    moments = timed(range(32), [chance.choice([0.8, 1.2, 2.0, 3.0, 7.0]) for _ in range(32)])
    out = duet(SCORE, played(SCORE, moments), wait=True)
    notes = sounded(out["accompanist"])
    followed = {(position.time, position.quarter) for position in out["follower"]} & {*moments}
    assert len(followed) == 32
    for time_s, quarter in followed:
        shared = [note for note in notes if note.key == key_at(quarter) and abs(note.on_s - time_s) < 8]
        assert onsets_s(shared) == approx([time_s], abs=0.02)
    assert len(notes) <= 64


def test_a_pause_is_silent_and_a_start_goes_on():
    notes = accompaniment(SCORE, steady(range(32)), [Control(4.5, "pause"), Control(8.4, "start")])
    assert keys(note for note in notes if note.on_s < 4.49) == keys_of(range(8))
    assert not [note for note in notes if note.off_s > 4.5 and note.on_s < 8.4]
    assert keys(notes[-24:]) == keys_of(range(20, 32))


def test_a_goto_into_an_interlude_counts_it_in():
    score = piece(rests=(6,))
    out = duet(score, played(score, steady(range(8))), [Control(4.4, "goto", 6)])["accompanist"]
    assert keys(sounded(out)) == keys_of([*range(8), *range(20, 24)])
    assert len(sounded(out, clicks=True)) == 4


def test_a_stray_key_does_not_end_an_interlude():
    score = piece(rests=(3, 4, 5, 6))
    moments = steady(range(32))
    midi = sorted([*played(score, moments), Midi.note_on(6.1, 100)], key=lambda message: message.time)
    assert keys(sounded(duet(score, midi)["accompanist"])) == keys_of(range(32))
