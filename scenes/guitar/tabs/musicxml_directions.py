"""Reads what MusicXML's bar lines and directions say of the bars: repeats, jumps, tempo and swing.

A `sound` element states how to play. Where there is none, the printed words and signs are followed.
"""

import math
import re
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scenes.guitar.tabs.limits import check_count
from scenes.guitar.tabs.repeats import MAX_TURNS, WITH_REPEATS, directions_in, is_jump, kind_of
from scenes.guitar.tabs.score import Bar, Ramp, Swing

SLOWER, FASTER = 3 / 4, 4 / 3  # of the tempo, where a rit. or an accel. leads to no mark
NOTE_LENGTHS = {
    name: 8 / 2**index
    for index, name in enumerate(["breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th"])
}
_SOUNDS = {
    "segno": "Segno",
    "coda": "Coda",
    "fine": "Fine",
    "tocoda": "DaCoda",
    "dacapo": "DaCapo",
    "dalsegno": "DaSegno",
}
_GLYPHS = {"\U0001d10b": "segno", "\ue047": "segno", "\U0001d10c": "coda", "\ue048": "coda", "\ue049": "coda"}
_SLOWING = re.compile(r"\b(?:rit(?:ard(?:ando)?|en(?:uto)?)?|rall(?:ent(?:ando)?)?|allarg(?:ando)?|slowing)\b")
_QUICKENING = re.compile(r"\b(?:accel(?:erando)?|stringendo)\b")
_STRAIGHT = re.compile(r"(?:straight|(?:no|non|senza|end|stop)[ -]swing|swing off|even (?:8|eigh)ths)(?: \w+)?\W*")
_SWUNG = re.compile(  # and perhaps a tempo
    r"(?:[\w-]+,? ){0,2}(?:swing|swung|shuffle|triplet feel)(?: feel)?(?: (?:8|eigh|(16|sixteen))ths?(?: notes?)?)?"
    r"(?:\W*(?:\bq\W*)?=.*|\W*)"
)
_WHEN = re.compile(  # words that may stand beside a Fine or a To Coda
    r"\b(?:(?:\d\w\w|second|third|last) (?:time|x)(?: only)?|(?:on|after) (?:the )?d\.? ?[cs]|go|rit|rall)\b"
)


class Place(NamedTuple):
    bar: int
    quarters: float


def words_of(direction: Element) -> str:
    """In lower case, on one line."""
    return " ".join(" ".join(it.text or "" for it in direction.iter("words"))[:200].lower().split())


class Lines:
    """Finds where the dashes or the bracket after a direction's words stop, in one part."""

    def __init__(self) -> None:
        self.stops: dict[Place, Place] = {}  # by where they start
        self._open: dict[tuple[str, str], Place] = {}

    def read(self, direction: Element, place: Place) -> None:
        for line in (*direction.iter("dashes"), *direction.iter("bracket")):
            key = line.tag, line.get("number", "1")
            if line.get("type") == "start":
                self._open[key] = place
            elif line.get("type") == "stop" and key in self._open:
                self.stops[self._open.pop(key)] = place


