"""Seeded takes made from the recorded ones: practice runs, splices, and other instruments."""

import random
from functools import partial

import mido
import numpy as np

from bench.takes import CACHE, Sound
from stream.following.evaluation import Trace
from stream.midi import Midi

TICKS_PER_S = 960  # at mido's default resolution and tempo
CHORD_SPREAD_S = 0.02

PASSAGES = 8
PASSAGE_S, BREAK_S, BACK_S = (12, 25), (0.5, 4), (3, 15)
BACK_SHARE, LEFT_OUT_SHARE, WRONG_SHARE = 0.75, 0.02, 0.03

SPLICES, SPLICE_S = 4, 10.0
QUARTER_S, RUBATO = (0.45, 0.9), 0.14  # rubato is the spread of the log tempo
MODULATION, VIBRATO = 1, 64  # the controller, and a depth of 25 cents


def write_midi(name, notes, set_up=()):
    """Save (start_s, end_s, pitch, velocity, channel) notes after some messages, and return the path."""
    keys = [(start_s, pitch, velocity, channel) for start_s, _, pitch, velocity, channel in notes]
    keys += [(end_s, pitch, 0, channel) for _, end_s, pitch, _, channel in notes]
    track, reached = mido.MidiTrack(set_up), 0
    for time_s, pitch, velocity, channel in sorted(keys):
        wait = round(time_s * TICKS_PER_S) - reached
        track.append(mido.Message("note_on", channel=channel, note=pitch, velocity=velocity, time=wait))
        reached += wait
    CACHE.mkdir(parents=True, exist_ok=True)
    path = CACHE / f"{name.replace('/', '-')}.mid"
    mido.MidiFile(tracks=[track]).save(path)
    return path


def practice_run(take, seed):
    """Return a take that stops, goes back, skips and slips; and the index of each passage's first onset."""
    rng, presses = random.Random(seed), _key_presses(take.load())
    onsets = sorted(zip(take.truth.times_s.tolist(), take.truth.quarters.tolist(), strict=True))
    notes, truth, firsts, resume_s = [], [], [], 1.0
    for from_s, to_s in _passages(np.sort(take.truth.times_s), rng):
        shift_s = resume_s - from_s
        for start_s, end_s, pitch, velocity in _between(presses, from_s, to_s):
            if rng.random() >= LEFT_OUT_SHARE:
                slip = rng.choice((-2, -1, 1, 2)) if rng.random() < WRONG_SHARE else 0
                notes.append((start_s + shift_s, min(end_s, to_s) + shift_s, pitch + slip, velocity, 0))
        firsts.append(len(truth))
        truth += [(round(time_s + shift_s, 4), quarter) for time_s, quarter in _between(onsets, from_s, to_s)]
        resume_s = to_s + shift_s + rng.uniform(*BREAK_S)
    name = f"{take.name} practice {seed}"
    return take._replace(name=name, path=write_midi(name, notes), truth=Trace(*np.array(truth).T)), firsts


def _key_presses(events):
    presses, held = [], {}
    for event in events:
        if (event.is_note_on or event.is_note_off) and (down := held.pop(event.pitch, None)):
            presses.append((down.time, event.time, down.pitch, down.velocity))
        if event.is_note_on:
            held[event.pitch] = event
    return sorted(presses)


def _between(rows, from_s, to_s):
    return [row for row in rows if from_s - CHORD_SPREAD_S <= row[0] < to_s - CHORD_SPREAD_S]


def _passages(onsets_s, rng):
    latest_s = onsets_s[-1] - PASSAGE_S[0]
    from_s = nearest(onsets_s, rng.uniform(0, onsets_s[-1] / 2))
    for _ in range(PASSAGES):
        to_s = nearest(onsets_s, from_s + rng.uniform(*PASSAGE_S))
        yield from_s, to_s
        wanted_s = to_s - rng.uniform(*BACK_S) if rng.random() < BACK_SHARE else rng.uniform(0, latest_s)
        from_s = nearest(onsets_s, min(wanted_s, latest_s))


def nearest(onsets_s, time_s):
    return float(onsets_s[np.abs(onsets_s - time_s).argmin()])


def spliced(take, seed):
    """Return the opening and some stretches from anywhere, joined with no pause."""
    times_s, quarters = take.truth
    starts_s = [0.0, *np.random.default_rng(seed).uniform(0, times_s[-1] - SPLICE_S, SPLICES - 1)]
    truth = _splice_times(times_s, starts_s)
    return take._replace(
        truth=Trace(np.array([time_s for time_s, _ in truth]), quarters[[index for _, index in truth]]),
        effect=partial(_splice, starts_s),
    )


def _splice_times(times_s, starts_s):
    """Return the new time and the old index of all that is kept."""
    return [
        (number * SPLICE_S + time_s - start_s, index)
        for number, start_s in enumerate(starts_s)
        for index, time_s in enumerate(times_s)
        if start_s <= time_s < start_s + SPLICE_S
    ]


def _splice(starts_s, performance):
    if isinstance(performance, Sound):
        samples, rate_hz = performance
        stretches = [samples[round(start_s * rate_hz) :][: round(SPLICE_S * rate_hz)] for start_s in starts_s]
        return Sound(np.concatenate(stretches), rate_hz)
    kept = _splice_times([event.time for event in performance], starts_s)
    return [Midi(time_s, performance[index].data) for time_s, index in kept]


def replayed(take, programs, semitones, seed):
    """Return a take's score played legato, with rubato and vibrato, on a General MIDI program a part."""
    written, rng = take.score.notes, np.random.default_rng(seed)
    grid = np.arange(0, max(note.quarter + note.duration_quarters for note in written) + 1, 0.25)
    drift = np.convolve(rng.normal(0, RUBATO, len(grid)), np.ones(8) / np.sqrt(8), "same")
    time_of = partial(np.interp, xp=grid, fp=1 + np.cumsum(0.25 * rng.uniform(*QUARTER_S) * np.exp(drift)))
    notes = [
        (
            time_of(n.quarter),
            time_of(n.quarter + n.duration_quarters) - 0.005,
            n.pitch + semitones,
            80,
            n.part,
        )
        for n in written
    ]
    set_up = [mido.Message("program_change", channel=part, program=p) for part, p in enumerate(programs)]
    set_up += [
        mido.Message("control_change", channel=m.channel, control=MODULATION, value=VIBRATO) for m in set_up
    ]
    name, quarters = f"{take.name} {programs[0]} {semitones}", np.unique([note.quarter for note in written])
    return take._replace(
        name=name, path=write_midi(name, notes, set_up), truth=Trace(time_of(quarters), quarters)
    )
