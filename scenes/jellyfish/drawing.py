"""The picture round the jellyfish: the water, the bubbles, the cameras, and the capture view's trails of blocks."""

import colorsys
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scenes.jellyfish.swimming import AXIS, BOX_CENTRE, POSITION, TICK_RATE, Swimmer
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.music.sound import MAX_SONG_SECONDS
from viewer.playback.replay import ReplaySample
from viewer.scene.camera import Camera
from viewer.scene.frame import Label, Light, Lighting, Model, ProceduralGrid
from viewer.scene.meshes import compose_trs, subdivided_cube

SNOW_PARTICLES = 320
BUBBLE_FADE_LAGS = (0.3, 2.0)  # seconds behind the playhead, between which bubbles that are catching up fade out

FIXED_HALF_SIZE, MIN_HALF_SIZE = (6.4, 4.1), (3.0, 3.0)  # of the camera's view, in metres across and up
MARGIN_ABOVE, MARGIN_BELOW = np.array([1.5, 1.7, 0]), np.array([1.5, 3.0, 0])  # radii kept in view round each bell
CAMERA_WINDOW = np.linspace(-5, 5, 21)  # seconds from now, over which the camera averages where the school is

TRAIL_BLOCKS = 30
BLOCK = subdivided_cube((-1.0, 1.0))
BLOCK_HALF_SIZE = 0.2  # in radii of the bell
BLOCK_INTERVAL_RANGE = (1 / 30, 0.5)  # seconds from one block to the next
CAPTURE_LIGHTING = Lighting(
    key=Light((-0.4, 1, 0.6), (1.2, 1.25, 1.3)),
    fill=Light((0.7, -0.1, 0.7), (0.2, 0.26, 0.36)),
    rim=Light((0.6, 0.4, -0.7), (0.3, 0.7, 1.0)),
    sky=(0.12, 0.22, 0.32),
    ground=(0.03, 0.06, 0.14),
    shadow_centre=(0, float(BOX_CENTRE[1]), 0),
    shadow_radius=8,
)


def shader_time(time: float) -> float:
    """Folds time back and forth within the longest song, since a live clock outgrows a shader's 32-bit floats."""
    return MAX_SONG_SECONDS - abs(time % (2 * MAX_SONG_SECONDS) - MAX_SONG_SECONDS)


def water_grids(uniforms: Mapping[str, Any]) -> list[ProceduralGrid]:
    """The open water, its surface, and the marine snow, in that order."""
    return [
        ProceduralGrid("water", 1, coarse_cells=(64, 16), uniforms=uniforms, scenery=True),
        ProceduralGrid("water_surface", 1, uniforms=uniforms, scenery=True),
        ProceduralGrid("marine_snow", SNOW_PARTICLES, uniforms=uniforms, scenery=True),
    ]


def bubble_grid(bubbles: ReplaySample, sizes: np.ndarray, uniforms: Mapping[str, Any]) -> ProceduralGrid:
    """A billboard for each bubble. One that jumps back to its vent in this tick is hidden."""
    data, state = np.empty((len(sizes), 8), np.float32), bubbles.state
    data[:, :3], data[:, 3], data[:, 4:7] = state[:3].T, sizes, state[3:6].T
    is_respawning = bubbles.after[1] < bubbles.before[1] - 1
    data[:, 7] = ~is_respawning * np.interp(bubbles.lag, BUBBLE_FADE_LAGS, (1, 0))
    return ProceduralGrid("bubble", len(sizes), data=data, uniforms=uniforms)


def fixed_camera() -> Camera:
    """A camera that shows the whole box, and keeps still for the pointer."""
    return Camera((0, float(BOX_CENTRE[1]) - 0.7, 0), FIXED_HALF_SIZE, 0, -0.16, math.radians(42), lowest_pitch=-0.7)


