"""The hand's meshes, in hand space: one continuous skin, the nails and a sleeve, with their linear blend skinning.

The skin is modelled as a signed distance field (SDF) of rounded cones around the bones of the bind pose, and meshed by
surface nets (Gibson 1998). Each `_sdf` function gives the distances of points (count, 3), negative inside.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, reduce

import numpy as np

from scenes.guitar.hand import anatomy
from scenes.guitar.hand.anatomy import CARPAL, DIGITS, DIP, FINGERS, MCP, PAD, PIP, RADII, THUMB, WRIST
from scenes.guitar.neck import MM
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.scene.meshes import VERTEX, Mesh, merge_meshes, round_profile, smooth_mesh, tube
from viewer.storage.cache import cache_key, cached_arrays

Sdf = Callable[[np.ndarray], np.ndarray]

PALM, FOREARM = 0, 16  # skinning bones; between them are three for each digit, as `bone_index` numbers them
SKIN_END, SLEEVE_END = 0.115, 0.33  # distances up the arm from the wrist, in metres
CELL_SIZES = {"skin": 2.1 * MM, "coarse skin": 4.7 * MM}  # of the meshing grid, by mesh key
NORMAL_SMOOTHING = 0.0036  # the distance over which normals are averaged, to hide the seams between cones

# The bind pose is half curled, so that no joint is ever far from it, and spread, so that the fingers do not merge.
_BIND_DEGREES = [(22, 12, 0, 42, 24), (22, 2, 0, 48, 28), (22, -8, 0, 48, 28), (22, -19, 0, 42, 24), (8, 0, 0, 12, 0)]
BIND_BONES = anatomy.pose_bones(anatomy.make_pose(np.zeros(3), (0, 0, 0), _BIND_DEGREES))

DORSAL_COLOUR, PALMAR_COLOUR = np.array([0.5, 0.275, 0.175]), np.array([0.62, 0.35, 0.25])
FLUSH_COLOUR = np.array([0.56, 0.22, 0.165])  # at the joints and fingertips
NAIL_COLOUR, NAIL_EDGE_COLOUR = (0.66, 0.36, 0.31, 100), (0.8, 0.62, 0.5, 100)  # 100 marks a nail for skin.frag
SLEEVE_COLOUR = (0.022, 0.034, 0.045, 0.9)

# Cones of flesh, in millimetres: the start, the end, and the radius at each.
_PALM_CONES = [
    ((-9, -72, 15), (-22, -42, 24), 15, 12),  # the ball of the thumb
    ((23, -72, 12), (36, -30, 13), 12.5, 11),  # the heel of the hand
    ((-20, 5, 9), (0, 8, 7), 8, 8),  # the pads below the fingers
    ((0, 8, 7), (37, -7, 13), 8, 7.5),
    ((-17, -62, 5), (-27, -22, 8), 12, 10),  # the muscle between thumb and index
]
_ARM_END_Y = -90 - SKIN_END / MM
_ARM_CONES = [((-4, -84, 6), (-6, _ARM_END_Y, 6), 15.5, 23), ((15, -84, 6), (15, _ARM_END_Y, 6), 15, 23)]
_TETRAHEDRON = np.array([(1, -1, -1), (-1, -1, 1), (-1, 1, -1), (1, 1, 1)])


def build_skin() -> Mesh:
    """The skin of an average hand in the bind pose, with a coarse version. Both are cached on disk."""
    fine, coarse = (_skin_mesh(key, cell_size) for key, cell_size in CELL_SIZES.items())
    return replace(fine, coarse=coarse)


def add_nails(skin: Mesh) -> Mesh:
    """The skin and its coarse version, each joined with five nails."""
    hand = merge_meshes(f"{skin.key} and nails", [skin, *map(_nail_mesh, range(DIGITS))])
    return replace(hand, coarse=skin.coarse and add_nails(skin.coarse))


@cache
def build_sleeve() -> Mesh:
    """A knitted cuff and the folds of a pushed-up sleeve, bound to the forearm."""
    cuff = SKIN_END - 0.022
    distances = np.array([cuff, cuff + 0.004, cuff + 0.03, cuff + 0.036, *np.linspace(cuff + 0.052, SLEEVE_END, 9)])
    radii = np.array([30, 32, 33, 31.5, 41, 38, 44, 41, 46, 44, 47, 46, 46]) * MM
    centres = WRIST + distances[:, None] * (0, -1, 0) + (-1 * MM, 0, 0)
    mesh = tube("sleeve", round_profile(np.column_stack([centres, radii + 7 * MM, radii - 2 * MM])[::-1], 1), 1, 14)
    mesh.vertices["bones"][:, 0], mesh.vertices["colour"] = FOREARM, SLEEVE_COLOUR
    return mesh


def skinning_matrices(bones: anatomy.HandBones, size: float, elbow: np.ndarray) -> np.ndarray:
    """The transforms (17, 3, 4) from the bind pose to `bones`, with the forearm angled towards the position `elbow`."""
    palm, wrist = bones.rotation_matrices[0, CARPAL], bones.wrist(size)
    arm_direction = quat.normalise(palm[:, 1] + 1.2 * quat.normalise(wrist - elbow))  # the wrist bends only part way
    forearm = quat.to_matrix(quat.between(palm[:, 1], arm_direction)) @ palm
    phalanges = bones.rotation_matrices[:, MCP:] @ BIND_BONES.rotation_matrices[:, MCP:].swapaxes(-1, -2)
    matrices = size * np.concatenate([[palm], phalanges.reshape(-1, 3, 3), [forearm]])
    bind_pivots = np.vstack([WRIST, BIND_BONES.points[:, MCP:PAD].reshape(-1, 3), WRIST])
    pivots = np.vstack([wrist, bones.points[:, MCP:PAD].reshape(-1, 3), wrist])
    return np.concatenate([matrices, pivots[..., None] - matrices @ bind_pivots[..., None]], axis=-1)


def bone_index(digit: int, joint: int) -> int:
    """The skinning bone that starts at a digit's `MCP`, `PIP` or `DIP`."""
    return 3 * digit + joint


