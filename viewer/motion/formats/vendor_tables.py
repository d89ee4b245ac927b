"""Reads the tables of markers that Vicon Nexus and Tracker, OptiTrack Motive and Qualisys Track Manager export.

Each has a header of its own, and then a row for each frame. Only positions are read: not rotations, velocities, forces
or residuals. A spreadsheet may have saved the file again, with other separators and padded rows.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise, takewhile
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.motion.conventions import parse_unit
from viewer.motion.formats.cells import Line, NumberParser, frame_indices, positions_by_frame, split_cells
from viewer.motion.formats.motion_file import MAX_JOINTS, UNSTATED_FPS, check_markers, check_rate, check_seen
from viewer.motion.markers import Markers, distinct_names, mask_dropouts

MAX_VENDOR_HEADER_LINE = 2000  # by which a header must have started; Qualisys lists a take's events in it

_VICON = re.compile(r'\s*"?(?:frame"?\s*([,;\t])\s*"?sub ?frame|field #"?\s*([,;\t]))', re.IGNORECASE)
_VICON_SUMMARY = re.compile(r'\s*"?(?:events|gait cycle parameters)', re.IGNORECASE)  # sections with no frames
_MOTIVE = re.compile(r'\s*"?frame"?\s*([,;\t])\s*"?time', re.IGNORECASE)
_QUALISYS = re.compile(r'\s*"?(?:NO_OF_FRAMES|MARKER_NAMES|BODY_NAMES)"?\s*([,;\t])', re.IGNORECASE)
_MOTIVE_QUANTITY = re.compile(r'(\b(position|rotation)[,;"\s]*){3}', re.IGNORECASE)  # it stands over each column
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")
_QUALISYS_AXIS = re.compile(r"(?:(.*?)(?:[ _]pos)?[ _])?([xyz])", re.IGNORECASE)


@dataclass(frozen=True)
class _VendorTable:
    """A table as its header describes it, with its rows not yet parsed."""

    rows: Sequence[Line]  # of frames
    delimiter: str
    points: list[tuple[str, int]]  # a name, and the column of its x, which y and z follow
    rate: Line | None  # the line and the text of the frame rate
    unit: float | None  # metres
    up: str  # as the vendor has it, unless its user has chosen otherwise
    frame: int | None = 0  # the column of frame numbers; with none, each row is the next frame
    time: int | None = None  # a column of seconds, which is used instead if the rate is known


def is_vendor_table(lines: Sequence[str]) -> bool:
    """Whether the first lines of a file have the header of a Vicon, Motive or Qualisys export."""
    return _identify_vendor(_non_empty_lines(lines[:MAX_VENDOR_HEADER_LINE])) is not None


def read_vendor_table(lines: Sequence[str], path: Path) -> Markers:
    """Reads the markers from the `lines` of a file that `is_vendor_table`."""
    non_empty = _non_empty_lines(lines)
    vendor = _identify_vendor(non_empty)
    assert vendor is not None
    parse_header, delimiter = vendor
    table = parse_header(non_empty, delimiter)
    if not table.points:
        raise file_error(path, "it holds no positions. Export the markers' trajectories, in global coordinates.")
    check_markers(len(table.points), path)
    if not table.rows:
        raise file_error(path, "there are no frames under the header. Export it again.", non_empty[-1][0])

    cells = partial(split_cells, delimiter=table.delimiter)
    first_cells = (cell for _, text in table.rows[:200] for cell in cells(text))
    numbers = NumberParser(filter(_NUMBER.fullmatch, first_cells), path)
    fps = table.rate and check_rate(NumberParser([], path).read(*table.rate[::-1]), path, table.rate[0])
    if table.time is not None and fps:
        frames = frame_indices(table.rows, cells, numbers, path, table.time, fps)
    elif table.frame is not None:
        frames = frame_indices(table.rows, cells, numbers, path, table.frame)
    else:  # a row of empty cells is a frame too
        starts = [line - 1 for line, _ in table.rows]
        skipped = (sum(table.delimiter in text for text in lines[a + 1 : b]) for a, b in pairwise(starts))
        frames = list(accumulate((1 + count for count in skipped), initial=0))
    names, columns = zip(*table.points, strict=True)
    positions = positions_by_frame(table.rows, frames, cells, columns, numbers, path)
    positions = mask_dropouts(positions, masks_constant=True)
    markers = Markers(distinct_names(names), fps or UNSTATED_FPS, positions, table.unit, table.up, bool(fps))
    check_seen(markers, path, (table.rows[0][0], table.rows[-1][0]))
    return markers


def _non_empty_lines(lines: Sequence[str]) -> list[Line]:
    return [(number, text) for number, text in enumerate(lines, 1) if text.strip(' \t\r\n,;"')]


def _identify_vendor(lines: Sequence[Line]) -> tuple[Callable[[Sequence[Line], str], _VendorTable], str] | None:
    """The function that parses the header in `lines`, and the delimiter. None if the header is no vendor's."""
    for (_, above), (_, text) in pairwise([(0, ""), *lines[:MAX_VENDOR_HEADER_LINE]]):
        if match := _QUALISYS.match(text):
            return _parse_qualisys, match[1]
        if match := _VICON.match(text):
            return _parse_vicon, match[1] or match[2]
        if (match := _MOTIVE.match(text)) and _MOTIVE_QUANTITY.search(above):
            return _parse_motive, match[1]
    return None


