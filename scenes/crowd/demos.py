"""The built-in scenarios: who goes where in each. Their floors and scenery are in assets/crowd."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from scenes.crowd.floor import free_area, scatter_points
from scenes.crowd.lettering import word_points
from scenes.crowd.scenario import MAX_SECONDS, Goal, Person, Point, Scenario
from scenes.crowd.sites import Dial, Site, read_site
from viewer.music.beats import Beats

DIAL = Dial(start_time=12.0, period=36.0, laps=3, radius=10.4, marks=48)
THEATRE_ROWS, SEATS_PER_SIDE = 6, 7
ROW_SPACING, SEAT_SPACING = 1.45, 0.8  # metres
PORTERS = 12
BOX_DISTANCES = ((10.2, 14.2), (12.2, 14.2), (12.2, 12.2))  # metres from the centre, of each lift and setting down
TOWN_PEOPLE = 1000

MIN_FORMATION_PEOPLE = 100
FORMATIONS_PER_SONG = 6  # unless there are more words
FORMATION_SPEED = 1.15  # metres a second, between words
FORMATION_OVERHEAD = 6.0  # seconds allowed for turning, starting, stopping and giving way
MIN_HOLD = 2.5  # seconds for which a word stands
DOWNBEAT_WINDOW = (-2.6, -0.02)  # seconds from the downbeat, between which people arrive
SPARE_SPACING = 1.4  # metres between the people whom a word does not need, who line up under it
SITE_HALF_SIZE = (20.5, 4.4)  # metres: half the width and height of the largest word on the unstretched site
SITE_FRONT = 8.8  # metres in front of its centre that people can stand
FACING_CAMERA = -math.pi / 2


def arrivals_demo(random: np.random.Generator) -> tuple[Scenario, Site]:
    """Each person reaches a mark just as the dial's hand does: on its rim, its spokes, and its rim again."""
    scenario, site = read_site("arrivals")
    marks = np.arange(DIAL.marks)
    rim, spokes = (marks, np.full(DIAL.marks, DIAL.radius)), (marks // 4 * 4 + 2, 4.0 + 1.5 * (marks % 4))
    off_the_rim = free_area(scenario, 0.9).difference(shapely.Point(0, 0).buffer(DIAL.radius).exterior.buffer(1.3))
    starts = np.array(scatter_points(off_the_rim, DIAL.marks, random))
    current, ready_times = starts, np.zeros(DIAL.marks)
    goal_lists: list[list[Goal]] = [[] for _ in marks]
    for lap in range(DIAL.laps):
        divisions, radii = spokes if lap % 2 else rim
        headings = math.pi / 2 - divisions * math.tau / DIAL.marks
        targets = (radii * np.array([np.cos(headings), np.sin(headings)])).T.round(2)
        times = DIAL.start_time + DIAL.period * (lap + marks / DIAL.marks)
        assigned = _assign_in_time(current, targets, times - ready_times[:, None], random)
        for goals, mark in zip(goal_lists, assigned, strict=True):
            window = (round(float(times[mark]) - 1.2, 2), round(float(times[mark]), 2))
            goals.append(Goal(_point(targets[mark]), float(headings[mark] + math.pi) % math.tau, window, stay=3.0))
        current, ready_times = targets[assigned], times[assigned] + 3.6
    people = (Person(_point(start), tuple(goals)) for start, goals in zip(starts, goal_lists, strict=True))
    return scenario.with_people(people), replace(site, dial=DIAL)


def theatre_demo(random: np.random.Generator) -> tuple[Scenario, Site]:
    """An audience sits down. Each half of a row fills from its side aisle, the middle seat first."""
    scenario, site = read_site("theatre")
    foyer = free_area(scenario, 0.6).intersection(shapely.box(-11, -15, 11, -7.1))
    people = []
    for side in (-1, 1):
        door, half = (8.1 * side, -6.2), foyer.intersection(shapely.box(0.65 * side, -15, 11 * side, 0))
        starts = scatter_points(half, THEATRE_ROWS * SEATS_PER_SIDE, random, gap=0.9)
        for order, start in enumerate(sorted(starts, key=lambda point: math.dist(point, door))):
            seat, row = divmod(order, THEATRE_ROWS)
            point = (round(side * (seat + 0.5) * SEAT_SPACING, 2), round(2.9 - row * ROW_SPACING, 2))
            time = round(24 + 1.5 * order - 1.1 * row - 0.6 * seat + 0.7 * side, 1)
            people.append(Person(start, (Goal(point, math.pi / 2, (time, time + 5), "sit"),)))
    return scenario.with_people(people), site


def boxes_demo(random: np.random.Generator) -> tuple[Scenario, Site]:
    """Porters carry boxes both ways between two bays, so that nobody walks back empty-handed."""
    scenario, site = read_site("boxes")
    west_ys = np.linspace(-7.15, 7.15, PORTERS).round(2)
    starts = scatter_points(free_area(scenario, 1).intersection(shapely.box(-7, -8, 7, 8)), PORTERS, random)
    east_ys = west_ys[np.argsort(west_ys + random.uniform(0, 7, PORTERS))]
    people = []
    for porter, start in enumerate(sorted(starts, key=lambda point: point[1])):
        side, ys = (-1) ** porter, {-1: float(west_ys[porter]), 1: float(east_ys[porter])}
        goals = []
        for source, destination in BOX_DISTANCES:
            goals.append(Goal((side * source, ys[side]), math.acos(side), pose="lift"))
            side = -side
            goals.append(Goal((side * destination, ys[side]), math.acos(side), pose="set down"))
        people.append(Person(start, (*goals, Goal((side * 8.2, ys[side]), math.acos(-side)))))
    return scenario.with_people(people), site


def town_demo(random: np.random.Generator) -> tuple[Scenario, Site]:
    """A large crowd, in which everyone crosses a good part of a town."""
    scenario, site = read_site("town")
    streets = free_area(scenario, 0.7)
    starts, ends = (np.array(scatter_points(streets, TOWN_PEOPLE, random, gap=1.7)) for _ in range(2))
    distances = random.uniform(45, 95, (TOWN_PEOPLE, 1))
    ends = ends[linear_sum_assignment(np.abs(cdist(starts, ends) - distances))[1]]
    speeds = random.normal(1.25, 0.15, TOWN_PEOPLE).clip(0.9, 1.6).round(2).tolist()
    walks = zip(starts, ends, speeds, strict=True)
    people = (Person(_point(start), (Goal(_point(end)),), speed=speed) for start, end, speed in walks)
    return scenario.with_people(people), site


# The demos that do not depend on the song.
DEMOS = {"arrivals": arrivals_demo, "theatre": theatre_demo, "boxes": boxes_demo, "town": town_demo}


def formation_demo(
    words: Sequence[str], beats: Beats, duration: float, random: np.random.Generator
) -> tuple[Scenario, Site]:
    """A crowd that spells `words` in turn over a song of `duration` seconds. Each word is complete on a downbeat."""
    letters = [word_points(word) for word in words]
    count = max(MIN_FORMATION_PEOPLE, *map(len, letters))
    half_size = np.maximum(np.abs(np.concatenate(letters)).max(axis=0), SITE_HALF_SIZE)
    formations = [np.concatenate([word, _spare_rows(count - len(word), half_size)]).round(2) for word in letters]
    stretch = np.maximum(half_size / SITE_HALF_SIZE, (0, -np.min(formations, axis=(0, 1))[1] / SITE_FRONT))
    scenario, site = read_site("formation", tuple(stretch.tolist()))

    starts = np.array(scatter_points(shapely.box(*-half_size - (0, 3), *half_size + 1), count, random))
    duration, downbeats = min(duration, MAX_SECONDS - 100), _extended_downbeats(beats)
    formation_count = max(FORMATIONS_PER_SONG, len(words)) if len(words) > 1 else 1
    current, ready, times, targets, walk_times = starts, 0.0, list[float](), [], []
    for formation in itertools.islice(itertools.cycle(formations), formation_count):
        assigned = formation[linear_sum_assignment(cdist(current, formation, "sqeuclidean"))[1]]
        walk_time = float(np.linalg.norm(assigned - current, axis=1).max()) / FORMATION_SPEED + FORMATION_OVERHEAD
        earliest = max(ready + walk_time, duration * len(times) / formation_count)
        time = float(downbeats[np.searchsorted(downbeats, earliest)])
        if len(times) >= len(words) and time > duration:
            break
        times.append(time)
        targets.append(assigned)
        walk_times.append(walk_time)
        current, ready = assigned, time + MIN_HOLD

    stays = [round(stay, 2) for stay in (np.subtract(times[1:], walk_times[1:]) - times[:-1]).tolist()] + [0.0]
    windows = [(round(time + DOWNBEAT_WINDOW[0], 3), round(time + DOWNBEAT_WINDOW[1], 3)) for time in times]
    people = []
    for start, points in zip(starts, np.stack(targets, axis=1), strict=True):
        stops = zip(points, windows, stays, strict=True)
        goals = tuple(Goal(_point(point), FACING_CAMERA, window, stay=stay) for point, window, stay in stops)
        people.append(Person(_point(start), goals))
    return scenario.with_people(people), site


def _assign_in_time(
    points: np.ndarray, targets: np.ndarray, durations: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """A target's index for each point, such that the walk is a long one but fits in `durations` (points, targets)."""
    distances = cdist(points, targets)
    lateness = np.maximum(distances * 1.15 + 7 - durations, 0)
    return linear_sum_assignment(np.abs(distances - random.uniform(9, 18, (len(points), 1))) + 20 * lateness)[1]


def _spare_rows(count: int, half_size: np.ndarray) -> np.ndarray:
    """Points (count, 2) in centred rows under a word of `half_size`."""
    rows = np.array_split(np.arange(count), max(1, math.ceil(count * SPARE_SPACING / (2 * half_size[0]))))
    xs = np.concatenate([np.arange(len(row)) - (len(row) - 1) / 2 for row in rows]) * SPARE_SPACING
    ys = -half_size[1] - 2.9 - SPARE_SPACING * np.arange(len(rows))
    return np.column_stack([xs, ys.repeat([len(row) for row in rows])])


def _extended_downbeats(beats: Beats) -> np.ndarray:
    """The times of the song's downbeats, and of more at its tempo after its end."""
    known = beats.times[beats.positions == 1]
    known = known if len(known) else np.zeros(1)
    bar = max(beats.period * beats.per_bar, 0.5) if len(beats) > 1 else 2.0
    return np.concatenate([known, known[-1] + np.arange(bar, 2 * MAX_SECONDS, bar)])


def _point(array: np.ndarray) -> Point:
    return float(array[0]), float(array[1])
