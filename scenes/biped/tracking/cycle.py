"""Averages the steady strides of a walk into one that repeats."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenes.biped.tracking.strides import Stride, strides_in
from viewer.errors import file_error
from viewer.math import quaternions as quat
from viewer.math.ground import to_ground
from viewer.math.quaternions import unroll
from viewer.motion.catalogue import true_rate
from viewer.motion.clip import Clip
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.graph.footsteps import LEFT, extrapolate_key
from viewer.motion.graph.gait_synthesis import SupportKey, gait_controls
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import humanoid_clip
from viewer.motion.retarget import retarget
from viewer.motion.root_motion import transform_root
from viewer.motion.take import load_take
from viewer.storage.files import content_hash

SAMPLES, HARMONICS = 32, 6  # in a step, and of a stride
LONGEST_TAKE = 300.0  # seconds
OWN_SPEED = 1.2  # metres a second
ALIKE = 0.15  # of the best stride's speed and time, within which another is averaged with it


@dataclass(frozen=True, eq=False)
class Cycle:
    """A phase counts steps: the left heel lands at 0, and the right at 1."""

    poses: Clip  # on the spot, facing +Z; its seconds are phases, and it ends at 2 as it began
    seconds: np.ndarray  # (2,) on the left foot, and on the right
    speed: float  # metres a second
    strides: int  # that were averaged
    span: tuple[float, float]  # seconds into the take, of the first of them and the end of the last


def read_cycle(path: Path, fps: float | None = None) -> Cycle:
    take = load_take(path, fps=fps or (true_rate(content_hash(path)) if path.is_file() else None))
    if (duration := take.clip.duration) > LONGEST_TAKE:
        raise file_error(path, f"it lasts over {LONGEST_TAKE / 60:g} minutes. Cut it down to a few strides of walking.")
    if not (humanoids := take.humanoids()):
        raise file_error(path, "its skeleton is no humanoid's. Give a take of a person walking.")
    strides = [stride for actor, bones in humanoids for stride in strides_in(retarget(actor, bones))]
    if walked := [stride for stride in strides if not stride.fault]:
        return averaged(walked)
    time, fault = (
        (strides[0].landings[0], strides[0].fault) if strides else (duration, "it ends before a third footfall")
    )
    raise file_error(
        path,
        f"tracking fails at {time:.1f} s, where {fault}. Give a take with one stride of walking ahead, "
        f"or set --motion-fps if it is not {take.clip.fps:g} fps.",
    )


def own_walk(speed: float = OWN_SPEED) -> Clip:
    """Eight steps of the built-in library's."""
    return pose_humanoid(
        gait_controls([extrapolate_key(SupportKey(0, 0, 0, speed, LEFT), step) for step in range(-2, 7)]), FPS
    )


def own_cycle() -> Cycle:
    return averaged([stride for stride in strides_in(own_walk()) if not stride.fault])


def averaged(strides: list[Stride]) -> Cycle:
    """Of the largest group that are alike. The steadiest count for most."""
    manners = np.log([(stride.speed, stride.seconds) for stride in strides])
    is_alike = np.abs(manners[:, None] - manners).max(axis=-1) < ALIKE
    merits = np.array([(1 - stride.unsteadiness) ** 4 for stride in strides])
    chosen = np.flatnonzero(is_alike[np.argmax(is_alike @ merits)])
    strides, weights = [strides[index] for index in chosen], merits[chosen] / merits[chosen].sum()

    rotations, hips = map(np.array, zip(*map(_on_the_spot, strides), strict=True))
    rotations *= np.sign(quat.dot(rotations, rotations[0, 0]))[..., None]
    rotations, hips = (_periodic(np.tensordot(weights, values, 1)) for values in (rotations, hips))
    seconds = weights @ [np.roll(np.diff(stride.landings), stride.side) for stride in strides]
    speed = float(weights @ [abs(stride.travel) for stride in strides] / seconds.sum())
    span = float(strides[0].landings[0]), float(strides[-1].landings[2])
    return Cycle(humanoid_clip(SAMPLES, quat.normalise(rotations), hips), seconds, speed, len(strides), span)


def _on_the_spot(stride: Stride) -> tuple[np.ndarray, np.ndarray]:
    """Rotations and hips at every phase, with what changed from its start to its end spread along it."""
    times = np.interp(np.linspace(0, 2, 2 * SAMPLES + 1), range(3), stride.landings)
    clip, shares = stride.clip.resampled(times, SAMPLES), (times - times[0]) / stride.seconds
    turn = -np.angle(stride.travel)
    centre = np.mean(to_ground(clip.translations[:, 0]) - shares * stride.travel)
    clip = transform_root(clip, turn, -(centre + shares * stride.travel) * np.exp(1j * turn))
    rotations, hips = (
        np.roll((values - np.multiply.outer(shares - 0.5, values[-1] - values[0]))[:-1], stride.side * SAMPLES, axis=0)
        for values in (unroll(clip.rotations), clip.translations[:, 0] - (0, stride.floor, 0))
    )
    return rotations, hips


def _periodic(values: np.ndarray) -> np.ndarray:
    """The first few terms of its Fourier series, with the first sample again at the end."""
    smooth = np.fft.irfft(np.fft.rfft(values, axis=0)[: HARMONICS + 1], len(values), axis=0)
    return np.concatenate([smooth, smooth[:1]])
