"""Finds a humanoid's arms and legs when its names say nothing: two pairs of long, matching branches."""

from itertools import combinations, pairwise

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BoneMap

Chain = list[int]

# Usual shares of a limb's whole length: before the upper bone, the upper bone, the lower bone, and beyond.
_ARM_SHARES = np.array([0.26, 0.31, 0.27, 0.16])
_LEG_SHARES = np.array([0.10, 0.39, 0.38, 0.13])
_MAX_CHAIN = 16


class Reach:
    """How far each joint's branch goes, measured along its bones so that the pose does not matter."""

    def __init__(self, clip: Clip) -> None:
        self.skeleton = skeleton = clip.skeleton
        self.bone = np.median(quat.length(clip.translations), axis=0)  # from the parent
        self.bone[0] = 0
        self.beyond = np.zeros(len(skeleton))
        np.maximum.at(self.beyond, skeleton.tip_parents, quat.length(skeleton.tip_offsets))
        for joint in range(len(skeleton) - 1, 0, -1):
            parent = skeleton.parents[joint]
            self.beyond[parent] = max(self.beyond[parent], self.of(joint))

    def of(self, joint: int) -> float:
        """From the joint's parent to the farthest end below it."""
        return float(self.bone[joint] + self.beyond[joint])

    def longest_chain(self, joint: int) -> Chain:
        chain = [joint]
        while children := self.skeleton.children[chain[-1]]:
            chain.append(max(children, key=self.of))
        return chain


def limbs_by_shape(clip: Clip) -> BoneMap | None:
    """`clip` has one root, and few enough frames to pose them all."""
    reach, skeleton = Reach(clip), clip.skeleton
    pairs = _matching_branches(reach)
    if len(pairs) < 2:
        return None
    # The arms leave the trunk farther from the root than the legs do, and are the shorter pair.
    legs, arms = sorted(pairs[:2], key=lambda pair: (skeleton.parents[pair[0][0]], -reach.of(pair[0][0])))
    if skeleton.parents[legs[0][0]] == skeleton.parents[arms[0][0]]:
        return None
    pose = clip.world_pose()
    leg_joints = [_limb_joints(chain, reach, pose.positions, _LEG_SHARES) for chain in legs]
    arm_joints = [_limb_joints(chain, reach, pose.positions, _ARM_SHARES) for chain in arms]

    def at(joint: int) -> np.ndarray:
        return pose.positions[:, joint]

    # Feet and knees point forwards, which tells left from right.
    forward = np.zeros_like(at(0))
    for chain, (hip, knee, ankle) in zip(legs, leg_joints, strict=True):
        toe = at(chain[-1]) + quat.rotate(pose.rotations[:, chain[-1]], skeleton.tip_offset(chain[-1]))
        forward += quat.flatten(toe - at(ankle), quat.normalise(at(knee) - at(ankle)))
        forward += at(knee) - (at(hip) + at(ankle)) / 2
    up = at(arm_joints[0][0]) + at(arm_joints[1][0]) - at(leg_joints[0][0]) - at(leg_joints[1][0])
    left = np.cross(up, forward)
    bones: BoneMap = {}
    for pair, names in ((leg_joints, "UpperLeg LowerLeg Foot"), (arm_joints, "UpperArm LowerArm Hand")):
        first_is_left = quat.dot(at(pair[0][0]) - at(pair[1][0]), left).sum() > 0
        for side, joints in zip(("left", "right"), pair if first_is_left else pair[::-1], strict=True):
            bones |= {side + name: joint for name, joint in zip(names.split(), joints, strict=True)}
    return bones


def _matching_branches(reach: Reach) -> list[tuple[Chain, Chain]]:
    """Pairs of siblings that are long and alike, the longest first."""
    skeleton = reach.skeleton
    pairs = []
    for children in skeleton.children:
        long = [child for child in children if reach.of(child) > 0.3 * reach.beyond[0]]
        alike = [
            (abs(np.log(reach.of(a) / reach.of(b))), a, b)
            for a, b in combinations(long[:8], 2)
            if 0.7 < len(skeleton.subtree(a)) / len(skeleton.subtree(b)) < 1.4
        ]
        if alike and (best := min(alike))[0] < 0.15:
            pairs.append((reach.longest_chain(best[1]), reach.longest_chain(best[2])))
    usable = [pair for pair in pairs if all(3 <= len(chain) <= _MAX_CHAIN for chain in pair)]
    return sorted(usable, key=lambda pair: -reach.of(pair[0][0]))


def _limb_joints(chain: Chain, reach: Reach, positions: np.ndarray, usual_shares: np.ndarray) -> Chain:
    """The three joints that cut `chain` most like a human limb, with two rigid bones between them."""
    along = dict(zip(chain, np.cumsum(reach.bone[chain]) / reach.of(chain[0]), strict=True))

    def bend(start: int, end: int) -> float:
        """How much of the way from `start` to `end` is lost to bends."""
        chord = quat.length(positions[:, end] - positions[:, start]).mean() / reach.of(chain[0])
        return float(along[end] - along[start] - chord)

    def misfit(joints: tuple[int, int, int]) -> float:
        shares = np.diff([0, *(along[joint] for joint in joints), 1])
        balance = np.log((shares[1] + 0.01) / (shares[2] + 0.01) * usual_shares[2] / usual_shares[1])
        bends = bend(*joints[:2]) + bend(*joints[1:])
        return float(np.abs(shares - usual_shares).sum() + 0.1 * abs(balance) + 20 * bends)

    # Of joints in one place, the last is the one that turns the bone.
    turning = [joint for joint, child in pairwise(chain) if along[child] - along[joint] > 1e-3]
    candidates = [*turning, chain[-1]]
    return list(min(combinations(candidates if len(candidates) >= 3 else chain, 3), key=misfit))
