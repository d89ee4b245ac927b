"""Clips that need no search: idles, and actions on the spot. And the track that any clips leave."""

from collections.abc import Sequence

import numpy as np

from scenes.crowd.plan import CLIP, moved, played
from scenes.crowd.planning.traffic import RATE, tick_at
from viewer.motion.graph.graph import MotionGraph

SHORTEST_WAIT = 0.35  # seconds


def end_time(clips: np.ndarray) -> float:
    return float(clips["time"][-1] + clips["duration"][-1])


def end_place(graph: MotionGraph, clips: np.ndarray, size: float) -> np.ndarray:
    return moved(clips["place"][-1], graph.displacements[clips["edge"][-1]], size, clips["nudge"][-1])


def in_turn(graph: MotionGraph, edges: Sequence[int], place: np.ndarray, time: float, stretch: float = 1) -> np.ndarray:
    """All of them start from the same `place`."""
    clips = np.zeros(len(edges), CLIP)
    clips["edge"], clips["place"] = edges, place
    clips["duration"] = graph.durations[clips["edge"]] * stretch
    clips["time"] = time + np.cumsum(clips["duration"]) - clips["duration"]
    return clips


def idling(
    graph: MotionGraph, place: np.ndarray, span: tuple[float, float], is_seated: bool, random: np.random.Generator
) -> np.ndarray:
    """Idles that fill a span of time exactly. Their order and pace are random, so no two people keep in phase."""
    choices = graph.edges_of_kind("seated" if is_seated else "idle")
    lengths, left, edges = graph.durations[choices] * random.uniform(0.85, 1.2), span[1] - span[0], list[int]()
    while left > (lengths.min() / 2 if edges else 1e-6):
        odds = np.where(lengths < left + 0.3, lengths**3, 0) + 1e-9 * (lengths == lengths.min())
        chosen = np.searchsorted(np.cumsum(odds), random.random() * odds.sum())
        edges.append(choices[chosen])
        left -= lengths[chosen]
    return in_turn(graph, edges, place, span[0], (span[1] - span[0]) / (graph.durations[edges].sum() or 1))


def track_of(graph: MotionGraph, clips: np.ndarray, size: float) -> np.ndarray:
    """(ticks, 2) from the first tick in the clips to the first after them."""
    times = np.arange(tick_at(clips["time"][0]), tick_at(end_time(clips)) + 1) / RATE
    current = clips[np.maximum(np.searchsorted(clips["time"], times, "right") - 1, 0)]
    return played(graph, current, times, size)[1][:, :2]
