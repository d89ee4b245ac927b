"""The rooftop: a wet roof at dusk, with string lights over its parapet and a city beyond.

A chase runs along the lights with the beat. A chorus lights more windows, and lands with fireworks.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.performance.stages.context import StageContext, as_vector
from viewer.performance.stages.cues import Cue
from viewer.performance.stages.modelling import (
    WHITE,
    boxes,
    floor_rectangle,
    on_circle,
    placed,
    points,
    potted_plant,
    revolve,
    struts,
)
from viewer.performance.stages.palettes import PALETTES
from viewer.performance.stages.scenery import Scenery, paint_environment
from viewer.scene.frame import Environment, Frame, Light, Lighting, ProceduralGrid
from viewer.scene.meshes import Mesh, merge_meshes

BAY, CLEARANCE = 3.0, 1.4  # metres between poles, and between the performers' area and the parapet
PARAPET_HEIGHT, BULBS_PER_SPAN = 0.8, 7  # as in rooftop_floor.frag
STRINGS = ((3.0, 0.42), (2.3, 0.55))  # the height of each string of lights at the poles, and its sag
FRONT_BAYS = 5  # by which the roof runs on towards the audience
STREET_LEVEL = -120.0
SUNSET_DIRECTION = (-0.5, 0.0, -0.866)
TERRACOTTA, STONE, IRON, TIMBER = (0.45, 0.17, 0.09), (0.42, 0.38, 0.36), (0.025, 0.025, 0.03), (0.4, 0.22, 0.13)
TUNGSTEN = np.array([1.0, 0.55, 0.2])
# Each ring of towers: its radius, their number, and the heights above the roof of the lowest and the tallest.
SKYLINE_RINGS = (
    (70, 11, -60, -35),
    (130, 20, -45, -14),
    (230, 34, -12, 3),
    (400, 60, -4, 30),
    (620, 90, 0, 70),
    (950, 110, 0, 85),
)
SHELLS, SHELL_STARS, SHELL_LIFE, SHELL_GAP = 12, 90, 2.4, 0.75  # the last two in seconds


@dataclass(frozen=True, eq=False)
class _Roof:
    floor: Mesh
    building: Mesh
    sides: list[Mesh]  # the back, left and right parapets, with all that stands by them
    bulbs: list[np.ndarray]  # (count, 3) over each of those
    sign: Mesh


def rooftop_frame(context: StageContext) -> Frame:
    cue, scenery = context.cue, Scenery.in_bays(context, BAY, CLEARANCE)
    roof, sign_light = _build_roof(*scenery.half_size), (cue.wash + 0.1) * (1 + cue.pulse)
    horizon, belt, zenith = _sky_colours(context.palette_name)
    scenery.uniforms |= {
        "horizon_colour": as_vector(horizon),
        "belt_colour": as_vector(belt),
        "zenith_colour": as_vector(zenith),
        "sunset_direction": SUNSET_DIRECTION,
        "bulb_light": as_vector(TUNGSTEN * (0.2 + 0.36 * cue.intensity + 0.22 * cue.pulse)),
        "sign_position": as_vector(roof.sign.bounding_sphere[0]),
        "sign_light": as_vector(2.5 * sign_light),
    }
    models = [
        scenery.model(roof.sign, "emitter", 2.5 * sign_light, wall_plane=scenery.wall_planes[0]),
        *scenery.along_walls(roof.sides, "rooftop_prop"),
        scenery.model(roof.floor, "rooftop_floor"),
        scenery.model(roof.building, "rooftop_prop"),
        scenery.model(_skyline(), "rooftop_skyline"),
        scenery.sky("rooftop_sky"),
    ]
    strings = zip(roof.bulbs, scenery.wall_planes, strict=True)
    grids = [
        _fireworks(scenery, context),
        *(scenery.bulbs(bulbs, 0.2, _bulb_light(cue, bulbs), wall_plane=plane) for bulbs, plane in strings),
    ]
    return Frame(lighting=_lighting(context), models=models, grids=grids, bloom=0.08, floor_reflection=True)


@cache
def _sky_colours(palette_name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At the horizon, in the belt above it, and at the zenith."""
    (first_wash, first_accent), (second_wash, _) = PALETTES[palette_name][:2]
    return 1.35 * first_accent, 0.025 + 0.32 * second_wash + 0.04 * first_accent, 0.004 + 0.16 * first_wash


