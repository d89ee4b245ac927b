"""What is known of the simulation at one time: the user's command, the recent history, and a snapshot of both."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from scenes.biped.body import FOOT_LINKS, PELVIS, clip_from_angles
from scenes.biped.physics import CONTACT_HEIGHT, LOAD, MIN_CONTACT_FORCE, TICK_RATE, Physics
from viewer.motion.clip import Clip
from viewer.music.beats import NO_BEATS, Beats

FOOTFALL_COUNT, TRAIL_LENGTH = 12, 50  # entries that the history keeps
TRAIL_INTERVAL = 5  # ticks between the trail's points
MIN_SWING_DURATION = 0.12  # of a foot in the air, for its next contact to be a footfall, in seconds
FOCUS_TIME_CONSTANT = 0.35  # of the camera's smoothing, in seconds


class ResetCause(IntEnum):
    """Why the simulation started afresh."""

    NONE, FELL, BLEW_UP = range(3)


HISTORY = np.dtype(
    [
        ("start_time", float),  # the song time of the latest reset
        ("fall_time", float),  # the song time at which the body fell, or 0 while it is up
        ("reset_cause", float),  # of the latest reset or, while the body is down, of the next
        ("reset_count", float),
        ("ball_count", float),  # balls thrown
        ("terrain_count", float),  # hills and steps laid
        ("terrain_end", complex),  # the ground position at which the last of them ends
        ("chatter", float),  # a decaying count of the ticks in which a large torque changed sign
        ("focus", float, (2, 3)),  # the root's position, smoothed once and twice, for the camera
        ("contact_times", float, 2),  # the song time at which each foot last bore weight
        ("footfalls", float, (FOOTFALL_COUNT, 6)),  # time, side, x, y, z, yaw; the latest first, and time 0 if unused
        ("trail", float, (TRAIL_LENGTH, 3)),  # the centre of mass's positions, the latest first
    ]
)
"""What the simulation remembers besides the physics and the controller's memory."""


@dataclass(frozen=True, eq=False)
class Command:
    """What the user asks of the controller at some time."""

    behaviour: str
    tuning: tuple[tuple[str, float], ...] = ()  # the behaviour's parameters that the user has changed, by name
    velocity: complex | None = None  # z + ix in metres a second, while the user steers
    beats: Beats = NO_BEATS


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that can be drawn or exported of the simulation at one time. Vectors are in world space."""

    time: float
    command: Command
    memory: np.void  # the controller's, at the tick before
    history: np.void  # see `HISTORY`
    root_position: np.ndarray  # (3,) midway between the hip joints
    root_rotation: np.ndarray  # (4,) of the pelvis
    root_velocity: np.ndarray  # (3,)
    angles: np.ndarray  # (JOINTS,)
    torques: np.ndarray  # (JOINTS,)
    link_positions: np.ndarray  # (links, 3) by `LINK_INDEX`
    centre_of_mass: np.ndarray  # (3,)
    feet: np.ndarray  # (2, 6) each foot's contact force and contact position
    push: complex  # on the chest, as z + ix newtons
    balls: np.ndarray  # (balls, 7) the position and rotation of each that has been thrown
    slabs: np.ndarray  # (slabs, 7) the position and rotation of each that has been laid

    @property
    def has_fallen(self) -> bool:
        return bool(self.history["fall_time"])


def update_history(history: np.void, physics: Physics, tick: int) -> None:
    """Updates the camera's focus, the trail and the footfalls, after `tick` has been simulated."""
    body, time, focus = physics.body, (tick + 1) / TICK_RATE, history["focus"]
    focus[0] += (body.positions[PELVIS] - focus[0]) / (FOCUS_TIME_CONSTANT * TICK_RATE)
    focus[1] += (focus[0] - focus[1]) / (FOCUS_TIME_CONSTANT * TICK_RATE)
    if tick % TRAIL_INTERVAL == 0:
        history["trail"] = np.vstack([physics.data.subtree_com[PELVIS], history["trail"][:-1]])
    for side, foot in enumerate(FOOT_LINKS):
        if body.feet[side, LOAD] > MIN_CONTACT_FORCE:
            if time - history["contact_times"][side] > MIN_SWING_DURATION:
                (x, _, z), forward = body.positions[foot], physics.data.xmat[foot, 2::3]
                footfall = (time, side, x, body.feet[side, CONTACT_HEIGHT], z, np.arctan2(forward[0], forward[2]))
                history["footfalls"] = np.vstack([footfall, history["footfalls"][:-1]])
            history["contact_times"][side] = time


def clip_from_snapshots(snapshots: list[Snapshot]) -> Clip:
    """A humanoid clip with one frame for each snapshot."""
    frames = ((now.root_position, now.root_rotation, now.angles) for now in snapshots)
    root_positions, root_rotations, angles = map(np.array, zip(*frames, strict=True))
    return clip_from_angles(root_positions, root_rotations, angles)
