"""The guitar scene for motion files, in guitar space: both hands' joints, or skinned hands with their instrument."""

from dataclasses import replace
from functools import partial

import numpy as np

from scenes.guitar import instrument
from scenes.guitar.hand import skin
from scenes.guitar.hand.anatomy import DIGITS, DIP, MCP, PIP, HandBones, pose_bones
from scenes.guitar.hand.fretting import fretting_elbow
from scenes.guitar.hand.picking import MIRROR, PICKING_ELBOW
from scenes.guitar.neck import STRING_ENDS
from scenes.guitar.performance import Performance
from scenes.guitar.piece import FINGER_NAMES
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.formats.npz import Points
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.scene.actors import Actor, Character, ExportMaterial
from viewer.scene.meshes import Mesh, merge_meshes

_FINGER_POINTS = [finger + joint for finger in FINGER_NAMES for joint in ("Mcp", "Pip", "Dip", "Tip")]
POINT_NAMES = (*_FINGER_POINTS, "thumbCmc", "thumbMcp", "thumbIp", "thumbTip", "wrist")

# The exported skeleton is the wrist, four joints for each digit, and then the forearm.
# This is the skinning bone that gives each of those joints its rotation.
_DIGIT_BONES = [skin.bone_index(digit, joint) for digit in range(DIGITS) for joint in (MCP, PIP, DIP, DIP)]
_JOINT_BONES = [skin.PALM, *_DIGIT_BONES, skin.FOREARM]
_HAND_MATERIALS = (ExportMaterial("skin", 0.56), ExportMaterial("nail", 0.33), ExportMaterial("sleeve", 0.9))
_GUITAR_MATERIALS = {  # by shader
    "metal": ExportMaterial("metal", 0.25, is_metal=True),
    "fretboard": ExportMaterial("fretboard", 0.55),
    "lacquer": ExportMaterial("lacquer", 0.25),
}


def guitar_actors(performance: Performance, is_left_handed: bool) -> list[Actor]:
    """The fretting hand, the picking hand and the guitar."""
    signs = np.array([1, 1, -1 if is_left_handed else 1])  # for x, y and z: a left-handed bass side is at -Z
    hands = _hand_actor(performance, signs, True), _hand_actor(performance, signs * MIRROR, False)
    points = partial(_hand_points, performance, signs)
    return [replace(actor, points=points) for actor in (*hands, _guitar_actor(performance.piece.open_frets, signs))]


def _hand_points(performance: Performance, signs: np.ndarray, times: np.ndarray) -> Points:
    """The joints of the fretting hand (actor 0) and the picking hand (actor 1), with the strings and the capo."""
    positions = np.empty((len(times), 2, len(POINT_NAMES), 3), np.float32)
    size = performance.fretting.size
    for frame, time in enumerate(times.tolist()):
        for actor, pose in enumerate((performance.fretting.pose(time), performance.picking.pose(time))):
            positions[frame, actor] = _joint_positions(pose_bones(pose, size), size)[1:]
    positions *= np.array([signs, signs * MIRROR])[:, None]
    return Points(POINT_NAMES, positions, {"strings": STRING_ENDS * signs, "capo": np.array(performance.piece.capo)})


def _hand_actor(performance: Performance, signs: np.ndarray, is_fretting: bool) -> Actor:
    """One skinned hand. The reflection `signs` is baked into mesh and poses, as game engines dislike mirrored bones."""
    from scipy.spatial.transform import Rotation

    size, motion = performance.fretting.size, performance.fretting if is_fretting else performance.picking

    def poses(times: np.ndarray) -> WorldPose:
        matrices, positions = [], []
        for time in times.tolist():
            bones = pose_bones(motion.pose(time), size)
            elbow = fretting_elbow(bones) if is_fretting else PICKING_ELBOW
            matrices.append(skin.skinning_matrices(bones, size, elbow)[_JOINT_BONES, :, :3])
            positions.append(_joint_positions(bones, size))
        reflected = signs[:, None] * np.array(matrices) * signs / size
        rotations = Rotation.from_matrix(reflected.reshape(-1, 3, 3)).as_quat().reshape(len(times), -1, 4)
        return WorldPose(rotations, np.array(positions) * signs / size)

    is_nail = performance.skin.vertices["colour"][:, 3] == skin.NAIL_COLOUR[3]
    mesh = merge_meshes("hand", [_with_material(performance.skin, is_nail), _with_material(skin.build_sleeve(), 2)])
    bone_joints = [_JOINT_BONES.index(bone) for bone in range(skin.FOREARM + 1)]
    mesh.vertices["bones"] = np.take(bone_joints, mesh.vertices["bones"].astype(int))
    character = Character(_hand_skeleton(signs), mesh.mirror(signs), _HAND_MATERIALS)
    return Actor("Fretting hand" if is_fretting else "Picking hand", character=character, scale=size, poses=poses)


def _joint_positions(bones: HandBones, size: float) -> np.ndarray:
    """The positions (22, 3) of the exported skeleton's joints. The forearm's is at the wrist."""
    wrist = bones.wrist(size)
    return np.vstack([wrist, bones.joints.reshape(-1, 3), wrist])


def _hand_skeleton(signs: np.ndarray) -> Skeleton:
    """The exported skeleton, at rest in the skin's bind pose."""
    names = ("wrist", *POINT_NAMES[:-1], "forearm")
    parents = np.array([NO_PARENT, *(joint if joint % 4 else 0 for joint in range(4 * DIGITS)), 0])
    positions = _joint_positions(skin.BIND_BONES, 1) * signs
    offsets = np.vstack([positions[:1], positions[1:] - positions[parents[1:]]])
    return Skeleton(names, parents, offsets, np.array([len(names) - 1]), -skin.SLEEVE_END * quat.Y[None] * signs)


def _guitar_actor(open_frets: tuple[int, ...], signs: np.ndarray) -> Actor:
    """The guitar as a prop that keeps still."""
    parts = [*instrument.guitar_meshes(), *instrument.string_and_inlay_meshes(), *instrument.capo_meshes(open_frets)]
    mesh = merge_meshes("guitar", [_with_material(part, [*_GUITAR_MATERIALS].index(shader)) for shader, part in parts])
    skeleton = Skeleton(("guitar",), np.array([NO_PARENT]), np.zeros((1, 3)), np.zeros(0, int), np.zeros((0, 3)))

    def poses(times: np.ndarray) -> WorldPose:
        return WorldPose(np.tile(quat.IDENTITY, (len(times), 1, 1)), np.zeros((len(times), 1, 3)))

    character = Character(skeleton, mesh.mirror(signs), [*_GUITAR_MATERIALS.values()])
    return Actor("Guitar", character=character, poses=poses)


def _with_material(mesh: Mesh, material_index: np.ndarray | int) -> Mesh:
    """A copy with the index of a material in each vertex colour's fourth channel, where `Character` expects it."""
    vertices = mesh.vertices.copy()
    vertices["colour"][:, 3] = material_index
    return replace(mesh, vertices=vertices)