def _lighting(context: StageContext) -> Lighting:
    """A warm lamp on the face, the sunset as a rim, and the blue of the sky in the shadows."""
    cue, (horizon, belt, zenith) = context.cue, _sky_colours(context.palette_name)
    return context.lighting(
        key=Light((0.5, 0.65, 1.0), as_vector(np.array([1.12, 0.95, 0.8]) * (0.92 + 0.16 * cue.intensity))),
        fill=Light((-0.3, 0.1, 0.9), as_vector(0.16 + 0.8 * zenith)),
        rim=Light((-0.8, 0.25, -0.55), as_vector(horizon * (1.3 + 0.4 * cue.intensity + 0.8 * cue.pulse))),
        sky=0.03 + 1.1 * zenith + 0.2 * belt,
        ground=0.03 + 0.3 * zenith,
        environment=_environment(context.palette_name),
    )


def _bulb_light(cue: Cue, bulbs: np.ndarray) -> np.ndarray:
    """The string lights' colours (count, 3). A wave runs outwards once a bar, and every other bulb takes the pulse."""
    wave = 0.5 + 0.5 * np.cos(2 * np.pi * (cue.beats / 4 - (np.abs(bulbs[:, 0]) + bulbs[:, 2]) / 6))
    takes_pulse = (np.arange(len(bulbs)) + np.floor(cue.beats + 1e-6)) % 2
    levels = 0.45 + cue.intensity * (1 + wave) + 2.5 * cue.pulse * takes_pulse
    return np.outer(levels, 0.8 * TUNGSTEN + 0.2 * cue.accent)


def _fireworks(scenery: Scenery, context: StageContext) -> ProceduralGrid:
    """A volley of shells that starts when a chorus lands."""
    centres, delays, colours = _shells(context.palette_name)
    ages = np.clip(context.cue.since_chorus - delays, 0, SHELL_LIFE)
    data = np.column_stack([centres, ages, colours, np.arange(SHELLS)])
    return scenery.sprites("firework", SHELL_STARS * SHELLS, data, shell_count=SHELLS, life=SHELL_LIFE)


