"""The built-in moves' marks. Finding them means performing every move, so they ship in assets/moves/marks.npz.

`python -m tools.index_moves` writes that file. Run it when the moves, their performance or the marks change.
"""

import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from scenes.dancer.marks import MARK, mark_keyframed
from viewer.motion.cleaning import FPS
from viewer.motion.humanoid import PackedClip
from viewer.motion.keyframes import RIG_FILE, KeyframedMove
from viewer.motion.performing import perform_move

MARKS_FILE = RIG_FILE.with_name("marks.npz")


def index_move(move: KeyframedMove) -> tuple[PackedClip, np.ndarray]:
    """Performs a move, and marks it."""
    performed = perform_move(move, FPS)
    marks = mark_keyframed(performed.clip, performed.count_frames, move.beats, move.role in ("freeze", "ending"))
    return PackedClip.of(performed.clip), marks


def write_marks(moves: Iterable[KeyframedMove], path: Path = MARKS_FILE) -> None:
    """Indexes `moves`, and stores each one's marks with a checksum of its style."""
    moves = list(moves)
    parts = [index_move(move)[1] for move in moves]
    marks = np.concatenate(parts)
    arrays: dict[str, Any] = {field: marks[field] for field in MARK.names or ()}  # which compress better apart
    arrays["names"], arrays["checksums"] = zip(*((move.name, _checksum(move.style)) for move in moves), strict=True)
    np.savez_compressed(path, ends=np.cumsum([len(part) for part in parts]), **arrays)


def read_marks(moves: Iterable[KeyframedMove], path: Path = MARKS_FILE) -> dict[str, np.ndarray]:
    """The stored marks of `moves`, by name. Those of a style that has been keyed again since are left out."""
    with np.load(path) as stored:
        marks = np.empty(stored["ends"][-1], MARK)
        for field in MARK.names or ():
            marks[field] = stored[field]
        keys = zip(stored["names"].tolist(), stored["checksums"].tolist(), strict=True)
        by_key = dict(zip(keys, np.split(marks, stored["ends"][:-1]), strict=True))
    return {move.name: by_key[key] for move in moves if (key := (move.name, _checksum(move.style))) in by_key}


@cache
def _checksum(style: str) -> int:
    """A checksum of the text that a style's moves are made from, whatever its line ends."""
    files = RIG_FILE, RIG_FILE.with_stem(style)
    return zlib.crc32("".join(file.read_text(encoding="utf-8") for file in files).encode())
