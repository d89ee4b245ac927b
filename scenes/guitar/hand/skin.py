"""The hand's one continuous skin: flesh melted over the bones, and bound to them."""

from dataclasses import replace
from functools import reduce

import numpy as np

from scenes.guitar.hand.anatomy import CARPAL, DIGITS, DIP, FINGERS, MCP, PAD, PIP, RADII, THUMB, WRIST, pose_of
from scenes.guitar.hand.kinematics import Placed, placed
from scenes.guitar.hand.surface import cone, melted, mesh_of
from scenes.guitar.neck import MM
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.scene.meshes import VERTEX, Mesh
from viewer.storage.cache import cache_key, cached_arrays

CELLS = {"skin": 2.1 * MM, "coarse skin": 4.7 * MM}
BARE_ARM = 0.115  # metres from the wrist to inside the sleeve
PALM, FOREARM = 0, 16  # the bones; between them are three for each digit

# Half curled, so that no joint is ever far from where the skin was made, and spread, so that fingers do not merge.
BOUND = placed(
    pose_of(
        np.zeros(3),
        (0, 0, 0),
        [(22, 12, 0, 42, 24), (22, 2, 0, 48, 28), (22, -8, 0, 48, 28), (22, -19, 0, 42, 24), (8, 0, 0, 12, 0)],
    )
)

BACK, FRONT = np.array([0.5, 0.275, 0.175]), np.array([0.62, 0.35, 0.25])  # the colours of the two sides
FLUSH = np.array([0.56, 0.22, 0.165])

# Rods in millimetres: start, end, and the radius at each.
_PALM_FLESH = [
    ((-9, -72, 15), (-22, -42, 24), 15, 12),  # the ball of the thumb
    ((23, -72, 12), (36, -30, 13), 12.5, 11),  # the heel
    ((-20, 5, 9), (0, 8, 7), 8, 8),  # the pads below the fingers
    ((0, 8, 7), (37, -7, 13), 8, 7.5),
    ((-17, -62, 5), (-27, -22, 8), 12, 10),  # the muscle between thumb and index
]
_ARM_FLESH = [
    ((-4, -84, 6), (-6, -90 - BARE_ARM / MM, 6), 15.5, 23),
    ((15, -84, 6), (15, -90 - BARE_ARM / MM, 6), 15, 23),
]


def skin() -> Mesh:
    """A vertex's fourth colour is how many millimetres it lies beyond the nearest finger joint, for the creases."""
    fine, coarse = (_kept(key) for key in CELLS)
    return replace(fine, coarse=coarse)


def skinning(bones: Placed, size: float, elbow: np.ndarray) -> np.ndarray:
    """Transforms (17, 3, 4) that take the skin to `bones`, with the forearm pointing away from `elbow`."""
    palm, wrist = bones.rotations[0, CARPAL], bones.wrist(size)
    arm = quat.normalise(palm[:, 1] + 1.2 * quat.normalise(wrist - elbow))  # the wrist takes only part of the bend
    forearm = quat.to_matrix(quat.between(palm[:, 1], arm)) @ palm
    phalanges = bones.rotations[:, MCP:] @ BOUND.rotations[:, MCP:].swapaxes(-1, -2)
    turns = size * np.concatenate([[palm], phalanges.reshape(-1, 3, 3), [forearm]])
    starts, places = (
        np.vstack([at, it.points[:, MCP:PAD].reshape(-1, 3), at]) for at, it in ((WRIST, BOUND), (wrist, bones))
    )
    return np.concatenate([turns, places[..., None] - turns @ starts[..., None]], axis=-1)


def bone_of(digit: int, start: int) -> int:
    return 3 * digit + start


def _kept(key: str) -> Mesh:
    def make() -> dict[str, np.ndarray]:
        low, high = np.array([-100, -125 - BARE_ARM / MM, -30]) * MM, np.array([80, 75, 100]) * MM
        positions, normals, triangles = mesh_of(_flesh, low, high, CELLS[key])
        vertices = np.zeros(len(positions), VERTEX)
        vertices["position"], vertices["normal"] = positions, normals
        vertices["bones"], vertices["weights"] = _bound(positions)
        vertices["colour"] = _colours(positions, normals, vertices["bones"][:, 0].astype(int))
        return {"vertices": vertices, "triangles": triangles}

    stored = cached_arrays(cache_key(__name__, key), make)
    return Mesh(key, stored["vertices"], stored["triangles"])


def _bone(points: np.ndarray, digit: int, start: int) -> np.ndarray:
    return cone(points, BOUND.points[digit, start : start + 2], RADII[digit, start : start + 2] - 0.5 * MM)


def _rods(points: np.ndarray, rods: list, width: float) -> np.ndarray:
    solids = (cone(points, np.array([a, b]) * MM, (r * MM, s * MM)) for a, b, r, s in rods)
    return reduce(lambda first, second: melted(first, second, width), solids)


