"""The course as it is seen: planters for its obstacles, shrubs round its edge, and its balls."""

from functools import cache

import numpy as np

from scenes.walker.course import BALL_RADIUS, Course
from viewer.kit.stages import beach_balls, contact_shadows, flower_bed, place_plants, potted_bush, shrub
from viewer.math import quaternions as quat
from viewer.math.ground import from_ground
from viewer.scene.frame import Model
from viewer.scene.meshes import compose_trs

POT = 0.6  # metres of radius, under which an obstacle is a pot and not a raised bed


def furnishings(course: Course, time: float) -> list[Model]:
    if not len(course.centres):
        return []
    models = [*_planting(tuple(course.centres.tolist()), tuple(course.radii.tolist()), course.radius)]
    if len(course.tracks):
        spots, _ = course.balls(time)
        ways = np.diff(course.tracks)[:, 0] / np.abs(np.diff(course.tracks)[:, 0])
        rolled = ((spots - course.tracks[:, 0]) / ways).real / BALL_RADIUS
        turns = quat.multiply(quat.about_axis(quat.Y, np.angle(ways)), quat.about_axis(quat.X, rolled))
        transforms = compose_trs(from_ground(spots, BALL_RADIUS), turns, BALL_RADIUS)
        models.append(beach_balls(transforms))
        models.append(contact_shadows(from_ground(spots, 0.0), np.full(len(spots), 1.3 * BALL_RADIUS)))
    return models


@cache
def _planting(centres: tuple[complex, ...], radii: tuple[float, ...], edge: float) -> tuple[Model, ...]:
    spots, sizes, random = np.array(centres), np.array(radii), np.random.default_rng(3)
    around = np.exp(2j * np.pi * (np.arange(36) + random.uniform(-0.3, 0.3, 36)) / 36)
    return (
        place_plants(flower_bed, spots[sizes >= POT], sizes[sizes >= POT]),
        place_plants(potted_bush, spots[sizes < POT], sizes[sizes < POT]),
        place_plants(shrub, (edge + random.uniform(1.3, 2.3, 36)) * around, random.uniform(0.55, 0.95, 36)),
        contact_shadows(from_ground(spots, 0.0), 1.7 * sizes),
    )
