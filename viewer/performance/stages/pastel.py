"""The pastel set: a rainbow and arcades on a round floor among clouds, with balloons, bubbles and petals.

Marquee lights chase round the rainbow, and the balloons bob to the beat. Petals fall in the choruses.
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from viewer.kit.stages import contact_shadows
from viewer.math import quaternions as quat
from viewer.performance.stages.context import StageContext, as_vector
from viewer.performance.stages.cues import Cue
from viewer.performance.stages.modelling import (
    WHITE,
    balls,
    on_circle,
    placed,
    points,
    revolve,
    rigged_copies,
    sheet,
    struts,
)
from viewer.performance.stages.palettes import PALETTES
from viewer.performance.stages.scenery import Scenery, paint_environment
from viewer.scene.camera import Vector
from viewer.scene.frame import Environment, Frame, Light, Lighting, Model
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, smooth_mesh

CLEAR_RADIUS, FLOOR_RADIUS = 4.3, 9.0
RAINBOW_Z, RAINBOW_CENTRE, RAINBOW_RADIUS, BAND_WIDTH = -5.6, 0.9, 1.75, 0.42
RAINBOW_PAINTS = (3, 0, 2, 4)  # from the inside out, as indices into `_paints`
CREAM = np.array([1.0, 0.93, 0.9])
BUBBLES, PETALS = 110, 700

# The props of the right-hand side, which the left mirrors. Each row starts with degrees from the back and a radius.
# The rest of a row is an arch's spring line and paint; a podium's size, height and paint; a bunch's size; or else a
# height and a size.
ARCHES = ((40, 7.3, 2.0, 1), (57, 6.9, 1.5, 0), (73, 7.3, 2.3, 4), (88, 6.9, 1.3, 2))
PODIUMS = ((36, 5.7, 0.55, 0.55, 2), (46, 5.5, 0.42, 0.95, 3), (68, 5.6, 0.6, 0.35, 1))
BUNCHES = ((31, 5.2, 1.0), (58, 5.6, 0.8), (80, 6.0, 1.1))
CLOUDS = ((27, 5.7, 0.0, 1.0), (82, 5.6, 0.0, 0.7), (33, 10.5, 4.3, 1.3), (66, 11, 3.7, 1.1), (96, 14, 2.8, 1.5))
STARS = ((36, 6.2, 3.6, 0.3), (49, 6.3, 2.4, 0.2), (70, 6.2, 3.5, 0.26), (16, 7, 5.0, 0.36))


@dataclass(frozen=True, eq=False)
class _Set:
    floor: Mesh
    shapes: Mesh  # all that stands still
    balloons: Mesh  # a bone for each bunch, at the foot of its strings
    stars: Mesh  # a bone for each


def pastel_frame(context: StageContext) -> Frame:
    cue, scenery = context.cue, Scenery.round(context, CLEAR_RADIUS)
    parts, paints = _build_set(context.palette_name), _paints(context.palette_name)
    scenery.uniforms["paints"] = paints[:4].T
    models = [
        scenery.model(parts.balloons, "pastel_prop", bones=_balloon_bones(cue)),
        scenery.model(parts.stars, "pastel_prop", bones=_star_bones(cue)),
        scenery.model(parts.shapes, "pastel_prop"),
        scenery.model(parts.floor, "pastel_floor", rainbow=(RAINBOW_Z, RAINBOW_CENTRE, RAINBOW_RADIUS, BAND_WIDTH)),
        scenery.sky("pastel_sky"),
        _prop_shadows(as_vector(scenery.origin), scenery.scale),
    ]
    petals = {"fall_time": cue.time, "release": 20.0, "repeats": True, "density": 1.6 * cue.intensity - 0.6}
    colours = [as_vector(1.2 * CREAM), as_vector(1.2 * paints[0] ** 1.4), as_vector(0.6 + 0.7 * paints[0])]
    grids = [
        scenery.bulbs(_marquee(), 0.2, _marquee_light(cue)),
        scenery.sprites("soap_bubble", BUBBLES),
        scenery.sprites("confetti", PETALS, None, flake_colours=colours, flake_size=0.04, roundness=1.0, **petals),
    ]
    return Frame(lighting=_lighting(context), models=models, grids=grids, bloom=0.03, floor_reflection=True)


@cache
def _paints(palette_name: str) -> np.ndarray:
    """Six pastels (6, 3): the palette's first colours, let down with white."""
    return 0.14 + 0.8 * PALETTES[palette_name][:3].reshape(6, 3)


