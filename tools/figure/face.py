"""Builds a face from its drawing: skin with openings for the eyes and the mouth, and painted features, all morphed."""

from dataclasses import replace

import numpy as np
import shapely
from scipy.spatial import Delaunay

from tools.figure.expressions import CUSTOM, EYE_CENTRE, PRESETS, Expression, FaceStyle, draw_face, iris_radii
from tools.figure.head import EYE_HEIGHT, MOUTH_HEIGHT, NOSE_HEIGHT, SLICES, Head
from tools.figure.painting import WHITE, Canvas, Colour, mix, ramp, rgb, shaded
from tools.figure.surfaces import Part, drop_shadow, grid_triangles, sheet, stack

OPENINGS = ("left lids", "right lids", "lips")  # the grids that are skin, from an opening's edge out to the fixed skin
AZIMUTHS = (0, 3.5, 9, 16, 25, 35, 46, 57, 68, 79, 90, 108, 140, 180)
HEIGHTS = (0, 1.5, 4, 8, 13, 19, 25, 31, 37, 42, 46, 51, 56, 62, 71, 82, 96, 109, 122, 138, 170, 200, 226)
PAINTED_AZIMUTH, PAINTED_HEIGHT = 100, 180  # beyond these the hair hides the skin
FEATURE_NORMAL = 0, 0.15, 1  # the same all over, so that neither shade nor a rim light cuts across an eye
EXPRESSIONS = PRESETS | CUSTOM


def build_face(head: Head, style: FaceStyle, skin: Colour, hair: list[Part]) -> list[Part]:
    """The head's skin and features, in head space. The shadow of the `hair` is painted on it."""
    rest = draw_face(style, Expression())
    drawings = {name: draw_face(style, expression) for name, expression in EXPRESSIONS.items()}

    def morphs(fixed: np.ndarray, *grids: str) -> dict[str, np.ndarray]:
        return {
            name: _drop_jaw(np.vstack([fixed, *(head.project(drawing[grid]).reshape(-1, 3) for grid in grids)]), name)
            for name, drawing in drawings.items()
        }

    places, triangles, fixed_count = _mesh_skin(head, [rest[name] for name in OPENINGS])
    positions, uvs = head.point(*places.T), (places / (2 * PAINTED_AZIMUTH, -PAINTED_HEIGHT) + (0.5, 1)).clip(0, 1)
    canvas, targets = _paint_skin(head, style, skin, hair), morphs(positions[:fixed_count], *OPENINGS)
    parts = [Part("face", positions, head.normal(*places.T), triangles, canvas, uvs, {"head": 1}, targets)]
    for name, grid in rest.items():
        if name not in OPENINGS:
            normals = np.broadcast_to(FEATURE_NORMAL, grid.shape)
            canvas, uvs = _paint_feature(name, grid, style, skin)
            part = sheet("features", head.project(grid), Canvas(grid, skin, 0), {"head": 1}, normals)
            parts.append(replace(part, canvas=canvas, uvs=uvs, morphs=morphs(np.zeros((0, 3)), name)))
    return [*parts, *head.ears(skin)]


def _drop_jaw(points: np.ndarray, expression: str) -> np.ndarray:
    amount = ramp(points[:, 1], MOUTH_HEIGHT + 12, MOUTH_HEIGHT - 16) * ramp(points[:, 2], 0, 55)
    return points - EXPRESSIONS[expression].mouth.jaw * amount[:, None] * (0, 1, 0.25)


