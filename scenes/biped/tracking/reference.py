"""The reference motion: finds a take's strides, averages them into a cycle, and tabulates targets for the body.

A phase counts steps: the left heel lands at 0, the right at 1, and the left again at 2.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy

from scenes.biped.body import ANKLE_HEIGHT, HEEL_OFFSET, TOE_OFFSET
from viewer.errors import file_error
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import from_ground, to_ground, yaw_of
from viewer.motion.catalogue import corrected_fps
from viewer.motion.clip import Clip
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.graph.footsteps import LEFT, extrapolate_key
from viewer.motion.graph.gait_synthesis import SupportKey, gait_controls
from viewer.motion.graph.graph import FPS
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, BONE, FEET, SHINS, SIDES, THIGHS, TOES, humanoid_clip
from viewer.motion.retarget import retarget
from viewer.motion.root_motion import root_trajectory, transform_root
from viewer.motion.take import load_take
from viewer.storage.files import content_hash

MAX_DURATION = 300.0  # of a take, in seconds
ANALYSIS_FPS = 60.0
MIN_STEP_DURATION, MAX_STEP_DURATION = 0.33, 1.2  # of a walk, in seconds
MIN_WALK_SPEED, MAX_WALK_SPEED = 0.3, 2.3  # metres a second
MIN_SWING_LENGTH = 0.12  # how far an ankle comes forward in a step, in metres
MAX_STANCE_HEIGHT = 0.05  # of the ball of the stance foot, in metres above the floor
MAX_VEER = 0.9  # how far the hips may turn in a stride, or face away from its line, in radians
MAX_SPEED_CHANGE = 0.7  # from a stride's start to its end, as a fraction of its speed
MAX_LOOP_DURATION = 3.0  # of a take that is treated as a loop, in seconds
MAX_LOOP_GAP = 0.06  # the mean distance between the joints at a loop's two ends, in metres
MIN_TREADMILL_SPEED = 0.25  # metres a second

SAMPLES = 32  # of the cycle, per step
HARMONICS = 6  # terms of the stride's Fourier series that the cycle keeps
STRIDE_TOLERANCE = 0.15  # strides are averaged if their log speeds and durations are this near to the best one's
STRIDE_EXPONENT = 0.5  # a faster walk's steps lengthen by this power of its speed; a slower one's shorten in proportion
_FLAT_FOOT_ROWS = np.arange(SAMPLES // 3, SAMPLES * 3 // 5)  # of a step, in which the stance foot lies flat

BACK_LENGTH = 0.7  # from the hips to the head, in metres
HEAD_WEIGHT, KNEE_WEIGHT, ANKLE_WEIGHT = 0.25, 0.061, 0.033  # in the centre of mass; the rest is at the hips

# The columns of `target_table`. From `THIGH_PITCH` on they are the left side's, and the right's follow.
TORSO_PITCH, TORSO_ROLL, TORSO_YAW, WAIST_TWIST = range(4)  # radians; the torso's are in the world
SPEED, SIDE_SPEED = 4, 5  # of the centre of mass, ahead and to the left, in metres a second
TEMPO = 6  # steps a second
THIGH_PITCH, FOOT_PITCH = 7, 8  # radians in the world
KNEE_ANGLE, ANKLE_ANGLE, SHOULDER_ANGLE, ELBOW_ANGLE = range(9, 13)  # radians in the joint
ANKLE_AHEAD, ANKLE_LEFT, ANKLE_UP = range(13, 16)  # metres ahead and left of its own hip, and above the floor
CENTRE_AHEAD, CENTRE_LEFT = 16, 17  # the centre of mass, in metres from the ankle
HIPS_UP = 18  # the hips, in metres above the floor, as that leg has it
COLUMNS_PER_SIDE = HIPS_UP + 1 - THIGH_PITCH


@dataclass(frozen=True, eq=False)
class Stride:
    """Two steps of a clip."""

    clip: Clip  # the whole of it
    landings: np.ndarray  # (3,) the times of the heel strikes
    side: int  # of the foot that lands first
    travel: complex  # z + ix metres
    floor_height: float
    unsteadiness: float  # from 0 to 1, for a stride with no fault
    fault: str  # why it cannot be tracked, or ""

    @property
    def duration(self) -> float:
        return float(self.landings[2] - self.landings[0])

    @property
    def speed(self) -> float:
        return abs(self.travel) / self.duration


@dataclass(frozen=True, eq=False)
class WalkCycle:
    """One stride that repeats."""

    clip: Clip  # in place and facing +Z; its times are phases, and it ends at 2 as it began
    step_durations: np.ndarray  # (2,) seconds on the left foot, and on the right
    speed: float  # metres a second
    stride_count: int  # that were averaged
    span: tuple[float, float]  # the take's times at the start of the first of them and the end of the last


def read_cycle(path: Path, fps: float | None = None) -> WalkCycle:
    """The cycle of the walk in a take. If there is none, `UserError` gives the time and cause of the first fault."""
    take = load_take(path, fps=fps or (corrected_fps(content_hash(path)) if path.is_file() else None))
    if (duration := take.clip.duration) > MAX_DURATION:
        raise file_error(path, f"it lasts over {MAX_DURATION / 60:g} minutes. Cut it down to a few strides of walking.")
    if not (humanoids := take.humanoids()):
        raise file_error(path, "its skeleton is no humanoid's. Give a take of a person walking.")
    strides = [stride for actor, bones in humanoids for stride in find_strides(retarget(actor, bones))]
    if any(not stride.fault for stride in strides):
        return average_strides(strides)
    time = strides[0].landings[0] if strides else duration
    fault = strides[0].fault if strides else "it ends before a third footfall"
    cure = f"Give a take with one stride of walking ahead, or set --motion-fps if it is not {take.clip.fps:g} fps"
    raise file_error(path, f"tracking fails at {time:.1f} s, where {fault}. {cure}.")


def builtin_walk(speed: float = 1.2) -> Clip:
    """Eight steps of the built-in locomotion, at `speed` metres a second."""
    keys = [extrapolate_key(SupportKey(0, 0, 0, speed, LEFT), step) for step in range(-2, 7)]
    return pose_humanoid(gait_controls(keys), FPS)


def builtin_cycle() -> WalkCycle:
    """The cycle that is tracked when there is no take."""
    return average_strides(find_strides(builtin_walk()))


def find_strides(clip: Clip) -> list[Stride]:
    """A stride for every three heel strikes in a row of a humanoid clip, each with any fault that it has as a walk."""
    clip = clip.resampled(np.arange(0, clip.duration + 1e-6, 1 / ANALYSIS_FPS), ANALYSIS_FPS)
    clip = _undo_treadmill(_repeat_loop(clip))
    world_positions, (ground_positions, yaws) = clip.world_positions(), root_trajectory(clip)
    yaws, toe_heights = gaussian_smooth(yaws, ANALYSIS_FPS / 5), world_positions[:, TOES, 1] - BALL_HEIGHT
    ground_steps = np.diff(ground_positions, append=ground_positions[-1])
    speeds = np.abs(gaussian_smooth(ground_steps, ANALYSIS_FPS / 8)) * ANALYSIS_FPS
    ahead = ((to_ground(world_positions[:, FEET]) - ground_positions[:, None]) * np.exp(-1j * yaws[:, None])).real
    strikes = sorted((frame, side) for side in range(2) for frame in _heel_strikes(ahead[:, side]))
    strides = []
    for index in range(len(strikes) - 2):
        frames, sides = np.transpose(strikes[index : index + 3])
        (first, middle, last), side, durations = frames, int(sides[0]), np.diff(frames) / ANALYSIS_FPS
        first_stance, second_stance = slice((2 * first + middle) // 3, middle), slice((2 * middle + last) // 3, last)
        stance_heights = np.r_[toe_heights[first_stance, side], toe_heights[second_stance, 1 - side]]
        if not len(stance_heights):
            continue
        travel = complex(ground_positions[last] - ground_positions[first])
        speed, floor = abs(travel) / durations.sum(), float(np.median(stance_heights))
        skew = abs(np.angle(travel * np.exp(-1j * yaws[first:last].mean()))) / MAX_VEER
        turn, change = abs(yaws[last] - yaws[first]) / MAX_VEER, abs(speeds[last] - speeds[first]) / MAX_SPEED_CHANGE
        is_airborne = stance_heights.max() > floor + MAX_STANCE_HEIGHT
        faults = {
            "the feet do not take turns": not np.diff(sides).all(),
            "the foot that should bear it is off the floor, as in a run": is_airborne,
            "it hardly moves": speed < MIN_WALK_SPEED,
            "it is too fast for a walk": speed > MAX_WALK_SPEED or durations.min() < MIN_STEP_DURATION,
            "it pauses between steps": durations.max() > MAX_STEP_DURATION,
            "it goes backwards or sideways": skew >= 1,
            "it turns sharply": turn >= 1,
            "it starts or stops": change >= speed,
        }
        fault = next((name for name, holds in faults.items() if holds), "")
        unsteadiness = max(skew, turn, change / (speed or 1))
        strides.append(Stride(clip, frames / ANALYSIS_FPS, side, travel, floor, unsteadiness, fault))
    return strides


def _heel_strikes(ahead: np.ndarray) -> np.ndarray:
    """The frames at which an ankle ends a swing, from its metres ahead of the hips: a heel lands at the furthest."""
    ahead = gaussian_smooth(ahead, 1.2)
    frames, peaks = scipy.signal.find_peaks(ahead, distance=round(ANALYSIS_FPS * MIN_STEP_DURATION), prominence=0.02)
    return frames[(ahead[frames] - ahead[peaks["left_bases"]] > MIN_SWING_LENGTH) & (ahead[frames] > 0)]


def _repeat_loop(clip: Clip) -> Clip:
    """The clip three times over if it is a short loop, as a game's walk is; else the clip itself."""
    first, last = clip.frames(slice(None, None, max(len(clip) - 1, 1))).world_positions()[[0, -1]][:, BODY_BONES]
    travel = (last[0] - first[0]) * (1, 0, 1)
    gap = quat.length(last - travel - first).mean()
    if not 2 * MIN_STEP_DURATION < clip.duration < MAX_LOOP_DURATION or gap > MAX_LOOP_GAP:
        return clip
    root_positions = np.concatenate([clip.translations[:-1, 0] + lap * travel for lap in range(3)])
    return humanoid_clip(ANALYSIS_FPS, np.tile(clip.rotations[:-1], (3, 1, 1)), root_positions)


