"""The interpolated graph: built from every pair of edges with equal contacts, and then compressed.

A motion follows two paths through the motion graph at once. A vertex is the hub that each path is at, with a weight.
A move is an edge from each of those hubs, scaled in time so that their contacts change together, and blended.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from scenes.walker.interpolated.effort import ContactPhases, blend_efforts
from scenes.walker.steps import TRAVELLING_KINDS, EdgeStep, costs_to_stand, refuse_if_missing
from viewer.motion.blending import align_times
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, STAND, MotionGraph, strongly_connected
from viewer.motion.root_motion import apply_root_motion, root_track
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays

MAX_TURN_DIFFERENCE, MAX_DURATION_RATIO = np.radians(36), 1.5  # between two edges that are blended
TRANSITION_COST = 0.3  # of the worst transition in a motion graph
TIME_COST = 2.0  # of a second. Without it the least effort is a shuffle at the slowest speed.
END_TOLERANCE, TURN_TOLERANCE = 0.025, np.radians(5)  # metres and radians, within which two moves end alike
COMPRESSION_STAGES = ("Pairs of frames", "Contact to contact", "Hub to hub", "Less redundant", "Less sub-optimal")
_NEEDED_KINDS = {"start": "starts from standing", "walk": "walking steps", "stop": "stops"}


@dataclass(frozen=True, eq=False)
class MoveTable:
    """Moves as arrays, sorted by source vertex. A vertex at which both paths are at one hub has that hub's number."""

    sources: np.ndarray  # (moves,) vertices
    targets: np.ndarray
    edges: np.ndarray  # (moves, 2); a plain edge is there twice
    weights: np.ndarray  # (moves,) of the first edge
    tracks: np.ndarray  # (moves, 4) the root's ground position after each quarter, in the root space of the start
    turns: np.ndarray  # (moves,) radians
    durations: np.ndarray
    costs: np.ndarray  # of effort, transitions and time
    end_speeds: np.ndarray

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: values[rows] for name, values in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def ends(self) -> np.ndarray:
        return self.tracks[:, -1]

    @property
    def is_plain(self) -> np.ndarray:
        """Whether each is one edge of the motion graph, and no blend."""
        return self.edges[:, 0] == self.edges[:, 1]

    @cached_property
    def vertex_count(self) -> int:
        return int(max(self.sources.max(), self.targets.max())) + 1

    @cached_property
    def first_moves(self) -> np.ndarray:
        """The row (vertices + 1,) at which each vertex's moves start."""
        return np.searchsorted(self.sources, np.arange(self.vertex_count + 1))

    def leaving(self, vertex: int) -> np.ndarray:
        """The rows of the moves that leave a vertex."""
        return np.arange(*self.first_moves[vertex : vertex + 2])

    def connected(self) -> Self:
        """The moves that lie on some round trip from standing."""
        return self[strongly_connected(self.sources, self.targets, STAND)]

    def costs_to_stand(self, costs: np.ndarray) -> np.ndarray:
        """The least sum of `costs` (moves,) from each vertex to standing."""
        return costs_to_stand(self.sources, self.targets, costs, self.vertex_count)


@dataclass(frozen=True, eq=False)
class InterpolatedStep:
    """A move as a `Step`. Path 1's edge comes first, and where the paths share an edge there is only one."""

    graph: MotionGraph
    boundaries: np.ndarray  # as in `InterpolatedGraph`
    edges: tuple[int, ...]
    weights: tuple[float, ...]
    target: int  # a vertex

    @cached_property
    def duration(self) -> float:
        return float(self.graph.durations[list(self.edges)] @ self.weights)

    @property
    def path1_target(self) -> int:
        """The hub at which path 1 ends."""
        return int(self.graph.targets[self.edges[0]])

    @cached_property
    def frames(self) -> np.ndarray:
        """The graph's fractional frames (edges, frames) that are blended at each frame of the step."""
        spans = np.searchsorted(self.boundaries, self.graph.first_frames[np.add.outer(self.edges, (0, 1))])
        keys = np.array([self.boundaries[first:end] for first, end in spans])
        return align_times(keys, self.weights, np.linspace(0, 1, max(round(self.duration * FPS), 4) + 1))

    @cached_property
    def root_motion(self) -> np.ndarray:
        return np.tensordot(self.weights, self.graph.root_motion_at(self.frames), 1)

    def clip(self) -> Clip:
        if len(self.edges) > 1:
            return self.graph.blend(self.frames, self.weights, self.duration)
        poses = self.graph.poses.at(self.frames[0] / FPS, (len(self.root_motion) - 1) / self.duration)
        return apply_root_motion(poses, self.root_motion)


