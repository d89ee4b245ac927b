"""The order in which bars are played: repeats, their endings, and jumps such as D.S. al Coda."""

import re
from collections.abc import Iterator
from itertools import islice

from scenes.guitar.tabs.limits import MAX_BARS, check_count
from scenes.guitar.tabs.score import Bar

MAX_TURNS = 100
MAX_JUMPS = 16
_JUMP = re.compile(r"Da(?P<sign>Capo|SegnoSegno|Segno)(?:Al(?P<goal>\w+))?")


def playing_order(bars: list[Bar]) -> list[int]:
    endings = _endings(bars)
    in_full: list[int] = []
    in_short: list[int] = []  # as after a jump, with no repeats and only the last endings
    for section in _sections(bars, endings):
        turns = _turns([bars[index] for index in section], {endings[index] for index in section})
        for turn in range(1, turns + 1):
            played = [index for index in section if turns == 1 or turn in (endings[index] or {turn})]
            in_full += played
            check_count(len(in_full), MAX_BARS, "bars, with its repeats")
        in_short += played
    order = list(islice(_with_jumps(bars, in_full, in_short), MAX_BARS + 1))
    check_count(len(order), MAX_BARS, "bars, with its repeats")
    return order


def _endings(bars: list[Bar]) -> list[frozenset[int]]:
    """For every bar. An ending is marked on its first, and runs to the repeat sign if it has one."""
    endings = [bar.endings for bar in bars]
    first = None
    for index, bar in enumerate(bars):
        if bar.opens_repeat:
            first, endings[index] = None, frozenset()
        elif bar.endings:
            first = index
        if bar.plays and first is not None:
            is_last = first > 0 and bars[first - 1].plays and not any(it.endings for it in bars[index + 1 : index + 2])
            if not is_last:  # else the sign closes the next strain
                endings[first : index + 1] = [endings[first]] * (index + 1 - first)
            first = None
    return endings


def _sections(bars: list[Bar], endings: list[frozenset[int]]) -> Iterator[range]:
    """Runs of bars that are played once, or repeated as one."""
    start = 0
    for after, bar in enumerate(bars, 1):
        is_cut = after == len(bars) or bars[after].opens_repeat or "Coda" in bars[after].directions
        if is_cut or ((bar.plays or endings[after - 1]) and not endings[after]):
            yield range(start, after)
            start = after


def _turns(bars: list[Bar], endings: set[frozenset[int]]) -> int:
    if not (plays := max(bar.plays for bar in bars)):
        return 1
    last = max(max(turns, default=0) for turns in endings)
    is_last_unmarked = len(endings - {frozenset()}) == 1 and bool(bars[-1].plays)
    return min(max(plays, last + is_last_unmarked, 1), MAX_TURNS)


def _with_jumps(bars: list[Bar], in_full: list[int], in_short: list[int]) -> Iterator[int]:
    """Each jump is taken once, when its bar is reached for the last time."""
    signs = {"Capo": 0} | {name: index for index, bar in reversed(list(enumerate(bars))) for name in bar.directions}
    last_places = {index: place for place, index in enumerate(in_full)}
    jumps = {
        place: jump
        for index, place in last_places.items()
        for name in sorted(bars[index].directions)
        if (jump := _JUMP.fullmatch(name)) and jump["sign"] in signs
    }
    check_count(len(jumps), MAX_JUMPS, "D.C. and D.S. jumps")
    place = 0
    while place < len(in_full):
        yield (origin := in_full[place])
        jump = jumps.pop(place, None)
        place += 1
        if not jump:
            continue
        goals = [jump["goal"]] if jump["goal"] else ["Fine", "Coda"]
        for index in (index for index in in_short if signs[jump["sign"]] <= index <= origin):
            yield index
            if "Fine" in goals and "Fine" in bars[index].directions:
                return
            if codas := [signs[goal] for goal in goals if goal in signs and f"Da{goal}" in bars[index].directions]:
                place = next((at for at, other in enumerate(in_full) if other >= codas[0]), len(in_full))
                break
