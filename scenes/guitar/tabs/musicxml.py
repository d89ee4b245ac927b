"""Reads the parts, measures and notes of MusicXML, partwise or timewise. See also `musicxml_directions`."""

import math
import re
from collections import Counter
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from scenes.guitar.neck import STANDARD_TUNING, STRINGS
from scenes.guitar.piece import Attack
from scenes.guitar.tabs import notation
from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, MAX_NOTES, check_count
from scenes.guitar.tabs.musicxml_directions import NOTE_LENGTHS, DirectionReader, ScorePoint, direction_words
from scenes.guitar.tabs.notation import DYNAMICS, PITCH_CLASSES, TRILL_STROKE_LENGTH, BendCurve, harmonic_interval
from scenes.guitar.tabs.score import Bar, Meter, TabNote, TabScore, TabTrack, meter_length, place_grace_notes

_NO_FRET = -1  # a note's fret until the tuning is known, if the file gives none
_AT_TOUCHING_PITCH = -1  # the `harmonic_shift` of a harmonic written where it is touched, until its string is known
_STRUMS: dict[tuple[str, str | None], Attack] = {  # by tag and direction; an arpeggio rising in pitch is a downstroke
    ("down-bow", None): "down",
    ("up-bow", None): "up",
    ("arpeggiate", None): "down",
    ("arpeggiate", "up"): "down",
    ("arpeggiate", "down"): "up",
}
_ORNAMENTS = {
    "trill-mark": (0, 1),
    "shake": (0, 1),
    "inverted-mordent": notation.UPPER_MORDENT,
    "mordent": notation.LOWER_MORDENT,
    "turn": notation.TURN,
    "inverted-turn": notation.INVERTED_TURN,
}
_TRILL_STEPS = {"unison": 0, "half": 1, "whole": 2}
_ACCIDENTALS = {"flat-flat": -2, "flat": -1, "natural": 0, "sharp": 1, "double-sharp": 2}

_Chord = list[tuple[Element, TabNote]]
_Measure = dict[str, list[TabNote]]  # one part's notes in one bar, by staff number


class _Simile(NamedTuple):
    """The start of a measure-repeat or beat-repeat. With neither `bars_back` nor `beat_length`, it ends one."""

    point: ScorePoint
    staff: str  # empty for all staves
    bars_back: int = 0
    beat_length: float = 0


def read_musicxml(root: Element) -> TabScore:
    """Reads a score-partwise or score-timewise document. Each part becomes a track."""
    parts = _measures_by_part(root)
    bar_count, note_count = max(map(len, parts.values()), default=0), sum(1 for _ in root.iter("note"))
    check_count(bar_count, MAX_BARS, "bars")
    check_count(bar_count * len(parts) + note_count, MAX_EVENTS, "bars and notes in all its parts")
    bars = [Bar(index + 1, (4, 4), 0) for index in range(bar_count)]
    score_parts = {part.get("id"): part for part in root.iterfind("part-list/score-part")}
    directions = DirectionReader(bars)
    tracks = [_PartReader(bars, directions).read(parts[key], score_parts.get(key, Element(""))) for key in parts]
    for bar in bars:
        bar.length = bar.length or meter_length(bar.meter)
    directions.finish()
    credits = (credit.findtext("credit-words") for credit in root.iterfind("credit[credit-type='title']"))
    title = root.findtext("work/work-title") or root.findtext("movement-title") or next(credits, "")
    return TabScore(title or "", bars, tracks)


def _measures_by_part(root: Element) -> dict[str | None, list[Element]]:
    """Each part's measures, by its id. In a timewise score, the part element within a measure stands for one."""
    if root.tag == "score-partwise":
        return {part.get("id"): part.findall("measure") for part in root.iterfind("part")}
    parts: dict[str | None, list[Element]] = {}
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            parts.setdefault(part.get("id"), []).append(part)
            part.set("number", measure.get("number", ""))
    return parts


