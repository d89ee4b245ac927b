"""Builds the motion graph of the built-in locomotion or of any folder of mocap, and keeps it in the cache.

The takes are annotated and mirrored, hubs are found in them, edges are cut between the hubs, and the gaps are filled.
Only the edges that lie on a round trip from standing are kept.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.motion.clip import Clip
from viewer.motion.graph.annotation import AnnotatedTake, annotate_take, locomotion_spans
from viewer.motion.graph.built_in import box_edges, locomotion_takes, seat_edges, standing_pose
from viewer.motion.graph.edges import Edge, EdgeSet, cut_candidates
from viewer.motion.graph.gap_filling import GAP_NAMES, Excerpts, add_curves, fill_gaps
from viewer.motion.graph.graph import FPS, STAND, HubKind, MotionGraph, strongly_connected
from viewer.motion.graph.hubs import Hub, find_matches, find_moving_hubs, find_standing_hub
from viewer.motion.humanoid import PackedClip, mirror_clip
from viewer.motion.library import LibraryEntry, find_takes, map_usable
from viewer.motion.root_motion import to_root_space
from viewer.progress import Progress, no_progress
from viewer.storage.cache import cache_key, cached_arrays

MAX_FRAMES = 60_000  # of standing, walking and running that are taken from a library
MOCAP_QUOTA = 0.5  # of each hub's edges that are cut from a library. The rest is kept for filling its gaps.
_ARRAYS = ("sources", "targets", "kinds", "costs", "first_frames", "root_motion")


class NoWalkingError(Exception):
    """A library has no walking steps to build on."""


def load_motion_graph(library: Path | None = None, progress: Progress = no_progress) -> MotionGraph:
    """The graph of `library`: a folder of mocap, one take or a fetched library's name. By default, the built-in one."""
    if library is None:
        return _cached_graph(cache_key(__name__, "built-in"), lambda: _assemble(*_built_in_edges(progress)))
    takes = find_takes(library)
    usable = map_usable(takes, lambda entry: (entry, cache_key(__name__, *entry.cache_inputs())), no_progress)
    entries, keys = zip(*usable, strict=True)
    try:
        return _cached_graph(cache_key(__name__, *keys), lambda: build_graph(_read_clips(entries, progress), progress))
    except NoWalkingError:
        problem = "no take here has a few steps of plain walking forwards"
        raise file_error(library, f"{problem}. Add one, or use the built-in motion.") from None


def build_graph(clips: Sequence[Clip], progress: Progress) -> MotionGraph:
    """Builds a graph from humanoid `clips` at the graph's rate."""
    takes = _annotate_with_mirrors(clips)
    if not any((take.is_left_midstance & ~take.is_running).any() for take in takes):
        raise NoWalkingError
    built_in, stand = _built_in_edges(progress)[1], find_standing_hub(takes, standing_pose())
    hubs, edges = _cut_edges(takes, stand, MOCAP_QUOTA, "Joining the takes", progress)
    progress("Filling the gaps", 0)
    excerpts = Excerpts(takes, hubs)
    add_curves(edges, hubs, excerpts)
    hubs = [stand, *(hub for hub in hubs if edges.steps_from(hub))]
    if not any(hub.kind == "walk" for hub in hubs):
        raise NoWalkingError
    progress("Filling the gaps", 0.3)
    borrowed = {"sit", "lift"}
    for kept in (hubs, [hub for hub in hubs if hub.kind != "run"]):  # its runs may not join up with its walks
        edges.restrict_to(kept)
        borrowed |= fill_gaps(edges, kept, excerpts, built_in)
        if "run" in (graph := _assemble(stand, edges)).hubs:
            break
    return replace(graph, borrowed=tuple(words for key, words in GAP_NAMES.items() if key in borrowed))


def _read_clips(entries: Sequence[LibraryEntry], progress: Progress) -> list[Clip]:
    """The stretches of locomotion in a library's takes, up to `MAX_FRAMES`. Nothing else is held in memory."""
    frames_left = MAX_FRAMES

    def stretches(entry: LibraryEntry) -> list[Clip]:
        nonlocal frames_left
        kept = []
        for clip in entry.read() if frames_left > 0 else ():
            for span in locomotion_spans(clip.resampled(np.arange(0, clip.duration, 1 / FPS), FPS)):
                if frames_left > 0:
                    kept.append(clip.resampled(np.arange(*span) / FPS, FPS))
                    frames_left -= len(kept[-1])
        return kept

    return [clip for kept in map_usable(entries, stretches, progress) for clip in kept]


