"""Checks against public motion capture, which is not part of the project."""

import numpy as np
import pybvh
import pytest

from tests.support.files import MOTION, needs_real_takes
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE
from viewer.motion.retarget import body_scale, retarget
from viewer.motion.take import load_take

pytestmark = needs_real_takes

FOLDERS = sorted({path.parent for kind in ("bvh", "amc") for path in MOTION.glob(f"*/*/*.{kind}")})
LYING = ("Lie", "Crawl", "Crouch", "Stuff", "CartWheel")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_take_stands_upright_at_human_size(folder, warnings):
    for path in (path for path in folder.iterdir() if path.suffix in (".bvh", ".amc")):
        take = load_take(path)
        sample, bones = take.clip.subsample(60), take.bone_maps[0]
        positions = retarget(sample, bones).world_positions() * body_scale(sample, bones)
        heights = positions[:, BONE["head"], 1] - positions[:, BONE["leftFoot"], 1]
        assert (0.1 if any(word in path.name for word in LYING) else 1.1) < heights.max() < 2.0, path
        assert take.up == ("z" if "makehuman" in folder.name else "y"), path


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "folder", [it for it in FOLDERS if any(it.glob("*.bvh")) and "makehuman" not in it.name], ids=lambda it: it.name
)
def test_clean_files_match_pybvh_within_a_tenth_of_a_millimetre(folder, warnings):
    for path in sorted(folder.glob("*.bvh"))[::4]:
        take, theirs = load_take(path), pybvh.read_bvh_file(path)
        assert take.clip.skeleton.names == tuple(theirs.joint_names)
        assert quat.length(take.clip.world_positions() - theirs.joint_positions() * take.unit).max() < 1e-4


@pytest.mark.parametrize("name", ["05_03", "05_20"])
def test_amc_takes_match_their_bvh_twins(name):
    amc = load_take(MOTION / f"formats/asf_amc/{name}.amc").clip
    bvh = load_take(MOTION / f"dance/cmu_05_modern/{name}.bvh").clip.frames(slice(1, None))  # less its T-pose

    def joints(clip, names):
        return clip.world_positions()[:, [clip.skeleton.names.index(name) for name in names.split()]]

    for short, long in (("l", "Left"), ("r", "Right")):
        legs = joints(amc, f"root {short}femur {short}tibia {short}foot {short}toes")
        twins = joints(bvh, f"Hips {long}UpLeg {long}Leg {long}Foot {long}ToeBase")
        assert quat.length(legs - twins).max() < 1e-4
        for ours, theirs in (
            (
                f"{short}clavicle {short}humerus {short}radius {short}wrist",
                f"{long}Shoulder {long}Arm {long}ForeArm {long}Hand",
            ),
            ("lowerneck upperneck head", "Neck Neck1 Head"),
        ):
            a, b = (quat.normalise(np.diff(joints(*pair), axis=1)) for pair in ((amc, ours), (bvh, theirs)))
            assert np.degrees(quat.length(a - b).max()) < 0.05
