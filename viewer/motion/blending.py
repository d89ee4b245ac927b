"""Blending of humanoid clips: weighted blends, cross-fades, inertialization and motion warping.

Blending the legs' rotations would make planted feet slide. So every routine here blends the feet apart from the body,
in the world, lets a foot take up an offset only while it swings, and ends with leg IK.
"""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep, true_runs
from viewer.math.ground import from_ground, to_ground
from viewer.motion.clip import Clip
from viewer.motion.humanoid import humanoid_clip
from viewer.motion.ik import FootPoses, solve_leg_ik
from viewer.motion.root_motion import apply_root_motion, root_track, root_trajectory, to_root_space, transform_root

MIN_STEP = 0.012  # metres that a foot must swing for it to count as a step in warping
MIN_INERTIALIZED_STEP = 0.02  # metres; a foot that swings less loses its offset with time, as the body does
BODY_DECAY_FRAMES, FOOT_DECAY_FRAMES = 9, 5  # in which a warp's offset of velocity dies away
_END_FRAMES = [0, 1, -2, -1]


def align_times(key_frames: np.ndarray, weights: ArrayLike, phases: np.ndarray, is_smooth: bool = False) -> np.ndarray:
    """Time-warps clips so that their key events, such as footfalls, coincide (Rose, Cohen and Bodenheimer 1998).

    `key_frames` (clips, keys) run from each clip's first frame to its last. The blend's own keys are their weighted
    mean. Returns the fractional frame (clips, phases) of each clip at each of the blend's `phases`, from 0 to 1. The
    warp is piecewise linear or, if it `is_smooth`, a monotone cubic.
    """
    blended_keys = np.tensordot(np.asarray(weights), key_frames - key_frames[:, :1], 1)
    times = blended_keys[-1] * phases
    if is_smooth and len(key_frames) > 1:
        frames = scipy.interpolate.PchipInterpolator(blended_keys, key_frames, axis=1)(times)
        return np.clip(frames, key_frames[:, :1], key_frames[:, -1:])
    return np.array([np.interp(times, blended_keys, keys) for keys in key_frames])


def blend_clips(poses: Sequence[Clip], root_motions: np.ndarray, weights: ArrayLike) -> Clip:
    """The weighted blend of time-aligned clips. It starts at the origin, and the `weights` add up to 1.

    Each clip is given as its `poses` in root space and its row of `root_motions` (clips, frames, 3). The blend ends in
    exactly the blend of their last poses, so that another with the same weights can follow it.
    """

    def mean(values: np.ndarray) -> np.ndarray:
        return np.tensordot(np.asarray(weights), values, 1)

    def place(root_motion: np.ndarray, root_positions: np.ndarray) -> np.ndarray:
        return root_track(root_motion)[..., None] + to_ground(root_positions) * np.exp(1j * root_motion[..., 2:])

    fps, root_motion = poses[0].fps, mean(root_motions)
    rotations, hips = np.stack([clip.rotations for clip in poses]), np.stack([it.translations[:, 0] for it in poses])
    body = humanoid_clip(fps, quat.blend(rotations, weights), mean(hips))

    root_feet = FootPoses.of(humanoid_clip(fps, np.concatenate(rotations), np.concatenate(hips)))
    root_balls = root_feet.ball_positions.reshape(len(poses), -1, 2, 3)
    foot_rotations = quat.blend(root_feet.rotations.reshape(len(poses), -1, 2, 2, 4), weights)
    foot_rotations = quat.multiply(quat.about_axis(quat.Y, root_motion[:, 2, None, None]), foot_rotations)
    ground_balls, heights = mean(place(root_motions, root_balls)), mean(root_balls)[..., 1]

    # Clips that turn apart leave the blended feet some millimetres from where the blended last pose has them.
    end_errors = (place(root_motion, mean(root_balls)) - ground_balls)[-1]
    distances = FootPoses(from_ground(ground_balls, heights), foot_rotations).swing_distances(fps)
    travel = _swing_travel(distances + 1e-6)
    feet = FootPoses(from_ground(ground_balls + end_errors * travel / travel[-1], heights), foot_rotations)
    return solve_leg_ik(apply_root_motion(body, root_motion), feet)


