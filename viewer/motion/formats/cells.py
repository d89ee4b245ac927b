"""Tables as spreadsheets and trackers write them: their cells, the numbers in those, and rows of frames."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quote
from viewer.motion.formats.source import MAX_NUMBER, check_length

_GAPS = {"", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-"} | dict.fromkeys(" '\u2019\u200b"))
_PLAIN = re.compile(r"[-0-9.]*").fullmatch  # as nearly all cells are; tidying takes most of the time
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}

Line = tuple[int, str]  # its number and its text; all the cells at once would take ten times the room


def split_cells(text: str, delimiter: str) -> list[str]:
    """Those of one line, unquoted and stripped. There is at least one."""
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) if '"' in text else None
    except csv.Error:
        cells = None
    return [cell.strip() for cell in cells or text.split(delimiter)]


class Numbers:
    """Whether 1,234 is about one or about a thousand is settled by the other cells of the table."""

    def __init__(self, cells: Iterable[str], path: Path) -> None:
        self._path = path
        decimal_marks = set()
        for cell in cells:
            mark = "," if cell.rfind(",") > cell.rfind(".") else "."
            if mark not in decimal_marks and mark in cell and not _GROUPED[mark].fullmatch(cell.strip()):
                decimal_marks.add(mark)
        self._grouping = {".": ",", ",": "."}[decimal_marks.pop()] if len(decimal_marks) == 1 else ""

    def read(self, cell: str, line: int, largest: float = MAX_NUMBER) -> float:
        """NaN for a gap."""
        word = cell if _PLAIN(cell) else unicodedata.normalize("NFKC", cell).strip().translate(_TYPOGRAPHY).lower()
        if word in _GAPS:
            return np.nan
        if self._grouping and self._grouping in word:
            word = word.replace(self._grouping, "")
        try:
            if abs(number := float(word.replace(",", "."))) <= largest:
                return number
        except ValueError:
            pass
        raise file_error(self._path, f"{quote(cell)} is not a usable number. Correct it, or leave it empty.", line)


def frame_indices(
    rows: Sequence[Line],
    cells: Callable[[str], list[str]],
    numbers: Numbers,
    path: Path,
    column: int = 0,
    fps: float | None = None,
) -> list[int]:
    """Each row's frame, from 0. `column` holds its number or, with `fps`, its time. A frame with no row is a gap."""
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
    rows: Sequence[Line],
    frames: Sequence[int],
    cells: Callable[[str], list[str]],
    columns: Sequence[int],
    numbers: Numbers,
    path: Path,
) -> np.ndarray:
    """(frames, points, 3), NaN in a gap. Each point's x is in one of `columns`. A row may stop short, or run on."""
    check_length(frames[-1] + 1, len(columns), path)
    wanted = [column + axis for column in columns for axis in range(3)]
    positions = np.full((frames[-1] + 1, len(wanted)), np.nan)
    for frame, (line, text) in zip(frames, rows, strict=True):
        own = cells(text) + [""] * (wanted[-1] + 1)
        positions[frame] = [numbers.read(own[column], line) if own[column] else np.nan for column in wanted]
    return positions.reshape(len(positions), -1, 3)
