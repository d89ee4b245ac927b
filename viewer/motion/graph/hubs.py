"""Finds the hubs, which are the few poses that a library keeps passing through, and every frame at which it does."""

from dataclasses import dataclass, field

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.motion.blending import warp_to_end_poses
from viewer.motion.clip import Clip
from viewer.motion.graph.annotation import AnnotatedTake
from viewer.motion.graph.distance import CLOUD_JOINTS, HALF_WINDOW, distance_matrix, local_minima
from viewer.motion.graph.graph import FPS, HubKind
from viewer.motion.humanoid import humanoid_clip, mirror_clip
from viewer.motion.ik import FootPoses, hip_joint_positions, solve_leg_ik
from viewer.motion.root_motion import to_root_space

MIN_THRESHOLD, MAX_THRESHOLD = 0.04, 0.085  # metres of cloud distance for a transition; a varied library gets more
MAX_SPEEDS: dict[HubKind, int] = {"walk": 4, "run": 2}  # that each gait has hubs for
MIN_SPEED_GAP: dict[HubKind, float] = {"walk": 0.24, "run": 0.6}  # metres a second between two hubs
MIN_SUPPORT = 0.1  # the fraction of a gait's steps that a further hub must be the nearest to
MIN_STANDING = 4.0  # seconds, mirror images included, that show how a library stands
MAX_CANDIDATES, MAX_STEPS = 400, 4000  # poses that are tried as hubs, and steps that they are compared with

Moment = tuple[AnnotatedTake, int]  # a take, and a frame of it


@dataclass(frozen=True)
class Hub:
    """A pose at which edges meet: standing still, or the midstance of a gait at one speed."""

    kind: HubKind
    speed: float
    side: int  # 1 over the left foot, -1 over the right, 0 on both
    clip: Clip = field(compare=False)  # `HALF_WINDOW` frames on either side of the pose, in its root space

    @classmethod
    def still(cls, kind: HubKind, pose: Clip) -> "Hub":
        return cls(kind, 0.0, 0, to_root_space(pose.resampled(np.zeros(2 * HALF_WINDOW + 1), FPS), 0))

    @property
    def mirror(self) -> "Hub":
        return Hub(self.kind, self.speed, -self.side, mirror_clip(self.clip)) if self.side else self

    @property
    def pose(self) -> Clip:
        return self.clip.frames(slice(HALF_WINDOW, HALF_WINDOW + 1))

    def cloud(self) -> np.ndarray:
        return self.clip.world_positions()[:, CLOUD_JOINTS]


@dataclass(frozen=True)
class Match:
    """A frame at which a take may be joined to a hub."""

    frame: int
    hub: Hub
    distance: float


def warp_to_hubs(clip: Clip, source: Hub, target: Hub, in_place: bool = False, anchor: float | None = None) -> Clip:
    """Makes `clip` leave `source` and reach `target` exactly. The options are those of `warp_to_end_poses`."""
    start = source.clip.frames(slice(HALF_WINDOW, HALF_WINDOW + 2))
    end = target.clip.frames(slice(HALF_WINDOW - 1, HALF_WINDOW + 1))
    return warp_to_end_poses(clip, start, end, in_place, anchor)


def find_standing_hub(takes: list[AnnotatedTake], built_in: Clip) -> Hub:
    """The library's most typical standing pose, made symmetric.

    It has the feet of the `built_in` pose, which the seat and the box are made for.
    """
    moments = [(take, frame) for take in takes for frame in np.flatnonzero(take.is_standing).tolist()]
    if len(moments) < MIN_STANDING * FPS:
        return Hub.still("stand", built_in)
    moments = _subsample(moments, MAX_CANDIDATES)
    take, frame = moments[int(np.sqrt(distance_matrix(_clouds(moments), _clouds(moments))).sum(axis=1).argmin())]
    pose = to_root_space(take.clip.frames(slice(frame, frame + 1)), 0)
    rotations, hips = quat.slerp(pose.rotations, mirror_clip(pose).rotations, 0.5), built_in.translations[:, 0]
    hips = hips + (hip_joint_positions(built_in.rotations, hips) - hip_joint_positions(rotations, hips))[:, 0] * quat.Y
    return Hub.still("stand", solve_leg_ik(humanoid_clip(FPS, rotations, hips), FootPoses.of(built_in)))


