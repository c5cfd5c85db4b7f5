"""MIDI in to MIDI out through the real command, timed by a JACK client that hears both."""

import subprocess
import sys
from itertools import accumulate

import numpy as np
import pytest

from bench.figures import Figure
from bench.made_up import SCALE
from bench.variations import write_midi
from stream.midi import Midi

NOTES, STEP_S = 400, 0.07
ALLOWANCE_MS = 2.0  # beyond one period
BELOW = 25  # semitones from each solo note to its answer, which is then never taken for an echo
PITCHES = np.random.default_rng(0).choice(SCALE, NOTES).tolist()


def write_duet():
    notes = [
        (index * 0.125, index * 0.125 + 0.06, pitch - BELOW * channel, 80, channel)
        for index, pitch in enumerate(PITCHES)
        for channel in (0, 1)
    ]
    return write_midi("note against note", notes)


def solo():
    """Notes fall anywhere in a period."""
    starts_s = np.cumsum(STEP_S * np.random.default_rng(1).uniform(0.9, 1.1, NOTES))
    for start_s, pitch in zip(starts_s, PITCHES, strict=True):
        yield start_s, Midi.note_on(0, pitch).data
        yield start_s + STEP_S / 2, Midi.note_off(0, pitch).data


@pytest.fixture
def witness(jack):
    """RtMidi stamps messages in JACK's own thread, so no delay of this process's is in the figure."""
    import rtmidi

    client = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "witness", 1 << 16)
    client.open_virtual_port("port")
    yield client
    client.delete()


def answer_times_ms(witness):
    messages, gaps_s = zip(*iter(witness.get_message, None), strict=True)
    heard = [Midi(time_s, bytes(data)) for time_s, data in zip(accumulate(gaps_s), messages, strict=True)]
    calls, answers = (
        [m for m in heard if m.is_note_on and (m.pitch >= SCALE[0]) == is_solo] for is_solo in (True, False)
    )
    assert [m.pitch for m in calls] == [m.pitch + BELOW for m in answers] == PITCHES
    return [1000 * (answer.time - call.time) for call, answer in zip(calls, answers, strict=True)]


@pytest.mark.jack
@pytest.mark.parametrize("period_frames", [128, 256])
def test_midi_in_to_midi_out(jack, witness, hold_to, period_frames):
    subprocess.run(["jack_bufsize", str(period_frames)], check=True)
    keyboard = jack.midi_player("keyboard")
    # In wait mode nothing is played on a prediction, so each note out is an answer to a note in.
    options = ["--solo", "1", "--wait", "-i", "midi:keyboard", "-o", "midi:witness"]
    jack.spawn(sys.executable, "-m", "stream", "accompany", write_duet(), *options)
    jack.wait_until_connected("witness")
    subprocess.run(["jack_connect", "keyboard:port", "witness:port"], check=True)
    keyboard.play((1.0 + time_s, data) for time_s, data in solo())
    times_ms, period_ms = answer_times_ms(witness), 1000 * period_frames / jack.rate_hz
    name = f"MIDI in to out, period {period_ms:.2f} ms"
    hold_to(Figure(f"median, {name}", np.median(times_ms), "ms"))
    hold_to(Figure(f"p99, {name}", np.percentile(times_ms, 99), "ms", most=period_ms + ALLOWANCE_MS))
