"""From a file's bytes to an XML tree, within limits and without touching any other file or the network."""

import io
import zipfile
import zlib
from typing import Any, TypeAlias

from lxml import etree

from stream.errors import StreamError
from stream.score.limits import MAX_FILE_BYTES, MAX_XML_TAGS

Element: TypeAlias = Any  # lxml has no annotations

_CONTAINER = "META-INF/container.xml"
_ARCHIVE_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def parse_xml(data: bytes) -> Element:
    """Return the root element."""
    if data.count(b"<") > MAX_XML_TAGS:
        raise StreamError(f"over the limit of {MAX_XML_TAGS:,} XML tags; split it into movements")
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True, remove_blank_text=True
    )
    try:
        return etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        cause = " ".join(error.msg.split())
        raise StreamError(f"the XML is damaged or cut short ({cause}); copy or export it again") from None


def unpack_score(data: bytes) -> bytes:
    """Return the score inside a compressed MusicXML file."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _unpack(archive, _score_name(archive))
    except _ARCHIVE_FAULTS:
        raise StreamError("the archive is damaged, cut short or encrypted; copy or export it again") from None


def _score_name(archive: zipfile.ZipFile) -> str:
    names = archive.namelist()
    if _CONTAINER in names:
        rootfile = parse_xml(_unpack(archive, _CONTAINER)).find(".//{*}rootfile")
        if rootfile is not None and rootfile.get("full-path") in names:
            return str(rootfile.get("full-path"))
    # A score that was zipped by hand has no container, and some programs misspell accented names in it.
    xml_names = (name for name in names if name.lower().endswith((".xml", ".musicxml")))
    scores = [name for name in xml_names if not name.startswith(("META-INF/", "__MACOSX/"))]
    if len(scores) != 1:
        raise StreamError("the archive does not hold one MusicXML score; export the score as MusicXML")
    return scores[0]


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    # MusicXML allows no other method, and zipfile does not bound what the others expand to.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise StreamError("the archive is not compressed with deflate; unpack it first")
    with archive.open(name) as member:
        data = member.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise StreamError(
            f"it unpacks to over the limit of {MAX_FILE_BYTES >> 20} MiB; split it into movements"
        )
    return data
