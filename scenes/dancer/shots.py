"""Films the dance: a slowly moving shot for each phrase, bolder where the music is."""

import math
from dataclasses import dataclass, replace

import numpy as np

from scenes.dancer.dance import Dance, phrase_at
from viewer.scene.camera import UPRIGHT_ASPECT, Camera

FOLLOW_EASE = 0.7  # seconds
EYE_LINE, HALF_HEIGHT, HALF_WIDTH = 1.05, 1.26, 1.15  # metres that hold one dancer with arms raised
UPRIGHT_HALF_WIDTH, UPRIGHT_LENS = 1.0, math.radians(62)


@dataclass(frozen=True)
class _Shot:
    """Each pair is its value at the start of the phrase and at the end."""

    yaw: tuple[float, float]
    pitch: tuple[float, float]
    room: tuple[float, float]  # 1 just holds the dancers
    lens: float = 32  # degrees


_STEADY = _Shot((0, 0), (0.09, 0.09), (1.12, 1.12))
_CALM = (
    _Shot((0.1, -0.05), (0.07, 0.05), (1.3, 1.02)),
    _Shot((0.55, 0.32), (0.1, 0.06), (1.04, 1.04)),
    _Shot((-0.12, -0.3), (0.3, 0.16), (1.3, 1.15)),
)
_BOLD = (
    _Shot((-0.25, 0.2), (-0.02, -0.02), (1.08, 1.04), 44),
    _Shot((0.62, 0.22), (0.04, 0.12), (1.04, 1.1), 38),
    _Shot((0, 0), (0.02, 0.08), (1.04, 1.4), 40),
)


def camera_at(dance: Dance, time: float, places: np.ndarray, cuts: bool) -> Camera:
    """For dancers at `places` (count, 3) from the lead."""
    index = phrase_at(dance.phrases, time)
    phrase = dance.phrases[index]
    shot = (_BOLD if phrase.energies.mean() > 0.75 else _CALM)[index % 3] if cuts else _STEADY
    along = float(np.clip((time - phrase.times[0]) / (phrase.times[-1] - phrase.times[0]), 0, 1))
    yaw, pitch, room = (start + (end - start) * along for start, end in (shot.yaw, shot.pitch, shot.room))
    yaw *= (-1) ** (index // 3)
    if len(places) > 1:  # a formation only reads from near the front, and is wide enough already
        yaw, pitch, room = yaw / 2.5, pitch / 2 + 0.03, 1 + (room - 1) / 2

    right, back = np.array([math.cos(yaw), 0, -math.sin(yaw)]), np.array([math.sin(yaw), 0, math.cos(yaw)])
    across, depth = places @ right, places @ back
    pitch += min(0.022 * float(np.ptp(depth)), 0.2)  # to see over those in front
    centre = followed(dance, time) + right * (across.min() + across.max()) / 2 + back * depth.max()
    spread = math.tan(math.radians(shot.lens) / 2)  # those further back need less of the picture
    half_width = (np.abs(across - (across.min() + across.max()) / 2) - 1.0 * spread * (depth.max() - depth)).max()
    half_size = (float(HALF_WIDTH + half_width) * room, (HALF_HEIGHT + 0.06 * float(np.ptp(depth))) * room)
    height = EYE_LINE + 0.25 * (room - 1) + 0.18 * float(half_width)
    return Camera((centre[0], height, centre[2]), half_size, yaw, pitch, math.radians(shot.lens))


def upright(shot: Camera, places: np.ndarray) -> Camera:
    """The same shot for a phone, of dancers at `places` (count, 3) in the world.

    One dancer is taken closer. A troupe is seen from above through a wide lens, so that its rows fill the height.
    """
    if len(places) == 1:
        room = shot.half_size[0] / HALF_WIDTH
        return replace(shot, half_size=(UPRIGHT_HALF_WIDTH * math.sqrt(room), shot.half_size[1]))
    x, _, z = ((places.min(axis=0) + places.max(axis=0)) / 2).tolist()
    pitch = min(shot.pitch + 0.09 * float(np.ptp(places[:, 2])), 0.5)
    camera = Camera(
        (x, EYE_LINE + 0.15 * float(np.ptp(places[:, 0])), z), yaw=shot.yaw, pitch=pitch, field_of_view=UPRIGHT_LENS
    )
    reaches = np.array([(side * 0.8, height, 0) for side in (-1, 1) for height in (0, 1.6)])
    return camera.fit_to_points((places[:, None] + reaches).reshape(-1, 3), UPRIGHT_ASPECT)


def followed(dance: Dance, time: float) -> np.ndarray:
    """The point of the floor that the lead is about. It looks ahead, so it sets off before the dancer does."""
    motion, now = dance.motion, time * dance.motion.fps
    reach = FOLLOW_EASE * motion.fps
    frames = np.arange(round(now - 4 * reach), round(now + 4 * reach))
    weights = np.exp(-0.5 * ((frames - now) / reach) ** 2)
    return weights @ motion.hips[np.clip(frames, 0, len(motion) - 1)] / weights.sum() * (1, 0, 1)
