"""The parametric motion graph, in which an edge maps each motion of one space to a box of those that may follow it.

An edge is built by sampling both spaces. For each source sample, a box is put round the target samples that it joins
well. While the walker plays, the boxes of the nearest source samples are interpolated. A box is an array (2, axes) of
its low corner and its high one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import scipy

from scenes.walker.fat.blending import BlendedStep, ExampleClips, graph_frames
from scenes.walker.parametric.spaces import MotionSpace
from scenes.walker.steps import Step, pause_step, refuse_if_missing
from viewer.math import quaternions as quat
from viewer.motion.graph.distance import CLOUD_JOINTS, distance_matrix
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.root_motion import root_track, transform_root
from viewer.progress import Progress
from viewer.storage.cache import cached_arrays

SOURCE_SAMPLES, TARGET_SAMPLES = 50, 1000  # of the two spaces of an edge
GOOD_DISTANCE, BAD_DISTANCE = 0.045, 0.05  # metres between clouds: a target is good under one, and bad over the other
RUNNING_KINDS = {"speed up", "run", "slow down"}
RUNNING_TOLERANCE = 1.5  # times those distances, since fast limbs hide more
HALF_WINDOW = 0.1  # seconds on either side of a transition, through which each joint is taken to keep its velocity
STAND_SPACE = 0
_NEEDED_KINDS = {"start": "starts", "walk": "walking steps", "stop": "stops", "turn": "turns on the spot"}
_GOLDEN_RATIOS = {1: 1.618033989, 2: 1.324717957, 3: 1.220744085}  # the roots of x ** (axes + 1) = x + 1


@dataclass(frozen=True, eq=False)
class TransitionBox:
    """The parameters in a target space that may follow one motion of a source space."""

    source: int
    target: int
    neighbour_boxes: np.ndarray  # (neighbours, 2, axes) of the nearest source samples
    weights: np.ndarray

    @property
    def box(self) -> np.ndarray:
        return np.tensordot(self.weights, self.neighbour_boxes, 1)


@dataclass(frozen=True, eq=False)
class ParametricMotion:
    """One motion of a space, and the transition that led to it."""

    transition: TransitionBox
    source_params: np.ndarray  # of the motion before
    requested_params: np.ndarray  # which may lie outside the box
    params: np.ndarray
    step: Step

    @property
    def space(self) -> int:
        return self.transition.target


class ParametricGraph:
    """Motion spaces, by index, and the edges among those that lie on some round trip from standing."""

    def __init__(self, examples: ExampleClips, spaces: Sequence[MotionSpace], key: str, progress: Progress) -> None:
        """`key` identifies the spaces in the cache. Raises `UserError` if the walker could not start, turn or stop."""
        self.examples, self.spaces, count = examples, spaces, len(spaces)
        self._start_clouds, self._end_clouds = zip(*(_end_clouds(examples, each) for each in spaces), strict=True)
        stored = cached_arrays(key, lambda: self._sample_edges(progress))
        self._sample_weights = [stored[f"table {index}"] for index in range(count)]
        edges = {pair: stored[str(pair)] for pair in product(range(count), repeat=2) if str(pair) in stored}

        links = np.zeros((count, count))
        links[tuple(np.array([*edges], int).reshape(-1, 2).T)] = 1
        hops = scipy.sparse.csgraph.shortest_path(links)
        self.connected = np.flatnonzero(np.isfinite(hops[STAND_SPACE] + hops[:, STAND_SPACE])).tolist()
        self.edges = {pair: boxes for pair, boxes in edges.items() if set(pair) <= set(self.connected)}
        kinds = {spaces[index].kind for index in self.connected}
        self._hops_to = {kind: hops[:, self.spaces_of_kind(kind)].min(axis=1) for kind in kinds}
        missing = [words for kind, words in _NEEDED_KINDS.items() if kind not in kinds]
        refuse_if_missing("make a parametric graph", missing, " that join its other motions smoothly")

    def has_kind(self, kind: str) -> bool:
        return kind in self._hops_to

    def spaces_of_kind(self, kind: str) -> list[int]:
        return [index for index in self.connected if self.spaces[index].kind == kind]

    def spaces_towards(self, source: int, kind: str) -> list[int]:
        """The spaces that may follow `source` and are of this kind or, failing that, are fewest edges from one."""
        targets, hops = [target for target in self.connected if (source, target) in self.edges], self._hops_to[kind]
        return [target for target in targets if hops[target] == hops[targets].min()]

    def thresholds(self, source: int, target: int) -> tuple[float, float]:
        """The distances under which a transition between two spaces is good, and over which it is bad."""
        scale = RUNNING_TOLERANCE if RUNNING_KINDS & {self.spaces[source].kind, self.spaces[target].kind} else 1
        return scale * GOOD_DISTANCE, scale * BAD_DISTANCE

    def transition(self, source: int, params: np.ndarray, target: int) -> TransitionBox:
        """The box in a `target` space for one motion of a `source` space. The graph must have that edge."""
        nearest, weights = nearest_samples(parameter_samples(SOURCE_SAMPLES, len(params)), params)
        return TransitionBox(source, target, self.edges[source, target][nearest], weights)

    def rest_motion(self) -> ParametricMotion:
        """The motion that the walker is taken to have made before its first."""
        no_params, pause = np.zeros(0), pause_step(self.examples.graph)
        transition = self.transition(STAND_SPACE, no_params, STAND_SPACE)
        return ParametricMotion(transition, no_params, no_params, no_params, pause)

    def next_motion(self, last: ParametricMotion, target: int, requested: np.ndarray) -> ParametricMotion:
        """The motion of a `target` space with the `requested` parameters, clamped to the box that may follow `last`."""
        transition = self.transition(last.space, last.params, target)
        params, examples, space = requested.clip(*transition.box), self.examples, self.spaces[target]
        step = pause_step(examples.graph) if target == STAND_SPACE else BlendedStep(examples, space.weights(params))
        return ParametricMotion(transition, last.params, requested, params, step)

    def distances(self, source: int, params: np.ndarray, target: int) -> np.ndarray:
        """The metres (count, samples) from the ends of motions `params` (count, axes) to each target sample's start."""
        starts = np.tensordot(self._sample_weights[target], self._start_clouds[target], 1)
        return distance_matrix(self._blend_ends(source, params), starts)

    def _blend_ends(self, space: int, params: np.ndarray) -> np.ndarray:
        return np.tensordot(self.spaces[space].weight_table(params), self._end_clouds[space], 1)

    def _sample_edges(self, progress: Progress) -> dict[str, np.ndarray]:
        """Each space's weights at its target samples, and each edge's boxes (source samples, 2, axes)."""
        source_samples = [parameter_samples(SOURCE_SAMPLES, len(space.axes)) for space in self.spaces]
        ends = [self._blend_ends(index, samples) for index, samples in enumerate(source_samples)]
        graph, first_members, stored = self.examples.graph, [space.members[0] for space in self.spaces], {}
        hubs = np.array([graph.sources[first_members], graph.targets[first_members]])
        start_feet, end_feet = np.where(hubs == STAND, -1, hubs % 2)  # an edge needs the same feet down at both ends
        for target, space in enumerate(self.spaces):
            progress("Sampling transitions", target / len(self.spaces))
            samples = target_samples(len(space.axes))
            stored[f"table {target}"] = table = space.weight_table(samples)
            if not (sources := np.flatnonzero(end_feet == start_feet[target]).tolist()):
                continue
            rows = [ends[source] for source in sources]
            distances = distance_matrix(np.concatenate(rows), np.tensordot(table, self._start_clouds[target], 1))
            for source, block in zip(sources, np.split(distances, np.cumsum([*map(len, rows)])[:-1]), strict=True):
                if (boxes := edge_boxes(block, samples, *self.thresholds(source, target))) is not None:
                    stored[str((source, target))] = boxes
        return stored


