"""A cycle as the simulated body can follow it: a table with a row for each phase."""

from functools import lru_cache

import numpy as np

from scenes.biped.body import ANKLE_HEIGHT, HEEL, TOE
from scenes.biped.tracking.centre import BACK, off_the_hips
from scenes.biped.tracking.cycle import SAMPLES, Cycle
from scenes.biped.tracking.memory import YAW
from viewer.math import quaternions as quat
from viewer.math.ground import yaw_of
from viewer.motion.humanoid import BONE, FEET, SHINS, SIDES, THIGHS

TORSO, TWIST = 0, 3  # radians of pitch, roll and yaw in the world, and at the waist
SPEED, SIDE_SPEED, TEMPO = range(4, 7)  # of the centre of mass, in metres a second; and steps a second
THIGH_PITCH, FOOT_PITCH = range(7, 9)  # radians in the world; this and all that follow are the left side's
KNEE_BEND, ANKLE_BEND, ARM_SWING, ELBOW_BEND = range(9, 13)  # radians in the joint
AHEAD, ASIDE, RISE = range(13, 16)  # metres that the ankle is ahead and left of its own hip, and over the floor
LEAD, SIDE_LEAD = range(16, 18)  # metres that the centre of mass is ahead and left of the ankle
HEIGHT = 18  # metres of the hips over the floor, as that leg has it
RIGHT = HEIGHT + 1 - THIGH_PITCH  # columns from the left side's to the right's
STRIDE_SHARE = 0.5  # the power of a faster pace that goes into the step's length; a slower one all does
_FLAT = np.arange(SAMPLES // 3, SAMPLES * 3 // 5)  # rows of a step in which the stance foot lies flat


@lru_cache(256)
def targets_of(cycle: Cycle, pace: float = 1.0) -> np.ndarray:
    """(2 * SAMPLES, columns), at `pace` times the take's own speed."""
    table, stride = _measured(cycle).copy(), min(pace, pace**STRIDE_SHARE)
    table[:, SPEED] *= pace
    table[:, TEMPO] *= pace / stride
    table[:, [TORSO + YAW, TWIST]] *= stride
    for own in (table, table[:, RIGHT:]):
        own[:, [THIGH_PITCH, FOOT_PITCH, AHEAD, LEAD]] *= stride
        own[:, RISE] += (stride - 1) * (own[:, RISE] - ANKLE_HEIGHT)
        swinging = own[:, [ARM_SWING, ELBOW_BEND, ANKLE_BEND]]
        own[:, [ARM_SWING, ELBOW_BEND, ANKLE_BEND]] += (stride - 1) * (swinging - swinging.mean(axis=0))
    return table


@lru_cache(16)
def _measured(cycle: Cycle) -> np.ndarray:
    """The body's back is rigid and its arms swing in one plane, so each takes the direction of the take's."""
    pose = cycle.poses.frames(slice(-1)).world_pose()
    at, turns = pose.positions.astype(float), pose.rotations
    hips, tempo = at[:, THIGHS].mean(axis=1), np.repeat(1 / cycle.seconds, SAMPLES)
    back = quat.normalise(hips - at[:, [BONE[side + "UpperArm"] for side in SIDES]].mean(axis=1))
    head = -BACK * (back - back.mean(axis=0) * quat.X)
    centre = hips + off_the_hips(head, at[:, SHINS] - hips[:, None], at[:, FEET] - hips[:, None])
    velocity = (np.roll(centre, -1, axis=0) - np.roll(centre, 1, axis=0)) * (tempo * SAMPLES / 2)[:, None]
    lean, yaw = _pitch(back), yaw_of(turns[:, 0])
    swaying = np.column_stack([np.arcsin(back[:, 0]), yaw, yaw_of(turns[:, BONE["upperChest"]]) - yaw])
    columns = [lean, *(swaying - swaying.mean(axis=0)).T, cycle.speed + velocity[:, 2], velocity[:, 0], tempo]
    for index, side in enumerate(SIDES):
        hip, knee, ankle = (at[:, bones[index]] for bones in (THIGHS, SHINS, FEET))
        shoulder, elbow, wrist = (at[:, BONE[side + bone]] for bone in ("UpperArm", "LowerArm", "Hand"))
        foot, flat = np.arcsin(quat.rotate(turns[:, FEET[index]], quat.Z)[:, 1]), _FLAT + index * SAMPLES
        foot, rise = foot - np.median(foot[flat]), ankle[:, 1] - np.median(ankle[flat, 1]) + ANKLE_HEIGHT
        on_the_sole = ANKLE_HEIGHT * np.cos(foot) - np.minimum(HEEL * np.sin(foot), TOE * np.sin(foot))
        leg, bend = _pitch(ankle - hip), _angle(knee - hip, ankle - knee)
        columns += [leg + bend / 2, foot, -bend, foot - leg + bend / 2]
        columns += [_pitch(elbow - shoulder) - lean, _angle(elbow - shoulder, wrist - elbow)]
        columns += [*(ankle - hip)[:, [2, 0]].T, np.maximum(rise, on_the_sole), *(centre - ankle)[:, [2, 0]].T]
        columns.append(np.maximum(rise, on_the_sole) + (hips - ankle)[:, 1])
    return np.column_stack(columns)


def _pitch(limbs: np.ndarray) -> np.ndarray:
    """Radians ahead of hanging straight down, of vectors (..., 3)."""
    return np.arctan2(limbs[..., 2], -limbs[..., 1])


def _angle(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.arctan2(quat.length(np.cross(first, second)), quat.dot(first, second))
