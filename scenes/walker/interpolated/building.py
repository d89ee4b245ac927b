"""All that is worked out beforehand, kept in the cache."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenes.walker.interpolated.heuristic import Heuristic
from scenes.walker.interpolated.mixes import Mix, mixes
from scenes.walker.interpolated.moves import Moves
from scenes.walker.interpolated.pairing import connected, interpolated_graph
from scenes.walker.interpolated.phases import Phases
from viewer.errors import UserError
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays

_NEEDED = {"start": "starts from standing", "walk": "walking steps", "stop": "stops"}


@dataclass(frozen=True, eq=False)
class Built:
    graph: MotionGraph
    moves: Moves
    walking: Moves  # those that a goal is planned over
    heuristic: Heuristic  # for those
    changes: np.ndarray  # as in a `Mix`
    sizes: np.ndarray  # at each stage of compression

    @cached_property
    def to_stand(self) -> np.ndarray:
        return self.moves.least_to_stand(self.moves.costs)

    def steps(self, moves: Moves, chain: Iterable[int], first_hub: int = STAND) -> list[Mix]:
        return mixes(self.graph, self.changes, moves, chain, first_hub)


def built(graph: MotionGraph, weights: int, progress: Progress) -> Built:
    _check(graph, np.arange(len(graph)))
    joints = (graph.sources.tobytes(), graph.targets.tobytes(), graph.kinds.tobytes())
    key = cache_key(__name__, "interpolated graph", graph.digest, *joints, weights)
    arrays = cached_arrays(key, lambda: _arrays(graph, weights, progress))
    heuristic = Heuristic(float(arrays.pop("rate")), arrays.pop("stopping"), arrays.pop("table"))
    changes, sizes = arrays.pop("changes"), arrays.pop("sizes")
    moves = Moves(**arrays)
    return Built(graph, moves, _walking(graph, moves), heuristic, changes, sizes)


def _arrays(graph: MotionGraph, weights: int, progress: Progress) -> dict[str, object]:
    edges, phases = graph.edges_of_kind("turn", "step", "start", "stop", "walk", "run").tolist(), {}
    for done, edge in enumerate(edges):
        progress("Working out torques", done / len(edges))
        phases[edge] = Phases.of_edge(graph, edge)
    moves, sizes = interpolated_graph(graph, phases, weights)
    walking = _walking(graph, moves)
    _check(graph, walking.edges)
    changes = np.concatenate([graph.first_frames[edge] + each.changes for edge, each in phases.items()])
    return moves.arrays() | vars(Heuristic.of(walking, progress)) | {"changes": changes, "sizes": sizes}


def _walking(graph: MotionGraph, moves: Moves) -> Moves:
    return connected(moves[graph.kinds[moves.edges[:, 0]] != "run"])


def _check(graph: MotionGraph, edges: np.ndarray) -> None:
    if missing := [words for kind, words in _NEEDED.items() if kind not in graph.kinds[edges]]:
        raise UserError(
            "The interpolated graph needs starts, walking steps and stops that join up, and this library lacks "
            f"{' and '.join(missing)}. Add takes that have them, or use the built-in motion."
        )
