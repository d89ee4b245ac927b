"""What real exporters write, read as glTF 2.0 and VRM specify it."""

import json
import struct
import zlib

import numpy as np
import pytest

from tests.support.models import Gltf, rigged
from tests.support.rigs import NAMINGS, dance, renamed
from viewer.app.glb.writer import write_glb
from viewer.avatar.costume import Costume
from viewer.avatar.expressing import gazing, morphs_of, weights_of
from viewer.avatar.reading import surfaces
from viewer.avatar.reading.file import read_avatar
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.scene.characters import Part

ROOF = np.array([[0, 1, 0], [0, 1, 1], [1, 0, 0], [-1, 0, 0]])  # two triangles that meet at a ridge
HALF = np.sqrt(0.5)


def roof(**node):
    """Its first morph target flattens it, and its second moves it."""
    file = Gltf()
    targets = [{"POSITION": file.accessor(it)} for it in (ROOF * (0, -1, 0), np.ones((4, 3)))]
    primitive = {"attributes": {"POSITION": file.accessor(ROOF)}, "indices": file.accessor([0, 1, 2, 1, 0, 3], "u2")}
    file.json |= {"nodes": [{"mesh": 0, **node}], "meshes": [{"primitives": [primitive | {"targets": targets}]}]}
    return file


def read(file, folder, **extensions):
    file.json["extensions"] = extensions
    return read_avatar(file.write(folder / "model.gltf"))


def morphs(avatar, **face):
    return morphs_of(avatar.expressions, weights_of(avatar.expressions, face)).tolist()


@pytest.mark.parametrize("stale", [(0, 2), (0, -1), (1, 0), (9, 0)])
def test_a_stale_bind_of_vrm_1_is_skipped_with_one_warning(tmp_path, warnings, stale):
    (file := roof()).json["nodes"].append({})
    binds = [{"node": node, "index": index, "weight": 0.5} for node, index in (stale, (0, 1), stale)]
    avatar = read(file, tmp_path, VRMC_vrm={"expressions": {"preset": {"happy": {"morphTargetBinds": binds}}}})
    assert morphs(avatar, happy=1) == [0, 0.5]
    assert ["model.gltf" in it and "happy" in it for it in warnings()] == [True]


@pytest.mark.parametrize("stale", [{"mesh": 0, "index": 7}, {"mesh": 3, "index": 0}])
def test_a_stale_bind_of_vrm_0_is_skipped_with_a_warning(tmp_path, warnings, stale):
    groups = [{"presetName": "a", "binds": [stale, {"mesh": 0, "index": 0, "weight": 100}]}]
    assert morphs(read(roof(), tmp_path, VRM={"blendShapeMaster": {"blendShapeGroups": groups}}), aa=1) == [1, 0]
    assert len(warnings()) == 1


@pytest.mark.parametrize("empty", [{"attributes": {}}, {"attributes": {"NORMAL": 0}}])
def test_a_primitive_with_no_positions_is_skipped_with_a_warning(tmp_path, warnings, empty):
    (file := roof()).json["meshes"][0]["primitives"].insert(0, empty)
    avatar = read(file, tmp_path)
    assert (len(avatar.mesh.triangles), len(avatar.targets)) == (2, 2)
    assert ["no positions" in it for it in warnings()] == [True]


def test_a_nodes_weights_win_over_its_meshs(tmp_path):
    file = roof(weights=[0, 0.75])
    file.json["meshes"][0]["weights"] = [0.25, 0.25]
    file.json["nodes"] += [{"mesh": 0}, {"mesh": 0, "weights": [1]}]
    assert morphs(read(file, tmp_path)) == [0, 0.75, 0.25, 0.25, 1, 0]


