"""Cues, MIDI clock and page turns, with the real follower."""

from itertools import pairwise

import pytest
from pytest import approx

from stream.accompaniment import Cue, Cues, MidiClock, PageTurner, Plan
from stream.engine import Control, Span
from stream.errors import StreamError
from tests.accompaniment.duet import duet, piece, played, steady

SCORE = piece()
REPEATED = piece(4, order=(0, 1, 0, 1, 2, 3))
TAKEN, SKIPPED = [*range(8), *range(16)], [*range(16)]


def sent(listener, moments, controls=(), **options):
    midi = played(listener.score, moments)
    return duet(listener.score, midi, controls, listeners={"out": listener}, **options)["out"]


def cues(score, *measures, **options):
    return Cues(score, [Cue(measure, 2, osc="/cue", arguments=(measure,)) for measure in measures], **options)


def numbers(messages):
    return [message.arguments[0] for message in messages]


def test_cues_fire_on_their_beats_with_channels_from_one():
    listed = [Cue(3, 2.5, midi="Program_Change channel=2 program=5"), Cue(1, midi="note_on note=9")]
    out = sent(Cues(SCORE, listed), steady(range(32)))
    assert [(round(m.due, 2), m.data) for m in out] == [(0.5, b"\x90\x09\x40"), (5.25, b"\xc1\x05")]


@pytest.mark.parametrize("rule", ["last", "all", "none"])
@pytest.mark.parametrize(("quarters", "fired"), [(TAKEN, [1, 2, 1, 2, 3]), (SKIPPED, [1, 2, 3])])
def test_cues_fire_once_on_each_pass_that_is_played(quarters, fired, rule):
    assert numbers(sent(cues(REPEATED, 1, 2, 3, skipped=rule), steady(quarters))) == fired


def test_an_ending_that_is_left_out_fires_nothing():
    score = piece(4, order=(0, 1, 0, 2, 3))
    assert numbers(sent(cues(score, 1, 2, 3, skipped="all"), steady([*range(4), *range(8, 16)]))) == [1, 3]


@pytest.mark.parametrize(
    ("rule", "fired"), [("last", [1, 5, 5, 8]), ("all", [1, 4, 5, 5, 8]), ("none", [1, 8])]
)
def test_each_rule_for_skipped_cues(rule, fired):
    moments = steady(range(8)) + steady(range(24, 32), 7.0)
    assert numbers(sent(cues(SCORE, 1, 4, 5, 5, 8, skipped=rule), moments)) == fired
    no_interlude = steady([*range(8), *range(24, 32)])
    assert numbers(sent(cues(piece(rests=range(3, 7)), 1, 4, 5, 5, 8, skipped=rule), no_interlude)) == fired


def test_going_back_arms_cues_again():
    moments = steady(range(16)) + steady(range(4, 16), 12.0)
    assert numbers(sent(cues(SCORE, 1, 3), moments)) == [1, 3, 3]


def test_the_cue_command_fires_the_next_early_and_in_its_stead():
    presses = [Control(time_s, "cue") for time_s in (0.1, 2.0, 2.1, 20.0)]
    out = sent(cues(SCORE, 1, 3, 3, 4, 6), steady(range(32)), presses)
    assert numbers(out) == [1, 3, 3, 4, 6] and [m.due for m in out] == approx([0.1, 2, 2, 2.1, 11], abs=0.02)


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        ([], "one or more"),
        ([Cue(1, midi="start"), Cue(2, osc="/a")], "all MIDI or all OSC"),
        ([Cue(1)], "either"),
        ([Cue(1, midi="note_on channel=0")], "1 to 16"),
        ([Cue(1, midi="")], "no MIDI message"),
        ([Cue(1, osc="cue")], "address"),
        ([Cue(9, osc="/a")], "no measure 9"),
        ([Cue(1, 5, osc="/a")], "no beat 5"),
    ],
)
def test_a_wrong_cue_is_named(listed, words):
    with pytest.raises(StreamError, match=words):
        Cues(SCORE, listed)


def sequenced(messages):
    """Act as a sequencer, and return when it played each quarter of its song."""
    running, tick, quarters = False, None, []
    assert all(a.due <= b.due for a, b in pairwise(messages))
    for message in messages:
        status = message.data[0]
        assert running == (status in (0xF8, 0xFC))
        if status == 0xF2:
            tick = 6 * (message.data[1] + 128 * message.data[2])
        elif status == 0xF8:
            quarters += [(round(message.due, 1), tick // 24)] * (tick % 24 == 0)
            tick += 1
        running = status in (0xFB, 0xF8)
    assert not running
    return quarters


def test_the_clock_gives_24_ticks_a_quarter_at_the_players_tempo():
    moments = steady(range(32), 0.5, 0.6)
    out = sent(MidiClock(SCORE), moments)
    assert sum(message.data == b"\xf8" for message in out) == 24 * 32
    assert sequenced(out) == [(round(time_s, 1), quarter) for time_s, quarter in moments]


@pytest.mark.parametrize("landing", [4, 24])
def test_the_song_position_follows_a_jump(landing):
    after = steady(range(landing, 32), 12.0)
    assert sequenced(sent(MidiClock(SCORE), steady(range(16)) + after))[-6:] == after[-6:]


def test_the_song_has_its_repeats_written_out():
    assert [q for _, q in sequenced(sent(MidiClock(REPEATED), steady(SKIPPED)))] == [
        *range(8),
        *range(16, 24),
    ]


def test_the_song_position_goes_round_a_loop():
    moments = steady([*range(8, 16)] * 3)
    assert sequenced(sent(MidiClock(SCORE, loop=[3, 4]), moments, loop=[3, 4]))[:24] == moments


def test_the_sequencer_is_stopped_when_the_run_ends():
    clock = MidiClock(SCORE)
    clock.reset()
    clock.process(Span(0, 0.2), [Plan(0.0, "jump", 0.0, 0.0, 0.5, 4.0, 0.1)])
    assert [(message.data, message.due) for message in clock.flush(0.2)] == [(b"\xfc", 0.2)]


def test_pages_turn_ahead_and_back_for_a_repeat():
    out = sent(PageTurner(REPEATED, [1, 2, 4], ahead_quarters=2), steady(TAKEN))
    assert numbers(out) == [1, 2, 1, 2, 3]
    assert [message.due for message in out] == approx([0.5, 1.5, 3.5, 5.5, 9.5], abs=0.02)


def test_the_page_is_put_right_when_a_repeat_is_skipped():
    out = sent(PageTurner(REPEATED, [1, 2, 4], ahead_quarters=2, channel=3), steady(SKIPPED))
    assert [message.data for message in out] == [bytes((0xC2, page)) for page in (0, 1, 0, 1, 2)]


def test_a_goto_shows_its_page_before_the_player_begins():
    out = sent(PageTurner(SCORE, [1, 3, 7]), [], [Control(1.0, "goto", 6)])
    assert [(message.time, *message.arguments) for message in out] == [(1.0, 2)]
