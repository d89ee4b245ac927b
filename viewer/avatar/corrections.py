"""The user's corrections to an avatar's bone map, and those that they keep for it whatever its file is called."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from viewer.avatar.avatar import Avatar
from viewer.errors import UserError, file_error, quoted
from viewer.math import quaternions as quat
from viewer.motion.humanoid import BONE, LIMB_BONES, REQUIRED_BONES, SIDES, BoneMap
from viewer.storage.documents import DocumentFormat, KeptDocument, from_table
from viewer.storage.folders import user_folder

log = logging.getLogger(__name__)

FORMAT = DocumentFormat("bones", 1)

Corrections = Mapping[str, str]
"""For a bone, the name of one of the avatar's nodes, or "" for none."""


@dataclass(frozen=True)
class _Stored:
    bones: dict[str, str]


def parse_corrections(lines: Iterable[str]) -> Corrections:
    """Each is BONE=NODE."""
    corrections, bones = {}, {bone.lower(): bone for bone in BONE}
    for line in lines:
        bone, sign, node = line.partition("=")
        if not sign or bone.strip().lower() not in bones:
            example = next(iter(get_close_matches(bone, BONE, n=1)), "leftHand")
            raise UserError(
                f"bones cannot hold {quoted(line)}. Write one of VRM's bones and a node, as {example}=NAME."
            )
        corrections[bones[bone.strip().lower()]] = node
    return corrections


def corrected_bones(avatar: Avatar, corrections: Corrections) -> BoneMap:
    """A node that is given to one bone is taken from any other."""
    bones, names = dict(avatar.bones), avatar.skeleton.names
    for bone, node in corrections.items():
        node = node if node in names else node.strip()
        if node and node not in names:
            choices = ", ".join(get_close_matches(node, names, cutoff=0))
            raise file_error(
                avatar.path, f"it has no node {quoted(node)} to be {bone}. The nearest names are {choices}."
            )
        bones = {other: joint for other, joint in bones.items() if other != bone and names[joint] != node}
        bones |= {bone: names.index(node)} if node else {}
    return bones


def what_is_lacking(avatar: Avatar, bones: BoneMap) -> str:
    """Why the humanoid cannot move it, or "" if it can."""
    if missing := [bone for bone in REQUIRED_BONES if bone not in bones]:
        return "It has no " + ", ".join(missing[:3]) + f" or {len(missing) - 3} more bones" * (len(missing) > 3)
    for side in SIDES:
        for limb in (LIMB_BONES[:3], LIMB_BONES[3:]):
            start, bend, end = avatar.skeleton.rest_positions[[bones[side + part] for part in limb]]
            if min(quat.length(bend - start), quat.length(end - bend)) < 1e-6:
                return f"Its {side}{limb[1]} is in the same place as the next bone"
    return ""


def kept_corrections(avatar: Avatar) -> Corrections:
    """Empty, with a warning, if their file cannot be used."""
    try:
        return _kept(avatar).read() or {}
    except UserError as error:
        log.warning(f"{error} The bones that you kept for {avatar.path.name} are not used.")
        return {}


def keep_corrections(avatar: Avatar, corrections: Corrections) -> None:
    """Adds them, last, to those that are kept now, which another window may have added to."""
    kept = _kept(avatar).read_to_replace() or {}
    earlier = {bone: node for bone, node in kept.items() if bone not in corrections}
    _kept(avatar).write({"bones": earlier | dict(corrections)})


def forget_corrections(avatar: Avatar) -> None:
    _kept(avatar).write(None)


def _kept(avatar: Avatar) -> KeptDocument[Corrections]:
    def parse(table: dict[str, Any]) -> Corrections:
        corrections = parse_corrections(map("=".join, from_table(_Stored, table, Path()).bones.items()))
        corrected_bones(avatar, corrections)
        return corrections

    return KeptDocument(FORMAT, user_folder("config") / "bones" / f"{avatar.identity[:32]}.toml", parse)
