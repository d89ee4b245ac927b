"""A model of how a dancer's body answers its hands, feet and hips, fitted on the CMU dances by tools/fit_pose_model.py.

It sees those over most of a second, so it knows what leads and what trails as well as what goes with what. A small
network gives the expected offsets of the rig's other controls. What it cannot explain in the mocap is kept as a
covariance, from which a performance draws its unevenness.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from viewer.math.ground import rotate_by_yaw
from viewer.storage.folders import ASSETS

WEIGHTS_FILE = ASSETS / "pose_model.npz"
WINDOW = (-0.4, -0.22, -0.1, 0.1, 0.22, 0.4)  # seconds from a frame, at which its neighbours are seen

GENRES = ("indian", "modern", "salsa")  # whose habits differ, so that the model is told which to follow
OUTPUTS = {"pelvis": slice(0, 3), "chest": slice(3, 6), "head": slice(6, 9), "knees": slice(9, 11)}
"""The columns of what it predicts, in degrees as on the control rig."""


@dataclass(frozen=True, eq=False)
class PoseModel:
    """A network with one hidden layer, whose input and output scales are folded into its weights."""

    hidden_weights: np.ndarray  # (features, units)
    hidden_biases: np.ndarray
    output_weights: np.ndarray  # (units, outputs)
    output_biases: np.ndarray
    residual_covariance: np.ndarray  # (outputs, outputs) of its errors on takes that it was not fitted on

    def predict(self, features: np.ndarray) -> np.ndarray:
        """The expected `OUTPUTS` (frames, outputs), from a dancer's usual carriage, for `window_features`."""
        return np.tanh(features @ self.hidden_weights + self.hidden_biases) @ self.output_weights + self.output_biases

    def draw_residuals(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Departures (count, outputs) from the expected pose, as large and as related as real dancers' are."""
        factor = np.linalg.cholesky(self.residual_covariance)
        return random.standard_normal((count, len(factor))).clip(-1.8, 1.8) @ factor.T


@cache
def built_in_pose_model() -> PoseModel:
    with np.load(WEIGHTS_FILE) as arrays:
        return PoseModel(**arrays)


def window_features(
    hands: np.ndarray, balls: np.ndarray, hips: np.ndarray, yaws: np.ndarray, genres: ArrayLike, fps: float
) -> np.ndarray:
    """The model's inputs (frames, features), for a dance with these shares of `GENRES` that faces `yaws` (frames,).

    The `balls` of the feet (frames, 2, 3) and the `hips` (frames, 3) are in the world. The `hands` (frames, 2, 3) are
    the wrists in the upper chest's space, so that they do not give away the lean of the trunk that carries them.
    """
    frames = np.arange(len(yaws))
    feet = rotate_by_yaw(balls - hips[:, None] * (1, 0, 1), -yaws[:, None])
    limbs = np.concatenate([hands, feet], axis=1).reshape(len(frames), -1)
    columns = [limbs, hips[:, 1], np.tile(genres, (len(frames), 1))]
    for offset in WINDOW:
        other = np.clip(frames + round(offset * fps), 0, len(frames) - 1)
        columns += [limbs[other] - limbs, rotate_by_yaw(hips[other] - hips, -yaws), np.tanh(yaws[other] - yaws)]
    return np.column_stack(columns).astype(np.float32)