def _end_clouds(examples: ExampleClips, space: MotionSpace) -> np.ndarray:
    """Point clouds (2, members, 3, joints, 3) about each member's first frame and its last, each in root space."""
    graph, members = examples.graph, space.members
    first, last = graph.first_frames[members], graph.first_frames[members + 1] - 1
    frames = graph_frames(graph, np.concatenate([first, first + 1, last - 1, last]))
    roots = graph.root_motion[np.concatenate([first, first, last, last])]
    frames = transform_root(frames, -roots[:, 2], -root_track(roots) * np.exp(-1j * roots[:, 2]))
    start, after, before, end = np.split(frames.world_positions()[:, CLOUD_JOINTS], 4)
    positions, velocities = np.array([start, end]), FPS * np.array([after - start, end - before])
    # Clips are warped to meet at hubs, which hides there that they are turning. Their mean rate of turn is put back.
    is_moving = np.array([graph.sources[members], graph.targets[members]]) != STAND
    turn_rates = is_moving * examples.turns[members] / graph.durations[members]
    velocities += turn_rates[..., None, None] * np.cross(quat.Y, positions)
    return np.stack([positions - HALF_WINDOW * velocities, positions, positions + HALF_WINDOW * velocities], axis=2)


@cache
def parameter_samples(count: int, axes: int) -> np.ndarray:
    """A low-discrepancy sequence (count, axes) in the unit box, with some on its faces. No axes give one sample."""
    if not axes:
        return np.zeros((1, 0))
    steps = _GOLDEN_RATIOS[axes] ** -np.arange(1, axes + 1)
    return np.clip(1.1 * ((0.5 + np.arange(count)[:, None] * steps) % 1) - 0.05, 0, 1)


