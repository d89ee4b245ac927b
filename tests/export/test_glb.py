"""Each scene's GLB and exported avatars, read back with none of the product's code."""

import json
import shutil

import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.support import scenes
from tests.support.avatar import write_avatar
from tests.support.crowds import write_room
from tests.support.files import MOTION, ODD, needs_real_takes, written
from tests.support.glb import Glb, validator_issues
from tests.support.models import read_model, rigged_gltf
from tests.support.rigs import NAMINGS, dance, renamed, write_dance
from viewer.avatar.rig import AvatarRig
from viewer.errors import UserError
from viewer.export.glb import write_glb
from viewer.export.motion import skinned_actors
from viewer.gltf.document import GltfDocument
from viewer.gltf.nodes import read_node_tree
from viewer.gltf.vrm import read_avatar
from viewer.kit.figures import joint_mesh, mannequin
from viewer.math import quaternions as quat
from viewer.motion.clip import Clip
from viewer.motion.humanoid import HUMANOID, humanoid_clip
from viewer.scene.actors import Actor, Character, GltfSource

TIMES = np.arange(60) / 10
MILLIMETRE = 0.001
SHORT_TIMES = np.arange(4) / 10
REAL_MODELS = ["gltf_cesiumman/CesiumMan.glb", "vrm0/cryptovoxels.vrm", "gltf_fox/Fox.gltf"]


@pytest.fixture
def exported(beatstage, tmp_path):
    """Exports a scene, and returns its GLB and its NPZ."""

    def export(*words):
        for kind in ("glb", "npz"):
            outcome = beatstage("export", *words, "--fps", 10, "--duration", 6, "--out", tmp_path / f"out.{kind}")
            assert outcome.status == 0, outcome.err
        with np.load(tmp_path / "out.npz") as stored:
            return Glb(tmp_path / "out.glb"), dict(stored)

    return export


def max_joint_error(glb, points):
    return np.linalg.norm(glb.joints(points["names"], TIMES) - points["positions"], axis=-1).max()


def write_mannequin(path, rotations, times):
    clip = humanoid_clip(10, rotations, np.tile(HUMANOID.offsets[0], (len(rotations), 1)))
    write_glb(path, "test", [Actor("One", character=Character(HUMANOID, mannequin()), poses=clip.pose_at)], times)
    return clip


@pytest.mark.parametrize(
    "words",
    [
        "player",
        "dancer --dancers 3",
        "dancer --figure skeleton",
        "guitar",
        "guitar --left-handed --hand-size 1.1",
        "player --motion six_channels.bvh",
        "player --motion plain.bvh --motion plain.bvh --offset 1",
    ],
)
def test_joints_are_where_the_npz_has_them(exported, tmp_path, words):
    glb, points = exported(*(ODD / word if word.endswith(".bvh") else word for word in words.split()))
    assert max_joint_error(glb, points) < 0.1 * MILLIMETRE
    assert validator_issues(tmp_path / "out.glb") == []


def test_each_root_of_a_file_is_an_actor(exported):
    glb, points = exported("player", "--motion", ODD / "two_roots.bvh")
    joints = glb.matrices(TIMES)[..., :3, 3][:, [skin["joints"] for skin in glb.json["skins"]]]
    np.testing.assert_allclose(joints, points["positions"], atol=0.1 * MILLIMETRE)


def test_a_take_keeps_its_own_skeleton_when_asked(exported, tmp_path):
    glb, points = exported("player", "--motion", write_dance(tmp_path / "tänzer.bvh"), "--skeleton")
    assert max_joint_error(glb, points) < 0.1 * MILLIMETRE
    assert glb.json["skins"][0]["name"] == "tänzer"
    assert KDTree(glb.skinned(0, TIMES[25])).query(points["positions"][25, 0])[0].max() < 0.03
    assert validator_issues(tmp_path / "out.glb") == []


