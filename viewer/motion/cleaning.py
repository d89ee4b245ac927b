"""Makes raw mocap on the humanoid fit to be cut up and joined: no T-poses, pops, wrong floor or sliding."""

import numpy as np
import scipy

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.footing import planted, with_feet_at
from viewer.motion.humanoid import BALL_HEIGHT, BODY, BONE, SIDES
from viewer.motion.legs import TOES
from viewer.motion.pops import without_pops
from viewer.motion.retarget import humanoid_clip
from viewer.motion.signals import runs, smoothed, smoothed_rotations, speeds

FPS = 60.0
SHORTEST = 1.0  # seconds
CUT_SPEED = 7.0  # metres a second of the average joint, which no body reaches: the take jumps there
JOLT = 70.0  # metres a second, a second; a joint that does more is smoothed harder
_CLEARANCES = {"hips": 0.1, "chest": 0.1, "head": 0.06} | {  # metres from a joint to the floor that it rests on
    side + bone: height for side in SIDES for bone, height in {"Toes": BALL_HEIGHT, "Foot": 0.05, "Hand": 0.03}.items()
}


def cleaned(clip: Clip) -> list[Clip]:
    """Its usable stretches at `FPS`."""
    positions = clip.world_positions()[:, BODY]
    jumps = quat.length(np.diff(positions, axis=0)).mean(axis=1) > max(CUT_SPEED / clip.fps, 0.1)
    pieces = []
    for first, last in runs(~jumps):
        start, end = _between_t_poses(positions[first : last + 1], clip.fps) + first / clip.fps
        if end - start >= SHORTEST:
            pieces.append(_on_the_floor(_without_noise(clip.resampled(np.arange(start, end, 1 / FPS), FPS))))
    return pieces


def _between_t_poses(positions: np.ndarray, fps: float) -> np.ndarray:
    """A start and an end in seconds. Performers stand in a T before and after a take, for calibration."""
    hands, shoulders = (
        positions[:, [BODY.index(BONE[side + bone]) for side in SIDES]] for bone in ("Hand", "UpperArm")
    )
    is_level = (np.abs(hands - shoulders)[..., 1] < 0.16).all(axis=1)
    is_still = smoothed(speeds(positions, fps).mean(axis=1), fps / 10) < 0.12
    spans = runs(is_level & is_still & (quat.length(hands[:, 0] - hands[:, 1]) > 1.3)) / fps
    duration = (len(positions) - 1) / fps
    start = spans[spans[:, 0] < 1, 1].max(initial=-0.5) + 0.5
    return np.array([start, spans[spans[:, 1] > duration - 1, 0].min(initial=duration + 0.5) - 0.5])


def _without_noise(clip: Clip) -> Clip:
    steadied = humanoid_clip(FPS, smoothed_rotations(clip.rotations, 1.2), smoothed(clip.translations[:, 0], 1.2))
    return without_pops(steadied, JOLT)


def _on_the_floor(clip: Clip) -> Clip:
    """The floor is wherever the body usually bottoms out, which may drift through a take."""
    positions = clip.world_positions()
    lowest = (positions[:, [BONE[bone] for bone in _CLEARANCES], 1] - list(_CLEARANCES.values())).min(axis=1)
    floor = (
        smoothed(scipy.ndimage.percentile_filter(lowest, 35, round(1.5 * FPS), mode="reflect"), FPS / 4)[:, None]
        * quat.Y
    )
    levelled = humanoid_clip(FPS, clip.rotations, clip.translations[:, 0] - floor)
    return with_feet_at(levelled, planted(positions[:, TOES] - floor[:, None], FPS))
