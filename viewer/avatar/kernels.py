"""The compiled loops for VRM's node constraints and spring bones, and for self-collision.

A transform (3, 4) takes a joint from its rest pose to its posed one, in the world. `subtree_ends` has the index after
each joint's last descendant. Vectors are tuples, so that nothing is allocated.
"""

import math

import numpy as np

from viewer.avatar.avatar import AIM, NO_JOINT, ROLL
from viewer.storage.kernels import inner_kernel, kernel

Vector = tuple[float, float, float]
_ZERO = (0.0, 0.0, 0.0)

ARM_STEPS, MEETING_STEPS = 6, 4  # of arm IK, and the first of those. More would whip an arm round what it meets.
MAX_ARM_STEP = 0.15  # radians
ARM_DAMPING = 0.08  # metres of leverage, under which a push turns an arm less than it needs
CONTACT_MARGIN = 0.03  # metres over which a contact takes hold
CORE_SIZE = 0.6  # the fraction of a hull in which its push fades towards the core
SURE_AGREEMENT = 0.85  # of an arm's contacts, from which it is pushed all the way out
MEETING_DEPTH = 0.08  # metres into the body at which the hands are only half drawn together


@kernel
def apply_constraints(
    figures: np.ndarray, constraints: np.ndarray, rest_positions: np.ndarray, parents: np.ndarray,
    subtree_ends: np.ndarray,
) -> None:  # fmt: skip
    """Applies CONSTRAINT records, in order, to the transforms `figures` (figures, joints, 3, 4) in place."""
    for figure in range(len(figures)):
        transforms = figures[figure]
        for index in range(len(constraints)):
            constraint = constraints[index]
            joint, source, axis = constraint.joint, constraint.source, _vector(constraint.axes[0])
            pivot = _vector(rest_positions[joint])
            if constraint.kind == AIM:
                target = _transform(transforms[source], _vector(rest_positions[source]))
                direction = _subtract(target, _transform(transforms[joint], pivot))
                axis, angle = _rotation_between(axis, _rotate_inverse(transforms[joint], direction))
            else:
                source_axis, angle = _local_rotation(transforms[max(parents[source], 0)], transforms[source])
                if constraint.kind == ROLL:  # the twist of a swing-twist decomposition
                    angle = 2 * math.atan2(math.sin(angle / 2) * _dot(source_axis, axis), math.cos(angle / 2))
                else:
                    axis = _rotate(constraint.axes, source_axis)
            _rotate_subtree(transforms, joint, subtree_ends[joint], pivot, axis, angle * constraint.weight)


@kernel
def step_springs(
    transforms: np.ndarray, tails: np.ndarray, springs: np.ndarray, colliders: np.ndarray, collides: np.ndarray,
    rest_positions: np.ndarray, subtree_ends: np.ndarray, dt: float,
) -> None:  # fmt: skip
    """One Verlet step of VRM's spring bones, which changes `transforms` (joints, 3, 4) and `tails` in place.

    `tails` (springs, 6) has each tail's current and previous position, in the space of its centre. A `dt` of 0 seconds
    starts them at rest.
    """
    for index in range(len(springs)):
        spring = springs[index]
        joint = spring.joint
        pivot, current = _vector(rest_positions[joint]), _vector(tails[index])
        head, rest_tail = _transform(transforms[joint], pivot), _transform(transforms[joint], _vector(spring.tail))
        bone = _subtract(_vector(spring.tail), pivot)
        length, tail = math.sqrt(_dot(bone, bone)), rest_tail
        if dt > 0:
            tail = _add_scaled(current, _subtract(current, _vector(tails[index, 3:])), 1 - spring.drag)
            tail = tail if spring.centre == NO_JOINT else _transform(transforms[spring.centre], tail)
            tail = _add_scaled(tail, _subtract(rest_tail, head), dt * spring.stiffness / length)
            tail = _at_distance(head, _add_scaled(tail, _vector(spring.gravity), dt), length)
        for other in range(len(colliders)):
            if collides[index, other]:
                collider = colliders[other]
                start = _transform(transforms[collider.joint], _vector(collider.start))
                span = _subtract(_transform(transforms[collider.joint], _vector(collider.end)), start)
                fraction = min(max(_dot(_subtract(tail, start), span) / max(_dot(span, span), 1e-12), 0.0), 1.0)
                nearest, min_distance = _add_scaled(start, span, fraction), collider.radius + spring.radius
                offset = _subtract(tail, nearest)
                if _dot(offset, offset) < min_distance * min_distance:
                    tail = _at_distance(head, _at_distance(nearest, tail, min_distance), length)
        axis, angle = _rotation_between(bone, _rotate_inverse(transforms[joint], _subtract(tail, head)))
        _rotate_subtree(transforms, joint, subtree_ends[joint], pivot, axis, angle)
        if spring.centre != NO_JOINT:
            centre = transforms[spring.centre]
            tail = _rotate_inverse(centre, _subtract(tail, _transform(centre, _ZERO)))
        for n in range(3):
            tails[index, n], tails[index, 3 + n] = tail[n], current[n] if dt > 0 else tail[n]


