"""Puts a production's frame together."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from scenes.crowd import captions, markings, shots
from scenes.crowd.bodies import transforms_at
from scenes.crowd.figure import figure, tints
from scenes.crowd.furniture import Boxes, seats
from scenes.crowd.production import Production
from scenes.crowd.settings import CrowdSettings
from scenes.crowd.solids import whole
from viewer.scene.camera import Camera
from viewer.scene.frame import Frame, Model
from viewer.scene.meshes import Mesh, compose_trs

LINE_WIDTH, SMALLEST_MARK = 1 / 150, 1 / 70  # of half the picture's height


class Picture:
    def __init__(self, production: Production, settings: CrowdSettings) -> None:
        scenario, plan, maquette = production.scenario, production.plan, production.maquette
        self._production, self._settings, self._plan, self._origin = production, settings, plan, maquette.origin
        self.followed = settings.follow - 1 if settings.follow - 1 in plan.planned else None
        self._tints = tints(len(scenario.people), production.site.view.colours)
        self._overview = shots.overview(scenario, production.site.view, maquette.origin)
        seen = SMALLEST_MARK * self._overview.half_size[1] * (self.followed is None)
        self.mark_radius = max(markings.MARK_RADIUS * production.site.view.mark_size, seen)
        self.seats = seats(scenario, plan, maquette.origin)
        self.boxes = Boxes(scenario, plan, production.box, maquette.origin)
        self._standing = [_still(maquette.standing, "matt", casts=True), _still(maquette.trim, "matt")]
        self._ground = [_still(maquette.ground, "crowd_ground"), _still(maquette.table, "crowd_table")]

    def frame(self, time: float, upright: bool = False) -> Frame:
        production, plan, origin = self._production, self._plan, self._origin
        overview = self._upright_overview if upright else self._overview
        camera = shots.drifting(overview, production.site.view, time)
        if self.followed is not None:
            camera = shots.following(camera, plan, self.followed, time, origin)
        models = [*self.people(time), self.seats, self.boxes.model(time), *self._standing, *self._paint]
        if production.site.dial:
            models += [replace(it, scenery=True) for it in markings.dial_models(production.site.dial, time, origin)]
        models += self._ground  # last, so that what is hidden of it is never shaded
        if self._settings.goals:
            goals = production.schedule.shown(time, self.followed)
            models.append(markings.goal_marks(production.schedule, goals, self._tints, time, origin, self.mark_radius))
        overlay = captions.captions(production, self._settings, self.followed, time)
        lighting = shots.daylight(overview.yaw, production.maquette.radius)
        return Frame(camera, lighting, [it for it in models if len(it.tints)], overlay=overlay, bloom=0.01)

    def people(self, time: float) -> list[Model]:
        if not len(people := self._plan.planned):
            return []
        transforms = transforms_at(self._plan, self._production.bones, people, time, self._origin)
        return [Model(figure(), transforms, self._tints[people], "crowd_person")]

    @cached_property
    def _upright_overview(self) -> Camera:
        return shots.overview(self._production.scenario, self._production.site.view, self._origin, upright=True)

    @cached_property
    def _paint(self) -> list[Model]:
        settings, plan, origin = self._settings, self._plan, self._origin
        people = plan.planned[: markings.MOST_TRACED] if self.followed is None else np.array([self.followed])
        width = max(self._overview.half_size[1] * LINE_WIDTH, 0.04) if self.followed is None else 0.04
        parts = markings.roadmap(plan, origin, width) if settings.roadmap else []
        parts += markings.paths(plan, people, self._tints, origin, width) if settings.paths else []
        parts += markings.waypoints(plan, people, origin, width) if settings.waypoints else []
        parts += markings.motions(plan, people, origin, width) if settings.motions else []
        is_painted = any(len(it.vertices) for it in parts)
        return [_still(whole("paint", parts), "crowd_paint", scenery=False)] if is_painted else []


def _still(mesh: Mesh, shader: str, casts: bool = False, scenery: bool = True) -> Model:
    return Model(mesh, compose_trs(np.zeros((1, 1, 3))), np.ones((1, 4)), shader, casts_shadow=casts, scenery=scenery)
