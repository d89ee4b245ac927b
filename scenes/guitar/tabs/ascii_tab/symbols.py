"""Reads the symbols of an ASCII tab: the frets and techniques on its rows, then the annotations around each staff."""

import math
import re
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from scenes.guitar.neck import FRETS
from scenes.guitar.tabs.ascii_tab.staves import MAX_TEXT_WIDTH, AsciiChord, AsciiMeasure, AsciiStaff, System
from scenes.guitar.tabs.limits import MAX_NOTES, check_count
from scenes.guitar.tabs.notation import GHOST_STRENGTH, TRILL_STROKE_LENGTH, BendCurve
from scenes.guitar.tabs.repeats import direction_kind, is_part_of_jump, parse_directions
from scenes.guitar.tabs.score import Bar, TabNote

MAX_TYPED_FRET = 36  # a higher number, such as 57, is two frets run together
MAX_SLUR_GAP = 12  # columns between its notes
MAX_SLIDE_GAP = 4  # columns, unless the slide's sign touches its first note
MAX_VOLTA_BARS = 8
_BEND_AMOUNT = r"(?:1/2|1/4|\u00bd|\u00bc|full|\(\d\d?\)|\d\d?)"
_BEND_STEP = re.compile(rf"(pb|b|\^|r)({_BEND_AMOUNT})?")
_BEND_SEMITONES = {"1/2": 1, "\u00bd": 1, "1/4": 0.5, "\u00bc": 0.5}
_TOKEN = re.compile(
    rf"""(?P<comment> \(x\d+\) | \d\d?:(?=-) | (?!x+(?![a-z]))[a-z]{{3,}}+ )
      | (?P<open>[(<\[])? (?P<digits>\d++|x) (?:(?<=\d)\.\d(?=>))? (?P<close>[)>\]]|\*(?=-))?
        (?P<bend> (?:(?:pb|b|\^(?!-*\d)){_BEND_AMOUNT}?|r\d\d?)
                  (?:(?:[-=~]{{0,8}}r(?=\(?\d)|[br]){_BEND_AMOUNT}?){{0,8}} )?
      | (?P<link> tr | [hp^gt/\\s] )
      | (?P<vibrato> [~v]+ )
      | (?P<hold> [=_]+ )""",
    re.VERBOSE | re.IGNORECASE,
)
# The number in a repeat count. It excludes chord shapes, such as x32010 and the power chord x799.
_TIMES = r"(?!133|244|355|466|577|688|799)(\d\d?|[1-9]\d{2,3}|[1-9]0{4,20}|9{5,20})"
_REPEAT_COUNT = re.compile(rf"(?<![\w-])(?:x ?{_TIMES}|{_TIMES} ?x|(\d{{1,20}}) ?times|twice)(?![\w-])", re.IGNORECASE)
_SECTION_NAME = re.compile(r"\W*(?:intro|verse|pre|chorus|bridge|riff|solo|outro|interlude|part|main)", re.IGNORECASE)
_SECTION_START = re.compile(r"\[|[^\W\d]{4}")  # a bracket or a word before a staff
_VOLTA = re.compile(
    r"(?<![\w./])(?:(?P<numbers>[1-4](?:[.,+&] ?[1-4])*)(?:[.)\]]|(?:st|nd|rd|th)\b| ?(?=__|--)))(?![\d/])"
    r"|(?:ending |\[|__ ?)(?P<number>[1-4])(?![\d/])|(?P<word>first|second) (?:time|ending)",
    re.IGNORECASE,
)
_LET_RING = re.compile(r"\blet ring ?[-._]{2}(?: ?[-._])*\|?", re.IGNORECASE)
_PALM_MUTE = re.compile(r"\bP\.?M\b\.?(?: ?[-._]+)*\|?", re.IGNORECASE)


class _FretNumber(NamedTuple):
    """A note, and the columns of its measure that its digits fill."""

    note: TabNote
    column: int
    end: int
    is_bracketed: bool


def read_frets(measures: list[AsciiMeasure]) -> None:
    """Fills in the chords and holds of all of a part's measures. The notes are not timed yet."""
    numbers = [digits for measure in measures for cell in measure.cells for digits in re.findall(r"\d+", cell)]
    check_count(sum(math.ceil(len(digits) / 2) for digits in numbers), MAX_NOTES, "notes")
    max_fret = FRETS if _runs_frets_together(numbers) else MAX_TYPED_FRET
    readers = [_StringReader(index + 1, max_fret) for index in range(len(measures[0].cells))]
    count = 0
    for measure in measures:
        frets = [fret for reader in readers for fret in reader.read(measure)]
        check_count(count := count + len(frets), MAX_NOTES, "notes")
        measure.chords = _group_chords(frets)


