import numpy as np
import pytest

from stream.engine import Control, check_operator
from stream.midi import Midi
from stream.synth import Synthesiser, render

RATE_HZ = 48_000
on, off = Midi.note_on, Midi.note_off


def cc(time, controller, value):
    return Midi(time, bytes((0xB0, controller, value)))


def program(number):
    return Midi(0.0, bytes((0xC0, number)))


def loudness(samples, start_s, end_s):
    return samples[int(start_s * RATE_HZ) : int(end_s * RATE_HZ)].std()


def spectrum(samples, rate_hz=RATE_HZ):
    size = 1 << 19
    return np.fft.rfftfreq(size, 1 / rate_hz), abs(np.fft.rfft(samples * np.hanning(len(samples)), size)) ** 2


def test_it_keeps_the_contract_and_a_pause_cancels_and_damps():
    midi = [program(40), on(0.01, 60), cc(0.02, 64, 127), on(0.05, 38, channel=10)]
    midi += [Midi(0.06, b"\x91\x40\x50", due=0.2), Midi(0.25, b"\x90\x43\x50", due=1.0)]
    samples = check_operator(Synthesiser(8000, advance_s=0.03), midi=midi, control=[Control(0.3, "pause")])
    assert samples[:2400].any() and not samples[-800:].any()


@pytest.mark.parametrize(("due", "onset"), [(None, 4800), (0.11, 4800), (0.25003, 9601)])
def test_a_note_starts_on_its_sample(due, onset):
    samples = check_operator(Synthesiser(advance_s=0.05), midi=[Midi(0.1, b"\x90\x7f\x40", due)])
    assert np.flatnonzero(samples)[0] == onset


@pytest.mark.parametrize("number", [0, 6, 11, 19, 24, 40, 52, 56, 68, 71, 73])
@pytest.mark.parametrize(("pitch", "rate_hz"), [(33, 8000), (69, 44_100), (96, 48_000)])
def test_every_family_is_in_tune_and_stops(number, pitch, rate_hz):
    samples = render([program(number), on(0.0, pitch), off(1.0, pitch)], rate_hz, tail_s=1.5)
    frequencies_hz, power = spectrum(samples[:rate_hz], rate_hz)
    cents = 1200 * np.log2(frequencies_hz[1:] / 440) - 100 * (pitch - 69)
    near = abs(cents) < 300
    assert abs(np.average(cents[near], weights=power[1:][near])) < 2
    assert not samples[-100:].any()


def test_a_harder_blow_is_louder_and_brighter():
    soft, hard = (spectrum(render([on(0.0, 60, velocity)], tail_s=0.3)) for velocity in (40, 110))
    assert hard[1].sum() > 10 * soft[1].sum()
    assert np.average(hard[0], weights=hard[1]) > 1.2 * np.average(soft[0], weights=soft[1])


@pytest.mark.parametrize("lift", [off(0.2, 60), cc(0.2, 123, 0)])
def test_the_pedal_holds_what_the_key_lets_go(lift):
    held, dry = render([on(0.0, 60)], tail_s=2.0), render([on(0.0, 60), lift])
    pedalled = render([cc(0.0, 64, 127), on(0.0, 60), lift, cc(1.0, 64, 0)])
    np.testing.assert_array_equal(pedalled[:RATE_HZ], held[:RATE_HZ])
    assert loudness(dry, 0.5, 0.6) < 0.01 * loudness(held, 0.5, 0.6)
    assert loudness(pedalled, 1.3, 1.4) < 0.01 * loudness(held, 1.3, 1.4)


def test_a_held_note_follows_the_volume_down_to_nothing_and_back():
    note = [program(71), on(0.0, 69)]
    plain, faded = render(note), render([*note, cc(0.2, 7, 0), cc(0.6, 7, 50)])
    assert loudness(faded, 0.4, 0.6) < 1e-6
    assert loudness(faded, 0.8, 1.0) == pytest.approx(loudness(plain, 0.8, 1.0) / 4, rel=0.01)


def test_a_note_off_ends_one_of_two_notes_in_unison():
    assert loudness(render([program(19), on(0.0, 60), on(0.1, 60), off(0.2, 60)]), 1.0, 1.2) > 0.01


def test_every_drum_sounds_and_ends_by_itself():
    for key in range(27, 88):
        samples = render([on(0.0, key, 100, channel=10)], 16_000, tail_s=4.0)
        assert abs(samples).max() > 0.02 and not samples[-100:].any()


def test_a_flood_never_clips():
    samples = render([on(n / 5000, n % 128, 127, n % 16 + 1) for n in range(1000)], tail_s=0.2)
    assert 0.5 < abs(samples).max() < 1


def test_stealing_makes_no_click():
    notes = [program(73), *(on(n / 100, 24 + n % 12, 25) for n in range(150))]
    samples = render(notes, tail_s=0.1)
    assert abs(np.diff(samples, 2)).max() < 1e-3 * abs(samples).max()
