"""Foot contacts: the frames in which each foot is on the ground, and those in which it slides there."""

import numpy as np

from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.math.ground import ground_steps
from viewer.motion.clip import Clip
from viewer.motion.humanoid import BALL_HEIGHT, SIDES, BoneMap
from viewer.motion.ik import mapped_ball_positions

CONTACT_HEIGHT = 0.035  # metres above a point's usual lowest
MAX_FLOOR_DIFFERENCE = 0.1  # metres that one foot's usual lowest may lie above the other's
SLIDE_SPEED = 0.2  # metres a second
SPEED_WINDOW = 1 / 15  # seconds over which a speed is taken; steps between single frames are mostly noise
MIN_SLIDE_DURATION = 0.12  # seconds; landing and take-off skim the ground for less


def detect_contacts(
    heights: np.ndarray, speeds: np.ndarray | float, max_height: np.ndarray | float, max_speed: float = np.inf
) -> np.ndarray:
    """Whether each foot is in contact, (frames, 2): some point of it is both low and slow.

    `heights` and `speeds` are (frames, 2), or (frames, 2, points) for a heel and a ball. The thresholds are the
    caller's, since raw mocap, cleaned clips and running steps need different ones.
    """
    is_contact: np.ndarray = (heights < max_height) & (speeds < max_speed)
    return np.logical_or.reduce(is_contact, axis=2) if is_contact.ndim == 3 else is_contact


def planted_intervals(ball_positions: np.ndarray, fps: float, max_lift: float, max_speed: float) -> np.ndarray:
    """Whether each of the humanoid's feet is in contact all the way from one frame to the next, (frames - 1, 2).

    `max_lift` is the metres that a ball in contact may be above its height at rest.
    """
    heights = np.maximum(ball_positions[1:, :, 1], ball_positions[:-1, :, 1])
    return detect_contacts(heights, ground_steps(ball_positions) * fps, BALL_HEIGHT + max_lift, max_speed)


def contacts_and_slides(actor: Clip, bones: BoneMap) -> tuple[np.ndarray, np.ndarray]:
    """For each frame and foot of a take on any skeleton, (frames, 2): whether it is down, and whether it slides.

    The floor is taken to be where each point usually bottoms out. A foot slides while it is down, and neither its ankle
    nor its ball is still.
    """
    ankles = [bones[side + "Foot"] for side in SIDES]
    poses = (block.world_pose() for block in actor.blocks())
    points = np.concatenate(  # (frames, sides, ankle and ball, 3)
        [np.stack([pose.positions[:, ankles], mapped_ball_positions(pose, actor.skeleton, bones)], 2) for pose in poses]
    )
    floors = np.percentile(points[..., 1], 10, axis=0)
    floors = np.minimum(floors, floors.min(axis=0) + MAX_FLOOR_DIFFERENCE)
    contacts = detect_contacts(points[..., 1], 0, floors + CONTACT_HEIGHT)

    frames, step = np.arange(len(points)), max(1, round(SPEED_WINDOW * actor.fps / 2))
    travel = points[np.minimum(frames + step, frames[-1])] - points[np.maximum(frames - step, 0)]
    slides = contacts & (quat.length(travel[..., [0, 2]]) * actor.fps / (2 * step) > SLIDE_SPEED).all(axis=2)
    for foot in slides.T:
        for first, end in true_runs(foot):
            foot[first:end] = (end - first) / actor.fps >= MIN_SLIDE_DURATION
    return contacts, slides
