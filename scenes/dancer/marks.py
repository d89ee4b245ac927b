"""Indexes a clip for motion matching: finds where a dancer would count in it, and describes each count.

1. `MotionCurves` measure how much the body moves. Their minima are motion beats, at which it arrives in a pose.
2. Mocap comes with no music, so it is counted at several tempos. Each way of counting is a `TempoHypothesis`.
3. Each count of each hypothesis gets a mark, and so does its mirror image. A mark is one row of the motion database,
   and holds all that matching knows of that count.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds
from viewer.math.ground import rotate_by_yaw, to_ground
from viewer.motion.cleaning import hand_penetration, peak_accelerations
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, BONE, SIDES, THIGHS, TOES, mirror_positions

# The eight bones of the arms and legs, each with the joint at its far end.
_CHAINS = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
LIMBS = {side + bone: side + child for chain in _CHAINS for side in SIDES for bone, child in pairwise(chain)}
ARMS, LEGS = slice(0, 4), slice(4, 8)  # of `LIMBS`

FEATURES = ("displacement", *LIMBS, "bounce")
"""The motion features that are measured over each count, and that an interpreter asks for. See `MotionCurves`."""

CURVE_SIGMA = 1 / 12  # seconds of blur; the eye takes no quicker change of speed for a beat
BEAT_DIP = 0.12  # metres a second by which the body slows in a motion beat of strength 1 - 1/e

COUNT_PERIODS = (0.36, 0.43, 0.51, 0.61, 0.73, 0.87)  # seconds from count to count, of each tempo hypothesis
PHASE_COUNTS = 16  # a phase is one cycle of choreography, and no segment crosses its end
MAX_SEGMENT_COUNTS = 8
MAX_COUNT_STRETCH = 1.4  # the factor by which one count may be longer or shorter than the period
UNEVENNESS_COST = 14.0  # for each squared unit of the logarithm of that factor
MAX_SNAP = 0.2  # counts by which a keyframed count moves to meet a motion beat
MOVE_DURATION = 2.0  # seconds of mocap that a viewer would take for one move

# The pose vector has the positions of `_POSE_JOINTS`, the velocities and accelerations of `_END_JOINTS`, and the
# rate of turn. All are scaled to metres, so that the distance between two vectors is the cost of a transition.
_END_JOINTS = [BONE[bone] for bone in ("hips", "head", "leftHand", "rightHand", "leftToes", "rightToes")]
_POSE_JOINTS = _END_JOINTS + [BONE[side + bone] for side in SIDES for bone in ("UpperArm", "LowerArm", "LowerLeg")]
_UPPER_ARMS = [BONE[side + "UpperArm"] for side in SIDES]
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
        ("offbeat", "f8"),
        ("is_hold", "?"),
        ("expression", "f4"),
        ("room", "i1"),  # counts that a segment from here may last
        ("phase", "i1"),  # counts since the start of its phase
        ("is_break", "?"),  # whether it is a breakpoint
        ("beat_strength", "f4"),  # see `TempoHypothesis.beat_strengths`
        ("acceleration", "f4"),  # the greatest in its count; see `peak_accelerations`
        ("hand_depth", "f4"),  # the greatest in its count; see `hand_penetration`
        ("bar_weight", "f4"),  # see `bar_weights`
        ("bar_confidence", "f4"),
        ("move", "i4"),  # a number shared by the marks that a viewer would take for the same move
        ("anchor", "c8"),  # the ground position between the feet, in the take
        ("yaw", "f4"),  # the body's yaw in the take, running on through whole turns
        ("features", "f4", len(FEATURES)),
        ("pose", "f4", 3 * len(_POSE_JOINTS) + 6 * len(_END_JOINTS) + 1),
    ]
)


@dataclass(frozen=True, eq=False)
class MotionCurves:
    """How much a body moves in each frame."""

    fps: float
    displacement: np.ndarray  # (frames,) metres a second of the average joint
    limbs: np.ndarray  # (frames, LIMBS) radians a second
    bounce: np.ndarray  # (frames,) metres a second of the hips, up or down

    @classmethod
    def of(cls, world_positions: np.ndarray, fps: float) -> "MotionCurves":
        """The curves of the humanoid's `world_positions` (frames, bones, 3)."""
        starts, ends = (world_positions[:, [BONE[bone] for bone in bones]] for bones in (LIMBS, LIMBS.values()))
        displacement = point_speeds(world_positions[:, BODY_BONES], fps).mean(axis=1)
        limbs, bounce = point_speeds(quat.normalise(ends - starts), fps), point_speeds(world_positions[:, 0, 1:2], fps)
        return cls(fps, *(gaussian_smooth(speeds, CURVE_SIGMA * fps) for speeds in (displacement, limbs, bounce)))

    def beat_strengths(self) -> np.ndarray:
        """The strength (frames,) of each motion beat, from 0.3 to 1 by how far the whole body slows, and 0 between."""
        frames, depths = _local_minima(self.displacement)
        strengths = np.zeros(len(self.displacement))
        strengths[frames] = 0.3 + 0.7 * (1 - np.exp(-depths / BEAT_DIP))
        return strengths

    def limb_beats(self) -> np.ndarray:
        """The frames in which the arms or the legs are slowest: the rhythms of the upper and the lower body."""
        return np.union1d(*(_local_minima(self.limbs[:, limbs].mean(axis=1))[0] for limbs in (ARMS, LEGS)))


