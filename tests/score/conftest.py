import pytest

from stream.score import read_score


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read that as a score."""

    def save_and_read(content, name="piece.musicxml", part=None):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_score(path, part)

    return save_and_read
