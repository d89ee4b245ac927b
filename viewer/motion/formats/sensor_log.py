"""Reads and writes sensor logs: tables of times and positions, as CSV, TSV or text.

A log has a row for each sample of one sensor, or a row for each moment with three columns for each sensor. There is no
standard, so the columns are recognised by their labels; docs/files.md lists the forms. Each sensor may have a rate of
its own, and an uneven one, so all are resampled to common frames.
"""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error, quote
from viewer.math.filters import interpolate_columns
from viewer.motion.conventions import parse_unit
from viewer.motion.formats import motion_file
from viewer.motion.formats.cells import NumberParser, split_cells
from viewer.motion.formats.motion_file import MAX_BYTES, check_length, check_markers, check_seen
from viewer.motion.formats.vendor_tables import MAX_VENDOR_HEADER_LINE, is_vendor_table, read_vendor_table
from viewer.motion.markers import Markers, distinct_names, mask_dropouts
from viewer.motion.retarget.bone_map import name_words
from viewer.progress import Progress, no_progress
from viewer.storage.atomic import atomic_write
from viewer.storage.files import MEGABYTE, check_readable, decode_text, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_LOG_BYTES = 50 * MEGABYTE
MAX_DURATION = 2 * 3600  # seconds
MAX_FPS = 1000.0
MIN_GAP_STEPS, MIN_GAP_DURATION = 3.5, 0.25  # usual steps, and seconds; a wait for a sample beyond both is a gap
MAX_HEADER_LINE = 50  # the last on which the header may be
TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "ns": 1e-9}
_HEADER_ADVICE = "Head the columns time,sensor,x,y,z, or time and then NAME_x,NAME_y,NAME_z for each sensor"

# Labels of columns, and facts in a title:
_TIME = re.compile(r"t|seconds|secs?|(elapsed|song)?[\s_-]*time([\s_-]?stamp)?|elapsed", re.IGNORECASE)
_FRAME = re.compile(r"(frame|sample)[\s_-]*(#|no\.?|nr|num(ber)?|id|index)?", re.IGNORECASE)
_RATE = re.compile(
    r"(?:rate|frequency|fps)(?:\W{1,2}(?:hz|fps))?\W{0,9}(\d+(?:[.,]\d+)?)|(\d+(?:\.\d+)?)\W?(?:hz|fps)\b",
    re.IGNORECASE,
)
_TITLE_UNIT = re.compile(r"\bunits?(?: are)?(?: in)?\W{1,9}([a-z]+)", re.IGNORECASE)
# Three columns are no position if their name starts or ends with a word of the first pattern, or ends with the second.
_OTHER = re.compile(r"rot(ation)?|euler|orientation|quat(ernion)?|vel(ocity)?|accel(eration|erometer)?|gyro(scope)?")
_OTHER_IF_LAST = re.compile(r"angles?|acc|gyr|mag(netometer)?|force|torque|moment|scale")
_SENSOR = re.compile(r"id|name|label|(sensor|marker|tracker|joint|device)([\s_-]?(id|name|number))?", re.IGNORECASE)
_UNIT = re.compile(rf"\s*[(\[]([^()\[\]]*)[)\]]$|[\s_/](mm|cm|m|{'|'.join(TIME_UNITS)})$", re.IGNORECASE)
_AXIS_LAST = re.compile(r"(?P<name>.*?)(?P<divider>[\s_.:/-]*)(?P<axis>[xyzw])", re.IGNORECASE | re.DOTALL)
_AXIS_FIRST = re.compile(r"(?P<axis>[xyzw])(?P<divider>[\s_.:/-]+|(?=\d))(?P<name>.+)", re.IGNORECASE | re.DOTALL)
_POSITION_NAMES = ("", "p", "t", "pos", "position")

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?)")
# A spreadsheet would read these names as formulas, numbers or dates, so they are written after an apostrophe.
_NEEDS_APOSTROPHE = re.compile(r"['=+\-@\t\r]|[\d\s.,:/%eE+-]+$")

_Row = tuple[int, list[str]]  # a line number, and its cells
_Point = tuple[str, dict[str, int]]  # a name, and the column of each of its axes