def test_a_glb_export_keeps_a_nodes_weights_and_leaves_an_empty_primitive_out(tmp_path, warnings):
    file = rigged(renamed(dance(), NAMINGS["unreal"]).skeleton)
    (primitive,) = primitives = file.json["meshes"][0]["primitives"]
    primitive["targets"], file.json["nodes"][-1]["weights"] = [{"POSITION": file.accessor(np.ones((66, 3)))}], [0.5]
    primitives.insert(0, {"attributes": {}})
    avatar = read(file, tmp_path)
    character = Costume(avatar, avatar.bones).character([Part("Actor", dance().pose_at)], [lambda time: {}])
    write_glb(tmp_path / "out.glb", "Dance", [character], np.arange(3) / 10)
    assert morphs(read_avatar(tmp_path / "out.glb")) == [0.5]
    assert len(warnings()) == 1  # of the original alone
    content = (tmp_path / "out.glb").read_bytes()
    channels = json.loads(content[20:][: int.from_bytes(content[12:16], "little")])["animations"][0]["channels"]
    assert "weights" not in {channel["target"]["path"] for channel in channels}


def ranges(kind):
    return {
        "VRMC_vrm": {"lookAt": {"type": kind} | {
            f"rangeMapHorizontal{name}": {"inputMaxValue": 90, "outputScale": scale}
            for name, scale in (("Inner", 4), ("Outer", 12 if kind == "bone" else 1))
        }}
    }  # fmt: skip


OLD_RANGES = {"VRM": {"firstPerson": {"lookAtHorizontalInner": {"yRange": 4}, "lookAtHorizontalOuter": {"yRange": 12}}}}
AT_REST = WorldPose(np.tile(quat.IDENTITY, (1, len(HUMANOID), 1)), HUMANOID.rest_positions[None])


@pytest.mark.parametrize("extensions", [ranges("bone"), OLD_RANGES])
@pytest.mark.parametrize(("look", "degrees"), [("lookleft", (6, 2)), ("lookright", (-2, -6))])
def test_the_eye_that_turns_to_the_nose_has_the_inner_range(tmp_path, extensions, look, degrees):
    pose, _ = gazing(read(roof(), tmp_path, **extensions).expressions, AT_REST, {look: 0.5})
    x, _, z = quat.rotate(pose.rotations[0, [BONE["leftEye"], BONE["rightEye"]]], quat.Z).T
    np.testing.assert_allclose(np.degrees(np.arctan2(x, z)), degrees, atol=1e-3)


@pytest.mark.parametrize("look", ["lookleft", "lookright"])
def test_gaze_by_expressions_has_the_outer_range_alone(tmp_path, look):
    _, face = gazing(read(roof(), tmp_path, **ranges("expression")).expressions, AT_REST, {look: 0.5})
    assert face[look] == pytest.approx(0.5)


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
    (file := roof()).json["meshes"][0]["primitives"][0]["material"] = 0
    file.json |= {"images": [{"uri": "skin.png"}], "textures": [{"source": 0}]}
    file.json["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    assert read(file, tmp_path).mesh.dress.panels[0].maps["base"].pixels.tolist() == [[rgba]]


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 1, -1), (1e-4, 1e-4, 1e-4)])
def test_missing_normals_are_flat(tmp_path, scale):
    mesh = read(roof(scale=scale), tmp_path).mesh
    expected = np.array([[HALF, HALF, 0], [-HALF, HALF, 0]])[:, None].repeat(3, axis=1)
    np.testing.assert_allclose(mesh.vertices["normal"][mesh.triangles], expected, atol=1e-6)


def test_flat_normals_follow_a_morph_target(tmp_path):
    mesh = read(roof(), tmp_path).mesh
    flattening = mesh.dress.moves[mesh.dress.details[:, 2].astype(int)]  # each vertex's first
    np.testing.assert_allclose((mesh.vertices["position"] + flattening[:, :3])[:, 1], 0, atol=1e-6)
    np.testing.assert_allclose(mesh.vertices["normal"] + flattening[:, 4:7], [quat.Y] * 6, atol=1e-6)


def test_a_model_that_flat_shading_would_take_past_a_limit_still_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(surfaces, "MAX_MOVES", 8)
    mesh = read(roof(), tmp_path).mesh
    np.testing.assert_allclose(mesh.vertices["normal"][:2], [quat.Y] * 2, atol=1e-6)
