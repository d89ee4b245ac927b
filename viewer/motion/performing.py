"""Performs keyframed moves as a person would: from keys to a humanoid clip, with all that the keys leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, smoothstep
from viewer.math.ground import from_ground, rotate_by_yaw, to_ground
from viewer.motion.clip import Clip
from viewer.motion.control_rig import CENTIMETRE, RigControls, place_feet, pose_arms, pose_trunk
from viewer.motion.footwork import Footwork, plan_footwork
from viewer.motion.hand_targets import ArmSolver
from viewer.motion.hands import HAND_SHAPES, finger_rotations
from viewer.motion.humanoid import BONE, FEET, HUMANOID, LEG_LENGTH, SHINS, SIDES, THIGHS, TOES, humanoid_clip
from viewer.motion.ik import FootPoses, LegIK, ankle_targets, hip_joint_positions, solve_leg_ik
from viewer.motion.key_curves import chain_moves, frame_beats, key_curve, sample_tracks
from viewer.motion.keyframes import Key, KeyframedMove, Tracks, built_in_moves

MARGIN = 0.5  # seconds that a performance runs before its first count, and after its last
MAX_REPEATED_BEATS = 4  # a move that starts and ends at rest, and is no longer than this, is performed on both sides
GRAVITY = 981.0  # centimetres a second squared
PENDULUM_SECONDS = 0.2  # the time constant by which the body's mass follows the pressure under its feet
PUSH_SECONDS = 0.3  # that the knees take to launch a jump, or to absorb it
MAX_HEEL_RISE = 45.0  # degrees, of a foot that would be out of reach

_LEG_IK = LegIK(is_soft=True, unload_height=0.04, drop_rate=16, keeps_ends=False)
# The share of the body's mass above the hips that lies near each joint, after Dempster's segments.
_MASSES = {"chest": 0.14, "upperChest": 0.14, "neck": 0.08, "head": 0.08}
_MASSES |= {side + bone: mass for side in SIDES for bone, mass in (("LowerArm", 0.03), ("Hand", 0.015))}


@dataclass(frozen=True, eq=False)
class Performance:
    """A move as it is danced, with `MARGIN` seconds of motion either side."""

    clip: Clip
    yaws: np.ndarray  # (frames,) its keyed facing, which is 0 towards the audience and runs on through whole turns
    count_frames: np.ndarray  # (counts + 1,) the fractional frame of each count, and of the end of the last
    hand_misses: dict[str, np.ndarray]  # by side, the metres (frames,) by which a hand falls short of a key there


def perform_move(move: KeyframedMove, fps: float, tempo: float | None = None) -> Performance:
    """Performs a move, at its own tempo by default. A short one whose feet are keyed by position is danced twice."""
    tempo = tempo or move.tempo
    if move.steps:
        tracks, first, counts = _looped_tracks(move), 0, move.beats
    else:  # more repeats lead in and out, to keep it moving
        alternate, repeats = move if move.repeats else move.mirror(), 2 if move.beats <= MAX_REPEATED_BEATS else 1
        tracks = chain_moves([alternate, move, alternate, move][: repeats + 2])
        first, counts = move.beats, repeats * move.beats
    count_frames = (first + np.arange(counts + 1)) * 60 / tempo * fps
    frames = np.arange(round(count_frames[0] - MARGIN * fps), round(count_frames[-1] + MARGIN * fps))
    beats = frames / fps * tempo / 60
    clip, yaws, hand_misses = _perform(tracks, move if move.steps else None, beats, tempo, fps)
    return Performance(clip, yaws, count_frames - frames[0], hand_misses)


def perform_routine(routine: Sequence[str], tempo: float, fps: float) -> Clip:
    """A clip of the moves that `routine` names, at `tempo` beats a minute. "NAME mirrored" swaps left and right.

    They must be moves whose feet are keyed by position, since only those share a stance.
    """
    entries, by_name = (entry.partition(" ") for entry in routine), built_in_moves()
    moves = [by_name[name].mirror() if mirrored else by_name[name] for name, _, mirrored in entries]
    return _perform(chain_moves(moves), None, frame_beats(moves, tempo, fps), tempo, fps)[0]


def _looped_tracks(move: KeyframedMove) -> Tracks:
    """A move's keys, led into from its last ones and out to its first ones, unless it is keyed beyond its counts."""
    tracks = {}
    for name, keys in move.keys.items():
        tracks[name] = keys = list(keys)
        if len(keys) > 1 and name != "turn" and keys[0].beat >= 0 and keys[-1].beat < move.beats:
            first, last = keys[0], keys[-1]
            if move.role not in ("opening", "ending", "freeze"):
                keys.insert(0, replace(last, beat=last.beat - move.beats))
            if move.role not in ("ending", "freeze"):
                keys.append(replace(first, beat=first.beat + move.beats))
    return tracks