@dataclass(frozen=True)
class _Columns:
    """What a log's header says of its columns."""

    delimiter: str
    line: int  # of the header
    has_units_row: bool  # under the header
    width: int  # cells in the header
    time: int  # the column of times or, if it `counts_frames`, of frame numbers
    sensor: int | None  # the column of sensors' names, where each row is about one sensor
    points: list[tuple[str, list[int]]]  # a name, and its columns of x, y and z
    time_unit: float | None  # seconds, where the header says
    unit: float | None  # metres, likewise
    counts_frames: bool  # its `time_unit` is then that of a rate in the title, if there is one


def is_sensor_log(path: Path) -> bool:
    """Whether a file is meant as a sensor log or a vendor's table of markers, and not as beats or a tab.

    Only its first lines are read. A large CSV, or one that cannot be read, counts as a log: the reader then says what
    is wrong.
    """
    if (suffix := path.suffix.lower()) not in TABLE_SUFFIXES:
        return False
    try:
        if suffix == ".csv" and path.stat().st_size > MEGABYTE:
            return True
        check_readable(path, MAX_BYTES)
        with path.open("rb") as file:
            start = decode_text(b"".join(islice(file, MAX_VENDOR_HEADER_LINE)))
        if "\0" in start:
            return suffix == ".csv"
        lines = start.splitlines()
        if is_vendor_table(lines):
            return True
        return _has_coordinates(lines) if suffix == ".csv" else bool(_find_columns(lines, path))
    except (OSError, UserError):
        return suffix == ".csv"


def read_sensor_log(path: Path) -> Markers:
    """Reads a sensor log, or a vendor's table of markers. Time 0 is the earliest row's."""
    lines = read_text(path, MAX_BYTES).splitlines(keepends=True)
    if is_vendor_table(lines):
        return read_vendor_table(lines, path)
    check_readable(path, MAX_LOG_BYTES)
    columns = _find_columns(lines, path)
    if not (rows := list(_read_rows(lines, columns, path))):
        raise file_error(path, "there are no rows under the header. Export the log again.", columns.line)
    number_columns = [columns.time, *(column for _, xyz in columns.points for column in xyz)]
    numbers = NumberParser((cells[column] for _, cells in rows for column in number_columns), path)
    times = _parse_times(rows, columns, numbers, path)
    table = np.array([[numbers.read(cells[column], line) for column in number_columns[1:]] for line, cells in rows])

    # Each of `sensors` is the indices of its rows, and its positions in them.
    if columns.sensor is None:
        _check_times_differ(rows, times, table, path)
        names = [name for name, _ in columns.points]
        sensors = [(np.arange(len(rows)), table[:, 3 * index :][:, :3]) for index in range(len(names))]
    else:
        by_name = _rows_by_sensor(rows, columns.sensor, path)
        names, sensors = list(by_name), [(np.array(indices), table[indices]) for indices in by_name.values()]
    check_markers(len(names), path, columns.line)
    for indices, _ in sensors:
        if len(reversals := np.flatnonzero(np.diff(times[indices]) < 0)):
            before, row = (rows[index] for index in indices[reversals[0] : reversals[0] + 2])
            problem = f"{quote(row[1][columns.time])} follows {quote(before[1][columns.time])} of line {before[0]}"
            raise file_error(path, f"time runs backwards: {problem}. Sort the rows by time.", row[0])

    fps = _find_fps([times[indices] for indices, _ in sensors])
    check_length(count := round(times.max() * fps) + 1, len(names), path)
    tracks = [_resample(times[indices], points, count, fps) for indices, points in sensors]
    is_rate_stated = bool(columns.time_unit or not columns.counts_frames)
    labels, positions = distinct_names(map(_strip_apostrophe, names)), np.stack(tracks, axis=1)
    markers = Markers(labels, fps, positions, columns.unit, is_rate_stated=is_rate_stated)
    check_seen(markers, path, (rows[0][0], rows[-1][0]))
    return markers


