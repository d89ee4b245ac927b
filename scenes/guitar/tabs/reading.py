"""Tells the format of a tab or score, and reads it into a `Piece`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from scenes.guitar.piece import Piece
from scenes.guitar.tabs import FORMAT_BY_SUFFIX, TAB_SUFFIXES
from scenes.guitar.tabs.ascii_tab.reader import read_ascii_tab
from scenes.guitar.tabs.ascii_tab.staves import find_staves
from scenes.guitar.tabs.limits import MAX_TEXT_BYTES, BadTabError, check_count, damage_error
from scenes.guitar.tabs.note_table import REQUIRED_COLUMNS, find_table_header, read_note_table
from scenes.guitar.tabs.score import TabScore
from scenes.guitar.tabs.timing import build_piece
from viewer.errors import UserError, file_error, one_line
from viewer.storage.files import check_readable, read_file_start, read_text

_PASTED = Path("the pasted tab")  # stands for the file in messages
_NUMERIC_ROW = re.compile(r'[-+." ]{0,4}\d[\d.,:eE+-]*+(?:$|[\s;"]+(?![^\W\d]{2}))')
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|nan|null", re.IGNORECASE)
_MARKER_HEADER = re.compile(r'"?(?:NO_OF_MARKERS|MARKER_NAMES|PathFileType|Trajectories"?\W*$|Format Version)')


def read_tab(path: Path, track: int | None = None) -> Piece:
    """Reads one track of a tab or score in any format. `track` counts from 1, and defaults to the first guitar."""
    check_readable(path)
    with _as_user_error(path):
        if (read_score := _find_score_reader(path)) is None:
            return _with_title(_parse_text(read_text(path, MAX_TEXT_BYTES), path, track), path.stem)
        try:
            score = read_score(path)
        except (ValueError, LookupError, ArithmeticError):  # readers trust a file's numbers and references
            raise damage_error("it holds a value that makes no sense") from None
        return _with_title(build_piece(score, track), path.stem)


def read_pasted(text: str, track: int | None = None) -> Piece:
    """Reads an ASCII tab or a table of notes. A `track` that it lacks is ignored, as left over from an earlier file."""
    with _as_user_error(_PASTED):
        check_count(len(text), MAX_TEXT_BYTES, "characters")
        piece = _parse_text(text, _PASTED, None)
        if track and track != piece.track and track <= len(piece.tracks):
            piece = _parse_text(text, _PASTED, track)
    return _with_title(piece, "Pasted tab")


def is_tab(path: Path) -> bool:
    """Whether to open a file as a tab. Text counts as one, unless it is rows of numbers such as beats or markers."""
    suffix = path.suffix.lower()
    if suffix not in (".txt", ".tsv", ".csv", ".xml"):
        return suffix in TAB_SUFFIXES
    try:
        check_readable(path)
        if suffix == ".xml":
            with path.open("rb") as file:
                return bool(re.search(rb"score-(?:part|time)wise", file.read(8192).replace(b"\0", b"")))
        lines = read_text(path, MAX_TEXT_BYTES)[:50_000].splitlines()
        other_text = "\n".join(line for line in lines if not _is_coordinate_row(line))
        if find_table_header(lines) or find_staves(other_text):
            return True
    except (UserError, BadTabError, OSError):
        return False
    has_markers = any(_MARKER_HEADER.match(line) or _is_coordinate_row(line) for line in lines)
    rows = [line.strip() for line in lines if line.strip(" \t,;") and not line.startswith("#")]
    numeric_rows = sum(bool(_NUMERIC_ROW.match(row)) for row in rows)
    return suffix != ".csv" and not has_markers and numeric_rows * 2 < len(rows)


def _is_coordinate_row(line: str) -> bool:
    """Whether a line is three or more numbers and nothing else, and not just the frets of a chord."""
    cells = re.findall(r'[^\s;,"]+', line[:1000])[:32]
    is_unlike_frets = bool(re.search(r"\d\.\d|\d{3}|\t", line[:1000]))
    return len(cells) >= 3 and is_unlike_frets and all(map(_NUMBER.fullmatch, cells))


@contextmanager
def _as_user_error(source: Path) -> Iterator[None]:
    """Turns a `BadTabError` into a `UserError` that names the file."""
    try:
        yield
    except BadTabError as error:
        raise file_error(source, one_line(str(error)), error.line) from None


def _with_title(piece: Piece, default: str) -> Piece:
    """The piece with its title as one printable line, or `default` if it has none."""
    title = "".join(filter(str.isprintable, " ".join(piece.title[:200].split())))
    return replace(piece, title=title or default)


def _parse_text(text: str, source: Path, track: int | None) -> Piece:
    lines = text.splitlines()
    if header := find_table_header(lines):
        return read_note_table(lines, header, source, track)
    if source.suffix.lower() in (".tsv", ".csv") and not find_staves(text):
        columns = " ".join(REQUIRED_COLUMNS)
        raise BadTabError(f"there is no header and no staff. Start a table of notes with: {columns}.", 1)
    return build_piece(read_ascii_tab(text, track), track)


def _find_score_reader(path: Path) -> Callable[[Path], TabScore] | None:
    """The reader for a file, or None for text. Downloads are often misnamed, so magic bytes override the suffix."""
    magic, suffix = read_file_start(path), path.suffix.lower()
    if magic.startswith((b"BCFZ", b"BCFS")) or (suffix == ".gpx" and not magic.startswith(b"PK")):
        remedy = "Open it in Guitar Pro, TuxGuitar or MuseScore, and save it as .gp, .gp5 or MusicXML"
        raise BadTabError(f"Guitar Pro 6 files (.gpx) are not read. {remedy}.")
    kind = FORMAT_BY_SUFFIX.get(suffix)
    if magic.startswith(b"PK\3\4"):
        kind = "zipped xml"
    elif magic.lstrip(b"\xef\xbb\xbf\xff\xfe\r\n ").replace(b"\0", b"").startswith(b"<?xml"):  # in UTF-8 or UTF-16
        kind = "xml"
    elif magic.startswith(b"MThd") or magic[8:12] == b"RMID":
        kind = "midi"
    elif magic[1:].startswith(b"FICHIER GUITAR"):
        kind = "guitar pro"

    if kind == "midi":  # readers are imported on demand, since their libraries are slow to load
        from scenes.guitar.tabs.midi import read_midi

        return read_midi
    if kind == "guitar pro":
        from scenes.guitar.tabs.guitar_pro import read_guitar_pro

        return read_guitar_pro
    if kind in ("xml", "zipped xml"):
        from scenes.guitar.tabs.xml_files import read_xml, read_zipped_xml

        return read_xml if kind == "xml" else read_zipped_xml
    if kind != "text" and b"\0" in magic and not magic.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BadTabError(f"this is no kind of tab that is read. Save it as one of: {' '.join(FORMAT_BY_SUFFIX)}.")
    return None
