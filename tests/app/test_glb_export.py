"""Each scene's GLB, read back with none of the product's code."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from tests.support import scenes
from tests.support.crowds import write_room
from tests.support.files import ODD, written
from tests.support.glb import Glb, complaints
from tests.support.rigs import write_dance
from viewer.app.glb import writer
from viewer.app.glb.writer import write_glb
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.humanoid import HUMANOID, humanoid_clip
from viewer.scene.characters import Character, Part
from viewer.scene.mannequin import mannequin

TIMES = np.arange(60) / 10
MILLIMETRE = 0.001


@pytest.fixture
def exported(beatstage, tmp_path):
    """The GLB, and the NPZ of the same scene."""

    def export(*words):
        for kind in ("glb", "npz"):
            outcome = beatstage("export", *words, "--fps", 10, "--duration", 6, "--out", tmp_path / f"out.{kind}")
            assert outcome.status == 0, outcome.err
        with np.load(tmp_path / "out.npz") as stored:
            return Glb(tmp_path / "out.glb"), dict(stored)

    return export


def farthest(glb, points):
    return np.linalg.norm(glb.joints(points["names"], TIMES) - points["positions"], axis=-1).max()


def write_mannequin(path, rotations, times):
    clip = humanoid_clip(10, rotations, np.tile(HUMANOID.offsets[0], (len(rotations), 1)))
    write_glb(path, "test", [Character(HUMANOID, mannequin(), [Part("One", clip.pose_at)])], times)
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
    assert farthest(glb, points) < 0.1 * MILLIMETRE
    assert complaints(tmp_path / "out.glb") == []


def test_each_root_of_a_file_is_an_actor(exported):
    glb, points = exported("player", "--motion", ODD / "two_roots.bvh")
    joints = glb.matrices(TIMES)[..., :3, 3][:, [skin["joints"] for skin in glb.json["skins"]]]
    np.testing.assert_allclose(joints, points["positions"], atol=0.1 * MILLIMETRE)


def test_a_take_keeps_its_own_skeleton_when_asked(exported, tmp_path):
    glb, points = exported("player", "--motion", write_dance(tmp_path / "tänzer.bvh"), "--skeleton")
    assert farthest(glb, points) < 0.1 * MILLIMETRE
    assert glb.json["skins"][0]["name"] == "tänzer"
    assert KDTree(glb.skinned(0, TIMES[25])).query(points["positions"][25, 0])[0].max() < 0.03
    assert complaints(tmp_path / "out.glb") == []


def test_markers_are_balls(exported, tmp_path):
    rows = "".join(f"{frame / 10},{frame / 50},1,0,0,1.5,{frame / 70}\n" for frame in range(60))
    glb, points = exported("player", "--motion", written(tmp_path / "log.csv", f"time,a_x,a_y,a_z,b_x,b_y,b_z\n{rows}"))
    assert farthest(glb, points) < 0.1 * MILLIMETRE
    assert KDTree(points["positions"][30, 0]).query(glb.skinned(0, 3.0))[0].max() < 0.05
    assert complaints(tmp_path / "out.glb") == []


@pytest.mark.parametrize("name", ["take", "fretting", "picking"])
def test_the_skin_is_the_one_on_the_stage(tmp_path, name):
    if name == "take":
        scene = scenes.player(write_dance(tmp_path / "dance.bvh"), units=("in",))
        model, skin, to_stage = scene.frame(2).models[0], 0, lambda points: points + scene.performers[0].shift
    else:
        scene, skin = scenes.guitar(view="player", hand_size=1.1), ["fretting", "picking"].index(name)
        models = scene.frame(2).models
        model, to_stage = models[2 * skin], lambda points: points @ models[4].uniforms["to_world"].T
    write_glb(tmp_path / "out.glb", "test", scene.characters(), np.array([0, 2.0]))
    vertices = model.mesh.vertices[::7]
    bones, places = model.transforms[0, vertices["bones"].astype(int)], np.insert(vertices["position"], 3, 1, axis=1)
    drawn = np.einsum("vk,vkab,vb->va", vertices["weights"], bones, places)
    assert KDTree(to_stage(Glb(tmp_path / "out.glb").skinned(skin, 2))).query(drawn)[0].max() < 0.1 * MILLIMETRE


@pytest.mark.parametrize("is_large", [False, True])
def test_a_crowd_shares_one_mesh(exported, tmp_path, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("scenes.crowd.export.FEW", 1)
        monkeypatch.setattr(writer, "COMPACT_POSES", 1)
    glb, points = exported("crowd", "--scenario", write_room(tmp_path))
    assert farthest(glb, points) < MILLIMETRE
    assert [skin["name"] for skin in glb.json["skins"]] == ["Person 1", "Ada"]
    assert [len(skin["joints"]) for skin in glb.json["skins"]] == [22 if is_large else 55] * 2
    first, second = ([it["attributes"] for it in mesh["primitives"]] for mesh in glb.json["meshes"])
    assert first == second
    assert KDTree(glb.skinned(1, TIMES[40])).query(points["positions"][40, 1])[0].max() < 0.15
    assert complaints(tmp_path / "out.glb") == []


def test_a_crowd_that_lies_far_out_is_brought_to_the_origin(exported, tmp_path):
    floor = "POLYGON ((500000 4000000, 500009 4000000, 500009 4000006, 500000 4000006, 500000 4000000))"
    people = "[[people]]\nstart = [500001, 4000003]\ngoal = [500007, 4000003]\n"
    glb, points = exported("crowd", "--scenario", write_room(tmp_path, people, floor))
    joints = glb.joints(points["names"], TIMES)
    assert np.abs(joints).max() < 10
    assert np.ptp((points["positions"] - joints).reshape(-1, 3), axis=0).max() < MILLIMETRE


@pytest.mark.parametrize("seed", range(3))
def test_any_turn_of_any_bone_survives_with_no_jump_in_sign(tmp_path, seed):
    rotations = quat.normalise(np.random.default_rng(seed).normal(size=(20, len(HUMANOID), 4))).astype("f4")
    pose = write_mannequin(tmp_path / "out.glb", rotations, TIMES[:20]).world_pose()
    glb = Glb(tmp_path / "out.glb")
    joints = glb.json["skins"][0]["joints"]
    turned = (glb.matrices(TIMES[:20]) @ np.linalg.inv(glb.matrices()))[:, joints, :3, :3]
    np.testing.assert_allclose(turned, quat.to_matrix(pose.rotations), atol=1e-4)
    np.testing.assert_allclose(glb.joints(HUMANOID.names, TIMES[:20])[:, 0], pose.positions, atol=1e-4)
    assert [path for _, path in glb.tracks()] == ["rotation"] * len(HUMANOID)
    assert all(quat.dot(values[1:], values[:-1]).min() >= 0 for _, values in glb.tracks().values())


def test_what_rests_has_no_track_and_what_holds_still_has_two_keys(tmp_path):
    rotations = np.tile(quat.IDENTITY, (60, len(HUMANOID), 1))
    rotations[:, HUMANOID.names.index("jaw")] = quat.about_axis(quat.X, 0.3)
    rotations[:, HUMANOID.names.index("neck")] = quat.about_axis(quat.Y, TIMES)
    write_mannequin(tmp_path / "out.glb", rotations, TIMES)
    glb = Glb(tmp_path / "out.glb")
    keys = {glb.nodes[node]["name"]: len(times) for (node, _), (times, _) in glb.tracks().items()}
    assert keys == {"neck": 60, "jaw": 2}
    assert complaints(tmp_path / "out.glb") == []


@pytest.mark.parametrize("angle", [0, 0.5])
def test_one_frame_is_a_valid_file(tmp_path, angle):
    write_mannequin(tmp_path / "out.glb", quat.about_axis(quat.X, np.full((1, len(HUMANOID)), angle)), TIMES[:1])
    assert ("animations" in Glb(tmp_path / "out.glb").json) == bool(angle)
    assert complaints(tmp_path / "out.glb") == []


def test_too_many_poses_are_refused_before_any_is_made(tmp_path):
    crowd = Character(HUMANOID, mannequin(), [Part("One", poses=None)] * 1000)
    with pytest.raises(UserError, match="--duration, to 1,818 frames"):
        write_glb(tmp_path / "out.glb", "test", [crowd], np.arange(2000) / 30)
    assert not list(tmp_path.iterdir())


def test_a_scene_with_no_skeleton_says_so(beatstage, tmp_path):
    outcome = beatstage("export", "sync", "--out", tmp_path / "out.glb")
    assert outcome.status != 0
    assert "no skeleton to export" in outcome.err
    assert not list(tmp_path.iterdir())