def write_sensor_log(path: Path, markers: Markers, progress: Progress = no_progress) -> None:
    """Writes a row for each sample. A gap gets one only in the first frame, which fixes time 0 and the order."""
    names = ["'" * bool(_NEEDS_APOSTROPHE.match(name)) + name for name in markers.names]
    written = ~markers.gaps
    written[0] = True
    progress(f"Writing {path.name}", 0)
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write("\ufeff" * (not "".join(names).isascii()))  # without which Excel misreads them
        writer = csv.writer(file)
        writer.writerow(["time", "sensor", "x", "y", "z"])
        for frame, sensor in np.argwhere(written).tolist():
            cells = ["" if np.isnan(value) else f"{value:.4f}" for value in markers.positions[frame, sensor].tolist()]
            writer.writerow([f"{frame / markers.fps:.4f}", names[sensor], *cells])


def _has_coordinates(lines: Sequence[str]) -> bool:
    """Whether a CSV is meant as a sensor log, even a faulty one, and not as a list of beats."""
    delimiter, _, cells = _find_header(lines)
    widest = max((len(list(filter(None, split_cells(text, delimiter)))) for text in lines[:MAX_HEADER_LINE]), default=0)
    return bool(_group_axes(cells, [])) or (widest > 3 and not any(map(_TIME.fullmatch, map(_label, cells))))


def _find_columns(lines: Sequence[str], path: Path) -> _Columns:
    """Finds the header and interprets it, with any title above it and any row of units below."""
    delimiter, line, cells = _find_header(lines)
    labels = [_label(cell) for cell in cells]
    points = _group_axes(cells, split_cells(lines[line - 2], delimiter) if line > 1 else [])
    if "sub frame" in map(str.lower, labels):
        raise file_error(path, "this Vicon export's columns are out of their order. Export it again.", line)
    time, frame, sensor = (
        next((column for column, label in enumerate(labels) if kind.fullmatch(label)), None)
        for kind in (_TIME, _FRAME, _SENSOR)
    )
    counts_frames, time = time is None, frame if time is None else time
    below = [cell.strip("()[]").lower() for cell in split_cells("".join(lines[line : line + 1]), delimiter)]
    has_units_row = any(below) and not re.search(r"\d", "".join(below))
    units_row = dict(enumerate(below)) if has_units_row else {}
    unit_words = [_unit_word(cell) or units_row.get(column, "") for column, cell in enumerate(cells)]
    points = _keep_positions(points, labels, unit_words)
    if time is None or not points:
        raise file_error(path, f"there is no {'time' if time is None else 'x'} column. {_HEADER_ADVICE}.", line)
    # With a sensor column, each row has one point. Otherwise it has one for every sensor.
    plain = [point for point in points if point[0].lower() in _POSITION_NAMES]
    if sensor is not None and (plain or len(points) == 1):
        points = (plain or points)[:1]
    else:
        sensor = None
    for name, axes in points:
        if missing := [axis for axis in "xyz" if axis not in axes]:
            for_sensor = f" for {quote(name)}" if name else ""
            raise file_error(path, f"there is no {missing[0]} column{for_sensor}. {_HEADER_ADVICE}.", line)
    columns = [(name, [axes[axis] for axis in "xyz"]) for name, axes in points]
    units = {parse_unit(unit_words[column]) for _, xyz in columns for column in xyz} - {None}
    if len(units) > 1:
        raise file_error(path, "the columns are in different units. Give them all in one.", line)
    title = " ".join(text[:2000] for text in lines[: line - 1])
    unit = next(filter(None, [*units, *map(parse_unit, _TITLE_UNIT.findall(title))]), None)
    time_unit = TIME_UNITS.get(unit_words[time] or labels[time].lower())
    if counts_frames:
        rate = float((found[1] or found[2]).replace(",", ".")) if (found := _RATE.search(title)) else 0
        time_unit = 1 / rate if rate else None
    return _Columns(delimiter, line, has_units_row, len(cells), time, sensor, columns, time_unit, unit, counts_frames)


def _find_header(lines: Sequence[str]) -> tuple[str, int, list[str]]:
    """The delimiter, line number and cells of the line that names the most columns. Anything above it is a title."""

    def score(cells: list[str]) -> int:
        named = sum(bool(kind.fullmatch(_label(cell))) for cell in cells for kind in (_TIME, _FRAME, _SENSOR))
        return named + sum(len(axes) for _, axes in _group_axes(cells, []))

    numbered = list(enumerate(lines[:MAX_HEADER_LINE], 1))
    options = [(delimiter, line, split_cells(text, delimiter)) for line, text in numbered for delimiter in "\t;,|"]
    # If no line names any, the first wins, with the delimiter that gives it the most cells.
    return max(options, key=lambda option: (score(option[2]), option[1] == 1 and len(option[2])), default=(",", 1, []))