class Directions:
    """Gathers those of all parts. `finish` puts on the bars what depends on their lengths or on each other."""

    def __init__(self, bars: list[Bar]) -> None:
        self._bars = bars
        self._sounded: set[tuple[Place, str]] = set()
        self._printed: set[tuple[Place, str]] = set()
        self._swings: dict[int, Swing | None] = {}
        self._ramps: dict[Place, tuple[float, Lines]] = {}
        self._first_tempos: list[Place] = []

    def read_bar_line(self, line: Element, place: Place, ending_from: int | None) -> int | None:
        """Takes and returns the first bar of the ending that is still open in this part."""
        bars, index = self._bars, place.bar
        is_left = line.get("location") == "left"
        for repeat in line.iter("repeat"):
            if repeat.get("direction") == "backward":
                closed = bars[max(index - is_left, 0)]
                closed.plays = int(repeat.get("times") or 2)
                closed.repeats_after_jump = repeat.get("after-jump") == "yes"
            elif (opened := index + (line.get("location") == "right")) < len(bars):
                bars[opened].opens_repeat = True
        for ending in line.iter("ending"):
            if ending.get("type") == "start":
                bars[index].endings = _turns(ending.get("number", "")) or _turns(ending.text or "")
                ending_from = index
            elif ending_from is not None:
                for bar in bars[ending_from : index + 1 - is_left]:
                    bar.endings = bars[ending_from].endings
                ending_from = None
        self._sounded |= {(place, f"{key.title()}:{line.get(key)}") for key in ("segno", "coda") if line.get(key)}
        return ending_from

    def read(self, direction: Element, place: Place, lines: Lines) -> None:
        """A direction, a sound or a bar line."""
        bar, words = self._bars[place.bar], words_of(direction)
        self._printed |= {(place, name) for name in _printed_directions(direction, words)}
        if _STRAIGHT.fullmatch(words):
            self._swings.setdefault(place.bar, None)
        elif swung := _SWUNG.fullmatch(words):
            self._swings.setdefault(place.bar, Swing(0.25 if swung[1] else 0.5))
        is_denied = re.search(r"\b(?:senza|non?) ", words)
        is_gradual = (_SLOWING.search(words) or _QUICKENING.search(words)) and not is_denied
        if re.search(r"\btempo (?:primo|i|1)\b", words):
            self._first_tempos.append(place)
        elif re.search(r"\b(?:a|in) tempo\b", words):
            bar.a_tempo.append(place.quarters)
        elif is_gradual and direction.find("sound[@tempo]") is None:
            self._ramps[place] = SLOWER if _SLOWING.search(words) else FASTER, lines
        for metronome in direction.iter("metronome"):
            self._read_metronome(metronome, place)
        for sound in direction.iter("sound"):
            self._read_sound(sound, place)

    def _read_metronome(self, metronome: Element, place: Place) -> None:
        if count := re.search(r"[1-9]\d*(\.\d+)?", metronome.findtext("per-minute", "")):
            unit = NOTE_LENGTHS.get(metronome.findtext("beat-unit", ""), 1)
            unit *= 2 - 0.5 ** len(metronome.findall("beat-unit-dot"))
            self._bars[place.bar].tempos.append((place.quarters, float(count[0]) * unit))
        notes = metronome.findall("metronome-note")
        values = [note.findtext("metronome-type") for note in notes]
        is_tuplet = [note.find("metronome-tuplet") is not None for note in notes]
        if len(notes) == 4 and values[0] == values[1] and is_tuplet[2] and values[0] in ("eighth", "16th"):
            self._swings.setdefault(place.bar, Swing(NOTE_LENGTHS[values[0]]))  # two notes = a triplet

    def _read_sound(self, sound: Element, place: Place) -> None:
        bar = self._bars[place.bar]
        if tempo := float(sound.get("tempo") or 0):  # after the metronome mark, so that it counts instead
            bar.tempos.append((place.quarters, tempo))
        if sound.get("forward-repeat") == "yes":
            self._sounded.add((place, "Open"))
        for key, name in _SOUNDS.items():
            if (label := sound.get(key, "no")) != "no":
                self._sounded.add((place, name if key in ("fine", "dacapo") else f"{name}:{label}"))
                if times := _turns(sound.get("time-only", "")):
                    bar.times[name] = times
        for swing in sound.iter("swing"):
            first, second = (int(swing.findtext(tag) or 1) for tag in ("first", "second"))
            unit = 0.25 if swing.findtext("swing-type", "").strip() == "16th" else 0.5
            is_swung = first != second and min(first, second) > 0
            self._swings[place.bar] = Swing(unit, first / (first + second)) if is_swung else None

    def finish(self) -> None:
        swing = None
        for index, bar in enumerate(self._bars):
            bar.swing = swing = self._swings.get(index, swing)
        first = next((tempo for bar in self._bars for _, tempo in bar.tempos), 0)
        for index, quarters in self._first_tempos:
            self._bars[index].a_tempo.append(quarters)
            self._bars[index].tempos[:0] = [(quarters, first)] if first else []
        starts = list(accumulate((bar.length for bar in self._bars), initial=0.0))
        for place, (factor, lines) in self._ramps.items():
            stop = lines.stops.get(place)
            length = starts[stop.bar] + stop.quarters - starts[place.bar] - place.quarters if stop else 0
            self._bars[place.bar].ramps.append(Ramp(place.quarters, length if length > 0 else math.inf, factor=factor))
        for index, name in self._jumps_and_signs():
            if name == "Open":
                self._bars[index].opens_repeat = True
            else:
                self._bars[index].directions.add(name)

    def _jumps_and_signs(self) -> list[tuple[int, str]]:
        """Words beside a sound only add where its jump leads. Of two plain coda signs, the first is left at."""
        if not any(kind_of(name) == "DaCoda" for _, name in self._sounded):  # then a coda's sound may be for either
            codas = {(place, name) for place, name in self._sounded if kind_of(name) == "Coda"}
            self._sounded -= codas
            self._printed |= {(place, "Coda") for place, _ in codas}
        sounded = [(self._bar_of(place, name), name) for place, name in self._sounded]
        known = {(index, kind_of(name)) for index, name in sounded}
        printed = []
        for place, name in sorted(self._printed):
            kind, _, goal = kind_of(name).replace("SegnoSegno", "Segno").replace("Double", "").partition("Al")
            kinds = (kind, "DaCoda") if kind == "Coda" else (kind,)
            near = [(at, it) for at in range(place.bar - 1, place.bar + 2) for it in kinds if (at, it) in known]
            if near and goal:
                sounded.append((min(near, key=lambda it: abs(it[0] - place.bar))[0], f"{kind}Al{goal}"))
            elif not near:
                printed.append((place, name))
        names = {name for _, name in (*sounded, *printed)}
        last_codas = {name: place.bar for place, name in printed}
        last_codas["Coda"] = max([last_codas.get("Coda", 0), *(at for at, kind in known if kind == "Coda")])
        is_left_anywhere = any(kind_of(name) in ("DaCoda", "DaDoubleCoda") for name in names)
        for place, name in printed:
            if kind_of(name) in ("Coda", "DoubleCoda") and not is_left_anywhere and place.bar < last_codas[name] - 1:
                sounded.append((max(place.bar - (not place.quarters), 0), f"Da{name}"))
            else:
                sounded.append((self._bar_of(place, name), name))
        return sounded

    def _bar_of(self, place: Place, name: str) -> int:
        """A sign to go to that stands at the end of a bar is the next one's."""
        is_target = kind_of(name) in ("Segno", "SegnoSegno", "Coda", "DoubleCoda", "Open")
        is_at_end = place.quarters >= self._bars[place.bar].length - 1e-6
        return min(place.bar + (is_target and is_at_end), len(self._bars) - 1)


