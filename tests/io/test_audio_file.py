import struct
import tracemalloc

import numpy as np
import pytest
import soundfile

from stream.engine import Audio, Control, Graph, run
from stream.errors import StreamError
from stream.io import AudioFile
from tests.io.rig import Listed, collect, noise


def saved(path, samples, rate_hz=44_100, **options):
    soundfile.write(path, samples, rate_hz, **options)
    return path


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.aiff", "Étude 1.WAV"])
@pytest.mark.parametrize("block_s", [0.0037, 1.0])
def test_blocks_join_up_to_the_whole_file(tmp_path, name, block_s):
    path = saved(tmp_path / name, noise(100_001, 2))
    whole, _ = soundfile.read(path, dtype="float32")
    read = collect(AudioFile(path), block_s=block_s)
    np.testing.assert_allclose(read.samples, whole, atol=1e-6)
    assert read.end_s == len(whole) / 44_100
    assert all(block.dtype == np.float32 and block.flags.c_contiguous for block in read.blocks)


@pytest.mark.parametrize(("rate_hz", "channels"), [(8_000, 1), (11_025, 3), (192_000, 64)])
def test_any_rate_and_width(tmp_path, rate_hz, channels):
    samples = noise(8_000, channels)
    source = AudioFile(saved(tmp_path / "a.wav", samples, rate_hz, subtype="FLOAT"))
    assert source.prepare() == Audio(rate_hz, channels)
    np.testing.assert_array_equal(collect(source).samples, samples)


@pytest.mark.parametrize("rate_hz", [7_999, 192_001])
def test_other_rates_are_refused(tmp_path, rate_hz):
    with pytest.raises(StreamError, match=f"{rate_hz} Hz"):
        AudioFile(saved(tmp_path / "a.wav", noise(10, 1), rate_hz)).prepare()


def test_channels_are_chosen_from_one(tmp_path):
    samples = noise(500, 4)
    path = saved(tmp_path / "a.wav", samples, subtype="FLOAT")
    np.testing.assert_array_equal(collect(AudioFile(path, [4, 1])).samples, samples[:, [3, 0]])
    for wrong in ([0], [5], []):
        with pytest.raises(StreamError, match="from 1 to 4"):
            AudioFile(path, wrong).prepare()


def test_as_a_second_source_it_is_followed_by_silence(tmp_path):
    samples = noise(12_000, 1)
    source = AudioFile(saved(tmp_path / "a.wav", samples, 8_000, subtype="FLOAT"))
    read = collect(source, leader=Listed([Control(3.0, "pause")]))
    np.testing.assert_array_equal(read.samples, np.pad(samples, ((0, 12_000), (0, 0))))


def test_memory_does_not_grow_with_the_file(tmp_path):
    graph = Graph()
    graph.add("file", AudioFile(saved(tmp_path / "a.wav", np.zeros(5_000_000, np.int16), 8_000)))
    tracemalloc.start()
    report = run(graph)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.duration_s == 625 and peak_bytes < 2_000_000


@pytest.mark.parametrize("ending", ["wav", "rf64", "w64", "aiff", "flac", "ogg", "mp3"])
@pytest.mark.parametrize("share", [0.0002, 0.5, 0.9])
def test_a_cut_off_file_is_refused_in_one_line(tmp_path, ending, share, capfd):
    path = saved(tmp_path / f"a.{ending}", noise(100_000, 2))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(StreamError, match=r"cut off|holds no audio"):
        AudioFile(path).prepare()
    assert capfd.readouterr().err == ""


def test_damage_in_the_middle_says_where(tmp_path):
    path = saved(tmp_path / "a.flac", noise(400_000, 1))
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 20_000] = bytes(20_000)
    path.write_bytes(data)
    with pytest.raises(StreamError, match=r"damaged after \d"):
        collect(AudioFile(path))


@pytest.mark.parametrize(
    ("riff_size", "data_size"),
    [(8, 0), (0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (2**31 + 36, 2**31), (0x7FFFF024, 0x7FFFF000)],
)
def test_a_wav_whose_recorder_was_killed_opens(tmp_path, riff_size, data_size):
    path = saved(tmp_path / "a.wav", noise(5_000, 1))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 4, riff_size)
    struct.pack_into("<I", data, 40, data_size)
    path.write_bytes(data)
    assert len(collect(AudioFile(path)).samples) == 5_000


def test_an_mp3_of_varying_bitrate_and_unstated_length_is_read_to_its_end(tmp_path, capfd):
    samples = noise(200_000, 2)
    samples[20_000:] *= 1e-4  # so the first frames are the largest, and a guess from them is short
    data = saved(tmp_path / "a.mp3", samples).read_bytes()
    (path := tmp_path / "bare.mp3").write_bytes(data[data.index(b"\xff\xfb", 200) :])
    assert soundfile.info(path).frames < 150_000
    assert 200_000 <= len(collect(AudioFile(path)).samples) < 203_000
    assert capfd.readouterr().err == ""


def test_a_flac_of_unstated_length_opens(tmp_path):
    path = saved(tmp_path / "a.flac", noise(5_000, 1))
    data = bytearray(path.read_bytes())
    data[22:26] = bytes(4)  # STREAMINFO's count of samples
    path.write_bytes(data)
    assert len(collect(AudioFile(path)).samples) == 5_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\0\0\0\x20ftypM4A " + bytes(100), "AAC"),
        (b"\xff\xf1\x50\x80" + bytes(100), "AAC"),
        (b"MThd" + bytes(100), "MIDI"),
        (b"<score-partwise/>" * 10, "not audio"),
    ],
)
@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_other_kinds_of_file_are_named(tmp_path, name, content, cause, capfd):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(StreamError, match=cause):
        AudioFile(tmp_path / name).prepare()
    assert capfd.readouterr().err == ""


def test_a_header_with_no_samples_is_refused(tmp_path):
    with pytest.raises(StreamError, match="holds no audio"):
        AudioFile(saved(tmp_path / "a.wav", noise(0, 1))).prepare()
