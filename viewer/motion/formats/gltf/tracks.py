"""The keyed curves of one glTF animation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from viewer.math import quaternions as quat
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.source import COMMON_RATES

SPARSE_FPS = 30.0  # for curves with only a few keys
RATES = (12, 480)  # of keys that count as frames


@dataclass(frozen=True, eq=False)
class Track:
    times: np.ndarray  # (keys,) seconds
    values: np.ndarray  # (keys, 1, width), or (keys, 3, width) with a tangent on each side
    interpolation: str
    is_rotation: bool

    def at(self, times: np.ndarray) -> np.ndarray:
        """(times, width). The first and last keys hold."""
        reached = np.searchsorted(self.times, times + 1e-5, "right")  # key times are single floats
        before, after = np.maximum(reached - 1, 0), np.minimum(reached, len(self.times) - 1)
        span = (self.times[after] - self.times[before])[:, None]
        share = np.clip((times - self.times[before])[:, None] / np.maximum(span, 1e-9), 0, 1)
        start, end = self.values[before], self.values[after]
        if self.interpolation == "STEP":
            return start[:, 0]
        if self.interpolation == "CUBICSPLINE":
            slopes = span * share * (1 - share) * ((1 - share) * start[:, 2] - share * end[:, 0])
            return start[:, 1] + (end[:, 1] - start[:, 1]) * share**2 * (3 - 2 * share) + slopes
        if self.is_rotation:
            return quat.slerp(start[:, 0], end[:, 0], share[:, 0])
        return start[:, 0] + (end[:, 0] - start[:, 0]) * share


Tracks = dict[tuple[int, str], Track]
"""By a node, and what of it moves: "translation", "rotation", "scale" or "weights"."""


def read_tracks(document: Document, animation: Any) -> Tracks:
    tracks = {}
    for channel in (channel for channel in animation.channels if channel.target.node is not None):
        document.item("nodes", channel.target.node)
        sampler, path = document.pick(animation.samplers, channel.sampler, "samplers"), channel.target.path
        times = document.array(sampler.input)[:, 0].astype(float)
        if not len(times) or (np.diff(times) < 0).any():
            raise document.error(f"the key times in accessor {sampler.input} do not rise.")
        values = document.array(sampler.output).reshape(
            len(times), 3 if sampler.interpolation == "CUBICSPLINE" else 1, -1
        )
        tracks[channel.target.node, path] = Track(
            times, values.astype(float), sampler.interpolation, path == "rotation"
        )
    return tracks


def frame_rate(tracks: Tracks) -> float:
    """glTF states none, so it is that of the closest keys."""
    gaps = [np.diff(np.unique(track.times)) for track in tracks.values()]
    usual = [
        each[np.abs(each / np.percentile(each, 25, method="lower") - 1) < 0.1].mean() for each in gaps if len(each) > 1
    ]
    fps = min(1 / min(usual, default=np.inf), RATES[1])
    fps = next((rate for rate in COMMON_RATES if abs(fps / rate - 1) < 0.0005), fps)
    return float(fps) if fps >= RATES[0] else SPARSE_FPS
