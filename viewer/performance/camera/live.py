"""Frames live performers, whose future is unknown, from their poses so far."""

from dataclasses import replace

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.ground import rotate_by_yaw
from viewer.performance.camera.blocking import HIPS, Blocking
from viewer.performance.camera.framing import (
    BOTTOM,
    LEFT,
    RIGHT,
    TOP,
    CameraPath,
    Framing,
    anchor_positions,
    ease,
    group_spread,
)
from viewer.performance.camera.shots import FULL, SIDES, WHOLE_BODY_SIZES, Shot
from viewer.scene.camera import Camera

MARGIN = 0.04  # statures of room for a move that comes with no warning
REACH_UP, REACH_OUT = 1.17, 0.3  # statures above the floor and to each side that a whole-body shot always holds
OPEN_HALF_LIVES = (0.35, 0.05)  # seconds, with which the bounds open while the margin holds, and once it is far gone
CLOSE_SPEED = 0.02  # statures a second, at which they close again
MAX_FACE_ANGLE = 80  # degrees from the camera, beyond which a face is turned away
MAX_STEP = 0.5  # seconds between frames; after a longer pause the framing starts afresh


class LiveOperator:
    """Follows with a lag, where `frame_shot` looks ahead. Its bounds keep a margin, and close only slowly."""

    def __init__(self) -> None:
        self._framed: tuple[Shot, int, bool] | None = None  # the shot, the number of performers, and if it is upright
        self._clock, self._spread = 0.0, 0.0
        self._size = FULL
        self._subject: int | None = None
        self._anchor = self._crop = self._bounds = _LowPass()
        self._peaks = np.zeros((1, 4))

    def frame(
        self, shot: Shot, time: float, clock: float, everyone: Blocking, upright: bool, may_widen: bool
    ) -> tuple[Camera, Blocking]:
        """The camera at song `time` for a blocking of one sample, and its subject. `clock` is real time, in seconds.

        If it `may_widen`, a medium or close shot that would open on someone's back is a full shot instead.
        """
        step, self._clock = clock - self._clock, clock
        if (framed := (shot, len(everyone.statures), upright)) != self._framed or not 0 <= step <= MAX_STEP:
            self._framed, step = framed, 0.0
            self._size = FULL if may_widen and _lacks_face(shot, everyone) else shot.size
            self._subject = _choose_subject(replace(shot, size=self._size), everyone)
            self._anchor, self._crop, self._bounds = _LowPass(), _LowPass(), _LowPass()
            self._peaks = np.full((1, 4), -np.inf)
            self._spread = group_spread(everyone) if self._subject is None else 0.0
        shot = replace(shot, size=self._size)
        blocking = everyone if self._subject is None else everyone.of(self._subject)
        fraction = np.clip([(time - shot.start) / (shot.end - shot.start)], 0, 1)
        framing = Framing(shot, ease(fraction), self._spread, upright, holds_all=True)
        half_life, stature = framing.composition.follow / 2, blocking.statures.max()

        anchor = self._anchor.follow(anchor_positions(shot.size, blocking), step, half_life)
        needed = framing.bounds(blocking, anchor, holds_hands=shot.size in WHOLE_BODY_SIZES) + MARGIN * stature
        if shot.size in WHOLE_BODY_SIZES:
            needed[:, TOP] = np.maximum(needed[:, TOP], REACH_UP * stature - anchor[:, 1])
            needed[:, [LEFT, RIGHT]] = np.maximum(needed[:, [LEFT, RIGHT]], REACH_OUT * stature)
        else:
            crop = self._crop.follow(framing.crop_heights(blocking), step, half_life)
            needed[:, BOTTOM] = np.maximum(needed[:, BOTTOM], anchor[:, 1] - crop)
        self._peaks = np.maximum(needed, self._peaks - CLOSE_SPEED * stature * step)
        shortfall = 0 if self._bounds.value is None else (needed - self._bounds.value).max() / (MARGIN * stature)
        bounds = self._bounds.follow(self._peaks, step, float(np.interp(shortfall, (0.5, 3), OPEN_HALF_LIVES)))
        rows = framing.compose(anchor, bounds, 0.0, blocking.statures)
        return CameraPath(np.zeros(1), rows).camera(0), blocking


class _LowPass:
    """Two exponential filters in series, which make a critically damped spring. It starts at its first value."""

    def __init__(self) -> None:
        self.value: np.ndarray | None = None
        self._halfway = np.zeros(0)  # the first filter's

    def follow(self, goal: np.ndarray, step: float, half_life: float) -> np.ndarray:
        if self.value is None:
            self.value = self._halfway = goal
        gain = 1 - 0.5 ** (step / half_life)
        self._halfway = self._halfway + gain * (goal - self._halfway)
        self.value = self.value + gain * (self._halfway - self.value)
        return self.value


def _choose_subject(shot: Shot, everyone: Blocking) -> int | None:
    """The shot's own subject, or for a medium or close shot whoever is nearest the camera, whom no one can hide."""
    if shot.subject is not None and shot.subject < len(everyone.statures):
        return shot.subject
    if shot.size in WHOLE_BODY_SIZES:
        return None
    return int((everyone.centres[0, :, HIPS] @ _towards_camera(shot)).argmax())


def _lacks_face(shot: Shot, everyone: Blocking) -> bool:
    """Whether a medium or close shot's subject is turned away from it."""
    if shot.size in WHOLE_BODY_SIZES:
        return False
    face = everyone.faces[0, _choose_subject(shot, everyone)]
    return bool(face @ _towards_camera(shot) < np.cos(np.radians(MAX_FACE_ANGLE)))


def _towards_camera(shot: Shot) -> np.ndarray:
    return rotate_by_yaw(quat.Z, np.radians(SIDES[shot.side]))