class InterpolatedGraph:
    """The compressed interpolated graph of a motion graph, which is built once and then read from the cache."""

    def __init__(self, graph: MotionGraph, weight_count: int, progress: Progress) -> None:
        """Edges are blended at `weight_count` weights between 0 and 1. Raises `UserError` if it could not walk."""
        _check_kinds(graph.kinds)
        self.motion_graph = graph
        self.key = cache_key(__name__, "interpolated graph", graph.digest, weight_count)
        arrays = cached_arrays(self.key, lambda: _build_arrays(graph, weight_count, progress))
        self.boundaries = arrays.pop("boundaries")  # the graph's frames at which contacts change or an edge ends
        self.sizes = arrays.pop("sizes")  # its edges at each of the `COMPRESSION_STAGES`
        self.moves = MoveTable(**arrays)
        self.walking_moves = self.moves[graph.kinds[self.moves.edges[:, 0]] != "run"].connected()  # for goals
        _check_kinds(graph.kinds[self.walking_moves.edges])

    @cached_property
    def stopping_costs(self) -> np.ndarray:
        """The least cost of coming to stand from each vertex."""
        return self.moves.costs_to_stand(self.moves.costs)

    def steps(self, table: MoveTable, moves: Iterable[int], path1_hub: int = STAND) -> list[InterpolatedStep]:
        """The steps for consecutive `moves`, with path 1 at a given hub. Where the paths part, it is the left one."""
        graph, steps = self.motion_graph, []
        for move in moves:
            weight = float(table.weights[move])
            pairs = sorted(
                zip(table.edges[move].tolist(), (weight, 1 - weight), strict=True),
                key=lambda pair: (graph.sources[pair[0]] != path1_hub, -graph.displacements[pair[0], 2]),
            )
            edges, weights = zip(*(pair for pair in pairs if pair[1]), strict=True)
            steps.append(InterpolatedStep(graph, self.boundaries, edges, weights, int(table.targets[move])))
            path1_hub = steps[-1].path1_target
        return steps


def _check_kinds(kinds: np.ndarray) -> None:
    missing = [words for kind, words in _NEEDED_KINDS.items() if kind not in kinds]
    refuse_if_missing("make an interpolated graph", missing, " that join up with its other motions")


def _build_arrays(graph: MotionGraph, weight_count: int, progress: Progress) -> dict[str, object]:
    """The arrays of a `MoveTable`, with "boundaries" and "sizes"."""
    edges, phases, groups = graph.edges_of_kind(*TRAVELLING_KINDS).tolist(), {}, defaultdict(list)
    for index, edge in enumerate(edges):
        progress("Working out torques", index / len(edges))
        phases[edge] = ContactPhases.from_clip(EdgeStep(graph, edge).clip())
        groups[phases[edge].contacts].append(edge)

    blends, frame_pairs, phase_pairs = [], 0, 0
    for contacts, group in groups.items():
        clips, members = [phases[edge] for edge in group], np.array(group)
        first, second, weights = _pair_edges(graph, members, weight_count)
        blends.append((members[first], members[second], weights, blend_efforts(clips, first, second, weights)))
        lengths = np.diff([clip.boundaries for clip in clips])
        frame_pairs += int((lengths[first] * np.where((first == second)[:, None], 1, lengths[second])).sum())
        phase_pairs += len(contacts) * len(first)

    moves = _build_moves(graph, *map(np.concatenate, zip(*blends, strict=True)))
    distinct = moves[~_is_redundant(graph, moves)]
    kept = distinct[_is_cheapest_of_its_kind(distinct)].connected()
    boundaries = np.concatenate([graph.first_frames[edge] + phases[edge].boundaries for edge in edges])
    sizes = [frame_pairs, phase_pairs, len(moves), len(distinct), len(kept)]
    return kept.arrays() | {"boundaries": boundaries, "sizes": sizes}


