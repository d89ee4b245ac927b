"""A look, as its file in `looks/` describes it, and the figure that is built from it."""

from itertools import compress
from pathlib import Path

import msgspec
import numpy as np

from tools.figure.body import Body
from tools.figure.clothes import Lapels, Legs, Palette, Shoes, Skirt, Sleeves, Top
from tools.figure.expressions import FaceStyle
from tools.figure.face import build_face
from tools.figure.hair import HairStyle, build_hair
from tools.figure.head import Head, to_body
from tools.figure.ornaments import Bow, Necktie, Star
from tools.figure.painting import rgb
from tools.figure.surfaces import MaterialName, Part, drop_shadow
from tools.figure.vrm import Toon, write_vrm

LOOKS = Path(__file__).parent / "looks"
GROUP_COLOURS = {"white": "#fbfaff", "navy": "#3b4382", "ink": "#2e2d4c", "gold": "#f0c35c"}
"""What all five wear, beside the `accent` and the other colours of their own."""


class Look(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Everything that sets one figure apart from the others."""

    build: float  # from feminine at 0 to masculine at 1
    skin: str
    bare_arms: float  # from what distance from the shoulder joint. Skin is left out under clothes.
    colours: dict[str, str]
    face: FaceStyle
    hair: HairStyle
    garments: list[Top | Lapels | Sleeves | Legs | Skirt | Shoes | Bow | Necktie | Star]  # inner ones first
    bare_legs: tuple[float, float] | None = None  # between what heights


def build_figure(path: Path) -> bytes:
    """The VRM file of the look at `path`."""
    look = msgspec.toml.decode(path.read_bytes(), type=Look)
    body, skin = Body(look.build), rgb(look.skin)
    palette = {name: rgb(code) for name, code in (GROUP_COLOURS | look.colours).items()}
    hair = build_hair(look.hair, body.rig)
    face = build_face(Head(look.build), look.face, skin, hair)
    parts = [part.warped(to_body) for part in (*face, *hair)] + body.skin(skin, look.bare_arms, look.bare_legs)
    parts += _dress(body, look, palette)
    return write_vrm(path.stem.title(), parts, _toons(look), body.rig, body.stretch)


def _dress(body: Body, look: Look, palette: Palette) -> list[Part]:
    """The garments' parts. Those round the torso are painted with the shadows of what is worn over them."""
    layers = [garment.build(body, palette) for garment in look.garments]
    casts = [not isinstance(garment, Sleeves | Legs | Shoes) for garment in look.garments]
    for index, garment in enumerate(look.garments):
        if isinstance(garment, Top):
            over = [part for layer in compress(layers[index + 1 :], casts[index + 1 :]) for part in layer]
            canvas = layers[index][0].canvas
            canvas.shade(np.minimum(*(drop_shadow(over, canvas, 11, 0, side) for side in (1, -1))), 0.7)
    return [part for layer in layers for part in layer]


def _toons(look: Look) -> dict[MaterialName, Toon]:
    """Skin shades warm and cloth cool. Light reaches far round the face, so that it is seldom half in shade."""
    skin_shade, skin_line = rgb("#f0cccb"), rgb(look.skin) * np.array([0.6, 0.4, 0.4])
    cloth_shade, cloth_line = rgb("#c2bee0"), rgb("#3a3050")
    hair_line = rgb(look.hair.colour) ** 1.3 * np.array([0.62, 0.52, 0.62])
    return {
        "face": Toon(skin_shade, shift=0.6, toony=0.92, outline=skin_line, outline_width=0.8),
        "features": Toon(rgb("#ece6f0"), shift=0.6, toony=0.92, double_sided=True),
        "skin": Toon(skin_shade, shift=-0.22, toony=0.9, outline=skin_line, outline_width=0.9),
        "hair": Toon(rgb("#cfc0d8"), shift=-0.28, toony=0.9, outline=hair_line, outline_width=1.0),
        "cloth": Toon(cloth_shade, shift=-0.35, toony=0.9, outline=cloth_line, outline_width=1.2, double_sided=True),
    }
