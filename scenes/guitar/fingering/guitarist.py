"""The guitarist for whom a piece is fingered, and the grips that their hand can hold."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from scenes.guitar.neck import FRET_X, FRETS, STRINGS
from scenes.guitar.piece import Chord
from viewer.errors import UserError
from viewer.storage.kernels import kernel

INDEX, MIDDLE, RING, LITTLE = 1, 2, 3, 4

ChordShape = tuple[int, ...]
SILENT, OPEN = -1, 0  # stand for a fret in a shape. A string that stops at the capo is open.

REACH = {  # how far apart two fingers' frets can be for an average hand, in millimetres: comfortably, and at most
    (INDEX, MIDDLE): (55, 66),
    (MIDDLE, RING): (45, 50),
    (RING, LITTLE): (50, 60),
    (INDEX, RING): (80, 96),
    (MIDDLE, LITTLE): (75, 96),
    (INDEX, LITTLE): (120, 135),
}
MAX_BARRE_STRINGS = (0, 6, 6, 4, 3)  # by finger
MAX_ARCHED_BARRE_STRINGS = (0, 0, 3, 3, 0)  # by finger, for a barre that bends back to leave thinner strings ringing
MAX_CROSSING = 2  # strings by which a finger may lie to the bass side of a lower-numbered one at the same fret


@dataclass(frozen=True)
class Guitarist:
    """A player's hand and preferences."""

    hand_size: float = 1.0  # relative to an average hand, from 0.8 to 1.2
    disabled: frozenset[int] = frozenset()  # fingers that are never used; 1 is the index
    finger_costs: tuple[float, float, float, float] = (1, 1, 1, 1)  # above 1 spares a finger, below 1 favours it
    wrist_cost: float = 1.0  # scales the cost of shifts
    stretch_cost: float = 1.0  # scales the cost of stretches
    read_ahead: int | None = None  # onsets seen beyond the present one; None is the whole piece

    def __post_init__(self) -> None:
        if not self.fingers:
            raise UserError("All four fingers are disabled. Leave at least one to play with.")

    @property
    def fingers(self) -> tuple[int, ...]:
        """The fingers that may be used."""
        return tuple(finger for finger in (INDEX, MIDDLE, RING, LITTLE) if finger not in self.disabled)


AVERAGE_GUITARIST = Guitarist()


def chord_shape(chord: Chord, open_frets: tuple[int, ...]) -> ChordShape:
    """The shape of a chord whose notes have strings. A dead note needs no finger, and counts as `SILENT`."""
    shape = [SILENT] * STRINGS
    for note in chord:
        if note.touch != "dead":
            shape[note.string - 1] = OPEN if note.fret == open_frets[note.string - 1] else note.fret
    return tuple(shape)


def is_playable(chord: Chord, open_frets: tuple[int, ...], guitarist: Guitarist) -> bool:
    """Whether the guitarist can play a chord on the strings and frets that its notes name."""
    return (
        len({note.string for note in chord}) == len(chord)
        and all(open_frets[note.string - 1] <= note.fret <= FRETS or note.touch == "dead" for note in chord)
        and len(find_grips(chord_shape(chord, open_frets), guitarist)) > 0
    )


@lru_cache(maxsize=1 << 15)
def find_grips(shape: ChordShape, guitarist: Guitarist) -> np.ndarray:
    """Every grip with which the guitarist can hold a shape: (grips, strings)."""
    max_reach = reach_tables(guitarist.hand_size)[1]
    return _enumerate_grips(np.array(shape, np.int8), np.array(guitarist.fingers), max_reach)


@cache
def reach_tables(hand_size: float) -> np.ndarray:
    """The comfortable and the maximum `REACH` of a hand in metres: (2, 5, 5), by the lower and the higher finger."""
    tables = np.zeros((2, 5, 5))
    for (low, high), millimetres in REACH.items():
        tables[:, low, high] = millimetres
    return tables * hand_size / 1000


@kernel
def can_hold(shape: np.ndarray, grip: np.ndarray, max_reach: np.ndarray) -> bool:
    """Whether a grip is possible: its fingers are in order along the neck and within reach, and its barres can lie."""
    for thick in range(STRINGS):
        if shape[thick] <= OPEN:
            continue
        for thin in range(thick):
            if shape[thin] <= OPEN:
                continue
            if grip[thin] == grip[thick]:
                if not _can_barre(shape, grip, thin, thick):
                    return False
                continue
            low, high = (thin, thick) if grip[thin] < grip[thick] else (thick, thin)  # the strings, by finger number
            if not 0 <= FRET_X[shape[high]] - FRET_X[shape[low]] <= max_reach[grip[low], grip[high]]:
                return False
            if shape[high] == shape[low] and high - low > MAX_CROSSING:
                return False
    return True


@kernel
def _can_barre(shape: np.ndarray, grip: np.ndarray, thin: int, thick: int) -> bool:
    """Whether one finger can hold both strings without stopping another string that must sound."""
    finger, fret, width = grip[thick], shape[thick], thick - thin + 1
    if shape[thin] != fret or width > MAX_BARRE_STRINGS[finger]:
        return False
    for string in range(thin if width <= MAX_ARCHED_BARRE_STRINGS[finger] else 0, thick):
        if OPEN <= shape[string] <= fret and grip[string] != finger:
            return False
    return True


@kernel
def _enumerate_grips(shape: np.ndarray, fingers: np.ndarray, max_reach: np.ndarray) -> np.ndarray:
    """Tries every assignment of `fingers` to the fretted strings, and keeps those that can be held."""
    combinations = 1
    for fret in shape:
        combinations *= len(fingers) if fret > OPEN else 1
    grips, count = np.empty((combinations, STRINGS), np.int8), 0
    for combination in range(combinations):
        remainder = combination  # read as a number in base len(fingers)
        for string in range(STRINGS):
            grips[count, string] = 0
            if shape[string] > OPEN:
                grips[count, string] = fingers[remainder % len(fingers)]
                remainder //= len(fingers)
        count += can_hold(shape, grips[count], max_reach)
    return grips[:count].copy()
