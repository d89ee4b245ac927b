"""How well a walk obeys: its response time, its path error and its foot slide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.walker.method import Stride
from scenes.walker.orders import Path, Stick
from scenes.walker.run import placed_clip, timed_track
from viewer.motion.contacts import planted_intervals
from viewer.motion.ik import world_ball_positions

SHARP, ALIGNED = np.radians(40), np.radians(20)  # a push of the stick that is timed, and when it counts as obeyed
LOW, STILL = 0.02, 0.15  # metres over the floor, and metres a second, of the ball of a foot


@dataclass(frozen=True)
class Scores:
    """Each is NaN if nothing was asked that it could judge."""

    response: float  # mean seconds from a sharp push of the stick until the walker faces that way
    path_error: float  # mean metres from a drawn path, while walking it
    slide: float  # the share of frames with a foot down and neither still


def scores_of(strides: Sequence[Stride]) -> Scores:
    errors, slides = (np.concatenate([[], *map(judge, strides)]) for judge in (path_errors, _slides))
    return Scores(*(float(np.mean(it)) if len(it) else np.nan for it in (_responses(strides), errors, slides)))


def path_errors(stride: Stride) -> np.ndarray:
    """For each frame."""
    wish = stride.wish
    if not (isinstance(wish.order, Path) and wish.velocity and wish.along >= wish.route.lead_in):
        return np.zeros(0)
    if "path errors" not in stride.notes:
        track = timed_track(stride)[1][1:]
        stride.notes["path errors"] = np.abs(track - wish.route.at(wish.route.nearest(track, wish.along)))
    return stride.notes["path errors"]


def _slides(stride: Stride) -> np.ndarray:
    if "slides" not in stride.notes:
        clip = placed_clip(stride)
        balls = world_ball_positions(clip.rotations, clip.translations[:, 0])
        is_low, is_planted = (planted_intervals(balls, clip.fps, LOW, max_speed) for max_speed in (np.inf, STILL))
        stride.notes["slides"] = is_low.any(axis=1) & ~is_planted.any(axis=1)
    return stride.notes["slides"]


def _responses(strides: Sequence[Stride]) -> list[float]:
    """A push that the stick leaves before it is obeyed does not count."""
    responses, waiting = [], None
    for stride in strides:
        order, (times, _, headings) = stride.wish.order, timed_track(stride)
        if not (isinstance(order, Stick) and order.velocity):
            waiting = None
            continue
        if waiting is None or abs(np.angle(order.velocity / waiting.velocity)) > SHARP:
            is_sharp = (
                stride.wish.is_new and abs(np.angle(stride.start.seen(stride.start.spot + order.velocity))) > SHARP
            )
            waiting = order if is_sharp else None
        if waiting and len(aligned := times[np.abs(np.angle(np.exp(1j * headings) / waiting.velocity)) < ALIGNED]):
            responses.append(aligned[0] - waiting.time)
            waiting = None
    return responses
