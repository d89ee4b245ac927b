"""The settings that every scene with avatars has."""

from dataclasses import dataclass
from pathlib import Path

from viewer.avatar.corrections import parse_corrections
from viewer.file_kinds import GLTF_SUFFIXES, gltf_has_meshes
from viewer.scene.settings import Settings, option


@dataclass(frozen=True, kw_only=True)
class AvatarSettings(Settings):
    """The avatar's file, and the corrections to its bone map that are not yet stored with it."""

    avatar: Path | None = option(
        None,
        "a glTF, GLB or VRM character to wear",
        suffixes=GLTF_SUFFIXES,
        claims=gltf_has_meshes,
        reader="viewer.gltf.vrm:read_avatar",
        rebuilds=True,
    )
    bones: tuple[str, ...] = option(
        (), "corrections to the avatar's bone map", metavar="BONE=NODE", belongs_to="avatar"
    )
    bone: str = option("", "the avatar's bone to mark and correct", label="Correct bone", belongs_to="avatar")

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_corrections(self.bones)