def _pair_edges(graph: MotionGraph, edges: np.ndarray, weight_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two indices into `edges` and the first one's weight, for each blend. Each edge is also paired with itself."""
    rows, columns = np.triu_indices(len(edges), 1)
    first, second, gaits = edges[rows], edges[columns], np.array(graph.hubs)
    fits = np.abs(graph.displacements[first, 2] - graph.displacements[second, 2]) <= MAX_TURN_DIFFERENCE
    fits &= np.abs(np.log(graph.durations[first] / graph.durations[second])) <= np.log(MAX_DURATION_RATIO)
    for hubs in (graph.sources, graph.targets):
        fits &= gaits[hubs[first]] == gaits[hubs[second]]
    plain, weights = np.arange(len(edges)), np.tile(np.arange(1, weight_count + 1) / (weight_count + 1), fits.sum())
    rows, columns = (np.append(plain, indices[fits].repeat(weight_count)) for indices in (rows, columns))
    return rows, columns, np.append(np.ones(len(plain)), weights)


def _build_moves(
    graph: MotionGraph, first: np.ndarray, second: np.ndarray, weights: np.ndarray, efforts: np.ndarray
) -> MoveTable:
    def blend(values: np.ndarray) -> np.ndarray:
        return (weights * values[first].T + (1 - weights) * values[second].T).T

    track, last_frames = root_track(graph.root_motion.astype(float)), graph.first_frames[1:] - 1
    quarters = np.linspace(graph.first_frames[:-1], last_frames, 5, axis=1)[:, 1:].round().astype(int)
    hubs = np.hstack([ends[[first, second]] for ends in (graph.sources, graph.targets)])
    sources, targets = _number_vertices(hubs, np.tile(weights, 2), len(graph.hubs)).reshape(2, -1)
    moves = MoveTable(
        sources=sources,
        targets=targets,
        edges=np.stack([first, second], axis=1),
        weights=weights,
        tracks=blend(track[quarters]),
        turns=blend(graph.displacements[:, 2]),
        durations=blend(graph.durations),
        costs=efforts + TRANSITION_COST * blend(graph.costs) + TIME_COST * blend(graph.durations),
        end_speeds=blend(np.abs(track[last_frames] - track[last_frames - 1]) * FPS) * (targets != STAND),
    )
    return moves[np.argsort(sources, kind="stable")]


def _number_vertices(hubs: np.ndarray, weights: np.ndarray, hub_count: int) -> np.ndarray:
    """The vertex of each pair of `hubs` (2, count). The paths' order does not matter, nor the weight if they meet."""
    lower_weights = np.where(hubs[0] < hubs[1], weights, 1 - weights).round(6)
    labels = np.unique(np.column_stack([*np.sort(hubs, axis=0), lower_weights]), axis=0, return_inverse=True)[1]
    vertices, is_blend = hubs[0].astype(int), hubs[0] != hubs[1]
    vertices[is_blend] = hub_count + np.unique(labels.ravel()[is_blend], return_inverse=True)[1]
    return vertices


def _is_redundant(graph: MotionGraph, moves: MoveTable) -> np.ndarray:
    """Whether each move is a blend that does what one of its own edges does alone."""
    displacements, edges = graph.displacements[moves.edges], moves.edges
    is_same = np.abs(root_track(displacements) - moves.ends[:, None]) < END_TOLERANCE
    is_same &= np.abs(displacements[..., 2] - moves.turns[:, None]) < TURN_TOLERANCE
    is_same &= (graph.sources[edges] == moves.sources[:, None]) & (graph.targets[edges] == moves.targets[:, None])
    return is_same.any(axis=1) & ~moves.is_plain


def _is_cheapest_of_its_kind(moves: MoveTable) -> np.ndarray:
    """Whether each is the cheapest that ends as it does. Plain edges all count, so the plain graph stays a subgraph."""
    ends = [moves.ends.real / END_TOLERANCE, moves.ends.imag / END_TOLERANCE, moves.turns / TURN_TOLERANCE]
    cells, order = np.column_stack([moves.sources, moves.targets, *np.round(ends).astype(int)]), moves.costs.argsort()
    is_kept = moves.is_plain
    is_kept[order[np.unique(cells[order], axis=0, return_index=True)[1]]] = True
    return is_kept
