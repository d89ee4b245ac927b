"""The neon stage: a black glossy floor before a wall of light tubes that rise with the music, and a ring."""

from dataclasses import replace
from functools import cache

import numpy as np

from viewer.performance.stages.context import StageContext, as_vector
from viewer.performance.stages.modelling import floor_rectangle, upright_rectangle
from viewer.performance.stages.scenery import HEADROOM, Scenery, paint_environment
from viewer.scene.frame import Environment, Frame, Light, Lighting
from viewer.scene.meshes import Mesh, compose_trs

WALL_CLEARANCE = 4.2  # metres behind the performers' area
EXTENT = 300.0  # metres that the wall and the floor reach


def neon_frame(context: StageContext) -> Frame:
    area = context.area
    scale = max(1.0, 0.75 + 0.14 * float(area.half_size.max()), area.height / HEADROOM)
    depth = (float(area.half_size[1]) + WALL_CLEARANCE) / scale
    scenery, (floor, wall) = Scenery(context, scale, (EXTENT, depth)), _meshes()
    at_wall = compose_trs(np.array([(0, 0, -depth)]))
    models = [
        scenery.model(floor, "neon_floor", bones=at_wall),
        scenery.model(wall, "neon_wall", bones=at_wall),
        scenery.sky("neon_haze"),
    ]
    return Frame(lighting=_lighting(context), models=models, bloom=0.09, floor_reflection=True)


def _lighting(context: StageContext) -> Lighting:
    cue = context.cue
    key_colour = 0.82 * np.array([1, 0.92, 0.84]) + 0.18 * cue.accent
    return context.lighting(
        key=Light((-0.55, 0.9, 0.9), as_vector(key_colour * (0.95 + 0.3 * cue.energy + 0.15 * cue.pulse))),
        fill=Light((-1, 0.1, -0.35), as_vector(cue.wash * 0.55)),
        rim=Light((0.8, 0.3, -0.55), as_vector(cue.accent * (1.9 + 2.4 * cue.pulse))),
        sky=0.018 + 0.06 * cue.wash,
        ground=0.008 + 0.04 * cue.wash,
        environment=_environment(),
        environment_tint=as_vector(0.6 + 0.7 * cue.wash),
    )


@cache
def _environment() -> Environment:
    """In white, for the cue to tint: the wall's glow, and a soft box in front that keeps faces out of the dark."""
    sources = [((0, 0.2, -1), 0.5, 0.7), ((1, 0.15, -1), 0.3, 0.5), ((-1, 0.15, -1), 0.3, 0.5), ((0.6, 0.3, 1), 0.5, 1)]
    return paint_environment(0.025, 0.06, 0.04, sources)


@cache
def _meshes() -> tuple[Mesh, Mesh]:
    """The floor and the wall, which meet along the X axis."""
    floor, wall = floor_rectangle(EXTENT, 0, EXTENT), upright_rectangle((-EXTENT, 0), (EXTENT, 0), 0, EXTENT)
    return replace(floor, key="neon floor"), replace(wall, key="neon wall")
