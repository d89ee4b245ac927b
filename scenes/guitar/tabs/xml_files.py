"""Opens MusicXML and GPIF files, zipped or not, with limits that stop a small file from expanding into a huge one."""

import re
import zipfile
import zlib
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from scenes.guitar.tabs.gpif import read_gpif
from scenes.guitar.tabs.limits import MAX_XML_BYTES, BadTabError, check_count, damage_error
from scenes.guitar.tabs.musicxml import read_musicxml
from scenes.guitar.tabs.score import TabScore
from viewer.errors import quote
from viewer.storage.files import MEGABYTE, check_readable, decode_text

MAX_TAGS = 2_500_000
MAX_ZIP_BYTES = 200 * MEGABYTE  # a .gp file may hold a backing track
_STRAY_CHARACTERS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff\ufffe\uffff]")  # those XML forbids, and the BOM
_GPIF_MEMBER, _CONTAINER_MEMBER = "Content/score.gpif", "META-INF/container.xml"


def read_xml(path: Path) -> TabScore:
    """Reads an uncompressed MusicXML or GPIF file."""
    check_readable(path, MAX_XML_BYTES)
    return _read_score(_parse_xml(path.read_bytes()))


def read_zipped_xml(path: Path) -> TabScore:
    """Reads a .gp or .mxl file."""
    check_readable(path, MAX_ZIP_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            data = _unzip(archive, _find_score_member(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError):
        raise damage_error("it cannot be unzipped") from None
    return _read_score(_parse_xml(data))


def _find_score_member(archive: zipfile.ZipFile) -> str:
    """The name of Guitar Pro's score, or of the container's root file, or else of the first XML in the archive."""
    names = archive.namelist()
    candidates = [_GPIF_MEMBER]
    if _CONTAINER_MEMBER in names:
        container = _parse_xml(_unzip(archive, _CONTAINER_MEMBER))
        candidates += [rootfile.get("full-path", "") for rootfile in container.iterfind(".//{*}rootfile")]
    others = (name for name in names if name.endswith((".xml", ".musicxml", ".gpif")) and name != _CONTAINER_MEMBER)
    if name := next((name for name in candidates if name in names), None) or next(others, None):
        return name
    raise BadTabError("this zip file holds no score. Unpack it and open the tab, or export it again as .gp or .mxl.")


def _unzip(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > MAX_XML_BYTES:
        size, limit = f"{entry.file_size / MEGABYTE:,.0f} MB", f"{MAX_XML_BYTES / MEGABYTE:,.0f} MB"
        raise BadTabError(f"it unzips to {size}, over the limit of {limit}. Split the score into parts.")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile inflates others without a bound
        raise BadTabError("it is zipped in a way that scores never are. Export it again.")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)  # bounded even if the stated size is false


def _parse_xml(data: bytes) -> ElementTree.Element:
    """The root element. Declared encodings are often wrong, so the parser is given text, and then ignores them."""

    def refuse_declaration(*_: object) -> None:
        problem = "it declares XML entities or defaults, which can expand without limit"
        raise BadTabError(f"{problem}. Export it again from a notation program.", checker.CurrentLineNumber)

    check_count(data.count(b"<"), MAX_TAGS, "XML tags")
    text = _STRAY_CHARACTERS.sub("", decode_text(data)).lstrip()
    checker = expat.ParserCreate()
    checker.EntityDeclHandler = checker.AttlistDeclHandler = refuse_declaration
    try:
        checker.Parse(text, True)
        return ElementTree.fromstring(text, ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_pis=True)))
    except expat.ExpatError as error:
        raise damage_error(f"XML: {expat.ErrorString(error.code)}", error.lineno) from None
    except ElementTree.ParseError as error:
        raise damage_error(f"XML: {expat.ErrorString(error.code)}", error.position[0]) from None


def _read_score(root: ElementTree.Element) -> TabScore:
    if root.tag == "GPIF":
        return read_gpif(root)
    if root.tag in ("score-partwise", "score-timewise"):
        return read_musicxml(root)
    raise BadTabError(f"this XML is no score: it starts with {quote(root.tag)}. Export the music as MusicXML.")
