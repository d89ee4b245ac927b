"""The real window under Xvfb, driven by real keys and clicks."""

import signal
import tomllib

import numpy as np
import pytest
from Xlib import Xatom

from scenes import SCENES
from scenes.player.scene import Player
from tests.support.desktop import until
from tests.support.dropping import drop
from tests.support.files import PLAIN, write_click_track, written
from tests.support.rigs import write_dance
from viewer.app.setup import Setup

SIZE = ("--size", "1280x800")
PLAYER, SYNC = "Player - Beatstage", "Sync - Beatstage"
ACCENT = (255, 179, 77)


@pytest.fixture
def take(tmp_path):
    return write_dance(tmp_path / "take.bvh")


@pytest.fixture
def app(desktop, take):
    desktop.start_sound()
    desktop.xdotool("mousemove", 900, 20)
    app = desktop.launch(take, *SIZE)
    app.window(PLAYER)
    return app


def player(take):
    return Setup(Player, Player.settings_type(motion=(take,)))


def bright_fraction(desktop, x, y, size):
    return (desktop.screenshot(x, y, size).min(axis=2) > 150).mean()


def test_the_first_run_shows_the_picker_with_pictures_beside_the_dance(desktop):
    desktop.start_sound()
    app = desktop.launch(*SIZE)
    until(lambda: bright_fraction(desktop, 800, 100, (300, 600)) > 0.02, "the dancer")
    until(lambda: bright_fraction(desktop, 120, 140, (80, 120)) > 0.01, "the thumbnails")
    until(lambda: desktop.listen(0.3).std() > 0.01, "the song")
    desktop.click(420, 180)
    app.window(PLAYER)
    desktop.press("Escape", len(SCENES))
    app.window(SYNC)
    app.quit()
    assert app.stderr == ""


def test_edits_by_key_and_pointer_are_undone_saved_and_reopened(app, desktop, take):
    desktop.press("space", "bracketright", "bracketright", "k", "t", "ctrl+z")
    desktop.drag((300, 300), (400, 300))
    desktop.drag((400, 730), (700, 730), button=3)
    desktop.press("ctrl+s")
    desktop.until_focus(500, 580)
    desktop.press("Return")
    app.window("take.toml - Beatstage")
    saved = tomllib.loads(take.with_suffix(".toml").read_text())
    settings = [saved["settings"][name] for name in ("motion", "offset", "skeleton", "trails")]
    assert settings == [["take.bvh"], [0.02], True, 0]
    assert saved["camera"]["yaw"] == pytest.approx(-0.6)
    assert saved["playback"]["loop"] == pytest.approx([2.95, 5.75], abs=0.03)
    app.quit()

    again = desktop.launch("play", "--setup", take.with_suffix(".toml"), *SIZE)
    again.window("take.toml - Beatstage")
    desktop.press("n")
    again.until_setting("names", True)
    assert again.stored()["camera"] == saved["camera"]


def test_the_panel_edits_settings_and_plots_a_joint(app, desktop, take, locate):
    labels = ("Motion tab", "offset", "Inspect tab", "joint", "mixamorig:Hips")
    motion_tab, (x, y), *to_joint = locate(player(take), *labels)
    desktop.press("space")
    desktop.click(*motion_tab)
    desktop.drag((x, y), (x + 50, y))
    until(lambda: app.stored().get("settings", {}).get("offset", []) > [0.05], "the offset to be dragged")
    for point in to_joint:
        desktop.click(*point)
    app.until_setting("joint", "mixamorig:Hips")
    below = to_joint[1][1] + 90
    until(lambda: (np.abs(desktop.screenshot(1040, below, (200, 90)) - ACCENT).max(axis=2) < 40).sum() > 50, "its plot")


def test_the_picker_starts_the_kiosk_and_esc_comes_back(desktop, home):
    desktop.start_sound()
    app = desktop.launch("play", "sync", *SIZE)
    app.window(SYNC)
    desktop.press("Escape")
    app.window("Beatstage")
    desktop.click(580, 520)
    app.window("Beatstage kiosk")
    until(lambda: desktop.screenshot(1100, 740, (150, 30)).std() > 10, "the way back to be shown")
    desktop.press("Escape")
    until(lambda: "The kiosk stops" in (home / "state/kiosk.log").read_text(), "it to end")
    until(lambda: desktop.listen(0.6).std() > 0.001, "the song to play on")
    app.quit()
    assert app.stderr == ""


