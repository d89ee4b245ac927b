"""A user's own file, exported with our animation."""

import json
import shutil

import numpy as np
import pytest

from tests.support.avatar import write_avatar
from tests.support.files import MOTION, needs_real_takes
from tests.support.glb import Glb, complaints
from viewer.app.glb.writer import write_glb
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.formats.gltf.document import Document
from viewer.motion.formats.gltf.nodes import read_tree
from viewer.scene.bones import ball
from viewer.scene.characters import Character, Origin, Part

TIMES = np.arange(4) / 10
REAL = ["gltf_cesiumman/CesiumMan.glb", "vrm0/cryptovoxels.vrm", "gltf_fox/Fox.gltf"]


@pytest.fixture(scope="module", params=[0, 1])
def pip(request, tmp_path_factory):
    return write_avatar(tmp_path_factory.mktemp("pip") / "pip.vrm", request.param)


def shaken(skeleton, seed):
    """Every joint turns and moves at random."""
    random, shape = np.random.default_rng(seed), (len(TIMES), len(skeleton))
    rotations = quat.normalise(random.normal(size=(*shape, 4)))
    return Clip(skeleton, 10, rotations, skeleton.offsets + random.normal(0, 0.02, (*shape, 3)))


def export(source, out, scales=(1,), targets=(), morphs=None):
    tree = read_tree(Document(source))
    clips = [shaken(tree.skeleton, seed) for seed in range(len(scales))]
    parts = [Part(f"Actor {n}", clips[n].pose_at, morphs=morphs, scale=scale) for n, scale in enumerate(scales)]
    write_glb(out, "test", [Character(tree.skeleton, ball(), parts, Origin(source, tree.nodes, targets))], TIMES)
    return Glb(out), tree, clips


def check_bones(source, out, scales):
    glb, tree, clips = export(source, out, scales)
    found, skins = glb.matrices(TIMES), np.array_split(glb.json["skins"], len(scales))
    for own, clip, scale in zip(skins, clips, scales, strict=True):
        pose, joints = clip.world_pose(), [tree.joints[node] for node in skins[0][0]["joints"]]
        axes = quat.to_matrix(pose.rotations) @ tree.world[:, :3, :3]
        expected = scale * np.concatenate([axes, pose.positions[..., None]], axis=-1)[:, joints]
        np.testing.assert_allclose(found[:, own[0]["joints"], :3], expected, atol=3e-4 * np.abs(expected).max())
    return glb


def test_an_avatar_keeps_its_file_and_takes_our_poses(pip, tmp_path):
    glb, original = check_bones(pip, tmp_path / "out.glb", (1, 0.8)), Glb(pip)
    assert glb.json["extensions"] == original.json["extensions"]
    assert [it["extensions"] for it in glb.json["materials"]] == [it["extensions"] for it in original.json["materials"]]
    assert len(glb.json["meshes"]) == len(original.json["meshes"])
    assert [glb.view(it["bufferView"]) for it in glb.json["images"]] == [
        original.view(it["bufferView"]) for it in original.json["images"]
    ]
    assert set(complaints(tmp_path / "out.glb")) <= set(complaints(pip))


def test_morphs_become_weights_for_every_actor(pip, tmp_path):
    original = Glb(pip)
    counts = [len(mesh["primitives"][0].get("targets", [])) for mesh in original.json["meshes"]]
    face = next(index for index, node in enumerate(original.nodes) if "mesh" in node and counts[node["mesh"]] > 2)
    ramps = np.column_stack([TIMES, 1 - TIMES])
    glb, *_ = export(pip, tmp_path / "out.glb", (1, 1), ((face, 2), (face, 0)), lambda times: ramps)
    tracks = [values.reshape(len(TIMES), -1) for (_, path), (_, values) in glb.tracks().items() if path == "weights"]
    assert len(tracks) == 2
    for weights in tracks:
        np.testing.assert_allclose(weights[:, [2, 0]], ramps, atol=1e-6)
        assert not weights[:, 1].any()
    assert set(complaints(tmp_path / "out.glb")) <= set(complaints(pip))


@needs_real_takes
@pytest.mark.parametrize("name", REAL)
def test_real_models_take_our_poses_in_place_of_their_own(tmp_path, name):
    glb = check_bones(MOTION / "formats" / name, tmp_path / "out.glb", (1.2, 1))
    assert [animation["name"] for animation in glb.json["animations"]] == ["test"]
    assert not any("uri" in each for each in [*glb.json["buffers"], *glb.json.get("images", [])])
    inherited = [] if name.endswith(".gltf") else complaints(MOTION / "formats" / name)
    assert set(complaints(tmp_path / "out.glb")) <= {each for each in inherited if each.startswith("warning")}


@pytest.fixture
def fox(tmp_path):
    for name in ("Fox.gltf", "Fox.bin", "Texture.png"):
        shutil.copyfile(MOTION / "formats" / "gltf_fox" / name, tmp_path / name)
    return tmp_path / "Fox.gltf"


@needs_real_takes
def test_a_matrix_that_mirrors_and_scales_is_taken_apart(fox, tmp_path):
    model = json.loads(fox.read_text())
    model["nodes"][model["scenes"][0]["nodes"][0]]["matrix"] = [0, 0, 0.01, 0, 0, 0.01, 0, 0, 0.01, 0, 0, 0, 1, 2, 3, 1]
    fox.write_text(json.dumps(model))
    check_bones(fox, tmp_path / "out.glb", (1,))
    assert complaints(tmp_path / "out.glb") == []


@needs_real_takes
def test_a_missing_texture_is_dropped(fox, tmp_path):
    (tmp_path / "Texture.png").unlink()
    glb, *_ = export(fox, tmp_path / "out.glb")
    assert "baseColorTexture" not in glb.json["materials"][0]["pbrMetallicRoughness"]
    assert complaints(tmp_path / "out.glb") == []


def test_exporting_an_export_does_not_grow_it(pip, tmp_path):
    first, *_ = export(pip, tmp_path / "first.glb")
    second, *_ = export(tmp_path / "first.glb", tmp_path / "second.glb")
    assert len(second.json["accessors"]) == len(first.json["accessors"])
    assert len(second.binary) == len(first.binary)