def _undo_treadmill(clip: Clip) -> Clip:
    """If the lower foot slides all the time, the clip with that motion given to the root instead."""
    toes, frames = clip.world_positions()[:, TOES], np.arange(len(clip))
    velocities = np.diff(to_ground(toes), axis=0, append=to_ground(toes[-1:])) * ANALYSIS_FPS
    slides = velocities[frames, toes[..., 1].argmin(1)]
    belt_velocity = complex(np.median(slides.real), np.median(slides.imag))
    if abs(belt_velocity) < MIN_TREADMILL_SPEED:
        return clip
    root_positions = clip.translations[:, 0] - from_ground(belt_velocity * frames / ANALYSIS_FPS, 0.0)
    return humanoid_clip(ANALYSIS_FPS, clip.rotations, root_positions)


def average_strides(strides: list[Stride]) -> WalkCycle:
    """The mean of the largest group of similar strides that have no fault, weighted towards the steadiest."""
    strides = [stride for stride in strides if not stride.fault]
    features = np.log([(stride.speed, stride.duration) for stride in strides])
    is_similar = np.abs(features[:, None] - features).max(axis=-1) < STRIDE_TOLERANCE
    scores = np.array([(1 - stride.unsteadiness) ** 4 for stride in strides])
    group = np.flatnonzero(is_similar[np.argmax(is_similar @ scores)])
    strides, weights = [strides[index] for index in group], scores[group] / scores[group].sum()

    rotations, hips = map(np.array, zip(*map(_sample_in_place, strides), strict=True))
    rotations *= np.sign(quat.dot(rotations, rotations[0, 0]))[..., None]
    rotations, hips = (_low_pass_loop(np.tensordot(weights, values, 1)) for values in (rotations, hips))
    durations = weights @ [np.roll(np.diff(stride.landings), stride.side) for stride in strides]
    speed = float(weights @ [abs(stride.travel) for stride in strides] / durations.sum())
    span = float(strides[0].landings[0]), float(strides[-1].landings[2])
    return WalkCycle(humanoid_clip(SAMPLES, quat.normalise(rotations), hips), durations, speed, len(strides), span)