class _PartReader:
    """Reads one part, and writes its meters, lengths and fermatas to the bars that all parts share."""

    def __init__(self, bars: list[Bar], directions: DirectionReader) -> None:
        self._bars, self._directions = bars, directions
        self._open_lines: dict[tuple[str, str], ScorePoint] = {}  # dashes and brackets, by tag and number
        self._line_ends: dict[ScorePoint, ScorePoint] = {}  # by where each line starts
        self._volta_start: int | None = None
        self._let_rings: list[tuple[ScorePoint, bool]] = []  # each one's start, and whether it lasts to the part's end
        self._similes: list[_Simile] = []
        self._voices: dict[tuple[str, str], int] = {}  # indices, by staff and voice
        self._trilling_voices: set[int] = set()
        self._divisions = 1.0  # of a quarter note
        self._meter: Meter | None = None
        self._beat_length = 0.0
        self._strength = DYNAMICS["f"]
        self._tuning: tuple[int, ...] = ()
        self._key_fifths = self._transposition = self._string_count = self._capo = 0
        self._has_unpitched = False

    def read(self, elements: list[Element], score_part: Element) -> TabTrack:
        """The track for these measure elements, named by their entry in the part list."""
        measures = [self._read_measure(element, index) for index, element in enumerate(elements)]
        self._apply_let_rings(measures)
        self._fill_similes(measures)
        tab_staff = _find_tab_staff(measures)
        notes = [_played_notes(measure, tab_staff) for measure in measures] + [[] for _ in self._bars[len(measures) :]]
        tuning = self._resolve_frets([note for bar_notes in notes for note in bar_notes])
        name = " ".join(score_part.findtext("part-name", "").split()) or "Part"
        program = int(score_part.findtext("midi-instrument/midi-program") or 0) - 1
        is_guitar = program in notation.GUITAR_PROGRAMS or bool(tuning and program < 0) or "guit" in name.lower()
        return TabTrack(name, notes, tuning, self._capo, is_guitar, self._has_unpitched and not any(notes))

    def _read_measure(self, measure: Element, index: int) -> _Measure:
        """Reads a measure's elements in order. Notes, backups and forwards move a cursor through its time."""
        bar = self._bars[index]
        cursor = start = 0.0  # where the next chord starts, and where the current one does
        graces: list[_Chord] = []  # waiting for their main chord
        groups: list[tuple[list[_Chord], _Chord, float]] = []  # grace chords, their main chord, and its start
        for element in measure:
            length = float(element.findtext("duration") or 0) / self._divisions
            if element.tag == "note":
                is_grace = element.find("grace") is not None
                if element.find("chord") is None or not (graces if is_grace else groups):
                    start = cursor
                    if is_grace:
                        graces.append([])
                    else:
                        groups.append((graces, [], start))
                        cursor, graces = cursor + length, []
                if (shape := element.findtext("notations/fermata")) is not None:
                    bar.fermatas.append((start, length, _fermata_stretch(shape)))
                if note := self._read_note(element, start, length):
                    (graces[-1] if is_grace else groups[-1][1]).append((element, note))
            elif element.tag in ("backup", "forward"):
                groups.append((graces, [], cursor))
                cursor, graces = max(cursor + (length if element.tag == "forward" else -length), 0), []
            elif element.tag == "attributes":
                self._read_attributes(element, ScorePoint(index, cursor))
            elif element.tag in ("direction", "sound", "barline"):
                self._read_direction(element, ScorePoint(index, cursor))
            bar.length = max(bar.length, cursor)
        staves: _Measure = {}
        for grace_chords, main_chord, start in [*groups, (graces, [], cursor)]:
            chords = [_resolve_chord(chord) for chord in (*grace_chords, main_chord)]
            *grace_notes, main_notes = ([note for _, note in chord] for chord in chords)
            if grace_notes:
                place_grace_notes(grace_notes, main_notes, start, is_on_beat=not index and not start)
            for element, note in (pair for chord in chords for pair in chord):
                staves.setdefault(element.findtext("staff", "1"), []).append(note)
        if self._meter:
            bar.meter, bar.beat_length = self._meter, self._beat_length
        if number := re.fullmatch(r"\d{1,6}", measure.get("number", "")):
            bar.number = int(number[0])
        elif index:  # such as X1, the remainder of a bar that a repeat sign divides
            bar.number = self._bars[index - 1].number
        return staves

    def _read_note(self, element: Element, start: float, length: float) -> TabNote | None:
        """A note element at its sounding pitch, or None for a rest, a cue or an unpitched note."""
        self._has_unpitched |= element.find("unpitched") is not None
        staff_and_voice = element.findtext("staff", "1"), element.findtext("voice", "1")
        voice = self._voices.setdefault(staff_and_voice, len(self._voices))
        if (pitch := element.find("pitch")) is None or element.find("cue") is not None:
            return None
        note = TabNote(start, length, _read_pitch(pitch), strength=self._strength, voice=voice)
        _read_notations(note, element, self._key_fifths)
        # A trill's wavy line carries it on to each later note of its voice that has a piece of the line.
        wavy_types = {line.get("type") for line in element.iterfind("notations/ornaments/wavy-line")}
        continues_trill = wavy_types and "start" not in wavy_types and voice in self._trilling_voices
        if continues_trill and note.length and not note.stroke_length:
            note.ornament = (0, notation.step_intervals(note.pitch, self._key_fifths)[1])
            note.stroke_length, note.vibrato = TRILL_STROKE_LENGTH, False
        if "start" in wavy_types and "stop" not in wavy_types and note.stroke_length and note.ornament:
            self._trilling_voices.add(voice)
        elif wavy_types & {"start", "stop"}:
            self._trilling_voices.discard(voice)
        note.pitch += self._transposition
        return note

    def _read_attributes(self, attributes: Element, point: ScorePoint) -> None:
        self._divisions = float(attributes.findtext("divisions") or self._divisions)
        self._key_fifths = int(attributes.findtext("key/fifths") or self._key_fifths)
        if (time := attributes.find("time[beats]")) is not None:
            self._meter, self._beat_length = _read_time_signature(time)
        for style in attributes.iterfind("measure-style"):
            staff = style.get("number", "")
            for sign in style.iterfind("measure-repeat"):
                bars_back = int((sign.text or "").strip() or 1) if sign.get("type") == "start" else 0
                self._similes.append(_Simile(ScorePoint(point.bar, 0), staff, bars_back=abs(bars_back)))
            for sign in style.iterfind("beat-repeat"):
                beat = NOTE_LENGTHS.get(sign.findtext("slash-type", "")) or 4 / (self._meter or (4, 4))[1]
                beat *= notation.dot_factor(len(sign.findall("slash-dot")))
                self._similes.append(_Simile(point, staff, beat_length=beat if sign.get("type") == "start" else 0))
        if (transpose := attributes.find("transpose")) is not None:
            octaves = int(transpose.findtext("octave-change") or 0)
            self._transposition = round(float(transpose.findtext("chromatic") or 0)) + 12 * octaves
        for details in attributes.iterfind("staff-details"):
            self._capo = int(details.findtext("capo") or self._capo)
            if strings := sorted(details.findall("staff-tuning"), key=lambda string: -int(string.get("line", "0"))):
                self._tuning = tuple(_read_pitch(string, "tuning-") for string in strings)
        for clef in attributes.iterfind("clef[sign='TAB']"):
            numbers = None, clef.get("number")
            staves = (details for details in attributes.iter("staff-details") if details.get("number") in numbers)
            self._string_count = next((int(details.findtext("staff-lines") or 0) for details in staves), 0)

    def _read_direction(self, direction: Element, point: ScorePoint) -> None:
        """Reads what a direction, sound or barline says of this part, and passes it on for what all parts share."""
        for dynamic in direction.iterfind("direction-type/dynamics/*"):
            self._strength = DYNAMICS.get(dynamic.tag, self._strength)
        if direction.tag == "barline":
            offset = {"left": 0, "middle": point.offset}.get(direction.get("location", ""), math.inf)
            point = ScorePoint(point.bar, offset)
            self._volta_start = self._directions.read_barline(direction, point, self._volta_start)
        if re.search(r"\blet (?:\w+ ){0,2}ring\b|^l\. ?v\b|\blaissez vibrer", words := direction_words(direction)):
            self._let_rings.append((point, bool(re.search(r"throughout|sempre|\bsim\b", words))))
        for line in (*direction.iter("dashes"), *direction.iter("bracket")):
            key = line.tag, line.get("number", "1")
            if line.get("type") == "start":
                self._open_lines[key] = point
            elif line.get("type") == "stop" and key in self._open_lines:
                self._line_ends[self._open_lines.pop(key)] = point
        self._directions.read(direction, point, self._line_ends)

    def _apply_let_rings(self, measures: list[_Measure]) -> None:
        """Lets notes ring from each "let ring" to the end of its line, or else of its bar or of the part."""
        done = ScorePoint(0, 0)
        for start, is_throughout in sorted(self._let_rings):
            stop = self._line_ends.get(start, ScorePoint(len(measures) - 1 if is_throughout else start.bar, math.inf))
            for index in range(max(start, done).bar, stop.bar + 1):
                for note in (note for notes in measures[index].values() for note in notes):
                    if start <= ScorePoint(index, note.start + 1e-6) < stop:
                        note.ring = note.ring or "let ring"
            done = max(done, stop)

    def _fill_similes(self, measures: list[_Measure]) -> None:
        """Writes out the notes under simile signs. The standard requires them, but many programs leave rests there."""
        count = 0
        for staff in {staff for measure in measures for staff in measure}:
            signs = [sign for sign in self._similes if sign.staff in ("", staff)]
            signs.append(_Simile(ScorePoint(len(measures), 0), ""))
            for (start, _, bars_back, beat), (stop, *_) in pairwise(signs):
                for index in range(start.bar, min(stop.bar + 1, len(measures))) if bars_back or beat else ():
                    notes = measures[index].setdefault(staff, [])
                    first = start.offset if index == start.bar else 0
                    last = min(stop.offset if index == stop.bar else math.inf, self._bars[index].length or math.inf)
                    if first >= last or any(first - 1e-6 < note.start < last - 1e-6 for note in notes):
                        continue
                    if bars_back:
                        notes += map(copy, measures[index - bars_back].get(staff, []) if index >= bars_back else [])
                    elif first or index:
                        source = index if first else index - 1
                        beat_end = first or self._bars[source].length
                        notes += _repeat_beat(measures[source].get(staff, []), beat_end, beat, first, last)
                    check_count(count := count + len(notes), 2 * MAX_NOTES, "notes under repeat signs")

    def _resolve_frets(self, notes: list[TabNote]) -> tuple[int, ...]:
        """Gives each note both a string and a fret, or neither. Returns the tuning, which is empty with no strings."""
        fretted = [note for note in notes if note.string and note.fret >= 0]
        string_count = max(self._string_count or STRINGS, *(note.string for note in fretted), 0)
        check_count(string_count, 64, "strings")
        tuning = self._tuning or tuple(self._infer_open_pitch(index + 1, fretted) for index in range(string_count))
        for note in notes:
            if note.touch == "harmonic" and note.fret < 0:
                _locate_natural_harmonic(note, [pitch + self._capo for pitch in tuning])
            if note.fret < 0 < note.string <= len(tuning):
                note.fret, note.harmonic_shift = note.pitch - tuning[note.string - 1] - self._capo, 0
            if note.fret < 0 or not note.string:
                note.string, note.fret, note.harmonic_shift = 0, 0, 0
        return tuning if self._tuning or self._string_count or any(note.string for note in notes) else ()

    def _infer_open_pitch(self, string: int, fretted: list[TabNote]) -> int:
        """The pitch that most of a string's notes imply, in the standard octave, as notes may be written one higher."""
        standard = STANDARD_TUNING[min(string, STRINGS) - 1]
        on_string = (note for note in fretted if note.string == string and note.touch != "harmonic")
        implied = Counter(note.pitch - note.fret - self._capo for note in on_string)
        return standard + (implied.most_common(1)[0][0] - standard + 6) % 12 - 6 if implied else standard