def test_markers_are_balls(exported, tmp_path):
    rows = "".join(f"{frame / 10},{frame / 50},1,0,0,1.5,{frame / 70}\n" for frame in range(60))
    glb, points = exported("player", "--motion", written(tmp_path / "log.csv", f"time,a_x,a_y,a_z,b_x,b_y,b_z\n{rows}"))
    assert max_joint_error(glb, points) < 0.1 * MILLIMETRE
    assert KDTree(points["positions"][30, 0]).query(glb.skinned(0, 3.0))[0].max() < 0.05
    assert validator_issues(tmp_path / "out.glb") == []


@pytest.mark.parametrize("name", ["take", "fretting", "picking"])
def test_the_skin_is_the_one_on_the_stage(tmp_path, name):
    if name == "take":
        scene = scenes.player(write_dance(tmp_path / "dance.bvh"), units=("in",))
        model, skin, to_stage = scene.frame(2).models[0], 0, lambda points: points + scene.placed_actors[0].offset
    else:
        scene, skin = scenes.guitar(view="player", hand_size=1.1), ["fretting", "picking"].index(name)
        models = scene.frame(2).models
        model, to_stage = models[2 * skin], lambda points: points @ models[4].uniforms["to_world"].T
    write_glb(tmp_path / "out.glb", "test", skinned_actors(scene), np.array([0, 2.0]))
    vertices = model.mesh.vertices[::7]
    bones, positions = model.transforms[0, vertices["bones"].astype(int)], np.insert(vertices["position"], 3, 1, axis=1)
    drawn = np.einsum("vk,vkab,vb->va", vertices["weights"], bones, positions)
    assert KDTree(to_stage(Glb(tmp_path / "out.glb").skinned(skin, 2))).query(drawn)[0].max() < 0.1 * MILLIMETRE


