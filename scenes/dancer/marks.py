"""Indexes a clip for motion matching. Each count of each way of counting it gets a mark, and so does its mirror image.

A mark is one row of the motion database, and holds all that matching knows of that count. A pose that is fit to freeze
in, or to end on, also gets a hold: a run of marks through which the take's time only creeps.
"""

import numpy as np

from scenes.dancer.counting import (
    LIMBS,
    PHASE_COUNTS,
    MotionCurves,
    TempoHypothesis,
    bar_weights,
    count_keyframed,
    count_on_beats,
    find_tempo_hypotheses,
)
from scenes.dancer.posture import body_yaws, expression_curve, imbalance, is_sliding, pose_sizes
from viewer.math.filters import gaussian_smooth
from viewer.math.ground import rotate_by_yaw, to_ground
from viewer.motion.cleaning import hand_penetration, peak_accelerations
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, BONE, SIDES, TOES, mirror_positions

FEATURES = ("displacement", *LIMBS, "bounce")
"""The motion features that are measured over each count, and that an interpreter asks for. See `MotionCurves`."""

MAX_SEGMENT_COUNTS = 8
MOVE_DURATION = 2.0  # seconds of mocap that a viewer would take for one move
ANGLED_YAWS = np.radians([25, 60])  # from the audience, between which a keyframed facing comes to count as expression
TURNING_CURVE = (0.5, 1.5), (0, 0.25)  # what mocap's rate of turn, in radians a second, adds to its expression

HOLD_CREEP = 0.01  # seconds of the take in each count of a hold, so that the pose stays alive
MAX_HELD_SPEED = 0.3  # metres a second of the average joint, in a keyframed pose that is held
POSE_SPACING = 5.0  # seconds of mocap, of which the best pose gets a hold
NO_POSE = -128

# The pose vector has the positions of `_POSE_JOINTS`, the velocities and accelerations of `_END_JOINTS`, and the
# rate of turn. All are scaled to metres, so that the distance between two vectors is the cost of a transition.
_END_JOINTS = [BONE[bone] for bone in ("hips", "head", "leftHand", "rightHand", "leftToes", "rightToes")]
_POSE_JOINTS = _END_JOINTS + [BONE[side + bone] for side in SIDES for bone in ("UpperArm", "LowerArm", "LowerLeg")]
_FOOT_HEIGHT_WEIGHT = 3.0  # a foot that is up on one side of a transition and down on the other is very noticeable
_VELOCITY_WEIGHT = 0.16  # seconds
_TURN_WEIGHT = 0.6  # metres a radian
_DIFFERENCE_FRAMES = 4  # each way, for finite differences

MARK = np.dtype(
    [
        ("take", "i4"),  # index in the database
        ("mirrored", "?"),
        ("period", "f4"),  # of its tempo hypothesis
        ("time", "f8"),  # seconds into the take
        ("seconds", "f4"),  # to the next mark
        ("offbeat", "f8"),  # in double time: seconds into the take of the beat halfway through the count. Else NaN.
        ("room", "i1"),  # counts that a segment from here may last
        ("phase", "i1"),  # counts since the start of its phase
        ("cycle", "i1"),  # see `TempoHypothesis.cycle`
        ("is_break", "?"),  # whether it is a breakpoint
        ("is_hold", "?"),
        ("since_pose", "i1"),  # counts since a pose that can be held, negative on the way into it; or `NO_POSE`
        ("pose_score", "f4"),  # on the way into a pose of mocap: how good it is to hold, from about 0 to 2
        ("expression", "f4"),  # the mean in its count; see `expression_curve`
        ("beat_strength", "f4"),  # see `TempoHypothesis.beat_strengths`
        ("acceleration", "f4"),  # the greatest in its count; see `peak_accelerations`
        ("hand_depth", "f4"),  # the greatest in its count; see `hand_penetration`
        ("imbalance", "f4"),  # the greatest in its count; see `imbalance`
        ("sliding", "f4"),  # the fraction of its count; see `is_sliding`
        ("bar_weight", "f4"),  # see `bar_weights`
        ("bar_confidence", "f4"),
        ("move", "i4"),  # a number shared by the marks that a viewer would take for the same move
        ("anchor", "c8"),  # the ground position between the feet, in the take
        ("yaw", "f4"),  # the body's yaw in the take, running on through whole turns; if keyframed, only those
        ("features", "f4", len(FEATURES)),
        ("pose", "f2", 3 * len(_POSE_JOINTS) + 6 * len(_END_JOINTS) + 1),
    ]
)


