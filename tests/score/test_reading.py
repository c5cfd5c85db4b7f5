import io
import random
import zipfile

import pytest

from stream.errors import StreamError
from stream.score import read_score
from stream.score.limits import MAX_FILE_BYTES, MAX_XML_TAGS
from tests.score.notation import TIE_START, TIE_STOP, attribute, musicxml, note, played, rest, tag, time

TUNE = musicxml(Flûte=[time(3, 4) + note("C4") + note("D4", 1, TIE_START), note("D4", 1, TIE_STOP)])
CONTAINER = '<container><rootfiles><rootfile full-path="b.xml"/></rootfiles></container>'


def archive(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for name, content in members.items():
            zipped.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\r\n{TUNE}'.encode(encoding)


SAVED_FORMS = {
    "byte order mark": TUNE.encode("utf-8-sig"),
    "utf-16": declared("UTF-16"),
    "latin-1": declared("ISO-8859-1"),
    "blank first line": b"\n" + declared("UTF-8"),
    "comment": TUNE.replace("<note>", "<note><!-- check --><?editor x?>"),
    "compressed": archive({"a.xml": "<other/>", "META-INF/container.xml": CONTAINER, "b.xml": TUNE}),
    "zipped by hand": archive({"Tune.XML": TUNE, "__MACOSX/._Tune.XML": "\0"}),
}

BAD_FILES = {
    "empty": "",
    "not a score in a known format": "%PDF-1.7",
    "XML is damaged or cut short": TUNE[:-30],
    "XML is <svg>": "<svg/>",
    "archive is damaged": archive({"b.xml": TUNE})[:-30],
    "does not hold one MusicXML score": archive({"a.txt": "x"}),
    "MIDI file is cut short": b"MThd\0\0\0\6\0",
    "no pitched notes": musicxml(rest(4)),
    "different <divisions>": musicxml(*(attribute("divisions", count) for count in range(1, 200))),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_the_content_decides_how_a_file_is_read(read, form):
    assert played(read(SAVED_FORMS[form], "étude no 1.MID", part="FLÛTE")) == [(0, 1, 60), (1, 2, 62)]


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gives_one_line_with_name_cause_and_cure(read, cause):
    with pytest.raises(StreamError, match=rf"\A.*piece\.musicxml: .*{cause}.*; .+\Z"):
        read(BAD_FILES[cause])


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent.xml", tmp_path):
        with pytest.raises(StreamError, match="check the path"):
            read_score(path)


def test_size_limits(read):
    too_long = b" " * (MAX_FILE_BYTES + 1)
    for content in (too_long, archive({"a.xml": too_long}), "<a/>" * (MAX_XML_TAGS + 1)):
        with pytest.raises(StreamError, match="over the limit"):
            read(content)


def test_entities_and_the_dtd_are_not_loaded(read, tmp_path):
    private, dtd = tmp_path / "private.txt", tmp_path / "broken.dtd"
    private.write_text("private")
    dtd.write_text("<!not a DTD")
    doctype = f'<!DOCTYPE score-partwise SYSTEM "{dtd.as_uri()}" [<!ENTITY x SYSTEM "{private.as_uri()}">]>'
    assert read(doctype + musicxml(note("C4"), head=tag("movement-title", "Air&x;"))).title == "Air"


@pytest.mark.parametrize("original", [TUNE.encode(), SAVED_FORMS["compressed"]], ids=["xml", "mxl"])
def test_damage_never_raises_anything_else(read, original):
    rng = random.Random(0)
    refusals = 0
    for _ in range(400):
        damaged = bytearray(original)
        damaged[rng.randrange(len(damaged))] = rng.choice(b"0-.9x \xff\x08")
        try:
            read(bytes(damaged)).locate(1)
        except StreamError as error:
            refusals += 1
            assert "\n" not in str(error)
    assert 0 < refusals < 400
