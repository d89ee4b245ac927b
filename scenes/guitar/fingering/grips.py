"""What a hand can hold at one instant.

A shape is a fret for each string, from string 1, and a grip is a finger for each, or 0.
"""

from functools import cache, lru_cache

import numpy as np

from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.neck import FRET_X, STRINGS
from viewer.storage.kernels import kernel

Shape = tuple[int, ...]
SILENT, OPEN = -1, 0  # in a shape, in place of a fret. A string that stops at the capo is open.
INDEX, MIDDLE, RING, LITTLE = 1, 2, 3, 4

REACH = {  # millimetres from one finger's fret wire to another's in an average hand: as a rule, and as a last resort
    (INDEX, MIDDLE): (55, 66),
    (MIDDLE, RING): (45, 50),
    (RING, LITTLE): (50, 60),
    (INDEX, RING): (80, 96),
    (MIDDLE, LITTLE): (75, 96),
    (INDEX, LITTLE): (120, 135),
}
WIDEST_BARRE = (0, 6, 6, 4, 3)  # strings, by finger
WIDEST_ARCHED_BARRE = (0, 0, 3, 3, 0)  # the same, where it bends back to leave thinner strings ringing
MOST_TWIST = 2  # strings by which a finger may lie to the bass side of a lower-numbered one at the same fret


@cache
def reaches(hand_size: float) -> np.ndarray:
    """(2, 5, 5) metres, by the lower and the higher finger: as a rule, and as a last resort."""
    table = np.zeros((2, 5, 5))
    for (low, high), millimetres in REACH.items():
        table[:, low, high] = millimetres
    return table * hand_size / 1000


@lru_cache(maxsize=1 << 15)
def grips_for(shape: Shape, guitarist: Guitarist) -> np.ndarray:
    """(grips, strings): every way to hold the shape."""
    return _grips(np.array(shape, np.int8), np.array(guitarist.fingers), reaches(guitarist.hand_size)[1])


@kernel
def can_hold(shape: np.ndarray, grip: np.ndarray, reach: np.ndarray) -> bool:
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
            low, high = (thin, thick) if grip[thin] < grip[thick] else (thick, thin)
            if not 0 <= FRET_X[shape[high]] - FRET_X[shape[low]] <= reach[grip[low], grip[high]]:
                return False
            if shape[high] == shape[low] and high - low > MOST_TWIST:
                return False
    return True


@kernel
def _can_barre(shape: np.ndarray, grip: np.ndarray, thin: int, thick: int) -> bool:
    finger, fret, width = grip[thick], shape[thick], thick - thin + 1
    if shape[thin] != fret or width > WIDEST_BARRE[finger]:
        return False
    for string in range(thin if width <= WIDEST_ARCHED_BARRE[finger] else 0, thick):
        if OPEN <= shape[string] <= fret and grip[string] != finger:
            return False
    return True


@kernel
def _grips(shape: np.ndarray, fingers: np.ndarray, reach: np.ndarray) -> np.ndarray:
    choices = 1
    for fret in shape:
        choices *= len(fingers) if fret > OPEN else 1
    grips, found = np.empty((choices, STRINGS), np.int8), 0
    for choice in range(choices):
        digits = choice
        for string in range(STRINGS):
            grips[found, string] = 0
            if shape[string] > OPEN:
                grips[found, string] = fingers[digits % len(fingers)]
                digits //= len(fingers)
        found += can_hold(shape, grips[found], reach)
    return grips[:found].copy()
