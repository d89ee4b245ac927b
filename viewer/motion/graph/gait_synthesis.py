"""Procedural walking and running: turns a footstep plan into controls for the rig.

assets/locomotion.toml gives the gait's parameters at each speed.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy

from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import from_ground
from viewer.motion.control_rig import CENTIMETRE, RigControls
from viewer.motion.graph.annotation import BALL_AHEAD
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import SIDES
from viewer.storage.folders import ASSETS

TABLES_FILE = ASSETS / "locomotion.toml"
GRAVITY = 9.81
SWING_CLEARANCE = 3.6  # centimetres for each radian that a foot turns in a step
GroundPose = tuple[complex, float]  # a ground position and a yaw


@dataclass(frozen=True)
class SupportKey:
    """A key of a footstep plan: a moment at which the weight is squarely on one foot, or at rest on both."""

    duration: float  # seconds since the key before
    ground_position: complex
    yaw: float
    speed: float = 0.0
    side: int = 0  # 1 on the left foot, -1 on the right, 0 on both
    stance: GroundPose | None = None  # the foot is where it would be for standing there; else it is under the hips

    @property
    def is_midstance(self) -> bool:
        return bool(self.side) and self.stance is None


@cache
def locomotion_tables() -> dict[str, Any]:
    """The contents of assets/locomotion.toml."""
    return tomllib.loads(TABLES_FILE.read_text(encoding="utf-8"))


def gait_parameter(name: str, speed: float | np.ndarray) -> Any:
    """One of the gait's parameters, interpolated to `speed` in metres a second."""
    return np.interp(speed, locomotion_tables()["gait"]["speed"], locomotion_tables()["gait"][name])


def gait_controls(keys: list[SupportKey]) -> RigControls:
    """The rig's controls at the graph's rate, from the first of `keys` to the last."""
    key_times = np.cumsum([0, *(round(key.duration * FPS) for key in keys[1:])]) / FPS
    times = np.arange(round(key_times[-1] * FPS) + 1) / FPS
    step = np.minimum(np.searchsorted(key_times, times, "right") - 1, len(key_times) - 2)
    fraction = (times - key_times[step]) / np.diff(key_times)[step]
    speeds, sides = np.array([key.speed for key in keys]), np.array([key.side for key in keys])

    def ease(values: np.ndarray) -> np.ndarray:
        return values[step] + np.diff(values)[step] * smoothstep(fraction)

    def parameter(name: str) -> np.ndarray:
        return ease(gait_parameter(name, speeds))

    path, yaw = _root_curves(keys, key_times)
    facing, turning = np.exp(1j * yaw(times)), gaussian_smooth(np.degrees(yaw(times, 1)), 1.2)
    tilt = gaussian_smooth(path(times, 2) / facing, 2.2) / GRAVITY  # the lean that would balance the acceleration
    bend = np.degrees(0.3 * tilt.real) + parameter("lean")
    bank = np.degrees(0.35 * tilt.imag)

    weight = ease(sides)  # 1 over the left foot
    arch = np.sin(np.pi * fraction) * ease(np.abs(sides))
    lead = np.where(sides[step], -sides[step], sides[step + 1]) * arch  # 1 with the left leg in front
    height = parameter("height") + parameter("rise") * np.sin(np.pi * fraction) ** 2
    ground_position = path(times) / CENTIMETRE + 1j * facing * weight * parameter("sway")
    glance = turning * parameter("glance")
    hip_turn, chest_turn = parameter("hip_turn"), parameter("chest_turn")
    chest_bend = bend + 0.3 * height - 0.3 * parameter("height")
    trunk = {  # each part's bend, turn and lean
        "pelvis": [0.6 * bend, -lead * hip_turn, 0.6 * bank - weight * parameter("hip_drop")],
        "chest": [chest_bend, 0.4 * glance + lead * chest_turn, bank + weight * parameter("chest_sway")],
        "head": [0.35 * bend + parameter("nod"), glance + 0.15 * lead * chest_turn, 0.4 * bank],
    }
    controls = {"turn": np.degrees(yaw(times))[:, None], "hips": from_ground(ground_position, height)}
    controls |= {part: np.column_stack(angles) for part, angles in trunk.items()}
    for side, sign in SIDES.items():
        swing = -sign * lead
        arm = np.tile(np.array(locomotion_tables()["standing"]["arm"], float), (len(times), 1))
        arm[:, 0] += parameter("arm_out") - 0.12 * swing * parameter("arm_swing")
        arm[:, 1] += parameter("arm_forward") + swing * parameter("arm_swing")
        arm[:, 2] -= parameter("arm_in") * (1 + 0.4 * swing)
        arm[:, 3] += parameter("elbow") + swing * (1 + 0.45 * swing) * parameter("elbow_swing")
        arm[:, 6] += parameter("fist")
        ball, toes, heel = _foot_curves(keys, key_times, times, sign)
        controls[f"{side}_arm"], controls[f"{side}_foot"] = arm, ball * (sign, 1, 1)
        controls[f"{side}_ankle"] = np.column_stack([sign * np.degrees(toes - yaw(times)), heel])
    return controls


