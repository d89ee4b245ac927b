"""Levels of detail: each instance gets the mesh that suits its size in the picture, or none if it is out of it."""

import math
from dataclasses import replace

import numpy as np

from viewer.render.bounds import instance_balls
from viewer.scene.camera import Camera
from viewer.scene.frame import Model

SHADOW_REACH = 2.5  # radii; an instance that far outside the picture may still cast into it


def by_detail(model: Model, camera: Camera, aspect: float, pixels_high: float) -> list[Model]:
    """A model for each level that is in use. Each one's mesh lists the coarser levels."""
    mesh = model.mesh
    if not mesh.distant:
        return [model]
    centres, radii = instance_balls(model)
    across, up, back = camera.axes() @ (centres - camera.eye(aspect)).T
    half_heights = -back * math.tan(camera.field_of_view / 2)  # metres that the picture spans at each
    margins = radii * (SHADOW_REACH if model.casts else 1.2)
    is_seen = (np.abs(across) < half_heights * aspect + margins) & (np.abs(up) < half_heights + margins)
    pixels = radii * pixels_high / np.maximum(half_heights, 1e-6)
    levels = np.sum([pixels < limit for limit, _ in mesh.distant], axis=0)
    parts = []
    for level in np.unique(levels[is_seen]):
        own = is_seen & (levels == level)
        parts.append(replace(model, mesh=mesh.levels[level], transforms=model.transforms[own], tints=model.tints[own]))
    return parts
