"""Finds how each joint of a source skeleton lies in its bone, whatever the source's rest pose."""

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.bone_map import across, middle, stands_upright
from viewer.motion.clip import Clip, WorldPose, forward_kinematics
from viewer.motion.humanoid import BONE, FINGERS, HUMANOID, SIDES, BoneMap, finger_bones

FOOT_PITCH_LEEWAY = np.radians(17)  # rigs put the ball of a flat foot this much higher or lower than ours


def align_bones(actor: Clip, bones: BoneMap) -> dict[str, np.ndarray]:
    """For each mapped bone, the rotation (4,) that follows its joint's world rotation to give the bone's."""
    return _Aligner(actor.thinned(300), bones).corrections()


class _Aligner:
    """Poses the humanoid like a reference pose of the source, bone by bone from the hips outwards.

    The reference is the rest pose if that is a standing figure. Game rigs often lay every bone along one axis
    instead, and then it is the take's average pose.
    """

    def __init__(self, sample: Clip, bones: BoneMap) -> None:
        self.skeleton, self.bones = sample.skeleton, bones
        self.motion = sample.world_pose()
        self.rest_is_standing = self._rest_is_standing()
        if self.rest_is_standing:
            self.reference = WorldPose(np.tile(quat.IDENTITY, (len(self.skeleton), 1)), self.skeleton.rest_positions)
        else:
            average = quat.mean(sample.rotations), np.median(sample.translations, axis=0)
            self.reference = forward_kinematics(self.skeleton, *average)
        self.posed: dict[str, np.ndarray] = {}  # the humanoid's world rotations

    def corrections(self) -> dict[str, np.ndarray]:
        positions = self.reference.positions
        base = "Foot" if self.rest_is_standing else "UpperLeg"
        up = middle(positions, self.bones, "UpperArm") - middle(positions, self.bones, base)
        body = _pointed(quat.IDENTITY, quat.Y, up)
        body = _twisted(body, quat.Y, quat.X, across(positions, self.bones, "UpperLeg"))
        for side, sign in SIDES.items():
            self._limb(body, side, ("UpperArm", "LowerArm", "Hand"), sign * quat.X, -sign * quat.Y)
            self._hand(side, sign)
            self._limb(body, side, ("UpperLeg", "LowerLeg", "Foot"), -quat.Y, quat.X)
            self._foot(body, side)
        return {
            bone: quat.multiply(quat.inverse(self.reference.rotations[joint]), self.posed.get(bone, body))
            for bone, joint in self.bones.items()
        }

    def _rest_is_standing(self) -> bool:
        rest = self.skeleton.rest_positions
        hip, knee, ankle = (middle(rest, self.bones, bone) for bone in ("UpperLeg", "LowerLeg", "Foot"))
        straight = quat.dot(quat.normalise(knee - hip), quat.normalise(ankle - knee)) > 0.8
        return bool(straight and stands_upright(rest, self.bones))

    def _at(self, bone: str) -> np.ndarray:
        return self.reference.positions[self.bones[bone]]

    def _end_of(self, bone: str) -> np.ndarray:
        """From a bone's joint to the middle of its children, or else to its tip. Zero if it has neither."""
        joint = self.bones[bone]
        if children := self.skeleton.children[joint]:
            return self.reference.positions[children].mean(axis=0) - self._at(bone)
        return quat.rotate(self.reference.rotations[joint], self.skeleton.tip_offset(joint))

    def _limb(self, body: np.ndarray, side: str, parts: tuple[str, ...], axis: np.ndarray, hinge: np.ndarray) -> None:
        """`axis` and `hinge` are the way that the humanoid's limb points, and what its middle joint bends about."""
        upper, lower, end = (side + part for part in parts)
        posed = _pointed(body, axis, self._at(lower) - self._at(upper))
        # The hinge that the take shows settles the roll. The guess above counts as a slight bend, for takes
        # with straight limbs.
        start, joint, finish = (self.motion.positions[:, self.bones[bone]] for bone in (upper, lower, end))
        bends = np.cross(quat.normalise(joint - start), quat.normalise(finish - joint))
        in_joint = quat.rotate(quat.inverse(self.motion.rotations[:, self.bones[upper]]), bends)
        usual = (in_joint * quat.dot(bends, bends)[:, None]).mean(axis=0)
        seen = quat.rotate(self.reference.rotations[self.bones[upper]], usual)
        self.posed[upper] = _twisted(posed, axis, hinge, seen + 0.02 * quat.rotate(posed, hinge))
        # A standing rest pose knows best how the palm or the foot lies.
        above = posed if self.rest_is_standing else self.posed[upper]
        self.posed[lower] = _pointed(above, axis, self._at(end) - self._at(lower))

    def _hand(self, side: str, sign: int) -> None:
        axis, hand = sign * quat.X, side + "Hand"
        index, middle_finger, little = (side + finger + "Proximal" for finger in ("Index", "Middle", "Little"))
        posed = self.posed[side + "LowerArm"]
        if middle_finger in self.bones:
            posed = _pointed(posed, HUMANOID.offsets[BONE[middle_finger]], self._at(middle_finger) - self._at(hand))
        elif len(self.skeleton.children[self.bones[hand]]) <= 1:
            posed = _pointed(posed, axis, self._end_of(hand))
        if index in self.bones and little in self.bones:
            posed = _twisted(posed, axis, quat.Z, self._at(index) - self._at(little))
        self.posed[hand] = posed
        for finger in FINGERS:
            chain = finger_bones(side, finger)
            for bone in filter(self.bones.__contains__, chain):
                above = self.posed[HUMANOID.names[HUMANOID.parents[BONE[bone]]]]
                self.posed[bone] = _pointed(above, HUMANOID.offsets[BONE[chain[1]]], self._end_of(bone))

    def _foot(self, body: np.ndarray, side: str) -> None:
        foot, toes = side + "Foot", side + "Toes"
        to_ball = self._at(toes) - self._at(foot) if toes in self.bones else self._end_of(foot)
        posed, leeway = self.posed[side + "LowerLeg"], 0.0
        if self.rest_is_standing:  # the sole is flat, but rolls with a leg that is spread, as CMU's are
            leg = quat.flatten(self._at(foot) - self._at(side + "UpperLeg"), quat.rotate(body, quat.Z))
            posed, leeway = _pointed(body, -quat.Y, leg), FOOT_PITCH_LEEWAY
        if quat.length(to_ball) > 0:
            ours, theirs = (HUMANOID.offsets[BONE[toes]], quat.rotate(quat.inverse(posed), quat.normalise(to_ball)))
            if theirs[2] > 0.3:
                posed = _twisted(posed, quat.Y, quat.Z, to_ball)
            extra = np.arctan2(-theirs[1], np.hypot(theirs[0], theirs[2])) - np.arctan2(-ours[1], ours[2])
            posed = quat.multiply(posed, quat.about_axis(quat.X, extra if abs(extra) > leeway else 0.0))
        self.posed[foot] = self.posed[toes] = posed


def _pointed(rotation: np.ndarray, axis: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """`rotation`, swung the least way that turns its own `axis` to `direction`."""
    return quat.multiply(quat.between(quat.rotate(rotation, axis), direction), rotation)


def _twisted(rotation: np.ndarray, axis: np.ndarray, mark: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """`rotation`, rolled about its own `axis` until its `mark` is nearest to `direction`."""
    twist = quat.twist_between(quat.rotate(rotation, mark), direction, quat.rotate(rotation, axis))
    return quat.multiply(twist, rotation)