def _built_in_edges(progress: Progress) -> tuple[Hub, EdgeSet]:
    """The standing hub and the edges of the built-in locomotion."""
    progress("Indexing the steps", 0)
    takes, stand = _annotate_with_mirrors(locomotion_takes()), Hub.still("stand", standing_pose())
    return stand, _cut_edges(takes, stand, 1, "Indexing the steps", progress)[1]


def _annotate_with_mirrors(clips: Iterable[Clip]) -> list[AnnotatedTake]:
    return [annotate_take(version) for clip in clips for version in (clip, mirror_clip(clip))]


def _cut_edges(
    takes: list[AnnotatedTake], stand: Hub, quota: float, step: str, progress: Progress
) -> tuple[list[Hub], EdgeSet]:
    """Finds the moving hubs, and adds the takes' candidates between all the hubs, the best first."""
    (walks, walk_threshold), (runs, run_threshold) = find_moving_hubs(takes, "walk"), find_moving_hubs(takes, "run")
    hubs = [stand, *walks, *runs]
    thresholds: dict[HubKind, float] = {"stand": walk_threshold, "walk": walk_threshold, "run": run_threshold}
    # The mirrored takes need no cutting, since each edge that is kept brings its own mirror image.
    candidates = [edge for take in takes[::2] for edge in cut_candidates(take, find_matches(take, hubs, thresholds))]
    edges = EdgeSet()
    for number, edge in enumerate(sorted(candidates, key=lambda edge: edge.cost)):
        progress(step, number / len(candidates))
        edges.try_add(edge, quota**2 if edge.kind in ("start", "stop") else quota)  # planners need these at many angles
    return hubs, edges


def _assemble(stand: Hub, locomotion: Iterable[Edge]) -> MotionGraph:
    """Adds the seat and the box, prunes the dead ends, and packs the edges into arrays."""
    edges = [*locomotion, *seat_edges(stand), *box_edges(stand)]
    is_connected = strongly_connected(*_number_hubs(edges)[1:], STAND)
    edges = [edge for edge, is_kept in zip(edges, is_connected, strict=True) if is_kept]
    edges.sort(key=lambda edge: _hub_order(edge.source))
    hubs, sources, targets = _number_hubs(edges)
    poses = [PackedClip.of(to_root_space(edge.clip, slice(None))) for edge in edges]
    return MotionGraph(
        tuple(hub.kind for hub in hubs),
        sources,
        targets,
        np.array([edge.kind for edge in edges]),
        np.minimum([edge.cost for edge in edges], 1.0),
        np.cumsum([0, *map(len, poses)]),
        np.concatenate([edge.root_motion for edge in edges]),
        PackedClip.concatenate(poses),
    )


def _hub_order(hub: Hub) -> tuple:
    """A sort key: standing, then the left and right moving hubs by speed, then the other still ones."""
    return hub.kind != "stand", not hub.side, hub.speed, hub.kind, -hub.side


def _number_hubs(edges: list[Edge]) -> tuple[list[Hub], np.ndarray, np.ndarray]:
    """The hubs in order, and the index among them of each edge's source and target."""
    hubs = sorted({hub for edge in edges for hub in (edge.source, edge.target)}, key=_hub_order)
    sources, targets = np.array([(hubs.index(edge.source), hubs.index(edge.target)) for edge in edges]).T
    return hubs, sources, targets


def _cached_graph(key: str, build: Callable[[], MotionGraph]) -> MotionGraph:
    def arrays() -> dict[str, object]:
        graph = build()
        poses = {"rotations": graph.poses.rotations, "hips": graph.poses.hips}
        return poses | {name: getattr(graph, name) for name in (*_ARRAYS, "hubs", "borrowed")}

    stored = cached_arrays(key, arrays)
    return MotionGraph(
        hubs=tuple(stored["hubs"].tolist()),
        poses=PackedClip(FPS, stored["rotations"], stored["hips"]),
        borrowed=tuple(stored["borrowed"].tolist()),
        **{name: stored[name] for name in _ARRAYS},
    )
