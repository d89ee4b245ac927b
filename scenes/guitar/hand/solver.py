"""Inverse kinematics for a whole hand: the pose nearest to a wished one that meets its goals and keeps clear.

Every wish is an error divided by its `give`, and damped least squares minimises the sum of their squares.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenes.guitar.hand.anatomy import (
    CARPAL,
    DIGIT_SIZE,
    DIP,
    DIP_PER_PIP,
    END_FLEX,
    FINGERS,
    MCP,
    MIDDLE_FLEX,
    PAD,
    PALM_SIZE,
    POSE_SIZE,
    RADII,
    TIP,
)
from scenes.guitar.hand.kinematics import DIGIT_COUNT, Placed, place
from scenes.guitar.neck import MM
from viewer.storage.kernels import kernel

FREE = 1e9  # the give of something that does not matter
CROSSING = -1  # in place of a point of a digit: wherever it passes over the goal's z

LIMIT_GIVE = np.radians(0.2)
TENDON_GIVE = np.radians(16)
FLESH_GIVE = 0.2 * MM
SQUEEZE = 0.9  # of their radii, at which two fingers can come no nearer
TIP_ROOM = 12.2 * MM  # between the middles of any two fingers, however small
SETTLED = 0.002  # a gain in cost that is not worth another step

_MOVED_BY = (0, 3, 4, 5, 5)  # how many of a digit's angles move each of its bones

Triple = tuple[float, float, float]
Wishes = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def goal(digit: int, point: int, place: Sequence[float] | np.ndarray, give: Triple, room: Triple = (0, 0, 0)) -> list:
    """A point of a digit should be at `place`, or up to `room` beyond it along each axis."""
    return [digit, point, *place, *room, *give]


def obstacle(start: np.ndarray, end: np.ndarray, radius: float, give: float, touched_by: Sequence[int] = ()) -> list:
    """A rod that all digits but `touched_by` keep clear of."""
    return [*start, *end, radius, give, sum(1 << digit for digit in touched_by)]


class Solution(NamedTuple):
    pose: np.ndarray
    cost: float


def solve(
    wished: np.ndarray,
    give: np.ndarray,
    limits: np.ndarray,
    goals: Sequence[list] | np.ndarray,
    obstacles: Sequence[list] | np.ndarray,
    size: float,
    start: np.ndarray | None = None,
    steps: int = 40,
) -> Solution:
    """`wished` and `give` are (POSE_SIZE,), and `limits` (2, POSE_SIZE). The search sets out from `start`."""
    pose = np.array(wished if start is None else start, float)
    wishes = wished, give, limits, np.asarray(goals, float).reshape(-1, 11), np.asarray(obstacles, float).reshape(-1, 9)
    cost = _descend(pose, wishes, float(size), Placed.empty(), steps)
    return Solution(pose.clip(*limits), cost)


@kernel
def _descend(pose: np.ndarray, wishes: Wishes, size: float, bones: Placed, steps: int) -> float:
    """Levenberg and Marquardt's method, in place."""
    system, tried = np.zeros((POSE_SIZE + 1, POSE_SIZE + 1)), np.zeros((POSE_SIZE + 1, POSE_SIZE + 1))
    trial, step, damping, cost = np.empty(POSE_SIZE), np.zeros(POSE_SIZE), 1.0, FREE * FREE
    for _ in range(steps):
        for index in range(POSE_SIZE):
            trial[index] = pose[index] - step[index]
        _linearise(trial, wishes, size, bones, tried)
        gain = cost - tried[POSE_SIZE, POSE_SIZE]
        if gain > 0:
            system, tried, cost = tried, system, tried[POSE_SIZE, POSE_SIZE]
            for index in range(POSE_SIZE):
                pose[index] = trial[index]
            if gain < SETTLED and damping < 10:
                break
            damping /= 3
        else:
            damping = 5 * damping + 1
        _damped_step(system, damping, tried, step)
    return cost


@kernel
def _damped_step(system: np.ndarray, damping: float, factor: np.ndarray, step: np.ndarray) -> None:
    """By Cholesky's factor, whose last row comes out as the forward substitution."""
    for row in range(POSE_SIZE + 1):
        for column in range(min(row + 1, POSE_SIZE)):
            rest = system[row, column]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            if row == column:
                factor[row, row] = np.sqrt(rest + damping * (3e4 if row < 3 else 30))  # metres, or radians
            else:
                factor[row, column] = rest / factor[column, column]
    for row in range(POSE_SIZE - 1, -1, -1):
        rest = factor[POSE_SIZE, row]
        for below in range(row + 1, POSE_SIZE):
            rest -= factor[below, row] * step[below]
        step[row] = rest / factor[row, row]


@kernel
def _linearise(pose: np.ndarray, wishes: Wishes, size: float, bones: Placed, system: np.ndarray) -> None:
    """Sums the outer products of each error's slopes and itself, so the last row is the gradient and the cost."""
    wished, give, limits, goals, obstacles = wishes
    place(pose, size, bones.points, bones.rotations, bones.hinges)
    system.fill(0)
    slopes = np.zeros(POSE_SIZE + 1)
    for index in range(POSE_SIZE):
        beyond = pose[index] - min(max(pose[index], limits[0, index]), limits[1, index])
        for error, weight in (
            (pose[index] - wished[index], give[index] ** -2),
            (beyond, (beyond != 0) / LIMIT_GIVE**2),
        ):
            system[index, index] += weight
            system[POSE_SIZE, index] += weight * error
            system[POSE_SIZE, POSE_SIZE] += weight * error**2
    for finger in range(FINGERS):
        middle, end = PALM_SIZE + finger * DIGIT_SIZE + MIDDLE_FLEX, PALM_SIZE + finger * DIGIT_SIZE + END_FLEX
        slopes[middle], slopes[end] = -DIP_PER_PIP, 1
        _add(system, slopes, pose[end] - DIP_PER_PIP * pose[middle], TENDON_GIVE)
    _add_goals(system, slopes, pose, bones, goals)
    _add_obstacles(system, slopes, pose, bones, size, obstacles)
    _add_neighbours(system, slopes, pose, bones, size)


