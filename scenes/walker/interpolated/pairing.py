"""Builds the interpolated graph from every pair of edges with equal contacts, and compresses it."""

from collections import defaultdict

import numpy as np
import scipy

from scenes.walker.interpolated.moves import Moves
from scenes.walker.interpolated.phases import Phases, efforts
from viewer.motion.graph.graph import FPS, STAND, MotionGraph

WIDEST_TURN, MOST_STRETCH = np.radians(36), 1.5  # between two edges that are blended
TRANSITION = 0.3  # the cost of the worst seam in a motion graph
HASTE = 2.0  # cost a second. Without it the least effort is a shuffle at the slowest pace.
SAME_SPOT, SAME_TURN = 0.025, np.radians(5)  # metres and radians within which two moves do the same job
STAGES = ("Pairs of frames", "Contact to contact", "Hub to hub", "Less redundant", "Less sub-optimal")


def interpolated_graph(graph: MotionGraph, phases: dict[int, Phases], weights: int) -> tuple[Moves, list[int]]:
    """Of the edges in `phases`, with so many `weights` between 0 and 1. Also its size at each of the `STAGES`."""
    groups = defaultdict(list)
    for edge, each in phases.items():
        groups[each.contacts].append(edge)
    parts, frames, spans = [], 0, 0
    for contacts, group in groups.items():
        alike, edges = [phases[edge] for edge in group], np.array(group)
        ones, others, shares = _pairs(graph, edges, weights)
        parts.append((edges[ones], edges[others], shares, efforts(alike, ones, others, shares)))
        lengths = np.diff([each.changes for each in alike])
        frames += int((lengths[ones] * np.where((ones == others)[:, None], 1, lengths[others])).sum())
        spans += len(contacts) * len(ones)
    every = _moves(graph, *map(np.concatenate, zip(*parts, strict=True)))
    distinct = every[~_is_redundant(graph, every)]
    kept = connected(distinct[_is_best_of_its_kind(distinct)])
    return kept, [frames, spans, len(every), len(distinct), len(kept)]


def connected(moves: Moves) -> Moves:
    """Those that can be reached from standing, and lead back to it."""
    links = scipy.sparse.coo_array((np.ones(len(moves)), (moves.sources, moves.targets)), (moves.states,) * 2)
    parts = scipy.sparse.csgraph.connected_components(links, connection="strong")[1]
    return moves[(parts[moves.sources] == parts[STAND]) & (parts[moves.targets] == parts[STAND])]


def _pairs(graph: MotionGraph, edges: np.ndarray, weights: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places among `edges`, and the weights of the first. Each edge is also paired with itself."""
    ones, others = np.triu_indices(len(edges), 1)
    first, second, gaits = edges[ones], edges[others], np.array(graph.hubs)
    fits = np.abs(graph.displacements[first, 2] - graph.displacements[second, 2]) <= WIDEST_TURN
    fits &= np.abs(np.log(graph.durations[first] / graph.durations[second])) <= np.log(MOST_STRETCH)
    for hubs in (graph.sources, graph.targets):
        fits &= gaits[hubs[first]] == gaits[hubs[second]]
    own, shares = np.arange(len(edges)), np.tile(np.arange(1, weights + 1) / (weights + 1), fits.sum())
    ones, others = (np.append(own, places[fits].repeat(weights)) for places in (ones, others))
    return ones, others, np.append(np.ones(len(own)), shares)


def _moves(graph: MotionGraph, ones: np.ndarray, others: np.ndarray, weights: np.ndarray, effort: np.ndarray) -> Moves:
    def blended(values: np.ndarray) -> np.ndarray:
        return (weights * values[ones].T + (1 - weights) * values[others].T).T

    spots = graph.root_motion[:, 0].astype(float) + 1j * graph.root_motion[:, 1]
    quarters = np.linspace(graph.first_frames[:-1], graph.first_frames[1:] - 1, 5, axis=1)[:, 1:].round().astype(int)
    speeds = np.abs(spots[graph.first_frames[1:] - 1] - spots[graph.first_frames[1:] - 2]) * FPS
    hubs = np.hstack([ends[[ones, others]] for ends in (graph.sources, graph.targets)])
    sources, targets = _states(hubs, np.tile(weights, 2), len(graph.hubs)).reshape(2, -1)
    moves = Moves(
        sources=sources,
        targets=targets,
        edges=np.stack([ones, others], axis=1),
        weights=weights,
        tracks=blended(spots[quarters]),
        turns=blended(graph.displacements[:, 2]),
        durations=blended(graph.durations),
        costs=effort + TRANSITION * blended(graph.costs) + HASTE * blended(graph.durations),
        speeds=blended(speeds) * (targets != STAND),
    )
    return moves[np.argsort(sources, kind="stable")]


def _states(hubs: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Numbers for `hubs` (2, ends). The order of the paths does not matter, nor the weight where they meet."""
    lower_weights = np.where(hubs[0] < hubs[1], weights, 1 - weights).round(6)
    mixed = np.unique(np.column_stack([*np.sort(hubs, axis=0), lower_weights]), axis=0, return_inverse=True)[1]
    is_met = hubs[0] == hubs[1]
    states = hubs[0].astype(int)
    states[~is_met] = count + np.unique(mixed.ravel()[~is_met], return_inverse=True)[1]
    return states


def _is_redundant(graph: MotionGraph, moves: Moves) -> np.ndarray:
    """Blends that do what one of their own edges does alone."""
    ends, edges = graph.displacements[moves.edges], moves.edges
    is_near = np.abs(ends[..., 0] + 1j * ends[..., 1] - moves.shifts[:, None]) < SAME_SPOT
    is_near &= np.abs(ends[..., 2] - moves.turns[:, None]) < SAME_TURN
    is_near &= (graph.sources[edges] == moves.sources[:, None]) & (graph.targets[edges] == moves.targets[:, None])
    return is_near.any(axis=1) & ~moves.is_plain


def _is_best_of_its_kind(moves: Moves) -> np.ndarray:
    """The cheapest of those that end alike. Plain edges all stay, so that the plain graph is a part of this one."""
    ends = [moves.shifts.real / SAME_SPOT, moves.shifts.imag / SAME_SPOT, moves.turns / SAME_TURN]
    jobs, order = np.column_stack([moves.sources, moves.targets, *np.round(ends).astype(int)]), moves.costs.argsort()
    is_best = moves.is_plain
    is_best[order[np.unique(jobs[order], axis=0, return_index=True)[1]]] = True
    return is_best
