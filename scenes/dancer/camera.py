"""The dancer's camera: a slowly moving shot for each phrase, which is lower and wider-angled in loud music."""

import math
from dataclasses import dataclass, replace

import numpy as np

from scenes.dancer.dance import Dance
from scenes.dancer.phrases import phrase_at
from viewer.scene.camera import UPRIGHT_ASPECT, Camera

FOLLOW_SIGMA = 0.7  # seconds over which the lead's path is smoothed
TARGET_HEIGHT, HALF_HEIGHT, HALF_WIDTH = 1.05, 1.26, 1.15  # metres, of a picture that holds a dancer with arms raised
UPRIGHT_HALF_WIDTH = 1.0  # metres
UPRIGHT_FIELD_OF_VIEW = math.radians(62)
MIN_LOUD_ENERGY = 0.75


@dataclass(frozen=True)
class _Shot:
    """A camera move. Each pair is a value at the start of the phrase and at its end."""

    yaw: tuple[float, float]
    pitch: tuple[float, float]
    scale: tuple[float, float]  # of the picture; 1 just holds the dancers
    field_of_view: float = 32  # degrees


_STEADY_SHOT = _Shot((0, 0), (0.09, 0.09), (1.12, 1.12))
_QUIET_SHOTS = (
    _Shot((0.1, -0.05), (0.07, 0.05), (1.3, 1.02)),
    _Shot((0.55, 0.32), (0.1, 0.06), (1.04, 1.04)),
    _Shot((-0.12, -0.3), (0.3, 0.16), (1.3, 1.15)),
)
_LOUD_SHOTS = (
    _Shot((-0.25, 0.2), (-0.02, -0.02), (1.08, 1.04), 44),
    _Shot((0.62, 0.22), (0.04, 0.12), (1.04, 1.1), 38),
    _Shot((0, 0), (0.02, 0.08), (1.04, 1.4), 40),
)


def camera_at(dance: Dance, time: float, offsets: np.ndarray, cuts: bool) -> Camera:
    """The camera for dancers at `offsets` (count, 3) from the lead. Without `cuts` it is one steady shot."""
    index = phrase_at(dance.phrases, time)
    phrase = dance.phrases[index]
    shots = _LOUD_SHOTS if phrase.energies.mean() > MIN_LOUD_ENERGY else _QUIET_SHOTS
    shot = shots[index % 3] if cuts else _STEADY_SHOT
    fraction = float(np.clip((time - phrase.times[0]) / (phrase.times[-1] - phrase.times[0]), 0, 1))
    yaw, pitch, scale = (start + (end - start) * fraction for start, end in (shot.yaw, shot.pitch, shot.scale))
    yaw *= (-1) ** (index // 3)
    if len(offsets) > 1:  # a formation only reads from near the front, and is wide enough already
        yaw, pitch, scale = yaw / 2.5, pitch / 2 + 0.03, 1 + (scale - 1) / 2

    right, back = np.array([math.cos(yaw), 0, -math.sin(yaw)]), np.array([math.sin(yaw), 0, math.cos(yaw)])
    across, depth, field_of_view = offsets @ right, offsets @ back, math.radians(shot.field_of_view)
    pitch += min(0.022 * float(np.ptp(depth)), 0.2)  # to see over those in front
    middle = (across.min() + across.max()) / 2
    x, _, z = smoothed_lead_position(dance, time) + right * middle + back * depth.max()
    # Dancers further from the camera need less of the picture's width.
    half_width = float((np.abs(across - middle) - math.tan(field_of_view / 2) * (depth.max() - depth)).max())
    half_size = ((HALF_WIDTH + half_width) * scale, (HALF_HEIGHT + 0.06 * float(np.ptp(depth))) * scale)
    height = TARGET_HEIGHT + 0.25 * (scale - 1) + 0.18 * half_width
    return Camera((x, height, z), half_size, yaw, pitch, field_of_view)


def upright_camera(camera: Camera, positions: np.ndarray) -> Camera:
    """The same shot for a picture that is taller than it is wide, of dancers at `positions` (count, 3) in the world.

    One dancer is taken closer. A formation is seen from above through a wide lens, so that its rows fill the height.
    """
    if len(positions) == 1:
        scale = camera.half_size[0] / HALF_WIDTH
        return replace(camera, half_size=(UPRIGHT_HALF_WIDTH * math.sqrt(scale), camera.half_size[1]))
    x, _, z = ((positions.min(axis=0) + positions.max(axis=0)) / 2).tolist()
    width, _, depth = np.ptp(positions, axis=0).tolist()
    target, pitch = (x, TARGET_HEIGHT + 0.15 * width, z), min(camera.pitch + 0.09 * depth, 0.5)
    camera = Camera(target, yaw=camera.yaw, pitch=pitch, field_of_view=UPRIGHT_FIELD_OF_VIEW)
    corners = np.array([(side * 0.8, height, 0) for side in (-1, 1) for height in (0, 1.6)])
    return camera.fit_to_points((positions[:, None] + corners).reshape(-1, 3), UPRIGHT_ASPECT)


def smoothed_lead_position(dance: Dance, time: float) -> np.ndarray:
    """The lead's position (3,) on the floor, blurred over past and future, so that it sets off before the dancer."""
    motion = dance.motion
    now, sigma = time * motion.fps, FOLLOW_SIGMA * motion.fps
    frames = np.arange(round(now - 4 * sigma), round(now + 4 * sigma))
    weights = np.exp(-0.5 * ((frames - now) / sigma) ** 2)
    return weights @ motion.hips[np.clip(frames, 0, len(motion) - 1)] / weights.sum() * (1, 0, 1)
