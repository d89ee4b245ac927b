"""Punches and reaches: their motion spaces, the blend that lands on a point, and how to get within range of one.

The examples are posed from the keys in assets/walker/strikes.toml. Positions are in the walker's root space.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import scipy

from scenes.walker.commands import StrikeCommand
from scenes.walker.course import Course, Route
from scenes.walker.fat.blending import ExampleClips, Footfalls, linear_weights, pack_clips
from scenes.walker.fat.steering import StepRequest
from scenes.walker.method import Decision, world_clip
from scenes.walker.parametric.graph import ParametricGraph, ParametricMotion, target_samples, unit_box
from scenes.walker.parametric.spaces import MotionSpace
from scenes.walker.steps import WalkerState
from scenes.walker.trajectory import DesiredTrajectory
from viewer.math import quaternions as quat
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground, to_ground
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.control_rig import CENTIMETRE, RigControls, pose_humanoid
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.humanoid import BONE, SIDES, humanoid_clip, mirror_clip
from viewer.motion.ik import FootPoses, solve_leg_ik
from viewer.storage.cache import cache_key, cached_arrays
from viewer.storage.folders import ASSETS

KEYS_FILE = ASSETS / "walker" / "strikes.toml"
STRIKE_AXES = ("bearing", "height", "length")
FIT_NEIGHBOURS = 12  # samples in the linear fit that aims a strike
MAX_MISS = 0.03  # metres; a blend that would miss by more is not played
APPROACH_RADIUS = 1.45  # metres from a target, within which the walker steps and turns, and does not start walking
MAX_BEARING = 0.3  # radians off a target, beyond which the walker turns before it steps
LUNGE_FRACTION, LUNGE_CLEARANCE = 0.6, 0.1  # a foot goes so far towards the target, and needs so many metres there


@dataclass(frozen=True, eq=False)
class StrikeSpace(MotionSpace):
    """The punches or the reaches of one hand. Its examples form a grid, with a parameter along each side."""

    kind: str
    side: str  # of the hand that strikes
    grid: np.ndarray  # (bearings, heights, lengths) examples
    hit_time: float  # seconds from the start
    hand_offset: np.ndarray  # of the front of the fist or the hollow of the palm, in the hand's space

    @property
    def members(self) -> np.ndarray:
        return self.grid.ravel()

    @property
    def axes(self) -> tuple[str, ...]:
        return STRIKE_AXES

    def weight_table(self, params: np.ndarray) -> np.ndarray:
        pairs = zip(params.T, self.grid.shape, strict=True)
        by_axis = (linear_weights(fractions * (count - 1), np.arange(count)) for fractions, count in pairs)
        return np.einsum("ni,nj,nk->nijk", *by_axis).reshape(len(params), -1).astype(np.float32)

    def effector_positions(self, pose: WorldPose) -> np.ndarray:
        """The positions (..., 3) of the point of the hand that touches the target."""
        hand = BONE[self.side + "Hand"]
        return pose.positions[..., hand, :] + quat.rotate(pose.rotations[..., hand, :], self.hand_offset)


class StrikeAimer:
    """Finds the parameters of the strike that lands on a point.

    The hand of a blended pose is not at the blend of the examples' hands, so the map from parameters to positions is
    sampled, and inverted.
    """

    def __init__(self, examples: ExampleClips, space: StrikeSpace) -> None:
        self.space = space
        self.hit_poses = examples.graph.poses.at(examples.graph.first_frames[space.members] / FPS + space.hit_time)
        self.example_hits = space.effector_positions(self.hit_poses.world_pose())  # (members, 3)
        self.sample_hits = self.hit_positions(target_samples(3))  # (samples, 3)

    def hit_positions(self, params: np.ndarray) -> np.ndarray:
        """Where the blends `params` (count, 3) land, (count, 3), by forward kinematics."""
        rotations, weights = self.hit_poses.rotations, self.space.weight_table(params)
        same_hemisphere = rotations * np.copysign(1, quat.dot(rotations, rotations[len(rotations) // 2]))[..., None]
        blended = quat.normalise(np.tensordot(weights, same_hemisphere, 1))
        hips = weights @ self.hit_poses.translations[:, 0]
        return self.space.effector_positions(humanoid_clip(FPS, blended, hips).world_pose())

    def aim(self, target: np.ndarray, box: np.ndarray) -> np.ndarray | None:
        """The parameters in `box` that land on `target`, by a linear fit to the nearest samples; None for a miss."""
        distances = quat.length(self.sample_hits - target)
        near = np.argsort(distances)[:FIT_NEIGHBOURS]
        weights = 1 / (distances[near, None] + 0.01)
        rows = np.column_stack([target_samples(3)[near], np.ones(len(near))])
        fit = np.linalg.lstsq(weights * rows, weights * (self.sample_hits[near] - target))[0]
        params = scipy.optimize.lsq_linear(fit[:3].T, -fit[3], (box[0], box[1] + 1e-9), "bvls").x.clip(*box)
        return params if np.linalg.norm(self.hit_positions(params[None]) - target) < MAX_MISS else None

    def easiest_target(self, height: float) -> np.ndarray:
        """The position at this height that is in the middle of the hand's range, or of its nearest samples."""
        hits = to_ground(self.sample_hits[np.argsort(np.abs(self.sample_hits[:, 1] - height))[:40]])
        return from_ground(np.percentile(np.abs(hits), [5, 95]).mean() * np.exp(1j * np.angle(hits).mean()), height)


