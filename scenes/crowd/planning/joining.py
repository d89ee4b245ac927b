"""Joins a forward and a backward motion, and spreads what is left between them over both."""

import numpy as np

from scenes.crowd.plan import CLIP, moved
from scenes.crowd.planning.growth import COST, EDGE, HEADING, HUB, RATE_OF, TIME, X, Y
from viewer.graph.graph import MotionGraph

LEVER = 0.6  # metres of gap that a radian of heading counts for
FOOT = 0.35  # metres from the root to a planted foot
MOST_SLIDE = 0.065  # metres a second that a nudge may move such a foot
SHARED_BY = 14  # clips at most of the forward motion
MOST_STRETCH = 0.14  # of a clip's length, in all


def closest_pair(forward: np.ndarray, backward: np.ndarray, epsilon: float) -> tuple[int, int, float, float]:
    """The states at one hub that are best to join, by how far they miss `epsilon`, and a score that counts cost too.

    A short motion has little time in which to hide a gap, so it is allowed less.
    """
    first = max(len(forward) - SHARED_BY, 0)
    ours, theirs = forward[first:, None], backward[None]
    turn = np.abs((ours[..., HEADING] - theirs[..., HEADING] + np.pi) % (2 * np.pi) - np.pi)
    gaps = np.hypot(ours[..., X] - theirs[..., X], ours[..., Y] - theirs[..., Y]) + LEVER * turn
    seconds = ours[..., TIME] - forward[0, TIME] + backward[0, TIME] - theirs[..., TIME]
    misses = gaps - np.minimum(epsilon, MOST_SLIDE * seconds + 1e-3) + 1e3 * (ours[..., HUB] != theirs[..., HUB])
    scores = 12 * np.maximum(misses, 0) + 4 * (misses > 0) + ours[..., COST] + theirs[..., COST] + gaps
    here, there = np.unravel_index(scores.argmin(), scores.shape)
    return first + int(here), int(there), float(misses[here, there]), float(scores[here, there])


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
    shared, moves = clips[first:], graph.moves[clips["edge"][first:]]
    ease = shared["duration"][:, None] * (graph.kinds[shared["edge"], None] != "idle") * (1, 1, FOOT**-2)
    for _ in range(6):
        places = _chained(forward[first, :3], moves, size, shared["nudge"])
        miss = backward[0, :3] - places[-1]
        miss[2] = (miss[2] + np.pi) % (2 * np.pi) - np.pi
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
