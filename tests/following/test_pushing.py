import mido
import numpy as np
import pytest

from stream.engine import Control
from stream.errors import StreamError
from stream.following import Follower
from tests.following.players import RATE_HZ, follow, found, hear, messages, piece, play, struck

SCORE = piece(4)
KEYS = play(SCORE)


@pytest.mark.parametrize("spell", [bytes, list, bytearray, mido.Message.from_bytes])
def test_midi_may_be_spelt_in_any_way(spell):
    follower = Follower(SCORE)
    pushed = [follower.push(spell(message.data), message.time) for message in messages(KEYS)]
    assert [position for positions in pushed for position in positions] == follow("midi", SCORE, KEYS)


@pytest.mark.parametrize(
    "other",
    [
        mido.MetaMessage("set_tempo"),
        mido.Message("clock"),
        mido.Message("sysex"),
        b"\xc0\x05",
        b"\x90\x45\x00",
    ],
)
def test_other_messages_are_passed_over(other):
    assert Follower(SCORE).push(other, 1.0) == []


@pytest.mark.parametrize(
    "data", [b"", b"\x90\x3c", b"\x3c\x40", b"\x90\xff\x40", b"\x90\x3c\x40\x40\x40", 60, "C4"]
)
def test_a_broken_message_is_refused_and_does_no_harm(data):
    follower = Follower(SCORE)
    with pytest.raises(StreamError, match="one whole MIDI message"):
        follower.push(data, 0.1)
    assert follower.push(messages(KEYS)) == follow("midi", SCORE, KEYS)


def test_blocks_may_be_of_any_length_and_reset_starts_afresh():
    follower, sound = Follower(SCORE, RATE_HZ), struck(KEYS)
    follower.push(sound[: 3 * RATE_HZ])
    follower.reset()
    blocks = np.split(sound, np.sort(np.random.default_rng(0).integers(len(sound), size=300)))
    assert [position for block in [[], *blocks] for position in follower.push(block)] == hear(SCORE, sound)


@pytest.mark.parametrize(("dtype", "full_scale"), [(np.float32, 1), (np.int16, 2**15), (np.int32, 2**31)])
def test_samples_may_be_floats_or_integers(dtype, full_scale):
    assert found(hear(SCORE, (struck(KEYS) * full_scale).astype(dtype)), KEYS) == 1


def test_stereo_is_heard_from_either_side():
    sound = struck(KEYS)
    assert found(hear(SCORE, np.array([0 * sound, sound]).T, channels=2), KEYS) == 1


@pytest.mark.parametrize("time_s", [0.0, 99.0])
def test_with_audio_a_control_acts_at_once(time_s):
    follower, sound = Follower(SCORE, RATE_HZ), struck(KEYS)
    assert follower.push(sound[:RATE_HZ])
    follower.push(Control(time_s, "pause"))
    assert follower.push(sound[RATE_HZ:]) == []


@pytest.mark.parametrize(
    ("rate_hz", "arguments", "words"),
    [
        (None, [np.zeros(512)], "rate_hz"),
        (None, [mido.Message("note_on")], "time_s"),
        (None, [b"\x90\x3c\x40", -1.0], "cannot move"),
        (None, [b"\x90\x3c\x40", np.nan], "cannot move"),
        (RATE_HZ, [np.zeros((512, 2))], "shape"),
        (RATE_HZ, [mido.Message("note_on"), 0.0], "array of numbers"),
    ],
)
def test_a_mistake_is_named(rate_hz, arguments, words):
    with pytest.raises(StreamError, match=words):
        Follower(SCORE, rate_hz).push(*arguments)


def test_a_rate_may_be_a_float_as_sounddevice_gives_it():
    assert found(hear(SCORE, struck(KEYS), float(RATE_HZ)), KEYS) == 1
