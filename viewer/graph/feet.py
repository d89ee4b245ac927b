"""Keeps the feet where they are wanted while the body above them is changed."""

from dataclasses import dataclass

import numpy as np

from viewer.graph.placing import spots
from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import HUMANOID, SHIN, THIGH
from viewer.motion.legs import FEET, SHINS, THIGHS, TOES, ankles_over, balls_of, hip_joints, reach_with_legs
from viewer.motion.retarget import humanoid_clip
from viewer.motion.signals import cushioned, eased

LONGEST_LEG = THIGH + SHIN - 0.002  # metres from hip to ankle; any straighter and the knee would snap
STILL_SPEED = 0.06  # metres a second, under which the ball of a foot is only rolling
_LEGS = (THIGHS, SHINS, FEET, TOES)


@dataclass(frozen=True, eq=False)
class Feet:
    """In the world, left then right."""

    balls: np.ndarray  # (frames, 2, 3)
    rotations: np.ndarray  # (frames, 2, 2, 4) of each side's foot and toes

    @classmethod
    def of(cls, clip: Clip) -> "Feet":
        world = _world_legs(clip)
        return cls(balls_of(clip.rotations, clip.translations[:, 0]), np.stack([world[:, FEET], world[:, TOES]], 2))

    def strides(self, fps: float) -> np.ndarray:
        """(frames - 1, 2) metres that each foot travels from one frame to the next, or 0 while it is planted."""
        return np.maximum(np.abs(np.diff(spots(self.balls), axis=0)) - STILL_SPEED / fps, 0)


def standing_on(clip: Clip, feet: Feet) -> Clip:
    """Bends the legs to `feet`. The hips sink for a foot that is down, and one in the air is drawn in."""
    world, hips = _world_legs(clip), clip.translations[:, 0].copy()
    world[:, FEET], world[:, TOES] = feet.rotations[:, :, 0], feet.rotations[:, :, 1]
    ankles = ankles_over(world, feet.balls)
    gaps = hip_joints(world, hips) - ankles
    tallest = np.sqrt(np.maximum(LONGEST_LEG**2 - np.abs(spots(gaps)) ** 2, 0))
    is_loaded = 1 - eased((feet.balls[..., 1] - 0.06) / 0.08)
    from_ends = np.minimum(np.arange(len(clip)), np.arange(len(clip))[::-1])
    sinking = cushioned(np.clip((gaps[..., 1] - tallest) * is_loaded, 0, 0.2).max(axis=1), clip.fps / 22)
    hips[:, 1] -= sinking * eased(from_ends / 4)
    gaps = hip_joints(world, hips) - ankles
    reach_with_legs(
        world, hips, ankles + quat.normalise(gaps) * np.maximum(quat.length(gaps) - LONGEST_LEG, 0)[..., None]
    )
    local = clip.rotations.copy()
    for bones in _LEGS:
        local[:, bones] = quat.multiply(quat.inverse(world[:, HUMANOID.parents[bones]]), world[:, bones])
    return humanoid_clip(clip.fps, local, hips)


def _world_legs(clip: Clip) -> np.ndarray:
    """Rotations (frames, bones, 4), of which only those of the hips and legs are in the world."""
    world = clip.rotations.copy()
    for bones in _LEGS:
        world[:, bones] = quat.multiply(world[:, HUMANOID.parents[bones]], world[:, bones])
    return world
