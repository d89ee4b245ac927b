"""The planner, judged by where its people are at each moment."""

from functools import cache

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from scenes.crowd.plan import advance
from scenes.crowd.planning.planner import plan_crowd
from scenes.crowd.scenario import Goal, Person, Scenario
from tests.support.crowds import HALL, random_floor
from viewer.errors import UserError
from viewer.math.ground import wrap_angle
from viewer.motion.graph.builder import load_motion_graph

FPS = 30
TWO_ROOMS = HALL.difference(shapely.box(6.9, 0, 7.1, 4.5)).difference(shapely.box(6.9, 5.5, 7.1, 10))
graph = cache(load_motion_graph)


def person(start, *at, **constraints):
    return Person(start, tuple(Goal(each, **constraints) for each in at))


def plan_people(floor, *people, **options):
    return plan_crowd(Scenario("", floor, people), graph(), **options)


def placements(plan):
    """Everyone's x, y and heading (frames, people, 3), until all have arrived."""
    return plan.sample(plan.planned_people, np.arange(0, plan.duration + 3, 1 / FPS)[:, None]).placements


def assert_valid_plan(plan, floor, people):
    """Every goal is met exactly and on time, with no collision, jump or sliding."""
    track = placements(plan)
    assert not plan.problems
    assert track[0, :, :2] == pytest.approx(np.array([each.start for each in people]))
    assert np.linalg.norm(np.diff(track[..., :2], axis=0), axis=-1).max() * FPS < 4.6
    assert np.abs(wrap_angle(np.diff(track[..., 2], axis=0))).max() < 0.35
    assert min(pdist(frame[:, :2]).min(initial=9) for frame in track) > 0.4
    assert shapely.contains_xy(floor.buffer(-0.22), track[..., 0], track[..., 1]).all()
    assert (np.linalg.norm(plan.clips["adjustment"][:, :2], axis=1) < 0.07 * plan.clips["duration"]).all()
    for index, each in enumerate(people):
        for goal, arrival in zip(each.goals, plan.arrivals[index], strict=True):
            x, y, heading = plan.sample(np.array([index]), arrival).placements[0]
            assert goal.pose in ("lift", "set down") or (x, y) == pytest.approx(goal.at, abs=0.002)
            assert goal.facing is None or np.cos(heading - goal.facing) > np.cos(0.01)
            assert goal.arrive is None or goal.arrive[0] <= arrival <= goal.arrive[1]


@pytest.mark.parametrize("seed", range(6))
def test_a_random_crowd_meets_every_goal(seed):
    random = np.random.default_rng(seed)
    floor = random_floor(random)
    grid = np.mgrid[1:14:1.5, 1:10:1.5].reshape(2, -1).T
    points = list(map(tuple, random.permutation(grid[shapely.contains_xy(floor.buffer(-0.6), grid)])))
    windows = [None, (18, 20), (25, 26)]
    people = [person(*points[2 * n : 2 * n + 2], facing=random.uniform(0, 7), arrive=windows[n % 3]) for n in range(14)]
    assert_valid_plan(plan_people(floor, *people, seed=seed), floor, people)


@pytest.mark.parametrize("seed", range(24))
def test_a_short_trip_is_exact_and_does_not_wander(seed):
    random = np.random.default_rng(seed)
    distance, (way, first, last) = (0, 0.1, 0.3, 0.6, 1, 2)[seed % 6], random.uniform(0, 7, 3)
    walker = Person((7, 5), (Goal((7 + distance * np.cos(way), 5 + distance * np.sin(way)), last),), first)
    plan = plan_people(HALL, walker, seed=seed)
    assert_valid_plan(plan, HALL, [walker])
    assert np.linalg.norm(placements(plan)[:, 0, :2] - (7, 5), axis=1).max() < distance + 1 and plan.duration < 12


def test_nobody_is_at_their_goal_before_a_wide_window_opens_though_they_have_yet_to_turn():
    people = [person((1, 1 + n), (9, 1 + n), facing=0.7 * n, arrive=(14, 19)) for n in range(9)]
    track = placements(plan_people(HALL, *people))
    assert (np.linalg.norm(track[14 * FPS, :, :2] - track[-1, :, :2], axis=1) > 0.1).all()


def test_an_about_turn_that_outlasts_the_window_fills_it_and_begins_little_before():
    people = [person((1, 1 + n), (9, 1 + n), facing=2.4 + 0.2 * n, arrive=(14, 17)) for n in range(9)]
    track = placements(plan := plan_people(HALL, *people))
    assert_valid_plan(plan, HALL, people)
    assert (np.linalg.norm(track[round(13.5 * FPS), :, :2] - track[-1, :, :2], axis=1) > 0.1).all()


