"""Reads GPIF, the XML of Guitar Pro 7 and later.

A master bar holds what all tracks share, and lists one bar for each staff. Bars list voices, voices list beats (chords
or rests), and beats list notes, all by id. Any of them may be listed many times.
"""

from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from xml.etree.ElementTree import Element

import numpy as np

from scenes.guitar.piece import Attack
from scenes.guitar.tabs import notation
from scenes.guitar.tabs.limits import MAX_BARS, MAX_EVENTS, check_count
from scenes.guitar.tabs.notation import DYNAMICS, FERMATA_STRETCHES, GHOST_STRENGTH, GUITAR_PROGRAMS, BendCurve, Swing
from scenes.guitar.tabs.score import Bar, TabNote, TabScore, TabTrack, TempoRamp, meter_length, place_grace_notes

_NOTE_VALUES = ("Long", "DoubleWhole", "Whole", "Half", "Quarter", "Eighth", "16th", "32nd", "64th", "128th", "256th")
_NOTE_LENGTHS = {name: 16 / 2**index for index, name in enumerate(_NOTE_VALUES)}
_TEMPO_UNITS = {"1": 0.5, "2": 1, "3": 1.5, "4": 2, "5": 3}  # the length of the note that a tempo counts
_FEELS, _SWING_UNITS = {"Triplet": 2 / 3, "Dotted": 3 / 4, "Scottish": 1 / 4}, {"8th": 0.5, "16th": 0.25}
_SWINGS = {feel + value: Swing(unit, _FEELS[feel]) for feel in _FEELS for value, unit in _SWING_UNITS.items()}
_SIMILES = {"Simple": 1, "FirstOfDouble": 2, "SecondOfDouble": 2}  # how far back the repeated bar is
_ORNAMENTS = {
    "UpperMordent": notation.UPPER_MORDENT,
    "LowerMordent": notation.LOWER_MORDENT,
    "Turn": notation.TURN,
    "InvertedTurn": notation.INVERTED_TURN,
}
_TRIPLET, _ANAPAEST = (1, 1, 1), (1, 1, 2)
_RASGUEADOS = {  # the strokes' directions, down or up, and their relative lengths
    "ii_1": ("DU", (1, 1)),
    "mi_1": ("DD", (1, 1)),
    **{
        f"{fingers}_{number}": (directions, weights)
        for fingers, directions in {"mii": "DDU", "pmp": "UDD", "pei": "UDD", "pai": "UDD", "ami": "DDD"}.items()
        for number, weights in enumerate((_TRIPLET, _ANAPAEST), 1)
    },
    "ppp_1": ("DDU", _ANAPAEST),
    "amii_1": ("DDDU", (1, 1, 1, 6)),
    "amip_1": ("DDDU", (1, 1, 1, 6)),
    "eami_1": ("DDDD", (1,) * 4),
    "eamii_1": ("DDDDU", (1,) * 5),
    "peami_1": ("DDDDU", (1,) * 5),
}
_TRILL_TICKS = "XProperties/XProperty[@id='688062467']/Int"  # the length of a trill's notes, at 480 to a quarter
_FINGERS = {"I": 1, "M": 2, "A": 3, "C": 4}
_STRUMS: dict[str, Attack] = {"Down": "down", "Up": "up"}
_SHIFT_SLIDE, _LEGATO_SLIDE, _SLIDE_OUT_DOWN, _SLIDE_OUT_UP = 1, 2, 4, 8  # bits of the Slide property
_STACCATO, _ACCENTS = 1, 4 | 8  # bits of the Accent element

_Span = tuple[float, float]  # the start and length of a beat


