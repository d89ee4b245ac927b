"""The crowd's motion as points, as skinned figures, and one person's as a clip."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from scenes.crowd.bodies import DRAWN, PoseTable, in_world, local_clip, root_axes
from scenes.crowd.figure import MATERIALS, PALETTE, figure, tints
from scenes.crowd.plan import Plan
from scenes.crowd.production import Production
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip, WorldPose, forward_kinematics
from viewer.motion.formats.npz import Points
from viewer.motion.humanoid import BODY_BONES, HUMANOID
from viewer.motion.skeleton import NO_PARENT, Skeleton
from viewer.scene.characters import ActorMotion, Character, ExportMaterial
from viewer.scene.frame import Colour
from viewer.scene.meshes import Mesh

BLOCK_POSES = 8000
STEPS = 4  # joints move in straight lines between rows of the table, which would shorten fast bones by millimetres
SINGLE_REACH = 8192  # metres from the origin within which float32 holds a millimetre
FEW = 100  # people. More get a lighter figure, and a skeleton with no fingers, eyes or jaw.

# Trousers, skin and hair. An engine loads a mesh again for each colouring, so each top has only one.
_OUTFITS: tuple[tuple[Colour, Colour, Colour], ...] = (
    ((0.018, 0.026, 0.05), (0.66, 0.4, 0.26), (0.1, 0.05, 0.02)),
    ((0.2, 0.17, 0.13), (0.19, 0.1, 0.056), (0.012, 0.01, 0.01)),
    ((0.3, 0.25, 0.18), (0.48, 0.29, 0.19), (0.02, 0.014, 0.011)),
    ((0.03, 0.035, 0.055), (0.72, 0.44, 0.29), (0.2, 0.1, 0.035)),
    ((0.018, 0.026, 0.05), (0.13, 0.058, 0.03), (0.012, 0.01, 0.01)),
    ((0.06, 0.06, 0.07), (0.36, 0.21, 0.13), (0.012, 0.01, 0.01)),
    ((0.018, 0.026, 0.05), (0.57, 0.34, 0.22), (0.05, 0.028, 0.015)),
    ((0.12, 0.11, 0.1), (0.27, 0.15, 0.09), (0.012, 0.01, 0.01)),
)


def point_blocks(plan: Plan, times: np.ndarray) -> Iterator[Points]:
    carries = bool(plan.clips["is_carrying"].any())
    table = PoseTable.of(plan.graph, lambda pose: pose.positions[:, BODY_BONES], carries, STEPS)
    people, names = np.arange(len(plan.sizes)), tuple(HUMANOID.names[bone] for bone in BODY_BONES)
    precision = np.float32 if _is_near(plan) else np.float64
    frames = max(1, BLOCK_POSES // len(people))
    for start in range(0, len(times), frames):
        moment = plan.at(people, times[start : start + frames, None])
        turned = table.at(plan.graph, moment) @ root_axes(moment, plan.sizes).swapaxes(-1, -2).copy()
        yield Points(names, turned + in_world(moment.places).astype(precision)[:, :, None], precision=precision)


def clip_of(plan: Plan, person: int, times: np.ndarray, fps: float) -> Clip:
    """On a humanoid of their own size."""
    return _unscaled_clip(plan, person, times, fps).change_basis(np.eye(3), float(plan.sizes[person]))


def everyone(production: Production) -> Character:
    """A plan that lies too far out for float32 is moved to the origin."""
    plan, count = production.plan, len(production.plan.sizes)
    origin = 0.0 if _is_near(plan) else production.maquette.origin
    bones = list(range(len(HUMANOID))) if count <= FEW else BODY_BONES
    skeleton, shape = _cut_down(bones), figure().lod_meshes[count > FEW]
    vertices = shape.vertices.copy()
    vertices["bones"] = np.searchsorted(bones, DRAWN[vertices["bones"].astype(int)])

    def poses(person: int, times: np.ndarray) -> WorldPose:
        clip = _unscaled_clip(plan, person, times, 1, origin)
        return forward_kinematics(skeleton, clip.rotations[:, bones], clip.translations[:, bones])

    tops = quat.normalise(tints(count, production.site.view.colours)[:, :3])
    outfits = (tops @ quat.normalise(PALETTE).T).argmax(axis=1)
    parts = [
        ActorMotion(
            production.scenario.people[person].name or f"Person {person + 1}",
            partial(poses, person),
            (tuple(PALETTE[outfit]), *_OUTFITS[outfit]),
            scale=float(plan.sizes[person]),
        )
        for person, outfit in enumerate(outfits)
    ]
    finishes = [ExportMaterial(name, 0.8) for name in MATERIALS]
    return Character(skeleton, Mesh("person", vertices, shape.triangles), parts, materials=finishes)


def _is_near(plan: Plan) -> bool:
    return np.abs(plan.clips["place"][:, :2]).max() < SINGLE_REACH


def _unscaled_clip(plan: Plan, person: int, times: np.ndarray, fps: float, origin: np.ndarray | float = 0.0) -> Clip:
    """On the humanoid, in a world that is scaled to make them its size."""
    moment = plan.at(np.full(len(times), person), times)
    clip = local_clip(plan, moment, fps)
    turns = quat.about_axis(quat.Y, moment.places[:, 2] + np.pi / 2)
    rotations, translations = clip.rotations.copy(), clip.translations.astype(float)
    rotations[:, 0] = quat.multiply(turns, rotations[:, 0])
    translations[:, 0] = quat.rotate(turns, translations[:, 0]) + in_world(moment.places, origin) / plan.sizes[person]
    return replace(clip, rotations=rotations, translations=translations)


def _cut_down(bones: list[int]) -> Skeleton:
    """The humanoid with only those bones, which include all their own parents."""
    parents, tips = HUMANOID.parents[bones], np.isin(HUMANOID.tip_parents, bones)
    return Skeleton(
        tuple(HUMANOID.names[bone] for bone in bones),
        np.where(parents == NO_PARENT, NO_PARENT, np.searchsorted(bones, parents)),
        HUMANOID.offsets[bones],
        np.searchsorted(bones, HUMANOID.tip_parents[tips]),
        HUMANOID.tip_offsets[tips],
    )
