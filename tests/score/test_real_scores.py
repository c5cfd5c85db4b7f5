import csv
import re
from bisect import bisect
from collections import Counter
from itertools import pairwise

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


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("45a", [1] * 5 + [2]),
        ("45b", [1, 2, 1, 3, 4]),
        ("45c", [1, *[2, 3] * 5, 4, 5, 6, 7] * 3 + [8]),
        ("45d", [1, 2, 1, 3, 4, 5, 1, 6, 7, 8, 9, 1, 10, 1, 11, 12]),
        ("45e", [1, 2, 1, 3, 4, 5, 5, 6, 7, 6, 8, 9, 8, 9, 10]),
        ("45g", [1, 2]),
    ],
)
def test_repeats_of_the_test_suite(data_dir, read, name, numbers):
    written = next(data_dir.glob(f"formats/musicxml/{name}-*")).read_bytes()
    # Most of these hold only rests.
    score = read(re.sub(rb"<rest[^>]*/>", b"<pitch><step>C</step><octave>4</octave></pitch>", written))
    assert [score.measures[index].number for index in score.order] == numbers


def pitches_as_played(score):
    spans = (score.measures[index] for index in score.order)
    return [n.pitch for m in spans for n in score.notes if 0 <= n.quarter - m.quarter < m.duration_quarters]


@pytest.mark.parametrize("name", ["timeline", "volta_numbers", "dacapo", "complex"])
def test_order_agrees_with_partituras_unfolding(data_dir, read, name):
    # partitura takes repeats again after a da capo, which here the score has to ask for.
    written = (data_dir / f"formats/musicxml/partitura-unfold_{name}.xml").read_bytes()
    score = read(written.replace(b"D.C. al Fine", b"D.C. al Fine, with repeats"))
    unfolded = read_score(data_dir / f"formats/musicxml/partitura-unfold_{name}_result.xml")
    assert pitches_as_played(score) == [note.pitch for note in unfolded.notes]


def test_performers_leap_only_where_the_order_does(data_dir):
    truths = [
        path for kind in ("repeats", "duets") for path in data_dir.glob(f"following/{kind}/*/*.truth.csv")
    ]
    assert truths
    for truth in truths:
        score = read_score(truth.with_name("score.musicxml"))
        starts = [measure.quarter for measure in score.measures]
        with truth.open() as file:
            route = [bisect(starts, float(row["score_quarter"]) + 1e-5) - 1 for row in csv.DictReader(file)]
        assert {(a, b) for a, b in pairwise(route) if a != b} <= set(pairwise(score.order)), truth


@pytest.mark.parametrize(("player", "own", "other"), [("primo", 1, 2), ("secondo", 2, 1)])
def test_each_duet_part_is_the_full_score_without_the_other(data_dir, player, own, other):
    full = read_score(data_dir / "following/duets/Brahms_HD5_primo/score_full.musicxml")
    listed = listed_notes(data_dir / f"following/duets/Brahms_HD5_{player}/score.notes.csv", tied=False)
    for score in (full.select(f"Piano {own}"), full.without(f"Piano {other}")):
        assert Counter((round(note.quarter, 6), note.pitch, 0) for note in score.notes) == listed
