"""Show files, opening hours, and the order of a playlist."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from scenes import SCENES
from scenes.dancer.scene import Dancer
from scenes.dancer.settings import DancerSettings
from tests.support.files import VERSION1, written
from tests.support.music import write_silence
from viewer.app.kiosk.show import OpeningHours, Playlist, Show, ShowItem, add_to_show, make_tour, read_show
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.scene.camera import Orbit

HEADER = 'format = "beatstage-show"\nversion = 1\n'
MONDAY = datetime(2027, 1, 4)


def test_a_version_1_show_opens_whole():
    loaded = read_show(VERSION1 / "show.toml", SCENES)
    hours = ("Mon-Fri 09:00-17:30", "Sat 20:00-02:00")
    assert replace(loaded.show, items=()) == Show((), True, hours, True, 3, False, True, 30, "0123", 2, "medium")
    first, second = loaded.show.items
    assert (first.music, first.duration, first.caption) == (VERSION1 / "songs", 90, "Dancing to {song}")
    setup = loaded.setup_of(first, 5)
    assert (setup.settings, setup.camera.zoom) == (DancerSettings(seed=5, dancers=3), 1.2)
    assert loaded.setup_of(second, 5).settings.seed == 7


def test_the_tour_has_every_scene_but_sync_with_new_seeds_and_limited_flashing():
    playlist, count = Playlist(make_tour(SCENES), 10), len(SCENES) - 1
    setups = [playlist.setup_at(position, playlist.item_at(position)) for position in range(2 * count)]
    assert [setup.scene.name for setup in setups] == 2 * [scene.name for scene in SCENES if scene.name != "sync"]
    assert all(a.settings.seed != b.settings.seed for a, b in zip(setups[:count], setups[count:], strict=True))
    assert setups[0].settings.pulse < DancerSettings().pulse / 2


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_a_shuffle_plays_each_once_a_round_and_none_twice_running(count):
    loaded = replace(make_tour(SCENES), show=Show((ShowItem("player"),) * count, shuffle=True))
    rounds = np.array([Playlist(loaded, 3).item_at(position) for position in range(40 * count)]).reshape(40, count)
    assert (np.sort(rounds) == np.arange(count)).all()
    assert count == 1 or np.diff(rounds.ravel()).all()
    assert count < 3 or len(np.unique(rounds, axis=0)) > 3


def test_a_folder_gives_its_songs_in_turn_as_they_are_now(tmp_path):
    for name in ("a.OGG", "b.mp3", "._b.mp3", "cover.jpg"):
        written(tmp_path / name, "sound")
    playlist = Playlist(replace(make_tour(SCENES), show=Show((ShowItem("dancer", music=tmp_path),))), 0)
    assert [playlist.setup_at(position, 0).settings.music.name for position in range(3)] == ["a.OGG", "b.mp3", "a.OGG"]
    (tmp_path / "a.OGG").unlink()
    assert playlist.setup_at(4, 0).settings.music.name == "b.mp3"


@pytest.mark.parametrize(
    ("text", "hours_a_week", "first_open"),
    [
        ("09:00-17:30", 59.5, 9),
        ("Mon-Fri 9:00 \u2013 17.30", 42.5, 9),
        ("tuesday, Thu: 9am to 5pm", 16, 33),
        ("Sun 20:00-02:00", 6, 0),
        ("Fri-Mon 00:00-24:00", 96, 0),
        ("Sat 10:00-02:00", 16, 130),
    ],
)
def test_opening_hours_as_people_write_them(text, hours_a_week, first_open):
    week = [OpeningHours.parse(text).includes(MONDAY + timedelta(minutes=30 * step)) for step in range(7 * 48)]
    assert (sum(week) / 2, week.index(True) / 2) == (hours_a_week, first_open)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("shufle = true", "no key 'shufle'. Use shuffle"),
        ("crossfade = 99", "crossfade cannot be 99"),
        ('hours = "9-5"', "hours: '9-5' could end that afternoon"),
        ('hours = ["Mon 25:00-26:00"]', "hours: .* no opening hours"),
        ('hours = ["Someday 09:00-17:00"]', "hours: .* no opening hours"),
        ('pin = "secret"', "pin must be"),
        ('[items]\nscene = "dancer"', r"under a line \[\[items\]\]"),
        ('[[items]]\nscene = "dancer"\n[[items]]\nscene = "dancr"', "item 2: there is no scene 'dancr'"),
        ('[[items]]\ncaption = "a"', "item 1: give either scene"),
        ('[[items]]\nscene = "dancer"\nduration = "long"', "item 1: .* at `duration`"),
        ('[[items]]\nscene = "dancer"\nsettings.accent = 7', "item 1: accent cannot be 7"),
        ('[[items]]\nscene = "dancer"\nmusic = "gone.ogg"', "item 1, music: .*gone.ogg: No such file"),
        ('[[items]]\nscene = "dancer"\nmusic = "."', "item 1, music: .* holds no songs"),
        ('[[items]]\nscene = "dancer"\nsettings.library = "."', "item 1, settings.library: .* holds no takes"),
        ('[[items]]\nsetup = "gone.toml"', "item 1, setup: .*gone.toml"),
        ('[[items]]\nscene = "player"\nsettings.motion = "gone.bvh"', "item 1, settings.motion: .*gone.bvh"),
        ('[[items]]\nscene = "dancer"\nsettings.library = "fetched:street"', "settings.library: .*library get street"),
    ],
)
def test_check_names_the_key_at_fault(body, message, beatstage, tmp_path):
    outcome = beatstage("kiosk", "--check", written(tmp_path / "show.toml", HEADER + body))
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert re.search(f"show.toml: .*{message}", outcome.err)


def test_adding_to_a_show_keeps_what_was_written_and_opens_no_port(beatstage, tmp_path):
    song = write_silence(tmp_path / 'my "song".ogg', 1)
    settings = DancerSettings(music=song, dancers=3, pulse=0.1, send="9000")
    setup, show = Setup(Dancer, settings, Orbit(yaw=1.0)), tmp_path / "show.toml"
    assert add_to_show(show, setup, SCENES) == 1
    written(show, show.read_text() + "\n# Ours\n")
    assert add_to_show(show, setup, SCENES) == 2
    loaded = read_show(show, SCENES)
    assert loaded.setup_of(loaded.show.items[1], 9) == replace(setup, settings=replace(settings, send=""))
    assert "# Ours" in show.read_text()
    assert beatstage("kiosk", "--check", show).out == "The show is in order. It has 2 items.\n"


@pytest.mark.parametrize("text", [HEADER + 'items = [{scene = "dancer"}]\n', 'format = "other"\n'])
def test_a_file_that_cannot_be_added_to_is_left_alone(text, tmp_path):
    with pytest.raises(UserError):
        add_to_show(path := written(tmp_path / "show.toml", text), Setup.default(Dancer), SCENES)
    assert path.read_text() == text
