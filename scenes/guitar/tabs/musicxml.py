"""Reads MusicXML's parts and measures: where the time stands, and which notes are played then."""

import math
import re
from collections import Counter
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, MAX_NOTES, check_count
from scenes.guitar.tabs.musicxml_directions import NOTE_LENGTHS, Directions, Lines, Place, words_of
from scenes.guitar.tabs.musicxml_notes import Chord, fermata_of, pitch_of, place_harmonic, played_chord, read_note
from scenes.guitar.tabs.ornaments import TRILL_STROKE, neighbours
from scenes.guitar.tabs.score import (
    GUITAR_PROGRAMS,
    STRENGTHS,
    Bar,
    Meter,
    Score,
    Track,
    Written,
    place_graces,
    quarters,
)

Staves = dict[str, list[Written]]  # the notes of each in one measure


class _Simile(NamedTuple):
    """Where signs start to repeat some bars or a beat. With neither, they stop."""

    place: Place
    staff: str  # or all
    bars: int = 0
    beat: float = 0


def read_musicxml(root: Element) -> Score:
    parts = _measures_by_part(root)
    count = max(map(len, parts.values()), default=0)
    check_count(count, MAX_BARS, "bars")
    check_count(count * len(parts) + sum(1 for _ in root.iter("note")), MAX_EVENTS, "bars and notes in all its parts")
    bars = [Bar(number + 1, (4, 4), 0) for number in range(count)]
    entries = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    directions = Directions(bars)
    tracks = [_Part(bars, directions).read(own, entries.get(key, Element(""))) for key, own in parts.items()]
    for bar in bars:
        bar.length = bar.length or quarters(bar.meter)
    directions.finish()
    credits = (it.findtext("credit-words") for it in root.iterfind("credit[credit-type='title']"))
    title = root.findtext("work/work-title") or root.findtext("movement-title") or next(credits, "")
    return Score(title or "", bars, tracks)


def _measures_by_part(root: Element) -> dict[str | None, list[Element]]:
    if root.tag == "score-partwise":
        return {part.get("id"): part.findall("measure") for part in root.iterfind("part")}
    parts: dict[str | None, list[Element]] = {}
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            parts.setdefault(part.get("id"), []).append(part)
            part.set("number", measure.get("number", ""))
    return parts


