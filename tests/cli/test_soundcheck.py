import re

import numpy as np
import pytest

from stream.cli.shell import dispatch
from stream.cli.soundcheck import describe_level, describe_trips
from stream.errors import StreamError
from stream.io import MidiInput, MidiOutput
from stream.io.round_trip import DURATION_S, NOTE_S, NOTES_S, PITCH, Findings, audio_trips_s
from stream.midi import Midi
from stream.synth import render
from tests.io.rig import audio_echo, running, wired


def soundcheck(source, sink):
    return dispatch(["soundcheck"], ["soundcheck", "-i", source, "-o", sink])


@pytest.mark.parametrize(("delay_s", "rate_hz"), [(0.004, 48_000), (0.0873, 44_100), (0.4, 16_000)])
def test_a_known_delay_is_found_through_noise_and_an_echo(delay_s, rate_hz):
    notes = [Midi.note_on(s + delay_s, PITCH) for s in NOTES_S]
    sound = 0.1 * render([*notes, *(Midi.note_off(note.time + NOTE_S, PITCH) for note in notes)], rate_hz)
    noise = np.random.default_rng(0).normal(0, 0.001, len(sound))
    trips_s = audio_trips_s(sound + 0.7 * np.roll(sound, rate_hz // 50) + noise, rate_hz)
    assert trips_s == pytest.approx([delay_s] * len(NOTES_S), abs=0.002)


def test_noise_is_no_round_trip():
    assert audio_trips_s(np.random.default_rng(0).normal(0, 0.1, int(DURATION_S * 16_000)), 16_000) == []
    with pytest.raises(StreamError, match="too few"):
        describe_trips([0.02, 0.2, 0.3, 0.5], 5, "")


@pytest.mark.parametrize(("peak", "word"), [(0.0, "silent"), (0.001, "quiet"), (0.5, "-6 dBFS"), (1, "clip")])
def test_the_level_is_judged(peak, word):
    assert word in describe_level(Findings(peak, 0, []))


def test_a_file_is_refused(capsys):
    assert soundcheck("take.wav", "audio") == 2 and "live ports" in capsys.readouterr().err


@pytest.mark.jack
def test_an_audio_loop_is_measured(jack, capsys):
    with audio_echo(jack, delay_frames=jack.rate_hz // 5), jack.portaudio():
        assert soundcheck("audio:echo", "audio:echo") == 0
    assert int(re.search(r"--latency (\d+)", capsys.readouterr().out)[1]) >= 200


@pytest.mark.jack
def test_a_midi_loop_is_measured(jack, capsys):
    with running(wired(MidiInput("thru in", virtual=True), MidiOutput("thru out", virtual=True))):
        assert soundcheck("midi:thru out", "midi:thru in") == 0
    assert re.search(r"5 MIDI notes\n.*5 of 5 notes\n.*--latency \d+", capsys.readouterr().out)


@pytest.mark.jack
def test_silence_is_explained(jack, capsys):
    with jack.portaudio():
        assert soundcheck("audio:system", "audio:system") == 2
    printed = capsys.readouterr()
    assert "Input: silent" in printed.out and "turn the speakers up" in printed.err
