"""Turns a list of footfalls into the rig's controls. assets/locomotion.toml gives the manner at each speed."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy

from viewer.graph.gaits import BALL_AHEAD
from viewer.graph.graph import FPS
from viewer.graph.placing import raised
from viewer.motion.humanoid import SIDES
from viewer.motion.posing import CENTIMETRE, Controls
from viewer.motion.signals import eased, smoothed
from viewer.storage.folders import ASSETS

FILE = ASSETS / "locomotion.toml"
GRAVITY = 9.81
BERTH = 3.6  # centimetres for each radian that a foot turns in a step
Place = tuple[complex, float]  # a spot on the floor, and a heading


@dataclass(frozen=True)
class Beat:
    """A moment at which the weight is squarely on one foot, or at rest on both."""

    seconds: float  # since the one before
    spot: complex
    heading: float
    speed: float = 0.0
    side: int = 0  # 1 on the left foot, -1 on the right, 0 on both
    stance: Place | None = None  # the foot is where it would be for standing there; otherwise, it is under the hips

    @property
    def is_passing(self) -> bool:
        return bool(self.side) and self.stance is None


@cache
def tables() -> dict[str, Any]:
    return tomllib.loads(FILE.read_text(encoding="utf-8"))


def manner(name: str, speed: float | np.ndarray) -> Any:
    return np.interp(speed, tables()["gait"]["speed"], tables()["gait"][name])


def stride_controls(beats: list[Beat]) -> Controls:
    """A frame for every 1 / `FPS` seconds from the first beat to the last."""
    keys = np.cumsum([0, *(round(beat.seconds * FPS) for beat in beats[1:])]) / FPS
    times = np.arange(round(keys[-1] * FPS) + 1) / FPS
    step = np.minimum(np.searchsorted(keys, times, "right") - 1, len(keys) - 2)
    share = (times - keys[step]) / np.diff(keys)[step]
    speeds, sides = np.array([beat.speed for beat in beats]), np.array([beat.side for beat in beats])

    def between(values: np.ndarray) -> np.ndarray:
        return values[step] + np.diff(values)[step] * eased(share)

    def amount(name: str) -> np.ndarray:
        return between(manner(name, speeds))

    path, heading = _path(beats, keys)
    facing, turning = np.exp(1j * heading(times)), smoothed(np.degrees(heading(times, 1)), 1.2)
    pull = smoothed(path(times, 2) / facing, 2.2) / GRAVITY  # the lean that would balance the path's acceleration
    bend = np.degrees(0.3 * pull.real) + amount("lean")
    bank = np.degrees(0.35 * pull.imag)

    weight = between(sides)  # 1 over the left foot
    arch = np.sin(np.pi * share) * between(np.abs(sides))
    lead = np.where(sides[step], -sides[step], sides[step + 1]) * arch  # 1 with the left leg in front
    height = amount("height") + amount("rise") * np.sin(np.pi * share) ** 2
    spot = path(times) / CENTIMETRE + 1j * facing * weight * amount("sway")
    glance = turning * amount("glance")
    controls = {
        "turn": np.degrees(heading(times))[:, None],
        "hips": raised(spot, height),
        "pelvis": np.column_stack([0.6 * bend, -lead * amount("hip_turn"), 0.6 * bank - weight * amount("hip_drop")]),
        "chest": np.column_stack(
            [
                bend + 0.3 * height - 0.3 * amount("height"),
                0.4 * glance + lead * amount("chest_turn"),
                bank + weight * amount("chest_sway"),
            ]
        ),
        "head": np.column_stack([0.35 * bend + amount("nod"), glance + 0.15 * lead * amount("chest_turn"), 0.4 * bank]),
    }
    for side, sign in SIDES.items():
        swing = -sign * lead
        arm = np.tile(np.array(tables()["standing"]["arm"], float), (len(times), 1))
        arm[:, 0] += amount("arm_out") - 0.12 * swing * amount("arm_swing")
        arm[:, 1] += amount("arm_forward") + swing * amount("arm_swing")
        arm[:, 2] -= amount("arm_in") * (1 + 0.4 * swing)
        arm[:, 3] += amount("elbow") + swing * (1 + 0.45 * swing) * amount("elbow_swing")
        arm[:, 6] += amount("fist")
        ball, toes, heel = _foot(beats, keys, times, sign)
        controls[f"{side}_arm"], controls[f"{side}_foot"] = arm, ball * (sign, 1, 1)
        controls[f"{side}_ankle"] = np.column_stack([sign * np.degrees(toes - heading(times)), heel])
    return controls


def _path(beats: list[Beat], keys: np.ndarray) -> tuple[Any, Any]:
    """Curves of the spot and the heading. Over a passing foot the body goes straight, so that any step may follow."""
    spot, heading = np.array([beat.spot for beat in beats], complex), np.array([beat.heading for beat in beats], float)
    is_free = np.array([beat.stance is not None for beat in beats])
    passing = np.array([beat.speed * manner("passing_pace", beat.speed) for beat in beats]) * np.exp(1j * heading)
    curve = scipy.interpolate.CubicHermiteSpline
    return (
        curve(keys, spot, np.where(is_free, np.gradient(spot, keys), passing)),
        curve(keys, heading, is_free * np.gradient(heading, keys)),
    )


def _footprint(beat: Beat, sign: int) -> Place:
    """Of the ball of the foot, in centimetres."""
    if beat.is_passing:
        (spot, heading), splay = (beat.spot, beat.heading), manner("splay", beat.speed)
        outward, forward = manner("width", beat.speed), BALL_AHEAD / CENTIMETRE
    else:
        spot, heading = beat.stance or (beat.spot, beat.heading)
        (outward, _, forward), (splay, _) = tables()["standing"]["foot"], tables()["standing"]["ankle"]
    return spot / CENTIMETRE + (forward + 1j * sign * outward) * np.exp(1j * heading), heading + sign * np.radians(
        splay
    )


def _foot(beats: list[Beat], keys: np.ndarray, times: np.ndarray, sign: int) -> tuple[np.ndarray, ...]:
    """The ball of one foot (frames, 3), the heading of its toes, and the degrees by which its heel is up."""
    prints = {index: _footprint(beat, sign) for index, beat in enumerate(beats) if beat.side != -sign}
    first, last = prints[min(prints)], prints[max(prints)]
    track: list[tuple[float, complex, complex]] = [(-1, first[0], 0)]  # time, spot and velocity
    toes, heights, heels = [(-1.0, first[1])], [(-1.0, 0.0)], [(-1.0, 0.0)]
    for index in (index for index in range(1, len(beats) - 1) if index not in prints):
        before, beat, after = beats[index - 1 : index + 2]
        (here, was), (there, will) = prints[index - 1], prints[index + 1]
        start, middle, end = keys[index - 1 : index + 2]
        pushing, landing = (before.speed + beat.speed) / 2, (beat.speed + after.speed) / 2
        lift = start + (middle - start) * manner("lift", pushing)
        land = middle + (end - middle) * manner("land", landing)
        track.append((lift, here, 0))
        toes.append((lift, was))
        if beat.is_passing:
            facing = np.exp(1j * beat.heading)
            beside = manner("swing_ahead", beat.speed) + 1j * sign * manner("swing_width", beat.speed)
            pace = beat.speed * manner("swing_pace", beat.speed)
            track.append((middle, beat.spot / CENTIMETRE + beside * facing, pace / CENTIMETRE * facing))
            toes.append((middle, beat.heading + sign * np.radians(manner("splay", beat.speed))))
        else:  # the more it turns, the wider it swings round the other foot
            outward = 1j * sign * np.exp(0.5j * (was + will)) * BERTH * abs(will - was)
            track.append(((lift + land) / 2, (here + there) / 2 + outward, 1.5 * (there - here) / (land - lift)))
        track.append((land, there, 0))
        toes.append((land, will))
        heights += [
            (lift, 0),
            (lift + 0.45 * (middle - lift), manner("back_height", pushing)),
            (middle, manner("swing_height", beat.speed)),
            (middle + 0.6 * (land - middle), manner("front_height", landing)),
            (land, 0),
        ]
        heels += [
            (start + (middle - start) * manner("heel_off", pushing), 0),
            (lift - 0.16 * (middle - start), 0.3 * manner("push", pushing)),
            (lift, manner("push", pushing)),
            (lift + 0.4 * (middle - lift), manner("back_heel", pushing)),
            (middle, manner("swing_heel", beat.speed)),
            (land - 0.06 * (end - middle), -manner("strike", landing)),
            (land + (end - middle) * manner("roll", landing), 0),
        ]
    over = times[-1] + 1
    spot = scipy.interpolate.CubicHermiteSpline(*map(np.array, zip(*track, (over, last[0], 0), strict=True)))(times)
    height, heading, heel = (
        scipy.interpolate.PchipInterpolator(*zip(*curve, (over, curve[-1][1]), strict=True))(times)
        for curve in (heights, toes, heels)
    )
    return raised(spot, height), heading, heel
