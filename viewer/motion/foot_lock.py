"""Foot locking: removes foot sliding from the humanoid, so that each foot is either planted or in a step.

Each ball's path is first held still through its contacts (`lock_foot_paths`), and leg IK then puts the feet on the new
paths (`place_feet`). A long clip can have its paths locked whole, and its feet placed a block at a time.
"""

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds, smoothstep, true_runs
from viewer.motion.clip import Clip
from viewer.motion.contacts import detect_contacts
from viewer.motion.humanoid import BALL_HEIGHT, HUMANOID, TOES
from viewer.motion.ik import FootPoses, LegIK, solve_leg_ik

CONTACT_HEIGHT = 0.03  # metres that the ball of a planted foot may be above its height at rest
CONTACT_SPEED = 0.35  # metres a second, under which a low foot is planted even if the other bears the weight
UNLOCK_RADIUS = 0.13  # metres that the animation may drift from a locked foot before the foot steps after it
STEP_DURATION = 0.22  # seconds, of such a step
STEP_HEIGHT = 0.05  # metres
_LEG_IK = LegIK(slack=0.004, is_soft=True, unload_height=0.08, unload_range=0.12, drop_rate=20, keeps_ends=False)
_SOLE = np.array([[0, -BALL_HEIGHT, 0], [0, -BALL_HEIGHT, -0.175]])  # under the ball and the heel, from the ball
_XZ = [0, 2]


def lock_feet(clip: Clip, ball_positions: np.ndarray) -> Clip:
    """Locks the feet of a humanoid clip, whose balls would otherwise follow `ball_positions` (frames, 2, 3)."""
    return place_feet(clip, lock_foot_paths(ball_positions, clip.fps))


def lock_foot_paths(ball_positions: np.ndarray, fps: float) -> np.ndarray:
    """Paths (frames, 2, 3) of the balls of the feet that keep near `ball_positions`, but are pinned during contacts.

    A foot whose animation drifts past `UNLOCK_RADIUS` while it is pinned may take an extra step.
    """
    contacts, locked = _contacts_to_lock(ball_positions, fps), np.empty_like(ball_positions)
    for side in (0, 1):
        path = ball_positions[:, side]
        stances = _stances(path[:, _XZ], contacts[:, side], contacts[:, 1 - side], round(STEP_DURATION * fps))
        locked[:, side] = _lock_path(path, stances, fps)
    return gaussian_smooth(locked, fps / 70)


def place_feet(clip: Clip, ball_positions: np.ndarray) -> Clip:
    """Moves the balls of the feet to `ball_positions` by leg IK, and keeps the heels and toes out of the ground."""
    rotations, ball_positions = FootPoses.of(clip).rotations, ball_positions.copy()
    feet, toes = rotations[:, :, 0], rotations[:, :, 1]
    sole_heights = quat.rotate(feet[:, :, None], _SOLE)[..., 1].min(axis=-1)
    ball_positions[..., 1] = np.maximum(ball_positions[..., 1], np.maximum(-sole_heights - 0.008, BALL_HEIGHT))

    directions = quat.rotate(toes, quat.Z)
    min_slopes = np.clip((BALL_HEIGHT - ball_positions[..., 1]) / HUMANOID.tip_offset(TOES[0])[2], -1, 0)
    raised = np.stack([directions[..., 0], np.maximum(directions[..., 1], min_slopes), directions[..., 2]], axis=-1)
    raised += 0.3 * (raised - directions)[..., 1:2] * quat.rotate(toes, quat.Y) * (1, 0, 1)  # for toes that point down
    rotations[:, :, 1] = quat.aim(toes, quat.Z, raised)
    return solve_leg_ik(clip, FootPoses(ball_positions, rotations), _LEG_IK)


def _contacts_to_lock(ball_positions: np.ndarray, fps: float) -> np.ndarray:
    """Contacts (frames, 2) without flickers. The foot that bears the weight is in contact however fast it slides."""
    heights = ball_positions[..., 1] - BALL_HEIGHT
    speeds = gaussian_smooth(point_speeds(ball_positions[..., _XZ], fps), fps / 60)
    activity = gaussian_smooth(speeds + 25 * np.maximum(heights, 0), fps / 30)
    bears_weight = activity == activity.min(axis=1, keepdims=True)
    contacts = detect_contacts(heights, speeds, CONTACT_HEIGHT, CONTACT_SPEED)
    contacts |= bears_weight & detect_contacts(heights, speeds, 1.6 * CONTACT_HEIGHT)
    flicker = np.ones((max(round(fps / 15), 1), 1), bool)
    return scipy.ndimage.binary_opening(contacts | scipy.ndimage.binary_closing(contacts, flicker), flicker)


def _stances(path: np.ndarray, contacts: np.ndarray, other_contacts: np.ndarray, step: int) -> list[tuple[int, int]]:
    """The spans of frames in which one foot stays put.

    Where its ground `path` (frames, 2) drifts past `UNLOCK_RADIUS`, a step of `step` frames is cut out of `contacts`,
    in place, at the time when the other foot supports the body best.
    """
    stances = []
    for start, end in true_runs(contacts).tolist():
        while start < end:
            far = np.flatnonzero(quat.length(path[start:end] - path[start]) > UNLOCK_RADIUS)
            if not len(far) or start + far[0] + step // 2 >= end:
                stances.append((start, end))
                break
            lifts = np.arange(max(start + 3, start + far[0] - step), start + far[0] + 4)
            support = np.array([other_contacts[lift : lift + step].mean() if lift < end else -1 for lift in lifts])
            lift = int(lifts[(support - 0.01 * np.abs(lifts - start - far[0] + step / 2)).argmax()])
            is_only_support = not other_contacts[lift : lift + step].any()
            if is_only_support and quat.length(path[end - 1] - path[start]) < 3 * UNLOCK_RADIUS:
                stances.append((start, end))
                break
            stances.append((start, lift))
            start = lift + step
            contacts[lift:start] = False
    return stances


def _lock_path(path: np.ndarray, stances: list[tuple[int, int]], fps: float) -> np.ndarray:
    """One ball's `path` (frames, 3), held at its mean through each stance, and lifted off the ground between them."""
    locked = path.copy()
    for start, end in stances:
        locked[start:end] = path[start:end].mean(axis=0)
        locked[start:end, 1] = BALL_HEIGHT
    bounds = [0, *np.ravel(stances).tolist(), len(path)]
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        if start < end:
            before, after = max(start - 1, 0), min(end, len(path) - 1)
            phase = np.linspace(0, 1, end - start + 2)[1:-1, None]
            lift, landing, weight = locked[before], locked[after], smoothstep(phase)
            animated = path[start:end] + (lift - path[before]) * (1 - weight) + (landing - path[after]) * weight
            animated_weight = smoothstep((end - start) / fps / STEP_DURATION - 0.7)  # a short step goes straight there
            swing = animated * animated_weight + (lift + (landing - lift) * weight) * (1 - animated_weight)
            height = min(STEP_HEIGHT, 0.4 * float(quat.length(landing - lift)), 0.3 * (end - start) / fps)
            arch = np.sin(np.pi * phase[:, 0]) ** 0.6  # steep at the ends, so the foot is up before it travels
            swing[:, 1] = np.maximum(swing[:, 1], BALL_HEIGHT + height * arch)
            locked[start:end] = swing
    return locked
