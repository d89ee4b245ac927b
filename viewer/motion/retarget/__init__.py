"""Retargeting: carries the motion of any humanoid skeleton over to the standard one, faults and all.

`bone_map` finds which joint is which bone, and `alignment` how each joint's axes lie in its bone.
"""

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, WorldPose, to_local
from viewer.motion.humanoid import (
    BONE,
    FINGERS,
    HUMANOID,
    LEG_LENGTH,
    SHIN_LENGTH,
    SHINS,
    SIDES,
    THIGH_LENGTH,
    THIGHS,
    BoneMap,
    finger_bones,
    humanoid_clip,
)
from viewer.motion.ik import ankle_targets, hip_joint_positions, mapped_ball_positions, reach_ankles, split_foot_errors
from viewer.motion.retarget.alignment import align_bones
from viewer.motion.retarget.bone_map import leg_length, pair_midpoint

RELAXED_CURL = np.radians(16)  # at each knuckle of a hand whose fingers the file leaves out


def retarget(actor: Clip, bones: BoneMap) -> Clip:
    """The actor's motion on `HUMANOID`, with distances divided by `body_scale`.

    Limbs point the way that the source's do, and the balls of the feet follow the source's near the floor, so
    a planted foot stays planted and a sliding one slides.
    """
    corrections, scale = align_bones(actor, bones), body_scale(actor, bones)
    local_rotations, hip_positions = [], []
    for block in actor.blocks():
        source = block.world_pose()
        world_rotations = _world_rotations(source, bones, corrections)
        to_hip_joints = quat.rotate(world_rotations[:, 0], HUMANOID.offsets[THIGHS].mean(axis=0))
        hips = pair_midpoint(source.positions, bones, "UpperLeg") / scale - to_hip_joints
        _match_feet(world_rotations, hips, mapped_ball_positions(source, actor.skeleton, bones) / scale)
        local_rotations.append(to_local(HUMANOID, world_rotations))
        hip_positions.append(hips)
    return humanoid_clip(actor.fps, np.concatenate(local_rotations), np.concatenate(hip_positions), actor.contacts)


def body_scale(actor: Clip, bones: BoneMap) -> float:
    """The actor's size over the humanoid's, by the length of the legs."""
    return leg_length(actor, bones) / LEG_LENGTH


def _world_rotations(source: WorldPose, bones: BoneMap, corrections: dict[str, np.ndarray]) -> np.ndarray:
    """The humanoid's world rotations (frames, bones, 4) that copy the source's."""
    world = {bone: quat.multiply(source.rotations[:, joint], corrections[bone]) for bone, joint in bones.items()}
    for side in SIDES:  # twist joints and sliding joints can lead a limb away from its first joint's axis
        for chain in (("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")):
            for bone, child in ((side + chain[step], side + chain[step + 1]) for step in (0, 1)):
                direction = source.positions[:, bones[child]] - source.positions[:, bones[bone]]
                world[bone] = quat.aim(world[bone], HUMANOID.offsets[BONE[child]], direction)
    _add_missing_bones(world)
    return np.stack([world[bone] for bone in HUMANOID.names], axis=1)


def _add_missing_bones(world: dict[str, np.ndarray]) -> None:
    """Gives each bone that the source lacks a world rotation, from those of its neighbours."""
    world.setdefault("spine", quat.slerp(world["hips"], world["upperChest"], 1 / 3))
    world.setdefault("chest", quat.slerp(world["spine"], world["upperChest"], 1 / 2))
    world.setdefault("head", world["upperChest"])
    world.setdefault("neck", quat.slerp(world["upperChest"], world["head"], 1 / 2))
    for side, sign in SIDES.items():
        curl = quat.about_axis(-sign * quat.Z, np.float32(RELAXED_CURL))
        for finger in FINGERS[1:]:
            above = side + "Hand"
            for bone in finger_bones(side, finger):
                if bone not in world:  # CMU moves all the fingers as one
                    index_finger = world.get(bone.replace(finger, "Index"))
                    world[bone] = quat.multiply(world[above], curl) if index_finger is None else index_finger
                above = bone
    for bone, parent in zip(HUMANOID.names[1:], HUMANOID.parents[1:], strict=True):
        world.setdefault(bone, world[HUMANOID.names[parent]])


def _match_feet(world_rotations: np.ndarray, hips: np.ndarray, ball_positions: np.ndarray) -> None:
    """Moves the hips and bends the knees, in place, to bring the balls of the feet to the source's."""
    thighs = quat.rotate(world_rotations[:, THIGHS], -THIGH_LENGTH * quat.Y)
    shins = quat.rotate(world_rotations[:, SHINS], -SHIN_LENGTH * quat.Y)
    ankles = hip_joint_positions(world_rotations, hips) + (thighs + shins)
    shift, remainder = split_foot_errors(ankle_targets(world_rotations, ball_positions) - ankles, ball_positions)
    hips += shift[:, 0]
    reach_ankles(world_rotations, hips, ankles + shift + remainder)
