"""The neon stage: a black glossy floor before a wall of light tubes that rise with the music, and a ring."""

import math
from functools import cache, partial

import numpy as np

from viewer.kit.stages import background_sphere
from viewer.performance.stages.context import StageContext, as_vector
from viewer.scene.frame import Frame, Light, Lighting, Model
from viewer.scene.meshes import Mesh, compose_trs, smooth_mesh

WALL_DISTANCE = 4.5  # metres behind the performers' area


def neon_frame(context: StageContext) -> Frame:
    return Frame(lighting=_lighting(context), models=_scenery(context), bloom=0.09, floor_reflection=True)


def _lighting(context: StageContext) -> Lighting:
    cue, (centre, radius) = context.cue, context.bounding_sphere
    key_colour = 0.78 * np.array([1, 0.92, 0.84]) + 0.22 * cue.accent
    return Lighting(
        key=Light((-0.55, 1.15, 0.8), as_vector(key_colour * (0.95 + 0.3 * cue.energy + 0.15 * cue.pulse))),
        fill=Light((-1, 0.1, -0.35), as_vector(cue.wash * 0.55)),
        rim=Light((0.8, 0.3, -0.55), as_vector(cue.accent * (1.9 + 2.4 * cue.pulse))),
        sky=as_vector(0.018 + 0.06 * cue.wash),
        ground=as_vector(0.008 + 0.04 * cue.wash),
        shadow_centre=centre,
        shadow_radius=radius,
    )


def _scenery(context: StageContext) -> list[Model]:
    cue, area, ((x, _, z), radius) = context.cue, context.area, context.bounding_sphere
    wall = area.centre - (0, 0, area.half_size[1] + WALL_DISTANCE)
    uniforms = {
        "wash_colour": as_vector(cue.wash * (0.45 + 0.55 * cue.energy) * (1 + 0.35 * cue.pulse)),
        "lamp_colour": as_vector(cue.accent * (0.55 + 0.45 * cue.energy) * (0.8 + 1.1 * cue.pulse)),
        "wall_placement": (float(wall[0]), float(wall[2]), 0.86 + 0.14 * max(float(area.half_size.max()), 1)),
        "music": (cue.energy, cue.pulse, cue.beats % 32 * math.tau / 32),
        "follow_spot": (x, z, 0.84 * radius),
    }
    scenery = partial(Model, tints=np.ones((1, 4)), casts_shadow=False, scenery=True)
    transform = compose_trs(wall[None, None], scales=300)
    return [
        scenery(_quad(upright=False), transform, shader="stage_floor", uniforms=uniforms),
        scenery(_quad(upright=True), transform, shader="stage_wall", uniforms=uniforms),
        scenery(background_sphere(), compose_trs(wall[None, None], scales=2000), shader="stage_dark"),
    ]


@cache
def _quad(upright: bool) -> Mesh:
    """A rectangle from the foot of the wall, either up it or out across the floor."""
    away = (0, 1, 0) if upright else (0, 0, 1)
    corners = np.array([(-1, 0, 0), (1, 0, 0), (1, 0, 0), (-1, 0, 0)], float) + np.outer([0, 0, 1, 1], away)
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    return smooth_mesh(f"stage quad {upright}", corners, triangles if upright else triangles[:, ::-1])
