"""Puts an avatar together from the parts of its file."""

import logging
from pathlib import Path

import numpy as np

from viewer.avatar.avatar import Avatar
from viewer.avatar.reading import vrm0
from viewer.avatar.reading.expressions import read_expressions
from viewer.avatar.reading.followers import read_constraints, read_springs
from viewer.avatar.reading.materials import read_materials
from viewer.avatar.reading.surfaces import read_surfaces
from viewer.avatar.sway import Followers
from viewer.errors import about
from viewer.motion.formats.gltf import rig
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import read_tree
from viewer.storage.files import content_hash

log = logging.getLogger(__name__)


def read_avatar(path: Path) -> Avatar:
    """From glTF, GLB, VRM 0.x or VRM 1.0."""
    document = Document(path)
    with document.reading():
        tree = read_tree(document)
        vrm = document.extension("VRMC_vrm") or vrm0.body(document)
        surfaces = read_surfaces(document, tree, read_materials(document))
        for things in surfaces.skipped:
            log.warning(about(path, f"its {things} are not drawn."))
        meta = vrm.get("meta", {})
        credit = " by ".join(filter(None, [meta.get("name"), ", ".join(filter(None, meta.get("authors", [])))]))
        avatar = Avatar(
            path,
            content_hash(path),
            credit or str(document.gltf.asset.copyright or ""),
            tree.skeleton,
            tree.nodes,
            surfaces.mesh,
            surfaces.targets,
            next(iter(rig.found_bones(document, tree)), rig.stated_bones(document, tree)),
            read_expressions(document, vrm, surfaces),
            read_springs(document, tree, document.extension("VRMC_springBone") or vrm0.springs(document)),
            read_constraints(document, tree),
            bool(document.gltf.animations),
            rig.vrm_bones(document, tree),
            tree.world,
            bool(document.extension("VRM")) and not document.extension("VRMC_vrm"),
        )
    _rehearse(avatar)
    return avatar


def _rehearse(avatar: Avatar) -> None:
    """Compiles and measures what the first frame needs here, where waiting stalls no window."""
    followers = Followers(avatar, [])
    transforms = followers.constrained(np.tile(np.eye(3, 4), (1, len(avatar.skeleton), 1, 1)))
    if followers.has_springs:
        followers.stepped(None, transforms[0])
    assert avatar.mesh.bone_boxes and avatar.mesh.ball
