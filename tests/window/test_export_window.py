"""The export dialog, in the real window."""

import numpy as np
import pytest
from PIL import Image

from tests.support.desktop import until
from tests.support.files import write_click_track
from tests.support.rigs import write_dance

CANCEL, NAME, TRANSPARENT = (1250, 764), (760, 339), (513, 441)
STILL, SEQUENCE, BVH = (545, 236), (835, 236), (640, 267)


@pytest.fixture
def app(desktop, tmp_path):
    desktop.start_sound()
    music, beats = write_click_track(tmp_path, np.arange(400) / 4, 100)
    words = ["--motion", write_dance(tmp_path / "take.bvh"), "--music", music, "--beats", beats]
    app = desktop.launch("play", "player", *words, "--size", "1280x800")
    app.window("Player - Beatstage")
    return app


def has_accent(desktop, x, y, size):
    return (np.abs(desktop.screenshot(x, y, size) - (255, 179, 77)).max(axis=2) < 40).any()


def choose(desktop, kind):
    until(lambda: has_accent(desktop, 500, 225, (380, 22)), "the dialog")
    desktop.click(*kind)


def export_as(desktop, name):
    desktop.click(*NAME)
    desktop.press("ctrl+a")
    desktop.xdotool("type", "--delay", 60, name)
    desktop.press("Return")


def test_a_still_has_the_windows_camera_and_asks_before_it_replaces(app, desktop, tmp_path, home, beatstage):
    still = tmp_path / "a.png"
    still.write_text("mine")
    desktop.press("space", "Home")
    desktop.drag((300, 300), (400, 300))
    until(lambda: app.stored().get("camera", {}).get("yaw") == pytest.approx(-0.6), "the camera to turn")
    desktop.press("ctrl+e")
    choose(desktop, STILL)
    desktop.click(*TRANSPARENT)
    export_as(desktop, "a")
    until(lambda: has_accent(desktop, 390, 530, (300, 22)), "the question")
    assert still.read_text() == "mine"
    desktop.press("Return")
    until(lambda: still.stat().st_size > 4, "the still")
    beatstage("render", "--setup", home / "state/last-setup.toml", "--alpha", "--out", tmp_path / "b.png")
    with Image.open(still) as exported, Image.open(tmp_path / "b.png") as rendered:
        assert np.array_equal(exported, rendered)


def test_the_song_plays_on_and_cancelling_or_quitting_leaves_nothing(app, desktop, tmp_path):
    before = set(tmp_path.iterdir())
    desktop.press("ctrl+e")
    choose(desktop, SEQUENCE)
    desktop.press("Return")
    until(lambda: list(tmp_path.glob(".draft*/new/*.png")), "a frame")
    until(lambda: desktop.listen(0.5).std() > 0.001, "the song")
    desktop.click(*CANCEL)
    until(lambda: set(tmp_path.iterdir()) == before, "the draft to go")

    desktop.press("ctrl+e")
    choose(desktop, BVH)
    export_as(desktop, "motion")
    until((tmp_path / "motion.bvh").exists, "the motion")

    desktop.press("ctrl+e")
    until(lambda: has_accent(desktop, 500, 256, (380, 22)), "the dialog")
    desktop.click(*SEQUENCE)
    desktop.press("Return")
    until(lambda: list(tmp_path.glob(".draft*/new/*.png")), "a frame")
    app.quit()
    assert set(tmp_path.iterdir()) - before == {tmp_path / "motion.bvh"}
    assert app.stderr == ""