@dataclass(frozen=True, eq=False)
class StrikePlanner:
    """Decides where to stand for a target, and which strike to play from there."""

    graph: ParametricGraph
    aimers: Mapping[int, StrikeAimer]  # by space

    def refusal(self, command: StrikeCommand) -> str:
        """Why the target's height cannot be hit from anywhere, in words for the user; empty if it can."""
        aimer = self._first_aimer(command)
        if aimer.aim(aimer.easiest_target(command.height), unit_box(3)) is not None:
            return ""
        return f"Too {'high' if command.height > aimer.sample_hits[:, 1].mean() else 'low'} to {command.kind}"

    def approach(self, desired: DesiredTrajectory, command: StrikeCommand) -> DesiredTrajectory:
        """The trajectory, with its route cut short at the best distance to strike from."""
        points = desired.route.points
        is_near = np.abs(points - command.ground_position) <= self._best_distance(command)
        return replace(desired, route=Route(points[: max(int(is_near.argmax()), 2)])) if is_near.any() else desired

    def request_adjustment(self, state: WalkerState, command: StrikeCommand) -> StepRequest:
        """A turn on the spot to face the target, or else a small step to the best distance from it."""
        target = complex(state.to_local(command.ground_position))
        if abs(np.angle(target)) > MAX_BEARING and abs(target) > 0.3:
            return StepRequest("turn", float(np.angle(target)))
        return StepRequest("step", length=target.real - self._best_distance(command))

    def find_strike(
        self, state: WalkerState, course: Course, command: StrikeCommand, last: ParametricMotion
    ) -> ParametricMotion | None:
        """A strike that may follow `last` and lands on the target, if there is one. The nearer hand is preferred."""
        offset, graph = state.to_local(command.ground_position), self.graph
        if abs(offset) > APPROACH_RADIUS or course.clearance(state.to_world(LUNGE_FRACTION * offset)) < LUNGE_CLEARANCE:
            return None
        target, nearer = from_ground(offset, command.height), "left" if offset.imag > 0 else "right"
        for space, aimer in sorted(self.aimers.items(), key=lambda item: item[1].space.side != nearer):
            if aimer.space.kind == command.kind and (last.space, space) in graph.edges:
                params = aimer.aim(target, graph.transition(last.space, last.params, space).box)
                if params is not None:
                    return graph.next_motion(last, space, params)
        return None

    def is_strike(self, decision: Decision) -> bool:
        return decision.choice.memory.motion.space in self.aimers

    def hit_time(self, strike: Decision) -> float:
        """The song time at which a strike lands."""
        return strike.start.time + self.aimers[strike.choice.memory.motion.space].space.hit_time

    def miss_distance(self, strike: Decision) -> float:
        """The metres from the hand to the target as a strike lands, in the motion as it is played."""
        if "miss" not in strike.cache:
            space, command = self.aimers[strike.choice.memory.motion.space].space, strike.desired.command
            assert isinstance(command, StrikeCommand)
            hand = space.effector_positions(world_clip(strike).pose_at(space.hit_time))
            strike.cache["miss"] = float(np.linalg.norm(hand - from_ground(command.ground_position, command.height)))
        return strike.cache["miss"]

    def _first_aimer(self, command: StrikeCommand) -> StrikeAimer:
        return next(aimer for aimer in self.aimers.values() if aimer.space.kind == command.kind)

    def _best_distance(self, command: StrikeCommand) -> float:
        return float(abs(to_ground(self._first_aimer(command).easiest_target(command.height))))


