"""Tells dance from standing, talking and plain walking, in steadied bodies (frames, JOINTS)."""

import numpy as np
import scipy

from scenes.dancer.footage.body import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS
from viewer.math.filters import gaussian_smooth, true_runs

STEP, PHRASE = 0.7, 3.0  # seconds over which a part's range is taken
# Each part, what it hangs from, and the ranges in metres that make dance: kept up step after step, or once in a phrase.
# Talk and fidgeting come in bursts, and hardly lift the elbows.
_PARTS = (
    (ELBOWS, SHOULDERS, 0.022, 0.11),
    (WRISTS, SHOULDERS, 0.04, 0.27),
    (KNEES, HIPS, 0.02, 0.08),
    (ANKLES, HIPS, 0.028, 0.11),
    (SHOULDERS, HIPS, 0.022, 0.09),
)
SHORTEST_REST, SHORTEST_DANCE = 2.0, 3.0  # seconds; either, if shorter, is part of what surrounds it
LEAD = 0.5  # seconds in which a dance starts from rest, or comes to it
WALK_SPEED = 0.4  # metres a second
_STRIDES = 1.5  # seconds over which a walk goes one way
_CAMERA_DISTANCE = 6.0  # metres, as a guess


def is_dance(bodies: np.ndarray, nearness: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) flags. `nearness` is the logarithm of the body's size, without the camera's zoom."""
    bodies = gaussian_smooth(bodies, fps / 20)  # without the estimator's jitter
    is_walking = _is_walking(bodies, nearness, fps)
    flags = _is_lively(bodies, fps) & ~is_walking
    for first, end in true_runs(~flags):
        if end - first < SHORTEST_REST * fps and is_walking[first:end].mean() < 0.5:
            flags[first:end] = flags.any()
    for first, end in true_runs(flags):
        flags[first:end] = end - first >= min(SHORTEST_DANCE * fps, len(flags))
    return flags | (scipy.ndimage.maximum_filter1d(flags, 2 * round(LEAD * fps) + 1) & ~is_walking)


def _is_lively(bodies: np.ndarray, fps: float) -> np.ndarray:
    kept_up, once = [], []
    for part, anchor, least_kept_up, least_once in _PARTS:
        offsets = bodies[:, part] - bodies[:, anchor]
        kept_up.append(_ranges(offsets, STEP * fps) / least_kept_up)
        once.append(_ranges(offsets, PHRASE * fps) / least_once)
    steady = scipy.ndimage.percentile_filter(np.hstack(kept_up).max(axis=1), 30, round(PHRASE * fps))
    return (steady > 1) | (np.hstack(once).max(axis=1) > 1)


def _is_walking(bodies: np.ndarray, nearness: np.ndarray, fps: float) -> np.ndarray:
    """Upright, with hands and feet low, in a stretch that is mostly travel."""
    hips, shoulders = (bodies[:, joints].mean(axis=1) for joints in (HIPS, SHOULDERS))
    is_plain = (
        (np.abs(np.angle((shoulders - hips) / 1j)) < 0.3)
        & ((bodies[:, WRISTS] - bodies[:, SHOULDERS]).imag.max(axis=1) < -0.33)
        & ((bodies[:, KNEES] - bodies[:, HIPS]).imag.max(axis=1) < -0.28)
        & (bodies[:, ANKLES].imag.max(axis=1) < 0.45)
    )
    path = hips.real + 1j * _CAMERA_DISTANCE * nearness
    is_travelling = np.abs(_mean(np.gradient(path) * fps, _STRIDES * fps)) > WALK_SPEED
    return (_mean(is_plain * 1.0, _STRIDES * fps) > 0.9) & (_mean(is_travelling * 1.0, PHRASE * fps) > 0.4)


def _mean(values: np.ndarray, frames: float) -> np.ndarray:
    return scipy.ndimage.uniform_filter1d(values, round(frames), axis=0)


def _ranges(places: np.ndarray, frames: float) -> np.ndarray:
    """The standard deviation about each frame."""
    return np.sqrt(np.maximum(_mean(np.abs(places) ** 2, frames) - np.abs(_mean(places, frames)) ** 2, 0))
