"""Reads what MusicXML's directions and bar lines say about the bars: repeats, voltas, jumps, tempo and swing.

A `sound` element states how to play. Where there is none, the printed words and signs are followed.
"""

import math
import re
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scenes.guitar.tabs.limits import check_count
from scenes.guitar.tabs.notation import Swing, dot_factor
from scenes.guitar.tabs.repeats import MAX_PASSES, direction_kind, is_part_of_jump, parse_directions
from scenes.guitar.tabs.score import Bar, TempoRamp

RIT_FACTOR, ACCEL_FACTOR = 3 / 4, 4 / 3  # on the tempo, where the change does not lead to a mark
_NOTE_TYPES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th")
NOTE_LENGTHS = {name: 8 / 2**index for index, name in enumerate(_NOTE_TYPES)}
_FORWARD_REPEAT = "ForwardRepeat"  # collected with the directions, but sets `Bar.opens_repeat`
_SOUND_SIGNS = {"segno": "Segno", "coda": "Coda", "fine": "Fine"}  # by attribute
_SOUND_DIRECTIONS = _SOUND_SIGNS | {"tocoda": "DaCoda", "dacapo": "DaCapo", "dalsegno": "DaSegno"}
_GLYPHS = {"\U0001d10b": "segno", "\ue047": "segno", "\U0001d10c": "coda", "\ue048": "coda", "\ue049": "coda"}
_RIT = re.compile(r"\b(?:rit(?:ard(?:ando)?|en(?:uto)?)?|rall(?:ent(?:ando)?)?|allarg(?:ando)?|slowing)\b")
_ACCEL = re.compile(r"\b(?:accel(?:erando)?|stringendo)\b")
_STRAIGHT = re.compile(r"(?:straight|(?:no|non|senza|end|stop)[ -]swing|swing off|even (?:8|eigh)ths)(?: \w+)?\W*")
_SWING = re.compile(  # a tempo may follow; the group matches if sixteenths are swung
    r"(?:[\w-]+,? ){0,2}(?:swing|swung|shuffle|triplet feel)(?: feel)?(?: (?:8|eigh|(16|sixteen))ths?(?: notes?)?)?"
    r"(?:\W*(?:\bq\W*)?=.*|\W*)"
)
_QUALIFIER = re.compile(  # words that may stand beside a Fine or a To Coda
    r"\b(?:(?:\d\w\w|second|third|last) (?:time|x)(?: only)?|(?:on|after) (?:the )?d\.? ?[cs]|go|rit|rall)\b"
)


class ScorePoint(NamedTuple):
    """A point in the written score: a bar's index and an offset in that bar, where infinity is its end."""

    bar: int
    offset: float


def direction_words(direction: Element) -> str:
    """A direction's text, in lower case and on one line."""
    return " ".join(" ".join(words.text or "" for words in direction.iter("words"))[:200].lower().split())


