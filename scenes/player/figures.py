"""Draws a performer: the figure, its onion skins, its trails and its joint names."""

from collections.abc import Iterator

import numpy as np

from scenes.player.performer import Performer
from viewer.avatar.scene import HumanoidScene
from viewer.kit.figures import bone_mesh, bone_transforms, figure_shadows, joint_mesh, mannequin, skinning_matrices
from viewer.kit.stages import contact_shadows
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, SIDES
from viewer.scene.frame import Label, Model, Ribbon
from viewer.scene.meshes import Mesh, compose_trs

WARM, COOL, PICKED = (1.6, 0.62, 0.16), (0.14, 0.75, 1.6), (1.5, 1.5, 1.5)
BONE_COLOUR, JOINT_COLOUR = (0.8, 0.76, 0.7), (0.75, 0.3, 0.08)
MARKER_COLOUR = (0.95, 0.62, 0.3)
MARKER_RADIUS = 0.012  # of the size of the whole set
TRAIL_SAMPLES = 72
MAX_TRAILS = 8


def figure(scene: HumanoidScene, performer: Performer, time: float) -> list[Model]:
    as_skeleton, actor = scene.settings.skeleton, (performer.clip, *performer.shift)
    size, tint = performer.actor.framing.size, np.array(performer.tint)
    if (body := performer.actor.body) and not as_skeleton:
        pose = performer.humanoid_pose(np.array([time]))
        worn = scene.avatar_model(actor, performer.humanoid_pose, time, pose, body.scale, performer.face(time))
        return [
            worn or _instances(mannequin(), skinning_matrices(pose, body.scale), tint),
            figure_shadows(pose, body.scale),
        ]
    if performer.take.gaps is not None:
        places = performer.pose(time).positions[performer.seen(time)]
        balls = compose_trs(places, scales=MARKER_RADIUS * size)[:, None]
        return [
            _instances(joint_mesh(), balls, tint * MARKER_COLOUR),
            contact_shadows(places, np.full(len(places), 0.03 * size)),
        ]
    pose = performer.pose(time)
    lowest = pose.positions[pose.positions[:, 1].argsort()[:4]]
    shadows = contact_shadows(lowest, np.full(len(lowest), 0.05 * size))
    if not as_skeleton and (costume := scene.direct_rig(performer.clip.skeleton)):
        worn = scene.avatar_model(actor, performer.pose, time, performer.pose([time]), 1, performer.face(time), costume)
        return [*filter(None, [worn]), shadows]
    spindles, balls = bone_transforms(performer.clip.skeleton, pose, size)
    return [
        _instances(bone_mesh(), spindles, tint * BONE_COLOUR),
        _instances(joint_mesh(), balls, np.array(JOINT_COLOUR)),
        shadows,
    ]


def onion_skins(performer: Performer, time: float, count: int, gap: float, as_skeleton: bool) -> Model:
    """Earlier poses are cool and later ones warm, fading with distance in time."""
    steps = np.delete(np.arange(-count, count + 1), count)
    tints = np.column_stack([np.where(steps[:, None] < 0, COOL, WARM) * 0.5, 0.55 * (1 - np.abs(steps) / (count + 1))])
    if (body := performer.actor.body) and not as_skeleton:
        mesh, transforms = mannequin(), skinning_matrices(performer.humanoid_pose(time + steps * gap), body.scale)
    elif performer.take.gaps is not None:
        seen, radius = performer.seen(time + steps * gap), MARKER_RADIUS * performer.actor.framing.size
        places = performer.pose(time + steps * gap).positions[seen]
        mesh, transforms, tints = joint_mesh(), compose_trs(places, scales=radius)[:, None], tints[seen.nonzero()[0]]
    else:
        spindles, _ = bone_transforms(
            performer.clip.skeleton, performer.pose(time + steps * gap), performer.actor.framing.size
        )
        mesh, transforms, tints = (
            bone_mesh(),
            spindles.reshape(-1, 1, 3, 4),
            np.repeat(tints, spindles.shape[1], axis=0),
        )
    return Model(mesh, transforms, tints, "ghost", translucent=True)


def trails(
    performer: Performer, time: float, seconds: float, picked: int | None, as_skeleton: bool
) -> Iterator[Ribbon]:
    """The left side's are warm and the right side's cool."""
    freshness = np.linspace(0, 1, TRAIL_SAMPLES)
    times = time - seconds * (1 - freshness)
    body, colours = performer.actor.body, (WARM, COOL)
    paths: list[np.ndarray] = []
    if performer.take.gaps is not None:
        paths = list(performer.pose(times).positions[:, performer.seen(times).all(axis=0)].swapaxes(0, 1))
        paths = paths[:: len(paths) // MAX_TRAILS + 1]
    elif body and not as_skeleton:
        positions = performer.humanoid_pose(times).positions * body.scale
        paths = [positions[:, BONE[side + end]] for end in ("MiddleProximal", "Toes") for side in SIDES]
    if not paths or picked is not None:
        skeleton, pose = performer.clip.skeleton, performer.pose(times)
        if body and not paths:
            paths = [pose.positions[:, body.bones[side + end]] for end in ("Hand", "Foot") for side in SIDES]
        elif not paths:
            paths = list(pose.tip_positions(skeleton).swapaxes(0, 1)[:MAX_TRAILS])
    coloured = [(path, colours[index % 2]) for index, path in enumerate(paths)]
    if picked is not None:
        coloured.append((pose.positions[:, picked], PICKED))
    for path, colour in coloured:
        tints = np.column_stack([np.tile(colour, (TRAIL_SAMPLES, 1)), freshness**1.5])
        yield Ribbon(path, tints, 0.011 * performer.actor.framing.size * (0.35 + 0.65 * freshness))


def joint_names(performer: Performer, time: float) -> list[Label]:
    """Where labels would collide, the larger bones keep theirs."""
    skeleton, positions = performer.clip.skeleton, performer.pose(time).positions
    spans, seen = quat.length(skeleton.offsets) * (skeleton.parents >= 0), performer.seen(time)
    np.maximum.at(spans, skeleton.parents[1:], spans[1:].copy())
    return [
        Label(
            skeleton.names[joint], positions[joint], 14, (0.88, 0.92, 0.98, 1), (0, 0.5), (10, 0), hide_on_overlap=True
        )
        for joint in np.argsort(-spans, kind="stable")[:120]
        if seen[joint]
    ]


def _instances(mesh: Mesh, transforms: np.ndarray, colour: np.ndarray) -> Model:
    return Model(mesh, transforms, np.tile([*colour, 1], (len(transforms), 1)))
