"""Every pose of the motion graph is worked out once, so that posing a crowd is a look-up and one transform each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scenes.crowd.plan import Moment, Plan
from viewer.motion.clip import BLOCK_FRAMES, Clip, WorldPose
from viewer.motion.graph import props
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.humanoid import BONE, HUMANOID, LIMB_BONES, SIDES
from viewer.scene.meshes import compose_trs

_LIMBS = (side + bone for side in SIDES for bone in (*LIMB_BONES, "Toes"))
DRAWN = np.sort([BONE[bone] for bone in ("hips", "chest", "upperChest", "head", *_LIMBS)])


@dataclass(frozen=True, eq=False)
class PoseTable:
    rows: np.ndarray  # (1 or 2, count, ...) in the root's space: as recorded, and then carrying a box
    steps: int  # rows for each frame of the graph

    @classmethod
    def of(
        cls, graph: MotionGraph, measure: Callable[[WorldPose], np.ndarray], carries: bool, steps: int = 1
    ) -> "PoseTable":
        blocks, times = [], np.arange(len(graph.poses) * steps) / (FPS * steps)
        for start in range(0, len(times), BLOCK_FRAMES):
            clip = graph.poses.at(times[start : start + BLOCK_FRAMES])
            blocks.append([measure(each.world_pose()) for each in [clip, *[_carrying(clip)] * carries]])
        return cls(np.concatenate(blocks, axis=1, dtype=np.float32), steps)

    def at(self, graph: MotionGraph, moment: Moment) -> np.ndarray:
        exact, last = moment.frames * self.steps, (graph.first_frames[moment.clips["edge"] + 1] - 1) * self.steps
        before = np.minimum(exact.astype(int), last - 1)
        flat = self.rows.reshape(-1, self.rows[0, 0].size)
        rows = before + moment.clips["is_carrying"] * (len(flat) - self.rows.shape[1])
        start, blend = flat.take(rows, axis=0), flat.take(rows + 1, axis=0)
        blend -= start
        blend *= (exact - before).astype(np.float32)[..., None]
        blend += start
        return blend.reshape(*before.shape, *self.rows.shape[2:])


def bones_of(pose: WorldPose) -> np.ndarray:
    transforms = compose_trs(pose.positions[:, DRAWN], pose.rotations[:, DRAWN])
    transforms[..., 3] -= np.einsum("fbij,bj->fbi", transforms[..., :3], HUMANOID.rest_positions[DRAWN])
    return transforms


def box_of(pose: WorldPose) -> np.ndarray:
    return compose_trs(*props.box_in_hands(pose))[:, None]


def root_axes(moment: Moment, sizes: np.ndarray) -> np.ndarray:
    """(..., 3, 3) that scale the root's space and turn it into the world's."""
    cosine, sine = np.cos(moment.places[..., 2]) * sizes, np.sin(moment.places[..., 2]) * sizes
    axes = np.zeros((*cosine.shape, 3, 3), np.float32)
    axes[..., 0, 0] = axes[..., 2, 2] = -sine
    axes[..., 0, 2], axes[..., 1, 1], axes[..., 2, 0] = cosine, sizes, -cosine
    return axes


def in_world(places: np.ndarray, origin: np.ndarray | float = 0.0, height: float = 0.0) -> np.ndarray:
    """(..., 3) from points of the plan. Pictures are drawn about an `origin`, as a plan may lie far from its own."""
    x, y = np.moveaxis(np.asarray(places, float)[..., :2] - origin, -1, 0)
    return np.stack([x, np.full_like(x, height), -y], axis=-1)


def transforms_at(
    plan: Plan, table: PoseTable, people: np.ndarray, times: np.ndarray | float, origin: np.ndarray
) -> np.ndarray:
    """(people, bones, 3, 4) in the picture's world."""
    moment = plan.at(people, times)
    transforms = root_axes(moment, plan.sizes[people])[:, None] @ table.at(plan.graph, moment)
    transforms[..., 3] += in_world(moment.places, origin).astype(np.float32)[:, None]
    return transforms


def local_clip(plan: Plan, moment: Moment, fps: float) -> Clip:
    """One person's poses in the root's space."""
    clip, is_carrying = plan.graph.poses.at(moment.frames / FPS, fps), moment.clips["is_carrying"]
    return replace(clip, rotations=np.where(is_carrying[:, None, None], _carrying(clip).rotations, clip.rotations))


def _carrying(clip: Clip) -> Clip:
    return replace(clip, rotations=props.with_carrying_arms(clip.rotations))
