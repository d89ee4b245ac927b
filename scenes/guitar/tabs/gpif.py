"""Reads the XML of Guitar Pro 7 and later, in which bars, voices, beats and notes refer to each other by id."""

from copy import copy
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

import numpy as np

from scenes.guitar.piece import Attack
from scenes.guitar.tabs import ornaments
from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, check_count
from scenes.guitar.tabs.score import (
    FERMATAS,
    GHOST_STRENGTH,
    GUITAR_PROGRAMS,
    STRENGTHS,
    Bar,
    Curve,
    Ramp,
    Score,
    Swing,
    Track,
    Written,
    overtone_at,
    place_graces,
    quarters,
)

_VALUES = ("Long", "DoubleWhole", "Whole", "Half", "Quarter", "Eighth", "16th", "32nd", "64th", "128th", "256th")
_LENGTHS = {name: 16 / 2**index for index, name in enumerate(_VALUES)}
_TEMPO_UNITS = {"1": 0.5, "2": 1, "3": 1.5, "4": 2, "5": 3}
_SWINGS = {
    feel + value: Swing(unit, share)
    for feel, share in {"Triplet": 2 / 3, "Dotted": 3 / 4, "Scottish": 1 / 4}.items()
    for value, unit in {"8th": 0.5, "16th": 0.25}.items()
}
_SIMILES = {"Simple": 1, "FirstOfDouble": 2, "SecondOfDouble": 2}  # bars back
_ORNAMENTS = {
    "UpperMordent": ornaments.UPPER_MORDENT,
    "LowerMordent": ornaments.LOWER_MORDENT,
    "Turn": ornaments.TURN,
    "InvertedTurn": ornaments.INVERTED_TURN,
}
_TRIPLET, _ANAPAEST = (1, 1, 1), (1, 1, 2)
_RASGUEADOS = {  # each stroke's direction, and its share of the beat
    "ii_1": ("DU", (1, 1)),
    "mi_1": ("DD", (1, 1)),
    **{
        f"{fingers}_{number}": (ways, shares)
        for fingers, ways in {"mii": "DDU", "pmp": "UDD", "pei": "UDD", "pai": "UDD", "ami": "DDD"}.items()
        for number, shares in enumerate((_TRIPLET, _ANAPAEST), 1)
    },
    "ppp_1": ("DDU", _ANAPAEST),
    "amii_1": ("DDDU", (1, 1, 1, 6)),
    "amip_1": ("DDDU", (1, 1, 1, 6)),
    "eami_1": ("DDDD", (1,) * 4),
    "eamii_1": ("DDDDU", (1,) * 5),
    "peami_1": ("DDDDU", (1,) * 5),
}
_TRILL_SPEED = "XProperties/XProperty[@id='688062467']/Int"  # the length of its notes, of which a quarter has 480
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
            place = float(mark.findtext("Position", "0")) * bar.length
            bar.tempos.append((place, float(count) * _TEMPO_UNITS[unit]))
            if mark.findtext("Linear") == "true":
                bar.ramps.append(Ramp(place))

    staves = [(element, track) for element in root.iterfind("Tracks/Track") for track in _staves(element)]
    tracks = [track for _, track in staves]
    contents = _Contents(root)
    for index, (master, bar) in enumerate(zip(masters, bars, strict=True)):
        beats: list[tuple[float, float]] = []
        sharps = int(master.findtext("Key/AccidentalCount") or 0)
        for track, key in zip(tracks, master.findtext("Bars", "").split(), strict=True):
            track.notes.append(contents.bar(key, track, sharps, beats))
        bar.fermatas = [_fermata(fermata, beats) for fermata in master.findall("Fermatas/Fermata")[:64]]
        if not index and root.find("MasterTrack/Anacrusis") is not None:
            bar.length = max(map(sum, beats), default=bar.length)
            for other in bars:
                other.number -= 1
    for element, track in staves:
        if element.findtext("LetRingThroughout", "false") != "false":
            for note in (note for own in track.notes for note in own if not note.is_staccato):
                note.ring = "let ring"
    return Score(root.findtext("Score/Title", ""), bars, tracks)


def _bar(master: Element, number: int) -> Bar:
    count, unit = map(int, master.findtext("Time", "4/4").split("/"))
    bar = Bar(number, (count, unit), quarters((count, unit)), swing=_SWINGS.get(master.findtext("TripletFeel", "")))
    if (repeat := master.find("Repeat")) is not None:
        bar.opens_repeat = repeat.get("start") == "true"
        bar.plays = int(repeat.get("count", "2")) if repeat.get("end") == "true" else 0
    bar.endings = frozenset(map(int, master.findtext("AlternateEndings", "").split()))
    bar.directions = {(sign.text or "").strip() for sign in master.iterfind("Directions/*")}
    return bar


