"""Beat times, and the text file that lists them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quoted
from viewer.music.sound import MAX_SECONDS
from viewer.storage.files import MEGABYTE, read_text

BEATS_SUFFIXES = (".beats", ".tsv", ".txt", ".csv")
MAX_BYTES = 5 * MEGABYTE
MAX_BAR_LENGTH = 64
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# It starts with a number or, if its time is spoilt, at least ends with a position.
_FIRST_ROW = re.compile(r'[-+." ]*\d[\d.,:eE+-]*($|[\s;"])|.*[\t;,]\d$')
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # a spreadsheet's #VALUE! is none


@dataclass(frozen=True, eq=False)
class Beats:
    times: np.ndarray  # (beats,) seconds, rising
    positions: np.ndarray  # (beats,) place in the bar; 1 is the downbeat

    @classmethod
    def steady(cls, count: int, tempo: float, per_bar: int) -> "Beats":
        return cls(np.arange(count) * 60 / tempo, np.arange(count) % per_bar + 1)

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def bars(self) -> np.ndarray:
        """(beats,) bar numbers, from 1 at the first downbeat."""
        return np.cumsum(self.positions == 1)

    @cached_property
    def period(self) -> float:
        """The usual seconds from one beat to the next. There must be two."""
        gaps = np.diff(self.times)
        return float(gaps[np.abs(gaps / np.sort(gaps)[len(gaps) // 2] - 1) < 0.1].mean())

    @cached_property
    def per_bar(self) -> int:
        """The commonest number of beats in a bar, or 4 if no bar is whole."""
        lengths = np.diff(np.flatnonzero(self.positions == 1))
        return int(np.bincount(lengths).argmax()) if len(lengths) else 4

    def equals(self, other: "Beats") -> bool:
        return np.array_equal(self.times, other.times) and np.array_equal(self.positions, other.positions)

    def index_at(self, time: float) -> int:
        """The latest beat at or before `time`; -1 before the first."""
        return int(np.searchsorted(self.times, time + 1e-9)) - 1

    def label_at(self, time: float) -> str:
        """Such as "12:3", for bar and beat."""
        index = self.index_at(time)
        return f"{self.bars[index]}:{self.positions[index]}" if index >= 0 else "-:-"


NO_BEATS = Beats.steady(0, 60, 4)


def read_beats(path: Path) -> Beats:
    """A beat on each line: seconds, then its position in the bar. Without positions, bars have four beats."""
    times: list[float] = []
    positions: list[int] = []
    for line, cells in (rows := _rows(path)):
        time, *rest = (_number(cell, path, line) for cell in cells[:2])
        if not rest and cells[0].isdecimal() and any(len(others) > 1 for _, others in rows):
            raise file_error(path, "this beat lacks its time or its position. Write both.", line)
        position = rest[0] if rest else (positions[-1] % 4 + 1 if positions else 1)
        if not 0 <= time <= MAX_SECONDS:
            raise file_error(path, f"{time:g} is outside 0 to {MAX_SECONDS}. Give times in seconds.", line)
        if times and time <= times[-1]:
            raise file_error(path, f"{time:g} s is not after the beat before it. Sort the beats.", line)
        if position not in range(1, MAX_BAR_LENGTH + 1):
            raise file_error(path, f"{position:g} is no position in a bar. Count from 1 at the downbeat.", line)
        times.append(time)
        positions.append(int(position))
    if not times:
        raise file_error(path, "there are no beats. Write seconds and position in the bar on each line.", 1)
    return Beats(np.array(times), np.array(positions))


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """Line numbers and cells, from the first line that starts with a number."""
    texts = (_COMMENT.sub("", text).strip(" \t,;") for text in read_text(path, MAX_BYTES).splitlines())
    filled = [(line, text) for line, text in enumerate(texts, 1) if text.strip('\t ,;"')]
    rows = list(dropwhile(lambda row: not _FIRST_ROW.match(row[1]), filled))
    body = "\n".join(text for _, text in rows)
    # A comma divides cells if there are decimal points or quotes. Otherwise it is the decimal mark.
    divider = r"\s,;" if "." in body or '"' in body else r"\s;"
    if rows and all(re.fullmatch(r"\d+,[1-9]", text) for _, text in rows):
        problem = f"{quoted(rows[0][1])} could be one time, or a time and a position"
        raise file_error(path, f"{problem}. Write times with a decimal point.", rows[0][0])
    cell = re.compile(f'"([^"]*)"|([^{divider}"]+)')
    return [(line, ["".join(match).strip() for match in cell.findall(text)]) for line, text in rows]


def _number(cell: str, path: Path, line: int) -> float:
    if not _NUMBER.fullmatch(cell):
        raise file_error(path, f"{quoted(cell)} is not a number. Write seconds, such as 12.5, then the beat.", line)
    return float(cell.replace(",", "."))
