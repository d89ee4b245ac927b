"""Fits assets/pose_model.npz on a library of dances, and scores it on takes that it has not seen.

    beatstage library get dance
    python -m tools.fit_pose_model FOLDER

FOLDER is that library's, whose subfolders name their genres. It needs JAX and Optax, as `beatstage learn` does.
"""

import sys
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.spatial.transform import Rotation

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import to_ground, wrap_angle, yaw_of
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.control_rig import KNEE_FOLLOWS_FOOT
from viewer.motion.humanoid import BONE, FEET, SIDES, THIGHS, TOES, mirror_clip
from viewer.motion.library import find_takes
from viewer.motion.pose_model import GENRES, OUTPUTS, WEIGHTS_FILE, PoseModel, window_features

FPS = 20
FACING_SIGMA = 0.25  # seconds of blur, from the line across the body to the facing that an animator would key
MIN_HIPS_HEIGHT, MAX_ANGLE = 0.6, 75.0  # metres and degrees; floor work and acrobatics are left out
UNITS, STEPS, BATCH = 64, 2500, 256
INPUT_NOISE, WEIGHT_DECAY = 0.3, 0.1  # keyed moves are unlike the mocap, so the model must be smooth
HELD_OUT_SHARE = 4  # one take in this many
_HANDS = [BONE[side + "Hand"] for side in SIDES]

Weights = dict[str, jax.Array]


@dataclass(frozen=True, eq=False)
class Examples:
    """Frames of mocap and of its mirror image."""

    features: np.ndarray  # (frames, features)
    targets: np.ndarray  # (frames, outputs) from the mean of their subfolder, which takes out its skeleton's offsets
    genres: np.ndarray  # (frames,) indices into `GENRES`
    is_held_out: np.ndarray  # (frames,)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in vars(self).values()))


def make_examples(takes: Iterable[tuple[str, list[Clip]]]) -> Examples:
    """The examples in takes, each given as its subfolder, whose name holds its genre, and its cleaned stretches."""
    parts = []
    for number, (folder, clips) in enumerate(takes):
        genre = next(index for index, name in enumerate(GENRES) if name in folder)
        for clip in (version for it in clips for version in (it, mirror_clip(it))):
            pose = clip.pose_at(np.arange(0, clip.duration, 1 / FPS))
            yaws, hips, chest = _facing(pose), pose.positions[:, 0], pose.rotations[:, [BONE["upperChest"]]]
            hands = quat.rotate(
                quat.inverse(chest), pose.positions[:, _HANDS] - pose.positions[:, [BONE["upperChest"]]]
            )
            features = window_features(hands, pose.positions[:, TOES], hips, yaws, np.eye(len(GENRES))[genre], FPS)
            targets = np.column_stack([_trunk_angles(pose, yaws), _knee_angles(pose)])
            kept = (hips[:, 1] > MIN_HIPS_HEIGHT) & (np.abs(targets).max(axis=1) < MAX_ANGLE)
            labels = (np.full(kept.sum(), it) for it in (folder, genre, number % HELD_OUT_SHARE == 0))
            parts.append((features[kept], targets[kept], *labels))
    features, targets, folders, genres, is_held_out = map(np.concatenate, zip(*parts, strict=True))
    for folder in np.unique(folders):
        targets[folders == folder] -= targets[folders == folder].mean(axis=0)
    return Examples(features, targets.astype(np.float32), genres, is_held_out)


def _facing(pose: WorldPose) -> np.ndarray:
    shoulders = pose.positions[:, [BONE[side + "UpperArm"] for side in SIDES]]
    left, right = (pose.positions[:, THIGHS] + shoulders / 2).swapaxes(0, 1)
    return gaussian_smooth(np.unwrap(np.angle(to_ground(left - right) / 1j)), FACING_SIGMA * FPS)


