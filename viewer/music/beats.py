"""Beat times, and the text file that lists them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quoted
from viewer.music.sound import MAX_SECONDS
from viewer.storage.files import MEGABYTE, read_text

BEATS_SUFFIXES = (".beats", ".tsv", ".txt", ".csv")
MAX_BYTES = 5 * MEGABYTE
MAX_BAR_LENGTH = 64
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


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
    rows = [
        (line, cells) for line, text in enumerate(read_text(path, MAX_BYTES).splitlines(), 1) if (cells := _cells(text))
    ]
    for line, cells in rows:
        if not times and not cells[0].lstrip("+-.")[:1].isdigit():
            continue  # a title or a header
        time, *rest = (_number(cell, path, line) for cell in cells[:2])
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


def _cells(line: str) -> list[str]:
    """A comma divides cells, unless something else does and it stands between digits."""
    line = line.partition("#")[0].strip()
    if '"' in line:
        cells = ["".join(match) for match in re.findall(r'"([^"]*)"|([^\s,;"]+)', line)]
    elif "." not in line and re.search(r"[\t;]|\d +\d", line):
        cells = re.split(r"[\s;]+", line)
    else:
        cells = re.split(r"[\s,;]+", line)
    return [cell.strip() for cell in cells if cell.strip()]


def _number(cell: str, path: Path, line: int) -> float:
    if not _NUMBER.fullmatch(cell):
        raise file_error(path, f"{quoted(cell)} is not a number. Write seconds, such as 12.5, then the beat.", line)
    return float(cell.replace(",", "."))
