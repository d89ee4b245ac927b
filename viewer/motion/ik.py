"""Inverse kinematics: the analytic two-bone solver, and leg IK for the humanoid and for takes' own skeletons.

Arrays of feet have the left one and then the right. A foot's position is that of its ball, which is the toe joint,
since the ball stays put while the heel lifts.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep, upper_envelope
from viewer.math.ground import ground_steps, to_ground
from viewer.motion.clip import Clip, WorldPose, forward_kinematics
from viewer.motion.humanoid import (
    FEET,
    HUMANOID,
    LEG_LENGTH,
    SHIN_LENGTH,
    SHINS,
    SIDES,
    THIGH_LENGTH,
    THIGHS,
    TOES,
    BoneMap,
    humanoid_clip,
)
from viewer.motion.skeleton import Skeleton

ROLLING_SPEED = 0.06  # metres a second, under which the ball of a foot is only rolling on the ground
MAX_PELVIS_DROP = 0.2  # metres
_LEG_BONES = (THIGHS, SHINS, FEET, TOES)

Lengths = float | np.ndarray  # (..., 1)


@dataclass(frozen=True, eq=False)
class FootPoses:
    """Both feet over a clip, in the world. They are the targets of leg IK."""

    ball_positions: np.ndarray  # (frames, 2, 3)
    rotations: np.ndarray  # (frames, 2, 2, 4) of each side's foot and toes

    @classmethod
    def of(cls, clip: Clip) -> "FootPoses":
        world_rotations = _world_leg_rotations(clip)
        rotations = np.stack([world_rotations[:, FEET], world_rotations[:, TOES]], axis=2)
        return cls(world_ball_positions(clip.rotations, clip.translations[:, 0]), rotations)

    def swing_distances(self, fps: float) -> np.ndarray:
        """The metres (frames - 1, 2) that each foot swings from one frame to the next; 0 while it is planted."""
        return np.maximum(ground_steps(self.ball_positions) - ROLLING_SPEED / fps, 0)


@dataclass(frozen=True)
class LegIK:
    """How `solve_leg_ik` treats a target that is out of reach. The defaults suit short clips that must join up."""

    slack: float = 0.002  # metres by which a leg stays short of straight, where its knee would pop
    is_soft: bool = False  # whether the leg eases up to that length (soft IK), or stops dead at it
    unload_height: float = 0.06  # metres up, from which a foot begins to stop pulling the pelvis down
    unload_range: float = 0.08  # metres further up, where it has stopped
    drop_rate: float = 22  # the pelvis drop is smoothed over 1 / drop_rate seconds
    keeps_ends: bool = True  # whether the drop fades to nothing at the first and last frames


def two_bone_ik(
    start: np.ndarray, target: np.ndarray, hinge: np.ndarray, upper: Lengths, lower: Lengths
) -> tuple[np.ndarray, np.ndarray]:
    """The unit directions (..., 3) of two bones that reach from `start` to `target`, or as near as they can.

    `upper` and `lower` are their lengths. The lower bone turns from the upper one counter-clockwise about `hinge`,
    which need only be roughly right.
    """
    line = quat.normalise(target - start)
    distance = np.clip(quat.length(target - start)[..., None], np.abs(upper - lower) + 1e-6, upper + lower)
    along = (distance**2 + upper**2 - lower**2) / (2 * distance)
    out = np.sqrt(np.maximum(upper**2 - along**2, 0)) * quat.normalise(quat.cross(line, hinge))
    return quat.normalise(along * line + out), quat.normalise((distance - along) * line - out)


def solve_leg_ik(clip: Clip, feet: FootPoses, ik: LegIK = LegIK()) -> Clip:
    """Bends the legs of a humanoid clip so that its feet take the poses `feet`.

    If a foot on the ground is out of reach, the pelvis drops for it. A foot in the air is drawn in instead.
    """
    world_rotations, hips = _world_leg_rotations(clip), clip.translations[:, 0].copy()
    world_rotations[:, FEET], world_rotations[:, TOES] = feet.rotations[:, :, 0], feet.rotations[:, :, 1]
    ankles, max_length = ankle_targets(world_rotations, feet.ball_positions), LEG_LENGTH - ik.slack

    legs = hip_joint_positions(world_rotations, hips) - ankles
    drops = _pelvis_drops(legs, max_length, feet.ball_positions[..., 1], clip.fps, ik)
    hips[:, 1] -= drops
    legs[..., 1] -= drops[:, None]

    excess = quat.length(legs) - max_length
    excess = np.logaddexp(0, excess / ik.slack) * ik.slack if ik.is_soft else np.maximum(excess, 0)
    reach_ankles(world_rotations, hips, ankles + quat.normalise(legs) * excess[..., None])

    local_rotations, bones = clip.rotations.copy(), np.concatenate(_LEG_BONES)
    parents = world_rotations[:, HUMANOID.parents[bones]]
    local_rotations[:, bones] = quat.multiply(quat.inverse(parents), world_rotations[:, bones])
    return humanoid_clip(clip.fps, local_rotations, hips, clip.contacts)


class MappedLegs:
    """The legs of any skeleton with a bone map. Unlike `solve_leg_ik`, its IK changes nothing where no foot moves."""

    _IK = LegIK(unload_height=0.08, unload_range=0.15, drop_rate=12)

    def __init__(self, skeleton: Skeleton, bones: BoneMap) -> None:
        parts = ("UpperLeg", "LowerLeg", "Foot", "Toes")
        links = [[bones[side + part] for side in SIDES] for part in parts if all(it + part in bones for it in SIDES)]
        self.body_root = reduce(skeleton.common_ancestor, bones.values())  # the joint that carries the whole body
        self.thighs, self._links = links[0], links
        # Some exporters parent every bone to the root, and no rotation then moves a foot.
        pairs = (pair for upper, lower in pairwise(links) for pair in zip(upper, lower, strict=True))
        self.is_chain = all(lower in skeleton.subtree(upper) for upper, lower in pairs)
        self._tips = np.array([skeleton.tip_offset(joint) * (len(links) < len(parts)) for joint in links[-1]])
        # Forward kinematics needs only the joints from the root down to the toes.
        joints = np.unique(np.concatenate([skeleton.path_from_root(joint) for joint in np.ravel(links)]))
        self._legs, self._joints, self._rows = skeleton.pruned(joints), joints, joints.searchsorted(links)

    def feet(self, clip: Clip) -> FootPoses:
        return self._feet(self._pose(clip))

    def solve(self, clip: Clip, feet: FootPoses) -> Clip:
        """Bends the legs so that the feet take the poses `feet`, and drops the pelvis for any that is out of reach."""
        pose = self._pose(clip)
        old, (hips, knees, ankles) = self._feet(pose), (pose.positions[:, rows] for rows in self._rows[:3])
        foot_turns = quat.multiply(feet.rotations, quat.inverse(old.rotations))
        targets = feet.ball_positions + quat.rotate(foot_turns[:, :, 0], ankles - old.ball_positions)
        thighs, shins = knees - hips, ankles - knees
        upper, lower, own_reach = (quat.length(it)[..., None] for it in (thighs, shins, ankles - hips))

        heights = feet.ball_positions[..., 1] - np.percentile(feet.ball_positions[..., 1].min(axis=1), 20)
        easy_reach = np.maximum(own_reach, 0.97 * (upper + lower))
        drops = _pelvis_drops(hips - targets, easy_reach[..., 0], heights, clip.fps, self._IK)[:, None] * quat.Y
        legs = targets - hips + drops[:, None]
        room = np.maximum(0.995 * (upper + lower) - easy_reach, 1e-6)  # soft IK, since a knee pops as it straightens
        excess = quat.length(legs)[..., None] - easy_reach
        reach = easy_reach + np.minimum(excess, room * np.tanh(np.maximum(excess, 0) / room))

        # A bent knee keeps its own plane. A straight one bends as it usually does in the clip.
        bends, thigh_rotations = quat.cross(thighs, shins) / (upper * lower), pose.rotations[:, self._rows[0]]
        across = quat.normalise(hips[:, :1] - hips[:, 1:])
        usual = quat.normalise(quat.rotate(quat.inverse(thigh_rotations), bends + 0.05 * across).mean(axis=0))
        extra_bends = 2 * np.sqrt(np.maximum(1 - reach / own_reach, 0)) + 1e-4
        hinges = bends + extra_bends * quat.rotate(thigh_rotations, usual)
        solved = two_bone_ik(np.zeros(3), quat.normalise(legs) * reach, hinges, upper, lower)

        turns = [quat.IDENTITY, *map(quat.between, (thighs, shins), solved), *np.moveaxis(foot_turns, 2, 0)]
        root = clip.joint_pose(self.body_root)
        clip = clip.with_joint_pose(self.body_root, WorldPose(root.rotations, root.positions - drops))
        for joints, rows, (above, own) in zip(self._links, self._rows, pairwise(turns), strict=False):
            parents = quat.multiply(above, pose.rotations[:, self._legs.parents[rows]])
            clip.rotations[:, joints] = quat.multiply(quat.inverse(parents), own, pose.rotations[:, rows])
        return clip

    def _pose(self, clip: Clip) -> WorldPose:
        return forward_kinematics(self._legs, clip.rotations[:, self._joints], clip.translations[:, self._joints])

    def _feet(self, pose: WorldPose) -> FootPoses:
        feet, toes = pose.rotations[:, self._rows[2]], pose.rotations[:, self._rows[-1]]
        balls = pose.positions[:, self._rows[-1]] + quat.rotate(toes, self._tips)
        return FootPoses(balls, np.stack([feet, toes], axis=2))


def _pelvis_drops(legs: np.ndarray, max_length: Lengths, heights: np.ndarray, fps: float, ik: LegIK) -> np.ndarray:
    """The metres (frames,) that the pelvis must sink, for `legs` (frames, 2, 3) from each ankle to its hip joint."""
    max_heights = np.sqrt(np.maximum(max_length**2 - np.abs(to_ground(legs)) ** 2, 0))
    loads = 1 - smoothstep((heights - ik.unload_height) / ik.unload_range)
    drops = np.clip((legs[..., 1] - max_heights) * loads, 0, MAX_PELVIS_DROP).max(axis=1)
    frames = np.arange(len(legs))
    fade = smoothstep(np.minimum(frames, frames[::-1]) / 4) if ik.keeps_ends else 1
    return upper_envelope(drops, fps / ik.drop_rate) * fade


def reach_ankles(world_rotations: np.ndarray, hips: np.ndarray, ankles: np.ndarray) -> None:
    """Solves both legs for `ankles` (frames, 2, 3), by changing the thighs and shins in `world_rotations` in place.

    If a leg is too short, `hips` (frames, 3) is moved towards its ankle, also in place.
    """
    hip_offsets = hip_joint_positions(world_rotations, np.zeros_like(hips))
    for side in (0, 1, 0, 1):
        leg = ankles[:, side] - (hips + hip_offsets[:, side])
        hips += quat.normalise(leg) * np.maximum(quat.length(leg) - THIGH_LENGTH - SHIN_LENGTH, 0)[:, None]
    bones = [THIGHS, SHINS]
    thigh_axes, shin_axes = quat.to_matrix(world_rotations[:, bones]).swapaxes(0, 1)  # as columns
    bends = quat.cross(thigh_axes[..., 1], shin_axes[..., 1])
    hinges = quat.normalise(bends + 0.4 * thigh_axes[..., 0])  # a bent knee keeps its own plane
    directions = two_bone_ik(hips[:, None] + hip_offsets, ankles, hinges, THIGH_LENGTH, SHIN_LENGTH)
    world_rotations[:, bones] = quat.aim(world_rotations[:, bones], -quat.Y, np.stack(directions, axis=1))


def split_foot_errors(errors: np.ndarray, ball_positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Splits the feet's position `errors` (frames, 2, 3), for retargeting onto legs of another build.

    Returns the shift (frames, 1, 3) of the whole body, which is what both feet lack, and the rest (frames, 2, 3), which
    the knees make up. A foot that is well above the other does not count, since its leg's shape matters more.
    """
    heights = ball_positions[..., 1:2] - ball_positions[..., 1:2].min(axis=1, keepdims=True)
    weights = np.clip((0.35 - heights) / 0.25, 0, 1)
    shift = (errors * weights).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    return shift, (errors - shift) * weights


