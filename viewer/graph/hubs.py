"""Finds the few poses that a library keeps passing through, and every moment at which it does."""

from dataclasses import dataclass, field

import numpy as np

from viewer.graph.distance import JOINTS, REACH, distance_matrix, local_minima
from viewer.graph.feet import Feet, standing_on
from viewer.graph.gaits import Study
from viewer.graph.graph import FPS, Hub
from viewer.graph.placing import mirrored, rooted
from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.legs import hip_joints
from viewer.motion.retarget import humanoid_clip
from viewer.motion.signals import runs

NEAREST, FARTHEST = 0.04, 0.085  # metres; a library's threshold for a transition lies between, by how even it is
MOST_SPEEDS: dict[Hub, int] = {"walk": 4, "run": 2}
SPEED_GAPS: dict[Hub, float] = {"walk": 0.24, "run": 0.6}  # metres a second that a hub keeps from the others
LEAST_SHARE = 0.1  # of a gait's steps, that a further hub must suit best
LEAST_STANDING = 4.0  # seconds, mirror images included, that show how a library stands
MOST_CANDIDATES = 400
MOST_VOTERS = 4000


@dataclass(frozen=True)
class HubPose:
    name: Hub
    speed: float
    side: int  # 1 over the left foot, -1 over the right, 0 on both
    clip: Clip = field(compare=False)  # `REACH` frames either side of the pose, whose root is at the origin

    @classmethod
    def still(cls, name: Hub, pose: Clip) -> "HubPose":
        return cls(name, 0.0, 0, rooted(pose.resampled(np.zeros(2 * REACH + 1), FPS), 0))

    @property
    def twin(self) -> "HubPose":
        return HubPose(self.name, self.speed, -self.side, mirrored(self.clip)) if self.side else self

    @property
    def pose(self) -> Clip:
        return self.clip.frames(slice(REACH, REACH + 1))

    def cloud(self) -> np.ndarray:
        return self.clip.world_positions()[:, JOINTS]


@dataclass(frozen=True)
class Match:
    """A moment at which a take may be joined to a hub."""

    frame: int
    hub: HubPose
    distance: float


def standing_hub(studies: list[Study], stance: Clip) -> HubPose:
    """The most usual way to stand, made symmetric. It has the feet of `stance`, which the seat and box are made for."""
    moments = [(study, frame) for study in studies for frame in np.flatnonzero(study.is_standing)]
    if len(moments) < LEAST_STANDING * FPS:
        return HubPose.still("stand", stance)
    moments = _at_most(moments, MOST_CANDIDATES)
    study, frame = moments[int(np.sqrt(distance_matrix(_clouds(moments), _clouds(moments))).sum(axis=1).argmin())]
    pose = rooted(study.clip.frames(slice(frame, frame + 1)), 0)
    rotations, hips = quat.slerp(pose.rotations, mirrored(pose).rotations, 0.5), stance.translations[:, 0]
    hips = hips + (hip_joints(stance.rotations, hips) - hip_joints(rotations, hips))[:, 0] * quat.Y
    return HubPose.still("stand", standing_on(humanoid_clip(FPS, rotations, hips), Feet.of(stance)))


def moving_hubs(studies: list[Study], name: Hub) -> tuple[list[HubPose], float]:
    """Left and right hubs for one gait, slowest first, and the distance within which a take may join them.

    Each pair in turn is the straight step that brings the most others nearest, at a speed not yet covered.
    """
    steps = [
        (study, frame)
        for study in studies
        for frame in np.flatnonzero(study.is_passing & (study.is_running == (name == "run")))
    ]
    if not steps:
        return [], NEAREST
    steps = _at_most(steps, MOST_VOTERS)
    turning = np.array([abs(study.turning[frame]) for study, frame in steps])
    candidates = _at_most([steps[i] for i in np.flatnonzero(turning <= np.quantile(turning, 0.7))], MOST_CANDIDATES)
    speeds = np.array([study.speeds[frame] for study, frame in candidates])
    matrix = distance_matrix(_clouds(candidates), _clouds(steps))
    nearest, is_open, hubs = np.full(len(steps), FARTHEST), np.ones(len(speeds), bool), list[HubPose]()
    while is_open.any() and len(hubs) < 2 * MOST_SPEEDS[name]:
        gains = np.maximum(np.sqrt(nearest) - np.sqrt(matrix), 0).sum(axis=1)
        best = int(np.where(is_open, gains, -1).argmax())
        if hubs and (matrix[best] < nearest).sum() < max(LEAST_SHARE * len(steps), 8):
            break
        study, frame = candidates[best]
        clip = rooted(study.clip.frames(slice(frame - REACH, frame + REACH + 1)), REACH)
        hubs += [left := HubPose(name, float(speeds[best]), 1, clip), left.twin]
        nearest = np.minimum(nearest, matrix[best])
        is_open &= np.abs(speeds - speeds[best]) > SPEED_GAPS[name]
    return sorted(hubs, key=lambda hub: hub.speed), float(np.clip(2 * np.median(nearest), NEAREST, FARTHEST))


def matches(study: Study, hubs: list[HubPose], thresholds: dict[Hub, float]) -> list[Match]:
    """The local minima of the take's distance from each hub, in order. `hubs[0]` is the standing one."""
    speeds = np.array([[hub.speed] for hub in hubs])
    suits = study.is_plain & (np.abs(study.speeds - speeds) < 0.15 + 0.15 * speeds)
    suits[0] = study.is_standing
    matrix = distance_matrix(np.stack([hub.cloud() for hub in hubs]), study.clouds)
    matrix = np.where(suits & (matrix < [[thresholds[hub.name]] for hub in hubs]), matrix, np.inf)
    nearest, distances = matrix.argmin(axis=0), matrix.min(axis=0)
    frames = set(local_minima(distances[None], np.inf, (0, 5))[:, 1].tolist())
    for first, after in runs(np.isfinite(matrix[0])).tolist():
        if after - first > FPS / 2:  # so that a start or a stop need not hold the wait beside it
            frames |= {first + REACH, after - 1 - REACH}
    return [Match(frame, hubs[nearest[frame]], float(distances[frame])) for frame in sorted(frames)]


def _at_most(moments: list, count: int) -> list:
    return moments[:: -(-len(moments) // count)]


def _clouds(moments: list) -> np.ndarray:
    return np.stack([study.clouds[frame] for study, frame in moments])
