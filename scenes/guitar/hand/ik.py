"""Inverse kinematics for a whole hand, as nonlinear least squares solved by the Levenberg-Marquardt method.

The residuals keep the pose near a preferred one and within its limits, couple each finger's last two joints, bring
points to their goals, and keep the digits out of obstacles and each other. Each is divided by its tolerance: the error,
in metres or radians, that costs 1. Bones collide as tapered capsules.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenes.guitar.hand import anatomy
from scenes.guitar.hand.anatomy import CARPAL, DIGITS, DIP, FINGERS, MCP, PAD, POSE_DOFS, RADII, TIP, HandBones
from scenes.guitar.neck import MM
from viewer.storage.kernels import kernel

FREE = 1e9  # the tolerance of something that does not matter
CROSSING = -1  # stands for a digit's point in a goal: wherever the digit passes the goal's z

LIMIT_TOLERANCE = np.radians(0.2)
TENDON_TOLERANCE = np.radians(16)
OVERLAP_TOLERANCE = 0.2 * MM  # of two fingers
FLESH_COMPRESSION = 0.9  # fingers that touch are squeezed to this fraction of their radii
MIN_FINGER_DISTANCE = 12.2 * MM  # between the centre lines of any two fingers, however small the hand
MIN_IMPROVEMENT = 0.002  # a smaller fall in cost ends the search

_DOFS_BY_BONE = (0, 3, 4, 5, 5)  # how many of a digit's angles move each of its bones

Triple = tuple[float, float, float]


class IkGoal(NamedTuple):
    """Asks for a point of a digit to lie in the box from `position` to `position + extent`."""

    digit: int
    point: int  # such as `PAD`, or `CROSSING`
    position: Triple | np.ndarray
    tolerance: Triple  # along each axis
    extent: Triple = (0, 0, 0)


class CapsuleObstacle(NamedTuple):
    """A capsule that the digits keep out of."""

    start: Triple | np.ndarray
    end: Triple | np.ndarray
    radius: float
    tolerance: float
    ignored_digits: int = 0  # a bit for each digit that may touch it


class IkSolution(NamedTuple):
    """A pose, and the sum of its squared residuals."""

    pose: np.ndarray
    cost: float


# Goals and obstacles as records, which kernels can read.
_GOAL = np.dtype(list(zip(IkGoal._fields, ("i8", "i8", "3f8", "3f8", "3f8"), strict=True)))
_OBSTACLE = np.dtype(list(zip(CapsuleObstacle._fields, ("3f8", "3f8", "f8", "f8", "i8"), strict=True)))
_Problem = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # `solve_hand_ik`'s first five arguments


def solve_hand_ik(
    preferred: np.ndarray,
    tolerances: np.ndarray,
    limits: np.ndarray,
    goals: Sequence[IkGoal],
    obstacles: Sequence[CapsuleObstacle],
    size: float,
    start: np.ndarray | None = None,
    steps: int = 40,
) -> IkSolution:
    """Finds the pose nearest to `preferred` that meets the goals and avoids the obstacles, as far as it can.

    `preferred` and its `tolerances` are (POSE_DOFS,), and `limits` is (2, POSE_DOFS). The search is local, and begins
    at `start`, or else at `preferred`, and takes at most `steps` steps. The result is always within the limits.
    """
    pose = np.array(preferred if start is None else start, float)
    problem = preferred, tolerances, limits, np.array(goals, _GOAL), np.array(obstacles, _OBSTACLE)
    cost = _levenberg_marquardt(pose, problem, float(size), HandBones.empty(), steps)
    return IkSolution(pose.clip(*limits), cost)


@kernel
def _levenberg_marquardt(pose: np.ndarray, problem: _Problem, size: float, bones: HandBones, steps: int) -> float:
    """Improves `pose` in place, and returns its cost."""
    system, trial_system = np.zeros((POSE_DOFS + 1, POSE_DOFS + 1)), np.zeros((POSE_DOFS + 1, POSE_DOFS + 1))
    trial, step, damping, cost = np.empty(POSE_DOFS), np.zeros(POSE_DOFS), 1.0, FREE * FREE
    for _ in range(steps):
        for dof in range(POSE_DOFS):
            trial[dof] = pose[dof] - step[dof]
        _linearise(trial, problem, size, bones, trial_system)
        improvement = cost - trial_system[POSE_DOFS, POSE_DOFS]
        if improvement > 0:
            system, trial_system, cost = trial_system, system, trial_system[POSE_DOFS, POSE_DOFS]
            for dof in range(POSE_DOFS):
                pose[dof] = trial[dof]
            if improvement < MIN_IMPROVEMENT and damping < 10:
                break
            damping /= 3
        else:
            damping = 5 * damping + 1
        _solve_step(system, damping, trial_system, step)
    return cost


@kernel
def _solve_step(system: np.ndarray, damping: float, factor: np.ndarray, step: np.ndarray) -> None:
    """Solves the damped normal equations for `step`, by Cholesky factorisation into the scratch array `factor`.

    The gradient is the system's last row, so the factor's last row is the result of forward substitution.
    """
    for row in range(POSE_DOFS + 1):
        for column in range(min(row + 1, POSE_DOFS)):
            remainder = system[row, column]
            for inner in range(column):
                remainder -= factor[row, inner] * factor[column, inner]
            if row == column:
                factor[row, row] = np.sqrt(remainder + damping * (3e4 if row < 3 else 30))  # for metres, or radians
            else:
                factor[row, column] = remainder / factor[column, column]
    for row in range(POSE_DOFS - 1, -1, -1):
        remainder = factor[POSE_DOFS, row]
        for below in range(row + 1, POSE_DOFS):
            remainder -= factor[below, row] * step[below]
        step[row] = remainder / factor[row, row]


@kernel
def _linearise(pose: np.ndarray, problem: _Problem, size: float, bones: HandBones, system: np.ndarray) -> None:
    """Builds the normal equations at `pose`, for the Jacobian J and the residuals r.

    `system` becomes the lower triangle of [J r]' [J r]. So its last row is J'r, and that row's last entry is the cost.
    """
    preferred, tolerances, limits, goals, obstacles = problem
    anatomy.forward_kinematics(pose, size, bones.points, bones.rotation_matrices, bones.axes)
    system.fill(0)
    jacobian = np.zeros(POSE_DOFS + 1)  # one row at a time
    for dof in range(POSE_DOFS):
        excess = pose[dof] - min(max(pose[dof], limits[0, dof]), limits[1, dof])
        for error, weight in (
            (pose[dof] - preferred[dof], tolerances[dof] ** -2),
            (excess, (excess != 0) / LIMIT_TOLERANCE**2),
        ):
            system[dof, dof] += weight
            system[POSE_DOFS, dof] += weight * error
            system[POSE_DOFS, POSE_DOFS] += weight * error**2
    for finger in range(FINGERS):
        pip, dip = anatomy.POSTURE[3 * finger + 1], anatomy.POSTURE[3 * finger + 2]
        jacobian[pip], jacobian[dip] = -anatomy.DIP_PER_PIP, 1
        _add_residual(system, jacobian, pose[dip] - anatomy.DIP_PER_PIP * pose[pip], TENDON_TOLERANCE)
    _add_goals(system, jacobian, pose, bones, goals)
    _add_obstacles(system, jacobian, pose, bones, size, obstacles)
    _add_finger_collisions(system, jacobian, pose, bones, size)


@kernel
def _add_goals(system: np.ndarray, jacobian: np.ndarray, pose: np.ndarray, bones: HandBones, goals: np.ndarray) -> None:
    for goal in goals:
        chain, bone, fraction = bones.points[goal.digit], goal.point - 1, 1.0
        if goal.point == CROSSING:
            bone, z = DIP, goal.position[2]
            while bone > MCP and chain[bone, 2] > z:
                bone -= 1
            fraction = min(max((z - chain[bone, 2]) / max(chain[bone + 1, 2] - chain[bone, 2], MM), 0), 1)
        point = _lerp(chain[bone], chain[bone + 1], fraction)
        for axis in range(3):
            error = point[axis] - min(max(point[axis], goal.position[axis]), goal.position[axis] + goal.extent[axis])
            if goal.tolerance[axis] < FREE and (error != 0 or goal.extent[axis] == 0):
                direction = 1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2)
                _add_derivatives(jacobian, pose, bones, goal.digit, bone, point, direction)
                _add_residual(system, jacobian, error, goal.tolerance[axis])


@kernel
def _add_obstacles(
    system: np.ndarray, jacobian: np.ndarray, pose: np.ndarray, bones: HandBones, size: float, obstacles: np.ndarray
) -> None:
    for obstacle in obstacles:
        for digit in range(DIGITS):
            if obstacle.ignored_digits >> digit & 1:
                continue
            chain = bones.points[digit]
            for bone in range(CARPAL, PAD):
                fraction, _, point, normal, distance = _closest_points(
                    chain[bone], chain[bone + 1], obstacle.start, obstacle.end
                )
                gap = distance - obstacle.radius - size * _bone_radius(digit, bone, fraction)
                if gap < 0:
                    _add_derivatives(jacobian, pose, bones, digit, bone, point, normal)
                    _add_residual(system, jacobian, gap, obstacle.tolerance)


@kernel
def _add_finger_collisions(
    system: np.ndarray, jacobian: np.ndarray, pose: np.ndarray, bones: HandBones, size: float
) -> None:
    for finger_a in range(FINGERS):
        for finger_b in range(finger_a + 1, FINGERS):
            chain_a, chain_b = bones.points[finger_a], bones.points[finger_b]
            for bone_a in range(MCP, TIP):
                for bone_b in range(MCP, TIP):
                    fraction_a, fraction_b, point, normal, distance = _closest_points(
                        chain_a[bone_a], chain_a[bone_a + 1], chain_b[bone_b], chain_b[bone_b + 1]
                    )
                    radii = _bone_radius(finger_a, bone_a, fraction_a) + _bone_radius(finger_b, bone_b, fraction_b)
                    gap = distance - max(FLESH_COMPRESSION * size * radii, MIN_FINGER_DISTANCE)
                    if gap < 0:
                        opposite = -normal[0], -normal[1], -normal[2]
                        _add_derivatives(jacobian, pose, bones, finger_a, bone_a, point, normal)
                        _add_derivatives(jacobian, pose, bones, finger_b, bone_b, point, opposite)
                        _add_residual(system, jacobian, gap, OVERLAP_TOLERANCE)


@kernel
def _add_derivatives(
    jacobian: np.ndarray, pose: np.ndarray, bones: HandBones, digit: int, bone: int, point: Triple, direction: Triple
) -> None:
    """Adds to a row of the Jacobian how fast each degree of freedom moves a point of a bone along `direction`."""
    for axis in range(3):
        jacobian[axis] += direction[axis]
        jacobian[3 + axis] += _hinge_derivative(bones.axes[3 + axis], pose[:3], point, direction)
    for angle in range(_DOFS_BY_BONE[bone]):
        dof = anatomy.PALM_DOFS + digit * anatomy.DIGIT_DOFS + angle
        jacobian[dof] += _hinge_derivative(bones.axes[dof], bones.points[digit, max(angle - 1, MCP)], point, direction)


@kernel
def _hinge_derivative(axis: np.ndarray, pivot: np.ndarray, point: Triple, direction: Triple) -> float:
    """How fast a point moves along `direction` as it rotates about a hinge, in metres a radian."""
    x, y, z = point[0] - pivot[0], point[1] - pivot[1], point[2] - pivot[2]
    dx, dy, dz = direction
    return axis[0] * (y * dz - z * dy) + axis[1] * (z * dx - x * dz) + axis[2] * (x * dy - y * dx)


@kernel
def _add_residual(system: np.ndarray, jacobian: np.ndarray, error: float, tolerance: float) -> None:
    """Adds one error and its row of the Jacobian to the normal equations, and clears the row for the next."""
    jacobian[POSE_DOFS] = error
    for row in range(POSE_DOFS + 1):
        if jacobian[row] != 0:
            weighted = jacobian[row] / tolerance**2
            for column in range(row + 1):
                system[row, column] += weighted * jacobian[column]
    jacobian.fill(0)


@kernel
def _bone_radius(digit: int, bone: int, fraction: float) -> float:
    """The radius part of the way along a bone. From the pad to the tip it tapers to 0."""
    return RADII[digit, bone] * (1 - fraction) + (RADII[digit, bone + 1] * fraction if bone < PAD else 0)


@kernel
def _lerp(a: np.ndarray, b: np.ndarray, fraction: float) -> Triple:
    return a[0] + fraction * (b[0] - a[0]), a[1] + fraction * (b[1] - a[1]), a[2] + fraction * (b[2] - a[2])


@kernel
def _closest_points(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> tuple:
    """Where the segments ab and cd come closest.

    Returns the fraction along each, the point on ab, the unit vector from cd to ab, and the distance.
    """
    uu = uv = vv = uw = vw = 0.0
    for axis in range(3):
        u, v, w = b[axis] - a[axis], d[axis] - c[axis], a[axis] - c[axis]
        uu, uv, vv, uw, vw = uu + u * u, uv + u * v, vv + v * v, uw + u * w, vw + v * w
    s = min(max((uv * vw - vv * uw) / max(uu * vv - uv * uv, 1e-18), 0.0), 1.0)
    t = min(max((vw + uv * s) / vv, 0.0), 1.0)
    s = min(max((uv * t - uw) / uu, 0.0), 1.0)
    on_ab, on_cd = _lerp(a, b, s), _lerp(c, d, t)
    x, y, z = on_ab[0] - on_cd[0], on_ab[1] - on_cd[1], on_ab[2] - on_cd[2]
    distance = np.sqrt(x * x + y * y + z * z) + 1e-12
    return s, t, on_ab, (x / distance, y / distance, z / distance), distance