def _lighting(context: StageContext) -> Lighting:
    """High-key: a broad light from the front, and so much bounce that no shadow is deep."""
    cue = context.cue
    return context.lighting(
        key=Light((-0.45, 0.85, 1.0), (1.15, 1.1, 1.05)),
        fill=Light((0.7, 0.1, 0.7), (0.2, 0.19, 0.2)),
        rim=Light((0.75, 0.35, -0.6), as_vector((0.6 + 0.6 * cue.accent) * (1 + cue.pulse))),
        sky=(0.42, 0.41, 0.47),
        ground=0.2 + 0.25 * _paints(context.palette_name)[0],
        environment=_environment(context.palette_name),
    )


@cache
def _mirrored(table: tuple[tuple[float, ...], ...]) -> np.ndarray:
    """The columns of a table of the right-hand side with its mirror image. The first becomes true azimuths."""
    columns = np.tile(np.asarray(table, float).T, 2)
    columns[0] = np.pi + np.radians(columns[0]) * np.repeat([-1, 1], columns.shape[1] // 2)
    return columns


@lru_cache(2)
def _prop_shadows(origin: Vector, scale: float) -> Model:
    """Contact shadows under the podiums and the clouds that lie on the floor."""
    azimuths, radii, sizes = np.hstack([_mirrored(PODIUMS)[:3], _mirrored(CLOUDS[:2])[[0, 1, 3]]])
    return contact_shadows(origin + scale * on_circle(radii, azimuths, 0.9 * sizes), 1.5 * scale * sizes)


def _balloon_bones(cue: Cue) -> np.ndarray:
    """Each bunch turns slowly, and sways once a bar."""
    azimuths, radii, sizes = _mirrored(BUNCHES)
    phases = np.pi * cue.beats / 2 + 1.3 * np.arange(len(sizes))
    turns = quat.about_axis(quat.Y, 3 * azimuths + 0.25 * np.sin(0.2 * phases))
    sways = quat.about_axis(quat.Z, (0.02 + 0.04 * cue.intensity) * np.sin(phases))
    return compose_trs(on_circle(radii, azimuths), quat.multiply(sways, turns), sizes[:, None])


def _star_bones(cue: Cue) -> np.ndarray:
    """The stars float and rock, and swell on the beat."""
    azimuths, radii, heights, sizes = _mirrored(STARS)
    phases = np.pi * cue.beats / 4 + 2.4 * np.arange(len(sizes))
    turns = quat.about_axis(quat.Y, azimuths - np.pi + 0.5 * np.sin(phases / 2))
    rotations = quat.multiply(turns, quat.about_axis(quat.Z, 0.2 * np.sin(phases)))
    positions = on_circle(radii, azimuths, heights + 0.08 * np.sin(phases))
    return compose_trs(positions, rotations, sizes[:, None] * (1 + 0.25 * cue.pulse))


@cache
def _marquee() -> np.ndarray:
    """Bulbs (count, 3) round the rainbow's innermost band, from one foot to the other."""
    turns = np.linspace(0, np.pi, 21)
    radius = RAINBOW_RADIUS + BAND_WIDTH / 2
    arc = points(radius * np.cos(turns), RAINBOW_CENTRE + radius * np.sin(turns), RAINBOW_Z + 0.03)
    return np.concatenate([arc[:1] - (0, 0.31, 0), arc, arc[-1:] - (0, 0.31, 0)])


def _marquee_light(cue: Cue) -> np.ndarray:
    from_top = np.abs(np.arange(len(_marquee())) - len(_marquee()) // 2)
    chase = 0.5 + 0.5 * np.cos(2 * np.pi * (cue.beats / 2 + from_top / 4))
    return np.outer(0.25 + (0.3 + 0.9 * cue.intensity) * chase + cue.pulse, (1.0, 0.85, 0.6))


@cache
def _environment(palette_name: str) -> Environment:
    paints = _paints(palette_name)
    soft_boxes = [((-0.6, 0.6, 1), 0.35, 1.0), ((0.9, 0.3, 0.7), 0.3, 0.7), ((0, 0.3, -1), 0.45, 0.3 * paints[3])]
    return paint_environment(0.14 + 0.25 * paints[0], 0.16 + 0.25 * paints[2], 0.16 + 0.25 * paints[1], soft_boxes)


@cache
def _build_set(palette_name: str) -> _Set:
    name, paints = f"pastel {palette_name}", _paints(palette_name)
    shapes = [_shapes(f"{name} shapes {sides}", paints, sides) for sides in (24, 10)]
    balloons = [
        rigged_copies(f"{name} balloons {sides}", _bunch(paints, sides), 2 * len(BUNCHES)) for sides in (20, 10)
    ]
    return _Set(
        floor=replace(revolve([(FLOOR_RADIUS, 0), (0, 0)], WHITE, 48), key="pastel floor"),
        shapes=replace(shapes[0], coarse=shapes[1]),
        balloons=replace(balloons[0], coarse=balloons[1]),
        stars=rigged_copies(f"{name} stars", _star(), 2 * len(STARS), 1.15 * paints[3]),
    )


def _shapes(key: str, paints: np.ndarray, sides: int) -> Mesh:
    """The podiums, clouds and arches, nearest first, and the floor's rim. Round things have so many `sides`."""
    parts = []
    for azimuth, radius, size, height, paint in _mirrored(PODIUMS).T:
        podium = _podium(size, height, paints[int(paint)], paints[int(paint) - 3], sides)
        parts.append(placed(podium, on_circle(radius, azimuth)))
    azimuths, radii, heights, sizes = _mirrored(CLOUDS)
    parts.append(placed(_cloud(sides), on_circle(radii, azimuths, heights), azimuths - np.pi, sizes[:, None]))
    for band, paint in reversed([*enumerate(RAINBOW_PAINTS)]):
        arch = _arch(RAINBOW_RADIUS + band * BAND_WIDTH, BAND_WIDTH, 0.7, RAINBOW_CENTRE, paints[paint], 2 * sides)
        parts.append(placed(arch, (0, 0, RAINBOW_Z - 0.35 + 0.12 * band)))
    for azimuth, radius, spring_line, paint in _mirrored(ARCHES).T:
        arch = _arch(0.62, 0.32, 0.5, spring_line, paints[int(paint)], sides)
        lining = _arch(0.5, 0.14, 0.3, spring_line, CREAM, sides)
        parts.append(placed(merge_meshes("", [arch, lining]), on_circle(radius, azimuth), azimuth - np.pi))
    rim = [(FLOOR_RADIUS - 0.3, -0.9), (FLOOR_RADIUS + 0.15, -0.6), (FLOOR_RADIUS + 0.15, -0.1), (FLOOR_RADIUS, 0)]
    return merge_meshes(key, [*parts, revolve(rim, paints[0], 48)])


def _podium(radius: float, height: float, colour: ArrayLike, ball_colour: ArrayLike, sides: int) -> Mesh:
    """A drum with a glossy ball on it."""
    drum = revolve([(radius, 0), (radius, height - 0.04), (radius - 0.04, height), (0, height)], colour, 2 * sides)
    return merge_meshes("", [drum, balls((0, height + radius / 2, 0), radius / 2, ball_colour, sides, 0.25)])


def _cloud(sides: int) -> Mesh:
    """Five puffs in a row, 2.5 m wide."""
    centres = points([0, -0.6, 0.58, -1, 1.02], [0.3, 0.14, 0.18, 0.05, 0.06], [0, 0.1, 0.05, 0, 0.1])
    return balls(centres, [0.55, 0.4, 0.44, 0.26, 0.28], (1.3, 1.12, 1.2), sides, 1)


def _arch(radius: float, width: float, depth: float, spring_line: float, colour: ArrayLike, sides: int) -> Mesh:
    """A round arch in the XY plane with softened edges. `radius` is that of its opening."""
    turns = np.concatenate([[0], np.linspace(0, np.pi, sides + 1), [np.pi]])[:, None]
    heights = np.pad(np.full((sides + 1, 1), spring_line), [(1, 1), (0, 0)])
    bevel = 0.25 * width
    across = radius + np.array([0, 0, bevel, width - bevel, width, width, width / 2, 0])
    z = depth / 2 * np.array([-1, 1, 1, 1, 1, -1, -1, -1]) + bevel * np.array([1, -1, 0, 0, -1, 1, 0, 1])
    return sheet(points(across * np.cos(turns), heights + across * np.sin(turns), z), colour)


def _bunch(paints: np.ndarray, sides: int) -> Mesh:
    """Six balloons on strings from the origin."""
    centres = on_circle([0.05, 0.3, 0.3, 0.3, 0.27, 0.25], 2.3 * np.arange(6), [2.5, 2.2, 2.12, 2.05, 1.75, 1.62])
    balloon = balls((0, 0, 0), 0.19, WHITE, sides, 0.15)
    heights = balloon.vertices["position"][:, 1]
    balloon.vertices["position"][:, 1] *= np.where(heights < 0, 1.3, 1.05)
    strings = struts((0, 0, 0), centres - (0, 0.22, 0), 0.004, CREAM, 3)
    return merge_meshes("", [placed(balloon, centres, colour=[*paints[:5] ** 1.3, CREAM]), strings])


def _star() -> Mesh:
    """A plump five-pointed star of radius 1, in the XY plane."""
    turns, radii = np.arange(10) * np.pi / 5, np.tile([1, 0.55], 5)
    corners = np.concatenate([points(radii * np.sin(turns), radii * np.cos(turns), 0), [(0, 0, 0.35), (0, 0, -0.35)]])
    edge = np.arange(10)
    front, back = points(10, (edge + 1) % 10, edge), points(11, edge, (edge + 1) % 10)
    return smooth_mesh("", corners, np.concatenate([front, back]).astype(int))
