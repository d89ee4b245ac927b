"""Where segments land on the stage. A point of the floor is the complex number z + ix, so a yaw is a product."""

from dataclasses import dataclass

import numpy as np

from viewer.math.ground import wrap_angle

STEERING = np.radians(9)  # a count, towards the audience
FREE_RADIUS, EDGE_RADIUS = 2.0, 3.0  # metres from the centre; between them the dancer is drawn back


@dataclass(frozen=True, eq=False)
class Landing:
    """How segments lie on the floor. The fields are arrays of one shape."""

    yaw: np.ndarray  # from the take to the stage, at the segment's start
    steering: np.ndarray  # radians added over its length
    drift: np.ndarray  # added over its length
    place: np.ndarray  # of its anchor, at its end
    heading: np.ndarray  # at its end, within half a turn of its aim


def land(
    place: np.ndarray, heading: np.ndarray, marks: np.ndarray, first: np.ndarray, length: np.ndarray,
    aim: float = 0.0, most: float = STEERING,
) -> Landing:  # fmt: skip
    """Lays the segments of `length` counts from the marks `first` so that they go on from `place` and `heading`.

    Each is steered towards the heading `aim`, by `most` radians a count at most.
    """
    anchors, headings = marks["anchor"], marks["heading"]
    yaw = heading - headings[first]
    unsteered = wrap_angle(headings[first + length] + yaw - aim)
    steering = np.clip(-unsteered, -most * length, most * length)
    free = place + (anchors[first + length] - anchors[first]) * np.exp(1j * (yaw + steering))
    margin = EDGE_RADIUS - FREE_RADIUS
    beyond = np.maximum(np.abs(free) - FREE_RADIUS, 0)
    drift = free * (margin * np.tanh(beyond / margin) - beyond) / (beyond + FREE_RADIUS)
    return Landing(yaw, steering, drift, free + drift, unsteered + steering + aim)