def hip_joint_positions(world_rotations: np.ndarray, hips: np.ndarray) -> np.ndarray:
    """The tops of the thighs (frames, 2, 3), from `world_rotations` (frames, bones, 4) and `hips` (frames, 3)."""
    return hips[:, None] + quat.rotate(world_rotations[:, :1], HUMANOID.offsets[THIGHS])


def ankle_targets(world_rotations: np.ndarray, ball_positions: np.ndarray) -> np.ndarray:
    """Where the ankles (frames, 2, 3) must be, for feet so rotated to have their balls at `ball_positions`."""
    return ball_positions - quat.rotate(world_rotations[:, FEET], HUMANOID.offsets[TOES])


def world_ball_positions(local_rotations: np.ndarray, hips: np.ndarray) -> np.ndarray:
    """The balls of the humanoid's feet (frames, 2, 3), by forward kinematics of the legs alone."""
    offsets = HUMANOID.offsets[TOES]
    for bones in (FEET, SHINS, THIGHS):
        offsets = HUMANOID.offsets[bones] + quat.rotate(local_rotations[:, bones], offsets)
    return hips[:, None] + quat.rotate(local_rotations[:, :1], offsets)


def mapped_ball_positions(pose: WorldPose, skeleton: Skeleton, bones: BoneMap) -> np.ndarray:
    """The balls of the feet (frames, 2, 3) of any skeleton with a bone map. Without toes, the foot's tip stands in."""
    joints = [bones.get(side + "Toes", bones[side + "Foot"]) for side in SIDES]
    tips = [skeleton.tip_offset(bones[side + "Foot"]) * (side + "Toes" not in bones) for side in SIDES]
    return pose.positions[:, joints] + quat.rotate(pose.rotations[:, joints], np.array(tips))


def _world_leg_rotations(clip: Clip) -> np.ndarray:
    """The clip's rotations (frames, bones, 4), with those of the hips and legs in the world. The rest stay local."""
    rotations = clip.rotations.copy()
    for bones in _LEG_BONES:
        rotations[:, bones] = quat.multiply(rotations[:, HUMANOID.parents[bones]], rotations[:, bones])
    return rotations