def _perform(
    tracks: Tracks, stepped: KeyframedMove | None, beats: np.ndarray, tempo: float, fps: float
) -> tuple[Clip, np.ndarray, dict[str, np.ndarray]]:
    """The clip of `tracks` at `beats`, and its yaws. The feet are those of the move that is `stepped`, if any."""
    arms = {side: tracks[f"{side}_arm"] for side in SIDES}
    controls = sample_tracks({name: keys for name, keys in tracks.items() if not name.endswith("_arm")}, beats, tempo)
    yaws = np.radians(controls["turn"][:, 0])
    shift = rotate_by_yaw(controls.pop("shift"), yaws)
    if stepped:
        footwork = plan_footwork(stepped, beats, controls["turn"][:, 0], tempo)
        controls |= footwork.controls
        loads = _loads(controls, footwork.left_weights)
        controls["hips"] = _mass_path(controls, loads, fps) + shift
        _add_flights(controls, footwork, beats, tempo)
    else:
        loads = _loads(controls, np.full(len(beats), 0.5))
        controls["hips"] += shift

    clip, misses = _pose(controls, arms, loads, beats, tempo, fps)
    if stepped:
        controls["hips"] -= _upper_body_offsets(clip) / CENTIMETRE
        clip, misses = _pose(controls, arms, loads, beats, tempo, fps)
    for side, sign in SIDES.items():
        shapes = key_curve([replace(key, values=_hand_shape(key)) for key in arms[side]], tempo)(beats)
        for bone, rotation in finger_rotations(shapes).items():
            clip.rotations[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)
    return clip, yaws, misses


def _loads(controls: RigControls, left_weights: np.ndarray) -> np.ndarray:
    """The share (frames, 2) of the weight on each foot. A foot in the air has none, unless both are."""
    heights = np.stack([controls[f"{side}_foot"][:, 1] for side in SIDES], axis=1)
    loads = (np.stack([left_weights, 1 - left_weights], axis=1) + 0.02) * (1 - smoothstep(heights / 2)) + 1e-4
    return loads / loads.sum(axis=1, keepdims=True)


def _mass_path(controls: RigControls, loads: np.ndarray, fps: float) -> np.ndarray:
    """Where the body's mass must be (frames, 3) on the ground, in centimetres, to put `loads` on the feet.

    This is the linear inverted pendulum's solution: the centre of pressure, blurred both ways in time by an exponential.
    So the body is on its way before a step lands, rests right over a slow one, and stays between quick ones.
    """
    pressure = np.zeros(len(loads), complex)
    for (side, sign), load in zip(SIDES.items(), loads.T, strict=True):
        splay, heel = controls[f"{side}_ankle"].T
        heading = np.exp(1j * np.radians(controls["turn"][:, 0] + sign * splay))
        behind_ball = 9 - 6 * smoothstep(heel / 25)
        pressure += load * (to_ground(controls[f"{side}_foot"] * (sign, 1, 1)) - behind_ball * heading)
    offsets = np.arange(-round(5 * PENDULUM_SECONDS * fps), round(5 * PENDULUM_SECONDS * fps) + 1)
    kernel = np.exp(-np.abs(offsets) / (PENDULUM_SECONDS * fps))
    return from_ground(scipy.ndimage.convolve1d(pressure, kernel / kernel.sum(), mode="nearest"), np.zeros(len(loads)))


def _upper_body_offsets(clip: Clip) -> np.ndarray:
    """The metres (frames, 3) over the ground by which the trunk and arms carry the body's mass away from the hips."""
    positions = clip.world_positions()
    offsets = np.einsum("fjx,j->fx", positions[:, [BONE[it] for it in _MASSES]] - positions[:, :1], [*_MASSES.values()])
    return gaussian_smooth(offsets * (1, 0, 1), clip.fps / 30)


