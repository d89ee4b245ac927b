"""Commands as text, and from strokes of the pointer."""

import numpy as np
import pytest

from scenes.walker.commands import (
    GoalCommand,
    PathCommand,
    StickCommand,
    StrikeCommand,
    format_command,
    parse_command,
    stroke_to_path,
)
from scenes.walker.settings import MAX_COMMANDS, WalkerSettings
from viewer.errors import UserError
from viewer.math.ground import from_ground
from viewer.scene.events import Stroke


def random_points(random, count, reach):
    return (random.uniform(-reach, reach, (count, 2)).round(2) @ (1, 1j)).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_command_reads_back_as_it_was_written(seed):
    random = np.random.default_rng(seed)
    time, (one, *others) = round(random.uniform(0, 100), 3), random_points(random, 6, 3)
    for order in (
        StickCommand(time, one),
        GoalCommand(time, one),
        PathCommand(time, tuple(others)),
        StrikeCommand(time, one, 1.25, "reach"),
    ):
        assert parse_command(format_command(order)) == order


def test_a_command_may_be_typed_loosely_and_gives_x_before_z():
    assert parse_command(" 2\tGoal  3, -4 ") == GoalCommand(2, -4 + 3j)


@pytest.mark.parametrize(
    "line", ["", "goal 1 2", "1 goal 1", "1 fly 1 2", "-1 goal 1 2", "1 goal nan 2", "1 path 1 2", "1 stick 99 0"]
)
def test_what_is_no_command_is_refused_with_the_forms(line):
    with pytest.raises(UserError, match=r"is no order\. Write a song time and then stick X Z"):
        WalkerSettings(orders=(line,))


def test_too_many_commands_are_refused():
    with pytest.raises(UserError, match="20,000 orders"):
        WalkerSettings(orders=("1 stick 0 1",) * (MAX_COMMANDS + 1))


def test_a_command_after_a_rewind_discards_the_future():
    settings = WalkerSettings(orders=("1 stick 0 1", "5 goal 1 1", "9 stick 0 0")).with_command(GoalCommand(4.0, 2j))
    assert settings.orders == ("1 stick 0 1", "4.000 goal 2 0")


def stroke_over(floor):
    origins = np.tile([0.0, 6, 9], (len(floor), 1))
    return Stroke(np.arange(len(floor)) / 60, origins, from_ground(floor, 0.0) - origins)


def test_a_shaky_stroke_is_smoothed_and_closed_and_a_tap_is_one_point():
    circle = 3 * np.exp(1j * np.linspace(0, 6.15, 200))
    path = stroke_to_path(stroke_over(circle * np.random.default_rng(0).normal(1, 0.01, 200)))
    assert path[0] == path[-1]
    assert np.abs(path) == pytest.approx(3, abs=0.08)
    assert stroke_to_path(stroke_over(np.array([1j, 0.01 + 1j]))) == pytest.approx([0.01 + 1j])
