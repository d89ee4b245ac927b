"""The pose in which the fretting hand holds a shape."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from scenes.guitar.hand.anatomy import (
    DIP,
    END_FLEX,
    FINGERS,
    LIMITS,
    PAD,
    POSITION,
    POSTURE,
    PRESSED_BACK,
    RADII,
    THUMB,
    TIP,
    TURNS,
    angles_of,
    pose_of,
)
from scenes.guitar.hand.grips import Press, Shape
from scenes.guitar.hand.postures import independent, reconstructed
from scenes.guitar.hand.solver import CROSSING, FREE, Solution, goal, obstacle, solve
from scenes.guitar.neck import DEPTH, FRET_HEIGHT, FRET_X, GAUGES, MM, SCALE_LENGTH, STRINGS, half_width, on_string

BEHIND_FRET = 5.5 * MM
HOVER = (6 * MM, 15 * MM)  # of a free fingertip, over the strings
SURE = 0.2 * MM  # the give of what makes a note sound
AT_EASE = 60  # a cost under which a pose is not worth another try

_ARCHED = [(32, 0, 0, 68, 42), (30, 0, 0, 76, 46), (32, 0, 0, 72, 44), (36, -4, 0, 50, 34)]
_FLAT = (58, 0, 0, 12, 4)
_HOME = pose_of(np.array([0, 1, -50]) * MM, (2, 2, 22), [*_ARCHED, (10, 0, 0, 8, -12)])
_GIVE = pose_of(np.array([9, 6, 4]) * MM, (7, 7, 9), [*[(22, 7, 6, 26, 26)] * FINGERS, (25, 25, 20, 12, 14)])
_OTHER_TRIES = np.radians([(16, 0, 10), (-14, 10, 0), (0, 0, -25), (28, -12, 0)])  # turns of the palm

FRETTING_LIMITS = LIMITS.copy()
angles_of(FRETTING_LIMITS)[0, :FINGERS, END_FLEX] = PRESSED_BACK


def _neck() -> list[list]:
    """Rods side by side: flat on top, and round at the back."""
    rods = []
    for across, radius in ((-1, 6 * MM), (-0.7, 9 * MM), (0, DEPTH / 2), (0.7, 9 * MM)):
        start, end = ((x, -radius, across * (half_width(x) - radius)) for x in (-0.03, FRET_X[-1]))
        rods.append(obstacle(np.array(start), np.array(end), radius, 0.4 * MM))
    return rods


NECK = _neck()


@dataclass(frozen=True, eq=False)
class Hand:
    size: float
    postures: np.ndarray  # (count, 12)
    has_sympathy: bool = True

    def holding(self, shape: Shape) -> np.ndarray:
        """First the pressing fingers find their places. The free ones then follow them, as real fingers do."""
        wished, goals = self._home(shape), self._goals(shape)
        obstacles = [*NECK, *string_obstacles(shape)]

        def tried(turns: np.ndarray | float) -> Solution:
            start = wished.copy()
            start[TURNS] += turns
            start = solve(start, _GIVE, FRETTING_LIMITS, goals, [], self.size, steps=6).pose
            return solve(wished, _GIVE, FRETTING_LIMITS, goals, obstacles, self.size, start)

        best = tried(0)
        for turns in _OTHER_TRIES:
            if best.cost > AT_EASE:
                best = min(best, tried(turns), key=lambda solution: solution.cost)

        is_given = np.repeat([press is not None for press in shape.pressed], 3)
        completed = (reconstructed if self.has_sympathy else independent)(
            self.postures, best.pose[POSTURE], 1.0 * is_given
        )
        wished[POSTURE] += np.where(is_given, 0, completed - self.postures.mean(axis=0))
        return solve(wished, _GIVE, FRETTING_LIMITS, goals, obstacles, self.size, best.pose).pose

    def _home(self, shape: Shape) -> np.ndarray:
        """Where the hand would be if nothing had to be exact."""
        aims = self._aims(shape)
        pose = _HOME.copy()
        pose[POSITION] *= self.size
        pose[0] = x = fmean([self._palm_x(finger, press) for finger, press in aims.items()] or [FRET_X[2]])
        across = fmean([on_string(press.thickest, x)[2] for press in aims.values()] or [0])
        pose[2] += 0.45 * across - 0.6 * (half_width(x) - half_width(0))
        pose[5] += 9 * across
        for finger, press in enumerate(shape.pressed):
            if press and press.is_barre:
                angles_of(pose)[finger] = np.radians(_FLAT)
        if shape.is_bending:  # the palm leans towards the nut, and takes the neck in the crook of the thumb
            pose[TURNS] += np.radians([-12, -10, -4])
            pose[1] -= 5 * MM
        return pose

    def _palm_x(self, finger: int, press: Press) -> float:
        spacing = np.clip(FRET_X[press.fret + 1] - FRET_X[press.fret], 17 * MM, 27 * MM)
        return FRET_X[press.fret] - BEHIND_FRET - (finger - 1.15) * spacing * self.size

    def _aims(self, shape: Shape) -> dict[int, Press]:
        """What each finger presses, or else hovers over if that needs no shift."""
        aims = {finger: press for finger, press in enumerate(shape.pressed) if press}
        coming = {finger: press for finger, press in enumerate(shape.coming) if press}
        for finger, press in coming.items():
            offsets = [self._palm_x(finger, press) - self._palm_x(*aim) for aim in aims.items()]
            if np.abs(offsets or [0]).max() < 24 * MM:
                aims[finger] = replace(press, thinnest=press.thickest)
        return aims

    def _goals(self, shape: Shape) -> list[list]:
        aims, x = self._aims(shape), self._home(shape)[0]
        goals = self._thumb_goals(x, shape.is_bending)
        for finger, press in enumerate(shape.pressed):
            if press is None:
                goals += self._hover_goals(finger, aims.get(finger), x)
            elif press.is_barre:
                goals += self._barre_goals(finger, press)
            else:
                goals += self._tip_goals(finger, press)
        return goals

    def _press_goals(self, finger: int, press: Press, point: int, string: int, beyond: float = 0) -> list[list]:
        """Just behind the fret is best, but any place short of the fret before will do: so crowded fingers go back."""
        wire, width = FRET_X[press.fret], FRET_X[press.fret] - FRET_X[press.fret - 1]
        _, height, z = on_string(string, wire)
        flesh = self.size * (RADII[finger, PAD] if point == PAD else RADII[finger, DIP])
        y = flesh + (height if press.is_light else FRET_HEIGHT)
        best = wire - (2.5 * MM if press.is_light else min(BEHIND_FRET, width / 3))
        give = (SURE, SURE if point == PAD else 3 * SURE, 4 * SURE if point == PAD else FREE)
        return [
            goal(finger, point, (wire - width + 3.5 * MM, y, z + beyond - 0.5 * MM), give, (width - 6.5 * MM, 0, 0)),
            goal(finger, point, (best, 0, z), (3.5 * MM, FREE, FREE)),
        ]

    def _tip_goals(self, finger: int, press: Press) -> list[list]:
        """However the finger leans, the string is under its very end."""
        wire, behind = FRET_X[press.fret], FRET_X[press.fret - 1]
        corner = (behind + 2 * MM, 0, on_string(press.thickest, wire)[2] - 2.5 * MM)
        tip = goal(finger, TIP, corner, (SURE, FREE, SURE), (wire - behind - 3.5 * MM, 0, 5 * MM))
        return [tip, *self._press_goals(finger, press, PAD, press.thickest)]

    def _barre_goals(self, finger: int, press: Press) -> list[list]:
        goals = self._press_goals(finger, press, PAD, press.thickest, beyond=1.5 * MM)
        goals[0][7] = 4 * MM if press.thickest == STRINGS else 0  # there is no string beyond for the tip to stop
        for string in {press.thinnest, (press.thinnest + press.thickest) // 2}:
            goals += self._press_goals(finger, press, CROSSING, string)
        return goals

    def _hover_goals(self, finger: int, aim: Press | None, palm_x: float) -> list[list]:
        lowest = on_string(STRINGS, palm_x)[1] + self.size * RADII[finger, PAD] + HOVER[0]
        over = goal(finger, PAD, (0, lowest, -26 * MM), (FREE, 0.8 * MM, 5 * MM), (0, HOVER[1] - HOVER[0], 44 * MM))
        if aim is None:
            return [over]
        place = on_string(aim.thickest, FRET_X[aim.fret] - BEHIND_FRET) * (1, 0, 1) + (0, lowest, 0)
        return [over, goal(finger, PAD, place, (5 * MM, 5 * MM, 4 * MM))]

    def _thumb_goals(self, palm_x: float, is_bending: bool) -> list[list]:
        """Its pad lies on the back of the neck, between the index and the middle finger."""
        x, behind = palm_x - 17 * MM, -DEPTH - self.size * RADII[THUMB, PAD]
        pad = (x - 14 * MM, behind + 7 * MM, 19 * MM) if is_bending else (x, behind, 3 * MM)
        return [
            goal(THUMB, PAD, pad, (10 * MM, 1.2 * MM, 4 * MM)),
            goal(THUMB, DIP, (0, behind - 9 * MM, 0), (FREE, 2 * MM, FREE), (0, 7 * MM, 0)),
        ]


def string_obstacles(shape: Shape) -> list[list]:
    """The part of each ringing string that vibrates, which only a finger that stops it may touch."""
    rods = []
    for string, fret in sorted(shape.ringing):
        start = on_string(string, FRET_X[fret])
        start[1] = FRET_HEIGHT + GAUGES[string - 1] / 2 if fret else start[1]
        owners = [
            finger
            for finger, press in enumerate(shape.pressed)
            if press and press.fret <= fret and (press.covers(string) or (press.is_barre and string < press.thinnest))
        ]
        rods.append(obstacle(start, on_string(string, SCALE_LENGTH), GAUGES[string - 1] / 2 + 0.7 * MM, SURE, owners))
    return rods
