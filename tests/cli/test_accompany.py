import csv
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pythonosc.udp_client import SimpleUDPClient

from stream.cli import main
from stream.midi import Midi
from stream.midi.files import read_messages
from stream.synth import render
from tests.accompaniment.duet import (
    SOLO,
    keys,
    keys_of,
    piece,
    played,
    save_score,
    save_take,
    sounded,
    steady,
)
from tests.jack import wait_for

SCORE = piece(8, rests=(7, 8))
TAKE = played(SCORE, steady(range(24)))
ACCOMPANY = ["accompany", "score.mid", "--solo", SOLO]
COMMAND = [sys.executable, "-m", "stream", *ACCOMPANY]
BREAKS_ON_A_RELEASE = """
import sys
from stream.accompaniment import Accompanist
from stream.cli import main
Accompanist._release = lambda *_: 1 / 0
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_score("score.mid", SCORE)
    save_take("take.mid", TAKE)


def accompany(*options, source="take.mid"):
    assert main([*ACCOMPANY, "-i", source, "-o", "out.mid", *options]) == 0
    return recorded()


def recorded():
    once = dict.fromkeys(read_messages("out.mid"))  # at a pause, the output lets go of keys as well
    return sounded([Midi(time_s, data, time_s) for time_s, data in once])


def test_a_take_is_accompanied_to_the_end_of_the_postlude():
    notes = accompany("-o", "out.wav", "-o", "out.csv")
    assert keys(notes) == keys_of(range(32))
    assert [note.on_s for note in notes] == pytest.approx([0.5 + n / 4 for n in range(64)], abs=0.005)
    sound, rate_hz = soundfile.read("out.wav")
    assert not sound[: rate_hz // 2 - 1].any() and abs(sound[16 * rate_hz :]).max() > 0.01
    assert abs(sound[-rate_hz // 10 :]).max() < 0.001
    assert len(list(csv.DictReader(Path("out.csv").read_text().splitlines()))) >= 24


@pytest.mark.parametrize("ending", [".mid", ".wav"])
def test_an_accompaniment_replaces_an_earlier_one_but_never_a_take(ending, capsys):
    command = [*ACCOMPANY, "-i", "take.mid", "-o"]
    assert main([*command, f"again{ending}"]) == main([*command, f"again{ending}"]) == 0
    take = Path(f"monday{ending}")
    take.write_bytes(Path("take.mid").read_bytes())
    assert main([*command, str(take)]) == 2
    assert "may hold a take" in capsys.readouterr().err
    assert take.read_bytes() == Path("take.mid").read_bytes()


def test_a_recording_is_accompanied():
    soundfile.write("take.wav", render(TAKE, 16_000), 16_000)
    assert keys(accompany(source="take.wav")) == keys_of(range(32))


def test_the_options_reach_the_players():
    save_take("take.mid", played(SCORE, steady([*range(8, 16)] * 2), transpose=2))
    notes = accompany(
        "--loop", "3:4", "--wait", "--transpose", "2", "--output-channel", "7", "--latency", "20"
    )
    assert [key - 2 for key in keys(notes)] == keys_of([*range(8, 16)] * 2)
    assert {note.channel for note in notes} == {7}


def test_a_rehearsal_is_saved_and_used():
    save_take("take.mid", played(SCORE, steady(range(24), 0.5, 0.8)))
    assert accompany("--save-rehearsal", "monday.json")[1].on_s == pytest.approx(0.75)
    assert accompany("--rehearsal", "monday.json")[1].on_s == pytest.approx(0.9)


def test_an_introduction_waits_for_its_cue():
    save_score("score.mid", piece(4, rests=(1,)))
    save_take("take.mid", [Midi.note_on(0.0, 78), Midi.note_off(6.0, 78)])
    Path("cues.txt").write_text("5 toggle\n")
    notes = accompany("--on-cue", "--control", "cues.txt", "--count-in", "2")
    assert keys(notes) == keys_of(range(4)) and notes[0].on_s == pytest.approx(6.0, abs=0.02)


def test_a_command_is_obeyed_after_the_take_has_ended():
    Path("cues.txt").write_text("14.1 panic\n")
    assert main([*ACCOMPANY, "-i", "take.mid", "-o", "out.mid", "--control", "cues.txt"]) == 0
    assert max(time_s for time_s, _ in read_messages("out.mid")) == pytest.approx(14.1)


def test_a_footswitch_is_obeyed_recorded_and_replayed():
    def press(time_s):
        return [Midi(time_s, b"\xb0\x43\x7f"), Midi(time_s + 0.05, b"\xb0\x43\x00")]

    solo = played(SCORE, steady(range(12)) + steady(range(16, 24), 8.0))
    save_take("pedalled.mid", [*solo, *press(4.4), Midi(7.0, b"\xc0\x04"), *press(7.5)])
    switches = "--switch", "cc67=toggle", "--switch", "program=goto"
    notes = accompany(*switches, "--record", "commands.jsonl", source="pedalled.mid")
    assert keys(notes) == keys_of([*range(8), *range(16, 32)])
    save_take("take.mid", solo)
    assert accompany("--control", "commands.jsonl") == notes


def test_cues_clock_and_pages_come_from_a_config():
    Path("commands.txt").write_text("1 cue\n")
    Path("show.toml").write_text(f"""\
