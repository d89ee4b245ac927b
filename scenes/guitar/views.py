"""How the guitar lies in the world for each view, and the camera and the lights on it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from viewer.math import quaternions as quat
from viewer.scene.camera import Camera
from viewer.scene.frame import Light, Lighting

ViewName = Literal["close", "audience", "player"]

_HELD = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])  # facing +Z, with the bass side up
_ON_LAP = np.eye(3)  # facing up, with the bass side nearest


@dataclass(frozen=True, eq=False)
class View:
    lying: np.ndarray  # (3, 3) from the guitar's space to the world
    target: tuple[float, float, float]  # in the guitar's space
    follows: float  # the share of the hand's place along the neck that is added to it
    half_size: tuple[float, float]
    yaw: float
    pitch: float
    key: tuple[float, float, float]  # towards the light, in the guitar's space


def _tilted(lying: np.ndarray, axis: np.ndarray, degrees: float) -> np.ndarray:
    return quat.to_matrix(quat.about_axis(axis, math.radians(degrees))) @ lying


VIEWS: dict[ViewName, View] = {
    "close": View(_tilted(_HELD, quat.Z, 13), (0.018, 0.01, -0.02), 1, (0.125, 0.084), -0.16, 0.08, (0.5, 0.75, 0.5)),
    "audience": View(_tilted(_HELD, quat.Z, 11), (0.34, 0, -0.005), 0, (0.55, 0.21), 0.22, 0.16, (-0.3, 0.8, 0.62)),
    "player": View(_tilted(_ON_LAP, quat.Y, -6), (0.1, 0.01, -0.012), 0.7, (0.21, 0.1), 0.3, 0.82, (0.1, 0.9, 0.45)),
}


def _stood_up(view: View, axis: np.ndarray, degrees: float, half_size: tuple[float, float]) -> View:
    return replace(view, lying=_tilted(view.lying, axis, degrees), half_size=half_size)


UPRIGHT_VIEWS: dict[ViewName, View] = {  # the neck runs along the picture's diagonal
    "close": _stood_up(VIEWS["close"], quat.Z, 10, (0.115, 0.12)),
    "audience": _stood_up(VIEWS["audience"], quat.Z, 42, (0.34, 0.5)),
    "player": _stood_up(VIEWS["player"], quat.Y, -14, (0.15, 0.16)),
}


def placement(view: View, is_left_handed: bool) -> np.ndarray:
    return np.diag([-1.0 if is_left_handed else 1, 1, 1]) @ view.lying


def camera(view: View, hand_x: float, is_left_handed: bool, covered: float) -> Camera:
    """`covered` is the share of the picture's height that the tab takes, at the bottom."""
    yaw, (across, up) = -view.yaw if is_left_handed else view.yaw, view.half_size
    up /= 1 - covered
    target = placement(view, is_left_handed) @ _subject(view, hand_x)
    x, y, z = (target - Camera(yaw=yaw, pitch=view.pitch).axes()[1] * up * covered).tolist()
    return Camera((x, y, z), (across, up), yaw, view.pitch, math.radians(24), lowest_pitch=-1.3)


def lighting(view: View, hand_x: float, is_left_handed: bool) -> Lighting:
    to_world, side = placement(view, is_left_handed), -1 if is_left_handed else 1
    return Lighting(
        key=Light(tuple(to_world @ view.key), (1.5, 1.22, 0.94)),
        fill=Light((0.6 * side, -0.45, 0.65), (0.13, 0.095, 0.08)),
        rim=Light((0.8 * side, 0.25, -0.55), (0.55, 0.62, 0.8)),
        sky=(0.13, 0.11, 0.1),
        ground=(0.06, 0.035, 0.022),
        shadow_centre=tuple(to_world @ _subject(view, hand_x)),
        shadow_radius=0.08 + view.half_size[0],
    )


def _subject(view: View, hand_x: float) -> np.ndarray:
    return np.add(view.target, (view.follows * hand_x, 0, 0))
