"""The loft: a dance studio of brick and boards, with sun through tall windows, a barre, and dust in the light.

The key light is the sun, so its patches and shafts move when the user turns it. It brightens for a chorus.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from viewer.math.ground import rotate_by_yaw
from viewer.performance.stages.context import StageContext, as_vector
from viewer.performance.stages.modelling import (
    balls,
    boxes,
    floor_rectangle,
    placed,
    points,
    potted_plant,
    revolve,
    sheet,
    struts,
    two_sided,
    upright_rectangle,
)
from viewer.performance.stages.palettes import PALETTES
from viewer.performance.stages.scenery import Scenery, paint_environment
from viewer.scene.frame import Environment, Frame, Light, Lighting
from viewer.scene.meshes import Mesh, merge_meshes, smooth_mesh

BAY, STOREY, SILL, SPRING_LINE, WINDOW_HALF_WIDTH, FRONT_WALL = 3.0, 5.0, 0.85, 3.2, 0.9, 60.0  # as in loft.glsl
CEILING = 2 * STOREY  # so high that a camera which cranes through it is looking down, and sees no change
CLEARANCE = 1.0  # metres between the performers' area and the walls
EXTRA_BAYS = 3  # that are fitted out past each corner, which show when a wall is cut away
SUN_DIRECTION, SUN_COLOUR = (-0.8, 0.52, 0.56), np.array([1.3, 1.08, 0.8])
ROOM_LIGHT, FLOOR_BOUNCE = (0.33, 0.34, 0.39), (0.38, 0.25, 0.15)
OAK, TIMBER, IRON = (0.6, 0.37, 0.17), (0.3, 0.16, 0.075), (0.03, 0.03, 0.03)
PLASTER = (0.62, 0.54, 0.44)
GLOBE_HEIGHT, GLOBE_REACH = 2.25, 0.3  # of the lamps on the piers; the first is also in loft_wall.frag
SUNBEAMS, DUST = 12, 700


@dataclass(frozen=True, eq=False)
class _Room:
    floor: Mesh
    walls: Mesh
    windows: Mesh
    ceiling: Mesh
    fittings: list[Mesh]  # along the back, left and right walls
    lamps: list[np.ndarray]  # (count, 3) on each of those


def loft_frame(context: StageContext) -> Frame:
    cue, scenery = context.cue, Scenery.in_bays(context, BAY, CLEARANCE)
    room, planes = _build_room(*scenery.half_size, context.palette_name), scenery.wall_planes
    glow = (np.array([1.0, 0.62, 0.28]) * 0.75 + 0.25 * cue.accent) * (0.35 + 0.5 * cue.intensity + 1.6 * cue.pulse)
    paint = as_vector(_paint(context.palette_name))
    models = [
        *scenery.along_walls(room.fittings, "loft_fitting"),
        scenery.model(room.windows, "loft_window"),
        scenery.model(room.walls, "loft_wall", paint=paint, globe_light=as_vector(glow)),
        scenery.model(room.floor, "loft_floor"),
        scenery.model(room.ceiling, "loft_fitting", wall_plane=(0, -1, 0, CEILING - 0.4)),
    ]
    grids = [
        *(scenery.bulbs(lamps, 0.3, glow, wall_plane=plane) for lamps, plane in zip(room.lamps, planes, strict=True)),
        scenery.sprites("sunbeam", SUNBEAMS),
        scenery.sprites("dust", DUST),
    ]
    return Frame(lighting=_lighting(context), models=models, grids=grids, bloom=0.06, floor_reflection=True)


def _lighting(context: StageContext) -> Lighting:
    cue = context.cue
    return context.lighting(
        key=Light(SUN_DIRECTION, as_vector(SUN_COLOUR * (0.8 + 0.25 * cue.intensity))),
        fill=Light((0.5, 0.1, 0.9), (0.24, 0.23, 0.23)),
        rim=Light((0.7, 0.35, -0.65), (0.9, 1.1, 1.35)),
        sky=np.multiply(ROOM_LIGHT, 0.92 + 0.3 * cue.intensity),
        ground=FLOOR_BOUNCE,
        environment=_environment(),
    )


def _paint(palette_name: str) -> np.ndarray:
    """The colour of the dado, from which the curtains take theirs."""
    return 0.05 + 0.34 * PALETTES[palette_name][0, 0]


@cache
def _environment() -> Environment:
    """Boards, brick and a pale ceiling, with three windows in each wall."""
    directions = [(x, 0.25, z) for along in (-0.7, 0, 0.7) for x, z in ((along, -1), (-1, along), (1, along))]
    windows = [(direction, 0.2, (1.0, 1.2, 1.4)) for direction in directions]
    return paint_environment((0.3, 0.19, 0.1), (0.22, 0.17, 0.14), (0.3, 0.29, 0.28), windows)


@lru_cache(4)
def _build_room(half_width: float, half_depth: float, palette_name: str) -> _Room:
    name, far = f"loft {half_width} {half_depth} {palette_name}", FRONT_WALL + half_width + half_depth
    bays = BAY * np.arange(-(far // BAY), far // BAY + 1)
    side_bays = bays[bays > -half_depth]
    windows = placed(_window(), points(0, STOREY * np.arange(3), 0))
    all_windows = [placed(windows, *row) for row in reversed(_rows(bays, side_bays, half_width, half_depth))]

    back_bays = bays[np.abs(bays) < half_width + EXTRA_BAYS * BAY]
    side_bays = side_bays[side_bays < half_depth + EXTRA_BAYS * BAY]
    bay, fittings, lamps = _bay(0.1 + 1.5 * _paint(palette_name)), [], []
    for middles, yaw in _rows(back_bays, side_bays, half_width, half_depth):
        lamps.append(_lamp_positions(middles, yaw, half_width, half_depth))
        fittings.append([placed(bay, middles, yaw), placed(_lamp(), lamps[-1], yaw)])
    fittings[0].append(_furniture(half_width, half_depth, palette_name))

    beams = boxes(points(0, CEILING - 0.18, side_bays + BAY / 2), (2 * far, 0.36, 0.26), TIMBER)
    ceiling = sheet(points([-far, far], CEILING, [[-far], [far]]), (0.85, 0.95, 1.1))
    return _Room(
        floor=merge_meshes(f"{name} floor", [floor_rectangle(far, -far, far)]),
        walls=merge_meshes(f"{name} walls", _walls(half_width, half_depth, far)),
        windows=merge_meshes(f"{name} windows", all_windows),
        ceiling=merge_meshes(f"{name} ceiling", [beams, ceiling]),
        fittings=[merge_meshes(f"{name} fittings {index}", parts) for index, parts in enumerate(fittings)],
        lamps=lamps,
    )


def _walls(half_width: float, half_depth: float, far: float) -> list[Mesh]:
    """Each wall runs on past the corners to `far`, so that the room only looks longer to a camera outside it.

    The parts that are usually hidden come last, so that the depth test spares their shading.
    """
    left, right, back = -half_width, half_width, -half_depth
    in_view = [((left, far), (left, back)), ((right, back), (right, far)), ((-far, back), (far, back))]
    hidden = [((left, back), (left, -far)), ((right, -far), (right, back)), ((far, FRONT_WALL), (-far, FRONT_WALL))]
    return [upright_rectangle(start, end, 0, far) for start, end in in_view + hidden]


def _rows(back: np.ndarray, side: np.ndarray, half_width: float, half_depth: float) -> list[tuple[np.ndarray, float]]:
    """The middles (count, 3) and the yaw of the back, left and right walls' bays, at those distances along them."""
    return [
        (points(back, 0, -half_depth), 0.0),
        (points(-half_width, 0, side), np.pi / 2),
        (points(half_width, 0, side), -np.pi / 2),
    ]


