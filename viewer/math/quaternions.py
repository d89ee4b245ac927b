"""Rotations as unit quaternions (..., 4) in xyzw order, and the vectors (..., 3) that they turn. All broadcast."""

import numpy as np
from numpy.typing import ArrayLike

IDENTITY = np.array([0, 0, 0, 1], np.float32)
MIRROR_X = np.array([1, -1, -1, 1], np.float32)  # times a rotation, gives its mirror image in the plane x = 0
X, Y, Z = np.eye(3, dtype=np.float32)


def _product_table() -> np.ndarray:
    """The multiplication table (4, 4, 4), in which [i, j] is the product of basis quaternions i and j."""
    table = np.zeros((4, 4, 4), np.float32)
    table[3] = table[:, 3] = np.eye(4)
    for i, j, k in [(0, 1, 2), (1, 2, 0), (2, 0, 1)]:
        table[i, i, 3], table[i, j, k], table[j, i, k] = -1, 1, -1
    return table


# A product and a rotation matrix are both linear in the outer product of two quaternions. That makes each
# one matrix multiplication, which is quick for a single pose as well as for a whole clip.
_PRODUCT = _product_table()
_CROSS = _PRODUCT[:3, :3, :3].copy()
_MATRIX = np.einsum("icm,mjr,j->ijrc", _PRODUCT[:, :3], _PRODUCT[:, :, :3], np.array([-1, -1, -1, 1], np.float32))


def _bilinear(a: np.ndarray, b: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The sum of a[i] * b[j] * table[i, j]."""
    outer, pairs = np.einsum("...i,...j->...ij", a, b), len(table) ** 2
    return (outer.reshape(-1, pairs) @ table.reshape(pairs, -1)).reshape(outer.shape[:-2] + table.shape[2:])


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The cross product. On a few vectors it takes a quarter of the time of `np.cross`."""
    return _bilinear(a, b, _CROSS)


def length(vector: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vector, vector))


def normalise(vector: np.ndarray) -> np.ndarray:
    """Scales a vector or a quaternion to unit length. A zero vector stays zero."""
    return vector / np.maximum(length(vector), 1e-12)[..., None]


def project_on_plane(vector: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The part of `vector` that is perpendicular to the unit `normal`."""
    return vector - dot(vector, normal)[..., None] * normal


def multiply(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """The product of rotations, of which the last is applied to a vector first."""
    for other in others:
        first = _bilinear(first, other, _PRODUCT)
    return first


def inverse(rotation: np.ndarray) -> np.ndarray:
    return rotation * np.array([-1, -1, -1, 1], np.float32)


def to_matrix(rotation: np.ndarray) -> np.ndarray:
    """The rotation matrix (..., 3, 3), for column vectors."""
    return _bilinear(rotation, rotation, _MATRIX)


def rotate(rotation: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return np.einsum("...ij,...j->...i", to_matrix(rotation), vector)


def about_axis(axis: np.ndarray, angle: ArrayLike) -> np.ndarray:
    """The rotation by `angle` radians, counter-clockwise about the unit `axis`."""
    half = np.asarray(angle)[..., None] / 2
    vector = axis * np.sin(half)
    rotation = np.empty((*vector.shape[:-1], 4), vector.dtype)
    rotation[..., :3], rotation[..., 3:] = vector, np.cos(half)
    return rotation


def from_euler(angles: np.ndarray, order: str) -> np.ndarray:
    """The rotation for intrinsic Euler `angles` (..., len(order)). As in BVH, the order "ZXY" is Rz Rx Ry."""
    halves = np.multiply(np.moveaxis(angles, -1, 0), 0.5, order="C")
    parts = [np.full(angles.shape[:-1], value, halves.dtype) for value in IDENTITY]
    for letter, sine, cosine in zip(order, np.sin(halves), np.cos(halves), strict=True):
        i, j, k = (("XYZ".index(letter) + step) % 3 for step in range(3))
        parts[i], parts[3] = parts[i] * cosine + parts[3] * sine, parts[3] * cosine - parts[i] * sine
        parts[j], parts[k] = parts[j] * cosine + parts[k] * sine, parts[k] * cosine - parts[j] * sine
    return np.stack(parts, axis=-1)


def between(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The shortest-arc rotation from one direction to another, or the identity if either is zero."""
    source, target = np.broadcast_arrays(normalise(source), normalise(target))
    real = 1 + dot(source, target)[..., None]
    rotation = np.concatenate([cross(source, target), real], axis=-1)
    if (opposite := real < 1e-6).any():
        any_normal = np.cross(source, np.where(np.abs(source[..., :1]) < 0.7, X, Y))
        rotation = np.where(opposite, np.concatenate([any_normal, 0 * real], axis=-1), rotation)
    return normalise(rotation)


def twist_between(source: np.ndarray, target: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """The rotation about the unit `axis` that brings `source` nearest to `target`."""
    source, target = project_on_plane(source, axis), project_on_plane(target, axis)
    return about_axis(axis, np.arctan2(dot(np.cross(source, target), axis), dot(source, target)))


def aim(rotation: np.ndarray, local_axis: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Swings `rotation` by the shortest arc that points its `local_axis` along `direction`."""
    return multiply(between(rotate(rotation, local_axis), direction), rotation)


def slerp(start: np.ndarray, end: np.ndarray, fraction: ArrayLike) -> np.ndarray:
    """Spherical linear interpolation, the short way round whatever the signs."""
    fraction, cosine = np.asarray(fraction)[..., None], dot(start, end)[..., None]
    angle = np.arccos(np.minimum(np.abs(cosine), 1)) + 1e-6
    return normalise(start * np.sin((1 - fraction) * angle) + end * np.copysign(np.sin(fraction * angle), cosine))


def blend(rotations: np.ndarray, weights: ArrayLike) -> np.ndarray:
    """The normalised weighted sum (nlerp) along the first axis, whatever the signs, for rotations that are close."""
    same_hemisphere = rotations * np.copysign(1, dot(rotations, rotations[:1]))[..., None]
    return normalise(np.tensordot(np.asarray(weights), same_hemisphere, 1)).astype(np.float32)


def mean(rotations: np.ndarray) -> np.ndarray:
    """The average along the first axis, whatever the signs and however far apart they are (Markley et al. 2007)."""
    return np.linalg.eigh(np.einsum("f...i,f...j->...ij", rotations, rotations))[1][..., -1]


def unroll(rotations: np.ndarray) -> np.ndarray:
    """The same rotations (frames, ..., 4), with signs that never flip from one frame to the next."""
    signs = np.cumprod(np.where(dot(rotations[1:], rotations[:-1]) < 0, -1, 1), axis=0, dtype=rotations.dtype)
    return np.concatenate([rotations[:1], rotations[1:] * signs[..., None]])
