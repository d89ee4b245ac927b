"""Annotates a take from its motion alone: where it is plain standing, walking forwards or running."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import scipy

from viewer.math.filters import gaussian_smooth, true_runs
from viewer.math.ground import ground_steps, to_ground
from viewer.motion.clip import Clip
from viewer.motion.contacts import detect_contacts
from viewer.motion.graph.distance import CLOUD_JOINTS, HALF_WINDOW, point_clouds
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import BALL_HEIGHT, BONE, SIDES, TOES
from viewer.motion.root_motion import root_trajectory

BALL_AHEAD = 0.09  # metres from the hips to the ball of the stance foot, at midstance
MAX_WALK_SPEED, MIN_RUN_SPEED, MAX_SPEED = 2.1, 1.5, 4.1  # metres a second
MAX_FLIGHT = 0.27  # seconds; any longer is a leap
ARM_CROSSING = 0.25  # seconds for which both hands may be in front, as swinging arms pass each other
_HANDS = [BONE[side + "Hand"] for side in SIDES]


@dataclass(frozen=True, eq=False)
class AnnotatedTake:
    """A humanoid take at the graph's rate, with its foot contacts. Each array has an entry for each frame."""

    clip: Clip
    clouds: np.ndarray  # from `point_clouds`
    speeds: np.ndarray  # of the root
    turn_rates: np.ndarray  # radians a second by which its path bends
    is_locomotion: np.ndarray  # standing, walking forwards or running, with nothing else going on
    is_running: np.ndarray
    is_still: np.ndarray  # at rest on both feet
    is_standing: np.ndarray  # still, with the feet side by side
    is_left_midstance: np.ndarray  # over the middle of the left foot, with the right one in the air


def annotate_take(clip: Clip) -> AnnotatedTake:
    world_positions, (path, yaws) = clip.world_positions(), root_trajectory(clip)
    root_ground = (to_ground(world_positions) - path[:, None]) * np.exp(-1j * yaws[:, None])  # joints in root space
    velocities = gaussian_smooth(np.gradient(path), 1) * FPS
    speeds, balls = np.abs(velocities), world_positions[:, TOES]
    steps = ground_steps(balls) * FPS
    foot_speeds = np.minimum(np.r_[steps[:1], steps], np.r_[steps, steps[-1:]])
    contacts = detect_contacts(balls[..., 1], foot_speeds, BALL_HEIGHT + 0.05, 0.7)
    is_near_flight = _dilate(~contacts[:, 0] & ~contacts[:, 1], 0.25)
    is_running = (speeds > MAX_WALK_SPEED) | (is_near_flight & (speeds > MIN_RUN_SPEED))

    sideslip = np.abs(np.angle(velocities * np.exp(-1j * yaws)))
    is_other_motion = (
        _is_unusual_pose(world_positions, root_ground, _dilate(is_running, 0.7))
        | _is_jumping(contacts, speeds)
        | ((speeds > 0.7) & (sideslip > np.radians(65)))
        | (speeds > MAX_SPEED)
    )
    # The clouds of the first and last frames are padded, so those frames are not used.
    is_locomotion = np.pad(~_dilate(is_other_motion, 0.3)[HALF_WINDOW:-HALF_WINDOW], HALF_WINDOW)

    stance = root_ground[:, TOES[0]] - root_ground[:, TOES[1]]
    is_side_by_side = (np.abs(stance.real) < 0.16) & (stance.imag > 0.1) & (stance.imag < 0.45)
    is_still = is_locomotion & contacts.all(axis=1) & (foot_speeds.max(axis=1) < 0.1) & (speeds < 0.16)
    from_midstance = np.abs(root_ground[:, TOES[0]].real - BALL_AHEAD)
    is_midstance = (from_midstance == scipy.ndimage.minimum_filter1d(from_midstance, 5)) & (from_midstance < 0.07)
    is_midstance &= is_locomotion & contacts[:, 0] & ~contacts[:, 1] & (speeds > 0.45) & (sideslip < np.radians(25))
    turn_rates = np.gradient(np.unwrap(np.angle(gaussian_smooth(velocities, 2)))) * FPS
    padded = np.pad(world_positions[:, CLOUD_JOINTS], [(HALF_WINDOW, HALF_WINDOW), (0, 0), (0, 0)], "edge")
    flags = is_locomotion, is_running, is_still, is_still & is_side_by_side, is_midstance
    return AnnotatedTake(replace(clip, contacts=contacts), point_clouds(padded), speeds, turn_rates, *flags)


def locomotion_spans(clip: Clip) -> np.ndarray:
    """The stretches of locomotion that are long enough to use, as rows of a first frame and an end frame."""
    spans = true_runs(annotate_take(clip).is_locomotion)
    return spans[spans[:, 1] - spans[:, 0] > 0.4 * FPS] + (-HALF_WINDOW, HALF_WINDOW)


def _dilate(flags: np.ndarray, seconds: float) -> np.ndarray:
    return scipy.ndimage.maximum_filter1d(flags, 2 * round(seconds * FPS) + 1)


def _is_unusual_pose(world_positions: np.ndarray, root_ground: np.ndarray, is_running: np.ndarray) -> np.ndarray:
    """Whether each frame is crouched, bent over, kicking, gesturing, or carrying something in both hands."""
    heights = world_positions[..., 1]
    trunk = world_positions[:, BONE["neck"]] - world_positions[:, 0]
    lean = np.degrees(np.arctan2(np.abs(to_ground(trunk)), trunk[:, 1]))
    hand_height = heights[:, _HANDS].max(axis=1) - heights[:, 0]
    hands_ahead = (root_ground[:, _HANDS] - root_ground[:, BONE["chest"], None]).real.min(axis=1)
    is_held_out = hands_ahead > np.where(is_running, 0.22, 0.17)
    return (
        (heights[:, 0] < np.where(is_running, 0.72, 0.85))
        | (heights[:, 0] > 1.08)
        | (lean > np.where(is_running, 32, 20))
        | (heights[:, TOES].max(axis=1) > np.where(is_running, 0.65, 0.25))
        | (hand_height > np.where(is_running, 0.5, 0.16))
        | (np.abs(root_ground[:, _HANDS].imag).max(axis=1) > 0.5)
        | ~_dilate(~is_held_out, ARM_CROSSING / 2)
    )


def _is_jumping(contacts: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    """Whether each frame is in or near a flight other than a run's, which is short, fast and changes feet."""
    is_jumping = np.zeros(len(speeds), bool)
    for (_, lift), (landing, _) in pairwise(true_runs(contacts[:, 0] | contacts[:, 1]).tolist()):
        is_hop = (contacts[lift - 1] & contacts[landing]).any()
        is_slow = speeds[lift:landing].mean() < MIN_RUN_SPEED
        if landing - lift > MAX_FLIGHT * FPS or (landing - lift > 1 and (is_hop or is_slow)):
            is_jumping[max(lift - 4, 0) : landing + 4] = True
    return is_jumping
