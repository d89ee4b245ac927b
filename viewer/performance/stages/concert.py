"""The concert: a round deck, a curved LED wall under a truss of moving heads, and an audience with glow sticks.

Verses have a few slow beams from above. A chorus adds fans from the risers, and lands with sparks and confetti.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.performance.stages.context import StageContext, as_vector
from viewer.performance.stages.cues import Cue
from viewer.performance.stages.modelling import WHITE, boxes, on_circle, placed, points, revolve, rigged_copies, struts
from viewer.performance.stages.scenery import Scenery, paint_environment
from viewer.scene.frame import Environment, Frame, Light, Lighting, ProceduralGrid, PunctualLight
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes

# The LED wall's measurements are also in concert.glsl. Along it, they are chords from its middle.
WALL_RADIUS, WALL_TOP, SCREEN_HALF_WIDTH, COLUMN_PITCH, COLUMN_WIDTH, COLUMNS = 7.0, 4.2, 3.5, 1.3, 0.7, 5
DECK_RADIUS, PIT_DEPTH = 7.6, 2.0
RISER_RADII, RISER_STEP = (5.2, 5.6, 6.0), 0.18
RISER_TOP = RISER_STEP * len(RISER_RADII)
BACK_ARC = (np.radians(96), np.radians(264))  # the azimuths that the risers and the trusses span
TRUSS_RADIUS, TRUSS_HEIGHTS, TRUSS_WIDTH = 6.6, (4.55, 6.4), 0.36
ALUMINIUM, BLACK = (0.42, 0.44, 0.48), (0.025, 0.025, 0.03)

SPECTATORS, GLOW_STICKS, SPARKS, CONFETTI = 300, 1600, 600, 900
SPARK_BURN, CONFETTI_RELEASE = 2.6, 5.0  # seconds
FOUNTAINS = np.insert(on_circle(4.95, np.pi + np.array([-1.15, -0.75, -0.38, 0.38, 0.75, 1.15])), 3, 0, axis=1)
BEAM_LIGHT, BEAM_RANGE = 80.0, 11.0  # a moving head's light at 1 m, and the metres that it reaches
BEAM_CONES = (0.03, 0.06)  # radians from the axis, inner and outer
HAZE = 5.0  # times the usual, so that the beams show against the LED wall

# Each moving head's place across the rig, from -1 to 1. The first of each row matter most: low quality has 8 beams.
_ACROSS = np.array([-0.16, 0.16, -0.48, 0.48, -0.8, 0.8])
HEAD_ACROSS = np.concatenate([_ACROSS[:4], _ACROSS[:4] * 0.9, _ACROSS[4:], _ACROSS[4:] * 0.9, _ACROSS * 0.75])
HEAD_ROWS = np.repeat([0, 1, 0, 1, 2], [4, 4, 2, 2, 6])  # on the lower truss, the risers and the upper truss
HEAD_POSITIONS = on_circle(
    np.array([TRUSS_RADIUS - 0.1, 6.35, TRUSS_RADIUS - 0.1])[HEAD_ROWS],
    np.pi - 1.45 * HEAD_ACROSS,
    np.array([TRUSS_HEIGHTS[0] - 0.42, RISER_TOP + 0.3, TRUSS_HEIGHTS[1] - 0.42])[HEAD_ROWS],
)
# For each section in turn: how far the beams fan out, how far they sweep, and the sweep's lag from head to head.
BEAM_LOOKS = np.array([(-0.55, 0.22, 0.0), (0.55, 0.3, 0.35), (-0.2, 0.45, 0.6), (0.25, 0.4, -0.3)])
LED_LOOKS = np.array([(1.0, 0, 0, 0), (0, 1, 0, 0.4), (0, 0, 1, 0), (1, 0, 0, 1), (0, 1, 0, 1)])  # `led_pattern`


@dataclass(frozen=True, eq=False)
class _Set:
    """The meshes, and the places of the small lamps."""

    deck: Mesh
    led_wall: Mesh
    truss: Mesh
    staging: Mesh
    step_lights: Mesh
    heads: Mesh  # a bone for each, which points its Y axis along its beam
    blinders: np.ndarray  # (count, 3)


def concert_frame(context: StageContext) -> Frame:
    cue, scenery, parts = context.cue, Scenery.round(context, RISER_RADII[0] - 0.3), _build_set()
    scenery.uniforms["led_pattern"] = tuple(cue.look(LED_LOOKS).tolist())
    directions, colours = _beam_directions(cue), _beam_colours(cue)
    half_turns = quat.about_axis(quat.normalise(quat.Y + directions), np.pi)  # which take Y to each direction
    head_bones = compose_trs(HEAD_POSITIONS, half_turns)
    models = [
        scenery.model(parts.heads, "concert_prop", bones=head_bones),
        scenery.model(parts.truss, "concert_prop"),
        scenery.model(parts.step_lights, "emitter", cue.accent * (0.35 + 0.9 * cue.intensity + 1.2 * cue.pulse)),
        scenery.model(parts.staging, "concert_prop"),
        scenery.model(parts.led_wall, "concert_led"),
        scenery.model(parts.deck, "concert_deck"),
        scenery.sky("concert_haze"),
    ]
    grids = [
        scenery.sprites("spectator", SPECTATORS),
        scenery.sprites("glow_stick", GLOW_STICKS),
        scenery.bulbs(HEAD_POSITIONS + 0.2 * directions, 0.5, 3 * colours),
        scenery.bulbs(parts.blinders, 0.2, _blinder_light(cue, parts.blinders)),
        *_chorus_effects(scenery, cue),
    ]
    lighting = _lighting(context, _moving_heads(scenery, directions, colours))
    return Frame(lighting=lighting, models=models, grids=grids, bloom=0.1, floor_reflection=True)


def _lighting(context: StageContext, lamps: list[PunctualLight]) -> Lighting:
    """A white follow spot, with the rig's colours kept to the sides and the back, so that skin keeps its own."""
    cue = context.cue
    return context.lighting(
        key=Light((-0.35, 0.7, 1.0), as_vector(np.array([1.2, 1.1, 1.0]) * (1 + 0.15 * cue.intensity))),
        fill=Light((0.3, 0.1, 0.9), (0.27, 0.24, 0.22)),
        rim=Light((0.75, 0.4, -0.6), as_vector((cue.accent + 0.15) * (1.4 + 0.8 * cue.intensity + 1.8 * cue.pulse))),
        sky=0.04 + 0.08 * cue.wash,
        ground=0.02 + 0.05 * cue.wash,
        lamps=lamps,
        environment=_environment(),
        environment_tint=as_vector(0.2 + cue.wash),
    )


