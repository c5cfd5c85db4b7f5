import subprocess
import sys
from pathlib import Path

import pytest

from stream import io
from stream.errors import StreamError
from stream.io.names import distinct, match_name


@pytest.mark.parametrize(
    ("spec", "kind", "options"),
    [
        ("Take 1.FLAC", io.AudioFile, {"reads": [Path("Take 1.FLAC")]}),
        ("audio.wav", io.AudioFile, {}),
        ("a.Mid", io.MidiFile, {}),
        ("a.jsonl", io.ControlFile, {}),
        ("audio", io.AudioInput, {"device": None}),
        ("Audio:hw:1,0", io.AudioInput, {"device": "hw:1,0"}),
        ("MIDI:Piano", io.MidiInput, {"port": "Piano", "virtual": False}),
        ("virtual:solo", io.MidiInput, {"port": "solo", "virtual": True}),
        ("osc://:9001", io.OscInput, {}),
    ],
)
def test_sources(spec, kind, options):
    source = io.source_for(spec)
    assert type(source) is kind and options.items() <= vars(source).items()


@pytest.mark.parametrize(
    ("spec", "kind", "options"),
    [
        ("-", io.CsvTable, {"writes": []}),
        ("a.CSV", io.CsvTable, {"writes": [Path("a.CSV")]}),
        ("a.jsonl", io.JsonLines, {}),
        ("a.mid", io.MidiRecorder, {"overwrite": False}),
        ("a.wav", io.AudioRecorder, {"overwrite": False}),
        ("midi", io.MidiOutput, {"port": None, "virtual": False}),
        ("virtual", io.MidiOutput, {"virtual": True}),
        ("osc://[::1]:9000/show", io.OscOutput, {}),
    ],
)
def test_sinks(spec, kind, options):
    sink = io.sink_for(spec)
    assert type(sink) is kind and options.items() <= vars(sink).items()


@pytest.mark.parametrize(
    ("make", "arguments", "cause"),
    [
        (io.source_for, ["a.pdf"], r"\.wav .*\.mid .*audio\[:NAME\]"),
        (io.source_for, ["a.M4A"], "AAC"),
        (io.source_for, ["a.mid", [1]], "not audio"),
        (io.sink_for, ["a.xlsx"], r"\.csv, \.jsonl"),
        (io.sink_for, [""], r"\.csv, \.jsonl"),
        (io.sink_for, ["osc://127.0.0.1"], "needs a host and a port"),
        (io.sink_for, ["osc://127.0.0.1:99999"], "needs a host and a port"),
    ],
)
def test_mistakes_list_what_is_valid(make, arguments, cause):
    with pytest.raises(StreamError, match=cause):
        make(*arguments)


def test_names_match_by_any_unambiguous_part():
    names = distinct(["Piano", "Stage Piano 88", "Piano", "Organ"])
    assert [match_name(part, names, "port") for part in ("piano", "STAGE", "#2")] == names[:3]
    with pytest.raises(StreamError, match=r"more than one .*'Piano #2'$"):
        match_name("pia", names, "port")
    with pytest.raises(StreamError, match=r"no port matches 'flute'.*'Organ'"):
        match_name("flute", names, "port")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_importing_loads_no_device_library():
    loaded = set(python("import sys, stream.io; print(*sys.modules)").split())
    assert "stream.io.audio_input" in loaded
    assert not loaded & {
        "sounddevice",
        "rtmixer",
        "rtmidi",
        "soundfile",
        "mido",
        "rich",
        "numba",
        "pythonosc",
    }


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' wheels bring their own libraries")
def test_missing_libraries_say_how_to_install_them():
    problems = python(
        "import ctypes.util, sys, stream.io\n"
        "ctypes.util.find_library = lambda name: None\n"
        "sys.modules['rtmidi'] = None\n"
        "print(stream.io.list_devices())"
    )
    assert "apt install libportaudio2" in problems and "apt install libasound2" in problems
