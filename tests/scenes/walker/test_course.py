"""Routes round the garden, and the desired trajectories that follow them."""

import numpy as np
import pytest

from scenes.walker.commands import GoalCommand
from scenes.walker.course import BODY_RADIUS, ROUTE_CLEARANCE, garden, garden_loop
from scenes.walker.steps import WalkerState
from scenes.walker.trajectory import desired_trajectory


@pytest.mark.parametrize("seed", range(20))
def test_a_route_between_clear_points_keeps_clear_of_everything(seed):
    course = garden()
    points = np.random.default_rng(seed).uniform(-8, 8, (30, 2)).round(2) @ (1, 1j)
    start, end, *_ = points[course.clearance(points) > ROUTE_CLEARANCE].tolist()
    route = course.route(start, end)
    assert route.points[[0, -1]] == pytest.approx([start, end])
    assert course.clearance(route.points).min() > BODY_RADIUS + 0.2
    assert route.length < 1.6 * abs(end - start)


def test_a_closed_path_goes_round_and_round():
    route = garden().route(0j, garden_loop())
    assert route.length == np.inf
    assert route.at(3.0) == pytest.approx(route.at(3.0 + route.arc_lengths[-1] - route.lead_in))


@pytest.mark.parametrize("goal", [garden().centres[2], 30 + 0j])
def test_a_goal_in_a_planter_or_off_the_course_is_unreachable_and_is_approached(goal):
    desired = desired_trajectory(GoalCommand(0, goal), WalkerState(), garden())
    assert desired.is_unreachable
    assert garden().clearance(desired.route.points).min() > BODY_RADIUS
    assert abs(desired.route.points[-1] - goal) < abs(goal) - 2
