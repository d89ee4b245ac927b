"""From the pointer to pushes and throws."""

import numpy as np

from scenes.biped.events import MOST_FORCE
from scenes.biped.rig import HEAD
from scenes.biped.snapshot import Snapshot
from viewer.math import quaternions as quat
from viewer.math.ground import from_ground, to_ground, yaw_of
from viewer.scene.camera import Ray
from viewer.scene.protocol import Drag

GRIP = 0.4  # metres from the trunk within which a press is a push
NEWTONS_A_METRE = 400.0


def is_on_body(ray: Ray, now: Snapshot) -> bool:
    along = np.linspace(now.root - (0, 0.5, 0), now.places[HEAD], 6) - ray[0]
    return bool(quat.length(quat.project_on_plane(along, ray[1])).min() < GRIP)


def dragged_force(drag: Drag, now: Snapshot, planar: bool) -> np.ndarray:
    """Level, the way that the pointer went. Up the picture is away from the viewer."""
    moved = (drag.end[1] - drag.start[1]) * np.linalg.norm(now.root - drag.end[0])
    away = to_ground(drag.start[1]) / (abs(to_ground(drag.start[1])) + 1e-9)
    force = NEWTONS_A_METRE * (to_ground(moved) + moved[1] * away)
    force = complex(force.real) if planar else force
    return from_ground(np.array(force * min(1, MOST_FORCE / (abs(force) + 1e-9))), 0.0)


def bearing_of(ray: Ray, now: Snapshot) -> float:
    """Degrees left of straight ahead, of the floor that was clicked or, failing that, of the sky."""
    origin, direction = ray
    reach = min(origin[1] / max(-direction[1], 1e-9), 30)
    return float(
        np.degrees(np.angle(to_ground(origin + reach * direction - now.root) * np.exp(-1j * yaw_of(now.turn))))
    )