@dataclass(frozen=True, eq=False)
class TempoHypothesis:
    """One way to count a clip. Each array is (counts + 1,), with an item for the end of the last count."""

    period: float  # one of `COUNT_PERIODS`, or 0 for keyframed counts, which are their clip's only hypothesis
    frames: np.ndarray  # at which each count starts
    beat_strengths: np.ndarray  # of the motion beat in each of those frames, or 0 if there is none
    phases: np.ndarray  # counts since the start of the phase
    is_break: np.ndarray  # True at a breakpoint, where a segment starts or ends
    per_bar: int = 4
    bar_confidence: float = 0.2  # from 0 to 1; the default is for bars that are guessed from motion


def mark_mocap(clip: Clip) -> np.ndarray:
    """The marks of a cleaned humanoid clip that has no music."""
    world_positions = clip.world_positions()
    yaws = body_yaws(world_positions, clip.fps)
    lower_foot, higher_foot = np.sort(world_positions[:, TOES, 1] - BALL_HEIGHT).T
    unsteadiness = 10 * lower_foot + 1.5 * higher_foot + 0.1 * np.abs(np.gradient(yaws)) * clip.fps
    hypotheses = find_tempo_hypotheses(MotionCurves.of(world_positions, clip.fps), unsteadiness)
    return _build_marks(clip, world_positions, yaws, hypotheses)


def mark_keyframed(clip: Clip, yaws: np.ndarray, count_frames: np.ndarray, move_counts: int) -> np.ndarray:
    """The marks of repeats of a keyframed move of `move_counts`, whose counts were keyed at `count_frames`."""
    world_positions = clip.world_positions()
    strengths = MotionCurves.of(world_positions, clip.fps).beat_strengths()
    counts, snap = np.arange(len(count_frames)), round(MAX_SNAP * (count_frames[1] - count_frames[0]))
    nearby = count_frames.round().astype(int)[:, None] + sorted(range(-snap, snap + 1), key=abs)
    frames, per_bar = nearby[counts, strengths[nearby].argmax(axis=1)], 4 if move_counts % 3 else 3
    hypothesis = TempoHypothesis(0, frames, strengths[frames], counts, counts % move_counts == 0, per_bar, 1)
    marks = _build_marks(clip, world_positions, yaws, [hypothesis])
    marks["move"] = 0
    return marks


def body_yaws(world_positions: np.ndarray, fps: float) -> np.ndarray:
    """The humanoid's smoothed, unwrapped yaw (frames,), from the lines across its hips and its shoulders."""
    left, right = (world_positions[:, THIGHS] + world_positions[:, _UPPER_ARMS] / 2).swapaxes(0, 1)
    return gaussian_smooth(np.unwrap(np.angle(to_ground(left - right) / 1j)), 0.15 * fps)


def bar_weights(positions: np.ndarray, per_bar: int) -> np.ndarray:
    """The weights of `positions` in the bar: 1 for the downbeat at 0, a half in the middle of a bar of four, else 0."""
    return (positions == 0) + 0.5 * ((positions == 2) & (per_bar == 4))


