"""Performs keyframed moves as a person would: from keys to a humanoid clip, with all that the keys leave out.

The keys are phrased. The feet take their steps, and the hips balance over them. The pose model answers the hands, feet
and hips with the trunk and the head, to which the keys add. Then the legs and the arms are solved on that body.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns, smoothstep
from viewer.math.ground import rotate_by_yaw
from viewer.motion.arm_solver import ArmSolver
from viewer.motion.balance import (
    add_flights,
    centre_of_mass_path,
    counterbalance,
    foot_loads,
    looseness,
    rise_and_fall,
    settle_on_beats,
    solve_legs,
)
from viewer.motion.cleaning import swing_hands_round
from viewer.motion.clip import Clip
from viewer.motion.control_rig import CENTIMETRE, RigControls, pose_arms, pose_trunk
from viewer.motion.footwork import plan_footwork
from viewer.motion.hands import HAND_SHAPES, finger_rotations
from viewer.motion.humanoid import BALL_HEIGHT, BONE, HUMANOID, SIDES, humanoid_clip
from viewer.motion.key_curves import chain_moves, frame_beats, key_curve, sample_tracks
from viewer.motion.keyframes import Key, KeyframedMove, Tracks, built_in_moves
from viewer.motion.phrasing import skew_timing, vary_kicks, vary_trunk
from viewer.motion.pose_model import OUTPUTS, built_in_pose_model, window_features
from viewer.motion.secondary_motion import add_focus, add_shoulders, add_wind_ups, follow_through

MARGIN = 0.5  # seconds that a performance runs before its first count, and after its last
MAX_REPEATED_BEATS = 4  # a basic move that is no longer than this is performed on both sides
LEAD = 0.06  # seconds by which a combination runs early, so that what trails the hips has arrived when the beat sounds
MAX_LEAD_BEATS = 0.115  # since in a quick move it trails them by less
BASIC_LEAD = 0.02  # seconds for a basic move, whose feet are keyed to land on the beat
SETTLING_DRIVES, SETTLINGS = (0.15, 0.7), (0.32, 0.62)  # how much the hips slow as the weight lands on a count
FULL_DRIVE = 0.6  # of a style, from which the pose model follows its most driving genres
UNEVENNESS = 0.4  # of the size of what the pose model cannot explain in real dancers
UNEVENNESS_PATH = 0.45  # metres that the hands and feet travel, on average, from one draw of it to the next
KEY_AUTHORITY = 14.0  # degrees of a key at which it halves what the model adds, since a big key is deliberate
ATTENTION, ATTENTION_BEATS = (0.15, 0.85), 2  # the range of how far the head follows a reach, and how often it changes
BREATH_DEGREES, BREATH_SECONDS = 0.7, 2.6  # of the chest

# Successive movement, beyond the keys' own: the seconds by which a part follows, and the range of its `skew_timing`.
_SUCCESSION = {"pelvis": (-0.035, (0.1, 0.55)), "chest": (0.02, (-0.35, 0.3)), "head": (0.02, (-0.4, 0.5))}
# How far each of the model's outputs is followed. CMU's dancers watch a partner or the floor, and ours the audience.
_MODEL_GAINS = np.array([0.8, 1, 1, 0.9, 0.75, 1.1, 0.45, 0.3, 1, 0.8, 0.8])
_GRIPS = {"open": 5, "soft": 13, "relaxed": 24, "loose_fist": 62, "fist": 100}  # the percentage that each is closed
_LEGATO_GENRES, _DRIVING_GENRES = np.array([[0.1, 0.7, 0.2], [0.2, 0.1, 0.7]])  # shares of `pose_model.GENRES`


@dataclass(frozen=True, eq=False)
class Performance:
    """A move as it is danced, with `MARGIN` seconds of motion either side."""

    clip: Clip
    count_frames: np.ndarray  # (counts + 1,) the fractional frame of each count, and of the end of the last
    hand_misses: dict[str, np.ndarray]  # by side, the metres (frames,) by which a hand falls short of a key there


def perform_move(move: KeyframedMove, fps: float) -> Performance:
    """Performs a move at its own tempo. A short basic one is danced twice."""
    tempo = move.tempo
    if not move.basic:
        tracks, first, counts = _looped_tracks(move), 0, move.beats
    elif move.role == "ending":  # its last stance leads nowhere
        tracks, first, counts = chain_moves([move]), 0, move.beats
    else:  # more repeats lead in and out, to keep it moving
        alternate, repeats = move if move.repeats else move.mirror(), 2 if move.beats <= MAX_REPEATED_BEATS else 1
        tracks = chain_moves([alternate, move, alternate, move][: repeats + 2])
        first, counts = move.beats, repeats * move.beats
    count_frames = (first + np.arange(counts + 1)) * 60 / tempo * fps
    frames = np.arange(round(count_frames[0] - MARGIN * fps), round(count_frames[-1] + MARGIN * fps))
    beats = frames / fps * tempo / 60 + _lead_beats(move)
    clip, hand_misses = _perform(tracks, [move], beats, tempo, fps)
    return Performance(clip, count_frames - frames[0], hand_misses)


def perform_routine(routine: Sequence[str], tempo: float, fps: float) -> Clip:
    """A clip of the moves that `routine` names, at `tempo` beats a minute. "NAME mirrored" swaps left and right.

    They must be basic moves, since only those share a stance.
    """
    entries, by_name = (entry.partition(" ") for entry in routine), built_in_moves()
    moves = [by_name[name].mirror() if mirrored else by_name[name] for name, _, mirrored in entries]
    return _perform(chain_moves(moves), moves, frame_beats(moves, tempo, fps), tempo, fps)[0]


def _lead_beats(move: KeyframedMove) -> float:
    """How early a move runs, at its own tempo."""
    return min((BASIC_LEAD if move.basic else LEAD) * move.tempo / 60, MAX_LEAD_BEATS)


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
    tracks: Tracks, moves: Sequence[KeyframedMove], beats: np.ndarray, tempo: float, fps: float
) -> tuple[Clip, dict[str, np.ndarray]]:
    """The clip and the hand misses at `beats`, for the `tracks` of one combination or of several basic `moves`."""
    random = np.random.default_rng(zlib.crc32(moves[0].name.encode()))
    controls = _trunk_controls(vary_trunk(tracks, random), beats, tempo, fps, random)
    move = replace(moves[0], steps=vary_kicks(moves[0].steps, random))
    loads = _stand_on_feet(controls, move, beats, tempo, fps)

    def trunk() -> Clip:
        return humanoid_clip(fps, pose_trunk(controls), controls["hips"] * CENTIMETRE + HUMANOID.offsets[0])

    def arm_solvers(body: Clip) -> dict[str, ArmSolver]:
        return {side: ArmSolver(side, tracks[f"{side}_arm"], body, controls, beats, tempo) for side in SIDES}

    hands = np.stack([solver.rough_wrists() for solver in arm_solvers(trunk()).values()], axis=1)
    _add_pose_model(controls, hands, float(np.mean([each.drive for each in moves])), fps, random)
    changes = np.arange(beats[0], beats[-1] + ATTENTION_BEATS, ATTENTION_BEATS)
    add_focus(controls, hands, np.interp(beats, changes, random.uniform(*ATTENTION, len(changes))), fps)
    add_shoulders(controls, hands, fps)
    body = solve_legs(trunk() if move.basic else counterbalance(trunk(), hands), controls, loads)
    solvers = arm_solvers(body)
    arms = {f"{side}_arm": solver.solve(hands, random) for side, solver in solvers.items()}
    pose_arms(body.rotations, controls | arms)
    _pose_fingers(body.rotations, tracks, beats, tempo)
    return swing_hands_round(body), {side: solver.misses for side, solver in solvers.items()}


def _trunk_controls(
    tracks: Tracks, beats: np.ndarray, tempo: float, fps: float, random: np.random.Generator
) -> RigControls:
    """The controls of all but the arms. A movement starts in the pelvis, and runs up through the chest to the head."""
    tracks = {name: keys for name, keys in tracks.items() if not name.endswith("_arm")}
    timings = {
        name: skew_timing(tracks[name], beats, tempo, random.uniform(*skews, len(tracks[name])))
        for name, (_, skews) in _SUCCESSION.items()
    }
    controls = sample_tracks(tracks, beats, tempo, timings)
    for name, (lag, _) in _SUCCESSION.items():
        controls[name] = follow_through(controls[name], fps, lag)
    add_wind_ups(controls, fps)
    return controls


def _stand_on_feet(
    controls: RigControls, move: KeyframedMove, beats: np.ndarray, tempo: float, fps: float
) -> np.ndarray:
    """Completes the feet and the hips in `controls`. Returns the share (frames, 2) of the weight on each foot."""
    shift = rotate_by_yaw(controls.pop("shift"), np.radians(controls["turn"][:, 0]))
    if move.basic:
        controls["hips"] += shift
        return foot_loads(controls, np.full(len(beats), 0.5))
    footwork = plan_footwork(move, beats, controls["turn"][:, 0], tempo)
    controls |= footwork.controls
    loads = foot_loads(controls, footwork.left_weights)
    flights, counts = np.reshape(footwork.flights, (-1, 2)), beats - _lead_beats(move) / 2
    from_flight = np.maximum(flights[:, :1] - beats, beats - flights[:, 1:]).min(axis=0, initial=1)  # beats
    settling = np.interp(move.drive, SETTLING_DRIVES, SETTLINGS) * smoothstep(2 * from_flight)
    controls["hips"] = settle_on_beats(centre_of_mass_path(controls, loads, fps), counts, settling) + shift
    controls["hips"][:, 1] += rise_and_fall(controls, loads, fps)
    add_flights(controls, flights * 60 / tempo, beats * 60 / tempo)
    return loads


def _add_pose_model(
    controls: RigControls, hands: np.ndarray, drive: float, fps: float, random: np.random.Generator
) -> None:
    """Adds to the trunk, head and knees what a dancer would do unasked, in music of this `drive`."""
    model = built_in_pose_model()
    genres = _LEGATO_GENRES + (_DRIVING_GENRES - _LEGATO_GENRES) * min(drive / FULL_DRIVE, 1)
    balls = np.stack([controls[f"{side}_foot"] * (sign, 1, 1) for side, sign in SIDES.items()], axis=1) * CENTIMETRE
    hips, yaws = controls["hips"] * CENTIMETRE + HUMANOID.offsets[0], np.radians(controls["turn"][:, 0])
    expected = model.predict(window_features(hands, balls + BALL_HEIGHT * quat.Y, hips, yaws, genres, fps))

    # The unevenness changes with the distance that the limbs travel, and not with time, so it stops when they do.
    limbs = np.concatenate([hands, balls], axis=1)
    path = quat.length(np.diff(limbs, axis=0, prepend=limbs[:1])).mean(axis=1).cumsum() / UNEVENNESS_PATH
    draws = model.draw_residuals(int(path[-1]) + 2, random)
    offsets = expected + UNEVENNESS * interpolate_columns(path, np.arange(len(draws)), draws)
    offsets = gaussian_smooth(offsets * _MODEL_GAINS * looseness(controls, fps), 0.04 * fps)

    additions = {name: offsets[:, columns] for name, columns in OUTPUTS.items()}
    additions["left_knee"], additions["right_knee"] = np.hsplit(additions.pop("knees"), 2)
    for name, added in additions.items():
        controls[name] += added / (1 + (controls[name] / KEY_AUTHORITY) ** 2)
    controls["chest"][:, 0] += BREATH_DEGREES * np.sin(2 * np.pi * np.arange(len(hips)) / fps / BREATH_SECONDS)


def _pose_fingers(local_rotations: np.ndarray, tracks: Tracks, beats: np.ndarray, tempo: float) -> None:
    """Shapes both hands as their arms' keys say, in `local_rotations` (frames, bones, 4)."""
    for side, sign in SIDES.items():
        keys = [Key(key.beat, _hand_shape(key), key.accent, key.hold) for key in tracks[f"{side}_arm"]]
        for bone, rotation in finger_rotations(key_curve(keys, tempo)(beats)).items():
            local_rotations[:, BONE[side + bone]] = rotation * (1, sign, sign, 1)


def _hand_shape(key: Key) -> tuple[float, ...]:
    """The shape of an arm key's hand: the one that it names, or else as closed as its pose has it."""
    if key.shape or key.target:
        return tuple(HAND_SHAPES[key.shape or "relaxed"])
    grip, point = key.values[6:]
    closing = np.array([HAND_SHAPES[name] for name in _GRIPS])
    shape = interpolate_columns(np.array(grip), np.array(list(_GRIPS.values())), closing)
    return tuple(shape + (HAND_SHAPES["point"] - shape) * point / 100)
