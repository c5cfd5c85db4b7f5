import errno
import json
from pathlib import Path

import numpy as np
import pytest

from stream.accompaniment import Conductor, RehearsalRecorder
from stream.engine import Span
from stream.errors import StreamError
from stream.score import Note, Score
from tests.accompaniment.duet import SOLO, heard, piece, steady, timed

SCORE = piece()
BENDS_S = [0.4, 0.4, 0.5, 0.8] * 8
VERSION_1 = Path(__file__).with_name("rehearsal-1.json")  # of `SCORE`, played with `BENDS_S`


def save(path, moments, score=SCORE, overwrite=False):
    recorder = RehearsalRecorder(path, score, SOLO, overwrite)
    recorder.prepare(None), recorder.open(None)
    recorder.process(Span(0, 1000), heard(moments))
    recorder.close()
    return path


def plans(moments, rehearsals, score=SCORE):
    conductor = Conductor(score, SOLO, wait=True, rehearsals=rehearsals)
    conductor.reset()
    return conductor.process(Span(0, 1000), heard(moments), [])


def error_s(*rehearsals, slower=1.0):
    """The mean error in foreseeing the next note, once a measure has been heard."""
    moments = timed(range(32), [slower * gap_s for gap_s in BENDS_S])
    foreseen = {plan.until: plan.time_of(plan.until) for plan in plans(moments, list(rehearsals))}
    return np.mean([abs(foreseen[quarter] - time_s) for time_s, quarter in moments[4:]])


def test_a_rehearsal_foretells_rubato_even_at_another_tempo(tmp_path):
    path = save(tmp_path / "take.json", timed(range(32), BENDS_S))
    assert error_s(path) < 0.005 and error_s(path, slower=1.3) < 0.01 and error_s() > 0.1


def test_takes_outvote_one_that_stumbled(tmp_path):
    takes = [BENDS_S, [2 * gap_s for gap_s in BENDS_S], [*BENDS_S[:9], 1.5, 20.0, *BENDS_S[11:]]]
    assert error_s(*(save(tmp_path / f"{n}", timed(range(32), gaps)) for n, gaps in enumerate(takes))) < 0.005


def test_an_interlude_that_was_cut_short_in_rehearsal_is_not_rushed(tmp_path):
    score = piece(rests=(3, 4, 5))
    moments = steady(range(8)) + steady(range(20, 32), 6.0)
    last = plans(moments[:8], [save(tmp_path / "take.json", moments, score)], score)[7]
    assert last.quarter_s == pytest.approx(0.5)


def test_version_1_still_opens(tmp_path):
    (edited := tmp_path / "edited.json").write_text(
        json.dumps(json.loads(VERSION_1.read_text()) | {"note": "Tuesday"}, indent=2),
        "utf-8-sig",
        newline="\r\n",
    )
    assert error_s(VERSION_1) == error_s(edited) < 0.005


@pytest.mark.parametrize("seconds", [0, -1, 1e-300, 1e308])
def test_impossible_times_teach_nothing(tmp_path, seconds):
    fields = json.loads(VERSION_1.read_text())
    fields["steps"] = [[quarter, quarters, seconds] for quarter, quarters, _ in fields["steps"]]
    (path := tmp_path / "take.json").write_text(json.dumps(fields))
    assert plans(steady(range(4)), [path])[0].quarter_s == 0.5


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a saved rehearsal"),
        (b"\xff\xfe[", "not a saved rehearsal"),
        (b'{"a":' * 100_000, "not a saved rehearsal"),
        (VERSION_1.read_bytes()[:90], "not a saved rehearsal"),
        (VERSION_1.read_bytes().replace(b"0.8]", b'"slow"]'), r"steps\[3\]"),
        (VERSION_1.read_bytes().replace(b'"version":1', b'"version":"one"'), "not a saved rehearsal"),
        (b'{"version": 2, "takes": {}}', "upgrade"),
    ],
    ids=range(7),
)
def test_a_damaged_or_newer_file_is_named(tmp_path, content, words):
    (path := tmp_path / "take.json").write_bytes(content)
    with pytest.raises(StreamError, match=rf"take\.json .*{words}"):
        Conductor(SCORE, SOLO, rehearsals=[path])


def test_another_piece_is_refused():
    with pytest.raises(StreamError, match="another piece"):
        Conductor(Score.from_notes([Note(0, 1, 60), Note(1, 1, 40, 1)]), SOLO, rehearsals=[VERSION_1])


def test_an_earlier_rehearsal_is_never_lost(tmp_path, monkeypatch, caplog):
    def fill_disk(path, data):
        path.write_text("{")
        raise OSError(errno.ENOSPC, "No space left on device")

    path = save(tmp_path / "take.json", steady(range(8)))
    before = path.read_bytes()
    with pytest.raises(StreamError, match=r"exists.*overwrite"):
        save(path, steady(range(4)))
    save(path, [], overwrite=True)
    assert "no rehearsal was saved" in caplog.text
    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(StreamError, match="No space"):
        save(path, steady(range(4)), overwrite=True)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
