"""A figure's skeleton: VRM's humanoid bones, chains of spring bones, and the colliders that keep those off the body."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from tools.figure.painting import ramp
from tools.figure.surfaces import MIRROR, Weights, other_side
from viewer.math import quaternions as quat


@dataclass(frozen=True)
class Spring:
    """How a chain swings, in VRM's terms, and which groups of colliders stop it."""

    stiffness: float
    drag: float
    gravity: float
    radii: tuple[float, float]  # in collisions, at its root and at its end
    colliders: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Chain:
    """A chain of spring bones. The last of its joints only marks its end."""

    joints: list[str]
    points: np.ndarray  # (joints, 3)
    spring: Spring


@dataclass(frozen=True, eq=False)
class Collider:
    """A capsule that moves with a joint."""

    group: str
    joint: str
    ends: np.ndarray  # (2, 3)
    radius: float


class Rig:
    """A skeleton under construction. No joint is rotated at rest, and parents come first."""

    def __init__(self) -> None:
        self.parents: dict[str, str | None] = {}
        self.positions: dict[str, np.ndarray] = {}
        self.chains: list[Chain] = []
        self.colliders: list[Collider] = []
        self.constraints: dict[str, tuple[str, float]] = {}  # by joint: whose rotation it copies, and how much of it

    def add_joints(self, parent: str | None, joints: dict[str, ArrayLike]) -> None:
        """Adds joints at these positions, each the child of the one before."""
        for name, position in joints.items():
            self.parents[name], self.positions[name] = parent, np.asarray(position, float)
            parent = name

    def add_paired_joints(self, parent: str, joints: dict[str, ArrayLike]) -> None:
        """Adds joints on the left, and their mirror images."""
        self.add_joints(parent, joints)
        self.add_joints(other_side(parent), {other_side(name): MIRROR * at for name, at in joints.items()})

    def add_collider(self, group: str, joint: str, start: ArrayLike, end: ArrayLike, radius: float) -> None:
        """Adds a capsule, and for a joint on the left its mirror image too."""
        ends = np.array([start, end], float)
        self.colliders.append(Collider(group, joint, ends, radius))
        if joint != other_side(joint):
            self.colliders.append(Collider(group, other_side(joint), ends * MIRROR, radius))

    def add_chain(self, name: str, parent: str, points: np.ndarray, spring: Spring) -> Chain:
        """Adds spring bones through `points`. They are named after `name` and numbered."""
        joints = [f"{name}{len(self.chains)}_{index}" for index in range(len(points))]
        self.add_joints(parent, dict(zip(joints, points, strict=True)))
        self.chains.append(Chain(joints, points, spring))
        return self.chains[-1]


def blend_along(values: np.ndarray, first: str, *handovers: tuple[float, float, str]) -> dict[str, np.ndarray]:
    """Skin weights along a limb. Each handover is a range of `values`, and the joint that takes over across it."""
    weights = {first: np.ones(np.shape(values))}
    for start, end, joint in handovers:
        weights = overlay(weights, {joint: 1}, ramp(values, start, end))
    return weights


def overlay(under: Weights, over: Weights, amount: np.ndarray) -> dict[str, np.ndarray]:
    """Mixes two sets of skin weights, with `amount` of the second."""
    return {joint: (1 - amount) * under.get(joint, 0) + amount * over.get(joint, 0) for joint in {**under, **over}}


def chain_weights(chains: Sequence[Chain], points: np.ndarray, anchor: Weights) -> dict[str, np.ndarray]:
    """Skins `points` (..., 3) to their two nearest chains. What lies before the chains keeps the `anchor` weights."""
    distances, places = np.stack([_nearest_place(chain.points, points) for chain in chains], axis=1)
    shares = 1 / (distances + 1)
    if len(chains) > 2:  # a chain's share reaches 0 just as another becomes nearer, so nothing tears
        shares = np.maximum(shares - np.sort(shares, axis=0)[-3], 0) + 1e-12
    weights: dict[str, np.ndarray] = {}
    for chain, share, place in zip(chains, shares / shares.sum(axis=0), places, strict=True):
        handovers = [(index - 0.4, index + 0.4, joint) for index, joint in enumerate(chain.joints[1:-1], 1)]
        along = overlay(anchor, blend_along(place, chain.joints[0], *handovers), ramp(place, 0, 0.4))
        weights |= {joint: weights.get(joint, 0) + share * weight for joint, weight in along.items()}
    return weights


def _nearest_place(polyline: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each point, as (2, ...): its distance from a polyline, and how many segments along that it is nearest."""
    options = []
    for index, (start, end) in enumerate(pairwise(polyline)):
        fraction = np.clip((points - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
        options.append([quat.length(start + fraction[..., None] * (end - start) - points), index + fraction])
    candidates = np.array(options)
    return np.take_along_axis(candidates, candidates[:, :1].argmin(axis=0)[None], axis=0)[0]