def _mesh_skin(head: Head, openings: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, int]:
    """The skin's vertices as (azimuth, height), its triangles, and how many vertices come before those of `openings`.

    A grid over the whole head is cut away round each opening, and joined to its outer ring by Delaunay triangulation.
    """
    rings = [stack(head.azimuth(grid), grid[..., 1]) for grid in openings]
    holes = shapely.MultiPolygon([shapely.Polygon(ring[-1]) for ring in rings])
    grid = stack(np.union1d(AZIMUTHS, np.negative(AZIMUTHS)), np.array(HEIGHTS)[:, None]).reshape(-1, 2)
    # The triangulation is sure to keep an edge only if no point lies in the circle that has it as a diameter.
    edges = np.concatenate([np.stack([ring[-1, :-1], ring[-1, 1:]], axis=1) for ring in rings])
    circles = shapely.buffer(shapely.points(edges.mean(axis=1)), 0.55 * shapely.length(shapely.linestrings(edges)))
    fixed = grid[~shapely.contains_xy(shapely.union_all([holes.buffer(2.5), *circles]), *grid.T)]
    places = np.vstack([fixed, *(ring.reshape(-1, 2) for ring in rings)])
    joined, bands, start = [np.arange(len(fixed))], [], len(fixed)
    for rows, columns, _ in (ring.shape for ring in rings):
        # Each lid or lip is meshed apart, so that diagonals fan out from both corners and no triangle there turns over.
        numbers = start + np.arange(rows * columns).reshape(rows, columns)
        for half in (numbers[:, : columns // 2 + 1], numbers[:, columns // 2 :]):
            bands.append(half.ravel()[grid_triangles(*half.shape)])
        start += rows * columns
        joined.append(np.arange(start - columns, start - 1))
    indices = np.concatenate(joined)
    azimuths, heights = places[indices].T
    sheared = stack(azimuths * (1 + 1e-5 * heights), heights)  # so that diagonals are the same on both sides
    triangles = indices[Delaunay(sheared).simplices]
    is_skin = ~shapely.contains_xy(holes, *places[triangles].mean(axis=1).T)
    has_area = shapely.area(shapely.polygons(places[triangles])) > 1e-6
    return places, np.vstack([triangles[is_skin & has_area], *bands]), len(fixed)


def _paint_skin(head: Head, style: FaceStyle, skin: Colour, hair: list[Part]) -> Canvas:
    canvas = Canvas(stack(np.array([-1, 1]) * PAINTED_AZIMUTH, [[PAINTED_HEIGHT], [SLICES[0, 0]]], 0), skin, 2.2)
    azimuths = np.abs(canvas.x)
    canvas.x, _, canvas.z = np.moveaxis(head.point(canvas.x, canvas.y), 2, 0)
    rosy, shadow = skin * (1, 0.64, 0.7), skin * (0.95, 0.83, 0.82)
    for side in (-1, 1):
        cheek = canvas.ellipse(side * 49, EYE_HEIGHT - 25, 29, 14)
        canvas.wash(rosy, 0.4 * style.blush * ramp(cheek, 0.1, -0.9))
        lid = canvas.ellipse(side * 45, EYE_HEIGHT + 11 * style.eye_height, 27, 13)
        canvas.wash(skin * (0.97, 0.78, 0.77), 0.55 * ramp(lid, 0, -0.6))
    canvas.wash(rosy, 0.2 * ramp(canvas.ellipse(0, NOSE_HEIGHT + 1, 7, 6), 0, -1))
    canvas.fill(skin * (0.8, 0.6, 0.58), canvas.ellipse(0.4, NOSE_HEIGHT - 1.2, 1.3, 1.1), 0.8)
    canvas.wash(np.minimum(1.14 * skin, 1), 0.8 * ramp(canvas.ellipse(-0.8, NOSE_HEIGHT + 3, 1.8, 3), 0, -0.7))
    canvas.wash(rosy, 0.5 * style.blush * ramp(canvas.ellipse(0, MOUTH_HEIGHT - 2.2, 9, 3.6), 0.1, -0.7))
    canvas.fill(shadow, 88 + 14 * ramp(canvas.y, 40, 70) - azimuths)  # under the jaw
    canvas.fill(shadow, drop_shadow(hair, canvas, drop=5, min_z=30), 0.9)
    return canvas


def _paint_feature(name: str, grid: np.ndarray, style: FaceStyle, skin: Colour) -> tuple[Canvas, np.ndarray]:
    """A feature's canvas, which is its bounding box as seen from the front, and its UVs."""
    (left, bottom, _), (right, top, _) = grid.min(axis=(0, 1)), grid.max(axis=(0, 1))
    feature, lash = name.removeprefix("left ").removeprefix("right "), rgb(style.lash)
    colours = {
        "white": rgb("#fdfbff"),
        "iris": rgb(style.iris),
        "lower lash": mix(lash, skin * (0.9, 0.6, 0.6), 0.4),
        "crease": skin * (0.8, 0.6, 0.6),
        "brow": rgb(style.brow),
        "throat": rgb("#8c2f42"),
        "tongue": rgb("#f0858f"),
        "teeth": rgb("#fffafa"),
        "upper lip": skin * (0.55, 0.3, 0.32),
        "lower lip": skin * (0.75, 0.45, 0.46),
    }
    density = {"iris": 5, "white": 1.5, "lash": 1.5}.get(feature, 0)
    canvas = Canvas(stack([left, right], [[top], [bottom]], 0), colours.get(feature, lash), density)
    if feature == "iris":
        _paint_iris(canvas, style, grid[0, 0])
    elif feature == "white":
        lid_shadow = EYE_HEIGHT + 6.5 * style.eye_height - 0.018 * (np.abs(canvas.x) - EYE_CENTRE[0] - 2) ** 2
        canvas.wash(rgb("#c3bddc"), ramp(canvas.y - lid_shadow, -1.5, 1.5))
    elif feature == "lash":
        canvas.wash(mix(lash, rgb("#c05a5e"), 0.5), ramp(np.abs(canvas.x) - EYE_CENTRE[0], -8, -21))
    return canvas, ((grid[..., :2] - (left, top)) / (right - left, bottom - top)).reshape(-1, 2)


def _paint_iris(canvas: Canvas, style: FaceStyle, centre: np.ndarray) -> None:
    """Dark under the lid and glowing at the bottom, with a pupil, a rim, and highlights on one side in both eyes."""
    x, y = np.moveaxis((stack(canvas.x, canvas.y) - centre[:2]) / iris_radii(style), 2, 0)
    radius, iris, glow = np.hypot(x, y), rgb(style.iris), rgb(style.iris_glow)
    dark = mix(shaded(iris, 3), rgb(style.lash), 0.35) * 0.7
    canvas.wash(glow, ramp(y, 0, -0.95))
    fibres = np.sin(17 * np.arctan2(y, x)) * np.sin(7 * np.arctan2(y, x) + 1)
    canvas.wash(iris, 0.55 * ramp(fibres, 0, 0.8) * ramp(np.abs(radius - 0.65), 0.3, 0.1))
    canvas.fill(mix(glow, WHITE, 0.45), np.maximum(np.hypot(x / 0.52, (y + 0.6) / 0.22) - 1, 0.52 - radius), 0.75)
    canvas.stripe(shaded(iris, 1.5), radius, 0.52, 0.57, 0.5)
    canvas.wash(dark, 0.65 * ramp(y, -0.2, 0.55))
    canvas.fill(dark, 0.4 - 0.22 * x**2 - y, 0.6)
    canvas.fill(mix(dark, iris, 0.1), np.hypot(x / 0.36, (y - 0.03) / 0.41) - 1)
    canvas.wash(dark * 0.6, ramp(np.hypot(x, y - 0.15), 0.36, 0.1))
    canvas.wash(dark, ramp(radius, 0.84, 0.95))
    canvas.fill(mix(glow, WHITE, 0.2), np.hypot((x - 0.42) / 0.22, (y - 0.42) / 0.1) - 1, 0.4)
    canvas.fill(WHITE, np.hypot((x + 0.42) / 0.25, (y - 0.3) / 0.2) - 1)
    canvas.fill(WHITE, np.hypot((x - 0.48) / 0.11, (y + 0.34) / 0.09) - 1, 0.95)
