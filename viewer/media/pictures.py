"""Reads still pictures, upright and in sRGB, and converts between sRGB and linear light."""

import io
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.errors import UserError, file_error
from viewer.storage.files import MEGABYTE, check_readable, read_file_start

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_BYTES = 500 * MEGABYTE
MAX_PIXELS = 150_000_000
MAX_HDR_PIXELS = 8192 * 4096
LUMINANCE = np.array([0.2126, 0.7152, 0.0722], "f4")  # of linear red, green and blue
MID_GREY, SHOULDER = 0.18, 0.5  # in linear light
MAX_HDR_LIGHT = 1e6  # to which an infinite sun is clipped
MAX_GAIN = 1e4  # of the automatic exposure
HIGHLIGHT_PERCENTILE, MAX_HIGHLIGHT = 92, 1.2  # it keeps that percentile of the luminance under this

_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP")
_EXR_SIGNATURE = b"v/1\x01"


def read_picture(path: Path, max_size: tuple[int, int]) -> np.ndarray:
    """A picture's sRGB bytes (height, width, 3), shrunk to fit `max_size`. What is transparent is black."""
    from PIL import Image, ImageOps

    check_readable(path, MAX_BYTES)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise _too_large_error(path, MAX_PIXELS)
            stored.draft(None, (min(max_size), min(max_size)))  # a huge JPEG is quicker to decode at half its size
            ImageOps.exif_transpose(stored, in_place=True)
            image = _to_srgb(stored)
            image.thumbnail(max_size, Image.Resampling.LANCZOS)
            return np.asarray(image)
    except Image.DecompressionBombError:
        raise _too_large_error(path, MAX_PIXELS) from None
    except (OSError, SyntaxError, ValueError):
        problem = "no picture can be read: it is damaged, or not PNG, JPEG, WebP, AVIF, TIFF or BMP."
        raise file_error(path, f"{problem} Save it again as JPEG.") from None


def read_hdr(path: Path) -> np.ndarray:
    """The linear colours (height, width, 3) of a Radiance or OpenEXR picture, in its own units."""
    import av

    check_readable(path, MAX_BYTES)
    decoder = av.CodecContext.create("exr" if read_file_start(path).startswith(_EXR_SIGNATURE) else "hdr", "r")
    decoder.options = {"max_pixels": str(MAX_HDR_PIXELS)}
    try:
        frame, *_ = decoder.decode(av.Packet(path.read_bytes())) + decoder.decode(None)  # the second flushes it
    except (av.FFmpegError, ValueError):
        problem = f"it is damaged, not Radiance or OpenEXR, or over the limit of {MAX_HDR_PIXELS:,} pixels."
        raise file_error(path, f"{problem} Save it again, at 8K or less.") from None
    return np.nan_to_num(_float_pixels(frame, path), copy=False).clip(0, MAX_HDR_LIGHT)


def auto_expose(light: np.ndarray) -> np.ndarray:
    """Scales an HDR picture so that its usual luminance is a mid grey, or darker if it holds little but a few lamps."""
    luminance = shrink(light, (256, 128)) @ LUMINANCE + 1e-6
    usual = float(np.exp(np.log(luminance).mean()))
    highlight = np.percentile(luminance, HIGHLIGHT_PERCENTILE)
    return light * np.float32(min(MID_GREY / usual, MAX_HIGHLIGHT / highlight, MAX_GAIN))


def tone_map(light: np.ndarray) -> np.ndarray:
    """sRGB bytes from linear light, whose highlights are rolled off above `SHOULDER`."""
    pixels = np.empty(light.shape, np.uint8)
    for top in range(0, len(light), 64):  # in bands, as a whole 8K picture would take gigabytes
        band = light[top : top + 64]
        band = band + 0.03 * np.maximum(band.max(axis=2, keepdims=True) - 1, 0)  # so that a red sun burns out to white
        excess = np.maximum(band - SHOULDER, 0)
        pixels[top : top + 64] = linear_to_bytes(band - excess + (1 - SHOULDER) * excess / (excess + 1 - SHOULDER))
    return pixels


def shrink(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Floats of this width and height, each the mean of the `pixels` that it covers."""
    from PIL import Image

    channels = (Image.fromarray(np.ascontiguousarray(pixels[..., channel])) for channel in range(3))
    return np.dstack([np.asarray(channel.resize(size, Image.Resampling.BOX)) for channel in channels]).astype("f4")


def panorama_directions(height: int, width: int) -> np.ndarray:
    """The unit direction (height, width, 3) of each pixel of an equirectangular picture, whose middle is at -Z."""
    yaw = 2 * np.pi * ((np.arange(width) + 0.5) / width - 0.5)
    pitch = np.pi * (0.5 - (np.arange(height)[:, None] + 0.5) / height)
    return np.dstack(np.broadcast_arrays(np.cos(pitch) * np.sin(yaw), np.sin(pitch), -np.cos(pitch) * np.cos(yaw)))


def srgb_to_linear(levels: ArrayLike) -> np.ndarray:
    """Linear light from sRGB levels, both from 0 to 1."""
    levels = np.asarray(levels, "f4")
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def linear_to_bytes(light: np.ndarray) -> np.ndarray:
    """sRGB bytes from linear light, which is clipped at 1."""
    light = light.clip(0, 1)
    levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * levels + 0.5).astype(np.uint8)


def _to_srgb(image: "Image") -> "Image":
    """An RGB image, through the colour profile if it has a usable one, as a phone's Display P3 or a printer's CMYK."""
    from PIL import Image, ImageCms

    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow scales 16-bit colour down by itself, but would clip 16-bit grey
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    image = image if image.mode in ("RGB", "CMYK") else image.convert("RGB")
    with suppress(ImageCms.PyCMSError):
        if profile:
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    return image.convert("RGB")


def _float_pixels(frame: Any, path: Path) -> np.ndarray:
    """The pixels of a planar frame from PyAV, whose own conversions would clip them at 1."""
    if (dtype := {"f32le": "<f4", "f16le": "<f2"}.get(frame.format.name[-5:])) is None:
        raise file_error(path, "its pixels are whole numbers. Save it again with floats.")
    planes = [np.frombuffer(plane, dtype).reshape(frame.height, -1)[:, : frame.width] for plane in frame.planes]
    green, blue, red = planes[:3] if frame.format.name.startswith("gbr") else planes[:1] * 3
    return np.stack([red, green, blue], axis=-1, dtype="f4")


def _too_large_error(path: Path, limit: int) -> UserError:
    return file_error(path, f"the picture is over the limit of {limit // 1_000_000} million pixels. Scale it down.")
