"""Decodes a model's textures, once each."""

import io
import logging
import warnings

import numpy as np
from PIL import Image

from viewer.errors import UserError, about
from viewer.motion.formats.gltf.document import Document
from viewer.scene.dress import Texture

log = logging.getLogger(__name__)

MAX_SIDE = 8192  # pixels
SHOWN_SIDE = 2048  # larger ones are shrunk to this
MAX_PIXELS = 200_000_000  # in all, once shrunk
CLAMPED, MIRRORED, NEAREST = 33071, 33648, 9728  # OpenGL's numbers, which glTF uses


class Textures:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._pixels: dict[int, np.ndarray | None] = {}  # by image
        self._made: dict[tuple, Texture] = {}

    def get(self, index: int, is_colour: bool) -> Texture | None:
        """None if its image is missing or damaged, which is only worth a warning."""
        texture = self._document.item("textures", index)
        source = texture.extensions.get("EXT_texture_webp", {}).get("source", texture.source)
        if source is None:
            return None
        self._document.item("images", source)
        if source not in self._pixels:
            self._pixels[source] = self._decoded(source)
        if (pixels := self._pixels[source]) is None:
            return None
        across, down = (wrap != CLAMPED for wrap in self.wraps(index))
        is_blocky = (
            texture.sampler is not None and self._document.item("samplers", texture.sampler).magFilter == NEAREST
        )
        return self._made.setdefault(
            (source, texture.sampler, is_colour), Texture(pixels, is_colour, (across, down), is_blocky)
        )

    def wraps(self, index: int) -> tuple[int, int]:
        number = self._document.item("textures", index).sampler
        sampler = None if number is None else self._document.item("samplers", number)
        return (sampler.wrapS, sampler.wrapT) if sampler else (0, 0)

    def _decoded(self, index: int) -> np.ndarray | None:
        document = self._document
        too_large = document.error(f"texture {index} is over the limit of {MAX_SIDE:,} pixels a side.", "Shrink it.")
        try:
            content = document.image(index)
        except UserError as error:
            if not document.gltf.images[index].uri:  # then it is the model's own buffer that is damaged
                raise
            log.warning(f"{error} A plain material stands in for that texture.")
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP"))
                if max(image.size) > MAX_SIDE:
                    raise too_large
                shown = _as_rgba(image)
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, SyntaxError, ValueError):
            log.warning(
                about(document.path, f"texture {index} is no sound PNG, JPEG or WebP. A plain material stands in.")
            )
            return None
        if (factor := -(-max(shown.size) // SHOWN_SIDE)) > 1:  # by band, as an opaque material's colour ignores alpha
            shown = Image.merge("RGBA", [band.reduce(factor) for band in shown.split()])
        if (
            shown.width * shown.height + sum(it.size // 4 for it in self._pixels.values() if it is not None)
            > MAX_PIXELS
        ):
            raise document.error(f"its textures are over the limit of {MAX_PIXELS:,} pixels in all.", "Shrink some.")
        return np.asarray(shown)


def _as_rgba(image: Image.Image) -> Image.Image:
    """Pillow scales 16-bit colour to 8 bits, but would clip 16-bit grey to white."""
    if not image.mode.startswith("I"):
        return image.convert("RGBA")
    levels = np.asarray(image)
    grey, is_shown = (levels >> 8).astype(np.uint8), levels != image.info.get("transparency", -1)
    return Image.fromarray(np.dstack([grey, grey, grey, is_shown * np.uint8(255)]))
