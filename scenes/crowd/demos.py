"""Who goes where in each demo. Their sites are in assets/crowd."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from scenes.crowd.scenario import Goal, Person, Point, Scenario
from scenes.crowd.sites import Dial, Site, peopled, read_site
from scenes.crowd.spots import open_ground, scattered

DIAL = Dial(start=12.0, lap=36.0, laps=3, radius=10.4, marks=48)
ROWS, SEATS_A_SIDE, ROW_GAP, SEAT_GAP = 6, 7, 1.45, 0.8
PORTERS = 12
BAY_ROWS = ((10.2, 14.2), (12.2, 14.2), (12.2, 12.2))  # for each trip, the distances from the middle of its two ends
TOWNSFOLK = 1000


def arrivals(random: np.random.Generator) -> tuple[Scenario, Site]:
    """Each reaches a mark just as the dial's hand does: round its rim, along its spokes, and round the rim again."""
    empty, site = read_site("arrivals")
    marks = np.arange(DIAL.marks)
    rim, spokes = (marks, np.full(DIAL.marks, DIAL.radius)), (marks // 4 * 4 + 2, 4.0 + 1.5 * (marks % 4))
    around = open_ground(empty, 0.9).difference(shapely.Point(0, 0).buffer(DIAL.radius).exterior.buffer(1.3))
    starts = np.array(scattered(around, DIAL.marks, random))
    places, free = starts, np.zeros(DIAL.marks)
    goals: list[list[Goal]] = [[] for _ in marks]
    for lap in range(DIAL.laps):
        angles, radii = spokes if lap % 2 else rim
        headings = math.pi / 2 - angles * math.tau / DIAL.marks
        spots = (radii * np.array([np.cos(headings), np.sin(headings)])).T.round(2)
        times = DIAL.start + DIAL.lap * (lap + marks / DIAL.marks)
        chosen = _far_but_in_reach(places, spots, times - free[:, None], random)
        for own, mark in zip(goals, chosen, strict=True):
            window = (round(float(times[mark]) - 1.2, 2), round(float(times[mark]), 2))
            own.append(Goal(_point(spots[mark]), float(headings[mark] + math.pi) % math.tau, window, stay=3.0))
        places, free = spots[chosen], times[chosen] + 3.6
    people = [Person(_point(start), tuple(own)) for start, own in zip(starts, goals, strict=True)]
    return peopled(empty, people), replace(site, dial=DIAL)


def theatre(random: np.random.Generator) -> tuple[Scenario, Site]:
    """Each half of a row fills from its side aisle, the middle seat first."""
    empty, site = read_site("theatre")
    foyer = open_ground(empty, 0.6).intersection(shapely.box(-11, -15, 11, -7.1))
    people = []
    for side in (-1, 1):
        door = np.array([8.1 * side, -6.2])
        half = foyer.intersection(shapely.box(0.65 * side, -15, 11 * side, 0))
        starts = sorted(scattered(half, ROWS * SEATS_A_SIDE, random, apart=0.9), key=lambda at: math.dist(at, door))
        for turn, start in enumerate(starts):
            seat, row = divmod(turn, ROWS)
            at = (round(side * (seat + 0.5) * SEAT_GAP, 2), round(2.9 - row * ROW_GAP, 2))
            time = round(24 + 1.5 * turn - 1.1 * row - 0.6 * seat + 0.7 * side, 1)
            people.append(Person(start, (Goal(at, math.pi / 2, (time, time + 5), "sit"),)))
    return peopled(empty, people), site


def boxes(random: np.random.Generator) -> tuple[Scenario, Site]:
    """Boxes go both ways between the two bays, so nobody walks back empty-handed."""
    empty, site = read_site("boxes")
    lanes = np.linspace(-7.15, 7.15, PORTERS).round(2)
    starts = scattered(open_ground(empty, 1).intersection(shapely.box(-7, -8, 7, 8)), PORTERS, random)
    far_lanes = lanes[np.argsort(lanes + random.uniform(0, 7, PORTERS))]
    people = []
    for porter, start in enumerate(sorted(starts, key=lambda at: at[1])):
        side, lane = (-1) ** porter, {-1: float(lanes[porter]), 1: float(far_lanes[porter])}
        goals = []
        for taken_from, set_at in BAY_ROWS:
            goals.append(Goal((side * taken_from, lane[side]), math.acos(side), pose="lift"))
            side = -side
            goals.append(Goal((side * set_at, lane[side]), math.acos(side), pose="set down"))
        people.append(Person(start, (*goals, Goal((side * 8.2, lane[side]), math.acos(-side)))))
    return peopled(empty, people), site


def town(random: np.random.Generator) -> tuple[Scenario, Site]:
    """Everyone crosses a good part of it."""
    empty, site = read_site("town")
    ground = open_ground(empty, 0.7)
    starts, ends = (np.array(scattered(ground, TOWNSFOLK, random, apart=1.7)) for _ in range(2))
    lengths = random.uniform(45, 95, (TOWNSFOLK, 1))
    ends = ends[linear_sum_assignment(np.abs(cdist(starts, ends) - lengths))[1]]
    speeds = random.normal(1.25, 0.15, TOWNSFOLK).clip(0.9, 1.6).round(2).tolist()
    people = [
        Person(_point(start), (Goal(_point(end)),), speed=speed)
        for start, end, speed in zip(starts, ends, speeds, strict=True)
    ]
    return peopled(empty, people), site


DEMOS: dict[str, Callable[[np.random.Generator], tuple[Scenario, Site]]] = {
    demo.__name__: demo for demo in (arrivals, theatre, boxes, town)
}


def _far_but_in_reach(
    places: np.ndarray, spots: np.ndarray, seconds: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A spot for each place, such that there is a good walk and `seconds` (places, spots) are ample for it."""
    distances = cdist(places, spots)
    lateness = np.maximum(distances * 1.15 + 7 - seconds, 0)
    return linear_sum_assignment(np.abs(distances - random.uniform(9, 18, (len(places), 1))) + 20 * lateness)[1]


def _point(at: np.ndarray) -> Point:
    return float(at[0]), float(at[1])