def _palm(points: np.ndarray) -> np.ndarray:
    """The metacarpals, with flesh between them that almost hides them."""
    ends, radii = BOUND.points[:FINGERS, :PIP], np.array([13.2 * MM, 9.2 * MM])
    bones = reduce(np.minimum, (cone(points, own, radii) for own in ends))
    between = reduce(np.minimum, (cone(points, own, radii - 0.7 * MM) for own in (ends[1:] + ends[:-1]) / 2))
    return melted(melted(bones, between, 4 * MM), _rods(points, _PALM_FLESH, 6 * MM), 7 * MM)


def _digit(points: np.ndarray, digit: int) -> np.ndarray:
    """Three bones, a pad under each, and a knuckle over each joint."""
    flesh = reduce(np.minimum, (_bone(points, digit, start) for start in (MCP, PIP, DIP)))
    for start in (MCP, PIP, DIP):
        (first, last), radius = BOUND.points[digit, start : start + 2], RADII[digit, start + 1]
        under = BOUND.rotations[digit, start, :, 2] * radius
        span = np.array([0.45, 0.85] if start == DIP else [0.42, 0.68])[:, None]
        pad = first + span * (last - first) + under * (0.2 if start == DIP else 0.27)
        flesh = melted(flesh, cone(points, pad, (0.82 * radius, 0.8 * radius)), 1.6 * MM)
        over = quat.normalise(BOUND.rotations[digit, start - 1 : start + 1, :, 2].sum(axis=0)) * RADII[digit, start]
        if start != MCP:
            flesh = melted(flesh, quat.length(points - first + 0.17 * over) - 0.76 * RADII[digit, start], 2.4 * MM)
    return flesh


def _flesh(points: np.ndarray) -> np.ndarray:
    body = melted(_palm(points), _rods(points, _ARM_FLESH, 9 * MM), 7 * MM)
    fingers = reduce(np.minimum, (_digit(points, finger) for finger in range(FINGERS)))
    return melted(melted(body, fingers, 3 * MM), _digit(points, THUMB), 9 * MM)


def _bound(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The four bones of each point, and their weights. Each joint hands the skin on to the next bone."""
    distances = np.column_stack([_digit(points, digit) for digit in range(len(DIGITS))])
    distances[:, THUMB] -= 0.25 * _palm(points)
    shares = np.exp(-(distances - distances.min(axis=1, keepdims=True)) / (0.8 * MM))
    shares /= shares.sum(axis=1, keepdims=True)
    weights = np.zeros((len(points), FOREARM + 1))
    for digit in range(len(DIGITS)):
        reach = 16 * MM if digit == THUMB else 12 * MM  # from its own flesh, beyond which a digit moves no skin
        carried, bone = shares[:, digit], PALM
        for joint in (MCP, PIP, DIP):
            handed = smoothstep(
                0.5 + _beyond(points, digit, joint) / (RADII[digit, joint] * (3 if joint == MCP else 1.9))
            )
            if joint == MCP:
                handed = handed * (1 - smoothstep(distances[:, digit] / reach))
            weights[:, bone] += carried * (1 - handed)
            carried, bone = carried * handed, bone_of(digit, joint)
        weights[:, bone] += carried
    arm = smoothstep(0.5 + (WRIST[1] - points[:, 1]) / (44 * MM))
    weights *= 1 - arm[:, None]
    weights[:, FOREARM] = arm
    bones = np.argsort(-weights, axis=1)[:, :4]
    weights = np.take_along_axis(weights, bones, axis=1)
    weights[weights < 0.03] = 0
    return bones, weights / weights.sum(axis=1, keepdims=True)


def _beyond(points: np.ndarray, digit: int, joint: int) -> np.ndarray:
    """How far points lie past the plane that halves a joint."""
    ways = BOUND.rotations[digit, joint - (joint > MCP or digit != THUMB) : joint + 1, :, 1]
    return (points - BOUND.points[digit, joint]) @ quat.normalise(ways.sum(axis=0))


def _colours(points: np.ndarray, normals: np.ndarray, bones: np.ndarray) -> np.ndarray:
    palmar = np.vstack([quat.Z, BOUND.rotations[:, MCP:, :, 2].reshape(-1, 3), quat.Z])[bones]
    colours = BACK + (FRONT - BACK) * smoothstep(0.5 + quat.dot(normals, palmar).reshape(-1, 1))
    creases = np.full(len(points), -40.0)
    for digit in range(len(DIGITS)):
        own = (bones > bone_of(digit, CARPAL)) & (bones <= bone_of(digit, DIP))
        past = np.array([_beyond(points[own], digit, joint) for joint in (PIP, DIP)]) / MM
        creases[own] = np.maximum(np.where(past.sum(axis=0) < 0, past[0], -past[1]), -40)
        for point, strength in ((MCP, 0.3), (PIP, 0.45), (DIP, 0.35), (PAD, 0.6)):
            nearness = np.exp(-((quat.length(points - BOUND.points[digit, point]) / RADII[digit, point] - 1) ** 2) * 7)
            colours += (FLUSH - colours) * (strength * nearness * (point != MCP or digit != THUMB))[:, None]
    return np.column_stack([colours, creases])
