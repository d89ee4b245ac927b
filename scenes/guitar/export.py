"""Both hands as joints, or as skinned figures with their instrument. All is in the guitar's own space."""

from dataclasses import replace

import numpy as np

from scenes.guitar import instrument
from scenes.guitar.hand.anatomy import DIGITS, DIP, FINGERS, MCP
from scenes.guitar.hand.kinematics import Placed, placed
from scenes.guitar.hand.picking import MIRROR
from scenes.guitar.hand.skin import BOUND, FOREARM, PALM, bone_of, skinning
from scenes.guitar.hand.trimmings import NAIL, SLEEVE_END, sleeve
from scenes.guitar.neck import FRET_X, GAUGES, MM, STRING_ENDS
from scenes.guitar.performance import Performance
from scenes.guitar.picture import FRETTING_ELBOW, PICKING_ELBOW
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.formats.npz import Points
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.scene.characters import Character, Finish, Part
from viewer.scene.meshes import Mesh, joined, rod, tube

NAMES = (
    *(finger + joint for finger in DIGITS[:FINGERS] for joint in ("Mcp", "Pip", "Dip", "Tip")),
    *("thumbCmc", "thumbMcp", "thumbIp", "thumbTip", "wrist"),
)

# A hand's skeleton is the wrist, each digit from its knuckle to its tip, and then the forearm.
# For each joint, the bone of the skin that turns it:
_TURNED_BY = [
    PALM,
    *(bone_of(digit, min(MCP + step, DIP)) for digit in range(len(DIGITS)) for step in range(4)),
    FOREARM,
]
_HAND_FINISHES = (Finish("skin", 0.56), Finish("nail", 0.33), Finish("sleeve", 0.9))
_GUITAR_FINISHES = {
    "metal": Finish("metal", 0.25, is_metal=True),
    "fretboard": Finish("fretboard", 0.55),
    "lacquer": Finish("lacquer", 0.25),
}
_INLAID, _PEARL = (3, 5, 7, 9, 12, 15, 17, 19, 21, 24), (0.66, 0.62, 0.55, 0)


def hand_points(performance: Performance, times: np.ndarray, is_left_handed: bool) -> Points:
    """Actor 0 frets, and actor 1 picks. A left-handed guitar has its bass side at -Z."""
    positions = np.empty((len(times), 2, len(NAMES), 3), np.float32)
    size = performance.fretting.size
    for frame, time in enumerate(times.tolist()):
        for actor, pose in enumerate((performance.fretting.pose(time), performance.picking.pose(time))):
            bones = placed(pose, size)
            positions[frame, actor] = np.vstack([bones.joints.reshape(-1, 3), bones.wrist(size)])
    side = np.array([1, 1, -1 if is_left_handed else 1])
    positions *= np.array([side, side * MIRROR])[:, None]
    return Points(NAMES, positions, {"strings": STRING_ENDS * side, "capo": np.array(performance.piece.capo)})


def hands_and_guitar(performance: Performance, is_left_handed: bool) -> list[Character]:
    side = np.array([1, 1, -1 if is_left_handed else 1])
    hands = [_hand(performance, True, side), _hand(performance, False, side * MIRROR)]
    return [*hands, _guitar(performance.piece.open_frets, side)]


def _hand(performance: Performance, is_fretting: bool, flips: np.ndarray) -> Character:
    """`flips` (3,) takes the left hand that was posed to where it is seen. Engines want no mirroring in a bone."""
    from scipy.spatial.transform import Rotation

    size, player = performance.fretting.size, performance.fretting if is_fretting else performance.picking

    def poses(times: np.ndarray) -> WorldPose:
        turns, positions = [], []
        for time in times.tolist():
            bones = placed(player.pose(time), size)
            elbow = FRETTING_ELBOW + 0.7 * bones.points[0, 0] * quat.X if is_fretting else PICKING_ELBOW * MIRROR
            turns.append(skinning(bones, size, elbow)[_TURNED_BY, :, :3])
            positions.append(_joints(bones, size))
        matrices = flips[:, None] * np.array(turns) * flips / size
        rotations = Rotation.from_matrix(matrices.reshape(-1, 3, 3)).as_quat().reshape(len(times), -1, 4)
        return WorldPose(rotations, np.array(positions) * flips / size)

    skin, cloth = performance.skin, sleeve()
    mesh = joined("hand", [_finished(skin, skin.vertices["colour"][:, 3] == NAIL[3]), _finished(cloth, 2)])
    mesh.vertices["bones"] = np.take(
        [_TURNED_BY.index(bone) for bone in range(FOREARM + 1)], mesh.vertices["bones"].astype(int)
    )
    part = Part("Fretting hand" if is_fretting else "Picking hand", poses, scale=size)
    return Character(_hand_skeleton(flips), _flipped(mesh, flips), [part], finishes=_HAND_FINISHES)


