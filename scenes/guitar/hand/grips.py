"""What the fretting hand holds from each onset to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from scenes.guitar.expression import slide_seconds
from scenes.guitar.hand.anatomy import FINGERS
from scenes.guitar.neck import FRETS
from scenes.guitar.piece import TOGETHER, Note, Piece, chords_of

LOOK_AHEAD = 4  # onsets for which a free finger gets ready
LONGEST_WAIT = 1.5  # seconds, likewise


@dataclass(frozen=True)
class Press:
    fret: int
    thinnest: int  # string
    thickest: int
    is_light: bool = False  # it only touches, for a harmonic

    @property
    def is_barre(self) -> bool:
        return self.thickest > self.thinnest

    def covers(self, string: int) -> bool:
        return self.thinnest <= string <= self.thickest


Presses = tuple[Press | None, ...]  # for each finger


@dataclass(frozen=True)
class Shape:
    """All that the hand's pose depends on."""

    pressed: Presses
    coming: Presses  # where free fingers are wanted soon
    ringing: frozenset[tuple[int, int]]  # strings that must sound, each with its fret
    is_bending: bool = False


@dataclass(frozen=True)
class Grip:
    time: float
    shape: Shape
    notes: tuple[Note, ...]  # all that sound

    def needed_until(self, finger: int) -> float:
        """`finger` is from 0. One that only supports a note is needed as long as the one that frets it."""
        press = self.shape.pressed[finger]
        return max((note.end for note in self.notes if press and press.covers(note.string)), default=self.time)

    def slide_seconds(self, finger: int, after: "Grip") -> float:
        """0 unless the finger slides from this grip to the next."""
        press = after.shape.pressed[finger]
        slides = (note for note in self.notes if note.finger == finger + 1 and note.slide and note not in after.notes)
        return max((slide_seconds(note) for note in slides if press and press.covers(note.string)), default=0)


def grips_of(piece: Piece) -> list[Grip]:
    """`piece` is fingered, and all its notes can be played."""
    grips = list(_held(piece.notes))
    grips = _with_slide_ends(_with_lasting_barres(grips))
    return [_readied(grip, grips[index + 1 : index + 1 + LOOK_AHEAD]) for index, grip in enumerate(grips)]


def _held(notes: Sequence[Note]) -> Iterator[Grip]:
    sounding: dict[int, Note] = {}  # by string
    for chord in chords_of(notes):
        time = chord[0].time
        sounding = {string: note for string, note in sounding.items() if note.end > time + TOGETHER}
        sounding |= {note.string: note for note in chord}
        held = sorted(sounding.values(), key=lambda note: note.time)
        pressed = tuple(_press([note for note in held if note.finger == finger + 1]) for finger in range(FINGERS))
        ringing = frozenset((note.string, note.fret) for note in held if note.touch != "dead")
        is_bending = any(note.bend and note.finger for note in held)
        yield Grip(time, Shape(pressed, (None,) * FINGERS, ringing, is_bending), tuple(held))


def _press(notes: list[Note]) -> Press | None:
    if not notes:
        return None
    strings = [note.string for note in notes if note.fret == notes[-1].fret]
    return Press(notes[-1].fret, min(strings), max(strings), notes[-1].touch == "harmonic")


def _with_lasting_barres(grips: list[Grip]) -> list[Grip]:
    """A finger that stays at one fret lies over all the strings that it needs there, rather than hop between them."""
    for order in (range(len(grips)), range(len(grips) - 1, -1, -1)):
        for last, index in pairwise(order):
            first, second = grips[min(last, index)], grips[max(last, index)]
            for finger, (before, now) in enumerate(
                zip(grips[last].shape.pressed, grips[index].shape.pressed, strict=True)
            ):
                if before and now and before != now and before.fret == now.fret:
                    both = replace(now, thinnest=min(before.thinnest, now.thinnest))
                    both = replace(both, thickest=max(before.thickest, now.thickest))
                    is_legato = first.needed_until(finger) > second.time - 2 * TOGETHER
                    if is_legato and _can_lie_flat(grips[index].shape, finger, both):
                        grips[index] = _pressing(grips[index], finger, both)
    return grips


def _can_lie_flat(shape: Shape, finger: int, barre: Press) -> bool:
    """Only the index does so by choice, and only with nothing under it that it would stop."""
    is_clear = all(fret >= barre.fret for string, fret in shape.ringing if string <= barre.thickest)
    return finger == 0 and is_clear and all(other.fret > barre.fret for other in shape.pressed[1:] if other)


def _pressing(grip: Grip, finger: int, press: Press) -> Grip:
    pressed = (*grip.shape.pressed[:finger], press, *grip.shape.pressed[finger + 1 :])
    return replace(grip, shape=replace(grip.shape, pressed=pressed))


def _with_slide_ends(grips: list[Grip]) -> list[Grip]:
    """A slide that leads to no note still needs somewhere to go."""
    result = []
    for grip, after in zip(grips, [*grips[1:], None], strict=True):
        result.append(grip)
        slide = next((note for note in grip.notes if note.slide and note.finger), None)
        if slide and (after is None or after.time > slide.end + 0.1):
            moved = [it and replace(it, fret=min(max(it.fret + slide.slide, 1), FRETS)) for it in grip.shape.pressed]
            result.append(Grip(slide.end, Shape(tuple(moved), grip.shape.coming, frozenset()), ()))
    return result


def _readied(grip: Grip, later: list[Grip]) -> Grip:
    """Puts down the fingers that a pull-off needs or that help a bend, and tells the others where they go next."""
    pulled = [note for note in (later[0].notes if later else ()) if note.attack == "pull" and note not in grip.notes]
    wanted = {note.finger - 1: Press(note.fret, note.string, note.string) for note in pulled if note.finger}
    for note in grip.notes:
        for behind in range(1, note.finger if note.bend else 0):
            wanted.setdefault(note.finger - 1 - behind, Press(note.fret - behind, note.string, note.string))
    for finger, press in wanted.items():
        if grip.shape.pressed[finger] is None and _fits(grip.shape, finger, press):
            grip = _pressing(grip, finger, press)
    soon = [it.shape.pressed for it in later if it.time < grip.time + LONGEST_WAIT or it is later[0]]
    coming = [next((each[finger] for each in soon if each[finger]), None) for finger in range(FINGERS)]
    free = tuple(None if now else press for now, press in zip(grip.shape.pressed, coming, strict=True))
    return replace(grip, shape=replace(grip.shape, coming=free))


def _fits(shape: Shape, finger: int, press: Press) -> bool:
    """Behind a note on its string, and in order with the fingers that are down, within an easy stretch."""
    is_behind = any(string == press.thinnest and fret > press.fret > 0 for string, fret in shape.ringing)
    steps = [((other.fret - press.fret) / (index - finger)) for index, other in enumerate(shape.pressed) if other]
    return is_behind and all(0.5 <= step <= 2 for step in steps)
