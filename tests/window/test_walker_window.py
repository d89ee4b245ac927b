"""Steering the walker in the real window."""

from scenes.walker.orders import RUNNING, Goal, Path, Stick, parse_order
from tests.support.desktop import until


def test_keys_steer_a_click_is_a_goal_and_a_drag_draws_a_path(desktop):
    desktop.start_sound()
    desktop.xdotool("mousemove", 400, 20)
    app = desktop.launch("play", "walker", "--size", "640x400", "--no-ui", "--quality", "low")
    app.window("Walker - Beatstage")

    def until_last(test):
        def orders():
            return [parse_order(line) for line in app.stored().get("settings", {}).get("orders", [])]

        until(lambda: orders() and test(orders()[-1]), "the order")

    desktop.xdotool("keydown", "shift", "keydown", "a")
    until_last(lambda order: abs(order.velocity) > RUNNING - 0.1 and order.velocity.imag < 0)
    desktop.xdotool("keyup", "a", "keyup", "shift")
    until_last(lambda order: order == Stick(order.time, 0j))
    assert "loop" not in app.stored().get("playback", {})

    desktop.click(200, 300)
    until_last(lambda order: isinstance(order, Goal))
    desktop.press("p")
    desktop.drag((300, 300), (100, 200))
    until_last(lambda order: isinstance(order, Path))
    desktop.press("ctrl+z", "ctrl+z")
    until_last(lambda order: isinstance(order, Goal))
    app.quit()
    assert not app.stderr
