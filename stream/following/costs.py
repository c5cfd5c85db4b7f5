"""The follower's tuning constants. A cost is a negative log likelihood, in nats.

They are the same for every piece. They were set by search on the development data that
docs/figures.md describes.
"""

from typing import NamedTuple

# How much likelier a player is to start here than on any other note.
MEASURE_START_APPEAL = 2.0
SECTION_START_APPEAL = 8.0


class PathCosts(NamedTuple):
    """What it costs to move through a score. The defaults are for MIDI."""

    # Rhythm, judged by the log of elapsed over expected time.
    slack_s: float = 0.02  # added to both, since quick notes are uneven by milliseconds and not by a share
    spread: float = 0.3  # of that log, when the tempo is known
    fermata_spread: float = 3.0  # times as wide for being late after a fermata
    rhythm_weight: float = 1.7
    overdue_weight: float = 1.35

    # Tempo, whose doubt is the variance of its log.
    tempo_doubt: float = 0.3  # at the start: a marked tempo is only a hint
    landing_doubt: float = 0.05  # after a jump
    tempo_drift: float = 0.002  # added for each onset,
    tempo_drift_per_s: float = 0.01  # and for each second
    outlier: float = 0.85  # the surprise at which an interval teaches half as much

    # Steps.
    step: float = -1.8  # puts a step's rhythm, a density in time, on the scale of the evidence
    skipped_onset: float = 2.5
    skipped_note: float = 0.55
    choice: float = 1.5  # leaving a repeat out, or taking it once more

    # Breaking off.
    stumbling: float = 12.0
    stumbled_note: float = 2.0  # each note that it lasts
    leaving: float = 5.5
    abruptly: float = 25.0  # more for leaving with no pause, as at a splice;
    pause_s: float = 0.7  # this falls to nothing once the next note is so long overdue,
    fermata_pause_s: float = 4.0  # or so long at a fermata
    adrift: float = 3.7  # each observation that comes before landing again
    landing: float = 0.0  # as `step`

    # Where a player lands: rough probabilities, and how they are spread.
    entry_share: float = 0.7  # at the start, the place they were expected
    carry_on_share: float = 0.7  # later, the very next note, as after turning a page,
    resume_share: float = 0.05  # about there,
    resume_onsets: float = 3.0
    back_share: float = 0.65  # a little way back,
    back_s: float = 8.0
    back_spread: float = 0.5
    anywhere_share: float = 0.25  # or anywhere
    likeliest_share: float = 0.2  # the most that one onset can have of those two, however appealing
    stumble_onsets: float = 4.0  # how far a short stumble goes
    stumble_back: float = 0.3  # the odds that it was the follower that ran ahead
    pace_memory_s: float = 10.0  # of the tempo with which they land

    # Pruning.
    beam: float = 26.0  # paths dearer than the best by this are dropped,
    landing_beam: float = 20.0  # and landings by this are not tried

    # Deciding.
    temperature: float = 0.7  # turns costs into belief
    quorum: float = 0.7  # the share of belief that must have reached an onset
    loyalty: float = 1.5  # how many times the belief another place needs, so that twins do not flicker
    caution: float = 0.3  # the weight of being adrift against any place

    # Fit: the share of recent notes that a path explains, from which confidence comes.
    memory_notes: float = 8.0
    landing_fit: float = 0.3  # where it starts after a jump
    settled_fit: float = 0.45  # above this, a place is taken as known
    full_fit: float = 1.0  # what a faultless performance reaches
    rival_doubt: float = 0.25  # the share of confidence lost while another place does as well,
    rival_reach: float = 10.0  # and the difference in cost over which that fades


MIDI_PATHS = PathCosts()

# Audio gives less to go on, so rhythm counts for more and breaking off is dearer. Its evidence is
# already measured against being adrift, and a step's density is for one 10 ms frame.
AUDIO_PATHS = PathCosts(
    slack_s=0.01,
    spread=0.16,
    rhythm_weight=1.2,
    overdue_weight=1.0,
    tempo_drift_per_s=0.008,
    outlier=1.5,
    step=4.6,
    skipped_onset=3.7,
    skipped_note=1.0,
    stumbling=23.0,
    leaving=15.0,
    pause_s=1.1,
    adrift=0.0,
    landing=5.8,
    temperature=1.65,
    quorum=0.5,
    loyalty=3.0,
    caution=1.0,
    full_fit=0.85,
)


class MidiCosts(NamedTuple):
    """What a played note costs, by what a path takes it for."""

    # A further note of this chord, or a late one of an earlier chord. Past its spread, it grows dearer.
    chord_note: float = -4.1
    chord_spread_s: float = 0.065
    rolled_spread_s: float = 0.25
    late_note: float = -0.3
    late_spread_s: float = 0.11
    spread_weight: float = 1.2

    # A note that is not written.
    ornament: float = -0.2
    next_ornament: float = 2.5  # of the next onset, begun early
    bounce: float = 2.0  # a key of this chord again,
    bounce_late: float = 0.25  # which grows dearer with time
    extra_note: float = 3.8
    soft: float = 3.0  # taken off for each unit of softness, since a key brushed by mistake is quiet
    loudest: float = -0.16  # the softnesses between which that holds
    softest: float = 1.1
    velocity_memory_notes: float = 7.0

    # The first note of the next chord.
    missing_note: float = 1.5  # for each that the last chord went without
    wrong_note: float = 5.7  # a neighbour or an octave of a written one
    unrelated_note: float = 15.0
    octave: float = 3.0  # in a single line, any note an octave from where it is written


class AudioCosts(NamedTuple):
    """How a detector's probabilities become support for a path."""

    # What one frame counts for, by the phase of the path's onset. Frames overlap, and say much the same.
    phase_weights: tuple[float, ...] = (0.45, 0.42, 0.28, 0.04, 0.04)
    held_weight: float = 0.018  # for notes begun before that onset
    ornament_weight: float = 0.1
    fading_s: float = 3.0  # after this, or its written end, a note's silence does not count against a path
    doubling: float = 0.4  # taken off for each note an octave above another, which its partials may feign
    chord_power: float = 0.25  # a chord's support is divided by this power of its size

    # Likelihood ratios for a note that should have just begun, if the detector is sure that it
    attack_ratio: float = 87.0  # has, and as long ago;
    blur: float = 0.2  # (times this for each phase that they differ by)
    unstruck_ratio: float = 0.18  # is only held;
    unheard_ratio: float = 0.3  # or is silent.
    # For a note that should be held, by the phase that is detected.
    held_ratios: tuple[float, ...] = (2.7, 2.7, 6.8, 13.6, 13.6, 0.3)

    octave: float = 0.01  # the chance that a note is heard an octave up, and again down
    octave_learning: float = 0.0  # how far one frame of a sure note moves those chances towards its octave,
    other_octave: float = 0.1  # and the least that they fall to

    # Probabilities of an attack from which a pitch
    likely: float = 0.03  # is worth a skip or a landing,
    heard: float = 0.4  # and counts towards fit.


# A single line may be in any of three octaves, which has to be learnt. It has no chord to bear out an
# attack that vibrato has blurred, so what follows the attack counts for more.
SINGLE_LINE = AudioCosts(
    phase_weights=(0.45, 0.42, 0.3, 0.15, 0.1), attack_ratio=110.0, octave=0.33, octave_learning=0.15
)
