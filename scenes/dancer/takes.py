"""Indexes motion for the dancer, once: the built-in moves, or the files of a library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from scenes.dancer.marks import LONGEST_SEGMENT, MARK, mark_keyed, mark_mocap
from viewer.motion import keyframes
from viewer.motion.cleaning import FPS
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.humanoid import PackedClip
from viewer.motion.keyframes import KeyframedMove, built_in_moves
from viewer.motion.library import Entry, from_usable
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_file

_Index = tuple[PackedClip, np.ndarray]  # motion, and its marks


@dataclass(frozen=True, eq=False)
class Take:
    name: str
    style: str
    role: str  # see `Move.role`
    marks: np.ndarray
    load: Callable[[], PackedClip]  # only the takes that are danced are held in memory
    drive: float = np.nan  # see `Move.drive`; mocap does not say


def own_takes(progress: Progress) -> list[Take]:
    moves, takes = list(built_in_moves().values()), []
    for number, move in enumerate(moves):
        progress("Rehearsing the moves", number / len(moves))
        stored = _stored(cache_key(__name__, "move", move.name), partial(_index_move, move))
        takes.append(Take(move.name, move.style, move.role, *stored, move.drive))
    return takes


def library_takes(entries: Sequence[Entry], progress: Progress) -> list[Take]:
    def indexed(entry: Entry) -> Take:
        stored = _stored(cache_key(__name__, "dancer's take", *entry.sources()), partial(_index_entry, entry))
        return Take(entry.name, entry.style, "", *stored)

    return from_usable(entries, indexed, progress)


def _index_move(move: KeyframedMove) -> _Index:
    """A short move is danced twice, as dancers do. The move itself leads in and out, so it starts in motion."""
    other = move.name if move.repeats else f"{move.name} mirrored"
    repeats = 2 if 2 * move.beats <= LONGEST_SEGMENT else 1
    controls = keyframes.routine_controls([other, move.name, other, move.name][: repeats + 2], move.tempo, FPS)
    keyed = (move.beats + np.arange(repeats * move.beats + 1)) * 60 / move.tempo * FPS
    kept = slice(round(keyed[0] - FPS / 2), round(keyed[-1] + FPS / 2))
    clip = pose_humanoid({name: values[kept] for name, values in controls.items()}, FPS)
    return PackedClip.of(clip), mark_keyed(clip, np.radians(controls["turn"][kept, 0]), keyed - kept.start, move.beats)


def _index_entry(entry: Entry) -> _Index:
    """Its usable stretches lie end to end, and no reading crosses from one to the next."""
    clips, parts, start = entry.read(), [], 0.0
    for clip in clips:
        parts.append(marks := mark_mocap(clip))
        marks["time"] += start
        marks["spot"] += int(start)
        start += clip.duration
    return PackedClip.concatenate([PackedClip.of(clip) for clip in clips]), np.concatenate(parts)


def _stored(key: str, index: Callable[[], _Index]) -> tuple[np.ndarray, Callable[[], PackedClip]]:
    def write(target: Path) -> None:
        clip, marks = index()
        with target.open("wb") as file:
            np.savez(file, marks=marks, rotations=clip.rotations, hips=clip.hips)

    def read_marks(entry: Path) -> np.ndarray:
        with np.load(entry) as stored:
            return stored["marks"].view(MARK)

    def read_clip(entry: Path) -> PackedClip:
        with np.load(entry) as stored:
            return PackedClip(FPS, stored["rotations"], stored["hips"])

    return cached_file(f"{key}.npz", write, read_marks), partial(cached_file, f"{key}.npz", write, read_clip)
