"""From fingered notes to keyframes for the fretting hand: what each finger presses from one onset to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from scenes.guitar.articulation import slide_duration
from scenes.guitar.hand.anatomy import FINGERS, INDEX
from scenes.guitar.neck import FRETS
from scenes.guitar.piece import CHORD_WINDOW, Note, Piece, group_by_onset

# A free finger prepares for a note that is at most this far ahead:
LOOK_AHEAD_ONSETS = 4
LOOK_AHEAD_TIME = 1.5  # seconds; the very next onset always counts


@dataclass(frozen=True)
class FingerPress:
    """One finger at one fret, on one string or as a barre over several."""

    fret: int
    thinnest: int  # string
    thickest: int
    is_harmonic: bool = False  # the finger then only touches the string

    @property
    def is_barre(self) -> bool:
        return self.thickest > self.thinnest

    def covers(self, string: int) -> bool:
        return self.thinnest <= string <= self.thickest


@dataclass(frozen=True)
class Grip:
    """All that the fretting hand's pose depends on. Equal grips share one solved pose."""

    presses: tuple[FingerPress | None, ...] = (None,) * FINGERS  # by finger
    upcoming: tuple[FingerPress | None, ...] = (None,) * FINGERS  # what each free finger presses next
    ringing: frozenset[tuple[int, int]] = frozenset()  # the string and fret of each note that must sound
    is_bending: bool = False


@dataclass(frozen=True)
class GripKey:
    """A keyframe of the fretting hand: a grip, when it is needed, and the notes that then sound."""

    time: float
    grip: Grip
    notes: tuple[Note, ...] = ()

    def release_time(self, finger: int) -> float:
        """When the last note under a finger ends. A finger that supports another is needed as long as that one."""
        press = self.grip.presses[finger]
        return max((note.end for note in self.notes if press and press.covers(note.string)), default=self.time)

    def slide_duration(self, finger: int, after: "GripKey") -> float:
        """The seconds for which a finger slides from this key to the next, or 0 if it does not."""
        press = after.grip.presses[finger]
        slides = (note for note in self.notes if note.finger == finger + 1 and note.slide and note not in after.notes)
        return max((slide_duration(note) for note in slides if press and press.covers(note.string)), default=0)


def build_grip_keys(piece: Piece) -> list[GripKey]:
    """A key for each onset of a fingered piece whose notes are all playable, and one to end each loose slide."""
    keys = list(_keys_at_onsets(piece.notes))
    _extend_barres(keys)
    keys = list(_add_slide_ends(keys))
    return [_prepare_fingers(key, keys[index + 1 : index + 1 + LOOK_AHEAD_ONSETS]) for index, key in enumerate(keys)]


def _keys_at_onsets(notes: Sequence[Note]) -> Iterator[GripKey]:
    """Keys that hold each onset's notes and the earlier ones that still ring."""
    by_string: dict[int, Note] = {}
    for chord in group_by_onset(notes):
        time = chord[0].time
        by_string = {string: note for string, note in by_string.items() if note.end > time + CHORD_WINDOW}
        by_string |= {note.string: note for note in chord}
        held = sorted(by_string.values(), key=lambda note: note.time)
        presses = tuple(_press_for([note for note in held if note.finger == finger + 1]) for finger in range(FINGERS))
        ringing = frozenset((note.string, note.fret) for note in held if note.touch != "dead")
        is_bending = any(note.bend and note.finger for note in held)
        yield GripKey(time, Grip(presses, ringing=ringing, is_bending=is_bending), tuple(held))


def _press_for(notes: list[Note]) -> FingerPress | None:
    """How a finger holds its notes, at the fret of the latest."""
    if not notes:
        return None
    strings = [note.string for note in notes if note.fret == notes[-1].fret]
    return FingerPress(notes[-1].fret, min(strings), max(strings), notes[-1].touch == "harmonic")


