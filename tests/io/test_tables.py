import csv
import json
from pathlib import Path

import numpy as np
import pytest

from stream.engine import Control, Event, Span
from stream.errors import StreamError
from stream.io import CsvTable, JsonLines
from stream.midi import Midi
from tests.io.rig import opened, write


class ChordChange(Event, frozen=True):
    label: str
    value: object = None


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_the_header_stands_with_no_rows(tmp_path):
    write(CsvTable(path := tmp_path / "a.csv"), Control, [])
    assert path.read_bytes() == b"time,action,measure\n"


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (36_000.123456789, "36000.123457"),
        (-1 / 3, "-0.333333"),
        (1.23456789e-9, "1.23457e-09"),
        (np.float32(0.3), "0.3"),
        (np.float64(2.5), "2.5"),
        (np.int64(-3), "-3"),
        (float("nan"), "nan"),
        (None, ""),
        (b"\x90\x3c\x40", "90 3C 40"),
        (np.array([0.5, 2 / 3]), "[0.5,0.666667]"),
        ('ré, "x"\ny', 'ré, "x"\ny'),
        ("a\r=1", "a\n=1"),
        ("=1+1", "'=1+1"),
        ("-x", "'-x"),
        ("@x", "'@x"),
    ],
)
def test_cells(tmp_path, value, cell):
    write(CsvTable(path := tmp_path / "a.csv"), ChordChange, [ChordChange(0.5, "C", value)])
    assert rows(path) == [["time", "label", "value"], ["0.5", "C", cell]]


def test_mixed_kinds_lose_no_field(tmp_path):
    events = [Control(0.5, "goto", 3), ChordChange(1.0, "=C")]
    write(CsvTable(tmp_path / "a.csv"), Event, events)
    write(JsonLines(tmp_path / "a.jsonl"), Event, events)
    expected = [
        {"time": 0.5, "event": "control", "action": "goto", "measure": 3},
        {"time": 1.0, "event": "chord_change", "label": "=C", "value": None},
    ]
    assert [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()] == expected
    header, *body = rows(tmp_path / "a.csv")
    assert header == ["time", "event", "fields"]
    assert [{"time": float(t), "event": kind, **json.loads(rest)} for t, kind, rest in body] == expected


def test_a_dash_is_standard_output(capsys):
    write(table := CsvTable("-"), Midi, [Midi.note_on(0.25, 60)])
    assert capsys.readouterr().out == "time,data,due\n0.25,90 3C 40,\n"
    assert not table.writes


def test_rows_are_on_disk_at_once(tmp_path):
    with opened(CsvTable(path := tmp_path / "a.csv"), Control) as table:
        table.process(Span(0, 1), [Control(1.0, "start")])
        assert rows(path)[1] == ["1.0", "start", ""]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_is_one_line():
    with pytest.raises(StreamError, match="cannot write /dev/full: No space left"):
        write(JsonLines("/dev/full"), Control, [Control(1.0, "start")])


def test_a_missing_folder_is_one_line(tmp_path):
    with pytest.raises(StreamError, match=r"cannot write .*No such file"):
        write(CsvTable(tmp_path / "nowhere" / "a.csv"), Control, [])