class DirectionReader:
    """Collects the directions of all parts onto the bars. Call `finish` once the bars have their lengths."""

    def __init__(self, bars: list[Bar]) -> None:
        self._bars = bars
        self._sounded: set[tuple[ScorePoint, str]] = set()  # jumps and signs that playback attributes state
        self._printed: set[tuple[ScorePoint, str]] = set()  # those read from words and symbols
        self._swing_changes: dict[int, Swing | None] = {}  # by bar
        self._ramps: dict[ScorePoint, tuple[float, dict[ScorePoint, ScorePoint]]] = {}  # factor, its part's line ends
        self._tempo_primos: list[ScorePoint] = []

    def read_barline(self, barline: Element, point: ScorePoint, volta_start: int | None) -> int | None:
        """Reads repeat signs and voltas. Takes and returns the first bar of the part's open volta, if it has one."""
        bars, index = self._bars, point.bar
        is_left = barline.get("location") == "left"
        for repeat in barline.iter("repeat"):
            if repeat.get("direction") == "backward":
                closed = bars[max(index - is_left, 0)]
                closed.play_count = int(repeat.get("times") or 2)
                closed.repeats_after_jump = repeat.get("after-jump") == "yes"
            elif (opened := index + (barline.get("location") == "right")) < len(bars):
                bars[opened].opens_repeat = True
        for ending in barline.iter("ending"):
            if ending.get("type") == "start":
                bars[index].volta_passes = _parse_passes(ending.get("number", "")) or _parse_passes(ending.text or "")
                volta_start = index
            elif volta_start is not None:
                for bar in bars[volta_start : index + 1 - is_left]:
                    bar.volta_passes = bars[volta_start].volta_passes
                volta_start = None
        self._sounded |= {(point, f"{key.title()}:{label}") for key in ("segno", "coda") if (label := barline.get(key))}
        return volta_start

    def read(self, direction: Element, point: ScorePoint, line_ends: dict[ScorePoint, ScorePoint]) -> None:
        """Reads a direction, sound or barline. By `finish`, `line_ends` maps each dashed line's start to its end."""
        words = direction_words(direction)
        self._printed |= {(point, name) for name in _printed_directions(direction, words)}
        if _STRAIGHT.fullmatch(words):
            self._swing_changes.setdefault(point.bar, None)
        elif swing := _SWING.fullmatch(words):
            self._swing_changes.setdefault(point.bar, Swing(0.25 if swing[1] else 0.5))
        is_ramp = (_RIT.search(words) or _ACCEL.search(words)) and not re.search(r"\b(?:senza|non?) ", words)
        if re.search(r"\btempo (?:primo|i|1)\b", words):
            self._tempo_primos.append(point)
        elif re.search(r"\b(?:a|in) tempo\b", words):
            self._bars[point.bar].a_tempo.append(point.offset)
        elif is_ramp and direction.find("sound[@tempo]") is None:
            self._ramps[point] = RIT_FACTOR if _RIT.search(words) else ACCEL_FACTOR, line_ends
        for metronome in direction.iter("metronome"):
            self._read_metronome(metronome, point)
        for sound in direction.iter("sound"):  # after the metronome mark, so that its tempo overrides that one
            self._read_sound(sound, point)

    def _read_metronome(self, metronome: Element, point: ScorePoint) -> None:
        """Reads a tempo mark, or the swing mark that equates two notes with a triplet."""
        if per_minute := re.search(r"[1-9]\d*(\.\d+)?", metronome.findtext("per-minute", "")):
            unit = NOTE_LENGTHS.get(metronome.findtext("beat-unit", ""), 1)
            unit *= dot_factor(len(metronome.findall("beat-unit-dot")))
            self._bars[point.bar].tempos.append((point.offset, float(per_minute[0]) * unit))
        notes = metronome.findall("metronome-note")
        if len(notes) == 4 and notes[2].find("metronome-tuplet") is not None:
            first, second = (note.findtext("metronome-type", "") for note in notes[:2])
            if first == second and first in ("eighth", "16th"):
                self._swing_changes.setdefault(point.bar, Swing(NOTE_LENGTHS[first]))

    def _read_sound(self, sound: Element, point: ScorePoint) -> None:
        bar = self._bars[point.bar]
        if tempo := float(sound.get("tempo") or 0):
            bar.tempos.append((point.offset, tempo))
        if sound.get("forward-repeat") == "yes":
            self._sounded.add((point, _FORWARD_REPEAT))
        for attribute, name in _SOUND_DIRECTIONS.items():
            if (label := sound.get(attribute, "no")) != "no":
                self._sounded.add((point, name if attribute in ("fine", "dacapo") else f"{name}:{label}"))
                if visits := _parse_passes(sound.get("time-only", "")):
                    bar.time_only[name] = visits
        for swing in sound.iter("swing"):
            first, second = (int(swing.findtext(tag) or 1) for tag in ("first", "second"))
            unit = 0.25 if swing.findtext("swing-type", "").strip() == "16th" else 0.5
            is_swung = first != second and min(first, second) > 0
            self._swing_changes[point.bar] = Swing(unit, first / (first + second)) if is_swung else None

    def finish(self) -> None:
        """Writes to the bars whatever depends on their lengths or on later directions."""
        swing = None
        for index, bar in enumerate(self._bars):
            bar.swing = swing = self._swing_changes.get(index, swing)
        first_tempo = next((tempo for bar in self._bars for _, tempo in bar.tempos), 0)
        for index, offset in self._tempo_primos:
            self._bars[index].a_tempo.append(offset)
            self._bars[index].tempos[:0] = [(offset, first_tempo)] if first_tempo else []
        bar_starts = list(accumulate((bar.length for bar in self._bars), initial=0.0))
        for start, (factor, line_ends) in self._ramps.items():
            end = line_ends.get(start)
            length = bar_starts[end.bar] + end.offset - bar_starts[start.bar] - start.offset if end else 0
            ramp = TempoRamp(start.offset, length if length > 0 else math.inf, factor=factor)
            self._bars[start.bar].ramps.append(ramp)
        for index, name in self._resolve_directions():
            if name == _FORWARD_REPEAT:
                self._bars[index].opens_repeat = True
            else:
                self._bars[index].directions.add(name)

    def _resolve_directions(self) -> list[tuple[int, str]]:
        """Reconciles the sounded and printed jumps and signs into one list of (bar, direction)."""
        # With no sounded To Coda, a sounded coda may mark where to leave or where to go, as a printed sign may.
        if not any(direction_kind(name) == "DaCoda" for _, name in self._sounded):
            codas = {(point, name) for point, name in self._sounded if direction_kind(name) == "Coda"}
            self._sounded -= codas
            self._printed |= {(point, "Coda") for point, _ in codas}
        resolved = [(self._owning_bar(point, name), name) for point, name in self._sounded]
        sounded_kinds = {(index, direction_kind(name)) for index, name in resolved}
        # Words within a bar of a sound of their kind only add the goal of its jump, such as "al Fine".
        printed_only = []
        for point, name in sorted(self._printed):
            kind, _, goal = direction_kind(name).replace("SegnoSegno", "Segno").replace("Double", "").partition("Al")
            kinds = (kind, "DaCoda") if kind == "Coda" else (kind,)
            nearest_first = (point.bar, point.bar - 1, point.bar + 1)
            nearby = [index for index in nearest_first if any((index, other) in sounded_kinds for other in kinds)]
            if not nearby:
                printed_only.append((point, name))
            elif goal:
                resolved.append((nearby[0], f"{kind}Al{goal}"))
        # Where nothing says To Coda, a coda sign that stands two or more bars before the last one means it.
        has_to_coda = any(direction_kind(name) in ("DaCoda", "DaDoubleCoda") for _, name in (*resolved, *printed_only))
        last_bars = {name: point.bar for point, name in printed_only}
        last_bars["Coda"] = max([last_bars.get("Coda", 0), *(index for index, kind in sounded_kinds if kind == "Coda")])
        for point, name in printed_only:
            if direction_kind(name) in ("Coda", "DoubleCoda") and not has_to_coda and point.bar < last_bars[name] - 1:
                resolved.append((max(point.bar - (not point.offset), 0), f"Da{name}"))
            else:
                resolved.append((self._owning_bar(point, name), name))
        return resolved

    def _owning_bar(self, point: ScorePoint, name: str) -> int:
        """The index of the bar that a direction belongs to. A target at the very end of a bar belongs to the next."""
        is_target = direction_kind(name) in ("Segno", "SegnoSegno", "Coda", "DoubleCoda", _FORWARD_REPEAT)
        is_at_end = point.offset >= self._bars[point.bar].length - 1e-6
        return min(point.bar + (is_target and is_at_end), len(self._bars) - 1)


