"""PD servos, of which the control laws are built. All are numba kernels that write a `BodyView`'s torques.

A stiffness is in N m per radian, and a damping in N m per radian a second. A pair of gains is one of each.
"""

import math

from scenes.biped.body import ELBOW, HIP, JOINTS_PER_SIDE, SHOULDER, WAIST, Vector
from scenes.biped.physics import BodyView
from viewer.storage.kernels import inner_kernel, kernel

ARM_GAINS, WAIST_GAINS = (40.0, 4.0), (300.0, 25.0)


@inner_kernel
def servo(body: BodyView, joint: int, target: float, stiffness: float, damping: float) -> None:
    """Drives one of `JOINTS` towards a target angle. A joint that a planar body lacks is skipped."""
    slot = body.slots[joint]
    if slot >= 0:
        body.torques[slot] = stiffness * (target - body.angles[slot]) - damping * body.rates[slot]


@inner_kernel
def world_pd_torque(
    body: BodyView, link: int, yaw: float, pitch: float, roll: float, stiffness: float, damping: float
) -> Vector:
    """The world-space torque that drives a link towards an orientation in the world, whatever its parent does."""
    cy, sy = math.cos(yaw / 2), math.sin(yaw / 2)
    cp, sp, cr, sr = math.cos(pitch / 2), -math.sin(pitch / 2), math.cos(roll / 2), math.sin(roll / 2)
    a, b = cy * cp * cr + sy * sp * sr, cy * sp * cr + sy * cp * sr  # the target is the quaternion a + bi + cj + dk
    c, d = sy * cp * cr - cy * sp * sr, cy * cp * sr - sy * sp * cr
    w, x, y, z = body.rotations[link, 0], body.rotations[link, 1], body.rotations[link, 2], body.rotations[link, 3]
    cosine = a * w + b * x + c * y + d * z  # the error is the target times the inverse of the link's rotation
    i, j, k = b * w - a * x - c * z + d * y, c * w - a * y + b * z - d * x, d * w - a * z - b * y + c * x
    sine = math.sqrt(i * i + j * j + k * k) + 1e-12
    gain = math.copysign(2 * stiffness * math.atan2(sine, abs(cosine)) / sine, cosine)
    velocity = body.spatial_velocities[link]
    return gain * i - damping * velocity[0], gain * j - damping * velocity[1], gain * k - damping * velocity[2]


@inner_kernel
def apply_hip_torque(body: BodyView, side: int, x: float, y: float, z: float) -> None:
    """Applies a world-space torque to a thigh through its hip's motors, and so the opposite torque to the pelvis."""
    for joint in range(HIP + JOINTS_PER_SIDE * side, HIP + JOINTS_PER_SIDE * side + 3):
        slot = body.slots[joint]
        if slot >= 0:
            body.torques[slot] = body.axes[slot, 0] * x + body.axes[slot, 1] * y + body.axes[slot, 2] * z


@inner_kernel
def swing_arms(body: BodyView, scale: float, elbow_bend: float) -> None:
    """Swings each arm with the opposite thigh, by `scale` times its angle, and twists the waist to match."""
    hip_angle = (body.angles[body.slots[HIP]] - body.angles[body.slots[HIP + JOINTS_PER_SIDE]]) / 2
    for side in range(2):
        forward = scale * hip_angle * (2 * side - 1)
        servo(body, SHOULDER + JOINTS_PER_SIDE * side, forward - 0.25 * elbow_bend, *ARM_GAINS)
        servo(body, ELBOW + JOINTS_PER_SIDE * side, elbow_bend + 0.6 * max(forward, 0), *ARM_GAINS)
    servo(body, WAIST, 0.3 * scale * hip_angle, *WAIST_GAINS)


@inner_kernel
def to_heading_frame(yaw: float, x: float, z: float) -> tuple[float, float]:
    """A world-space vector's components ahead and to the left, for a body that faces `yaw`."""
    sin, cos = math.sin(yaw), math.cos(yaw)
    return x * sin + z * cos, x * cos - z * sin


@kernel
def ragdoll(body: BodyView) -> None:
    """The control law of a fallen body: weak springs, and some damping."""
    for joint in range(len(body.slots)):
        servo(body, joint, 0.0, 3.0, 1.5)
