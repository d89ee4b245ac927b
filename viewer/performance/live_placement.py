"""Keeps live performers on the stage and facing the audience. It moves them only where a cut hides the jump."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from viewer.math.ground import to_ground, yaw_of
from viewer.motion.clip import Clip
from viewer.motion.root_motion import transform_root

FACING_HALF_LIFE = 1.5  # seconds, of the running mean
MAX_FACING_ERROR = math.radians(50)  # from the audience
MIN_FACING_LENGTH = 0.4  # of the mean of unit vectors; someone who spins has a shorter one, and no facing
MAX_STRAY = 1.0  # metres from a performer's place
SETTLE_DURATION = 0.5  # seconds, which outlast the easing in of a new stream from a figure at rest
MIN_YAW_JUMP, MAX_SPIN = 0.5, 15.0  # radians, and more for each second between frames, that no body turns


@dataclass
class _Track:
    """What is known of one performer, and the turn and the shift that place them. Complex numbers lie on the ground."""

    start: float  # the clock's time when it was first seen
    yaw: float = 0.0  # as it was last sent
    facing: complex = 1  # the running mean of that direction
    turn: float = 0.0
    shift: complex = 0j
    is_settled: bool = False

    def follow(self, yaw: float, hips: complex, clock: float, step: float) -> None:
        """Takes a frame, `step` seconds after the last. Until settled, the performer is held front and centre."""
        self.yaw, direction = yaw, cmath.rect(1, yaw)
        if self.is_settled:
            self.facing += (1 - 0.5 ** (step / FACING_HALF_LIFE)) * (direction - self.facing)
        else:
            self.facing, self.turn, self.shift = direction, -yaw, -hips / direction
            self.is_settled = clock >= self.start + SETTLE_DURATION

    def correct(self, hips: complex) -> None:
        """Turns the performer about their `hips` if they face away, and brings them back if they have strayed."""
        shown = hips * cmath.rect(1, self.turn) + self.shift
        error = cmath.phase(self.facing * cmath.rect(1, self.turn))
        if abs(self.facing) > MIN_FACING_LENGTH and abs(error) > MAX_FACING_ERROR:
            self.turn -= error
        if abs(shown) > MAX_STRAY:
            shown = 0j
        self.shift = shown - hips * cmath.rect(1, self.turn)


class LivePlacement:
    """Places live performers in the picture. What is recorded or sent on stays as it was."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._shot, self._senders, self._clock = 0, 0, 0.0

    def place(self, bodies: Clip, senders: int, shot: int, clock: float) -> tuple[Clip, bool]:
        """`bodies`, which has a frame for each performer, as they are shown, and whether any has just been turned.

        `senders` is how many have been heard, `shot` the index of the one on show, and `clock` real time in seconds.
        A performer starts afresh when first heard, and after a jump such as recentring makes.
        """
        yaws, hips = yaw_of(bodies.rotations[:, 0]).tolist(), to_ground(bodies.translations[:, 0]).tolist()
        step, is_cut = max(clock - self._clock, 0), shot != self._shot
        old = self._tracks if (senders, len(bodies)) == (self._senders, len(self._tracks)) else []
        old_turns = [track.turn for track in old]
        self._tracks, self._shot, self._senders, self._clock = [], shot, senders, clock
        for index, yaw in enumerate(yaws):
            is_new = not old or abs(math.remainder(yaw - old[index].yaw, math.tau)) > MIN_YAW_JUMP + MAX_SPIN * step
            track = _Track(clock) if is_new else old[index]
            track.follow(yaw, hips[index], clock, step)
            if is_cut:
                track.correct(hips[index])
            self._tracks.append(track)
        turns, shifts = [track.turn for track in self._tracks], [track.shift for track in self._tracks]
        return transform_root(bodies, np.array(turns), np.array(shifts)), turns != old_turns
