"""Takes the camera and the dancer's size out of one person's bodies (frames, JOINTS)."""

import numpy as np
import scipy

from scenes.dancer.footage.body import ANKLES, HIPS, REST, sizes
from scenes.dancer.footage.repair import filled
from scenes.dancer.footage.sightings import UNSEEN
from viewer.math.filters import gaussian_smooth

SIZE_WINDOW = 2.0  # seconds in which a dancer shows some bones at their whole length
FLOOR_WINDOW = 1.5  # seconds in which a dancer comes down to the floor
LEVEL = 5.0  # seconds over which a camera is level on average
_PAN_WINDOW = 1.0  # seconds, for most of which the lower foot is planted
_OFTEN = 0.35  # the part of the frames whose background must be followed


def trusted(camera: np.ndarray, fps: float) -> np.ndarray:
    """`Sightings.camera` with its gaps bridged, or UNSEEN where they outweigh the rest."""
    is_sure = gaussian_smooth(np.isfinite(camera[:, 0]) * 1.0, _PAN_WINDOW * fps / 2) > _OFTEN
    return np.where(is_sure[:, None], np.transpose([filled(part) for part in camera.T]), UNSEEN)


def zooms(camera: np.ndarray) -> np.ndarray:
    """(frames,) the logarithm of the zoom so far."""
    return np.cumsum(_turns(camera).real)


def steady_sizes(bodies: np.ndarray, camera: np.ndarray, fps: float) -> np.ndarray:
    """(frames,) the length of a metre. It follows a zoom at once where the background shows one, otherwise slowly."""
    zoom = zooms(camera)
    return np.exp(zoom + _envelope(filled(np.log(sizes(bodies)) - zoom), 65, SIZE_WINDOW * fps))


def steadied(bodies: np.ndarray, size: np.ndarray, camera: np.ndarray, fps: float) -> np.ndarray:
    """In metres, as a fixed and level camera would see them, about x = 0 and on a floor at y = 0. None may be NaN."""
    roll = np.cumsum(_turns(camera).imag)
    to_metres = np.exp(-1j * (roll - gaussian_smooth(roll, LEVEL * fps))) / size
    hips = bodies[:, HIPS].mean(axis=1)
    poses = (bodies - hips[:, None]) * to_metres[:, None]
    is_known = np.isfinite(camera[1:, 0])
    carried = np.where(is_known, camera[1:, 0] * hips[:-1] + camera[1:, 1], hips[:-1])
    steps = (hips[1:] - carried) * to_metres[1:]
    steps -= np.where(is_known, 0, _slides(poses, steps, fps))
    placed = poses + np.cumsum([0, *steps])[:, None]
    lowest = (placed.imag - np.where(np.isin(np.arange(len(REST)), ANKLES), REST.imag, 0)).min(axis=1)
    return placed - placed[:, HIPS].real.mean() - 1j * _envelope(lowest, 30, FLOOR_WINDOW * fps)[:, None]


def _turns(camera: np.ndarray) -> np.ndarray:
    """(frames,) the logarithm of each frame's zoom, plus i times its roll; 0 where they are not known."""
    return np.log(np.where(np.isfinite(camera[:, 0]), camera[:, 0], 1))


def _slides(poses: np.ndarray, steps: np.ndarray, fps: float) -> np.ndarray:
    """How far the floor seems to move at each step, by the foot that stands on it: a pan that no background shows."""
    feet = poses[:, ANKLES]
    moves = steps[:, None] + np.diff(feet, axis=0)
    # Of feet at one height, either may be the one that slides.
    lower = np.argmin((feet.imag[1:] + feet.imag[:-1]) / 2 + 0.05 * fps * np.abs(moves), axis=1)
    planted = moves[np.arange(len(moves)), lower]
    return _envelope(planted.real, 50, _PAN_WINDOW * fps) + 1j * _envelope(planted.imag, 50, _PAN_WINDOW * fps)


def _envelope(values: np.ndarray, percentile: float, frames: float) -> np.ndarray:
    width = 2 * round(frames / 2) + 1
    padded = np.pad(values, width, "reflect") if len(values) else values
    return gaussian_smooth(scipy.ndimage.percentile_filter(padded, percentile, width), frames / 5)[width:-width]
