"""The order in which bars are played: repeats, their endings, and jumps such as D.S. al Coda.

A direction is one of Guitar Pro's names, such as Segno, DaSegnoAlCoda, or DaCoda for "To Coda". Where a score has
several of a kind, a label after a colon pairs them, as in Segno:2.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, check_count
from scenes.guitar.tabs.score import Bar

MAX_TURNS = 100
MAX_JUMPS = 64
WITH_REPEATS = "WithRepeats"  # a direction beside a jump
_JUMP = re.compile(r"Da(?P<sign>Capo|SegnoSegno|Segno)(?:Al(?P<goal>\w+))?(?::(?P<label>.*))?")
_WORDS = re.compile(
    r"""(?<!\w)(?:
        (?<!\bon\ )(?<!\bby\ )(?<!\bfor\ )(?<!\bthe\ )(?<!\bafter\ )  # as in "tacet on D.S."
        (?P<jump>d\.\ ?(?:c|s(?:\.?s)?)\b\.?|d(?:c|ss?)(?=\ al)|da\ capo|dal\ segno(?:\ segno)?)
        (?:\ ?(?P<which>[1-9]|i{1,3})\b\.?)?,?
        (?:\ ?\(?(?:(?P<repeats>con|with)|senza|no|without)\ r[ie]p\w*\.?\)?,?)?
        (?:\ ?(?:e\ poi\ (?:la\ )?|(?:sin[o']?\ ?)?al(?:la)?\ )(?P<goal>fine?|(?:do(?:uble|ppia)\ )?coda))?
      | (?P<leave>(?:to|al|alla|da)\ (?:the\ )?)?(?P<sign>(?:do(?:uble|ppia)\ )?coda)
      | (?P<mark>segno(?:\ segno)?|fine?)
    )(?:\ (?P<number>[1-9]|i{1,3})\b)?(?!\w)""",
    re.IGNORECASE | re.VERBOSE,
)


def directions_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Those that words such as "D.S. al Coda" give, each with its span in the text."""
    for found in _WORDS.finditer(text):
        words = {name: word.lower() for name, word in found.groupdict("").items()}
        coda = "DoubleCoda" if (words["goal"] or words["sign"]).startswith("do") else "Coda"
        number = words["which"] if words["jump"] else words["number"]
        if words["jump"]:
            name = "Da" + ("Segno" * words["jump"].count("s") or "Capo")
            name += words["goal"] and ("AlFine" if words["goal"].startswith("fin") else f"Al{coda}")
        elif words["sign"]:
            name = f"Da{coda}" if words["leave"] else coda
        else:
            name = "Segno" * words["mark"].count("segno") or "Fine"
        yield name + (number and f":{number if number.isdecimal() else len(number)}"), *found.span()
        if words["repeats"] or re.match(r",? \(?(?:con|with) r[ie]p", text[found.end() :].lower()):
            yield WITH_REPEATS, *found.span()


def kind_of(direction: str) -> str:
    """Without its label."""
    return direction.partition(":")[0]


def is_jump(direction: str) -> bool:
    """Whether it is a D.C. or a D.S."""
    return bool(_JUMP.fullmatch(direction))


def playing_order(bars: list[Bar]) -> list[int]:
    check_count(max((max([bar.plays, *bar.endings]) for bar in bars), default=0), MAX_TURNS, "turns of a repeat")
    return _Player(bars).play()


@dataclass(frozen=True)
class _Jump:
    target: int
    goal: str  # Fine, Coda or DoubleCoda, if it names one
    takes_repeats: bool


@dataclass(frozen=True)
class _Ending:
    bars: range
    turns: frozenset[int]


@dataclass(eq=False)
class _Repeat:
    """Bars that are played several times, each time with the endings of that turn."""

    bars: range
    turns: int
    endings: list[_Ending] = field(default_factory=list)
    has_sign: bool = True  # else only a jump leads to its next turn
    turn: int = 1
    is_spent: bool = False  # as after a jump
    is_entered: bool = False  # since the last jump

    def turns_of(self, index: int) -> frozenset[int]:
        """In which that bar of it is played."""
        return next((it.turns for it in self.endings if index in it.bars), frozenset(range(1, self.turns + 1)))

    @property
    def goes_back(self) -> bool:
        return self.has_sign and not self.is_spent and self.turn < self.turns


def _places(bars: list[Bar]) -> dict[str, list[tuple[int, str]]]:
    """The bars that have each kind of direction, with its label there."""
    places: dict[str, list[tuple[int, str]]] = {}
    for index, bar in enumerate(bars):
        for kind, _, label in (direction.partition(":") for direction in sorted(bar.directions)):
            places.setdefault(kind, []).append((index, label))
    return places


def _labelled(places: list[tuple[int, str]], label: str) -> list[int]:
    """Programs often give a jump and its sign unlike labels, so any will do if none has this one."""
    return [index for index, own in places if label and own == label] or [index for index, _ in places]


def _jumps(bars: list[Bar], places: dict[str, list[tuple[int, str]]]) -> dict[int, _Jump]:
    """By their bars. A D.S. goes to the nearest segno before it that has its label."""
    jumps = {}
    for index, bar in enumerate(bars):
        if not (found := [match for name in sorted(bar.directions) if (match := _JUMP.fullmatch(name))]):
            continue
        sign, goal, label = (next(filter(None, (it[part] for it in found)), "") for part in ("sign", "goal", "label"))
        signs = places.get(sign) or places.get(sign.replace("SegnoSegno", "Segno"), [])
        if targets := [0] if sign == "Capo" else _labelled(signs, label):
            target = max((at for at in targets if at < index), default=targets[0])
            jumps[index] = _Jump(target, goal, WITH_REPEATS in bar.directions)
            check_count(len(jumps), MAX_JUMPS, "D.C. and D.S. jumps")
    return jumps


def _endings(bars: list[Bar], jumps: dict[int, _Jump]) -> list[_Ending]:
    """An ending is marked on its first bar or on all. It runs to the next ending, or to its repeat sign."""
    marked: list[_Ending] = []
    for index, bar in enumerate(bars):
        if marked and marked[-1].bars.stop == index and marked[-1].turns == bar.endings:
            marked[-1] = _Ending(range(marked[-1].bars.start, index + 1), bar.endings)
        elif bar.endings:
            marked.append(_Ending(range(index, index + 1), bar.endings))
    endings: list[_Ending] = []
    for ending, following in zip(marked, [*marked[1:], None], strict=False):
        first, stop = ending.bars.start, ending.bars.stop
        limit = following.bars.start if following else len(bars)
        signs = [at for at in range(first, limit) if bars[at].plays or bars[at].opens_repeat]
        follows_sign = first > 0 and 1 not in ending.turns and bool(bars[first - 1].plays or first - 1 in jumps)
        if following and min(following.turns) > min(ending.turns) and (bars[limit - 1].plays or limit - 1 in jumps):
            stop = limit
        elif signs and not follows_sign and not bars[signs[0]].opens_repeat:  # else the sign is the next strain's
            stop = max(stop, signs[0] + 1)
        if endings and min(ending.turns) > min(endings[-1].turns) and bars[endings[-1].bars[-1]].plays:
            between = range(endings[-1].bars.stop, first)  # only its own turns get past the repeat sign
            first = first if any(bars[at].plays or bars[at].opens_repeat for at in between) else between.start
        inside = bars[first:stop]
        opened = sum(bar.opens_repeat for bar in inside)
        if not opened or opened < sum(bool(bar.plays) for bar in inside):
            endings.append(_Ending(range(first, stop), ending.turns))
    return endings


def _repeats(bars: list[Bar], jumps: dict[int, _Jump]) -> list[_Repeat]:
    """Inner ones first. A closing sign pairs with the latest open one, or else with the end of the last repeat."""
    groups: list[list[_Ending]] = []
    for ending in _endings(bars, jumps):
        before = groups[-1][-1] if groups else None
        is_next = before and before.bars.stop == ending.bars.start and min(before.turns) < min(ending.turns)
        if is_next and not any(ending.turns & other.turns for other in groups[-1]):  # else it is an outer repeat's
            groups[-1].append(ending)
        else:
            groups.append([ending])
    starting = {group[0].bars.start: group for group in groups}
    repeats: list[_Repeat] = []
    opened: list[int] = []
    start = 0  # for a closing sign that has no opening one
    current: _Repeat | None = None  # whose endings these bars are
    for index, bar in enumerate(bars):
        is_coda = any(kind_of(name) in ("Coda", "DoubleCoda") for name in bar.directions)
        if is_coda and any(at < index for at in jumps):  # else the bar before leads into it
            start, opened = index, []
        if group := starting.get(index):
            is_closed = any(bars[ending.bars[-1]].plays for ending in group)
            first = index if not is_closed else opened.pop() if opened else start
            current = _with_endings(bars, first, group, is_closed, is_nested=bool(opened))
        if bar.opens_repeat:
            opened.append(index)
        if current and index == current.bars[-1]:
            if current.has_sign or any(jump.target <= current.bars.start <= at for at, jump in jumps.items()):
                repeats.append(current)
            if bar.plays and opened and current.turns in current.endings[-1].turns and len(current.endings) > 1:
                repeats.append(_Repeat(range(opened.pop(), index + 1), bar.plays))
            start, current = index + 1, None
        elif bar.plays and not (current and any(index == ending.bars[-1] for ending in current.endings)):
            floor = max(it.bars.start for it in current.endings if it.bars.start <= index) if current else 0
            first = opened.pop() if opened and opened[-1] >= floor else max(start, floor)
            repeats.append(_Repeat(range(first, index + 1), bar.plays))
            start = index + 1
    return repeats


def _with_endings(bars: list[Bar], first: int, endings: list[_Ending], is_closed: bool, is_nested: bool) -> _Repeat:
    """The last ending may be left unmarked. Turns that are counted and not numbered take the last that goes back."""
    span = range(first, endings[-1].bars.stop)
    numbered = max(max(ending.turns) for ending in endings)
    if len(endings) == 1:
        return _Repeat(span, max(bars[span[-1]].plays, numbered + 1), endings, is_closed)
    plays = max(bars[ending.bars[-1]].plays for ending in endings[: -1 if is_nested else None])
    *_, before, last = endings
    if bars[span[-1]].plays and not is_nested:
        return _Repeat(span, max(plays, numbered), endings)
    if plays > numbered and last.turns == {numbered}:
        before = _Ending(before.bars, before.turns | set(range(numbered, plays)))
        endings = [*endings[:-2], before, _Ending(last.bars, frozenset({plays}))]
    return _Repeat(span, max(plays, numbered), endings, is_closed)


class _Player:
    """Reads through the bars as a player does.

    A jump is taken once, when its bar is reached for the last time. The repeats that have been played are then not
    taken again, and have their last endings. It leads on to the Fine or the To Coda that it names, or to any that no
    other jump names.
    """

    def __init__(self, bars: list[Bar]) -> None:
        self._bars = bars
        self._places = _places(bars)
        self._jumps = _jumps(bars, self._places)
        self._repeats = _repeats(bars, self._jumps)
        self._closed_at = {at: list(own) for at, own in groupby(self._repeats, lambda repeat: repeat.bars[-1])}
        self._opened_at: dict[int, list[_Repeat]] = {}
        self._endings_at: dict[int, tuple[_Repeat, _Ending]] = {}
        for repeat in self._repeats:
            self._opened_at.setdefault(repeat.bars.start, []).append(repeat)
            self._endings_at |= {at: (repeat, ending) for ending in repeat.endings for at in ending.bars}
        self._visits = [0] * len(bars)
        self._taken: set[int] = set()  # jumps
        self._left: set[int] = set()  # bars that have been left for a coda
        self._exits: dict[int, int] = {}  # where the latest jump leaves, and for which bar; past the last for Fine

    def play(self) -> list[int]:
        order: list[int] = []
        index = steps = 0
        while index < len(self._bars):
            check_count(steps := steps + 1, MAX_EVENTS, "bars and skipped endings, with its repeats")
            for repeat in self._opened_at.get(index, ()):
                repeat.is_entered = True
            repeat_and_ending = self._endings_at.get(index)
            if not repeat_and_ending or repeat_and_ending[0].turn in repeat_and_ending[1].turns:
                order.append(index)
                check_count(len(order), MAX_BARS, "bars, with its repeats")
                self._visits[index] += 1
                if (target := self._leaves_for(index)) is not None:
                    index = target
                    continue
            index = self._after(index)
        return order

    def _after(self, index: int) -> int:
        for repeat in self._closed_at.get(index, ()):
            if repeat.goes_back:
                repeat.turn += 1
                return repeat.bars.start
            if repeat.has_sign and not repeat.is_spent:
                repeat.turn = 1
        return index + 1

    def _leaves_for(self, index: int) -> int | None:
        bar = self._bars[index]
        if not bar.directions:
            return None
        times = {kind: self._visits[index] in own for kind, own in bar.times.items()}
        if "DaCoda" in times or not self._jumps:  # with no D.C. or D.S., a coda is for the second time through
            is_due = times.get("DaCoda", self._visits[index] == 2 and bool(self._repeats))
            if is_due and (coda := self._coda(index, "Coda", index)) is not None:
                return coda
        if times.get("Fine"):
            return len(self._bars)
        if index in self._exits and self._is_last_time(index):
            self._left.add(index)
            return self._exits.pop(index)
        if index not in self._jumps:
            return None
        repeat, ending = self._endings_at.get(index, (None, None))
        is_turn = repeat is not None and not repeat.is_spent and repeat.turn < repeat.turns  # it ends one, as :| does
        if (is_due_now := times.get("DaCapo", times.get("DaSegno"))) is None:
            is_each_turn = is_turn and ending is not None and not self._bars[ending.bars[-1]].plays
            is_due_now = is_each_turn or (index not in self._taken and self._is_last_time(index))
        return self._jump(index, repeat if is_turn else None) if is_due_now else None

    def _is_last_time(self, index: int) -> bool:
        around = (repeat for repeat in self._repeats if index in repeat.bars and repeat.goes_back)
        return all(repeat.turn >= max(repeat.turns_of(index)) for repeat in around)

    def _jump(self, origin: int, turning: _Repeat | None) -> int:
        jump = self._jumps[origin]
        self._taken.add(origin)
        self._exits = self._exits_of(jump, origin)
        for repeat in self._repeats:
            if repeat is turning or (repeat.is_entered and not repeat.has_sign):
                repeat.turn = min(repeat.turn + 1, repeat.turns)
            elif repeat.has_sign and (repeat.is_entered or repeat.is_spent):
                closing = [repeat.bars[-1], *(ending.bars[-1] for ending in repeat.endings)]
                repeat.is_spent = not (jump.takes_repeats or any(self._bars[at].repeats_after_jump for at in closing))
                wanted = [max(repeat.turns_of(at)) for at in self._exits if at in repeat.bars]
                repeat.turn = min(wanted, default=repeat.turns) if repeat.is_spent else 1
            repeat.is_entered = False
        return jump.target

    def _exits_of(self, jump: _Jump, origin: int) -> dict[int, int]:
        named = {other.goal for other in self._jumps.values()}
        exits = {}
        for goal in [jump.goal] if jump.goal else sorted({"Fine", "Coda"} - named):
            kind = goal if goal == "Fine" else f"Da{goal}"
            ahead = [
                at
                for at, _ in self._places.get(kind, [])
                if jump.target <= at and (jump.goal or at <= origin) and kind not in self._bars[at].times
            ]
            unused = [at for at in ahead if at not in self._left]
            for at in (unused or (ahead if jump.goal else []))[:1]:
                if (target := len(self._bars) if goal == "Fine" else self._coda(at, goal, origin)) is not None:
                    exits[at] = target
                elif jump.goal and at < origin:  # a coda with no sign follows the jump
                    exits[at] = origin + 1
        return exits

    def _coda(self, index: int, kind: str, origin: int) -> int | None:
        """Where the To Coda in that bar leads, if it has one: to the first with its label after the jump's `origin`."""
        for name in sorted(self._bars[index].directions, reverse=True):
            if kind_of(name) == f"Da{kind}":
                later = [place for place in self._places.get(kind, []) if place[0] > index]
                codas = _labelled(later, name.partition(":")[2])
                return next((at for at in codas if at > origin), codas[0] if codas else None)
        return None
