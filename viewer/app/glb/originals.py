"""Copies all of a user's glTF file but its animations into a package, with what lay beside it packed in."""

from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from io import BytesIO
from typing import Any

from PIL import Image

from viewer.app.glb.packing import Package, appended
from viewer.errors import UserError
from viewer.motion.formats.gltf.document import Document

_KEPT = ("cameras", "images", "materials", "meshes", "nodes", "samplers", "skins", "textures", "extensions", "extras")
# These refer to accessors, views or animations, which get new numbers. A file that opens can do without them.
_LEFT_OUT = (
    *("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing"),
    *("EXT_structural_metadata", "KHR_animation_pointer", "VRMC_vrm_animation"),
)


def copy_original(document: Document, package: Package) -> None:
    """Into an empty package. Nodes, meshes and materials keep their numbers, by which VRM's tables know them."""
    original, gltf = document.gltf, package.gltf
    for name in _KEPT:
        setattr(gltf, name, getattr(original, name))
    gltf.asset = replace(original.asset, generator=gltf.asset.generator)
    gltf.extensionsRequired = original.extensionsRequired
    gltf.extensionsUsed = [name for name in original.extensionsUsed if name not in _LEFT_OUT]
    for mesh in gltf.meshes:  # a primitive with no attributes is not valid glTF
        mesh.primitives = [it for it in mesh.primitives if it.attributes.POSITION is not None] or mesh.primitives
    primitives = [primitive for mesh in gltf.meshes for primitive in mesh.primitives]
    for owner in (gltf, *gltf.nodes, *primitives):
        owner.extensions = {name: value for name, value in (owner.extensions or {}).items() if name not in _LEFT_OUT}

    copier = _Copier(document, package)
    for primitive in primitives:
        primitive.attributes = copier.attributes(primitive.attributes)
        primitive.targets = [copier.attributes(target) for target in primitive.targets or []]
        primitive.indices = copier.accessor(primitive.indices)
    for skin in gltf.skins:
        skin.inverseBindMatrices = copier.accessor(skin.inverseBindMatrices)
    missing = {index for index in range(len(gltf.images)) if not _pack_image(document, package, index)}
    _drop_textures(gltf, {index for index, texture in enumerate(gltf.textures) if texture.source in missing})


class _Copier:
    """Copies accessors as they are asked for, so that those of the old animations stay behind."""

    def __init__(self, document: Document, package: Package) -> None:
        self._document, self._package = document, package
        self._accessors: dict[int, int] = {}
        self._views: dict[int, int] = {}

    def attributes(self, attributes: Any) -> dict[str, int | None]:
        named = attributes if isinstance(attributes, dict) else vars(attributes)
        return {name: self.accessor(index) for name, index in named.items()}

    def accessor(self, index: int | None) -> int | None:
        if index is None:
            return None
        if index not in self._accessors:
            accessor = self._document.item("accessors", index)
            for user in (accessor, accessor.sparse.indices, accessor.sparse.values) if accessor.sparse else [accessor]:
                if user.bufferView is None:
                    user.byteOffset = None  # pygltflib's default of 0 is not allowed there
                else:
                    user.bufferView = self._view(user.bufferView)
            self._accessors[index] = appended(self._package.gltf.accessors, accessor)
        return self._accessors[index]

    def _view(self, index: int) -> int:
        if index not in self._views:
            content, old = self._document.view(index), self._document.gltf.bufferViews[index]
            self._views[index] = self._package.view(content, byteStride=old.byteStride, target=old.target)
        return self._views[index]


def _pack_image(document: Document, package: Package, index: int) -> bool:
    """False if it is missing or no picture, of which loading has warned. One white pixel then holds its number."""
    image = document.gltf.images[index]
    try:
        content = document.image(index)
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "WEBP")) as picture:
            kind, is_found = str(picture.format).lower().replace("mpo", "jpeg"), True
    except (UserError, OSError, Image.DecompressionBombError):
        Image.new("RGB", (1, 1), "white").save(blank := BytesIO(), "PNG")
        content, kind, is_found = blank.getvalue(), "png", False
    image.uri, image.mimeType, image.bufferView = None, f"image/{kind}", package.view(content)
    return is_found


def _drop_textures(gltf: Any, missing: set[int]) -> None:
    for material in gltf.materials:
        if material.emissiveTexture and material.emissiveTexture.index in missing:
            material.emissiveFactor = None  # or all of it would glow
        for slots in _tables(material):
            for name in [name for name in slots if name.endswith("Texture")]:
                if any(slot.get("index") in missing for slot in _tables(slots[name])):
                    del slots[name]  # a class then answers with its default, None
    for material in gltf.extensions.get("VRM", {}).get("materialProperties", []):
        slots = material.get("textureProperties", {})
        material["textureProperties"] = {name: index for name, index in slots.items() if index not in missing}


def _tables(value: Any) -> Iterator[dict[str, Any]]:
    """Its own values by name, and those of all within it, whether pygltflib has a class for them or not."""
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        yield value
        for inner in list(value.values()):
            yield from _tables(inner)
