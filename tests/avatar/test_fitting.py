"""Rigs with other names, rest poses and proportions, posed as the humanoid is."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.files import MOTION, needs_real_takes
from tests.support.models import rigged_gltf
from tests.support.rigs import NAMINGS, arms_lowered, dance, renamed, with_rest_pose
from viewer.avatar.fitting import AvatarFit
from viewer.avatar.rig import AvatarRig
from viewer.gltf.vrm import read_avatar
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BALL_HEIGHT, BONE, SIDES

LIMBS = [("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot")]
RIGIFY = dict(zip(NAMINGS["unreal"], [
    *(f"DEF-spine{number}" for number in ("", ".001", ".002", ".003", ".004", ".006")),
    *(f"DEF-{name}.{side}" for side in "LR" for name in
      ("shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")),
], strict=True))  # fmt: skip


def named_skeleton(names, lowered=0):
    return renamed(with_rest_pose(dance(), arms_lowered(lowered)), names).skeleton


def bone_positions(path):
    """Positions (frames, 3) in the test dance by bone, for the avatar before self-collision and for the humanoid."""
    avatar, pose = read_avatar(path), dance().world_pose()
    rig = AvatarRig(avatar, avatar.bones)
    positions = rig.joint_positions(AvatarFit(avatar, avatar.bones).transforms(pose)) * rig.scale
    return [
        {bone: at[:, joint] for bone, joint in bones.items()}
        for at, bones in ((positions, avatar.bones), (pose.positions, BONE))
    ]


def check_limbs(path, degrees):
    avatar, humanoid = bone_positions(path)
    for side, (start, end) in ((side, limb) for side in SIDES for limb in LIMBS):
        a, b = (quat.normalise(body[side + end] - body[side + start]) for body in (avatar, humanoid))
        assert np.degrees(np.arccos(quat.dot(a, b).min().clip(-1, 1))) < degrees[start.endswith("Leg")], side + start


@pytest.mark.parametrize(
    ("names", "lowered", "options"),
    [
        (NAMINGS["mixamo"], 0, {"scale": 0.01}),
        (NAMINGS["unreal"], 45, {}),
        (NAMINGS["nameless"], 20, {}),
        (RIGIFY, 30, {"flat": True}),
    ],
)
def test_bones_are_found_and_limbs_point_as_the_humanoid_s_do(tmp_path, names, lowered, options):
    path = rigged_gltf(named_skeleton(names, lowered), **options).write(tmp_path / "rig.gltf")
    avatar = read_avatar(path)
    for bone in ("hips", "leftLowerArm", "rightHand", "rightUpperLeg", "leftToes"):
        assert avatar.skeleton.names[avatar.bones[bone]] == names[bone]
    check_limbs(path, (1, 15))


@needs_real_takes
@pytest.mark.parametrize("name", ["gltf_cesiumman/CesiumMan.glb", "vrm0/cryptovoxels.vrm"])
def test_a_real_avatar_s_limbs_point_as_the_humanoid_s_do(name):
    check_limbs(MOTION / "formats" / name, (1, 25))


@pytest.mark.parametrize("seed", range(6))
def test_planted_feet_stay_planted_on_any_proportions(tmp_path, seed):
    random, names = np.random.default_rng(seed), NAMINGS["unreal"]
    skeleton = named_skeleton(names)
    factors = {name.removesuffix("_l"): random.uniform(0.55, 1.6) for name in skeleton.names}
    offsets = skeleton.offsets * np.array(
        [[factors[name.removesuffix("_l").removesuffix("_r")]] for name in skeleton.names]
    )
    skeleton = replace(skeleton, offsets=offsets * random.uniform(0.2, 3))
    avatar, humanoid = bone_positions(rigged_gltf(skeleton).write(tmp_path / "rig.gltf"))
    for toes in ("leftToes", "rightToes"):
        is_down = humanoid[toes][:, 1] < BALL_HEIGHT + 0.002
        assert is_down.mean() > 0.4
        assert np.ptp((avatar[toes] - humanoid[toes])[is_down], axis=0).max() < 0.005
