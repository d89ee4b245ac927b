"""Tables of hand postures: a row for each, with twelve angles in degrees among its columns."""

import csv
import re
from pathlib import Path

import numpy as np

from scenes.guitar.hand.anatomy import DIGITS, FINGERS
from viewer.errors import file_error
from viewer.motion.formats.cells import Numbers
from viewer.storage.files import MEGABYTE, read_text
from viewer.storage.folders import ASSETS

BUILT_IN_POSTURES = ASSETS / "guitar" / "postures.tsv"
COLUMNS = [f"{finger}_{joint}" for finger in DIGITS[:FINGERS] for joint in ("mcp", "pip", "dip")]
MAX_BYTES, MAX_POSTURES = 2 * MEGABYTE, 5000
DEGREES = (-60, 150)


def read_postures(path: Path) -> np.ndarray:
    """(count, 12) radians."""
    rows = read_rows(path)
    numbers = Numbers((row[column] for _, row in rows for column in COLUMNS), path)
    degrees = np.array([[numbers.read(row[column], line) for column in COLUMNS] for line, row in rows])
    for (line, _), angles in zip(rows, degrees, strict=True):
        if not (angles.min() >= DEGREES[0] and angles.max() <= DEGREES[1]):
            raise file_error(
                path, "a posture needs twelve angles from {} to {} degrees. Correct it.".format(*DEGREES), line
            )
    if np.abs(degrees).max() < np.pi:
        raise file_error(path, "the angles look like radians. Give them in degrees.")
    return np.radians(degrees)


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each line's number, and its cells by column. What stands above the header is passed over."""
    lines = read_text(path, MAX_BYTES).splitlines()
    start, delimiter, names = _header(lines, path)
    rows = []
    for line, text in enumerate(lines[start + 1 :], start + 2):
        if text.strip('\t;, "') and not text.startswith("# ") and text != lines[start]:
            cells = next(csv.reader([text[:100_000]], delimiter=delimiter, skipinitialspace=True))
            if any(cell.strip() for cell in cells[len(names) :]):
                raise file_error(path, "this row has more cells than the header. Correct it.", line)
            rows.append((line, dict(zip(names, cells + [""] * len(names), strict=False))))
    if not 0 < len(rows) <= MAX_POSTURES:
        raise file_error(path, f"there are {len(rows):,} postures. Give from 1 to {MAX_POSTURES:,}.", start + 1)
    return rows


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines):
        delimiter = max("\t;,", key=line.count)
        names = [re.sub(r"[\W_]+", "_", name).strip("_").lower() for name in line.split(delimiter)]
        if all(names.count(column) == 1 for column in COLUMNS):
            return index, delimiter, names
    raise file_error(path, f"no header names each of the twelve angles once: {', '.join(COLUMNS[:4])} and so on.", 1)