@kernel
def solve_arms(
    figures: np.ndarray,
    hulls: np.ndarray,
    probes: np.ndarray,
    arm_links: np.ndarray,
    palm_gaps: np.ndarray,
    meeting: np.ndarray,
    unit: float,
) -> None:
    """Turns the arms in the transforms `figures` (figures, joints, 3, 4) in place, to push PROBEs out of HULLs.

    `hulls`, `probes` and `arm_links` have a row for each arm. With the weights `meeting` (figures,), the line from the
    right palm to the left is brought to `palm_gaps` (figures, 3). `unit` is the length of a metre.

    An arm that passes right through the body cannot stay outside it without jumping from one side to the other. So the
    less its contacts agree on the way out, the more of their depth is left as slack.
    """
    points, turns = np.empty((2, probes.shape[1], 3)), np.empty((2, 2, 3, 4))  # those of the upper and the lower arms
    slacks = np.empty(2)
    for figure in range(len(figures)):
        transforms, weight = figures[figure], meeting[figure]
        for side in range(2):
            for link, row, column in np.ndindex(2, 3, 4):
                turns[side, link, row, column] = row == column
            for index in range(probes.shape[1]):
                probe = probes[side, index]
                _store(points[side, index], _transform(transforms[probe.joint], _vector(probe.centre)))
        gap = _subtract(_vector(points[0, 3]), _vector(points[1, 3]))
        goal, depth = _add_scaled(gap, _subtract(_vector(palm_gaps[figure]), gap), weight), 0.0
        for side in range(2):
            _, _, deepest, agreement = _contacts(transforms, hulls[side], probes[side], points[side], 0.0, unit)
            doubt = 1 - min(agreement / SURE_AGREEMENT, 1.0)
            slacks[side], depth = deepest * doubt * doubt * (3 - 2 * doubt), depth + deepest
        weight /= 1 + (depth / (MEETING_DEPTH * unit)) ** 2
        for step in range(ARM_STEPS):
            is_meeting, depth = weight > 0 and step < MEETING_STEPS, 0.0
            error = _subtract(goal, _subtract(_vector(points[0, 3]), _vector(points[1, 3])))
            for side in range(2):
                if is_meeting:
                    share = (0.5 - side) * weight * math.sqrt(_dot(error, error))
                    swing, bend = _arm_step(points[side], 3, _normalise(error), share, unit)
                    _turn_arm(points[side], turns[side], swing, bend)
                swing, bend, deepest, _ = _contacts(
                    transforms, hulls[side], probes[side], points[side], slacks[side], unit
                )
                _turn_arm(points[side], turns[side], swing, bend)
                depth += deepest
            if depth == 0 and not is_meeting:
                break
        for side in range(2):
            for joint in range(len(transforms)):
                if arm_links[side, joint]:
                    _compose(turns[side, arm_links[side, joint] - 1], transforms[joint])


