"""The footstep plan of every built-in turn, step, start, stop, walk and run. Mirroring gives the other side's."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from viewer.motion.graph.gait_synthesis import SupportKey, gait_parameter
from viewer.motion.graph.graph import FPS

LEFT, RIGHT = 1, -1
REST = SupportKey(0.3, 0, 0)
START_POSE = (0j, 0.0)

CURVES: dict[float, tuple[float, ...]] = {  # metres a second, and the degrees that one step may turn at it
    0.6: (4, 10, 20, 35, 48, 62),
    0.95: (4, 10, 20, 35, 48),
    1.25: (4, 10, 20, 35),
    1.55: (4, 10, 20, 35),
    2.4: (4, 8, 12, 17, 23, 30, 38),
    3.4: (3.5, 7, 11, 15, 20, 25, 31),
}
DASHES = ((0.95, 2.4), (1.25, 2.4))  # changes of speed besides those between neighbours
STOPS = {0.6: (0.27, 0.45), 0.95: (0.4, 0.58), 1.25: (0.52, 0.7), 1.55: (0.64, 0.8)}  # short and long, in metres
STARTS = {0.6: (0, 25, 55, 90, 135, 180), 0.95: (0, 20, 45, 90, 135, 180), 1.25: (0, 25)}  # degrees turned, by speed
TURNS = (15, 32, 50, 70, 90, 112, 135, 157, 180)  # degrees
STEPS = (0.15, 0.3, 0.5, 0.13j, 0.27j, -0.22)  # metres forward, or with j to the left


def footstep_plans() -> Iterator[list[SupportKey]]:
    """Every plan. Each runs from one hub pose to another."""
    yield from (_turn(np.radians(degrees)) for degrees in TURNS)
    yield from map(_small_step, STEPS)
    yield from (_start(speed, np.radians(degrees)) for speed, turns in STARTS.items() for degrees in turns)
    for speed, (short, long) in STOPS.items():
        angles = (20, 45, 90) if speed < 1.5 else (20, 45)
        yield from (_stop(speed, short, angle) for angle in _turns_both_ways(*angles))
        yield from (_stop(speed, long, angle) for angle in _turns_both_ways(30))
    for speed, turns in CURVES.items():
        yield from (_stride(speed, speed, angle) for angle in _turns_both_ways(*turns))
    for slow, fast in pairwise(CURVES):
        for angle in _turns_both_ways(10, 22) if fast < 2 else _turns_both_ways(10):
            yield from (_stride(slow, fast, angle), _stride(fast, slow, angle))
    for slow, fast in DASHES:
        yield from (_stride(slow, fast, 0), _stride(fast, slow, 0))


def extrapolate_key(key: SupportKey, steps: int) -> SupportKey:
    """The key `steps` later, or earlier if negative, for someone who carries straight on or stays at rest."""
    duration = _step_duration(key.speed)
    ground_position = key.ground_position + steps * duration * key.speed * np.exp(1j * key.yaw)
    return SupportKey(duration, ground_position, key.yaw, key.speed, key.side * (-1) ** abs(steps))


def _turns_both_ways(*degrees: float) -> np.ndarray:
    return np.radians([0, *degrees, *np.negative(degrees)])


def _step_duration(speed: float) -> float:
    return round(gait_parameter("step_seconds", speed) * FPS) / FPS


def _midstance(speed: float) -> SupportKey:
    return SupportKey(_step_duration(speed), 0, 0, speed, LEFT)


def _stride(speed: float, end_speed: float, angle: float) -> list[SupportKey]:
    """One step from midstance to midstance, which changes speed and turns `angle` to the left."""
    mean_speed = (speed + end_speed) / 2
    duration = _step_duration(mean_speed)
    length = duration * mean_speed * (1 - 0.2 * angle**2 - 0.06 * max(end_speed - speed, 0) ** 2)
    return [_midstance(speed), SupportKey(duration, length * np.exp(0.5j * angle), angle, end_speed, RIGHT)]


def _small_step(travel: complex) -> list[SupportKey]:
    speed = 0.8 * abs(travel.real) * (travel.real > 0)
    duration = 0.45 + 0.25 * abs(travel.real) + 0.5 * abs(travel.imag)
    return [
        REST,
        SupportKey(0.42, 0.14 * travel, 0, speed, RIGHT, START_POSE),
        SupportKey(duration, 0.85 * travel, 0, speed, LEFT, (travel, 0)),
        SupportKey(0.45, travel, 0),
    ]


def _turn(angle: float) -> list[SupportKey]:
    """A turn on the spot by `angle` to the left. The left foot steps first, and the right one follows it round."""
    fractions = (1,) if angle < 1.3 else (0.66, 1) if angle < 2.1 else (0.48, 0.64, 1)
    stances = np.array([0, *fractions]) * angle
    yaws = np.convolve([0, *stances, angle], [0.22, 0.56, 0.22], "valid")
    keys = [
        SupportKey(0.46 if index else 0.38, 0, yaw, 0, LEFT if index % 2 else RIGHT, (0j, stance))
        for index, (yaw, stance) in enumerate(zip(yaws, stances, strict=True))
    ]
    return [REST, *keys, SupportKey(0.42, 0, angle)]


def _start(speed: float, angle: float) -> list[SupportKey]:
    direction, length = np.exp(1j * angle), 0.16 + 0.36 * speed
    if angle < 1.7:
        push = SupportKey(0.45, 0.16 * length * np.exp(0.7j * angle), 0.25 * angle, 0.5 * speed, RIGHT, START_POSE)
        return [REST, push, SupportKey(0.6, length * (1 - 0.08 * angle) * direction, angle, speed, LEFT)]
    opened = (0.09 * np.exp(0.6j * angle), 0.47 * angle)
    rounded = (opened[0] + 0.14 * np.exp(0.83j * angle), 0.71 * angle)
    return [
        REST,
        SupportKey(0.38, 0, 0.11 * angle, 0.1, RIGHT, START_POSE),
        SupportKey(0.46, opened[0], 0.43 * angle, 0.4 * speed, LEFT, opened),
        SupportKey(0.46, rounded[0], 0.75 * angle, 0.5 * speed, RIGHT, rounded),
        SupportKey(0.56, rounded[0] + 0.85 * length * direction, angle, speed, LEFT),
    ]


def _stop(speed: float, length: float, angle: float) -> list[SupportKey]:
    end, duration = length * np.exp(0.3j * angle), float(np.clip(1.3 * length / speed, 0.5, 0.72))
    if abs(angle) < 1:
        brake = SupportKey(duration, 0.89 * end, 0.8 * angle, 0.4 * speed, RIGHT, (end, angle))
        return [_midstance(speed), brake, SupportKey(0.5, end, angle)]
    fraction = 0.4 if angle > 0 else 0.65  # a foot turns out more easily than in
    return [
        _midstance(speed),
        SupportKey(duration, 0.9 * end, 0.85 * fraction * angle, 0.5 * speed, RIGHT, (0.95 * end, fraction * angle)),
        SupportKey(0.46, 0.98 * end, 0.9 * angle, 0.05, LEFT, (end, angle)),
        SupportKey(0.42, end, angle),
    ]