def _beam_directions(cue: Cue) -> np.ndarray:
    """Unit vectors (heads, 3). The two sides mirror each other, and sweep once in two bars."""
    fan, sweep, lag = cue.look(BEAM_LOOKS)
    phases = 2 * np.pi * (cue.beats / 8 + lag * np.abs(HEAD_ACROSS) + HEAD_ROWS / 3)
    swings = sweep * (0.45 + 0.55 * cue.intensity) * np.sin(phases) * np.sign(HEAD_ACROSS)
    x = (fan + np.array([-0.3, 0.6, 0.3])[HEAD_ROWS]) * HEAD_ACROSS + swings
    z = np.array([1.1, 0.25, 1.0])[HEAD_ROWS] + 0.22 * np.cos(phases)
    return quat.normalise(points(x, np.array([-1, 1, -0.75])[HEAD_ROWS], z))


def _beam_colours(cue: Cue) -> np.ndarray:
    """Linear colours (heads, 3), at most about 1. The rows come up one after another as the song opens."""
    levels = smoothstep(np.array([0.55, -0.3, -1.1]) + np.array([0.45, 1.8, 2.2]) * cue.intensity)
    colours = np.array([0.8 * cue.accent + 0.2, cue.accent, cue.wash + 0.1])
    return (colours * levels[:, None] * (0.8 + 0.7 * cue.pulse))[HEAD_ROWS]


