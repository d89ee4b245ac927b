"""Stepping: footprints for a body that is moved over the ground, or faded from one motion to another.

A planted foot never moves. It takes up the change in the swings that the motion already has, and in added steps where
those are too few. The results are targets for leg IK, on any skeleton.
"""

import numpy as np
from numpy.typing import ArrayLike

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds, smoothstep, true_runs
from viewer.math.ground import from_ground, to_ground
from viewer.motion.blending import fade_rotations
from viewer.motion.contacts import CONTACT_HEIGHT, MAX_FLOOR_DIFFERENCE, detect_contacts
from viewer.motion.ik import FootPoses

PLANTED_SPEED = 0.3  # metres a second, under which a low foot is planted
MIN_SWING, MIN_STANCE = 0.18, 0.12  # seconds; a shorter swing is too quick to travel in
STEP_DURATION = 0.34  # seconds, of an added step
STEP_HEIGHT = 0.07  # metres, of a long one
MAX_DRIFT = 0.38  # metres that the body may travel over a planted foot
TURN_DRIFT = 0.25  # metres that a radian of turning counts as
MIN_STANCE_WIDTH = 0.16  # metres between the feet as they close in a step to the side


def step_along(feet: FootPoses, turns: np.ndarray, shifts: np.ndarray, fps: float, beats: ArrayLike = ()) -> FootPoses:
    """The feet of a body that is turned about the origin and then shifted, by amounts (frames,) that vary smoothly.

    In the first and last frames the feet are moved exactly as the body is. Added steps land on `beats`, which are
    frames, where they can.
    """
    balls, facings = to_ground(feet.ball_positions), np.exp(1j * turns)[:, None]
    drifts = np.abs(balls[1:] * np.diff(facings, axis=0) + np.diff(shifts)[:, None])
    drifts = drifts + TURN_DRIFT * np.abs(np.diff(turns))[:, None]
    travel = np.cumsum(np.pad(drifts, [(1, 0), (0, 0)]), axis=0)
    planted = _planted(feet, fps)
    _add_steps(planted, travel, fps, np.asarray(beats))

    foot_shifts = shifts[:, None] + np.outer(_widening(balls * facings, shifts, fps), [0.5, -0.5])
    positions, rotations = feet.ball_positions.copy(), feet.rotations.copy()
    for side, floor in enumerate(_floors(feet)):
        moves = np.column_stack([turns, foot_shifts[:, side]])
        moves, lifts = _hold_in_stances(moves, planted[:, side], travel[:, side], fps)
        turn, shift = moves[:, 0].real, moves[:, 1]
        heights = _lifted(positions[:, side, 1], floor, lifts)
        positions[:, side] = from_ground(balls[:, side] * np.exp(1j * turn) + shift, heights)
        rotations[:, side] = quat.multiply(quat.about_axis(quat.Y, turn[:, None]), rotations[:, side])
    return FootPoses(positions, rotations)


def step_between(first: FootPoses, second: FootPoses, span: slice, fps: float) -> FootPoses:
    """Feet that follow `first` until the frames `span`, and `second` after. Within it, each steps across in turn."""
    frames, middle = np.arange(len(first.ball_positions)), (span.start + span.stop) // 2
    old_planted, new_planted = _planted(first, fps), _planted(second, fps)

    def support(side: int) -> float:
        """How well the other foot bears the weight during each step, and clears this one, if this one goes first."""
        width = quat.length(second.ball_positions[middle, side] - first.ball_positions[middle, 1 - side])
        bearing = old_planted[span.start : middle, 1 - side].mean() + new_planted[middle : span.stop, side].mean()
        return float(bearing + 2 * min(width / MIN_STANCE_WIDTH, 1))

    leading, floors = max((0, 1), key=support), np.maximum(_floors(first), _floors(second))
    positions, rotations = first.ball_positions.copy(), first.rotations.copy()
    for side, start, end in ((leading, span.start, middle), (1 - leading, middle, span.stop - 1)):
        phase = np.clip((frames - start) / max(end - start, 1), 0, 1)
        gaps = second.ball_positions[:, side] - first.ball_positions[:, side]
        positions[:, side] += gaps * smoothstep(phase)[:, None]
        lifts = _step_arch(phase, quat.length(gaps[start : end + 1]).max())
        positions[:, side, 1] = _lifted(positions[:, side, 1], floors[side], lifts)
        rotations[:, side] = fade_rotations(rotations[:, side], second.rotations[:, side], smoothstep(phase))
    return FootPoses(positions, rotations)


def _floors(feet: FootPoses) -> np.ndarray:
    """The height (2,) of each ball when it is down."""
    floors = np.percentile(feet.ball_positions[..., 1], 15, axis=0)
    return np.minimum(floors, floors.min() + MAX_FLOOR_DIFFERENCE)


