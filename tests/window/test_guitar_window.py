"""Practising a tab in the real window."""

import numpy as np
import pytest

from scenes.guitar.scene import Guitar
from tests.support.desktop import until
from viewer.app.setup import Setup

STAFF = ["-5--7--8-", *["---------"] * 5]


@pytest.fixture
def app(desktop):
    desktop.start_sound()
    desktop.xdotool("mousemove", 900, 20)
    app = desktop.launch("play", "guitar", "--piece", "c-major", "--count-in", "--size", "1280x800")
    app.window("Guitar - Beatstage")
    desktop.press("space", "Home")
    return app


def test_a_clicked_note_is_pinned_its_bar_looped_and_playing_counts_in(app, desktop):
    desktop.click(590, 590)
    desktop.press("k", "2")
    assert until(lambda: app.stored().get("settings", {}).get("pins"), "a pin")[0].startswith("2:")
    assert app.stored()["playback"]["loop"] == pytest.approx([10 / 3, 20 / 3], abs=1e-3)
    desktop.press("space")
    is_loud = np.abs(desktop.listen(1.5)) > 0.01 * np.abs(desktop.listen(0.9)).max()
    assert 0 < is_loud.mean() < 0.15  # clicks, and no guitar yet


def test_a_tab_typed_into_the_box_plays_once_its_mistake_is_put_right(app, desktop, locate):
    desktop.click(*locate(Setup.default(Guitar), "Paste a tab...")[0])
    desktop.xdotool("type", "--delay", 60, "no staff")
    desktop.click(285, 592)  # Use it
    until(lambda: "the pasted tab" in app.stderr, "the message")
    desktop.click(640, 500)
    for line in STAFF:
        desktop.press("Return")
        desktop.xdotool("type", "--delay", 60, "--", line)
    desktop.click(285, 592)
    assert until(lambda: app.stored().get("settings", {}).get("text"), "the tab").splitlines()[1:] == STAFF
