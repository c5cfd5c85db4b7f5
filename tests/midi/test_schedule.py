from itertools import pairwise

import pytest

from stream.engine import Control, Span
from stream.io import MidiFile, MidiRecorder
from stream.midi import Midi
from tests.io.rig import collect, opened

C_ON, C_OFF, E_ON, G_ON, G_OFF = (
    b"\x90\x3c\x40",
    b"\x80\x3c\0",
    b"\x90\x40\x40",
    b"\x90\x43\x40",
    b"\x80\x43\0",
)


@pytest.mark.parametrize("cuts_s", [[0, 4], [0, 0.3, 1, 1.5, 4]])
def test_a_recording_has_notes_when_due_until_a_jump_cancels_them(tmp_path, cuts_s):
    midi = [Midi(0.1, E_ON, due=2.0), Midi(0.2, C_ON, due=0.5), Midi(1.0, G_ON, due=1.25)]
    control = [Control(0.7, "toggle"), Control(1.0, "goto", 3)]
    with opened(MidiRecorder(path := tmp_path / "a.mid"), Midi, Control) as recorder:
        for start_s, end_s in pairwise(cuts_s):
            blocks = ([e for e in events if start_s < e.time <= end_s] for events in (midi, control))
            recorder.process(Span(start_s, end_s), *blocks)
    expected = [Midi(0.5, C_ON), Midi(1.0, C_OFF), Midi(1.25, G_ON), Midi(4.0, G_OFF)]
    assert collect(MidiFile(path)).events == expected
