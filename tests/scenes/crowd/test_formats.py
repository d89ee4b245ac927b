"""Scenarios and floor plans, as users write them."""

import json
import math

import numpy as np
import pytest
import shapely

from scenes.crowd.formats import read_scenario, scenario_table, write_scenario
from scenes.crowd.scenario import Goal, Person, Scenario
from tests.support.crowds import ROOM, write_room
from viewer.errors import UserError

ONE_PERSON = "[[people]]\nname = 'Zoë'\nstart = [1, 1]\n"


def test_every_key_is_read(tmp_path):
    text = f"""title = "Errands"
        obstacles = ["POLYGON ((4 4, 5 4, 5 5, 4 4))", [[7, 1], [8, 1], [8, 2]]]
        {ONE_PERSON}start_facing = 90
        speed = 1.1
        goals = [{{ at = [3, 1], pose = "lift" }}, {{ at = [9, 5], pose = "Set-down", arrive = [20, 25], stay = 2 }}]
        [[people]]
        start = [1, 3]
        goal = [9, 3]
        facing = 180
        pose = "sit"
    """
    scenario = read_scenario(write_room(tmp_path, text))
    goals = (Goal((3, 1), pose="lift"), Goal((9, 5), None, (20, 25), "set down", 2))
    sitter = Person((1, 3), (Goal((9, 3), math.pi, pose="sit"),))
    assert scenario.people == (Person((1, 1), goals, math.pi / 2, 1.1, "Zoë"), sitter)
    assert (scenario.title, scenario.floor.area, [shape.area for shape in scenario.obstacles]) == (
        "Errands",
        96,
        [0.5, 0.5],
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "nobody is in it"),
        (ONE_PERSON, "person 1 (Zoë): there is no goal"),
        (ONE_PERSON + "gaol = [2, 2]", "person 1 (Zoë): there is no key 'gaol'. Use goal"),
        (ONE_PERSON + "goal = [2, nan]", "person 1 (Zoë): the goal cannot be [2.0, nan]"),
        (ONE_PERSON + "goal = [2]", "person 1 (Zoë): Expected `array` of length 2"),
        (ONE_PERSON + "goal = [2, 2]\narrive = [9, 4]", "arrive = [9, 4] ends before it starts"),
        (ONE_PERSON + "goal = [2, 2]\narrive = [9, 4000]", "arrive cannot be 4000.0. Give a value from 0 to 1800"),
        (ONE_PERSON + "goal = [2, 2]\nfacing = inf", "facing cannot be inf"),
        (ONE_PERSON + "goal = [2, 2]\nspeed = 0", "speed cannot be 0"),
        (ONE_PERSON + "goal = [2, 2]\npose = 'fly'", "no pose 'fly'. Use stand, sit, lift, set down"),
        (ONE_PERSON + "goal = [2, 2]\npose = 'set down'", "goal 1 sets down a box that was never lifted"),
        (
            ONE_PERSON + "goals = [{at = [2, 2], pose = 'lift'}, {at = [4, 2], pose = 'sit'}]",
            "goal 2 is to sit with a box",
        ),
        (ONE_PERSON + "goals = [{at = [2, 2]}, {at = [4, 2], stay = -1}]", "person 1 (Zoë): goal 2: stay cannot be -1"),
        (ONE_PERSON + "facing = 3\ngoals = [{at = [2, 2]}]", "facing cannot stand beside goals"),
        (
            "obstacles = [[[0, 0], [2, 2], [2, 0], [0, 2]]]\n" + ONE_PERSON + "goal = [2, 2]",
            "obstacle 1: the polygon is inv",
        ),
        ("version = 2\n" + ONE_PERSON, "from a newer Beatstage"),
        pytest.param(ONE_PERSON * 2001, "2,001 people are over the limit of 2,000", id="too many"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_its_person(tmp_path, text, words):
    with pytest.raises(UserError) as refusal:
        read_scenario(write_room(tmp_path, text))
    assert words in str(refusal.value)
    assert str(refusal.value).startswith(str(tmp_path / "room.toml"))


@pytest.mark.parametrize(
    ("floor", "words"),
    [
        ("POLYGON ((0 0, 8 8, 8 0, 0 8, 0 0))", r"self-intersection at \(4, 4\)"),
        ("POLYGON ((0 0, 8 0, 8 8, 0 8))", "not a WKT polygon.*closed"),
        ("POLYGON ((0 0, 8 0, nan 8, 0 0))", "not a number"),
        ("POLYGON ((0 0, 8000 0, 8000 8000, 0 0))", "8,000 m across"),
        ("LINESTRING (0 0, 8 0)", "not an area"),
        ("POLYGON EMPTY", "empty"),
        pytest.param("GEOMETRYCOLLECTION (" * 100_000, "nested too deeply", id="nested"),
    ],
)
def test_a_bad_floor_is_refused_with_the_reason(tmp_path, floor, words):
    with pytest.raises(UserError, match=f"room.wkt: .*{words}"):
        read_scenario(write_room(tmp_path, ONE_PERSON + "goal = [2, 2]", floor))


@pytest.mark.parametrize("seed", range(8))
def test_a_saved_scenario_reads_back_the_same(tmp_path, seed):
    random = np.random.default_rng(seed)

    def point():
        return tuple(random.uniform(-50, 50, 2).tolist())

    def goal():
        facing, window = [None, random.uniform(-7, 7)][seed % 2], [None, (1.5, random.uniform(2, 99))][seed % 3 % 2]
        return Goal(point(), facing, window, str(random.choice(["stand", "sit"])), float(random.integers(2)))

    people = tuple(Person(point(), tuple(goal() for _ in range(count)), 0.0, name='A "B"\n') for count in (1, 2, 5))
    scenario = Scenario("Tïtle", shapely.Point(point()).buffer(70), people, (shapely.Point(point()).buffer(1, 2),))
    write_scenario(tmp_path / "saved.toml", scenario)
    again = read_scenario(tmp_path / "saved.toml")
    assert (scenario_table(again), again.title) == (scenario_table(scenario), scenario.title)
    assert again.floor.equals_exact(scenario.floor, 1e-9)


def test_saving_never_replaces_a_different_floor(tmp_path):
    file = write_room(tmp_path)
    other = Scenario("Other", shapely.box(0, 0, 20, 20), read_scenario(file).people)
    for _ in range(2):
        write_scenario(file, other)
    assert (tmp_path / "room.wkt").read_text() == ROOM
    assert sorted(path.name for path in tmp_path.iterdir()) == ["room-2.wkt", "room.toml", "room.wkt"]
    assert read_scenario(file).floor.area == 400


def test_info_describes_a_scenario(tmp_path, beatstage):
    facts = json.loads(beatstage("info", write_room(tmp_path), "--json").out)
    assert facts.items() >= {"kind": "scenario", "size": [12, 8], "people": 2, "obstacles": 1, "timed_goals": 1}.items()