class _Part:
    """Reads one part, and adds what it says of the bars to those that all parts share."""

    def __init__(self, bars: list[Bar], directions: Directions) -> None:
        self._bars, self._directions = bars, directions
        self._lines = Lines()
        self._ending_from: int | None = None
        self._ringing: list[tuple[Place, bool]] = []  # each "let ring", and whether it is for the rest of the part
        self._similes: list[_Simile] = []
        self._voices: dict[tuple[str, str], int] = {}
        self._trilling: set[int] = set()  # voices
        self._sharps = 0
        self._beat = 0.0
        self._divisions = 1.0  # of a quarter note
        self._meter: Meter | None = None
        self._transposition = 0
        self._strength = STRENGTHS["f"]
        self._tuning: tuple[int, ...] = ()
        self._strings = 0
        self._capo = 0
        self._is_drums = False

    def read(self, measures: list[Element], entry: Element) -> Track:
        staves = [self._measure(measure, index) for index, measure in enumerate(measures)]
        self._let_ring(staves)
        self._fill_similes(staves)
        tabs = _tab_staves(staves)
        notes = [_played(own, tabs) for own in staves] + [[] for _ in self._bars[len(staves) :]]
        tuning = self._place([note for own in notes for note in own])
        name = " ".join(entry.findtext("part-name", "").split()) or "Part"
        program = int(entry.findtext("midi-instrument/midi-program") or 0) - 1
        is_guitar = program in GUITAR_PROGRAMS or bool(tuning and program < 0) or "guit" in name.lower()
        return Track(name, notes, tuning, self._capo, is_guitar, self._is_drums and not any(notes))

    def _measure(self, measure: Element, index: int) -> Staves:
        bar = self._bars[index]
        now = start = 0.0
        graces: list[Chord] = []
        steps: list[tuple[list[Chord], Chord, float]] = []  # graces, their chord, and its start
        for element in measure:
            length = float(element.findtext("duration") or 0) / self._divisions
            if element.tag == "note":
                is_grace = element.find("grace") is not None
                if element.find("chord") is None or not (graces if is_grace else steps):
                    start = now
                    if is_grace:
                        graces.append([])
                    else:
                        steps.append((graces, [], start))
                        now, graces = now + length, []
                self._is_drums |= element.find("unpitched") is not None
                if stretch := fermata_of(element):
                    bar.fermatas.append((start, length, stretch))
                key = element.findtext("staff", "1"), element.findtext("voice", "1")
                voice = self._voices.setdefault(key, len(self._voices))
                if note := read_note(
                    element, Written(start, length, strength=self._strength, voice=voice), self._sharps
                ):
                    self._follow_trill(element, note)
                    note.pitch += self._transposition
                    (graces[-1] if is_grace else steps[-1][1]).append((element, note))
            elif element.tag in ("backup", "forward"):
                steps.append((graces, [], now))
                now, graces = max(now + (length if element.tag == "forward" else -length), 0), []
            elif element.tag == "attributes":
                self._read_attributes(element, Place(index, now))
            elif element.tag in ("direction", "sound", "barline"):
                self._read_direction(element, Place(index, now))
            bar.length = max(bar.length, now)
        staves: Staves = {}
        for own, main, start in [*steps, (graces, [], now)]:
            chords = [played_chord(chord) for chord in (*own, main)]
            *small, large = ([note for _, note in chord] for chord in chords)
            if small:
                place_graces(small, large, start, is_on_beat=not index and not start)
            for element, note in (pair for chord in chords for pair in chord):
                staves.setdefault(element.findtext("staff", "1"), []).append(note)
        if self._meter:
            bar.meter, bar.beat = self._meter, self._beat
        if number := re.fullmatch(r"\d{1,6}", measure.get("number", "")):
            bar.number = int(number[0])
        elif index:  # such as X1, the rest of a bar that a repeat sign has cut
            bar.number = self._bars[index - 1].number
        return staves

    def _follow_trill(self, element: Element, note: Written) -> None:
        """Its wavy line carries it on to the later notes of its voice that the line names."""
        kinds = {line.get("type") for line in element.iterfind("notations/ornaments/wavy-line")}
        if kinds and note.voice in self._trilling and "start" not in kinds and note.length and not note.stroke:
            note.ornament, note.stroke = (0, neighbours(note.pitch, self._sharps)[1]), TRILL_STROKE
            note.vibrato = False
        if "start" in kinds and "stop" not in kinds and note.stroke and note.ornament:
            self._trilling.add(note.voice)
        elif kinds & {"start", "stop"}:
            self._trilling.discard(note.voice)

    def _read_attributes(self, attributes: Element, place: Place) -> None:
        self._divisions = float(attributes.findtext("divisions") or self._divisions)
        self._sharps = int(attributes.findtext("key/fifths") or self._sharps)
        if (time := attributes.find("time[beats]")) is not None:
            self._meter, self._beat = _meter(time)
        for style in attributes.iterfind("measure-style"):
            for sign in style.iterfind("measure-repeat"):
                back = int((sign.text or "").strip() or 1) if sign.get("type") == "start" else 0
                self._similes.append(_Simile(Place(place.bar, 0), style.get("number", ""), bars=abs(back)))
            for sign in style.iterfind("beat-repeat"):
                beat = NOTE_LENGTHS.get(sign.findtext("slash-type", "")) or 4 / (self._meter or (4, 4))[1]
                beat *= 2 - 0.5 ** len(sign.findall("slash-dot"))
                self._similes.append(_Simile(place, style.get("number", ""), beat=beat * (sign.get("type") == "start")))
        for transpose in attributes.findall("transpose")[:1]:
            octaves = int(transpose.findtext("octave-change") or 0)
            self._transposition = round(float(transpose.findtext("chromatic") or 0)) + 12 * octaves
        for details in attributes.iterfind("staff-details"):
            self._capo = int(details.findtext("capo") or self._capo)
            if strings := sorted(details.findall("staff-tuning"), key=lambda it: -int(it.get("line", "0"))):
                self._tuning = tuple(pitch_of(string, "tuning-") for string in strings)
        for clef in attributes.iterfind("clef[sign='TAB']"):
            own = (it for it in attributes.iter("staff-details") if it.get("number") in (None, clef.get("number")))
            self._strings = next((int(it.findtext("staff-lines") or 0) for it in own), 0)

    def _read_direction(self, direction: Element, place: Place) -> None:
        for mark in direction.iterfind("direction-type/dynamics/*"):
            self._strength = STRENGTHS.get(mark.tag, self._strength)
        if direction.tag == "barline":
            side = {"left": 0, "middle": place.quarters}.get(direction.get("location", ""), math.inf)
            place = Place(place.bar, side)
            self._ending_from = self._directions.read_bar_line(direction, place, self._ending_from)
        if re.search(r"\blet (?:\w+ ){0,2}ring\b|^l\. ?v\b|\blaissez vibrer", words := words_of(direction)):
            self._ringing.append((place, bool(re.search(r"throughout|sempre|\bsim\b", words))))
        self._lines.read(direction, place)
        self._directions.read(direction, place, self._lines)

    def _let_ring(self, measures: list[Staves]) -> None:
        """From the words to the end of their line, or else of their bar."""
        reached = Place(0, 0)
        for start, is_for_good in sorted(self._ringing):
            stop = self._lines.stops.get(start, Place(len(measures) - 1 if is_for_good else start.bar, math.inf))
            for index in range(max(start, reached).bar, stop.bar + 1):
                for note in (note for own in measures[index].values() for note in own):
                    if start <= Place(index, note.start + 1e-6) < stop:
                        note.ring = note.ring or "let ring"
            reached = max(reached, stop)

    def _fill_similes(self, measures: list[Staves]) -> None:
        """The standard has the repeated notes written out under the sign, but many programs leave rests there."""
        count = 0
        for staff in {staff for staves in measures for staff in staves}:
            signs = [sign for sign in self._similes if sign.staff in ("", staff)]
            for (start, _, back, beat), (stop, *_) in pairwise([*signs, _Simile(Place(len(measures), 0), "")]):
                for index in range(start.bar, min(stop.bar + 1, len(measures))) if back or beat else ():
                    notes = measures[index].setdefault(staff, [])
                    first = start.quarters if index == start.bar else 0
                    last = min(stop.quarters if index == stop.bar else math.inf, self._bars[index].length or math.inf)
                    if first >= last or any(first - 1e-6 < note.start < last - 1e-6 for note in notes):
                        continue
                    if back:
                        notes += map(copy, measures[index - back].get(staff, []) if index >= back else [])
                    elif first or index:
                        source = index if first else index - 1
                        end = first or self._bars[source].length
                        notes += _beats_again(measures[source].get(staff, []), end, beat, first, last)
                    check_count(count := count + len(notes), 2 * MAX_NOTES, "notes under repeat signs")

    def _place(self, notes: list[Written]) -> tuple[int, ...]:
        """The tuning, if the part has strings. A note that names only its string is given its fret, if it has one."""
        fretted = [note for note in notes if note.string and note.fret >= 0]
        count = max(self._strings or STRINGS, *(note.string for note in fretted), 0)
        check_count(count, 64, "strings")
        tuning = self._tuning or tuple(self._open_pitch(string + 1, fretted) for string in range(count))
        for note in notes:
            if note.touch == "harmonic":
                place_harmonic(note, [pitch + self._capo for pitch in tuning])
            if note.fret < 0 < note.string <= len(tuning):
                note.fret, note.overtone = note.pitch - tuning[note.string - 1] - self._capo, 0
            if note.fret < 0 or not note.string:
                note.string, note.fret, note.overtone = 0, 0, 0
        return tuning if self._tuning or self._strings or any(note.string for note in notes) else ()

    def _open_pitch(self, string: int, fretted: list[Written]) -> int:
        """Where no tuning is stated the notes imply it, though maybe an octave high."""
        usual = STANDARD_TUNING[min(string, STRINGS) - 1]
        own = (note for note in fretted if note.string == string and note.touch != "harmonic")
        implied = Counter(note.pitch - note.fret - self._capo for note in own)
        return usual + (implied.most_common(1)[0][0] - usual + 6) % 12 - 6 if implied else usual


