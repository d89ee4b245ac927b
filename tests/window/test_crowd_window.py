"""Editing a crowd in the real window."""

import numpy as np
import pytest

from scenes.crowd.floor import to_world
from tests.support.crowds import write_room
from tests.support.desktop import until
from tests.support.scenes import crowd

SIZE = np.array([1280, 800])


def test_a_goal_is_dragged_a_person_followed_and_the_floor_still_orbits(desktop, tmp_path):
    scene = crowd(scenario=(file := write_room(tmp_path)))

    def pixel(*point, height=0.0):
        position = to_world(np.array(point), scene.crowd.origin, height)
        x, y, _, depth = scene.frame(0).camera.view_projection(SIZE[0] / SIZE[1]) @ [*position, 1]
        return ((0.5 + np.array([x, -y]) / depth / 2) * SIZE).round().astype(int).tolist()

    desktop.start_sound()
    desktop.xdotool("mousemove", 900, 20)
    app = desktop.launch(file, "--size", "1280x800", "--no-ui", "--quality", "low")
    app.window("Crowd - Beatstage")  # and not the file's name, which would mean that Ctrl+S replaces it
    desktop.press("space", "Home")

    desktop.drag(pixel(10, 1.5), pixel(8, 3))
    verb, *numbers = until(lambda: app.stored().get("settings", {}).get("edits"), "the edit")[0].split()
    assert (verb, [*map(float, numbers)]) == ("move-goal", pytest.approx([1, 1, 8, 3], abs=0.1))

    desktop.drag(pixel(8, 3), pixel(5.5, 4))
    until(lambda: "person 1" in app.stderr, "the refusal")
    desktop.click(*pixel(1, 6.5, height=1.2))
    app.until_setting("follow", 2)
    desktop.drag((1000, 700), (1100, 700))
    until(lambda: app.stored()["camera"]["yaw"] < -0.3, "the orbit")
    assert len(app.stored()["settings"]["edits"]) == 1
    desktop.press("ctrl+z", "ctrl+z")
    app.until_setting("edits", [])