def _runs_frets_together(numbers: list[str]) -> bool:
    """Whether a tab types frets with no dash between them. If so, 27 is two frets, and not one beyond the neck."""
    pairs = [int(digits) for digits in numbers if len(digits) == 2]
    is_certain = any(len(digits) > 2 for digits in numbers) or any(not 10 <= pair <= MAX_TYPED_FRET for pair in pairs)
    return is_certain or sum(pair >= 30 for pair in pairs) >= 3


class _StringReader:
    """Reads one string through successive measures, since a slur, slide or hold may cross a bar line."""

    def __init__(self, string: int, max_fret: int) -> None:
        self._string, self._max_fret = string, max_fret
        self._measure_start = 0  # the total width of earlier measures; the columns below include it
        self._last_note: TabNote | None = None
        self._last_note_end = 0
        self._link, self._link_column = "", 0  # a sign such as h or /, waiting for its second note

    def read(self, measure: AsciiMeasure) -> list[_FretNumber]:
        """This string's notes in the next measure. Appends their holds to the measure's."""
        frets: list[_FretNumber] = []
        for token in _TOKEN.finditer(measure.cells[self._string - 1]):
            column = self._measure_start + token.start()
            adjacent = self._last_note if column - self._last_note_end <= 2 else None
            if token["digits"]:
                new = self._parse_frets(token)
                self._apply_link(new[0].note, column)
                self._last_note, self._last_note_end = new[-1].note, self._measure_start + token.end()
                frets += new
            elif token["link"]:
                self._link, self._link_column = token["link"].lower(), column
                if adjacent and column == self._last_note_end and self._link in "/\\":
                    adjacent.slide_out(is_upwards=self._link == "/")
            elif adjacent and not token["comment"]:
                self._last_note_end = self._measure_start + token.end()
                adjacent.vibrato |= bool(token["vibrato"])
                if token["hold"]:
                    measure.holds.append((adjacent, token.end()))
        self._measure_start += measure.width
        return frets

    def _parse_frets(self, token: re.Match[str]) -> list[_FretNumber]:
        """The notes of a token such as 7b9, (5), <12>, x or 578."""
        frets, column = [], token.start("digits")
        is_bracketed = bool(token["open"] and token["close"])
        for digits in _split_frets(token["digits"], self._max_fret):
            note = TabNote(0, 0, string=self._string, lasts_to_next=True)
            if not digits.isdecimal():
                note.touch = "dead"
            else:
                note.fret = int(digits)
                if token["open"] == "<" or (token["close"] in ("]", "*") and note.fret in (5, 7, 12, 19)):
                    note.make_harmonic()
            if token["open"] == "(" and is_bracketed:
                note.strength = GHOST_STRENGTH
            frets.append(_FretNumber(note, column, column + len(digits), is_bracketed))
            column += len(digits)
        if token["bend"]:
            note.fret, note.bend = _parse_bend(note.fret, token["bend"].lower())
        return frets

    def _apply_link(self, note: TabNote, column: int) -> None:
        """Applies the pending legato sign (slide, slur, tap or trill) from the last note to `note`, at `column`.

        Notes too many columns apart are not joined. An `h` or `t` with no note before it is a hammer-on from nowhere.
        """
        sign, previous, self._link = self._link, self._last_note, ""
        gap = column - self._last_note_end
        if sign in ("/", "\\", "s") and previous:
            max_gap = MAX_SLUR_GAP if self._link_column == self._last_note_end else MAX_SLIDE_GAP
            direction_fits = sign == "s" or (sign == "/") == (note.fret > previous.fret)
            if gap <= 1 or (direction_fits and gap <= max_gap):
                previous.link = "legato slide"
        elif sign in ("h", "p", "^", "g", "t", "tr") and previous and gap <= MAX_SLUR_GAP:
            previous.link = "slur"
            if sign == "tr" and note.fret != previous.fret:  # the trill lasts through both notes
                previous.ornament, note.ornament = (0, note.fret - previous.fret), (0, previous.fret - note.fret)
                previous.stroke_length = note.stroke_length = TRILL_STROKE_LENGTH
        elif sign in ("h", "t") and column == self._link_column + 1 and note.fret:  # hammered or tapped from nowhere
            note.attack = "hammer"


def _split_frets(digits: str, max_fret: int) -> list[str]:
    """Splits frets that are run together so that the hand travels least: 578 is 5 7 8, and 1012 is 10 12."""
    if len(digits) == 1 or (len(digits) == 2 and 10 <= int(digits) <= max_fret):
        return [digits]

    def cost(frets: list[str]) -> int:
        high_fret_penalty = 8 * any(int(fret) >= 20 for fret in frets)
        return high_fret_penalty + sum(abs(int(first) - int(second)) for first, second in pairwise(frets))

    return min((re.findall(pattern, digits) for pattern in (r"\d", r"1\d|\d", r"1\d|2[0-4]|\d")), key=cost)