@inner_kernel
def _contacts(
    transforms: np.ndarray, hulls: np.ndarray, probes: np.ndarray, points: np.ndarray, slack: float, unit: float
) -> tuple[Vector, float, float, float]:
    """An arm's contacts with the hulls that are more than `slack` deep.

    Returns the mean of their `_arm_step`s, weighted by depth; the greatest depth; and their agreement, which is 1 if
    they all push one way, and falls to 0 if they push against each other or lie at a hull's core.
    """
    swing, bend, push, total, deepest, margin = _ZERO, 0.0, _ZERO, 1e-12, 0.0, CONTACT_MARGIN * unit
    for which in range(len(hulls)):
        hull = hulls[which]
        core = _transform(transforms[hull.joint], _vector(hull.core))
        for index in range(1, len(probes)):
            offset, radius = _subtract(_vector(points[index]), core), probes[index].radius + margin / 2
            if _dot(offset, offset) < (hull.bound + radius) ** 2:
                level, depth, normal = _hull_depth(hull.planes, _rotate_inverse(transforms[hull.joint], offset))
                depth += radius - slack
                if depth > 0:
                    normal = _rotate(transforms[hull.joint], normal)
                    certainty, weight = min(level / CORE_SIZE, 1.0), depth * depth / (depth + margin)
                    own_swing, own_bend = _arm_step(points, index, normal, weight * certainty, unit)
                    swing, bend = _add_scaled(swing, own_swing, weight), bend + own_bend * weight
                    push = _add_scaled(push, normal, weight * certainty)
                    total, deepest = total + weight, max(deepest, depth)
    return _add_scaled(_ZERO, swing, 1 / total), bend / total, deepest, math.sqrt(_dot(push, push)) / total


@inner_kernel
def _hull_depth(planes: np.ndarray, offset: Vector) -> tuple[float, float, Vector]:
    """For a point at `offset` from a hull's core: its level, which is 1 on the surface, its depth, and the way out.

    The level is the 16-norm of its heights over the `planes`, which rounds the hull's edges. The way out is the
    gradient of the 4-norm, which turns more gradually.
    """
    total, gradient, outward = 1e-200, _ZERO, _ZERO
    for index in range(len(planes)):
        plane = _vector(planes[index])
        height = max(_dot(plane, offset), 0.0)
        total += height**16
        gradient, outward = _add_scaled(gradient, plane, height**15), _add_scaled(outward, plane, height**3)
    level = total ** (1 / 16)
    slope = math.sqrt(_dot(gradient, gradient)) * level / total
    return level, (1 - level) / max(slope, 1e-9), _normalise(outward)


@inner_kernel
def _arm_step(points: np.ndarray, index: int, direction: Vector, distance: float, unit: float) -> tuple[Vector, float]:
    """The damped least-squares step that moves a point of an arm: a rotation vector at the shoulder, and a bend."""
    point = _vector(points[index])
    swing = _cross(_subtract(point, _vector(points[0])), direction)
    bend = _dot(_cross(_subtract(point, _vector(points[1])), direction), _elbow_axis(points))
    gain = distance / (_dot(swing, swing) + bend * bend + (ARM_DAMPING * unit) ** 2)
    return _add_scaled(_ZERO, swing, gain), bend * gain


@inner_kernel
def _elbow_axis(points: np.ndarray) -> Vector:
    """The axis of an arm's elbow. It shrinks to nothing as the arm straightens or folds, so those are its limits."""
    upper, lower = _subtract(_vector(points[1]), _vector(points[0])), _subtract(_vector(points[2]), _vector(points[1]))
    return _cross(_normalise(upper), _normalise(lower))


@inner_kernel
def _turn_arm(points: np.ndarray, turns: np.ndarray, swing: Vector, bend: float) -> None:
    """Takes an arm's step, limited to about MAX_ARM_STEP, in its `points` and its two `turns` (2, 3, 4)."""
    limit = 1 / math.sqrt(1 + (_dot(swing, swing) + bend * bend) / MAX_ARM_STEP**2)
    _turn_links(points, turns, 1, _add_scaled(_ZERO, _elbow_axis(points), bend * limit))
    _turn_links(points, turns, 0, _add_scaled(_ZERO, swing, limit))


@inner_kernel
def _turn_links(points: np.ndarray, turns: np.ndarray, first: int, rotation: Vector) -> None:
    """Rotates all of an arm below its point `first` about that point, by a rotation vector in the world."""
    pivot, axis, angle = _vector(points[first]), _normalise(rotation), math.sqrt(_dot(rotation, rotation))
    cosine, sine = math.cos(angle), math.sin(angle)
    for index in range(first + 1, len(points)):
        offset = _rodrigues(_subtract(_vector(points[index]), pivot), axis, cosine, sine)
        _store(points[index], _add_scaled(pivot, offset, 1.0))
    for link in range(first, 2):
        for column in range(4):
            old, origin = _vector(turns[link, :, column]), pivot if column == 3 else _ZERO
            new = _add_scaled(origin, _rodrigues(_subtract(old, origin), axis, cosine, sine), 1.0)
            _store(turns[link, :, column], new)


