"""The guitar's 3D picture: its views, camera and lights, the guitar and hands as models, and the posing mode."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from scenes.guitar import staff
from scenes.guitar.hand.anatomy import DIP, FINGERS, PAD, POSE_LIMITS, POSTURE, RADII, HandBones, make_pose, pose_bones
from scenes.guitar.hand.fretting import fretting_elbow
from scenes.guitar.hand.picking import MIRROR, PICKING_ELBOW
from scenes.guitar.hand.postures import reconstruct_posture
from scenes.guitar.hand.skin import build_sleeve, skinning_matrices
from scenes.guitar.instrument import capo_meshes, guitar_meshes
from scenes.guitar.neck import SCALE_LENGTH, STRING_ENDS
from scenes.guitar.performance import Performance
from scenes.guitar.settings import GuitarSettings, ViewName
from viewer.kit.stages import background_sphere
from viewer.math import quaternions as quat
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Label, Light, Lighting, Model, Shape
from viewer.scene.meshes import Mesh, compose_trs

WHITE = np.ones((1, 4))
POSING_OFFSET = 0.11  # from the middle of the picture to each posed hand, in metres
_OPEN_HAND = [(0, 5, 0, 0, 0), (0, 0, 0, 0, 0), (0, -4, 0, 0, 0), (0, -10, 0, 0, 0), (-20, 8, 0, 8, 10)]  # degrees
_HELD = np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]])  # the guitar faces +Z, with the bass side up
_ON_LAP = np.eye(3)  # the guitar faces up, with the bass side nearest


@dataclass(frozen=True, eq=False)
class GuitarView:
    """How the guitar is oriented in the world, and how it is framed and lit."""

    rotation_matrix: np.ndarray  # from guitar space to the world
    target: tuple[float, float, float]  # what the camera looks at, in guitar space
    follow_weight: float  # the fraction of the fretting hand's x that is added to the target
    half_size: tuple[float, float]  # half the width and height that must be visible, in metres
    yaw: float
    pitch: float
    key_direction: tuple[float, float, float]  # towards the key light, in guitar space


def _rotate(matrix: np.ndarray, axis: np.ndarray, degrees: float) -> np.ndarray:
    return quat.to_matrix(quat.about_axis(axis, math.radians(degrees))) @ matrix


def _upright_view(view: GuitarView, axis: np.ndarray, degrees: float, half_size: tuple[float, float]) -> GuitarView:
    return replace(view, rotation_matrix=_rotate(view.rotation_matrix, axis, degrees), half_size=half_size)


_CLOSE = GuitarView(_rotate(_HELD, quat.Z, 13), (0.018, 0.01, -0.02), 1, (0.125, 0.084), -0.16, 0.08, (0.5, 0.75, 0.5))
_AUDIENCE = GuitarView(_rotate(_HELD, quat.Z, 11), (0.34, 0, -0.005), 0, (0.55, 0.21), 0.22, 0.16, (-0.3, 0.8, 0.62))
_PLAYER = GuitarView(_rotate(_ON_LAP, quat.Y, -6), (0.1, 0.01, -0.012), 0.7, (0.21, 0.1), 0.3, 0.82, (0.1, 0.9, 0.45))
VIEWS: dict[ViewName, GuitarView] = {"close": _CLOSE, "audience": _AUDIENCE, "player": _PLAYER}
UPRIGHT_VIEWS: dict[ViewName, GuitarView] = {  # for tall pictures, with the neck along the diagonal
    "close": _upright_view(_CLOSE, quat.Z, 10, (0.115, 0.12)),
    "audience": _upright_view(_AUDIENCE, quat.Z, 42, (0.34, 0.5)),
    "player": _upright_view(_PLAYER, quat.Y, -14, (0.15, 0.16)),
}


def draw_performance(
    settings: GuitarSettings, performance: Performance, time: float, is_upright: bool, overlay: list[Shape]
) -> Frame:
    """The guitar and both hands at `time`. A left-handed picture is the mirror image of the usual one."""
    view = (UPRIGHT_VIEWS if is_upright else VIEWS)[settings.view]
    side = -1 if settings.left_handed else 1
    to_world = np.diag([float(side), 1, 1]) @ view.rotation_matrix
    target = to_world @ np.add(view.target, (view.follow_weight * performance.focus_x(time), 0, 0))
    covered = (1 - staff.STAFF_TOP) * settings.show_tab

    size, skin = performance.fretting.size, performance.skin
    fretting, picking = (pose_bones(hand.pose(time), size) for hand in (performance.fretting, performance.picking))
    models = [  # nearest first, so that few pixels are shaded and then covered
        *_hand_models(skin, to_world @ skinning_matrices(fretting, size, fretting_elbow(fretting))),
        *_hand_models(skin, to_world * MIRROR @ skinning_matrices(picking, size, PICKING_ELBOW)),
        *_guitar_models(to_world, performance.piece.open_frets, fretting, size),
        _room_model(),
    ]
    return Frame(
        _camera(view, target, side, covered),
        _lighting(view, to_world, target, side),
        models,
        overlay=overlay,
        min_overlay_size=staff.MIN_PICTURE_SIZE,
        backdrop=staff.BACKGROUND,
        band_fraction=covered,
        grids=[performance.strings.draw(time, to_world)],
    )


def draw_posing(settings: GuitarSettings, performance: Performance) -> Frame:
    """Two hands side by side in the user's pose: as given, and reconstructed from the posture database."""
    given, weights = np.radians(settings.pose), np.array(settings.pose_weights, float)
    postures = {"As given": given, "With sympathy": reconstruct_posture(performance.postures, given, weights)}
    models, labels = [_room_model()], []
    for side, (name, posture) in zip((-1, 1), postures.items(), strict=True):
        x = side * POSING_OFFSET
        pose = make_pose(np.array([x, 0, 0]), (16 - 8 * side, 0, 12), _OPEN_HAND)
        pose[POSTURE] = posture
        bones = pose_bones(pose.clip(*POSE_LIMITS))
        models += _hand_models(performance.skin, skinning_matrices(bones, 1, np.array([x, -1, 0])))
        labels.append(Label(name, (x, 0.11, 0), 22, staff.TEXT, (0.5, 1), font="bold"))
    lighting = _lighting(_CLOSE, np.eye(3), np.zeros(3), 1)
    lighting = replace(lighting, key=Light((-0.55, 0.55, 0.65), lighting.key.colour))
    camera = Camera((0, -0.005, 0), (0.22, 0.15), 0, 0.05, lowest_pitch=-1.3)
    return Frame(camera, lighting, models, overlay=labels)


