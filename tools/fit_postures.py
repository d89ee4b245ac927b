"""Fits assets/guitar/postures.tsv to tracked hands by k-means, and scores the reconstruction on held-out recordings.

    python -m tools.fit_postures TABLE

TABLE is a posture table whose columns `source` and `clip` name each row's recording.
"""

import sys
import zlib
from itertools import product
from pathlib import Path

import numpy as np
from scipy.cluster.vq import kmeans

from scenes.guitar.hand import postures
from scenes.guitar.hand.anatomy import DIP_PER_PIP, FINGERS, POSE_LIMITS, POSTURE

CLUSTERS = 96
FOLDS = 5
MAX_FRAMES = 40  # taken from one recording, since neighbouring frames are much alike
METHODS = {"reconstructed": postures.reconstruct_posture, "independent": postures.independent_posture}
HEADER = """# Cluster centres in degrees, made by `python -m tools.fit_postures` from hands tracked for
# handy.js (MIT, Stewart Smith), dex-retargeting (MIT, Yuzhe Qin) and leapjs-playback (Apache-2.0, Leap Motion, Inc.).
""" + "\t".join(postures.COLUMNS)


def read_samples(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Tracked postures (count, 12), thinned and held to the joint limits, and the name of each one's recording."""
    samples = postures.read_postures(path)
    recordings = np.array([f"{row['source']} {row['clip']}" for _, row in postures.read_rows(path)])
    is_leap = np.char.startswith(recordings, "leap")
    samples[is_leap, 2::3] = DIP_PER_PIP * samples[is_leap, 1::3]  # the Leap Motion does not measure the DIP
    frames = [np.flatnonzero(recordings == name) for name in np.unique(recordings)]
    kept = np.concatenate([indices[:: -(-len(indices) // MAX_FRAMES)] for indices in frames])
    return samples[kept].clip(*POSE_LIMITS[:, POSTURE]), recordings[kept]


def cluster_postures(samples: np.ndarray) -> np.ndarray:
    """The k-means centres that serve as a posture database."""
    return kmeans(samples, CLUSTERS, iter=5, seed=0)[0]


def held_out_errors(samples: np.ndarray, recordings: np.ndarray) -> dict[str, float]:
    """For each of `METHODS`, the RMS error in degrees of the free fingers, given any one, two or three others."""
    folds = np.array([zlib.crc32(name.encode()) % FOLDS for name in recordings])
    errors: dict[str, list[float]] = {name: [] for name in METHODS}
    weight_sets = [np.repeat(is_given, 3) for is_given in product((0.0, 1.0), repeat=FINGERS)][1:-1]
    for fold in range(FOLDS):
        database = cluster_postures(samples[folds != fold])
        for name, posture, weights in product(METHODS, samples[folds == fold], weight_sets):
            errors[name].extend((METHODS[name](database, posture * weights, weights) - posture)[weights == 0])
    return {name: float(np.degrees(np.sqrt(np.mean(np.square(radians))))) for name, radians in errors.items()}


if __name__ == "__main__":
    tracked, names = read_samples(Path(sys.argv[1]))
    centres = np.degrees(cluster_postures(tracked))
    np.savetxt(postures.BUILT_IN_POSTURES, centres, "%.0f", "\t", header=HEADER, comments="")
    for method, error in held_out_errors(tracked, names).items():
        print(f"{method}: {error:.1f} degrees")
