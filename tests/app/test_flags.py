"""Flags and keys that take a name, a colour or a file."""

from argparse import ArgumentParser

import pytest

from scenes import SCENES
from scenes.player.scene import Player
from tests.support.files import written
from viewer.app.flags import add_setting_flags, apply_flags
from viewer.app.kiosk.show import add_to_show, read_show
from viewer.app.setup import Setup, read_setup, setup_from_table, write_setup
from viewer.errors import UserError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flagged(*words, setup=None):
    setup = setup or Setup.default(Player)
    add_setting_flags(parser := ArgumentParser(), "", setup.settings.describe().values())
    return apply_flags(setup, parser.parse_args(words))


def keyed(folder, **settings):
    return setup_from_table({"scene": "player", "settings": settings}, folder, SCENES)


@pytest.mark.parametrize(
    ("stage", "background"), [("Concert", "navy"), ("sets/a.glb", "a.png"), ("loft", "hsl(9, 5.5%, 9%)")]
)
def test_flags_and_keys_agree_and_survive_a_setup_and_a_show(tmp_path, stage, background):
    setup = flagged("--stage", stage, "--background", background)
    settings = setup.settings
    assert (settings.stage or settings.stage_name) in (tmp_path / stage, stage.lower())
    assert (settings.background or settings.background_colour) in (tmp_path / background, background)
    write_setup(tmp_path / "setup.toml", setup)
    add_to_show(
        written(tmp_path / "show.toml", 'format = "beatstage-show"\nversion = 1\nlimit_flashing = false'), setup, SCENES
    )
    show = read_show(tmp_path / "show.toml", SCENES)
    assert setup == keyed(tmp_path, stage=stage, background=background) == read_setup(tmp_path / "setup.toml", SCENES)
    assert setup == show.setup_of(show.show.items[0], 0)


def test_a_name_overrides_a_setups_file_and_its_placement(tmp_path):
    stored = keyed(tmp_path, stage="a.glb", stage_turn=40, background="a.png")
    settings = flagged("--stage", "neon", "--background", "none", setup=stored).settings
    assert (settings.stage, settings.stage_turn, settings.stage_name, settings.background) == (None, 0, "neon", None)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("stage", "consert", "no stage 'consert'. Use concert, or a file"),
        ("stage", "xyz", "Use studio, neon, .*, or a file"),
        ("background", "gren", "cannot be 'gren'. Write green"),
        ("background", "#12345", "cannot be '#12345'"),
    ],
)
def test_a_mistyped_name_is_refused_with_the_likely_one(tmp_path, name, value, message):
    for attempt in (lambda: flagged(f"--{name}", value), lambda: keyed(tmp_path, **{name: value})):
        with pytest.raises(UserError, match=message):
            attempt()


def test_a_background_colour_of_version_1_is_only_the_clean_views(tmp_path):
    player = 'scene = "player"\nsettings.background = "{}"\n'
    show = read_show(
        written(tmp_path / "s.toml", 'format = "beatstage-show"\nversion = 1\n[[items]]\n' + player.format("red")),
        SCENES,
    )

    def stored(version, background):
        text = f'format = "beatstage-setup"\nversion = {version}\n' + player.format(background)
        return read_setup(written(tmp_path / "a.toml", text), SCENES).settings

    for settings in (stored(1, "red"), show.setup_of(show.show.items[0], 0).settings):
        assert (settings.clean_colour, settings.background_colour) == ("red", "")
    assert stored(2, "red").background_colour == "red"
    assert stored(1, "a.png").background == tmp_path / "a.png"
