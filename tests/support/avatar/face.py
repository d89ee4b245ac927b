"""The head, its features, and the expressions that move them.

Each eye is a hole in the head. A ring of skin, the lids, covers its edge, and the iris turns between lids and white.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tests.support.avatar.rig import EYE_HEIGHT
from tests.support.avatar.surfaces import both_sides, ellipsoid, grid_surface, normalise, on_sphere, smoothstep

CENTRE, RADII = np.array([0, 1.33, 0]), np.array([0.126, 0.136, 0.122])
EYE = np.array([0.053, EYE_HEIGHT])
OPENING, HOLE, SOCKET = np.array([0.0265, 0.025]), np.array([0.034, 0.033]), np.array([0.043, 0.042])  # radii
MOUTH = np.array([0, 1.245])
AROUND = np.linspace(0, 2 * np.pi, 41)
ACROSS = np.linspace(-1, 1, 21)


class Expression(NamedTuple):
    morphs: dict  # weights by name
    colours: tuple = ()  # pairs of a material and its lit colour


MOUTHS = {  # half the width; how far the upper lip rises, the lower drops and the corners rise
    None: (0.015, 0.0008, 0.0012, 0.0045),
    "aa": (0.017, 0.009, 0.019, 0.001),
    "ih": (0.022, 0.003, 0.005, 0.002),
    "ou": (0.007, 0.006, 0.008, 0),
    "ee": (0.021, 0.005, 0.010, 0.003),
    "oh": (0.012, 0.010, 0.015, 0),
    "smile": (0.021, 0.001, 0.015, 0.008),
    "frown": (0.012, 0.0008, 0.0012, -0.005),
}
LIDS = {  # heights of the upper lid and of the lower, in radii of the opening
    None: (1, -0.9),
    "blinkLeft": (-0.45, -0.45),
    "beamLeft": (0.35, 0.35),
    "narrowLeft": (0.55, -0.8),
    "widenLeft": (1.15, -1.05),
}
BROWS = {None: (0, 0), "raise": (0.008, 0.007), "worry": (0.008, -0.006), "scowl": (-0.011, 0.003)}  # inner, outer end


def _both(name, weight=1.0):
    return {name + "Left": weight, name + "Right": weight}


EXPRESSIONS = {vowel: Expression({vowel: 1.0}) for vowel in ("aa", "ih", "ou", "ee", "oh")} | {
    "blink": Expression(_both("blink")),
    "blinkLeft": Expression({"blinkLeft": 1.0}),
    "blinkRight": Expression({"blinkRight": 1.0}),
    "happy": Expression({"smile": 1.0, "raise": 0.5} | _both("beam"), (("blush", "#ff5c78e0"),)),
    "angry": Expression({"frown": 0.8, "scowl": 1.0} | _both("narrow"), (("blush", "#e82820ff"),)),
    "sad": Expression({"frown": 1.0, "worry": 1.0} | _both("narrow", 0.6)),
    "relaxed": Expression({"smile": 0.3, "worry": 0.3} | _both("narrow")),
    "surprised": Expression({"oh": 0.7, "raise": 1.0} | _both("widen")),
}


def surfaces():
    ear = ellipsoid("skin", (0.121, 1.295, -0.005), (0.011, 0.023, 0.015), 6)
    nose = ellipsoid("skin", _on_face(np.array([0, 1.274]), -0.002), (0.0055, 0.0055, 0.0065), 6)
    cheek = _decal("blush", _disc((0.071, 1.268), (0.027, 0.017), 5), 0.0012)
    brow = _morphing_decal("brows", _brow, BROWS, 0.0015)
    lips = [_morphing_decal("mouth", _mouth, MOUTHS, 0.001), _morphing_decal("tongue", _tongue, MOUTHS, 0.0016)]
    return [_head(), nose, *lips, *both_sides([ear, cheek, brow, *_eye()])]


def _jaw(y):
    """At each height, how much the head narrows to the chin, and how far it comes forward."""
    low = smoothstep(y, 1.29, 1.16)
    return 1 - 0.12 * low, 0.04 * low


def _on_face(flat, lift):
    """From (..., 2) as seen from the front, to the points `lift` in front of the skin."""
    x, y = flat[..., 0], flat[..., 1]
    narrowing, forward = _jaw(y)
    depth = RADII[2] * np.sqrt(np.maximum(1 - (x / narrowing / RADII[0]) ** 2 - ((y - CENTRE[1]) / RADII[1]) ** 2, 0))
    points = np.stack([x, y, depth + forward], -1)
    return points + normalise(points - CENTRE) * np.asarray(lift)[..., None]


def _with_sphere_normals(part):
    """With the normals of a ball, so that the face shades as one clean shape."""
    return replace(part, normals=normalise(part.points - CENTRE))


def _head():
    grid = CENTRE + RADII * on_sphere(np.linspace(-np.pi, np.pi, 97), np.linspace(0, np.pi, 57)[:, None])
    narrowing, forward = _jaw(grid[..., 1])
    head = grid_surface("face", np.stack([grid[..., 0] * narrowing, grid[..., 1], grid[..., 2] + forward], -1))
    x, y, z = head.points[head.triangles].mean(1).T
    in_eye = (np.hypot((np.abs(x) - EYE[0]) / HOLE[0], (y - EYE[1]) / HOLE[1]) < 1) & (z > 0)
    return _with_sphere_normals(replace(head, triangles=head.triangles[~in_eye]))


def _disc(centre, radii, rings):
    circle = np.stack([np.cos(AROUND), np.sin(AROUND)], -1)
    return centre + np.linspace(0, 1, rings + 1)[:, None, None] * circle * radii


def _decal(material, flat, lift):
    """Its texture is stretched over its bounds."""
    low, high = flat.min((0, 1)), flat.max((0, 1))
    uvs = ((flat - (low[0], high[1])) / (high - low) * (1, -1)).reshape(-1, 2)
    return _with_sphere_normals(replace(grid_surface(material, _on_face(flat, lift)), uvs=uvs))


def _morphing_decal(material, outline, shapes, lift):
    """A decal with a morph target for each of `shapes` but None, which is its rest."""
    part = _decal(material, outline(*shapes[None]), lift)
    moved = {name: _on_face(outline(*shape), lift).reshape(-1, 3) for name, shape in shapes.items() if name}
    return replace(part, morphs={name: points - part.points for name, points in moved.items()})


def _eye():
    yield _decal("whites", _disc(EYE, SOCKET, 8), -0.001 - 0.008 * (1 - np.linspace(0, 1, 9)[:, None] ** 6))
    yield _decal("iris", _disc(EYE - (0.002, 0), (0.018, 0.0235), 4), -0.0038).bind_to("leftEye")
    yield _morphing_decal("lids", _lids, LIDS, 0.0003)
    yield _morphing_decal("lashes", _lashes, LIDS, 0.0016)


def _lid_edge(across, height):
    arch = np.maximum(1 - across**2, 0) ** 0.42
    return EYE + OPENING * np.stack([across, (height + 0.1) * arch - 0.1], -1)


def _lids(upper, lower):
    edge = _lid_edge(np.cos(AROUND), np.where(np.sin(AROUND) > 0, upper, lower))
    return edge + np.linspace(0, 1, 7)[:, None, None] * (_disc(EYE, SOCKET, 1)[1] - edge)


def _lashes(upper, _lower):
    """A stroke along the upper lid that thickens to a flick at the outer corner."""
    across = np.sin(ACROSS * np.pi / 2)
    edge = _lid_edge(across, upper)
    thickness = 0.0012 + 0.0036 * smoothstep(across, -1, 0.3)
    return np.stack([edge + np.stack([0.006 * smoothstep(across, 0.3, 1), thickness], -1), edge - (0, 0.0008)])


def _brow(inner, outer):
    height = 0.041 + 0.005 * (1 - ACROSS**2) + np.interp(ACROSS, (-1, 1), (inner, outer))
    line = EYE + np.stack([0.002 + 0.021 * ACROSS, height], -1)
    half = np.outer(0.0003 + 0.0018 * np.sqrt(1 - ACROSS**2), (0, 1))
    return np.stack([line + half, line - half])


def _mouth(width, rise, drop, corners, size=1.0, sunk=0.0):
    across, up = np.moveaxis(_disc((0, -sunk), (size, size - sunk / 3), 4), -1, 0)
    return MOUTH + np.stack([width * across, up * np.where(up > 0, rise, drop) + corners * across**2], -1)


def _tongue(width, rise, drop, corners):
    return _mouth(width, rise, drop, corners, size=0.52, sunk=0.58)
