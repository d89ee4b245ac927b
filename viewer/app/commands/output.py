"""What `render` and `export` share."""

import math
from pathlib import Path

import numpy as np

from viewer.app.setup import Setup
from viewer.errors import UserError, file_error
from viewer.storage.files import check_not_input

MAX_FRAMES = 1_000_000


def output_kind(path: Path, suffixes: tuple[str, ...], setup: Setup) -> str:
    """The suffix of `path`. Refuses a place that cannot or must not be written before any slow work is done."""
    if path.suffix.lower() not in suffixes:
        raise file_error(path, f"this command writes {' or '.join(suffixes)}. End the name with one of those.")
    check_folder(path)
    check_not_input(path, setup.files())
    return path.suffix.lower()


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise file_error(path, f"there is no folder {path.parent}. Make it first.")


def frame_times(start: float, duration: float, fps: float) -> np.ndarray:
    count = max(1, math.ceil(duration * fps - 1e-3))
    if count > MAX_FRAMES:
        raise UserError(f"{count:,} frames are over the limit of {MAX_FRAMES:,}. Lower --fps or --duration.")
    return start + np.arange(count) / fps
