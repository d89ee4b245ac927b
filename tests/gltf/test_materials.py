"""Materials and their textures, as exporters write them."""

import struct
import zlib

import numpy as np
import pytest

from tests.support.models import add_texture, read_model, roof_gltf


def read_material(file, folder):
    return read_model(file, folder).mesh.materials.primitives[0].material


@pytest.mark.parametrize(
    ("colour_type", "levels", "key", "rgba"),
    [
        (0, [0x4040], None, [64, 64, 64, 255]),
        (0, [0x4040], 0x4040, [64, 64, 64, 0]),
        (0, [0x4040], 0x4041, [64, 64, 64, 255]),
        (4, [0x4040, 0x8080], None, [64, 64, 64, 128]),
        (2, [0x1010, 0x4040, 0xFFFF], None, [16, 64, 255, 255]),
        (6, [0x1010, 0x4040, 0xFFFF, 0x8080], None, [16, 64, 255, 128]),
    ],
)
def test_a_16_bit_png_keeps_its_levels(tmp_path, colour_type, levels, key, rgba):
    chunks = [b"IHDR" + struct.pack(">IIBB3x", 1, 1, 16, colour_type), *([b"tRNS" + key.to_bytes(2)] if key else [])]
    chunks += [b"IDAT" + zlib.compress(b"\0" + np.array(levels, ">u2").tobytes()), b"IEND"]
    framed = ((len(it) - 4).to_bytes(4) + it + zlib.crc32(it).to_bytes(4) for it in chunks)
    (tmp_path / "skin.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    file = add_texture(roof_gltf(), "skin.png")
    assert read_material(file, tmp_path).textures["base_colour"].pixels.tolist() == [[rgba]]


@pytest.mark.parametrize("content", [None, b"no picture"])
def test_a_missing_or_damaged_texture_gets_a_warning_and_a_plain_material(tmp_path, warnings, content):
    if content:
        (tmp_path / "skin.png").write_bytes(content)
    file = add_texture(roof_gltf(), "skin.png")
    material = read_material(file, tmp_path)
    assert not material.textures
    assert material.params["base_colour"] == pytest.approx([0.6, 0.6, 0.6, 1])
    assert ["plain material" in it for it in warnings()] == [True]


def test_factors_are_read_and_the_unstated_ones_have_their_defaults(tmp_path):
    file = roof_gltf()
    file.json["meshes"][0]["primitives"][0]["material"] = 0
    mtoon = {"outlineWidthMode": "screenCoordinates", "outlineWidthFactor": 0.25}
    extensions = {"VRMC_materials_mtoon": mtoon, "KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    file.json["materials"] = [{"emissiveFactor": [0.5, 0, 1], "alphaMode": "MASK", "extensions": extensions}]
    material = read_material(file, tmp_path)
    assert (material.shading, material.alpha_mode, material.double_sided) == ("mtoon", "MASK", False)
    expected = {"emissive": [2, 0, 4], "outline_width": -0.25, "alpha_cutoff": 0.5, "base_colour": [1, 1, 1, 1]}
    assert {name: material.params[name].tolist() for name in expected} == expected