def read_gpif(root: Element) -> TabScore:
    """Reads a GPIF document. Each staff becomes a track."""
    masters = root.findall("MasterBars/MasterBar")
    check_count(len(masters), MAX_BARS, "bars")
    bars = [_read_master_bar(master, number) for number, master in enumerate(masters, 1)]
    for automation in root.iterfind("MasterTrack/Automations/Automation[Type='Tempo']"):
        per_minute, unit, *_ = *automation.findtext("Value", "").split(), "2"
        for bar in bars[int(automation.findtext("Bar", "0")) :][:1]:  # none, if it is past the end
            offset = float(automation.findtext("Position", "0")) * bar.length
            bar.tempos.append((offset, float(per_minute) * _TEMPO_UNITS[unit]))
            if automation.findtext("Linear") == "true":
                bar.ramps.append(TempoRamp(offset))

    staves = [(element, track) for element in root.iterfind("Tracks/Track") for track in _read_staves(element)]
    tracks = [track for _, track in staves]
    reader = _BarReader(root)
    for index, (master, bar) in enumerate(zip(masters, bars, strict=True)):
        beats: list[_Span] = []
        key_fifths = int(master.findtext("Key/AccidentalCount") or 0)
        for track, bar_id in zip(tracks, master.findtext("Bars", "").split(), strict=True):
            track.notes.append(reader.read_bar(bar_id, track, key_fifths, beats))
        bar.fermatas = [_read_fermata(fermata, beats) for fermata in master.findall("Fermatas/Fermata")[:64]]
        if not index and root.find("MasterTrack/Anacrusis") is not None:
            bar.length = max((start + length for start, length in beats), default=bar.length)
            for other in bars:
                other.number -= 1
    for element, track in staves:
        if element.findtext("LetRingThroughout", "false") != "false":
            for note in (note for notes in track.notes for note in notes if not note.is_staccato):
                note.ring = "let ring"
    return TabScore(root.findtext("Score/Title", ""), bars, tracks)


def _read_master_bar(master: Element, number: int) -> Bar:
    count, unit = map(int, master.findtext("Time", "4/4").split("/"))
    bar = Bar(number, (count, unit), meter_length((count, unit)), swing=_SWINGS.get(master.findtext("TripletFeel", "")))
    if (repeat := master.find("Repeat")) is not None:
        bar.opens_repeat = repeat.get("start") == "true"
        bar.play_count = int(repeat.get("count", "2")) if repeat.get("end") == "true" else 0
    bar.volta_passes = frozenset(map(int, master.findtext("AlternateEndings", "").split()))
    bar.directions = {(sign.text or "").strip() for sign in master.iterfind("Directions/*")}
    return bar


def _read_fermata(fermata: Element, beats: list[_Span]) -> tuple[float, float, float]:
    """A fermata's offset, length and stretch. It holds the shortest beat that starts at its offset."""
    offset = _parse_ratio(fermata.findtext("Offset", "0"))
    length = min((length for start, length in beats if abs(start - offset) < 0.01), default=1)
    amount = float(fermata.findtext("Length") or {"Short": 0, "Long": 1}.get(fermata.findtext("Type", ""), 0.5))
    return offset, length, float(np.interp(np.nan_to_num(amount), [0, 0.5, 1], list(FERMATA_STRETCHES.values())))


def _read_staves(track: Element) -> list[TabTrack]:
    """A track with no notes yet for each staff of a Track element."""
    name, instrument = track.findtext("Name", "").strip(), track.findtext("InstrumentSet/Type", "")
    program = int(track.findtext("Sounds/Sound/MIDI/Program") or track.findtext("GeneralMidi/Program") or 25)
    is_guitar = "guitar" in instrument.lower() or program in GUITAR_PROGRAMS
    staves = []
    for properties in map(_read_properties, track.findall("Staves/Staff") or [track]):
        tuning = tuple(map(int, reversed(properties.get("Tuning", "").split())))
        is_drums = instrument == "drumKit" or (bool(tuning) and not any(tuning))
        capo = int(properties.get("CapoFret") or 0)
        fret, flags = int(properties.get("PartialCapoFret") or 0), properties.get("PartialCapoStringFlags", "")
        partial_capo = tuple(fret * (flag == "1") for flag in reversed(flags.ljust(len(tuning))[: len(tuning)]))
        staves.append(TabTrack(name, [], tuning, capo, is_guitar, is_drums, partial_capo if any(partial_capo) else ()))
    return staves


def _read_properties(element: Element) -> dict[str, str]:
    """An element's properties by name: the text of each one's first child, which is empty for a flag."""
    container = element.find("Properties")
    properties = () if container is None else container
    return {entry.get("name", ""): (entry[0].text or "").strip() for entry in properties if len(entry)}


def _parse_ratio(text: str) -> float:
    return float(Fraction(*map(int, text.split("/")[:2])))


