"""Stabilises one person's poses (frames, JOINTS): mends the pose estimator's errors, and removes the camera's motion.

`scales` (frames,) is the length of a metre in the image, and `camera_motion` is as in `Detections`.
"""

import numpy as np
import scipy

from scenes.dancer.footage.poses import (
    ANKLES,
    ARM_JOINTS,
    HEAD,
    HIPS,
    LEG_JOINTS,
    LIMB_ENDS,
    LIMB_STARTS,
    MISSING,
    REST_POSE,
    SHOULDERS,
    nan_mean,
    pose_scales,
)
from viewer.math.filters import gaussian_smooth, true_runs

MAX_DROPOUT = 0.3  # seconds; a longer one is not bridged
MIN_SPIKE = 0.3  # metres that a joint jumps out and back in two frames
SWAP_COST = 0.06  # metres of the average joint's motion that starting or ending a left-right swap must save
SWAP_HOLD_COST = 0.05  # metres for each second of a swap, so that the estimator is trusted in the long run

SCALE_WINDOW = 2.0  # seconds in which a dancer shows some bones at their full length
FLOOR_WINDOW = 1.5  # seconds in which a dancer comes down to the floor
ROLL_WINDOW = 5.0  # seconds over which a camera is level on average
PAN_WINDOW = 1.0  # seconds, for most of which the lower foot is in contact
MIN_TRACKED_FRACTION = 0.35  # of nearby frames, in which the background must be tracked for its motion to be used


def fill_camera_gaps(camera_motion: np.ndarray, fps: float) -> np.ndarray:
    """Interpolates gaps in the camera's motion. It is `MISSING` wherever too few nearby frames were tracked."""
    is_reliable = gaussian_smooth(np.isfinite(camera_motion[:, 0]) * 1.0, PAN_WINDOW * fps / 2) > MIN_TRACKED_FRACTION
    return np.where(is_reliable[:, None], np.transpose([_fill_gaps(column) for column in camera_motion.T]), MISSING)


def log_zooms(camera_motion: np.ndarray) -> np.ndarray:
    """(frames,) the logarithm of the camera's accumulated zoom."""
    return np.cumsum(_zoom_and_roll(camera_motion).real)


def estimate_scales(poses: np.ndarray, camera_motion: np.ndarray, fps: float) -> np.ndarray:
    """Smooth `scales`. They follow a zoom at once if the background shows it, and otherwise slowly, by bone lengths."""
    zooms = log_zooms(camera_motion)
    return np.exp(zooms + _smooth_percentile(_fill_gaps(np.log(pose_scales(poses)) - zooms), 65, SCALE_WINDOW * fps))


def undo_side_swaps(poses: np.ndarray, scales: np.ndarray, fps: float) -> np.ndarray:
    """Exchanges left and right, for the arms and for the legs, wherever that makes the motion clearly smoother."""
    poses = poses.copy()
    for joints in (ARM_JOINTS, LEG_JOINTS):
        frames = np.flatnonzero(np.isfinite(poses[:, joints]).all(axis=2).any(axis=1))
        left, right = (poses[frames[:, None], side] for side in joints.T)
        half_spans = (left - right) / (2 * scales[frames, None])
        direct, crossed = (nan_mean(np.abs(half_spans[1:] - sign * half_spans[:-1])) for sign in (1, -1))
        savings = np.nan_to_num(direct - crossed) * (np.diff(frames) <= MAX_DROPOUT * fps)
        is_swapped = _two_state_viterbi(SWAP_COST - savings, SWAP_HOLD_COST / fps)[: len(frames)]
        is_jump = np.concatenate([[True], savings > SWAP_COST, [True]])
        for first, end in true_runs(is_swapped):  # a long swap that starts or ends gradually has no known extent
            is_swapped[first:end] = end - first <= MAX_DROPOUT * fps or (is_jump[first] and is_jump[end])
        swapped = frames[is_swapped, None]
        poses[swapped, joints.ravel()] = poses[swapped, joints[:, ::-1].ravel()]
    return poses


def _two_state_viterbi(switch_costs: np.ndarray, hold_cost: float) -> np.ndarray:
    """The cheapest (steps + 1,) flags, given the cost of switching at each step and that of each flag that is True."""
    off, on, previous_states = 0.0, hold_cost, []
    for switch in switch_costs.tolist():
        previous_states.append((on + switch < off, on <= off + switch))
        off, on = min(off, on + switch), min(on, off + switch) + hold_cost
    states = [on < off]
    for previous in reversed(previous_states):
        states.append(previous[int(states[-1])])
    return np.array(states[::-1])


