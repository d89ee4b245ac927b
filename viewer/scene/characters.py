"""Skinned characters and their motion, as a scene hands them over for export."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.motion.clip import WorldPose
from viewer.motion.skeleton import Skeleton
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh

PoseFunction = Callable[[np.ndarray], WorldPose]
"""Gives an actor's poses (times, joints) at any song times."""


@dataclass(frozen=True, eq=False)
class ActorMotion:
    """One actor's motion, as functions of song time. A whole crowd's poses would not fit in memory at once."""

    name: str
    poses: PoseFunction
    tint: Colour | tuple[Colour, ...] = (1, 1, 1)  # for the whole mesh, or one for each of the character's materials
    morph_weights: Callable[[np.ndarray], np.ndarray] | None = None  # from song times to (times, targets)
    scale: float = 1.0  # of the mesh and its poses together, about the world's origin


@dataclass(frozen=True)
class ExportMaterial:
    """An untextured material for a built-in mesh. Its colour comes from the vertices and the actor's tint."""

    name: str
    roughness: float
    is_metal: bool = False


@dataclass(frozen=True, eq=False)
class GltfSource:
    """The glTF file that a character was read from. An export keeps its meshes, materials and rig as they are."""

    path: Path
    nodes: np.ndarray  # (joints,) the file's node for each joint
    morph_targets: tuple[tuple[int, int], ...]  # for each, its node and its index among that node's targets


@dataclass(frozen=True, eq=False)
class Character:
    """A mesh, modelled in its skeleton's rest pose, and all the actors that use it. With one joint, it is a prop."""

    skeleton: Skeleton
    mesh: Mesh
    actors: Sequence[ActorMotion]
    source: GltfSource | None = None
    materials: Sequence[ExportMaterial] = ()  # if given, the fourth component of a vertex's colour indexes these