def _moving_heads(scenery: Scenery, directions: np.ndarray, colours: np.ndarray) -> list[PunctualLight]:
    lenses, scale = scenery.to_world(HEAD_POSITIONS + 0.18 * directions), scenery.scale
    lights, reach = BEAM_LIGHT * scale**2 * colours, BEAM_RANGE * scale
    heads = zip(lenses.tolist(), lights.tolist(), directions.tolist(), strict=True)
    return [
        PunctualLight(tuple(lens), tuple(colour), tuple(direction), *BEAM_CONES, range=reach, beam=HAZE / scale)
        for lens, colour, direction in heads
        if max(colour) > 0
    ]


def _blinder_light(cue: Cue, positions: np.ndarray) -> np.ndarray:
    """The tungsten lamps on the towers (count, 3): embers in a verse, and a chase up them in a chorus."""
    chase = 0.5 + 0.5 * np.cos(2 * np.pi * (cue.beats / 4 - positions[:, 1] / 4))
    return np.outer(0.2 + cue.intensity * (0.3 + 0.6 * chase + 1.5 * cue.pulse), (1.0, 0.5, 0.16))


def _chorus_effects(scenery: Scenery, cue: Cue) -> list[ProceduralGrid]:
    """Fountains of sparks and a drop of confetti. They are in every frame, so that no shader compiles in mid-song."""
    colours = [(1.5, 1.0, 0.3), (1.2, 1.2, 1.2), as_vector(1.2 * cue.accent + 0.1)]
    drop = {"fall_time": cue.since_chorus, "release": CONFETTI_RELEASE, "repeats": False, "density": 1.1}
    return [
        scenery.sprites("spark", SPARKS, FOUNTAINS, fountain_count=len(FOUNTAINS), burn=SPARK_BURN),
        scenery.sprites("confetti", CONFETTI, None, flake_colours=colours, flake_size=0.026, roundness=0.0, **drop),
    ]


@cache
def _environment() -> Environment:
    """In white, for the cue to tint: the screen, the columns at each side, and the moving heads."""
    heads = [(position - (0, 1.2, 0), 0.09, 4) for position in HEAD_POSITIONS[HEAD_ROWS == 0]]
    sources = [((0, 0.15, -1), 0.5, 0.8), ((1, 0.2, -0.4), 0.45, 1.2), ((-1, 0.2, -0.4), 0.45, 1.8), *heads]
    return paint_environment(0.04, 0.1, 0.04, sources)


@cache
def _build_set() -> _Set:
    column_ends = SCREEN_HALF_WIDTH + COLUMN_PITCH * np.arange(1, COLUMNS + 1)
    gaps = column_ends - (COLUMN_PITCH + COLUMN_WIDTH) / 2
    tower_azimuths = _wall_azimuths(np.concatenate([-gaps[::2], gaps[::2]]))
    head = revolve([(0, -0.2), (0.11, -0.2), (0.15, -0.05), (0.13, 0.18), (0, 0.18)], BLACK, 8)
    return _Set(
        deck=replace(revolve([(DECK_RADIUS, 0), (0, 0)], WHITE, 48), key="concert deck"),
        led_wall=_led_wall(column_ends),
        truss=_trusses(tower_azimuths),
        staging=_staging(),
        step_lights=_step_lights(),
        heads=rigged_copies("concert heads", head, len(HEAD_POSITIONS)),
        blinders=on_circle(TRUSS_RADIUS - 0.25, tower_azimuths[:, None], np.linspace(1.2, 3.6, 5)).reshape(-1, 3),
    )


def _wall_azimuths(chords: np.ndarray) -> np.ndarray:
    return np.pi + 2 * np.arcsin(chords / (2 * WALL_RADIUS))


