import re

import numpy as np
import pytest
import soundfile

from stream.cli.shell import dispatch


def demo(folder):
    return dispatch(["demo"], ["demo", "--no-play", "-o", str(folder)])


def test_it_follows_closely_writes_a_duet_and_may_be_run_again(tmp_path, capsys):
    folder = tmp_path / "new" / "demo"
    assert demo(folder) == 0
    printed = capsys.readouterr().out
    assert int(re.search(r"(\d+)% within 100 ms", printed)[1]) >= 95
    played, written = re.search(r"played (\d+) of its (\d+) notes", printed).groups()
    assert played == written
    solo, duet = (soundfile.read(folder / name)[0] for name in ("solo.wav", "duet.wav"))
    assert np.sum(duet**2) > 1.1 * np.sum(solo**2) > 0
    assert demo(folder) == 0 and capsys.readouterr().out == printed


@pytest.mark.parametrize("name", ["solo.wav", "duet.wav", "minuet.musicxml"])
@pytest.mark.parametrize("is_sound", [True, False])
def test_a_users_file_is_never_replaced(name, is_sound, tmp_path, capsys):
    mine = tmp_path / name
    mine.write_text("mine")
    if is_sound:
        soundfile.write(mine, np.zeros(100), 8000, format="WAV")
    before = mine.read_bytes()
    assert demo(tmp_path) == 2 and name in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [mine] and mine.read_bytes() == before


def test_a_file_is_no_folder(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert demo(tmp_path / "file") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("stream: cannot make the folder")
