"""Locks the humanoid's feet: each is either planted or in a step, and never slides or sinks."""

import numpy as np
import scipy

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip, to_local
from viewer.motion.humanoid import BALL_HEIGHT, HUMANOID, SHIN, THIGH
from viewer.motion.legs import FEET, SHINS, THIGHS, TOES, ankles_over, hip_joints, reach_with_legs
from viewer.motion.signals import cushioned, eased, runs, smoothed, speeds

DOWN_HEIGHT = 0.03  # metres from the floor to the ball of a foot that may be planted
STILL_SPEED = 0.35  # metres a second, under which such a foot is planted even if the other one is too
STRETCH = 0.13  # metres that a planted foot may be from its place before it takes a step there
STEP_SECONDS = 0.22
STEP_HEIGHT = 0.05  # metres
SLACK = 0.004  # metres by which a leg stays short of straight, where a knee would snap
_SOLE = np.array([[0, -BALL_HEIGHT, 0], [0, -BALL_HEIGHT, -0.175]])  # under the ball and the heel, from the ball
_GROUND = [0, 2]


def planted(balls: np.ndarray, fps: float) -> np.ndarray:
    """Paths (frames, 2, 3) of the balls of the feet that keep near `balls`, and stand still whenever they are down."""
    heights, moving = balls[..., 1] - BALL_HEIGHT, smoothed(speeds(balls[..., _GROUND], fps), fps / 60)
    is_low = heights < DOWN_HEIGHT
    strain = smoothed(moving + 25 * np.maximum(heights, 0), fps / 30)
    bears_weight = strain == strain.min(axis=1, keepdims=True)
    down = (is_low & (moving < STILL_SPEED)) | (bears_weight & (heights < 1.6 * DOWN_HEIGHT))
    brief = np.ones((max(round(fps / 15), 1), 1), bool)
    down = scipy.ndimage.binary_opening(down | scipy.ndimage.binary_closing(down, brief), brief)
    result = np.empty_like(balls)
    for side in (0, 1):
        stands = _stands(balls[:, side, _GROUND], down[:, side], down[:, 1 - side], round(STEP_SECONDS * fps))
        result[:, side] = _through(balls[:, side], stands, fps)
    return smoothed(result, fps / 70)


def with_feet_at(clip: Clip, balls: np.ndarray) -> Clip:
    """Bends the legs to bring the balls of the feet to `balls`. The hips sink if they must."""
    world, hips = clip.world_pose().rotations, clip.translations[:, 0].copy()
    balls = balls.copy()
    soles = quat.rotate(world[:, FEET, None], _SOLE)[..., 1].min(axis=-1)
    balls[..., 1] = np.maximum(balls[..., 1], np.maximum(-soles - 0.008, BALL_HEIGHT))
    tips = quat.rotate(world[:, TOES], quat.Z)
    lowest = np.clip((BALL_HEIGHT - balls[..., 1]) / HUMANOID.tip_offset(TOES[0])[2], -1, 0)
    raised = np.stack([tips[..., 0], np.maximum(tips[..., 1], lowest), tips[..., 2]], axis=-1)
    raised += 0.3 * (raised - tips)[..., 1:2] * quat.rotate(world[:, TOES], quat.Y) * (1, 0, 1)
    world[:, TOES] = quat.multiply(quat.between(tips, raised), world[:, TOES])

    ankles = ankles_over(world, balls)
    gaps = hip_joints(world, hips) - ankles
    tallest = np.sqrt(np.maximum((THIGH + SHIN - SLACK) ** 2 - np.square(gaps[..., _GROUND]).sum(axis=-1), 0))
    is_loaded = 1 - eased((balls[..., 1] - 0.08) / 0.12)
    hips[:, 1] -= cushioned(np.clip((gaps[..., 1] - tallest) * is_loaded, 0, 0.2).max(axis=1), clip.fps / 20)
    gaps = hip_joints(world, hips) - ankles
    excess = np.logaddexp(0, (quat.length(gaps) - THIGH - SHIN + SLACK) / SLACK) * SLACK
    reach_with_legs(world, hips, ankles + quat.normalise(gaps) * excess[..., None])

    rotations, translations = clip.rotations.copy(), clip.translations.copy()
    legs = [*THIGHS, *SHINS, *FEET, *TOES]
    rotations[:, legs], translations[:, 0] = to_local(HUMANOID, world)[:, legs], hips
    return Clip(HUMANOID, clip.fps, rotations, translations)


def _stands(path: np.ndarray, down: np.ndarray, other_down: np.ndarray, step: int) -> list[tuple[int, int]]:
    """The spans in which one foot stays put. Where its `path` drifts too far, a step is cut out of `down`."""
    stands = []
    for start, end in runs(down).tolist():
        while start < end:
            far = np.flatnonzero(quat.length(path[start:end] - path[start]) > STRETCH)
            if not len(far) or start + far[0] + step // 2 >= end:
                stands.append((start, end))
                break
            leaves = np.arange(max(start + 3, start + far[0] - step), start + far[0] + 4)
            supports = np.array([other_down[leave : leave + step].mean() if leave < end else -1 for leave in leaves])
            leave = int(leaves[(supports - 0.01 * np.abs(leaves - start - far[0] + step / 2)).argmax()])
            if not other_down[leave : leave + step].any() and quat.length(path[end - 1] - path[start]) < 3 * STRETCH:
                stands.append((start, end))  # it is all that the body stands on
                break
            stands.append((start, leave))
            start = leave + step
            down[leave:start] = False
    return stands


def _through(path: np.ndarray, stands: list[tuple[int, int]], fps: float) -> np.ndarray:
    """`path` (frames, 3), held at one place in each stand, and lifted clear of the floor between them."""
    result = path.copy()
    for start, end in stands:
        result[start:end] = path[start:end].mean(axis=0)
        result[start:end, 1] = BALL_HEIGHT
    edges = [0, *np.ravel(stands).tolist(), len(path)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if start < end:
            before, after = max(start - 1, 0), min(end, len(path) - 1)
            along = np.linspace(0, 1, end - start + 2)[1:-1, None]
            here, there, weight = result[before], result[after], eased(along)
            followed = path[start:end] + (here - path[before]) * (1 - weight) + (there - path[after]) * weight
            own_way = eased((end - start) / fps / STEP_SECONDS - 0.7)  # a short step goes straight there
            step = followed * own_way + (here + (there - here) * weight) * (1 - own_way)
            height = min(STEP_HEIGHT, 0.4 * float(quat.length(there - here)), 0.3 * (end - start) / fps)
            arch = np.sin(np.pi * along[:, 0]) ** 0.6  # steep at the ends, so the foot is up before it travels
            step[:, 1] = np.maximum(step[:, 1], BALL_HEIGHT + height * arch)
            result[start:end] = step
    return result