def _fermata(fermata: Element, beats: list[tuple[float, float]]) -> tuple[float, float, float]:
    """It holds the shortest beat that starts at its place. Its length runs from 0 for short to 1 for long."""
    place = float(Fraction(*map(int, fermata.findtext("Offset", "0").split("/")[:2])))
    length = min((length for start, length in beats if abs(start - place) < 0.01), default=1)
    amount = float(fermata.findtext("Length") or {"Short": 0, "Long": 1}.get(fermata.findtext("Type", ""), 0.5))
    return place, length, float(np.interp(np.nan_to_num(amount), [0, 0.5, 1], list(FERMATAS.values())))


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
        fret, flags = int(properties.get("PartialCapoFret") or 0), properties.get("PartialCapoStringFlags", "")
        partial = tuple(fret * (flag == "1") for flag in reversed(flags.ljust(len(tuning))[: len(tuning)]))
        name = track.findtext("Name", "").strip()
        staves.append(Track(name, [], tuning, capo, is_guitar, is_drums, partial if any(partial) else ()))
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

    def bar(self, key: str, track: Track, sharps: int, beats: list[tuple[float, float]]) -> list[Written]:
        """The notes of the track's next bar. Adds the start and length of each of its beats to `beats`."""
        if 0 < (back := _SIMILES.get(self._bars[key].findtext("SimileMark", ""), 0)) <= len(track.notes):
            self._count(len(track.notes[-back]))
            return list(map(copy, track.notes[-back]))
        notes: list[Written] = []
        for number, voice in enumerate(self._follow(self._bars[key], "Voices", self._voices)):
            start, graces, is_on_beat = 0.0, [], False
            for beat in self._follow(voice, "Beats", self._beats):
                length = self._lengths[next((rhythm.get("ref") for rhythm in beat.iter("Rhythm")), None)]
                elements = [] if track.is_drums else self._follow(beat, "Notes", self._notes)
                chord = [_note(it, beat, Written(start, length, voice=number), track, sharps) for it in elements]
                if pattern := _RASGUEADOS.get(_properties(beat).get("Rasgueado", "")):
                    chord, later = _strummed(chord, *pattern)
                    notes += later
                notes += chord
                if grace := beat.findtext("GraceNotes"):
                    graces.append(chord)
                    is_on_beat = grace == "OnBeat" or not (track.notes or start)
                    continue
                if graces:
                    place_graces(graces, chord, start, is_on_beat)
                beats.append((start, length))
                start, graces = start + length, []
            place_graces(graces, [], start, is_on_beat=False)
        return notes

    def _count(self, visits: int) -> None:
        self._visits += visits
        check_count(self._visits, MAX_EVENTS, "beats and notes in all its tracks")

    def _follow(self, element: Element, kind: str, by_id: dict[str | None, Element]) -> list[Element]:
        keys = element.findtext(kind, "").split()
        self._count(len(keys))
        return [by_id[key] for key in keys if key != "-1"]


def _strummed(chord: list[Written], ways: str, shares: tuple[int, ...]) -> tuple[list[Written], list[Written]]:
    """The notes of a rasgueado's first stroke, and those of the others."""
    strokes = [
        replace(
            note,
            start=note.start + note.length * sum(shares[:index]) / sum(shares),
            length=note.length * shares[index] / sum(shares),
            attack="down" if way == "D" else "up",
            is_tied=note.is_tied and not index,
        )
        for index, way in enumerate(ways)
        for note in chord
    ]
    return strokes[: len(chord)], strokes[len(chord) :]


def _length(rhythm: Element) -> float:
    length = _LENGTHS[rhythm.findtext("NoteValue", "")]
    for dots in rhythm.iter("AugmentationDot"):
        length *= 2 - 0.5 ** int(dots.get("count", "1"))
    for tuplet in (*rhythm.iter("PrimaryTuplet"), *rhythm.iter("SecondaryTuplet")):
        length *= int(tuplet.get("den", "1")) / int(tuplet.get("num", "1"))
    return length


def _note(element: Element, beat: Element, note: Written, track: Track, sharps: int) -> Written:
    """Fills in `note`, which has its beat's timing."""
    properties, of_beat = _properties(element), _properties(beat)
    if track.tuning and "String" in properties:
        note.string, note.fret = len(track.tuning) - int(properties["String"]), int(properties.get("Fret") or 0)
        pitch = _stopped_pitch(note, track, int(properties.get("Midi") or 0))
        if note.fret < 0:  # as when it was entered in notation and the tab is not shown
            note.string, note.fret, note.pitch = 0, 0, pitch
    else:
        pitch = note.pitch = int(properties.get("Midi") or 60)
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
    note.ring = "let ring" if element.find("LetRing") is not None else ""
    note.is_staccato = bool(accent & _STACCATO)
    if trill := element.findtext("Trill"):
        note.ornament, note.stroke = (0, int(trill) - pitch), int(element.findtext(_TRILL_SPEED) or 120) / 480
    elif tremolo := beat.findtext("Tremolo"):  # in quarter notes
        note.stroke = float(Fraction(*map(int, tremolo.split("/")[:2])))
    elif steps := _ORNAMENTS.get(element.findtext("Ornament", "")):
        note.ornament = tuple(ornaments.neighbours(pitch, sharps)[step] for step in steps)

    if "Muted" in properties:
        note.touch = "dead"
    elif (harmonic := properties.get("HarmonicType", "NoHarmonic")) != "NoHarmonic":
        node = float(properties.get("HarmonicFret") or 0)
        note.make_harmonic(None if harmonic == "Natural" else node)
        if harmonic == "Natural" and abs(node - note.fret) < 1 and overtone_at(node):  # between frets, such as 2.7
            note.overtone = overtone_at(node) - note.fret
    elif "PalmMuted" in properties:
        note.touch = "muted"

    slide = int(properties.get("Slide") or 0)
    note.link = (
        "glide" if slide & _GLIDE else "shift" if slide & _SHIFT else "slur" if "HopoOrigin" in properties else ""
    )
    if slide & (_OUT_DOWN | _OUT_UP):
        note.slide_off(is_upwards=bool(slide & _OUT_UP))
    return note


def _stopped_pitch(note: Written, track: Track, stated: int) -> int:
    """Frets count from a partial capo, unless the pitch that is `stated` shows that this one counts from behind it."""
    partial = track.partial_capo[note.string - 1] if track.partial_capo else 0
    behind = track.tuning[note.string - 1] + track.capo + note.fret
    if stated == behind and note.fret >= partial > 0:
        note.fret -= partial
        return behind
    return behind + partial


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
