"""Facial expressions by name, as weights from 0 to 1."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

Face = Mapping[str, float]
"""The weights of expressions, by `expression_name`. One that is left out is at 0."""

_VRM_0 = {"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh", "joy": "happy", "sorrow": "sad", "fun": "relaxed"}
_VRM_0 |= {"blink_l": "blinkleft", "blink_r": "blinkright"}


def expression_name(name: str) -> str:
    """The standard name of an expression: VRM 1.0's, in lower case. VMC senders mostly use VRM 0.x's, in any case."""
    return _VRM_0.get(name.lower(), name.lower())


@dataclass(frozen=True, eq=False)
class FaceTrack:
    """Expression weights over time. Frame i is at i / fps seconds, and the first and the last hold."""

    names: tuple[str, ...]
    fps: float
    weights: np.ndarray  # (frames, names)

    def at(self, time: float) -> Face:
        frame = min(max(time * self.fps, 0), len(self.weights) - 1)
        before, after = self.weights[int(frame)], self.weights[int(np.ceil(frame))]
        return dict(zip(self.names, (before + (after - before) * (frame % 1)).tolist(), strict=True))
