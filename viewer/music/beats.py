"""A song's beats and bars, and the text file that lists them."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise
from pathlib import Path

import numpy as np

from viewer.errors import file_error, quote
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.storage.files import MEGABYTE, read_text

MAX_FILE_BYTES = 5 * MEGABYTE
MAX_BAR_LENGTH = 64  # beats
MAX_GAP_BEATS = 2.5  # `extend_beats` fills a longer gap
MIN_ADDED_PERIOD = 0.093  # seconds between the beats that `extend_beats` adds
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# The first row of data starts with a number or, if its time is corrupt, at least ends with a position.
_FIRST_ROW = re.compile(r'[-+." ]*\d[\d.,:eE+-]*($|[\s;"])|.*[\t;,]\d$')
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # a spreadsheet's #VALUE! is no comment


@dataclass(frozen=True, eq=False)
class Beats:
    """The time of each beat, and its position in the bar."""

    times: np.ndarray  # (beats,) seconds, rising
    positions: np.ndarray  # (beats,) counted from 1 at the downbeat

    @classmethod
    def from_tempo(cls, count: int, tempo: float, per_bar: int) -> "Beats":
        """`count` beats at a constant `tempo` in bpm, from a downbeat at time 0."""
        return cls(np.arange(count) * 60 / tempo, np.arange(count) % per_bar + 1)

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def bars(self) -> np.ndarray:
        """Each beat's bar number, (beats,). Bar 1 starts at the first downbeat."""
        return np.cumsum(self.positions == 1)

    @cached_property
    def period(self) -> float:
        """The typical seconds between beats: the mean of the intervals within 10% of the median. Needs two beats."""
        intervals = np.diff(self.times)
        return float(intervals[np.abs(intervals / np.sort(intervals)[len(intervals) // 2] - 1) < 0.1].mean())

    @cached_property
    def per_bar(self) -> int:
        """The commonest number of beats in a bar, or 4 if no bar is complete."""
        lengths = np.diff(np.flatnonzero(self.positions == 1))
        return int(np.bincount(lengths).argmax()) if len(lengths) else 4

    def equals(self, other: "Beats") -> bool:
        """Whether the times and the positions are exactly the same. `==` compares identity."""
        return np.array_equal(self.times, other.times) and np.array_equal(self.positions, other.positions)

    def index_at(self, time: float) -> int:
        """The index of the latest beat at or before `time`, or -1 before the first."""
        return int(np.searchsorted(self.times, time + 1e-9)) - 1

    def label_at(self, time: float) -> str:
        """The bar and beat at `time` as text, such as "12:3"."""
        index = self.index_at(time)
        return f"{self.bars[index]}:{self.positions[index]}" if index >= 0 else "-:-"


NO_BEATS = Beats.from_tempo(0, 60, 4)


def extend_beats(beats: Beats, end: float) -> Beats:
    """Adds beats at the typical period back to 0 or just before, in long gaps, and up to `end`. Drops later ones."""
    period, per_bar = max(beats.period, MIN_ADDED_PERIOD), beats.per_bar
    count = max(int(np.searchsorted(beats.times, end - period / 2)), 1)
    times, positions = list(beats.times[:count]), list(beats.positions[:count])
    lead = np.arange(-int(np.ceil(times[0] / period - 0.1)), 0)
    tail = np.arange(1, max(round((end - times[-1]) / period), 3 - count))
    times = [*(times[0] + period * lead), *times, *(times[-1] + period * tail)]
    positions = [*((positions[0] - 1 + lead) % per_bar + 1), *positions, *((positions[-1] - 1 + tail) % per_bar + 1)]
    filled = [(times[0], positions[0])]
    for (time, position), following in pairwise(zip(times, positions, strict=True)):
        gap = following[0] - time
        steps = round(gap / period) if gap > MAX_GAP_BEATS * period else 1
        filled += [(time + gap * step / steps, (position + step - 1) % per_bar + 1) for step in range(1, steps)]
        filled.append(following)
    return Beats(*map(np.array, zip(*filled, strict=True)))


def read_beats(path: Path) -> Beats:
    """Reads a text file with a beat on each line: seconds, then its position in the bar. The default is 4/4."""
    times: list[float] = []
    positions: list[int] = []
    for line, cells in (rows := _read_rows(path)):
        time, *rest = (_parse_number(cell, path, line) for cell in cells[:2])
        if not rest and cells[0].isdecimal() and any(len(others) > 1 for _, others in rows):
            raise file_error(path, "this beat lacks its time or its position. Write both.", line)
        position = rest[0] if rest else (positions[-1] % 4 + 1 if positions else 1)
        if not 0 <= time <= MAX_SONG_SECONDS:
            raise file_error(path, f"{time:g} is outside 0 to {MAX_SONG_SECONDS}. Give times in seconds.", line)
        if times and time <= times[-1]:
            raise file_error(path, f"{time:g} s is not after the beat before it. Sort the beats.", line)
        if position not in range(1, MAX_BAR_LENGTH + 1):
            raise file_error(path, f"{position:g} is no position in a bar. Count from 1 at the downbeat.", line)
        times.append(time)
        positions.append(int(position))
    if not times:
        raise file_error(path, "there are no beats. Write seconds and position in the bar on each line.", 1)
    return Beats(np.array(times), np.array(positions))


def _read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Returns the line number and the cells of each row of data, without headers, comments and quotes."""
    texts = (_COMMENT.sub("", text).strip(" \t,;") for text in read_text(path, MAX_FILE_BYTES).splitlines())
    non_empty = [(line, text) for line, text in enumerate(texts, 1) if text.strip('\t ,;"')]
    rows = list(dropwhile(lambda row: not _FIRST_ROW.match(row[1]), non_empty))
    body = "\n".join(text for _, text in rows)
    # A comma separates cells if there are decimal points or quotes. Otherwise it is the decimal mark.
    separators = r"\s,;" if "." in body or '"' in body else r"\s;"
    if rows and all(re.fullmatch(r"\d+,[1-9]", text) for _, text in rows):
        problem = f"{quote(rows[0][1])} could be one time, or a time and a position"
        raise file_error(path, f"{problem}. Write times with a decimal point.", rows[0][0])
    cell = re.compile(f'"([^"]*)"|([^{separators}"]+)')
    return [(line, ["".join(match).strip() for match in cell.findall(text)]) for line, text in rows]


def _parse_number(cell: str, path: Path, line: int) -> float:
    if not _NUMBER.fullmatch(cell):
        raise file_error(path, f"{quote(cell)} is not a number. Write seconds, such as 12.5, then the beat.", line)
    return float(cell.replace(",", "."))
