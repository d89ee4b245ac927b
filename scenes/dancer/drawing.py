"""Draws the dancer's stage: the formation, the split view, and lights and scenery that follow the music.

Each kind of section has a palette, and the lights pulse on each count.
"""

import math
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from scenes.dancer.dance import Dance
from scenes.dancer.phrases import phrase_at
from scenes.dancer.settings import Formation
from viewer.kit.stages import background_sphere
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground
from viewer.motion.clip import Clip
from viewer.scene.camera import Vector
from viewer.scene.frame import Colour, Disc, Label, Light, Lighting, Model, Shape
from viewer.scene.meshes import Mesh, compose_trs, smooth_mesh

SPACING = 1.75  # metres between dancers, which outstretched arms do not bridge
MAX_DELAY = 0.03  # seconds by which a dancer may be ahead of the lead, or behind

SPLIT_OFFSETS = np.array([(-2.2, 0, 0), (0, 0, 0), (2.2, 0, 0)])
SPLIT_NAMES = ("Unwarped", "Aligned", "Accented")
CATCH_UP_DURATION = 0.4  # seconds in which the unwarped dancer rejoins the others at each phrase

PALETTE_FADE = 0.6  # seconds from one section's colours to the next's
PULSE_DECAY = 0.2  # seconds in which a pulse falls to 1/e
WALL_DISTANCE = 5.5  # metres behind the centre, or behind the last row of a formation
# Linear colours for each kind of section: of the wash on the wall, and of the lamps in front of it.
_WASH_COLOURS = (0.05, 0.16, 1.0), (0.42, 0.04, 0.9), (0.0, 0.36, 0.75), (0.8, 0.03, 0.2), (0.14, 0.07, 1.0)
_LAMP_COLOURS = (0.1, 0.85, 1.0), (1.0, 0.16, 0.42), (1.0, 0.5, 0.12), (1.0, 0.42, 0.1), (0.9, 0.2, 0.9)
_PALETTES = np.stack([_WASH_COLOURS, _LAMP_COLOURS], axis=1)


@dataclass(frozen=True, eq=False)
class LightState:
    wash: np.ndarray  # (3,) linear colour
    lamps: np.ndarray  # (3,) linear colour
    energy: float  # of the music, from 0 to 1
    pulse: float  # from 0 to 1; it jumps on each count and dies away
    counts: float  # since the start, with their fraction


def formation_offsets(count: int, formation: Formation) -> np.ndarray:
    """Each dancer's offset (count, 3) from the lead, who is first. They dance in unison, so they never meet."""
    index = np.arange(count)
    if formation == "ring":
        radius = max(SPACING * (count - 1) / (2 * np.pi), 1.3 * SPACING)
        return from_ground(-radius * np.exp(2j * np.pi * (index - 0.5) / max(count - 1 + count % 2, 1)) * (index > 0))
    columns, is_wedge = int(np.ceil(np.sqrt(2 * count))), formation == "wedge"
    row_lengths = {"wedge": index + 1, "line": [count], "rows": np.full(count, columns) + index % 2}[formation]
    ground_positions: list[complex] = []
    for row, length in enumerate(row_lengths):
        across = np.arange(length) - (length - 1) / 2
        # The first row, and one that is not full, fill from the middle; a wedge's last row fills from its ends.
        if row == len(row_lengths) - 1 or len(ground_positions) + length > count:
            across = across[np.argsort(np.abs(across) * (-1 if is_wedge else 1), kind="stable")]
        elif row == 0:
            across = across[np.argsort(np.abs(across), kind="stable")]
        ground_positions += list(-0.85 * row + 1j * across * (1.35 if is_wedge else 1))
    return from_ground(SPACING * (np.array(ground_positions[:count]) - ground_positions[0]))


def dancer_delays(count: int) -> np.ndarray:
    """The seconds (count,) by which each dancer is behind the lead, since people are never quite together."""
    return MAX_DELAY * np.sin(2.4 * np.arange(count))


def split_poses(dance: Dance, time: float, accent: float) -> Clip:
    """The poses of the split view's three dancers, as the frames of a clip."""
    phrase = phrase_at(dance.phrases, time)
    unwarped, drifted = (dance.unwarped_time(time, index) for index in (phrase, max(phrase - 1, 0)))
    poses = dance.motion.at(np.array([unwarped, time, dance.warp.apply_accent(np.array(time), accent), drifted]))
    drifted_weight = 1 - smoothstep((time - dance.phrases[phrase].times[0]) / CATCH_UP_DURATION)
    poses.rotations[0] = quat.slerp(poses.rotations[0], poses.rotations[3], drifted_weight)
    poses.translations[0] += (poses.translations[3] - poses.translations[0]) * drifted_weight
    return poses.frames(slice(3))


