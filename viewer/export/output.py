"""What every export needs first: a path that can be written, and the song times of the frames."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from viewer.errors import UserError, file_error
from viewer.storage.files import check_not_input

MAX_FRAMES = 1_000_000


def check_output_path(path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = ()) -> None:
    """Refuses a path that ends in none of `suffixes`, whose folder is missing, or that is a file being read."""
    if path.suffix.lower() not in suffixes:
        raise file_error(path, f"this command writes {' or '.join(suffixes)}. End the name with one of those.")
    check_parent_folder(path)
    check_not_input(path, inputs)


def check_parent_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise file_error(path, f"there is no folder {path.parent}. Make it first.")


def frame_times(start: float, duration: float, fps: float) -> np.ndarray:
    """The song times of the frames that cover `duration` seconds from `start`. There is always at least one."""
    count = max(1, math.ceil(duration * fps - 1e-3))
    if count > MAX_FRAMES:
        raise UserError(f"{count:,} frames are over the limit of {MAX_FRAMES:,}. Lower --fps or --duration.")
    return start + np.arange(count) / fps