def _xyz_columns(labels: Sequence[str], *prefixes: str) -> list[int]:
    """The columns at which X, Y and Z follow each other, after one of `prefixes`."""
    wanted = [[prefix + axis for axis in "XYZ"] for prefix in prefixes]
    labels = [label.upper() for label in labels]
    return [column for column in range(len(labels)) if labels[column : column + 3] in wanted]


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _parse_vicon(lines: Sequence[Line], delimiter: str) -> _VendorTable:
    """Parses Vicon's Trajectories section or, among others such as Devices, the first that has positions.

    Each section has a line for its title, its rate, its names, its columns and their units.
    """
    headers = [index for index, (_, text) in enumerate(lines) if _VICON.match(text)]
    rates = [_vicon_rate_line(lines, header, delimiter) for header in headers]
    starts = [(header - 2 if rate is None else rate) - 1 for header, rate in zip(headers, rates, strict=True)]

    def cells(index: int) -> list[str]:
        return split_cells(lines[index][1], delimiter) if 0 <= index < len(lines) else [""]

    tables = {}  # by a key that sorts the best section first
    for header, rate, start, end in zip(headers, rates, starts, [*starts[1:], len(lines)], strict=True):
        names, units = cells(start + 2), [] if _NUMBER.fullmatch(cells(header + 1)[0]) else cells(header + 1)
        unit_words = {x: units[x : x + 3] for x in _xyz_columns(cells(header), "", "T")}
        # Each point's unit, by its x column. With no unit it is in millimetres, and with no length it is left out.
        columns = {x: unit for x, words in unit_words.items() for unit in map(parse_unit, words) if unit}
        columns |= {x: 0.001 for x, words in unit_words.items() if not any(words)}
        # A name stands over the first column of its object, which may be a rotation.
        points = [(next(filter(None, names[column::-1]), ""), column) for column in sorted(columns)]
        stated_rate = None if rate is None else (lines[rate][0], cells(rate)[0])
        rows = list(takewhile(lambda row: not _VICON_SUMMARY.match(row[1]), lines[header + 1 + bool(units) : end]))
        unit = next(iter(columns.values()), None)
        is_other = cells(start)[0].lower() != "trajectories"
        tables[not points, is_other, header] = _VendorTable(rows, delimiter, points, stated_rate, unit, "z")
    return tables[min(tables)]


def _vicon_rate_line(lines: Sequence[Line], header: int, delimiter: str) -> int | None:
    """The index of the nearest line above the names that holds only a number, or one in hertz."""
    for index in range(header - 2, max(header - 10, -1), -1):
        first, *others = split_cells(lines[index][1], delimiter)
        if _NUMBER.fullmatch(first) and "".join(others).lower() in ("", "hz"):
            return index
    return None


def _parse_motive(lines: Sequence[Line], delimiter: str) -> _VendorTable:
    """Parses Motive's header: settings, then lines of each column's type, name, ID, parent, quantity and axis."""
    header = next(index for index, (_, text) in enumerate(lines) if _MOTIVE.match(text))
    *above, quantities, labels = (split_cells(text, delimiter) for _, text in lines[: header + 1])
    first = next((index for index, cells in enumerate(above) if cells[0].lower() == "format version"), None)
    settings = {} if first is None else {key.lower(): value for key, value in pairwise(above[first])}
    above = above[0 if first is None else first + 1 :]
    types, names = (  # versions before 1.22 do not label these lines
        next((cells for cells in above if label in map(str.lower, cells[:3])), (*above, [], [])[position])
        for position, label in enumerate(("type", "name"))
    )
    is_local = settings.get("coordinate space", "").lower() == "local"  # then bones are relative to their parents
    found = [
        (_cell(types, column).lower(), _cell(names, column), column)
        for column in _xyz_columns(labels, "")
        if _cell(quantities, column).lower() == "position" and not (is_local and _cell(types, column).lower() == "bone")
    ]
    marker_names = {name for kind, name, _ in found if kind == "marker"}  # a body's solved markers repeat these
    points = [(name, column) for kind, name, column in found if not (kind.endswith(" marker") and name in marker_names)]
    if len(points) > MAX_JOINTS:  # each passing reflection has columns of its own
        points = [point for point in points if not re.match(r"unlabeled|marker_\d", point[0].lower())] or points
    rate = settings.get("export frame rate") or settings.get("capture frame rate")
    rows, unit = lines[header + 1 :], parse_unit(settings.get("length units", ""))
    stated_rate = (lines[first][0], rate) if rate and first is not None else _rate_from_times(rows, delimiter)
    return _VendorTable(rows, delimiter, points, stated_rate, unit, "y", time=1)