def _meter(time: Element) -> tuple[Meter, float]:
    """With its beat, if it is a sum such as 3+2/8 or 3/8+2/4. That is counted in its shortest note."""
    units = [int(unit.text or "") for unit in time.iterfind("beat-type")] or [4]
    unit = math.lcm(*units)
    sums = ((beats.text or "").split("+") for beats in time.iterfind("beats"))
    groups = [int(count) * unit // own for counts, own in zip(sums, units, strict=False) for count in counts]
    return (sum(groups), unit), 4 / unit if len(groups) > 1 and any(group % 3 for group in groups) else 0


def _beats_again(notes: list[Written], end: float, beat: float, first: float, last: float) -> list[Written]:
    """The notes of the beat before `end`, over and over from `first` to `last`."""
    pattern = [note for note in notes if end - beat - 1e-6 < note.start < end - 1e-6]
    count = round((last - first) / beat) if math.isfinite(last) else 0
    check_count(count * max(len(pattern), 1), MAX_NOTES, "notes")
    return [replace(it, start=it.start - end + first + beat * (at + 1)) for at in range(count) for it in pattern]


def _tab_staves(measures: list[Staves]) -> set[str]:
    """The staff that gives the most frets, if most of its notes have them. Any other shows the same music."""
    fretted: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for staves in measures:
        for staff, notes in staves.items():
            fretted[staff] += sum(bool(note.string) and note.fret >= 0 for note in notes)
            total[staff] += len(notes)
    return {staff for staff, count in fretted.most_common(1) if count * 2 > total[staff]}


def _played(staves: Staves, tabs: set[str]) -> list[Written]:
    """Finger marks usually stand on the notation, so the tab takes them from there."""
    notes = [note for own in staves.values() for note in own]
    if not tabs:
        return notes
    fingers = {(round(note.start, 6), note.pitch % 12): note.finger for note in notes if note.finger}
    played = [note for staff in tabs for note in staves.get(staff, [])]
    alike = Counter((round(note.start, 6), note.pitch % 12) for note in played if note.fret)
    for note in played:
        if alike[key := (round(note.start, 6), note.pitch % 12)] == 1:
            note.finger = note.finger or fingers.get(key, 0)
    return played
