"""The performers as skinned figures, each where its file puts it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from scenes.player.figures import BONE_COLOUR, JOINT_COLOUR, MARKER_COLOUR, MARKER_RADIUS
from scenes.player.performer import Performer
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


def characters_of(scene: HumanoidScene, performers: Sequence[Performer]) -> list[Character]:
    """All the humanoids share the mannequin or the avatar, and come first."""
    humanoids, faces, others, as_skeleton = [], [], [], scene.settings.skeleton
    for number, performer in enumerate(performers, 1):
        name = performer.take.path.stem + f" {number}" * (len(performers) > 1)
        if (body := performer.actor.body) and not as_skeleton:
            humanoids.append(ActorMotion(name, partial(_poses, performer, body.clip), performer.tint, scale=body.scale))
            faces.append(performer.face)
        elif not as_skeleton and len(performers) == 1 and (own := scene.direct_rig(performer.clip.skeleton)):
            others.append(
                own.character([ActorMotion(name, partial(_poses, performer, performer.clip))], [performer.face])
            )
        else:
            others.append(_own_figure(name, performer))
    return (
        [scene.export_character(Character(HUMANOID, mannequin(), humanoids), faces), *others] if humanoids else others
    )


def _poses(performer: Performer, clip: Clip, times: np.ndarray) -> WorldPose:
    return clip.pose_at(performer.timing.take_time(times))


def _own_figure(name: str, performer: Performer) -> Character:
    """Spindles and balls on the file's own joints, or a ball on each marker."""
    skeleton, size = _as_played(performer.clip), performer.actor.framing.size
    joints = np.arange(len(skeleton))
    if performer.take.gaps is not None:
        balls = compose_trs(skeleton.rest_positions, scales=MARKER_RADIUS * size)
        pieces = _bound(joint_mesh(), balls, joints, MARKER_COLOUR, 0)
    else:
        rest = WorldPose(np.tile(quat.IDENTITY, (len(skeleton), 1)), skeleton.rest_positions)
        spindles, balls = bone_transforms(skeleton, rest, size)
        starts = np.concatenate([skeleton.parents[1:], skeleton.tip_parents])
        pieces = _bound(bone_mesh(), spindles[:, 0], starts, BONE_COLOUR, 0)
        apart = np.unique(balls.round(5), axis=0, return_index=True)[1]  # two in one place would flicker
        pieces += _bound(joint_mesh(), balls[apart, 0], apart, JOINT_COLOUR, 1)
    part = ActorMotion(name, partial(_poses, performer, performer.clip), (performer.tint, (1, 1, 1)))
    return Character(skeleton, merge_meshes(name, pieces), [part], materials=_FINISHES)


def _as_played(clip: Clip) -> Skeleton:
    """With the bones that the frames have, which position channels may change. A lone figure stands on the floor."""
    skeleton = replace(clip.skeleton, offsets=np.median(clip.subsample(101).translations, axis=0))
    if len(skeleton.roots) > 1:
        return skeleton
    offsets = skeleton.offsets.copy()
    offsets[0] = 0, offsets[0, 1] - skeleton.rest_positions[:, 1].min(), 0
    return replace(skeleton, offsets=offsets)


def _bound(shape: Mesh, transforms: np.ndarray, bones: np.ndarray, colour: Colour, finish: int) -> list[Mesh]:
    """A copy for each of `transforms` (count, 3, 4) that has any size, moved by its own one of `bones`."""
    pieces = []
    for transform, bone in zip(transforms.astype(float), bones, strict=True):
        axes, vertices = transform[:, :3], shape.vertices.copy()
        if quat.length(axes.T).min() > 1e-6:
            vertices["position"] = vertices["position"] @ axes.T + transform[:, 3]
            vertices["normal"] = quat.normalise(vertices["normal"] @ np.linalg.inv(axes))
            vertices["bones"][:, 0], vertices["colour"] = bone, (*colour, finish)
            pieces.append(Mesh("", vertices, shape.triangles))
    return pieces