def _skin_mesh(key: str, cell_size: float) -> Mesh:
    def build() -> dict[str, np.ndarray]:
        low, high = np.array([-100, -125 - SKIN_END / MM, -30]) * MM, np.array([80, 75, 100]) * MM
        positions, normals, triangles = _surface_nets(_hand_sdf, low, high, cell_size)
        vertices = np.zeros(len(positions), VERTEX)
        vertices["position"], vertices["normal"] = positions, normals
        vertices["bones"], vertices["weights"] = _skin_weights(positions)
        vertices["colour"] = _skin_colours(positions, normals, vertices["bones"][:, 0].astype(int))
        return {"vertices": vertices, "triangles": triangles}

    arrays = cached_arrays(cache_key(__name__, key), build)
    return Mesh(key, arrays["vertices"], arrays["triangles"])


def _hand_sdf(points: np.ndarray) -> np.ndarray:
    palm_and_arm = _smooth_union(_palm_sdf(points), _cones_sdf(points, _ARM_CONES, 9 * MM), 7 * MM)
    fingers = reduce(np.minimum, (_digit_sdf(points, finger) for finger in range(FINGERS)))
    return _smooth_union(_smooth_union(palm_and_arm, fingers, 3 * MM), _digit_sdf(points, THUMB), 9 * MM)


def _palm_sdf(points: np.ndarray) -> np.ndarray:
    """The metacarpals, almost hidden by the flesh between them, and the palm's pads."""
    metacarpals, radii = BIND_BONES.points[:FINGERS, :PIP], np.array([13.2 * MM, 9.2 * MM])
    bones = reduce(np.minimum, (_cone_sdf(points, ends, radii) for ends in metacarpals))
    gaps = (metacarpals[1:] + metacarpals[:-1]) / 2
    flesh = reduce(np.minimum, (_cone_sdf(points, ends, radii - 0.7 * MM) for ends in gaps))
    return _smooth_union(_smooth_union(bones, flesh, 4 * MM), _cones_sdf(points, _PALM_CONES, 6 * MM), 7 * MM)


def _digit_sdf(points: np.ndarray, digit: int) -> np.ndarray:
    """Three phalanges with a pad under each, and a knuckle over each of the two outer joints."""
    chain, radii, palmar_axes = BIND_BONES.points[digit], RADII[digit], BIND_BONES.rotation_matrices[digit, :, :, 2]
    phalanges = (slice(bone, bone + 2) for bone in (MCP, PIP, DIP))
    distances = reduce(np.minimum, (_cone_sdf(points, chain[ends], radii[ends] - 0.5 * MM) for ends in phalanges))
    for bone in (MCP, PIP, DIP):
        start, end, radius = chain[bone], chain[bone + 1], radii[bone + 1]
        fractions, depth = ([[0.45], [0.85]], 0.2) if bone == DIP else ([[0.42], [0.68]], 0.27)
        pad_ends = start + np.array(fractions) * (end - start) + palmar_axes[bone] * radius * depth
        distances = _smooth_union(distances, _cone_sdf(points, pad_ends, (0.82 * radius, 0.8 * radius)), 1.6 * MM)
        if bone != MCP:
            to_palm = quat.normalise(palmar_axes[bone - 1 : bone + 1].sum(axis=0)) * radii[bone]
            knuckle = quat.length(points - start + 0.17 * to_palm) - 0.76 * radii[bone]
            distances = _smooth_union(distances, knuckle, 2.4 * MM)
    return distances


