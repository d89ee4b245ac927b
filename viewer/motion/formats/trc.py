"""Reads Motion Analysis's TRC: three header lines, two of labels, then a row of coordinates for each frame.

Cells are divided by tabs. Scripts and spreadsheets also write spaces, commas or semicolons, on all lines or on some.
"""

import logging
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from viewer.errors import file_error, file_message
from viewer.motion.conventions import unit_called
from viewer.motion.formats.cells import Line, Numbers, frame_indices, positions_by_frame, split_cells
from viewer.motion.formats.source import MAX_BYTES, check_markers, check_rate, check_seen
from viewer.motion.markers import Markers, distinct_names, without_dropouts
from viewer.storage.files import read_text

log = logging.getLogger(__name__)

_LEADER = re.compile(r'\s*"?([^\s,;"]*)')
_AXIS_LABELS = re.compile(r'[\s,;"]*x', re.IGNORECASE)  # X1 Y1 Z1


def read_trc(path: Path) -> Markers:
    lines = enumerate(read_text(path, MAX_BYTES).splitlines(), 1)
    rows = [(line, text) for line, text in lines if text.strip(' \t,;"')]
    leaders = [_LEADER.findall(text)[0].lower() for _, text in rows[:20]]
    if "datarate" not in leaders or "frame#" not in leaders[leaders.index("datarate") + 2 :]:
        raise file_error(path, "a TRC header has a DataRate line and a Frame# line. Export the file again.", 1)
    (_, keys), (values_line, values) = rows[leaders.index("datarate") :][:2]
    header = dict(zip(*(" ".join(_cells(it, _delimiter(keys))).lower().split() for it in (keys, values)), strict=False))
    (label_line, labels), *rows = rows[leaders.index("frame#") :]
    if rows and _AXIS_LABELS.match(rows[0][1]):
        del rows[0]
    named = _named_columns(split_cells(labels, _delimiter(labels)), header.get("nummarkers", ""))
    check_markers(len(named), path, label_line)
    if not rows:
        raise file_error(path, "there are no frames under the labels. Export the file again.", label_line)

    cells = partial(_cells, delimiter=(delimiter := _delimiter(rows[0][1])))
    if not any(delimiter in text for _, text in rows[:200]):
        rows = _with_tabs(rows, 2 + 3 * len(named), path)
    numbers = Numbers((cell for _, text in rows[:200] for cell in cells(text)), path)
    fps = check_rate(Numbers([], path).read(header.get("datarate", ""), values_line), path, values_line)
    frames = frame_indices(rows, cells, numbers, path)  # the times beside them are rounded
    positions = positions_by_frame(rows, frames, cells, list(named), numbers, path)
    if header.get("numframes", "").isdecimal() and len(rows) < int(header["numframes"]):
        log.warning(file_message(path, f"it has {len(rows)} of the {header['numframes']} frames that it states."))
    unit = unit_called(header.get("units", ""))
    markers = Markers(distinct_names(named.values()), fps, without_dropouts(positions, drops_unmoved=True), unit)
    check_seen(markers, path, (rows[0][0], rows[-1][0]))
    return markers


def _delimiter(text: str) -> str:
    """A comma divides a line only if it follows the first word or number, since the others may be decimal ones."""
    is_comma = re.match(r"\s*[^\s,]*\s*,", text)
    return next((mark for mark in "\t;" if mark in text.strip()), "," if is_comma else "\t")


def _with_tabs(rows: Sequence[Line], width: int, path: Path) -> list[Line]:
    """Rows that spaces divide. Blanks within a short one are a gap, whose place is found by a row of full `width`."""
    full = next((text for _, text in rows if len(text.split()) >= width), "")
    spans, spaces = [word.span() for word in re.finditer(r"\S+", full)], re.findall(" +", full.strip())
    by_start, by_end = ({span[side]: column for column, span in enumerate(spans)} for side in (0, 1))

    def divided(line: int, text: str) -> list[str]:
        words, own = text.split(), re.findall(" +", text.strip())
        if len(words) >= width or max(own, default="") < 3 * max(spaces or own[:2], default=" "):
            return words  # only its last markers are missing, if any
        if len(cells := text.lstrip().split(min(own))) == width:
            return cells
        placed = {by_end.get(it.end(), by_start.get(it.start())): it[0] for it in re.finditer(r"\S+", text)}
        if None in placed:
            raise file_error(path, "the blanks in this row do not show which markers are missing. Write NaN.", line)
        return [placed.get(column, "") for column in range(len(spans))]

    return [(line, "\t".join(divided(line, text))) for line, text in rows]


def _cells(text: str, delimiter: str) -> list[str]:
    """Spaces divide numbers too, but only a delimiter can mark an empty cell."""
    cells = split_cells(text, delimiter)
    return [word for cell in cells for word in cell.split() or [""]] if " " in text else cells


def _named_columns(cells: list[str], stated_count: str) -> dict[int, str]:
    """The markers' names, by the column of each one's x. Names may hold spaces, or be divided by them."""
    text = re.sub(r"(?i)^\s*frame#\s*\S*", "", "\t".join(cells))  # and Time
    gaps = (r"\t", r"\t|\s\s", r"[\t,;]", r"\s")
    readings = [list(filter(None, map(str.strip, re.split(gap, text)))) for gap in gaps]
    is_aligned = any(cells[5:]) and not any(cell for column, cell in enumerate(cells[2:]) if column % 3)
    if is_aligned and (readings[0] == readings[1] or str(len(readings[1])) != stated_count):
        return {column: cells[column] for column in range(2, len(cells), 3) if cells[column]}
    usual = readings[0 if len(cells) > 1 else -1]
    names = next((names for names in readings if str(len(names)) == stated_count), usual)
    return {2 + 3 * index: name for index, name in enumerate(names)}
