"""Fits the built-in postures to tracked hands, and scores them on clips that were held out.

python -m scenes.guitar.hand.fit_postures postures_12dof_deg.tsv
"""

import sys
import zlib
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans

from scenes.guitar.hand.anatomy import DIP_PER_PIP, FINGERS, LIMITS, POSTURE
from scenes.guitar.hand.posture_tables import BUILT_IN_POSTURES, COLUMNS, read_postures, read_rows
from scenes.guitar.hand.postures import independent, reconstructed

COUNT = 96
FOLDS = 5
FROM_A_CLIP = 40  # frames at most, since neighbouring ones say the same
CREDIT = """# Cluster centres in degrees, made by `python -m scenes.guitar.hand.fit_postures` from hands tracked for
# handy.js (MIT, Stewart Smith), dex-retargeting (MIT, Yuzhe Qin) and leapjs-playback (Apache-2.0, Leap Motion, Inc.).
"""


def samples(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Postures (count, 12), and the name of each one's clip."""
    postures = read_postures(path)
    clips = np.array([f"{row['source']} {row['clip']}" for _, row in read_rows(path)])
    is_leap = np.char.startswith(clips, "leap")
    postures[is_leap, 2::3] = DIP_PER_PIP * postures[is_leap, 1::3]  # it does not measure the last joint
    frames = [np.flatnonzero(clips == clip) for clip in np.unique(clips)]
    kept = np.concatenate([own[:: -(-len(own) // FROM_A_CLIP)] for own in frames])
    return postures[kept].clip(*LIMITS[:, POSTURE]), clips[kept]


def fitted(postures: np.ndarray) -> np.ndarray:
    return kmeans(postures, COUNT, iter=5, seed=0)[0]


def held_out_errors(postures: np.ndarray, clips: np.ndarray) -> dict[str, float]:
    """The RMS error in degrees of the free fingers, given any one, two or three others."""
    folds = np.array([zlib.crc32(clip.encode()) % FOLDS for clip in clips])
    methods: list[Callable[..., np.ndarray]] = [reconstructed, independent]
    errors: dict[str, list[float]] = {method.__name__: [] for method in methods}
    choices = [np.repeat(given, 3) for given in product((0.0, 1.0), repeat=FINGERS)][1:-1]
    for fold in range(FOLDS):
        centres = fitted(postures[folds != fold])
        for method, posture, weights in product(methods, postures[folds == fold], choices):
            errors[method.__name__] += [*(method(centres, posture * weights, weights) - posture)[weights == 0]]
    return {name: float(np.degrees(np.sqrt(np.mean(np.square(own))))) for name, own in errors.items()}


if __name__ == "__main__":
    tracked, names = samples(Path(sys.argv[1]))
    np.savetxt(
        BUILT_IN_POSTURES, np.degrees(fitted(tracked)), "%.0f", "\t", header=CREDIT + "\t".join(COLUMNS), comments=""
    )
    for name, error in held_out_errors(tracked, names).items():
        print(f"{name}: {error:.1f} degrees")
