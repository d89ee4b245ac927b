"""Reads MusicXML's notes and chords, with their notations."""

import re
from xml.etree.ElementTree import Element

from scenes.guitar.piece import Attack
from scenes.guitar.tabs import ornaments
from scenes.guitar.tabs.musicxml_directions import NOTE_LENGTHS
from scenes.guitar.tabs.score import FERMATAS, GHOST_STRENGTH, Curve, Link, Written, overtone_at

Chord = list[tuple[Element, Written]]

TOUCHED = -1  # in place of the overtone of a harmonic that is written where it is touched, until its string is known
_STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
# An arpeggio that runs up in pitch is a downstroke.
_STRUMS: dict[tuple[str, str | None], Attack] = {
    ("down-bow", None): "down",
    ("up-bow", None): "up",
    ("arpeggiate", None): "down",
    ("arpeggiate", "up"): "down",
    ("arpeggiate", "down"): "up",
}
_ORNAMENTS = {
    "trill-mark": (0, 1),
    "shake": (0, 1),
    "inverted-mordent": ornaments.UPPER_MORDENT,
    "mordent": ornaments.LOWER_MORDENT,
    "turn": ornaments.TURN,
    "inverted-turn": ornaments.INVERTED_TURN,
}
_TRILL_STEPS = {"unison": 0, "half": 1, "whole": 2}
_ACCIDENTALS = {"flat-flat": -2, "flat": -1, "natural": 0, "sharp": 1, "double-sharp": 2}


def pitch_of(element: Element, prefix: str = "") -> int:
    step = _STEPS[element.findtext(f"{prefix}step", "").strip()]
    alter = round(float(element.findtext(f"{prefix}alter") or 0))
    return 12 * (int(element.findtext(f"{prefix}octave", "")) + 1) + step + alter


def fermata_of(element: Element) -> float:
    """How many times as long the note or rest lasts, if it has one."""
    shape = element.findtext("notations/fermata")
    if shape is None:
        return 0
    return FERMATAS[
        "short" if "angled" in shape or "half" in shape else "long" if re.search("square|dot", shape) else "normal"
    ]


def read_note(element: Element, note: Written, sharps: int) -> Written | None:
    """Fills in `note`, which has its timing, unless it is silent. Its fret is -1 if none is given."""
    pitch = element.find("pitch")
    if pitch is None or element.find("cue") is not None:
        return None
    marks: dict[str, list[Element]] = {}
    for mark in element.iter():
        marks.setdefault(mark.tag, []).append(mark)

    def text(tag: str) -> str:
        return (marks[tag][0].text or "").strip() if tag in marks else ""

    def has(kind: str, *tags: str) -> bool:
        return any(mark.get("type") == kind for tag in tags for mark in marks.get(tag, ()))

    note.pitch, note.string, note.fret = pitch_of(pitch), int(text("string") or 0), int(text("fret") or -1)
    note.finger = int(text("fingering")) if text("fingering") in ("1", "2", "3", "4") else 0
    note.is_tied = has("stop", "tie", "tied")
    note.bend = _bend(marks.get("bend", []))
    note.vibrato = ("wavy-line" in marks and "trill-mark" not in marks) or "vibrato" in text("other-technical").lower()
    for tag in ("down-bow", "up-bow", "arpeggiate"):
        for mark in marks.get(tag, ()):
            note.attack = _STRUMS.get((tag, mark.get("direction")), "pluck")

    note.strength += 0.1 * ("accent" in marks or "strong-accent" in marks)
    if any(head.get("parentheses") == "yes" for head in marks.get("notehead", ())):
        note.strength = min(note.strength, GHOST_STRENGTH)
    note.is_staccato = "staccato" in marks
    if has("let-ring", "tied"):
        note.ring = "laissez vibrer"
    elif "let ring" in text("other-technical").lower() or any("<letring" in (it.text or "") for it in element):
        note.ring = "let ring"  # Guitar Pro writes it in a processing instruction
    if "ornaments" in marks and note.length:
        _read_ornaments(element, marks, note, sharps)

    if text("notehead") == "x":
        note.touch = "dead"
    elif "harmonic" in marks:
        note.make_harmonic(12 if "artificial" in marks else None)
    elif text("mute") == "palm" or "palm" in text("other-technical").lower():
        note.touch = "muted"

    slid: Link = "glide" if has("start", "slur") else "shift"
    note.link = slid if has("start", "slide", "glissando") else "slur" if has("start", "hammer-on", "pull-off") else ""
    if "falloff" in marks or "doit" in marks:
        note.slide_off(is_upwards="doit" in marks)
    return note


