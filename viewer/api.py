"""All that a scene of your own needs. docs/own-scene.md is its manual, and what that lists is kept in every release."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.avatar.scene import HumanoidScene
from viewer.avatar.settings import AvatarSettings
from viewer.errors import UserError
from viewer.kit import stages
from viewer.kit.figures import check_humanoid, mannequin, skinning_matrices
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.music.song import Song
from viewer.performance.scene import PerformanceScene
from viewer.performance.settings import PerformanceSettings
from viewer.progress import Progress
from viewer.scene import meshes
from viewer.scene.actors import PORCELAIN, Actor
from viewer.scene.camera import Camera
from viewer.scene.events import Click, Drag, KeyPress, Steer, Stroke
from viewer.scene.frame import Box, Disc, Frame, Label, Light, Lighting, Model, Ribbon
from viewer.scene.meshes import Mesh
from viewer.scene.panel import Button, Control, Lane, Note, PictureOffset, Section
from viewer.scene.protocol import Scene, built_in_song
from viewer.scene.settings import Settings, option

__all__ = [
    "Actor", "AvatarSettings", "Box", "Button", "Camera", "Click", "Control", "Disc", "Drag", "Frame", "HumanoidScene",
    "KeyPress", "Label", "Lane", "Light", "Lighting", "Note", "PerformanceScene", "PerformanceSettings",
    "PictureOffset", "Progress", "Scene", "Section", "Settings", "Song", "Steer", "Stroke", "UserError",
    "built_in_song", "copies", "cube", "figure", "mesh", "option", "ribbon", "sphere", "studio",
]  # fmt: skip


@cache
def sphere() -> Mesh:
    """A sphere one metre across, about the origin."""
    fine, coarse = (meshes.sphere("sphere", np.zeros(3), 0.5, sides) for sides in (32, 16))
    return replace(fine, coarse=coarse)


@cache
def cube() -> Mesh:
    """A cube of one metre, about the origin, with bevels that catch the light."""
    flat = 0.44  # from the middle of a face to its bevel
    box = meshes.subdivided_cube((-0.5, -flat, flat, 0.5))
    core = np.clip(box.vertices["position"], -flat, flat)
    box.vertices["normal"] = quat.normalise(box.vertices["position"] - core)
    box.vertices["position"] = core + box.vertices["normal"] * (0.5 - flat)
    return replace(box, coarse=meshes.subdivided_cube((-0.5, 0.5)))


def mesh(points: ArrayLike, triangles: ArrayLike) -> Mesh:
    """A mesh whose `triangles` (count, 3) index `points` (count, 3), counter-clockwise from outside. It is smooth where
    they share a point."""
    points, indices = _rows("points", points, 3), _rows("triangles", triangles, 3).astype(int)
    if not (len(indices) and 0 <= indices.min() <= indices.max() < len(points)):
        raise UserError(f"a mesh needs triangles, whose corners are numbers from 0 to {len(points) - 1}.")
    return meshes.smooth_mesh("mesh", points, indices)


def copies(
    shape: Mesh,
    positions: ArrayLike,
    colours: ArrayLike = PORCELAIN,
    sizes: ArrayLike = 1.0,
    *,
    stretch: ArrayLike = (1, 1, 1),
    turns: ArrayLike = (0, 0, 0),
    shader: str = "solid",
    uniforms: Mapping[str, Any] | None = None,
) -> Model:
    """A copy of `shape` at each of `positions` (count, 3). The other arrays have a row for each, or one for all.

    It is scaled by its size and along each axis by `stretch`, then turned by radians about x, y and z in that order.
    """
    if not isinstance(shape, Mesh):
        raise UserError("the first thing that copies() takes is a shape, such as sphere() or cube().")
    positions = _rows("positions", positions, 3)
    count = len(positions)
    scales = _rows("stretch", stretch, 3, count) * _numbers("sizes", sizes, count)[:, None]
    rotations = quat.from_euler(_rows("turns", turns, 3, count)[:, ::-1], "ZYX")
    transforms = meshes.compose_trs(positions, rotations, scales)
    return _model(shape, transforms[:, None], colours, shader, uniforms)


def figure(
    clip: Clip,
    times: ArrayLike,
    colours: ArrayLike = PORCELAIN,
    positions: ArrayLike = (0, 0, 0),
    *,
    shader: str = "solid",
    uniforms: Mapping[str, Any] | None = None,
) -> Model:
    """The mannequin in the pose that a humanoid `clip` has at each of `times`, moved by each of `positions`."""
    check_humanoid(clip)
    times, positions = np.atleast_1d(times), _rows("positions", positions, 3)
    count = len(positions) if len(times) == 1 else len(times)
    transforms = skinning_matrices(clip.pose_at(np.broadcast_to(times, count)))
    transforms[..., 3] += _rows("positions", positions, 3, count)[:, None]
    return _model(mannequin(), transforms, colours, shader, uniforms)


def ribbon(points: ArrayLike, colours: ArrayLike = PORCELAIN, widths: ArrayLike = 0.02) -> Ribbon:
    """An unlit line through `points` (count, 3), with a colour and a width in metres for each, or one for all."""
    points = _rows("points", points, 3)
    if len(points) < 2:
        raise UserError("a ribbon needs two points or more.")
    return Ribbon(points, _tints(colours, len(points)), _numbers("widths", widths, len(points)))


def studio(
    *things: Model | Ribbon | Label, camera: Camera | None = None, radius: float = 2.0, bloom: float = 0.04
) -> Frame:
    """A picture of `things` in the studio, whose lights and shadows reach `radius` metres from the origin."""
    for thing in things:
        if not isinstance(thing, Model | Ribbon | Label):
            problem = f"studio() cannot show a {type(thing).__name__}"
            raise UserError(f"{problem}. Give it copies, figures, ribbons or labels.")
    camera = camera or Camera((0, 0.4 * radius, 0), (1.1 * radius, 0.65 * radius), pitch=0.25)
    return Frame(
        camera,
        stages.studio_lighting(0, (0, radius / 3, 0), 1.5 * radius),
        [*stages.studio_scenery((0, 0, 0), radius), *(thing for thing in things if isinstance(thing, Model))],
        [thing for thing in things if isinstance(thing, Ribbon)],
        [thing for thing in things if isinstance(thing, Label)],
        bloom=bloom,
        floor_reflection=True,
    )


def _model(
    shape: Mesh, transforms: np.ndarray, colours: ArrayLike, shader: str, uniforms: Mapping[str, Any] | None
) -> Model:
    values = {name: _uniform(value) for name, value in (uniforms or {}).items()}
    tints = _tints(colours, len(transforms))
    return Model(shape, transforms, tints, shader, values, translucent=bool((tints[:, 3] < 1).any()))


def _uniform(value: Any) -> Any:
    """A uniform's value as plain numbers, since the renderer takes any array for a matrix. Each row is a vector."""
    value = np.asarray(value).tolist()
    return [tuple(row) for row in value] if np.ndim(value) == 2 else value


