"""glTF and VRMA files as takes."""

import json

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from tests.support.files import MOTION, needs_real_takes
from tests.support.models import GltfBuilder, rigged_gltf
from tests.support.rigs import NAMINGS, dance, renamed
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.take import load_take


def one_node():
    file = GltfBuilder()
    file.json["nodes"] = [{"name": "ball"}]
    return file


def node_positions(file, tmp_path, **options):
    return load_take(file.write(tmp_path / "ball.gltf"), **options).clip.world_positions()[:, 0]


@pytest.mark.parametrize(("naming", "scale"), [("mixamo", 0.01), ("unreal", 1), ("nameless", 3)])
def test_an_animation_puts_every_joint_where_it_was(tmp_path, naming, scale):
    clip = renamed(dance().frames(slice(20, 32)), NAMINGS[naming])
    take = load_take(rigged_gltf(clip.skeleton, clip, scale).write(tmp_path / "dance.gltf"))
    assert (take.clip.skeleton.names, take.clip.fps) == (clip.skeleton.names, 30)
    np.testing.assert_allclose(take.clip.world_positions(), clip.world_positions(), atol=1e-4)
    assert clip.skeleton.names[take.bone_maps[0]["leftLowerArm"]] == NAMINGS[naming]["leftLowerArm"]


def test_a_person_whose_default_pose_is_doubled_over_is_known_by_their_motion(tmp_path):
    clip = renamed(dance().frames(slice(20, 32)), NAMINGS["mixamo"])
    file = rigged_gltf(clip.skeleton, clip)
    file.json.pop("skins", None)
    spine = next(node for node in file.json["nodes"] if node["name"] == NAMINGS["mixamo"]["spine"])
    bent = quat.multiply(quat.about_axis(quat.X, 2.0), np.array(spine.get("rotation", quat.IDENTITY)))
    spine["rotation"] = bent.tolist()
    ((actor, bones),) = load_take(file.write(tmp_path / "dance.gltf")).humanoids()
    assert actor.skeleton.names[bones["leftLowerArm"]] == NAMINGS["mixamo"]["leftLowerArm"]


@pytest.mark.parametrize("seed", range(4))
def test_keys_are_interpolated_as_the_specification_says(tmp_path, seed):
    random = np.random.default_rng(seed)
    keys, (values, slopes) = np.array([0, 0.5, 1.2, 2]), random.normal(size=(2, 4, 3))
    times, cubic = np.arange(61) / 30, np.stack([slopes, values, slopes], axis=1).reshape(-1, 3)
    for interpolation, stored, expected in (
        ("STEP", values, values[np.searchsorted(keys, times + 1e-9) - 1]),
        ("LINEAR", values, np.column_stack([np.interp(times, keys, axis) for axis in values.T])),
        ("CUBICSPLINE", cubic, CubicHermiteSpline(keys, values, slopes)(times)),
    ):
        file = one_node().animate(keys, {(0, "translation"): stored}, interpolation=interpolation)
        np.testing.assert_allclose(node_positions(file, tmp_path), expected, atol=1e-5)


def test_an_animation_is_chosen_by_name_or_number(tmp_path):
    file = one_node()
    for name, height in (("Walk", 1), ("Jump", 2)):
        file.animate([0], {(0, "translation"): [(0, height, 0)]}, name)
    assert [node_positions(file, tmp_path, animation=it)[0, 1] for it in ("", "jump", "2", "Walk")] == [1, 2, 2, 1]
    with pytest.raises(UserError, match=r"no animation .*Fly.*Choose from Walk, Jump"):
        node_positions(file, tmp_path, animation="Fly")


def test_keys_out_of_order_or_past_the_limit_are_refused(tmp_path):
    for keys, message in (([1, 0], "key times .* do not rise"), ([0, 1e7], "limit")):
        with pytest.raises(UserError, match=message):
            node_positions(one_node().animate(keys, {(0, "translation"): np.zeros((2, 3))}), tmp_path)


def test_a_vrma_s_expressions_and_gaze_become_a_face(tmp_path):
    clip = renamed(dance().frames(slice(0, 2)), NAMINGS["nameless"])
    file = rigged_gltf(clip.skeleton)
    bones = {bone: {"node": file.node(name)} for bone, name in NAMINGS["nameless"].items()}
    smile, gaze = len(file.json["nodes"]), len(file.json["nodes"]) + 1
    file.json["nodes"] += [{"name": "smile"}, {"name": "gaze"}]
    table = {"humanoid": {"humanBones": bones}, "expressions": {"preset": {"happy": {"node": smile}}}}
    file.json["extensions"] = {"VRMC_vrm_animation": table | {"lookAt": {"node": gaze}}}
    left = (0, np.sin(np.pi / 8), 0, np.cos(np.pi / 8))
    file.animate([0, 1], {(smile, "translation"): [(0, 0, 0), (0.8, 0, 0)], (gaze, "rotation"): [left, left]})
    take = load_take(file.write(tmp_path / "smile.vrma"))
    assert take.format == "VRMA"
    assert {name: it for name, it in take.faces.at(0.5).items() if it} == pytest.approx({"happy": 0.4, "lookleft": 0.5})


@needs_real_takes
def test_real_files_open_whether_human_or_not(beatstage):
    found = {}
    for path in (it for it in (MOTION / "formats").rglob("*") if it.suffix in (".gltf", ".glb", ".vrm", ".vrma")):
        result = beatstage("info", path, "--json")
        assert (result.status, result.err) == (0, "")
        found[path.stem] = json.loads(result.out)["duration"], bool(load_take(path).humanoids())
    assert found["Fox"] == (pytest.approx(3.42, abs=0.05), False)
    assert found["CesiumMan"] == (pytest.approx(2, abs=0.05), True)
    assert found["test"][1] and found["cryptovoxels"][1]
