"""Puts a frame of the crowd together: its models, camera, daylight and captions."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import shapely

from scenes.crowd import markings
from scenes.crowd.building import PlannedCrowd
from scenes.crowd.figures import person_mesh, person_tints, world_transforms
from scenes.crowd.floor import to_world
from scenes.crowd.plan import CrowdPlan
from scenes.crowd.props import CarriedBoxes, seat_model
from scenes.crowd.scenario import Scenario
from scenes.crowd.settings import CrowdSettings
from scenes.crowd.sites import SiteView
from scenes.crowd.solids import merge_hashed, static_model
from viewer.scene.camera import UPRIGHT_ASPECT, WIDE_ASPECT, Camera
from viewer.scene.frame import Box, Colour, Disc, Frame, Label, Light, Lighting, Model, Shape

MARK_RADIUS = 0.52  # metres, of a goal's mark
MIN_MARK_RADIUS, LINE_WIDTH = 1 / 70, 1 / 150  # as fractions of half the overview's height
MIN_LINE_WIDTH = 0.04  # metres
MAX_TRACED_PEOPLE = 100  # the lines of more would cover the floor

FIELD_OF_VIEW = math.radians(24)
MIN_PITCH = 0.24  # radians, which keep the table's horizon out of the picture
MIN_UPRIGHT_PITCH = 0.9
VIEW_MARGIN = 30.0  # metres of a vast floor that are shown round its people
SWAY_PERIOD, ZOOM_PERIOD = 75.0, 80.0  # seconds
FOLLOW_OFFSETS = np.linspace(-1.5, 1.5, 13)  # seconds from the playhead, over which a followed position is averaged

TEXT_COLOUR, CAPTION_BACKGROUND = (0.12, 0.14, 0.18, 1), (0.97, 0.96, 0.93, 0.86)
CAPTION_ANCHOR = (0.0, 1.0)  # the bottom left corner
CAPTION_MARGIN, LINE_HEIGHT = 22, 22  # points
LETTER_WIDTH = 0.45  # of an average letter, against the font's size


class CrowdDrawing:
    """Draws one planned crowd under one set of settings. `followed` is the person whom the camera follows, if any."""

    def __init__(self, crowd: PlannedCrowd, settings: CrowdSettings) -> None:
        scenario, plan, meshes, view = crowd.scenario, crowd.plan, crowd.meshes, crowd.site.view
        self._crowd, self._settings = crowd, settings
        self.followed = settings.follow - 1 if settings.follow - 1 in plan.planned_people else None
        self._tints = person_tints(len(scenario.people), view.colours)
        self._overview = _overview_camera(scenario, view, crowd.origin)
        min_radius = MIN_MARK_RADIUS * self._overview.half_size[1] if self.followed is None else 0
        self.mark_radius = max(MARK_RADIUS * view.mark_size, min_radius)
        self.seats = seat_model(scenario, plan, crowd.origin)
        self.boxes = CarriedBoxes(scenario, plan, crowd.box_table, crowd.origin)
        self._structures = [static_model(meshes.structures, "matt", casts=True), static_model(meshes.trim, "matt")]
        self._ground = [static_model(meshes.ground, "crowd_ground"), static_model(meshes.table, "crowd_table")]

    def frame(self, time: float, upright: bool = False) -> Frame:
        """The picture at `time`, composed for a wide screen or an `upright` one."""
        crowd, origin = self._crowd, self._crowd.origin
        overview = self._upright_overview if upright else self._overview
        camera = _drift_camera(overview, crowd.site.view, time)
        if self.followed is not None:
            camera = _follow_camera(camera, crowd.plan, self.followed, time, origin)
        models = [*self._people(time), self.seats, self.boxes.model(time), *self._structures, *self._lines]
        if crowd.site.dial:
            models += markings.dial_models(crowd.site.dial, time, origin)
        models += self._ground  # after what stands on it, so that its hidden parts are never shaded
        if self._settings.goals:
            goals = crowd.schedule.visible_goals(time, self.followed)
            models.append(markings.goal_marks(crowd.schedule, goals, self._tints, time, origin, self.mark_radius))
        overlay = self._captions(time) if self._settings.captions else []
        lighting = _daylight(overview.yaw, crowd.meshes.radius)
        return Frame(camera, lighting, [model for model in models if len(model.tints)], overlay=overlay, bloom=0.01)

    def _people(self, time: float) -> list[Model]:
        crowd = self._crowd
        if not len(people := crowd.plan.planned_people):
            return []
        transforms = world_transforms(crowd.plan, crowd.skinning_table, people, time, crowd.origin)
        return [Model(person_mesh(), transforms, self._tints[people], "crowd_person")]

    @cached_property
    def _upright_overview(self) -> Camera:
        return _overview_camera(self._crowd.scenario, self._crowd.site.view, self._crowd.origin, upright=True)

    @cached_property
    def _lines(self) -> list[Model]:
        """The lines on the floor that the settings ask for, as one model or none."""
        settings, plan, origin = self._settings, self._crowd.plan, self._crowd.origin
        people = plan.planned_people[:MAX_TRACED_PEOPLE] if self.followed is None else np.array([self.followed])
        width = max(self._overview.half_size[1] * LINE_WIDTH if self.followed is None else 0, MIN_LINE_WIDTH)
        traces = [trace for person in people for trace in plan.traces[person]]
        parts = [markings.roadmap_lines(plan, origin, width)] if settings.roadmap else []
        parts += [markings.path_lines(plan, people, self._tints, origin, width)] if settings.paths else []
        parts += markings.waypoint_lines(traces, origin, width) if settings.waypoints else []
        parts += markings.motion_lines(traces, origin, width) if settings.motions else []
        if not any(len(part.vertices) for part in parts):
            return []
        return [static_model(merge_hashed("paint", parts), "crowd_paint", scenery=False)]

    def _captions(self, time: float) -> list[Shape]:
        settings, status = self._settings, self._status(time)
        legend = [("Roadmap", markings.ROADMAP_COLOUR)] * settings.roadmap
        legend += [("Paths, in each one's colour", markings.HAND_COLOUR)] * settings.paths
        legend += [("Waypoints", markings.WAYPOINT_COLOUR)] * settings.waypoints
        if settings.motions:
            legend += [("Forward motion", markings.FORWARD_COLOUR), ("Backward motion", markings.BACKWARD_COLOUR)]
        traces_everyone = self.followed is None and (settings.paths or settings.waypoints or settings.motions)
        if traces_everyone and len(self._crowd.plan.planned_people) > MAX_TRACED_PEOPLE:
            status += f"; {MAX_TRACED_PEOPLE} people traced"
        return _caption_shapes(self._crowd.scenario.title[:60], status, legend)

    def _status(self, time: float) -> str:
        """A line about the planner's progress, the crowd's, or that of the person who is followed."""
        crowd, schedule = self._crowd, self._crowd.schedule
        if not crowd.is_complete:
            return f"{len(crowd.plan.planned_people):,} of {len(crowd.scenario.people):,} people planned"
        if self.followed is None:
            return f"{np.sum(schedule.arrivals <= time):,} of {len(schedule.arrivals):,} goals reached"
        goal, label = schedule.current_goals(time)[self.followed], crowd.scenario.person_label(self.followed)
        arrival, (earliest, latest) = schedule.arrivals[goal], schedule.windows[goal]
        verb = "arrives" if time < arrival else "arrived"
        outcome = f"{verb} at {arrival:.1f} s" if arrival < np.inf else "cannot get through"
        window = f", due from {earliest:.1f} to {latest:.1f}" if np.isfinite(earliest) else ""
        return f"{label[0].upper()}{label[1:50]} {outcome}{window}"


def _overview_camera(scenario: Scenario, view: SiteView, origin: np.ndarray, upright: bool = False) -> Camera:
    """A camera that frames the part of the floor that people use."""
    used = shapely.multipoints(scenario.used_points).convex_hull.buffer(VIEW_MARGIN)
    hull = scenario.floor.intersection(used).convex_hull.buffer(0.6, 1)
    sides = np.diff(shapely.get_coordinates(hull.oriented_envelope)[:3], axis=0) @ (1, 1j)
    long_side_angle = float(np.angle(sides[np.abs(sides).argmax()] ** 2)) / 2  # within a quarter turn of +x
    yaw = long_side_angle + 0.3 if view.yaw is None else view.yaw
    camera = Camera(yaw=yaw, pitch=view.pitch, field_of_view=FIELD_OF_VIEW, lowest_pitch=MIN_PITCH)

    corners = np.concatenate([to_world(shapely.get_coordinates(hull), origin, height) for height in (0, 1.8)])
    if upright:  # from higher up, and with the long side running up the picture
        width, _, depth = np.ptp(corners @ replace(camera, pitch=0).axes().T, axis=0)
        turn = view.upright_turn if width > depth else 0
        camera = replace(camera, yaw=yaw + turn, pitch=max(view.pitch, MIN_UPRIGHT_PITCH))
    level_axes = replace(camera, pitch=0).axes()
    local = corners @ level_axes.T
    target = (local.min(axis=0) + local.max(axis=0)) / 2 + (0, -0.4, 0.05 * np.ptp(local[:, 2]))  # for perspective
    x, y, z = (target @ level_axes).tolist()
    camera = replace(camera, target=(x, y, z)).fit_to_points(corners, UPRIGHT_ASPECT if upright else WIDE_ASPECT)
    return _zoom_camera(camera, view.zoom)


def _zoom_camera(camera: Camera, zoom: float) -> Camera:
    return replace(camera, half_size=(camera.half_size[0] / zoom, camera.half_size[1] / zoom))


def _drift_camera(camera: Camera, view: SiteView, time: float) -> Camera:
    """Adds the slow sway and zoom that `view` asks for."""
    zoom = view.closest ** (math.sin(math.pi * time / ZOOM_PERIOD) ** 2)
    yaw = camera.yaw - view.sway * math.sin(math.tau * time / SWAY_PERIOD)
    return replace(_zoom_camera(camera, zoom), yaw=yaw, pitch=camera.pitch - 0.1 * math.log(zoom))


def _follow_camera(camera: Camera, plan: CrowdPlan, person: int, time: float, origin: np.ndarray) -> Camera:
    positions = to_world(plan.sample(person, time + FOLLOW_OFFSETS).placements, origin, 0.9)
    x, y, z = np.average(positions, axis=0, weights=np.hanning(len(FOLLOW_OFFSETS))).tolist()
    return replace(camera, target=(x, y, z), half_size=(3.0, 2.8), pitch=0.55)


def _daylight(camera_yaw: float, radius: float) -> Lighting:
    """Sun from one side of the camera, with shadows over `radius` metres about the origin."""
    azimuth = camera_yaw - 1.3
    return Lighting(
        key=Light((math.sin(azimuth), 0.95, math.cos(azimuth)), (1.85, 1.56, 1.16)),
        fill=Light((0.7, 0.1, 0.7), (0.2, 0.19, 0.18)),
        rim=Light((0, 0, -1), (0, 0, 0)),
        sky=(0.27, 0.34, 0.47),
        ground=(0.3, 0.25, 0.2),
        shadow_centre=(0, 0, 0),
        shadow_radius=radius + 2,
        shadows_follow_view=True,
    )


def _caption_shapes(title: str, status: str, legend: list[tuple[str, Colour]]) -> list[Shape]:
    """A card in the picture's corner, with two lines of text and a row for each entry of `legend`."""
    anchor, margin = CAPTION_ANCHOR, CAPTION_MARGIN
    width = max(len(title) * 19, len(status) * 15, *(len(name) * 15 + 40 for name, _ in legend)) * LETTER_WIDTH
    top = -margin - LINE_HEIGHT * (len(legend) + 2) - 4
    shapes: list[Shape] = [
        Box(anchor, anchor, CAPTION_BACKGROUND, 6, 10, offsets=((margin, top), (margin + width, -margin - 4))),
        Label(title, anchor, 19, TEXT_COLOUR, offset=(margin, top), font="bold"),
        Label(status, anchor, 15, TEXT_COLOUR, offset=(margin, top + LINE_HEIGHT + 2)),
    ]
    for row, (name, colour) in enumerate(legend, 2):
        y, (red, green, blue) = top + row * LINE_HEIGHT + 2, np.sqrt(colour).tolist()  # roughly linear to sRGB
        shapes.append(Disc(anchor, 5, (red, green, blue, 1), (margin + 5, y + 8)))
        shapes.append(Label(name, anchor, 15, TEXT_COLOUR, offset=(margin + 18, y)))
    return shapes