def _sample_in_place(stride: Stride) -> tuple[np.ndarray, np.ndarray]:
    """A stride's local rotations and root positions at each phase, without its travel or the gap between its ends."""
    times = np.interp(np.linspace(0, 2, 2 * SAMPLES + 1), range(3), stride.landings)
    clip, fractions = stride.clip.resampled(times, SAMPLES), (times - times[0]) / stride.duration
    turn = -np.angle(stride.travel)
    origin = np.mean(to_ground(clip.translations[:, 0]) - fractions * stride.travel)
    clip = transform_root(clip, turn, -(origin + fractions * stride.travel) * np.exp(1j * turn))

    def close_loop(values: np.ndarray) -> np.ndarray:
        closed = values - np.multiply.outer(fractions - 0.5, values[-1] - values[0])
        return np.roll(closed[:-1], stride.side * SAMPLES, axis=0)

    return close_loop(quat.unroll(clip.rotations)), close_loop(clip.translations[:, 0] - (0, stride.floor_height, 0))


def _low_pass_loop(values: np.ndarray) -> np.ndarray:
    """The first few terms of a loop's Fourier series, with the first sample repeated at the end."""
    smooth = np.fft.irfft(np.fft.rfft(values, axis=0)[: HARMONICS + 1], len(values), axis=0)
    return np.concatenate([smooth, smooth[:1]])


