"""The interdependence of the fingers, after Handrix (ElKoura and Singh 2003), and the posture tables that it uses.

A posture is the twelve flexions of the four fingers, in radians. Real fingers move in sympathy, so when some angles are
given, the nearest postures in a database of real ones supply the rest.
"""

import csv
import re
from pathlib import Path

import numpy as np

from scenes.guitar.piece import FINGER_NAMES
from viewer.errors import file_error
from viewer.motion.formats.cells import NumberParser
from viewer.storage.files import MEGABYTE, read_text
from viewer.storage.folders import ASSETS

NEIGHBOURS = 8
DISTANCE_OFFSET = np.radians(8)  # added to each distance, so that very near postures have about the same weight

BUILT_IN_POSTURES = ASSETS / "guitar" / "postures.tsv"
COLUMNS = [f"{finger}_{joint}" for finger in FINGER_NAMES for joint in ("mcp", "pip", "dip")]
MAX_BYTES, MAX_POSTURES = 2 * MEGABYTE, 5000
MIN_DEGREES, MAX_DEGREES = -60, 150


def reconstruct_posture(database: np.ndarray, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Completes a posture from its k nearest neighbours in `database` (count, 12).

    Each angle of `given` (12,) is kept as far as its weight, from 0 to 1, says. Neighbours are weighted by inverse
    distance, falling to 0 at the first one that is left out, so the result changes smoothly with `given`.
    """
    distances = np.sqrt((database - given) ** 2 @ weights / max(weights.sum(), 1e-9))
    cutoff = np.sort(distances)[NEIGHBOURS] if len(database) > NEIGHBOURS else distances.max() + DISTANCE_OFFSET
    neighbour_weights = np.maximum(cutoff - distances + 1e-9, 0) / (distances + DISTANCE_OFFSET)
    return weights * given + (1 - weights) * (neighbour_weights @ database / neighbour_weights.sum())


def independent_posture(database: np.ndarray, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Completes a posture with no sympathy: unlike in `reconstruct_posture`, the rest is the database's mean."""
    return weights * given + (1 - weights) * database.mean(axis=0)


def read_postures(path: Path) -> np.ndarray:
    """Reads a TSV or CSV file with a posture in degrees on each row, and returns (count, 12) radians."""
    rows = read_rows(path)
    numbers = NumberParser((row[column] for _, row in rows for column in COLUMNS), path)
    degrees = np.array([[numbers.read(row[column], line) for column in COLUMNS] for line, row in rows])
    for (line, _), angles in zip(rows, degrees, strict=True):
        if not (angles.min() >= MIN_DEGREES and angles.max() <= MAX_DEGREES):
            message = f"a posture needs twelve angles from {MIN_DEGREES} to {MAX_DEGREES} degrees. Correct it."
            raise file_error(path, message, line)
    if np.abs(degrees).max() < np.pi:
        raise file_error(path, "the angles look like radians. Give them in degrees.")
    return np.radians(degrees)


def read_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """Each row of a posture table: its line number, and its cells by column. Text above the header is skipped."""
    lines = read_text(path, MAX_BYTES).splitlines()
    header, delimiter, names = _find_header(lines, path)
    rows = []
    for line, text in enumerate(lines[header + 1 :], header + 2):
        if text.strip('\t;, "') and not text.startswith("# ") and text != lines[header]:
            cells = next(csv.reader([text[:100_000]], delimiter=delimiter, skipinitialspace=True))
            if any(cell.strip() for cell in cells[len(names) :]):
                raise file_error(path, "this row has more cells than the header. Correct it.", line)
            rows.append((line, dict(zip(names, cells + [""] * len(names), strict=False))))
    if not 0 < len(rows) <= MAX_POSTURES:
        raise file_error(path, f"there are {len(rows):,} postures. Give from 1 to {MAX_POSTURES:,}.", header + 1)
    return rows


def _find_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The index of the first line that names all `COLUMNS`, its delimiter, and its names in snake case."""
    for index, line in enumerate(lines):
        delimiter = max("\t;,", key=line.count)
        names = [re.sub(r"[\W_]+", "_", name).strip("_").lower() for name in line.split(delimiter)]
        if all(names.count(column) == 1 for column in COLUMNS):
            return index, delimiter, names
    raise file_error(path, f"no header names each of the twelve angles once: {', '.join(COLUMNS[:4])} and so on.", 1)
