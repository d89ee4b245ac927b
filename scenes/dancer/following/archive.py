"""Every moment of the library as a sketch, as it is and mirrored."""

from dataclasses import dataclass

import numpy as np

from scenes.dancer.following.sketches import sketch_of_take
from scenes.dancer.repertoire import Repertoire
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, true_runs
from viewer.math.ground import to_ground
from viewer.motion.cleaning import CUT_SPEED
from viewer.motion.clip import BLOCK_FRAMES
from viewer.motion.humanoid import BODY_BONES, BONE, MIRROR_BONES, THIGHS, PackedClip
from viewer.progress import Progress

RATE = 20  # moments a second
GAP = 3  # empty moments before each unbroken stretch; no step of the search crosses so many
NO_TAKE = -1
_SHOULDERS = [BONE["leftUpperArm"], BONE["rightUpperArm"]]
_MOMENT = np.dtype([("take", "i4"), ("mirrored", "?"), ("time", "f8"), ("heading", "f4")])


@dataclass(frozen=True, eq=False)
class Archive:
    moments: np.ndarray  # with fields like those of a mark
    sketches: np.ndarray  # (moments, 2 * LINES, 3)

    @classmethod
    def of(cls, repertoire: Repertoire, progress: Progress) -> "Archive":
        """A video may well start with an opening, or end with a bow, whatever the style."""
        moments, sketches = [], []
        for number, take in enumerate(repertoire.takes):
            progress("Looking through the library", number / len(repertoire.takes))
            for times, positions in _stretches(take.load()) if repertoire.in_style[number] or take.role else ():
                for mirrored, own in (
                    (False, positions),
                    (True, positions[:, MIRROR_BONES] * np.array([-1, 1, 1], np.float32)),
                ):
                    part = np.zeros(len(times), _MOMENT)
                    part["take"], part["mirrored"], part["time"], part["heading"] = (
                        number,
                        mirrored,
                        times,
                        _facing(own),
                    )
                    moments += [np.full(GAP, np.array((NO_TAKE, False, 0, 0), _MOMENT)), part]
                    sketches.append(np.pad(sketch_of_take(own, RATE), [(GAP, 0), (0, 0), (0, 0)]))
        return cls(np.concatenate(moments), np.concatenate(sketches))

    def __len__(self) -> int:
        return len(self.moments)


def _stretches(clip: PackedClip) -> list[tuple[np.ndarray, np.ndarray]]:
    """The times and the world positions of each part of a take in which nothing jumps."""
    times = np.arange(0, (len(clip) - 1) / clip.fps, 1 / RATE)
    blocks = np.split(times, range(BLOCK_FRAMES, len(times), BLOCK_FRAMES))
    positions = np.concatenate([clip.at(block).world_positions() for block in blocks])
    jumps = quat.length(np.diff(positions[:, BODY_BONES], axis=0)).mean(axis=1) > CUT_SPEED / RATE
    return [(times[first : last + 1], positions[first : last + 1]) for first, last in true_runs(~jumps)]


def _facing(positions: np.ndarray) -> np.ndarray:
    left, right = (positions[:, THIGHS] + positions[:, _SHOULDERS] / 2).swapaxes(0, 1)
    return gaussian_smooth(np.unwrap(np.angle(to_ground(left - right) / 1j)), 0.15 * RATE)
