"""Which setting an opened file goes into."""

from dataclasses import replace
from pathlib import Path

from scenes.player.scene import Player
from viewer.app.opening import setup_for_files
from viewer.app.setup import Setup


def test_opened_files_find_their_places_and_replace_only_their_own_kind():
    def opened(setup, *names):
        return setup_for_files([Path("/x") / name for name in names], [setup])

    setup = opened(Setup.default(Player), "a.beats", "a.ASF", "a.amc", "b.BVH", "a.mp3")
    assert [file.name for file in setup.files()] == ["a.mp3", "a.beats", "a.amc", "b.BVH"]
    setup = replace(setup, settings=replace(setup.settings, offset=(1.0, 2.0)))
    assert [file.name for file in opened(setup, "b.ogg").files()] == ["b.ogg", "a.amc", "b.BVH"]
    assert opened(setup, "b.BVH", "c.bvh").settings.offset == (2, 0)
