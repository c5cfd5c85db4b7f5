"""How much louder or softer than written the soloist is playing."""

import math
from bisect import bisect_right
from collections.abc import Sequence

from stream.following.onsets import SAME_QUARTER, group_chords
from stream.midi import Midi
from stream.score import Note
from stream.spectrum.level import Level

MEMORY_S = 0.8  # a phrase's swell is followed, and a single accent is not
USUAL_LEVEL_MEMORY_S = 40.0  # a microphone's gain is unknown, so level counts against its own average
ATTACK_S = 0.15  # a level this soon after the soloist's onset is that of their note
DB_PER_LOG_VELOCITY = 40 / math.log(10)  # on the usual synthesiser's curve
SYMPATHY = 0.8  # below 1, so that hearing itself cannot make the accompaniment ever louder
LIMIT = math.log(2.0)  # at most twice or half the written velocity
CHORD_NOTE_S = 0.03  # what each further note of a chord counts for


class Dynamics:
    """Scales written velocities by how the soloist's MIDI velocities, or levels, compare with theirs."""

    def __init__(self, solo: Sequence[Note]) -> None:
        chords = group_chords(solo)
        self._places = [chord[0].quarter for chord in chords]
        self._written = [math.log(max(note.velocity for note in chord)) for chord in chords]
        self.reset()

    def reset(self) -> None:
        self._excess, self._heard_s = 0.0, -math.inf  # the log of played over written velocity
        self._usual, self._usual_over_s = 0.0, 0.0  # the average level, and how much sound it rests on
        self._onset, self._onset_s = 0, -math.inf

    def reach(self, unfolded: float, at_s: float) -> None:
        """Note where the music is. Only the soloist's own onsets matter."""
        onset = max(bisect_right(self._places, unfolded + SAME_QUARTER) - 1, 0)
        if self._places and unfolded - self._places[onset] < SAME_QUARTER:
            self._onset, self._onset_s = onset, at_s

    def hear(self, event: Midi | Level) -> None:
        elapsed_s = min(max(event.time - self._heard_s, CHORD_NOTE_S), MEMORY_S)
        if isinstance(event, Midi):
            if not event.is_note_on:
                return
            excess = math.log(event.velocity) - self._written[self._onset]
        elif 0 < event.time - self._onset_s <= ATTACK_S:
            level = event.dbfs / DB_PER_LOG_VELOCITY - self._written[self._onset]
            self._usual_over_s = min(self._usual_over_s + elapsed_s, USUAL_LEVEL_MEMORY_S)
            self._usual += (level - self._usual) * elapsed_s / self._usual_over_s
            excess = level - self._usual
        else:
            return
        weight = 1.0 if self._heard_s == -math.inf else 1 - math.exp(-elapsed_s / MEMORY_S)
        self._excess += weight * (max(-LIMIT, min(excess, LIMIT)) - self._excess)
        self._heard_s = event.time

    def velocity(self, written: int) -> int:
        return max(1, min(127, round(written * math.exp(SYMPATHY * self._excess))))
