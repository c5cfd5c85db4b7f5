import random
import struct

import mido
import pytest

from stream.errors import StreamError
from stream.midi.files import MAX_FILE_BYTES, parse_midi_file, read_messages, read_midi_file

END = "00 ff2f00"
TWO_NOTES = "00 903c40  64 903e40"
TWO_NOTES_READ = [(0, b"\x90\x3c\x40"), (0.5, b"\x90\x3e\x40")]


def chunk(name, body):
    return name + struct.pack(">L", len(body)) + body


def smf(*tracks, file_type=1, division=100, before_tracks=b""):
    header = chunk(b"MThd", struct.pack(">HHH", file_type, len(tracks), division))
    return header + before_tracks + b"".join(chunk(b"MTrk", bytes.fromhex(track)) for track in tracks)


def riff(data):
    body = b"RMID" + b"DISP\1\0\0\0x\0" + b"data" + struct.pack("<L", len(data)) + data
    return b"RIFF" + struct.pack("<L", len(body)) + body


def random_track(rng):
    makers = [
        lambda: mido.Message("note_on", note=rng.randrange(128), channel=rng.randrange(2)),
        lambda: mido.Message("program_change", program=rng.randrange(128)),
        lambda: mido.Message("pitchwheel", pitch=rng.randrange(-8192, 8192)),
        lambda: mido.Message("sysex", data=[1] * rng.randrange(200)),
        lambda: mido.MetaMessage("set_tempo", tempo=rng.randrange(10**5, 10**6)),
    ]
    return mido.MidiTrack(rng.choice(makers)().copy(time=rng.choice([0, 1, 200, 20000])) for _ in range(100))


def assert_agrees_with_mido(path):
    now, expected = 0, []
    for message in mido.MidiFile(path):
        now += message.time
        if not message.is_meta:
            expected.append((pytest.approx(now), bytes(message.bytes())))
    assert read_messages(path) == expected, path
    assert read_midi_file(path).duration_s == pytest.approx(now), path


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_mido(tmp_path, seed):
    rng = random.Random(seed)
    mido.MidiFile(tracks=[random_track(rng) for _ in range(3)]).save(tmp_path / "random.mid")
    assert_agrees_with_mido(tmp_path / "random.mid")


def test_times_are_exact():
    file = parse_midi_file(smf("00 ff5103 07a120" + "ff7f 903c40" * 5000, division=5000))
    assert [time for time, _ in file.messages()] == [16383 * count / 10000 for count in range(1, 5001)]


def test_duration_includes_trailing_silence():
    assert parse_midi_file(smf(TWO_NOTES + "00 ff5103 0f4240  64 ff2f00", END)).duration_s == 1.5


@pytest.mark.parametrize(("division", "second_s"), [(0xE728, 0.1), (0xE364, 1001 / 30000)])
def test_smpte_time_ignores_tempo(division, second_s):
    file = parse_midi_file(smf("00 ff5103 0f4240" + TWO_NOTES, division=division))
    assert [time for time, _ in file.messages()] == [0, second_s]


def test_type_2_tracks_play_in_turn_each_at_its_own_tempo():
    file = parse_midi_file(smf("00 ff5103 0f4240" + TWO_NOTES + "64 ff2f00", TWO_NOTES, file_type=2))
    assert [time for time, _ in file.messages()] == [0, 1, 2, 2.5]


ODD_FILES = {
    "RIFF wrapper": riff(smf(TWO_NOTES + END)),
    "unknown chunk": smf(TWO_NOTES + END, before_tracks=chunk(b"Junk", b"abc")),
    "padding after the last track": smf(TWO_NOTES + END) + b"\x1a" * 20,
    "padding after the end mark": smf(TWO_NOTES + END + "0000"),
    "no end mark": smf(TWO_NOTES),
    "overstated length": smf(TWO_NOTES + END + "0000")[:-2],
    "odd key signature": smf("00 ff5902 14ff" + TWO_NOTES),
    "running status after a meta event": smf("00 903c40  00 ff0100  64 3e40"),
    "clock and escape": smf("00 903c40  32 f8  00 f701fa  32 3e40"),
}


@pytest.mark.parametrize("oddity", ODD_FILES)
def test_what_players_accept_is_read(oddity):
    assert parse_midi_file(ODD_FILES[oddity]).messages() == TWO_NOTES_READ


def test_sysex_in_packets_then_running_status_and_a_loud_note():
    messages = parse_midi_file(smf("00 903c40  00 f0020102  64 f70203f7  00 3eff")).messages()
    assert messages[1:] == [(0.5, b"\xf0\1\2\3\xf7"), (0.5, b"\x90\x3e\x7f")]


BAD_FILES = {
    "empty": b"",
    "not a MIDI file": b"RIFF\0\0\0\0WAVE",
    "time division": smf(END, division=0),
    "no valid status byte": smf("00 3c40"),
    "tempo": smf("00 ff5103 000000"),
    "more than four bytes": smf("ffffffff7f 903c40"),
    "ends inside an event": smf("00 903c"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gives_name_cause_and_cure(tmp_path, cause):
    (tmp_path / "take.mid").write_bytes(BAD_FILES[cause])
    with pytest.raises(StreamError, match=rf"take\.mid: .*{cause}.*; "):
        read_messages(tmp_path / "take.mid")


def test_missing_and_oversized_files(tmp_path):
    with pytest.raises(StreamError, match=r"absent\.mid: .*check the path"):
        read_messages(tmp_path / "absent.mid")
    with pytest.raises(StreamError, match="over the limit"):
        parse_midi_file(smf(END).ljust(MAX_FILE_BYTES + 1))


def test_a_file_cut_anywhere_is_refused():
    whole = smf(TWO_NOTES + END, TWO_NOTES + END)
    for length in range(4, len(whole)):
        with pytest.raises(StreamError, match=r"cut short|incomplete"):
            parse_midi_file(whole[:length])


def test_damage_gives_a_refusal_or_valid_messages_in_order():
    rng = random.Random(0)
    whole = smf("00 ff5103 07a120  00 f00201f7" + TWO_NOTES + END, TWO_NOTES + END)
    for _ in range(3000):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        try:
            messages = parse_midi_file(bytes(damaged)).messages()
        except StreamError:
            continue
        assert messages == sorted(messages, key=lambda timed: timed[0])
        assert all(bytes(mido.Message.from_bytes(data).bytes()) == data for _, data in messages)


@pytest.mark.data
def test_public_files(data_dir):
    scale_s = [step / 2 for step in range(8)]
    onsets_s = {  # what the files that mido cannot time say of themselves
        "made-c-major-scale.rmi": scale_s,
        "made-smpte-division.mid": scale_s,
        "test-non-midi-track.mid": scale_s,
        "test-running-status-sysex.mid": scale_s,
        "test-2-tracks-type-2.mid": [start + time for start in (0.5, 5) for time in scale_s],
    }
    for path in (data_dir / "formats/midi").iterdir():
        if path.name in onsets_s:
            assert [time for time, data in read_messages(path) if data[0] >> 4 == 9 and data[2]] == onsets_s[
                path.name
            ]
        else:
            assert_agrees_with_mido(path)
