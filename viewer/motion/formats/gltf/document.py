"""Opens a glTF file through pygltflib, and hands out its parts with every index and length checked."""

import base64
import json
import mmap
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np

from viewer.errors import UserError, file_error, quoted
from viewer.motion.formats.source import MAX_BYTES, MAX_NUMBER
from viewer.storage.files import check_readable, read_text, start_of

GLTF_SUFFIXES = (".gltf", ".glb", ".vrm", ".vrma")
MAX_ACCESSORS = 20_000
MAX_VALUES = 50_000_000  # in one accessor

_UNDERSTOOD = (
    "KHR_materials_",
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_lights",
    "EXT_texture_webp",
    "VRM",
)
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_AGAIN = "Export or download it again."


def has_key(key: str, path: Path) -> bool:
    """A quick look at a file's JSON, without parsing it. A file that cannot be read is left to its reader."""
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(f'"{key}"'.encode()) >= 0
    return False


class Document:
    def __init__(self, path: Path) -> None:
        check_readable(path, MAX_BYTES)
        self.path = path
        self._buffers: dict[int, bytes] = {}
        with self.reading():
            self.gltf: Any = self._parse()
            if not self.gltf.asset.version.startswith("2."):
                raise self.error(f"it is glTF {quoted(self.gltf.asset.version)}.", "Export it as glTF 2.0.")
            for name in self.gltf.extensionsRequired:
                if not name.startswith(_UNDERSTOOD):
                    cure = "Export it again without that: no mesh compression, and PNG or JPEG textures."
                    raise self.error(f"it needs the extension {quoted(name)}, which is not supported.", cure)

    def error(self, problem: str, cure: str = _AGAIN) -> UserError:
        return file_error(self.path, f"{problem} {cure}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Any value in the file may be of the wrong kind, or missing."""
        try:
            with np.errstate(all="ignore"):
                yield
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
            struct.error,
        ) as error:
            raise self.error(f"this is not valid glTF ({str(error)[:100]}).") from None

    def extension(self, name: str) -> dict[str, Any]:
        """Empty if the file has none of that name."""
        return self.gltf.extensions.get(name) or {}

    def item(self, kind: str, index: Any) -> Any:
        """From one of the file's lists, such as "nodes"."""
        return self.pick(getattr(self.gltf, kind), index, kind)

    def pick(self, items: Any, index: Any, kind: str) -> Any:
        if type(index) is not int or not 0 <= index < len(items):
            raise self.error(f"index {str(index)[:20]} is out of range: there are {len(items)} {kind}.")
        return items[index]

    def numbers(self, values: Any, default: tuple[float, ...]) -> np.ndarray:
        """A short list from the file's JSON, as long as `default`."""
        numbers = np.array(default if values is None else values, float).reshape(len(default))
        if not (np.abs(numbers) <= MAX_NUMBER).all():
            raise self.error("it holds a number that is infinite, or is no number.")
        return numbers

    def array(self, index: int) -> np.ndarray:
        """An accessor's values (count, width). Normalised integers become floats."""
        accessor = self.item("accessors", index)
        kind, shape = np.dtype(_COMPONENTS[accessor.componentType]), (accessor.count, _WIDTHS[accessor.type])
        if shape[0] * shape[1] > MAX_VALUES:
            raise self.error(f"accessor {index} is over the limit of {MAX_VALUES:,} numbers.", "Simplify the model.")
        values = np.zeros(shape, kind) if accessor.bufferView is None else self._rows(accessor, kind, shape)
        if sparse := accessor.sparse:
            places = self._rows(sparse.indices, np.dtype(_COMPONENTS[sparse.indices.componentType]), (sparse.count, 1))
            if places.max(initial=0) >= len(values):
                raise self.error(f"an index of sparse accessor {index} is out of range.")
            values[places[:, 0]] = self._rows(sparse.values, kind, (sparse.count, shape[1]))
        if kind.kind == "f" and not (np.abs(values) <= MAX_NUMBER).all():
            raise self.error(f"accessor {index} holds a number that is infinite, or is no number.")
        return np.maximum(values / np.float32(np.iinfo(kind).max), -1) if accessor.normalized else values

    def view(self, index: int) -> memoryview:
        """The bytes of a buffer view."""
        view = self.item("bufferViews", index)
        content = self.buffer(view.buffer)
        if not 0 <= view.byteOffset <= view.byteOffset + view.byteLength <= len(content):
            raise self.error(f"buffer {view.buffer} is cut short: buffer view {index} lies beyond its end.")
        return memoryview(content)[view.byteOffset : view.byteOffset + view.byteLength]

    def buffer(self, index: int) -> bytes:
        uri = self.item("buffers", index).uri
        if index not in self._buffers:
            self._buffers[index] = self._fetch(uri) if uri else self.gltf.binary_blob() or b""
        return self._buffers[index]

    def image(self, index: int) -> bytes:
        """Still encoded."""
        image = self.item("images", index)
        return self._fetch(image.uri) if image.uri else bytes(self.view(image.bufferView))

    def _parse(self) -> Any:
        from pygltflib import GLTF2, Attributes, Node

        @dataclass
        class MorphedNode(Node):
            weights: list[float] | None = None  # which pygltflib leaves out

        is_binary = start_of(self.path).startswith(b"glTF")
        content = self.path.read_bytes() if is_binary else read_text(self.path, MAX_BYTES).encode()
        if is_binary and len(content) < int.from_bytes(content[8:12], "little"):
            raise self.error("the file is cut short.")
        if content.count(b'"componentType"') > MAX_ACCESSORS:  # counted, since parsing so many takes minutes
            raise self.error(f"it is over the limit of {MAX_ACCESSORS:,} accessors.", "Export fewer animations.")
        with warnings.catch_warnings(action="ignore"):
            gltf = GLTF2.load_from_bytes(content) if is_binary else GLTF2.from_json(content, infer_missing=True)
        text = content[20 : 20 + int.from_bytes(content[12:16], "little")] if is_binary else content
        stated = json.loads(text).get("nodes") or []
        gltf.nodes = [
            MorphedNode(**vars(node), weights=table.get("weights"))
            for node, table in zip(gltf.nodes, stated, strict=True)
        ]
        for primitive in (primitive for mesh in gltf.meshes for primitive in mesh.primitives):
            primitive.attributes = primitive.attributes or Attributes()
        return gltf

    def _rows(self, reference: Any, kind: np.dtype, shape: tuple[int, int]) -> np.ndarray:
        content, size = self.view(reference.bufferView), shape[1] * kind.itemsize
        stride = self.item("bufferViews", reference.bufferView).byteStride or size
        if not (stride >= size and 0 <= reference.byteOffset <= len(content) - (shape[0] - 1) * stride - size):
            raise self.error(f"buffer view {reference.bufferView} is cut short: an accessor lies beyond its end.")
        return np.ndarray(shape, kind, content, reference.byteOffset, (stride, kind.itemsize)).copy()

    def _fetch(self, uri: str) -> bytes:
        """pygltflib would follow any path. A model may name only what is in its own folder, links included."""
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        folder, name = self.path.resolve().parent, unquote(uri).replace("\\", "/")
        if urlsplit(uri).scheme or name.startswith("/") or not (folder / name).resolve().is_relative_to(folder):
            raise self.error(f"it names {quoted(uri)}, which is outside its folder.", "Export it as one .glb file.")
        check_readable(folder / name, MAX_BYTES)
        return (folder / name).read_bytes()
