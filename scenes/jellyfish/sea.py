"""Everything in the picture but the jellyfish: the water, its motes, the bubbles, and the camera."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scenes.jellyfish.swimming import Swimmer
from scenes.jellyfish.water import MIDDLE
from viewer.motion.signals import eased
from viewer.playback.replay import Moment
from viewer.scene.camera import Camera
from viewer.scene.frame import Sheets

MOTES = 420
WHOLE_VIEW = (6.4, 4.1)  # metres across and up from the middle of the picture
GLIDE = np.linspace(-5, 5, 21)  # seconds over which the camera averages where the school is
FADING = (0.3, 2.0)  # seconds of lag over which bubbles that are catching up fade out


def water_sheets(uniforms: Mapping[str, Any]) -> list[Sheets]:
    return [
        Sheets("water", 1, coarse_cells=(96, 20), uniforms=uniforms),
        Sheets("ripples", 1, uniforms=uniforms),
        Sheets("mote", MOTES, uniforms=uniforms),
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


def gliding_camera(school: Sequence[Swimmer], time: float) -> Camera:
    """Sways, and every so often moves in on the first jellyfish."""
    whole = steady_camera()
    near = float(eased(0.5 - 0.75 * math.cos(math.tau * time / 47)))
    lead = np.hanning(len(GLIDE)) @ school[0].sample(time + GLIDE)[:, :3] / np.hanning(len(GLIDE)).sum()
    x, y, z = (whole.target + (lead - (0, 1.0, 0) - whole.target) * near * (0.62, 0.7, 0.7)).tolist()
    size = 1 - 0.3 * near
    yaw, pitch = 0.3 * math.sin(math.tau * time / 71), whole.pitch - 0.06 * math.sin(math.tau * time / 59)
    half_size = (WHOLE_VIEW[0] * size, WHOLE_VIEW[1] * size)
    return Camera((x, y, z), half_size, yaw, pitch, whole.field_of_view, whole.lowest_pitch)
