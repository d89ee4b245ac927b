"""The dancer and the beat tools in the real window."""

import tomllib

import pytest

from scenes.dancer.scene import Dancer
from tests.support.desktop import until
from tests.support.dropping import drop
from tests.support.music import steady_beats, write_groove
from tests.support.rigs import write_dance
from viewer.app.setup import Setup

WINDOW_TITLE = "Dancer - Beatstage"


@pytest.fixture
def app(desktop, tmp_path):
    desktop.start_sound()
    desktop.xdotool("mousemove", 900, 20)
    app = desktop.launch(write_groove(tmp_path / "song.wav", steady_beats(120, 24)), "--size", "1280x800")
    app.window(WINDOW_TITLE)
    desktop.press("space", "Home")
    return app


def until_set(app, name):
    return until(lambda: app.stored().get("settings", {}).get(name), name)


def test_a_phrase_is_rerolled_and_pinned_and_a_dropped_folder_becomes_the_library(app, desktop, tmp_path):
    desktop.press("x", "v")
    until_set(app, "rerolls")
    until_set(app, "split")
    desktop.press("p")
    assert until_set(app, "pins")[0].startswith("at ")
    desktop.press("ctrl+z")
    app.until_setting("pins", [])

    (folder := tmp_path / "takes").mkdir()
    write_dance(folder / "take.bvh")
    drop(desktop.display, app.window(WINDOW_TITLE), [folder])
    assert until_set(app, "library").endswith("takes")
    app.quit()
    (warning,) = app.stderr.splitlines()  # the re-rolled phrase is kept, and is of built-in moves
    assert "is not in this library" in warning


def test_halved_beats_are_kept_for_the_song_until_they_are_reset(app, desktop, home, tmp_path, locate):
    def stored_corrections():
        return [tomllib.loads(file.read_text()) for file in (home / "config/beats").glob("*.toml")]

    setup = Setup(Dancer, Dancer.settings_type(music=tmp_path / "song.wav"))
    _, halve, reset = locate(setup, "Correct the beats (E)", "Halve", "Reset")
    desktop.press("e")
    desktop.click(*halve)
    times = until(stored_corrections, "the correction")[0]["times"]
    assert times[5] - times[4] == pytest.approx(1, abs=0.03)
    desktop.click(*reset)
    until(lambda: not any((home / "config/beats").glob("*.toml")), "it to be forgotten")
