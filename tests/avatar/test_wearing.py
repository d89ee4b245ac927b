"""The test avatar in the scenes: its face, its hair and its export."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from scenes import SCENES
from scenes.dancer.scene import Dancer
from tests.support.avatar import write_avatar
from tests.support.avatar.gltf import MORPHS
from tests.support.avatar.rig import SPRINGS
from tests.support.files import MOTION, needs_real_takes
from tests.support.glb import Glb, complaints
from tests.support.models import Gltf, rigged
from tests.support.rigs import NAMINGS, dance, renamed
from tests.support.scenes import dancer, player
from viewer.app.opening import by_suitability, differs_only_in_avatar, setup_for
from viewer.app.setup import Playback, Setup
from viewer.avatar.costume import Costume
from viewer.avatar.reading.file import read_avatar
from viewer.math import quaternions as quat

TIPS = [f"Pip_{spring.bones[-1]}" for spring in SPRINGS.values()]


@pytest.fixture(scope="module")
def costumes(tmp_path_factory):
    avatars = [read_avatar(write_avatar(tmp_path_factory.mktemp("pip") / "pip.vrm", version)) for version in (0, 1)]
    return [Costume(avatar, avatar.bones) for avatar in avatars]


def places(costume, model, names):
    return costume.joint_places(model.transforms[0])[[costume.avatar.skeleton.names.index(name) for name in names]]


def hair(costume, poses, times):
    sway = costume.sway(poses)
    models = [costume.model(poses(np.array([at])), {}, partial(lambda at, _: sway.at(at), at), 1) for at in times]
    return np.array([places(costume, model, TIPS) for model in models])


def test_both_versions_dance_alike(costumes):
    old, new = (hair(costume, dance().pose_at, [0.3, 1.1, 2.5]) for costume in costumes)
    np.testing.assert_allclose(old, new, atol=0.03)  # VRM 0.x has spheres in place of capsules


def test_hair_swings_after_a_move_and_settles(costumes):
    tips = hair(costumes[1], lambda times: dance().pose_at(np.minimum(times, 1.3)), np.arange(1.3, 7, 0.05))
    moves = quat.length(np.diff(tips, axis=0)).max(axis=1)
    assert moves[:6].max() > 0.005
    assert moves[-40:].max() < 0.0005  # which spans the handover from one stretch to the next


def test_hair_is_the_same_however_a_time_is_reached(costumes):
    sought, played = (hair(costumes[1], dance().pose_at, times)[-1] for times in ([6.01], [7, 0, 3, 4.8, 6.01]))
    np.testing.assert_array_equal(sought, played)


@pytest.mark.parametrize("version", [0, 1])
def test_expressions_set_morphs_and_gaze_turns_the_eyes(costumes, version):
    costume, pose = costumes[version], dance().pose_at([0.0])
    assert costume.model(pose, {}, None, 1).morphs is None
    half, whole = (costume.model(pose, {"aa": weight, "unknown": 1}, None, 1).morphs[0] for weight in (0.5, 1))
    assert (len(whole), whole.max()) == (len(MORPHS), 1)
    np.testing.assert_allclose(half, whole / 2)
    ahead, aside = (costume.model(pose, {"lookleft": it}, None, 1).transforms[0] for it in (0, 1))
    turn = (aside[..., :3] @ np.linalg.inv(ahead[..., :3]))[costume.bones["leftEye"]]
    assert np.degrees(np.arcsin(turn[0, 2])) == pytest.approx(12, abs=1)


def test_an_expression_that_shuts_the_eyes_overrides_a_blink(costumes):
    both, happy = (costumes[1].model(dance().pose_at([0.0]), {"happy": 1, "blink": it}, None, 1) for it in (1, 0))
    np.testing.assert_array_equal(both.morphs, happy.morphs)


def test_a_constrained_node_copies_its_source_s_turn(tmp_path):
    file = rigged(renamed(dance(), NAMINGS["unreal"]).skeleton)
    nodes, elbow = file.json["nodes"], file.node("lowerarm_l")
    constraint = {"VRMC_node_constraint": {"constraint": {"rotation": {"source": elbow}}}}
    nodes[file.node("upperarm_l")]["children"].append(len(nodes))
    nodes.append(nodes[elbow] | {"name": "sleeve", "children": [], "extensions": constraint})
    avatar = read_avatar(file.write(tmp_path / "rig.gltf"))
    transforms = Costume(avatar, avatar.bones).transforms(dance().pose_at([1.0, 6.2]))
    sleeve, forearm, arm = (
        transforms[:, avatar.skeleton.names.index(it)] for it in ("sleeve", "lowerarm_l", "upperarm_l")
    )
    np.testing.assert_allclose(sleeve, forearm, atol=1e-4)
    assert np.abs(sleeve - arm).max() > 0.1


def test_a_dropped_model_is_worn_and_a_dropped_animation_is_played(costumes, tmp_path):
    animation = Gltf()
    animation.json["nodes"] = [{"name": "ball"}]
    motion, model = animation.write(tmp_path / "wave.vrma"), costumes[0].avatar.path
    assert setup_for([model], [Setup.default(Dancer)]).settings.avatar == model
    both = setup_for([motion, model], [Setup.default(it) for it in by_suitability(SCENES, [motion, model])]).settings
    assert (both.motion, both.avatar) == ((motion,), model)


def test_a_dropped_avatar_keeps_the_loop_and_the_speed_unless_a_song_comes_with_it(costumes, tmp_path):
    shown, model = replace(Setup.default(Dancer), playback=Playback(speed=0.5, loop=(2, 6))), costumes[0].avatar.path
    assert setup_for([model], [shown]).playback == shown.playback
    assert setup_for([model, tmp_path / "song.ogg"], [shown]).playback == Playback()
    assert differs_only_in_avatar(setup_for([model], [shown]), shown)
    assert not differs_only_in_avatar(setup_for([model, tmp_path / "song.ogg"], [shown]), shown)


def test_an_avatar_and_a_song_open_the_dancer(costumes, tmp_path):
    files = [costumes[1].avatar.path, tmp_path / "song.ogg"]
    setup = setup_for(files, [Setup.default(it) for it in by_suitability(SCENES, files)])
    assert (setup.scene, setup.settings.avatar, setup.settings.music) == (Dancer, *files)


@pytest.mark.parametrize("version", [0, 1])
def test_an_exported_avatar_moves_as_it_does_on_the_stage(beatstage, costumes, tmp_path, version):
    path, out = costumes[version].avatar.path, tmp_path / "dance.glb"
    assert beatstage("export", "dancer", "--avatar", path, "--duration", 2, "--out", out).status == 0
    scene, names = dancer(avatar=path), ["Pip_leftHand", "Pip_rightFoot", *TIPS]
    model = next(it for it in scene.frame(1.5).models if it.mesh is scene.costume.avatar.mesh)
    exported = Glb(out).joints(names, np.array([1.5]))[0, 0]
    np.testing.assert_allclose(exported * scene.costume.scale, places(scene.costume, model, names), atol=0.002)
    assert set(complaints(out)) <= set(complaints(path))


@needs_real_takes
def test_an_animal_plays_its_own_animation():
    scene = player(avatar=MOTION / "formats" / "gltf_fox" / "Fox.gltf", animation=("Run",))
    first, later = (next(it for it in scene.frame(at).models if it.mesh.dress).transforms for at in (0.1, 0.5))
    assert np.abs(first - later).max() > 0.1
