"""When each foot is on the floor, and when it slides there."""

from dataclasses import dataclass

import numpy as np

from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import SIDES, BoneMap
from viewer.motion.retarget import balls_of_feet
from viewer.motion.signals import runs

DOWN_HEIGHT = 0.035  # metres above the point's usual lowest
SLIDE_SPEED = 0.2  # metres a second
SPEED_WINDOW = 1 / 15  # seconds; steps between single frames are mostly noise
SHORTEST_SLIDE = 0.12  # seconds; landing and take-off skim the floor for less
HIGHEST_REST = 0.1  # metres that one foot's usual lowest may lie above the other's


@dataclass(frozen=True, eq=False)
class FootContacts:
    """Spans (count, 2) of the clip's own seconds."""

    down: np.ndarray
    sliding: np.ndarray


def foot_contacts(actor: Clip, bones: BoneMap) -> dict[str, FootContacts]:
    """For "left" and "right". A foot slides while it is down and neither its ankle nor its ball is still."""
    ankles = [bones[side + "Foot"] for side in SIDES]
    poses = (block.world_pose() for block in actor.blocks())
    points = np.concatenate(  # (frames, sides, ankle and ball, 3)
        [np.stack([pose.positions[:, ankles], balls_of_feet(pose, actor.skeleton, bones)], 2) for pose in poses]
    )
    usual_lowest = np.percentile(points[..., 1], 10, axis=0)
    usual_lowest = np.minimum(usual_lowest, usual_lowest.min(axis=0) + HIGHEST_REST)
    down = (points[..., 1] < usual_lowest + DOWN_HEIGHT).any(axis=2)

    frames, step = np.arange(len(points)), max(1, round(SPEED_WINDOW * actor.fps / 2))
    travel = points[np.minimum(frames + step, frames[-1])] - points[np.maximum(frames - step, 0)]
    moving = (quat.length(travel[..., [0, 2]]) * actor.fps / (2 * step) > SLIDE_SPEED).all(axis=2)

    contacts = {}
    for index, side in enumerate(SIDES):
        sliding = runs(down[:, index] & moving[:, index]) / actor.fps
        lasting = sliding[:, 1] - sliding[:, 0] >= SHORTEST_SLIDE
        contacts[side] = FootContacts(runs(down[:, index]) / actor.fps, sliding[lasting])
    return contacts
