"""Reads the numbers and signs along each string, and gathers those of one column into chords."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from scenes.guitar.neck import FRETS
from scenes.guitar.tabs.limits import MAX_NOTES, check_count
from scenes.guitar.tabs.ornaments import TRILL_STROKE
from scenes.guitar.tabs.score import GHOST_STRENGTH, Curve, Written
from scenes.guitar.tabs.typed.measures import Measure, Onset

HIGHEST_TYPED_FRET = 36  # 57 is surely two frets
SLUR_REACH = 12  # columns
SLIDE_REACH = 4  # columns, unless its sign touches the note that it leaves
_AMOUNT = r"(?:1/2|1/4|\u00bd|\u00bc|full|\(\d\d?\)|\d\d?)"
_BEND_STEP = re.compile(rf"(pb|b|\^|r)({_AMOUNT})?")
_TOKEN = re.compile(
    rf"""(?P<remark> \(x\d+\) | \d\d?:(?=-) | (?!x+(?![a-z]))[a-z]{{3,}}+ )
      | (?P<open>[(<\[])? (?P<digits>\d++|x) (?:(?<=\d)\.\d(?=>))? (?P<close>[)>\]]|\*(?=-))?
        (?P<bend> (?:(?:pb|b|\^(?!-*\d)){_AMOUNT}?|r\d\d?) (?:(?:[-=~]{{0,8}}r(?=\(?\d)|[br]){_AMOUNT}?){{0,8}} )?
      | (?P<link> tr | [hp^gt/\\s] )
      | (?P<vibrato> [~v]+ )
      | (?P<hold> [=_]+ )""",
    re.VERBOSE | re.IGNORECASE,
)
_NAMED_AMOUNTS = {"1/2": 1, "\u00bd": 1, "1/4": 0.5, "\u00bc": 0.5}


@dataclass
class _Mark:
    """A note, and the columns that it fills."""

    note: Written
    column: int
    end: int
    is_bracketed: bool


def read_frets(measures: list[Measure]) -> None:
    """Fills in their onsets and holds."""
    runs = [run for measure in measures for cell in measure.cells for run in re.findall(r"\d+", cell)]
    check_count(sum(math.ceil(len(run) / 2) for run in runs), MAX_NOTES, "notes")
    highest_fret = _highest_fret(runs)
    strings = [_String(number + 1, highest_fret) for number in range(len(measures[0].cells))]
    count = 0
    for measure in measures:
        marks = [mark for string in strings for mark in string.read(measure)]
        check_count(count := count + len(marks), MAX_NOTES, "notes")
        measure.onsets = list(_chords(marks))


def _highest_fret(runs: list[str]) -> int:
    """27 is a fret beyond the neck, unless this typist runs frets together."""
    is_plain = any(len(run) > 2 or (len(run) == 2 and not 10 <= int(run) <= HIGHEST_TYPED_FRET) for run in runs)
    is_likely = sum(len(run) == 2 and int(run) >= 30 for run in runs) >= 3
    return FRETS if is_plain or is_likely else HIGHEST_TYPED_FRET


class _String:
    """Reads one string from measure to measure, since a slur, slide or hold may cross a bar line."""

    def __init__(self, number: int, highest_fret: int) -> None:
        self._number, self._highest_fret = number, highest_fret
        self._passed = 0  # columns of the measures before
        self._note: Written | None = None  # the latest
        self._note_end = 0
        self._sign, self._sign_column = "", 0  # a link that waits for its note

    def read(self, measure: Measure) -> list[_Mark]:
        marks = []
        for token in _TOKEN.finditer(measure.cells[self._number - 1]):
            column = self._passed + token.start()
            note = self._note if column - self._note_end <= 2 else None
            if token["digits"]:
                own = self._marks(token)
                self._join(own[0].note, column)
                self._note, self._note_end = own[-1].note, self._passed + token.end()
                marks += own
            elif token["link"]:
                self._sign, self._sign_column = token["link"].lower(), column
                if note and column == self._note_end and self._sign in "/\\":
                    note.slide_off(is_upwards=self._sign == "/")
            elif note and not token["remark"]:
                self._note_end = self._passed + token.end()
                note.vibrato |= bool(token["vibrato"])
                if token["hold"]:
                    measure.holds.append((note, token.end()))
        self._passed += measure.width
        return marks

    def _marks(self, token: re.Match[str]) -> list[_Mark]:
        marks, column = [], token.start("digits")
        is_bracketed = bool(token["open"] and token["close"])
        for digits in _split(token["digits"], self._highest_fret):
            note = Written(0, 0, string=self._number, lasts_to_next=True)
            if not digits.isdecimal():
                note.touch = "dead"
            else:
                note.fret = int(digits)
                if token["open"] == "<" or (token["close"] in ("]", "*") and note.fret in (5, 7, 12, 19)):
                    note.make_harmonic()
            if token["open"] == "(" and is_bracketed:
                note.strength = GHOST_STRENGTH
            marks.append(_Mark(note, column, column + len(digits), is_bracketed))
            column += len(digits)
        if token["bend"]:
            note.fret, note.bend = _bend(note.fret, token["bend"].lower())
        return marks

    def _join(self, note: Written, column: int) -> None:
        sign, before, self._sign = self._sign, self._note, ""
        gap = column - self._note_end
        if sign in ("/", "\\", "s") and before:
            is_that_way = sign == "s" or (sign == "/") == (note.fret > before.fret)
            leaves = self._sign_column == self._note_end and is_that_way and gap <= SLUR_REACH
            if gap <= 1 or leaves or (gap <= SLIDE_REACH and is_that_way):
                before.link = "glide"
        elif sign in ("h", "p", "^", "g", "t", "tr") and before and gap <= SLUR_REACH:
            before.link = "slur"
            if sign == "tr" and note.fret != before.fret:  # through the time of both
                before.ornament, note.ornament = (0, note.fret - before.fret), (0, before.fret - note.fret)
                before.stroke = note.stroke = TRILL_STROKE
        elif sign in ("h", "t") and column == self._sign_column + 1 and note.fret:
            note.attack = "hammer"


def _split(digits: str, highest_fret: int) -> list[str]:
    """Frets that were run together, divided so that the hand travels least: 578 is 5 7 8, and 1012 is 10 12."""
    if len(digits) == 1 or (len(digits) == 2 and 10 <= int(digits) <= highest_fret):
        return [digits]

    def travel(frets: list[str]) -> int:
        rarity = 8 * any(int(fret) >= 20 for fret in frets)
        return rarity + sum(abs(int(first) - int(second)) for first, second in pairwise(frets))

    return min((re.findall(fret, digits) for fret in (r"\d", r"1\d|\d", r"1\d|2[0-4]|\d")), key=travel)


def _bend(fret: int, signs: str) -> tuple[int, Curve]:
    """The fret that is held, and its curve. In 7b9r7 the 9 is only the pitch that is reached."""
    steps = _BEND_STEP.findall(signs)
    if steps[0][0] == "r":  # 9r7 is bent before it is struck
        held = int(steps[0][1])
        return (held, ((0, fret - held), (0.3, fret - held), (0.7, 0), (1, 0))) if held < fret else (fret, ())
    lifts: list[float] = []
    for sign, amount in steps:
        reached = int(amount.strip("()")) - fret if amount.strip("()").isdecimal() else -1
        usual = 0 if sign == "r" else _NAMED_AMOUNTS.get(amount, 2)
        lifts.append(reached if 0 < reached <= 6 else usual)
    first = lifts.pop(0) if steps[0][0] == "pb" else 0
    return fret, ((0, first), *((0.8 * (at + 1) / max(len(lifts), 2), lift) for at, lift in enumerate(lifts)))


def _chords(marks: list[_Mark]) -> Iterator[Onset]:
    """A single digit belongs with two digits if it stands under either, and then tells the chord's column."""
    chord: list[_Mark] = []
    for mark in sorted(marks, key=lambda mark: (mark.column, -mark.end)):
        if chord and not _is_with(mark, chord):
            yield _onset(chord)
            chord = []
        chord.append(mark)
    if chord:
        yield _onset(chord)


def _is_with(mark: _Mark, chord: list[_Mark]) -> bool:
    first = chord[0]
    if any(other.note.string == mark.note.string for other in chord):
        return False
    is_under = mark.end <= first.end
    is_bracket_aligned = mark.is_bracketed and not first.is_bracketed and mark.column == first.column + 1
    return is_under or is_bracket_aligned


def _onset(chord: list[_Mark]) -> Onset:
    narrowest = min(chord, key=lambda mark: mark.end - mark.column)
    notes = sorted((mark.note for mark in chord), key=lambda note: note.string)
    return Onset(narrowest.column, max(mark.end for mark in chord), notes)
