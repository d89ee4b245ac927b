"""Walks through motion graphs, and takes made from them."""

import numpy as np

from viewer.motion.graph.graph import FPS, LOCOMOTION_KINDS, STAND
from viewer.motion.root_motion import transform_root


def played(graph, edges):
    """The edges end to end, as one clip. Each hub's frame appears once."""
    frames, spots, headings = [graph.first_frames[edges[0]]], [0j], [0.0]
    for edge in edges:
        own = np.arange(graph.first_frames[edge] + 1, graph.first_frames[edge + 1])
        forward, left, turn = graph.root_motion[own].T
        frames += list(own)
        spots += list(spots[-1] + (forward + 1j * left) * np.exp(1j * headings[-1]))
        headings += list(headings[-1] + turn)
    return transform_root(graph.poses.at(np.array(frames) / FPS), np.array(headings), np.array(spots))


def leaving(graph, hub, *kinds):
    edges = graph.edges_of_kind(*(kinds or LOCOMOTION_KINDS))
    return edges[graph.sources[edges] == hub]


def random_walk(graph, count, seed):
    random, hub, edges = np.random.default_rng(seed), STAND, []
    for _ in range(count):
        edges.append(random.choice(leaving(graph, hub)))
        hub = graph.targets[edges[-1]]
    return edges


def straight_on(graph, hub, steps):
    """A clip of steady walking or running from a left hub."""
    pair = []
    for source, target in ((hub, hub + 1), (hub + 1, hub)):
        edges = [edge for edge in leaving(graph, source) if graph.targets[edge] == target]
        pair.append(min(edges, key=lambda edge: abs(graph.displacements[edge, 2])))
    return played(graph, pair * (steps // 2))
