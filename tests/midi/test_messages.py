import mido
import pytest

from stream.midi import Midi


@pytest.mark.parametrize("channel", [1, 10, 16])
def test_notes_are_what_mido_reads(channel):
    on, off = Midi.note_on(0.0, 61, 99, channel), Midi.note_off(1.0, 61, channel)
    assert mido.Message.from_bytes(on.data) == mido.Message(
        "note_on", note=61, velocity=99, channel=channel - 1
    )
    assert mido.Message.from_bytes(off.data) == mido.Message(
        "note_off", note=61, velocity=0, channel=channel - 1
    )
    assert (on.pitch, on.velocity, on.channel) == (61, 99, channel)


@pytest.mark.parametrize(
    ("data", "is_on", "is_off", "channel"),
    [
        (b"\x92\x3c\x01", True, False, 3),
        (b"\x92\x3c\x00", False, True, 3),
        (b"\x82\x3c\x40", False, True, 3),
        (b"\xb0\x40\x00", False, False, 1),
        (b"\xcf\x05", False, False, 16),
        (b"\xf8", False, False, None),
        (b"\xf0\x7e\xf7", False, False, None),
    ],
)
def test_any_message_can_be_asked_what_it_is(data, is_on, is_off, channel):
    message = Midi(0.0, data)
    assert (message.is_note_on, message.is_note_off, message.channel) == (is_on, is_off, channel)
