"""Joins a forward and a backward motion, and spreads what is left between them over both."""

import numpy as np

from scenes.crowd.plan import CLIP, moved
from scenes.crowd.planning.growth import COST, EDGE, HEADING, HUB, RATE_OF, TIME, X, Y
from viewer.math.ground import wrap_angle
from viewer.motion.graph.graph import MotionGraph

LEVER = 0.6  # metres of gap that a radian of heading counts for
FOOT = 0.35  # metres from the root to a planted foot
MOST_SLIDE = 0.065  # metres a second that a nudge may move such a foot
SHARED_BY = 14  # clips at most of the forward motion
MOST_STRETCH = 0.14  # of a clip's length, in all


def closest_pair(
    forward: np.ndarray, backward: np.ndarray, seconds: float, epsilon: float
) -> tuple[float, bool, int, int]:
    """A score that counts both gap and cost, whether the gap is small enough, and the two states that score best.

    The two motions start `seconds` apart. A short walk has little time in which to hide a gap, so it is allowed less.
    """
    here, there = np.nonzero(forward[:, None, HUB] == backward[:, HUB])
    if not len(here):
        return np.inf, False, 0, 0
    apart = forward[here] - backward[there]
    gaps = np.hypot(apart[:, X], apart[:, Y]) + LEVER * np.abs(wrap_angle(apart[:, HEADING]))
    misses = np.maximum(gaps - np.minimum(epsilon, 0.8 * MOST_SLIDE * (seconds + apart[:, TIME]) + 1e-3), 0)
    scores = 12 * misses + 4 * (misses > 0) + 4 * gaps + forward[here, COST] + backward[there, COST]
    best = scores.argmin()
    return float(scores[best]), not misses[best], int(here[best]), int(there[best])


def joined(graph: MotionGraph, forward: np.ndarray, backward: np.ndarray, size: float) -> np.ndarray | None:
    """Clips from the start of one motion exactly to that of the other, or None if the feet would slide.

    The two end near each other. Gauss and Newton's method finds the least nudges that close the gap.
    """
    steps = np.vstack([forward[1:], backward[:0:-1]])
    clips = np.zeros(len(steps), CLIP)
    clips["edge"] = steps[:, EDGE]
    clips["duration"] = graph.durations[clips["edge"]] / steps[:, RATE_OF]
    clips["time"] = forward[0, TIME] + np.cumsum(clips["duration"]) - clips["duration"]
    first = max(len(forward) - 1 - SHARED_BY, 0)
    clips["place"][:first] = forward[:first, :3]
    shared, moves = clips[first:], graph.displacements[clips["edge"][first:]]
    ease = shared["duration"][:, None] * (graph.kinds[shared["edge"], None] != "idle") * (1, 1, FOOT**-2)
    for _ in range(6):
        places = _chained(forward[first, :3], moves, size, shared["nudge"])
        miss = backward[0, :3] - places[-1]
        miss[2] = wrap_angle(miss[2])
        if np.abs(miss).max() < 1e-4:
            shared["place"] = places[:-1]
            slides = np.hypot(*shared["nudge"].T[:2]) + FOOT * np.abs(shared["nudge"][:, 2])
            return clips if (slides <= MOST_SLIDE * shared["duration"]).all() else None
        slopes = _slopes(places)
        pull = np.linalg.solve(np.einsum("nab,nb,ncb->ac", slopes, ease, slopes) + 1e-9 * np.eye(3), miss)
        shared["nudge"] += ease * (pull @ slopes)
    return None


def retimed(graph: MotionGraph, clips: np.ndarray, change: float) -> np.ndarray:
    """Ending up to `change` seconds later, by playing the last clips a little slower or faster."""
    clips = clips.copy()
    last = clips[-2 * SHARED_BY :]
    slack = graph.durations[last["edge"]] * (1 + np.sign(change) * MOST_STRETCH) - last["duration"]
    last["duration"] += slack * np.clip(change / (slack.sum() or 1), 0, 1)
    clips["time"] = clips["time"][:1] + np.cumsum(clips["duration"]) - clips["duration"]
    return clips


def _chained(start: np.ndarray, moves: np.ndarray, size: float, nudges: np.ndarray) -> np.ndarray:
    """(clips + 1, 3) the places that clips lead through, one after another."""
    places = np.zeros((len(moves) + 1, 3))
    places[:, 2] = start[2] + np.append(0, np.cumsum(moves[:, 2] + nudges[:, 2]))
    places[1:, :2] = np.cumsum(moved(places[:-1], moves, size, nudges)[:, :2], axis=0)
    places[:, :2] += start[:2]
    return places


def _slopes(places: np.ndarray) -> np.ndarray:
    """(clips, 3, 3) how the last place moves with each clip's nudge."""
    slopes = np.zeros((len(places) - 1, 3, 3))
    cosine, sine = np.cos(places[:-1, 2]), np.sin(places[:-1, 2])
    x, y = (places[-1, :2] - (places[:-1, :2] + places[1:, :2]) / 2).T
    slopes[:, 0], slopes[:, 1], slopes[:, 2, 2] = (
        np.column_stack([cosine, -sine, -y]),
        np.column_stack([sine, cosine, x]),
        1,
    )
    return slopes