def _turns(text: str) -> frozenset[int]:
    """From such as "1, 2" or "1-3"."""
    turns: set[int] = set()
    for first, last in re.findall(r"(\d+)(?:\.? ?[-\u2013] ?(\d+))?", text):
        check_count(max(int(first), int(last or 0)), MAX_TURNS, "turns of a repeat")
        turns.update(range(int(first), int(last or first) + 1))
    return frozenset(turns)


def _printed_directions(direction: Element, words: str) -> list[str]:
    """A jump may stand among other words, as in "Minuet D.C.", but the Fine of "dim. al fine" is no sign."""
    signs = [it.tag for it in direction.iter() if it.tag in ("segno", "coda")]
    signs += [it.text for it in direction.iter("symbol") if it.text in ("segno", "coda")]
    signs += [sign for glyph, sign in _GLYPHS.items() if glyph in words]
    text = " ".join(words.translate(dict.fromkeys(map(ord, _GLYPHS))).split())
    if signs and re.search(r"\b(?:to|al|dal)$", text):
        text += f" {signs[-1]}"
    found = list(directions_in(text))
    if jumps := [name for name, _, _ in found if is_jump(name) or name == WITH_REPEATS]:
        return jumps
    whole = [name for name, start, end in found if not re.search(r"\w", _WHEN.sub("", text[:start] + text[end:]))]
    number = f":{text.count('i') or text[0]}" if re.fullmatch(r"(?:[1-9]|i{1,3})\.?", text) else ""
    return whole or [sign.title() + number for sign in signs[:1]]
