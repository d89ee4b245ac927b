"""The floor as the planner sees it, where each person must stand on it, and the reasons why they cannot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from scenes.crowd.planning.room import TO_STAND, TO_STAND_APART
from scenes.crowd.scenario import CHAIR, Goal, Point, Scenario
from viewer.errors import UserError
from viewer.motion.graph.graph import MotionGraph
from viewer.motion.graph.props import BOX_AHEAD, BOX_SIZE

SIZES = (0.9, 1.06)
SITTERS_SIZES = (0.98, 1.02)  # so that one height of seat suits them all


class Spot(NamedTuple):
    at: np.ndarray
    facing: float | None


@dataclass(frozen=True, eq=False)
class Ground:
    floor: shapely.Geometry  # less obstacles, seats and boxes
    sizes: np.ndarray
    spots: list[list[Spot]]  # where each person stands for each goal

    def called(self, person: int, goal: int) -> str:
        return f"goal {goal + 1}" if len(self.spots[person]) > 1 else "the goal"


def ground_of(scenario: Scenario, graph: MotionGraph, seed: int) -> Ground:
    people = scenario.people
    floor = scenario.floor.difference(shapely.union_all(scenario.obstacles))
    shares = np.random.default_rng(seed).beta(2, 2, len(people))
    sits = [any(goal.pose == "sit" for goal in person.goals) for person in people]
    sizes = np.where(sits, np.interp(shares, (0, 1), SITTERS_SIZES), np.interp(shares, (0, 1), SIZES))
    spots, furniture = list[list[Spot]](), list[shapely.Polygon]()
    beside_boxes = []
    for person, size in zip(people, sizes, strict=True):
        spots.append([])
        for before, goal in zip((person.start, *(it.at for it in person.goals)), person.goals, strict=False):
            spots[-1].append(spot := _spot(goal, before, size, graph, floor))
            furniture += [_furniture(goal, spot.facing or 0, size)] * (goal.pose != "stand")
            if goal.pose in ("lift", "set down"):  # the next to come for a box may stand at its corner
                beside_boxes.append(shapely.Point(spot.at).buffer(TO_STAND + 0.01))
    taken = shapely.union_all(furniture).difference(shapely.union_all(beside_boxes))
    ground = Ground(floor.difference(taken), sizes, spots)
    _check_room(scenario, ground, floor)
    _check_apart(scenario, ground)
    return ground


def _spot(goal: Goal, before: Point, size: float, graph: MotionGraph, floor: shapely.Geometry) -> Spot:
    """A seat or a box with no facing is come at from the roomiest side, and as straight as may be."""
    if goal.pose == "stand":
        return Spot(np.array(goal.at, float), goal.facing)
    ahead = size * (
        complex(*graph.displacements[graph.edges_of_kind("sit")[0], :2]) if goal.pose == "sit" else BOX_AHEAD
    )
    coming = np.angle((complex(*goal.at) - complex(*before)) * ahead.conjugate())
    facings = np.array([goal.facing]) if goal.facing is not None else coming + np.arange(16) * np.pi / 8
    places = complex(*goal.at) - ahead * np.exp(1j * facings)
    best = 0
    if len(places) > 1:
        points = shapely.points(places.real, places.imag)
        room = np.minimum(shapely.distance(floor.boundary, points), 0.7) * shapely.contains(floor, points)
        best = int(np.argmax(room + 0.01 * np.cos(facings - coming)))
    return Spot(np.array([places[best].real, places[best].imag]), float(facings[best]))


def _furniture(goal: Goal, facing: float, size: float) -> shapely.Polygon:
    across, _, deep = size * np.array(BOX_SIZE) / 2
    back, front, side = CHAIR if goal.pose == "sit" else (-deep, deep, across)
    corners = complex(*goal.at) + np.exp(1j * facing) * (
        np.array([back, front, front, back]) + side * np.array([-1j, -1j, 1j, 1j])
    )
    return shapely.Polygon(np.column_stack([corners.real, corners.imag]))


def _check_room(scenario: Scenario, ground: Ground, bare_floor: shapely.Geometry) -> None:
    named = [
        (index, what, given, stood)
        for index, (person, spots) in enumerate(zip(scenario.people, ground.spots, strict=True))
        for what, given, stood in (
            ("the start", person.start, person.start),
            *((ground.called(index, number), person.goals[number].at, spot.at) for number, spot in enumerate(spots)),
        )
    ]
    given, stood = (shapely.points(np.array([row[column] for row in named]).reshape(-1, 2)) for column in (2, 3))
    roomy = ground.floor.buffer(-TO_STAND + 0.005)
    shapely.prepare([bare_floor, roomy])
    problems = {
        "is inside a wall or an obstacle, or off the floor": ~shapely.contains(bare_floor, given),
        f"leaves no room to stand: that needs {TO_STAND} m from walls, seats and boxes": ~shapely.contains(
            roomy, stood
        ),
    }
    for problem, is_wrong in problems.items():
        for row in np.flatnonzero(is_wrong):
            index, what, (x, y), _ = named[row]
            raise UserError(f"{scenario.called(index)}: {what} at ({x:g}, {y:g}) {problem}. Move it.")


def _check_apart(scenario: Scenario, ground: Ground) -> None:
    """Goals on the way may be shared, since they are visited at different times."""
    ends = [
        (spots[-1].at if person.goals[-1].pose in ("lift", "set down") else person.goals[-1].at)
        if spots
        else person.start
        for person, spots in zip(scenario.people, ground.spots, strict=True)
    ]
    for what, places in (("start", [person.start for person in scenario.people]), ("last goal", ends)):
        points = np.array(places, float).reshape(-1, 2)
        distances, nearest = KDTree(points).query(points, [1, 2])
        for index in np.flatnonzero(distances[:, 1] < TO_STAND_APART - 1e-6):
            other = scenario.called(next(int(it) for it in nearest[index] if it != index))
            problem = f"the {what} is {distances[index, 1]:.2f} m from that of {other}, so they would overlap"
            raise UserError(f"{scenario.called(int(index))}: {problem}. Leave {TO_STAND_APART} m between them.")
