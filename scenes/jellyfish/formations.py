"""The figures of the ballet. Each gives places (times, jellyfish, 3) from the middle of the water, in metres."""

from collections.abc import Callable

import numpy as np

Formation = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a clock (times, 1) that runs faster in lively music, and each one's share (jellyfish,) from 0 up to 1."""

TAU = 2 * np.pi


def _places(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _across(share: np.ndarray) -> np.ndarray:
    """From near -1 to near 1."""
    return 2 * share + 1 / len(share) - 1


def _staggered(share: np.ndarray) -> np.ndarray:
    return 1 - 2 * (np.arange(len(share)) % 2)


def drift(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    turn = 2.4 * np.arange(len(share))
    return _places(4.9 * _across(share), 1.9 * np.sin(turn + 0.3 * clock), 2.5 * np.cos(1.9 * turn + 0.2 * clock))


def carousel(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    angle = TAU * share + 0.22 * clock
    return _places(4.3 * np.cos(angle), 0.2 - 1.3 * np.sin(angle) + 0.9 * np.cos(angle), 2.7 * np.sin(angle))


def wave(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    return _places(5.3 * _across(share), 0.2 + 1.7 * np.sin(TAU * share - 0.5 * clock), 0.9 * _staggered(share))


def spiral(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    angle, radius = 1.6 * TAU * share - 0.27 * clock, 4.2 - 2.3 * share
    return _places(radius * np.cos(angle), 2.5 * _across(share), 0.7 * radius * np.sin(angle))


def solo(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The first comes forward, and the rest make an arch behind it."""
    across = _across(share[1:] - share[1:2]) if len(share) > 1 else share[1:]
    across = across - across.mean() if len(across) else across
    rest = _places(6.2 * across, 1.9 - 4.2 * across**2 + 0.5 * np.sin(0.5 * clock + 9 * across), -2.5 + 0 * across)
    return np.hstack([_places(1.7 * np.sin(0.25 * clock), 0.6 + 0.8 * np.sin(0.5 * clock), 2.7 + 0 * clock), rest])


def wheel(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    angle = TAU * share - 0.24 * clock
    return _places(4.2 * np.cos(angle), 2.1 * np.sin(angle), -2.2 * np.sin(angle))


def crossing(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Two rows that sweep past each other."""
    row = _staggered(share)
    sweep = row * np.sin(0.36 * clock)
    return _places(3.6 * _across(share) + 1.9 * sweep, 0.2 + 1.4 * row * np.cos(0.36 * clock), 1.9 * row)


def fountain(clock: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Up through the middle, and down at the sides."""
    angle = TAU * share + 0.33 * clock
    return _places(_staggered(share) * (2.8 - 1.9 * np.cos(angle)), 2.1 * np.sin(angle), 2.2 * np.cos(angle + 0.8))


CALM: tuple[Formation, ...] = (drift, solo, wave, carousel)
LIVELY: tuple[Formation, ...] = (wheel, crossing, spiral, fountain)
