"""The MToon materials in VRM 1.0's terms, but with sRGB colours, and their textures."""

import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from tests.support.avatar.surfaces import smoothstep

TEXTURE_SIZE = 256


class ToonMaterial(NamedTuple):
    lit: str
    shade: str
    outline: str | None = None  # its colour
    texture: Callable | None = None  # from u and v, the texture's RGBA; it multiplies both colours
    alpha: str = "OPAQUE"
    double_sided: bool = False
    shift: float = -0.1
    toony: float = 0.94
    rim: str = "#000000"
    outline_width: float = 0.0022  # metres


def srgb(colour):
    return np.array(ImageColor.getcolor(colour, "RGBA")) / 255


def linear(colour):
    *rgb, alpha = srgb(colour).tolist()
    return [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in rgb] + [alpha]


def png(texture):
    centres = (np.arange(TEXTURE_SIZE) + 0.5) / TEXTURE_SIZE
    pixels = texture(*np.meshgrid(centres, centres))
    Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _layers(ground, *layers):
    """Each layer is a colour, and how much it covers each pixel."""
    pixels = srgb(ground)
    for colour, cover in layers:
        pixels = pixels + (srgb(colour) - pixels) * cover[..., None]
    return pixels


def _ellipse(u, v, centre, radii, soft=0.06):
    return smoothstep(np.hypot((u - centre[0]) / radii[0], (v - centre[1]) / radii[1]), 1 + soft, 1 - soft)


def _iris(u, v):
    return _layers(
        "#23307c",
        ("#3f7fe8", smoothstep(v, 0.2, 0.7)),
        ("#8fdcff", _ellipse(u, v, (0.5, 0.86), (0.3, 0.2), 0.5)),
        ("#1a1f55", 1 - _ellipse(u, v, (0.5, 0.5), (0.45, 0.46))),
        ("#14163c", _ellipse(u, v, (0.5, 0.48), (0.19, 0.22))),
        ("#ffffff", _ellipse(u, v, (0.33, 0.32), (0.14, 0.11))),
        ("#ffffff", _ellipse(u, v, (0.68, 0.68), (0.06, 0.05))),
    )


def _hair(u, v):
    shine = _ellipse(u, v, (0.5, 0.36), (0.11, 0.07), 0.3)
    return _layers("#ee7d3c", ("#ffab5c", smoothstep(v, 0.55, 1.0)), ("#ffc98f", shine))


def _blouse(u, v):
    """A star on the chest, off centre and point up, which shows a texture that is mirrored or upside down."""
    across, up = (u - 0.575) * 1.5, 0.50 - v
    from_ray = np.abs((np.arctan2(across, up) + np.pi / 5) % (2 * np.pi / 5) - np.pi / 5)
    return _layers("#fff8ec", ("#ffc233", smoothstep(np.hypot(across, up) * np.cos(from_ray - 1.15), 0.026, 0.021)))


def _teal_with_stripe(u, v):
    return _layers("#1f9c96", ("#fff8ec", smoothstep(np.abs(v - 0.86), 0.03, 0.022)))


def _lace(u, v):
    u = u * 12 % 1
    scallop = np.maximum(_ellipse(u, v, (0.5, 0.45), (0.52, 0.53)), v < 0.45)
    return _layers("#ffffff00", ("#ffffff", scallop * (1 - _ellipse(u, v, (0.5, 0.62), (0.16, 0.16)))))


def _blush(u, v):
    return _layers("#ffffff00", ("#ffffff", _ellipse(u, v, (0.5, 0.5), (0.3, 0.3), 0.6)))


MATERIALS = {
    "skin": ToonMaterial("#ffdcc4", "#eeaa98", "#9c5a4a", shift=0.1, rim="#40281e", outline_width=0.0014),
    "face": ToonMaterial("#ffdcc4", "#eeaa98", "#9c5a4a", shift=0.45, outline_width=0.0014),
    "lids": ToonMaterial("#ffdcc4", "#eeaa98", shift=0.45),
    "whites": ToonMaterial("#ffffff", "#e4e4f4", shift=0.6),
    "iris": ToonMaterial("#ffffff", "#e8e8f4", texture=_iris, shift=0.6),
    "lashes": ToonMaterial("#3a1f24", "#3a1f24", double_sided=True),
    "brows": ToonMaterial("#a84a26", "#8c3a22", double_sided=True),
    "mouth": ToonMaterial("#7c1c30", "#7c1c30"),
    "tongue": ToonMaterial("#f2788a", "#e0687e", shift=0.6),
    "blush": ToonMaterial("#ff7d8c70", "#f06c80", texture=_blush, alpha="BLEND", shift=0.45),
    "hair": ToonMaterial("#ffffff", "#cf9aa4", "#7a2f1c", _hair, rim="#6a4a28"),
    "scalp": ToonMaterial("#e06f34", "#b84a2a", "#7a2f1c", double_sided=True),
    "blouse": ToonMaterial("#ffffff", "#bfc2e0", "#565a80", _blouse, rim="#303040"),
    "cotton": ToonMaterial("#fff8ec", "#bfbcd0", "#565a80", rim="#303040"),
    "pleats": ToonMaterial("#ffffff", "#93a4cc", "#12464e", _teal_with_stripe, double_sided=True),
    "teal": ToonMaterial("#1f9c96", "#126478", "#12464e"),
    "lace": ToonMaterial("#fff8ec", "#bfbcd0", texture=_lace, alpha="MASK", double_sided=True),
    "ribbon": ToonMaterial("#ffc233", "#e08a2e", "#84501c"),
    "tights": ToonMaterial("#48405e", "#2c2742", "#191626", rim="#4c4870"),
}