def target_samples(axes: int) -> np.ndarray:
    """The parameters (samples, axes) at which a space is sampled as the target of an edge."""
    return parameter_samples(TARGET_SAMPLES, axes)


def nearest_samples(samples: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices and weights of the axes + 1 nearest of `samples` (count, axes).

    A weight falls to 0 as its sample drops out of the nearest, so what is interpolated never jumps.
    """
    if len(samples) == 1:
        return np.zeros(1, int), np.ones(1)
    distances = np.linalg.norm(samples - point, axis=1) + 1e-9
    *nearest, next_nearest = np.argsort(distances, kind="stable")[: len(point) + 2]
    weights = 1 / distances[nearest] - 1 / distances[next_nearest] + 1e-9
    return np.array(nearest), weights / weights.sum()


def edge_boxes(distances: np.ndarray, samples: np.ndarray, good: float, bad: float) -> np.ndarray | None:
    """A box for each row of `distances` (sources, samples), or None if any source has no good target."""
    if (distances.min(axis=1) > good).any():
        return None
    whole = unit_box(samples.shape[1])
    boxes = [whole if row.max() <= good else fit_box(samples[row <= good], samples[row > bad]) for row in distances]
    return np.array(boxes)


def fit_box(good: np.ndarray, bad: np.ndarray) -> np.ndarray:
    """The bounding box of the `good` points, shrunk until no `bad` one is inside. Each cut keeps the most good ones."""
    while True:
        box = np.array([good.min(axis=0), good.max(axis=0)])
        if not len(bad := bad[is_inside(bad, box)]):
            return box
        deepest = bad[np.minimum(bad - box[0], box[1] - bad).min(axis=1).argmax()]
        sides = np.hstack([good < deepest, good > deepest])
        good = good[sides[:, sides.sum(axis=0).argmax()]]


def unit_box(axes: int) -> np.ndarray:
    """The box that holds a whole space."""
    return np.array([np.zeros(axes), np.ones(axes)])


def is_inside(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Whether each of `points` (..., axes) is in a box, or on its surface."""
    return ((points >= box[0]) & (points <= box[1])).all(axis=-1)
