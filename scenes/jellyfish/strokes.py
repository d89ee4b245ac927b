"""A jellyfish that is performed with the pointer, and the line of text that a setup keeps for it."""

import numpy as np

from scenes.jellyfish.water import HIGH, LOW, RATE
from viewer.errors import UserError, quoted
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns
from viewer.music.sound import MAX_SECONDS
from viewer.scene.protocol import Stroke

KEPT_RATE = 15  # places a second
SMOOTHING = 0.09  # seconds
DEPTHS = (0.0, -1.7, 1.7, -0.85, 0.85)  # metres towards the viewer, so that those in turn pass and do not meet
MARGIN = np.array([1.2, 1.2, 0])  # metres outside the box that the pointer may reach


def traced(stroke: Stroke, number: int) -> str:
    """The start in seconds, then x, y and z in whole centimetres at `KEPT_RATE`."""
    facing = quat.normalise(stroke.origins[0] * (1, 0, 1))
    distances = (DEPTHS[number % len(DEPTHS)] - stroke.origins @ facing) / np.minimum(stroke.directions @ facing, -0.1)
    places = np.clip(stroke.origins + stroke.directions * distances[:, None], LOW - MARGIN, HIGH + MARGIN)
    start = int(stroke.times[0] * RATE) / RATE
    kept = interpolate_columns(
        np.arange(start, stroke.times[-1] + 1.5 / KEPT_RATE, 1 / KEPT_RATE), stroke.times, places
    )
    return f"{start:.4f} " + " ".join(map(str, np.rint(100 * kept).astype(int).ravel().tolist()))


def parse(line: str) -> tuple[float, np.ndarray]:
    """The start, and (places, 3) in metres."""
    try:
        numbers = np.array(line.split(), float)
        if len(numbers) > 3 and 0 <= numbers[0] <= MAX_SECONDS and np.abs(numbers[1:]).max() < 1e4:
            return round(numbers[0] * RATE) / RATE, numbers[1:].reshape(-1, 3) / 100
    except ValueError:
        pass
    raise UserError(f"{quoted(line)} is no performance: a start, then x, y and z in centimetres. Perform it again.")


def path_of(line: str) -> tuple[float, np.ndarray]:
    """The start, and (ticks, 3) from then until it has come to rest."""
    start, places = parse(line)
    times = np.arange(len(places) * RATE // KEPT_RATE + RATE) / RATE
    return start, gaussian_smooth(
        interpolate_columns(times, np.arange(len(places)) / KEPT_RATE, places), SMOOTHING * RATE
    )