class _BarReader:
    """Follows ids from bars down to notes, and limits how many, since a small file can list the same ones endlessly."""

    def __init__(self, root: Element) -> None:
        kinds = "Bar", "Voice", "Beat", "Note", "Rhythm"
        self._by_id = {kind: {entry.get("id"): entry for entry in root.iterfind(f"{kind}s/{kind}")} for kind in kinds}
        self._lengths = {rhythm_id: _rhythm_length(rhythm) for rhythm_id, rhythm in self._by_id["Rhythm"].items()}
        self._event_count = 0

    def read_bar(self, bar_id: str, track: TabTrack, key_fifths: int, beats: list[_Span]) -> list[TabNote]:
        """The notes of the track's next bar. Appends the span of each of its beats to `beats`."""
        bar = self._by_id["Bar"][bar_id]
        if 0 < (bars_back := _SIMILES.get(bar.findtext("SimileMark", ""), 0)) <= len(track.notes):
            self._count_events(len(track.notes[-bars_back]))
            return list(map(copy, track.notes[-bars_back]))
        notes: list[TabNote] = []
        for voice, voice_element in enumerate(self._children(bar, "Voice")):
            start, graces, is_on_beat = 0.0, [], False
            for beat in self._children(voice_element, "Beat"):
                length = self._lengths[next((rhythm.get("ref") for rhythm in beat.iter("Rhythm")), None)]
                elements = [] if track.is_drums else self._children(beat, "Note")
                chord = [TabNote(start, length, voice=voice) for _ in elements]
                for note, element in zip(chord, elements, strict=True):
                    _read_note(note, element, beat, track, key_fifths)
                if rasgueado := _RASGUEADOS.get(_read_properties(beat).get("Rasgueado", "")):
                    chord, later_strokes = _expand_rasgueado(chord, *rasgueado)
                    notes += later_strokes
                notes += chord
                if grace := beat.findtext("GraceNotes"):
                    graces.append(chord)
                    is_on_beat = grace == "OnBeat" or not (track.notes or start)  # nothing precedes the first beat
                    continue
                if graces:
                    place_grace_notes(graces, chord, start, is_on_beat)
                beats.append((start, length))
                start, graces = start + length, []
            place_grace_notes(graces, [], start, is_on_beat=False)
        return notes

    def _count_events(self, count: int) -> None:
        self._event_count += count
        check_count(self._event_count, MAX_EVENTS, "beats and notes in all its tracks")

    def _children(self, element: Element, kind: str) -> list[Element]:
        """The voices, beats or notes that an element lists. The id -1 stands for none."""
        ids = element.findtext(f"{kind}s", "").split()
        self._count_events(len(ids))
        return [self._by_id[kind][child_id] for child_id in ids if child_id != "-1"]


def _expand_rasgueado(chord: list[TabNote], directions: str, weights: tuple[int, ...]) -> tuple[list[TabNote], ...]:
    """The notes of a rasgueado's first stroke, and those of all its later strokes."""
    strokes = []
    for (index, direction), note in product(enumerate(directions), chord):
        start = note.start + note.length * sum(weights[:index]) / sum(weights)
        length, attack = note.length * weights[index] / sum(weights), _STRUMS["Down" if direction == "D" else "Up"]
        strokes.append(replace(note, start=start, length=length, attack=attack, is_tied=note.is_tied and not index))
    return strokes[: len(chord)], strokes[len(chord) :]


def _rhythm_length(rhythm: Element) -> float:
    length = _NOTE_LENGTHS[rhythm.findtext("NoteValue", "")]
    for dots in rhythm.iter("AugmentationDot"):
        length *= notation.dot_factor(int(dots.get("count", "1")))
    for tuplet in (*rhythm.iter("PrimaryTuplet"), *rhythm.iter("SecondaryTuplet")):
        length *= int(tuplet.get("den", "1")) / int(tuplet.get("num", "1"))
    return length


