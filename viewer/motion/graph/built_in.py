"""The built-in locomotion library: synthesised steps, and keyframed idles, sitting and lifting."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy

from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.control_rig import CENTIMETRE, RigControls, pose_humanoid
from viewer.motion.graph import props
from viewer.motion.graph.distance import HALF_WINDOW
from viewer.motion.graph.edges import Edge
from viewer.motion.graph.footsteps import extrapolate_key, footstep_plans
from viewer.motion.graph.gait_synthesis import SupportKey, gait_controls, locomotion_tables
from viewer.motion.graph.graph import FPS
from viewer.motion.graph.hubs import Hub, warp_to_hubs
from viewer.motion.graph.props import ARM_BONES, HELD_BOX, arms_round_box, with_carrying_arms
from viewer.motion.humanoid import SIDES, humanoid_clip
from viewer.motion.ik import FootPoses, solve_leg_ik

_CROUCH = np.array([0, 20, 0])  # centimetres


def locomotion_takes() -> Iterator[Clip]:
    """Every step and standing idle, with just enough frames before and after its hub poses for their point clouds."""
    yield from _pose_takes([_plan_controls(plan) for plan in footstep_plans()])
    for clip in _pose_takes([_keyed_controls(keys, "standing") for keys in locomotion_tables()["idles"].values()]):
        yield clip.resampled(np.arange(-HALF_WINDOW, len(clip) + HALF_WINDOW) / FPS, FPS)


def standing_pose() -> Clip:
    """The built-in way of standing, as a clip of one frame."""
    return _keyed_clip({"seconds": 1}, "standing").frames(slice(1))


def seat_edges(stand: Hub) -> list[Edge]:
    """Sitting down from `stand`, idling on the seat, and rising. Every graph has these."""
    tables = locomotion_tables()
    sitting = _keyed_clip(tables["sit"], "standing", "seated")
    rising = _keyed_clip(tables["rise"], "seated", "standing")
    seated = Hub.still("seated", sitting.frames(slice(-1, None)))
    idles = _pose_takes([_keyed_controls(keys, "seated") for keys in tables["seated_idles"].values()])
    return [
        Edge(stand, seated, "sit", 0, warp_to_hubs(sitting, stand, seated)),
        Edge(seated, stand, "rise", 0, warp_to_hubs(rising, seated, stand)),
        *(Edge(seated, seated, "seated", 0, warp_to_hubs(idle, seated, seated, in_place=True)) for idle in idles),
    ]


def box_edges(stand: Hub) -> list[Edge]:
    """Lifting the box from `stand`, and setting it down, which is the same backwards. Every graph has these."""
    holding = Hub.still("holding", replace(stand.pose, rotations=with_carrying_arms(stand.pose.rotations)))
    lift = warp_to_hubs(_lifting_clip(), stand, holding, in_place=True, anchor=props.GRIP_FRACTION)
    set_down = lift.frames(slice(None, None, -1))
    return [Edge(stand, holding, "lift", 0, lift), Edge(holding, stand, "set down", 0, set_down)]


def _lifting_clip() -> Clip:
    """The keyed lift, with the arms blended to IK on the box."""
    keys = locomotion_tables()["lift"]
    clip, on_floor = _keyed_clip(keys, "standing"), np.array([0, props.BOX_SIZE[1] / 2, props.BOX_AHEAD])
    centres = on_floor + (HELD_BOX - on_floor) * _key_curve(keys["box"], keys["seconds"], np.zeros(3), np.ones(3))
    ik_weights, gaps = _key_curve(keys["hands"], keys["seconds"], np.array([0, 8]), np.array([1, 0])).T
    rotations, arms = clip.rotations.copy(), arms_round_box(clip.world_pose(), centres, gaps * CENTIMETRE)
    rotations[:, ARM_BONES] = quat.slerp(rotations[:, ARM_BONES], arms, ik_weights[:, None])
    return humanoid_clip(FPS, rotations, clip.translations[:, 0])


def _plan_controls(plan: list[SupportKey]) -> RigControls:
    """The controls for a footstep plan. Two more steps at each end are synthesised with it, and then trimmed off."""
    lead_in = [extrapolate_key(plan[0], steps) for steps in (-2, -1, 0)]
    lead_out = [extrapolate_key(plan[-1], steps) for steps in (1, 2)]
    before, after = (2 * round(keys[0].duration * FPS) - HALF_WINDOW for keys in (lead_in, lead_out))
    return {name: values[before:-after] for name, values in gait_controls(lead_in + plan[1:] + lead_out).items()}


def _keyed_clip(keys: dict, first: str, last: str | None = None) -> Clip:
    return next(_pose_takes([_keyed_controls(keys, first, last)]))


def _keyed_controls(keys: dict, first: str, last: str | None = None) -> RigControls:
    """The controls from the pose named `first` to `last`. `keys` are offsets, and a limb's serve both sides."""
    tables, controls = locomotion_tables(), {"turn": np.zeros((round(keys["seconds"] * FPS) + 1, 1))}
    for part, start in tables[first].items():
        change = np.subtract(tables[last or first][part], start)
        for name in [f"{side}_{part}" for side in SIDES] if part in ("arm", "foot", "ankle") else [part]:
            controls[name] = start + _key_curve(keys.get(name, keys.get(part, [])), keys["seconds"], 0 * change, change)
    return controls


def _key_curve(rows: list[list[float]], duration: float, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Samples a curve through `rows` of a time and values, at rest at both ends. Values left off a row are 0."""
    times = [-1, 0, *(row[0] for row in rows), duration, duration + 1]
    values = [start, start, *(np.pad(row[1:], (0, len(start) + 1 - len(row))) for row in rows), end, end]
    return scipy.interpolate.PchipInterpolator(times, values)(np.arange(round(duration * FPS) + 1) / FPS)


def _pose_takes(takes: list[RigControls]) -> Iterator[Clip]:
    """Runs the rig once for all the takes, crouched so that it reaches every footprint, then stands each up by IK."""
    controls = {name: np.concatenate([take[name] for take in takes]) for name in takes[0]}
    crouched = pose_humanoid(controls | {"hips": controls["hips"] - _CROUCH}, FPS)
    hips = controls["hips"] * CENTIMETRE + crouched.skeleton.offsets[0]
    for first, end in pairwise(np.cumsum([0, *(len(take["hips"]) for take in takes)])):
        clip = crouched.frames(slice(first, end))
        yield solve_leg_ik(humanoid_clip(FPS, clip.rotations, hips[first:end]), FootPoses.of(clip))
