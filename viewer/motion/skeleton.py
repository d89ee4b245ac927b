"""A hierarchy of joints as flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

NO_PARENT = -1


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A tree of joints in depth-first order, so parents come first and a subtree is a slice. It may have many roots."""

    names: tuple[str, ...]
    parents: np.ndarray  # (joints,)
    offsets: np.ndarray  # (joints, 3) from the parent, in the rest pose, where no joint is turned
    tip_parents: np.ndarray  # (tips,) a tip ends a bone and is no joint: BVH's End Site
    tip_offsets: np.ndarray  # (tips, 3)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def roots(self) -> list[int]:
        return np.flatnonzero(self.parents == NO_PARENT).tolist()

    @cached_property
    def children(self) -> list[list[int]]:
        return [np.flatnonzero(self.parents == joint).tolist() for joint in range(len(self))]

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The joints one step below a root, then those two steps below, and so on."""
        depths = np.array([len(self.path_from_root(joint)) - 1 for joint in range(len(self))])
        return [np.flatnonzero(depths == depth) for depth in range(1, depths.max() + 1)]

    @cached_property
    def ancestor_jumps(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For pointer jumping: joints and their ancestors one step up; then two steps up, four, and so on."""
        jumps, above = [], self.parents
        while len(joints := np.flatnonzero(above != NO_PARENT)):
            jumps.append((joints, above[joints]))
            above = np.where(above == NO_PARENT, NO_PARENT, above[above])
        return jumps

    @cached_property
    def rest_positions(self) -> np.ndarray:
        """The world positions (joints, 3) of the rest pose."""
        positions = self.offsets.copy()
        for joints in self.levels:
            positions[joints] += positions[self.parents[joints]]
        return positions

    def path_from_root(self, joint: int) -> list[int]:
        """The joints from the root down to `joint`, both included."""
        joints = [joint]
        while self.parents[joints[-1]] != NO_PARENT:
            joints.append(int(self.parents[joints[-1]]))
        return joints[::-1]

    def subtree(self, joint: int) -> range:
        """The indices of `joint` and all its descendants."""
        end = joint + 1
        while end < len(self) and self.parents[end] >= joint:
            end += 1
        return range(joint, end)

    def pruned(self, joints: ArrayLike) -> "Skeleton":
        """The skeleton of some `joints` alone, with no tips. They are in order, and include all their ancestors."""
        kept = np.asarray(joints)
        parents = np.where(self.parents[kept] == NO_PARENT, NO_PARENT, kept.searchsorted(self.parents[kept]))
        names = tuple(self.names[joint] for joint in kept)
        return Skeleton(names, parents, self.offsets[kept], self.tip_parents[:0], self.tip_offsets[:0])

    def common_ancestor(self, a: int, b: int) -> int:
        return max(set(self.path_from_root(a)) & set(self.path_from_root(b)))

    def tip_offset(self, joint: int) -> np.ndarray:
        """The offset of the joint's first tip, or zero."""
        tips = self.tip_offsets[self.tip_parents == joint]
        return tips[0] if len(tips) else np.zeros(3, np.float32)
