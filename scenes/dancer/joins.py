"""Joins one segment to the next, from any stance and facing to any other, within the last count of the first.

The pose on that count and the whole of the next segment stay as they are, so no hit is blurred. The body cross-fades as
late as it comfortably can. Each foot goes across in one step, timed by a search over both feet together.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.math.ground import to_ground
from viewer.motion.blending import fade_rotations
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, HUMANOID, TOES, body_positions, humanoid_clip
from viewer.motion.ik import FootPoses, solve_leg_ik

APPROACH = 0.15  # seconds of the next take before its segment that are used, for the speed and the line of its attack
MIN_FADE, FADE_PER_ROOT_METRE = 0.12, 0.42  # seconds, and more by the root of the distance that any joint must make up
COMPARED_FRAMES = 6  # that distance is measured at the end and this much earlier, so that velocities count too
FADE_POWER = 1.3  # so that it leaves slowly and arrives sharply, as a dancer does
STEP_DIVISIONS = 6  # of the count, on which a step may start and end
MIN_STEP_DURATION = 0.13  # seconds
MIN_STEP_LENGTH = 0.015  # metres; a foot that is nearer its next place eases there without lifting
STEP_HEIGHT = 0.06  # metres, of a long step
AIRBORNE_HEIGHT = 0.02  # metres, from which a foot bears no weight
MIN_ANKLE_HEIGHT = 0.05  # metres, with the heel on the floor
FOOT_CLEARANCE = 0.13  # metres between the balls of the feet as they pass
MAX_HIP_TWIST = np.radians(50)  # a greater turn is made by pivoting, and not left for a foot's own step

# Costs of the two steps, as means over the count, beside the feet's squared accelerations in metres and seconds:
FLIGHT_COST = 1200.0  # for both feet off the floor
LAG_COST = 4000.0  # for each squared metre that a foot is ahead of the body, or behind it
CLASH_COST = 3000.0  # for both feet in one place


def join(outgoing: Clip, incoming: Clip) -> Clip:
    """`outgoing`, changed so that it still starts as it did, but ends in the pose and at the velocity of `incoming`.

    Both end on the same frame, which is the first of the next segment. `incoming` lasts for `APPROACH` or longer.
    """
    fps, duration = outgoing.fps, (len(outgoing) - 1) / outgoing.fps
    remaining = np.linspace(duration, 0, len(outgoing))
    # Each take's last moments are drawn out over the count, since what leads up to them may be any other pose.
    own, target = (
        clip.resampled((len(clip) - 1) / fps - APPROACH * np.tanh(remaining / APPROACH), fps)
        for clip in (outgoing, incoming)
    )
    compared = slice(-1, -COMPARED_FRAMES - 2, -COMPARED_FRAMES)
    distance = quat.length(body_positions(target.frames(compared)) - body_positions(own.frames(compared))).max()
    fade_duration = min(MIN_FADE + FADE_PER_ROOT_METRE * np.sqrt(distance), duration)
    fade = smoothstep(np.maximum(1 - remaining / fade_duration, 0) ** FADE_POWER)

    # The hips take an offset instead of fading, which keeps the height of a bounce or a jump.
    hips = outgoing.translations[:, 0] + (target.translations - own.translations)[:, 0] * fade[:, None]
    rotations = fade_rotations(outgoing.rotations, target.rotations, fade)
    feet, hop = _step_across(FootPoses.of(outgoing), FootPoses.of(target), fade, fps)
    body = humanoid_clip(fps, rotations, hips + np.outer(hop, quat.Y))
    return keep_ends(body, solve_leg_ik(body, feet))


def keep_ends(clip: Clip, changed: Clip, frames: int = 4) -> Clip:
    """The `changed` version of a clip, faded in and out over some `frames` so that its ends are those of `clip`."""
    indices = np.arange(len(clip))
    weights = smoothstep(np.minimum(indices, indices[::-1]) / frames)[:, None]
    hips = clip.translations[:, 0] + (changed.translations - clip.translations)[:, 0] * weights
    return humanoid_clip(clip.fps, quat.slerp(clip.rotations, changed.rotations, weights), hips)


@dataclass(frozen=True, eq=False)
class _Steps:
    """Each way for each foot to go across. The arrays are (steps, frames, feet, ...)."""

    fades: np.ndarray  # the weight of the new path
    lifts: np.ndarray  # metres that the step adds to the foot's height
    ball_positions: np.ndarray

    @classmethod
    def between(cls, old: np.ndarray, new: np.ndarray, fps: float) -> "_Steps":
        """The steps from the `old` paths (frames, feet, 3) of the balls of the feet to the `new` ones."""
        spans = np.array(list(combinations(np.linspace(0, 1, STEP_DIVISIONS + 1), 2)))
        lift_offs, landings = spans[np.diff(spans)[:, 0] >= min(MIN_STEP_DURATION * fps / len(old), 1)].T[..., None]
        phases = np.clip((np.linspace(0, 1, len(old)) - lift_offs) / (landings - lift_offs), 0, 1)[..., None]
        fades = np.broadcast_to(smoothstep(phases), (len(phases), *old.shape[:2]))
        positions = old + (new - old) * fades[..., None]

        lengths = (np.abs(to_ground(new - old))[1:] * np.diff(fades, axis=1)).sum(axis=1, keepdims=True)
        heights = np.clip(0.6 * (lengths - MIN_STEP_LENGTH), 0, STEP_HEIGHT)
        lowness = 1 - smoothstep((positions[..., 1] - BALL_HEIGHT) / (2.5 * STEP_HEIGHT))
        lifts = heights * np.sin(np.pi * phases) * lowness
        return cls(fades, lifts, positions + lifts[..., None] * quat.Y)


def _step_across(old: FootPoses, new: FootPoses, body_fade: np.ndarray, fps: float) -> tuple[FootPoses, np.ndarray]:
    """Feet that start as `old` and end as `new`, and the metres (frames,) that the body rises if they hop there."""
    steps = _Steps.between(old.ball_positions, new.ball_positions, fps)
    gaps = np.abs(to_ground(new.ball_positions - old.ball_positions))
    left, right = _cheapest_steps(steps, np.abs(steps.fades - body_fade[:, None]) * gaps, fps)
    fades, lifts, positions = (
        np.stack([values[left, :, 0], values[right, :, 1]], axis=1)
        for values in (steps.fades, steps.lifts, steps.ball_positions)
    )
    turns = 2 * np.arccos(np.minimum(np.abs(quat.dot(old.rotations[-1, :, 0], new.rotations[-1, :, 0])), 1))
    pivoting = np.maximum(smoothstep(2 * turns / MAX_HIP_TWIST - 1), lifts.max(axis=0) == 0)
    fades = fades + (body_fade[:, None] - fades) * pivoting
    rotations = [fade_rotations(old.rotations[:, side], new.rotations[:, side], fades[:, side]) for side in (0, 1)]
    foot_rotations = np.stack(rotations, axis=1)
    ankle_offsets = -quat.rotate(foot_rotations[:, :, 0], HUMANOID.offsets[TOES])[..., 1]
    positions[..., 1] = np.maximum(positions[..., 1], MIN_ANKLE_HEIGHT - ankle_offsets)  # for toes that point up
    hop = 2 * lifts.prod(axis=1) / (lifts.sum(axis=1) + 1e-6)  # a smooth minimum
    return FootPoses(positions, foot_rotations), hop


def _cheapest_steps(steps: _Steps, lags: np.ndarray, fps: float) -> tuple[int, int]:
    """The indices of the left foot's step and the right's. `lags` are the metres between each foot and the body."""
    positions = steps.ball_positions
    efforts = np.square(np.diff(positions, 2, axis=1) * fps**2).sum(axis=-1).mean(axis=1)
    own_costs = efforts + LAG_COST * np.square(lags).mean(axis=1)  # (steps, feet)

    # From here on, arrays are (left steps, right steps, frames).
    airborne = smoothstep((positions[..., 1] - BALL_HEIGHT) / AIRBORNE_HEIGHT)
    flights = airborne[:, None, :, 0] * airborne[None, :, :, 1]
    clashes = np.maximum(1 - quat.length(positions[:, None, :, 0] - positions[None, :, :, 1]) / FOOT_CLEARANCE, 0)
    costs = own_costs[:, None, 0] + own_costs[None, :, 1] + (FLIGHT_COST * flights + CLASH_COST * clashes).mean(axis=-1)
    return divmod(int(costs.argmin()), len(costs))