def _lamp_positions(middles: np.ndarray, yaw: float, half_width: float, half_depth: float) -> np.ndarray:
    """The globes (count, 3) on the piers beside the bays of one wall, but for those in the corners."""
    positions = middles + rotate_by_yaw(points(BAY / 2, GLOBE_HEIGHT, GLOBE_REACH), np.array(yaw))
    from_corner = np.hypot(np.abs(positions[:, 0]) - half_width, positions[:, 2] + half_depth)
    return positions[from_corner > BAY / 2]


def _lamp() -> Mesh:
    """A shade over a globe at the origin, on a bracket from a wall that faces +Z."""
    bracket = struts([(0, 0.25, -GLOBE_REACH), (0, 0, 0)], (0, 0.3, 0), 0.011, IRON)
    return merge_meshes("", [bracket, two_sided(revolve([(0.2, 0.06), (0.03, 0.2)], IRON, 10))])


def _window() -> Mesh:
    """The arched opening of one bay, just in front of a wall that faces +Z."""
    turns = np.linspace(0, np.pi, 11)
    arch = points(WINDOW_HALF_WIDTH * np.cos(turns), SPRING_LINE + WINDOW_HALF_WIDTH * np.sin(turns), 0.01)
    corners = np.concatenate([arch, points([-WINDOW_HALF_WIDTH, WINDOW_HALF_WIDTH], SILL, 0.01)])
    return smooth_mesh("", corners, np.array([(0, index, index + 1) for index in range(1, len(corners) - 1)]))


