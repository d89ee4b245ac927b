"""Which setting an opened file goes into."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scenes import SCENES
from scenes.dancer.scene import Dancer
from scenes.guitar.scene import Guitar
from scenes.player.scene import Player
from scenes.walker.scene import Walker
from tests.support.footage import encode_video
from tests.support.models import roof_gltf
from tests.support.scenery import SceneryBuilder, write_camera
from viewer.app.opening import differs_only_in_looks, setup_for_files
from viewer.app.setup import Playback, Setup
from viewer.errors import UserError


def test_opened_files_find_their_places_and_replace_only_their_own_kind():
    def opened(setup, *names):
        return setup_for_files([Path("/x") / name for name in names], [setup])

    setup = opened(Setup.default(Player), "a.beats", "a.ASF", "a.amc", "b.BVH", "a.mp3")
    assert [file.name for file in setup.files()] == ["a.mp3", "a.beats", "a.amc", "b.BVH"]
    setup = replace(setup, settings=replace(setup.settings, offset=(1.0, 2.0)))
    assert [file.name for file in opened(setup, "b.ogg").files()] == ["b.ogg", "a.amc", "b.BVH"]
    assert opened(setup, "b.BVH", "c.bvh").settings.offset == (2, 0)


def dropped(current, *files, in_picker=False):
    return setup_for_files(files, [current, *map(Setup.default, SCENES)], current, True, in_picker)


def playing(scene, **settings):
    return Setup(scene, scene.settings_type(**settings), playback=Playback(speed=0.5, loop=(2, 6)))


@pytest.fixture
def room(tmp_path):
    return SceneryBuilder().room().write(tmp_path / "room.gltf")


@pytest.fixture
def videos(tmp_path):
    """One that is silent and one with sound."""
    images, sounds = [np.zeros((16, 16, 3), np.uint8)] * 3, {"silent": None, "loud": np.zeros(9600)}
    return [encode_video(tmp_path / f"{name}.mp4", images, sound=sound) for name, sound in sounds.items()]


@pytest.mark.parametrize("scene", [Player, Dancer])
def test_pictures_silent_videos_scenery_and_cameras_change_only_the_looks(scene, room, videos, tmp_path):
    shown, camera = playing(scene, music=Path("/x/a.ogg")), write_camera(tmp_path / "camera.gltf")
    targets = {Path("/x/Beach.JPG"): "background", videos[0]: "background", room: "stage", camera: "camera_track"}
    for file, name in targets.items():
        setup = dropped(shown, file)
        assert setup == replace(shown, settings=replace(shown.settings, **{name: file}))
        assert differs_only_in_looks(setup, shown)
    assert not differs_only_in_looks(shown, shown)
    assert not differs_only_in_looks(dropped(shown, room, Path("/x/b.ogg")), shown)


def test_one_dropped_avatar_replaces_the_cast_and_several_make_one(tmp_path):
    a, b, c = (roof_gltf().write(tmp_path / f"{name}.gltf") for name in "abc")
    shown = playing(Dancer, avatar=(a,))
    cast = dropped(shown, b, c)
    assert (cast.settings.avatar, cast.playback) == ((b, c), shown.playback)
    assert dropped(cast, a).settings.avatar == (a,)
    assert differs_only_in_looks(cast, shown)


def test_a_video_is_followed_unless_it_is_silent_on_an_open_performance_or_comes_with_a_take(videos):
    (silent, loud), shown = videos, playing(Player)
    assert dropped(shown, loud).settings.follow == loud
    assert dropped(shown, silent, in_picker=True).settings.follow == silent
    assert dropped(playing(Guitar), silent).settings.follow == silent
    assert dropped(shown, loud, Path("/x/a.bvh")).settings.background == loud


def test_the_stage_and_the_background_move_to_another_scene_but_a_default_does_not(room):
    take, picture = Path("/x/a.bvh"), Path("/x/a.png")
    moved = dropped(playing(Dancer, stage=room, stage_turn=30.0, background=picture), take).settings
    assert (moved.motion, moved.stage, moved.stage_turn, moved.background) == ((take,), room, 30, picture)
    moved = dropped(playing(Dancer, stage_name="loft", background_colour="navy"), take).settings
    assert (moved.stage_name, moved.background_colour) == ("loft", "navy")
    assert dropped(playing(Dancer), take).settings.stage_name == "studio"


def test_a_take_dropped_on_the_dancer_keeps_its_figure_and_light_whatever_the_player_last_had():
    chosen = {"figure": ("kai",), "stage_name": "concert", "palette": "gold", "pulse": 0.1}
    current, last = playing(Dancer, **chosen), playing(Player, background=Path("/x/a.png"), avatar=(Path("/x/a.vrm"),))
    moved = setup_for_files([Path("/x/a.bvh")], [current, last], current)
    assert moved.settings == Player.settings_type(motion=(Path("/x/a.bvh"),), **chosen)


def test_a_phone_s_picture_that_cannot_be_read_is_refused_with_the_cure(tmp_path):
    (photo := tmp_path / "IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(UserError, match="Save it as JPEG"):
        dropped(playing(Dancer), photo)


def test_scenery_is_no_avatar_even_where_there_is_no_stage(room):
    assert dropped(playing(Walker), room).settings.stage == room
