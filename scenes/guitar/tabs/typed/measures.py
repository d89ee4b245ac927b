"""Cuts a staff at its bar lines, and reads the repeat signs on them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

from scenes.guitar.tabs.score import Bar, Written
from scenes.guitar.tabs.typed.staves import Staff

# Or a bullet, which a wrong guess at the encoding may have made any sign but a fraction.
_OPENING_DOT = re.compile(r"-?[*:o.\x80-\xbb\xbe-\uffff]")
_CLOSING_DOT = re.compile(r"[*:o.\x80-\xbb\xbe-\uffff]-?$")


@dataclass
class Onset:
    column: int  # in its measure
    end: int  # the column after its widest fret
    notes: list[Written]


@dataclass
class Measure:
    """What stands between two bar lines."""

    cells: list[str]  # of each string, all as wide
    column: int  # of the text, where they start
    bar: Bar = field(default_factory=lambda: Bar(0, (4, 4), 4))
    onsets: list[Onset] = field(default_factory=list)
    holds: list[tuple[Written, int]] = field(default_factory=list)  # notes, and the column after their ===

    @property
    def width(self) -> int:
        return len(self.cells[0])


def cut_measures(staff: Staff) -> list[Measure]:
    pieces = _at_own_bar_lines(staff) or _at_shared_bar_lines(staff)
    measures: list[Measure] = []
    opens = False
    for index, (column, cells) in enumerate(pieces):
        width = max(map(len, cells))
        measure = Measure([cell.ljust(width, "-") for cell in cells], column)
        opens |= sum(bool(_OPENING_DOT.match(cell)) for cell in cells) >= 2 and (index > 0 or width > 2)
        closes = sum(bool(_CLOSING_DOT.search(cell[-2:])) for cell in cells) >= 2
        is_rest = width >= 4 and (0 < index < len(pieces) - 1 or (index == 0 and width >= 8))
        if any(re.search(r"[\dxX%]", cell) for cell in cells) or (is_rest and any(map(str.strip, cells))):
            measure.bar.opens_repeat, measure.bar.plays, opens = opens, 2 * closes, False
            measures.append(measure)
    return measures


def _at_own_bar_lines(staff: Staff) -> list[tuple[int, list[str]]]:
    """If every row has as many, they are the same bar lines even where a slip of the keys has moved one."""
    rows = [re.split(r"\|+", row.body) for row in staff.rows]
    if len({len(cells) for cells in rows}) > 1 or len(rows[0]) == 1:
        return []
    top = staff.rows[0]
    columns = [top.start, *(top.start + found.end() for found in re.finditer(r"\|+", top.body))]
    return [(column, list(cells)) for column, cells in zip(columns, zip(*rows, strict=True), strict=True)]


def _at_shared_bar_lines(staff: Staff) -> list[tuple[int, list[str]]]:
    start = min(row.start for row in staff.rows)
    lines = ["-" * (row.start - start) + row.body for row in staff.rows]
    votes = Counter(found.start() for line in lines for found in re.finditer(r"\|", line))
    width = max(map(len, lines))
    pieces = [(start, [""] * len(lines))] if votes[0] * 2 >= len(lines) else []
    for is_bar_line, own in groupby(range(width), lambda column: votes[column] * 2 >= len(lines)):
        if not is_bar_line:
            columns = list(own)
            pieces.append((start + columns[0], [line[columns[0] : columns[-1] + 1] for line in lines]))
    return [*pieces, (start + width, [""] * len(lines))] if votes[width - 1] * 2 >= len(lines) else pieces
