"""Which setting and which scene an opened or dropped glTF file goes to."""

from dataclasses import replace

import pytest

from scenes import SCENES
from scenes.dancer.scene import Dancer
from tests.support.models import GltfBuilder, roof_gltf
from viewer.app.opening import differs_only_in_looks, rank_scenes, setup_for_files
from viewer.app.setup import Playback, Setup


@pytest.fixture
def model(tmp_path):
    return roof_gltf().write(tmp_path / "model.vrm")


def test_a_dropped_model_becomes_the_avatar_and_a_dropped_animation_is_played(model, tmp_path):
    animation = GltfBuilder()
    animation.json["nodes"] = [{"name": "ball"}]
    motion = animation.write(tmp_path / "wave.vrma")
    assert setup_for_files([model], [Setup.default(Dancer)]).settings.avatar == (model,)
    both = setup_for_files([motion, model], [Setup.default(it) for it in rank_scenes(SCENES, [motion, model])]).settings
    assert (both.motion, both.avatar) == ((motion,), (model,))


def test_a_dropped_avatar_keeps_the_loop_and_the_speed_unless_a_song_comes_with_it(model, tmp_path):
    shown = replace(Setup.default(Dancer), playback=Playback(speed=0.5, loop=(2, 6)))
    assert setup_for_files([model], [shown]).playback == shown.playback
    assert setup_for_files([model, tmp_path / "song.ogg"], [shown]).playback == Playback()
    assert differs_only_in_looks(setup_for_files([model], [shown]), shown)
    assert not differs_only_in_looks(setup_for_files([model, tmp_path / "song.ogg"], [shown]), shown)


def test_an_avatar_and_a_song_open_the_dancer(model, tmp_path):
    files = [model, tmp_path / "song.ogg"]
    setup = setup_for_files(files, [Setup.default(it) for it in rank_scenes(SCENES, files)])
    assert (setup.scene, *setup.settings.avatar, setup.settings.music) == (Dancer, *files)
