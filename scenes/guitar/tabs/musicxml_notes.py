"""Reads one of MusicXML's notes, with its notations."""

from xml.etree.ElementTree import Element

from scenes.guitar.piece import Attack
from scenes.guitar.tabs.score import GHOST_STRENGTH, Curve, Link, Written

_STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
# An arpeggio that runs up in pitch is a downstroke.
_STRUMS: dict[tuple[str, str | None], Attack] = {
    ("down-bow", None): "down",
    ("up-bow", None): "up",
    ("arpeggiate", None): "down",
    ("arpeggiate", "up"): "down",
    ("arpeggiate", "down"): "up",
}


def pitch_of(element: Element, prefix: str = "") -> int:
    step = _STEPS[element.findtext(f"{prefix}step", "").strip()]
    alter = round(float(element.findtext(f"{prefix}alter") or 0))
    return 12 * (int(element.findtext(f"{prefix}octave", "")) + 1) + step + alter


def read_note(element: Element, note: Written) -> Written | None:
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
    if "staccato" in marks:
        note.length /= 2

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
