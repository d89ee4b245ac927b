"""Reads the joints that follow others: VRM's springs and its node constraints."""

from typing import Any

import numpy as np

from viewer.avatar.avatar import AIM, COLLIDER, CONSTRAINT, COPY, NO_JOINT, ROLL, SPRING, Springs
from viewer.math import quaternions as quat
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import Tree, joint_of, turn_of

LOOSE_END = 0.07  # metres that VRM 0.x adds to a chain's last bone
MAX_COLLIDERS = 1000


def read_springs(document: Document, tree: Tree, table: dict[str, Any]) -> Springs:
    if len(table.get("colliders", [])) > MAX_COLLIDERS:
        raise document.error(f"it is over the limit of {MAX_COLLIDERS:,} spring colliders.", "Remove some.")
    colliders = np.array([_collider(document, tree, each) for each in table.get("colliders", [])], COLLIDER)
    springs, meets, rest = {}, {}, tree.skeleton.rest_positions
    for chain in table.get("springs", []):
        groups = [
            document.pick(table.get("colliderGroups", []), it, "collider groups")
            for it in chain.get("colliderGroups", [])
        ]
        met = [document.pick(range(len(colliders)), it, "colliders") for group in groups for it in group["colliders"]]
        centre = joint_of(document, tree, chain["center"]) if "center" in chain else NO_JOINT
        for link, following in zip(chain["joints"], chain["joints"][1:], strict=False):
            joint = joint_of(document, tree, link["node"])
            if following["node"] is None:
                tail = rest[joint] + LOOSE_END * quat.normalise(tree.skeleton.offsets[joint])
            else:
                tail = rest[joint_of(document, tree, following["node"])]
            defaults = {"gravityPower": 0, "stiffness": 1, "dragForce": 0.5, "hitRadius": 0}
            power, stiffness, drag, radius = document.numbers([link.get(*it) for it in defaults.items()], (0,) * 4)
            gravity = power * quat.normalise(document.numbers(link.get("gravityDir"), (0, -1, 0)))
            if quat.length(tail - rest[joint]) > 1e-5:
                springs[joint], meets[joint] = (
                    (joint, centre, tail, gravity, stiffness, np.clip(drag, 0, 1), radius),
                    met,
                )
    table_of_meetings = np.array([np.isin(range(len(colliders)), meets[joint]) for joint in sorted(meets)], bool)
    joints = np.array([springs[joint] for joint in sorted(springs)], SPRING)
    return Springs(joints, colliders, table_of_meetings.reshape(len(joints), len(colliders)))


def read_constraints(document: Document, tree: Tree) -> np.ndarray:
    rows = []
    for node, joint in tree.joints.items():
        table = document.gltf.nodes[node].extensions.get("VRMC_node_constraint", {}).get("constraint", {})
        for kind, name in ((ROLL, "roll"), (AIM, "aim"), (COPY, "rotation")):
            if details := table.get(name):
                source, axes = joint_of(document, tree, details["source"]), np.zeros((3, 4))
                own, other = quat.to_matrix(turn_of(tree.world[[joint, source]]))
                axis = details.get(name + "Axis", "X")
                axes[:, :3] = (
                    own @ other.T if kind == COPY else own[:, "XYZ".index(axis[-1])] * (-1 if "Neg" in axis else 1)
                )
                rows.append((joint, source, kind, document.numbers(details.get("weight"), (1,))[0], axes))
    return np.array(rows, CONSTRAINT)


def _collider(document: Document, tree: Tree, table: dict[str, Any]) -> tuple:
    joint, shape = (
        joint_of(document, tree, table["node"]),
        table["shape"].get("capsule") or table["shape"].get("sphere", {}),
    )
    ends = [[*document.numbers(shape.get(name, shape.get("offset")), (0, 0, 0)), 1] for name in ("offset", "tail")]
    return joint, *(ends @ tree.world[joint, :3].T), document.numbers(shape.get("radius"), (0,))[0]