def _group_axes(cells: list[str], above: list[str]) -> list[_Point]:
    """Groups a header's x, y and z columns into points. Where plain ones repeat, the line `above` names each group."""
    groups: list[_Point] = []
    latest: dict[str, dict[str, int]] = {}
    explicit_names = set()  # as in "hand_x", and not "index"
    for column, label in enumerate(map(_label, cells)):
        if match := _AXIS_FIRST.fullmatch(label) or _AXIS_LAST.fullmatch(label):
            name, axis = match["name"], match["axis"].lower()
            if name.lower() not in latest or axis in latest[name.lower()]:
                latest[name.lower()] = {}
                groups.append((name, latest[name.lower()]))
            latest[name.lower()][axis] = column
            if match["divider"] or not name[-1:].isalpha():
                explicit_names.add(name)
    groups = [(name, axes) for name, axes in groups if "w" not in axes and (len(axes) > 1 or name in explicit_names)]
    if sum(not name for name, _ in groups) > 1:
        titles = dict(enumerate(above))
        return [(name or titles.get(min(axes.values()), ""), axes) for name, axes in groups]
    return groups


def _keep_positions(points: list[_Point], labels: list[str], units: list[str]) -> list[_Point]:
    """Drops the points that are rotations, velocities and the like, unless all are. "hand_pos" then becomes "hand"."""

    def is_position(name: str, axes: dict[str, int]) -> bool:
        column, words = min(axes.values()), name_words(name) or [""]
        stem = name[:-1].lower()
        if words[-1] == "r" and {stem + "t", stem + "p"} & names:  # rx beside tx
            return False
        if words[-1] in ("r", "v", "a", "g") and labels[column][:-1] == name and stem.rstrip(" _.:/-") in names:
            return False  # rx or vx beside x
        if any(map(_OTHER.fullmatch, (words[0], words[-1]))) or re.match(r"deg|rad|°|.*/s", units[column]):
            return False
        return bool(parse_unit(units[column])) or not _OTHER_IF_LAST.fullmatch(words[-1])

    names = {name.lower() for name, _ in points}
    positions = [point for point in points if is_position(*point)]
    if len(positions) in (0, len(points)):
        return points
    return [(re.sub(r"(?i)(?<=.)[\s_.:/-]*pos(ition)?$", "", name), axes) for name, axes in positions]


def _label(cell: str) -> str:
    """A header cell without its unit or punctuation."""
    return _UNIT.sub("", unicodedata.normalize("NFKC", cell[:200]).strip("# \u200b")).strip(" :*")


def _unit_word(cell: str) -> str:
    """The unit that ends a header cell, such as "mm" in "x [mm]", or ""."""
    match = _UNIT.search(cell[:200])
    return (match[1] or match[2] or "").strip().lower() if match else ""


def _read_rows(lines: list[str], columns: _Columns, path: Path) -> Iterator[_Row]:
    """Yields the rows under the header, padded to its width. Empty rows, comments and repeats of it are skipped."""
    reader = csv.reader(lines[columns.line - 1 :], delimiter=columns.delimiter, skipinitialspace=True)
    line = columns.line
    try:
        header = next(reader)
        if columns.has_units_row:
            next(reader)
        for cells in reader:
            line = columns.line - 1 + reader.line_num
            if any(cell.strip() for cell in cells[columns.width :]):
                advice = "If its numbers have decimal commas, save it with semicolons between the cells"
                raise file_error(path, f"this row has more cells than the header. {advice}.", line)
            if "".join(cells).strip() and cells != header and not re.match(r"#(\s|$)", cells[0]):
                yield line, cells + [""] * (columns.width - len(cells))
    except csv.Error:
        raise file_error(path, "a quotation mark below here is never closed. Correct it.", line) from None


