"""The parametric motion graph. An edge maps each motion of one space to a box of those that may follow in another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import scipy

from scenes.walker.fat.examples import Examples, placed_frames
from scenes.walker.parametric.boxes import SOURCES, TARGETS, fitted_box, knob_samples, nearest_samples, whole_box
from scenes.walker.parametric.spaces import Space
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.graph.distance import CLOUD_JOINTS, distance_matrix
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.root_motion import transform_root
from viewer.progress import Progress
from viewer.storage.cache import cached_arrays

GOOD, BAD = 0.045, 0.05  # metres between clouds, under which a target is good and over which it is bad
RUNNING, RUNNING_LENIENCE = {"speed up", "run", "slow down"}, 1.5  # fast limbs hide more
WINDOW = 0.1  # seconds either side of a transition, through which each joint is taken to keep its velocity
STANDING = 0  # the first space
NEEDED = {"start": "starts", "walk": "walking steps", "stop": "stops", "turn": "turns on the spot"}


@dataclass(frozen=True, eq=False)
class Passage:
    """Where an edge leads from one motion."""

    source: int
    target: int
    boxes: np.ndarray  # (neighbours, 2, knobs) of the nearest source samples
    weights: np.ndarray

    @property
    def box(self) -> np.ndarray:
        return np.tensordot(self.weights, self.boxes, 1)


class ParametricGraph:
    def __init__(self, examples: Examples, spaces: Sequence[Space], key: str, progress: Progress) -> None:
        """`key` stands for the spaces in the cache."""
        self.examples, self.spaces = examples, spaces
        self._ends = [_end_clouds(examples, space.members) for space in spaces]
        stored = cached_arrays(key, lambda: self._sampled(progress))
        self._tables = [stored[f"table {index}"] for index in range(len(spaces))]
        edges = {pair: stored[str(pair)] for pair in product(range(len(spaces)), repeat=2) if str(pair) in stored}
        links = np.zeros((len(spaces),) * 2)
        links[tuple(np.array([*edges], int).reshape(-1, 2).T)] = 1
        hops = scipy.sparse.csgraph.shortest_path(links)
        self.live = np.flatnonzero(np.isfinite(hops[STANDING] + hops[:, STANDING])).tolist()
        self.edges = {pair: boxes for pair, boxes in edges.items() if set(pair) <= set(self.live)}
        self._hops = {kind: hops[:, self.of_kind(kind)].min(axis=1) for kind in {spaces[it].kind for it in self.live}}
        if missing := [words for kind, words in NEEDED.items() if not self.has(kind)]:
            lacking = ", ".join(missing)
            raise UserError(f"The library lacks {lacking} that join its other motions smoothly. Add takes of them.")

    def has(self, kind: str) -> bool:
        return kind in self._hops

    def of_kind(self, kind: str) -> list[int]:
        return [index for index in self.live if self.spaces[index].kind == kind]

    def towards(self, source: int, kind: str) -> list[int]:
        """The spaces that may follow `source` and are of this kind or, failing that, are fewest edges from one."""
        targets, hops = [target for target in self.live if (source, target) in self.edges], self._hops[kind]
        return [target for target in targets if hops[target] == hops[targets].min()]

    def thresholds(self, source: int, target: int) -> tuple[float, float]:
        scale = RUNNING_LENIENCE if RUNNING & {self.spaces[source].kind, self.spaces[target].kind} else 1
        return scale * GOOD, scale * BAD

    def passage(self, source: int, knobs: np.ndarray, target: int) -> Passage:
        nearest, weights = nearest_samples(knob_samples(SOURCES, len(knobs)), knobs)
        return Passage(source, target, self.edges[source, target][nearest], weights)

    def distances(self, source: int, knobs: np.ndarray, target: int, others: np.ndarray | None = None) -> np.ndarray:
        """Metres between the end of each motion `knobs` (count, knobs) and the start of `others`, or of each sample."""
        table = self._tables[target] if others is None else self.spaces[target].weight_table(others)
        endings = np.tensordot(self.spaces[source].weight_table(knobs), self._ends[source][1], 1)
        return distance_matrix(endings, np.tensordot(table, self._ends[target][0], 1))

    def _sampled(self, progress: Progress) -> dict[str, np.ndarray]:
        """Each space's weights at its target samples, and each edge's boxes (source samples, 2, knobs)."""
        stored, endings = {}, []
        for space, (_, clouds) in zip(self.spaces, self._ends, strict=True):
            endings.append(np.tensordot(space.weight_table(knob_samples(SOURCES, len(space.axes))), clouds, 1))
        graph, firsts = self.examples.graph, [space.members[0] for space in self.spaces]
        starts_on, ends_on = (
            np.where(it == STAND, -1, it % 2) for it in (graph.sources[firsts], graph.targets[firsts])
        )
        for target, space in enumerate(self.spaces):
            progress("Sampling transitions", target / len(self.spaces))
            samples = knob_samples(TARGETS, len(space.axes))
            stored[f"table {target}"] = table = space.weight_table(samples)
            sources = np.flatnonzero(ends_on == starts_on[target]).tolist()  # the same feet are down
            if not sources:
                continue
            rows = [endings[source] for source in sources]
            distances = distance_matrix(np.concatenate(rows), np.tensordot(table, self._ends[target][0], 1))
            for source, block in zip(sources, np.split(distances, np.cumsum([*map(len, rows)])[:-1]), strict=True):
                if (boxes := edge_boxes(block, samples, *self.thresholds(source, target))) is not None:
                    stored[str((source, target))] = boxes
        return stored


def edge_boxes(distances: np.ndarray, samples: np.ndarray, good: float, bad: float) -> np.ndarray | None:
    """From `distances` (sources, samples). One source with no good target, and there is no edge."""
    if (distances.min(axis=1) > good).any():
        return None
    whole = whole_box(samples.shape[1])
    return np.array(
        [whole if row.max() <= good else fitted_box(samples[row <= good], samples[row > bad]) for row in distances]
    )


def _end_clouds(examples: Examples, members: np.ndarray) -> np.ndarray:
    """(2, members, 3, joints, 3) about the first frame and the last, as the root sees them then."""
    graph = examples.graph
    first, last = graph.first_frames[members], graph.first_frames[members + 1] - 1
    frames = placed_frames(graph, np.concatenate([first, first + 1, last - 1, last]))
    forward, left, turn = graph.root_motion[np.concatenate([first, first, last, last])].T
    frames = transform_root(frames, -turn, -(forward + 1j * left) * np.exp(-1j * turn))
    start, after, before, end = np.split(frames.world_positions()[:, CLOUD_JOINTS], 4)
    poses, velocities = np.array([start, end]), FPS * np.array([after - start, end - before])
    # Clips are made to meet at hubs, which hides there that they are turning.
    is_moving = np.array([graph.sources[members], graph.targets[members]]) != STAND
    rates = is_moving * examples.turns[members] / graph.durations[members]
    velocities += rates[..., None, None] * np.cross(quat.Y, poses)
    return np.stack([poses - WINDOW * velocities, poses, poses + WINDOW * velocities], axis=2)
