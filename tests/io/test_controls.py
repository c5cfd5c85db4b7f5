import pytest

from stream.engine import Control, Event
from stream.errors import StreamError
from stream.io import ControlFile, CsvTable, JsonLines
from stream.midi import Midi
from tests.io.rig import Listed, collect, write

CONTROLS = [Control(0.0, "start"), Control(1.2345, "goto", 17), Control(3.0, "pause")]


def test_what_was_written_replays(tmp_path):
    write(JsonLines(tmp_path / "a.jsonl"), Event, [*CONTROLS, Midi.note_on(9.0, 60)])
    write(CsvTable(tmp_path / "a.csv"), Control, CONTROLS)
    for name in ("a.jsonl", "a.csv"):
        assert collect(ControlFile(tmp_path / name)).events == CONTROLS


@pytest.mark.parametrize(
    "text",
    [
        "0 start\n1.2345 goto 17\n3 pause",
        "\ufeff# Rehearsal\r\n\r\n3\tPAUSE  # breathe\r\n  0 Start\r\n1.2345  goto  17.0\r\n",
        'Time;Action;Measure\r0;"start";\r;;\r1.2345;goto;17\r3;pause;\r',
        '{"event": "contrl", "Time": 0, "action": "Start"},\n'
        '{"time": "1.2345", "action": "goto", "measure": "17"}\n3 pause\n',
    ],
)
def test_what_a_person_typed_replays(tmp_path, text):
    (path := tmp_path / "cues.txt").write_bytes(text.encode())
    assert collect(ControlFile(path)).events == CONTROLS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 puase", "did you mean 'pause'"),
        ("1 goto", "measure number"),
        ("1 goto 2.5", "measure number"),
        ("-1 pause", "time must be"),
        ("inf pause", "time must be"),
        ("1,5 pause", "decimal point"),
        ("1:30 pause", "expected seconds"),
        ("pause", "expected seconds"),
        ('{"time": 1, "acton": "pause"}', "did you mean 'action'"),
        ('{"action": "pause"}', "time must be"),
        ('{"time": 1, "act', "truncated"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, line, cause):
    (path := tmp_path / "cues.txt").write_text(f"0 start\n\n{line}\n")
    with pytest.raises(StreamError, match=f"line 3: .*{cause}"):
        ControlFile(path).prepare()


def test_as_a_second_source_it_keeps_its_times(tmp_path):
    write(JsonLines(path := tmp_path / "a.jsonl"), Control, CONTROLS)
    assert collect(ControlFile(path), leader=Listed([Midi.note_on(2.0, 60)])).events == CONTROLS[:2]


def test_cue_and_toggle_replay(tmp_path):
    (path := tmp_path / "cues.txt").write_text("1 Toggle\n2 cue")
    assert collect(ControlFile(path)).events == [Control(1.0, "toggle"), Control(2.0, "cue")]
