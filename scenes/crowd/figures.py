"""The people as they are drawn: one skinned mesh at six levels of detail, and a table of its poses.

Every frame of the motion graph is posed once, so posing a person costs a look-up and one transform.
"""

import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from scenes.crowd.floor import to_world
from scenes.crowd.plan import CrowdPlan, PlanSample
from viewer.kit.figures import bind_to_bones, mirror_part
from viewer.motion.clip import BLOCK_FRAMES, WorldPose
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.graph.props import with_carrying_arms
from viewer.motion.humanoid import BONE, HUMANOID, LIMB_BONES, SIDES
from viewer.scene.meshes import Mesh, compose_trs, merge_meshes, round_profile, tube
from viewer.storage.folders import ASSETS

_LIMBS = (side + bone for side in SIDES for bone in (*LIMB_BONES, "Toes"))
SKIN_BONES = np.sort([BONE[bone] for bone in ("hips", "chest", "upperChest", "head", *_LIMBS)])  # of the humanoid's
MATERIALS = ("top", "trousers", "skin", "hair")  # crowd_person.frag finds the index in a vertex's alpha
TOP_COLOURS = np.array(
    [
        (0.56, 0.085, 0.035),  # brick
        (0.24, 0.03, 0.05),  # wine
        (0.02, 0.06, 0.20),  # navy
        (0.015, 0.17, 0.19),  # teal
        (0.68, 0.30, 0.025),  # ochre
        (0.72, 0.20, 0.12),  # coral
        (0.10, 0.22, 0.42),  # cornflower
        (0.11, 0.20, 0.06),  # moss
    ]
)


@dataclass(frozen=True, eq=False)
class PoseTable:
    """Some function of a pose in root space, such as its skinning matrices, tabulated over a motion graph."""

    rows: np.ndarray  # (1 or 2, count, ...): as recorded, and then with the arms of someone who carries a box
    rows_per_frame: int

    @classmethod
    def build(
        cls, graph: MotionGraph, function: Callable[[WorldPose], np.ndarray], has_boxes: bool, rows_per_frame: int = 1
    ) -> "PoseTable":
        """Tabulates `function`. The rows for carrying are made only if the crowd `has_boxes`."""
        blocks, times = [], np.arange(len(graph.poses) * rows_per_frame) / (FPS * rows_per_frame)
        for start in range(0, len(times), BLOCK_FRAMES):
            clip = graph.poses.at(times[start : start + BLOCK_FRAMES])
            versions = [clip, replace(clip, rotations=with_carrying_arms(clip.rotations))] if has_boxes else [clip]
            blocks.append([function(version.world_pose()) for version in versions])
        return cls(np.concatenate(blocks, axis=1, dtype=np.float32), rows_per_frame)

    def look_up(self, graph: MotionGraph, sample: PlanSample) -> np.ndarray:
        """The value for each entry of `sample`, interpolated linearly between two rows of its edge."""
        exact = sample.frames * self.rows_per_frame
        last = (graph.first_frames[sample.clips["edge"] + 1] - 1) * self.rows_per_frame
        before = np.minimum(exact.astype(int), last - 1)
        flat = self.rows.reshape(-1, self.rows[0, 0].size)
        rows = before + sample.clips["is_carrying"] * (len(flat) - self.rows.shape[1])
        start, values = flat.take(rows, axis=0), flat.take(rows + 1, axis=0)
        values -= start
        values *= (exact - before).astype(np.float32)[..., None]
        values += start
        return values.reshape(*before.shape, *self.rows.shape[2:])


def skinning_matrices(pose: WorldPose) -> np.ndarray:
    """The transforms (frames, bones, 3, 4) of `SKIN_BONES` from the rest pose."""
    transforms = compose_trs(pose.positions[:, SKIN_BONES], pose.rotations[:, SKIN_BONES])
    transforms[..., 3] -= np.einsum("fbij,bj->fbi", transforms[..., :3], HUMANOID.rest_positions[SKIN_BONES])
    return transforms


def root_matrices(sample: PlanSample, scales: np.ndarray) -> np.ndarray:
    """The scale and rotation (..., 3, 3) from each person's root space to the world."""
    cosine, sine = np.cos(sample.placements[..., 2]) * scales, np.sin(sample.placements[..., 2]) * scales
    matrices = np.zeros((*cosine.shape, 3, 3), np.float32)
    matrices[..., 0, 0] = matrices[..., 2, 2] = -sine
    matrices[..., 0, 2], matrices[..., 1, 1], matrices[..., 2, 0] = cosine, scales, -cosine
    return matrices


def world_transforms(
    plan: CrowdPlan, table: PoseTable, people: np.ndarray, times: np.ndarray | float, origin: np.ndarray
) -> np.ndarray:
    """Looks up a table of transforms for `people`, and moves them (people, bones, 3, 4) to the world about `origin`."""
    sample = plan.sample(people, times)
    transforms = root_matrices(sample, plan.scales[people])[:, None] @ table.look_up(plan.graph, sample)
    transforms[..., 3] += to_world(sample.placements, origin).astype(np.float32)[:, None]
    return transforms


def person_tints(count: int, colour_count: int) -> np.ndarray:
    """Each person's tint (count, 4): their top's colour, and a number from 0 to 1 that picks their other colours."""
    draws = np.random.default_rng(3).random((count, 3))
    tops = TOP_COLOURS[(draws[:, 0] * colour_count).astype(int)] * (0.85 + 0.3 * draws[:, 1:2])
    return np.column_stack([tops, draws[:, 2]]).astype(np.float32)


@cache
def person_mesh() -> Mesh:
    """The figure of assets/crowd/figure.toml, with a coarser level of detail for each of five heights in pixels."""
    parts = tomllib.loads((ASSETS / "crowd" / "figure.toml").read_text(encoding="utf-8"))
    coarser = (
        (380, _build_level(parts, "near", sides=8, subdivisions=1)),
        (130, _build_level(parts, "rough", sides=6)),
        (75, _build_level(parts, "rough", sides=4)),
        (46, _build_level(parts, "far", sides=3)),
        (20, _build_level(parts, "speck", sides=3)),
    )
    return replace(_build_level(parts, "close", sides=16, subdivisions=2), lods=coarser)


def _build_level(parts: dict[str, Any], level: str, sides: int, subdivisions: int = 0) -> Mesh:
    """One level of detail. Unless it is subdivided, it has only the rings that each part lists under `level`."""
    meshes = []
    for name, part in parts.items():
        if not subdivisions and level not in part:
            continue
        axis, bones, rings = "xyz".index(part["axis"]), list(part["bones"]), np.array(part["rings"])
        is_limb = bones[0].startswith("left")
        part_sides = sides if is_limb or level == "speck" else max(sides, 4)
        rings = round_profile(rings, subdivisions) if subdivisions else rings[part[level]]
        rings[:, 3:] /= math.cos(math.pi / part_sides) ** 0.75  # few sides would make it look thin
        mesh = tube(name, rings, axis, part_sides, part.get("squareness", 2))
        bind_to_bones(mesh, mesh.vertices["position"][:, axis], bones, list(part["bones"].values()))
        if not subdivisions:  # one bone a vertex is much the cheapest
            mesh.vertices["weights"] = (1, 0, 0, 0)
        mesh.vertices["colour"] = (1, 1, 1, MATERIALS.index(part["material"]))
        meshes += [mesh, mirror_part(mesh)] if is_limb else [mesh]
    figure = merge_meshes(f"person {level} {sides}", meshes)
    figure.vertices["bones"] = np.searchsorted(SKIN_BONES, figure.vertices["bones"])
    return figure
