"""Reads a take: where it is plain standing, walking forwards or running, judged by the motion alone."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from viewer.graph.distance import JOINTS, REACH, clouds
from viewer.graph.graph import FPS
from viewer.graph.placing import root_path, spots
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, BONE, SIDES
from viewer.motion.legs import TOES
from viewer.motion.signals import runs, smoothed

BALL_AHEAD = 0.09  # metres from the hips to the ball of the foot that bears them, at the middle of its stance
RUNNING_SPEED = 2.1  # metres a second, which nobody walks at
SLOWEST_RUN = 1.5
TOP_SPEED = 4.1
LONGEST_FLIGHT = 0.27  # seconds; any longer is a leap
CROSSING = 0.25  # seconds for which both hands may be in front as swinging arms pass each other
_HANDS = [BONE[side + "Hand"] for side in SIDES]


@dataclass(frozen=True, eq=False)
class Study:
    """A take at the graph's rate. Each array has an entry for each frame."""

    clip: Clip
    clouds: np.ndarray
    speeds: np.ndarray  # of the hips over the floor
    turning: np.ndarray  # radians a second by which their path bends
    is_plain: np.ndarray  # standing, walking forwards or running, with nothing else going on
    is_running: np.ndarray
    is_still: np.ndarray  # on both feet
    is_standing: np.ndarray  # still, with the feet side by side
    is_passing: np.ndarray  # over the middle of the left foot, with the right one in the air


def studied(clip: Clip) -> Study:
    positions, (spot, heading) = clip.world_positions(), root_path(clip)
    around = (spots(positions) - spot[:, None]) * np.exp(-1j * heading[:, None])  # as the hips see each joint
    velocities = smoothed(np.gradient(spot), 1) * FPS
    speeds, balls = np.abs(velocities), positions[:, TOES]
    foot_steps = np.abs(np.diff(spots(balls), axis=0)) * FPS
    foot_speeds = np.minimum(np.r_[foot_steps[:1], foot_steps], np.r_[foot_steps, foot_steps[-1:]])
    is_down = (balls[..., 1] < BALL_HEIGHT + 0.05) & (foot_speeds < 0.7)
    is_flying = ~is_down.any(axis=1)
    is_running = (speeds > RUNNING_SPEED) | (_near(is_flying, 0.25) & (speeds > SLOWEST_RUN))

    drift = np.abs(np.angle(velocities * np.exp(-1j * heading)))
    is_odd = (
        _is_oddly_posed(positions, around, _near(is_running, 0.7))
        | _is_jumping(is_down, speeds)
        | ((speeds > 0.7) & (drift > np.radians(65)))
        | (speeds > TOP_SPEED)
    )
    is_plain = ~_near(is_odd, 0.3)

    apart = around[:, TOES[0]] - around[:, TOES[1]]
    is_together = (np.abs(apart.real) < 0.16) & (apart.imag > 0.1) & (apart.imag < 0.45)
    is_still = is_down.all(axis=1) & (foot_speeds.max(axis=1) < 0.1) & (speeds < 0.16)
    ahead = np.abs(around[:, TOES[0]].real - BALL_AHEAD)
    is_over = (ahead == scipy.ndimage.minimum_filter1d(ahead, 5)) & (ahead < 0.07)
    is_passing = is_over & is_down[:, 0] & ~is_down[:, 1] & (speeds > 0.45) & (drift < np.radians(25))
    turning = np.gradient(np.unwrap(np.angle(smoothed(velocities, 2)))) * FPS
    padded = np.pad(positions[:, JOINTS], [(REACH, REACH), (0, 0), (0, 0)], "edge")
    is_whole = np.pad(is_plain[REACH:-REACH], REACH)  # the clouds at the ends are made up
    is_still, is_passing = is_still & is_whole, is_passing & is_whole
    return Study(
        clip, clouds(padded), speeds, turning, is_whole, is_running, is_still, is_still & is_together, is_passing
    )


def plain_spans(clip: Clip) -> np.ndarray:
    """(count, 2) the first frame of each stretch that is long enough to use, and the frame after it."""
    spans = runs(studied(clip).is_plain)
    return spans[spans[:, 1] - spans[:, 0] > 0.4 * FPS] + (-REACH, REACH)


def _near(flags: np.ndarray, seconds: float) -> np.ndarray:
    return scipy.ndimage.maximum_filter1d(flags, 2 * round(seconds * FPS) + 1)


def _is_oddly_posed(positions: np.ndarray, around: np.ndarray, is_running: np.ndarray) -> np.ndarray:
    """Crouched, bent over, kicking, gesturing, or carrying something in both hands."""
    heights = positions[..., 1]
    trunk = positions[:, BONE["neck"]] - positions[:, 0]
    lean = np.degrees(np.arctan2(np.abs(spots(trunk)), trunk[:, 1]))
    hands = heights[:, _HANDS].max(axis=1) - heights[:, 0]
    before_chest = (around[:, _HANDS] - around[:, BONE["chest"], None]).real.min(axis=1)
    is_held_out = before_chest > np.where(is_running, 0.22, 0.17)
    return (
        (heights[:, 0] < np.where(is_running, 0.72, 0.85))
        | (heights[:, 0] > 1.08)
        | (lean > np.where(is_running, 32, 20))
        | (heights[:, TOES].max(axis=1) > np.where(is_running, 0.65, 0.25))
        | (hands > np.where(is_running, 0.5, 0.16))
        | (np.abs(around[:, _HANDS].imag).max(axis=1) > 0.5)
        | ~_near(~is_held_out, CROSSING / 2)
    )


def _is_jumping(is_down: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """In the air for any reason but a running stride, which is short, fast, and lands on the other foot."""
    is_jumping = np.zeros(len(speeds), bool)
    for (_, leaves), (lands, _) in pairwise(runs(is_down[:, 0] | is_down[:, 1]).tolist()):
        is_hop = (is_down[leaves - 1] & is_down[lands]).any()
        is_slow = speeds[leaves:lands].mean() < SLOWEST_RUN
        if lands - leaves > LONGEST_FLIGHT * FPS or (lands - leaves > 1 and (is_hop or is_slow)):
            is_jumping[max(leaves - 4, 0) : lands + 4] = True
    return is_jumping
