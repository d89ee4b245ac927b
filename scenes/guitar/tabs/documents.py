"""Opens XML scores, zipped or not, so that a small file can never swell into a large one."""

import re
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from scenes.guitar.tabs.gpif import read_gpif
from scenes.guitar.tabs.limits import MAX_XML_BYTES, TabError, check_count, damaged
from scenes.guitar.tabs.musicxml import read_musicxml
from scenes.guitar.tabs.score import Score
from viewer.errors import quoted
from viewer.storage.files import MEGABYTE, check_readable, decode_text

MAX_TAGS = 2_500_000
MAX_ZIP_BYTES = 200 * MEGABYTE  # a .gp file may hold a backing track
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")
_GPIF, _CONTAINER = "Content/score.gpif", "META-INF/container.xml"


def read_xml(path: Path) -> Score:
    check_readable(path, MAX_XML_BYTES)
    return _score(_parse(path.read_bytes()))


def read_zipped(path: Path) -> Score:
    check_readable(path, MAX_ZIP_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            data = _unpack(archive, _score_name(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise damaged("it cannot be unzipped") from None
    return _score(_parse(data))


def _score_name(archive: zipfile.ZipFile) -> str:
    names = archive.namelist()
    stated = [_GPIF]
    if _CONTAINER in names:
        stated += [
            entry.get("full-path", "") for entry in _parse(_unpack(archive, _CONTAINER)).iterfind(".//{*}rootfile")
        ]
    others = (name for name in names if name.endswith((".xml", ".musicxml", ".gpif")) and name != _CONTAINER)
    if name := next((name for name in stated if name in names), None) or next(others, None):
        return name
    raise TabError("this zip file holds no score. Unpack it and open the tab, or export it again as .gp or .mxl.")


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > MAX_XML_BYTES:
        size, limit = entry.file_size / MEGABYTE, MAX_XML_BYTES / MEGABYTE
        raise TabError(f"it unzips to {size:,.0f} MB, over the limit of {limit:,.0f} MB. Split the score into parts.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others are unpacked without a bound
        raise TabError("it is zipped in a way that scores never are. Export it again.")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)  # bounded even if the stated size is a lie


def _parse(data: bytes) -> ElementTree.Element:
    """Declarations of encoding are often wrong, and the parser pays them no heed once it is given text."""

    def refuse(*_: object) -> None:
        problem = "it declares XML entities or defaults, which can expand without limit"
        raise TabError(f"{problem}. Export it again from a notation program.", checker.CurrentLineNumber)

    check_count(data.count(b"<"), MAX_TAGS, "XML tags")
    text = _NOT_XML.sub("", decode_text(data)).lstrip()
    checker = expat.ParserCreate()
    checker.EntityDeclHandler = checker.AttlistDeclHandler = refuse
    try:
        checker.Parse(text, True)
        return ElementTree.fromstring(text, ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_pis=True)))
    except expat.ExpatError as error:
        raise damaged(f"XML: {expat.ErrorString(error.code)}", error.lineno) from None
    except ElementTree.ParseError as error:
        raise damaged(f"XML: {expat.ErrorString(error.code)}", error.position[0]) from None


def _score(root: ElementTree.Element) -> Score:
    if root.tag == "GPIF":
        return read_gpif(root)
    if root.tag in ("score-partwise", "score-timewise"):
        return read_musicxml(root)
    raise TabError(f"this XML is no score: it starts with {quoted(root.tag)}. Export the music as MusicXML.")
