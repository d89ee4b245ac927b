"""Performing jellyfish with the real pointer, in the real window."""

import numpy as np

from scenes.jellyfish.scene import Jellyfish
from tests.support.desktop import until
from tests.support.music import steady_beats, write_groove
from viewer.app.setup import Setup
from viewer.motion.take import load_take


def test_two_jellyfish_are_performed_and_saved_as_csv(desktop, tmp_path, locate):
    desktop.start_sound()
    song = write_groove(tmp_path / "song.wav", steady_beats(120, 30))
    app = desktop.launch("play", "jellyfish", "--music", song, "--perform", "--size", "1280x800")
    app.window("Jellyfish - Beatstage")
    for count, (start, end) in enumerate((((200, 300), (700, 300)), ((400, 450), (400, 150))), 1):
        desktop.press("Home")
        desktop.xdotool("mousemove", *start, "sleep", 0.4, "mousedown", 1, "sleep", 1)
        desktop.xdotool("mousemove", *end, "sleep", 1, "mouseup", 1)
        until(lambda count=count: len(app.stored().get("settings", {}).get("performed", [])) == count, "the stroke")
    assert app.stored()["camera"]["yaw"] == 0

    settings = Jellyfish.settings_type(music=song, perform=True, performed=tuple(app.stored()["settings"]["performed"]))
    for point in locate(Setup(Jellyfish, settings), "Perform tab", "Save as CSV..."):
        desktop.click(*point)
    desktop.xdotool("sleep", 0.5, "key", "Return")
    until((tmp_path / "take.csv").exists, "the file")
    paths = load_take(tmp_path / "take.csv").clip.world_positions()
    assert np.abs(paths[-1] - paths[0]).argmax(axis=1).tolist() == [0, 1]
    app.quit()
    assert app.stderr == ""
