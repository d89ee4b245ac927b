"""The order in which bars are played: repeats, voltas (first and second endings), and jumps such as D.S. al Coda.

A direction is a jump or a sign, under Guitar Pro's name for it: Segno, Coda, Fine, DaCapo, DaSegnoAlCoda, or DaCoda
for "To Coda". Where a score has several of a kind, a label after a colon pairs them, as in Segno:2. A pass is one time
through a repeat, counted from 1. Bars are given by their indices in written order.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, check_count
from scenes.guitar.tabs.score import Bar

MAX_PASSES = 100
MAX_JUMPS = 64
WITH_REPEATS = "WithRepeats"  # the direction, beside a jump, to take repeats again after it
_JUMP = re.compile(r"Da(?P<sign>Capo|SegnoSegno|Segno)(?:Al(?P<goal>\w+))?(?::(?P<label>.*))?")
_DIRECTION_WORDS = re.compile(
    r"""(?<!\w)(?:
        (?<!\bon\ )(?<!\bby\ )(?<!\bfor\ )(?<!\bthe\ )(?<!\bafter\ )  # "tacet on D.S." is not a jump
        (?P<jump>d\.\ ?(?:c|s(?:\.?s)?)\b\.?|d(?:c|ss?)(?=\ al)|da\ capo|dal\ segno(?:\ segno)?)
        (?:\ ?(?P<jump_number>[1-9]|i{1,3})\b\.?)?,?
        (?:\ ?\(?(?:(?P<repeats>con|with)|senza|no|without)\ r[ie]p\w*\.?\)?,?)?
        (?:\ ?(?:e\ poi\ (?:la\ )?|(?:sin[o']?\ ?)?al(?:la)?\ )(?P<goal>fine?|(?:do(?:uble|ppia)\ )?coda))?
      | (?P<to>(?:to|al|alla|da)\ (?:the\ )?)?(?P<coda>(?:do(?:uble|ppia)\ )?coda)
      | (?P<sign>segno(?:\ segno)?|fine?)
    )(?:\ (?P<number>[1-9]|i{1,3})\b)?(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)

_DirectionIndex = dict[str, list[tuple[int, str]]]  # for each kind of direction, the (bar, label) of each occurrence


class _Jump(NamedTuple):
    """A D.C. or a D.S."""

    target: int
    goal: str  # Fine, Coda or DoubleCoda, if the jump is "al" one
    takes_repeats: bool


class _Volta(NamedTuple):
    """Bars of a repeat that are played only on some passes."""

    bars: range
    passes: frozenset[int]


@dataclass(eq=False)
class _Repeat:
    """A repeated section, including its voltas, and its state while the score is played."""

    bars: range
    pass_count: int
    voltas: list[_Volta] = field(default_factory=list)
    has_sign: bool = True  # without a closing sign, only a jump starts its next pass
    current_pass: int = 1
    is_disabled: bool = False  # by a jump, after which it is played straight through
    is_entered: bool = False  # since the last jump

    def last_pass_at(self, index: int) -> int:
        """The last pass on which one of its bars is played."""
        return next((max(volta.passes) for volta in self.voltas if index in volta.bars), self.pass_count)

    @property
    def will_repeat(self) -> bool:
        return self.has_sign and not self.is_disabled and self.current_pass < self.pass_count


def playing_order(bars: list[Bar]) -> list[int]:
    """The indices of the bars in the order that they are played."""
    max_passes = max((max([bar.play_count, *bar.volta_passes]) for bar in bars), default=0)
    check_count(max_passes, MAX_PASSES, "turns of a repeat")
    return _Navigator(bars).run()


def parse_directions(text: str) -> Iterator[tuple[str, int, int]]:
    """The directions in words such as "D.S. al Coda", each with its start and end in the text."""
    for match in _DIRECTION_WORDS.finditer(text):
        words = {group: word.lower() for group, word in match.groupdict("").items()}
        coda = "DoubleCoda" if (words["goal"] or words["coda"]).startswith("do") else "Coda"
        if words["jump"]:
            name = "Da" + ("Segno" * words["jump"].count("s") or "Capo")
            name += words["goal"] and ("AlFine" if words["goal"].startswith("fin") else f"Al{coda}")
        elif words["coda"]:
            name = f"Da{coda}" if words["to"] else coda
        else:
            name = "Segno" * words["sign"].count("segno") or "Fine"
        number = words["jump_number"] if words["jump"] else words["number"]  # a digit, or i to iii
        yield name + (number and f":{number if number.isdecimal() else len(number)}"), *match.span()
        if words["repeats"] or re.match(r",? \(?(?:con|with) r[ie]p", text[match.end() :].lower()):
            yield WITH_REPEATS, *match.span()


def direction_kind(direction: str) -> str:
    """A direction's name without its label."""
    return direction.partition(":")[0]


def is_part_of_jump(direction: str) -> bool:
    """Whether a direction is a D.C. or a D.S., or the "with repeats" that goes with one."""
    return direction == WITH_REPEATS or bool(_JUMP.fullmatch(direction))


def _bars_with_label(occurrences: list[tuple[int, str]], wanted: str) -> list[int]:
    """The bars whose sign has this label. If none has, all of them: programs often mislabel a jump or its sign."""
    return [index for index, label in occurrences if wanted and label == wanted] or [index for index, _ in occurrences]


def _find_jumps(bars: list[Bar], directions: _DirectionIndex) -> dict[int, _Jump]:
    """Each jump, by the bar that it leaves. A D.S. goes to the nearest earlier segno with its label."""
    jumps = {}
    for index, bar in enumerate(bars):
        if not (matches := [match.groups("") for name in sorted(bar.directions) if (match := _JUMP.fullmatch(name))]):
            continue
        sign, goal, label = (next(filter(None, values), "") for values in zip(*matches, strict=True))
        segnos = directions.get(sign) or directions.get(sign.replace("SegnoSegno", "Segno"), [])
        if targets := [0] if sign == "Capo" else _bars_with_label(segnos, label):
            target = max((target for target in targets if target < index), default=targets[0])
            jumps[index] = _Jump(target, goal, WITH_REPEATS in bar.directions)
            check_count(len(jumps), MAX_JUMPS, "D.C. and D.S. jumps")
    return jumps


def _find_voltas(bars: list[Bar], jumps: dict[int, _Jump]) -> list[_Volta]:
    """The voltas in order. Files mark one on its first bar or on all; it runs to the next, or to its repeat sign."""
    marked: list[_Volta] = []
    for index, bar in enumerate(bars):
        if marked and marked[-1].bars.stop == index and marked[-1].passes == bar.volta_passes:
            marked[-1] = _Volta(range(marked[-1].bars.start, index + 1), bar.volta_passes)
        elif bar.volta_passes:
            marked.append(_Volta(range(index, index + 1), bar.volta_passes))
    goes_back = {index for index, bar in enumerate(bars) if bar.play_count} | set(jumps)
    has_sign = [bool(bar.play_count or bar.opens_repeat) for bar in bars]
    voltas: list[_Volta] = []
    for volta, next_volta in zip(marked, [*marked[1:], None], strict=False):
        first, stop = volta.bars.start, volta.bars.stop
        limit = next_volta.bars.start if next_volta else len(bars)
        signs = [index for index in range(first, limit) if has_sign[index]]
        is_later_volta = 1 not in volta.passes and first - 1 in goes_back
        if next_volta and min(next_volta.passes) > min(volta.passes) and limit - 1 in goes_back:
            stop = limit
        elif signs and not is_later_volta and not bars[signs[0]].opens_repeat:  # else the sign is the next section's
            stop = max(stop, signs[0] + 1)
        if voltas and min(volta.passes) > min(voltas[-1].passes) and bars[voltas[-1].bars[-1]].play_count:
            gap_start = voltas[-1].bars.stop  # only this volta's passes get past that repeat sign
            first = first if any(has_sign[gap_start:first]) else gap_start
        opened = sum(bar.opens_repeat for bar in bars[first:stop])
        if not opened or opened < sum(bool(bar.play_count) for bar in bars[first:stop]):
            voltas.append(_Volta(range(first, stop), volta.passes))
    return voltas


def _group_voltas(voltas: list[_Volta]) -> list[list[_Volta]]:
    """The voltas of each repeat: adjacent ones with rising numbers. One that reuses a number is an outer repeat's."""
    groups: list[list[_Volta]] = []
    for volta in voltas:
        last = groups[-1][-1] if groups else None
        is_next = last and last.bars.stop == volta.bars.start and min(last.passes) < min(volta.passes)
        if is_next and not any(volta.passes & other.passes for other in groups[-1]):
            groups[-1].append(volta)
        else:
            groups.append([volta])
    return groups


def _find_repeats(bars: list[Bar], jumps: dict[int, _Jump]) -> list[_Repeat]:
    """The repeats, inner ones first. A closing sign pairs with the last open one, or else the last repeat's end."""
    voltas_from = {group[0].bars.start: group for group in _group_voltas(_find_voltas(bars, jumps))}
    repeats: list[_Repeat] = []
    opened: list[int] = []  # a stack of bars with an opening sign
    default_start = 0  # for a closing sign with no opening one
    current: _Repeat | None = None  # the repeat in whose voltas this bar lies
    for index, bar in enumerate(bars):
        is_coda = any(direction_kind(name) in ("Coda", "DoubleCoda") for name in bar.directions)
        if is_coda and any(origin < index for origin in jumps):  # else the previous bar leads into it
            default_start, opened = index, []
        if voltas := voltas_from.get(index):
            has_sign = any(bars[volta.bars[-1]].play_count for volta in voltas)
            first = index if not has_sign else opened.pop() if opened else default_start
            current = _repeat_with_voltas(bars, first, voltas, has_sign, is_nested=bool(opened))
        if bar.opens_repeat:
            opened.append(index)
        if current and index == current.bars[-1]:
            if current.has_sign or any(jump.target <= current.bars.start <= origin for origin, jump in jumps.items()):
                repeats.append(current)
            if bar.play_count and opened and current.pass_count in current.voltas[-1].passes and current.voltas[1:]:
                repeats.append(_Repeat(range(opened.pop(), index + 1), bar.play_count))  # the sign is an outer one's
            default_start, current = index + 1, None
        elif bar.play_count and not (current and any(index == volta.bars[-1] for volta in current.voltas)):
            # A repeat within a volta reaches back no further than that volta's start.
            earliest = max(volta.bars.start for volta in current.voltas if volta.bars.start <= index) if current else 0
            first = opened.pop() if opened and opened[-1] >= earliest else max(default_start, earliest)
            repeats.append(_Repeat(range(first, index + 1), bar.play_count))
            default_start = index + 1
    return repeats


def _repeat_with_voltas(bars: list[Bar], first: int, voltas: list[_Volta], has_sign: bool, is_nested: bool) -> _Repeat:
    """The repeat from bar `first` to the end of its voltas, of which the final one may be unmarked.

    Passes that the repeat sign counts, but no volta numbers, take the last volta that goes back.
    """
    span = range(first, voltas[-1].bars.stop)
    numbered = max(max(volta.passes) for volta in voltas)
    if len(voltas) == 1:
        return _Repeat(span, max(bars[span[-1]].play_count, numbered + 1), voltas, has_sign)
    counted = max(bars[volta.bars[-1]].play_count for volta in voltas[: -1 if is_nested else None])
    if bars[span[-1]].play_count and not is_nested:
        return _Repeat(span, max(counted, numbered), voltas)
    *earlier, returning, final = voltas
    if counted > numbered and final.passes == {numbered}:
        returning = _Volta(returning.bars, returning.passes | set(range(numbered, counted)))
        voltas = [*earlier, returning, _Volta(final.bars, frozenset({counted}))]
    return _Repeat(span, max(counted, numbered), voltas, has_sign)


class _Navigator:
    """Steps through the bars, following repeats and jumps.

    A jump is taken once, when its bar is reached for the last time. Repeats that have been played are then played
    straight through, with their last voltas. A jump's exit is the Fine or To Coda that it names, or else any that no
    other jump names.
    """

    def __init__(self, bars: list[Bar]) -> None:
        self._bars = bars
        self._directions: _DirectionIndex = {}
        for index, bar in enumerate(bars):
            for kind, _, label in (direction.partition(":") for direction in sorted(bar.directions)):
                self._directions.setdefault(kind, []).append((index, label))
        self._jumps = _find_jumps(bars, self._directions)
        self._repeats = _find_repeats(bars, self._jumps)
        self._closed_at = {last: list(group) for last, group in groupby(self._repeats, lambda repeat: repeat.bars[-1])}
        self._opened_at: dict[int, list[_Repeat]] = {}
        self._volta_at: dict[int, tuple[_Repeat, _Volta]] = {}
        for repeat in self._repeats:
            self._opened_at.setdefault(repeat.bars.start, []).append(repeat)
            self._volta_at |= {index: (repeat, volta) for volta in repeat.voltas for index in volta.bars}
        self._visits = [0] * len(bars)
        self._taken_jumps: set[int] = set()
        self._taken_exits: set[int] = set()
        self._exits: dict[int, int] = {}  # of the latest jump: each one's bar and target, past the last bar for Fine

    def run(self) -> list[int]:
        """The playing order. Call it once."""
        order: list[int] = []
        index = steps = 0
        while index < len(self._bars):
            check_count(steps := steps + 1, MAX_EVENTS, "bars and skipped endings, with its repeats")
            for opened in self._opened_at.get(index, ()):
                opened.is_entered = True
            repeat, volta = self._volta_at.get(index, (None, None))
            if not (repeat and volta) or repeat.current_pass in volta.passes:
                order.append(index)
                check_count(len(order), MAX_BARS, "bars, with its repeats")
                self._visits[index] += 1
                if (target := self._follow_directions(index)) is not None:
                    index = target
                    continue
            index = self._follow_repeats(index)
        return order

    def _follow_repeats(self, index: int) -> int:
        """The bar after this one: the start of a repeat that it closes, if a pass remains, or else the next."""
        for repeat in self._closed_at.get(index, ()):
            if repeat.will_repeat:
                repeat.current_pass += 1
                return repeat.bars.start
            if repeat.has_sign and not repeat.is_disabled:
                repeat.current_pass = 1
        return index + 1

    def _follow_directions(self, index: int) -> int | None:
        """The bar that this bar's jump, To Coda or Fine leads to, if one acts on this visit."""
        bar = self._bars[index]
        if not bar.directions:
            return None
        due = {kind: self._visits[index] in visits for kind, visits in bar.time_only.items()}
        if "DaCoda" in due or not self._jumps:  # with no D.C. or D.S., To Coda acts the second time through
            is_coda_due = due.get("DaCoda", self._visits[index] == 2 and bool(self._repeats))
            if is_coda_due and (coda := self._find_coda(index, "Coda", index)) is not None:
                return coda
        if due.get("Fine"):
            return len(self._bars)
        if index in self._exits and self._is_last_visit(index):
            self._taken_exits.add(index)
            return self._exits.pop(index)
        if index not in self._jumps:
            return None
        # A jump within a volta ends a pass, as a repeat sign does. If the volta has no sign, it acts on every pass.
        repeat, volta = self._volta_at.get(index, (None, None))
        ends_pass = repeat is not None and not repeat.is_disabled and repeat.current_pass < repeat.pass_count
        if (is_jump_due := due.get("DaCapo", due.get("DaSegno"))) is None:
            replaces_sign = ends_pass and volta is not None and not self._bars[volta.bars[-1]].play_count
            is_jump_due = replaces_sign or (index not in self._taken_jumps and self._is_last_visit(index))
        return self._take_jump(index, repeat if ends_pass else None) if is_jump_due else None

    def _is_last_visit(self, index: int) -> bool:
        """Whether no repeat will come back to this bar."""
        enclosing = (repeat for repeat in self._repeats if index in repeat.bars and repeat.will_repeat)
        return all(repeat.current_pass >= repeat.last_pass_at(index) for repeat in enclosing)

    def _take_jump(self, origin: int, continued: _Repeat | None) -> int:
        """Sets each repeat's pass for after a jump, and returns its target. The jump ends a pass of `continued`."""
        jump = self._jumps[origin]
        self._taken_jumps.add(origin)
        self._exits = self._find_exits(jump, origin)
        for repeat in self._repeats:
            if repeat is continued or (repeat.is_entered and not repeat.has_sign):
                repeat.current_pass = min(repeat.current_pass + 1, repeat.pass_count)
            elif repeat.has_sign and (repeat.is_entered or repeat.is_disabled):
                closing = [self._bars[span[-1]] for span in (repeat.bars, *(volta.bars for volta in repeat.voltas))]
                repeat.is_disabled = not (jump.takes_repeats or any(bar.repeats_after_jump for bar in closing))
                exit_passes = [repeat.last_pass_at(index) for index in self._exits if index in repeat.bars]
                repeat.current_pass = min(exit_passes, default=repeat.pass_count) if repeat.is_disabled else 1
            repeat.is_entered = False
        return jump.target

    def _find_exits(self, jump: _Jump, origin: int) -> dict[int, int]:
        """The bars with a Fine or To Coda that acts after this jump, each with its target."""
        named_goals = {other.goal for other in self._jumps.values()}
        exits = {}
        for goal in [jump.goal] if jump.goal else sorted({"Fine", "Coda"} - named_goals):
            kind = goal if goal == "Fine" else f"Da{goal}"
            ahead = [
                index
                for index, _ in self._directions.get(kind, [])
                if jump.target <= index and (jump.goal or index <= origin) and kind not in self._bars[index].time_only
            ]
            unused = [index for index in ahead if index not in self._taken_exits]
            for index in (unused or (ahead if jump.goal else []))[:1]:
                if (target := len(self._bars) if goal == "Fine" else self._find_coda(index, goal, origin)) is not None:
                    exits[index] = target
                elif jump.goal and index < origin:  # a coda with no sign follows the jump
                    exits[index] = origin + 1
        return exits

    def _find_coda(self, index: int, kind: str, origin: int) -> int | None:
        """The target of a bar's To Coda, if any: the first later coda with its label, preferably after `origin`."""
        for name in sorted(self._bars[index].directions, reverse=True):
            if direction_kind(name) == f"Da{kind}":
                later = [(coda, label) for coda, label in self._directions.get(kind, []) if coda > index]
                codas = _bars_with_label(later, name.partition(":")[2])
                return next((coda for coda in codas if coda > origin), codas[0] if codas else None)
        return None
