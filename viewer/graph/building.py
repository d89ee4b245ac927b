"""The motion graph of the built-in locomotion or of any folder of mocap, built once and kept in the cache."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from viewer.errors import file_error
from viewer.graph.gaits import plain_spans
from viewer.graph.graph import FPS, MotionGraph
from viewer.graph.joining import NoWalkingError, library_graph, own_graph
from viewer.motion.clip import Clip
from viewer.motion.library import Entry, find_takes, from_usable
from viewer.motion.packing import PackedClip
from viewer.progress import Progress, unwatched
from viewer.storage.cache import cache_key, cached_arrays

MOST_FRAMES = 60_000  # of standing, walking and running that are taken from a library
_ARRAYS = ("sources", "targets", "kinds", "costs", "firsts", "roots")


def motion_graph(library: Path | None = None, progress: Progress = unwatched) -> MotionGraph:
    """`library` is a folder of mocap, one take or a fetched library's name. Without one, the motion is our own."""
    if library is None:
        return _stored(cache_key(__name__, "own graph"), lambda: own_graph(progress))
    usable = from_usable(find_takes(library), lambda entry: (entry, cache_key(__name__, *entry.sources())), unwatched)
    entries, keys = zip(*usable, strict=True)
    try:
        return _stored(cache_key(__name__, *keys), lambda: library_graph(_takes([*entries], progress), progress))
    except NoWalkingError:
        raise file_error(
            library, "no take here has a few steps of plain walking forwards. Add one, or use the built-in motion."
        ) from None


def _takes(entries: list[Entry], progress: Progress) -> list[Clip]:
    """Only their plain stretches are held in memory."""
    room = MOST_FRAMES

    def stretches(entry: Entry) -> list[Clip]:
        nonlocal room
        kept = []
        for clip in entry.read() if room > 0 else ():
            for span in plain_spans(clip.resampled(np.arange(0, clip.duration, 1 / FPS), FPS)):
                if room > 0:
                    kept.append(clip.resampled(np.arange(*span) / FPS, FPS))
                    room -= len(kept[-1])
        return kept

    return [clip for kept in from_usable(entries, stretches, progress) for clip in kept]


def _stored(key: str, build: Callable[[], MotionGraph]) -> MotionGraph:
    def arrays() -> dict[str, object]:
        graph = build()
        poses = {"rotations": graph.poses.rotations, "hips": graph.poses.hips}
        return poses | {name: getattr(graph, name) for name in (*_ARRAYS, "hubs", "topped_up")}

    stored = cached_arrays(key, arrays)
    return MotionGraph(
        hubs=tuple(stored["hubs"].tolist()),
        poses=PackedClip(FPS, stored["rotations"], stored["hips"]),
        topped_up=tuple(stored["topped_up"].tolist()),
        **{name: stored[name] for name in _ARRAYS},
    )