def test_after_a_crash_the_last_setup_reopens_and_after_a_clean_exit_the_picker(app, desktop):
    desktop.press("braceright")
    app.until_setting("offset", [0.1])
    app.process.send_signal(signal.SIGKILL)
    app.process.wait()

    again = desktop.launch(*SIZE)
    again.window(PLAYER)
    desktop.press("braceright")
    again.until_setting("offset", [0.2])
    again.quit()

    third = desktop.launch(*SIZE)
    until(lambda: bright_fraction(desktop, 800, 100, (300, 600)) > 0.02, "the dancer")
    third.window("Beatstage")


def test_dropped_and_opened_files_load_and_a_bad_one_changes_nothing(app, desktop, tmp_path):
    music, _ = write_click_track(tmp_path, [1], 20)
    drop(desktop.display, app.window(PLAYER), [music.rename(tmp_path / "my song é.wav")])
    until(lambda: app.stored().get("settings", {}).get("music", "").endswith("my song é.wav"), "the song")

    drop(desktop.display, app.window(PLAYER), [written(tmp_path / "cut.bvh", PLAIN.read_text()[:99])])
    until(lambda: "cut.bvh, line" in app.stderr, "a message")
    until(lambda: (np.abs(desktop.screenshot(20, 20, (600, 40)) - ACCENT).max(axis=2) < 40).any(), "it on screen")
    assert app.stored()["settings"]["motion"][0].endswith("take.bvh")

    desktop.press("ctrl+o")
    desktop.xdotool("sleep", 0.5, "type", "--delay", 40, PLAIN)
    desktop.press("Return")
    until(lambda: app.stored()["settings"]["motion"][0].endswith("plain.bvh"), "the typed take")
    assert app.stored()["settings"]["music"].endswith("my song é.wav")
    until(lambda: app.stored("config/preferences.toml")["recent"][0] == str(PLAIN), "it among the recent files")


def test_a_bad_file_on_the_command_line_is_one_line_and_a_failure(desktop, tmp_path):
    desktop.start_sound()
    app = desktop.launch("play", "player", "--motion", written(tmp_path / "cut.bvh", PLAIN.read_text()[:99]))
    assert app.process.wait(60) == 1
    assert app.stderr.count("\n") == 1
    assert "cut.bvh, line" in app.stderr


def test_help_shows_and_fullscreen_fills_the_screen(desktop, take):
    desktop.xdotool("mousemove", 20, 20)
    app = desktop.launch(take, "--size", "800x600", "--no-ui")
    app.window(PLAYER)
    assert not desktop.screenshot(1000, 700, (9, 9)).any()
    desktop.press("f")
    until(lambda: desktop.screenshot(1270, 790, (9, 9)).all(), "the picture to fill the screen")
    until(lambda: bright_fraction(desktop, 560, 200, (160, 300)) > 0.1, "the figure in its middle")
    desktop.press("h")
    until(lambda: bright_fraction(desktop, 560, 200, (160, 300)) < 0.05, "the help to cover it")
    desktop.press("Escape", "Escape")
    until(lambda: not desktop.screenshot(1000, 700, (9, 9)).any(), "the window to shrink again")
    app.quit()


def test_on_a_dense_screen_everything_doubles_and_clicks_still_land(desktop, take, locate):
    desktop.display.screen().root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, b"Xft.dpi:\t192\n")
    desktop.display.sync()
    app = desktop.launch(take, "--size", "640x400")
    assert "1280x800" in desktop.xdotool("getwindowgeometry", app.window(PLAYER))
    for x, y in locate(player(take), "Stage", "Neon", size=(640, 400)):
        desktop.click(2 * x, 2 * y)
    app.until_setting("stage_name", "neon")


def test_the_panels_and_the_pointer_are_worked_by_keys_alone(app, desktop):
    desktop.press("space", "F6")
    desktop.until_focus(1060, 24)
    desktop.press("Down", "space", *["Tab"] * 11)  # to the motion's tab, and on to its offset
    desktop.until_focus(1100, 245)
    desktop.press("period", "2", "5", "Return")
    app.until_setting("offset", [0.25])
    desktop.press("F6", "F6", "space", *["Right"] * 5, "space", "plus")
    until(lambda: app.stored().get("camera", {}).get("zoom", 1) > 1, "the zoom")
    assert app.stored()["camera"]["yaw"] == pytest.approx(-5 * 16 * 0.006)
    desktop.press("n", "Escape", "k")
    app.until_setting("skeleton", True)
    assert not app.stored()["settings"]["names"]