def _parse_bend(fret: int, signs: str) -> tuple[int, BendCurve]:
    """The fret that is held, and its bend, from the signs after a fret number. In 7b9r7, 9 is only a pitch."""
    steps = _BEND_STEP.findall(signs)
    if steps[0][0] == "r":  # 9r7 is fret 7, bent before it is struck
        held = int(steps[0][1])
        return (held, ((0, fret - held), (0.3, fret - held), (0.7, 0), (1, 0))) if held < fret else (fret, ())
    levels: list[float] = []  # semitones
    for sign, amount in steps:
        stated = int(amount.strip("()")) - fret if amount.strip("()").isdecimal() else -1
        default = 0 if sign == "r" else _BEND_SEMITONES.get(amount, 2)
        levels.append(stated if 0 < stated <= 6 else default)
    first = levels.pop(0) if steps[0][0] == "pb" else 0
    return fret, ((0, first), *((0.8 * step / max(len(levels), 2), level) for step, level in enumerate(levels, 1)))


def _group_chords(frets: list[_FretNumber]) -> list[AsciiChord]:
    """Groups the numbers that stand over each other. One digit may align with either of two, and gives the column."""
    groups: list[list[_FretNumber]] = []
    for fret in sorted(frets, key=lambda fret: (fret.column, -fret.end)):
        if groups and _joins_chord(fret, groups[-1]):
            groups[-1].append(fret)
        else:
            groups.append([fret])
    chords = []
    for group in groups:
        narrowest = min(group, key=lambda fret: fret.end - fret.column)
        notes = sorted((fret.note for fret in group), key=lambda note: note.string)
        chords.append(AsciiChord(narrowest.column, max(fret.end for fret in group), notes))
    return chords


def _joins_chord(fret: _FretNumber, chord: list[_FretNumber]) -> bool:
    """Whether a number stands under a chord's first one, or its opening bracket does, on a string not yet used."""
    first, is_string_free = chord[0], all(other.note.string != fret.note.string for other in chord)
    is_bracket_aligned = fret.is_bracketed and not first.is_bracketed and fret.column == first.column + 1
    return is_string_free and (fret.end <= first.end or is_bracket_aligned)


def read_note_annotations(staff: AsciiStaff, measures: list[AsciiMeasure]) -> None:
    """Applies the fingers, palm mutes, let rings and strums that are typed over or under a staff to its notes."""
    chords = {measure.column + chord.column: chord for measure in measures for chord in measure.chords}

    def notes_under(pattern: re.Pattern[str], line: str) -> list[TabNote]:
        columns = (column for match in pattern.finditer(line) for column in range(*match.span()))
        return [note for column in columns if column in chords for note in chords[column].notes]

    _read_fingers(staff.below, chords)
    for line in staff.above + staff.below:
        for note in notes_under(_PALM_MUTE, line):
            note.touch = "muted" if note.touch == "plain" else note.touch
        for note in notes_under(_LET_RING, line):
            note.ring = "let ring"
        if re.fullmatch(r"[DUdu\u2191\u2193 |]+", line) and set(line) & set("Uu\u2191\u2193"):  # D alone is a chord
            for column, sign in enumerate(line):
                for note in chords[column].notes if column in chords and sign not in " |" else ():
                    note.attack = "down" if sign in "Dd\u2193" else "up"


def _read_fingers(lines: list[str], chords: dict[int, AsciiChord]) -> None:
    """Gives the digits under a chord to its fretted notes, from the highest string, if there is one for each."""
    chord_at = {column + extra: chord for column, chord in chords.items() for extra in range(chord.end - chord.column)}
    fingerings: dict[int, tuple[AsciiChord, list[int]]] = {}  # by the chord's id
    for line in lines:
        digits = {match.start(): int(match[0].replace("T", "5")) for match in re.finditer(r"[0-4T]", line)}
        if not re.fullmatch(r"(?:LH:?)?[-0-4T |()]+", line.strip()) or _counts_beats(digits, chord_at):
            continue
        for column, finger in digits.items():
            if column in chord_at and finger:
                fingerings.setdefault(id(chord_at[column]), (chord_at[column], []))[1].append(finger)
    for chord, fingers in fingerings.values():
        fretted = [note for note in chord.notes if note.fret]
        for note, finger in zip(fretted, fingers, strict=True) if len(fingers) == len(fretted) else ():
            note.finger = finger


