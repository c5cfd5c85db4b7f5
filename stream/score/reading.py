"""Reading a score file of any supported kind."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import replace
from pathlib import Path

from stream.errors import StreamError
from stream.midi.files import is_midi, parse_midi_file
from stream.score.documents import parse_xml, unpack_score
from stream.score.limits import MAX_FILE_BYTES
from stream.score.midi import score_from_midi
from stream.score.model import Score
from stream.score.musicxml import ROOT_TAGS, read_musicxml
from stream.score.partitura_formats import FORMAT_BY_ENDING, read_mei, read_with_partitura
from stream.score.parts import Parts

_XML_STARTS = (b"<", BOM_UTF8 + b"<", BOM_UTF16_LE + b"<\0", BOM_UTF16_BE + b"\0<", b"\0<")
_FORMATS = "give a MusicXML (.musicxml, .xml, .mxl), MIDI, MEI, kern or match file"


def read_score(path: str | Path, part: Parts | None = None) -> Score:
    """Read a MusicXML, compressed MusicXML, MIDI, MEI, kern or match file.

    `part` keeps the notes of one part or several, as `Score.select` does. A file that cannot be read, or
    has no pitched notes, raises a `StreamError`.

        violin = read_score("sonata.mxl", part="violin")
    """
    path = Path(path)
    try:
        score = _read(path)
        if not score.notes:
            raise StreamError("the score has no pitched notes; give one with more than rests and percussion")
    except StreamError as error:
        raise StreamError(f"{path}: {error}") from None
    score = replace(score, path=path, title=score.title or path.stem)
    return score if part is None else score.select(part)


def _read(path: Path) -> Score:
    """Choose the reader by the content where that tells, so that a wrong ending does no harm."""
    data = _read_bytes(path)
    if is_midi(data):
        return score_from_midi(parse_midi_file(data))
    if data.startswith(b"PK"):
        return _read_xml(unpack_score(data), None)
    if data.lstrip().startswith(_XML_STARTS):
        return _read_xml(data, path)
    if format_name := FORMAT_BY_ENDING.get(path.suffix.lower()):
        return read_with_partitura(path, data, format_name)
    raise StreamError(
        f"{'not a score in a known format' if data.strip() else 'the file is empty'}; {_FORMATS}"
    )


def _read_xml(data: bytes, path: Path | None) -> Score:
    root = parse_xml(data)
    if root.tag in ROOT_TAGS:
        return read_musicxml(root)
    name = root.tag.rpartition("}")[2]
    if name == "mei" and path:
        return read_mei(path, root)
    raise StreamError(f"its XML is <{name}>, not a MusicXML score; {_FORMATS}")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise StreamError(f"{error.strerror}; check the path of the score") from None
    if len(data) > MAX_FILE_BYTES:
        raise StreamError(
            f"over the limit of {MAX_FILE_BYTES >> 20} MiB for a score; split it into movements"
        )
    return data
