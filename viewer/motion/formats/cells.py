"""Parses tables as spreadsheets and trackers write them: their cells, the numbers in those, and rows of frames."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quote
from viewer.motion.formats.motion_file import MAX_NUMBER, check_length

_GAP_WORDS = {"", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-"} | dict.fromkeys(" '\u2019\u200b"))
_is_plain = re.compile(r"[-0-9.]*").fullmatch  # as nearly all cells are, which saves the slow normalising
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}

Line = tuple[int, str]  # a line's number and text; split into cells, a whole file would take ten times the memory
Splitter = Callable[[str], list[str]]  # splits a line's text into cells


def split_cells(text: str, delimiter: str) -> list[str]:
    """The cells of one line, unquoted and stripped. There is at least one."""
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) if '"' in text else None
    except csv.Error:
        cells = None
    return [cell.strip() for cell in cells or text.split(delimiter)]


class NumberParser:
    """Parses the numbers of one table. Its other `cells` settle whether 1,234 is about one or about a thousand."""

    def __init__(self, cells: Iterable[str], path: Path) -> None:
        self._path = path
        decimal_marks = set()
        for cell in cells:
            mark = "," if cell.rfind(",") > cell.rfind(".") else "."
            if mark not in decimal_marks and mark in cell and not _THOUSANDS[mark].fullmatch(cell.strip()):
                decimal_marks.add(mark)
        self._thousands_mark = {".": ",", ",": "."}[decimal_marks.pop()] if len(decimal_marks) == 1 else ""

    def read(self, cell: str, line: int, max_magnitude: float = MAX_NUMBER) -> float:
        """The number in a cell, or NaN for a gap. `line` is for the error."""
        word = cell if _is_plain(cell) else unicodedata.normalize("NFKC", cell).strip().translate(_TYPOGRAPHY).lower()
        if word in _GAP_WORDS:
            return np.nan
        if self._thousands_mark and self._thousands_mark in word:
            word = word.replace(self._thousands_mark, "")
        try:
            if abs(number := float(word.replace(",", "."))) <= max_magnitude:
                return number
        except ValueError:
            pass
        raise file_error(self._path, f"{quote(cell)} is not a usable number. Correct it, or leave it empty.", line)


def frame_indices(
    rows: Sequence[Line], cells: Splitter, numbers: NumberParser, path: Path, column: int = 0, fps: float | None = None
) -> list[int]:
    """Each row's frame, from 0. `column` holds its number or, with `fps`, its time."""
    values: list[float] = []
    for line, text in rows:
        value = numbers.read("".join(cells(text)[column : column + 1]), line)
        if np.isnan(value) or not (fps or value.is_integer()):
            problem = f"this row has no {'time' if fps else 'frame number'}"
            raise file_error(path, f"{problem}. Correct it, or export again.", line)
        if values and value <= values[-1]:
            problem = f"{'' if fps else 'frame '}{value:g} follows {values[-1]:g}"
            raise file_error(path, f"time runs backwards: {problem}. Sort the rows.", line)
        values.append(value)
    return [round((value - values[0]) * (fps or 1)) for value in values]


def positions_by_frame(
    rows: Sequence[Line], frames: list[int], cells: Splitter, columns: Sequence[int], numbers: NumberParser, path: Path
) -> np.ndarray:
    """The positions (frames, points, 3) in `rows`. Each point's x is in one of `columns`, and its y and z follow.

    A frame with no row is a gap, as are empty cells and those that a short row lacks. Gaps are NaN.
    """
    check_length(frames[-1] + 1, len(columns), path)
    xyz_columns = [column + axis for column in columns for axis in range(3)]
    positions = np.full((frames[-1] + 1, len(xyz_columns)), np.nan)
    for frame, (line, text) in zip(frames, rows, strict=True):
        row = cells(text) + [""] * (xyz_columns[-1] + 1)
        positions[frame] = [numbers.read(row[column], line) if row[column] else np.nan for column in xyz_columns]
    return positions.reshape(len(positions), -1, 3)
