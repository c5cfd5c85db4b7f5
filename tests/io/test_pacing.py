"""The pacer, against a made-up card."""

import numpy as np
import pytest

from stream.io.pacing import Pacer

RATE_HZ, BUFFER_S, BLOCK, PERIOD = 8000, 0.04, 40, 85


def play(drift, seconds, stall_s=0.0):
    """Return all that was queued, the lead after each block, and the least that the card left queued."""
    pacer, chance = Pacer(RATE_HZ, BUFFER_S), np.random.default_rng(0)
    tone = np.sin(np.arange(seconds * RATE_HZ) / 20).astype(np.float32).reshape(-1, BLOCK, 1)
    queued, leads_s, level, least, card_s = [], [], 0, RATE_HZ, BLOCK / RATE_HZ
    for number, block in enumerate(tone, 1):
        late_s = chance.uniform(0, 0.004)
        while card_s < number * BLOCK / RATE_HZ + late_s and queued:
            level -= PERIOD
            least, card_s = min(least, level), card_s + PERIOD / RATE_HZ / (1 + drift)
        card_s += stall_s * (number == 400)
        leads_s.append(late_s + (level + BLOCK) / RATE_HZ)
        queued.append((pacer.fit if queued else pacer.resume)(block, leads_s[-1]))
        level += len(queued[-1])
    return np.concatenate(queued)[:, 0], np.array(leads_s), least


@pytest.mark.parametrize("drift", [-500e-6, 0.0, 500e-6])
def test_drift_neither_starves_the_card_nor_adds_latency_nor_clicks(drift):
    samples, leads_s, least = play(drift, seconds=200)
    assert least > 0 and leads_s[-1000:].mean() == pytest.approx(BUFFER_S, abs=0.002)
    assert abs(np.diff(samples)).max() < 0.07


def test_latency_comes_back_soon_after_the_card_stalls():
    _, leads_s, least = play(0.0, seconds=5, stall_s=0.3)
    assert least > 0 and leads_s[-200:].mean() == pytest.approx(BUFFER_S, abs=0.006)


def test_what_is_too_late_is_left_out():
    assert len(Pacer(RATE_HZ, BUFFER_S).resume(np.ones((800, 1), np.float32), lead_s=0.1)) == 320
