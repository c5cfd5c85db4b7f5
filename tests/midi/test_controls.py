import pytest

from stream.engine import Control, check_operator
from stream.errors import StreamError
from stream.midi import Midi
from stream.midi.controls import MidiControls
from stream.midi.filter import MidiFilter


def timed(*messages):
    return [Midi(float(number), bytes(data)) for number, data in enumerate(messages, 1)]


def test_a_trembling_pedal_fires_once_a_press():
    midi = timed(*[(0xB0, 67, value) for value in (30, 64, 62, 70, 127, 0, 127)], (0xB0, 64, 127))
    fired = check_operator(MidiControls({"CC 67": "Toggle"}), midi=midi)
    assert fired == [Control(2.0, "toggle"), Control(7.0, "toggle")]


def test_the_most_particular_binding_counts():
    bindings = {"program": "goto", "program5": "panic", "note21": "goto 12", "note21@2": "cue"}
    midi = timed((0xC0, 16), (0xC3, 4), (0x90, 21, 9), (0x90, 21, 0), (0x91, 21, 9), (0x81, 21, 9), (0xF8,))
    expected = [
        Control(1.0, "goto", 17),
        Control(2.0, "panic"),
        Control(3.0, "goto", 12),
        Control(5.0, "cue"),
    ]
    assert check_operator(MidiControls(bindings), midi=midi) == expected


def test_a_filter_keeps_switches_from_the_follower():
    midi = timed((0x90, 21, 9), (0x80, 21, 0), (0xB0, 67, 127), (0xB1, 67, 127), (0xB0, 21, 1), (0x90, 67, 9))
    assert check_operator(MidiFilter(without=["note21", "cc67@1"]), midi=midi) == midi[3:]


@pytest.mark.parametrize(
    ("bindings", "cause"),
    [
        ({"noet21": "cue"}, "did you mean 'note'"),
        ({"cc67": "togle"}, "did you mean 'toggle'"),
        ({"cc67": "goto"}, "measure number"),
        ({"cc67": ""}, "no action"),
        ({"cc": "cue"}, "from 0 to 127"),
        ({"program0": "cue"}, "from 1 to 128"),
        ({"cc1@17": "cue"}, "channel from 1 to 16"),
        ({"67": "cue"}, "write it as"),
        ({"cc67": "cue", "CC67": "panic"}, "bound twice"),
    ],
)
def test_a_mistake_is_named(bindings, cause):
    with pytest.raises(StreamError, match=cause):
        MidiControls(bindings)
