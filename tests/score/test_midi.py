import io

import pytest
from mido import Message, MetaMessage, MidiFile, MidiTrack

from stream.errors import StreamError
from tests.score.notation import played


def midi(*tracks):
    saved = io.BytesIO()
    MidiFile(ticks_per_beat=100, tracks=[MidiTrack(track) for track in tracks]).save(file=saved)
    return saved.getvalue()


def on(pitch, wait=0, channel=0):
    return Message("note_on", note=pitch, time=wait, channel=channel)


def key(pitch, wait=0, ticks=100, channel=0):
    return [on(pitch, wait, channel), Message("note_on", note=pitch, velocity=0, time=ticks, channel=channel)]


def signature(beats, unit, wait=0):
    return MetaMessage("time_signature", numerator=beats, denominator=unit, time=wait)


def named(name):
    return MetaMessage("track_name", name=name)


def test_played_in_times_are_kept(read):
    assert played(read(midi(key(60, 3, 91) + key(62, 13, 7)))) == [(0.03, 0.91, 60), (1.07, 0.07, 62)]


def test_parts_are_tracks_and_channels(read):
    conductor = [named("Trio"), MetaMessage("set_tempo", tempo=750_000)]
    band = [named("Band"), *key(48, channel=1), *key(36, channel=9)]
    score = read(midi(conductor, [named("Oboe"), *key(72)], band))
    assert [part.name for part in score.parts] == ["Oboe", "Band channel 2", "Band channel 10"]
    assert [(note.pitch, note.part) for note in score.notes] == [(48, 1), (72, 0)]
    assert (score.title, score.tempo_qpm) == ("Trio", 80)


def test_measures_follow_time_signatures_from_a_pickup(read):
    score = read(midi([signature(1, 4), signature(3, 4, 100), signature(6, 8, 600)], key(60, ticks=1100)))
    assert [measure.quarter for measure in score.measures] == [0, 1, 4, 7, 10]
    assert [score.locate(quarter) for quarter in (0, 1, 8)] == [(0, 3), (1, 1), (3, 3)]


def test_overlapping_silenced_and_unended_notes(read):
    off = Message("note_off", note=60, time=100)
    silence = Message("control_change", control=123, time=100)
    track = [on(60), on(60, 100), off, silence, off, on(62), MetaMessage("end_of_track", time=50)]
    assert played(read(midi(track))) == [(0, 2, 60), (1, 2, 60), (4, 0.5, 62)]


def test_an_endless_file_is_refused(read):
    with pytest.raises(StreamError, match="limit of 100,000 measures"):
        read(midi(key(60, ticks=2**28 - 1)))


def sustain(value, wait):
    return Message("control_change", control=64, value=value, time=wait)


def test_what_an_accompanist_needs(read):
    tempos = [MetaMessage("set_tempo", tempo=us, time=wait) for us, wait in [(10**6, 0), (500_000, 200)]]
    setup = [
        Message("program_change", program=6),
        sustain(127, 0),
        sustain(90, 50),
        sustain(63, 50),
        sustain(64, 50),
    ]
    loud = Message("note_on", note=60, velocity=101)
    score = read(midi(tempos, setup, [loud, *key(38, ticks=300, channel=9)]))
    assert [(part.program, part.channel) for part in score.parts] == [(6, 1), (0, 10)]
    assert [(note.velocity, note.gate) for note in score.notes] == [(101, 1)]
    assert [(note.pitch, note.part) for note in score.percussion] == [(38, 1)]
    assert score.pedals == ((0, 0, 1), (0, 1.5, 3))
    assert score.tempo_marks == ((0, 60), (2, 120))
