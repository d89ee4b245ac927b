"""Setups and preferences. The files in tests/data/version1 must open whole in every release."""

import os
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import tomli_w

from scenes import SCENES
from scenes.player.scene import Player
from scenes.player.settings import PlayerSettings
from tests.support.files import PLAIN, VERSION1, written
from viewer.app import autosave
from viewer.app.document import Document
from viewer.app.opening import setup_for
from viewer.app.preferences import Preferences, load_preferences, preferences_file, save_changes
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.errors import UserError
from viewer.storage.documents import to_table

HEADER = 'format = "beatstage-setup"\nversion = 1\nscene = "player"\n'


@pytest.mark.parametrize("name", ["setup.toml", "dancer.toml", "jellyfish.toml", "walker.toml", "biped.toml"])
def test_a_version_1_setup_opens_whole(name):
    setup, stored = read_setup(VERSION1 / name, SCENES), tomllib.loads((VERSION1 / name).read_text())
    for part in ("settings", "camera", "playback"):
        table = tomllib.loads(tomli_w.dumps(to_table(getattr(setup, part), VERSION1)))
        assert {key: table[key] for key in stored[part]} == stored[part]
    if "beats" in stored:
        assert {"times": setup.beats.times.tolist(), "positions": setup.beats.positions.tolist()} == stored["beats"]


def test_version_1_preferences_open_whole(home):
    (home / "config").mkdir()
    preferences_file().write_bytes((VERSION1 / "preferences.toml").read_bytes())
    assert load_preferences() == Preferences(0.8, "Headphones", 0.18, "medium", ("/music/song.ogg",))


def test_a_setup_survives_saving_with_any_text_in_it(tmp_path):
    setup = read_setup(VERSION1 / "setup.toml", SCENES)
    awkward = tmp_path / '~"quoted" \\ [x] #1 é\n.bvh'
    setup = replace(setup, settings=replace(setup.settings, joint='a"\n[b]=1', motion=(awkward, PLAIN)))
    write_setup(tmp_path / "a.toml", setup)
    assert read_setup(tmp_path / "a.toml", SCENES) == setup


def test_a_setup_moves_with_its_files(tmp_path):
    (tmp_path / "old" / "setups").mkdir(parents=True)
    write_setup(tmp_path / "old/setups/a.toml", Setup(Player, PlayerSettings(motion=(tmp_path / "old/takes/a.bvh",))))
    (tmp_path / "old").rename(tmp_path / "new")
    assert read_setup(tmp_path / "new/setups/a.toml", SCENES).files() == [tmp_path / "new/takes/a.bvh"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "[settings]\nofset = 1", "no key 'ofset'. Use offset"),
        (HEADER + "[settings]\ntrails = 99", "trails cannot be 99"),
        (HEADER + "[settings]\noffset = nan", "offset cannot be nan"),
        (HEADER + "[settings]\nunits = 'miles'", "'miles' - at `units"),
        (HEADER + "[settings]\nmotion = 5", "path in quotes"),
        (HEADER + "[camera]\nzoom = 0", "camera"),
        (HEADER + "[playback]\nspeed = 9", "speed cannot be"),
        (HEADER + "[settings\n", "line 4"),
        (HEADER.replace("player", "opera"), "no scene 'opera'"),
        (HEADER.replace("1", "2"), "newer Beatstage"),
        ("[project]\nname = 'x'", "not a Beatstage setup"),
    ],
)
def test_a_fault_in_a_setup_is_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=rf"a\.toml: .*{cause}"):
        read_setup(written(tmp_path / "a.toml", text), SCENES)


@pytest.mark.parametrize(
    "content", [b"", b"\0\xff" * 9, b"volume = ", b'format = "beatstage-preferences"\nversion = 1\nvolume = 7']
)
def test_damaged_preferences_give_the_defaults_and_are_set_aside_only_to_save_others(content, warnings):
    save_changes(Preferences(), Preferences(volume=0.5))
    for aside in (".unreadable.toml", ".unreadable-2.toml"):
        preferences_file().write_bytes(content)
        assert (load_preferences(), preferences_file().read_bytes()) == (Preferences(), content)
        save_changes(Preferences(), Preferences(volume=0.5))
        assert (load_preferences().volume, preferences_file().with_suffix(aside).read_bytes()) == (0.5, content)
    assert "preferences.toml" in warnings()[0]


def test_preferences_from_a_newer_release_are_left_alone(home, beatstage):
    (home / "config").mkdir()
    written(preferences_file(), text := 'format = "beatstage-preferences"\nversion = 2\nloudness = -14\n')
    assert "newer Beatstage" in beatstage("doctor").err
    save_changes(Preferences(), Preferences(volume=0.5))
    assert [file.read_text() for file in (home / "config").iterdir()] == [text]


def test_a_window_saves_only_the_preferences_that_it_changed():
    before = Preferences(recent=("/old.ogg",))
    theirs = replace(before, picture_offset=0.2).with_recent([Path("/theirs.ogg")])
    ours = replace(before, volume=0.5).with_recent([Path("/ours.ogg")])
    both = Preferences(volume=0.5, picture_offset=0.2, recent=("/ours.ogg", "/theirs.ogg", "/old.ogg"))
    assert theirs.changed_like(before, ours) == both
    assert before.changed_like(before, ours) == ours


def test_a_crash_is_recovered_whatever_another_window_did_since(monkeypatch):
    def with_seed(seed):
        return Setup.default(Player).with_settings(PlayerSettings(seed=seed))

    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        with monkeypatch.context() as patch:
            patch.setattr(os, "getpid", lambda: other.pid)
            autosave.keep_last(with_seed(1), Document())
        assert not autosave.salvage()
        autosave.keep_last(with_seed(2), Document())
        autosave.leave_cleanly()
        other.kill()
    assert autosave.salvage()
    assert read_setup(autosave.last_setup_file(), SCENES).settings.seed == 1
    assert not autosave.salvage()


def test_opened_files_find_their_places_and_replace_only_their_own_kind():
    def opened(setup, *names):
        return setup_for([Path("/x") / name for name in names], [setup])

    setup = opened(Setup.default(Player), "a.beats", "a.ASF", "a.amc", "b.BVH", "a.mp3")
    assert [file.name for file in setup.files()] == ["a.mp3", "a.beats", "a.amc", "b.BVH"]
    setup = replace(setup, settings=replace(setup.settings, offset=(1.0, 2.0)))
    assert [file.name for file in opened(setup, "b.ogg").files()] == ["b.ogg", "a.amc", "b.BVH"]
    assert opened(setup, "b.BVH", "c.bvh").settings.offset == (2, 0)