def _read_note(note: TabNote, element: Element, beat: Element, track: TabTrack, key_fifths: int) -> None:
    """Fills in `note`, which already has its timing, from its Note and Beat elements."""
    properties, beat_properties = _read_properties(element), _read_properties(beat)
    if track.tuning and "String" in properties:
        note.string, note.fret = len(track.tuning) - int(properties["String"]), int(properties.get("Fret") or 0)
        pitch = _resolve_partial_capo(note, track, int(properties.get("Midi") or 0))
        if note.fret < 0:  # it was entered in standard notation, with the tab hidden
            note.string, note.fret, note.pitch = 0, 0, pitch
    else:
        pitch = note.pitch = int(properties.get("Midi") or 60)
    note.finger = _FINGERS.get(element.findtext("LeftFingering", ""), 0)
    note.is_tied = any(tie.get("destination") == "true" for tie in element.iter("Tie"))
    strum = beat_properties.get("Brush") or beat.findtext("Arpeggio") or beat_properties.get("PickStroke", "")
    note.attack = _STRUMS.get(strum, "pluck")
    note.vibrato = element.find("Vibrato") is not None
    note.bend = _read_bend(properties) if "Bended" in properties else ()

    accent = int(element.findtext("Accent") or 0)
    note.strength = DYNAMICS.get(beat.findtext("Dynamic", "").lower(), note.strength) + 0.1 * bool(accent & _ACCENTS)
    if element.find("AntiAccent") is not None:
        note.strength = min(note.strength, GHOST_STRENGTH)
    note.ring = "let ring" if element.find("LetRing") is not None else ""
    note.is_staccato = bool(accent & _STACCATO)
    if trill := element.findtext("Trill"):  # the other note's pitch
        note.ornament, note.stroke_length = (0, int(trill) - pitch), int(element.findtext(_TRILL_TICKS) or 120) / 480
    elif tremolo := beat.findtext("Tremolo"):
        note.stroke_length = _parse_ratio(tremolo)
    elif steps := _ORNAMENTS.get(element.findtext("Ornament", "")):
        note.ornament = tuple(notation.step_intervals(pitch, key_fifths)[step] for step in steps)

    if "Muted" in properties:
        note.touch = "dead"
    elif (harmonic := properties.get("HarmonicType", "NoHarmonic")) != "NoHarmonic":
        node = float(properties.get("HarmonicFret") or 0)
        note.make_harmonic(None if harmonic == "Natural" else node)
        if harmonic == "Natural" and abs(node - note.fret) < 1 and (interval := notation.harmonic_interval(node)):
            note.harmonic_shift = interval - note.fret  # the node may lie between frets, as 2.7 does
    elif "PalmMuted" in properties:
        note.touch = "muted"

    slide = int(properties.get("Slide") or 0)
    if slide & (_LEGATO_SLIDE | _SHIFT_SLIDE):
        note.link = "legato slide" if slide & _LEGATO_SLIDE else "shift slide"
    elif "HopoOrigin" in properties:  # a hammer-on or pull-off
        note.link = "slur"
    if slide & (_SLIDE_OUT_DOWN | _SLIDE_OUT_UP):
        note.slide_out(is_upwards=bool(slide & _SLIDE_OUT_UP))


def _resolve_partial_capo(note: TabNote, track: TabTrack, stated_pitch: int) -> int:
    """A note's fretted pitch. Corrects its fret if the stated pitch shows that it counts from behind a partial capo."""
    partial_capo = track.partial_capo[note.string - 1] if track.partial_capo else 0
    pitch = track.tuning[note.string - 1] + track.capo + note.fret
    if stated_pitch == pitch and note.fret >= partial_capo > 0:
        note.fret -= partial_capo
        return pitch
    return pitch + partial_capo


def _read_bend(properties: dict[str, str]) -> BendCurve:
    """A bend's curve. GPIF gives offsets in hundredths of the note, and values in hundredths of a tone."""
    points = {} if "BendOriginValue" in properties else {0.0: 0.0}
    for value_name, offset_name, default_offset in (
        ("BendOriginValue", "BendOriginOffset", 0),
        ("BendMiddleValue", "BendMiddleOffset1", 50),
        ("BendMiddleValue", "BendMiddleOffset2", 50),
        ("BendDestinationValue", "BendDestinationOffset", 100),
    ):
        if value_name in properties:  # it replaces an earlier point at the same offset
            points[float(properties.get(offset_name, default_offset)) / 100] = float(properties[value_name]) / 50
    return tuple(sorted(points.items()))