def cross_fade(first: Clip, second: Clip, overlap: int) -> Clip:
    """Plays `first` and then `second`, fading between them over `overlap` frames. They are in one space already."""
    fade = smoothstep(np.linspace(0, 1, overlap))
    hips = cross_fade_values(first.translations[:, 0], second.translations[:, 0], fade)
    body = humanoid_clip(first.fps, _cross_fade_rotations(first.rotations, second.rotations, fade), hips)
    old, new = FootPoses.of(first), FootPoses.of(second)
    distances = old.swing_distances(first.fps)[1 - overlap :] + new.swing_distances(first.fps)[: overlap - 1] + 1e-3
    foot_fades = smoothstep(_swing_travel(distances) / distances.sum(axis=0))
    ball_positions = cross_fade_values(old.ball_positions, new.ball_positions, foot_fades)
    foot_rotations = _cross_fade_rotations(old.rotations, new.rotations, foot_fades)
    return solve_leg_ik(body, FootPoses(ball_positions, foot_rotations))


def cross_fade_values(first: np.ndarray, second: np.ndarray, fade: np.ndarray) -> np.ndarray:
    """Joins two arrays of frames that overlap by `len(fade)`. `fade` is the weight of `second` there."""
    overlap, fade = len(fade), np.expand_dims(fade, tuple(range(fade.ndim, first.ndim)))
    middle = first[-overlap:] * (1 - fade) + second[:overlap] * fade
    return np.concatenate([first[:-overlap], middle, second[overlap:]]).astype(first.dtype)


def fade_to_pose(local_rotations: np.ndarray, pose: np.ndarray, fade: np.ndarray) -> np.ndarray:
    """Cross-fades `local_rotations` (frames, bones, 4) to a held `pose` (1, bones, 4), whose weight is `fade`.

    Unlike adding an offset, this keeps the joints within the limits of the two sources. It does nothing for the feet.
    """
    rotations = quat.unroll(local_rotations)
    target = pose * np.where(quat.dot(rotations[-1], pose) < 0, -1, 1)[..., None]
    return quat.normalise(rotations + (target - rotations) * fade[:, None, None])


def fade_rotations(first: np.ndarray, second: np.ndarray, fade: np.ndarray) -> np.ndarray:
    """Cross-fades two runs of rotations (frames, ..., 4) frame by frame. `fade` (frames,) is the weight of `second`.

    The way round is chosen once, half-way through the fade, so it does not flip when the two pass a half turn apart.
    """
    first, second, middle = quat.unroll(first), quat.unroll(second), np.abs(fade - 0.5).argmin()
    second = second * np.copysign(1, quat.dot(first[middle], second[middle]))[..., None]
    weights = np.expand_dims(fade.astype(np.float32), tuple(range(1, first.ndim)))
    return quat.normalise(first + (second - first) * weights)


def inertialize(clip: Clip, previous: Clip, duration: float) -> Clip:
    """Inertialization (Bollo 2018): starts `clip` in the pose and at the velocity with which `previous` ends.

    The offsets from the clip's own decay to nothing in `duration` seconds. Both clips are in one space. A foot's offset
    over the ground decays only while it swings, so a planted foot stays planted.
    """
    previous, times = previous.frames(slice(-2, None)), np.arange(len(clip)) / clip.fps
    phase = np.minimum(times / duration, 1)
    offset_decay, velocity_decay = 1 - smoothstep(phase), times * (1 - phase) ** 2

    def decay(values: np.ndarray, last_two: np.ndarray) -> np.ndarray:
        offset = last_two[1] - values[0]
        velocity_offset = (last_two[1] - last_two[0]) * previous.fps - (values[1] - values[0]) * clip.fps
        return values + np.multiply.outer(offset_decay, offset) + np.multiply.outer(velocity_decay, velocity_offset)

    def decay_rotations(rotations: np.ndarray, last_two: np.ndarray) -> np.ndarray:
        unrolled = quat.unroll(np.concatenate([last_two, rotations]))
        return quat.normalise(decay(unrolled[2:], unrolled[:2])).astype(np.float32)

    feet, previous_feet = FootPoses.of(clip), FootPoses.of(previous)
    travel = _swing_travel(feet.swing_distances(clip.fps))
    swing_decay = 1 - smoothstep(travel / (travel[-1] + 1e-9))
    ground_decay = np.where(travel[-1] > MIN_INERTIALIZED_STEP, swing_decay, offset_decay[:, None])
    decays = np.stack(np.broadcast_arrays(ground_decay, offset_decay[:, None], ground_decay), axis=-1)
    ball_positions = feet.ball_positions + decays * (previous_feet.ball_positions[1] - feet.ball_positions[0])
    hips = decay(clip.translations[:, 0], previous.translations[:, 0])
    body = humanoid_clip(clip.fps, decay_rotations(clip.rotations, previous.rotations), hips)
    return solve_leg_ik(body, FootPoses(ball_positions, decay_rotations(feet.rotations, previous_feet.rotations)))


