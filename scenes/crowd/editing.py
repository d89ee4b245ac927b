"""Editing a scenario with the pointer: what a ray picks, and the edit that a click or a drag makes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely

from scenes.crowd.building import PlannedCrowd
from scenes.crowd.floor import random_goal_near, random_people, to_world
from scenes.crowd.scenario import ScenarioEdit
from scenes.crowd.settings import CrowdSettings
from scenes.crowd.site_mesh import OBSTACLE_HEIGHT
from viewer.scene.camera import Ray
from viewer.scene.events import Drag
from viewer.scene.frame import Ribbon

PICK_HEIGHTS = np.linspace(0.15, 1.65, 7)  # metres; a person is picked as a column of spheres at these heights
PICK_RADIUS = 0.28  # metres, of each sphere
PICK_ANGLE = 0.0025  # radians that are added to it, so that distant people can still be picked
SEAT_PICK_HEIGHT = 0.45  # metres
MIN_OBSTACLE_SIZE, CLICKED_OBSTACLE_SIZE = 0.3, 1.0  # metres
OUTLINE_COLOUR = (1.6, 0.35, 0.02, 1)


@dataclass(frozen=True)
class _Pick:
    """What is under the pointer."""

    kind: Literal["person", "start", "goal", "obstacle", "floor"]
    index: int = 0  # of the person, or of the obstacle
    goal: int = 0  # in the `GoalSchedule`
    height: float = 0.0  # of the level plane in which it is dragged


class ScenarioEditor:
    """Turns pointer events into new settings. `followed` and `mark_radius` say which goals are drawn, and how large."""

    def __init__(self, crowd: PlannedCrowd, settings: CrowdSettings, followed: int | None, mark_radius: float) -> None:
        self._scenario, self._plan, self._schedule = crowd.scenario, crowd.plan, crowd.schedule
        self._origin, self._settings, self._followed, self._mark_radius = crowd.origin, settings, followed, mark_radius

    def grabs(self, ray: Ray, time: float) -> bool:
        """Whether a drag that starts at `ray` edits the scenario. Otherwise it orbits the camera."""
        pick = self._pick(ray, time)
        return pick is not None and (pick.kind != "person" or self._settings.tool == "remove")

    def on_click(self, ray: Ray, time: float) -> CrowdSettings:
        """Follows the person who is clicked, or whose goal is, or else nobody."""
        pick = self._pick_person(ray, time) or self._pick_goal(ray, time)
        return replace(self._settings, follow=pick.index + 1 if pick else 0)

    def on_drag(self, drag: Drag) -> CrowdSettings:
        """Adds the edit that a finished drag makes. One that edits nothing and has not moved is a click."""
        settings, edit = self._settings, self._edit_for(drag)
        if edit is None:
            return settings if drag.has_moved else self.on_click(drag.start, drag.time)
        follow = 0 if edit.verb == "remove-person" else settings.follow
        return replace(settings, edits=(*settings.edits, str(edit)), follow=follow)

    def add_people(self, count: int) -> CrowdSettings:
        """Adds up to `count` people, with random starts and goals."""
        people = random_people(self._scenario, count, self._random())
        edits = (str(ScenarioEdit("add-person", (*person.start, *person.goals[0].at))) for person in people)
        return replace(self._settings, edits=(*self._settings.edits, *edits))

    def drag_outlines(self, drag: Drag) -> list[Ribbon]:
        """Outlines of what would be placed if `drag` ended now."""
        if not drag.has_moved or (edit := self._edit_for(drag)) is None or edit.verb.startswith("remove"):
            return []
        if edit.verb == "add-obstacle":
            shapes = [shapely.box(*edit.numbers)]
        elif edit.verb == "shift-obstacle":
            obstacle = self._scenario.obstacles[int(edit.numbers[0]) - 1]
            shapes = [shapely.transform(obstacle, lambda points: points + edit.numbers[1:])]
        else:
            centres = [edit.numbers[-2:], edit.numbers[:2]] if edit.verb == "add-person" else [edit.numbers[-2:]]
            shapes = [shapely.Point(centre).buffer(self._mark_radius) for centre in centres]
        outlines = [shapely.get_coordinates(shape.exterior.segmentize(shape.length / 80)) for shape in shapes]
        width = 0.004 * float(np.linalg.norm(to_world(outlines[0][0], self._origin) - drag.end[0]))
        lines = [to_world(outline, self._origin, width) for outline in outlines]
        return [Ribbon(line, np.tile(OUTLINE_COLOUR, (len(line), 1)), np.full(len(line), width)) for line in lines]

    def _edit_for(self, drag: Drag) -> ScenarioEdit | None:
        pick, tool = self._pick(drag.start, drag.time), self._settings.tool
        if pick is None:
            return None
        start, end = (self._point_under(ray, pick.height) for ray in (drag.start, drag.end))
        number, offset = pick.index + 1, end - start
        if tool == "remove":
            return ScenarioEdit("remove-obstacle" if pick.kind == "obstacle" else "remove-person", (number,))
        if tool == "add people":
            goal = end if drag.has_moved else random_goal_near(self._scenario, (start[0], start[1]), self._random())
            return ScenarioEdit("add-person", (*start, *goal))
        if tool == "add obstacles":
            half = np.maximum(np.abs(offset), MIN_OBSTACLE_SIZE if drag.has_moved else CLICKED_OBSTACLE_SIZE) / 2
            return ScenarioEdit("add-obstacle", (*(start + offset / 2 - half), *(start + offset / 2 + half)))
        match pick.kind if drag.has_moved else None:
            case "obstacle":
                return ScenarioEdit("shift-obstacle", (number, *offset))
            case "start":
                return ScenarioEdit("move-start", (number, *(offset + self._scenario.people[pick.index].start)))
            case "goal":
                goal_number = pick.goal - self._schedule.first_goals[pick.index] + 1
                return ScenarioEdit("move-goal", (number, goal_number, *(offset + self._schedule.points[pick.goal])))
        return None

    def _pick(self, ray: Ray, time: float) -> _Pick | None:
        if self._settings.tool.startswith("add"):
            return _Pick("floor") if self._scenario.floor.intersects(shapely.Point(self._point_under(ray))) else None
        return self._pick_person(ray, time) or self._pick_obstacle(ray) or self._pick_goal(ray, time)

    def _pick_person(self, ray: Ray, time: float) -> _Pick | None:
        """The person nearest to the ray. Someone who stands on their goal or their start is a handle for it."""
        if not len(people := self._plan.planned_people):
            return None
        (eye, direction), points = ray, self._plan.sample(people, time).placements[:, :2]
        offsets = to_world(points, self._origin)[:, None] + np.outer(PICK_HEIGHTS, (0, 1, 0)) - eye
        depths = offsets @ direction
        radii = PICK_RADIUS + PICK_ANGLE * np.abs(depths)
        distances = np.linalg.norm(offsets - depths[..., None] * direction, axis=-1) / radii  # in radii
        distances[depths < 0] = np.inf
        nearest, sphere = np.unravel_index(distances.argmin(), distances.shape)
        if distances[nearest, sphere] > 1:
            return None
        person = int(people[nearest])
        pick = _Pick("person", person, int(self._schedule.current_goals(time)[person]), float(PICK_HEIGHTS[sphere]))
        if np.linalg.norm(points[nearest] - self._schedule.points[pick.goal]) < PICK_RADIUS:
            return replace(pick, kind="goal")
        is_at_start = np.linalg.norm(points[nearest] - self._scenario.people[person].start) < PICK_RADIUS
        return replace(pick, kind="start") if is_at_start else pick

    def _pick_obstacle(self, ray: Ray) -> _Pick | None:
        line = shapely.LineString([self._point_under(ray, OBSTACLE_HEIGHT), self._point_under(ray)])
        crossed = (index for index, obstacle in enumerate(self._scenario.obstacles) if obstacle.intersects(line))
        return next((_Pick("obstacle", index, height=OBSTACLE_HEIGHT / 2) for index in crossed), None)

    def _pick_goal(self, ray: Ray, time: float) -> _Pick | None:
        """The nearest goal that is drawn, as a mark or as a seat."""
        goals = self._schedule.visible_goals(time, self._followed)
        goals = goals[self._schedule.is_seat[goals] | self._settings.goals]
        heights = np.where(self._schedule.is_seat[goals], SEAT_PICK_HEIGHT, 0)
        distances = np.linalg.norm(self._schedule.points[goals] - self._point_under(ray, heights[:, None]), axis=1)
        if distances.min(initial=np.inf) > self._mark_radius:
            return None
        goal = int(goals[nearest := distances.argmin()])
        return _Pick("goal", int(self._schedule.people[goal]), goal, float(heights[nearest]))

    def _point_under(self, ray: Ray, height: np.ndarray | float = 0.0) -> np.ndarray:
        """The point of the floor plan over which the ray comes down to `height`."""
        eye, direction = ray
        position = eye + direction * (eye[1] - height) / max(-direction[1], 1e-3)
        return position[..., ::2] * (1, -1) + self._origin

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, len(self._scenario.people)])