def _parse_passes(text: str) -> frozenset[int]:
    """The numbers in a list such as "1, 2" or "1-3"."""
    passes: set[int] = set()
    for first, last in re.findall(r"(\d+)(?:\.? ?[-\u2013] ?(\d+))?", text):
        check_count(max(int(first), int(last or 0)), MAX_PASSES, "turns of a repeat")
        passes.update(range(int(first), int(last or first) + 1))
    return frozenset(passes)


def _printed_directions(direction: Element, words: str) -> list[str]:
    """The jumps and signs that a direction prints.

    A jump may stand among other words, as in "Minuet D.C.". A sign must stand alone, so "dim. al fine" is no Fine.
    """
    symbols = [element.tag for element in direction.iter() if element.tag in ("segno", "coda")]
    symbols += [element.text for element in direction.iter("symbol") if element.text in ("segno", "coda")]
    symbols += [symbol for glyph, symbol in _GLYPHS.items() if glyph in words]
    text = " ".join(words.translate(dict.fromkeys(map(ord, _GLYPHS))).split())
    if symbols and re.search(r"\b(?:to|al|dal)$", text):
        text += f" {symbols[-1]}"
    found = list(parse_directions(text))
    if jumps := [name for name, _, _ in found if is_part_of_jump(name)]:
        return jumps
    signs = [name for name, start, end in found if not re.search(r"\w", _QUALIFIER.sub("", text[:start] + text[end:]))]
    label = f":{text.count('i') or text[0]}" if re.fullmatch(r"(?:[1-9]|i{1,3})\.?", text) else ""
    return signs or [symbol.title() + label for symbol in symbols[:1]]
