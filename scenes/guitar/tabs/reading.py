"""Reads a tab or score of any format into a piece."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from scenes.guitar.piece import Piece
from scenes.guitar.tabs import (
    GUITAR_PRO_SUFFIXES,
    MIDI_SUFFIXES,
    TAB_SUFFIXES,
    TEXT_SUFFIXES,
    XML_SUFFIXES,
    ZIPPED_SUFFIXES,
)
from scenes.guitar.tabs.limits import MAX_TEXT_BYTES, TabError, check_count, damaged
from scenes.guitar.tabs.score import Score
from scenes.guitar.tabs.table import NEEDED, find_header, read_table
from scenes.guitar.tabs.timing import perform
from scenes.guitar.tabs.typed.reader import read_typed
from scenes.guitar.tabs.typed.staves import clean_lines, find_staves
from viewer.errors import UserError, file_error, one_line
from viewer.storage.files import check_readable, read_text, start_of

PASTED = Path("the pasted tab")
_NUMERIC_ROW = re.compile(r'[-+." ]{0,4}\d[\d.,:eE+-]*+(?:$|[\s;"]+(?![^\W\d]{2}))')
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|nan|null", re.IGNORECASE)
_MARKER_HEADER = re.compile(r'"?(?:NO_OF_MARKERS|MARKER_NAMES|PathFileType|Trajectories"?\W*$|Format Version)')


def read_tab(path: Path, track: int | None = None) -> Piece:
    """`track` counts from 1. Without it, the first guitar is read."""
    check_readable(path)
    with _errors_about(path):
        if reader := _score_reader(path):
            piece = perform(_read_score(reader, path), track)
        else:
            piece = _read_text(read_text(path, MAX_TEXT_BYTES), path, track)
    return _titled(piece, path.stem)


def read_pasted(text: str, track: int | None = None) -> Piece:
    """A `track` that it lacks is passed over, since that may be left from the file that the text stands in for."""
    with _errors_about(PASTED):
        check_count(len(text), MAX_TEXT_BYTES, "characters")
        piece = _read_text(text, PASTED, None)
        if track and track != piece.track and track <= len(piece.tracks):
            piece = _read_text(text, PASTED, track)
    return _titled(piece, "Pasted tab")


def is_tab(path: Path) -> bool:
    """Whether to open it as one. Text is, unless it is rows of numbers as beats and markers are."""
    suffix = path.suffix.lower()
    if suffix not in (".txt", ".tsv", ".csv", ".xml"):
        return suffix in TAB_SUFFIXES
    try:
        check_readable(path)
        if suffix == ".xml":
            with path.open("rb") as file:
                return bool(re.search(rb"score-(?:part|time)wise", file.read(8192).replace(b"\0", b"")))
        lines = read_text(path, MAX_TEXT_BYTES)[:50_000].splitlines()
        if find_header(lines):
            return True
        has_points = any(_MARKER_HEADER.match(line) for line in lines) or any(map(_is_points, lines))
        if find_staves(clean_lines("\n".join(line for line in lines if not _is_points(line)))):
            return True
    except (UserError, TabError, OSError):
        return False
    filled = [line.strip() for line in lines if line.strip(" \t,;") and not line.startswith("#")]
    numeric = sum(bool(_NUMERIC_ROW.match(line)) for line in filled)
    return suffix != ".csv" and not has_points and numeric * 2 < len(filled)


def _is_points(line: str) -> bool:
    """Whether it is only coordinates: three numbers or more, and not just the frets of a chord."""
    cells = re.findall(r'[^\s;,"]+', line[:1000])[:32]
    is_measured = bool(re.search(r"\d\.\d|\d{3}|\t", line[:1000]))
    return len(cells) >= 3 and is_measured and all(map(_NUMBER.fullmatch, cells))


@contextmanager
def _errors_about(source: Path) -> Iterator[None]:
    try:
        yield
    except TabError as error:
        raise file_error(source, one_line(str(error)), error.line) from None


def _titled(piece: Piece, otherwise: str) -> Piece:
    title = "".join(filter(str.isprintable, " ".join(piece.title[:200].split())))
    return replace(piece, title=title or otherwise)


def _read_text(text: str, source: Path, track: int | None) -> Piece:
    lines = text.splitlines()
    if header := find_header(lines):
        return read_table(lines, header, source, track)
    if source.suffix.lower() in (".tsv", ".csv") and not find_staves(clean_lines(text)):
        raise TabError(f"there is no header and no staff. Start a table of notes with: {' '.join(NEEDED)}.", 1)
    return perform(read_typed(text, track), track)


def _score_reader(path: Path) -> Callable[[Path], Score] | None:
    """By how the file starts, since downloads are often misnamed, and failing that by its suffix. Text has none."""
    start, suffix = start_of(path), path.suffix.lower()
    if start.startswith((b"BCFZ", b"BCFS")) or (suffix == ".gpx" and not start.startswith(b"PK")):
        raise TabError(
            "Guitar Pro 6 files (.gpx) are not read. "
            "Open it in Guitar Pro, TuxGuitar or MuseScore, and save it as .gp, .gp5 or MusicXML."
        )
    if start.startswith(b"PK\3\4") or start.lstrip(b"\xef\xbb\xbf\xff\xfe\r\n ").replace(b"\0", b"").startswith(
        b"<?xml"
    ):
        suffix = ".mxl" if start.startswith(b"PK") else ".xml"
    elif start.startswith(b"MThd") or start[8:12] == b"RMID":
        suffix = ".mid"
    elif start[1:].startswith(b"FICHIER GUITAR"):
        suffix = ".gp5"

    if suffix in MIDI_SUFFIXES:
        from scenes.guitar.tabs.midi import read_midi

        return read_midi
    if suffix in GUITAR_PRO_SUFFIXES:
        from scenes.guitar.tabs.guitar_pro import read_guitar_pro

        return read_guitar_pro
    if suffix in XML_SUFFIXES + ZIPPED_SUFFIXES:
        from scenes.guitar.tabs.documents import read_xml, read_zipped

        return read_xml if suffix in XML_SUFFIXES else read_zipped
    if suffix not in TEXT_SUFFIXES and b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise TabError(f"this is no kind of tab that is read. Save it as one of: {' '.join(TAB_SUFFIXES[:-1])}.")
    return None


def _read_score(reader: Callable[[Path], Score], path: Path) -> Score:
    """Readers take a file's numbers and references on trust, so these errors mean that one of them is spoilt."""
    try:
        return reader(path)
    except (ValueError, LookupError, ArithmeticError):
        raise damaged("it holds a value that makes no sense") from None
