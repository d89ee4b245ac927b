"""Fetched libraries are the default for new work, and leave saved work as it was."""

import shutil
import tomllib
from pathlib import Path

import pytest

from scenes import SCENES
from scenes.crowd.scene import Crowd
from scenes.dancer.scene import Dancer
from tests.support.rigs import write_dance
from viewer.app.commands import export, play
from viewer.app.kiosk.show import add_to_show, make_tour, read_show
from viewer.app.setup import Setup, read_setup, write_setup
from viewer.errors import UserError
from viewer.motion.catalogue import library_path, public_libraries
from viewer.motion.library import find_takes

RELEASED = Path(__file__).parents[1] / "data" / "released" / "1b02961"
PIN = "at 5.408 for 4 from 3.167 to 5.900 of arabesque"


@pytest.fixture(autouse=True)
def fetched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, library in public_libraries().items():
        (library.folder / f"{name} style").mkdir(parents=True)
        write_dance(library.folder / f"{name} style" / "take.bvh")


@pytest.fixture
def setup_of(beatstage, monkeypatch):
    """The setup that a command line would run."""
    setups = []
    monkeypatch.setattr(export, "run", lambda setup, *_: setups.append(setup))
    monkeypatch.setattr(play, "_run_window", lambda setup, *_: setups.append(setup))

    def run(*words):
        assert beatstage(*words).err == ""
        return setups[-1]

    return run


@pytest.mark.parametrize(
    ("words", "names"),
    [
        (["dancer"], "dance+street"),
        (["crowd"], "locomotion"),
        (["walker", "--method", "fat"], "locomotion"),
        (["dancer", "--style", "salsa"], "dance+street"),
        (["dancer", "--library", "dance"], "dance"),
        (["dancer", "--library", "Street, dance"], "dance+street"),
        (["dancer", "--library", "street", "--style", "street"], "street"),
        (["dancer", "--style", "disco"], None),
        (["dancer", "--style", "Lyr"], None),
        (["dancer", "--pins", PIN], None),
        (["dancer", "--library", "built-in"], None),
        (["crowd", "--library", "Built-in"], None),
    ],
)
def test_flags_choose_the_library(setup_of, words, names):
    library = setup_of("export", *words, "--out", "a.npz").settings.library
    assert library == (names and library_path([names]))


def test_a_song_alone_gets_what_is_fetched_and_only_the_song_counts_as_a_file(setup_of, tmp_path):
    shutil.rmtree(public_libraries()["dance"].folder)
    (tmp_path / "song.ogg").touch()
    setup = setup_of("song.ogg")
    assert (setup.settings.library, setup.files()) == (library_path(["street"]), [tmp_path / "song.ogg"])


def test_both_dance_libraries_are_drawn_on():
    assert [entry.style for entry in find_takes(library_path(["dance", "street"]))] == ["dance style", "street style"]


def test_a_folder_of_the_users_comes_before_a_name_but_never_displaces_a_saved_library(setup_of, tmp_path):
    write_setup(tmp_path / "a.toml", setup_of("play", "dancer", "--library", "dance"))
    (tmp_path / "dance").mkdir()
    assert setup_of("play", "--setup", "a.toml").settings.library == library_path(["dance"])
    write_setup(tmp_path / "b.toml", setup_of("play", "dancer", "--library", "dance"))
    assert setup_of("play", "--setup", "b.toml").settings.library == tmp_path / "dance"


def test_saved_work_keeps_the_built_in_moves(setup_of, tmp_path):
    released = setup_of("play", "--setup", RELEASED / "setup-dancer.toml").settings
    assert (released.library, PIN in released.pins) == (None, True)
    for scene in (Dancer, Crowd):
        write_setup(tmp_path / "a.toml", Setup.default(scene))
        assert setup_of("play", "--setup", "a.toml").settings.library is None
        add_to_show(tmp_path / "show.toml", Setup.default(scene), SCENES)
    show = read_show(tmp_path / "show.toml", SCENES)
    assert [show.setup_of(item, 0).settings.library for item in show.show.items] == [None, None]


@pytest.mark.parametrize(("typed", "names"), [("built-in", None), ("street", "street"), ("gone/dance", "dance")])
def test_a_setup_may_name_a_library_as_a_flag_does(tmp_path, typed, names):
    header = 'format = "beatstage-setup"\nversion = 1\nscene = "dancer"\n'
    (tmp_path / "a.toml").write_text(f'{header}[settings]\nlibrary = "{typed}"')
    library = read_setup(tmp_path / "a.toml", SCENES).settings.library
    assert (library and find_takes(library)[0].style) == (names and f"{names} style")


def test_a_library_keeps_its_name_in_a_home_that_is_reached_through_a_parent_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("BEATSTAGE_HOME", str(home / ".." / home.name))
    write_setup(tmp_path / "a.toml", Setup.default(Crowd).with_default_library())
    write_setup(tmp_path / "b.toml", read_setup(tmp_path / "a.toml", SCENES))
    assert tomllib.loads((tmp_path / "b.toml").read_text())["settings"]["library"] == "fetched:locomotion"


def test_the_tour_uses_what_is_fetched():
    tour = make_tour(SCENES)
    libraries = {item.scene: getattr(tour.setup_of(item, 0).settings, "library", None) for item in tour.show.items}
    names = {scene: library.name for scene, library in libraries.items() if library}
    assert names == {"dancer": "dance+street", "crowd": "locomotion", "walker": "locomotion"}


def test_a_setup_names_its_libraries_so_that_another_computer_finds_or_asks_for_them(tmp_path, monkeypatch):
    write_setup(tmp_path / "a.toml", Setup.default(Dancer).with_default_library())
    assert tomllib.loads((tmp_path / "a.toml").read_text())["settings"]["library"] == "fetched:dance+street"
    monkeypatch.setenv("BEATSTAGE_HOME", str(tmp_path / "other"))
    library = read_setup(tmp_path / "a.toml", SCENES).settings.library
    assert library == tmp_path / "other/data/libraries/dance+street"
    with pytest.raises(UserError, match="beatstage library get dance"):
        find_takes(library)
