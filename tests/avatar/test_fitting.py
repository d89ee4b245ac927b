"""Other people's rigs, posed as the humanoid is."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.files import MOTION, needs_real_takes
from tests.support.models import rigged
from tests.support.rigs import NAMINGS, arms_lowered, dance, renamed, with_rest_pose
from tests.support.scenes import dancer, player
from viewer.avatar.costume import Costume
from viewer.avatar.reading.file import read_avatar
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BALL_HEIGHT, BONE, SIDES
from viewer.scene.panel import Deed, Note

LIMBS = [("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot")]
RIGIFY = dict(zip(NAMINGS["unreal"], [
    *(f"DEF-spine{number}" for number in ("", ".001", ".002", ".003", ".004", ".006")),
    *(f"DEF-{name}.{side}" for side in "LR" for name in
      ("shoulder", "upper_arm", "forearm", "hand", "thigh", "shin", "foot", "toe")),
], strict=True))  # fmt: skip


def skeleton_of(names, lowered=0):
    return renamed(with_rest_pose(dance(), arms_lowered(lowered)), names).skeleton


def joints_in_the_dance(path):
    """(frames, 3) by bone, for the avatar and for the humanoid."""
    avatar, pose = read_avatar(path), dance().world_pose()
    costume = Costume(avatar, avatar.bones)
    places = costume.joint_places(costume.transforms(pose)) * costume.scale
    return [
        {bone: at[:, joint] for bone, joint in bones.items()}
        for at, bones in ((places, avatar.bones), (pose.positions, BONE))
    ]


def check_limbs(path, degrees):
    its, ours = joints_in_the_dance(path)
    for side, (start, end) in ((side, limb) for side in SIDES for limb in LIMBS):
        a, b = (quat.normalise(body[side + end] - body[side + start]) for body in (its, ours))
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
    path = rigged(skeleton_of(names, lowered), **options).write(tmp_path / "rig.gltf")
    avatar = read_avatar(path)
    for bone in ("hips", "leftLowerArm", "rightHand", "rightUpperLeg", "leftToes"):
        assert avatar.skeleton.names[avatar.bones[bone]] == names[bone]
    check_limbs(path, (1, 15))


@needs_real_takes
@pytest.mark.parametrize("name", ["gltf_cesiumman/CesiumMan.glb", "vrm0/cryptovoxels.vrm"])
def test_so_do_a_real_avatar_s(name):
    check_limbs(MOTION / "formats" / name, (1, 25))


@pytest.mark.parametrize("seed", range(6))
def test_planted_feet_stay_planted_on_any_proportions(tmp_path, seed):
    random, names = np.random.default_rng(seed), NAMINGS["unreal"]
    skeleton = skeleton_of(names)
    factors = {name.removesuffix("_l"): random.uniform(0.55, 1.6) for name in skeleton.names}
    offsets = skeleton.offsets * np.array(
        [[factors[name.removesuffix("_l").removesuffix("_r")]] for name in skeleton.names]
    )
    skeleton = replace(skeleton, offsets=offsets * random.uniform(0.2, 3))
    its, ours = joints_in_the_dance(rigged(skeleton).write(tmp_path / "rig.gltf"))
    for toes in ("leftToes", "rightToes"):
        is_down = ours[toes][:, 1] < BALL_HEIGHT + 0.002
        assert is_down.mean() > 0.4
        assert np.ptp((its[toes] - ours[toes])[is_down], axis=0).max() < 0.005


def test_a_corrected_bone_is_kept_for_the_avatar_under_any_file_name(tmp_path):
    def head(scene):
        return scene.costume.avatar.skeleton.names[scene.costume.bones["head"]]

    def press(scene, label):
        return next(it for it in scene.avatar_section.items if isinstance(it, Deed) and it.label == label).run()

    path = rigged(skeleton_of(NAMINGS["unreal"])).write(tmp_path / "rig.gltf")
    corrected = player(avatar=path, bones=("head=neck_01",))
    assert (head(player(avatar=path)), head(corrected)) == ("head", "neck_01")
    assert "neck" not in corrected.costume.bones
    assert press(corrected, "Keep for this avatar").bones == ()
    later = dancer(avatar=path.rename(tmp_path / "other.gltf"), bone="head")
    assert head(later) == "neck_01"
    assert Note("Kept for this avatar: head.") in dancer(avatar=tmp_path / "other.gltf").avatar_section.items
    press(later, "Forget kept corrections")
    assert head(player(avatar=tmp_path / "other.gltf")) == "head"


@pytest.mark.parametrize(
    ("line", "message"), [("lefthnd=hand_l", "as leftHand=NAME"), ("head=hed", "no node .*hed.*nearest names are head")]
)
def test_a_mistyped_correction_is_explained(tmp_path, line, message):
    with pytest.raises(UserError, match=message):
        player(avatar=rigged(skeleton_of(NAMINGS["unreal"])).write(tmp_path / "rig.gltf"), bones=(line,))