def _read_time_signature(time: Element) -> tuple[Meter, float]:
    """The meter and `Bar.beat_length`. A composite such as 3+2/8 or 3/8+2/4 is counted in its shortest note."""
    units = [int(unit.text or "") for unit in time.iterfind("beat-type")] or [4]
    shortest = math.lcm(*units)
    sums = ((beats.text or "").split("+") for beats in time.iterfind("beats"))
    groups = [int(count) * shortest // unit for counts, unit in zip(sums, units, strict=False) for count in counts]
    return (sum(groups), shortest), 4 / shortest if len(groups) > 1 and any(group % 3 for group in groups) else 0


def _repeat_beat(notes: list[TabNote], end: float, beat: float, first: float, last: float) -> list[TabNote]:
    """Copies of the notes in the `beat` quarter notes before `end`, repeated from offset `first` to `last`."""
    pattern = [note for note in notes if end - beat - 1e-6 < note.start < end - 1e-6]
    count = round((last - first) / beat) if math.isfinite(last) else 0
    check_count(count * max(len(pattern), 1), MAX_NOTES, "notes")
    return [replace(note, start=note.start - end + first + beat * (i + 1)) for i in range(count) for note in pattern]


def _find_tab_staff(measures: list[_Measure]) -> str | None:
    """The staff that gives the most frets, if most of its notes have them. Any other shows the same music."""
    fretted: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for measure in measures:
        for staff, notes in measure.items():
            fretted[staff] += sum(bool(note.string) and note.fret >= 0 for note in notes)
            total[staff] += len(notes)
    return next((staff for staff, count in fretted.most_common(1) if count * 2 > total[staff]), None)


def _played_notes(measure: _Measure, tab_staff: str | None) -> list[TabNote]:
    """The notes of the tab staff, with the fingers that the notation staff marks; or with no tab staff, all notes."""
    notes = [note for staff_notes in measure.values() for note in staff_notes]
    if tab_staff is None:
        return notes
    fingers = {(round(note.start, 6), note.pitch % 12): note.finger for note in notes if note.finger}
    played = measure.get(tab_staff, [])
    counts = Counter((round(note.start, 6), note.pitch % 12) for note in played if note.fret)
    for note in played:
        if counts[key := (round(note.start, 6), note.pitch % 12)] == 1:
            note.finger = note.finger or fingers.get(key, 0)
    return played


def _read_pitch(element: Element, prefix: str = "") -> int:
    """The MIDI pitch of an element's step, alter and octave, whose tags start with `prefix`. Microtones are rounded."""
    pitch_class = PITCH_CLASSES[element.findtext(f"{prefix}step", "").strip()]
    alter = round(float(element.findtext(f"{prefix}alter") or 0))
    return 12 * (int(element.findtext(f"{prefix}octave", "")) + 1) + pitch_class + alter


def _fermata_stretch(shape: str) -> float:
    kind = "short" if re.search("angled|half", shape) else "long" if re.search("square|dot", shape) else "normal"
    return notation.FERMATA_STRETCHES[kind]


def _read_notations(note: TabNote, element: Element, key_fifths: int) -> None:
    """Fills in `note`, which already has its timing and written pitch, from the marks within its note element."""
    marks: dict[str, list[Element]] = {}
    for mark in element.iter():
        marks.setdefault(mark.tag, []).append(mark)

    def text(tag: str) -> str:
        return (marks[tag][0].text or "").strip() if tag in marks else ""

    def has_type(value: str, *tags: str) -> bool:
        return any(mark.get("type") == value for tag in tags for mark in marks.get(tag, ()))

    other_technical = text("other-technical").lower()
    note.string, note.fret = int(text("string") or 0), int(text("fret") or _NO_FRET)
    note.finger = int(text("fingering")) if text("fingering") in ("1", "2", "3", "4") else 0
    note.is_tied = has_type("stop", "tie", "tied")
    note.bend = _read_bend(marks["bend"]) if "bend" in marks else ()
    note.vibrato = ("wavy-line" in marks and "trill-mark" not in marks) or "vibrato" in other_technical
    for tag in ("down-bow", "up-bow", "arpeggiate"):
        for mark in marks.get(tag, ()):
            note.attack = _STRUMS.get((tag, mark.get("direction")), "pluck")

    note.strength += 0.1 * ("accent" in marks or "strong-accent" in marks)
    if any(head.get("parentheses") == "yes" for head in marks.get("notehead", ())):
        note.strength = min(note.strength, notation.GHOST_STRENGTH)
    note.is_staccato = "staccato" in marks
    if has_type("let-ring", "tied"):
        note.ring = "laissez vibrer"
    elif "let ring" in other_technical or any("<letring" in (child.text or "") for child in element):
        note.ring = "let ring"  # Guitar Pro exports <letring> in a processing instruction
    if "ornaments" in marks and note.length:
        if ornaments := [marks[tag][0] for tag in _ORNAMENTS if tag in marks]:
            _read_ornament(note, element, ornaments[0], key_fifths)
        if "tremolo" in marks:
            _read_tremolo(note, element, marks["tremolo"][0])

    if text("notehead") == "x":
        note.touch = "dead"
    elif "harmonic" in marks:
        note.make_harmonic(12 if "artificial" in marks else None)
    elif text("mute") == "palm" or "palm" in other_technical:
        note.touch = "muted"

    if has_type("start", "slide", "glissando"):
        note.link = "legato slide" if has_type("start", "slur") else "shift slide"
    elif has_type("start", "hammer-on", "pull-off"):
        note.link = "slur"
    if "falloff" in marks or "doit" in marks:
        note.slide_out(is_upwards="doit" in marks)


def _read_bend(bends: list[Element]) -> BendCurve:
    """The curve of a note's bend elements, each relative to the last. Programs disagree on the sign of a release."""
    levels = [0.0]  # semitones
    for bend in bends[:16]:
        alter = float(bend.findtext("bend-alter") or 0)
        if bend.find("pre-bend") is not None:  # whose sign varies too
            levels = [abs(alter)]
        elif bend.find("release") is not None:
            levels = [*(levels if any(levels) else [abs(alter)]), max(levels[-1] - abs(alter), 0)]
        else:
            levels.append(levels[-1] + alter)
    return tuple((0.8 * index / max(len(levels) - 1, 2), level) for index, level in enumerate(levels))


def _read_ornament(note: TabNote, element: Element, ornament: Element, key_fifths: int) -> None:
    """Reads a trill, mordent or turn. Unless told otherwise, it keeps to the key and a trill starts on its note."""
    steps, intervals = _ORNAMENTS[ornament.tag], notation.step_intervals(note.pitch, key_fifths)
    if (size := _TRILL_STEPS.get(ornament.get("trill-step", ""))) is not None:
        intervals = {-1: -size, 0: 0, 1: size}
    for accidental in element.iterfind("notations/ornaments/accidental-mark"):
        step = steps[1] or (-1 if accidental.get("placement") == "below" else 1)
        letter = list(PITCH_CLASSES).index(element.findtext("pitch/step", "").strip()) + step
        neighbour = list(PITCH_CLASSES.values())[letter % 7] + _ACCIDENTALS.get((accidental.text or "").strip(), 0)
        intervals[step] = (neighbour - note.pitch + 6) % 12 - 6
    if ornament.tag in ("trill-mark", "shake"):
        note.stroke_length = TRILL_STROKE_LENGTH
        steps = (1, 0) if ornament.get("start-note") == "upper" else steps
    note.ornament = tuple(intervals[step] for step in steps)


def _read_tremolo(note: TabNote, element: Element, tremolo: Element) -> None:
    """Reads a tremolo on one note or between two. Each slash halves the stroke; with none, it is as fast as a trill."""
    kind, slashes = tremolo.get("type", "single"), int((tremolo.text or "").strip() or 3)
    is_pair = kind in ("start", "stop")
    value = NOTE_LENGTHS.get(element.findtext("type", ""), note.length * (1 + is_pair))
    normal, actual = (int(element.findtext(f"time-modification/{name}-notes") or 1) for name in ("normal", "actual"))
    tuplet = min(normal / actual * 2, 1) if is_pair else normal / actual
    note.ornament = ()
    note.stroke_length = min(value, 1) * tuplet / 2 ** min(slashes, 5) if slashes else TRILL_STROKE_LENGTH
    if is_pair and note.stroke_length < note.length * 1.01:  # each is written for half the time, but spans all of it
        lag = note.stroke_length if kind == "stop" else 0
        note.delay = lag - note.length if lag else 0
        note.start, note.length = note.start + note.delay, 2 * note.length - lag
        note.stroke_length, note.alternates = 2 * note.stroke_length, True


def _resolve_chord(chord: _Chord) -> _Chord:
    """The notes of a chord that sound. One note's tremolo applies to all, and each harmonic becomes a single note.

    MusicXML may write a harmonic as up to three notes: its base (stopped), touching and sounding pitches.
    """
    if len(chord) < 2 and all(note.touch != "harmonic" for _, note in chord):
        return chord
    if lead := next((note for _, note in chord if note.stroke_length and not note.ornament), None):
        for _, note in chord:
            note.start, note.length, note.delay = lead.start, lead.length, lead.delay
            note.stroke_length, note.alternates = lead.stroke_length, lead.alternates
    roles = [_harmonic_role(element) for element, _ in chord]
    touching = [note for role, (_, note) in zip(roles, chord, strict=True) if role == "touching"][:12]
    stopped = [note for role, (_, note) in zip(roles, chord, strict=True) if role in ("base", "")]
    bases: dict[int, int] = {}  # the id of the stopped note under each touching one, by that one's id
    for note in touching:
        on_string = (other for other in stopped if other.string == note.string or not (other.string and note.string))
        below = [other for other in on_string if 2 < note.pitch - other.pitch <= 12]
        if base := min(below, key=lambda other: abs(note.pitch - other.pitch - 5), default=None):  # usually a fourth
            stopped.remove(base)
            base.make_harmonic(note.pitch - base.pitch)
            base.pitch += base.harmonic_shift
            bases[id(note)] = id(base)
    has_other_pitches, base_ids = "touching" in roles or "base" in roles, set(bases.values())
    resolved = []
    for role, (element, note) in zip(roles, chord, strict=True):
        if id(note) in bases or (role == "sounding" and has_other_pitches):
            continue
        if note.touch == "harmonic" and note.fret < 0 and id(note) not in base_ids:  # written as one note
            is_artificial = element.find("notations/technical/harmonic/artificial") is not None
            note.harmonic_shift = _AT_TOUCHING_PITCH if role == "touching" and not is_artificial else 0
            note.pitch += 12 if is_artificial and role != "sounding" else 0
        resolved.append((element, note))
    return resolved


def _harmonic_role(element: Element) -> str:
    """Which pitch of a harmonic a note shows: base, touching (also a diamond head), sounding, or "" if unstated."""
    if (harmonic := element.find("notations/technical/harmonic")) is None:
        return ""
    stated = (child.tag.removesuffix("-pitch") for child in harmonic if str(child.tag).endswith("-pitch"))
    return next(stated, "touching" if element.findtext("notehead") == "diamond" else "")


def _locate_natural_harmonic(note: TabNote, open_pitches: list[int]) -> None:
    """Finds the sounding pitch of a natural harmonic that has no fret, and its fret too if it names its string."""
    is_touching = note.harmonic_shift == _AT_TOUCHING_PITCH
    for string, open_pitch in enumerate(open_pitches, 1) if note.string or is_touching else ():
        for fret in (12, 7, 5, 19, 4, 9, 3, 16) if note.string in (0, string) else ():  # the commonest nodes first
            interval = harmonic_interval(fret)
            if note.pitch == open_pitch + (fret if is_touching else interval):
                note.pitch = open_pitch + interval
                note.fret, note.harmonic_shift = (fret, interval - fret) if note.string else (_NO_FRET, 0)
                return