def test_a_long_walk_is_nearly_straight_and_a_tight_window_makes_a_runner():
    floor = shapely.box(0, 0, 44, 10)
    plan = plan_people(floor, person((2, 3), (42, 3)), person((2, 7), (42, 7), arrive=(0, 17)))
    steps = np.diff(placements(plan)[::15, 0, :2], axis=0)
    assert np.linalg.norm(steps, axis=1).sum() < 42
    walker, runner = (set(graph().kinds[clips["edge"]]) for clips in np.split(plan.clips, plan.first_clips[1:-1]))
    assert "run" in runner - walker and plan.arrivals[1][0] <= 17


def test_two_groups_change_rooms_through_one_door():
    people = [person((x, y), (14 - x, 10 - y + 0.5)) for x in (2, 4, 10, 12) for y in (2, 4, 6, 8)]
    assert_valid_plan(plan_people(TWO_ROOMS, *people), TWO_ROOMS, people)


def test_someone_whose_goal_blocks_the_door_is_planned_again_to_let_another_by():
    people = [person((5, 2), (7, 5)), person((1, 9), (13, 1))]
    plan = plan_people(TWO_ROOMS, *people)
    assert_valid_plan(plan, TWO_ROOMS, people)
    assert np.argmax(placements(plan)[:, 1, 0] > 7) / FPS < plan.arrivals[0][0]


def test_a_sequence_of_goals_keeps_its_windows_poses_and_stays():
    goals = (
        Goal((4, 8), 1.0, (8, 9), stay=3),
        Goal((9, 8), pose="lift"),
        Goal((12, 3), 0.0, pose="set down"),
        Goal((3, 3), 2.0, pose="sit", stay=2),
        Goal((8, 2)),
    )
    plan = plan_people(HALL, walker := Person((1, 5), goals))
    assert_valid_plan(plan, HALL, [walker])
    kinds = graph().kinds[plan.clips["edge"]]
    assert [kind for kind in kinds if kind in ("lift", "set down", "sit", "rise")] == [
        "lift",
        "set down",
        "sit",
        "rise",
    ]
    assert (
        plan.clips["is_carrying"] == ((np.cumsum(kinds == "lift") > (kinds == "lift")) > np.cumsum(kinds == "set down"))
    ).all()
    assert plan.sample(np.array([0]), 11.9).placements[0, :2] == pytest.approx((4, 8), abs=0.08)
    ends = advance(
        plan.clips["placement"], graph().displacements[plan.clips["edge"]], plan.scales[0], plan.clips["adjustment"]
    )
    assert ends[:-1, :2] == pytest.approx(plan.clips["placement"][1:, :2], abs=0.002)


def test_one_person_takes_up_a_box_that_another_set_down_from_a_different_side():
    first = Person((1, 1), (Goal((3, 2), pose="lift"), Goal((7, 5), pose="set down"), Goal((2, 8))))
    second = Person((12, 1), (Goal((7, 5), arrive=(25, 30), pose="lift"), Goal((12, 8), pose="set down")))
    assert_valid_plan(plan_people(HALL, first, second), HALL, [first, second])


def test_a_goal_that_stays_blocked_is_reported_and_nobody_walks_through():
    plan = plan_people(TWO_ROOMS, person((7, 5)), person((2, 2), (12, 8)))
    assert len(plan.problems) == 1 and plan.problems[0].startswith("person 2: the goal is never reached")
    assert np.ptp(placements(plan)[:, 1, :2], axis=0).max() < 0.2


def test_a_seed_gives_one_plan_and_another_seed_another():
    first, again, other = (
        placements(plan_people(TWO_ROOMS, person((2, 2), (12, 8)), seed=seed))[:200] for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    "floor, people, message",
    [
        (
            TWO_ROOMS,
            [person((1, 1), (2, 2)), person((3, 3), (7, 2))],
            r"person 2: the goal at \(7, 2\) is inside a wall",
        ),
        (HALL, [person((0.1, 5), (3, 3))], "person 1: the start .* no room to stand"),
        (
            HALL.difference(shapely.box(6, 0, 7, 10)),
            [person((1, 1), (3, 3), (12, 5))],
            "person 1: goal 2 cannot be reached",
        ),
        (
            HALL,
            [person((1, 1), (5, 5)), person((1.3, 1), (8, 8))],
            "person 1: the start is 0.30 m from that of person 2",
        ),
        (HALL, [person((1, 1), (5, 5)), person((3, 1), (5, 5))], "last goal is 0.00 m"),
        (HALL, [person((1, 1), (13, 9), arrive=(1, 3))], "person 1: the goal is 14 m away, and even a runner"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_person_and_the_reason(floor, people, message):
    with pytest.raises(UserError, match=message):
        plan_people(floor, *people)
