import csv
from collections import Counter

import pytest

from stream.errors import StreamError
from stream.score import read_score

pytestmark = pytest.mark.data


def listed_notes(table, tied):
    with table.open() as file:
        rows = [row for row in csv.DictReader(file) if row["tied_from_previous"] == str(int(tied))]
    return Counter((float(row["quarter"]), int(row["pitch"]), int(row["part"])) for row in rows)


def test_notes_are_those_listed_beside_each_score(data_dir):
    tables = sorted(data_dir.glob("following/*/*/score.notes.csv"))
    assert tables
    for table in tables:
        notes = read_score(table.with_name("score.musicxml")).notes
        found = Counter((round(note.quarter, 6), note.pitch, note.part) for note in notes)
        attacks = listed_notes(table, tied=False)
        # The tables call a note tied even where no tie starts; such a note is struck.
        assert attacks <= found <= attacks + listed_notes(table, tied=True), table
        assert found.total() <= 1.005 * attacks.total(), table


def test_every_musicxml_file_with_pitches_is_read(data_dir):
    paths = sorted(data_dir.glob("formats/musicxml/*"))
    assert paths
    for path in paths:
        if path.suffix == ".mxl" or b"<pitch>" in path.read_bytes():
            assert read_score(path).notes
        else:
            with pytest.raises(StreamError, match="no pitched notes"):
                read_score(path)


def test_transposing_instruments_sound_as_their_file_says(data_dir):
    score = read_score(data_dir / "formats/musicxml/72b-TransposingInstruments-Full.xml")
    assert [note.pitch for note in score.notes] == [72] * 11