def _tints(colours: ArrayLike, count: int) -> np.ndarray:
    if np.shape(colours)[-1:] == (4,):
        return _rows("colours", colours, 4, count)
    return np.column_stack([_rows("colours", colours, 3, count), np.ones(count)])


def _rows(name: str, values: ArrayLike, width: int, count: int | None = None) -> np.ndarray:
    """`values` as rows (count, width), from as many or from one. Checking here puts the script's line in the error."""
    rows = np.atleast_2d(np.asarray(values, float))
    if not rows.size:
        rows = np.zeros((0, width))
    if rows.shape[1:] != (width,) or (count is not None and len(rows) not in (1, count)):
        wanted = f"({width},) or ({'count' if count is None else count}, {width})"
        raise UserError(f"{name} must be of shape {wanted}, not {np.shape(values)}.")
    if not np.isfinite(rows).all():
        raise UserError(f"there is a NaN or an infinity in {name}.")
    return rows if count is None else np.broadcast_to(rows, (count, width))


def _numbers(name: str, values: ArrayLike, count: int) -> np.ndarray:
    if np.shape(values) not in ((), (count,)):
        raise UserError(f"{name} must be one number or of shape ({count},), not {np.shape(values)}.")
    return _rows(name, np.reshape(values, (-1, 1)), 1, count)[:, 0]
