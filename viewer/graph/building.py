"""Builds a motion graph from the built-in locomotion or from any folder of mocap, and keeps it in the cache."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.graph.blending import blended
from viewer.graph.edges import Edge, Edges, cuts
from viewer.graph.gaits import studied
from viewer.graph.graph import FPS, MotionGraph
from viewer.graph.hubs import HubPose, matches, moving_hubs, standing_hub, threshold_for
from viewer.graph.own import stride, takes
from viewer.graph.placing import mirrored, rooted
from viewer.graph.props import GRIP_SHARE, carrying
from viewer.motion.packing import PackedClip
from viewer.progress import Progress, unwatched
from viewer.storage.cache import cache_key, cached

VERSION = 1
_ARRAYS = ("sources", "targets", "kinds", "costs", "firsts", "roots")


def motion_graph(library: Path | None = None, progress: Progress = unwatched) -> MotionGraph:
    """`library` is a folder of mocap, one take or a fetched library's name. Without one, the motion is our own."""
    key = cache_key("motion graph", VERSION, stride.FILE)
    return cached(f"{key}.npz", lambda target: _write(_own_graph(progress), target), _read)


def _own_graph(progress: Progress) -> MotionGraph:
    studies = [studied(side) for clip in takes.travel_takes() for side in (clip, mirrored(clip))]
    stand = standing_hub(studies)
    assert stand
    (walks, distances), (runs, _) = moving_hubs(studies, "walk"), moving_hubs(studies, "run")
    hubs, edges = [stand, *walks, *runs], Edges()
    rough = [edge for study in studies[::2] for edge in cuts(study, matches(study, hubs, threshold_for(distances)))]
    for number, edge in enumerate(sorted(rough, key=lambda edge: edge.cost)):
        progress("Joining the clips", number / len(rough))
        edges.offer(edge)
    return _assembled(stand, [*edges, *_with_props(stand)])


def _with_props(stand: HubPose) -> list[Edge]:
    sitting = takes.sitting_down()
    seated = HubPose.still("seated", sitting.frames(slice(-1, None)))
    holding = HubPose.still("holding", replace(stand.pose, rotations=carrying(stand.pose.rotations)))
    lift = blended(takes.lifting(), stand.clip, holding.clip, True, GRIP_SHARE)
    return [
        Edge(stand, seated, "sit", 0, blended(sitting, stand.clip, seated.clip)),
        Edge(seated, stand, "rise", 0, blended(takes.rising(), seated.clip, stand.clip)),
        *(
            Edge(seated, seated, "seated", 0, blended(clip, seated.clip, seated.clip, True))
            for clip in takes.seated_idles()
        ),
        Edge(stand, holding, "lift", 0, lift),
        Edge(holding, stand, "set down", 0, lift.frames(slice(None, None, -1))),
    ]


def _assembled(stand: HubPose, edges: list[Edge]) -> MotionGraph:
    hubs = sorted(
        {edge.source for edge in edges}, key=lambda hub: (hub != stand, not hub.side, hub.speed, -hub.side, hub.name)
    )
    edges = sorted((e for e in edges if e.target in hubs), key=lambda edge: hubs.index(edge.source))
    poses = [PackedClip.of(rooted(edge.clip, slice(None))) for edge in edges]
    return MotionGraph(
        tuple(hub.name for hub in hubs),
        np.array([hubs.index(edge.source) for edge in edges]),
        np.array([hubs.index(edge.target) for edge in edges]),
        np.array([edge.kind for edge in edges]),
        np.array([edge.cost for edge in edges]),
        np.cumsum([0, *map(len, poses)]),
        np.concatenate([edge.roots for edge in edges]),
        PackedClip.joined(poses),
    )


def _write(graph: MotionGraph, target: Path) -> None:
    arrays = {name: getattr(graph, name) for name in (*_ARRAYS, "hubs", "topped_up")}
    with target.open("wb") as file:
        np.savez(file, rotations=graph.poses.rotations, hips=graph.poses.hips, **arrays)


def _read(entry: Path) -> MotionGraph:
    with np.load(entry) as stored:
        return MotionGraph(
            hubs=tuple(stored["hubs"].tolist()),
            poses=PackedClip(FPS, stored["rotations"], stored["hips"]),
            topped_up=tuple(stored["topped_up"].tolist()),
            **{name: stored[name] for name in _ARRAYS},
        )
