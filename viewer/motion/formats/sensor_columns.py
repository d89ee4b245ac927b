"""Finds the header of a CSV sensor log, and what each column holds."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from viewer.errors import file_error, quote
from viewer.motion.conventions import unit_called
from viewer.motion.formats.cells import split_cells
from viewer.motion.retarget.bone_map import name_words

HEADER_LINES = 50  # within which the header must lie
TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9}
CURE = "Head the columns time,sensor,x,y,z, or time and then NAME_x,NAME_y,NAME_z for each sensor"

_TIME = re.compile(r"t|seconds|secs?|(elapsed|song)?[\s_-]*time([\s_-]?stamp)?|elapsed", re.IGNORECASE)
_FRAME = re.compile(r"(frame|sample)[\s_-]*(#|no\.?|nr|num(ber)?|id|index)?", re.IGNORECASE)
_RATE = re.compile(
    r"(?:rate|frequency|fps)(?:\W{1,2}(?:hz|fps))?\W{0,9}(\d+(?:[.,]\d+)?)|(\d+(?:\.\d+)?)\W?(?:hz|fps)\b",
    re.IGNORECASE,
)
_TITLE_UNIT = re.compile(r"\bunits?(?: are)?(?: in)?\W{1,9}([a-z]+)", re.IGNORECASE)
# Three columns hold no place if their name starts or ends with one of the first words, or ends with one of the others.
_NO_PLACE = re.compile(r"rot(ation)?|euler|orientation|quat(ernion)?|vel(ocity)?|accel(eration|erometer)?|gyro(scope)?")
_NO_PLACE_IF_LAST = re.compile(r"angles?|acc|gyr|mag(netometer)?|force|torque|moment|scale")
_SENSOR = re.compile(r"id|name|label|(sensor|marker|tracker|joint|device)([\s_-]?(id|name|number))?", re.IGNORECASE)
_UNIT = re.compile(rf"\s*[(\[]([^()\[\]]*)[)\]]$|[\s_/](mm|cm|m|{'|'.join(TIME_UNITS)})$", re.IGNORECASE)
_AXIS_LAST = re.compile(r"(?P<name>.*?)(?P<divider>[\s_.:/-]*)(?P<axis>[xyzw])", re.IGNORECASE | re.DOTALL)
_AXIS_FIRST = re.compile(r"(?P<axis>[xyzw])(?P<divider>[\s_.:/-]+|(?=\d))(?P<name>.+)", re.IGNORECASE | re.DOTALL)
_POSITION = ("", "p", "t", "pos", "position")

_Point = tuple[str, dict[str, int]]  # a name, and the column of each of its axes


@dataclass(frozen=True)
class Columns:
    delimiter: str
    line: int  # of the header
    has_units_row: bool  # under it
    width: int
    time: int  # or the frames' numbers, if it `counts_frames`
    sensor: int | None  # only where each row is about one sensor
    points: list[tuple[str, list[int]]]  # a name, and its columns of x, y and z
    time_unit: float | None  # seconds, where the header says
    unit: float | None  # metres, likewise
    counts_frames: bool  # its `time_unit` is then that of a rate in the title, if there is one


def has_coordinates(lines: Sequence[str]) -> bool:
    """Whether a CSV is meant as a sensor log, even a faulty one, and not as a list of beats."""
    delimiter, _, cells = _header(lines)
    widest = max((len(list(filter(None, split_cells(text, delimiter)))) for text in lines[:HEADER_LINES]), default=0)
    return bool(_points(cells, [])) or (widest > 3 and not any(map(_TIME.fullmatch, map(_bare, cells))))


def find_columns(lines: Sequence[str], path: Path) -> Columns:
    delimiter, line, cells = _header(lines)
    labels = [_bare(cell) for cell in cells]
    points = _points(cells, split_cells(lines[line - 2], delimiter) if line > 1 else [])
    if "sub frame" in map(str.lower, labels):
        raise file_error(path, "this Vicon export's columns are out of their order. Export it again.", line)
    time, frame, sensor = (
        next((column for column, label in enumerate(labels) if kind.fullmatch(label)), None)
        for kind in (_TIME, _FRAME, _SENSOR)
    )
    counts_frames, time = time is None, frame if time is None else time
    below = [cell.strip("()[]").lower() for cell in split_cells("".join(lines[line : line + 1]), delimiter)]
    has_units_row = any(below) and not re.search(r"\d", "".join(below))
    stated = [_unit(cell) or "".join(below[column : column + has_units_row]) for column, cell in enumerate(cells)]
    points = _places(points, labels, stated)
    if time is None or not points:
        raise file_error(path, f"there is no {'time' if time is None else 'x'} column. {CURE}.", line)
    plain = [point for point in points if point[0].lower() in _POSITION]
    if sensor is not None and (plain or len(points) == 1):
        points = (plain or points)[:1]
    else:
        sensor = None
    for name, axes in points:
        if missing := [axis for axis in "xyz" if axis not in axes]:
            whose = f" for {quote(name)}" if name else ""
            raise file_error(path, f"there is no {missing[0]} column{whose}. {CURE}.", line)
    columns = [(name, [axes[axis] for axis in "xyz"]) for name, axes in points]
    units = {unit_called(stated[column]) for _, own in columns for column in own} - {None}
    if len(units) > 1:
        raise file_error(path, "the columns are in different units. Give them all in one.", line)
    title = " ".join(text[:2000] for text in lines[: line - 1])
    unit = next(filter(None, [*units, *map(unit_called, _TITLE_UNIT.findall(title))]), None)
    time_unit = TIME_UNITS.get(stated[time] or labels[time].lower())
    if counts_frames:
        rate = float((found[1] or found[2]).replace(",", ".")) if (found := _RATE.search(title)) else 0
        time_unit = 1 / rate if rate else None
    return Columns(delimiter, line, has_units_row, len(cells), time, sensor, columns, time_unit, unit, counts_frames)


def _places(points: list[_Point], labels: list[str], units: list[str]) -> list[_Point]:
    """Without rotations, velocities and the like, unless there is nothing else. "hand_pos" is then "hand"."""

    def is_place(name: str, axes: dict[str, int]) -> bool:
        column, words = min(axes.values()), name_words(name) or [""]
        stem = name[:-1].lower()
        if words[-1] == "r" and {stem + "t", stem + "p"} & names:  # rx beside tx
            return False
        if words[-1] in ("r", "v", "a", "g") and labels[column][:-1] == name and stem.rstrip(" _.:/-") in names:
            return False  # rx or vx beside x
        if any(map(_NO_PLACE.fullmatch, (words[0], words[-1]))) or re.match(r"deg|rad|°|.*/s", units[column]):
            return False
        return bool(unit_called(units[column])) or not _NO_PLACE_IF_LAST.fullmatch(words[-1])

    names = {name.lower() for name, _ in points}
    places = [point for point in points if is_place(*point)]
    if len(places) in (0, len(points)):
        return points
    return [(re.sub(r"(?i)(?<=.)[\s_.:/-]*pos(ition)?$", "", name), axes) for name, axes in places]


def _header(lines: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and cells that name the most columns. Anything above them is a title."""

    def named(cells: list[str]) -> int:
        axes = sum(len(own) for _, own in _points(cells, []))
        return axes + sum(bool(kind.fullmatch(_bare(cell))) for cell in cells for kind in (_TIME, _FRAME, _SENSOR))

    numbered = list(enumerate(lines[:HEADER_LINES], 1))
    options = [(delimiter, line, split_cells(text, delimiter)) for line, text in numbered for delimiter in "\t;,|"]
    return max(options, key=lambda it: (named(it[2]), it[1] == 1 and len(it[2])), default=(",", 1, []))


def _bare(cell: str) -> str:
    return _UNIT.sub("", unicodedata.normalize("NFKC", cell[:200]).strip("# \u200b")).strip(" :*")


def _unit(cell: str) -> str:
    match = _UNIT.search(cell[:200])
    return (match[1] or match[2] or "").strip().lower() if match else ""


def _points(cells: list[str], above: list[str]) -> list[_Point]:
    """Groups of x, y and z. Where plain ones repeat, the line `above` names each group over its first column."""
    groups: list[_Point] = []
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
