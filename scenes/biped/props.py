"""Throws balls at the body, and lays hills and steps in its way.

MuJoCo's model cannot grow, so it has a fixed stock of balls and slabs. They wait far from the ground, and are reused
oldest first. A terrain's profile is (slabs, 3): for each slab, the metres ahead and up of its top's near edge, and its
pitch in radians.
"""

import numpy as np

from scenes.biped.body import CHEST_OFFSET, PELVIS, TRUNK
from scenes.biped.events import Slope, Steps
from scenes.biped.physics import BALL_COUNT, SLAB_COUNT, SLAB_SIZE, TO_XYZW, Physics
from viewer.math import quaternions as quat
from viewer.math.ground import from_ground, to_ground, yaw_of

FLIGHT_DURATION, THROW_DISTANCE = 0.5, 4.0  # of a ball, in seconds and metres
SPIN_DECAY = 0.985  # the fraction of a ball's spin that is left after a tick; without it a ball rolls for ever
_UNTHROWN_QPOS = np.array([(ball, 1000, 0, 1, 0, 0, 0) for ball in range(BALL_COUNT)], float)

UNUSED_SLAB_POSITION = (0, -1000, 0)
SLAB_WIDTH, _, SLAB_LENGTH = SLAB_SIZE
SLABS_PER_TERRAIN = 4
TREAD_LENGTH = 2.0  # of a step down, in metres
MIN_TERRAIN_DISTANCE, MIN_TERRAIN_GAP = 2.2, 1.0  # metres to new terrain: from the body, and from the terrain before


def throw_ball(physics: Physics, history: np.void, bearing: float) -> None:
    """Throws a ball at where the chest will be, from `bearing` degrees left of straight ahead."""
    travel = physics.body.root_velocity * (FLIGHT_DURATION, 0, FLIGHT_DURATION)
    target = physics.body.positions[TRUNK] + (0, CHEST_OFFSET, 0) + travel
    offset = from_ground(THROW_DISTANCE * np.exp(1j * (_body_yaw(physics) + np.radians(bearing))), 0.0)
    velocity = -offset / FLIGHT_DURATION - physics.model.opt.gravity * FLIGHT_DURATION / 2
    ball = int(history["ball_count"]) % BALL_COUNT
    physics.ball_qpos[ball], physics.ball_qvel[ball] = (*(target + offset), 1, 0, 0, 0), (*velocity, 4, 0, 3)
    history["ball_count"] += 1


def update_balls(physics: Physics, history: np.void) -> None:
    """Holds the unthrown balls in the sky, and damps the spin of the others. It is called at every tick."""
    thrown = int(history["ball_count"])
    physics.ball_qpos[thrown:], physics.ball_qvel[thrown:] = _UNTHROWN_QPOS[thrown:], 0
    physics.ball_qvel[:, 3:] *= SPIN_DECAY


def lay_terrain(physics: Physics, history: np.void, terrain: Slope | Steps, velocity: complex | None) -> None:
    """Lays terrain in the direction of the commanded `velocity` or else along the path, beyond any that is there."""
    yaw = _body_yaw(physics) if physics.planar else float(np.angle(velocity or 1))
    profile = _hill_profile(np.radians(terrain.degrees)) if isinstance(terrain, Slope) else _steps_profile(terrain.drop)
    heading, ground_position = np.exp(1j * yaw), complex(to_ground(physics.body.positions[PELVIS]))
    last_end = (history["terrain_end"] - ground_position) / heading
    is_blocked = history["terrain_count"] and abs(last_end.imag) < SLAB_WIDTH + 0.3 * last_end.real
    start = ground_position + heading * max(MIN_TERRAIN_DISTANCE, (last_end.real + MIN_TERRAIN_GAP) * is_blocked)
    first = int(history["terrain_count"]) * SLABS_PER_TERRAIN % SLAB_COUNT
    place_slabs(physics, slice(first, first + SLABS_PER_TERRAIN), slab_poses(profile, start, yaw))
    history["terrain_count"] += 1
    history["terrain_end"] = start + heading * (profile[-1, 0] + SLAB_LENGTH)


def slab_poses(profile: np.ndarray, start: complex, yaw: float) -> tuple[np.ndarray, np.ndarray]:
    """The centres (slabs, 3) and rotations (slabs, 4) of a profile that begins at the ground position `start`."""
    ahead, up, pitch = profile.T
    rotations = quat.multiply(quat.about_axis(quat.Y, yaw), quat.about_axis(-quat.X, pitch))
    edges = from_ground(start + ahead * np.exp(1j * yaw), up)
    return edges + quat.rotate(rotations, SLAB_SIZE * (0, -0.5, 0.5)), rotations


def place_slabs(physics: Physics, slabs: slice, poses: tuple[np.ndarray, np.ndarray]) -> None:
    """Moves the first of these `slabs` to `slab_poses`, and puts the rest of them away."""
    (centres, rotations), data = poses, physics.data
    data.mocap_pos[slabs] = UNUSED_SLAB_POSITION
    data.mocap_pos[slabs][: len(centres)] = centres
    data.mocap_quat[slabs][: len(centres)] = np.roll(rotations, 1, axis=1)


def _hill_profile(angle: float) -> np.ndarray:
    """A slope up, a level top and a slope down."""
    run, rise = SLAB_LENGTH * np.cos(angle), SLAB_LENGTH * np.sin(angle)
    return np.array([(0, 0, angle), (run, rise, 0), (run + SLAB_LENGTH, rise, -angle)])


def _steps_profile(drop: float) -> np.ndarray:
    """A gentle ramp up, and then two steps down. The lower slab starts under the upper, so only a tread shows."""
    angle = float(np.arcsin(min(drop / SLAB_LENGTH, 1)))
    run = SLAB_LENGTH * np.cos(angle)
    return np.array([(0, 0, angle), (run, drop, angle), (2 * run, 2 * drop, 0), (2 * run + TREAD_LENGTH, drop, 0)])


def _body_yaw(physics: Physics) -> float:
    """The pelvis's yaw. For a planar body, which cannot turn, it is the direction of travel."""
    if physics.planar:
        return np.pi * (physics.body.root_velocity[2] < -0.2)
    return float(yaw_of(physics.body.rotations[PELVIS, TO_XYZW]))