def warp_to_end_poses(clip: Clip, start: Clip, end: Clip, in_place: bool = False, anchor: float | None = None) -> Clip:
    """Motion warping (Witkin and Popović 1995): adds smooth offsets, so that `clip` starts and ends in given poses.

    `start` and `end` each have two frames, so they give velocities too. The outer frame of each is in its own root
    space, and is placed at that end of the clip, or at the clip's first root if `in_place`. At the fraction `anchor` of
    the clip, if given, the body is left unchanged. The result is in the root space of its first frame.
    """
    clip = to_root_space(clip, 0)
    feet = FootPoses.of(clip)
    distances = feet.swing_distances(clip.fps)
    if not in_place:
        start, end = _place_at_end(start, 0, clip, feet, distances), _place_at_end(end, -1, clip, feet, distances)
    hips = np.concatenate([start.translations[:, 0], end.translations[:, 0]])
    ends = humanoid_clip(clip.fps, np.concatenate([start.rotations, end.rotations]), hips)

    phase = np.linspace(0, 1, len(clip))
    fade_out, fade_in = 1 - smoothstep(phase / (anchor or 1)), smoothstep((phase - (anchor or 0)) / (1 - (anchor or 0)))
    body = _offset_body(clip, ends, _offset_weights(np.stack([fade_out, fade_in], axis=1), BODY_DECAY_FRAMES))
    end_feet, balls, rotations = FootPoses.of(ends), feet.ball_positions.copy(), feet.rotations.copy()
    for side in (0, 1):
        weights = _offset_weights(_foot_fades(distances[:, side]), FOOT_DECAY_FRAMES)
        balls[:, side] += weights @ (end_feet.ball_positions - feet.ball_positions[_END_FRAMES])[:, side]
        rotations[:, side] = _offset_rotations(rotations[:, side], end_feet.rotations[:, side], weights)
    floor = min(feet.ball_positions[..., 1].min(), end_feet.ball_positions[..., 1].min())
    balls[..., 1] = np.maximum(balls[..., 1], floor)
    warped = solve_leg_ik(body, FootPoses(balls, rotations))

    # Leg IK has moved the ends by a little, so they are made exact again over four frames.
    short_fades = 1 - smoothstep(np.stack([phase, 1 - phase], axis=1) * (len(clip) - 1) / 4)
    return to_root_space(_offset_body(warped, ends, _offset_weights(short_fades, 3)), 0)


