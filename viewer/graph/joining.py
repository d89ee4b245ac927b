"""From takes to a motion graph: hubs, the edges between them, and only those that lead everywhere."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from viewer.graph.edges import Edge, Edges, cuts
from viewer.graph.excerpts import Excerpts
from viewer.graph.filling import LACKING, add_curves, top_up
from viewer.graph.gaits import Study, studied
from viewer.graph.graph import STAND, Hub, MotionGraph
from viewer.graph.hubs import HubPose, matches, moving_hubs, standing_hub
from viewer.graph.own.seat_and_box import box_edges, seat_edges
from viewer.graph.own.takes import standing, travel_takes
from viewer.graph.placing import mirrored, rooted
from viewer.motion.clip import Clip
from viewer.motion.packing import PackedClip
from viewer.progress import Progress

LIBRARY_ROOM = 0.5  # of each hub's edges that mocap may take. The rest is kept for the moves that it lacks.


class NoWalkingError(Exception):
    """A library has no steps to build on."""


def own_graph(progress: Progress) -> MotionGraph:
    return _assembled(*_own_edges(progress))


def library_graph(takes: Sequence[Clip], progress: Progress) -> MotionGraph:
    """`takes` are on the humanoid, at the graph's rate."""
    studies = _with_mirrors(takes)
    if not any((study.is_passing & ~study.is_running).any() for study in studies):
        raise NoWalkingError
    own, stand = _own_edges(progress)[1], standing_hub(studies, standing())
    hubs, edges = _joined(studies, stand, LIBRARY_ROOM, "Joining the takes", progress)
    progress("Filling the gaps", 0)
    excerpts = Excerpts(studies, hubs)
    add_curves(edges, hubs, excerpts)
    hubs = [stand, *(hub for hub in hubs if edges.steps_from(hub))]
    if not any(hub.name == "walk" for hub in hubs):
        raise NoWalkingError
    progress("Filling the gaps", 0.3)
    borrowed = {"sit", "lift"}
    for kept in (hubs, [hub for hub in hubs if hub.name != "run"]):  # its runs may not join up with its walks
        edges.keep_among(kept)
        borrowed |= top_up(edges, kept, excerpts, own)
        if "run" in (graph := _assembled(stand, edges)).hubs:
            break
    return replace(graph, topped_up=tuple(words for key, words in LACKING.items() if key in borrowed))


def strongly_connected(sources: np.ndarray, targets: np.ndarray, hub: int) -> np.ndarray:
    """Whether each edge lies on some round trip from `hub`."""
    count = max(sources.max(), targets.max(), hub) + 1
    links = scipy.sparse.coo_array((np.ones(len(sources)), (sources, targets)), (count, count))
    parts = scipy.sparse.csgraph.connected_components(links, connection="strong")[1]
    return (parts[sources] == parts[hub]) & (parts[targets] == parts[hub])


def _own_edges(progress: Progress) -> tuple[HubPose, Edges]:
    progress("Rehearsing the steps", 0)
    studies, stand = _with_mirrors(travel_takes()), HubPose.still("stand", standing())
    return stand, _joined(studies, stand, 1, "Rehearsing the steps", progress)[1]


def _with_mirrors(takes: Iterable[Clip]) -> list[Study]:
    return [studied(side) for clip in takes for side in (clip, mirrored(clip))]


def _joined(
    studies: list[Study], stand: HubPose, room: float, step: str, progress: Progress
) -> tuple[list[HubPose], Edges]:
    (walks, walking_threshold), (runs, running_threshold) = moving_hubs(studies, "walk"), moving_hubs(studies, "run")
    hubs = [stand, *walks, *runs]
    thresholds: dict[Hub, float] = {"stand": walking_threshold, "walk": walking_threshold, "run": running_threshold}
    # The mirrored takes need no cutting, since each edge that is kept brings its own mirror image.
    rough = [edge for study in studies[::2] for edge in cuts(study, matches(study, hubs, thresholds))]
    edges = Edges()
    for number, edge in enumerate(sorted(rough, key=lambda edge: edge.cost)):
        progress(step, number / len(rough))
        edges.offer(edge, room**2 if edge.kind in ("start", "stop") else room)  # planners need these at many angles
    return hubs, edges


def _assembled(stand: HubPose, travel: Iterable[Edge]) -> MotionGraph:
    edges = [*travel, *seat_edges(stand), *box_edges(stand)]
    edges = [
        edge for edge, is_kept in zip(edges, strongly_connected(*_numbered(edges)[1:], STAND), strict=True) if is_kept
    ]
    edges.sort(key=lambda edge: _rank(edge.source))
    hubs, sources, targets = _numbered(edges)
    poses = [PackedClip.of(rooted(edge.clip, slice(None))) for edge in edges]
    return MotionGraph(
        tuple(hub.name for hub in hubs),
        sources,
        targets,
        np.array([edge.kind for edge in edges]),
        np.minimum([edge.cost for edge in edges], 1.0),
        np.cumsum([0, *map(len, poses)]),
        np.concatenate([edge.roots for edge in edges]),
        PackedClip.joined(poses),
    )


def _rank(hub: HubPose) -> tuple:
    return hub.name != "stand", not hub.side, hub.speed, hub.name, -hub.side


def _numbered(edges: list[Edge]) -> tuple[list[HubPose], np.ndarray, np.ndarray]:
    """The hubs, standing first and then left and right by speed, and each edge's source and target among them."""
    hubs = sorted({hub for edge in edges for hub in (edge.source, edge.target)}, key=_rank)
    sources, targets = np.array([(hubs.index(edge.source), hubs.index(edge.target)) for edge in edges]).T
    return hubs, sources, targets