def _led_wall(column_ends: np.ndarray) -> Mesh:
    """The screen, and the columns on each side of it. They have no backs, so they never hide a performer."""
    profile = [(WALL_RADIUS, WALL_TOP), (WALL_RADIUS, RISER_TOP)]
    screen = revolve(profile, WHITE, 14, tuple(_wall_azimuths(SCREEN_HALF_WIDTH * np.array([-1, 1]))))
    spans = _wall_azimuths(column_ends[:, None] - (COLUMN_WIDTH, 0))
    columns = merge_meshes("", [revolve(profile, WHITE, 1, tuple(span)) for span in spans])
    return merge_meshes("concert wall", [screen, columns, columns.mirror()])


def _step_lights() -> Mesh:
    """Strips of LEDs under the nose of each riser, and round the edge of the deck."""
    noses = [(radius - 0.005, RISER_STEP * step - 0.02) for step, radius in enumerate(RISER_RADII, 1)]
    strips = [revolve([(radius, height), (radius, height - 0.03)], WHITE, 32, BACK_ARC) for radius, height in noses]
    edge = revolve([(DECK_RADIUS, -0.05), (DECK_RADIUS, 0.004), (DECK_RADIUS - 0.05, 0.004)], WHITE, 48)
    return merge_meshes("concert step lights", [*strips, edge])


def _staging() -> Mesh:
    """The risers, the deck's skirt, the moving heads' bases, and loudspeakers stacked and flown at each side."""
    profile = [(DECK_RADIUS, 0.0), (DECK_RADIUS, RISER_TOP)]
    for index, radius in reversed([*enumerate(RISER_RADII)]):
        profile += [(radius, RISER_STEP * (index + 1)), (radius, RISER_STEP * index)]
    base_offsets = np.where(HEAD_ROWS == 1, -0.22, 0.2)[:, None] * quat.Y
    stacks = points([[-6.95], [-5.75], [5.75], [6.95]], 0.32, -0.55)
    drops = np.arange(7)
    arrays = points([[-7.6], [7.6]], 6.0 - 0.36 * drops, -2.2 - 0.012 * drops**2)
    parts = [
        revolve(profile, (0.04, 0.04, 0.05), 32, BACK_ARC),
        revolve([(DECK_RADIUS, -PIT_DEPTH), (DECK_RADIUS, -0.05)], BLACK, 48),
        boxes(HEAD_POSITIONS + base_offsets, (0.34, 0.16, 0.26), BLACK),
        boxes(stacks, (1.16, 0.64, 0.56), BLACK),
        boxes(arrays, (0.9, 0.32, 0.55), BLACK),
    ]
    return merge_meshes("concert staging", parts)


def _trusses(tower_azimuths: np.ndarray) -> Mesh:
    """Two arcs of triangular truss on towers."""
    corners = TRUSS_WIDTH * np.array([(-0.5, -0.3), (0.5, -0.3), (0, 0.55)])[:, :, None]
    azimuths = np.linspace(*BACK_ARC, 41)
    arcs = [_truss(on_circle(TRUSS_RADIUS + corners[:, 1], azimuths, y + corners[:, 0])) for y in TRUSS_HEIGHTS]
    tower = _truss(points(corners[:, 0], np.linspace(RISER_TOP, TRUSS_HEIGHTS[1], 13), corners[:, 1]))
    towers = placed(tower, on_circle(TRUSS_RADIUS, tower_azimuths), tower_azimuths)
    return merge_meshes("concert truss", [*arcs, towers])


def _truss(chords: np.ndarray) -> Mesh:
    """A truss whose three chords pass through points (3, count, 3), with zigzag bracing between them."""
    beside = np.roll(chords, 1, axis=0)
    zigzag = np.where(np.arange(chords.shape[1])[:, None] % 2, chords, beside)
    braces = struts(zigzag[:, :-1], zigzag[:, 1:], 0.018, ALUMINIUM, 3)
    return merge_meshes("", [struts(chords[:, :-2:2], chords[:, 2::2], 0.032, ALUMINIUM), braces])
