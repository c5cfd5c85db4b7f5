import subprocess
import sys

from stream.cli import main
from stream.io import AudioDevice, Devices, MidiPort


def listing(monkeypatch, capsys, found):
    monkeypatch.setattr("stream.io.list_devices", lambda: found)
    assert main(["devices"]) == 0
    return capsys.readouterr().out.splitlines()


def test_ports_are_listed_by_their_exact_names(monkeypatch, capsys):
    cards = [
        AudioDevice("USB [hw:1]", "ALSA", 2, 48000, True, 0),
        AudioDevice("mic", "ALSA", 1, 8000, False, 1),
    ]
    assert listing(monkeypatch, capsys, Devices(cards, [], None, [], [MidiPort("Piano", "JACK")], None)) == [
        "Audio inputs",
        "  USB [hw:1]  2 channels  48000 Hz  ALSA  default",
        "  mic         1 channel   8000 Hz   ALSA",
        "Audio outputs",
        "  none",
        "MIDI inputs",
        "  none",
        "MIDI outputs",
        "  Piano  JACK",
    ]


def test_a_missing_library_does_not_hide_the_other_ports(monkeypatch, capsys):
    found = Devices([], [], "install PortAudio", [MidiPort("Keys", "ALSA")], [], None)
    assert listing(monkeypatch, capsys, found)[:4] == [
        "Audio",
        "  install PortAudio",
        "MIDI inputs",
        "  Keys  ALSA",
    ]


def test_it_works_with_whatever_this_machine_has():
    done = subprocess.run([sys.executable, "-m", "stream", "devices"], capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stdout.startswith("Audio")
    assert "\nMIDI" in done.stdout
