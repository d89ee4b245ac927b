"""A character as plain arrays, in its file's own units and axes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.motion.humanoid import BoneMap
from viewer.motion.skeleton import Skeleton
from viewer.scene.meshes import Mesh

NO_JOINT = -1
GROUPS = (
    ("aa", "ih", "ou", "ee", "oh"),
    ("blink", "blinkleft", "blinkright"),
    ("lookleft", "lookright", "lookup", "lookdown"),
)
"""The expressions of the mouth, the lids and the gaze, each of which others may override."""

SPRING = np.dtype(
    [
        ("joint", "i8"),
        ("centre", "i8"),  # the joint whose own motion does not swing it, or NO_JOINT
        ("tail", "f8", 3),  # at rest
        ("gravity", "f8", 3),
        *[(name, "f8") for name in ("stiffness", "drag", "radius")],
    ]
)
COLLIDER = np.dtype([("joint", "i8"), ("start", "f8", 3), ("end", "f8", 3), ("radius", "f8")])
"""A capsule, at rest. A sphere starts where it ends."""

ROLL, AIM, COPY = range(3)
CONSTRAINT = np.dtype([("joint", "i8"), ("source", "i8"), ("kind", "i8"), ("weight", "f8"), ("axes", "f8", (3, 4))])
"""The first row of `axes` is what rolls or aims. For a copy they turn the source's own axes into the joint's."""


@dataclass(frozen=True, eq=False)
class Expressions:
    names: Mapping[str, int]  # several may mean one expression
    morphs: np.ndarray  # (expressions, targets) what each adds to the morph weights
    styles: np.ndarray  # (expressions, panels) of STYLE, likewise
    is_binary: np.ndarray  # (expressions,)
    overrides: np.ndarray  # (expressions, groups) by how much its weight subdues each of GROUPS
    resting: np.ndarray  # (targets,) morph weights
    turns_eyes: bool  # gaze moves bones, and not expressions
    gaze: np.ndarray  # (eyes, 4, 2) for left, right, up and down: the most radians that count, and what they come to


@dataclass(frozen=True, eq=False)
class Springs:
    joints: np.ndarray  # of SPRING, parents first
    colliders: np.ndarray  # of COLLIDER
    meets: np.ndarray  # (joints, colliders) whether the one bounces off the other


@dataclass(frozen=True, eq=False)
class Avatar:
    path: Path
    identity: str  # of the file's content
    credit: str
    skeleton: Skeleton  # every node, none of them turned at rest
    nodes: np.ndarray  # (joints,) each one's index in the file
    mesh: Mesh  # all its meshes, in that rest pose
    targets: tuple[tuple[int, int], ...]  # for each morph target, its node and its place among that mesh's
    bones: BoneMap  # as found, which may be too few to dance with
    expressions: Expressions
    springs: Springs
    constraints: np.ndarray  # of CONSTRAINT, parents first
    is_animated: bool
    vrm_bones: BoneMap  # as its VRM table has them, if it has one
    node_matrices: np.ndarray  # (joints, 4, 4) in the world at rest, with the nodes' own axes
    is_vrm0: bool  # and so it faces -Z