def _bay(curtain_colour: np.ndarray) -> Mesh:
    """The fittings of one bay of a wall that faces +Z: a sill, a beam, a double barre and curtains."""
    pier, barre_heights = BAY / 2, np.array([0.72, 1.05])
    drop, folds = np.linspace(0, 1, 5)[:, None], np.linspace(0, 1, 9)
    width = 0.22 + 0.2 * np.abs(drop - 0.25) ** 0.8  # gathered a little above the sill
    pleats = np.cos(8 * np.pi * folds)
    curtain = sheet(points(-1.2 + width * folds, 0.06 + 4.3 * drop, 0.12 + 0.035 * pleats), curtain_colour)
    curtain.vertices["colour"][:, :3] *= np.tile(0.82 + 0.18 * pleats, len(drop))[:, None]
    parts = [
        boxes((0, SILL - 0.03, 0.04), (2.05, 0.07, 0.12), PLASTER),
        boxes((0, STOREY - 0.2, 0.1), (BAY, 0.34, 0.3), TIMBER),
        struts(points(-pier, barre_heights, 0.34), points(pier, barre_heights, 0.34), 0.024, OAK, 6),
        struts(points(pier, barre_heights - 0.03, 0), points(pier, barre_heights - 0.03, 0.34), 0.013, IRON),
        struts([(pier, 0, 0.32), (-1.2, 4.38, 0.12)], [(pier, 1.03, 0.32), (1.2, 4.38, 0.12)], 0.016, IRON),
        two_sided(curtain),
        two_sided(curtain.mirror()),
    ]
    return merge_meshes("", parts)


def _furniture(half_width: float, half_depth: float, palette_name: str) -> Mesh:
    """Plants in the back corners, a bench with a loudspeaker, and an exercise ball in the palette's colour."""
    z, paint = 0.62 - half_depth, _paint(palette_name)
    parts = [
        placed(potted_plant(PLASTER, 1), (0.7 - half_width, 0, z + 0.1), scales=1.6),
        placed(potted_plant((0.5, 0.18, 0.09), 2), (half_width - 0.7, 0, z + 0.1), scales=1.35),
        placed(potted_plant(paint, 3), (-1.75, 0, z), scales=0.85),
        boxes((2.4, 0.4, z), (1.5, 0.06, 0.36), OAK),
        boxes(points([1.8, 3.0], 0.185, z), (0.05, 0.37, 0.32), IRON),
        boxes((2.0, 0.56, z), (0.44, 0.26, 0.2), (0.06, 0.05, 0.045), 0.2),
        boxes((2.0, 0.56, z + 0.012), (0.38, 0.19, 0.2), (0.55, 0.45, 0.3), 0.2),
        boxes(points(2.8, [0.46, 0.52], z), (0.34, 0.055, 0.26), np.array([PLASTER, paint]), [0.1, -0.15]),
        balls((-2.75, 0.3, z + 0.1), 0.3, 0.15 + 0.6 * PALETTES[palette_name][0, 1], 18),
    ]
    return merge_meshes("", parts)
