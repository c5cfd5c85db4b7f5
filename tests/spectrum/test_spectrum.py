import numpy as np
import pytest

from stream.engine import Audio, Engine, Graph, Input, check_operator
from stream.errors import StreamError
from stream.spectrum import Spectrum
from stream.spectrum.bands import BANDS

RATES_HZ = [8_000, 11_025, 22_050, 32_000, 44_100, 48_000, 96_000, 176_400, 192_000]


def spectra(samples, rate_hz=16_000, tuning_hz=440.0):
    graph, channels = Graph(), samples.size // len(samples)
    graph.add("spectrum", Spectrum(tuning_hz), graph.add("audio", Input(Audio(rate_hz, channels))))
    return Engine(graph).push({"audio": samples})["spectrum"]


def chord(rate_hz=16_000, pitches_hz=(110, 440, 1568)):
    return sum(0.2 * np.sin(2 * np.pi * hz * np.arange(rate_hz // 2) / rate_hz) for hz in pitches_hz)


@pytest.mark.parametrize(("which", "length", "fall", "size"), [(0, 2048, 256, 2048), (1, 640, 128, 640)])
def test_it_agrees_with_numpy(which, length, fall, size):
    samples = np.random.default_rng(0).normal(0, 0.1, 4000)
    rise = length - fall
    window = np.concatenate([np.hanning(2 * rise)[:rise], np.hanning(2 * fall)[fall:]])
    newest = samples[-length:] - np.average(samples[-length:], weights=window)
    powers = abs(np.fft.rfft(newest * window, size)) ** 2 * 4 / (size * np.sum(window**2))
    expected = []
    for band in range(BANDS):
        centre_hz = 27.5 * 2 ** ((band - 1) / 36)
        reach_hz = max(centre_hz * (2 ** (1 / 36) - 1), 16_000 / length)
        corners_hz = [centre_hz - reach_hz, centre_hz, centre_hz + reach_hz]
        expected.append(np.sqrt(powers @ np.interp(np.fft.rfftfreq(size, 1 / 16_000), corners_hz, [0, 1, 0])))
    assert spectra(samples)[-1].reshape(2, BANDS)[which] == pytest.approx(expected, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_every_rate_gives_the_same_spectrum_at_least_every_10_ms(rate_hz):
    frames = spectra(chord(rate_hz), rate_hz)
    assert 50 <= len(frames) <= 51
    # Frames end at other phases of the tones, and bins fall elsewhere in the bands.
    expected = spectra(chord())[-1]
    assert np.linalg.norm(frames[-1] - expected) < 0.12 * np.linalg.norm(expected)


def test_sound_above_the_bands_does_not_fold_into_them():
    assert spectra(chord(48_000, [15_000]), 48_000)[-1].max() < 0.002


@pytest.mark.parametrize("tuning_hz", [415.0, 440.0, 466.0])
def test_the_tuning_note_is_in_the_middle_band_of_a(tuning_hz):
    assert (
        spectra(chord(pitches_hz=[2 * tuning_hz]), tuning_hz=tuning_hz)[-1, :BANDS].argmax()
        == 3 * (81 - 21) + 1
    )


@pytest.mark.parametrize("gain", [1e-6, 32_768])
def test_level_only_scales_it(gain):
    assert spectra(gain * chord()) / gain == pytest.approx(spectra(chord()), abs=1e-4)


def test_a_steady_offset_is_not_heard():
    assert spectra(chord() + 0.3)[-1] == pytest.approx(spectra(chord())[-1], abs=1e-4)


@pytest.mark.parametrize("garbage", [np.nan, np.inf, -1e30])
def test_garbage_is_silence(garbage):
    spoilt, silenced = chord(), chord()
    spoilt[1000:1100], silenced[1000:1100] = garbage, 0
    assert np.array_equal(spectra(spoilt), spectra(silenced))


def test_channels_are_mixed():
    left, right = chord(pitches_hz=[220]), chord(pitches_hz=[330])
    assert spectra(np.column_stack([left, right])) == pytest.approx(spectra((left + right) / 2), abs=1e-5)


@pytest.mark.parametrize("rate_hz", [8_000, 22_050, 44_100])
def test_it_keeps_the_contract(rate_hz):
    check_operator(Spectrum(), audio=(Audio(rate_hz, 2), np.column_stack([chord(rate_hz)] * 2)))


@pytest.mark.parametrize(
    ("rate_hz", "tuning_hz", "words"),
    [
        (4_000, 440, "sample rate"),
        (384_000, 440, "sample rate"),
        (8_000, 44, "tuning"),
        (8_000, np.nan, "tuning"),
    ],
)
def test_what_is_out_of_range_is_refused(rate_hz, tuning_hz, words):
    with pytest.raises(StreamError, match=words):
        spectra(np.zeros(10), rate_hz, tuning_hz)