def _cones_sdf(points: np.ndarray, cones: list, blend: float) -> np.ndarray:
    """The smooth union of a table of cones, such as `_PALM_CONES`."""
    solids = (_cone_sdf(points, np.array([start, end]) * MM, np.array(radii) * MM) for start, end, *radii in cones)
    return reduce(lambda first, second: _smooth_union(first, second, blend), solids)


def _cone_sdf(points: np.ndarray, ends: np.ndarray, radii: Sequence[float] | np.ndarray) -> np.ndarray:
    """A capsule whose radius changes from one end to the other."""
    axis, offsets = ends[1] - ends[0], points - ends[0]
    fractions = np.clip(offsets @ axis / (axis @ axis + 1e-12), 0, 1)
    return quat.length(offsets - fractions[:, None] * axis) - radii[0] - fractions * (radii[1] - radii[0])


def _smooth_union(first: np.ndarray, second: np.ndarray, blend: float) -> np.ndarray:
    """The polynomial smooth minimum of two SDFs, which adds a fillet where they differ by less than `blend`."""
    return np.minimum(first, second) - np.maximum(blend - np.abs(first - second), 0) ** 2 / (4 * blend)


def _surface_nets(sdf: Sdf, low: np.ndarray, high: np.ndarray, cell_size: float) -> tuple[np.ndarray, ...]:
    """The positions, normals and triangles of a surface that lies well within the box from `low` to `high`."""
    grid = np.stack(np.meshgrid(*map(np.arange, low, high, [cell_size] * 3), indexing="ij"), axis=-1)
    is_inside = (sdf(grid.reshape(-1, 3)) < 0).reshape(grid.shape[:3])
    quad_cells = []  # a quad joins the four cells round each edge of the grid that the surface cuts
    for axis in range(3):
        edges = np.argwhere(np.diff(is_inside, axis=axis))
        u, v = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        cells = edges[:, None] - np.array([u + v, v, 0 * u, u])
        quad_cells.append(np.where(is_inside[tuple(edges.T)][:, None, None], cells, cells[:, ::-1]))
    cell_indices = np.ravel_multi_index(tuple(np.vstack(quad_cells).T), is_inside.shape).T
    used_cells, quads = np.unique(cell_indices, return_inverse=True)
    quads, positions = quads.reshape(-1, 4), grid.reshape(-1, 3)[used_cells] + cell_size / 2
    for _ in range(3):  # even out the spacing, and project back onto the surface
        positions = (positions + _average_neighbours(positions, quads)) / 2
        positions -= _sdf_normals(sdf, positions, cell_size) * sdf(positions)[:, None]
    normals = _sdf_normals(sdf, positions, cell_size)
    for _ in range(round((NORMAL_SMOOTHING / cell_size) ** 2)):
        normals = quat.normalise(_average_neighbours(normals, quads))
    quads = quads[np.argsort(quads.min(axis=1))]  # neighbours together, for the GPU's vertex cache
    return positions, normals, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def _average_neighbours(values: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """For each vertex, the mean of `values` over the quads around it."""
    sums = np.zeros_like(values)
    np.add.at(sums, quads, values[quads].mean(axis=1, keepdims=True))
    return sums / np.bincount(quads.ravel())[:, None]


def _sdf_normals(sdf: Sdf, points: np.ndarray, cell_size: float) -> np.ndarray:
    """The SDF's unit gradients, by finite differences at the corners of a small tetrahedron."""
    samples = np.column_stack([sdf(points + corner * cell_size / 6) for corner in _TETRAHEDRON])
    return quat.normalise(samples @ _TETRAHEDRON)


def _skin_weights(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's four heaviest bones and their weights.

    A point's weight is divided among the nearest digits, and then passed outwards from bone to bone across each joint.
    """
    distances = np.column_stack([_digit_sdf(points, digit) for digit in range(DIGITS)])
    distances[:, THUMB] -= 0.25 * _palm_sdf(points)
    digit_weights = np.exp(-(distances - distances.min(axis=1, keepdims=True)) / (0.8 * MM))
    digit_weights /= digit_weights.sum(axis=1, keepdims=True)
    weights = np.zeros((len(points), FOREARM + 1))
    for digit in range(DIGITS):
        max_distance = 16 * MM if digit == THUMB else 12 * MM  # a digit moves no skin that is further from it
        remaining, bone = digit_weights[:, digit], PALM
        for joint in (MCP, PIP, DIP):
            blend_length = RADII[digit, joint] * (3 if joint == MCP else 1.9)
            passed_on = smoothstep(0.5 + _distance_past_joint(points, digit, joint) / blend_length)
            if joint == MCP:
                passed_on = passed_on * (1 - smoothstep(distances[:, digit] / max_distance))
            weights[:, bone] += remaining * (1 - passed_on)
            remaining, bone = remaining * passed_on, bone_index(digit, joint)
        weights[:, bone] += remaining
    arm_weights = smoothstep(0.5 + (WRIST[1] - points[:, 1]) / (44 * MM))
    weights *= 1 - arm_weights[:, None]
    weights[:, FOREARM] = arm_weights
    bones = np.argsort(-weights, axis=1)[:, :4]
    weights = np.take_along_axis(weights, bones, axis=1)
    weights[weights < 0.03] = 0
    return bones, weights / weights.sum(axis=1, keepdims=True)


def _skin_colours(points: np.ndarray, normals: np.ndarray, bones: np.ndarray) -> np.ndarray:
    """Vertex colours, given each point's heaviest bone.

    The fourth channel is the signed distance in millimetres from the nearer PIP or DIP, where skin.frag draws creases.
    """
    palmar_axes = np.vstack([quat.Z, BIND_BONES.rotation_matrices[:, MCP:, :, 2].reshape(-1, 3), quat.Z])[bones]
    palmar_weights = smoothstep(0.5 + quat.dot(normals, palmar_axes).reshape(-1, 1))
    colours = DORSAL_COLOUR + (PALMAR_COLOUR - DORSAL_COLOUR) * palmar_weights
    creases = np.full(len(points), -40.0)
    for digit in range(DIGITS):
        on_digit = (bones >= bone_index(digit, MCP)) & (bones <= bone_index(digit, DIP))
        past_pip, past_dip = (_distance_past_joint(points[on_digit], digit, joint) / MM for joint in (PIP, DIP))
        creases[on_digit] = np.maximum(np.where(past_pip + past_dip < 0, past_pip, -past_dip), -40)
        for point, strength in ((MCP, 0.3), (PIP, 0.45), (DIP, 0.35), (PAD, 0.6)):
            if point != MCP or digit != THUMB:
                in_radii = quat.length(points - BIND_BONES.points[digit, point]) / RADII[digit, point]
                colours += (FLUSH_COLOUR - colours) * (strength * np.exp(-((in_radii - 1) ** 2) * 7))[:, None]
    return np.column_stack([colours, creases])


def _distance_past_joint(points: np.ndarray, digit: int, joint: int) -> np.ndarray:
    """How far points lie beyond the plane that bisects a joint, towards the fingertip."""
    first_bone = joint if joint == MCP and digit == THUMB else joint - 1  # the thumb's base is cut square to it
    directions = BIND_BONES.rotation_matrices[digit, first_bone : joint + 1, :, 1]
    return (points - BIND_BONES.points[digit, joint]) @ quat.normalise(directions.sum(axis=0))


def _nail_mesh(digit: int, rings: int = 3, sides: int = 14) -> Mesh:
    """A rounded square wrapped over the back of a fingertip, with its rim sunk in the skin."""
    angles, ring_scales = np.arange(sides) * 2 * np.pi / sides, np.linspace(0.05, 1, rings)[:, None] ** 0.6
    circle = np.array([np.cos(angles), np.sin(angles)])
    across, along = (circle / (np.abs(circle) ** 3).sum(axis=0) ** (1 / 3))[:, None] * ring_scales
    radius = RADII[digit, PAD]
    wrap, y = 0.82 * across, radius * (0.9 * along - 0.3)
    heights = np.sqrt(radius**2 - np.maximum(y, 0) ** 2) - 0.09 * np.minimum(y, 0) + MM * (0.15 - 0.75 * ring_scales**8)
    local_positions = np.stack([heights * np.sin(wrap), y, -heights * np.cos(wrap)], axis=-1).reshape(-1, 3)
    positions = BIND_BONES.points[digit, PAD] + local_positions @ BIND_BONES.rotation_matrices[digit, DIP].T
    grid = np.arange(rings * sides).reshape(rings, sides)
    beside = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1)
    centre_fan = [(0, side + 1, side) for side in range(1, sides - 1)]
    nail = smooth_mesh("", positions, np.vstack([quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3), centre_fan]))
    nail.vertices["bones"][:, 0] = bone_index(digit, DIP)
    nail.vertices["colour"] = np.where(along.reshape(-1, 1) > 0.85, NAIL_EDGE_COLOUR, NAIL_COLOUR)
    return nail
