import pytest

from stream.engine import Span, check_operator
from stream.errors import StreamError
from stream.midi import Midi
from stream.midi.filter import MidiFilter


def kept(midi_filter, *messages):
    return [event.data for event in midi_filter.process(Span(0, 1), [Midi(0.5, data) for data in messages])]


def test_it_keeps_the_contract():
    notes = [Midi.note_on(step / 10, 55 + step) for step in range(10)]
    assert check_operator(MidiFilter(lowest=60), midi=notes) == notes[5:]


@pytest.mark.parametrize("status", [0x80, 0x90, 0xA0])
def test_the_key_range_includes_its_ends(status):
    notes = [bytes((status, pitch, 64)) for pitch in range(128)]
    assert kept(MidiFilter(lowest=60, highest=72), *notes) == notes[60:73]
    assert kept(MidiFilter(), *notes) == notes


def test_pedals_and_programs_pass_whatever_the_range():
    others = [b"\xb0\x40\x7f", b"\xc0\x01", b"\xe0\x00\x40"]
    assert kept(MidiFilter(lowest=100), *others) == others


def test_channels_count_from_one_and_system_messages_pass():
    pedals = [bytes((0xB0 | channel, 64, 127)) for channel in range(16)]
    assert kept(MidiFilter([1, 16]), *pedals, b"\xf8") == [pedals[0], pedals[15], b"\xf8"]


@pytest.mark.parametrize(
    "options",
    [
        {"channels": [0]},
        {"channels": [17]},
        {"channels": []},
        {"lowest": 61, "highest": 60},
        {"highest": 128},
    ],
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(StreamError):
        MidiFilter(**options)
