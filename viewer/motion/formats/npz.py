"""Writes moving points as NPZ."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from viewer.storage.files import written_whole

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Points:
    names: tuple[str, ...]
    positions: np.ndarray  # (frames, actors, points, 3) in world space
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)  # more arrays to write, by name


def write_npz(path: Path, points: Points, fps: float) -> None:
    with written_whole(path) as draft, draft.open("wb") as file:
        positions = points.positions.astype(np.float32, copy=False)
        arrays: dict[str, Any] = {"names": np.array(points.names), "positions": positions, **points.extras}
        np.savez(file, version=FORMAT_VERSION, fps=float(fps), **arrays)
