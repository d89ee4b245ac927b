"""Textures: a canvas that is painted by where its texels lie on the model, and an atlas of canvases."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor
from scipy.ndimage import map_coordinates

from viewer.math.filters import smoothstep

Colour = np.ndarray  # (3,) sRGB, from 0 to 1

GUTTER = 6  # texels round each tile of an atlas, which keep its neighbours out of the first mipmaps
WHITE = np.ones(3)


def rgb(code: str) -> Colour:
    """The colour of a code such as "#ff8800"."""
    return np.array(ImageColor.getrgb(code)) / 255


def mix(first: Colour, second: Colour, amount: float) -> Colour:
    return first + (second - first) * amount


def shaded(colour: Colour, depth: float = 1.0) -> Colour:
    """A colour in shadow, as an illustrator mixes it: darker, more saturated and a little towards violet."""
    return colour ** (1 + 0.35 * depth) * np.array([0.84, 0.8, 0.88]) ** depth


def ramp(values: ArrayLike, start: float, end: float) -> np.ndarray:
    """Eases from 0 where `values` are at `start` to 1 where they are at `end`, which may be the lower."""
    return smoothstep((np.asarray(values) - start) / (end - start))


class Canvas:
    """The texture of a grid of `points` (rows, columns, 3), with `density` texels to the millimetre.

    Each texel knows its place, as arrays (height, width): `x`, `y` and `z` on the model; `u` across and `v` down, from
    0 to 1; and its distance along the surface from the `top` row, the `bottom` row and the nearer `side`.
    """

    def __init__(self, points: np.ndarray, colour: Colour, density: float, columns: ArrayLike | None = None) -> None:
        """`columns` gives each column's `u`. By default they are spaced as on the model."""
        down, across = _arc_lengths(points, 0), _arc_lengths(points, 1)
        self.row_v = down.mean(axis=1) / down[-1].mean()
        self.column_u = across.mean(axis=0) / across[:, -1].mean() if columns is None else np.asarray(columns)
        height, width = (max(round(length * density), 4) for length in (down[-1].mean(), across[:, -1].mean()))
        self.v, self.u = np.meshgrid(np.linspace(0, 1, height), np.linspace(0, 1, width), indexing="ij")
        indices = [np.interp(at, of, np.arange(len(of))) for at, of in ((self.v, self.row_v), (self.u, self.column_u))]
        fields = [*np.moveaxis(points, 2, 0), down, down[-1] - down, across, across[:, -1:] - across]
        self.x, self.y, self.z, self.top, self.bottom, left, right = (
            map_coordinates(field, indices, order=1) for field in fields
        )
        self.side = np.minimum(left, right)
        self.pixels = np.tile(colour, (height, width, 1))

    def wash(self, colour: Colour, opacity: ArrayLike) -> None:
        """Lays `colour` over the canvas, with an opacity for each texel."""
        self.pixels += (colour - self.pixels) * np.clip(opacity, 0, 1)[..., None]

    def fill(self, colour: Colour, field: np.ndarray, opacity: ArrayLike = 1.0) -> None:
        """Paints where `field` is negative, with an anti-aliased edge whatever its scale."""
        slope = np.maximum(np.hypot(*np.gradient(field)), 1e-9)
        self.wash(colour, np.clip(0.5 - field / slope, 0, 1) * opacity)

    def stripe(self, colour: Colour, field: np.ndarray, low: float, high: float, opacity: ArrayLike = 1.0) -> None:
        """Paints where `field` is between two values."""
        slope = np.maximum(np.hypot(*np.gradient(field)), 1e-9)
        above, below = (np.clip(0.5 + (field - limit) / slope, 0, 1) for limit in (low, high))
        self.wash(colour, (above - below) * opacity)

    def shade(self, field: np.ndarray, depth: float = 0.5) -> None:
        """Puts whatever has been painted into shadow, where `field` is negative."""
        self.fill(shaded(self.pixels, depth), field)

    def ellipse(self, x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
        """A field that is -1 at the centre of an ellipse, as seen from the front, and 0 on its edge."""
        return np.hypot((self.x - x) / half_width, (self.y - y) / half_height) - 1


def pack_atlas(canvases: Sequence[Canvas]) -> tuple[Image.Image, dict[Canvas, np.ndarray]]:
    """One image of all the canvases, on shelves, and for each the UVs (2, 2) of its first and last texels."""
    tiles = {canvas: np.pad(canvas.pixels, [(GUTTER,), (GUTTER,), (0,)], "edge") for canvas in canvases}
    area = sum(tile[..., 0].size for tile in tiles.values())
    width = max(round(1.1 * area**0.5), *(tile.shape[1] for tile in tiles.values()))
    corners, x, y, height = {}, 0, 0, 0
    for canvas, tile in sorted(tiles.items(), key=lambda item: -len(item[1])):
        if x + tile.shape[1] > width:
            x, y = 0, height
        corners[canvas] = x, y
        x, height = x + tile.shape[1], max(height, y + len(tile))
    pixels = np.tile(canvases[0].pixels[0, 0], (height, width, 1))
    ranges = {}
    for canvas, (x, y) in corners.items():
        rows, columns, _ = tiles[canvas].shape
        pixels[y : y + rows, x : x + columns] = tiles[canvas]
        inset = GUTTER + 0.5
        ranges[canvas] = np.array([(x + inset, y + inset), (x + columns - inset, y + rows - inset)]) / (width, height)
    return Image.fromarray(np.rint(pixels.clip(0, 1) * 255).astype(np.uint8)), ranges


def _arc_lengths(points: np.ndarray, axis: int) -> np.ndarray:
    steps = np.diff(points, axis=axis, prepend=points.take([0], axis))
    return np.linalg.norm(steps, axis=2).cumsum(axis)