def split_labels(lead_position: np.ndarray, lights: LightState) -> list[Shape]:
    """The name of each dancer of the split view, and a lamp that blinks on the counts."""
    named = zip(SPLIT_NAMES, lead_position + SPLIT_OFFSETS, strict=True)
    labels = [Label(name, position, 22, (1, 1, 1, 0.9), (0.5, 0), (0, 54), "bold") for name, position in named]
    return [*labels, Disc((0.5, 0.08), 9, (1, 1, 1, max(1 - 3 * (lights.counts % 1), 0.12)))]


def light_state_at(dance: Dance, time: float, pulse_depth: float) -> LightState:
    """The lights at song `time`. `pulse_depth` is from 0, for steady lights, to 1."""
    index, warp = phrase_at(dance.phrases, time), dance.warp
    phrase, previous = dance.phrases[index], dance.phrases[max(index - 1, 0)]
    fade = float(smoothstep((time - phrase.times[0]) / PALETTE_FADE))
    old, new = (_PALETTES[each.section.kind % len(_PALETTES)] for each in (previous, phrase))
    wash, lamps = old + (new - old) * fade
    energy = previous.energies.mean() * (1 - fade) + phrase.energies.mean() * fade
    count = int(np.clip(np.searchsorted(warp.times, time + 1e-6) - 1, 0, len(warp.times) - 1))
    pulse = pulse_depth * warp.strengths[count] * math.exp(-max(time - warp.times[count], 0) / PULSE_DECAY)
    counts = np.interp(time, warp.times[count : count + 2], np.arange(count, min(count + 2, len(warp.times))))
    return LightState(wash, lamps, float(energy), float(pulse * (0.35 + 0.65 * energy)), float(counts))


def stage_lighting(lights: LightState, centre: Vector, radius: float) -> Lighting:
    """The key, fill and rim lights. `centre` and `radius` are those of a sphere that holds the dancers."""
    key_colour = 0.78 * np.array([1, 0.92, 0.84]) + 0.22 * lights.lamps
    return Lighting(
        key=Light((-0.55, 1.15, 0.8), _colour(key_colour * (0.95 + 0.3 * lights.energy + 0.15 * lights.pulse))),
        fill=Light((-1, 0.1, -0.35), _colour(lights.wash * 0.55)),
        rim=Light((0.8, 0.3, -0.55), _colour(lights.lamps * (1.9 + 2.4 * lights.pulse))),
        sky=_colour(0.018 + 0.06 * lights.wash),
        ground=_colour(0.008 + 0.04 * lights.wash),
        shadow_centre=centre,
        shadow_radius=radius,
    )


def stage_scenery(lights: LightState, offsets: np.ndarray, lead_position: np.ndarray) -> list[Model]:
    """The floor, the wall of lamps and the dark around them, for dancers at `offsets` (count, 3) from the lead."""
    low, high = offsets.min(axis=0), offsets.max(axis=0)
    (x, _, z), size = (low + high) / 2, 1 + 0.07 * float(np.abs(high - low).max())
    wall_position = np.array([[[x, 0, low[2] - WALL_DISTANCE]]])
    uniforms = {
        "wash_colour": _colour(lights.wash * (0.45 + 0.55 * lights.energy) * (1 + 0.35 * lights.pulse)),
        "lamp_colour": _colour(lights.lamps * (0.55 + 0.45 * lights.energy) * (0.8 + 1.1 * lights.pulse)),
        "wall_placement": (x, float(wall_position[0, 0, 2]), size),
        "music": (lights.energy, lights.pulse, lights.counts % 32 * math.tau / 32),
        "follow_spot": (lead_position[0] + x, lead_position[2] + z, 1.5 + 0.42 * float(np.linalg.norm(high - low))),
    }
    scenery = partial(Model, tints=np.ones((1, 4)), casts_shadow=False, scenery=True)
    transform = compose_trs(wall_position, scales=300)
    return [
        scenery(_quad(upright=False), transform, shader="stage_floor", uniforms=uniforms),
        scenery(_quad(upright=True), transform, shader="stage_wall", uniforms=uniforms),
        scenery(background_sphere(), compose_trs(wall_position, scales=2000), shader="stage_dark"),
    ]


@cache
def _quad(upright: bool) -> Mesh:
    """A rectangle from the foot of the wall, either up it or out across the floor."""
    away = (0, 1, 0) if upright else (0, 0, 1)
    corners = np.array([(-1, 0, 0), (1, 0, 0), (1, 0, 0), (-1, 0, 0)], float) + np.outer([0, 0, 1, 1], away)
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    return smooth_mesh(f"stage quad {upright}", corners, triangles if upright else triangles[:, ::-1])


def _colour(values: np.ndarray) -> Colour:
    return tuple(values.tolist())
