"""Fingers move in sympathy. Given some of their twelve flexions, real postures nearby suggest the rest."""

import numpy as np

NEIGHBOURS = 8
SOFTNESS = np.radians(8)  # postures nearer than this count about alike, so that the result has no sharp turns


def reconstructed(postures: np.ndarray, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`given` (12,), each angle kept as far as its weight from 0 to 1 says, and otherwise drawn from `postures`.

    The nearest postures count for more the nearer they are, falling to nothing at the first one that is left out,
    so the result changes smoothly with `given`.
    """
    distances = np.sqrt((postures - given) ** 2 @ weights / max(weights.sum(), 1e-9))
    edge = np.sort(distances)[NEIGHBOURS] if len(postures) > NEIGHBOURS else distances.max() + SOFTNESS
    shares = np.maximum(edge - distances + 1e-9, 0) / (distances + SOFTNESS)
    return weights * given + (1 - weights) * (shares @ postures / shares.sum())


def independent(postures: np.ndarray, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same with no sympathy: what is not given stays at its average."""
    return weights * given + (1 - weights) * postures.mean(axis=0)
