"""Where the eyes look and when they blink, planned for a few seconds of the head's motion at a time.

The eyes hold a fixation, steady in the world however the head moves, and then jump to the next in a saccade. Most
fixations are on the camera, if it is in reach. The rest are on where the head is about to point, so the eyes lead it.
"""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from viewer.math.filters import smoothstep

LEAD = 0.2  # seconds by which the eyes are ahead of the head
SACCADE_DURATION = 0.06  # seconds
MIN_FIXATION, FIXATION_RANGE = 0.25, (0.5, 1.7)  # seconds: during a turn, and otherwise
TURN_ANGLE = math.radians(20)  # by which the head may turn before the eyes find another point
REACH = (math.radians(38), math.radians(46))  # from where the head points, over which the camera is given up
MAX_YAW, MAX_PITCH = math.radians(30), math.radians(20)  # of the eyes in the head
GLANCE_CHANCE = 0.18  # that a fixation is away from the camera
GLANCE_SPREAD, CONTACT_SPREAD = np.radians([11, 5]), np.radians([1.6, 1.1])  # standard deviations: across, and up
BLINK_INTERVAL, MIN_BLINK_INTERVAL = 3.2, 0.9  # seconds: the median, and the least before a turn causes another
BLINK_CLOSING, BLINK_SHUT, BLINK_OPENING = 0.07, 0.04, 0.15  # seconds
BLINK_DURATION = BLINK_CLOSING + BLINK_SHUT + BLINK_OPENING
TURN_BLINK_CHANCE, DOUBLE_BLINK_CHANCE = 0.4, 0.08


class _Fixation(NamedTuple):
    start: float
    ahead: np.ndarray  # (3,) where the head will point
    seeks_camera: bool
    offset: tuple[float, float]  # radians left and up


class EyePlan:
    """The fixations and the blinks from `start` to `end`. Plans that meet join smoothly, whatever their seeds."""

    def __init__(
        self, start: float, end: float, times: np.ndarray, forwards: np.ndarray, random: np.random.Generator
    ) -> None:
        """`forwards` (times, 3) is where the head points. `times` must go on for half a second after `end`."""

        def ahead(time: float) -> np.ndarray:
            return forwards[np.abs(times - time - LEAD).argmin()]

        self._fixations = [_Fixation(start, ahead(start), True, (0, 0))]
        turns = []
        while True:
            last = self._fixations[-1]
            has_turned = (times - LEAD >= last.start + MIN_FIXATION) & (forwards @ last.ahead < math.cos(TURN_ANGLE))
            turn = float(times[has_turned][0]) - LEAD if has_turned.any() else math.inf
            if (time := min(turn, last.start + random.uniform(*FIXATION_RANGE))) > end - MIN_FIXATION:
                break
            is_glance = last.seeks_camera and random.random() < GLANCE_CHANCE
            left, up = random.normal(0, GLANCE_SPREAD if is_glance else CONTACT_SPREAD)
            self._fixations.append(_Fixation(time, ahead(time), not is_glance, (left, up)))
            if time == turn:
                turns.append(time)
        self._fixations.append(_Fixation(end, ahead(end), True, (0, 0)))
        self._starts = [fixation.start for fixation in self._fixations]
        self._blinks = _plan_blinks(start, end, turns, random)

    def gaze(self, time: float, head: np.ndarray, to_camera: np.ndarray) -> tuple[float, float]:
        """The gaze in the head, as radians left and up, given the head's rotation matrix and the way to the camera."""
        index = min(max(bisect_right(self._starts, time), 1), len(self._starts) - 1)
        to_camera = to_camera / (math.hypot(*to_camera) + 1e-9)
        left, up = _gaze_angles(self._fixations[index - 1], head, to_camera)
        if (fraction := 1 - (self._starts[index] - time) / SACCADE_DURATION) > 0:
            next_left, next_up = _gaze_angles(self._fixations[index], head, to_camera)
            eased = float(smoothstep(fraction))
            left, up = left + eased * (next_left - left), up + eased * (next_up - up)
        return left, up

    def blink(self, time: float) -> float:
        """How far the eyes are shut, from 0 to 1. They shut quickly, and open more slowly."""
        index = bisect_right(self._blinks, time)
        if index == 0 or (elapsed := time - self._blinks[index - 1]) > BLINK_DURATION:
            return 0.0
        return float(smoothstep(min(elapsed / BLINK_CLOSING, (BLINK_DURATION - elapsed) / BLINK_OPENING)))


def _gaze_angles(fixation: _Fixation, head: np.ndarray, to_camera: np.ndarray) -> tuple[float, float]:
    """The eyes' angles in the head during a fixation, eased into their limits."""
    direction = fixation.ahead
    if fixation.seeks_camera:
        angle = math.acos(min(max(float(to_camera @ direction), -1), 1))
        direction = direction + smoothstep((REACH[1] - angle) / (REACH[1] - REACH[0])) * (to_camera - direction)
    x, y, z = (direction @ head).tolist()
    left, up = math.atan2(x, abs(z)) + fixation.offset[0], math.atan2(y, math.hypot(x, z)) + fixation.offset[1]
    return left / (1 + (left / MAX_YAW) ** 4) ** 0.25, up / (1 + (up / MAX_PITCH) ** 4) ** 0.25


def _plan_blinks(start: float, end: float, turns: list[float], random: np.random.Generator) -> list[float]:
    """When blinks start: at log-normal intervals, or sooner as the head turns. All are over by `end`."""
    causes = [turn - BLINK_CLOSING for turn in turns if random.random() < TURN_BLINK_CHANCE]
    blinks: list[float] = []
    earliest, due = start + BLINK_DURATION, start + BLINK_DURATION + random.uniform(0, BLINK_INTERVAL)
    while (time := min([due, *(cause for cause in causes if cause >= earliest)])) < end - BLINK_DURATION:
        blinks.append(time)
        earliest = time + MIN_BLINK_INTERVAL
        is_double = random.random() < DOUBLE_BLINK_CHANCE
        due = time + BLINK_DURATION + (0.05 if is_double else BLINK_INTERVAL * random.lognormal(0, 0.4))
    return blinks