def tracking_camera(school: Sequence[Swimmer], time: float) -> Camera:
    """A camera that sways, and keeps as close as shows every bell. Now and then it moves in on the first jellyfish."""
    yaw, pitch = 0.3 * math.sin(math.tau * time / 71), -0.19 - 0.03 * math.sin(math.tau * time / 59)
    camera = replace(fixed_camera(), yaw=yaw, pitch=pitch)
    weights = np.hanning(len(CAMERA_WINDOW)) / np.hanning(len(CAMERA_WINDOW)).sum()
    world_positions = np.array([swimmer.sample(time + CAMERA_WINDOW)[:, POSITION] for swimmer in school])
    view_positions = world_positions @ camera.axes().T
    radii = np.array([swimmer.radius for swimmer in school])[:, None, None]
    above, below = MARGIN_ABOVE * radii, MARGIN_BELOW * radii
    centre = weights @ ((view_positions - below).min(axis=0) + (view_positions + above).max(axis=0)) / 2
    close_up = 0.2 * float(smoothstep(0.5 - 0.75 * math.cos(math.tau * time / 47)))
    centre += (weights @ view_positions[0] - centre) * (close_up, 0, close_up)

    offsets, tangent = view_positions - centre, math.tan(camera.field_of_view / 2)
    extents = np.maximum(offsets + above, below - offsets)[..., :2]
    half_size = weights @ (extents + offsets[..., 2:] * tangent * (16 / 9, 1)).max(axis=0)  # allowing for perspective
    across, up = np.maximum(half_size * (1 - close_up, 1 - 0.2 * close_up), MIN_HALF_SIZE).tolist()
    return replace(camera, target=tuple((centre @ camera.axes()).tolist()), half_size=(across, up))


def upright_camera(camera: Camera, width_fraction: float) -> Camera:
    """The camera for a tall picture. It takes a wider lens, since from farther off the water would dim the school."""
    across, up = camera.half_size
    half_size = (max(across * width_fraction, MIN_HALF_SIZE[0]), up)
    return replace(camera, half_size=half_size, field_of_view=math.radians(62))


def block_interval(school: Sequence[Swimmer]) -> float:
    """Seconds between a trail's blocks, such that they just part at the upper quartile of the school's speeds."""
    steps = [np.percentile(quat.length(np.diff(swimmer.states[:, POSITION], axis=0)), 75) for swimmer in school]
    speeds = [step * TICK_RATE / swimmer.radius for step, swimmer in zip(steps, school, strict=True)]  # radii a second
    return float(np.clip(3.4 * BLOCK_HALF_SIZE / max(np.mean(speeds or [np.inf]), 1e-6), *BLOCK_INTERVAL_RANGE))


def capture_trails(school: Sequence[Swimmer], time: float, interval: float) -> tuple[list[Model], list[Label]]:
    """The capture view: each sensor's name, and a trail of blocks at equal times, which spread out with speed."""
    models, labels = [], []
    for index, swimmer in enumerate(school):
        if time >= swimmer.start_time:
            colour = colorsys.hsv_to_rgb((0.07 + 0.382 * index) % 1, 0.6, 1)
            models.append(_trail(swimmer, np.square(colour), time, interval))
            position = models[-1].transforms[0, 0, :, 3]
            labels.append(Label(swimmer.name, position, 15, (*colour, 1), (0.5, 1), (0, -22), hide_on_overlap=True))
    return models, labels


def _trail(swimmer: Swimmer, colour: np.ndarray, time: float, interval: float) -> Model:
    """A large block at the sensor, then blocks that stay where they were dropped, and shrink and darken with age."""
    times = np.append(time, (np.floor(time / interval) - np.arange(TRAIL_BLOCKS)) * interval)
    times = times[times >= swimmer.start_time]
    life = 1 - (time - times) / (TRAIL_BLOCKS * interval)
    sizes = BLOCK_HALF_SIZE * swimmer.radius * np.sqrt(np.maximum(life, 1e-4))
    sizes[:1] *= 1.5
    states = swimmer.sample(times)
    transforms = compose_trs(states[:, POSITION], quat.between(quat.Y, states[:, AXIS]), sizes[:, None])
    tints = np.column_stack([np.outer(0.3 + 0.7 * life, colour), np.ones(len(times))])
    return Model(BLOCK, transforms[:, None], tints)
