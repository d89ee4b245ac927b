"""Finds the header of a CSV sensor log, and what each column holds."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from viewer.errors import file_error, quoted
from viewer.motion.conventions import UNITS

HEADER_LINES = 50  # within which the header must lie
TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9}
CURE = "Head the columns time,sensor,x,y,z, or time and then NAME_x,NAME_y,NAME_z for each sensor"

_TIME = re.compile(r"t|seconds|secs?|(elapsed|song)?[\s_-]*time([\s_-]?stamp)?|elapsed", re.IGNORECASE)
_SENSOR = re.compile(r"id|name|label|(sensor|marker|tracker|joint|device)([\s_-]?(id|name|number))?", re.IGNORECASE)
_UNIT = re.compile(rf"\s*[(\[]([^()\[\]]*)[)\]]$|[\s_/](mm|cm|m|{'|'.join(TIME_UNITS)})$", re.IGNORECASE)
_AXIS_LAST = re.compile(r"(?P<name>.*?)(?P<divider>[\s_.:/-]*)(?P<axis>[xyzw])", re.IGNORECASE | re.DOTALL)
_AXIS_FIRST = re.compile(r"(?P<axis>[xyzw])(?P<divider>[\s_.:/-]+|(?=\d))(?P<name>.+)", re.IGNORECASE | re.DOTALL)
_POSITION = ("", "p", "pos", "position")


@dataclass(frozen=True)
class Columns:
    delimiter: str
    line: int  # of the header
    has_units_row: bool  # under it
    width: int
    time: int
    sensor: int | None  # only where each row is about one sensor
    points: list[tuple[str, list[int]]]  # a name, and its columns of x, y and z
    time_unit: float | None  # seconds, where the header says
    unit: float | None  # metres, likewise


def has_coordinates(lines: Sequence[str]) -> bool:
    """Whether a CSV is meant as a sensor log, even a faulty one, and not as a list of beats."""
    delimiter, _, cells = _header(lines)
    widest = max((len(list(filter(None, _cells(text, delimiter)))) for text in lines[:HEADER_LINES]), default=0)
    return bool(_points(cells, [])) or (widest > 3 and not any(map(_TIME.fullmatch, map(_bare, cells))))


def find_columns(lines: Sequence[str], path: Path) -> Columns:
    delimiter, line, cells = _header(lines)
    labels = [_bare(cell) for cell in cells]
    points = _points(cells, _cells(lines[line - 2], delimiter) if line > 1 else [])
    time, sensor = (
        next((column for column, label in enumerate(labels) if kind.fullmatch(label)), None)
        for kind in (_TIME, _SENSOR)
    )
    if time is None or not points:
        raise file_error(path, f"there is no {'time' if time is None else 'x'} column. {CURE}.", line)
    plain = [point for point in points if point[0].lower() in _POSITION]
    if sensor is not None and (plain or len(points) == 1):
        points = (plain or points)[:1]
    else:
        sensor = None
    for name, axes in points:
        if missing := [axis for axis in "xyz" if axis not in axes]:
            whose = f" for {quoted(name)}" if name else ""
            raise file_error(path, f"there is no {missing[0]} column{whose}. {CURE}.", line)
    columns = [(name, [axes[axis] for axis in "xyz"]) for name, axes in points]
    below = [cell.strip("()[]").lower() for cell in _cells("".join(lines[line : line + 1]), delimiter)]
    has_units_row = any(below) and not re.search(r"\d", "".join(below))
    stated = [_unit(cell) or "".join(below[column : column + has_units_row]) for column, cell in enumerate(cells)]
    units = {UNITS.get(stated[column]) for _, own in columns for column in own} - {None}
    if len(units) > 1:
        raise file_error(path, "the columns are in different units. Give them all in one.", line)
    time_unit, unit = TIME_UNITS.get(stated[time] or labels[time].lower()), next(iter(units), None)
    return Columns(delimiter, line, has_units_row, len(cells), time, sensor, columns, time_unit, unit)


def _header(lines: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and cells that name the most columns. Anything above them is a title."""

    def named(cells: list[str]) -> int:
        axes = sum(len(own) for _, own in _points(cells, []))
        return axes + sum(bool(_TIME.fullmatch(_bare(cell)) or _SENSOR.fullmatch(_bare(cell))) for cell in cells)

    numbered = list(enumerate(lines[:HEADER_LINES], 1))
    options = [(delimiter, line, _cells(text, delimiter)) for line, text in numbered for delimiter in "\t;,|"]
    return max(options, key=lambda it: (named(it[2]), it[1] == 1 and len(it[2])), default=(",", 1, []))


def _cells(text: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])]
    except csv.Error:
        return []


def _bare(cell: str) -> str:
    return _UNIT.sub("", unicodedata.normalize("NFKC", cell[:200]).strip("# \u200b")).strip(" :*")


def _unit(cell: str) -> str:
    match = _UNIT.search(cell[:200])
    return (match[1] or match[2] or "").strip().lower() if match else ""


def _points(cells: list[str], above: list[str]) -> list[tuple[str, dict[str, int]]]:
    """Groups of x, y and z. Where plain ones repeat, the line `above` names each group over its first column."""
    groups: list[tuple[str, dict[str, int]]] = []
    latest: dict[str, dict[str, int]] = {}
    deliberate = set()  # as in "hand_x", and not "index"
    for column, label in enumerate(map(_bare, cells)):
        if match := _AXIS_FIRST.fullmatch(label) or _AXIS_LAST.fullmatch(label):
            name, axis = match["name"], match["axis"].lower()
            if name.lower() not in latest or axis in latest[name.lower()]:
                latest[name.lower()] = {}
                groups.append((name, latest[name.lower()]))
            latest[name.lower()][axis] = column
            if match["divider"] or not name[-1:].isalpha():
                deliberate.add(name)
    groups = [(name, axes) for name, axes in groups if "w" not in axes and (len(axes) > 1 or name in deliberate)]
    if sum(not name for name, _ in groups) > 1:
        titles = dict(enumerate(above))
        return [(name or titles.get(min(axes.values()), ""), axes) for name, axes in groups]
    return groups
