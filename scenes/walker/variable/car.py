"""Car on the hill, the paper's own problem: an engine too weak for the slope must bring the car to rest at the top.

A state's point is the car's x, in metres, and its velocity.
"""

import math

import numpy as np
import scipy

from scenes.walker.variable.solver import ActionOutcomes

THRUSTS = np.array([-4.0, 4.0])  # newtons, on 1 kg
GRAVITY = 9.81
DISCOUNT = 0.6  # a second
MIN_HOLD, MAX_HOLD = 0.01, 0.2  # seconds for which a thrust is held
HELD_CELLS = 2  # that the car crosses while a thrust is held
MAX_TIME_STEP = 0.05  # seconds, of the midpoint method
VALLEY = np.array([-0.5, 0.0])  # the state at rest at the bottom
CAR_STATES = 4500  # at which refining stops


class CarOnTheHill:
    """A `ControlProblem`. Leaving on the left earns -1, and on the right from 1 at rest to -1 at full speed."""

    key = ("car",)
    box = np.array([[-1.0, -4.0], [1.0, 4.0]])
    mode_count = 1
    is_continuous = True
    horizon = round(4 / MIN_HOLD)

    def test_states(self) -> tuple[np.ndarray, np.ndarray]:
        points = scipy.stats.qmc.scale(scipy.stats.qmc.Halton(2, scramble=False).random(513)[1:], *self.box)
        return np.zeros(len(points), int), points

    def outcomes(self, modes: np.ndarray, points: np.ndarray, spacings: np.ndarray | None = None) -> ActionOutcomes:
        states = np.arange(len(points)).repeat(len(THRUSTS))
        starts, thrusts, durations = points[states], np.tile(THRUSTS, len(points)), np.full(len(states), MIN_HOLD)
        if spacings is not None:
            crossing_times = HELD_CELLS * spacings[states] / (np.abs(car_dynamics(starts, thrusts)) + 1e-9)
            durations = np.clip(crossing_times.min(axis=1), MIN_HOLD, MAX_HOLD)
        ends, count = starts, math.ceil(durations.max() / MAX_TIME_STEP)
        step = durations[:, None] / count
        for _ in range(count):
            ends = ends + step * car_dynamics(ends + step / 2 * car_dynamics(ends, thrusts), thrusts)

        has_left, sides = np.abs(ends[:, 0]) > 1, np.sign(ends[:, 0])
        fractions = np.divide(sides - starts[:, 0], ends[:, 0] - starts[:, 0], np.ones(len(ends)), where=has_left)
        ends = np.clip(starts + fractions[:, None] * (ends - starts), *self.box)
        discounts, rewards = DISCOUNT ** (fractions * durations), np.where(sides > 0, 1 - np.abs(ends[:, 1]) / 2, -1)
        return ActionOutcomes(states, has_left * discounts * rewards, ~has_left * discounts, modes[states], ends)


def hill_height(x: np.ndarray) -> np.ndarray:
    """The height of the road at `x`, in metres. The valley is at -0.5, and the top at 1."""
    return np.where(x < 0, x * (x + 1), x / np.sqrt(1 + 5 * x**2))


def hill_slope(x: np.ndarray) -> np.ndarray:
    """The derivative of `hill_height`."""
    return np.where(x < 0, 2 * x + 1, (1 + 5 * x**2) ** -1.5)


def car_dynamics(points: np.ndarray, thrusts: np.ndarray) -> np.ndarray:
    """The time derivatives (count, 2) of states under `thrusts` (count,)."""
    slopes = hill_slope(points[:, 0])
    stretch = 1 + slopes**2
    return np.column_stack([points[:, 1], thrusts / np.sqrt(stretch) - GRAVITY * slopes / stretch])
