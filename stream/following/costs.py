"""Every tuning constant of the follower. A cost is a negative log likelihood, in nats."""

from typing import NamedTuple

MEASURE_START_APPEAL = 2.0
SECTION_START_APPEAL = 8.0


class PathCosts(NamedTuple):
    slack_s: float = 0.02
    spread: float = 0.085
    fermata_spread: float = 2.5
    rhythm_weight: float = 1.25
    overdue_weight: float = 1.2
    tempo_doubt: float = 0.4
    landing_doubt: float = 0.05
    tempo_drift: float = 0.0035
    tempo_drift_per_s: float = 0.0045
    outlier: float = 1.0
    step: float = -2.4
    skipped_onset: float = 2.8
    skipped_note: float = 0.75
    choice: float = 1.5
    leaving: float = 5.0
    stumbling: float = 10.0
    stumble_onsets: float = 6.0
    stumble_back: float = 0.3
    back_spread: float = 0.55
    pace_memory_s: float = 10.0
    abruptly: float = 25.0
    pause_s: float = 0.4
    adrift: float = 3.0
    landing: float = 0.0
    entry_share: float = 0.7
    back_share: float = 0.5
    back_s: float = 9.0
    resume_share: float = 0.1
    resume_onsets: float = 3.0
    anywhere_share: float = 0.3
    beam: float = 22.0
    landing_beam: float = 17.0
    temperature: float = 0.9
    quorum: float = 0.68
    loyalty: float = 2.0
    caution: float = 0.3
    memory_notes: float = 8.0
    landing_fit: float = 0.3
    settled_fit: float = 0.7


class MidiCosts(NamedTuple):
    chord_note: float = -3.5
    chord_spread_s: float = 0.05
    rolled_spread_s: float = 0.18
    spread_weight: float = 1.4
    missing_note: float = 2.0
    late_note: float = 0.1
    late_spread_s: float = 0.14
    ornament: float = 1.0
    next_ornament: float = 1.7
    bounce: float = 1.7
    bounce_late: float = 0.4
    soft: float = 1.85
    loudest: float = -0.16
    softest: float = 1.1
    velocity_memory_notes: float = 7.0
    extra_note: float = 3.9
    wrong_note: float = 7.0
    unrelated_note: float = 15.0
    octave: float = 3.0


class AudioCosts(NamedTuple):
    w0: float = 0.7
    w1: float = 0.66
    w2: float = 0.28
    w3: float = 0.07
    w4: float = 0.04
    held_weight: float = 0.01
    ornament_weight: float = 0.1
    blur: float = 0.2
    unheard: float = 0.3
    unheard_held: float = 0.6
    faded: float = 0.3
    bias: float = 0.018
    held_bias: float = 0.18
    restruck: float = 0.2
    octave: float = 0.01
    single_line_octave: float = 0.25
    likely: float = 0.033
    sure: float = 0.1
    heard: float = 0.4
    chord_power: float = 0.25


MIDI_PATHS = PathCosts()
AUDIO_PATHS = PathCosts(
    slack_s=0.008,
    spread=0.07,
    rhythm_weight=1.0,
    overdue_weight=1.0,
    tempo_drift=0.004,
    tempo_drift_per_s=0.0066,
    outlier=2.0,
    step=4.6,
    skipped_onset=3.7,
    skipped_note=1.0,
    temperature=1.65,
    quorum=0.5,
    adrift=0.0,
    landing=4.6,
    caution=1.0,
    leaving=8.0,
    stumbling=14.0,
)
