"""The settings of a scene whose humanoids can wear an avatar."""

from dataclasses import dataclass
from pathlib import Path

from viewer.avatar.corrections import parse_corrections
from viewer.motion.formats.gltf.document import GLTF_SUFFIXES, has_key
from viewer.scene.settings import Settings, option


def _has_meshes(path: Path) -> bool:
    """A file with none can only be motion."""
    return has_key("POSITION", path)


@dataclass(frozen=True, kw_only=True)
class AvatarSettings(Settings):
    avatar: Path | None = option(
        None,
        "a glTF, GLB or VRM character to wear",
        suffixes=GLTF_SUFFIXES,
        claims=_has_meshes,
        reader="viewer.avatar.reading.file:read_avatar",
        rebuilds=True,
    )
    bones: tuple[str, ...] = option(
        (), "corrections to the avatar's bone map", metavar="BONE=NODE", belongs_to="avatar"
    )
    bone: str = option("", "the avatar's bone to mark and correct", label="Correct bone", belongs_to="avatar")

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_corrections(self.bones)