def _counts_beats(digits: dict[int, int], chord_at: dict[int, AsciiChord]) -> bool:
    """Whether digits, by column, are a count of beats: they stand under no fret, or go 1 2 3 whatever the frets do."""
    frets = {column: max(note.fret for note in chord_at[column].notes) for column in digits if column in chord_at}
    if sum(bool(frets.get(column)) or not digit for column, digit in digits.items()) < 0.8 * len(digits):
        return True
    steps = list(pairwise(digits))
    rises = [(left, right) for left, right in steps if digits[right] == digits[left] + 1]
    is_counting = len(rises) >= 2 and all((left, right) in rises or digits[right] == 1 for left, right in steps[:64])
    return is_counting and not all(frets.get(right, 0) - frets.get(left, 0) == 1 for left, right in rises)


def read_bar_annotations(systems: list[System]) -> None:
    """Applies the voltas, jumps and repeat counts that are typed around a part's staves to their bars."""
    for index, (staff, measures) in enumerate(systems):
        for match in (match for line in staff.above for match in _VOLTA.finditer(line)):
            passes = match["numbers"] or match["number"] or ("1" if match["word"].lower() == "first" else "2")
            _bar_at(match.start() + 2, measures).volta_passes = frozenset(map(int, re.findall(r"\d", passes)))
        for column, text in [(0, line[:MAX_TEXT_WIDTH]) for line in staff.above + staff.below] + _margins(staff):
            is_prose = len(re.findall(r"[^\W\d]{4,}", text)) > 4
            for name, start, end in () if is_prose else parse_directions(text):
                anchor = end - 1 if name.startswith(("Da", "Fine")) else start + 2  # an exit ends over its bar
                (measures[-1].bar if is_part_of_jump(name) else _bar_at(column + anchor, measures)).directions.add(name)
        _read_repeat_count(systems, index)
    bars = [measure.bar for _, measures in systems for measure in measures]
    _drop_false_voltas(bars)
    # Without the Fine or coda that it names, a jump would play the whole piece again.
    kinds = {direction_kind(name) for bar in bars for name in bar.directions}
    goals = {"", *({"Fine"} & kinds), *(goal for goal in ("Coda", "DoubleCoda") if {goal, f"Da{goal}"} <= kinds)}
    for bar in bars:
        bar.directions = {name for name in bar.directions if direction_kind(name).partition("Al")[2] in goals}


def _margins(staff: AsciiStaff) -> list[tuple[int, str]]:
    """The column and text of whatever follows each row."""
    return [(row.column + len(row.body), row.margin) for row in staff.rows if row.margin]


def _bar_at(column: int, measures: list[AsciiMeasure]) -> Bar:
    return measures[max(bisect_right(measures, column, key=lambda measure: measure.column) - 1, 0)].bar


def _read_repeat_count(systems: list[System], index: int) -> None:
    """Applies a count such as x3 to the nearest repeat sign, or else to the section that it names, or to the staff."""
    staff, measures = systems[index]
    touches_next = index + 1 < len(systems) and all(map(str.strip, systems[index + 1][0].before))
    above = staff.above if not index or not all(map(str.strip, staff.before)) else []  # else under the previous staff
    lines = [line for line in staff.below if not (touches_next and _SECTION_NAME.match(line))]
    lines += [line for line in staff.before[-4:] if _SECTION_NAME.match(line) or line in above]
    for column, text in _margins(staff) + [(0, line) for line in lines]:
        match = _REPEAT_COUNT.search(text[:MAX_TEXT_WIDTH])
        is_prose = len(re.findall(r"[^\W\d]{3,}", text)) > 4
        if not match or is_prose or (count := int(match[1] or match[2] or match[3] or 2)) < 2:
            continue
        if closing := [measure for measure in measures if measure.bar.play_count]:
            nearest = min(closing, key=lambda measure: abs(measure.column + measure.width - column - match.start()))
            nearest.bar.play_count = count
            return
        last = index
        if not column and text in staff.before and _SECTION_NAME.match(text):
            while last + 1 < len(systems) and not any(map(_SECTION_START.search, systems[last + 1][0].before)):
                last += 1
        measures[0].bar.opens_repeat, systems[last][1][-1].bar.play_count = True, count
        return


def _drop_false_voltas(bars: list[Bar]) -> None:
    """Removes the bar numbers and hand positions that look like voltas. A true pair stands around a repeat sign."""
    confirmed: set[int] = set()
    for index, bar in enumerate(bars[:-1]):
        if bar.play_count and (next_passes := bars[index + 1].volta_passes):
            for first in range(index, max(index - MAX_VOLTA_BARS, 0), -1):
                if bars[first].opens_repeat or (first < index and bars[first].play_count):
                    break
                if bars[first].volta_passes and max(bars[first].volta_passes) + 1 == min(next_passes):
                    confirmed |= {first, index + 1}
                    break
    for index, bar in enumerate(bars):
        if index not in confirmed:
            bar.volta_passes = frozenset()