def _trunk_angles(pose: WorldPose, yaws: np.ndarray) -> np.ndarray:
    """The rig's pelvis, chest and head controls (frames, 9)."""
    parts = pose.rotations[:, [BONE[bone] for bone in ("hips", "upperChest", "head")]]
    rotations = Rotation.from_quat(quat.multiply(quat.about_axis(quat.Y, -yaws)[:, None], parts).reshape(-1, 4))
    return (rotations.as_euler("YXZ", degrees=True)[:, [1, 0, 2]] * (1, 1, -1)).reshape(-1, 9)


def _knee_angles(pose: WorldPose) -> np.ndarray:
    """The rig's knee controls (frames, 2)."""
    usual = quat.slerp(pose.rotations[:, :1], pose.rotations[:, FEET], KNEE_FOLLOWS_FOOT)
    return np.degrees(wrap_angle(yaw_of(pose.rotations[:, THIGHS]) - yaw_of(usual))) * list(SIDES.values())


def _forward(weights: Weights, inputs: jax.Array) -> jax.Array:
    return jnp.tanh(inputs @ weights["hidden"] + weights["bias"]) @ weights["output"] + weights["offset"]


_OPTIMISER = optax.adamw(optax.cosine_decay_schedule(3e-3, STEPS), weight_decay=WEIGHT_DECAY)


@jax.jit
def _step(weights: Weights, state: optax.OptState, inputs: jax.Array, targets: jax.Array) -> tuple:
    gradients = jax.grad(lambda it: optax.huber_loss(_forward(it, inputs), targets).mean())(weights)
    updates, state = _OPTIMISER.update(gradients, state, weights)
    return optax.apply_updates(weights, updates), state


def fit(examples: Examples) -> PoseModel:
    """A model of `examples`, in which each genre counts alike. Its covariance is that of the targets."""
    random, mean, scale = np.random.default_rng(0), examples.features.mean(axis=0), examples.features.std(axis=0)
    spread = examples.targets.std(axis=0)
    inputs, targets = (examples.features - mean) / scale, examples.targets / spread
    _, which, counts = np.unique(examples.genres, return_inverse=True, return_counts=True)
    shapes = {"hidden": (len(mean), UNITS), "bias": (UNITS,), "output": (UNITS, len(spread)), "offset": (len(spread),)}
    weights = {name: jnp.asarray(random.normal(0, 0.05, shape), "f4") for name, shape in shapes.items()}
    state = _OPTIMISER.init(weights)
    for rows in random.choice(len(inputs), (STEPS, BATCH), p=1 / counts[which] / len(counts)):
        noise = INPUT_NOISE * random.standard_normal((BATCH, len(mean)), np.float32)
        weights, state = _step(weights, state, inputs[rows] + noise, targets[rows])
    hidden, bias, output, offset = (np.asarray(weights[name]) for name in shapes)
    covariance = np.cov(examples.targets.T).astype(np.float32)
    return PoseModel(
        hidden / scale[:, None], bias - mean / scale @ hidden, output * spread, offset * spread, covariance
    )


def _print_errors(label: str, errors: np.ndarray, genres: np.ndarray) -> None:
    squares = np.mean([np.square(errors[genres == genre]).mean(axis=0) for genre in np.unique(genres)], axis=0)
    print(label, *(f"{np.sqrt(squares[columns].mean()):.1f}" for columns in OUTPUTS.values()), sep="\t")


def main(examples: Examples) -> None:
    """Prints RMS errors in degrees, beside those of a body that keeps its mean pose. Saves a model of all examples."""
    test = examples[examples.is_held_out]
    errors = fit(examples[~examples.is_held_out]).predict(test.features) - test.targets
    print("", *OUTPUTS, sep="\t")
    _print_errors("mean pose", test.targets, test.genres)
    _print_errors("model", errors, test.genres)
    np.savez(WEIGHTS_FILE, **asdict(replace(fit(examples), residual_covariance=np.cov(errors.T).astype(np.float32))))


if __name__ == "__main__":
    main(make_examples((entry.style, entry.read()) for entry in find_takes(Path(sys.argv[1]), None)))
