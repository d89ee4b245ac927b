"""What the pointer is on, and the edit that a drag makes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely

from scenes.crowd.bodies import in_world
from scenes.crowd.edits import Edit
from scenes.crowd.maquette import OBSTACLE_HEIGHT
from scenes.crowd.picture import Picture
from scenes.crowd.production import Production
from scenes.crowd.settings import CrowdSettings
from scenes.crowd.spots import goal_near, wanderers
from viewer.scene.camera import Ray
from viewer.scene.frame import Ribbon
from viewer.scene.protocol import Drag

SPINE = np.linspace(0.15, 1.65, 7)  # heights at which a person can be hit
GIRTH, SLACK = 0.28, 0.0025  # metres from there, and radians more for those who are far away
SMALLEST_OBSTACLE, NEW_OBSTACLE = 0.3, 1.0  # metres
GHOST = (1.6, 0.35, 0.02, 1)


@dataclass(frozen=True)
class Hit:
    kind: Literal["person", "start", "goal", "obstacle", "floor"]
    index: int = 0  # of the person, or of the obstacle
    goal: int = 0  # among everyone's
    height: float = 0.0  # of the level along which it is dragged


class Pointing:
    def __init__(self, production: Production, settings: CrowdSettings, picture: Picture) -> None:
        self._production, self._settings = production, settings
        self._followed, self._mark_radius = picture.followed, picture.mark_radius
        self._scenario, self._schedule, self._origin = (
            production.scenario,
            production.schedule,
            production.maquette.origin,
        )

    def hit(self, ray: Ray, time: float) -> Hit | None:
        if self._settings.tool.startswith("add"):
            return Hit("floor") if self._scenario.floor.intersects(shapely.Point(self._place(ray))) else None
        return self._person(ray, time) or self._obstacle(ray) or self._goal(ray, time)

    def grabs(self, ray: Ray, time: float) -> bool:
        hit = self.hit(ray, time)
        return hit is not None and (hit.kind != "person" or self._settings.tool == "remove")

    def clicked(self, ray: Ray, time: float) -> CrowdSettings:
        """Follows whoever is there, or whoever's goal it is, or else nobody."""
        hit = self._person(ray, time) or self._goal(ray, time)
        return replace(self._settings, follow=hit.index + 1 if hit else 0)

    def dragged(self, drag: Drag) -> CrowdSettings:
        settings, edit = self._settings, self._edit(drag)
        if edit is None:
            return settings if drag.has_moved else self.clicked(drag.start, drag.time)
        follow = 0 if edit.verb == "remove-person" else settings.follow
        return replace(settings, edits=(*settings.edits, str(edit)), follow=follow)

    def with_more_people(self, count: int) -> CrowdSettings:
        added = wanderers(self._scenario, count, self._random())
        edits = (str(Edit("add-person", (*person.start, *person.goals[0].at))) for person in added)
        return replace(self._settings, edits=(*self._settings.edits, *edits))

    def ghost(self, drag: Drag) -> list[Ribbon]:
        """Outlines what a release would do."""
        if not drag.has_moved or (edit := self._edit(drag)) is None or edit.verb.startswith("remove"):
            return []
        if edit.verb == "add-obstacle":
            shapes = [shapely.box(*edit.numbers)]
        elif edit.verb == "shift-obstacle":
            obstacle = self._scenario.obstacles[int(edit.numbers[0]) - 1]
            shapes = [shapely.transform(obstacle, lambda points: points + edit.numbers[1:])]
        else:
            places = [edit.numbers[-2:], *[edit.numbers[:2]] * (edit.verb == "add-person")]
            shapes = [shapely.Point(place).buffer(self._mark_radius) for place in places]
        outlines = [shapely.get_coordinates(it.exterior.segmentize(it.length / 80)) for it in shapes]
        width = 0.004 * float(np.linalg.norm(in_world(outlines[0][0], self._origin) - drag.end[0]))
        return [
            Ribbon(in_world(it, self._origin, width), np.tile(GHOST, (len(it), 1)), np.full(len(it), width))
            for it in outlines
        ]

    def _edit(self, drag: Drag) -> Edit | None:
        hit, tool = self.hit(drag.start, drag.time), self._settings.tool
        if hit is None:
            return None
        start, end = (self._place(ray, hit.height) for ray in (drag.start, drag.end))
        number, shift = hit.index + 1, end - start
        if tool == "remove":
            return Edit("remove-obstacle" if hit.kind == "obstacle" else "remove-person", (number,))
        if tool == "add people":
            goal = end if drag.has_moved else goal_near(self._scenario, (start[0], start[1]), self._random())
            return Edit("add-person", (*start, *goal))
        if tool == "add obstacles":
            half = np.maximum(np.abs(shift), SMALLEST_OBSTACLE if drag.has_moved else NEW_OBSTACLE) / 2
            return Edit("add-obstacle", (*(start + shift / 2 - half), *(start + shift / 2 + half)))
        match hit.kind if drag.has_moved else None:
            case "obstacle":
                return Edit("shift-obstacle", (number, *shift))
            case "start":
                return Edit("move-start", (number, *(shift + self._scenario.people[hit.index].start)))
            case "goal":
                which = hit.goal - self._schedule.firsts[hit.index] + 1
                return Edit("move-goal", (number, which, *(shift + self._schedule.places[hit.goal])))
        return None

    def _person(self, ray: Ray, time: float) -> Hit | None:
        """Someone who stands on their goal or their start is a handle for it."""
        plan = self._production.plan
        if not len(people := plan.planned):
            return None
        places = plan.at(people, time).places[:, :2]
        offsets = in_world(places, self._origin)[:, None] + np.outer(SPINE, (0, 1, 0)) - ray[0]
        depths = offsets @ ray[1]
        misses = np.linalg.norm(offsets - depths[..., None] * ray[1], axis=-1) / (GIRTH + SLACK * np.abs(depths))
        misses[depths < 0] = np.inf
        nearest, level = np.unravel_index(misses.argmin(), misses.shape)
        if misses[nearest, level] > 1:
            return None
        person = int(people[nearest])
        hit = Hit("person", person, int(self._schedule.current(time)[person]), float(SPINE[level]))
        if np.linalg.norm(places[nearest] - self._schedule.places[hit.goal]) < GIRTH:
            return replace(hit, kind="goal")
        is_at_start = np.linalg.norm(places[nearest] - self._scenario.people[person].start) < GIRTH
        return replace(hit, kind="start") if is_at_start else hit

    def _obstacle(self, ray: Ray) -> Hit | None:
        through = shapely.LineString([self._place(ray, OBSTACLE_HEIGHT), self._place(ray)])
        found = (index for index, obstacle in enumerate(self._scenario.obstacles) if obstacle.intersects(through))
        return next((Hit("obstacle", index, height=OBSTACLE_HEIGHT / 2) for index in found), None)

    def _goal(self, ray: Ray, time: float) -> Hit | None:
        goals = self._schedule.shown(time, self._followed)
        goals = goals[self._schedule.is_seat[goals] | self._settings.goals]
        heights = np.where(self._schedule.is_seat[goals], 0.45, 0)
        distances = np.linalg.norm(self._schedule.places[goals] - self._place(ray, heights[:, None]), axis=1)
        if distances.min(initial=np.inf) > self._mark_radius:
            return None
        goal = int(goals[nearest := distances.argmin()])
        return Hit("goal", int(self._schedule.owners[goal]), goal, float(heights[nearest]))

    def _place(self, ray: Ray, height: np.ndarray | float = 0.0) -> np.ndarray:
        """Where on the plan the ray comes down to that height."""
        point = ray[0] + ray[1] * (ray[0][1] - height) / max(-ray[1][1], 1e-3)
        return point[..., ::2] * (1, -1) + self._origin

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, len(self._scenario.people)])
