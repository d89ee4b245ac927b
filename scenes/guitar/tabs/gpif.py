"""Reads the XML of Guitar Pro 7 and later, in which bars, voices, beats and notes refer to each other by id."""

from xml.etree.ElementTree import Element

from scenes.guitar.piece import Attack
from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, check_count
from scenes.guitar.tabs.score import (
    GHOST_STRENGTH,
    GUITAR_PROGRAMS,
    STRENGTHS,
    Bar,
    Curve,
    Score,
    Track,
    Written,
    place_graces,
    quarters,
)

_VALUES = ("Long", "DoubleWhole", "Whole", "Half", "Quarter", "Eighth", "16th", "32nd", "64th", "128th", "256th")
_LENGTHS = {name: 16 / 2**index for index, name in enumerate(_VALUES)}
_TEMPO_UNITS = {"1": 0.5, "2": 1, "3": 1.5, "4": 2, "5": 3}
_SWINGS = {"Triplet8th": 0.5, "Triplet16th": 0.25}
_FINGERS = {"I": 1, "M": 2, "A": 3, "C": 4}
_STRUMS: dict[str, Attack] = {"Down": "down", "Up": "up"}
_SHIFT, _GLIDE, _OUT_DOWN, _OUT_UP = 1, 2, 4, 8  # a slide's flags
_STACCATO, _ACCENTS = 1, 4 | 8  # an accent's


def read_gpif(root: Element) -> Score:
    masters = root.findall("MasterBars/MasterBar")
    check_count(len(masters), MAX_BARS, "bars")
    bars = [_bar(master, number) for number, master in enumerate(masters, 1)]
    for mark in root.iterfind("MasterTrack/Automations/Automation[Type='Tempo']"):
        count, unit, *_ = *mark.findtext("Value", "").split(), "2"
        for bar in bars[int(mark.findtext("Bar", "0")) :][:1]:
            bar.tempos.append((float(mark.findtext("Position", "0")) * bar.length, float(count) * _TEMPO_UNITS[unit]))

    tracks = [track for element in root.iterfind("Tracks/Track") for track in _staves(element)]
    contents = _Contents(root)
    for index, (master, bar) in enumerate(zip(masters, bars, strict=True)):
        filled = 0.0
        for track, key in zip(tracks, master.findtext("Bars", "").split(), strict=True):
            notes, length = contents.bar(key, track, bar, is_first=not index)
            track.notes.append(notes)
            filled = max(filled, length)
        if not index and root.find("MasterTrack/Anacrusis") is not None:
            bar.length = filled or bar.length
            for other in bars:
                other.number -= 1
    return Score(root.findtext("Score/Title", ""), bars, tracks)


def _bar(master: Element, number: int) -> Bar:
    count, unit = map(int, master.findtext("Time", "4/4").split("/"))
    bar = Bar(number, (count, unit), quarters((count, unit)), swing=_SWINGS.get(master.findtext("TripletFeel", ""), 0))
    if (repeat := master.find("Repeat")) is not None:
        bar.opens_repeat = repeat.get("start") == "true"
        bar.plays = int(repeat.get("count", "2")) if repeat.get("end") == "true" else 0
    bar.endings = frozenset(map(int, master.findtext("AlternateEndings", "").split()))
    bar.directions = {(sign.text or "").strip() for sign in master.iterfind("Directions/*")}
    return bar


def _staves(track: Element) -> list[Track]:
    """Each has a bar of its own in every master bar."""
    kind = track.findtext("InstrumentSet/Type", "")
    program = int(track.findtext("Sounds/Sound/MIDI/Program") or track.findtext("GeneralMidi/Program") or 25)
    staves = []
    for staff in track.findall("Staves/Staff") or [track]:
        properties = _properties(staff)
        tuning = tuple(map(int, reversed(properties.get("Tuning", "").split())))
        is_drums = kind == "drumKit" or (bool(tuning) and not any(tuning))
        is_guitar = "guitar" in kind.lower() or program in GUITAR_PROGRAMS
        capo = int(properties.get("CapoFret") or 0)
        staves.append(Track(track.findtext("Name", "").strip(), [], tuning, capo, is_guitar, is_drums))
    return staves


def _properties(element: Element) -> dict[str, str]:
    """The text of each one's first child. One that is only switched on has none."""
    found = element.find("Properties")
    return {it.get("name", ""): (it[0].text or "").strip() for it in (() if found is None else found) if len(it)}


