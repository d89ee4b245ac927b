"""Arms on avatars whose heads are spheres and whose trunks are boxes, so that depths inside them are known exactly."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.support.footwork import POP, jolt
from tests.support.models import rigged_gltf
from tests.support.moves import posed_routine
from tests.support.rigs import NAMINGS, renamed
from viewer.avatar.fitting import AvatarFit
from viewer.avatar.rig import AvatarRig
from viewer.avatar.self_collision import PALM
from viewer.gltf.vrm import read_avatar
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, SIDES
from viewer.scene.meshes import merge_meshes, sphere, subdivided_cube

WRISTS = [side + "Hand" for side in SIDES]


@cache
def routine():
    return posed_routine(["step_touch", "sway", "rise", "willow", "lunge", "rock", "release"], 100, 60)


def make_avatar(folder, head_radius=0.1, trunk=(0.15, 0.1), shoulders=1.0, arms=1.0, scale=1.0):
    """An avatar with a trunk of this half-width and half-depth, and collar bones and arms so many times as long."""
    skeleton = renamed(routine(), NAMINGS["unreal"]).skeleton
    offsets = skeleton.offsets.copy()
    offsets[[skeleton.names.index(f"upperarm_{side}") for side in "lr"]] *= shoulders
    offsets[[skeleton.names.index(f"{bone}_{side}") for bone in ("lowerarm", "hand") for side in "lr"]] *= arms
    avatar = read_avatar(rigged_gltf(replace(skeleton, offsets=offsets * scale)).write(folder / "rig.gltf"))
    head, chest = (avatar.skeleton.rest_positions[avatar.bones[bone]] for bone in ("head", "chest"))
    ball, box = sphere("head", head + quat.Y * head_radius * scale, head_radius * scale, 24), subdivided_cube([-1, 1])
    box.vertices["position"] = chest + box.vertices["position"] * (trunk[0], 0.26, trunk[1]) * scale
    ball.vertices["bones"][:, 0], box.vertices["bones"][:, 0] = avatar.bones["head"], avatar.bones["chest"]
    parts = [avatar.mesh, ball, box]
    for side, sign in SIDES.items():
        wrist = avatar.bones[side + "Hand"]
        parts.append(sphere(side, avatar.skeleton.rest_positions[wrist] + sign * PALM * scale, 0.09 * scale, 12))
        parts[-1].vertices["bones"][:, 0] = wrist
    return replace(avatar, mesh=merge_meshes("body", parts))


def before_and_after(avatar):
    """The rig, and its transforms for the routine without and with self-collision."""
    rig, pose = AvatarRig(avatar, avatar.bones), routine().world_pose()
    return rig, AvatarFit(avatar, avatar.bones).transforms(pose), rig.transforms(pose)


def positions(rig, transforms, bones):
    return rig.joint_positions(transforms)[:, [rig.bones[bone] for bone in bones]] * rig.scale


def wrists_in(rig, transforms, bone):
    """The wrists (frames, 2, 3) in a bone's space, in metres."""
    offsets = positions(rig, transforms, WRISTS) - positions(rig, transforms, [bone])
    return offsets @ transforms[:, rig.bones[bone], :, :3]


@pytest.mark.parametrize(("radius", "scale"), [(0.37, 1), (0.42, 100)])
def test_hands_stay_out_of_a_huge_head(tmp_path, radius, scale):
    rig, before, after = before_and_after(make_avatar(tmp_path, head_radius=radius, arms=0.7, scale=scale))
    was, now = (radius - quat.length(wrists_in(rig, it, "head") - radius * quat.Y) for it in (before, after))
    assert was.max() > 0.1
    assert now.max() < 0.02
    assert jolt(positions(rig, after, WRISTS)) < POP


def test_hands_stay_out_of_a_bulky_trunk(tmp_path):
    rig, before, after = before_and_after(make_avatar(tmp_path, trunk=(0.24, 0.27), shoulders=1.5))
    was, now = (((0.24, 0.26, 0.27) - np.abs(wrists_in(rig, it, "chest"))).min(axis=-1) for it in (before, after))
    assert was.max() > 0.06
    assert now.max() < 0.02
    assert jolt(positions(rig, after, WRISTS)) < POP


@pytest.mark.parametrize("shoulders", [0.5, 1.8])
def test_a_clap_meets_on_narrow_or_wide_shoulders(tmp_path, shoulders):
    rig, before, after = before_and_after(make_avatar(tmp_path, shoulders=shoulders))
    pose, hands, offsets = routine().world_pose(), [BONE[bone] for bone in WRISTS], np.outer([1, -1], PALM)
    source = np.diff(pose.positions[:, hands] + quat.rotate(pose.rotations[:, hands], offsets), axis=1)
    clap, joints = quat.length(source[:144]).argmin(), [rig.bones[bone] for bone in WRISTS]
    palms = (positions(rig, it, WRISTS) + (it[:, joints, :, :3] @ offsets[..., None])[..., 0] for it in (before, after))
    was, now = (quat.length(np.diff(each, axis=1) - source)[clap] for each in palms)
    assert was > 0.12
    assert now < 0.03


def test_only_arms_that_need_it_are_moved_and_they_keep_their_lengths(tmp_path):
    rig, before, after = before_and_after(make_avatar(tmp_path, head_radius=0.3))
    arm, others = ["leftUpperArm", "leftLowerArm", "leftHand"], ["head", "leftUpperArm", "rightFoot"]
    lengths = [quat.length(np.diff(positions(rig, it, arm), axis=1)) for it in (before, after)]
    np.testing.assert_allclose(*lengths, atol=1e-5)
    np.testing.assert_allclose(positions(rig, before, others), positions(rig, after, others), atol=1e-9)
    assert (np.abs(after - before).max(axis=(1, 2, 3)) < 1e-9).mean() > 0.4


def test_a_pose_is_solved_the_same_alone_as_among_others(tmp_path):
    rig, before, after = before_and_after(make_avatar(tmp_path, head_radius=0.3))
    frame = np.abs(after - before).max(axis=(1, 2, 3)).argmax()
    alone = rig.transforms(routine().frames(slice(frame, frame + 1)).world_pose())
    np.testing.assert_allclose(alone[0], after[frame], atol=1e-4)