@kernel
def _add_goals(system: np.ndarray, slopes: np.ndarray, pose: np.ndarray, bones: Placed, goals: np.ndarray) -> None:
    for row in goals:
        digit, bone, share = int(row[0]), int(row[1]) - 1, 1.0
        line = bones.points[digit]
        if row[1] == CROSSING:
            bone = DIP
            while bone > MCP and line[bone, 2] > row[4]:
                bone -= 1
            share = min(max((row[4] - line[bone, 2]) / max(line[bone + 1, 2] - line[bone, 2], MM), 0), 1)
        point = _between(line[bone], line[bone + 1], share)
        for axis in range(3):
            error = point[axis] - min(max(point[axis], row[2 + axis]), row[2 + axis] + row[5 + axis])
            if row[8 + axis] < FREE and (error != 0 or row[5 + axis] == 0):
                _lean(
                    slopes, pose, bones, digit, bone, point, (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
                )
                _add(system, slopes, error, row[8 + axis])


@kernel
def _add_obstacles(
    system: np.ndarray, slopes: np.ndarray, pose: np.ndarray, bones: Placed, size: float, obstacles: np.ndarray
) -> None:
    for row in obstacles:
        for digit in range(DIGIT_COUNT):
            if int(row[8]) >> digit & 1:
                continue
            line = bones.points[digit]
            for bone in range(CARPAL, PAD):
                share, _, point, away, distance = _nearest(line[bone], line[bone + 1], row[:3], row[3:6])
                gap = distance - row[6] - size * _radius(digit, bone, share)
                if gap < 0:
                    _lean(slopes, pose, bones, digit, bone, point, away)
                    _add(system, slopes, gap, row[7])


@kernel
def _add_neighbours(system: np.ndarray, slopes: np.ndarray, pose: np.ndarray, bones: Placed, size: float) -> None:
    for first in range(FINGERS):
        for second in range(first + 1, FINGERS):
            ours, theirs = bones.points[first], bones.points[second]
            for bone in range(MCP, TIP):
                for other in range(MCP, TIP):
                    share, its_share, point, away, distance = _nearest(
                        ours[bone], ours[bone + 1], theirs[other], theirs[other + 1]
                    )
                    room = SQUEEZE * size * (_radius(first, bone, share) + _radius(second, other, its_share))
                    gap = distance - max(room, TIP_ROOM)
                    if gap < 0:
                        _lean(slopes, pose, bones, first, bone, point, away)
                        _lean(slopes, pose, bones, second, other, point, (-away[0], -away[1], -away[2]))
                        _add(system, slopes, gap, FLESH_GIVE)


@kernel
def _lean(slopes: np.ndarray, pose: np.ndarray, bones: Placed, digit: int, bone: int, at: Triple, way: Triple) -> None:
    """Adds how fast each number of the pose moves a point of a bone along `way`."""
    for axis in range(3):
        slopes[axis] += way[axis]
        slopes[3 + axis] += _swing(bones.hinges[3 + axis], pose[:3], at, way)
    for angle in range(_MOVED_BY[bone]):
        index = PALM_SIZE + digit * DIGIT_SIZE + angle
        slopes[index] += _swing(bones.hinges[index], bones.points[digit, max(angle - 1, MCP)], at, way)


@kernel
def _swing(hinge: np.ndarray, pivot: np.ndarray, at: Triple, way: Triple) -> float:
    x, y, z = at[0] - pivot[0], at[1] - pivot[1], at[2] - pivot[2]
    return (
        hinge[0] * (y * way[2] - z * way[1])
        + hinge[1] * (z * way[0] - x * way[2])
        + hinge[2] * (x * way[1] - y * way[0])
    )


@kernel
def _add(system: np.ndarray, slopes: np.ndarray, error: float, give: float) -> None:
    """Leaves `slopes` clear for the next error."""
    slopes[POSE_SIZE] = error
    for row in range(POSE_SIZE + 1):
        if slopes[row] != 0:
            weighted = slopes[row] / give**2
            for column in range(row + 1):
                system[row, column] += weighted * slopes[column]
    slopes.fill(0)


@kernel
def _radius(digit: int, bone: int, share: float) -> float:
    return RADII[digit, bone] * (1 - share) + (RADII[digit, bone + 1] * share if bone < PAD else 0)


@kernel
def _between(a: np.ndarray, b: np.ndarray, share: float) -> Triple:
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])


@kernel
def _nearest(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> tuple:
    """Where ab and cd come nearest: a share of each, the point of ab, the way from cd to ab, and the distance."""
    uu = uv = vv = uw = vw = 0.0
    for axis in range(3):
        u, v, w = b[axis] - a[axis], d[axis] - c[axis], a[axis] - c[axis]
        uu, uv, vv, uw, vw = uu + u * u, uv + u * v, vv + v * v, uw + u * w, vw + v * w
    share = min(max((uv * vw - vv * uw) / max(uu * vv - uv * uv, 1e-18), 0.0), 1.0)
    other = min(max((vw + uv * share) / vv, 0.0), 1.0)
    share = min(max((uv * other - uw) / uu, 0.0), 1.0)
    here, there = _between(a, b, share), _between(c, d, other)
    x, y, z = here[0] - there[0], here[1] - there[1], here[2] - there[2]
    distance = np.sqrt(x * x + y * y + z * z) + 1e-12
    return share, other, here, (x / distance, y / distance, z / distance), distance
