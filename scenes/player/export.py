"""Turns the player's actors into skinned characters for GLB, each where its file puts it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scenes.player.actors import PlacedActor
from scenes.player.drawing import BONE_COLOUR, JOINT_COLOUR, MARKER_COLOUR, MARKER_RADIUS
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import bone_mesh, bone_transforms, joint_mesh, mannequin
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.humanoid import HUMANOID
from viewer.motion.skeleton import Skeleton
from viewer.scene.characters import ActorMotion, Character, ExportMaterial
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes

_FINISHES = (ExportMaterial("bone", 0.45), ExportMaterial("joint", 0.45))


def export_characters(scene: HumanoidScene, actors: Sequence[PlacedActor]) -> list[Character]:
    """The characters of `actors`. The humanoids come first, and share one: the mannequin or the avatar."""
    parts, faces, others, as_skeleton = [], [], [], scene.settings.skeleton
    for number, actor in enumerate(actors, 1):
        name = actor.take.path.stem + f" {number}" * (len(actors) > 1)
        if (humanoid := actor.humanoid) and not as_skeleton:
            parts.append(
                ActorMotion(name, partial(_file_poses, actor, humanoid.clip), actor.tint, scale=humanoid.scale)
            )
            faces.append(actor.face)
        elif not as_skeleton and len(actors) == 1 and (rig := scene.direct_rig(actor.clip.skeleton)):
            others.append(rig.character([ActorMotion(name, partial(_file_poses, actor, actor.clip))], [actor.face]))
        else:
            others.append(_skeleton_character(name, actor))
    return [scene.export_character(Character(HUMANOID, mannequin(), parts), faces), *others] if parts else others


def _file_poses(actor: PlacedActor, clip: Clip, times: np.ndarray) -> WorldPose:
    """The poses of one of the actor's clips at song `times`, without its offset on the stage."""
    return clip.pose_at(actor.timing.take_time(times))


def _skeleton_character(name: str, actor: PlacedActor) -> Character:
    """A character made of bones and balls on the file's own joints, or of a ball on each marker."""
    skeleton, size = _median_skeleton(actor.clip), actor.framing.size
    joints = np.arange(len(skeleton))
    if actor.is_markers:
        balls = compose_trs(skeleton.rest_positions, scales=MARKER_RADIUS * size)
        pieces = _bind_copies(joint_mesh(), balls, joints, MARKER_COLOUR, 0)
    else:
        rest = WorldPose(np.tile(quat.IDENTITY, (len(skeleton), 1)), skeleton.rest_positions)
        bones, balls = bone_transforms(skeleton, rest, size)
        bone_joints = np.concatenate([skeleton.parents[1:], skeleton.tip_parents])
        pieces = _bind_copies(bone_mesh(), bones[:, 0], bone_joints, BONE_COLOUR, 0)
        distinct = np.unique(balls.round(5), axis=0, return_index=True)[1]  # two in one place would flicker
        pieces += _bind_copies(joint_mesh(), balls[distinct, 0], distinct, JOINT_COLOUR, 1)
    part = ActorMotion(name, partial(_file_poses, actor, actor.clip), (actor.tint, (1, 1, 1)))
    return Character(skeleton, merge_meshes(name, pieces), [part], materials=_FINISHES)


def _median_skeleton(clip: Clip) -> Skeleton:
    """The skeleton with the bones' usual offsets, which position channels may change. A lone one is on the floor."""
    skeleton = replace(clip.skeleton, offsets=np.median(clip.subsample(101).translations, axis=0))
    if len(skeleton.roots) > 1:
        return skeleton
    offsets = skeleton.offsets.copy()
    offsets[0] = 0, offsets[0, 1] - skeleton.rest_positions[:, 1].min(), 0
    return replace(skeleton, offsets=offsets)


def _bind_copies(shape: Mesh, transforms: np.ndarray, bones: np.ndarray, colour: Colour, finish: int) -> list[Mesh]:
    """A copy of `shape` for each of `transforms` (count, 3, 4) that has any size, skinned to its own one of `bones`."""
    pieces = []
    for transform, bone in zip(transforms.astype(float), bones, strict=True):
        axes, vertices = transform[:, :3], shape.vertices.copy()
        if quat.length(axes.T).min() > 1e-6:
            vertices["position"] = vertices["position"] @ axes.T + transform[:, 3]
            vertices["normal"] = quat.normalise(vertices["normal"] @ np.linalg.inv(axes))
            vertices["bones"][:, 0], vertices["colour"] = bone, (*colour, finish)
            pieces.append(Mesh("", vertices, shape.triangles))
    return pieces
