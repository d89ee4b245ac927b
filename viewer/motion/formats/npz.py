"""Writes moving points as NPZ."""

import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from viewer.progress import Progress, no_progress
from viewer.storage.atomic import atomic_write

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Points:
    """Named points of some actors, over some frames."""

    names: tuple[str, ...]
    positions: np.ndarray  # (frames, actors, points, 3) in world space
    extras: Mapping[str, np.ndarray] = field(default_factory=dict)  # more arrays to write, by name
    precision: type = np.float32  # of the positions in a file


def write_npz_blocks(
    path: Path,
    blocks: Iterable[Points],
    frames: int,
    fps: float,
    progress: Progress = no_progress,
    more_arrays: Mapping[str, np.ndarray] | None = None,
) -> None:
    """Writes consecutive `blocks` of points, which have `frames` frames in all, holding only one at a time.

    The names, the extras and the precision come from the first. `more_arrays` are written as they are, by name.
    """
    remaining = iter(blocks)
    first = next(remaining)
    arrays = {"version": FORMAT_VERSION, "fps": float(fps), "names": first.names, **first.extras, **(more_arrays or {})}
    dtype, shape = np.dtype(first.precision), (frames, *first.positions.shape[1:])
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, value in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, np.asarray(value))
        with archive.open("positions.npy", "w", force_zip64=True) as file:
            np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
            written = 0
            for block in chain([first], remaining):
                file.write(np.ascontiguousarray(block.positions, dtype).data)
                written += len(block.positions)
                progress(f"Writing {path.name}", written / frames)
