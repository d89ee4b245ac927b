"""Where in the picture a frame's subject lies."""

import numpy as np

from viewer.scene.frame import Frame, Model

Viewport = tuple[int, int, int, int]  # pixels: left, bottom, width, height


def subject_area(frame: Frame, viewport: Viewport) -> Viewport:
    """The part of the viewport that holds the casting models."""
    left, bottom, width, height = viewport
    corners = np.concatenate([_corners(model) for model in frame.models if model.casts] or [np.zeros((0, 4))])
    x, y, _, depth = frame.camera.view_projection(width / height) @ corners.T
    if not len(depth) or depth.min() <= 0:
        return viewport
    pixels = np.clip(np.array([x, y]) / depth / 2 + 0.5, 0, 1).T * (width, height)
    (x0, y0), (x1, y1) = pixels.min(axis=0).astype(int), np.ceil(pixels.max(axis=0)).astype(int)
    return left + x0, bottom + y0, x1 - x0, y1 - y0


def _corners(model: Model) -> np.ndarray:
    """(count, 4) in the world, of a box around each bone of each instance."""
    bones, boxes = model.mesh.bone_boxes
    corners = (boxes @ model.transforms[:, bones].swapaxes(-1, -2)).reshape(-1, 3)
    return np.column_stack([corners, np.ones(len(corners))])
