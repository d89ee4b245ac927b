"""Reads Motion Analysis's TRC: three header lines, two of labels, then a row of coordinates for each frame.

Cells are divided by tabs. Scripts and spreadsheets also write spaces, commas or semicolons, on all lines or on some.
"""

import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from viewer.errors import file_error, file_message
from viewer.motion.conventions import parse_unit
from viewer.motion.formats.cells import Line, NumberParser, frame_indices, positions_by_frame, split_cells
from viewer.motion.formats.motion_file import MAX_BYTES, check_markers, check_rate, check_seen
from viewer.motion.markers import Markers, distinct_names, mask_dropouts
from viewer.storage.files import read_text

log = logging.getLogger(__name__)

_FIRST_WORD = re.compile(r'\s*"?([^\s,;"]*)')
_AXIS_LABELS = re.compile(r'[\s,;"]*x', re.IGNORECASE)  # X1 Y1 Z1


def read_trc(path: Path) -> Markers:
    """Reads the markers. They are timed by the DataRate and the frame numbers."""
    lines = enumerate(read_text(path, MAX_BYTES).splitlines(), 1)
    rows = [(line, text) for line, text in lines if text.strip(' \t,;"')]
    first_words = [_FIRST_WORD.findall(text)[0].lower() for _, text in rows[:20]]
    if "datarate" not in first_words or "frame#" not in first_words[first_words.index("datarate") + 2 :]:
        raise file_error(path, "a TRC header has a DataRate line and a Frame# line. Export the file again.", 1)
    (_, keys), (values_line, values) = rows[first_words.index("datarate") :][:2]
    header_words = (" ".join(_split_row(text, _find_delimiter(keys))).lower().split() for text in (keys, values))
    header = dict(zip(*header_words, strict=False))
    (label_line, labels), *rows = rows[first_words.index("frame#") :]
    if rows and _AXIS_LABELS.match(rows[0][1]):
        del rows[0]
    names_by_column = _named_columns(split_cells(labels, _find_delimiter(labels)), header.get("nummarkers", ""))
    check_markers(len(names_by_column), path, label_line)
    if not rows:
        raise file_error(path, "there are no frames under the labels. Export the file again.", label_line)

    delimiter = _find_delimiter(rows[0][1])
    cells = partial(_split_row, delimiter=delimiter)
    if not any(delimiter in text for _, text in rows[:200]):
        rows = _insert_tabs(rows, 2 + 3 * len(names_by_column), path)
    numbers = NumberParser((cell for _, text in rows[:200] for cell in cells(text)), path)
    fps = check_rate(NumberParser([], path).read(header.get("datarate", ""), values_line), path, values_line)
    frames = frame_indices(rows, cells, numbers, path)  # the times beside them are rounded
    positions = positions_by_frame(rows, frames, cells, list(names_by_column), numbers, path)
    if header.get("numframes", "").isdecimal() and len(rows) < int(header["numframes"]):
        log.warning(file_message(path, f"it has {len(rows)} of the {header['numframes']} frames that it states."))
    positions, unit = mask_dropouts(positions, masks_constant=True), parse_unit(header.get("units", ""))
    markers = Markers(distinct_names(names_by_column.values()), fps, positions, unit)
    check_seen(markers, path, (rows[0][0], rows[-1][0]))
    return markers


def _find_delimiter(text: str) -> str:
    """A line's delimiter. A comma is one only after the first word or number, since others may be decimal ones."""
    is_comma = re.match(r"\s*[^\s,]*\s*,", text)
    return next((delimiter for delimiter in "\t;" if delimiter in text.strip()), "," if is_comma else "\t")


def _insert_tabs(rows: Sequence[Line], width: int, path: Path) -> list[Line]:
    """Puts tabs in rows that spaces divide. Blanks in a short row are a gap, located by a row of full `width`."""
    full_row = next((text for _, text in rows if len(text.split()) >= width), "")
    spans, spaces = [word.span() for word in re.finditer(r"\S+", full_row)], re.findall(" +", full_row.strip())
    by_start, by_end = ({span[side]: column for column, span in enumerate(spans)} for side in (0, 1))

    def split(line: int, text: str) -> list[str]:
        words, row_spaces = text.split(), re.findall(" +", text.strip())
        if len(words) >= width or max(row_spaces, default="") < 3 * max(spaces or row_spaces[:2], default=" "):
            return words  # only its last markers are missing, if any
        if len(cells := text.lstrip().split(min(row_spaces))) == width:
            return cells
        by_column = {by_end.get(word.end(), by_start.get(word.start())): word[0] for word in re.finditer(r"\S+", text)}
        if None in by_column:
            raise file_error(path, "the blanks in this row do not show which markers are missing. Write NaN.", line)
        return [by_column.get(column, "") for column in range(len(spans))]

    return [(line, "\t".join(split(line, text))) for line, text in rows]


def _split_row(text: str, delimiter: str) -> list[str]:
    """The cells of a row. Spaces divide numbers too, but only a delimiter can mark an empty cell."""
    cells = split_cells(text, delimiter)
    return [word for cell in cells for word in cell.split() or [""]] if " " in text else cells


def _named_columns(cells: list[str], stated_count: str) -> dict[int, str]:
    """The markers' names, by the column of each one's x. Names may hold spaces, or be divided by them."""
    text = re.sub(r"(?i)^\s*frame#\s*\S*", "", "\t".join(cells))  # and Time
    separators = (r"\t", r"\t|\s\s", r"[\t,;]", r"\s")
    candidates = [list(filter(None, map(str.strip, re.split(separator, text)))) for separator in separators]
    is_aligned = any(cells[5:]) and not any(cell for column, cell in enumerate(cells[2:]) if column % 3)
    if is_aligned and (candidates[0] == candidates[1] or str(len(candidates[1])) != stated_count):
        return {column: cells[column] for column in range(2, len(cells), 3) if cells[column]}
    usual = candidates[0 if len(cells) > 1 else -1]
    names = next((names for names in candidates if str(len(names)) == stated_count), usual)
    return {2 + 3 * index: name for index, name in enumerate(names)}