def _camera(view: GuitarView, target: np.ndarray, side: int, covered: float) -> Camera:
    """Centres the world position `target` above the tab, which takes the fraction `covered` of the picture's height."""
    yaw, (half_width, half_height) = side * view.yaw, view.half_size
    half_height /= 1 - covered
    x, y, z = (target - Camera(yaw=yaw, pitch=view.pitch).axes()[1] * half_height * covered).tolist()
    return Camera((x, y, z), (half_width, half_height), yaw, view.pitch, math.radians(24), lowest_pitch=-1.3)


def _lighting(view: GuitarView, to_world: np.ndarray, target: np.ndarray, side: int) -> Lighting:
    return Lighting(
        key=Light(tuple(to_world @ view.key_direction), (1.5, 1.22, 0.94)),
        fill=Light((0.6 * side, -0.45, 0.65), (0.13, 0.095, 0.08)),
        rim=Light((0.8 * side, 0.25, -0.55), (0.55, 0.62, 0.8)),
        sky=(0.13, 0.11, 0.1),
        ground=(0.06, 0.035, 0.022),
        shadow_centre=tuple(target),
        shadow_radius=0.08 + view.half_size[0],
    )


@cache
def _room_model() -> Model:
    transforms = compose_trs(np.zeros((1, 1, 3)), scales=200)
    return Model(background_sphere(), transforms, WHITE, "room_wall", casts_shadow=False, scenery=True)


def _hand_models(skin: Mesh, transforms: np.ndarray) -> list[Model]:
    return _models([("skin", skin), ("sleeve", build_sleeve())], transforms, {})


def _guitar_models(to_world: np.ndarray, open_frets: tuple[int, ...], fretting: HandBones, size: float) -> list[Model]:
    """The guitar and its capos. The fingertips go to the fretboard's shader as spheres, for ambient occlusion."""
    centres, radii = fretting.points[:FINGERS, DIP : PAD + 1], size * RADII[:FINGERS, DIP : PAD + 1]
    spheres, outer_string = np.column_stack([centres.reshape(-1, 3), radii.ravel()]).T, STRING_ENDS[-1, :, 1:].ravel()
    uniforms = {"fingers": spheres, "scale_length": SCALE_LENGTH, "outer_string": outer_string, "to_world": to_world}
    return _models([*guitar_meshes(), *capo_meshes(open_frets)], (to_world @ np.eye(3, 4))[None], uniforms)


def _models(parts: list[tuple[str, Mesh]], transforms: np.ndarray, uniforms: Mapping[str, Any]) -> list[Model]:
    """A model for each shader and mesh in `parts`, all with the same bone `transforms` (bones, 3, 4)."""
    if np.linalg.det(transforms[0, :, :3]) < 0:
        parts = [(shader, _flip_faces(mesh)) for shader, mesh in parts]
    return [Model(mesh, transforms[None], WHITE, shader, uniforms) for shader, mesh in parts]


@lru_cache(16)
def _flip_faces(mesh: Mesh) -> Mesh:
    """The mesh with its winding and normals reversed, so that it faces outwards under a mirroring transform."""
    vertices = mesh.vertices.copy()
    vertices["normal"] *= -1
    return Mesh(f"{mesh.key} mirrored", vertices, mesh.triangles[:, ::-1], mesh.coarse and _flip_faces(mesh.coarse))
