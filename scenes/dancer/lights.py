"""The stage and its lights, which answer the music: a palette for each section, and a pulse on each count."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from scenes.dancer.dance import Dance, phrase_at
from viewer.kit.stages import background_sphere
from viewer.math.filters import smoothstep
from viewer.scene.camera import Vector
from viewer.scene.frame import Colour, Light, Lighting, Model
from viewer.scene.meshes import Mesh, compose_trs, smooth_mesh

FADE = 0.6  # seconds from one section's colours to the next's
DECAY = 0.2  # seconds, of a pulse
BACKSTAGE = 5.5  # metres from the centre, or from the last row of a troupe, to the wall
_PALETTES = np.array(  # the wash on the wall, and the lamps in front of it
    [
        [(0.05, 0.16, 1.0), (0.1, 0.85, 1.0)],
        [(0.42, 0.04, 0.9), (1.0, 0.16, 0.42)],
        [(0.0, 0.36, 0.75), (1.0, 0.5, 0.12)],
        [(0.8, 0.03, 0.2), (1.0, 0.42, 0.1)],
        [(0.14, 0.07, 1.0), (0.9, 0.2, 0.9)],
    ]
)


@dataclass(frozen=True, eq=False)
class Mood:
    wash: np.ndarray  # (3,) linear colour
    lamps: np.ndarray  # (3,)
    energy: float  # from 0 to 1
    pulse: float  # from 0 to 1; it jumps on each count and dies away
    counts: float  # since the start, running on smoothly


def mood_at(dance: Dance, time: float, pulsing: float) -> Mood:
    index, warp = phrase_at(dance.phrases, time), dance.warp
    phrase, before = dance.phrases[index], dance.phrases[max(index - 1, 0)]
    fade = float(smoothstep((time - phrase.times[0]) / FADE))
    old, new = (_PALETTES[each.section.kind % len(_PALETTES)] for each in (before, phrase))
    energy = before.energies.mean() * (1 - fade) + phrase.energies.mean() * fade
    count = int(np.clip(np.searchsorted(warp.times, time + 1e-6) - 1, 0, len(warp.times) - 1))
    pulse = pulsing * warp.strengths[count] * math.exp(-max(time - warp.times[count], 0) / DECAY)
    counts = np.interp(time, warp.times[count : count + 2], np.arange(count, min(count + 2, len(warp.times))))
    wash, lamps = old + (new - old) * fade
    return Mood(wash, lamps, float(energy), float(pulse * (0.35 + 0.65 * energy)), float(counts))


def lighting(mood: Mood, centre: Vector, radius: float) -> Lighting:
    """`centre` and `radius` are those of a sphere that holds the dancers."""
    key = (0.78 * np.array([1, 0.92, 0.84]) + 0.22 * mood.lamps) * (0.95 + 0.3 * mood.energy + 0.15 * mood.pulse)
    return Lighting(
        key=Light((-0.55, 1.15, 0.8), _colour(key)),
        fill=Light((-1, 0.1, -0.35), _colour(mood.wash * 0.55)),
        rim=Light((0.8, 0.3, -0.55), _colour(mood.lamps * (1.9 + 2.4 * mood.pulse))),
        sky=_colour(0.018 + 0.06 * mood.wash),
        ground=_colour(0.008 + 0.04 * mood.wash),
        shadow_centre=centre,
        shadow_radius=radius,
    )


def scenery(mood: Mood, places: np.ndarray, lead: np.ndarray) -> list[Model]:
    """A floor and a wall of lights, sized for dancers at `places` (count, 3) from `lead`."""
    low, high = places.min(axis=0), places.max(axis=0)
    (x, _, z), size = (low + high) / 2, 1 + 0.07 * float(np.abs(high - low).max())
    wall = np.array([[[x, 0, low[2] - BACKSTAGE]]])
    uniforms = {
        "wash_colour": _colour(mood.wash * (0.45 + 0.55 * mood.energy) * (1 + 0.35 * mood.pulse)),
        "lamp_colour": _colour(mood.lamps * (0.55 + 0.45 * mood.energy) * (0.8 + 1.1 * mood.pulse)),
        "wall_placement": (x, float(wall[0, 0, 2]), size),
        "music": (mood.energy, mood.pulse, mood.counts % 32 * math.tau / 32),
        "follow_spot": (lead[0] + x, lead[2] + z, 1.5 + 0.42 * float(np.linalg.norm(high - low))),
    }
    white, wide = np.ones((1, 4)), compose_trs(wall, scales=300)
    return [
        Model(_sheet(upright=False), wide, white, "stage_floor", uniforms, casts_shadow=False, scenery=True),
        Model(_sheet(upright=True), wide, white, "stage_wall", uniforms, casts_shadow=False, scenery=True),
        Model(
            background_sphere(), compose_trs(wall, scales=2000), white, "stage_dark", casts_shadow=False, scenery=True
        ),
    ]


@cache
def _sheet(upright: bool) -> Mesh:
    """From the foot of the wall, up it or out across the floor."""
    away = (0, 1, 0) if upright else (0, 0, 1)
    corners = np.array([(-1, 0, 0), (1, 0, 0), (1, 0, 0), (-1, 0, 0)], float) + np.outer([0, 0, 1, 1], away)
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    return smooth_mesh(f"stage sheet {upright}", corners, triangles if upright else triangles[:, ::-1])


def _colour(values: np.ndarray) -> Colour:
    red, green, blue = values.tolist()
    return red, green, blue
