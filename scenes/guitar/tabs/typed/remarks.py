"""What is typed over, under and beside a staff: fingers, palm muting, strums, repeat counts, endings and jumps."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from scenes.guitar.tabs.repeats import WITH_REPEATS, directions_in, is_jump, kind_of
from scenes.guitar.tabs.score import Bar
from scenes.guitar.tabs.typed.measures import Measure, Onset
from scenes.guitar.tabs.typed.staves import LONGEST_TEXT, Staff

LONGEST_ENDING = 8  # bars
# And not a chord's shape, as x32010 and the power chord x799 are.
_TIMES = r"(?!133|244|355|466|577|688|799)(\d\d?|[1-9]\d{2,3}|[1-9]0{4,20}|9{5,20})"
_COUNT = re.compile(rf"(?<![\w-])(?:x ?{_TIMES}|{_TIMES} ?x|(\d{{1,20}}) ?times|twice)(?![\w-])", re.IGNORECASE)
_SECTION = re.compile(r"\W*(?:intro|verse|pre|chorus|bridge|riff|solo|outro|interlude|part|main)", re.IGNORECASE)
_ENDING = re.compile(
    r"(?<![\w./])(?:(?P<a>[1-4](?:[.,+&] ?[1-4])*)(?:[.)\]]|(?:st|nd|rd|th)\b| ?(?=__|--)))(?![\d/])"
    r"|(?:ending |\[|__ ?)(?P<b>[1-4])(?![\d/])|(?P<c>first|second) (?:time|ending)",
    re.IGNORECASE,
)
_LET_RING = re.compile(r"\blet ring ?[-._]{2}(?: ?[-._])*\|?", re.IGNORECASE)
_PALM_MUTE = re.compile(r"\bP\.?M\b\.?(?: ?[-._]+)*\|?", re.IGNORECASE)

System = tuple[Staff, list[Measure]]


def read_note_remarks(staff: Staff, measures: list[Measure]) -> None:
    onsets = {measure.column + onset.column: onset for measure in measures for onset in measure.onsets}
    _read_fingers(staff.below, onsets)
    for line in staff.above + staff.below:
        for found in _PALM_MUTE.finditer(line):
            for note in (note for at in range(*found.span()) if at in onsets for note in onsets[at].notes):
                note.touch = "muted" if note.touch == "plain" else note.touch
        for found in _LET_RING.finditer(line):
            for note in (note for at in range(*found.span()) if at in onsets for note in onsets[at].notes):
                note.ring = "let ring"
        if re.fullmatch(r"[DUdu\u2191\u2193 |]+", line) and set(line) & set("Uu\u2191\u2193"):  # D alone is a chord
            for column, sign in enumerate(line):
                for note in onsets[column].notes if column in onsets and sign not in " |" else ():
                    note.attack = "down" if sign in "Dd\u2193" else "up"


def _read_fingers(lines: list[str], onsets: dict[int, Onset]) -> None:
    """Digits under a chord go from its highest string down. They are kept only where that is plain."""
    under = {column + extra: onset for column, onset in onsets.items() for extra in range(onset.end - onset.column)}
    fingers: dict[int, tuple[Onset, list[int]]] = {}
    for line in lines:
        digits = {found.start(): int(found[0].replace("T", "5")) for found in re.finditer(r"[0-4T]", line)}
        if not re.fullmatch(r"(?:LH:?)?[-0-4T |()]+", line.strip()) or _is_ruler(digits, under):
            continue
        for column, finger in digits.items():
            if column in under and finger:
                fingers.setdefault(id(under[column]), (under[column], []))[1].append(finger)
    for onset, own in fingers.values():
        fretted = [note for note in onset.notes if note.fret]
        for note, finger in zip(fretted, own, strict=True) if len(own) == len(fretted) else ():
            note.finger = finger


def _is_ruler(digits: dict[int, int], under: dict[int, Onset]) -> bool:
    """Numbers that count beats: they stand under no fret, or go 1 2 3 whatever the frets do."""
    frets = {column: max(note.fret for note in under[column].notes) for column in digits if column in under}
    if sum(bool(frets.get(column)) or not digit for column, digit in digits.items()) < 0.8 * len(digits):
        return True
    steps = list(pairwise(digits))
    rises = [(left, right) for left, right in steps if digits[right] == digits[left] + 1]
    counts = len(rises) >= 2 and all((left, right) in rises or digits[right] == 1 for left, right in steps[:64])
    return counts and not all(frets.get(right, 0) - frets.get(left, 0) == 1 for left, right in rises)


def read_bar_remarks(systems: list[System]) -> None:
    for index, (staff, measures) in enumerate(systems):
        for line in staff.above:
            for found in _ENDING.finditer(line):
                turns = found["a"] or found["b"] or ("1" if found["c"].lower() == "first" else "2")
                _bar_at(found.start() + 2, measures).endings = frozenset(map(int, re.findall(r"\d", turns)))
        for column, text in _beside(staff):
            for name, start, end in directions_in(text) if len(re.findall(r"[^\W\d]{4,}", text)) <= 4 else ():
                place = end - 1 if name.startswith(("Da", "Fine")) else start + 2
                is_at_end = is_jump(name) or name == WITH_REPEATS
                (measures[-1].bar if is_at_end else _bar_at(column + place, measures)).directions.add(name)
        _read_count(systems, index)
    bars = [measure.bar for _, measures in systems for measure in measures]
    _drop_false_endings(bars)
    _drop_aimless_jumps(bars)


def _beside(staff: Staff) -> Iterator[tuple[int, str]]:
    """Texts, each with the column where it starts."""
    yield from ((0, line[:LONGEST_TEXT]) for line in staff.above + staff.below)
    yield from ((row.start + len(row.body), row.margin) for row in staff.rows if row.margin)


def _bar_at(column: int, measures: list[Measure]) -> Bar:
    return measures[max(bisect_right(measures, column, key=lambda measure: measure.column) - 1, 0)].bar


def _read_count(systems: list[System], index: int) -> None:
    """x3 counts the repeat sign that it is nearest, or else the staff, or the section whose name it follows."""
    staff, measures = systems[index]
    is_shared = index + 1 < len(systems) and all(map(str.strip, systems[index + 1][0].before))
    texts = [(row.start + len(row.body), row.margin) for row in staff.rows]
    texts += [(0, line) for line in staff.below if not (is_shared and _SECTION.match(line))]
    is_alone = not index or not all(map(str.strip, staff.before))
    texts += [(0, line) for line in staff.before[-4:] if _SECTION.match(line) or (is_alone and line in staff.above)]
    for column, text in texts:
        found = _COUNT.search(text[:LONGEST_TEXT])
        if (
            not found
            or len(re.findall(r"[^\W\d]{3,}", text)) > 4
            or (plays := int(found[1] or found[2] or found[3] or 2)) < 2
        ):
            continue
        if closing := [measure for measure in measures if measure.bar.plays]:
            min(closing, key=lambda it: abs(it.column + it.width - column - found.start())).bar.plays = plays
            return
        last = index
        while not column and text in staff.before and _SECTION.match(text) and _goes_on(systems, last + 1):
            last += 1
        measures[0].bar.opens_repeat, systems[last][1][-1].bar.plays = True, plays
        return


def _goes_on(systems: list[System], index: int) -> bool:
    """Whether that staff is still of the section before it."""
    return index < len(systems) and not any(re.search(r"\[|[^\W\d]{4}", line) for line in systems[index][0].before)


def _drop_false_endings(bars: list[Bar]) -> None:
    """Bar numbers and positions look like endings. True ones run to a repeat sign, and the next follows it."""
    true: set[int] = set()
    for index, bar in enumerate(bars[:-1]):
        if bar.plays and (following := bars[index + 1].endings):
            for first in range(index, max(index - LONGEST_ENDING, 0), -1):
                if bars[first].opens_repeat or (first < index and bars[first].plays):
                    break
                if bars[first].endings and max(bars[first].endings) + 1 == min(following):
                    true |= {first, index + 1}
                    break
    for index, bar in enumerate(bars):
        if index not in true:
            bar.endings = frozenset()


def _drop_aimless_jumps(bars: list[Bar]) -> None:
    """Without the place to leave at, a jump would play the whole piece again."""
    named = {kind_of(name) for bar in bars for name in bar.directions}
    aims = {"", *({"Fine"} & named), *(goal for goal in ("Coda", "DoubleCoda") if {goal, f"Da{goal}"} <= named)}
    for bar in bars:
        bar.directions = {name for name in bar.directions if kind_of(name).partition("Al")[2] in aims}
