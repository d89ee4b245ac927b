"""Steering the walker in the real window."""

from scenes.walker.commands import RUN_SPEED, GoalCommand, PathCommand, StickCommand, parse_command
from tests.support.desktop import until


def test_keys_steer_a_click_is_a_goal_and_a_drag_draws_a_path(desktop):
    desktop.start_sound()
    desktop.xdotool("mousemove", 400, 20)
    app = desktop.launch("play", "walker", "--size", "640x400", "--no-ui", "--quality", "low")
    app.window("Walker - Beatstage")

    def until_last(test):
        def commands():
            return [parse_command(line) for line in app.stored().get("settings", {}).get("orders", [])]

        until(lambda: commands() and test(commands()[-1]), "the order")

    desktop.xdotool("keydown", "shift", "keydown", "a")
    until_last(lambda command: abs(command.velocity) > RUN_SPEED - 0.1 and command.velocity.imag < 0)
    desktop.xdotool("keyup", "a", "keyup", "shift")
    until_last(lambda command: command == StickCommand(command.time, 0j))
    assert "loop" not in app.stored().get("playback", {})

    desktop.click(200, 300)
    until_last(lambda command: isinstance(command, GoalCommand))
    desktop.press("p")
    desktop.drag((300, 300), (100, 200))
    until_last(lambda command: isinstance(command, PathCommand))
    desktop.press("ctrl+z", "ctrl+z")
    until_last(lambda command: isinstance(command, GoalCommand))
    app.quit()
    assert not app.stderr
