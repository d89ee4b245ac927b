"""An orbit camera that frames its subject at any aspect ratio, and the user's adjustments to it.

`aspect` is always the picture's width over its height. The fields of both classes are keys of a saved setup.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from viewer.errors import UserError

Vector = tuple[float, float, float]
Ray = tuple[np.ndarray, np.ndarray]  # origin and unit direction, in world space

MAX_PITCH = 1.5  # that the user may orbit to, in radians above level
ZOOM_RANGE = (0.2, 12.0)
WIDE_ASPECT = 16 / 9
UPRIGHT_ASPECT = 9 / 16  # of a phone's screen


@dataclass(frozen=True)
class Camera:
    """A perspective camera that looks at `target` from just far enough away to show `half_size` round it."""

    target: Vector = (0.0, 1.0, 0.0)
    half_size: tuple[float, float] = (1.0, 1.0)  # metres across and up from the target that must be in view
    yaw: float = 0.0  # radians about +Y; at 0 the camera is on the +Z side
    pitch: float = 0.15  # radians by which the camera is above the target
    field_of_view: float = math.radians(30)  # vertical
    lowest_pitch: float = -0.03  # that the user may orbit to; this keeps the camera over a floor
    shift: tuple[float, float] = (0.0, 0.0)  # lens shift: moves the target right and up, in widths and heights

    def distance(self, aspect: float) -> float:
        """Metres from the eye to the target."""
        return max(self.half_size[0] / aspect, self.half_size[1]) / math.tan(self.field_of_view / 2)

    def axes(self) -> np.ndarray:
        """The camera's axes in world space, as rows: right, up, and back towards the viewer."""
        return np.array(_axes(self.yaw, self.pitch))

    def eye(self, aspect: float) -> np.ndarray:
        """The camera's position in world space."""
        (x, y, z), back, distance = self.target, _axes(self.yaw, self.pitch)[2], self.distance(aspect)
        return np.array([x + distance * back[0], y + distance * back[1], z + distance * back[2]])

    def view_projection(self, aspect: float) -> np.ndarray:
        """The matrix (4, 4) from world space to OpenGL's clip space. The far plane is at infinity."""
        (x, y, z), distance = self.target, self.distance(aspect)
        view = [[a, b, c, -(a * x + b * y + c * z)] for a, b, c in _axes(self.yaw, self.pitch)] + [[0, 0, 0, 1]]
        view[2][3] -= distance
        near, focal = distance / 30, 1 / math.tan(self.field_of_view / 2)
        right, up = self.shift
        projection = [[focal / aspect, 0, -2 * right, 0], [0, focal, -2 * up, 0], [0, 0, -1, -2 * near], [0, 0, -1, 0]]
        return np.array(projection) @ view

    def fit_to_points(self, points: np.ndarray, aspect: float) -> "Camera":
        """This camera, as near to its target as shows all `points` (count, 3), allowing for perspective."""
        across, up, back = self.axes() @ (points - self.target).T
        margins = back * math.tan(self.field_of_view / 2)
        half_size = float((np.abs(across) + margins * aspect).max()), float((np.abs(up) + margins).max())
        return replace(self, half_size=half_size)

    def ray(self, x: float, y: float, aspect: float) -> Ray:
        """The ray from the eye through a point of the picture, from (0, 0) at the top left to (1, 1)."""
        tangent, x, y = math.tan(self.field_of_view / 2), x - self.shift[0], y + self.shift[1]
        direction = np.array([(2 * x - 1) * aspect * tangent, (1 - 2 * y) * tangent, -1]) @ self.axes()
        return self.eye(aspect), direction / np.linalg.norm(direction)


@dataclass(frozen=True)
class Orbit:
    """The user's orbit, zoom and pan, relative to `shot`, the camera that the scene gives for each frame."""

    yaw: float = 0.0
    pitch: float = 0.0
    zoom: float = 1.0
    pan: Vector = (0.0, 0.0, 0.0)  # metres, in world space
    parked: Camera | None = None  # used in place of the scene's camera while following is off

    def __post_init__(self) -> None:
        shot = self.parked or Camera()
        numbers = [self.yaw, self.pitch, *self.pan, *shot.target, shot.yaw, shot.pitch, shot.lowest_pitch, *shot.shift]
        sizes = [self.zoom, *shot.half_size, shot.field_of_view, math.pi - shot.field_of_view]
        if not (np.abs(numbers + sizes).max() < 1e12 and min(sizes) > 1e-6):
            raise UserError("the camera's numbers make no picture. Delete the [camera] table.")

    def apply(self, shot: Camera) -> Camera:
        """The camera to draw with."""
        shot = self.parked or shot
        target = tuple(np.add(shot.target, self.pan).tolist())
        half_size = shot.half_size[0] / self.zoom, shot.half_size[1] / self.zoom
        pitch = float(np.clip(shot.pitch + self.pitch, shot.lowest_pitch, MAX_PITCH))
        return replace(shot, target=target, half_size=half_size, yaw=shot.yaw + self.yaw, pitch=pitch)

    def rotate_by(self, shot: Camera, yaw: float, pitch: float) -> "Orbit":
        """Orbits further by these angles, as far as the limits on pitch allow."""
        shot = self.parked or shot
        total_pitch = np.clip(shot.pitch + self.pitch + pitch, shot.lowest_pitch, MAX_PITCH)
        return replace(self, yaw=self.yaw + yaw, pitch=float(total_pitch - shot.pitch))

    def zoom_by(self, factor: float) -> "Orbit":
        """Moves closer for a factor above 1, within `ZOOM_RANGE`."""
        return replace(self, zoom=float(np.clip(self.zoom * factor, *ZOOM_RANGE)))

    def pan_by(self, shot: Camera, right: float, up: float, aspect: float) -> "Orbit":
        """Drags the picture by that many of its heights. The target cannot be dragged below the floor."""
        camera = self.apply(shot)
        height = 2 * camera.distance(aspect) * math.tan(camera.field_of_view / 2)
        offset = -height * np.array([right, up, 0]) @ camera.axes()
        offset[1] = max(offset[1], -max(camera.target[1], 0))
        return replace(self, pan=tuple(np.add(self.pan, offset).tolist()))

    def toggle_follow(self, shot: Camera) -> "Orbit":
        """Parks the camera at `shot`, or lets a parked one follow the scene again."""
        return replace(self, parked=None if self.parked else shot)


def _axes(yaw: float, pitch: float) -> tuple[Vector, Vector, Vector]:
    """`Camera.axes` as plain floats, with which a few sums are several times as fast as with arrays."""
    sin_yaw, cos_yaw, sin_pitch, cos_pitch = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    up = (-sin_pitch * sin_yaw, cos_pitch, -sin_pitch * cos_yaw)
    return (cos_yaw, 0, -sin_yaw), up, (cos_pitch * sin_yaw, sin_pitch, cos_pitch * cos_yaw)
