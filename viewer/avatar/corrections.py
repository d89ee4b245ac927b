"""The user's corrections to an avatar's bone map: parsing, applying and storing them."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from viewer.avatar.avatar import Avatar
from viewer.errors import UserError, file_error, quote
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, LIMB_BONES, REQUIRED_BONES, SIDES, BoneMap
from viewer.storage.documents import DocumentFormat, ManagedDocument, from_table
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("bones", 1)

BoneCorrections = Mapping[str, str]
"""For each corrected bone, the name of one of the avatar's nodes, or "" to leave the bone unmapped."""


@dataclass(frozen=True)
class _StoredCorrections:
    bones: dict[str, str]


def parse_corrections(lines: Iterable[str]) -> BoneCorrections:
    """Parses lines of the form BONE=NODE. The bone's name may be in any case."""
    corrections, bones = {}, {bone.lower(): bone for bone in BONE}
    for line in lines:
        bone, equals, node = line.partition("=")
        if not equals or bone.strip().lower() not in bones:
            example = next(iter(get_close_matches(bone, BONE, n=1)), "leftHand")
            cure = f"Write one of VRM's bones and a node, as {example}=NAME."
            raise UserError(f"bones cannot hold {quote(line)}. {cure}")
        corrections[bones[bone.strip().lower()]] = node
    return corrections


def apply_corrections(avatar: Avatar, corrections: BoneCorrections) -> BoneMap:
    """The avatar's bone map with `corrections` applied in order. A node given to one bone is taken from any other."""
    bones, names = dict(avatar.bones), avatar.skeleton.names
    for bone, node in corrections.items():
        node = node if node in names else node.strip()
        if node and node not in names:
            hint = f"The nearest names are {', '.join(get_close_matches(node, names, cutoff=0))}."
            raise file_error(avatar.path, f"it has no node {quote(node)} to be {bone}. {hint}")
        bones = {other: joint for other, joint in bones.items() if other != bone and names[joint] != node}
        if node:
            bones[bone] = names.index(node)
    return bones


def bone_map_problem(avatar: Avatar, bones: BoneMap) -> str:
    """Tells the user why the humanoid cannot drive the avatar through `bones`. It is "" if it can."""
    if missing := [bone for bone in REQUIRED_BONES if bone not in bones]:
        others = f" or {len(missing) - 3} more bones" if len(missing) > 3 else ""
        return f"It has no {', '.join(missing[:3])}{others}"
    for side in SIDES:
        for limb in (LIMB_BONES[:3], LIMB_BONES[3:]):
            start, middle, end = avatar.skeleton.rest_positions[[bones[side + part] for part in limb]]
            if min(quat.length(middle - start), quat.length(end - middle)) < 1e-6:
                return f"Its {side}{limb[1]} is in the same place as the next bone"
    return ""


def load_corrections(avatar: Avatar) -> BoneCorrections:
    """The corrections stored for an avatar. Empty if there are none or, with a warning, if they cannot be used."""
    try:
        return _stored_document(avatar).read() or {}
    except UserError as error:
        log.warning(f"{error} The bones that you kept for {avatar.path.name} are not used.")
        return {}


def save_corrections(avatar: Avatar, corrections: BoneCorrections) -> None:
    """Appends `corrections` to the stored ones. Those are read afresh, since another window may have added to them."""
    stored = _stored_document(avatar).read_or_set_aside() or {}
    earlier = {bone: node for bone, node in stored.items() if bone not in corrections}
    _stored_document(avatar).write({"bones": earlier | dict(corrections)})


def delete_corrections(avatar: Avatar) -> None:
    _stored_document(avatar).write(None)


def _stored_document(avatar: Avatar) -> ManagedDocument[BoneCorrections]:
    """The file of an avatar's corrections. It is named by the avatar's content, and so survives a rename."""

    def parse(table: dict[str, Any]) -> BoneCorrections:
        corrections = parse_corrections(map("=".join, from_table(_StoredCorrections, table, Path()).bones.items()))
        apply_corrections(avatar, corrections)  # checks that the nodes exist
        return corrections

    return ManagedDocument(FORMAT, user_folder("config") / "bones" / f"{avatar.content_hash[:32]}.toml", parse)
