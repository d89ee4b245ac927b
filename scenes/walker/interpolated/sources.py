"""The two paths that are being blended, as ghosts that walk either side of the walker."""

from functools import lru_cache

import numpy as np

from scenes.walker.field import LANE
from scenes.walker.interpolated.cards import PATHS
from scenes.walker.interpolated.mixes import Mix
from scenes.walker.method import Moment, Stride
from scenes.walker.run import timed_track
from viewer.kit.diagrams import Drawing, fade
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground
from viewer.motion.clip import WorldPose
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.root_motion import transform_root

LANES = np.array([-0.5, 0.5]) * LANE  # from the walker, across the picture, so that no figure hides another
STEPS_SHOWN = 4
FADE = 0.5  # seconds, after a start and before a stop


def draw(drawing: Drawing, moment: Moment, ahead: tuple[Mix, ...]) -> None:
    """`ahead` starts with the step that is under way."""
    stride, step = moment.stride, moment.stride.step
    if not isinstance(step, Mix):
        return
    into, left = moment.time - stride.start.time, stride.end.time - moment.time
    opacity = float(
        smoothstep(min(into if stride.start.hub == STAND else FADE, left if step.target == STAND else FADE) / FADE)
    )
    poses, done = _poses(stride), into / step.duration
    drawing.ghosts(_pose_at(poses, done), [fade(ink, opacity) for ink in PATHS])

    spots, tracks = moment.spot + LANES, _tracks(ahead[:STEPS_SHOWN])
    shown = np.linspace(done * (step.frames.shape[1] - 1), tracks.shape[1] - 1, 24)
    own = np.array([np.interp(shown, np.arange(len(track)), track) for track in tracks])
    inks = np.array([[fade(ink, opacity)] for ink in PATHS])
    drawing.line(spots[:, None] + (own - own[:, :1]) * np.exp(1j * stride.start.heading), inks, 0.04)
    if opacity > 0.5 and len(step.edges) > 1:
        for weight, place, ink in zip(step.weights, from_ground(spots, 1.8), PATHS, strict=True):
            drawing.label(f"{weight:.0%}", place, ink, 18)


@lru_cache(2)
def _poses(stride: Stride) -> WorldPose:
    """(samples, 2, bones) of both paths, evenly through the stride, each in its lane."""
    step, (_, spots, headings) = stride.step, timed_track(stride)
    assert isinstance(step, Mix)
    places = np.linspace(0, len(spots) - 1, 2 * len(spots) - 1)
    first, second, spots, headings = (
        np.interp(places, np.arange(len(spots)), it) for it in (*step.frames[[0, -1]], spots, headings)
    )
    clip = step.graph.poses.at(np.column_stack([first, second]).ravel() / FPS)
    pose = transform_root(clip, headings.repeat(2), (spots[:, None] + LANES).ravel()).world_pose()
    return WorldPose(*(it.reshape(len(places), 2, *it.shape[1:]) for it in (pose.rotations, pose.positions)))


def _pose_at(poses: WorldPose, done: float) -> WorldPose:
    """The samples are so close that only the positions need to be interpolated."""
    place = min(max(done, 0), 1 - 1e-9) * (len(poses.positions) - 1)
    before, after = poses.positions[int(place) : int(place) + 2]
    return WorldPose(poses.rotations[round(place)], before + (after - before) * (place % 1))


@lru_cache(2)
def _tracks(steps: tuple[Mix, ...]) -> np.ndarray:
    """(2, frames): where each path would lead by itself, as seen from the start."""
    parts, ends, ways = [], np.zeros((2, 1), complex), np.ones((2, 1), complex)
    for step in steps:
        roots = step.graph.root_motion[step.frames[[0, -1]].round().astype(int)]
        parts.append(ends + ways * (roots[..., 0] + 1j * roots[..., 1]))
        ends, ways = parts[-1][:, -1:], ways * np.exp(1j * roots[:, -1:, 2])
    return np.hstack(parts)
