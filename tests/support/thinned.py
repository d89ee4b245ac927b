"""The built-in motion graph with some of its edges out of use, as a poorer library would give."""

from dataclasses import replace

import numpy as np

from viewer.motion.graph.builder import load_motion_graph


def without(is_left_out):
    graph = load_motion_graph()
    return replace(graph, kinds=np.where(is_left_out, "sit", graph.kinds))


def thinned(every):
    """One edge in so many of each kind."""
    kinds = load_motion_graph().kinds
    return without(np.tril(kinds[:, None] == kinds, -1).sum(axis=1) % every > 0)