@inner_kernel
def _compose(outer: np.ndarray, inner: np.ndarray) -> None:
    """Applies the transform `outer` to `inner`, in place."""
    for column in range(4):
        old = _vector(inner[:, column])
        _store(inner[:, column], _transform(outer, old) if column == 3 else _rotate(outer, old))


@inner_kernel
def _rodrigues(vector: Vector, axis: Vector, cosine: float, sine: float) -> Vector:
    """Rotates a vector about a unit axis, by the angle with this cosine and sine."""
    turned = _add_scaled(_add_scaled(_ZERO, vector, cosine), _cross(axis, vector), sine)
    return _add_scaled(turned, axis, (1 - cosine) * _dot(vector, axis))


@inner_kernel
def _rotate_subtree(transforms: np.ndarray, joint: int, end: int, pivot: Vector, axis: Vector, angle: float) -> None:
    """Rotates a joint about a pivot and an axis of the rest pose, and gives its descendants the same transform."""
    cosine, sine, transform = math.cos(angle), math.sin(angle), transforms[joint]
    for row in range(3):
        old = _vector(transform[row])
        new = _rodrigues(old, axis, cosine, -sine)
        translation = transform[row, 3] + _dot(_subtract(old, new), pivot)
        for other in range(joint, end):
            transforms[other, row, 0], transforms[other, row, 1], transforms[other, row, 2] = new
            transforms[other, row, 3] = translation


@inner_kernel
def _local_rotation(parent: np.ndarray, child: np.ndarray) -> tuple[Vector, float]:
    """The axis and angle of the transform `child`, relative to `parent`."""
    x = _rotate_inverse(parent, _rotate(child, (1.0, 0.0, 0.0)))
    y = _rotate_inverse(parent, _rotate(child, (0.0, 1.0, 0.0)))
    z = _cross(x, y)
    axis = y[2] - z[1], z[0] - x[2], x[1] - y[0]
    return _normalise(axis), math.atan2(math.sqrt(_dot(axis, axis)), x[0] + y[1] + z[2] - 1)


@inner_kernel
def _rotation_between(source: Vector, target: Vector) -> tuple[Vector, float]:
    """The axis and angle of the shortest rotation between two directions. The angle is 0 if they are in line."""
    axis = _cross(source, target)
    sine = math.sqrt(_dot(axis, axis))
    return _normalise(axis), math.atan2(sine, _dot(source, target)) if sine > 1e-14 else 0.0


@inner_kernel
def _at_distance(origin: Vector, point: Vector, distance: float) -> Vector:
    """The point at `distance` from `origin`, in the direction of `point`."""
    return _add_scaled(origin, _normalise(_subtract(point, origin)), distance)


@inner_kernel
def _transform(matrix: np.ndarray, point: Vector) -> Vector:
    return _add_scaled(_rotate(matrix, point), (matrix[0, 3], matrix[1, 3], matrix[2, 3]), 1.0)


@inner_kernel
def _rotate(matrix: np.ndarray, vector: Vector) -> Vector:
    return _dot(_vector(matrix[0]), vector), _dot(_vector(matrix[1]), vector), _dot(_vector(matrix[2]), vector)


@inner_kernel
def _rotate_inverse(matrix: np.ndarray, vector: Vector) -> Vector:
    result = _add_scaled(_ZERO, _vector(matrix[0]), vector[0])
    return _add_scaled(_add_scaled(result, _vector(matrix[1]), vector[1]), _vector(matrix[2]), vector[2])


@inner_kernel
def _vector(row: np.ndarray) -> Vector:
    return row[0], row[1], row[2]


@inner_kernel
def _store(row: np.ndarray, vector: Vector) -> None:
    row[0], row[1], row[2] = vector


@inner_kernel
def _add_scaled(a: Vector, b: Vector, scale: float) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@inner_kernel
def _subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inner_kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner_kernel
def _normalise(vector: Vector) -> Vector:
    return _add_scaled(_ZERO, vector, 1 / max(math.sqrt(_dot(vector, vector)), 1e-15))