@lru_cache(256)
def target_table(cycle: WalkCycle, speed_scale: float = 1.0) -> np.ndarray:
    """(2 * SAMPLES, columns) the body's targets at each phase, for a walk at `speed_scale` times the take's speed."""
    table, stride_scale = _measure_cycle(cycle).copy(), min(speed_scale, speed_scale**STRIDE_EXPONENT)
    table[:, SPEED] *= speed_scale
    table[:, TEMPO] *= speed_scale / stride_scale
    table[:, [TORSO_YAW, WAIST_TWIST]] *= stride_scale
    swinging = [SHOULDER_ANGLE, ELBOW_ANGLE, ANKLE_ANGLE]
    for side in (table, table[:, COLUMNS_PER_SIDE:]):
        side[:, [THIGH_PITCH, FOOT_PITCH, ANKLE_AHEAD, CENTRE_AHEAD]] *= stride_scale
        side[:, ANKLE_UP] += (stride_scale - 1) * (side[:, ANKLE_UP] - ANKLE_HEIGHT)
        side[:, swinging] += (stride_scale - 1) * (side[:, swinging] - side[:, swinging].mean(axis=0))
    return table


def centre_of_mass_offset(head: np.ndarray, knees: np.ndarray, ankles: np.ndarray) -> np.ndarray:
    """The centre of mass from the hips, given the offsets from them of the head (..., 3) and the others (..., 2, 3).

    It is estimated from a few joints, so that it is the same in the body and in the take. The paper uses the hips
    themselves, but they swing aside whenever the torso rolls, which a narrow walk cannot afford.
    """
    return HEAD_WEIGHT * head + KNEE_WEIGHT * knees.sum(axis=-2) + ANKLE_WEIGHT * ankles.sum(axis=-2)


@lru_cache(16)
def _measure_cycle(cycle: WalkCycle) -> np.ndarray:
    """The table at the take's own speed. The body's rigid back and planar arms point as the take's do."""
    pose = cycle.clip.frames(slice(-1)).world_pose()
    positions, rotations = pose.positions.astype(float), pose.rotations
    hips, tempo = positions[:, THIGHS].mean(axis=1), np.repeat(1 / cycle.step_durations, SAMPLES)
    down_the_back = quat.normalise(hips - positions[:, [BONE[side + "UpperArm"] for side in SIDES]].mean(axis=1))
    head = -BACK_LENGTH * (down_the_back - down_the_back.mean(axis=0) * quat.X)
    centre = hips + centre_of_mass_offset(head, positions[:, SHINS] - hips[:, None], positions[:, FEET] - hips[:, None])
    velocity = (np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)) * (tempo * SAMPLES / 2)[:, None]
    pitch, yaw = _limb_pitch(down_the_back), yaw_of(rotations[:, 0])
    sway = np.column_stack([np.arcsin(down_the_back[:, 0]), yaw, yaw_of(rotations[:, BONE["upperChest"]]) - yaw])
    columns = [pitch, *(sway - sway.mean(axis=0)).T, cycle.speed + velocity[:, 2], velocity[:, 0], tempo]
    for index, side in enumerate(SIDES):
        hip, knee, ankle = (positions[:, bones[index]] for bones in (THIGHS, SHINS, FEET))
        shoulder, elbow, wrist = (positions[:, BONE[side + bone]] for bone in ("UpperArm", "LowerArm", "Hand"))
        flat_rows = _FLAT_FOOT_ROWS + index * SAMPLES
        foot_pitch = np.arcsin(quat.rotate(rotations[:, FEET[index]], quat.Z)[:, 1])
        foot_pitch = foot_pitch - np.median(foot_pitch[flat_rows])
        sine, cosine = np.sin(foot_pitch), np.cos(foot_pitch)
        min_height = ANKLE_HEIGHT * cosine - np.minimum(HEEL_OFFSET * sine, TOE_OFFSET * sine)  # with the sole down
        height = np.maximum(ankle[:, 1] - np.median(ankle[flat_rows, 1]) + ANKLE_HEIGHT, min_height)
        leg_pitch, bend = _limb_pitch(ankle - hip), _angle_between(knee - hip, ankle - knee)
        columns += [leg_pitch + bend / 2, foot_pitch, -bend, foot_pitch - leg_pitch + bend / 2]
        columns += [_limb_pitch(elbow - shoulder) - pitch, _angle_between(elbow - shoulder, wrist - elbow)]
        columns += [*(ankle - hip)[:, [2, 0]].T, height, *(centre - ankle)[:, [2, 0]].T, height + (hips - ankle)[:, 1]]
    return np.column_stack(columns)


def _limb_pitch(limbs: np.ndarray) -> np.ndarray:
    """The radians by which vectors (..., 3) point ahead of straight down."""
    return np.arctan2(limbs[..., 2], -limbs[..., 1])


def _angle_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.arctan2(quat.length(np.cross(first, second)), quat.dot(first, second))