def _root_curves(keys: list[SupportKey], key_times: np.ndarray) -> tuple[Any, Any]:
    """Splines of the root's ground position and yaw. At midstance it goes straight, so that any step may follow."""
    ground_position = np.array([key.ground_position for key in keys], complex)
    yaw = np.array([key.yaw for key in keys], float)
    is_free = np.array([key.stance is not None for key in keys])
    passing = np.array([key.speed * gait_parameter("passing_pace", key.speed) for key in keys]) * np.exp(1j * yaw)
    curve = scipy.interpolate.CubicHermiteSpline
    return (
        curve(key_times, ground_position, np.where(is_free, np.gradient(ground_position, key_times), passing)),
        curve(key_times, yaw, is_free * np.gradient(yaw, key_times)),
    )


def _footprint(key: SupportKey, sign: int) -> GroundPose:
    """The ground position, in centimetres, and the yaw of the ball of one foot at a key."""
    if key.is_midstance:
        (ground_position, yaw), splay = (key.ground_position, key.yaw), gait_parameter("splay", key.speed)
        outward, forward = gait_parameter("width", key.speed), BALL_AHEAD / CENTIMETRE
    else:
        ground_position, yaw = key.stance or (key.ground_position, key.yaw)
        (outward, _, forward), (splay, _) = (locomotion_tables()["standing"][part] for part in ("foot", "ankle"))
    ball = ground_position / CENTIMETRE + (forward + 1j * sign * outward) * np.exp(1j * yaw)
    return ball, yaw + sign * np.radians(splay)


def _foot_curves(keys: list[SupportKey], key_times: np.ndarray, times: np.ndarray, sign: int) -> tuple[np.ndarray, ...]:
    """One foot's ball (frames, 3) in centimetres, the yaw of its toes, and the degrees by which its heel is up."""
    footprints = {index: _footprint(key, sign) for index, key in enumerate(keys) if key.side != -sign}
    first, last = footprints[min(footprints)], footprints[max(footprints)]
    track: list[tuple[float, complex, complex]] = [(-1, first[0], 0)]  # time, ground position and velocity
    toes, heights, heels = [(-1.0, first[1])], [(-1.0, 0.0)], [(-1.0, 0.0)]
    for index in (index for index in range(1, len(keys) - 1) if index not in footprints):
        before, key, after = keys[index - 1 : index + 2]
        (lift_position, lift_yaw), (land_position, land_yaw) = footprints[index - 1], footprints[index + 1]
        start, middle, end = key_times[index - 1 : index + 2]
        pushing, landing = (before.speed + key.speed) / 2, (key.speed + after.speed) / 2
        lift = start + (middle - start) * gait_parameter("lift", pushing)
        land = middle + (end - middle) * gait_parameter("land", landing)
        track.append((lift, lift_position, 0))
        toes.append((lift, lift_yaw))
        if key.is_midstance:
            facing = np.exp(1j * key.yaw)
            beside = gait_parameter("swing_ahead", key.speed) + 1j * sign * gait_parameter("swing_width", key.speed)
            speed = key.speed * gait_parameter("swing_pace", key.speed)
            track.append((middle, key.ground_position / CENTIMETRE + beside * facing, speed / CENTIMETRE * facing))
            toes.append((middle, key.yaw + sign * np.radians(gait_parameter("splay", key.speed))))
        else:  # the more it turns, the wider it swings round the other foot
            outward = 1j * sign * np.exp(0.5j * (lift_yaw + land_yaw)) * SWING_CLEARANCE * abs(land_yaw - lift_yaw)
            velocity = 1.5 * (land_position - lift_position) / (land - lift)
            track.append(((lift + land) / 2, (lift_position + land_position) / 2 + outward, velocity))
        track.append((land, land_position, 0))
        toes.append((land, land_yaw))
        heights += [
            (lift, 0),
            (lift + 0.45 * (middle - lift), gait_parameter("back_height", pushing)),
            (middle, gait_parameter("swing_height", key.speed)),
            (middle + 0.6 * (land - middle), gait_parameter("front_height", landing)),
            (land, 0),
        ]
        heels += [
            (start + (middle - start) * gait_parameter("heel_off", pushing), 0),
            (lift - 0.16 * (middle - start), 0.3 * gait_parameter("push", pushing)),
            (lift, gait_parameter("push", pushing)),
            (lift + 0.4 * (middle - lift), gait_parameter("back_heel", pushing)),
            (middle, gait_parameter("swing_heel", key.speed)),
            (land - 0.06 * (end - middle), -gait_parameter("strike", landing)),
            (land + (end - middle) * gait_parameter("roll", landing), 0),
        ]
    end_time = times[-1] + 1
    track.append((end_time, last[0], 0))
    ground_position = scipy.interpolate.CubicHermiteSpline(*map(np.array, zip(*track, strict=True)))(times)
    height, yaw, heel = (
        scipy.interpolate.PchipInterpolator(*zip(*curve, (end_time, curve[-1][1]), strict=True))(times)
        for curve in (heights, toes, heels)
    )
    return from_ground(ground_position, height), yaw, heel
