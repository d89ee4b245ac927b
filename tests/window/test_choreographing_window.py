"""Choreographing in the real window, with real drags and keys."""

import numpy as np

from tests.support.desktop import until
from tests.support.music import steady_beats, write_groove

MOVES_TAB, FIRST_TILE = (1004, 185), (976, 297)  # the tile's top left corner
SEGMENTS_Y, PHRASES_Y = 684, 665
EDITED = (184, 99, 20)


def test_a_moving_preview_is_dragged_to_the_timeline_mirrored_and_undone(desktop, tmp_path):
    def edits():
        return app.stored().get("settings", {}).get("edits", [])

    def is_marked():
        return (np.abs(desktop.screenshot(84, PHRASES_Y - 2, (860, 4)) - EDITED).max(axis=2) < 4).sum() > 100

    desktop.start_sound()
    app = desktop.launch(write_groove(tmp_path / "song.wav", steady_beats(120, 32)), "--size", "1280x720")
    app.window("Dancer - Beatstage")
    desktop.press("space", "Home")
    desktop.click(*MOVES_TAB)
    until(lambda: (desktop.screenshot(*FIRST_TILE, (88, 104)).min(axis=2) > 170).mean() > 0.02, "the mannequin")
    still = desktop.screenshot(*FIRST_TILE, (88, 104))
    until(lambda: (np.abs(desktop.screenshot(*FIRST_TILE, (88, 104)) - still) > 80).mean() > 0.01, "it to move")

    desktop.drag(np.add(FIRST_TILE, 40), (400, SEGMENTS_Y))
    dropped = until(edits, "the drop")
    until(is_marked, "the phrase to turn orange")
    desktop.press("ctrl+m")
    until(lambda: "mirrored of" in edits()[-1] and edits() != dropped, "the mirror image")
    desktop.press("ctrl+z", "ctrl+z")
    until(lambda: not is_marked(), "the mark to go")
    app.quit()
    assert app.stderr == ""
