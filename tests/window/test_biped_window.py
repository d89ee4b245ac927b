"""Pushing the biped, and laying terrain, in the real window."""

from scenes.biped.events import Ball, Push, Slope, parse_event
from tests.support.desktop import until


def test_a_drag_pushes_a_click_throws_and_a_key_lays_a_hill(desktop):
    desktop.start_sound()
    desktop.xdotool("mousemove", 400, 20)
    app = desktop.launch("play", "biped", "--size", "640x400", "--no-ui", "--quality", "low")
    app.window("Biped - Beatstage")

    def events():
        return [parse_event(line) for line in app.stored().get("settings", {}).get("events", [])]

    desktop.drag((280, 180), (340, 180))
    desktop.click(100, 350)
    desktop.press("g")
    until(lambda: [type(event) for event in events()] == [Push, Ball, Slope], "the events")
    assert events()[0].z > 0
    app.quit()
    assert not app.stderr