def mark_mocap(clip: Clip, beats: tuple[np.ndarray, np.ndarray] | None = None) -> np.ndarray:
    """The marks of a cleaned humanoid clip. `beats` are the times and the numbers of its music's, if they are known."""
    world_positions = clip.world_positions()
    curves, yaws = MotionCurves.of(world_positions, clip.fps), body_yaws(world_positions, clip.fps)
    lower_foot, higher_foot = np.sort(world_positions[:, TOES, 1] - BALL_HEIGHT).T
    turn_rates = np.abs(np.gradient(yaws)) * clip.fps
    unsteadiness = 10 * lower_foot + 1.5 * higher_foot + 0.1 * turn_rates
    if beats and len(beats[0]) > 1:
        hypotheses = count_on_beats(curves, *beats)
    else:
        hypotheses = find_tempo_hypotheses(curves, unsteadiness)
    expressions = expression_curve(world_positions, yaws) + np.interp(turn_rates, *TURNING_CURVE)
    marks = _build_marks(clip, world_positions, yaws, expressions, hypotheses)

    # A pose to hold is large, and is one in which the dancer has come to rest with both feet down.
    scores = pose_sizes(world_positions, yaws) - 2 * unsteadiness - curves.displacement
    scores -= 10 * np.maximum(imbalance(world_positions, clip.fps) - 0.08, 0)
    arrivals = marks["time"][1:][(marks["room"][:-1] > 0) & (marks["time"][1:] < clip.duration - 0.2)]
    holds = []
    for window in np.unique(arrivals // POSE_SPACING):
        times = arrivals[arrivals // POSE_SPACING == window]
        pose_scores = scores[(times * clip.fps).round().astype(int)]
        poses = np.flatnonzero(marks["time"] == times[pose_scores.argmax()])
        leads = poses[marks["room"][poses - 1] > 0] - 1
        marks["is_break"][poses], marks["since_pose"][leads], marks["pose_score"][leads] = True, -1, pose_scores.max()
        holds += _holds(marks[poses])
    return np.concatenate([marks, *holds])


def mark_keyframed(clip: Clip, count_frames: np.ndarray, beats: int, ends_held: bool = False) -> np.ndarray:
    """The marks of repeats of a keyframed move of `beats`, whose counts were keyed at `count_frames`.

    It is keyed for an audience towards +Z, so its marks keep it facing that way. A freeze or an ending `ends_held`.
    """
    world_positions = clip.world_positions()
    curves, yaws = MotionCurves.of(world_positions, clip.fps), body_yaws(world_positions, clip.fps)
    hypotheses = count_keyframed(curves, count_frames, beats)
    turns = 2 * np.pi * np.round(yaws / (2 * np.pi))
    angling = np.interp(np.abs(yaws - turns), ANGLED_YAWS, (0, 1))
    expressions = expression_curve(world_positions, yaws) + angling
    marks = _build_marks(clip, world_positions, turns, expressions, hypotheses)
    marks["move"] = 0
    if not ends_held:
        return marks
    speeds = np.add.reduceat(curves.displacement, hypotheses[0].frames)[:-1] / np.diff(hypotheses[0].frames)
    pose = np.flatnonzero(speeds > MAX_HELD_SPEED).max(initial=-1) + 1
    marks["since_pose"] = marks["phase"] - np.where(np.isnan(marks["offbeat"]), pose, (pose + 1) // 2)
    marks["bar_confidence"] = 0  # the music says where the pose belongs
    return np.concatenate([marks, *_holds(marks[marks["time"] == marks["time"].max()])])


def _build_marks(
    clip: Clip, world_positions: np.ndarray, world_yaws: np.ndarray, expressions: np.ndarray,
    hypotheses: list[TempoHypothesis],
) -> np.ndarray:  # fmt: skip
    """The marks of each hypothesis in turn, and then those of the clip's mirror image."""
    parts, fps = [np.zeros(0, MARK)], clip.fps
    hand_depths = np.concatenate([hand_penetration(block.world_pose()) for block in clip.blocks()])
    flaws = {"acceleration": peak_accelerations(world_positions, fps), "hand_depth": hand_depths}
    flaws["imbalance"], slides = imbalance(world_positions, fps), is_sliding(world_positions, fps)
    sides = ((False, world_positions, world_yaws), (True, mirror_positions(world_positions).astype(float), -world_yaws))
    for mirrored, positions, yaws in sides:
        curves = MotionCurves.of(positions, fps)
        totals = np.column_stack([curves.displacement, curves.limbs, curves.bounce, expressions, slides]).cumsum(axis=0)
        for hypothesis in (each for each in hypotheses if len(each.frames) > 1):
            parts.append(marks := _timing_marks(hypothesis, fps))
            frames = hypothesis.frames
            means = np.diff(totals[frames], axis=0) / np.diff(frames)[:, None]
            means = np.vstack([means, means[-1:]])
            marks["features"] = gaussian_smooth(means[:, :-2], 0.8)
            marks["expression"], marks["sliding"] = means[:, -2:].T
            for name, values in flaws.items():
                marks[name][:-1] = np.maximum.reduceat(values, frames)[:-1]
            marks["mirrored"], marks["yaw"] = mirrored, yaws[frames]
            marks["anchor"] = to_ground(positions[frames][:, TOES].mean(axis=1))
            marks["pose"] = _pose_vectors(positions, yaws, frames, fps)
    return np.concatenate(parts)


def _timing_marks(hypothesis: TempoHypothesis, fps: float) -> np.ndarray:
    """Marks with only the fields that follow from the counting."""
    marks, phases = np.zeros(len(hypothesis.frames), MARK), hypothesis.phases
    marks["period"], marks["time"] = hypothesis.period, hypothesis.frames / fps
    marks["seconds"] = np.pad(np.diff(marks["time"]), (0, 1), "edge")
    marks["room"] = np.minimum(np.minimum(np.arange(len(marks))[::-1], PHASE_COUNTS - phases), MAX_SEGMENT_COUNTS)
    marks["phase"], marks["is_break"], marks["beat_strength"] = phases, hypothesis.is_break, hypothesis.beat_strengths
    marks["offbeat"] = np.nan if hypothesis.offbeats is None else hypothesis.offbeats / fps
    per_bar = 4 if hypothesis.cycle % 3 else 3
    marks["cycle"], marks["bar_weight"] = hypothesis.cycle, bar_weights(phases % per_bar, per_bar)
    marks["bar_confidence"], marks["move"] = hypothesis.bar_confidence, marks["time"] // MOVE_DURATION
    marks["since_pose"] = NO_POSE
    return marks


def _holds(poses: np.ndarray) -> list[np.ndarray]:
    """The hold of a pose, and that of its mirror image. `poses` are the marks that start in either."""
    holds, counts = [], np.arange(MAX_SEGMENT_COUNTS + 1)
    for mirrored in (False, True):
        holds.append(hold := poses[poses["mirrored"] == mirrored][:1].repeat(len(counts)))
        hold["time"] += HOLD_CREEP * counts
        hold["seconds"], hold["offbeat"], hold["room"], hold["is_break"] = HOLD_CREEP, np.nan, counts[::-1], counts == 0
        hold["is_hold"], hold["since_pose"] = True, NO_POSE
    return holds


def _pose_vectors(world_positions: np.ndarray, yaws: np.ndarray, frames: np.ndarray, fps: float) -> np.ndarray:
    """The pose vector in each of `frames`, in the space of that frame's own anchor and yaw."""
    around = np.clip(frames + np.array([[-1], [0], [1]]) * _DIFFERENCE_FRAMES, 0, len(world_positions) - 1)
    origins = world_positions[frames][:, TOES].mean(axis=1, keepdims=True) * (1, 0, 1)
    before, now, after = rotate_by_yaw(world_positions[:, _POSE_JOINTS][around] - origins, -yaws[frames, None])
    scale = _VELOCITY_WEIGHT * fps / _DIFFERENCE_FRAMES
    velocities = (after - before)[:, : len(_END_JOINTS)] * scale / 2
    accelerations = (after - 2 * now + before)[:, : len(_END_JOINTS)] * scale**2 / 4
    now[:, 4:6, 1] *= _FOOT_HEIGHT_WEIGHT
    turn_rates = (yaws[around[2]] - yaws[around[0]]) * scale / 2 * _TURN_WEIGHT
    return np.column_stack([np.hstack([now, velocities, accelerations]).reshape(len(frames), -1), turn_rates])
