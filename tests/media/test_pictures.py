"""Pictures as phones and editors save them."""

import struct
import zlib

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

from viewer.errors import UserError
from viewer.media.pictures import auto_expose, linear_to_bytes, read_hdr, read_picture, srgb_to_linear

SIZE = (8192, 4096)
QUARTERS = np.array([[(220, 30, 30), (30, 200, 40)], [(20, 40, 210), (230, 230, 230)]], np.uint8)
PICTURE = Image.fromarray(QUARTERS.repeat(24, 0).repeat(40, 1))


def quarters(path):
    pixels = read_picture(path, SIZE)
    assert (pixels.shape, pixels.dtype) == ((48, 80, 3), np.uint8)
    return pixels[12::24, 20::40].astype(int)


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *((suffix, "RGB") for suffix in (".png", ".jpg", ".webp", ".avif", ".tif", ".bmp")),
        *[(".png", "RGBA"), (".png", "P"), (".jpg", "CMYK"), (".tif", "CMYK")],
    ],
)
def test_every_format_and_mode_gives_the_same_picture_whatever_it_is_named(tmp_path, suffix, mode):
    (PICTURE.quantize(4) if mode == "P" else PICTURE.convert(mode)).save(path := tmp_path / f"a{suffix}")
    np.testing.assert_allclose(quarters(path.rename(tmp_path / "misnamed.png")), QUARTERS, atol=5)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize(("orientation", "stored"), [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (6, "ROTATE_90")])
def test_a_photo_is_turned_upright(tmp_path, suffix, orientation, stored):
    (exif := Image.Exif())[0x0112] = orientation
    PICTURE.transpose(Image.Transpose[stored]).save(path := tmp_path / f"a{suffix}", exif=exif)
    np.testing.assert_allclose(quarters(path), QUARTERS, atol=5)


def test_transparency_is_black_and_sixteen_bits_are_scaled(tmp_path):
    Image.new("RGBA", (80, 48), (200, 100, 0, 128)).save(tmp_path / "alpha.png")
    assert (quarters(tmp_path / "alpha.png") == (100, 50, 0)).all()
    Image.fromarray(np.full((48, 80), 100 * 257, np.uint16)).save(tmp_path / "grey.png")
    assert (quarters(tmp_path / "grey.png") == 100).all()


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PICTURE.save(
        tmp_path / "a.png",
        icc_profile=srgb.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ"),
    )
    np.testing.assert_allclose(quarters(tmp_path / "a.png"), QUARTERS[..., ::-1], atol=1)
    PICTURE.save(tmp_path / "b.png", icc_profile=srgb[:200])
    assert (quarters(tmp_path / "b.png") == QUARTERS).all()


def test_a_large_picture_is_shrunk_and_a_huge_or_damaged_one_refused(tmp_path):
    PICTURE.save(path := tmp_path / "a.png")
    assert read_picture(path, (40, 40)).shape == (24, 40, 3)
    content = path.read_bytes()
    for side in (13_000, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
        path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
        with pytest.raises(UserError, match=r"a\.png: .*150 million pixels"):
            read_picture(path, SIZE)
    for damaged in (content[: len(content) // 2], b"<html>"):
        path.write_bytes(damaged)
        with pytest.raises(UserError, match=r"a\.png: .*damaged"):
            read_picture(path, SIZE)


@pytest.mark.parametrize(("codec", "options"), [("hdr", {}), ("exr", {"format": "float"}), ("exr", {"format": "half"})])
def test_an_hdr_picture_keeps_its_light_above_one(tmp_path, codec, options):
    light = (np.random.default_rng(0).uniform(0.5, 1, (9, 18, 3)) * np.geomspace(0.01, 900, 18)[:, None]).astype("f4")
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.options = 18, 9, "gbrpf32le", options
    (packet,) = encoder.encode(av.VideoFrame.from_ndarray(light, "gbrpf32le"))
    (path := tmp_path / f"a%d.{codec}").write_bytes(bytes(packet))
    np.testing.assert_allclose(read_hdr(path), light, rtol=0.02)
    np.testing.assert_allclose(auto_expose(light), auto_expose(40 * light), rtol=0.01)
    path.write_bytes(b"no picture")
    with pytest.raises(UserError, match="not Radiance or OpenEXR"):
        read_hdr(path)


def test_srgb_bytes_survive_the_trip_through_linear_light():
    levels = np.arange(256)
    assert (linear_to_bytes(srgb_to_linear(levels / 255)) == levels).all()
    assert srgb_to_linear(0.5) == pytest.approx(0.214, abs=1e-3)
