"""An edge of the motion graph, cut where its contacts change, with the torques of each part."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.interpolated.dynamics import human, joint_torques
from scenes.walker.steps import Blend
from viewer.math import quaternions as quat
from viewer.math.ground import ground_steps
from viewer.motion.clip import Clip
from viewer.motion.contacts import detect_contacts
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.humanoid import FEET, TOES

PLANTED, LOW = 0.3, 0.08  # metres a second, and metres over the floor, of a ball or a heel that is down
HEEL = np.array([0, -0.07, -0.05])  # from the ankle
SAMPLES = 12  # of the torques in each phase
EFFORT = 1e4  # squared newton metres times seconds in one unit of cost


@dataclass(frozen=True, eq=False)
class Phases:
    contacts: tuple[int, ...]  # in each: 1 for the left foot, plus 2 for the right
    changes: np.ndarray  # (phases + 1,) frames, from the first to the last
    torques: np.ndarray  # (phases, samples * joints * 3), scaled so that a sum of squares is cost a second

    @classmethod
    def of(cls, clip: Clip) -> "Phases":
        pose, body = clip.world_pose(), human()
        heels = pose.positions[:, FEET] + quat.rotate(pose.rotations[:, FEET], HEEL)
        soles = np.stack([pose.positions[:, TOES], heels], axis=2)
        is_down = detect_contacts(soles[1:, ..., 1], ground_steps(soles) * clip.fps, LOW, PLANTED)
        codes = is_down @ (1, 2)
        changes = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
        bears = np.vstack([is_down, is_down[-1:]]) | np.vstack([is_down[:1], is_down])
        torques = joint_torques(body, pose, clip.fps, bears)
        own = quat.rotate(quat.inverse(pose.rotations[:, body.bones]), torques)[:, 1:]
        frames = changes[:-1, None] + np.diff(changes)[:, None] * (np.arange(SAMPLES) + 0.5) / SAMPLES
        sampled = own[frames.round().astype(int)].reshape(len(frames), -1)
        return cls(tuple(codes[changes[:-1]].tolist()), changes, sampled / np.sqrt(SAMPLES * EFFORT))

    @classmethod
    def of_edge(cls, graph: MotionGraph, edge: int) -> "Phases":
        return cls.of(Blend(graph, (edge,)).clip())


def efforts(alike: list[Phases], ones: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of blends of edges with equal contacts; `weights` are those of `ones`.

    To first order a blend's torques are the blend of its edges' torques, so their products are all that is needed.
    """
    torques = np.stack([each.torques for each in alike], axis=1)
    products = torques @ torques.swapaxes(1, 2)  # (phases, edges, edges)
    seconds, rest = np.diff([each.changes for each in alike]).T / FPS, 1 - weights
    squares = weights**2 * products[:, ones, ones] + rest**2 * products[:, others, others]
    squares += 2 * weights * rest * products[:, ones, others]
    return (squares * (weights * seconds[:, ones] + rest * seconds[:, others])).sum(axis=0)
