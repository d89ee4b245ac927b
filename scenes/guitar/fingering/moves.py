"""The hand between two onsets, and the ways in which it can move to the next."""

from typing import Any

import numpy as np

from scenes.guitar.fingering.grips import OPEN, RING, SILENT, can_hold
from scenes.guitar.neck import STRINGS
from viewer.storage.kernels import kernel

Record = Any  # one element of a structured array, such as `HAND` or `ONSET`

HAND = np.dtype(
    [
        ("position", np.int8),  # the fret that the index lies over, or 0 before the first note
        ("grip", np.int8, STRINGS),  # with the fingers that still hover over a note that has ended
        ("ringing", np.int8, STRINGS),
    ]
)
PLACES = 4  # positions that are tried for each grip


@kernel
def take_grip(
    before: Record, grip: np.ndarray, onset: Record, reach: np.ndarray, after: Record, shape: np.ndarray
) -> None:
    """Puts down the new notes, and keeps what it can of those that ring. `shape` becomes all that sounds."""
    for string in range(STRINGS):
        shape[string], after.grip[string], after.ringing[string] = (
            onset.shape[string],
            grip[string],
            onset.struck[string],
        )
    for string in onset.longest_first:
        if before.ringing[string] and not onset.struck[string] and onset.left[string] > 1e-9:
            shape[string], after.grip[string] = onset.last_shape[string], before.grip[string]
            after.ringing[string] = can_hold(shape, after.grip, reach)
            if not after.ringing[string]:
                shape[string], after.grip[string] = SILENT, 0


@kernel
def position_for(before: Record, after: Record, shape: np.ndarray, onset: Record, place: int) -> int:
    """One of the positions that suit the lowest finger, or -1. Open strings leave the hand where it is."""
    lowest, position, is_pressing = 5, 0, False
    for string in range(STRINGS):
        is_pressing |= onset.shape[string] > OPEN
        if 0 < after.grip[string] < lowest:
            lowest = after.grip[string]
            position = shape[string] - lowest + 1
    if not is_pressing:
        return before.position if place == 0 else -1
    if place == 0:
        return max(position, onset.capo + 1)
    position += (0, -1, 1, 2)[place]
    return position if position > onset.capo and (place < 3 or lowest >= RING) else -1


@kernel
def move_wrist(before: Record, after: Record, position: int, onset: Record) -> None:
    """Unless the hand shifts, the idle fingers hover over their last notes."""
    after.position = position
    if position == before.position:
        busy = 0
        for string in range(STRINGS):
            busy |= np.int64(onset.struck[string]) << after.grip[string]
        for string in range(STRINGS):
            if not after.ringing[string] and onset.tie[string] > 0 and not busy >> before.grip[string] & 1:
                after.grip[string] = before.grip[string]
