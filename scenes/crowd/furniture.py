"""The seats that people sit on, and the boxes that they carry."""

import math
from functools import cache

import numpy as np

from scenes.crowd.bodies import PoseTable, in_world, transforms_at
from scenes.crowd.plan import Plan
from scenes.crowd.scenario import CHAIR, Goal, Scenario
from scenes.crowd.solids import block, whole
from scenes.crowd.structures import CARTON, WOOD
from viewer.math import quaternions as quat
from viewer.motion.graph.props import BOX_SIZE, GRIP_FRACTION, SEAT_HEIGHT
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs

VELVET, TAPE = (0.26, 0.022, 0.02), (0.8, 0.68, 0.46)
SAME_PLACE = 0.3  # metres; a box that is lifted this near to where one was set down is that box


def seats(scenario: Scenario, plan: Plan, origin: np.ndarray) -> Model:
    """Each is made to the size of the first who sits on it."""
    found: dict[tuple[float, float], tuple[float, float]] = {}
    for person, goal, clip in _goals_with_clips(scenario, plan, "sit"):
        heading = goal.facing or 0.0 if clip is None else _heading_after(plan, clip)
        found.setdefault(goal.at, (heading, plan.sizes[person]))
    headings, sizes = np.array([*found.values()]).reshape(-1, 2).T
    transforms = _standing(np.array([*found]).reshape(-1, 2), headings, sizes, origin)
    return Model(_chair(), transforms, np.ones((len(found), 4)), "matt")


class Boxes:
    """A box is where its porter's hands are, at the nearest time at which they hold it."""

    def __init__(self, scenario: Scenario, plan: Plan, table: PoseTable | None, origin: np.ndarray) -> None:
        self._plan, self._table, self._origin = plan, table, origin
        lifts, drops = (_goals_with_clips(scenario, plan, pose) for pose in ("lift", "set down"))
        trips, untouched = [], []
        for person, goal, clip in lifts:
            if clip is None:
                untouched.append((*goal.at, goal.facing or 0.0, plan.sizes[person]))
                continue
            later = (it for owner, _, it in drops if owner == person and it is not None and it["time"] > clip["time"])
            drop = next(later, None)
            release = np.inf if drop is None else drop["time"] + (1 - GRIP_FRACTION) * drop["duration"]
            trips.append((person, clip["time"] + GRIP_FRACTION * clip["duration"], release))
        porters, self._grips, self._releases = np.array(sorted(trips, key=lambda trip: trip[1])).reshape(-1, 3).T
        self._porters = porters.astype(int)
        self._shown = self._spans()
        waiting = np.array(untouched).reshape(-1, 4)
        self._waiting = _standing(waiting[:, :2], waiting[:, 2], waiting[:, 3], origin)
        self._waiting[:, 0, 1, 3] = waiting[:, 3] * BOX_SIZE[1] / 2

    def model(self, time: float) -> Model:
        shown = np.flatnonzero((self._shown[:, 0] <= time) & (time < self._shown[:, 1]))
        transforms = np.concatenate([self._at(shown, time), self._waiting])
        return Model(_carton(), transforms, np.ones((len(transforms), 4)), "matt")

    def _at(self, trips: np.ndarray, times: np.ndarray | float) -> np.ndarray:
        if self._table is None or not len(trips):
            return np.zeros((0, 1, 3, 4), np.float32)
        held = np.clip(times, self._grips[trips], self._releases[trips])
        return transforms_at(self._plan, self._table, self._porters[trips], held, self._origin)

    def _spans(self) -> np.ndarray:
        """(trips, 2) when each trip's box is shown. One that is handed on passes from trip to trip."""
        trips = np.arange(len(self._porters))
        spans, ends = np.tile([-np.inf, np.inf], (len(trips), 1)), np.minimum(self._releases, self._plan.duration)
        taken, left = (self._at(trips, times)[:, 0, :, 3] for times in (self._grips, ends))
        for trip in trips:
            is_there = (quat.length(left - taken[trip]) < SAME_PLACE) & (self._releases <= self._grips[trip])
            for earlier in np.flatnonzero(is_there & np.isinf(spans[:, 1]))[:1]:
                spans[earlier, 1] = spans[trip, 0] = self._grips[trip]
        return spans


def _goals_with_clips(scenario: Scenario, plan: Plan, pose: str) -> list[tuple[int, Goal, np.void | None]]:
    """Each goal of that pose, with whose it is and the clip that takes the pose, if that is planned."""
    found = []
    for person, own in enumerate(scenario.people):
        for number, goal in enumerate(own.goals):
            if goal.pose == pose:
                clips = plan.clips[plan.firsts[person] : plan.firsts[person + 1]]
                clips = clips[(clips["goal"] == number) & (plan.graph.kinds[clips["edge"]] == pose)]
                found.append((person, goal, clips[0] if len(clips) else None))
    return found


def _heading_after(plan: Plan, clip: np.void) -> float:
    return float(clip["place"][2] + plan.graph.displacements[clip["edge"], 2] + clip["nudge"][2])


def _standing(places: np.ndarray, headings: np.ndarray, sizes: np.ndarray, origin: np.ndarray) -> np.ndarray:
    turns = quat.about_axis(quat.Y, headings + math.pi / 2)
    return compose_trs(in_world(places, origin), turns, sizes[:, None])[:, None]


@cache
def _chair() -> Mesh:
    """About the sitter's hips, facing +Z."""
    back, front, side = CHAIR[0] + 0.04, CHAIR[1] + 0.1, CHAIR[2]
    parts = [block((-side, SEAT_HEIGHT - 0.09, back), (side, SEAT_HEIGHT, front), VELVET)]
    parts.append(block((-side, SEAT_HEIGHT, back), (side, SEAT_HEIGHT + 0.44, back + 0.08), VELVET))
    parts += [block((x, 0, back - 0.01), (x + 0.04, SEAT_HEIGHT + 0.12, 0.08), WOOD) for x in (-side - 0.04, side)]
    return whole("chair", parts)


@cache
def _carton() -> Mesh:
    half = np.array(BOX_SIZE) / 2
    band = half * (0.16, 1, 1) + 0.002
    carton = whole("carton", [block(-half + 1, half + 1, CARTON), block(-band + 1, band + 1, TAPE)])
    carton.vertices["position"] -= 1  # built off the floor, so that it has an underside
    return carton
