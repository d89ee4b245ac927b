"""The camera, and the daylight."""

import math
from dataclasses import replace

import numpy as np
import shapely

from scenes.crowd.bodies import in_world
from scenes.crowd.plan import Plan
from scenes.crowd.scenario import Scenario
from scenes.crowd.sites import View
from scenes.crowd.spots import places_taken
from viewer.scene.camera import UPRIGHT_ASPECT, Camera
from viewer.scene.frame import Light, Lighting

FIELD_OF_VIEW = math.radians(24)
LOWEST_PITCH = 0.24  # keeps the table's horizon out of the picture
WIDE = 16 / 9
UPRIGHT_PITCH = 0.9
SURROUNDINGS = 30.0  # metres of a vast plan that are shown round its people
SWAY_PERIOD, ZOOM_PERIOD = 75.0, 80.0  # seconds
EASING = np.linspace(-1.5, 1.5, 13)  # seconds about the playhead over which a followed person's place is averaged


def overview(scenario: Scenario, view: View, origin: np.ndarray, upright: bool = False) -> Camera:
    used = shapely.multipoints(places_taken(scenario)).convex_hull.buffer(SURROUNDINGS)
    hull = scenario.floor.intersection(used).convex_hull.buffer(0.6, 1)
    sides = np.diff(shapely.get_coordinates(hull.oriented_envelope)[:3], axis=0) @ (1, 1j)
    square_on = float(np.angle(sides[np.abs(sides).argmax()] ** 2)) / 2
    yaw = square_on + 0.3 if view.yaw is None else view.yaw
    camera = Camera(yaw=yaw, pitch=view.pitch, field_of_view=FIELD_OF_VIEW, lowest_pitch=LOWEST_PITCH)

    corners = shapely.get_coordinates(hull)
    points = np.concatenate([in_world(corners, origin, height) for height in (0, 1.8)])
    if upright:  # from higher up, and with the long side running up the picture
        width, _, depth = np.ptp(points @ replace(camera, pitch=0).axes().T, axis=0)
        camera = replace(camera, yaw=yaw + view.upright_turn * (width > depth), pitch=max(view.pitch, UPRIGHT_PITCH))
    level = replace(camera, pitch=0).axes()
    seen = points @ level.T
    target = (seen.min(axis=0) + seen.max(axis=0)) / 2 + (0, -0.4, 0.05 * np.ptp(seen[:, 2]))  # the near side looms
    x, y, z = (target @ level).tolist()
    camera = replace(camera, target=(x, y, z)).fit_to_points(points, UPRIGHT_ASPECT if upright else WIDE)
    return replace(camera, half_size=(camera.half_size[0] / view.zoom, camera.half_size[1] / view.zoom))


def drifting(camera: Camera, view: View, time: float) -> Camera:
    inward = math.sin(math.pi * time / ZOOM_PERIOD) ** 2
    zoom = view.closest**inward
    return replace(
        camera,
        half_size=(camera.half_size[0] / zoom, camera.half_size[1] / zoom),
        yaw=camera.yaw - view.sway * math.sin(math.tau * time / SWAY_PERIOD),
        pitch=camera.pitch - 0.1 * math.log(zoom),
    )


def following(camera: Camera, plan: Plan, person: int, time: float, origin: np.ndarray) -> Camera:
    places = plan.at(np.full(len(EASING), person), time + EASING).places
    x, y, z = np.average(in_world(places, origin, 0.9), axis=0, weights=np.hanning(len(EASING))).tolist()
    return replace(camera, target=(x, y, z), half_size=(3.0, 2.8), pitch=0.55)


def daylight(front: float, radius: float) -> Lighting:
    """`front` is the yaw from which the model is usually seen."""
    azimuth = front - 1.3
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
