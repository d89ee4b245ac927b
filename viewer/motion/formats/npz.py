"""Writes moving points as NPZ."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.storage.files import written_whole

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Points:
    names: tuple[str, ...]
    positions: np.ndarray  # (frames, actors, points, 3) in world space


def write_npz(path: Path, points: Points, fps: float) -> None:
    with written_whole(path) as draft, draft.open("wb") as file:
        positions = points.positions.astype(np.float32, copy=False)
        np.savez(file, version=FORMAT_VERSION, fps=float(fps), names=np.array(points.names), positions=positions)
