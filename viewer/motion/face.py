"""Facial expressions by name, as weights from 0 to 1."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

Face = Mapping[str, float]
"""The weights of expressions, by `expression_name`. One that is left out is at 0."""

VOWELS = ("aa", "ih", "ou", "ee", "oh")
LOOK_EXPRESSIONS = ("lookleft", "lookright", "lookup", "lookdown")

_CHANNEL_GROUPS = {  # by the names of VRM, ARKit and Oculus
    "mouth": f"({'|'.join(VOWELS)})$|jaw|mouth|viseme|v_",
    "blink": "blink|eyeblink|eyesclosed",
    "gaze": "look|eyelook",
    "emotion": "happy|relaxed|sad|angry|surprised|laugh|brow|cheek|mouthsmile|mouthfrown",
}
_VRM_0 = {"a": "aa", "i": "ih", "u": "ou", "e": "ee", "o": "oh", "joy": "happy", "sorrow": "sad", "fun": "relaxed"}
_VRM_0 |= {"blink_l": "blinkleft", "blink_r": "blinkright"}


def expression_name(name: str) -> str:
    """The standard name of an expression: VRM 1.0's, in lower case. VMC senders mostly use VRM 0.x's, in any case."""
    return _VRM_0.get(name.lower(), name.lower())


def merge_faces(own: Face, tracked: Face | None) -> Face:
    """A face from a file or a tracker, with `own` in each group of channels that it has none of, even at 0.

    The groups are the mouth, the blink, the gaze and the emotion.
    """
    if not tracked:
        return own
    taken = frozenset().union(*map(_channel_groups, tracked))
    return {name: weight for name, weight in own.items() if taken.isdisjoint(_channel_groups(name))} | dict(tracked)


@lru_cache(1024)
def _channel_groups(name: str) -> frozenset[str]:
    return frozenset(group for group, pattern in _CHANNEL_GROUPS.items() if re.match(pattern, name))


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

    def without_unused(self) -> "FaceTrack":
        """The track without the expressions that stay at 0. Exporters often write every one that an avatar has."""
        used = np.flatnonzero(self.weights.any(axis=0))
        return FaceTrack(tuple(self.names[index] for index in used), self.fps, self.weights[:, used])
