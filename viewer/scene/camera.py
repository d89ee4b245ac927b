"""An orbit camera that frames its subject at any aspect ratio, and the user's adjustments to it.

`aspect` is always the picture's width over its height. The fields of both classes are keys of a saved setup.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from viewer.errors import UserError
from viewer.math.ground import rotate_by_yaw

Vector = tuple[float, float, float]
Ray = tuple[np.ndarray, np.ndarray]  # origin and unit direction, in world space

MAX_PITCH = 1.5  # that the user may orbit to, in radians above level
ZOOM_RANGE = (0.2, 12.0)
WIDE_ASPECT = 16 / 9
UPRIGHT_ASPECT = 9 / 16  # of a phone's screen
_NARROWEST_ASPECT = 0.1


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
    roll: float = 0.0  # radians by which the camera is turned anticlockwise about its line of sight

    @classmethod
    def from_eye(cls, eye: np.ndarray, axes: np.ndarray, field_of_view: float, distance: float) -> "Camera":
        """The camera at `eye` with these `axes`, aimed `distance` metres ahead. A narrow picture loses its sides."""
        right, _, back = axes
        yaw, pitch = math.atan2(back[0], back[2]), math.atan2(back[1], math.hypot(back[0], back[2]))
        along, up, _ = np.array(_axes(yaw, pitch, 0)) @ right
        (x, y, z), half_height = (eye - distance * back).tolist(), distance * math.tan(field_of_view / 2)
        half_size = (_NARROWEST_ASPECT * half_height, half_height)
        return cls((x, y, z), half_size, yaw, pitch, field_of_view, roll=math.atan2(up, along))

    def distance(self, aspect: float) -> float:
        """Metres from the eye to the target."""
        return max(self.half_size[0] / aspect, self.half_size[1]) / math.tan(self.field_of_view / 2)

    def axes(self) -> np.ndarray:
        """The camera's axes in world space, as rows: right, up, and back towards the viewer."""
        return np.array(_axes(self.yaw, self.pitch, self.roll))

    def eye(self, aspect: float) -> np.ndarray:
        """The camera's position in world space."""
        (x, y, z), back, distance = self.target, _axes(self.yaw, self.pitch, 0)[2], self.distance(aspect)
        return np.array([x + distance * back[0], y + distance * back[1], z + distance * back[2]])

    def view_projection(self, aspect: float) -> np.ndarray:
        """The matrix (4, 4) from world space to OpenGL's clip space. The far plane is at infinity."""
        (x, y, z), distance = self.target, self.distance(aspect)
        axes = _axes(self.yaw, self.pitch, self.roll)
        view = [[a, b, c, -(a * x + b * y + c * z)] for a, b, c in axes] + [[0, 0, 0, 1]]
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

    def transformed(self, offset: Vector = (0.0, 0.0, 0.0), scale: float = 1.0, yaw: float = 0.0) -> "Camera":
        """The same picture of a world that is scaled, turned about +Y, and then moved by `offset`."""
        x, y, z = (scale * rotate_by_yaw(np.array(self.target), np.array(yaw)) + offset).tolist()
        half_size = scale * self.half_size[0], scale * self.half_size[1]
        return replace(self, target=(x, y, z), half_size=half_size, yaw=self.yaw + yaw)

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
        angles = [self.yaw, self.pitch, shot.yaw, shot.pitch, shot.roll, shot.lowest_pitch]
        numbers = [*angles, *self.pan, *shot.target, *shot.shift]
        sizes = [self.zoom, *shot.half_size, shot.field_of_view, math.pi - shot.field_of_view]
        if not (np.abs(numbers + sizes).max() < 1e12 and min(sizes) > 1e-6):
            raise UserError("the camera's numbers make no picture. Delete the [camera] table.")

    def apply(self, shot: Camera) -> Camera:
        """The camera to draw with."""
        shot = self.parked or shot
        target = tuple(np.add(shot.target, self.pan).tolist())
        half_size = shot.half_size[0] / self.zoom, shot.half_size[1] / self.zoom
        pitch = float(np.clip(shot.pitch + self.pitch, *self._pitch_limits(shot)))
        return replace(shot, target=target, half_size=half_size, yaw=shot.yaw + self.yaw, pitch=pitch)

    def rotate_by(self, shot: Camera, yaw: float, pitch: float) -> "Orbit":
        """Orbits further by these angles, as far as the limits on pitch allow."""
        shot = self.parked or shot
        total_pitch = np.clip(shot.pitch + self.pitch + pitch, *self._pitch_limits(shot))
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

    def _pitch_limits(self, shot: Camera) -> tuple[float, float]:
        """The limits widen to hold the shot's own pitch. Zooming out of a low shot never takes the eye any lower."""
        return min(shot.lowest_pitch, shot.pitch * min(self.zoom, 1)), max(MAX_PITCH, shot.pitch)


def picture_aspect(upright: bool) -> float:
    """The aspect ratio that a shot is composed for."""
    return UPRIGHT_ASPECT if upright else WIDE_ASPECT


def _axes(yaw: float, pitch: float, roll: float) -> tuple[Vector, Vector, Vector]:
    """`Camera.axes` as plain floats, with which a few sums are several times as fast as with arrays."""
    sin_yaw, cos_yaw, sin_pitch, cos_pitch = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    x, y, z = -sin_pitch * sin_yaw, cos_pitch, -sin_pitch * cos_yaw  # up, before the roll
    sin_roll, cos_roll = math.sin(roll), math.cos(roll)
    right = (cos_yaw * cos_roll + x * sin_roll, y * sin_roll, z * sin_roll - sin_yaw * cos_roll)
    up = (x * cos_roll - cos_yaw * sin_roll, y * cos_roll, z * cos_roll + sin_yaw * sin_roll)
    return right, up, (cos_pitch * sin_yaw, sin_pitch, cos_pitch * cos_yaw)