@pytest.mark.parametrize("is_large", [False, True])
def test_a_crowd_shares_one_mesh(exported, tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("scenes.crowd.export.MAX_DETAILED_PEOPLE", 1)
        monkeypatch.setattr("viewer.export.glb.MAX_FLOAT_POSES", 1)
    glb, points = exported("crowd", "--scenario", write_room(tmp_path))
    assert max_joint_error(glb, points) < MILLIMETRE
    assert [skin["name"] for skin in glb.json["skins"]] == ["Person 1", "Ada"]
    assert [len(skin["joints"]) for skin in glb.json["skins"]] == [22 if is_large else 55] * 2
    first, second = ([it["attributes"] for it in mesh["primitives"]] for mesh in glb.json["meshes"])
    assert first == second
    assert KDTree(glb.skinned(1, TIMES[40])).query(points["positions"][40, 1])[0].max() < 0.15
    assert validator_issues(tmp_path / "out.glb") == []


def test_a_crowd_that_lies_far_out_is_brought_to_the_origin(exported, tmp_path):
    floor = "POLYGON ((500000 4000000, 500009 4000000, 500009 4000006, 500000 4000006, 500000 4000000))"
    people = "[[people]]\nstart = [500001, 4000003]\ngoal = [500007, 4000003]\n"
    glb, points = exported("crowd", "--scenario", write_room(tmp_path, people, floor))
    joints = glb.joints(points["names"], TIMES)
    assert np.abs(joints).max() < 10
    assert np.ptp((points["positions"] - joints).reshape(-1, 3), axis=0).max() < MILLIMETRE


@pytest.mark.parametrize("seed", range(3))
def test_any_rotation_of_any_bone_survives_with_no_jump_in_sign(tmp_path, seed):
    rotations = quat.normalise(np.random.default_rng(seed).normal(size=(20, len(HUMANOID), 4))).astype("f4")
    pose = write_mannequin(tmp_path / "out.glb", rotations, TIMES[:20]).world_pose()
    glb = Glb(tmp_path / "out.glb")
    joints = glb.json["skins"][0]["joints"]
    matrices = (glb.matrices(TIMES[:20]) @ np.linalg.inv(glb.matrices()))[:, joints, :3, :3]
    np.testing.assert_allclose(matrices, quat.to_matrix(pose.rotations), atol=1e-4)
    np.testing.assert_allclose(glb.joints(HUMANOID.names, TIMES[:20])[:, 0], pose.positions, atol=1e-4)
    assert [path for _, path in glb.channels()] == ["rotation"] * len(HUMANOID)
    assert all(quat.dot(values[1:], values[:-1]).min() >= 0 for _, values in glb.channels().values())


def test_what_rests_has_no_channel_and_what_holds_still_has_two_keys(tmp_path):
    rotations = np.tile(quat.IDENTITY, (60, len(HUMANOID), 1))
    rotations[:, HUMANOID.names.index("jaw")] = quat.about_axis(quat.X, 0.3)
    rotations[:, HUMANOID.names.index("neck")] = quat.about_axis(quat.Y, TIMES)
    write_mannequin(tmp_path / "out.glb", rotations, TIMES)
    glb = Glb(tmp_path / "out.glb")
    keys = {glb.nodes[node]["name"]: len(times) for (node, _), (times, _) in glb.channels().items()}
    assert keys == {"neck": 60, "jaw": 2}
    assert validator_issues(tmp_path / "out.glb") == []


@pytest.mark.parametrize("angle", [0, 0.5])
def test_one_frame_is_a_valid_file(tmp_path, angle):
    write_mannequin(tmp_path / "out.glb", quat.about_axis(quat.X, np.full((1, len(HUMANOID)), angle)), TIMES[:1])
    assert ("animations" in Glb(tmp_path / "out.glb").json) == bool(angle)
    assert validator_issues(tmp_path / "out.glb") == []


def test_too_many_poses_are_refused_before_any_is_made(tmp_path):
    crowd = [Actor("One", character=Character(HUMANOID, mannequin()))] * 1000
    with pytest.raises(UserError, match="--duration, to 1,818 frames"):
        write_glb(tmp_path / "out.glb", "test", crowd, np.arange(2000) / 30)
    assert not list(tmp_path.iterdir())


def test_a_scene_with_no_skeleton_says_so(beatstage, tmp_path):
    outcome = beatstage("export", "sync", "--out", tmp_path / "out.glb")
    assert outcome.status != 0
    assert "no skeleton to export" in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module", params=[0, 1])
def pip(request, tmp_path_factory):
    return write_avatar(tmp_path_factory.mktemp("pip") / "pip.vrm", request.param)


def random_clip(skeleton, seed):
    """A clip in which every joint rotates and moves at random."""
    random, shape = np.random.default_rng(seed), (len(SHORT_TIMES), len(skeleton))
    rotations = quat.normalise(random.normal(size=(*shape, 4)))
    return Clip(skeleton, 10, rotations, skeleton.offsets + random.normal(0, 0.02, (*shape, 3)))


def export_model(source, out, scales=(1,), targets=(), morphs=None):
    tree = read_node_tree(GltfDocument(source))
    clips = [random_clip(tree.skeleton, seed) for seed in range(len(scales))]
    character = Character(tree.skeleton, joint_mesh(), source=GltfSource(source, tree.nodes, targets))
    actors = [
        Actor(f"Actor {n}", character=character, scale=scale, poses=clips[n].pose_at, morph_weights=morphs)
        for n, scale in enumerate(scales)
    ]
    write_glb(out, "test", actors, SHORT_TIMES)
    return Glb(out), tree, clips


def check_bones(source, out, scales):
    glb, tree, clips = export_model(source, out, scales)
    found, skins = glb.matrices(SHORT_TIMES), np.array_split(glb.json["skins"], len(scales))
    for own, clip, scale in zip(skins, clips, scales, strict=True):
        pose, joints = clip.world_pose(), [tree.joints[node] for node in skins[0][0]["joints"]]
        axes = quat.to_matrix(pose.rotations) @ tree.world_matrices[:, :3, :3]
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
    assert set(validator_issues(tmp_path / "out.glb")) <= set(validator_issues(pip))


def test_morphs_become_weights_for_every_actor(pip, tmp_path):
    original = Glb(pip)
    counts = [len(mesh["primitives"][0].get("targets", [])) for mesh in original.json["meshes"]]
    face = next(index for index, node in enumerate(original.nodes) if "mesh" in node and counts[node["mesh"]] > 2)
    ramps = np.column_stack([SHORT_TIMES, 1 - SHORT_TIMES])
    glb, *_ = export_model(pip, tmp_path / "out.glb", (1, 1), ((face, 2), (face, 0)), lambda times: ramps)
    channels = [
        values.reshape(len(SHORT_TIMES), -1) for (_, path), (_, values) in glb.channels().items() if path == "weights"
    ]
    assert len(channels) == 2
    for weights in channels:
        np.testing.assert_allclose(weights[:, [2, 0]], ramps, atol=1e-6)
        assert not weights[:, 1].any()
    assert set(validator_issues(tmp_path / "out.glb")) <= set(validator_issues(pip))


@needs_real_takes
@pytest.mark.parametrize("name", REAL_MODELS)
def test_real_models_take_our_poses_in_place_of_their_own(tmp_path, name):
    glb = check_bones(MOTION / "formats" / name, tmp_path / "out.glb", (1.2, 1))
    assert [animation["name"] for animation in glb.json["animations"]] == ["test"]
    assert not any("uri" in each for each in [*glb.json["buffers"], *glb.json.get("images", [])])
    inherited = [] if name.endswith(".gltf") else validator_issues(MOTION / "formats" / name)
    assert set(validator_issues(tmp_path / "out.glb")) <= {each for each in inherited if each.startswith("warning")}


@pytest.fixture
def fox(tmp_path):
    for name in ("Fox.gltf", "Fox.bin", "Texture.png"):
        shutil.copyfile(MOTION / "formats" / "gltf_fox" / name, tmp_path / name)
    return tmp_path / "Fox.gltf"


@needs_real_takes
def test_a_matrix_that_mirrors_and_scales_is_decomposed(fox, tmp_path):
    model = json.loads(fox.read_text())
    model["nodes"][model["scenes"][0]["nodes"][0]]["matrix"] = [0, 0, 0.01, 0, 0, 0.01, 0, 0, 0.01, 0, 0, 0, 1, 2, 3, 1]
    fox.write_text(json.dumps(model))
    check_bones(fox, tmp_path / "out.glb", (1,))
    assert validator_issues(tmp_path / "out.glb") == []


@needs_real_takes
def test_a_missing_texture_is_dropped(fox, tmp_path):
    (tmp_path / "Texture.png").unlink()
    glb, *_ = export_model(fox, tmp_path / "out.glb")
    assert "baseColorTexture" not in glb.json["materials"][0]["pbrMetallicRoughness"]
    assert validator_issues(tmp_path / "out.glb") == []


def test_exporting_an_export_does_not_grow_it(pip, tmp_path):
    first, *_ = export_model(pip, tmp_path / "first.glb")
    second, *_ = export_model(tmp_path / "first.glb", tmp_path / "second.glb")
    assert len(second.json["accessors"]) == len(first.json["accessors"])
    assert len(second.binary) == len(first.binary)


def test_a_glb_export_keeps_a_nodes_weights_and_leaves_an_empty_primitive_out(tmp_path, warnings):
    file = rigged_gltf(renamed(dance(), NAMINGS["unreal"]).skeleton)
    (primitive,) = primitives = file.json["meshes"][0]["primitives"]
    primitive["targets"], file.json["nodes"][-1]["weights"] = [{"POSITION": file.accessor(np.ones((66, 3)))}], [0.5]
    primitives.insert(0, {"attributes": {}})
    avatar = read_model(file, tmp_path)
    actor = AvatarRig(avatar, avatar.bones).retarget_actor(Actor("Actor", poses=dance().pose_at, face=lambda time: {}))
    write_glb(tmp_path / "out.glb", "Dance", [actor], np.arange(3) / 10)
    assert read_avatar(tmp_path / "out.glb").expressions.default_morph_weights.tolist() == [0.5]
    assert len(warnings()) == 1  # of the original alone
    content = (tmp_path / "out.glb").read_bytes()
    channels = json.loads(content[20:][: int.from_bytes(content[12:16], "little")])["animations"][0]["channels"]
    assert "weights" not in {channel["target"]["path"] for channel in channels}