def _planted(feet: FootPoses, fps: float) -> np.ndarray:
    """Whether each foot (frames, 2) is planted, or else in a swing that is long enough to travel in."""
    speeds = point_speeds(gaussian_smooth(feet.ball_positions[..., [0, 2]], fps / 60), fps)
    planted = detect_contacts(feet.ball_positions[..., 1], speeds, _floors(feet) + CONTACT_HEIGHT, PLANTED_SPEED)
    for foot in planted.T:
        for start, end in true_runs(~foot):
            foot[start:end] = end - start < MIN_SWING * fps
    planted[[0, -1]] = True
    return planted


def _add_steps(planted: np.ndarray, travel: np.ndarray, fps: float, beats: np.ndarray) -> None:
    """Cuts steps out of `planted`, in place, until no stance lasts for more than `MAX_DRIFT` of `travel` (frames, 2).

    A step goes where the other foot is down, and as late as it can. Where the other never is, it is a hop.
    """
    step, rest, count = max(round(STEP_DURATION * fps), 2), max(round(MIN_STANCE * fps), 1), len(planted)
    travel = travel.copy()  # a footprint is half-way along its stance, but the first and the last are at the very ends
    travel[0] -= MAX_DRIFT / 2 - 1e-4
    travel[-1] += MAX_DRIFT / 2 - 1e-4
    while stances := [
        (travel[:, side].searchsorted(travel[start, side] + MAX_DRIFT), side, start, end)
        for side in (0, 1)
        for start, end in true_runs(planted[:, side])
        if travel[end - 1, side] - travel[start, side] > MAX_DRIFT and end - start > step + 1
    ]:
        due, side, start, end = min(stances)
        last = min(due, end - step - (1 if end == count else rest))
        lifts = np.arange(min(start + rest, max(last, start + 1)), max(last, start + 1) + 1)
        airborne = np.append(0, np.cumsum(~planted[:, 1 - side]))
        costs = 3 * (airborne[lifts + step] - airborne[lifts]) / step
        costs += 1.5 * (travel[lifts[-1], side] - travel[lifts, side]) / MAX_DRIFT + 0.1 * (lifts[-1] - lifts) / fps
        costs -= 0.6 * np.isin(lifts + step, beats.round())
        lift = lifts[costs.argmin()]
        planted[lift : lift + step, side] = False


def _hold_in_stances(
    values: np.ndarray, planted: np.ndarray, travel: np.ndarray, fps: float
) -> tuple[np.ndarray, np.ndarray]:
    """`values` (frames, count), held through each of one foot's stances; and the height (frames,) of its steps.

    A stance holds the values from half-way along its `travel`. A swing eases from one stance's to the next's.
    """
    stances, held, lifts = true_runs(planted), values.copy(), np.zeros(len(planted))
    anchors = travel.searchsorted((travel[stances[:, 0]] + travel[stances[:, 1] - 1]) / 2)
    anchors = np.clip(anchors, stances[:, 0], stances[:, 1] - 1)
    anchors[[-1, 0]] = len(planted) - 1, 0
    for (start, end), anchor in zip(stances, anchors, strict=True):
        held[start:end] = values[anchor]
    for lift, landing, before, after in zip(stances[:-1, 1] - 1, stances[1:, 0], anchors, anchors[1:], strict=False):
        swing, ease = np.arange(lift, landing), min(landing - lift, 0.5 * fps)  # a long swing keeps up with the body
        leaving, arriving = (1 - smoothstep(frames / ease)[:, None] for frames in (swing - lift, landing - swing))
        held[swing] = values[swing] * (1 - leaving - arriving) + values[before] * leaving + values[after] * arriving
        lifts[swing] = _step_arch((swing - lift) / (landing - lift), travel[after] - travel[before])
    return held, lifts


def _widening(balls: np.ndarray, shifts: np.ndarray, fps: float) -> np.ndarray:
    """What to add (frames,) to the line from the right foot to the left, so that side steps do not cross them."""
    stance = gaussian_smooth(balls[:, 0] - balls[:, 1], 0.15 * fps)
    across = stance / np.maximum(np.abs(stance), MIN_STANCE_WIDTH)
    closing = 0.5 * np.abs((np.gradient(shifts) * fps * across.conj()).real)  # a foot lags the other by half a second
    frames = np.arange(len(shifts))
    fade = smoothstep(np.minimum(frames, frames[::-1]) / (0.3 * fps))
    return gaussian_smooth(across * np.clip(closing + MIN_STANCE_WIDTH - np.abs(stance), 0, closing), 0.1 * fps) * fade


def _step_arch(phase: np.ndarray, length: float) -> np.ndarray:
    """The height of a foot through a step of `length` metres."""
    return min(STEP_HEIGHT, 0.5 * length) * np.sin(np.pi * phase)


def _lifted(heights: np.ndarray, floor: float, lifts: np.ndarray) -> np.ndarray:
    """A foot's `heights`, raised by `lifts` in so far as it is not well off the `floor` already."""
    return heights + lifts * (1 - smoothstep((heights - floor) / (3.5 * STEP_HEIGHT)))
