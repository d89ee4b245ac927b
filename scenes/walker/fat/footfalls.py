"""Which foot swings when. Clips blend only if the order is the same, and are aligned at these moments."""

from dataclasses import dataclass

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.math.ground import ground_steps
from viewer.motion.contacts import detect_contacts
from viewer.motion.graph.graph import FPS

MOVING = 0.15  # metres a second, of the ball of a foot
SHUFFLE, SHUFFLE_SHARE = 0.02, 0.06  # metres, plus a share of the longer foot's travel, that is no swing
TAIL = 0.01  # of a swing's travel, before which it has not lifted and after which it has landed
LEAST_GAP = 1.0  # frames between keys


@dataclass(frozen=True, eq=False)
class Footfalls:
    order: str  # of the swings, such as "RL"
    keys: np.ndarray  # rising frames: the first, each lift and landing, and the last


def footfalls_of(balls: np.ndarray, starts_moving: bool, ends_moving: bool) -> Footfalls:
    """`balls` (frames, 2, 3) are in the world. In a moving hub one foot is in the air."""
    travels, last = ground_steps(balls), len(balls) - 1
    is_moving = ~detect_contacts(balls[1:, :, 1], quat.length(np.diff(balls, axis=0)) * FPS, np.inf, MOVING)
    is_moving[1:-1] |= is_moving[:-2] & is_moving[2:]
    swings = []
    for side, letter in enumerate("LR"):
        for first, after in true_runs(is_moving[:, side]):
            travel = np.append(0, travels[first:after, side].cumsum())
            if travel[-1] > SHUFFLE + SHUFFLE_SHARE * travels.sum(axis=0).max():
                lift, landing = np.interp([TAIL, 1 - TAIL], travel / travel[-1], np.arange(first, after + 1))
                swings.append((lift, landing, letter))
    swings.sort()
    moments = np.sort([moment for swing in swings for moment in swing[:2]])
    keys = np.array([0, *moments[int(starts_moving) : len(moments) - ends_moving], last])
    room = min(LEAST_GAP, last / len(keys)) * np.arange(len(keys))
    keys = np.minimum(np.maximum.accumulate(keys - room), last - room[-1]) + room
    return Footfalls("".join(swing[2] for swing in swings), keys)
