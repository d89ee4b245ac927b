"""Arm IK for keyframed moves: turns keys of where a hand is into the control rig's arm angles.

Each key is solved on the body as it stands on that beat, and the angles are interpolated, so a hand travels on an arc.
Only where it holds on to something, or is told to take a straight line, is it solved in every frame.
All is worked out for a left arm in the space of the upper chest. A right arm is mirrored into it.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.math.ground import wrap_angle
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.control_rig import CENTIMETRE, RigControls, arm_swing, collar_rotation, upper_arm_rotation
from viewer.motion.humanoid import BONE, HUMANOID, SIDES
from viewer.motion.ik import two_bone_ik
from viewer.motion.key_curves import key_curve, sample_track, with_holds
from viewer.motion.keyframes import HandTarget, Key

_COLLAR, _SHOULDER, _ELBOW, _WRIST = HUMANOID.offsets[
    [BONE[f"left{bone}"] for bone in ("Shoulder", "UpperArm", "LowerArm", "Hand")]
]
UPPER_ARM_LENGTH, FOREARM_LENGTH = float(_ELBOW[0]), float(_WRIST[0])
ARM_LENGTH = UPPER_ARM_LENGTH + FOREARM_LENGTH
MIN_REACH, MAX_REACH = 0.27, 0.997  # fractions of that: the elbow bends from 149 down to 9 degrees
PIN_RAMP = 0.3  # beats in which a hand passes between its arc and a path that is solved in every frame

_HEAD_CENTRE = np.array([0, 0.08, 0.01])  # metres from the head's joint
# An elbow that is not keyed points like this when the arm points like that, and is carried along from there.
_EASY_ARM, _EASY_ELBOW = quat.normalise(np.array([[0.5, 0, 0.85], [0.49, -0.82, -0.29]]))
_SWIVELS = np.radians([0, -15, 15, -30, 30, -50, 50, -75, 75])  # of the elbow, that may help to turn a palm
_ROLLS, _BENDS = np.radians(np.mgrid[-100:101:10, -80:71:10].reshape(2, -1))  # all that a forearm and a wrist can do
_HAND_POSES = quat.from_euler(np.stack([-_ROLLS, -_BENDS], axis=-1), "XZ")
_PALMS, _FINGERS = (quat.rotate(_HAND_POSES, axis) for axis in (-quat.Y, quat.X))
_STRAIN = 0.03 * _ROLLS**2 + 0.1 * (_BENDS - 0.1) ** 2


class ArmSolver:
    """Solves one arm's keys on a `body` whose trunk and legs are posed, in each frame of `beats`."""

    def __init__(self, side: str, body: Clip, controls: RigControls, beats: np.ndarray, tempo: float) -> None:
        self._side, self._body, self._beats, self._tempo = side, body, beats, tempo
        self._mirror, self._shrugs = np.array([SIDES[side], 1, 1]), controls[f"{side}_shoulder"]
        self._facing = quat.about_axis(quat.Y, np.radians(controls["turn"][:, 0]))
        self._chest = body.joint_pose(BONE["upperChest"])
        self._spaces = {"chest": self._chest}
        self.misses = np.zeros(len(beats))  # metres by which the hand falls short, in the frames of its keys

    def solve(self, keys: list[Key]) -> np.ndarray:
        """The arm's control (frames, 8)."""
        keys = with_holds(keys)
        frames = np.minimum(np.searchsorted(self._beats, [key.beat for key in keys]), len(self._beats) - 1)
        targeted = [(index, key.target) for index, key in enumerate(keys) if key.target]
        if not targeted:
            return sample_track(f"{self._side}_arm", keys, self._beats, self._tempo)
        values = np.array([key.values or np.zeros(8) for key in keys], float)
        rows, targets = map(list, zip(*targeted, strict=True))
        anchors = frames.copy()  # the frame in which a target on the stage is placed; a hold keeps it
        for index in rows:
            if index and keys[index].target == keys[index - 1].target:
                anchors[index] = anchors[index - 1]
        values[rows, :6] = self._solve_keys(targets, frames[rows], anchors[rows])
        solved = [replace(key, values=tuple(row)) for key, row in zip(keys, values.tolist(), strict=True)]
        angles = sample_track(f"{self._side}_arm", solved, self._beats, self._tempo)
        self._pin(angles, solved, anchors)
        return angles

    def _space(self, name: str) -> WorldPose:
        """The axes and the origin of a target's space in each frame."""
        if name not in self._spaces:
            pose = self._body.joint_pose(BONE.get(name, BONE[f"{self._side}LowerLeg"] if name == "knee" else 0))
            if name == "head":
                pose = WorldPose(pose.rotations, pose.positions + quat.rotate(pose.rotations, _HEAD_CENTRE))
            elif name != "hips":
                pose = WorldPose(self._facing, pose.positions * (1, name == "knee", 1))
            self._spaces[name] = pose
        return self._spaces[name]

    def _in_chest_space(self, target: HandTarget, frames: np.ndarray, anchor: int) -> tuple[np.ndarray, np.ndarray]:
        """The target's position (frames, 3), or direction if it reaches, and the rotation (frames, 4) of its space."""
        space = self._space(target.space)
        source = np.full_like(frames, anchor) if target.space == "stage" else frames
        to_chest = quat.inverse(self._chest.rotations[frames])
        rotation = quat.multiply(to_chest, space.rotations[source]) * (1, self._mirror[0], self._mirror[0], 1)
        position = quat.rotate(rotation, np.multiply(target.position[:3], CENTIMETRE))
        if target.space != "aim":
            position += quat.rotate(to_chest, space.positions[source] - self._chest.positions[frames]) * self._mirror
        return position, rotation

    def _solve_keys(self, targets: list[HandTarget], frames: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """The first six values (keys, 6) of the arm's control."""
        placed = [self._in_chest_space(*key) for key in zip(targets, frames[:, None], anchors, strict=True)]
        positions, rotations = (np.concatenate(parts) for parts in zip(*placed, strict=True))
        palms, fingers, elbows = (
            quat.rotate(rotations, quat.normalise(np.array([getattr(it, part) or (0, 0, 0) for it in targets], float)))
            for part in ("palm", "fingers", "elbow")
        )
        reaches = np.array([[(*it.position, 100)[3] / 100 * (it.space == "aim")] for it in targets])
        angles, shrugs = np.zeros((len(targets), 4)), self._shrugs[frames]
        for _ in range(3):  # the collar bone follows the arm, which moves the shoulder
            shoulders = _shoulder_positions(angles, shrugs)
            arms = np.where(reaches > 0, quat.normalise(positions) * reaches * ARM_LENGTH, positions - shoulders)
            line = quat.normalise(arms)
            poles = quat.rotate(quat.between(_EASY_ARM, line), _EASY_ELBOW) * 0.25 + quat.project_on_plane(elbows, line)
            angles = _arm_angles(arms, quat.cross(poles, line))
        self.misses[frames] = np.maximum(quat.length(arms) - ARM_LENGTH, 0)

        # Of all ways to swivel the elbow, roll the forearm and bend the wrist, take the easiest that turns the hand.
        swivelled = quat.rotate(quat.about_axis(line[:, None], _SWIVELS), quat.cross(poles, line)[:, None])
        candidates = _arm_angles(arms[:, None], swivelled)
        to_forearm = quat.inverse(_forearm_rotations(candidates))
        fits = (
            quat.rotate(to_forearm, palms[:, None]) @ _PALMS.T + quat.rotate(to_forearm, fingers[:, None]) @ _FINGERS.T
        )
        stiffness = (0.12 + 0.25 * np.radians(angles[:, 3]) + 3 * quat.length(elbows))[:, None]
        best = (fits - _STRAIN - (stiffness * _SWIVELS**2)[..., None]).reshape(len(targets), -1).argmax(axis=1)
        swivel, hand = np.divmod(best, len(_ROLLS))
        return np.column_stack([candidates[np.arange(len(targets)), swivel], np.degrees([_ROLLS, _BENDS]).T[hand]])

    def _pin(self, angles: np.ndarray, keys: list[Key], anchors: np.ndarray) -> None:
        """Solves the arm's `angles` again, in place, wherever the hand holds on to something or takes a line."""
        for index, (before, key) in enumerate(pairwise(keys)):
            holds = key.target == before.target
            if not key.target or not (key.target.space not in ("chest", "aim") if holds else key.target.is_line):
                continue
            weights = smoothstep(1 + np.minimum(self._beats - before.beat, key.beat - self._beats) / PIN_RAMP)
            frames = np.flatnonzero(weights)
            start, end = (self._wrist_path(keys[it], frames, anchors[it]) for it in (index, index + 1))
            timing = [Key(before.beat, (0,)), Key(before.beat + 1e-3, (0,)), replace(key, values=(1,))]
            way = key_curve([*timing, Key(key.beat + 1, (1,))], self._tempo)(self._beats[frames])
            free, shrugs = angles[frames, :4], self._shrugs[frames]
            # Beyond the two keys the hand keeps their correction, as it leaves along its arc.
            inside = np.clip(frames, *np.searchsorted(self._beats, [before.beat, key.beat])) - frames[:1]
            inside = np.clip(inside, 0, len(frames) - 1)
            hinges = quat.rotate(upper_arm_rotation(np.radians(free)), -quat.Y)
            pinned = _arm_angles(start + (end - start) * way - _shoulder_positions(free, shrugs), hinges)
            angles[frames, :4] += np.degrees(wrap_angle(np.radians(pinned - free)))[inside] * weights[frames, None]

    def _wrist_path(self, key: Key, frames: np.ndarray, anchor: int) -> np.ndarray:
        """Where the wrist would be (frames, 3) if it stayed as `key` has it."""
        if key.target and key.target.space != "aim":
            return self._in_chest_space(key.target, frames, anchor)[0]
        angles = np.array(key.values[:4])
        arm = quat.rotate(upper_arm_rotation(np.radians(angles)), _ELBOW)
        forearm = quat.rotate(_forearm_rotations(angles), _WRIST)
        return _shoulder_positions(angles, self._shrugs[frames]) + arm + forearm


def _shoulder_positions(angles: np.ndarray, shrugs: np.ndarray) -> np.ndarray:
    return _COLLAR + quat.rotate(collar_rotation(np.radians(angles), np.radians(shrugs)), _SHOULDER)


def _forearm_rotations(angles: np.ndarray) -> np.ndarray:
    radians = np.radians(angles)
    return quat.multiply(upper_arm_rotation(radians), quat.about_axis(-quat.Y, radians[..., 3]))


def _arm_angles(arms: np.ndarray, hinges: np.ndarray) -> np.ndarray:
    """The lift outward and forward, twist and elbow bend (..., 4) in degrees, for `arms` from shoulder to wrist."""
    lengths = np.clip(quat.length(arms)[..., None], MIN_REACH * ARM_LENGTH, MAX_REACH * ARM_LENGTH)
    upper, lower = two_bone_ik(np.zeros(3), quat.normalise(arms) * lengths, hinges, UPPER_ARM_LENGTH, FOREARM_LENGTH)
    bend = np.arccos(np.clip(quat.dot(upper, lower), -1, 1))
    flexion = quat.project_on_plane(lower, upper)
    # An upper arm cannot pass behind the head, and the lift angles are singular straight up.
    shortfall = np.maximum(0.3 - upper[..., 0] - upper[..., 2], 0) * smoothstep((upper[..., 1] - 0.5) / 0.3)
    x, y, z = np.moveaxis(quat.normalise(upper + shortfall[..., None] * (0.5, 0, 0.5)), -1, 0)
    level = np.maximum(np.hypot(x, z), 1e-9)
    lifts = np.stack([x, z], axis=-1) * (np.arctan2(level, -y) / level)[..., None]
    unswung = quat.rotate(quat.inverse(arm_swing(lifts)), flexion)
    return np.degrees(np.stack([*np.moveaxis(lifts, -1, 0), np.arctan2(unswung[..., 0], unswung[..., 2]), bend], -1))
