"""From poses in the world to the tracks of nodes, whatever axes and scales those have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pygltflib as gl

from viewer.app.glb.packing import Package, appended
from viewer.math import quaternions as quat
from viewer.motion.clip import BLOCK_FRAMES, WorldPose, to_local
from viewer.motion.formats.gltf.nodes import turn_of
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.scene.characters import Part

STILL_METRES, STILL_TURN, STILL_WEIGHT = 2e-5, 3e-6, 1e-4  # less than this is rounding, and no movement


@dataclass(frozen=True, eq=False)
class Rig:
    """How a skeleton's joints stand as nodes in the default pose."""

    skeleton: Skeleton
    axes: np.ndarray  # (joints, 3, 3) in the world; they may scale and mirror
    rotations: np.ndarray  # (joints, 4) each node's own
    translations: np.ndarray  # (joints, 3)

    @cached_property
    def parent_axes(self) -> np.ndarray:
        parents = self.skeleton.parents
        return np.where(parents[:, None, None] == NO_PARENT, np.eye(3), self.axes[parents])

    def changes(self, pose: WorldPose) -> tuple[np.ndarray, np.ndarray]:
        """How each joint has turned and moved against its parent, along the world's axes in the default pose."""
        skeleton, roots = self.skeleton, self.skeleton.roots
        from_parent = pose.positions - pose.positions[:, skeleton.parents]
        places = quat.rotate(quat.inverse(pose.rotations[:, skeleton.parents]), from_parent)
        places[:, roots] = pose.positions[:, roots]
        return to_local(skeleton, pose.rotations), places - skeleton.offsets

    def rotation(self, joint: int, turns: np.ndarray) -> np.ndarray:
        """A node's own, from its `changes`. Under unequal scales it is only near, since a node cannot shear."""
        return continuous(quat.normalise(turns @ self._to_rotation[joint]))

    def translation(self, joint: int, moves: np.ndarray) -> np.ndarray:
        return self.translations[joint] + moves @ np.linalg.pinv(self.parent_axes[joint]).T

    @cached_property
    def _to_rotation(self) -> np.ndarray:
        """(joints, 4, 4): a product of quaternions is linear in each of them."""
        mirrors = np.where(np.linalg.det(self.parent_axes) < 0, -1, 1)[:, None, None]
        above = turn_of(self.parent_axes * mirrors)[:, None]
        return quat.multiply(quat.inverse(above), np.eye(4), above, self.rotations[:, None])


def continuous(rotations: np.ndarray) -> np.ndarray:
    """(frames, 4), each with the sign that is nearer to the one before, so that curves have no jumps."""
    flips = np.cumsum(np.concatenate([[rotations[0, 3] < 0], quat.dot(rotations[1:], rotations[:-1]) < 0])) % 2
    return np.where(flips[:, None], -rotations, rotations)


class Tracks:
    """The file's one animation. What stays as it is by default has no track, and what holds still has two keys."""

    def __init__(self, package: Package, name: str, times: np.ndarray, is_compact: bool) -> None:
        """`is_compact` stores rotations in 16 bits."""
        self._package, self.times, self._is_compact = package, times, is_compact
        self._animation = gl.Animation(name=name)
        self._samplers: dict[tuple[int, int], int] = {}  # by their two accessors
        self._inputs: dict[int, int] = {}  # by the number of keys

    def add_body(self, rig: Rig, part: Part, nodes: dict[int, int]) -> None:
        """`nodes` has one for each joint that may move."""
        count, joints = len(self.times), len(rig.skeleton)
        turns, moves = np.empty((joints, count, 4), np.float32), np.empty((joints, count, 3), np.float32)
        for start in range(0, count, BLOCK_FRAMES):
            block = slice(start, start + BLOCK_FRAMES)
            turned, moved = rig.changes(part.poses(self.times[block]))
            turns[:, block], moves[:, block] = turned.swapaxes(0, 1), moved.swapaxes(0, 1)
        for joint, node in nodes.items():
            if np.abs(moves[joint]).max() > STILL_METRES:
                self._add(node, "translation", rig.translation(joint, _keys(moves[joint], STILL_METRES)))
            if np.abs(turns[joint, :, :3]).max() > STILL_TURN:
                self._add(node, "rotation", _keys(rig.rotation(joint, turns[joint]), STILL_TURN))

    def add_weights(self, node: int, weights: np.ndarray, default: np.ndarray) -> None:
        """`weights` (frames, targets) of the node's mesh."""
        if np.abs(weights - default).max() > STILL_WEIGHT:
            self._add(node, "weights", _keys(weights, STILL_WEIGHT))

    def _add(self, node: int, path: str, keys: np.ndarray) -> None:
        if len(keys) not in self._inputs:
            times = self.times if len(keys) == len(self.times) else self.times[[0, -1]]
            self._inputs[len(keys)] = self._package.keys(times.astype("<f4"), is_bounded=True)
        values = np.rint(keys * 32767).astype("<i2") if path == "rotation" and self._is_compact else keys.astype("<f4")
        pair = self._inputs[len(keys)], self._package.keys(values.ravel() if path == "weights" else values)
        if pair not in self._samplers:
            sampler = gl.AnimationSampler(input=pair[0], output=pair[1])
            self._samplers[pair] = appended(self._animation.samplers, sampler)
        self._package.gltf.animations = [self._animation]  # only now, since glTF allows no empty one
        target = gl.AnimationChannelTarget(node=node, path=path)
        self._animation.channels.append(gl.AnimationChannel(sampler=self._samplers[pair], target=target))


def _keys(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Only the two ends, if they never change."""
    return values[[0, 0]] if len(values) > 2 and np.abs(values - values[0]).max() <= tolerance else values
