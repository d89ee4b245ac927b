"""Orders, and the routes and wishes that they become."""

import numpy as np
import pytest

from scenes.walker.course import BERTH, BODY_RADIUS, garden, garden_loop
from scenes.walker.orders import Goal, Path, Stick, Strike, parse_order, written
from scenes.walker.pointing import drawn_path
from scenes.walker.settings import MOST_ORDERS, WalkerSettings
from scenes.walker.steps import Stance
from scenes.walker.wishes import wish_for
from viewer.errors import UserError
from viewer.math.ground import from_ground
from viewer.scene.protocol import Stroke


def spots(random, count, reach):
    return (random.uniform(-reach, reach, (count, 2)).round(2) @ (1, 1j)).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_an_order_reads_back_as_it_was_written(seed):
    random = np.random.default_rng(seed)
    time, (one, *others) = round(random.uniform(0, 100), 3), spots(random, 6, 3)
    for order in (Stick(time, one), Goal(time, one), Path(time, tuple(others)), Strike(time, one, 1.25, "reach")):
        assert parse_order(written(order)) == order


def test_an_order_may_be_typed_loosely_and_gives_x_before_z():
    assert parse_order(" 2\tGoal  3, -4 ") == Goal(2, -4 + 3j)


@pytest.mark.parametrize(
    "line", ["", "goal 1 2", "1 goal 1", "1 fly 1 2", "-1 goal 1 2", "1 goal nan 2", "1 path 1 2", "1 stick 99 0"]
)
def test_what_is_no_order_is_refused_with_the_forms(line):
    with pytest.raises(UserError, match=r"is no order\. Write a song time and then stick X Z"):
        WalkerSettings(orders=(line,))


def test_too_many_orders_are_refused():
    with pytest.raises(UserError, match="20,000 orders"):
        WalkerSettings(orders=("1 stick 0 1",) * (MOST_ORDERS + 1))


def test_an_order_after_a_rewind_discards_the_future():
    settings = WalkerSettings(orders=("1 stick 0 1", "5 goal 1 1", "9 stick 0 0")).ordered(Goal(4.0, 2j))
    assert settings.orders == ("1 stick 0 1", "4.000 goal 2 0")


@pytest.mark.parametrize("seed", range(20))
def test_a_route_between_clear_spots_keeps_clear_of_everything(seed):
    course = garden()
    start, end, *_ = (it for it in spots(np.random.default_rng(seed), 30, 8) if course.clearance(it) > BERTH)
    route = course.route(start, end)
    assert route.spots[[0, -1]] == pytest.approx([start, end])
    assert course.clearance(route.spots).min() > BODY_RADIUS + 0.2
    assert route.length < 1.6 * abs(end - start)


def test_a_closed_path_goes_round_and_round():
    route = garden().route(0j, garden_loop())
    assert route.length == np.inf
    assert route.at(3.0) == pytest.approx(route.at(3.0 + route.alongs[-1] - route.lead_in))


@pytest.mark.parametrize("spot", [garden().centres[2], 30 + 0j])
def test_a_goal_in_a_planter_or_off_the_course_is_unreachable_and_is_approached(spot):
    wish = wish_for(Goal(0, spot), Stance(), garden())
    assert wish.is_unreachable
    assert garden().clearance(wish.route.spots).min() > BODY_RADIUS
    assert abs(wish.route.spots[-1] - spot) < abs(spot) - 2


def stroke_over(floor):
    origins = np.tile([0.0, 6, 9], (len(floor), 1))
    return Stroke(np.arange(len(floor)) / 60, origins, from_ground(floor, 0.0) - origins)


def test_a_shaky_stroke_is_smoothed_and_closed_and_a_tap_is_one_spot():
    circle = 3 * np.exp(1j * np.linspace(0, 6.15, 200))
    path = drawn_path(stroke_over(circle * np.random.default_rng(0).normal(1, 0.01, 200)))
    assert path[0] == path[-1]
    assert np.abs(path) == pytest.approx(3, abs=0.08)
    assert drawn_path(stroke_over(np.array([1j, 0.01 + 1j]))) == pytest.approx([0.01 + 1j])