def _read_ornaments(element: Element, marks: dict[str, list[Element]], note: Written, sharps: int) -> None:
    """They use the neighbours in the key, unless a step or an accidental is stated. A trill starts on its own note."""
    for tag in [tag for tag in _ORNAMENTS if tag in marks][:1]:
        mark, steps, lifts = marks[tag][0], _ORNAMENTS[tag], ornaments.neighbours(note.pitch, sharps)
        if (size := _TRILL_STEPS.get(mark.get("trill-step", ""))) is not None:
            lifts = {-1: -size, 0: 0, 1: size}
        for accidental in element.iterfind("notations/ornaments/accidental-mark"):
            way = steps[1] or (-1 if accidental.get("placement") == "below" else 1)
            letter = list(_STEPS).index(element.findtext("pitch/step", "").strip()) + way
            neighbour = list(_STEPS.values())[letter % 7] + _ACCIDENTALS.get((accidental.text or "").strip(), 0)
            lifts[way] = (neighbour - note.pitch + 6) % 12 - 6
        if tag in ("trill-mark", "shake"):
            steps, note.stroke = (1, 0) if mark.get("start-note") == "upper" else steps, ornaments.TRILL_STROKE
        note.ornament = tuple(lifts[step] for step in steps)
    for tremolo in marks.get("tremolo", [])[:1]:
        kind, count = tremolo.get("type", "single"), int((tremolo.text or "").strip() or 3)
        is_pair = kind in ("start", "stop")
        value = NOTE_LENGTHS.get(element.findtext("type", ""), note.length * (1 + is_pair))
        ratio = [int(element.findtext(f"time-modification/{it}-notes") or 1) for it in ("normal", "actual")]
        tuplet = min(ratio[0] / ratio[1] * (1 + is_pair), 1) if is_pair else ratio[0] / ratio[1]
        note.ornament, note.stroke = (
            (),
            min(value, 1) * tuplet / 2 ** min(count, 5) if count else ornaments.TRILL_STROKE,
        )
        if is_pair and note.stroke < note.length * 1.01:  # each is given half the time, and they share all of it
            late = note.stroke if kind == "stop" else 0
            note.delay = late - note.length if late else 0
            note.start, note.length = note.start + note.delay, 2 * note.length - late
            note.stroke, note.alternates = 2 * note.stroke, True


def played_chord(chord: Chord) -> Chord:
    """One note's tremolo is the whole chord's. A harmonic's stopped, touched and sounding pitches are one note."""
    if len(chord) < 2:
        return [_with_role(*pair) for pair in chord]
    for shaken in [note for _, note in chord if note.stroke and not note.ornament][:1]:
        for _, note in chord:
            note.start, note.length, note.delay = shaken.start, shaken.length, shaken.delay
            note.stroke, note.alternates = shaken.stroke, shaken.alternates
    roles = [_role(element) for element, _ in chord]
    touched = [note for role, (_, note) in zip(roles, chord, strict=True) if role == "touching"][:12]
    stopped = [note for role, (_, note) in zip(roles, chord, strict=True) if role in ("base", "")]
    merged: dict[int, Written] = {}  # by the id of the touched note
    for note in touched:
        below = [
            it
            for it in stopped
            if (it.string == note.string or not (it.string and note.string)) and 2 < note.pitch - it.pitch <= 12
        ]
        if base := min(below, key=lambda it: abs(note.pitch - it.pitch - 5), default=None):
            stopped.remove(base)
            base.make_harmonic(note.pitch - base.pitch)
            base.pitch += base.overtone
            merged[id(note)] = base
    bases = {id(base) for base in merged.values()}
    is_sounded_elsewhere = "touching" in roles or "base" in roles
    return [
        (element, note) if id(note) in bases else _with_role(element, note)
        for role, (element, note) in zip(roles, chord, strict=True)
        if id(note) not in merged and not (role == "sounding" and is_sounded_elsewhere)
    ]


def _role(element: Element) -> str:
    """Which pitch of a harmonic the note shows, if it says. A hollow diamond is where the string is touched."""
    harmonic = element.find("notations/technical/harmonic")
    stated = [] if harmonic is None else [it.tag for it in harmonic if str(it.tag).endswith("-pitch")]
    if stated:
        return stated[0].removesuffix("-pitch")
    return "touching" if harmonic is not None and element.findtext("notehead") == "diamond" else ""


def _with_role(element: Element, note: Written) -> tuple[Element, Written]:
    """Gives a lone harmonic the pitch at which it sounds, where that does not depend on the tuning."""
    if note.touch == "harmonic" and note.fret < 0:
        is_artificial = element.find("notations/technical/harmonic/artificial") is not None
        note.overtone = TOUCHED if _role(element) == "touching" and not is_artificial else 0
        note.pitch += 12 * (is_artificial and _role(element) != "sounding")
    return element, note


def place_harmonic(note: Written, open_pitches: list[int]) -> None:
    """Finds the string and the node of a natural one that has no fret."""
    if note.fret >= 0:
        return
    for string, pitch in enumerate(open_pitches, 1):
        for fret in (12, 7, 5, 19, 4, 9, 3, 16) if note.string in (0, string) else ():
            if note.pitch == pitch + (fret if note.overtone == TOUCHED else overtone_at(fret)):
                if note.string or note.overtone == TOUCHED:
                    note.pitch = pitch + overtone_at(fret)
                    note.fret, note.overtone = (fret, overtone_at(fret) - fret) if note.string else (-1, 0)
                return


def _bend(bends: list[Element]) -> Curve:
    """Each is a step from the one before. Programs disagree on the sign of a pre-bend or a release."""
    lifts = [0.0]
    for bend in bends[:16]:
        step = float(bend.findtext("bend-alter") or 0)
        if bend.find("pre-bend") is not None:
            lifts = [abs(step)]
        elif bend.find("release") is not None:
            lifts = [*(lifts if any(lifts) else [abs(step)]), max(lifts[-1] - abs(step), 0)]
        else:
            lifts.append(lifts[-1] + step)
    return tuple((0.8 * index / max(len(lifts) - 1, 2), lift) for index, lift in enumerate(lifts)) if bends else ()