def _extend_barres(keys: list[GripKey]) -> None:
    """Lays a finger that stays at one fret over all the strings that it needs there, so that it need not hop.

    One pass carries barres forwards, and a second backwards.
    """
    for order in (range(len(keys)), range(len(keys) - 1, -1, -1)):
        for source, target in pairwise(order):
            earlier, later = keys[min(source, target)], keys[max(source, target)]
            pairs = zip(keys[source].grip.presses, keys[target].grip.presses, strict=True)
            for finger, (carried, press) in enumerate(pairs):
                if carried and press and carried != press and carried.fret == press.fret:
                    thinnest, thickest = min(carried.thinnest, press.thinnest), max(carried.thickest, press.thickest)
                    barre = replace(press, thinnest=thinnest, thickest=thickest)
                    is_legato = earlier.release_time(finger) > later.time - 2 * CHORD_WINDOW
                    if is_legato and _can_add_barre(keys[target].grip, finger, barre):
                        keys[target] = _with_press(keys[target], finger, barre)


def _can_add_barre(grip: Grip, finger: int, barre: FingerPress) -> bool:
    """Only the index finger barres by choice, and only behind the other fingers, where it stops no ringing note."""
    is_clear = all(fret >= barre.fret for string, fret in grip.ringing if string <= barre.thickest)
    return finger == INDEX and is_clear and all(other.fret > barre.fret for other in grip.presses[1:] if other)


def _add_slide_ends(keys: list[GripKey]) -> Iterator[GripKey]:
    """The keys, with another at the end of each slide that leads to no note."""
    for key, after in zip_longest(keys, keys[1:]):
        yield key
        note = next((note for note in key.notes if note.slide and note.finger), None)
        if note and (after is None or after.time > note.end + 0.1):
            presses = (
                press and replace(press, fret=min(max(press.fret + note.slide, 1), FRETS)) for press in key.grip.presses
            )
            yield GripKey(note.end, Grip(tuple(presses)))


def _prepare_fingers(key: GripKey, later: list[GripKey]) -> GripKey:
    """Puts down the fingers that a coming pull-off needs or that support a bend, and aims the free ones ahead."""
    pull_offs = [note for note in (later[0].notes if later else ()) if note.attack == "pull" and note not in key.notes]
    extra = {note.finger - 1: FingerPress(note.fret, note.string, note.string) for note in pull_offs if note.finger}
    for note in key.notes:
        for behind in range(1, note.finger if note.bend else 0):
            extra.setdefault(note.finger - 1 - behind, FingerPress(note.fret - behind, note.string, note.string))
    for finger, press in extra.items():
        if key.grip.presses[finger] is None and _can_add_press(key.grip, finger, press):
            key = _with_press(key, finger, press)
    soon = [other.grip.presses for other in later if other.time < key.time + LOOK_AHEAD_TIME or other is later[0]]
    next_presses = [next((presses[finger] for presses in soon if presses[finger]), None) for finger in range(FINGERS)]
    upcoming = (None if press else next_presses[finger] for finger, press in enumerate(key.grip.presses))
    return replace(key, grip=replace(key.grip, upcoming=tuple(upcoming)))


def _can_add_press(grip: Grip, finger: int, press: FingerPress) -> bool:
    """Whether a press is silent, behind a note on its string, and within an easy stretch of the other fingers."""
    is_behind = any(string == press.thinnest and fret > press.fret > 0 for string, fret in grip.ringing)
    spacings = [(other.fret - press.fret) / (index - finger) for index, other in enumerate(grip.presses) if other]
    return is_behind and all(0.5 <= frets_per_finger <= 2 for frets_per_finger in spacings)


def _with_press(key: GripKey, finger: int, press: FingerPress) -> GripKey:
    presses = (*key.grip.presses[:finger], press, *key.grip.presses[finger + 1 :])
    return replace(key, grip=replace(key.grip, presses=presses))
