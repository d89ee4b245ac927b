"""Edits as the lines of text that setups store."""

import pytest
import shapely

from scenes.crowd.scenario import Goal, Person, Scenario, ScenarioEdit
from tests.support.crowds import HALL
from viewer.errors import UserError

ONE_OF_EACH = Scenario("", HALL, (Person((1, 1), (Goal((2, 2)), Goal((3, 3), stay=1))),), (shapely.box(5, 5, 6, 6),))


def apply(*lines):
    scenario = ONE_OF_EACH
    for line in lines:
        edit = ScenarioEdit.parse(line)
        assert str(edit) == line
        scenario = edit.apply(scenario)
    return scenario


def test_every_verb_changes_what_it_names():
    moved = apply("move-start 1 4 1.5", "move-goal 1 2 9 -0.25", "shift-obstacle 1 1 -2")
    assert moved.people == (Person((4, 1.5), (Goal((2, 2)), Goal((9, -0.25), stay=1))),)
    assert moved.obstacles[0].bounds == (6, 3, 7, 4)
    replaced = apply("add-person 7 1 8 2", "add-obstacle 1 7 2 9", "remove-person 1", "remove-obstacle 1")
    assert replaced.people == (Person((7, 1), (Goal((8, 2)),)),)
    assert [obstacle.bounds for obstacle in replaced.obstacles] == [(1, 7, 2, 9)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("fly 1", "Start it with move-start, move-goal"),
        ("move-start 1 2", "Write it as move-start PERSON X Y"),
        ("move-start 1 2 nan", "is not an edit"),
        ("move-goal 1 3 0 0", "something that is not there"),
        ("remove-person 1", "the last person"),
        ("shift-obstacle 1 50 0", "none of the floor"),
    ],
)
def test_a_bad_edit_is_refused_with_the_reason(line, reason):
    with pytest.raises(UserError, match=reason):
        apply(line)
