"""The crowd's motion as points, and one person's as a clip."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scenes.crowd.bodies import PoseTable, in_world, local_clip, root_axes
from scenes.crowd.plan import Plan
from viewer.motion import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.npz import Points
from viewer.motion.humanoid import BODY, HUMANOID

BLOCK_POSES = 8000
STEPS = 4  # joints move in straight lines between rows of the table, which would shorten fast bones by millimetres
SINGLE_REACH = 8192  # metres from the origin within which float32 holds a millimetre


def point_blocks(plan: Plan, times: np.ndarray) -> Iterator[Points]:
    carries = bool(plan.clips["is_carrying"].any())
    table = PoseTable.of(plan.graph, lambda pose: pose.positions[:, BODY], carries, STEPS)
    people, names = np.arange(len(plan.sizes)), tuple(HUMANOID.names[bone] for bone in BODY)
    precision = np.float32 if np.abs(plan.clips["place"][:, :2]).max() < SINGLE_REACH else np.float64
    frames = max(1, BLOCK_POSES // len(people))
    for start in range(0, len(times), frames):
        moment = plan.at(people, times[start : start + frames, None])
        turned = table.at(plan.graph, moment) @ root_axes(moment, plan.sizes).swapaxes(-1, -2).copy()
        yield Points(names, turned + in_world(moment.places).astype(precision)[:, :, None], precision=precision)


def clip_of(plan: Plan, person: int, times: np.ndarray, fps: float) -> Clip:
    """On a humanoid of their own size."""
    moment = plan.at(np.full(len(times), person), times)
    clip = local_clip(plan, moment, fps).transformed(np.eye(3), float(plan.sizes[person]))
    turns = quat.about_axis(quat.Y, moment.places[:, 2] + np.pi / 2)
    rotations, translations = clip.rotations.copy(), clip.translations.astype(float)
    rotations[:, 0] = quat.multiply(turns, rotations[:, 0])
    translations[:, 0] = quat.rotate(turns, translations[:, 0]) + in_world(moment.places)
    return replace(clip, rotations=rotations, translations=translations)
