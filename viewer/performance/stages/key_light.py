"""Aims the key light. A direction points at the light, and its yaw runs from the audience at +Z towards +X."""

import math

from viewer.scene.camera import Vector

PITCH_RANGE = (math.radians(8), math.radians(85))  # any lower, and its shadows have no end
FRONT_YAW_RANGE = (math.radians(25), math.radians(60))  # less is flat, and more leaves faces dark
FRONT_PITCH_RANGE = (math.radians(30), math.radians(60))


def turn_key(direction: Vector, yaw: float, pitch: float) -> Vector:
    """A unit direction, turned and raised by so many radians. It stays within `PITCH_RANGE`."""
    own_yaw, own_pitch = _angles(direction)
    return _direction(own_yaw + yaw, own_pitch + pitch, PITCH_RANGE)


def key_for_sun(sun: Vector, yaw: float = 0.0) -> Vector:
    """The direction of a key that lights faces from the side of a sun, once that is turned by `yaw`.

    A sun behind the performers comes round to their front.
    """
    sun_yaw, sun_pitch = _angles(sun)
    side, (least, most) = math.sin(sun_yaw + yaw), FRONT_YAW_RANGE
    return _direction(math.copysign(least + (most - least) * abs(side), side), sun_pitch, FRONT_PITCH_RANGE)


def _angles(direction: Vector) -> tuple[float, float]:
    x, y, z = direction
    return math.atan2(x, z), math.atan2(y, math.hypot(x, z))


def _direction(yaw: float, pitch: float, pitch_range: tuple[float, float]) -> Vector:
    pitch = min(max(pitch, pitch_range[0]), pitch_range[1])
    return math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)
