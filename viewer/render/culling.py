"""Frustum culling, levels of detail, and the part of the picture that the shadow-casting models cover."""

import math
from collections.abc import Sequence
from itertools import accumulate, compress, product

import numpy as np

from viewer.render.opengl import Viewport
from viewer.scene.camera import Camera
from viewer.scene.frame import Model

MAX_BOXED_INSTANCES = 16  # a model with levels of detail and more instances gets one box in all, not one for each bone
CULL_MARGIN = 1.2  # bounding radii outside the picture at which an instance is culled
CASTER_CULL_MARGIN = 2.5  # the same for a shadow caster, whose shadow may still fall into the picture
_SIDE_PLANES = np.array([(1.0, 0, 0, 1), (-1, 0, 0, 1), (0, 1, 0, 1), (0, -1, 0, 1)])  # in clip space, facing inwards


def split_by_lod(model: Model, camera: Camera, aspect: float, height_pixels: float) -> list[Model]:
    """Splits a model with levels of detail into one for each level that it needs, and culls instances out of view."""
    mesh = model.mesh
    if not mesh.lods:
        return [model]
    centres, radii = _instance_spheres(model)
    in_radii = (centres - camera.eye(aspect)) @ _frustum_matrix(camera, aspect) / np.maximum(radii, 1e-12)[:, None]
    is_visible = in_radii[:, :4].max(axis=1) < (CASTER_CULL_MARGIN if model.casts_shadow else CULL_MARGIN)
    levels = np.searchsorted([height_pixels / pixels for pixels, _ in mesh.lods], in_radii[:, 4])
    parts = []
    for level in sorted(set(levels[is_visible].tolist())):
        chosen = is_visible & (levels == level)
        changes = {"mesh": mesh.lod_meshes[level], "transforms": model.transforms[chosen], "tints": model.tints[chosen]}
        parts.append(Model(**vars(model) | changes))  # its mesh lists the coarser levels
    return parts


class CasterBounds:
    """Bounding boxes round the bones of the shadow-casting models, which are the picture's subject."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._models = [model for model in models if model.casts_shadow and len(model.transforms)]
        corners = [_box_corners(model) for model in self._models]
        self._first_corners = [0, *accumulate(map(len, corners[:-1]))]
        self._corners = np.concatenate(corners).T if corners else np.zeros((3, 0))

    def outside(self, view_projection: np.ndarray) -> set[Model]:
        """The models that lie wholly beyond one side of a view frustum."""
        if not self._models:
            return set()
        distances = self._transform_corners(_SIDE_PLANES @ view_projection)
        furthest_inside = np.maximum.reduceat(distances, self._first_corners, axis=1)
        return set(compress(self._models, furthest_inside.min(axis=0) <= 0))

    def screen_rectangle(self, view_projection: np.ndarray, viewport: Viewport) -> Viewport:
        """The part of the viewport that holds all the models. It is the whole if any corner is behind the eye."""
        left, bottom, width, height = viewport
        clip = self._transform_corners(view_projection)
        if not self._models or not clip[3].min() > 0:
            return viewport
        ndc = clip[:2] / clip[3]
        edges = (min(max(edge / 2 + 0.5, 0), 1) for edge in (*ndc.min(axis=1).tolist(), *ndc.max(axis=1).tolist()))
        x0, y0, x1, y1 = (int(edge * side) for edge, side in zip(edges, (width, height) * 2, strict=True))
        return left + x0, bottom + y0, min(x1 + 1, width) - x0, min(y1 + 1, height) - y0

    def _transform_corners(self, matrix: np.ndarray) -> np.ndarray:
        return matrix[:, :3] @ self._corners + matrix[:, 3:]


def _instance_spheres(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The centre and radius of each instance's bounding sphere in world space, as its first bone carries it."""
    (centre, radius), first = model.mesh.bounding_sphere, model.transforms[:, 0]
    return first[..., :3] @ centre + first[..., 3], radius * np.hypot.reduce(first[:, :, 1], axis=1)


def _box_corners(model: Model) -> np.ndarray:
    """The corners (count, 3), in world space, of a box round each bone of each instance."""
    if model.mesh.lods and len(model.transforms) > MAX_BOXED_INSTANCES:  # there may be thousands
        centres, radii = _instance_spheres(model)
        extents = zip(centres.min(axis=0) - radii.max(), centres.max(axis=0) + radii.max(), strict=True)
        return np.array([*product(*extents)])
    bones, boxes = model.mesh.bone_boxes
    return (boxes @ model.transforms.take(bones, axis=1).swapaxes(-1, -2)).reshape(-1, 3)


def _frustum_matrix(camera: Camera, aspect: float) -> np.ndarray:
    """(3, 5) from an offset from the eye to how far it is beyond each side of the view, and the view's half height."""
    slope = math.tan(camera.field_of_view / 2)
    rows = [(1, 0, slope * aspect), (-1, 0, slope * aspect), (0, 1, slope), (0, -1, slope), (0, 0, -slope)]
    return (rows @ camera.axes()).T
