"""Changes a clip so that it starts and ends in given poses, at their velocities, with planted feet left planted."""

import numpy as np

from viewer.graph.distance import REACH
from viewer.graph.feet import Feet, standing_on
from viewer.graph.placing import raised, root_path, rooted, spots, turned_and_shifted
from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.retarget import humanoid_clip
from viewer.motion.signals import eased, runs

BODY_SETTLING, FOOT_SETTLING = 9, 5  # frames in which a difference of velocity dies away
LEAST_STEP = 0.012  # metres
_ENDS = [0, 1, -2, -1]


def blended(clip: Clip, source: Clip, target: Clip, in_place: bool = False, kept: float | None = None) -> Clip:
    """`source` and `target` are hubs' clips. The result starts at the origin.

    With `in_place` both hubs lie at the clip's first root. At the share `kept` of it, the body is left as it is.
    """
    clip = rooted(clip, 0)
    feet = Feet.of(clip)
    strides = feet.strides(clip.fps)
    before, after = source.frames(slice(REACH, REACH + 2)), target.frames(slice(REACH - 1, REACH + 1))
    if not in_place:
        before, after = _laid_on(before, 0, clip, feet, strides), _laid_on(after, -1, clip, feet, strides)
    ends = humanoid_clip(
        clip.fps,
        np.concatenate([before.rotations, after.rotations]),
        np.concatenate([before.translations[:, 0], after.translations[:, 0]]),
    )

    along = np.linspace(0, 1, len(clip))
    fades = np.stack([1 - eased(along / (kept or 1)), eased((along - (kept or 0)) / (1 - (kept or 0)))], axis=1)
    body = _with_ends(clip, ends, _weights(fades, BODY_SETTLING))
    wanted, balls, rotations = Feet.of(ends), feet.balls.copy(), feet.rotations.copy()
    for side in (0, 1):
        weights = _weights(_foot_fades(strides[:, side]), FOOT_SETTLING)
        balls[:, side] += weights @ (wanted.balls - feet.balls[_ENDS])[:, side]
        rotations[:, side] = _turned_to(rotations[:, side], wanted.rotations[:, side], weights)
    balls[..., 1] = np.maximum(balls[..., 1], min(feet.balls[..., 1].min(), wanted.balls[..., 1].min()))

    # Bending the legs moved the ends by a little.
    last_touch = 1 - eased(np.stack([along, 1 - along], axis=1) * (len(clip) - 1) / 4)
    return rooted(_with_ends(standing_on(body, Feet(balls, rotations)), ends, _weights(last_touch, 3)), 0)


def warped(clip: Clip, angle: float, stretch: float = 1.0) -> Clip:
    """With its path bent a further `angle` to the left, and `stretch` times as long.

    Each footprint moves with the part of the path that passes over it, so a foot changes only while it is in the air.
    """
    feet, path, frames = Feet.of(clip), root_path(clip)[0], np.arange(len(clip))
    strides = feet.strides(clip.fps)
    travel = np.cumsum(np.pad(strides, [(1, 0), (0, 0)]), axis=0)
    progress = travel.sum(axis=1) / max(travel[-1].sum(), LEAST_STEP)
    turns = angle * eased((progress + frames / frames[-1]) / 2)
    new_path = path[0] + stretch * np.r_[0, np.cumsum(np.diff(path) * np.exp(0.5j * (turns[1:] + turns[:-1])))]
    balls, rotations = feet.balls.copy(), feet.rotations.copy()
    for side in (0, 1):
        stances = [
            (a + b) // 2 for a, b in runs(strides[:, side] < LEAST_STEP / 4).tolist() if 0 < a < b - 2 < frames[-3]
        ]
        anchors = [0, *stances, frames[-1]]
        at = np.interp(travel[:, side], travel[anchors, side] + 1e-9 * np.arange(len(anchors)), anchors)
        old, new, turn = (np.interp(at, frames, values) for values in (path, new_path, turns))
        balls[:, side] = raised(new + (spots(balls[:, side]) - old) * np.exp(1j * turn), balls[:, side, 1])
        rotations[:, side] = quat.multiply(quat.about_axis(quat.Y, turn[:, None]), rotations[:, side])
    return standing_on(turned_and_shifted(clip, turns, new_path - path * np.exp(1j * turns)), Feet(balls, rotations))


def _laid_on(hub: Clip, end: int, clip: Clip, feet: Feet, strides: np.ndarray) -> Clip:
    """Puts a hub's frames at one `end` of the clip, facing its way, and leans on the foot that is planted there."""
    spot, heading = (values[end] for values in root_path(clip))
    hub = turned_and_shifted(hub, heading, spot)
    weights = 1 / (0.01 + strides[end]) / (0.02 + strides.sum(axis=0))
    gaps = spots(feet.balls[end] - Feet.of(hub).balls[end])
    return turned_and_shifted(hub, 0.0, weights @ gaps / weights.sum())


def _foot_fades(strides: np.ndarray) -> np.ndarray:
    """(frames, 2): the start's offset goes during the foot's first step, and the end's comes during its last."""
    steps = [(first, after) for first, after in runs(strides > 0) if strides[first:after].sum() > LEAST_STEP]
    travel = np.cumsum(np.r_[0, strides]) if steps else np.arange(len(strides) + 1.0)
    going, coming = (
        eased((travel - travel[first]) / (travel[after] - travel[first]))
        for first, after in ((steps[0], steps[-1]) if steps else [(0, len(strides))] * 2)
    )
    return np.stack([1 - going, coming], axis=1)


def _weights(fades: np.ndarray, settling: int) -> np.ndarray:
    """(frames, 4) shares of the offsets at the first two frames and the last two. Each is whole at its own frame."""
    frames = np.arange(len(fades))
    kick = frames * np.maximum(1 - frames / min(settling, len(fades) - 2), 0) ** 2
    curves = np.stack([fades[:, 0], kick, kick[::-1], fades[:, 1]], axis=1)
    return curves @ np.linalg.inv(curves[_ENDS])


def _with_ends(clip: Clip, ends: Clip, weights: np.ndarray) -> Clip:
    hips = clip.translations[:, 0] + weights @ (ends.translations - clip.translations[_ENDS])[:, 0]
    return humanoid_clip(clip.fps, _turned_to(clip.rotations, ends.rotations, weights), hips)


def _turned_to(rotations: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> np.ndarray:
    offsets = quat.multiply(quat.inverse(rotations[_ENDS]), ends)
    parts = np.tensordot(weights, offsets[..., :3] * np.copysign(1, offsets[..., 3:]), 1)
    real = np.sqrt(np.maximum(1 - quat.dot(parts, parts), 0))
    return quat.normalise(quat.multiply(rotations, np.concatenate([parts, real[..., None]], axis=-1)))
