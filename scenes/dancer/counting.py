"""Finds where a dancer would count in a clip.

`MotionCurves` measure how much the body moves. Their minima are motion beats, at which it arrives in a pose. Each way
of counting a clip is a `TempoHypothesis`. Mocap that comes with no music is counted at several tempos.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds
from viewer.motion.humanoid import BODY_BONES, BONE, SIDES

# The eight bones of the arms and legs, each with the joint at its far end.
_CHAINS = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
LIMBS = {side + bone: side + child for chain in _CHAINS for side in SIDES for bone, child in pairwise(chain)}
ARMS, LEGS = slice(0, 4), slice(4, 8)  # of `LIMBS`

CURVE_SIGMA = 1 / 12  # seconds of blur; the eye takes no quicker change of speed for a beat
BEAT_DIP = 0.12  # metres a second by which the body slows in a motion beat of strength 1 - 1/e

COUNT_PERIODS = (0.36, 0.43, 0.51, 0.61, 0.73, 0.87)  # seconds from count to count, of each tempo hypothesis
QUICK_PERIODS = (0.31, 0.36)  # seconds from beat to beat, of those in double time
PHASE_COUNTS = 16  # a phase is one cycle of choreography, and no segment crosses its end
MAX_COUNT_STRETCH = 1.4  # the factor by which one count may be longer or shorter than the period
UNEVENNESS_COST = 14.0  # for each squared unit of the logarithm of that factor
MAX_SNAP = 0.2  # counts by which a motion beat may miss a count that is known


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

    period: float  # the usual seconds of a count, or 0 for keyframed counts, which are kept at any tempo
    frames: np.ndarray  # at which each count starts
    beat_strengths: np.ndarray  # of the motion beat in each of those frames, or 0 if there is none
    phases: np.ndarray  # counts since the start of the phase
    is_break: np.ndarray  # True at a breakpoint, where a segment starts or ends
    cycle: int = 8  # counts after which the steps start again from "one"
    bar_confidence: float = 0.2  # from 0 to 1; the default is for bars that are guessed from motion
    offbeats: np.ndarray | None = None  # in double time: the frame of the beat that belongs halfway through each count

    def in_double_time(self) -> "TempoHypothesis":
        """The same beats, two to a count. A count's strength is the mean of both."""
        counts = np.arange(self.phases[0] % 2, len(self.frames), 2)
        offbeats = np.minimum(counts + 1, len(self.frames) - 1)
        is_break = self.is_break[counts] | np.isin(counts, [*counts[:1], *counts[-1:]])
        strengths = (self.beat_strengths[counts] + self.beat_strengths[offbeats]) / 2
        return TempoHypothesis(
            2 * self.period, self.frames[counts], strengths, self.phases[counts] // 2, is_break,
            max(self.cycle // 2, 1), self.bar_confidence, self.frames[offbeats],
        )  # fmt: skip


def bar_weights(positions: np.ndarray, per_bar: int) -> np.ndarray:
    """The weights of `positions` in the bar: 1 for the downbeat at 0, a half in the middle of a bar of four, else 0."""
    return (positions == 0) + 0.5 * ((positions == 2) & (per_bar == 4))


def find_tempo_hypotheses(curves: MotionCurves, unsteadiness: np.ndarray) -> list[TempoHypothesis]:
    """Counts mocap at each period that it is long enough for. `unsteadiness` (frames,) is high where a cut is bad."""
    strengths = curves.beat_strengths()
    evidence = strengths.copy()
    evidence[curves.limb_beats()] += 0.15

    def count_at(period: float) -> TempoHypothesis:
        frames = track_counts(evidence, period * curves.fps)
        downbeat = max(range(4), key=lambda first: strengths[frames[first::4]].sum())
        phases = (np.arange(len(frames)) - downbeat) % PHASE_COUNTS
        is_break = _find_breakpoints(strengths[frames] - unsteadiness[frames], phases)
        return TempoHypothesis(period, frames, strengths[frames], phases, is_break)

    return [*map(count_at, COUNT_PERIODS), *(count_at(period).in_double_time() for period in QUICK_PERIODS)]


def count_on_beats(curves: MotionCurves, times: np.ndarray, numbers: np.ndarray) -> list[TempoHypothesis]:
    """Counts mocap on the beats of its music, which have `times` and `numbers` from a "one". Cuts are every two beats.

    For a quick song it is counted in double time too: on two of its beats or, if those are slow, on their halves.
    """
    period, frames = float(np.diff(times).mean()), (times * curves.fps).round().astype(int)
    strengths = scipy.ndimage.maximum_filter1d(curves.beat_strengths(), 2 * round(MAX_SNAP * period * curves.fps) + 1)
    is_break = (numbers % 2 == 0) | np.isin(numbers, numbers[[0, -1]])
    plain = TempoHypothesis(period, frames, strengths[frames], numbers % PHASE_COUNTS, is_break, bar_confidence=0.7)
    if period < 1.5 * QUICK_PERIODS[-1]:
        return [plain, plain.in_double_time()]
    halves = np.append((frames[:-1] + frames[1:]) // 2, frames[-1])
    return [plain, replace(plain, offbeats=halves, beat_strengths=(strengths[frames] + strengths[halves]) / 2)]


def count_keyframed(curves: MotionCurves, count_frames: np.ndarray, beats: int) -> list[TempoHypothesis]:
    """Counts repeats of a move of `beats`, as keyed and in double time. Each count moves to a motion beat nearby."""
    strengths, counts = curves.beat_strengths(), np.arange(len(count_frames))
    snap = round(MAX_SNAP * (count_frames[1] - count_frames[0]))
    nearby = count_frames.round().astype(int)[:, None] + sorted(range(-snap, snap + 1), key=abs)
    frames = nearby[counts, strengths[nearby].argmax(axis=1)]
    is_break = counts % (beats if beats <= 8 else beats // 2) == 0
    plain = TempoHypothesis(0, frames, strengths[frames], counts, is_break, beats, 1)
    return [plain] if beats % 4 else [plain, plain.in_double_time()]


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
