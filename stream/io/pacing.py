"""Keeps sound a steady time ahead of a card whose crystal is not the graph's."""

import math

import numpy as np

from stream.engine import FrameBlock

SMOOTHING_S = 0.5  # the card takes a period at a time, so only the mean lead says anything
TOLERANCE_S = 0.001  # within this, samples pass untouched
SLIP_RATE = 0.002  # the most by which time is stretched: 3.5 cents, and four times the worst drift
LEAP_S = 0.02  # a lead this much too long, after the card has stalled, is cut and not worked off
FADE_S = 0.003


class Pacer:
    """Fits blocks so that each sample waits `buffer_s` between its time and the card's taking it.

    A block's `lead` is what that wait would be for its last sample, if it were queued as it is.
    """

    def __init__(self, rate_hz: int, buffer_s: float) -> None:
        self._rate_hz, self._buffer_s = rate_hz, buffer_s
        self._excess_s = 0.0  # of the mean lead over `buffer_s`
        self._may_slip = 0.0  # frames
        self._to_cut = 0

    def resume(self, block: FrameBlock, lead_s: float) -> FrameBlock:
        """Return what to start an empty queue with: silence first or, if it is late, only the block's end."""
        self._excess_s, self._to_cut = 0.0, 0
        wait = round((self._buffer_s - lead_s) * self._rate_hz)
        silence = np.zeros((max(0, wait), block.shape[1]), np.float32)
        return np.concatenate([silence, self._fade_in(block[max(0, -wait) :])])

    def fit(self, block: FrameBlock, lead_s: float) -> FrameBlock:
        """Return the block, made a little longer or shorter if the lead has drifted."""
        if self._to_cut:
            cut = min(self._to_cut, len(block) - 1)
            self._to_cut -= cut
            return self._fade_in(block[cut:])
        weight = -math.expm1(-len(block) / self._rate_hz / SMOOTHING_S)
        self._excess_s += weight * (lead_s - self._buffer_s - self._excess_s)
        if self._excess_s > LEAP_S:
            self._excess_s, self._to_cut = 0.0, max(0, round((lead_s - self._buffer_s) * self._rate_hz))
            return block * _ramp(len(block))[::-1]
        return self._slip(block) if abs(self._excess_s) > TOLERANCE_S else block

    def fade_out(self, last: FrameBlock) -> FrameBlock:
        """Return a way from the last frame to silence."""
        return last * _ramp(round(FADE_S * self._rate_hz))[::-1]

    def _slip(self, block: FrameBlock) -> FrameBlock:
        slips, self._may_slip = divmod(self._may_slip + SLIP_RATE * len(block), 1)
        if not slips or len(block) < 2:
            return block
        more = -int(math.copysign(slips, self._excess_s))
        self._excess_s += more / self._rate_hz
        places, known = np.linspace(0, len(block) - 1, len(block) + more), np.arange(len(block))
        return np.stack([np.interp(places, known, channel) for channel in block.T], 1, dtype=np.float32)

    def _fade_in(self, block: FrameBlock) -> FrameBlock:
        faded, frames = block.copy(), min(len(block), round(FADE_S * self._rate_hz))
        faded[:frames] *= _ramp(frames)
        return faded


def _ramp(frames: int) -> FrameBlock:
    return np.linspace(0, 1, frames, endpoint=False, dtype=np.float32).reshape(-1, 1)