version = 1
nodes.keys = {{ type = "MidiFile", path = "take.mid" }}
nodes.pedal = {{ type = "ControlFile", path = "commands.txt" }}
nodes.follower = {{ type = "MidiFollower", inputs = "keys", score = "score.mid", part = "{SOLO}" }}
nodes.conductor = {{ type = "Conductor", inputs = "follower", score = "score.mid", solo = "{SOLO}" }}
nodes.pages = {{ type = "PageTurner", inputs = "conductor", score = "score.mid", pages = [1,6], channel = 2 }}
nodes.clock = {{ type = "MidiClock", inputs = "conductor", score = "score.mid" }}
nodes.ticks = {{ type = "CsvTable", inputs = "clock", path = "ticks.csv" }}
nodes.out = {{ type = "MidiRecorder", inputs = ["cues", "pages"], path = "out.mid" }}
[nodes.cues]
type = "Cues"
inputs = {{ plans = "conductor", control = "pedal" }}
score = "score.mid"
skipped = "all"
cues = [
  {{ measure = 2, midi = "program_change program=8" }},
  {{ measure = 8, beat = 3, midi = "program_change" }},
]
""")
    assert main(["run", "show.toml"]) == 0
    sent = [(round(time_s, 2), data.hex()) for time_s, data in read_messages("out.mid")]
    assert sent == [(0.5, "c100"), (1.0, "c008"), (8.5, "c101"), (15.5, "c000")]
    assert Path("ticks.csv").read_text().count("F8") == 24 * 32


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--solo", "tuba"], "tuba"),
        (["--start", "99"], "no measure 99"),
        (["--loop", "5:2"], "cannot end"),
        (["--loop", "7:8"], "notes"),
        (["--latency", "-5"], "latency"),
        (["--output-channel", "0"], "1 to 16"),
        (["--on-cue"], "--control"),
        (["--rehearsal", "none.json"], "cannot read"),
        (["--save-rehearsal", "take.mid", "--overwrite"], "input"),
        (["-o", "score.mid"], "input"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(options, words, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main([*ACCOMPANY, "-i", "take.mid", "-o", "out.mid", *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line and {path: path.read_bytes() for path in Path().iterdir()} == before


def on_stage(jack, *options, command=COMMAND):
    """Start the command between two real ports, and return once it is listening."""
    keyboard, synth = jack.midi_player(), jack.midi_listener()
    process = jack.spawn(*command, "-i", "midi:keyboard", "-o", "midi:synth", "-o", "out.csv", *options)
    wait_for(Path("out.csv").exists, "the run to begin")
    return keyboard, synth, process


def as_heard(synth):
    return [Midi(order, data, order) for order, data in enumerate(synth.heard())]


def is_silent(synth):
    heard = as_heard(synth)
    return {m.data[1] for m in heard if m.is_note_on} == {m.data[1] for m in heard if m.is_note_off}


@pytest.mark.jack
def test_a_solo_played_into_one_port_is_accompanied_out_of_another(jack):
    keyboard, synth, process = on_stage(jack, "--wait")
    for quarter, note in enumerate(SCORE.select(SOLO).notes[:6]):
        keyboard.send((0x90, note.pitch, 72))
        wait_for(lambda q=quarter: sum(m.is_note_on for m in as_heard(synth)) == 2 * q + 2, "both eighths")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 0
    wait_for(lambda: is_silent(synth), "silence")
    assert keys(sounded(as_heard(synth))) == keys_of(range(6))


@pytest.mark.jack
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "exception", "unplugged", "OSC panic"])
def test_however_it_ends_the_instrument_falls_silent(jack, ending):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-c", BREAKS_ON_A_RELEASE, *ACCOMPANY] if ending == "exception" else COMMAND
    keyboard, synth, process = on_stage(jack, "--control", f"osc://127.0.0.1:{port}", command=command)
    keyboard.send(TAKE[0].data)
    wait_for(lambda: any(message.is_note_on for message in as_heard(synth)), "a note")
    if ending == "OSC panic":
        SimpleUDPClient("127.0.0.1", port).send_message("/stream/panic", [])
        wait_for(lambda: b"\xbf\x78\x00" in synth.heard(), "all sound off")
    else:
        if ending == "unplugged":
            keyboard.close()
        elif ending != "exception":
            process.send_signal(getattr(signal, ending))
        assert process.wait(30) == (0 if ending.startswith("SIG") else 2)
        assert "Traceback" not in process.stderr.read()
    wait_for(lambda: is_silent(synth), "silence")


@pytest.mark.jack
def test_a_microphone_is_accompanied_on_the_speakers(jack):
    player = jack.audio_player(render(played(SCORE, steady(range(4))), jack.rate_hz, 0.3))
    outputs = "-o", "audio:system", "-o", "out.mid", "-o", "out.wav"
    process = jack.spawn(*COMMAND, "-i", "audio:player", *outputs, "--wait")
    jack.wait_until_connected("player")
    player.play(), player.wait()
    wait_for(lambda: len(read_messages("out.mid")) > 14, "the accompaniment")
    process.terminate()
    assert process.wait(30) == 0
    assert keys(recorded())[::2] == keys_of(range(4))[::2]
    assert np.abs(soundfile.read("out.wav")[0]).max() > 0.01
