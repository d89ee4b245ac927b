"""An avatar as plain arrays, in its file's own units and axes. Readers such as `viewer.gltf.vrm` make one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.avatar.expressions import Expressions, LookAt
from viewer.motion.humanoid import BoneMap
from viewer.motion.skeleton import Skeleton
from viewer.scene.meshes import Mesh

NO_JOINT = -1

SPRING_JOINT = np.dtype(
    [
        ("joint", "i8"),
        ("centre", "i8"),  # the joint in whose space it has inertia, or NO_JOINT for the world
        ("tail", "f8", 3),  # the world position of its bone's far end, at rest
        ("gravity", "f8", 3),
        ("stiffness", "f8"),
        ("drag", "f8"),  # the fraction of its velocity that it loses in each step
        ("radius", "f8"),  # of the tail, in collisions
    ]
)
"""One joint of a chain of spring bones, with VRM's parameters."""

COLLIDER = np.dtype([("joint", "i8"), ("start", "f8", 3), ("end", "f8", 3), ("radius", "f8")])
"""A capsule that moves with a joint, by the world positions of its ends at rest. A sphere's two ends are equal."""

ROLL, AIM, ROTATION = range(3)
CONSTRAINT = np.dtype([("joint", "i8"), ("source", "i8"), ("kind", "i8"), ("weight", "f8"), ("axes", "f8", (3, 4))])
"""A VRM node constraint: a joint copies its source's ROLL about an axis or its whole ROTATION, or else AIMs at it.

The first row of `axes` is the roll or aim axis. For ROTATION, `axes` rotates the source's axes onto the joint's.
"""


@dataclass(frozen=True, eq=False)
class Springs:
    """An avatar's spring bones, and the colliders that push them."""

    joints: np.ndarray  # of SPRING_JOINT, parents first
    colliders: np.ndarray  # of COLLIDER
    collides: np.ndarray  # (joints, colliders) which pairs are tested


@dataclass(frozen=True, eq=False)
class Avatar:
    """A character as read from its file. It never changes: an `AvatarRig` poses it."""

    path: Path
    content_hash: str  # of the file, which identifies the avatar under any name
    credit: str  # its name and authors, or ""
    skeleton: Skeleton  # a joint for every node, with none rotated at rest
    nodes: np.ndarray  # (joints,) each joint's index in the file
    node_matrices: np.ndarray  # (joints, 4, 4) in the world at rest, with the nodes' own axes
    mesh: Mesh  # all its meshes as one, in the rest pose
    morph_targets: tuple[tuple[int, int], ...]  # for each, its node and its index among that node's targets
    bones: BoneMap  # as found, before the user's corrections; it may be incomplete
    vrm_bones: BoneMap  # exactly as VRM's table has them; empty if there is none
    expressions: Expressions
    look_at: LookAt
    springs: Springs
    constraints: np.ndarray  # of CONSTRAINT, parents first
    is_animated: bool  # whether the file holds animations too
    is_vrm0: bool  # VRM 0.x models face -Z
