"""Everything in the picture but the jellyfish: the water, its motes, the bubbles, and the camera."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scenes.jellyfish.swimming import Swimmer
from scenes.jellyfish.water import MIDDLE
from viewer.math.filters import smoothstep
from viewer.music.sound import MAX_SECONDS
from viewer.playback.replay import Moment
from viewer.scene.camera import Camera
from viewer.scene.frame import Sheets

MOTES = 320
WHOLE_VIEW, CLOSEST_VIEW = (6.4, 4.1), (3.0, 3.0)  # metres across and up from the middle of the picture
ABOVE, BELOW = np.array([1.5, 1.7, 0]), np.array([1.5, 3.0, 0])  # radii around a bell that are kept in view
GLIDE = np.linspace(-5, 5, 21)  # seconds over which the camera averages where the school is
FADING = (0.3, 2.0)  # seconds of lag over which bubbles that are catching up fade out


def shader_time(time: float) -> float:
    """A shader's floats are single, so a live clock that has run for days turns back and forth."""
    return MAX_SECONDS - abs(time % (2 * MAX_SECONDS) - MAX_SECONDS)


def water_sheets(uniforms: Mapping[str, Any]) -> list[Sheets]:
    return [
        Sheets("water", 1, coarse_cells=(64, 16), uniforms=uniforms, scenery=True),
        Sheets("ripples", 1, uniforms=uniforms, scenery=True),
        Sheets("mote", MOTES, uniforms=uniforms, scenery=True),
    ]


def bubble_sheets(moment: Moment, sizes: np.ndarray, uniforms: Mapping[str, Any]) -> Sheets:
    table, state = np.empty((len(sizes), 8), np.float32), moment.state
    table[:, :3], table[:, 3], table[:, 4:7] = state[:3].T, sizes, state[3:6].T
    is_reborn = moment.after[1] < moment.before[1] - 1
    table[:, 7] = ~is_reborn * np.interp(moment.lag, FADING, (1, 0))
    return Sheets("bubble", len(sizes), table=table, uniforms=uniforms)


def steady_camera() -> Camera:
    """Takes in all the water, and keeps still for the pointer."""
    return Camera((0, float(MIDDLE[1]) - 0.7, 0), WHOLE_VIEW, 0, -0.16, math.radians(42), lowest_pitch=-0.7)


def upright(camera: Camera, share: float) -> Camera:
    """Keeps that `share` of the width, through a wider lens. From farther off, the water would dim the jellyfish."""
    across, up = camera.half_size
    return replace(camera, half_size=(max(across * share, CLOSEST_VIEW[0]), up), field_of_view=math.radians(62))


def gliding_camera(school: Sequence[Swimmer], time: float) -> Camera:
    """Sways, and keeps as close as shows every bell. Every so often it moves in on the first jellyfish."""
    yaw, pitch = 0.3 * math.sin(math.tau * time / 71), -0.19 - 0.03 * math.sin(math.tau * time / 59)
    camera = replace(steady_camera(), yaw=yaw, pitch=pitch)
    weights = np.hanning(len(GLIDE)) / np.hanning(len(GLIDE)).sum()
    places = np.array([each.sample(time + GLIDE)[:, :3] for each in school]) @ camera.axes().T  # in the camera's axes
    radii = np.array([each.radius for each in school])[:, None, None]
    middle = weights @ ((places - BELOW * radii).min(axis=0) + (places + ABOVE * radii).max(axis=0)) / 2
    near = 0.2 * float(smoothstep(0.5 - 0.75 * math.cos(math.tau * time / 47)))
    middle += (weights @ places[0] - middle) * (near, 0, near)

    offsets, spread = places - middle, math.tan(camera.field_of_view / 2)
    reaches = np.maximum(offsets + ABOVE * radii, BELOW * radii - offsets)[..., :2]
    needed = weights @ (reaches + offsets[..., 2:] * spread * (16 / 9, 1)).max(axis=0)  # the near ones loom larger
    across, up = np.maximum(needed * (1 - near, 1 - 0.2 * near), CLOSEST_VIEW).tolist()
    x, y, z = (middle @ camera.axes()).tolist()
    return replace(camera, target=(x, y, z), half_size=(across, up))