def warp_path(clip: Clip, turn: float, stretch: float = 1.0) -> Clip:
    """Bends a clip's path a further `turn` radians to the left, and makes it `stretch` times as long.

    Each footprint moves with the part of the path that passes over it, so a foot changes only while it swings.
    """
    feet, path, frames = FootPoses.of(clip), root_trajectory(clip)[0], np.arange(len(clip))
    distances = feet.swing_distances(clip.fps)
    travel = _swing_travel(distances)
    progress = travel.sum(axis=1) / max(travel[-1].sum(), MIN_STEP)
    turns = turn * smoothstep((progress + frames / frames[-1]) / 2)
    new_path = path[0] + stretch * np.r_[0, np.cumsum(np.diff(path) * np.exp(0.5j * (turns[1:] + turns[:-1])))]
    balls, rotations = feet.ball_positions.copy(), feet.rotations.copy()
    for side in (0, 1):
        stances = true_runs(distances[:, side] < MIN_STEP / 4).tolist()
        anchors = [0, *((first + end) // 2 for first, end in stances if 0 < first < end - 2 < frames[-3]), frames[-1]]
        path_frames = np.interp(travel[:, side], travel[anchors, side] + 1e-9 * np.arange(len(anchors)), anchors)
        old, new, foot_turns = (np.interp(path_frames, frames, values) for values in (path, new_path, turns))
        ground_balls = new + (to_ground(balls[:, side]) - old) * np.exp(1j * foot_turns)
        balls[:, side] = from_ground(ground_balls, balls[:, side, 1])
        rotations[:, side] = quat.multiply(quat.about_axis(quat.Y, foot_turns[:, None]), rotations[:, side])
    return solve_leg_ik(transform_root(clip, turns, new_path - path * np.exp(1j * turns)), FootPoses(balls, rotations))


def _swing_travel(swing_distances: np.ndarray) -> np.ndarray:
    """The metres (frames, 2) that each foot has swung since the first frame."""
    return np.cumsum(np.pad(swing_distances, [(1, 0), (0, 0)]), axis=0)


def _cross_fade_rotations(first: np.ndarray, second: np.ndarray, fade: np.ndarray) -> np.ndarray:
    overlap, fade = len(fade), np.expand_dims(fade, tuple(range(fade.ndim, first.ndim - 1)))
    middle = quat.slerp(first[-overlap:], second[:overlap], fade)
    return np.concatenate([first[:-overlap], middle, second[overlap:]]).astype(first.dtype)


def _place_at_end(poses: Clip, frame: int, clip: Clip, feet: FootPoses, swing_distances: np.ndarray) -> Clip:
    """Moves `poses` to the root of the clip's first or last `frame`, and then onto the foot that is planted there."""
    ground_position, yaw = (values[frame] for values in root_trajectory(clip))
    poses = transform_root(poses, yaw, ground_position)
    weights = 1 / (0.01 + swing_distances[frame]) / (0.02 + swing_distances.sum(axis=0))
    errors = to_ground(feet.ball_positions[frame] - FootPoses.of(poses).ball_positions[frame])
    return transform_root(poses, 0.0, weights @ errors / weights.sum())


def _foot_fades(swing_distances: np.ndarray) -> np.ndarray:
    """One foot's fades (frames, 2): the start's offset goes during its first step, and the end's comes in its last."""
    swings = true_runs(swing_distances > 0)
    steps = [(first, end) for first, end in swings if swing_distances[first:end].sum() > MIN_STEP]
    travel = np.cumsum(np.r_[0, swing_distances]) if steps else np.arange(len(swing_distances) + 1.0)
    first_step, last_step = (
        smoothstep((travel - travel[first]) / (travel[end] - travel[first]))
        for first, end in ((steps[0], steps[-1]) if steps else [(0, len(swing_distances))] * 2)
    )
    return np.stack([1 - first_step, last_step], axis=1)


def _offset_weights(fades: np.ndarray, decay_frames: int) -> np.ndarray:
    """The weights (frames, 4) of the offsets at the four `_END_FRAMES`. Each is 1 at its own and 0 at the other three.

    `fades` (frames, 2) carry the offsets of position at the start and the end. Those of velocity last `decay_frames`.
    """
    frames = np.arange(len(fades))
    velocity_decay = frames * np.maximum(1 - frames / min(decay_frames, len(fades) - 2), 0) ** 2
    curves = np.stack([fades[:, 0], velocity_decay, velocity_decay[::-1], fades[:, 1]], axis=1)
    return curves @ np.linalg.inv(curves[_END_FRAMES])


def _offset_body(clip: Clip, ends: Clip, weights: np.ndarray) -> Clip:
    hips = clip.translations[:, 0] + weights @ (ends.translations - clip.translations[_END_FRAMES])[:, 0]
    return humanoid_clip(clip.fps, _offset_rotations(clip.rotations, ends.rotations, weights), hips)


def _offset_rotations(rotations: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    offsets = quat.multiply(quat.inverse(rotations[_END_FRAMES]), ends)
    vectors = np.tensordot(weights, offsets[..., :3] * np.copysign(1, offsets[..., 3:]), 1)
    real = np.sqrt(np.maximum(1 - quat.dot(vectors, vectors), 0))
    return quat.normalise(quat.multiply(rotations, np.concatenate([vectors, real[..., None]], axis=-1)))
