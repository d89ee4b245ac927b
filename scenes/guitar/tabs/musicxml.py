"""Reads MusicXML's parts and measures: where the time stands, and what the bar lines and directions say."""

import re
from collections import Counter
from xml.etree.ElementTree import Element

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, check_count
from scenes.guitar.tabs.musicxml_notes import pitch_of, read_note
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

_BEAT_UNITS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
_SOUNDS = {
    "segno": "Segno",
    "coda": "Coda",
    "fine": "Fine",
    "tocoda": "DaCoda",
    "dacapo": "DaCapo",
    "dalsegno": "DaSegno",
}


def read_musicxml(root: Element) -> Score:
    parts = _measures_by_part(root)
    count = max(map(len, parts.values()), default=0)
    check_count(count, MAX_BARS, "bars")
    check_count(count * len(parts) + sum(1 for _ in root.iter("note")), MAX_EVENTS, "bars and notes in all its parts")
    bars = [Bar(number + 1, (4, 4), 0) for number in range(count)]
    entries = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    tracks = [_Part(bars).read(measures, entries.get(key, Element(""))) for key, measures in parts.items()]
    for bar in bars:
        bar.length = bar.length or quarters(bar.meter)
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

    def __init__(self, bars: list[Bar]) -> None:
        self._bars = bars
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
        tabs = _tab_staves(staves)
        notes = [_played(own, tabs) for own in staves] + [[] for _ in self._bars[len(staves) :]]
        tuning = self._place([note for own in notes for note in own])
        name = " ".join(entry.findtext("part-name", "").split()) or "Part"
        program = int(entry.findtext("midi-instrument/midi-program") or 0) - 1
        is_guitar = program in GUITAR_PROGRAMS or bool(tuning and program < 0) or "guit" in name.lower()
        return Track(name, notes, tuning, self._capo, is_guitar, self._is_drums and not any(notes))

    def _measure(self, measure: Element, index: int) -> dict[str, list[Written]]:
        """The notes of each staff."""
        bar = self._bars[index]
        staves: dict[str, list[Written]] = {}
        now = start = 0.0
        graces: list[list[Written]] = []
        steps: list[tuple[list[list[Written]], list[Written], float]] = []  # graces, their chord, and its start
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
                if note := read_note(element, Written(start, length, strength=self._strength)):
                    note.pitch += self._transposition
                    (graces[-1] if is_grace else steps[-1][1]).append(note)
                    staves.setdefault(element.findtext("staff", "1"), []).append(note)
            elif element.tag in ("backup", "forward"):
                steps.append((graces, [], now))
                now, graces = max(now + (length if element.tag == "forward" else -length), 0), []
            elif element.tag == "attributes":
                self._read_attributes(element)
            elif element.tag == "barline":
                _read_bar_line(element, self._bars, index)
            if element.tag in ("direction", "sound", "barline"):
                self._read_direction(element, bar, now)
            bar.length = max(bar.length, now)
        for own, chord, start in [*steps, (graces, [], now)]:
            if own:
                place_graces(own, chord, start, is_on_beat=not index and not start)
        bar.meter = self._meter or bar.meter
        if number := re.fullmatch(r"\d{1,6}", measure.get("number", "")):
            bar.number = int(number[0])
        elif index:  # such as X1, the rest of a bar that a repeat sign has cut
            bar.number = self._bars[index - 1].number
        return staves

    def _read_attributes(self, attributes: Element) -> None:
        self._divisions = float(attributes.findtext("divisions") or self._divisions)
        if counts := attributes.findtext("time/beats"):
            self._meter = sum(map(int, counts.split("+"))), int(attributes.findtext("time/beat-type", "4"))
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

    def _read_direction(self, direction: Element, bar: Bar, now: float) -> None:
        for mark in direction.iterfind("direction-type/dynamics/*"):
            self._strength = STRENGTHS.get(mark.tag, self._strength)
        for metronome in direction.iter("metronome"):
            if count := re.search(r"[1-9]\d*(\.\d+)?", metronome.findtext("per-minute", "")):
                unit = _BEAT_UNITS.get(metronome.findtext("beat-unit", ""), 1)
                bar.tempos.append((now, float(count[0]) * unit * (2 - 0.5 ** len(metronome.findall("beat-unit-dot")))))
        for sound in direction.iter("sound"):
            if tempo := float(sound.get("tempo") or 0):  # after the metronome mark, so that it counts instead
                bar.tempos.append((now, tempo))
            bar.directions |= {name for key, name in _SOUNDS.items() if sound.get(key, "no") != "no"}

    def _place(self, notes: list[Written]) -> tuple[int, ...]:
        """The tuning, if the part has strings. A note that names only its string is given its fret, if it has one."""
        fretted = [note for note in notes if note.string and note.fret >= 0]
        count = max(self._strings or STRINGS, *(note.string for note in fretted), 0)
        check_count(count, 64, "strings")
        tuning = self._tuning or tuple(self._open_pitch(string + 1, fretted) for string in range(count))
        for note in notes:
            if note.fret < 0 < note.string <= len(tuning):
                note.fret, note.overtone = note.pitch - tuning[note.string - 1] - self._capo, 0
            if note.fret < 0 or not note.string:
                note.string, note.fret, note.overtone = 0, 0, 0
        return tuning if self._tuning or self._strings or any(note.string for note in notes) else ()

    def _open_pitch(self, string: int, fretted: list[Written]) -> int:
        """Where no tuning is stated the notes imply it, though maybe an octave high."""
        usual = STANDARD_TUNING[min(string, STRINGS) - 1]
        implied = Counter(note.pitch - note.fret - self._capo for note in fretted if note.string == string)
        return usual + (implied.most_common(1)[0][0] - usual + 6) % 12 - 6 if implied else usual


def _read_bar_line(line: Element, bars: list[Bar], index: int) -> None:
    for repeat in line.iter("repeat"):
        location = line.get("location", "right")
        if repeat.get("direction") == "backward":
            bars[max(index - (location == "left"), 0)].plays = int(repeat.get("times") or 2)
        elif (opened := index + (line.get("location") == "right")) < len(bars):
            bars[opened].opens_repeat = True
    for ending in line.iterfind("ending[@type='start']"):
        bars[index].endings = frozenset(map(int, re.findall(r"\d\d?", ending.get("number", ""))))


def _tab_staves(measures: list[dict[str, list[Written]]]) -> set[str]:
    """The staff that gives the most frets, if most of its notes have them. Any other shows the same music."""
    fretted: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for staves in measures:
        for staff, notes in staves.items():
            fretted[staff] += sum(bool(note.string) and note.fret >= 0 for note in notes)
            total[staff] += len(notes)
    return {staff for staff, count in fretted.most_common(1) if count * 2 > total[staff]}


def _played(staves: dict[str, list[Written]], tabs: set[str]) -> list[Written]:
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
