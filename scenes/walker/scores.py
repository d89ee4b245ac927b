"""Measures how well a method follows its commands: response time, path error and foot slide."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.walker.commands import PathCommand, StickCommand
from scenes.walker.method import Decision, world_clip
from viewer.math.ground import wrap_angle
from viewer.motion.contacts import planted_intervals
from viewer.motion.ik import world_ball_positions

MIN_TIMED_TURN = np.radians(40)  # from the walker's heading to the stick's, for the response to be timed
ALIGNED_ANGLE = np.radians(20)  # from the stick's heading, within which the walker has responded
CONTACT_HEIGHT, CONTACT_SPEED = 0.02, 0.15  # of the ball of a foot: metres over its height at rest, and metres a second


@dataclass(frozen=True)
class WalkerScores:
    """The three measures. Each is NaN if no command was given that it could judge."""

    response: float  # mean seconds from a sharp push of the stick until the walker faces that way
    path_error: float  # mean metres from a drawn path, while walking along it
    slide: float  # the fraction of frames in which a foot is down and neither is still


def measure_scores(decisions: Sequence[Decision]) -> WalkerScores:
    """The scores of consecutive decisions."""
    errors, slides = (np.concatenate([[], *map(measure, decisions)]) for measure in (_path_errors, _sliding_frames))
    samples = (_response_times(decisions), errors, slides)
    return WalkerScores(*(float(np.mean(values)) if len(values) else np.nan for values in samples))


def _path_errors(decision: Decision) -> np.ndarray:
    """The metres from the drawn path in each frame of a step; empty if the step is not on one."""
    desired, route = decision.desired, decision.desired.route
    if not (isinstance(desired.command, PathCommand) and desired.velocity and desired.arc_length >= route.lead_in):
        return np.zeros(0)
    if "path errors" not in decision.cache:
        track = decision.root.ground_positions[1:]
        decision.cache["path errors"] = np.abs(track - route.at(route.project(track, desired.arc_length)))
    return decision.cache["path errors"]


def _sliding_frames(decision: Decision) -> np.ndarray:
    if "slides" not in decision.cache:
        clip = world_clip(decision)
        balls = world_ball_positions(clip.rotations, clip.translations[:, 0])
        is_low = planted_intervals(balls, clip.fps, CONTACT_HEIGHT, np.inf)
        is_planted = planted_intervals(balls, clip.fps, CONTACT_HEIGHT, CONTACT_SPEED)
        decision.cache["slides"] = is_low.any(axis=1) & ~is_planted.any(axis=1)
    return decision.cache["slides"]


def _response_times(decisions: Sequence[Decision]) -> list[float]:
    """The response to each sharp push. One that the stick leaves before the walker has turned does not count."""
    responses, pending = [], None
    for decision in decisions:
        command, start, (times, _, yaws) = decision.desired.command, decision.start, decision.root
        if not (isinstance(command, StickCommand) and command.velocity):
            pending = None
            continue
        if pending is None or abs(np.angle(command.velocity / pending.velocity)) > MIN_TIMED_TURN:
            turn = np.angle(start.to_local(start.ground_position + command.velocity))
            pending = command if decision.desired.is_new and abs(turn) > MIN_TIMED_TURN else None
        if pending and len(aligned := times[np.abs(wrap_angle(yaws - np.angle(pending.velocity))) < ALIGNED_ANGLE]):
            responses.append(aligned[0] - pending.time)
            pending = None
    return responses
