"""The footfalls of every built-in turn, step, start, stop, walk and run. Mirroring gives the other side's."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from viewer.graph.graph import FPS
from viewer.graph.own.stride import Beat, manner

LEFT, RIGHT = 1, -1
REST = Beat(0.3, 0, 0)
HOME = (0j, 0.0)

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
STARTS: dict[float, tuple[float, ...]] = {
    0.6: (0, 25, 55, 90, 135, 180),
    0.95: (0, 20, 45, 90, 135, 180),
    1.25: (0, 25),
}
TURNS = (15, 32, 50, 70, 90, 112, 135, 157, 180)
STEPS = (0.15, 0.3, 0.5, 0.13j, 0.27j, -0.22)  # metres forward, or with j to the left


def routes() -> Iterator[list[Beat]]:
    """Each runs from one hub pose to another."""
    yield from (_turn(np.radians(degrees)) for degrees in TURNS)
    yield from map(_small_step, STEPS)
    for speed, angles in STARTS.items():
        yield from (_start(speed, np.radians(degrees)) for degrees in angles)
    for speed, (short, long) in STOPS.items():
        angles = (20, 45, 90) if speed < 1.5 else (20, 45)
        yield from (_stop(speed, short, angle) for angle in _both_ways(*angles))
        yield from (_stop(speed, long, angle) for angle in _both_ways(30))
    for speed, angles in CURVES.items():
        yield from (_stride(speed, speed, angle) for angle in _both_ways(*angles))
    for slow, fast in pairwise(CURVES):
        for angle in _both_ways(10, 22) if fast < 2 else _both_ways(10):
            yield from (_stride(slow, fast, angle), _stride(fast, slow, angle))
    for slow, fast in DASHES:
        yield from (_stride(slow, fast, 0), _stride(fast, slow, 0))


def onward(beat: Beat, steps: int) -> Beat:
    """`steps` later, or earlier if negative, for someone who carries straight on or stays at rest."""
    seconds = _step_seconds(beat.speed)
    spot = beat.spot + steps * seconds * beat.speed * np.exp(1j * beat.heading)
    return Beat(seconds, spot, beat.heading, beat.speed, beat.side * (-1) ** abs(steps))


def _both_ways(*degrees: float) -> np.ndarray:
    return np.radians([0, *degrees, *np.negative(degrees)])


def _step_seconds(speed: float) -> float:
    return round(manner("step_seconds", speed) * FPS) / FPS


def _passing(speed: float) -> Beat:
    return Beat(_step_seconds(speed), 0, 0, speed, LEFT)


def _stride(speed: float, then: float, angle: float) -> list[Beat]:
    pace = (speed + then) / 2
    length = _step_seconds(pace) * pace * (1 - 0.2 * angle**2 - 0.06 * max(then - speed, 0) ** 2)
    return [_passing(speed), Beat(_step_seconds(pace), length * np.exp(0.5j * angle), angle, then, RIGHT)]


def _small_step(travel: complex) -> list[Beat]:
    speed, seconds = 0.8 * abs(travel.real) * (travel.real > 0), 0.45 + 0.25 * abs(travel.real) + 0.5 * abs(travel.imag)
    return [
        REST,
        Beat(0.42, 0.14 * travel, 0, speed, RIGHT, HOME),
        Beat(seconds, 0.85 * travel, 0, speed, LEFT, (travel, 0)),
        Beat(0.45, travel, 0),
    ]


def _turn(angle: float) -> list[Beat]:
    """The left foot opens the way, and the right one follows it round."""
    shares = (1,) if angle < 1.3 else (0.66, 1) if angle < 2.1 else (0.48, 0.64, 1)
    stances = np.array([0, *shares]) * angle
    headings = np.convolve([0, *stances, angle], [0.22, 0.56, 0.22], "valid")
    beats = [
        Beat(0.46 if index else 0.38, 0, heading, 0, LEFT if index % 2 else RIGHT, (0j, stance))
        for index, (heading, stance) in enumerate(zip(headings, stances, strict=True))
    ]
    return [REST, *beats, Beat(0.42, 0, angle)]


def _start(speed: float, angle: float) -> list[Beat]:
    way, length = np.exp(1j * angle), 0.16 + 0.36 * speed
    if angle < 1.7:
        push = Beat(0.45, 0.16 * length * np.exp(0.7j * angle), 0.25 * angle, 0.5 * speed, RIGHT, HOME)
        return [REST, push, Beat(0.6, length * (1 - 0.08 * angle) * way, angle, speed, LEFT)]
    opened = (0.09 * np.exp(0.6j * angle), 0.47 * angle)
    beats = [
        REST,
        Beat(0.38, 0, 0.11 * angle, 0.1, RIGHT, HOME),
        Beat(0.46, opened[0], 0.43 * angle, 0.4 * speed, LEFT, opened),
    ]
    rounded = (opened[0] + 0.14 * np.exp(0.83j * angle), 0.71 * angle)
    beats.append(Beat(0.46, rounded[0], 0.75 * angle, 0.5 * speed, RIGHT, rounded))
    return [*beats, Beat(0.56, rounded[0] + 0.85 * length * way, angle, speed, LEFT)]


def _stop(speed: float, length: float, angle: float) -> list[Beat]:
    end, seconds = length * np.exp(0.3j * angle), 1.3 * length / speed
    seconds = float(np.clip(seconds, 0.5, 0.72))
    if abs(angle) < 1:
        return [
            _passing(speed),
            Beat(seconds, 0.89 * end, 0.8 * angle, 0.4 * speed, RIGHT, (end, angle)),
            Beat(0.5, end, angle),
        ]
    share = 0.4 if angle > 0 else 0.65  # a foot turns out more easily than in
    return [
        _passing(speed),
        Beat(seconds, 0.9 * end, 0.85 * share * angle, 0.5 * speed, RIGHT, (0.95 * end, share * angle)),
        Beat(0.46, 0.98 * end, 0.9 * angle, 0.05, LEFT, (end, angle)),
        Beat(0.42, end, angle),
    ]
