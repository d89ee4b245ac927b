"""What is painted on the floor: the goals, the dial, people's paths, and how the planner found them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import shapely

from scenes.crowd.floor import heading_rotations, line_segments, to_world
from scenes.crowd.plan import CrowdPlan, GoalSchedule, SearchTrace
from scenes.crowd.sites import Dial
from scenes.crowd.solids import flat_faces, floor_lines, merge_hashed, static_model
from viewer.math import quaternions as quat
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs

ROADMAP_COLOUR, WAYPOINT_COLOUR = (0.2, 0.26, 0.34), (0.012, 0.014, 0.02)
FORWARD_COLOUR, BACKWARD_COLOUR = (0.0, 0.2, 0.75), (1.0, 0.16, 0.01)
DIAL_COLOUR, HAND_COLOUR = (0.22, 0.14, 0.06), (0.62, 0.07, 0.03)
COUNTDOWN = 6.0  # seconds over which a goal's mark fills, before its window closes
FLASH_DURATION = 0.9  # seconds
LAYER = 0.004  # metres of height between one kind of marking and the next
PATH_INTERVAL = 0.3  # seconds between the points of a path


def goal_marks(
    schedule: GoalSchedule, goals: np.ndarray, tints: np.ndarray, time: float, origin: np.ndarray, radius: float
) -> Model:
    """A ring at each of `goals` but seats. It fills until the goal is due or reached, and flashes once it is both.

    crowd_mark.frag reads the tint's alpha: 0 to 1 as it fills, 1 to 2 as it flashes, and 4 more if it has a facing.
    """
    goals = goals[~schedule.is_seat[goals]]
    arrivals, deadlines, headings = schedule.arrivals[goals], schedule.windows[goals, 1], schedule.headings[goals]
    elapsed = time - np.fmax(arrivals, deadlines)
    filled = np.clip(np.nan_to_num(1 - (deadlines - time) / COUNTDOWN) + (arrivals <= time), 0, 0.999)
    states = np.where(elapsed < 0, filled, 1 + np.clip(elapsed / FLASH_DURATION, 0, 1)) + 4 * np.isfinite(headings)
    positions = to_world(schedule.points[goals], origin, 7 * LAYER)
    transforms = compose_trs(positions, heading_rotations(np.nan_to_num(headings)), radius)[:, None]
    colours = np.column_stack([tints[schedule.people[goals], :3], states])
    return Model(_square_mesh(), transforms, colours, "crowd_mark", translucent=True, casts_shadow=False)


def dial_models(dial: Dial, time: float, origin: np.ndarray) -> list[Model]:
    """The dial's face, and its hand at `time`."""
    laps = min((time - dial.start_time) / dial.period, dial.laps)
    centre, rotation = to_world(np.zeros((1, 1, 2)), origin), quat.about_axis(quat.Y, -laps * math.tau)
    face, hand = (static_model(mesh, "matt") for mesh in _dial_meshes(dial))
    return [replace(face, transforms=compose_trs(centre)), replace(hand, transforms=compose_trs(centre, rotation))]


def path_lines(plan: CrowdPlan, people: np.ndarray, tints: np.ndarray, origin: np.ndarray, width: float) -> Mesh:
    """The paths that `people` walk, each in the colour of their top."""
    times = (np.arange(0, end + 2 * PATH_INTERVAL, PATH_INTERVAL) for end in plan.end_times[people])
    paths = [sample.placements[:, :2] for sample in map(plan.sample, people, times)]
    segments, owners = _simplify(paths, origin, width / 2)
    return floor_lines(segments, width, 3 * LAYER, tints[people[owners], None, :3])


def roadmap_lines(plan: CrowdPlan, origin: np.ndarray, width: float) -> Mesh:
    return floor_lines(plan.roadmap_links - origin, 0.7 * width, 2 * LAYER, ROADMAP_COLOUR)


def waypoint_lines(traces: list[SearchTrace], origin: np.ndarray, width: float) -> list[Mesh]:
    """A diamond at each waypoint, and the lines between them."""
    lines = [trace.waypoints for trace in traces]
    points = np.concatenate([np.zeros((0, 2)), *lines]) - origin
    corners = points[:, None] + 2.4 * width * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
    diamonds = flat_faces(to_world(corners, height=6 * LAYER), WAYPOINT_COLOUR)
    return [diamonds, floor_lines(_simplify(lines, origin, 0)[0], 0.7 * width, 6 * LAYER, WAYPOINT_COLOUR)]


def motion_lines(traces: list[SearchTrace], origin: np.ndarray, width: float) -> list[Mesh]:
    """The forward and the backward motions, as they were before they were joined."""
    forward = _simplify([trace.forward for trace in traces], origin, width / 2)[0]
    backward = _simplify([trace.backward for trace in traces], origin, width / 2)[0]
    layers = (forward, 4 * LAYER, FORWARD_COLOUR), (backward, 5 * LAYER, BACKWARD_COLOUR)
    return [floor_lines(segments, 1.3 * width, height, colour) for segments, height, colour in layers]


def _simplify(lines: Sequence[np.ndarray], origin: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The `line_segments` of `lines` about `origin`, after simplifying them to within `tolerance` metres."""
    shapes = np.array([shapely.LineString(line - origin if len(line) > 1 else None) for line in lines], object)
    return line_segments(shapely.simplify(shapes, tolerance, preserve_topology=False))


@cache
def _square_mesh() -> Mesh:
    return merge_hashed("square", [flat_faces(to_world(np.array([[(-1, -1), (1, -1), (1, 1), (-1, 1)]])), (1, 1, 1))])


@cache
def _dial_meshes(dial: Dial) -> tuple[Mesh, Mesh]:
    angles = np.arange(dial.marks) * math.tau / dial.marks
    outward = np.column_stack([np.sin(angles), np.cos(angles)])
    ticks = outward[:, None] * (dial.radius + np.array([0.55, 0.95]))[:, None]
    hours = outward[:: dial.marks // 12, None] * (dial.radius - np.array([1.9, 0.6]))[:, None]
    face = [floor_lines(ticks, 0.09, LAYER, DIAL_COLOUR), floor_lines(hours, 0.2, LAYER, DIAL_COLOUR)]
    hand = np.array([[(-0.22, 0), (0.22, 0), (0.035, dial.radius + 0.9), (-0.035, dial.radius + 0.9)]])
    return merge_hashed("dial", face), merge_hashed("hand", [flat_faces(to_world(hand, height=2 * LAYER), HAND_COLOUR)])
