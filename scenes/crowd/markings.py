"""What is painted on the floor: goals, the dial, paths, and how the planner found them."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely

from scenes.crowd.bodies import in_world
from scenes.crowd.plan import Plan
from scenes.crowd.schedule import Schedule
from scenes.crowd.sites import Dial
from scenes.crowd.solids import faces, strips, whole
from viewer.math import quaternions as quat
from viewer.scene.frame import Colour, Model
from viewer.scene.meshes import Mesh, compose_trs

ROADMAP, WAYPOINTS, FORWARD, BACKWARD = (0.2, 0.26, 0.34), (0.012, 0.014, 0.02), (0.0, 0.2, 0.75), (1.0, 0.16, 0.01)
BRASS, HAND = (0.22, 0.14, 0.06), (0.62, 0.07, 0.03)
MARK_RADIUS = 0.52  # metres
COUNTDOWN, FLASH = 6.0, 0.9  # seconds before a window closes, and after
LAYER = 0.004  # metres between coats of paint
PATH_STEP = 0.3  # seconds
MOST_TRACED = 100  # people; the lines of more would cover the floor


def goal_marks(
    schedule: Schedule, goals: np.ndarray, tints: np.ndarray, time: float, origin: np.ndarray, radius: float
) -> Model:
    """A ring that fills like a clock until it is due or reached, and flashes once it is both."""
    goals = goals[~schedule.is_seat[goals]]
    arrivals, due = schedule.arrivals[goals], schedule.windows[goals, 1]
    since = time - np.fmax(arrivals, due)
    filled = np.clip(np.nan_to_num(1 - (due - time) / COUNTDOWN) + (arrivals <= time), 0, 0.999)
    states = np.where(since < 0, filled, 1 + np.clip(since / FLASH, 0, 1))
    states += 4 * np.isfinite(schedule.facings[goals])
    turns = quat.about_axis(quat.Y, np.nan_to_num(schedule.facings[goals]) + math.pi / 2)
    transforms = compose_trs(in_world(schedule.places[goals], origin, 7 * LAYER), turns, radius)[:, None]
    colours = np.column_stack([tints[schedule.owners[goals], :3], states])
    return Model(_square(), transforms, colours, "crowd_mark", translucent=True, casts_shadow=False)


def dial_models(dial: Dial, time: float, origin: np.ndarray) -> list[Model]:
    laps = min((time - dial.start) / dial.lap, dial.laps)
    centre, (face, hand) = in_world(np.zeros((1, 1, 2)), origin), _dial(dial)
    return [
        Model(face, compose_trs(centre), np.ones((1, 4)), "matt", casts_shadow=False),
        Model(
            hand,
            compose_trs(centre, quat.about_axis(quat.Y, -laps * math.tau)),
            np.ones((1, 4)),
            "matt",
            casts_shadow=False,
        ),
    ]


def paths(plan: Plan, people: np.ndarray, tints: np.ndarray, origin: np.ndarray, width: float) -> list[Mesh]:
    times = (np.arange(0, plan.settled[person] + 2 * PATH_STEP, PATH_STEP) for person in people)
    lines = [plan.at(np.full(len(own), person), own).places[:, :2] for person, own in zip(people, times, strict=True)]
    segments, owners = _segments(lines, origin, width / 2)
    return [strips(segments, width, 3 * LAYER, tints[people[owners], None, :3])]


def roadmap(plan: Plan, origin: np.ndarray, width: float) -> list[Mesh]:
    return [strips(plan.roadmap - origin, 0.7 * width, 2 * LAYER, ROADMAP)]


def waypoints(plan: Plan, people: np.ndarray, origin: np.ndarray, width: float) -> list[Mesh]:
    lines = [search.waypoints for person in people for search in plan.searches[person]]
    points = np.concatenate([np.zeros((0, 2)), *lines]) - origin
    diamonds = points[:, None] + 2.4 * width * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
    dots = faces(in_world(diamonds, height=6 * LAYER), WAYPOINTS)
    return [dots, strips(_segments(lines, origin, 0)[0], 0.7 * width, 6 * LAYER, WAYPOINTS)]


def motions(plan: Plan, people: np.ndarray, origin: np.ndarray, width: float) -> list[Mesh]:
    searches = [search for person in people for search in plan.searches[person]]

    def painted(lines: list[np.ndarray], layer: int, colour: Colour) -> Mesh:
        return strips(_segments(lines, origin, width / 2)[0], 1.3 * width, layer * LAYER, colour)

    return [
        painted([it.forward for it in searches], 4, FORWARD),
        painted([it.backward for it in searches], 5, BACKWARD),
    ]


def _segments(lines: Sequence[np.ndarray], origin: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """(count, 2, 2), and the line that each is of."""
    shapes = np.array([shapely.LineString(line - origin if len(line) > 1 else None) for line in lines], object)
    points, owners = shapely.get_coordinates(
        shapely.simplify(shapes, tolerance, preserve_topology=False), return_index=True
    )
    joins = owners[:-1] == owners[1:]
    return np.stack([points[:-1], points[1:]], axis=1)[joins], owners[1:][joins]


@cache
def _square() -> Mesh:
    return whole("square", [faces(in_world(np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1)]])), (1, 1, 1))])


@cache
def _dial(dial: Dial) -> tuple[Mesh, Mesh]:
    marks = np.arange(dial.marks)
    outward = np.column_stack([np.sin(marks * math.tau / dial.marks), np.cos(marks * math.tau / dial.marks)])
    ticks = outward[:, None] * (dial.radius + np.array([0.55, 0.95]))[:, None]
    hours = outward[:: dial.marks // 12, None] * (dial.radius - np.array([1.9, 0.6]))[:, None]
    face = whole("dial", [strips(ticks, 0.09, LAYER, BRASS), strips(hours, 0.2, LAYER, BRASS)])
    needle = in_world(np.array([[(-0.22, 0), (0.22, 0), (0.035, dial.radius + 0.9), (-0.035, dial.radius + 0.9)]]))
    return face, whole("hand", [faces(needle + np.array([0, 2 * LAYER, 0]), HAND)])
