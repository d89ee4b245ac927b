"""Finds the staves of an ASCII tab among rulers, lyrics and prose, and splits them at their bar lines.

A row is the line of text for one string, and a column is the index of a character in a line.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice, starmap, takewhile

from scenes.guitar.neck import STRINGS
from scenes.guitar.tabs.limits import MAX_BARS, check_count
from scenes.guitar.tabs.score import Bar, TabNote

MAX_TEXT_WIDTH = 400  # characters that are read of a line that is not a row
_ASCII_EQUIVALENTS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2500\u2501", "-")
    | dict.fromkeys("\u00a6\u2502\u2503\u2551\u2016\u253c\u251c\u2524\uff5c", "|")
    | dict.fromkeys("\u00a0\u2007\u202f\u3000", " ")
    | {"\u266d": "b", "\u266f": "#", "\u00d7": "x", "\u200b": "", "\ufeff": ""}
)
_NON_ASCII = re.compile(r"[^\0-\x7f]")
# What a wrong guess at the encoding makes of the times sign before a repeat count, and of the half after a bend.
_GARBLED_TIMES = re.compile(r"(?<=[ (])[^\0-\x7f](?=\d\d?\)?\s*$)")
_GARBLED_HALF = re.compile(r"(?<=\db)[^\0-\x7f\u00bc]")
_MARKUP_TAG = re.compile(r"\[/?(?:tab|ch|code)\]|</?pre>", re.IGNORECASE)
_ROW_PREFIX = re.compile(  # quoting marks, then the string's note or number
    r"""[\s>"]*+(?:
        (?P<label>[A-Ha-h][#b]?) (?:\d(?=\ ?[|:]))? \ *+ (?:[:)\]\[=]|[Il!](?=-))? \ *+
      | (?:[1-8][):]?\ ?[A-Ha-h]?|[TAB])\ *+(?=\|)
    )?(?=[-|=:*\d(</\\\[hpx~])""",
    re.VERBOSE,
)
_ROW_FRAGMENT = re.compile(r"--|==|[-|][\dx]|[\dx][-|]")
_WORD = re.compile(r"[^\W\d_]{3}")
_BAR_LINE = re.compile(r"\|+")
# A repeat sign's dot. It may be a bullet, which a wrong guess at the encoding turns into anything but a fraction.
_OPENING_DOT = re.compile(r"-?[*:o.\x80-\xbb\xbe-\uffff]")
_CLOSING_DOT = re.compile(r"[*:o.\x80-\xbb\xbe-\uffff]-?$")


@dataclass(frozen=True)
class StaffRow:
    """One string's line of text, such as `e|--0--2--| x3`."""

    index: int  # of the line, from 0
    label: str  # the string's note, if it is named
    column: int  # where the body starts
    body: str  # the dashes, frets and bar lines
    margin: str  # the text after the body

    @property
    def bar_lines(self) -> tuple[int, ...]:
        return tuple(self.column + match.start() for match in _BAR_LINE.finditer(self.body))

    @property
    def layout(self) -> tuple[object, ...]:
        """The features that the rows of one staff usually share."""
        bar_lines = self.bar_lines
        return bool(self.label), self.column, self.column + len(self.body), len(bar_lines), bar_lines


@dataclass
class AsciiStaff:
    """The rows of one staff, and the lines of text around it."""

    rows: list[StaffRow]  # from string 1
    before: list[str] = field(default_factory=list)  # every line since the previous staff
    below: list[str] = field(default_factory=list)  # the lines right under it, up to a blank one

    @property
    def line_number(self) -> int:
        return self.rows[0].index + 1

    @property
    def above(self) -> list[str]:
        """Up to four lines right over the staff, nearest first."""
        return list(takewhile(str.strip, self.before[:-5:-1]))

    @property
    def has_notes(self) -> bool:
        return any(re.search(r"\d|-[xX]", row.body) for row in self.rows)


@dataclass
class AsciiChord:
    """One or more notes that are typed over each other, and so start together."""

    column: int  # in its measure
    end: int  # the column after its widest fret number
    notes: list[TabNote]


@dataclass
class AsciiMeasure:
    """The text between two bar lines, and what has been read from it."""

    cells: list[str]  # for each string, all of one width
    column: int  # where the cells start in their lines
    bar: Bar = field(default_factory=lambda: Bar(0, (4, 4), 4))
    chords: list[AsciiChord] = field(default_factory=list)
    holds: list[tuple[TabNote, int]] = field(default_factory=list)  # each held note, and the column after its ===

    @property
    def width(self) -> int:
        return len(self.cells[0])


System = tuple[AsciiStaff, list[AsciiMeasure]]  # one line of music


def find_staves(text: str) -> list[AsciiStaff]:
    """Every staff in a text, whatever its number of strings."""
    lines = _normalise_lines(text)
    rows = list(islice(filter(None, starmap(_parse_row, enumerate(lines))), STRINGS * MAX_BARS + 1))
    check_count(len(rows), STRINGS * MAX_BARS, "lines of tab")
    groups = (group for block in _row_blocks(rows, lines) for group in _split_block(block))
    staves = [AsciiStaff(group) for group in groups if not _is_title_box(group)]
    end = 0
    for staff, next_staff in zip(staves, [*staves[1:], None], strict=False):
        staff.before = [line[:MAX_TEXT_WIDTH] for line in lines[end : staff.rows[0].index]]
        end = staff.rows[-1].index + 1
        after = lines[end : min(end + STRINGS, next_staff.rows[0].index if next_staff else len(lines))]
        staff.below = [line[: len(lines[end - 1]) + MAX_TEXT_WIDTH] for line in takewhile(str.strip, after)]
    return staves


def _normalise_lines(text: str) -> list[str]:
    """The lines of a text, without markup or tabs, and with ASCII dashes and bar lines.

    Staves are also drawn with characters such as the middle dot, which a wrong guess at the encoding turns into
    letters. So these are known by their use: a filler makes up much of several consecutive lines, and a bar line stands
    in the same column of each, on lines with no |.
    """
    text = _MARKUP_TAG.sub("", text).translate(_ASCII_EQUIVALENTS)
    lines = re.split(r"\r\n|[\n\r\f\v\u2028\u2029]", text)
    groups = () if text.isascii() else groupby(range(len(lines)), lambda index: _is_filled(lines[index]))
    for is_filled, group in groups:
        if not is_filled or len(indices := list(group)) < 4:
            continue
        rows = [lines[index] for index in indices]
        fillers = Counter(char for row in rows for char in set(re.findall(r"([^\0-\x7f])\1\1", row)))
        unbarred = (row for row in rows if "|" not in row)
        aligned = Counter((match.start(), match[0]) for row in unbarred for match in _NON_ASCII.finditer(row))
        replacements = {ord(char): "|" for (_, char), count in aligned.items() if count >= 4}
        replacements |= {ord(char): "-" for char, count in fillers.items() if count >= 3}
        for index in indices:
            lines[index] = _GARBLED_HALF.sub("\u00bd", _GARBLED_TIMES.sub("x", lines[index].translate(replacements)))
    return [line.expandtabs().rstrip() for line in lines]


def _is_filled(line: str) -> bool:
    """Whether one character fills as much of a line as dashes do of a row."""
    counts = Counter(re.findall(r"[-=]|[^\0-\x7f]", line[:MAX_TEXT_WIDTH]))
    return max(counts.values(), default=0) >= max(3, len(line[:MAX_TEXT_WIDTH].strip()) / 4)


def _parse_row(index: int, line: str) -> StaffRow | None:
    """The row on a line, if the line looks like one."""
    if not (prefix := _ROW_PREFIX.match(line)):
        return None
    start = end = prefix.end()
    for chunk in re.finditer(r"\S+", line[start:]):
        if _ROW_FRAGMENT.search(chunk[0]) or (chunk[0].startswith("|") and end > start):
            end = start + chunk.end()
        elif _WORD.search(chunk[0]) or (end == start and chunk[0].strip("|:")):
            break
    body = line[start:end]
    if "|" in body[1:] and re.fullmatch(r'[^-=]*[x"][^-=]*', tail := body.rpartition("|")[2], re.IGNORECASE):
        body = body.removesuffix(tail)  # such as x3, typed against the last bar line
    dashes = sum(map(body.count, "-=~"))
    if len(body) < 4 or (dashes < max(2, len(body) / 5) and not (body[0] == "|" == body[-1] and " " not in body)):
        return None
    return StaffRow(index, prefix["label"] or "", start, body, line[start + len(body) :][:MAX_TEXT_WIDTH])


def _row_blocks(rows: list[StaffRow], lines: list[str]) -> list[list[StaffRow]]:
    """Groups of consecutive rows. Single blank lines may divide a staff, as when a page has doubled its line ends."""
    blocks: list[list[StaffRow]] = []
    for _, group in groupby(enumerate(rows), lambda pair: pair[1].index - pair[0]):
        block = [row for _, row in group]
        last = blocks[-1][-1] if blocks and len(blocks[-1]) + len(block) <= STRINGS else None
        if last and last.layout == block[0].layout and lines[last.index + 1 : block[0].index] == [""]:
            blocks[-1] += block
        else:
            blocks.append(block)
    return blocks


def _split_block(block: list[StaffRow]) -> Iterator[list[StaffRow]]:
    """The rows of each staff in a block, without the rulers and brackets that only look like rows."""
    if len(block) > STRINGS and (surplus := len(block) % STRINGS):
        mismatches = [_layout_mismatches(block, index) for index in range(len(block))]
        worst = sorted(range(len(block)), key=lambda i: (-mismatches[i], bool(re.search(r"\d", block[i].body))))
        if mismatches[worst[surplus - 1]] >= 2:
            block = [block[index] for index in sorted(worst[surplus:])]
    labels = [row.label for row in block]
    sizes = [size for size in (STRINGS, 7, 4, 5, 8) if len(block) % size == 0]
    label_periods = [size for size in sizes if all(labels) and labels == labels[:size] * (len(block) // size)]
    size = [*label_periods, *sizes, STRINGS][0]
    for first in range(0, len(block) - size + 1, size):
        rows = block[first : first + size]
        if size == STRINGS or all(row.label for row in rows) or len({row.layout for row in rows}) == 1:
            yield rows
        elif size > STRINGS:
            yield rows[:STRINGS]


def _layout_mismatches(block: list[StaffRow], index: int) -> int:
    """How many features of a row's layout it shares with fewer than two of the rows near it."""
    features = zip(*(row.layout for row in block[max(index - STRINGS, 0) : index + STRINGS + 1]), strict=True)
    return sum(nearby.count(value) < 3 for value, nearby in zip(block[index].layout, features, strict=True))


def _is_title_box(rows: list[StaffRow]) -> bool:
    """Whether the rows only frame a title and credits, which some authors type on a staff."""
    return sum(bool(re.search(r"[A-Z][a-z]{3}", row.body)) for row in rows) * 2 >= len(rows)


def split_measures(staff: AsciiStaff) -> list[AsciiMeasure]:
    """A staff's measures, with their repeat signs. An empty stretch is a bar of rest only if it is wide enough."""
    segments = _split_by_order(staff) or _split_by_column(staff)
    measures: list[AsciiMeasure] = []
    opens = False
    for index, (column, cells) in enumerate(segments):
        width = max(map(len, cells))
        opens |= sum(bool(_OPENING_DOT.match(cell)) for cell in cells) >= 2 and (index > 0 or width > 2)
        closes = sum(bool(_CLOSING_DOT.search(cell[-2:])) for cell in cells) >= 2
        is_rest = width >= 4 and (0 < index < len(segments) - 1 or (index == 0 and width >= 8))
        if any(re.search(r"[\dxX%]", cell) for cell in cells) or (is_rest and any(map(str.strip, cells))):
            measures.append(measure := AsciiMeasure([cell.ljust(width, "-") for cell in cells], column))
            measure.bar.opens_repeat, measure.bar.play_count, opens = opens, 2 if closes else 0, False
    return measures


def _split_by_order(staff: AsciiStaff) -> list[tuple[int, list[str]]]:
    """Each segment's column and cells, if all rows have as many bar lines, aligned or not. Otherwise empty."""
    rows = [_BAR_LINE.split(row.body) for row in staff.rows]
    if len({len(cells) for cells in rows}) > 1 or len(rows[0]) == 1:
        return []
    top = staff.rows[0]
    columns = [top.column, *(top.column + match.end() for match in _BAR_LINE.finditer(top.body))]
    return [(column, list(cells)) for column, cells in zip(columns, zip(*rows, strict=True), strict=True)]


def _split_by_column(staff: AsciiStaff) -> list[tuple[int, list[str]]]:
    """Each segment's column and cells, cut at the columns where at least half of the rows have a bar line."""
    start = min(row.column for row in staff.rows)
    lines = ["-" * (row.column - start) + row.body for row in staff.rows]
    votes = Counter(match.start() for line in lines for match in re.finditer(r"\|", line))
    bar_lines = {column for column, count in votes.items() if count * 2 >= len(lines)}
    width = max(map(len, lines))
    segments = [(start, [""] * len(lines))] if 0 in bar_lines else []
    for is_bar_line, group in groupby(range(width), bar_lines.__contains__):
        if not is_bar_line:
            columns = list(group)
            segments.append((start + columns[0], [line[columns[0] : columns[-1] + 1] for line in lines]))
    return [*segments, (start + width, [""] * len(lines))] if width - 1 in bar_lines else segments
