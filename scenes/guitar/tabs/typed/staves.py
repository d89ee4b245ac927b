"""Finds the staves in a text, among rulers, brackets, lyrics and prose."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice, starmap, takewhile

from scenes.guitar.neck import STRINGS
from scenes.guitar.tabs.limits import MAX_BARS, check_count

LONGEST_TEXT = 400  # characters of a line that is no staff; the rest says nothing to us
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2500\u2501", "-")
    | dict.fromkeys("\u00a6\u2502\u2503\u2551\u2016\u253c\u251c\u2524\uff5c", "|")
    | dict.fromkeys("\u00a0\u2007\u202f\u3000", " ")
    | {"\u266d": "b", "\u266f": "#", "\u00d7": "x", "\u200b": "", "\ufeff": ""}
)
_FOREIGN = re.compile(r"[^\0-\x7f]")
_TIMES_SIGN = re.compile(r"(?<=[ (])[^\0-\x7f](?=\d\d?\)?\s*$)")  # before a repeat's count, however it was decoded
_TAG = re.compile(r"\[/?(?:tab|ch|code)\]|</?pre>", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"""[\s>"]*+(?:
        (?P<label>[A-Ha-h][#b]?) (?:\d(?=\ ?[|:]))? \ *+ (?:[:)\]\[=]|[Il!](?=-))? \ *+
      | (?:[1-8][):]?\ ?[A-Ha-h]?|[TAB])\ *+(?=\|)
    )?(?=[-|=:*\d(</\\\[hpx~])""",
    re.VERBOSE,
)
_STRING = re.compile(r"--|==|[-|][\dx]|[\dx][-|]")
_WORD = re.compile(r"[^\W\d_]{3}")
_BAR_LINE = re.compile(r"\|+")
_CHORD_CHART = re.compile(r"[\W_]*chords?(?: (?:used|shapes|voicings|chart))?[\W_]*", re.IGNORECASE)
_LEGEND = re.compile(
    r"[\W_]*(?:(?:tab|tablature|performance|additional|playing|notes and|the) )?"
    r"(?:legend|explanations?|(?:foot)?notes|key|symbols|notation|glossary|abbreviations)"
    r"(?: (?:and|of|to|for|used|&)\b[\w ]{0,30})?[\W_]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Row:
    """One string's line."""

    index: int  # in the text
    label: str  # its note, if named
    start: int  # the column of its body
    body: str
    margin: str  # what follows it

    @property
    def shape(self) -> tuple[object, ...]:
        """What the rows of a staff have in common."""
        bar_lines = tuple(self.start + found.start() for found in _BAR_LINE.finditer(self.body))
        return bool(self.label), self.start, self.start + len(self.body), len(bar_lines), bar_lines


@dataclass
class Staff:
    rows: list[Row]  # from string 1
    before: list[str] = field(default_factory=list)  # all the text since the last staff
    below: list[str] = field(default_factory=list)  # the lines that touch it

    @property
    def line(self) -> int:
        return self.rows[0].index + 1

    @property
    def above(self) -> list[str]:
        """The lines that touch it, nearest first."""
        return list(takewhile(str.strip, self.before[:-5:-1]))

    @property
    def has_notes(self) -> bool:
        return any(re.search(r"\d|-[xX]", row.body) for row in self.rows)


def clean_lines(text: str) -> list[str]:
    """With the usual signs for dashes and bar lines."""
    lines = re.split(r"\r\n|[\n\r\f\v\u2028\u2029]", _TAG.sub("", text).translate(_TYPOGRAPHY))
    return [line.expandtabs().rstrip() for line in _with_plain_signs(lines)]


def _with_plain_signs(lines: list[str]) -> list[str]:
    """Staves are also drawn with signs such as the middle dot, which a wrong guess at the encoding makes letters.

    So a sign is known by what it does: a filler makes up much of several lines on end, and a bar line stands in the
    same column of each, where no | does.
    """
    if all(map(str.isascii, lines)):
        return lines
    plain = list(lines)
    for is_drawn, own in groupby(range(len(lines)), lambda index: _is_drawn(lines[index])):
        if not is_drawn or len(indices := list(own)) < 4:
            continue
        rows = [lines[index] for index in indices]
        runs = Counter(sign for row in rows for sign in set(re.findall(r"([^\0-\x7f])\1\1", row)))
        signs = {sign: "-" for sign, count in runs.items() if count >= 3}
        columns = Counter(
            (found.start(), found[0]) for row in rows if "|" not in row for found in _FOREIGN.finditer(row)
        )
        signs = {sign: "|" for (_, sign), count in columns.items() if count >= 4} | signs
        table = str.maketrans(signs)
        for index in indices:
            plain[index] = re.sub(
                r"(?<=\db)[^\0-\x7f\u00bc]", "\u00bd", _TIMES_SIGN.sub("x", lines[index].translate(table))
            )
    return plain


def _is_drawn(line: str) -> bool:
    """Whether one sign fills as much of it as dashes do of a string's line."""
    signs = Counter(re.findall(r"[-=]|[^\0-\x7f]", line[:LONGEST_TEXT]))
    return max(signs.values(), default=0) >= max(3, len(line[:LONGEST_TEXT].strip()) / 4)


def find_staves(lines: list[str]) -> list[Staff]:
    rows = list(islice(filter(None, starmap(_row, enumerate(lines))), STRINGS * MAX_BARS + 1))
    check_count(len(rows), STRINGS * MAX_BARS, "lines of tab")
    staves = [Staff(own) for run in _runs(rows, lines) for own in _divide(run) if not _is_frame(own)]
    end = 0
    for staff, following in zip(staves, [*staves[1:], None], strict=False):
        staff.before = [line[:LONGEST_TEXT] for line in lines[end : staff.rows[0].index]]
        end = staff.rows[-1].index + 1
        after = lines[end : min(end + STRINGS, following.rows[0].index if following else len(lines))]
        staff.below = [line[: len(lines[end - 1]) + LONGEST_TEXT] for line in takewhile(str.strip, after)]
    return staves


def without_legend(staves: list[Staff]) -> list[Staff]:
    """Staves under a heading such as Legend or Notes are examples, if most of the tab has gone before."""
    for index in range((len(staves) + 1) // 2, len(staves)):
        if any(len(line) < 100 and _LEGEND.fullmatch(line) for line in staves[index].before):
            return staves[:index]
    return staves


def is_chord_chart(staff: Staff) -> bool:
    """Whether it only shows the shapes that the song uses: a few chords under a heading that says so."""
    is_short = all(row.body.count("|") <= 2 and len(re.findall(r"\d+", row.body)) <= 12 for row in staff.rows)
    return is_short and any(len(line) < 100 and _CHORD_CHART.fullmatch(line) for line in staff.before[-3:])


def _row(index: int, line: str) -> Row | None:
    if not (lead_in := _LEAD_IN.match(line)):
        return None
    start = end = lead_in.end()
    for chunk in re.finditer(r"\S+", line[start:]):
        if _STRING.search(chunk[0]) or (chunk[0].startswith("|") and end > start):
            end = start + chunk.end()
        elif _WORD.search(chunk[0]) or (end == start and chunk[0].strip("|:")):
            break
    body = line[start:end]
    if "|" in body[1:] and re.fullmatch(r'[^-=]*[x"][^-=]*', tail := body.rpartition("|")[2], re.IGNORECASE):
        body = body.removesuffix(tail)  # such as x3, hard against the last bar line
    strokes = sum(map(body.count, "-=~"))
    if len(body) < 4 or (strokes < max(2, len(body) / 5) and not (body[0] == "|" == body[-1] and " " not in body)):
        return None
    return Row(index, lead_in["label"] or "", start, body, line[start + len(body) :][:LONGEST_TEXT])


def _is_frame(rows: list[Row]) -> bool:
    """Some typists write the title and credits on a staff."""
    return sum(bool(re.search(r"[A-Z][a-z]{3}", row.body)) for row in rows) * 2 >= len(rows)


def _runs(rows: list[Row], lines: list[str]) -> list[list[Row]]:
    """Rows that touch. Stray blank lines may part those of one staff, as when a page has doubled its line ends."""
    runs: list[list[Row]] = []
    for _, touching in groupby(enumerate(rows), lambda it: it[1].index - it[0]):
        run = [row for _, row in touching]
        last = runs[-1][-1] if runs and len(runs[-1]) + len(run) <= STRINGS else None
        if last and last.shape == run[0].shape and lines[last.index + 1 : run[0].index] == [""]:
            runs[-1] += run
        else:
            runs.append(run)
    return runs


def _divide(run: list[Row]) -> Iterator[list[Row]]:
    """Rows that touch may be several staves, with lines over or under them that only look like strings."""
    if len(run) > STRINGS and (surplus := len(run) % STRINGS):
        misfits = [_misfit(run, index) for index in range(len(run))]
        worst = sorted(range(len(run)), key=lambda index: (-misfits[index], bool(re.search(r"\d", run[index].body))))
        if misfits[worst[surplus - 1]] >= 2:
            run = [run[index] for index in sorted(worst[surplus:])]
    labels = [row.label for row in run]
    sizes = [size for size in (STRINGS, 7, 4, 5, 8) if len(run) % size == 0]
    repeating = [size for size in sizes if all(labels) and labels == labels[:size] * (len(run) // size)]
    size = [*repeating, *sizes, STRINGS][0]
    for first in range(0, len(run) - size + 1, size):
        rows = run[first : first + size]
        if size == STRINGS or all(row.label for row in rows) or len({row.shape for row in rows}) == 1:
            yield rows
        elif size > STRINGS:
            yield rows[:STRINGS]


def _misfit(run: list[Row], index: int) -> int:
    """In how many ways a row is unlike most of those around it."""
    shapes = [row.shape for row in run[max(index - STRINGS, 0) : index + STRINGS + 1]]
    return sum(Counter(usual)[own] < 3 for own, usual in zip(run[index].shape, zip(*shapes, strict=True), strict=True))
