"""The people of the crowd as actors, for export."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from scenes.crowd.building import PlannedCrowd
from scenes.crowd.figures import MATERIALS, SKIN_BONES, TOP_COLOURS, PoseTable, person_mesh, person_tints, root_matrices
from scenes.crowd.floor import heading_rotations, to_world
from scenes.crowd.plan import CrowdPlan
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, WorldPose, forward_kinematics
from viewer.motion.formats.npz import Points
from viewer.motion.graph.graph import FPS
from viewer.motion.graph.props import with_carrying_arms
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.scene.actors import Actor, Character, ExportMaterial
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh

ROWS_PER_FRAME = 4  # of the table. Joints move straight between rows, so fewer would shorten fast bones by millimetres.
FLOAT32_RANGE = 8192  # metres from the origin within which float32 resolves a millimetre
MAX_DETAILED_PEOPLE = 100  # a larger crowd gets a coarser mesh, and a skeleton with no fingers, eyes or jaw

# Trousers, skin and hair. An engine loads a mesh again for each colouring, so each colour of top has only one.
OUTFITS: tuple[tuple[Colour, Colour, Colour], ...] = (
    ((0.018, 0.026, 0.05), (0.66, 0.4, 0.26), (0.1, 0.05, 0.02)),
    ((0.2, 0.17, 0.13), (0.19, 0.1, 0.056), (0.012, 0.01, 0.01)),
    ((0.3, 0.25, 0.18), (0.48, 0.29, 0.19), (0.02, 0.014, 0.011)),
    ((0.03, 0.035, 0.055), (0.72, 0.44, 0.29), (0.2, 0.1, 0.035)),
    ((0.018, 0.026, 0.05), (0.13, 0.058, 0.03), (0.012, 0.01, 0.01)),
    ((0.06, 0.06, 0.07), (0.36, 0.21, 0.13), (0.012, 0.01, 0.01)),
    ((0.018, 0.026, 0.05), (0.57, 0.34, 0.22), (0.05, 0.028, 0.015)),
    ((0.12, 0.11, 0.1), (0.27, 0.15, 0.09), (0.012, 0.01, 0.01)),
)


def crowd_actors(crowd: PlannedCrowd, lead: int | None) -> list[Actor]:
    """Everyone, sharing one character. In a GLB, a crowd that is too far out for float32 is moved to the origin."""
    plan, count = crowd.plan, len(crowd.plan.scales)
    origin, is_large = 0.0 if _fits_float32(plan) else crowd.origin, count > MAX_DETAILED_PEOPLE
    bones = BODY_BONES if is_large else list(range(len(HUMANOID)))
    skeleton, mesh = _humanoid_subset(bones), person_mesh().lod_meshes[is_large]
    vertices = mesh.vertices.copy()
    vertices["bones"] = np.searchsorted(bones, SKIN_BONES[vertices["bones"].astype(int)])

    def world_poses(person: int, times: np.ndarray) -> WorldPose:
        clip = _unscaled_clip(plan, person, times, origin)
        return forward_kinematics(skeleton, clip.rotations[:, bones], clip.translations[:, bones])

    tops = quat.normalise(person_tints(count, crowd.site.view.colours)[:, :3])
    outfits = (tops @ quat.normalise(TOP_COLOURS).T).argmax(axis=1)
    materials = [ExportMaterial(name, 0.8) for name in MATERIALS]
    character, points = Character(skeleton, Mesh("person", vertices, mesh.triangles), materials), _points_function(plan)
    actors = []
    for person, outfit in enumerate(outfits):
        name = crowd.scenario.people[person].name or f"Person {person + 1}"
        tints, scale = (tuple(TOP_COLOURS[outfit]), *OUTFITS[outfit]), float(plan.scales[person])
        motion, poses = partial(_unscaled_clip, plan, person), partial(world_poses, person)
        actors.append(Actor(name, motion, tints, character, scale, is_lead=person == lead, poses=poses, points=points))
    return actors


def _points_function(plan: CrowdPlan) -> Callable[[np.ndarray], Points]:
    """A function that gives everyone's joints at once, from a table of poses that it makes on first use."""
    people, names = np.arange(len(plan.scales)), tuple(HUMANOID.names[bone] for bone in BODY_BONES)
    has_boxes, precision = bool(plan.clips["is_carrying"].any()), np.float32 if _fits_float32(plan) else np.float64
    build_table = partial(PoseTable.build, plan.graph, lambda pose: pose.positions[:, BODY_BONES])
    table = cache(partial(build_table, has_boxes, ROWS_PER_FRAME))

    def points(times: np.ndarray) -> Points:
        sample = plan.sample(people, times[:, None])
        offsets = table().look_up(plan.graph, sample) @ root_matrices(sample, plan.scales).swapaxes(-1, -2).copy()
        return Points(names, offsets + to_world(sample.placements).astype(precision)[:, :, None], precision=precision)

    return points


def _fits_float32(plan: CrowdPlan) -> bool:
    return np.abs(plan.clips["placement"][:, :2]).max() < FLOAT32_RANGE


def _unscaled_clip(plan: CrowdPlan, person: int, times: np.ndarray, origin: np.ndarray | float = 0.0) -> Clip:
    """One person's motion on the humanoid itself. Scaled by their scale, it is in the world about `origin`."""
    sample = plan.sample(person, times)
    clip = plan.graph.poses.at(sample.frames / FPS)
    rotations = np.where(sample.clips["is_carrying"][:, None, None], with_carrying_arms(clip.rotations), clip.rotations)
    root_rotations, root_positions = heading_rotations(sample.placements[:, 2]), to_world(sample.placements, origin)
    translations = clip.translations.astype(float)
    rotations[:, 0] = quat.multiply(root_rotations, rotations[:, 0])
    translations[:, 0] = quat.rotate(root_rotations, translations[:, 0]) + root_positions / plan.scales[person]
    return replace(clip, rotations=rotations, translations=translations)


def _humanoid_subset(bones: list[int]) -> Skeleton:
    """The humanoid with only `bones`, which are sorted and include all their own parents."""
    names, parents = tuple(HUMANOID.names[bone] for bone in bones), HUMANOID.parents[bones]
    parents = np.where(parents == NO_PARENT, NO_PARENT, np.searchsorted(bones, parents))
    has_tip = np.isin(HUMANOID.tip_parents, bones)
    tip_parents = np.searchsorted(bones, HUMANOID.tip_parents[has_tip])
    return Skeleton(names, parents, HUMANOID.offsets[bones], tip_parents, HUMANOID.tip_offsets[has_tip])