def find_tempo_hypotheses(curves: MotionCurves, unsteadiness: np.ndarray) -> list[TempoHypothesis]:
    """Counts mocap at each period that it is long enough for. `unsteadiness` (frames,) is high where a cut is bad."""
    strengths, hypotheses = curves.beat_strengths(), []
    evidence = strengths.copy()
    evidence[curves.limb_beats()] += 0.15
    for period in COUNT_PERIODS:
        if len(frames := track_counts(evidence, period * curves.fps)) > 1:
            downbeat = max(range(4), key=lambda first: strengths[frames[first::4]].sum())
            phases = (np.arange(len(frames)) - downbeat) % PHASE_COUNTS
            is_break = _find_breakpoints(strengths[frames] - unsteadiness[frames], phases)
            hypotheses.append(TempoHypothesis(period, frames, strengths[frames], phases, is_break))
    return hypotheses


def track_counts(evidence: np.ndarray, period: float) -> np.ndarray:
    """The frames, about `period` frames apart, with the most `evidence` (frames,): beat tracking as in Ellis (2007)."""
    gaps = np.arange(round(period / MAX_COUNT_STRETCH), round(period * MAX_COUNT_STRETCH) + 1)
    gap_costs = UNEVENNESS_COST * np.log(gaps / period) ** 2
    scores, previous = np.zeros(len(evidence)), np.zeros(len(evidence), int)
    for start in range(0, len(evidence), gaps[0]):  # no count in a block can follow another in it
        block = np.arange(start, min(start + gaps[0], len(evidence)))
        before = block[:, None] - gaps
        totals = np.where(before < 0, 0, scores[np.maximum(before, 0)]) - gap_costs
        previous[block], scores[block] = block - gaps[totals.argmax(axis=1)], totals.max(axis=1) + evidence[block]
    last_period = max(len(evidence) - round(period), 0)
    frames = [last_period + int(scores[last_period:].argmax())]
    while previous[frames[-1]] >= 0:
        frames.append(previous[frames[-1]])
    return np.array(frames[::-1])


def _local_minima(curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frame of each local minimum, and its depth below the lower of the peaks beside it."""
    is_falling = np.diff(curve) < 0
    frames = np.flatnonzero(is_falling[:-1] & ~is_falling[1:]) + 1
    peaks = np.maximum.reduceat(curve, np.append(0, frames))
    return frames, np.minimum(peaks[:-1], peaks[1:]) - curve[frames]


def _find_breakpoints(steadiness: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """True at the ends of the clip and of its phases, and where the body is steadier than on the counts beside."""
    padded = np.pad(steadiness, 1, constant_values=-np.inf)
    is_break = ((steadiness >= padded[:-2]) & (steadiness >= padded[2:]) & (steadiness > 0)) | (phases == 0)
    is_break[[0, -1]] = True
    return is_break


def _build_marks(
    clip: Clip, world_positions: np.ndarray, world_yaws: np.ndarray, hypotheses: list[TempoHypothesis]
) -> np.ndarray:
    """The marks of each hypothesis in turn, and then those of the clip's mirror image."""
    parts, fps = [np.zeros(0, MARK)], clip.fps
    hand_depths = np.concatenate([hand_penetration(block.world_pose()) for block in clip.blocks()])
    flaws = {"acceleration": peak_accelerations(world_positions, fps), "hand_depth": hand_depths}
    sides = ((False, world_positions, world_yaws), (True, mirror_positions(world_positions).astype(float), -world_yaws))
    for mirrored, positions, yaws in sides:
        curves = MotionCurves.of(positions, fps)
        totals = np.column_stack([curves.displacement, curves.limbs, curves.bounce]).cumsum(axis=0)
        for hypothesis in hypotheses:
            parts.append(marks := _timing_marks(hypothesis, fps))
            frames = hypothesis.frames
            means = np.diff(totals[frames], axis=0) / np.diff(frames)[:, None]
            marks["features"] = gaussian_smooth(np.vstack([means, means[-1:]]), 0.8)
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
    marks["offbeat"] = np.nan
    marks["seconds"] = np.pad(np.diff(marks["time"]), (0, 1), "edge")
    marks["room"] = np.minimum(np.minimum(np.arange(len(marks))[::-1], PHASE_COUNTS - phases), MAX_SEGMENT_COUNTS)
    marks["phase"], marks["is_break"], marks["beat_strength"] = phases, hypothesis.is_break, hypothesis.beat_strengths
    marks["bar_weight"] = bar_weights(phases % hypothesis.per_bar, hypothesis.per_bar)
    marks["bar_confidence"], marks["move"] = hypothesis.bar_confidence, marks["time"] // MOVE_DURATION
    return marks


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