def remove_spikes(poses: np.ndarray, scales: np.ndarray, fps: float) -> np.ndarray:
    """Marks as `MISSING` each keypoint that jumps away for a single frame."""
    before, current, after = poses[:-2], poses[1:-1], poses[2:]
    jumps = np.minimum(np.abs(current - before), np.abs(current - after))
    is_spike = (jumps > MIN_SPIKE * max(1, 30 / fps) * scales[1:-1, None]) & (jumps > 2 * np.abs(after - before))
    return np.concatenate([poses[:1], np.where(is_spike, MISSING, current), poses[len(current) + 1 :]])


def fill_missing_joints(poses: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Fills in every missing keypoint, by interpolating its offset from its parent joint or from the trunk's centre."""
    filled, trunk = np.zeros_like(poses), [*HIPS, *SHOULDERS]
    centre = poses[:, trunk].mean(axis=1)
    for joint in trunk:  # where only part of the trunk is seen, that part locates its centre
        centre = np.where(np.isnan(centre), poses[:, joint] - _fill_gaps(poses[:, joint] - centre), centre)
    centre = _fill_gaps(centre)

    def attach(joint: int, parent: np.ndarray, rest_offset: complex) -> None:
        offsets = (poses[:, joint] - parent) / scales
        filled[:, joint] = parent + scales * (_fill_gaps(offsets) if np.isfinite(offsets).any() else rest_offset)

    for joint in (HEAD, *trunk):
        attach(joint, centre, REST_POSE[joint] - REST_POSE[trunk].mean())
    for start, end in zip(LIMB_STARTS, LIMB_ENDS, strict=True):  # a limb never seen hangs straight down
        attach(end, filled[:, start], -1j * abs(REST_POSE[end] - REST_POSE[start]))
    return filled


def remove_camera_motion(poses: np.ndarray, scales: np.ndarray, camera_motion: np.ndarray, fps: float) -> np.ndarray:
    """Converts complete poses to metres as a fixed, level camera would see them, about x = 0 on a floor at y = 0."""
    roll = np.cumsum(_zoom_and_roll(camera_motion).imag)
    to_metres = np.exp(-1j * (roll - gaussian_smooth(roll, ROLL_WINDOW * fps))) / scales
    hips = poses[:, HIPS].mean(axis=1)
    local_poses = (poses - hips[:, None]) * to_metres[:, None]
    is_known = np.isfinite(camera_motion[1:, 0])
    previous_hips = np.where(is_known, camera_motion[1:, 0] * hips[:-1] + camera_motion[1:, 1], hips[:-1])
    hip_steps = (hips[1:] - previous_hips) * to_metres[1:]
    hip_steps -= np.where(is_known, 0, _pan_from_feet(local_poses, hip_steps, fps))
    world_poses = local_poses + np.cumsum([0, *hip_steps])[:, None]
    ankle_heights = np.where(np.isin(np.arange(len(REST_POSE)), ANKLES), REST_POSE.imag, 0)
    floor = _smooth_percentile((world_poses.imag - ankle_heights).min(axis=1), 30, FLOOR_WINDOW * fps)
    return world_poses - world_poses[:, HIPS].real.mean() - 1j * floor[:, None]


def _zoom_and_roll(camera_motion: np.ndarray) -> np.ndarray:
    """(frames,) the logarithm of each frame's zoom, plus i times its roll; 0 where they are unknown."""
    return np.log(np.where(np.isfinite(camera_motion[:, 0]), camera_motion[:, 0], 1))


def _pan_from_feet(local_poses: np.ndarray, hip_steps: np.ndarray, fps: float) -> np.ndarray:
    """(frames - 1,) metres that the supporting foot seems to slide, which reveals a pan that no background shows."""
    feet = local_poses[:, ANKLES]
    foot_steps = hip_steps[:, None] + np.diff(feet, axis=0)
    # The lower foot supports; of two at one height, the slower.
    supporting = np.argmin((feet.imag[1:] + feet.imag[:-1]) / 2 + 0.05 * fps * np.abs(foot_steps), axis=1)
    slides, window = foot_steps[np.arange(len(foot_steps)), supporting], PAN_WINDOW * fps
    return _smooth_percentile(slides.real, 50, window) + 1j * _smooth_percentile(slides.imag, 50, window)


def _smooth_percentile(values: np.ndarray, percentile: float, window_frames: float) -> np.ndarray:
    """A running percentile, blurred."""
    width = 2 * round(window_frames / 2) + 1
    padded = np.pad(values, width, "reflect") if len(values) else values
    return gaussian_smooth(scipy.ndimage.percentile_filter(padded, percentile, width), window_frames / 5)[width:-width]


def _fill_gaps(values: np.ndarray) -> np.ndarray:
    """Interpolates (frames,) values linearly across NaNs. Gives zeros if all are NaN."""
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else np.zeros_like(values)
