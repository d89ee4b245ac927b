"""The cost of a transition, and the fit of its weights to ratings.

The cost is Lee et al.'s (2002): a weighted sum over the joints of the squared differences in rotation and in angular
velocity between two frames. The weights are fitted by constrained least squares (Wang and Bodenheimer 2003).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from scenes.walker.metric.ratings import JOINTS, Ratings
from viewer.math import quaternions as quat
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.humanoid import BONE, SIDES

VELOCITY_WEIGHT = 0.1  # seconds, by which a difference in angular velocity becomes an angle
REGULARISATION = 0.1  # the pull of each weight towards their mean, relative to the pull of one rating
DEFAULT_THRESHOLD = 40.0**2  # square degrees, until there is both a good rating and a bad one
UNIFORM_WEIGHTS = np.ones(len(JOINTS))


def _both_sides(*bones: str) -> list[int]:
    return [BONE[side + bone] for bone in bones for side in SIDES]


# The bones that share each joint's weight. The pelvis is in root space, so its yaw does not count.
JOINT_BONES = {
    "pelvis": [BONE["hips"]],
    "back": [BONE["chest"], BONE["spine"], BONE["upperChest"]],
    "neck": [BONE["neck"], BONE["head"]],
    "shoulder": _both_sides("UpperArm", "Shoulder"),
    "elbow": _both_sides("LowerArm"),
    "wrist": _both_sides("Hand"),
    "hip": _both_sides("UpperLeg"),
    "knee": _both_sides("LowerLeg"),
    "ankle": _both_sides("Foot", "Toes"),
}
_BONES = [bone for joint in JOINTS for bone in JOINT_BONES[joint]]
_FIRST_BONES = np.cumsum([0, *(len(JOINT_BONES[joint]) for joint in JOINTS)])[:-1]


@dataclass(frozen=True, eq=False)
class JointMotion:
    """The local rotations and angular velocities of the weighted bones, in every frame of a graph."""

    rotations: np.ndarray  # (frames, bones, 4)
    velocities: np.ndarray  # (frames, bones, 3) radians a second; meaningless at an edge's first and last frames

    @classmethod
    def from_graph(cls, graph: MotionGraph) -> "JointMotion":
        rotations = quat.normalise(graph.poses.rotations[:, _BONES].astype(np.float32))
        changes = quat.multiply(quat.inverse(np.roll(rotations, 1, axis=0)), np.roll(rotations, -1, axis=0))
        speeds = _angles(changes) * np.copysign(FPS / 2, changes[..., 3])
        return cls(rotations, quat.normalise(changes[..., :3]) * speeds[..., None])

    def differences(self, from_frames: np.ndarray, to_frames: np.ndarray) -> np.ndarray:
        """The square degrees (pairs, joints) between pairs of frames. Their weighted sum is the cost."""
        angles = _angles(quat.multiply(quat.inverse(self.rotations[from_frames]), self.rotations[to_frames]))
        drifts = VELOCITY_WEIGHT * quat.length(self.velocities[from_frames] - self.velocities[to_frames])
        return np.add.reduceat(np.degrees(angles) ** 2 + np.degrees(drifts) ** 2, _FIRST_BONES, axis=1)


@dataclass(frozen=True, eq=False)
class TransitionMetric:
    """Joint weights, and the threshold between a good transition and a bad one."""

    weights: np.ndarray  # (joints,) none is negative, and their mean is 1
    threshold: float  # weighted square degrees

    @classmethod
    def from_weights(cls, weights: np.ndarray, ratings: Ratings) -> "TransitionMetric":
        """The metric with these weights, and the threshold that misjudges the fewest ratings."""
        if not ratings.has_both_verdicts:
            return cls(weights, DEFAULT_THRESHOLD)
        order = np.argsort(costs := ratings.differences @ weights)
        mistakes = np.cumsum(np.where(ratings.is_bad, ratings.importances, -ratings.importances)[order])[:-1]
        last_good = int(mistakes.argmin())
        return cls(weights, max(float(costs[order[last_good : last_good + 2]].mean()), 1.0))

    def costs(self, differences: np.ndarray) -> np.ndarray:
        """The costs of transitions (..., joints) relative to the threshold, so that under 1 is good."""
        return differences @ self.weights / self.threshold


def fit_weights(ratings: Ratings) -> np.ndarray:
    """The joint weights that best separate the good transitions from the bad; uniform if the ratings say nothing.

    A good transition should cost at least 1 less than some threshold and a bad one 1 more, which fixes the scale. The
    residuals are the shortfalls (a squared hinge loss), so a very bad transition does not pull the weights down.
    """
    if not (ratings.has_both_verdicts and ratings.differences.any()):
        return UNIFORM_WEIGHTS
    count, sums, scales = len(JOINTS), ratings.differences.sum(axis=1), np.sqrt(ratings.importances)
    rows = np.c_[ratings.differences / np.median(sums[sums > 0]), -np.ones(len(ratings))]
    rows *= np.where(ratings.is_bad, 1, -1)[:, None]
    regulariser = np.sqrt(REGULARISATION) * np.c_[np.eye(count) - 1 / count, np.zeros(count)]

    def residuals(unknowns: np.ndarray) -> np.ndarray:  # the weights, and then the threshold
        return np.r_[scales * np.maximum(1 - rows @ unknowns, 0), regulariser @ unknowns]

    def jacobian(unknowns: np.ndarray) -> np.ndarray:
        return np.r_[-rows * (scales * (rows @ unknowns < 1))[:, None], regulariser]

    weights = scipy.optimize.least_squares(residuals, np.ones(count + 1), jacobian, bounds=(0, np.inf)).x[:count]
    return weights / weights.mean() if weights.max() > 1e-3 else UNIFORM_WEIGHTS  # all 0: the bad differ no more


def concordance(ratings: Ratings, weights: np.ndarray) -> float:
    """The fraction of pairs of a good and a bad transition in which the bad one costs more. Needs one of each."""
    costs = ratings.differences @ weights
    return float(np.sign(costs[ratings.is_bad, None] - costs[~ratings.is_bad]).mean() + 1) / 2


def _angles(rotations: np.ndarray) -> np.ndarray:
    return 2 * np.arctan2(quat.length(rotations[..., :3]), np.abs(rotations[..., 3]))