class _Contents:
    def __init__(self, root: Element) -> None:
        self._bars, self._voices, self._beats, self._notes, rhythms = (
            {element.get("id"): element for element in root.iterfind(f"{kind}s/{kind}")}
            for kind in ("Bar", "Voice", "Beat", "Note", "Rhythm")
        )
        self._lengths = {key: _length(rhythm) for key, rhythm in rhythms.items()}
        self._visits = 0

    def bar(self, key: str, track: Track, bar: Bar, is_first: bool) -> tuple[list[Written], float]:
        """Its notes, and the length of its longest voice."""
        notes: list[Written] = []
        longest = 0.0
        for voice in self._follow(self._bars[key], "Voices", self._voices):
            start, graces, is_on_beat = 0.0, [], False
            for beat in self._follow(voice, "Beats", self._beats):
                length = self._lengths[next((rhythm.get("ref") for rhythm in beat.iter("Rhythm")), None)]
                elements = [] if track.is_drums else self._follow(beat, "Notes", self._notes)
                chord = [_note(element, beat, Written(start, length), track, bar) for element in elements]
                notes += chord
                if grace := beat.findtext("GraceNotes"):
                    graces.append(chord)
                    is_on_beat = grace == "OnBeat" or (is_first and not start)
                    continue
                if graces:
                    place_graces(graces, chord, start, is_on_beat)
                start, graces = start + length, []
            place_graces(graces, [], start, is_on_beat=False)
            longest = max(longest, start)
        return notes, longest

    def _follow(self, element: Element, kind: str, by_id: dict[str | None, Element]) -> list[Element]:
        keys = element.findtext(kind, "").split()
        self._visits += len(keys)
        check_count(self._visits, MAX_EVENTS, "beats and notes in all its tracks")
        return [by_id[key] for key in keys if key != "-1"]


def _length(rhythm: Element) -> float:
    length = _LENGTHS[rhythm.findtext("NoteValue", "")]
    for dots in rhythm.iter("AugmentationDot"):
        length *= 2 - 0.5 ** int(dots.get("count", "1"))
    for tuplet in (*rhythm.iter("PrimaryTuplet"), *rhythm.iter("SecondaryTuplet")):
        length *= int(tuplet.get("den", "1")) / int(tuplet.get("num", "1"))
    return length


def _note(element: Element, beat: Element, note: Written, track: Track, bar: Bar) -> Written:
    """Fills in `note`, which has its beat's timing."""
    properties, of_beat = _properties(element), _properties(beat)
    if track.tuning and "String" in properties:
        note.string, note.fret = len(track.tuning) - int(properties["String"]), int(properties.get("Fret") or 0)
    else:
        note.pitch = int(properties.get("Midi") or 60)
    note.finger = _FINGERS.get(element.findtext("LeftFingering", ""), 0)
    note.is_tied = any(tie.get("destination") == "true" for tie in element.iter("Tie"))
    note.attack = _STRUMS.get(
        of_beat.get("Brush") or beat.findtext("Arpeggio") or of_beat.get("PickStroke", ""), "pluck"
    )
    note.vibrato = element.find("Vibrato") is not None
    note.bend = _bend(properties) if "Bended" in properties else ()

    accent = int(element.findtext("Accent") or 0)
    note.strength = STRENGTHS.get(beat.findtext("Dynamic", "").lower(), note.strength) + 0.1 * bool(accent & _ACCENTS)
    if element.find("AntiAccent") is not None:
        note.strength = min(note.strength, GHOST_STRENGTH)
    if element.find("LetRing") is not None:
        note.let_ring(bar)
    elif accent & _STACCATO:
        note.length /= 2

    if "Muted" in properties:
        note.touch = "dead"
    elif (harmonic := properties.get("HarmonicType", "NoHarmonic")) != "NoHarmonic":
        note.make_harmonic(None if harmonic == "Natural" else float(properties.get("HarmonicFret") or 12))
    elif "PalmMuted" in properties:
        note.touch = "muted"

    slide = int(properties.get("Slide") or 0)
    note.link = (
        "glide" if slide & _GLIDE else "shift" if slide & _SHIFT else "slur" if "HopoOrigin" in properties else ""
    )
    if slide & (_OUT_DOWN | _OUT_UP):
        note.slide_off(is_upwards=bool(slide & _OUT_UP))
    return note


def _bend(properties: dict[str, str]) -> Curve:
    """Offsets are hundredths of the note, and values hundredths of a tone."""
    points = [
        (float(properties.get(f"Bend{offset}", usual)) / 100, float(properties[f"Bend{value}Value"]) / 50)
        for value, offset, usual in (
            ("Origin", "OriginOffset", 0),
            ("Middle", "MiddleOffset1", 50),
            ("Middle", "MiddleOffset2", 50),
            ("Destination", "DestinationOffset", 100),
        )
        if f"Bend{value}Value" in properties
    ]
    # Of points at one offset the later counts.
    return tuple(sorted(dict(([] if "BendOriginValue" in properties else [(0.0, 0.0)]) + points).items()))