def _joints(bones: Placed, size: float) -> np.ndarray:
    return np.vstack([bones.wrist(size), bones.joints.reshape(-1, 3), bones.wrist(size)])


def _hand_skeleton(flips: np.ndarray) -> Skeleton:
    parents = np.array([NO_PARENT, *(joint if joint % 4 else 0 for joint in range(len(NAMES) - 1)), 0])
    rest = _joints(BOUND, 1) * flips
    offsets = np.vstack([rest[:1], rest[1:] - rest[parents[1:]]])
    elbow = -SLEEVE_END * quat.Y[None] * flips
    return Skeleton((NAMES[-1], *NAMES[:-1], "forearm"), parents, offsets, np.array([len(NAMES)]), elbow)


def _guitar(open_frets: tuple[int, ...], flips: np.ndarray) -> Character:
    """With what the shaders add on the stage: the strings, which here keep still, and the dots."""
    strings = [("metal", _string(ends, gauge / 2)) for ends, gauge in zip(STRING_ENDS, GAUGES, strict=True)]
    dots = [("lacquer", _dot(fret, z)) for fret in _INLAID for z in ((0,) if fret % 12 else (-9.5 * MM, 9.5 * MM))]
    pieces = [*instrument.meshes(), *strings, *dots, *instrument.capos(open_frets)]
    mesh = joined("guitar", [_finished(piece, [*_GUITAR_FINISHES].index(shader)) for shader, piece in pieces])
    skeleton = Skeleton(("guitar",), np.array([NO_PARENT]), np.zeros((1, 3)), np.zeros(0, int), np.zeros((0, 3)))

    def still(times: np.ndarray) -> WorldPose:
        return WorldPose(np.tile(quat.IDENTITY, (len(times), 1, 1)), np.zeros((len(times), 1, 3)))

    return Character(skeleton, _flipped(mesh, flips), [Part("Guitar", still)], finishes=[*_GUITAR_FINISHES.values()])


def _string(ends: np.ndarray, radius: float) -> Mesh:
    nut, bridge = ends
    stations = [(*nut, 0, 0), (*nut, radius, radius), (*bridge, radius, radius), (*bridge, 0, 0)]
    string = rod("", np.array(stations), 6, quat.Y)
    string.vertices["colour"] = instrument.NICKEL
    return string


def _dot(fret: int, z: float) -> Mesh:
    x, radius = FRET_X[fret - 1 : fret + 1].mean(), 3.1 * MM
    rings = [
        (x, y * MM, z, size * radius, size * radius)
        for y, size in ((-1, 0), (-1, 1), (0.05, 1), (0.05, 0.9), (0.05, 0))
    ]
    dot = tube("", np.array(rings), 1, 16)
    dot.vertices["colour"] = _PEARL
    return dot


def _finished(mesh: Mesh, finish: np.ndarray | int) -> Mesh:
    vertices = mesh.vertices.copy()
    vertices["colour"][:, 3] = finish
    return replace(mesh, vertices=vertices)


def _flipped(mesh: Mesh, flips: np.ndarray) -> Mesh:
    vertices = mesh.vertices.copy()
    vertices["position"] *= flips
    vertices["normal"] *= flips
    return Mesh(mesh.key, vertices, mesh.triangles[:, :: int(flips.prod())])
