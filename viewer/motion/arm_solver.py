"""The arms of a keyframed move: from keys of where a hand is to the control rig's angles, with follow-through.

Each key is solved by IK on the body as it stands on that beat, and the angles are interpolated, so a hand travels on an
arc. Only where it holds on to something, or is told to take a straight line, is it solved in every frame.
All is worked out for a left arm in the space of the upper chest. A right arm is mirrored into it.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import wrap_angle
from viewer.motion.balance import looseness
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.control_rig import CENTIMETRE, RigControls, arm_swing, collar_rotation, upper_arm_rotation
from viewer.motion.humanoid import BONE, HUMANOID, SIDES
from viewer.motion.ik import two_bone_ik
from viewer.motion.key_curves import key_curve, sample_track, with_holds
from viewer.motion.keyframes import Key
from viewer.motion.phrasing import hold_growth, hold_starts, skew_timing
from viewer.motion.secondary_motion import follow_through

_COLLAR, _SHOULDER, _ELBOW, _WRIST = HUMANOID.offsets[
    [BONE[f"left{bone}"] for bone in ("Shoulder", "UpperArm", "LowerArm", "Hand")]
]
UPPER_ARM_LENGTH, FOREARM_LENGTH = float(_ELBOW[0]), float(_WRIST[0])
ARM_LENGTH = UPPER_ARM_LENGTH + FOREARM_LENGTH
MIN_REACH, MAX_REACH = 0.27, 0.997  # fractions of that: the elbow bends from 149 down to 9 degrees
PIN_RAMP = 0.3  # beats in which a hand passes between its arc and a path that is solved in every frame
RIGHT_ARM_LAG = 0.025  # seconds after the left, since no two arms move quite as one
KEY_SCATTER = np.array([6, 7, 10, 9, 12, 9])  # degrees, the standard deviation of each angle of a hand in free space
WEAK_ARM = 0.06  # the fraction by which the left arm is lifted less than its keys say
MAX_SKEW = 0.5  # of an arm's timing between two keys
JOINT_LAGS = ((slice(0, 3), 0.0), (slice(3, 4), 0.03), (slice(4, 6), 0.055))  # seconds: shoulder, elbow and wrist
WRIST_DRAG, MAX_WRIST_DRAG = 11.0, 32.0  # degrees by which a hand trails for each metre a second, and at most
ELBOW_FOLD, MAX_ELBOW_FOLD = 3.0, 14.0  # degrees by which a long arm folds for each radian a second, and at most
ARM_SWAY, MAX_ARM_SWAY = 0.008, 0.1  # metres that a wrist is left behind for each m/s² of its shoulder, and at most
ARM_DRAG = 0.07  # seconds by which it is left behind as the chest turns

_HEAD_CENTRE = np.array([0, 0.08, 0.01])  # metres from the head's joint
_FACE = np.array([0, 0.33, 0.04])  # metres from the upper chest
# An elbow that is not keyed points like this when the arm points like that, and is carried along from there.
_EASY_ARM, _EASY_ELBOW = quat.normalise(np.array([[0.5, 0, 0.85], [0.49, -0.82, -0.29]]))
_SWIVELS = np.radians([0, -15, 15, -30, 30, -50, 50, -75, 75])  # of the elbow, that may help to turn a palm
_ROLLS, _BENDS = np.radians(np.mgrid[-100:101:10, -80:71:10].reshape(2, -1))  # all that a forearm and a wrist can do
_HAND_POSES = quat.from_euler(np.stack([-_ROLLS, -_BENDS], axis=-1), "XZ")
_HAND_AXES = np.hstack([quat.rotate(_HAND_POSES, axis) for axis in (-quat.Y, quat.X)])  # the palm, then the fingers
_JOINT_STIFFNESSES = (0.45, 0.45, 0.1)  # square metres, of the two lifts and the elbow against that sway
_STRAIN = 0.03 * _ROLLS**2 + 0.1 * (_BENDS - 0.1) ** 2


class ArmSolver:
    """Solves one arm's keys on a `body` whose trunk and legs are posed, in each frame of `beats`."""

    def __init__(
        self, side: str, keys: list[Key], body: Clip, controls: RigControls, beats: np.ndarray, tempo: float
    ) -> None:
        self._side, self._keys, self._body, self._tempo = side, with_holds(keys), body, tempo
        self._beats = beats - RIGHT_ARM_LAG * tempo / 60 * (side == "right")
        self._mirror, self._shrugs = np.array([SIDES[side], 1, 1]), controls[f"{side}_shoulder"]
        self._controls, self._chest = controls, body.joint_pose(BONE["upperChest"])
        self._spaces = {"chest": self._chest}
        self._frames = np.minimum(np.searchsorted(self._beats, [key.beat for key in self._keys]), len(beats) - 1)
        self._firsts = hold_starts(self._keys)  # each places a target on the stage, so that the rest stay there
        self._rows = np.flatnonzero([key.target is not None for key in self._keys])
        self._targets = [key.target for key in self._keys if key.target]
        self._values = np.array([key.values or np.zeros(8) for key in self._keys], float)
        self.misses = np.zeros(len(beats))  # metres by which the hand falls short, in the frames of its keys

    def rough_wrists(self) -> np.ndarray:
        """About where the wrist is (frames, 3) in the upper chest's space, for a fraction of the cost of `solve`."""
        arms = _arm_vectors(self._values)
        if self._targets:
            wanted = self._reaches(self._place_targets()[0], _COLLAR + _SHOULDER)
            arms[self._rows] = wanted * np.minimum(ARM_LENGTH / np.maximum(quat.length(wanted), 1e-6), 1)[:, None]
        return (key_curve(self._with_values(arms), self._tempo)(self._beats) + _COLLAR + _SHOULDER) * self._mirror

    def solve(self, hands: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The arm's control (frames, 8), given both sides' `rough_wrists` as `hands` (frames, 2, 3).

        No key is danced quite as written, unless its hand touches something or the body spins.
        """
        values = self._values.copy()
        if self._targets:
            values[self._rows, :6] = self._solve_targets()
        fps, freedom = self._body.fps, self._freedom(hands)
        loose = looseness(self._controls, fps)
        values[:, :6] += self._variations(values[:, :6], random) * (loose * freedom[:, None])[self._frames]
        keys = self._with_values(values)
        timing = skew_timing(keys, self._beats, self._tempo, random.uniform(-MAX_SKEW, MAX_SKEW, len(keys)))
        angles = sample_track(f"{self._side}_arm", keys, timing, self._tempo)
        slack = loose * gaussian_smooth(0.5 + 0.5 * freedom, 0.08 * fps)[:, None]
        angles += slack * (self._loosened(angles) - angles)
        self._pin(angles, keys)
        return angles

    def _variations(self, values: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """How the angles `values` (keys, 6) are danced differently. A hand that is placed on something has none."""
        changes = random.standard_normal(values.shape).clip(-1.6, 1.6)[self._firsts] * KEY_SCATTER
        changes[:, 3] *= 0.3 + 0.7 * smoothstep(values[:, 3] / 60)  # a straight arm keeps its line
        if self._side == "left":
            changes[:, :2] -= WEAK_ARM * values[:, :2]
        is_free = np.array([not key.target or key.target.space in ("chest", "aim") for key in self._keys])
        return (changes + hold_growth(values, self._firsts)) * is_free[:, None]

    def _freedom(self, hands: np.ndarray) -> np.ndarray:
        """How freely (frames,) the hand may stray: 1 in open space, and 0 at the other hand, the chest or the face."""
        wrists = hands[:, list(SIDES).index(self._side)]
        gaps = [quat.length(hands[:, 0] - hands[:, 1]) - 0.14, quat.length(wrists) - 0.2]
        return smoothstep(np.min([*gaps, quat.length(wrists - _FACE) - 0.18], axis=0) / 0.12)

    def _with_values(self, values: np.ndarray) -> list[Key]:
        rows = zip(self._keys, values.tolist(), strict=True)
        return [Key(key.beat, tuple(row), key.accent, target=key.target) for key, row in rows]

    def _space(self, name: str) -> WorldPose:
        """The axes and the origin of a target's space in each frame."""
        if name not in self._spaces:
            pose = self._body.joint_pose(BONE.get(name, BONE[f"{self._side}LowerLeg"] if name == "knee" else 0))
            if name == "head":
                pose = WorldPose(pose.rotations, pose.positions + quat.rotate(pose.rotations, _HEAD_CENTRE))
            elif name != "hips":
                facing = quat.about_axis(quat.Y, np.radians(self._controls["turn"][:, 0]))
                pose = WorldPose(facing, pose.positions * (1, name == "knee", 1))
            self._spaces[name] = pose
        return self._spaces[name]

    def _in_chest_space(self, name: str, points: np.ndarray, frames: np.ndarray, placed: np.ndarray) -> WorldPose:
        """A space's rotation in `frames`, and where `points` in it are. The stage's is as in the frames `placed`."""
        space, source = self._space(name), placed if name == "stage" else frames
        to_chest = quat.inverse(self._chest.rotations[frames])
        rotations = quat.multiply(to_chest, space.rotations[source]) * (1, self._mirror[0], self._mirror[0], 1)
        positions = quat.rotate(rotations, points * CENTIMETRE)
        if name != "aim":
            positions += quat.rotate(to_chest, space.positions[source] - self._chest.positions[frames]) * self._mirror
        return WorldPose(rotations, positions)

    def _place_targets(self) -> tuple[np.ndarray, np.ndarray]:
        """Each target's position (targets, 3) on its beat, or direction if it aims, and its space's rotation."""
        names, positions = np.array([it.space for it in self._targets]), np.zeros((len(self._targets), 3))
        points, rotations = np.array([it.position[:3] for it in self._targets]), np.zeros((len(names), 4))
        for name in set(names.tolist()):
            rows = self._rows[chosen := names == name]
            pose = self._in_chest_space(name, points[chosen], self._frames[rows], self._frames[self._firsts[rows]])
            positions[chosen], rotations[chosen] = pose.positions, pose.rotations
        return positions, rotations

    def _reaches(self, positions: np.ndarray, shoulders: np.ndarray) -> np.ndarray:
        """The vectors (targets, 3) from the shoulder to each target."""
        lengths = np.array([[(*it.position, 100)[3] / 100 * ARM_LENGTH * (it.space == "aim")] for it in self._targets])
        return np.where(lengths > 0, quat.normalise(positions) * lengths, positions - shoulders)

    def _solve_targets(self) -> np.ndarray:
        """The first six values (targets, 6) of the arm's control."""
        targets, frames, (positions, rotations) = self._targets, self._frames[self._rows], self._place_targets()
        directions = [[part or (0, 0, 0) for part in (it.palm, it.fingers, it.elbow)] for it in targets]
        palms, fingers, elbows = quat.rotate(rotations, quat.normalise(np.array(directions, float).swapaxes(0, 1)))
        angles = np.tile([30.0, 30, 0, 0], (len(targets), 1))
        for _ in range(2):  # the collar bone follows the arm, which moves the shoulder
            arms = self._reaches(positions, _shoulder_positions(angles, self._shrugs[frames]))
            line = quat.normalise(arms)
            poles = 0.25 * quat.rotate(quat.between(_EASY_ARM, line), _EASY_ELBOW) + quat.project_on_plane(elbows, line)
            angles = _arm_angles(arms, quat.cross(poles, line))
        arms = self._reaches(positions, _shoulder_positions(angles, self._shrugs[frames]))
        self.misses[frames] = np.maximum(quat.length(arms) - ARM_LENGTH, 0)

        # Of all ways to swivel the elbow, roll the forearm and bend the wrist, take the easiest that turns the hand.
        swivelled = quat.rotate(quat.about_axis(line[:, None], _SWIVELS), quat.cross(poles, line)[:, None])
        candidates = _arm_angles(arms[:, None], swivelled)
        wanted = quat.rotate(quat.inverse(_forearm_rotations(candidates)), np.stack([palms, fingers])[:, :, None])
        fits = np.concatenate(wanted, axis=-1) @ _HAND_AXES.T
        # A straight arm swivels unseen, and a keyed elbow hardly at all.
        stiffness = (0.12 + 0.25 * np.radians(angles[:, 3]) + 3 * quat.length(elbows))[:, None]
        best = (fits - _STRAIN - (stiffness * _SWIVELS**2)[..., None]).reshape(len(targets), -1).argmax(axis=1)
        swivel, hand = np.divmod(best, len(_ROLLS))
        return np.column_stack([candidates[np.arange(len(targets)), swivel], np.degrees([_ROLLS, _BENDS]).T[hand]])

    def _loosened(self, angles: np.ndarray) -> np.ndarray:
        """The `angles` of a loose arm: it folds as it swings, sways as the body moves, and trails its hand."""
        angles, fps, to_chest = angles.copy(), self._body.fps, quat.inverse(self._chest.rotations)

        def rates(values: np.ndarray, blur_seconds: float) -> np.ndarray:
            return gaussian_smooth(np.gradient(values, axis=0) * fps, blur_seconds * fps)

        for columns, lag in JOINT_LAGS:
            angles[:, columns] = follow_through(angles[:, columns], fps, lag)
        swing = quat.length(rates(np.radians(angles[:, :2]), 0.04))
        fold = MAX_ELBOW_FOLD * np.tanh((ELBOW_FOLD * swing / MAX_ELBOW_FOLD) ** 2)
        angles[:, 3] += fold * smoothstep(1.2 - angles[:, 3] / 70)

        # Each joint gives way to the chest's acceleration and turning, by the transpose of the arm's Jacobian.
        nudges = np.eye(8)[[0, 1, 3]]  # a degree of each lift, and of the elbow
        arms, *nudged = _arm_vectors(angles + np.vstack([np.zeros(8), nudges])[:, None])
        shoulders = self._chest.positions + quat.rotate(self._chest.rotations, (_COLLAR + _SHOULDER) * self._mirror)
        turning = 2 * quat.multiply(to_chest, rates(quat.unroll(self._chest.rotations), 0.05))[:, :3]
        sway = -ARM_SWAY * quat.rotate(to_chest, rates(rates(shoulders, 0.03), 0.04))
        sway -= ARM_DRAG * quat.cross(turning, arms * self._mirror)
        pull = MAX_ARM_SWAY * np.tanh(sway / MAX_ARM_SWAY) * self._mirror
        jacobian = np.degrees(np.array(nudged) - arms)  # metres a radian
        angles += np.degrees(quat.dot(jacobian, pull).T / _JOINT_STIFFNESSES) @ nudges

        wrists = shoulders + quat.rotate(self._chest.rotations, arms * self._mirror)
        velocities = quat.rotate(to_chest, rates(wrists, 0.055)) * self._mirror
        forearms = quat.multiply(_forearm_rotations(angles), quat.about_axis(-quat.X, np.radians(angles[:, 4])))
        palm_speeds = quat.dot(velocities, quat.rotate(forearms, -quat.Y))
        drag = MAX_WRIST_DRAG * np.tanh(WRIST_DRAG * palm_speeds / MAX_WRIST_DRAG)
        angles[:, 5] = np.clip(angles[:, 5] - drag, -85, 80)
        angles[:, 3] = np.clip(angles[:, 3], 3, 152)
        return angles

    def _pin(self, angles: np.ndarray, keys: list[Key]) -> None:
        """Solves the arm's `angles` again, in place, wherever the hand holds on to something or takes a line."""
        for index, (before, key) in enumerate(pairwise(keys)):
            holds = key.target == before.target
            if not key.target or not (key.target.space not in ("chest", "aim") if holds else key.target.is_line):
                continue
            weights = smoothstep(1 + np.minimum(self._beats - before.beat, key.beat - self._beats) / PIN_RAMP)
            frames = np.flatnonzero(weights)
            if not len(frames):
                continue
            placed = self._frames[self._firsts[index : index + 2]]
            start, end = self._wrist_path(before, frames, placed[:1]), self._wrist_path(key, frames, placed[1:])
            timing = [Key(before.beat, (0,)), Key(before.beat + 1e-3, (0,)), replace(key, values=(1,))]
            way = key_curve([*timing, Key(key.beat + 1, (1,))], self._tempo)(self._beats[frames])
            free, shrugs = angles[frames, :4], self._shrugs[frames]
            # Beyond the two keys the hand keeps their correction, as it leaves along its arc.
            inside = np.clip(frames, *np.searchsorted(self._beats, [before.beat, key.beat])) - frames[0]
            inside = np.clip(inside, 0, len(frames) - 1)
            hinges = quat.rotate(upper_arm_rotation(np.radians(free)), -quat.Y)
            pinned = _arm_angles(start + (end - start) * way - _shoulder_positions(free, shrugs), hinges)
            angles[frames, :4] += np.degrees(wrap_angle(np.radians(pinned - free)))[inside] * weights[frames, None]

    def _wrist_path(self, key: Key, frames: np.ndarray, placed: np.ndarray) -> np.ndarray:
        """Where the wrist would be (frames, 3) if it stayed as `key` has it."""
        if key.target and key.target.space != "aim":
            return self._in_chest_space(key.target.space, np.array(key.target.position), frames, placed).positions
        angles = np.array(key.values)
        return _shoulder_positions(angles, self._shrugs[frames]) + _arm_vectors(angles)


def _arm_vectors(angles: np.ndarray) -> np.ndarray:
    """The vectors (..., 3) from the shoulder to the wrist."""
    radians = np.radians(angles)
    bend = radians[..., 3:4]
    return quat.rotate(
        upper_arm_rotation(radians), _ELBOW + FOREARM_LENGTH * (np.cos(bend) * quat.X + np.sin(bend) * quat.Z)
    )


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