def _rows_by_sensor(rows: list[_Row], column: int, path: Path) -> dict[str, list[int]]:
    """The indices of each sensor's rows. Names that differ only in case or spacing are one, spelt as it was first."""
    spellings: dict[str, str] = {}
    indices: dict[str, list[int]] = {}
    for index, (line, cells) in enumerate(rows):
        if not (name := cells[column].strip()):
            raise file_error(path, "this row names no sensor. Fill it in, or delete the row.", line)
        indices.setdefault(spellings.setdefault(" ".join(name.casefold().split()), name), []).append(index)
    return indices


def _check_times_differ(rows: list[_Row], times: np.ndarray, table: np.ndarray, path: Path) -> None:
    """Refuses a log that interleaves sensors with no column to name them: most rows then repeat the previous time."""
    repeats = np.flatnonzero((np.diff(times) == 0) & np.nan_to_num(np.diff(table, axis=0)).any(axis=1))
    if table.shape[1] == 3 and 2 * len(repeats) >= len(rows):
        line = rows[repeats[0] + 1][0]
        raise file_error(path, f"times repeat, but there is no sensor column. {_HEADER_ADVICE}.", line)


def _parse_times(rows: list[_Row], columns: _Columns, numbers: NumberParser, path: Path) -> np.ndarray:
    """Each row's time, in seconds from the earliest. It may be a number, a clock time or an ISO date."""

    def seconds(cell: str, line: int) -> float:
        if clock := _CLOCK.fullmatch(cell):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        if ":" in cell:
            with suppress(ValueError, OverflowError):
                return datetime.fromisoformat(cell).timestamp()
        if np.isnan(number := numbers.read(cell, line, max_magnitude=1e20)):
            raise file_error(path, "this row has no time. Fill it in, or delete the row.", line)
        return number * (columns.time_unit or (1 / motion_file.UNSTATED_FPS if columns.counts_frames else 1))

    times = np.array([seconds(cells[columns.time].strip(), line) for line, cells in rows])
    times -= times.min()
    steps = np.diff(np.unique(times))
    if columns.time_unit is None and len(steps) > 20 and np.median(steps) > 4:
        problem = f"the rows are {np.median(steps):g} apart, which could be seconds or milliseconds"
        raise file_error(path, f'{problem}. Head the column "time (s)" or "time (ms)".', columns.line)
    if times.max() > MAX_DURATION:
        problem = f"the log lasts {times.max():,.0f} s, over the limit of {MAX_DURATION:,}"
        raise file_error(path, f"{problem}. Check this time and its unit, or split the log.", rows[times.argmax()][0])
    return times


def _find_fps(times: list[np.ndarray]) -> float:
    """The usual rate of the quickest sensor, or the common rate that it is a rounding of. `times` are each sensor's."""
    fps = 0.0
    for steps in (np.diff(np.unique(sensor_times)) for sensor_times in times):
        if len(steps):
            fps = max(fps, 1 / steps[np.abs(steps / np.sort(steps)[(len(steps) - 1) // 2] - 1) < 0.5].mean())
    fps = next((rate for rate in motion_file.COMMON_RATES if abs(fps / rate - 1) < 0.005), round(fps, 6) or 30)
    return float(np.clip(fps, motion_file.FPS_RANGE[0], MAX_FPS))


def _resample(times: np.ndarray, points: np.ndarray, count: int, fps: float) -> np.ndarray:
    """One sensor's positions (count, 3) at `fps`, from its `points` at `times`. They are NaN in its gaps."""
    points = mask_dropouts(points[:, None])[:, 0]
    frame_times, is_seen = np.arange(count) / fps, np.isfinite(points).all(axis=1)
    if not is_seen.any():
        return np.full((count, 3), np.nan)
    positions = interpolate_columns(frame_times, times[is_seen], points[is_seen])
    nearest = np.interp(frame_times, times, np.arange(len(times))).round().astype(int)
    steps = np.diff(times)
    min_gap = max(MIN_GAP_STEPS * np.median(steps), MIN_GAP_DURATION) if len(steps) else 0
    is_in_gap = np.concatenate([[np.inf], steps, [np.inf]])[np.searchsorted(times, frame_times)] > min_gap
    positions[~is_seen[nearest] | (is_in_gap & (np.abs(times[nearest] - frame_times) > 0.51 / fps))] = np.nan
    return positions


def _strip_apostrophe(name: str) -> str:
    return name[1:] if name.startswith("'") and _NEEDS_APOSTROPHE.match(name[1:]) else name