@cache
def _shells(palette_name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each shell bursts, after how many seconds, and in what colour. The first three burst together."""
    shells = np.arange(SHELLS)
    azimuths = np.pi + 0.75 * np.sin(2.4 * shells + 0.3) ** 3 + 0.22 * np.cos(2.1 * shells)
    centres = on_circle(330, azimuths, 60 + 16 * np.sin(1.7 * shells))
    colours = 5 * np.resize(PALETTES[palette_name][:, ::-1], (SHELLS, 3)) + 0.3
    return centres, SHELL_GAP * np.maximum(shells - 2, 0.1 * shells), colours


@cache
def _environment(palette_name: str) -> Environment:
    horizon, belt, zenith = _sky_colours(palette_name)
    bulbs = [(direction, 0.08, 3 * TUNGSTEN) for direction in on_circle(1, np.linspace(1, 2 * np.pi - 1, 9), 0.35)]
    sources = [(SUNSET_DIRECTION, 0.5, horizon), ((-0.7, 0.25, 1), 0.5, np.array([0.8, 0.7, 0.65])), *bulbs]
    return paint_environment(0.03 + 0.3 * zenith, 0.7 * belt, 0.02 + 1.2 * zenith, sources)


@cache
def _skyline() -> Mesh:
    """Rings of towers, nearest first. They are lower towards the sunset, and the tall ones have setbacks and masts."""
    random, parts = np.random.default_rng(7), []
    for radius, count, lowest, tallest in SKYLINE_RINGS:
        azimuths = 2 * np.pi * (np.arange(count) + random.uniform(-0.3, 0.3, count)) / count
        feet = on_circle(radius * random.uniform(0.88, 1.12, count), azimuths, STREET_LEVEL)
        openness = 1 - 0.6 * np.maximum(on_circle(1, azimuths) @ SUNSET_DIRECTION, 0) ** 20
        tallness = random.random(count) ** 2 * openness
        heights = lowest + (tallest - lowest) * tallness - STREET_LEVEL
        widths, yaws = random.uniform(17, 32, (2, count)), random.choice([0.3, 0.75], count)
        warmth = random.random((count, 1)) ** 0.4
        brightness = min(radius / 400, 1) ** 0.7  # near windows are large, and would draw the eye
        windows = brightness * (warmth * TUNGSTEN + (1 - warmth) * np.array([0.45, 0.75, 0.9]))
        seeds = random.random(count)
        for narrowing, rise, is_built in ((1, 0, tallness >= 0), (0.62, 9, tallness > 0.3), (0.04, 26, tallness > 0.7)):
            sizes = points(widths[0] * narrowing, heights + rise * radius / 500, widths[1] * narrowing)[is_built]
            tier = boxes(feet[is_built] + sizes * (0, 0.5, 0), sizes, windows[is_built], yaws[is_built])
            tier.vertices["colour"][:, 3] = seeds[is_built].repeat(len(tier.vertices) // len(sizes))
            parts.append(tier)
    return merge_meshes("rooftop skyline", parts)


@lru_cache(4)
def _build_roof(half_width: float, half_depth: float) -> _Roof:
    name, left, right, back = f"rooftop {half_width} {half_depth}", -half_width, half_width, -half_depth
    front = half_depth + FRONT_BAYS * BAY
    corners = points([[left, right], [left, left], [right, right]], 0, [[back, back], [back, front], [back, front]])
    parapets, bulbs = zip(*(_parapet(start, end) for start, end in corners), strict=True)
    tower, hut = (left - 0.3, 0, back - 3.0), (right - 0.6, 0, back - 1.45)
    furniture = [
        [placed(_water_tower(), tower), placed(_stair_head(), hut)],
        [placed(potted_plant(STONE, 4), points(left + 0.55, 0, back + np.array([0.55, 3.4, 6.3])), [0, 2, 4], 1.15)],
        [placed(potted_plant(TERRACOTTA, 5), points(right - 0.55, 0, back + np.array([0.7, 4.2])), [0, 2], 1.25)],
    ]
    building = [
        _brickwork(
            (0, STREET_LEVEL / 2 - 0.01, (front + back) / 2), (2 * right + 0.3, -STREET_LEVEL, front - back + 0.3)
        ),
        _brickwork(points([tower[0], hut[0]], STREET_LEVEL / 2, back - 2.4), (4, -STREET_LEVEL, 4.4)),
    ]
    return _Roof(
        floor=merge_meshes(f"{name} floor", [floor_rectangle(half_width + 0.15, back - 0.15, front + 0.15)]),
        building=merge_meshes(f"{name} building", building),
        sides=[merge_meshes(f"{name} side {index}", [parapets[index], *more]) for index, more in enumerate(furniture)],
        bulbs=list(bulbs),
        sign=merge_meshes(f"{name} sign", [placed(_neon_note(), (right - 1.3, 1.15, back - 0.25))]),
    )


def _brickwork(centres: ArrayLike, sizes: ArrayLike) -> Mesh:
    """Boxes with the roughness that rooftop_prop.frag draws as brick."""
    return boxes(centres, sizes, WHITE, roughness=1)


def _parapet(start: np.ndarray, end: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """A wall with piers and a coping, and two strings of lights on poles. Returns its mesh and its bulbs (count, 3)."""
    middle, extent = (start + end) / 2, end - start
    posts = np.linspace(start, end, round(extent.max() / BAY) + 1)
    fractions = np.linspace(0, 1, BULBS_PER_SPAN + 1)[:, None]
    spans, sag = posts[:-1, None] + fractions * (posts[1] - posts[0]), 4 * fractions * (1 - fractions)
    cables = np.concatenate([spans + (height - depth * sag) * quat.Y for height, depth in STRINGS])
    parts = [
        _brickwork(middle + PARAPET_HEIGHT / 2 * quat.Y, np.add(extent, (0.26, PARAPET_HEIGHT - 0.01, 0.26))),
        boxes(middle + (PARAPET_HEIGHT - 0.03) * quat.Y, np.add(extent, (0.36, 0.08, 0.36)), STONE),
        _brickwork(posts + 0.45 * quat.Y, (0.44, 0.9, 0.44)),
        boxes(posts + 0.94 * quat.Y, (0.54, 0.08, 0.54), STONE),
        struts(posts, posts + (STRINGS[0][0] + 0.08) * quat.Y, 0.022, IRON),
        struts(cables[:, :-1], cables[:, 1:], 0.006, IRON, 3),
    ]
    return merge_meshes("", parts), ((cables[:, :-1] + cables[:, 1:]) / 2).reshape(-1, 3) - 0.045 * quat.Y


def _water_tower() -> Mesh:
    """A wooden tank with a conical roof, on braced legs."""
    feet = on_circle(1.05, np.pi * (np.arange(4) / 2 + 0.25))
    tops = 0.9 * feet + 2.1 * quat.Y
    hoops = [revolve([(1.08, y), (1.08, y + 0.05)], IRON, 16) for y in (2.35, 2.8, 3.3, 3.85)]
    parts = [
        revolve([(0, 2.1), (1.06, 2.1), (1.04, 4.1)], TIMBER, 16),
        revolve([(1.04, 4.1), (1.2, 4.08), (0, 4.85)], (0.08, 0.08, 0.1), 16),
        struts(feet, tops, 0.055, IRON),
        *(struts(feet, np.roll(tops, turn, axis=0), 0.022, IRON) for turn in (1, -1)),
    ]
    return merge_meshes("", [*parts, *hoops])


def _stair_head() -> Mesh:
    """The brick hut over the stairs, with a vent and an aerial."""
    parts = [
        _brickwork((0, 1.3, 0), (2.8, 2.6, 2.3)),
        boxes((0, 2.66, 0), (3.0, 0.12, 2.5), STONE),
        boxes((0.5, 2.97, 0.3), (0.9, 0.5, 0.7), (0.3, 0.32, 0.35)),
        struts((-0.9, 2.7, 0), (-0.9, 4.4, 0), 0.016, IRON),
        struts(points(-1.25, [3.8, 4.0, 4.2], 0), points(-0.55, [3.8, 4.0, 4.2], 0), 0.011, IRON),
    ]
    return merge_meshes("", parts)


def _neon_note() -> Mesh:
    """A neon sign of two beamed quavers, 1 m tall, in the XY plane."""
    turns = np.linspace(0, 2 * np.pi, 13)
    head = points(0.15 * np.cos(turns) - 0.15, 0.11 * np.sin(turns) + 0.04 * np.cos(turns) + 0.12, 0)
    strokes = [
        head,
        np.add(head, (0.5, 0.12, 0)),
        points([0, 0, 0.5, 0.5], [0.16, 0.9, 1.02, 0.28], 0),
        points([0, 0.5], [0.76, 0.88], 0),
    ]
    return merge_meshes("", [struts(stroke[:-1], stroke[1:], 0.017, WHITE) for stroke in strokes])
