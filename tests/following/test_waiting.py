"""Nothing is said until the player begins, whatever else the room does."""

import numpy as np
import pytest

from stream.following import Follower
from tests.following.players import RATE_HZ, Key, follow, found, piece, play, span, struck

WAIT_S = 60
TIMES_S = np.arange(WAIT_S * RATE_HZ) / RATE_HZ


def silence(rng):
    return np.zeros(len(TIMES_S))


def hiss(rng):
    return rng.normal(0, 0.003, len(TIMES_S))


def rumble(rng):
    return np.convolve(hiss(rng), np.hanning(100) / 4, "same")


def hum(rng, mains_hz=50):
    return hiss(rng) / 30 + sum(0.003 / n * np.sin(2 * np.pi * n * mains_hz * TIMES_S) for n in range(1, 9))


def hum_at_60_hz(rng):
    return hum(rng, 60)


def clicks(rng):
    sound = hiss(rng) / 30
    sound[rng.integers(len(sound), size=60)] = rng.uniform(-0.5, 0.5, 60)
    return sound


def knocks(rng):
    """Return thuds on wood, each a few resonances that die within a tenth of a second."""
    sound, times_s = hiss(rng) / 30, TIMES_S[: RATE_HZ // 4]
    for start in rng.integers(len(sound) - len(times_s), size=30):
        ring = sum(np.sin(2 * np.pi * mode_hz * times_s) for mode_hz in rng.uniform(80, 900, 4))
        sound[start:][: len(times_s)] += 0.03 * (ring + rng.normal(size=len(ring))) * np.exp(-times_s / 0.015)
    return sound


@pytest.mark.parametrize("bass", [True, False], ids=["piano", "single line"])
@pytest.mark.parametrize("room", [silence, hiss, rumble, hum, hum_at_60_hz, clicks, knocks])
def test_a_minute_of_room_noise_is_waited_through(room, bass):
    score = piece(24, bass=bass)
    follower, noise, keys = Follower(score, RATE_HZ), room(np.random.default_rng(0)), play(score, span(1, 3))
    assert follower.push(noise) == []
    sound = struck(keys)
    positions = follower.push(sound + (0 if room in (clicks, knocks) else noise[: len(sound)]))
    assert found(positions, [key._replace(time_s=key.time_s + WAIT_S) for key in keys]) == 1


def test_a_stray_note_is_not_the_start(kind):
    score = piece(24)
    keys = play(score, span(1, 3), start_s=5.0)
    positions = follow(kind, score, [Key(1.0, 1.0, 71), *keys])
    assert positions[0].time >= 5 and found(positions, keys) >= 0.9


@pytest.mark.parametrize("room", [hiss, hum, clicks, knocks])
def test_the_place_is_kept_while_the_player_has_stopped(room):
    score = piece(24)
    follower = Follower(score, RATE_HZ)
    last = follower.push(struck(play(score, span(1, 4))))[-1]
    assert {p.quarter for p in follower.push(room(np.random.default_rng(0))[: 30 * RATE_HZ])} <= {
        last.quarter
    }
