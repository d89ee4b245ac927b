"""Reads and writes CSV sensor logs. Each sensor may have a rate of its own, and an uneven one."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error, quote
from viewer.math.filters import interpolate_columns
from viewer.motion.formats.cells import Numbers
from viewer.motion.formats.sensor_columns import CURE, Columns, find_columns, has_coordinates
from viewer.motion.formats.source import COMMON_RATES, FPS_RANGE, UNSTATED_FPS, check_length, check_markers, check_seen
from viewer.motion.formats.source import MAX_BYTES as MAX_EXPORT_BYTES
from viewer.motion.formats.vendor_tables import HEADER_LINES, is_vendor_table, read_vendor_table
from viewer.motion.markers import Markers, distinct_names, without_dropouts
from viewer.progress import Progress, no_progress
from viewer.storage.atomic import atomic_write
from viewer.storage.files import MEGABYTE, check_readable, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_BYTES = 50 * MEGABYTE
MAX_SECONDS = 2 * 3600
MOST_FPS = 1000.0
HOLE_STEPS, HOLE_SECONDS = 3.5, 0.25  # a wait for the next sample that is longer than both is a gap

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d*)?)")
# A spreadsheet would read these names as formulas, numbers or dates, so they are written after an apostrophe.
_NOT_TEXT = re.compile(r"['=+\-@\t\r]|[\d\s.,:/%eE+-]+$")

Row = tuple[int, list[str]]  # a line number, and its cells


def is_sensor_log(path: Path) -> bool:
    """Whether a CSV, TSV or text file is meant as one, or as a vendor's table of markers, and not as beats or a tab.

    A large CSV, or one that cannot be read, counts as one: its reader then says what is wrong.
    """
    if (suffix := path.suffix.lower()) not in TABLE_SUFFIXES:
        return False
    try:
        if suffix == ".csv" and path.stat().st_size > MEGABYTE:
            return True
        lines = read_text(path, MAX_EXPORT_BYTES).split("\n", HEADER_LINES)[:HEADER_LINES]
        lines = [line for text in lines for line in text.splitlines()]
        return is_vendor_table(lines) or bool(has_coordinates(lines) if suffix == ".csv" else find_columns(lines, path))
    except (OSError, UserError):
        return suffix == ".csv"


def read_sensor_log(path: Path) -> Markers:
    """Or a vendor's table of markers. Time 0 is the earliest row's."""
    lines = read_text(path, MAX_EXPORT_BYTES).splitlines(keepends=True)
    if is_vendor_table(lines):
        return read_vendor_table(lines, path)
    check_readable(path, MAX_BYTES)
    columns = find_columns(lines, path)
    if not (rows := list(_rows(lines, columns, path))):
        raise file_error(path, "there are no rows under the header. Export the log again.", columns.line)
    wanted = [columns.time, *(column for _, own in columns.points for column in own)]
    numbers = Numbers((cells[column] for _, cells in rows for column in wanted), path)
    times = _times(rows, columns, numbers, path)
    table = np.array([[numbers.read(cells[column], line) for column in wanted[1:]] for line, cells in rows])

    if columns.sensor is None:
        _check_one_row_a_time(rows, times, table, path)
        names = [name for name, _ in columns.points]
        owned = [(np.arange(len(rows)), table[:, 3 * index :][:, :3]) for index in range(len(names))]
    else:
        by_name = _rows_by_sensor(rows, columns.sensor, path)
        names, owned = list(by_name), [(np.array(own), table[own]) for own in by_name.values()]
    check_markers(len(names), path, columns.line)
    for own, _ in owned:
        if len(back := np.flatnonzero(np.diff(times[own]) < 0)):
            before, row = (rows[index] for index in own[back[0] : back[0] + 2])
            problem = f"{quote(row[1][columns.time])} follows {quote(before[1][columns.time])} of line {before[0]}"
            raise file_error(path, f"time runs backwards: {problem}. Sort the rows by time.", row[0])

    fps = _rate([times[own] for own, _ in owned])
    check_length(count := round(times.max() * fps) + 1, len(names), path)
    tracks = [_on_frames(times[own], without_dropouts(points[:, None])[:, 0], count, fps) for own, points in owned]
    is_rate_stated = bool(columns.time_unit or not columns.counts_frames)
    labels, positions = distinct_names(map(_unguarded, names)), np.stack(tracks, axis=1)
    markers = Markers(labels, fps, positions, columns.unit, is_rate_stated=is_rate_stated)
    check_seen(markers, path, (rows[0][0], rows[-1][0]))
    return markers


def write_sensor_log(path: Path, markers: Markers, progress: Progress = no_progress) -> None:
    """Gaps are left out, but in the first frame, which fixes where time starts and the order of the sensors."""
    names = ["'" * bool(_NOT_TEXT.match(name)) + name for name in markers.names]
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


def _unguarded(name: str) -> str:
    return name[1:] if name.startswith("'") and _NOT_TEXT.match(name[1:]) else name


def _rows(lines: list[str], columns: Columns, path: Path) -> Iterator[Row]:
    """Empty rows, comments and repeats of the header are passed over."""
    reader = csv.reader(lines[columns.line - 1 :], delimiter=columns.delimiter, skipinitialspace=True)
    line = columns.line
    try:
        header = next(reader)
        if columns.has_units_row:
            next(reader)
        for cells in reader:
            line = columns.line - 1 + reader.line_num
            if any(cell.strip() for cell in cells[columns.width :]):
                cure = "If its numbers have decimal commas, save it with semicolons between the cells"
                raise file_error(path, f"this row has more cells than the header. {cure}.", line)
            if "".join(cells).strip() and cells != header and not re.match(r"#(\s|$)", cells[0]):
                yield line, cells + [""] * (columns.width - len(cells))
    except csv.Error:
        raise file_error(path, "a quotation mark below here is never closed. Correct it.", line) from None


def _rows_by_sensor(rows: list[Row], column: int, path: Path) -> dict[str, list[int]]:
    """Names that differ only in case or spacing are one sensor, spelt as it was first."""
    spellings: dict[str, str] = {}
    owned: dict[str, list[int]] = {}
    for index, (line, cells) in enumerate(rows):
        if not (name := cells[column].strip()):
            raise file_error(path, "this row names no sensor. Fill it in, or delete the row.", line)
        owned.setdefault(spellings.setdefault(" ".join(name.casefold().split()), name), []).append(index)
    return owned


def _check_one_row_a_time(rows: list[Row], times: np.ndarray, table: np.ndarray, path: Path) -> None:
    """A coarse clock repeats a time now and then. Rows for several sensors repeat every one."""
    repeats = np.flatnonzero((np.diff(times) == 0) & np.nan_to_num(np.diff(table, axis=0)).any(axis=1))
    if table.shape[1] == 3 and 2 * len(repeats) >= len(rows):
        raise file_error(path, f"times repeat, but there is no sensor column. {CURE}.", rows[repeats[0] + 1][0])


def _times(rows: list[Row], columns: Columns, numbers: Numbers, path: Path) -> np.ndarray:
    """Seconds from the earliest."""

    def seconds(cell: str, line: int) -> float:
        if clock := _CLOCK.fullmatch(cell):
            return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        if ":" in cell:
            with suppress(ValueError, OverflowError):
                return datetime.fromisoformat(cell).timestamp()
        if np.isnan(number := numbers.read(cell, line, largest=1e20)):
            raise file_error(path, "this row has no time. Fill it in, or delete the row.", line)
        return number * (columns.time_unit or (1 / UNSTATED_FPS if columns.counts_frames else 1))

    times = np.array([seconds(cells[columns.time].strip(), line) for line, cells in rows])
    times -= times.min()
    steps = np.diff(np.unique(times))
    if columns.time_unit is None and len(steps) > 20 and np.median(steps) > 4:
        problem = f"the rows are {np.median(steps):g} apart, which could be seconds or milliseconds"
        raise file_error(path, f'{problem}. Head the column "time (s)" or "time (ms)".', columns.line)
    if times.max() > MAX_SECONDS:
        problem = f"the log lasts {times.max():,.0f} s, over the limit of {MAX_SECONDS:,}"
        raise file_error(path, f"{problem}. Check this time and its unit, or split the log.", rows[times.argmax()][0])
    return times


def _rate(times: list[np.ndarray]) -> float:
    """The usual one of the quickest sensor, or the common rate that it is a rounding of."""
    fps = 0.0
    for steps in (np.diff(np.unique(own)) for own in times):
        if len(steps):
            fps = max(fps, 1 / steps[np.abs(steps / np.sort(steps)[(len(steps) - 1) // 2] - 1) < 0.5].mean())
    fps = next((rate for rate in COMMON_RATES if abs(fps / rate - 1) < 0.005), round(fps, 6) or 30)
    return float(np.clip(fps, FPS_RANGE[0], MOST_FPS))


def _on_frames(times: np.ndarray, points: np.ndarray, count: int, fps: float) -> np.ndarray:
    """(count, 3) from one sensor's rows."""
    frames, seen = np.arange(count) / fps, np.isfinite(points).all(axis=1)
    if not seen.any():
        return np.full((count, 3), np.nan)
    result = interpolate_columns(frames, times[seen], points[seen])
    nearest = np.interp(frames, times, np.arange(len(times))).round().astype(int)
    steps = np.diff(times)
    hole = max(HOLE_STEPS * np.median(steps), HOLE_SECONDS) if len(steps) else 0
    is_in_hole = np.concatenate([[np.inf], steps, [np.inf]])[np.searchsorted(times, frames)] > hole
    result[~seen[nearest] | (is_in_hole & (np.abs(times[nearest] - frames) > 0.51 / fps))] = np.nan
    return result