def _rate_from_times(rows: Sequence[Line], delimiter: str) -> Line | None:
    """The frame rate, from the frame numbers and the seconds that start the first row and the last."""
    ends = [split_cells(text, delimiter)[:2] for _, text in (*rows[:1], *rows[-1:])]
    if not (ends and all(len(cells) == 2 and all(map(_NUMBER.fullmatch, cells)) for cells in ends)):
        return None
    try:
        frames, seconds = np.diff([[float(cell.replace(",", ".")) for cell in cells] for cells in ends], axis=0)[0]
    except ValueError:
        return None
    return (rows[0][0], f"{frames / seconds:.2f}") if seconds > 0 else None


def _parse_qualisys(lines: Sequence[Line], delimiter: str) -> _VendorTable:
    """Parses Qualisys's header, whose lines each start with a key. Column labels, frames and times may be left out."""
    settings: dict[str, tuple[int, list[str]]] = {}
    labels: list[str] = []
    start = next(index for index, (_, text) in enumerate(lines) if _QUALISYS.match(text))
    for number, text in lines[start:]:
        cells = split_cells(text, delimiter)
        if any(cell.upper() in ("", "NULL", "NAN") or _NUMBER.fullmatch(cell) for cell in cells[:1]):
            break
        if _qualisys_points(cells) and not _QUALISYS.match(text):
            labels = cells
        else:
            settings[cells[0].upper()] = number, [cell for cell in cells[1:] if cell]
        start += 1
    names = (settings.get("MARKER_NAMES") or settings.get("BODY_NAMES") or (0, []))[1]
    rate_line, rate_cells = settings.get("FREQUENCY", (0, []))
    rate = (rate_line, rate_cells[0]) if rate_cells else None
    rows, included = lines[start:], "".join(settings.get("DATA_INCLUDED", (0, []))[1]).lower()
    if included in ("velocity", "acceleration", "magnitude") or not names:
        return _VendorTable(rows, delimiter, [], rate, None, "z")
    if labels:
        points = _qualisys_points(labels)
        frame = next((column for column, label in enumerate(labels) if label.lower() == "frame"), None)
        if len(points) == len(names):
            points = [(name, column) for name, (_, column) in zip(names, points, strict=True)]
    else:
        first_column, stride = _qualisys_layout(rows[:200], delimiter, len(names), "MARKER_NAMES" in settings)
        points = [(name, first_column + stride * index) for index, name in enumerate(names)]
        frame = 0 if first_column else None
    return _VendorTable(rows, delimiter, points, rate, parse_unit("mm"), "z", frame)


def _qualisys_layout(rows: Sequence[Line], delimiter: str, count: int, has_markers: bool) -> tuple[int, int]:
    """For a table with no labels: the column of the first of `count` points, and the columns that each takes up.

    A frame and a time may come first. A marker has three columns, or four with its type. A body has sixteen, and may
    have an empty one after them.
    """
    table = [split_cells(text.rstrip("\r\n" + delimiter), delimiter) for _, text in rows]
    width = max(map(len, table), default=0)
    first_columns: tuple[int, ...] = (0,)
    if len({cells[0] for cells in table if cells[0].isdecimal()}) == len(table):  # frames, or rounded coordinates
        has_times = len(table) > 1 and any(re.search("[.,]", _cell(cells, 1)) for cells in table)
        first_columns = (2,) if has_times else (0, 2)
    layouts = [(first, stride) for stride in ((3, 4) if has_markers else (16, 17)) for first in first_columns]
    return min(layouts, key=lambda layout: abs(layout[0] + layout[1] * count - (layout[1] == 17) - width))


def _qualisys_points(labels: Sequence[str]) -> list[tuple[str, int]]:
    """The name and the first column of each three labels such as "heel X", "heel Y" and "heel Z"."""
    matches = [_QUALISYS_AXIS.fullmatch(label) for label in labels]
    columns = _xyz_columns([match[2] if match else "" for match in matches], "")
    names = [(match[1] or "", column) for column in columns if (match := matches[column])]
    return [(name, column) for name, column in names if not re.search(r"[ _](vel|acc)$", name.lower())]
