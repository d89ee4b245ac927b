"""The test avatar's spring bones, expressions and constraints, on the stage and in an export."""

from functools import partial

import numpy as np
import pytest

from tests.support.avatar import write_avatar
from tests.support.avatar.gltf import MORPHS
from tests.support.avatar.rig import SPRINGS
from tests.support.files import MOTION, needs_real_takes
from tests.support.glb import Glb, validator_issues
from tests.support.models import rigged_gltf
from tests.support.rigs import NAMINGS, dance, renamed
from tests.support.scenes import dancer, player
from viewer.avatar.rig import AvatarRig
from viewer.avatar.springs import LiveSprings
from viewer.gltf.vrm import read_avatar
from viewer.math import quaternions as quat
from viewer.motion.take import load_take
from viewer.scene.actors import Actor

TIPS = [f"Pip_{spring.bones[-1]}" for spring in SPRINGS.values()]


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    avatars = [read_avatar(write_avatar(tmp_path_factory.mktemp("pip") / "pip.vrm", version)) for version in (0, 1)]
    return [AvatarRig(avatar, avatar.bones) for avatar in avatars]


def named_positions(rig, model, names):
    return rig.joint_positions(model.transforms[0])[[rig.avatar.skeleton.names.index(name) for name in names]]


def hair_tips(rig, poses, times):
    replay = rig.spring_replay(poses)
    models = [rig.model(poses(np.array([at])), {}, partial(lambda at, _: replay.at(at), at), 1) for at in times]
    return np.array([named_positions(rig, model, TIPS) for model in models])


def test_both_versions_dance_alike(rigs):
    old, new = (hair_tips(rig, dance().pose_at, [0.3, 1.1, 2.5]) for rig in rigs)
    np.testing.assert_allclose(old, new, atol=0.03)  # VRM 0.x has spheres in place of capsules


def test_hair_swings_after_a_move_and_settles(rigs):
    tips = hair_tips(rigs[1], lambda times: dance().pose_at(np.minimum(times, 1.3)), np.arange(1.3, 7, 0.05))
    distances = quat.length(np.diff(tips, axis=0)).max(axis=1)
    assert distances[:6].max() > 0.005
    assert distances[-40:].max() < 0.0005  # which spans the cross-fade from one segment to the next


def test_hair_is_the_same_however_a_time_is_reached(rigs):
    sought, played = (hair_tips(rigs[1], dance().pose_at, times)[-1] for times in ([6.01], [7, 0, 3, 4.8, 6.01]))
    np.testing.assert_array_equal(sought, played)


def test_live_hair_swings_as_replayed_hair_does(rigs):
    rig, poses, springs = rigs[1], dance().pose_at, LiveSprings(rigs[1].springs)
    for time in np.arange(0.5, 180) / 60:
        model = rig.model(poses(np.array([time])), {}, partial(springs.advance, time), 1)
    live, replayed = named_positions(rig, model, TIPS), hair_tips(rig, poses, [time - 1 / 60])[0]
    rigid = named_positions(rig, rig.model(poses(np.array([time])), {}, None, 1), TIPS)
    assert np.abs(live - replayed).max() < 0.25 * np.abs(live - rigid).max()


@pytest.mark.parametrize("version", [0, 1])
def test_expressions_set_morphs_and_gaze_turns_the_eyes(rigs, version):
    rig, pose = rigs[version], dance().pose_at([0.0])
    assert rig.model(pose, {}, None, 1).morph_weights is None
    half, whole = (rig.model(pose, {"aa": weight, "unknown": 1}, None, 1).morph_weights[0] for weight in (0.5, 1))
    assert (len(whole), whole.max()) == (len(MORPHS), 1)
    np.testing.assert_allclose(half, whole / 2)
    ahead, aside = (rig.model(pose, {"lookleft": it}, None, 1).transforms[0] for it in (0, 1))
    rotation = (aside[..., :3] @ np.linalg.inv(ahead[..., :3]))[rig.bones["leftEye"]]
    assert np.degrees(np.arcsin(rotation[0, 2])) == pytest.approx(12, abs=1)


def test_an_expression_that_shuts_the_eyes_overrides_a_blink(rigs):
    both, happy = (rigs[1].model(dance().pose_at([0.0]), {"happy": 1, "blink": it}, None, 1) for it in (1, 0))
    np.testing.assert_array_equal(both.morph_weights, happy.morph_weights)


def test_a_constrained_node_copies_its_source_s_rotation(tmp_path):
    file = rigged_gltf(renamed(dance(), NAMINGS["unreal"]).skeleton)
    nodes, elbow = file.json["nodes"], file.node("lowerarm_l")
    constraint = {"VRMC_node_constraint": {"constraint": {"rotation": {"source": elbow}}}}
    nodes[file.node("upperarm_l")]["children"].append(len(nodes))
    nodes.append(nodes[elbow] | {"name": "sleeve", "children": [], "extensions": constraint})
    avatar = read_avatar(file.write(tmp_path / "rig.gltf"))
    transforms = AvatarRig(avatar, avatar.bones).transforms(dance().pose_at([1.0, 6.2]))
    sleeve, forearm, arm = (
        transforms[:, avatar.skeleton.names.index(it)] for it in ("sleeve", "lowerarm_l", "upperarm_l")
    )
    np.testing.assert_allclose(sleeve, forearm, atol=1e-4)
    assert np.abs(sleeve - arm).max() > 0.1


@pytest.mark.parametrize("version", [0, 1])
def test_an_exported_avatar_moves_as_it_does_on_the_stage(beatstage, rigs, tmp_path, version):
    path, out = rigs[version].avatar.path, tmp_path / "dance.glb"
    assert beatstage("export", "dancer", "--avatar", path, "--duration", 2, "--out", out).status == 0
    scene, names = dancer(avatar=(path,)), ["Pip_leftHand", "Pip_rightFoot", *TIPS]
    model = next(it for it in scene.frame(1.5).models if it.mesh is scene.avatar_rig.avatar.mesh)
    exported = Glb(out).joints(names, np.array([1.5]))[0, 0]
    np.testing.assert_allclose(
        exported * scene.avatar_rig.scale, named_positions(scene.avatar_rig, model, names), atol=0.002
    )
    assert set(validator_issues(out)) <= set(validator_issues(path))


@needs_real_takes
def test_an_animal_plays_its_own_animation():
    path = MOTION / "formats" / "gltf_fox" / "Fox.gltf"
    scene, clip = player(avatar=(path,), animation=("Run",)), load_take(path, animation="Run").clip
    for time in (0.1, 0.5):
        model = next(it for it in scene.frame(time).models if it.mesh.materials)
        shown, expected = named_positions(scene.avatar_rig, model, clip.skeleton.names), clip.pose_at(time).positions
        np.testing.assert_allclose(shown - shown[0], expected - expected[0], atol=1e-3)


@pytest.mark.parametrize("version", [0, 1])
def test_an_export_has_the_gaze_that_is_drawn(rigs, version):
    rig, face, times = rigs[version], {"lookleft": 0.6, "aa": 0.5}, np.array([1.0, 2.0])
    actor = rig.retarget_actor(Actor("Pip", lambda times: dance().resampled(times, 30), face=lambda _: face))
    model, eye = rig.model(dance().pose_at(times[1:]), face, None, 1), rig.bones["leftEye"]
    exported = quat.to_matrix(actor.poses(times).rotations[1, eye])
    np.testing.assert_allclose(exported * rig.scale, model.transforms[0, eye, :, :3], atol=1e-4)
    np.testing.assert_allclose(actor.morph_weights(times)[1], model.morph_weights[0])