def find_moving_hubs(takes: list[AnnotatedTake], gait: HubKind) -> tuple[list[Hub], float]:
    """The left and right hubs of one gait, slowest first, and the distance within which a take may join them.

    They are chosen greedily: each is the straight step that brings the most others nearest, at a speed not yet covered.
    """
    flagged = ((take, take.is_left_midstance & (take.is_running == (gait == "run"))) for take in takes)
    steps = [(take, frame) for take, is_step in flagged for frame in np.flatnonzero(is_step).tolist()]
    if not steps:
        return [], MIN_THRESHOLD
    steps = _subsample(steps, MAX_STEPS)
    turn_rates = np.array([abs(take.turn_rates[frame]) for take, frame in steps])
    straight = np.flatnonzero(turn_rates <= np.quantile(turn_rates, 0.7))
    candidates = _subsample([steps[index] for index in straight], MAX_CANDIDATES)
    speeds = np.array([take.speeds[frame] for take, frame in candidates])
    distances = distance_matrix(_clouds(candidates), _clouds(steps))
    nearest, is_open, hubs = np.full(len(steps), MAX_THRESHOLD), np.ones(len(speeds), bool), list[Hub]()
    while is_open.any() and len(hubs) < 2 * MAX_SPEEDS[gait]:
        gains = np.maximum(np.sqrt(nearest) - np.sqrt(distances), 0).sum(axis=1)
        best = int(np.where(is_open, gains, -1).argmax())
        if hubs and (distances[best] < nearest).sum() < max(MIN_SUPPORT * len(steps), 8):
            break
        take, frame = candidates[best]
        clip = to_root_space(take.clip.frames(slice(frame - HALF_WINDOW, frame + HALF_WINDOW + 1)), HALF_WINDOW)
        hubs += [left := Hub(gait, float(speeds[best]), 1, clip), left.mirror]
        nearest = np.minimum(nearest, distances[best])
        is_open &= np.abs(speeds - speeds[best]) > MIN_SPEED_GAP[gait]
    return sorted(hubs, key=lambda hub: hub.speed), float(np.clip(2 * np.median(nearest), MIN_THRESHOLD, MAX_THRESHOLD))


def find_matches(take: AnnotatedTake, hubs: list[Hub], thresholds: dict[HubKind, float]) -> list[Match]:
    """The local minima of the take's distance from the nearest hub, in order of time. `hubs[0]` is the standing one."""
    speeds = np.array([[hub.speed] for hub in hubs])
    is_allowed = take.is_locomotion & (np.abs(take.speeds - speeds) < 0.15 + 0.15 * speeds)
    is_allowed[0] = take.is_standing
    matrix = distance_matrix(np.stack([hub.cloud() for hub in hubs]), take.clouds)
    matrix = np.where(is_allowed & (matrix < [[thresholds[hub.kind]] for hub in hubs]), matrix, np.inf)
    nearest, distances = matrix.argmin(axis=0), matrix.min(axis=0)
    frames = set(local_minima(distances[None], np.inf, (0, 5))[:, 1].tolist())
    for first, end in true_runs(np.isfinite(matrix[0])).tolist():
        if end - first > FPS / 2:  # so that a start or a stop need not include the wait beside it
            frames |= {first + HALF_WINDOW, end - 1 - HALF_WINDOW}
    return [Match(frame, hubs[nearest[frame]], float(distances[frame])) for frame in sorted(frames)]


def _subsample(moments: list[Moment], max_count: int) -> list[Moment]:
    return moments[:: -(-len(moments) // max_count)]


def _clouds(moments: list[Moment]) -> np.ndarray:
    return np.stack([take.clouds[frame] for take, frame in moments])
