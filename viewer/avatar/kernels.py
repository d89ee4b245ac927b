"""The compiled loops for VRM's node constraints and spring bones.

A transform (3, 4) takes a joint from its rest pose to its posed one, in the world. `subtree_ends` has the index after
each joint's last descendant. Vectors are tuples, so that nothing is allocated.
"""

import math

import numpy as np

from viewer.avatar.avatar import AIM, NO_JOINT, ROLL
from viewer.storage.kernels import inner_kernel, kernel

Vector = tuple[float, float, float]
_ZERO = (0.0, 0.0, 0.0)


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


@inner_kernel
def _rotate_subtree(transforms: np.ndarray, joint: int, end: int, pivot: Vector, axis: Vector, angle: float) -> None:
    """Rotates a joint about a pivot and an axis of the rest pose, and gives its descendants the same transform."""
    cosine, sine, transform = math.cos(angle), math.sin(angle), transforms[joint]
    for row in range(3):  # Rodrigues' formula, on each row
        old = _vector(transform[row])
        new = _add_scaled(_add_scaled(_ZERO, old, cosine), _cross(old, axis), sine)
        new = _add_scaled(new, axis, (1 - cosine) * _dot(old, axis))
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