def _add_flights(controls: RigControls, footwork: Footwork, beats: np.ndarray, tempo: float) -> None:
    """Throws the body on a parabola in each flight, and bends the knees before and after at the speed that it needs."""
    heights, rises = controls["hips"][:, 1], np.zeros(len(beats))
    for take_off, landing in footwork.flights:
        duration, times = (landing - take_off) * 60 / tempo, (beats - take_off) * 60 / tempo
        speed, is_flying = GRAVITY * duration / 2, (times > 0) & (times < duration)
        ends = np.interp([take_off, landing], beats, heights)
        heights[is_flying] = np.interp(times[is_flying], [0, duration], ends)
        rise = np.maximum(times * (speed - GRAVITY * times / 2), 0)
        contact = np.clip(np.maximum(-times, times - duration), 0, PUSH_SECONDS)
        rises += rise - speed * contact * (1 - contact / PUSH_SECONDS) ** 2
        for side in SIDES:
            foot = controls[f"{side}_foot"]
            foot[:, 1] += 1.15 * rise * np.sqrt(rise / max(rise.max(), 1e-6))
    heights += rises


def _pose(
    controls: RigControls, arms: dict[str, list[Key]], loads: np.ndarray, beats: np.ndarray, tempo: float, fps: float
) -> tuple[Clip, dict[str, np.ndarray]]:
    """Poses the trunk, then the legs under it, then the arms on both."""
    rotations, hips = pose_trunk(controls), controls["hips"] * CENTIMETRE + HUMANOID.offsets[0]
    legs = rotations.copy()
    balls = place_feet(legs, _with_heels_raised(controls, legs, hips, loads, fps))
    rotations[:, THIGHS] = quat.multiply(quat.inverse(legs[:, :1]), legs[:, THIGHS])
    rotations[:, SHINS] = quat.IDENTITY
    feet = FootPoses(balls, np.stack([legs[:, FEET], legs[:, TOES]], axis=2))
    body = solve_leg_ik(humanoid_clip(fps, rotations, hips), feet, _LEG_IK)
    solvers = {side: ArmSolver(side, body, controls, beats, tempo) for side in SIDES}
    pose_arms(body.rotations, controls | {f"{side}_arm": solvers[side].solve(arms[side]) for side in SIDES})
    return body, {side: solver.misses for side, solver in solvers.items()}


def _with_heels_raised(
    controls: RigControls, rotations: np.ndarray, hips: np.ndarray, loads: np.ndarray, fps: float
) -> RigControls:
    """`controls`, with the heel of a free leg lifted where that lets it reach the floor without the hips sinking."""

    def leg_lengths(rise: float) -> np.ndarray:
        raised = {f"{side}_ankle": controls[f"{side}_ankle"] + (0, rise) for side in SIDES}
        balls = place_feet(rotations, controls | raised)
        return quat.length(hip_joint_positions(rotations, hips) - ankle_targets(rotations, balls))

    flat, raised = leg_lengths(0), leg_lengths(MAX_HEEL_RISE)
    rises = np.clip((flat - LEG_LENGTH + 0.004) / np.maximum(flat - raised, 0.02), 0, 1) * smoothstep(1.5 - 2.2 * loads)
    rises = MAX_HEEL_RISE * gaussian_smooth(rises * smoothstep((flat - raised) / 0.03), fps / 20)
    ankles = {}
    for side, rise in zip(SIDES, rises.T, strict=True):
        splay, heel = controls[f"{side}_ankle"].T
        ankles[f"{side}_ankle"] = np.stack(
            [splay, heel + rise * smoothstep(1 + heel / 8) * smoothstep(2 - heel / 35)], -1
        )
    return controls | ankles


def _hand_shape(key: Key) -> tuple[float, ...]:
    """The shape of an arm key's hand: the one that it names, or else as closed as its pose has it."""
    if key.shape or key.target:
        return tuple(HAND_SHAPES[key.shape or "relaxed"])
    grip, point = key.values[6:]
    closing = np.array([HAND_SHAPES[name] for name in ("open", "soft", "relaxed", "loose_fist", "fist")])
    shape = np.array([np.interp(grip, (5, 13, 24, 62, 100), column) for column in closing.T])
    return tuple(shape + (HAND_SHAPES["point"] - shape) * point / 100)
