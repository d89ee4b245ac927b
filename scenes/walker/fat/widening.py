"""Changes of pace have few examples, and so would hardly steer. Bent copies let them turn as steady strides do."""

import numpy as np

from scenes.walker.fat.edges import fat_edges
from scenes.walker.fat.examples import Examples, packed
from viewer.motion.blending import warp_path
from viewer.motion.graph.gap_filling import MAX_WARP_ANGLE
from viewer.motion.graph.graph import MotionGraph
from viewer.motion.root_motion import extract_root_motion, to_root_space
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays

LEAST_BEND = np.radians(4)


def widened(graph: MotionGraph, progress: Progress) -> Examples:
    examples = Examples.of(graph)
    if not (bends := _bends(examples)):
        return examples
    parents = [parent for parent, _ in bends]

    def make() -> dict[str, np.ndarray]:
        clips = []
        for number, (parent, angle) in enumerate(bends):
            progress("Fattening the edges", number / len(bends))
            clips.append(warp_path(examples.clip(parent), angle))
        return packed([to_root_space(clip, slice(None)) for clip in clips], list(map(extract_root_motion, clips)))

    added = cached_arrays(cache_key(__name__, "fat", graph.digest, bends), make)
    added |= {name: getattr(graph, name)[parents] for name in ("sources", "targets", "kinds")}
    return examples.extended(added, [examples.footfalls[parent] for parent in parents])


def _bends(examples: Examples) -> list[tuple[int, float]]:
    """Each example to copy, and the radians to add to it."""
    strides, bends = [edge for edge in fat_edges(examples) if edge.kind == "stride"], []
    for edge in strides:
        for end, sign in ((0, -1), (-1, 1)):
            near = (it for it in strides if it.source == edge.source or it.target == edge.target)
            lacking = max(sign * (it.turns[end] - edge.turns[end]) for it in near)
            is_steady = (edge.source + 1) // 2 == (edge.target + 1) // 2
            if lacking > LEAST_BEND and not is_steady:
                bends.append((int(edge.members[end]), float(sign * min(lacking, MAX_WARP_ANGLE["walk"]))))
    return bends
