import resource
from contextlib import contextmanager

import mido
import numpy as np
import pytest
import soundfile

from stream.engine import Audio, Span, run
from stream.errors import StreamError
from stream.io import AudioFile, AudioRecorder, CsvTable, MidiFile, MidiRecorder
from stream.io.audio_recorder import wav_header
from stream.midi import Midi
from tests.io.rig import Listed, collect, noise, opened, wired, write


@contextmanager
def disk_of(size_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def by_mido(path):
    """Return (seconds, bytes) pairs, and the length."""
    time_s, messages = 0.0, []
    for message in mido.MidiFile(path):
        time_s += message.time
        if not message.is_meta:
            messages.append((round(time_s, 6), bytes(message.bytes())))
    return messages, round(time_s, 6)


def test_audio_is_kept_bit_for_bit_and_is_whole_before_closing(tmp_path):
    samples = noise(3_000, 3) * 9
    samples[5] = np.nan, np.inf, 1e-40
    with opened(AudioRecorder(path := tmp_path / "take.wav"), Audio(8_000, 3)) as recorder:
        for end in (1_000, 2_000, 3_000):
            recorder.process(Span((end - 1_000) / 8_000, end / 8_000), samples[end - 1_000 : end])
            assert collect(AudioFile(path)).samples.tobytes() == samples[:end].tobytes()
    assert soundfile.info(path).samplerate == 8_000


def test_a_kill_between_samples_and_header_leaves_a_file_that_opens(tmp_path):
    write(AudioRecorder(path := tmp_path / "take.wav"), Audio(8_000, 2), samples := noise(8_000, 2))
    with path.open("ab") as file:
        file.write(noise(100, 2).tobytes()[:-3])
    np.testing.assert_array_equal(collect(AudioFile(path)).samples, samples)


@pytest.mark.parametrize("frames", [2**29 - 20, 2**29, 2**30 + 7])
def test_the_header_holds_past_four_gigabytes(tmp_path, frames):
    last = noise(4, 2)
    with (path := tmp_path / "long.wav").open("wb") as file:
        file.write(wav_header(Audio(48_000, 2), frames))
        file.seek((frames - 4) * 8, 1)  # a hole, which takes no room
        file.write(last.tobytes())
    source = AudioFile(path)
    source.prepare()
    assert source.duration_s == frames / 48_000
    np.testing.assert_array_equal(soundfile.read(path, start=frames - 4, dtype="float32")[0], last)
    path.unlink()


def test_midi_replays_with_equal_times(tmp_path):
    ticks = np.cumsum(np.random.default_rng(0).integers(0, 20_000, 900)).tolist()
    cycle = [b"\x93\x3c\x40", b"\xc0\x05", b"\xf0" + bytes(200) + b"\xf7", b"\x93\x3c\x00"]
    played = [Midi(tick / 10_000, cycle[number % 4]) for number, tick in enumerate(ticks)]
    end_s = (ticks[-1] + 34_567) / 10_000
    run(wired(Listed(played, end_s), MidiRecorder(path := tmp_path / "take.mid")))
    replay = collect(MidiFile(path))
    assert (replay.events, replay.end_s) == (played, end_s)
    assert by_mido(path) == ([(event.time, event.data) for event in played], end_s)


def test_midi_is_whole_as_it_goes_and_lets_go_at_the_end(tmp_path):
    held = [(0.25, b"\x90\x3c\x40"), (0.5, b"\xb1\x40\x7f")]
    with opened(MidiRecorder(path := tmp_path / "take.mid"), Midi) as recorder:
        assert by_mido(path) == ([], 0)
        recorder.process(Span(0, 1), [Midi(*message) for message in held])
        assert by_mido(path) == (held, 1)
        recorder.process(Span(1, 5), [])
        assert by_mido(path) == (held, 5)
    assert by_mido(path) == ([*held, (5, b"\x80\x3c\x00"), (5, b"\xb1\x40\x00")], 5)


def test_midi_is_placed_when_due_and_never_early(tmp_path):
    events = [Midi(0.1, b"\xc0\x01", due=0.5), Midi(0.20001, b"\xc0\x02"), Midi(0.3, b"\xf8")]
    write(MidiRecorder(path := tmp_path / "a.mid"), Midi, [*events, Midi(0.9, b"\x90\x3c\x40", due=1.5)])
    assert by_mido(path) == ([(0.2001, b"\xc0\x02"), (0.5, b"\xc0\x01")], 1)


def test_midi_spans_a_silence_longer_than_one_event_can_state(tmp_path):
    write(MidiRecorder(path := tmp_path / "a.mid"), Midi, events := [Midi(60_000.0, b"\xc0\x01")], 90_000.0)
    assert MidiFile(path).load() == (events, 90_000.0)


@pytest.mark.parametrize(
    ("kind", "name", "carried", "block"),
    [
        (AudioRecorder, "take.wav", Audio(8_000), noise(100, 1)),
        (MidiRecorder, "take.mid", Midi, [Midi(0.0, b"\xc0\x01")] * 100),
    ],
)
class TestEitherRecorder:
    def test_a_take_is_replaced_only_on_request(self, tmp_path, kind, name, carried, block):
        (path := tmp_path / name).write_bytes(b"an earlier take")
        with pytest.raises(StreamError, match=r"exists.*overwrite"):
            kind(path).prepare(carried)
        assert path.read_bytes() == b"an earlier take"
        write(kind(path, overwrite=True), carried, block)
        assert path.read_bytes()[:4] in (b"RIFF", b"MThd")

    def test_a_run_that_never_began_leaves_no_file(self, tmp_path, kind, name, carried, block):
        with opened(kind(tmp_path / name), carried):
            pass
        assert not (tmp_path / name).exists()

    def test_a_full_disk_leaves_what_was_written(self, tmp_path, kind, name, carried, block):
        path = tmp_path / name
        with disk_of(650), opened(kind(path), carried) as recorder:
            recorder.process(Span(0, 0.0125), block)
            recorder.process(Span(0.0125, 0.0125), block[:0])
            with pytest.raises(StreamError, match="cannot write"):
                recorder.process(Span(0.0125, 0.025), block + block if carried is Midi else block)
        replay = MidiFile(path) if carried is Midi else AudioFile(path)
        assert sum(map(len, collect(replay).blocks)) == 100


def test_a_refused_take_costs_no_earlier_table(tmp_path):
    for name in ("a.csv", "a.mid"):
        (tmp_path / name).write_text("earlier")
    with pytest.raises(StreamError, match=r"exists.*overwrite"):
        run(
            wired(
                Listed([Midi.note_on(1, 60)]), CsvTable(tmp_path / "a.csv"), MidiRecorder(tmp_path / "a.mid")
            )
        )
    assert (tmp_path / "a.csv").read_text() == "earlier"
