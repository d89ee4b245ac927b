"""Reading, merging and saving the preferences."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.files import VERSION1, written
from viewer.app.preferences import Preferences, load_preferences, preferences_file, save_changes


def test_version_1_preferences_open_whole(home):
    (home / "config").mkdir()
    preferences_file().write_bytes((VERSION1 / "preferences.toml").read_bytes())
    assert load_preferences() == Preferences(0.8, "Headphones", 0.18, "medium", ("/music/song.ogg",))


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
    assert theirs.with_changes(before, ours) == both
    assert before.with_changes(before, ours) == ours
