"""Throws balls at a running rig, and lays terrain in its way."""

import numpy as np

from scenes.biped import props
from scenes.biped.events import Slope, Steps
from scenes.biped.rig import PELVIS, TRUNK, XYZW, Rig
from viewer.math.ground import from_ground, to_ground, yaw_of

BURIED = (0, -1000, 0)  # where slabs wait
AHEAD, GAP = 2.2, 1.0  # metres to the foot of new terrain: from the body, and from the terrain before
CHEST = 0.2  # metres over the waist
ROLLING = 0.985  # of a ball's spin that is left after a tick, or it would roll for ever


def throw(rig: Rig, record: np.void, bearing: float) -> None:
    """At where the chest will be, from so many degrees left of straight ahead."""
    aim = rig.senses.places[TRUNK] + (0, CHEST, 0) + rig.senses.velocity * (props.FLIGHT, 0, props.FLIGHT)
    way = from_ground(props.THROWN_FROM * np.exp(1j * (_heading(rig) + np.radians(bearing))), 0.0)
    ball = int(record["balls"]) % props.BALLS
    rig.ball_places[ball] = (*(aim + way), 1, 0, 0, 0)
    rig.ball_velocities[ball] = (*(-way / props.FLIGHT - rig.model.opt.gravity * props.FLIGHT / 2), 4, 0, 3)
    record["balls"] += 1


def tend_balls(rig: Rig, record: np.void) -> None:
    """Those not yet thrown wait in the sky."""
    for index in range(int(record["balls"]), props.BALLS):
        rig.ball_places[index], rig.ball_velocities[index] = (index, 1000, 0, 1, 0, 0, 0), 0
    rig.ball_velocities[:, 3:] *= ROLLING


def lay(rig: Rig, record: np.void, feature: Slope | Steps, steered: complex | None) -> None:
    """The way that it is `steered`, or else along the path."""
    heading = _heading(rig) if rig.planar else float(np.angle(steered or 1))
    profile = props.hill(np.radians(feature.degrees)) if isinstance(feature, Slope) else props.steps(feature.drop)
    way, here = np.exp(1j * heading), complex(to_ground(rig.senses.places[PELVIS]))
    free = (record["free"] - here) / way
    is_in_the_way = record["features"] and abs(free.imag) < props.SLAB[0] + 0.3 * free.real
    start = here + way * max(AHEAD, (free.real + GAP) * is_in_the_way)
    own = int(record["features"]) % props.FEATURES * props.PER_FEATURE + np.arange(props.PER_FEATURE)
    centres, rotations = props.laid(profile, start, heading)
    rig.data.mocap_pos[own] = BURIED
    rig.data.mocap_pos[own[: len(profile)]] = centres
    rig.data.mocap_quat[own[: len(profile)]] = np.roll(rotations, 1, axis=1)
    record["features"] += 1
    record["free"] = start + way * (profile[-1, 0] + props.SLAB[2])


def _heading(rig: Rig) -> float:
    """A planar body cannot turn, but may go backwards."""
    if rig.planar:
        return np.pi * (rig.senses.velocity[2] < -0.2)
    return float(yaw_of(rig.senses.turns[PELVIS, XYZW]))
