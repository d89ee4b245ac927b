"""Finds the strides in a take, and judges whether each is one of a walk."""

from dataclasses import dataclass

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import from_ground, to_ground
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, FEET, TOES, humanoid_clip
from viewer.motion.root_motion import root_trajectory

FPS = 60.0
STEP_SECONDS, SPEEDS = (0.33, 1.2), (0.3, 2.3)  # of anything that counts as walking
LEAST_SWING, HIGHEST_BALL = 0.12, 0.05  # metres that an ankle comes forward, and over the floor for a foot that is down
MOST_VEER = 0.9  # radians, that the hips may turn in a stride or face away from its line
MOST_CHANGE = 0.7  # of its speed, from a stride's start to its end
LONGEST_LOOP, SEAM = 3.0, 0.06  # seconds; and the mean metres between the joints at a loop's two ends
SLOWEST_BELT = 0.25  # metres a second


@dataclass(frozen=True, eq=False)
class Stride:
    clip: Clip
    landings: np.ndarray  # (3,) seconds
    side: int  # that lands first; 0 is the left
    travel: complex
    floor: float  # its height, in metres
    unsteadiness: float  # from 0 to 1, for a stride with no fault
    fault: str  # why it cannot be tracked, if it cannot

    @property
    def seconds(self) -> float:
        return float(self.landings[2] - self.landings[0])

    @property
    def speed(self) -> float:
        return abs(self.travel) / self.seconds


def strides_in(clip: Clip) -> list[Stride]:
    """One for every three footfalls in a row, of a humanoid. A heel lands when it is furthest ahead of the hips."""
    clip = _off_the_treadmill(_repeated(clip.resampled(np.arange(0, clip.duration + 1e-6, 1 / FPS), FPS)))
    positions, (spot, heading) = clip.world_positions(), root_trajectory(clip)
    heading, speed = (
        gaussian_smooth(heading, FPS / 5),
        np.abs(gaussian_smooth(np.diff(spot, append=spot[-1]), FPS / 8)) * FPS,
    )
    ahead = ((to_ground(positions[:, FEET]) - spot[:, None]) * np.exp(-1j * heading[:, None])).real
    footfalls = sorted((frame, side) for side in range(2) for frame in _peaks(gaussian_smooth(ahead[:, side], 1.2)))
    strides = []
    for index in range(len(footfalls) - 2):
        frames, sides = np.transpose(footfalls[index : index + 3])
        (first, middle, last), side, steps = frames, int(sides[0]), np.diff(frames) / FPS
        travel, balls = complex(spot[last] - spot[first]), positions[:, TOES, 1] - BALL_HEIGHT
        bearing = np.r_[
            balls[(2 * first + middle) // 3 : middle, side], balls[(2 * middle + last) // 3 : last, 1 - side]
        ]
        if not len(bearing):
            continue
        pace, floor = abs(travel) / steps.sum(), float(np.median(bearing))
        askew = abs(np.angle(travel * np.exp(-1j * heading[first:last].mean()))) / MOST_VEER
        turn, change = abs(heading[last] - heading[first]) / MOST_VEER, abs(speed[last] - speed[first]) / MOST_CHANGE
        faults = {
            "the feet do not take turns": not np.diff(sides).all(),
            "the foot that should bear it is off the floor, as in a run": bearing.max() > floor + HIGHEST_BALL,
            "it hardly moves": pace < SPEEDS[0],
            "it is too fast for a walk": pace > SPEEDS[1] or steps.min() < STEP_SECONDS[0],
            "it pauses between steps": steps.max() > STEP_SECONDS[1],
            "it goes backwards or sideways": askew >= 1,
            "it turns sharply": turn >= 1,
            "it starts or stops": change >= pace,
        }
        fault = next((name for name, holds in faults.items() if holds), "")
        strides.append(Stride(clip, frames / FPS, side, travel, floor, max(askew, turn, change / (pace or 1)), fault))
    return strides


def _peaks(ahead: np.ndarray) -> np.ndarray:
    """Frames at which an ankle ends a swing forward."""
    frames, found = scipy.signal.find_peaks(ahead, distance=round(FPS * STEP_SECONDS[0]), prominence=0.02)
    return frames[(ahead[frames] - ahead[found["left_bases"]] > LEAST_SWING) & (ahead[frames] > 0)]


def _repeated(clip: Clip) -> Clip:
    """Three times over, if it is a short loop, as a game's walk is."""
    first, last = clip.frames(slice(None, None, max(len(clip) - 1, 1))).world_positions()[[0, -1]][:, BODY_BONES]
    travel = (last[0] - first[0]) * (1, 0, 1)
    if not 2 * STEP_SECONDS[0] < clip.duration < LONGEST_LOOP or quat.length(last - travel - first).mean() > SEAM:
        return clip
    hips = np.concatenate([clip.translations[:-1, 0] + lap * travel for lap in range(3)])
    return humanoid_clip(FPS, np.tile(clip.rotations[:-1], (3, 1, 1)), hips)


def _off_the_treadmill(clip: Clip) -> Clip:
    """If the lower foot slides all the while, it is the body that should move."""
    balls = clip.world_positions()[:, TOES]
    slides = (np.diff(to_ground(balls), axis=0, append=to_ground(balls[-1:])) * FPS)[
        range(len(clip)), balls[..., 1].argmin(1)
    ]
    belt = complex(np.median(slides.real), np.median(slides.imag))
    if abs(belt) < SLOWEST_BELT:
        return clip
    return humanoid_clip(
        FPS, clip.rotations, clip.translations[:, 0] - from_ground(belt * np.arange(len(clip)) / FPS, 0.0)
    )