def add_strikes(examples: ExampleClips) -> tuple[ExampleClips, list[StrikeSpace]]:
    """The examples with every punch and reach appended, and the four spaces of those."""
    graph, spaces, tables = examples.graph, [], tomllib.loads(KEYS_FILE.read_text(encoding="utf-8"))
    standing = examples.clip(graph.edges_of_kind("idle")[0]).frames(slice(1))
    for kind in ("punch", "reach"):
        table, first = tables[kind], len(examples.graph)
        key = cache_key(__name__, "strikes", kind, graph.digest)
        added = cached_arrays(key, partial(_make_strikes, table, standing))
        count = len(added["counts"])
        added |= {"sources": np.full(count, STAND), "targets": np.full(count, STAND), "kinds": np.full(count, kind)}
        keys = np.sort([0, *table["swings"], table["hit"], table["seconds"]]) * FPS
        examples = examples.with_clips(added, [Footfalls("", keys)] * count)
        grids = first + np.arange(count).reshape(2, *(len(table[name]) for name in STRIKE_AXES))
        for (side, sign), grid in zip(SIDES.items(), grids, strict=True):
            hand_offset = CENTIMETRE * np.multiply(table["point"], (sign, 1, 1))
            spaces.append(StrikeSpace(kind, side, grid, table["hit"], hand_offset))
    return examples, spaces


def _make_strikes(table: dict[str, Any], standing: Clip) -> dict[str, np.ndarray]:
    """The packed examples of the left hand and then the right. The root stays put, however far the hips lunge."""
    times = np.arange(round(table["seconds"] * FPS) + 1) / FPS
    joined = _warp_to_standing(_pose_left_strikes(table, times), standing, times, table["hit"])
    left = [joined.frames(slice(first, first + len(times))) for first in range(0, len(joined), len(times))]
    clips = [*left, *map(mirror_clip, left)]
    return pack_clips(clips, [np.zeros((len(clip), 3), np.float32) for clip in clips])


def _pose_left_strikes(table: dict[str, Any], times: np.ndarray) -> Clip:
    """The left hand's examples, end to end. Each adds one variation along each axis to the keyed controls."""
    keyed = {name: _interpolate_keys(keys, times) for name, keys in table["keys"].items()}
    envelopes = {name: _interpolate_keys(keys, times) for name, keys in table["swell"].items()}
    strikes: list[RigControls] = []
    for variations in product(*(table[axis] for axis in STRIKE_AXES)):
        controls = keyed | {"turn": np.zeros((len(times), 1))}
        for name, change in (item for variation in variations for item in variation.items()):
            change = np.pad(change, (0, keyed[name].shape[1] - len(change)))
            controls[name] = controls[name] + envelopes.get(name, envelopes["body"]) * change
        strikes.append(controls)
    return pose_humanoid({name: np.concatenate([strike[name] for strike in strikes]) for name in strikes[0]}, FPS)


def _interpolate_keys(keys: list[list[float]], times: np.ndarray) -> np.ndarray:
    """A smooth curve (frames, values) through keys of a time and its values, at rest before and after them."""
    table = np.array([[-1, *keys[0][1:]], *keys, [times[-1] + 1, *keys[-1][1:]]])
    return scipy.interpolate.PchipInterpolator(table[:, 0], table[:, 1:])(times)


def _warp_to_standing(joined: Clip, standing: Clip, times: np.ndarray, hit_time: float) -> Clip:
    """Gives each of the `joined` strikes the library's `standing` pose at both ends, and leaves its hit as it is."""
    envelope = 1 - smoothstep(times / (0.7 * hit_time)) + smoothstep((times / times[-1] - 0.6) / 0.4)
    weights = np.tile(envelope, len(joined) // len(times))[:, None]
    starts = joined.frames(slice(None, None, len(times)))
    mean_start = quat.normalise(quat.unroll(starts.rotations).mean(axis=0))
    offsets = quat.slerp(quat.IDENTITY, quat.multiply(quat.inverse(mean_start), standing.rotations), weights)
    hips = joined.translations[:, 0] + weights * (standing.translations[0, 0] - starts.translations[:, 0].mean(axis=0))
    return solve_leg_ik(humanoid_clip(FPS, quat.multiply(joined.rotations, offsets), hips), FootPoses.of(joined))
