"""Weighs the steps that can be taken, and walks on by the best."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scenes.walker.course import Course
from scenes.walker.optimal.obstacles import Obstacles, crowding, gaps_on
from scenes.walker.optimal.repertoire import PAUSE, Repertoire, Strides
from scenes.walker.optimal.tasks import Task
from scenes.walker.optimal.values import Values
from scenes.walker.steps import Stance
from viewer.motion.graph.graph import STAND

HARMLESS = 0.05  # the value under which balls are not worth waiting for


@dataclass(frozen=True, eq=False)
class Candidates:
    """Every step from one stance, (count,) each."""

    strides: Strides
    gaps: np.ndarray  # (count, SLICES + 1) metres from the nearest thing
    costs: np.ndarray
    totals: np.ndarray  # with the discounted value where each lands; for the greedy policy, the cost of a second
    is_waiting: bool  # there is a ball to wait for

    @property
    def best(self) -> int:
        return int(self.totals.argmin())


@dataclass(frozen=True, eq=False)
class Policy:
    """With no `values` it is greedy. It then compares costs a second, or it would take the briefest step for ever."""

    repertoire: Repertoire
    values: Values | None = None

    def weigh(self, stance: Stance, task: Task, course: Course) -> Candidates:
        return _weighed(self.repertoire, self.values, stance, task, course)


@lru_cache(64)
def _weighed(repertoire: Repertoire, values: Values | None, stance: Stance, task: Task, course: Course) -> Candidates:
    """Kept, because the overlay's roll-out from one stride is nearly all of that from the next."""
    steps = np.flatnonzero(repertoire.sources == stance.hub)
    strides, seconds = repertoire.placed(steps, stance.spot, stance.heading), repertoire.seconds[steps]
    gaps = gaps_on(course, strides.tracks, stance.time + strides.times)
    costs = task.costs(repertoire, strides) + (crowding(gaps[:, 1:]) * seconds).sum(axis=1)
    if values is None:
        return Candidates(strides, gaps, costs, costs / seconds.sum(axis=1), False)

    hubs, spots, headings = repertoire.targets[steps], strides.tracks[:, -1], strides.headings[:, -1]
    obstacles = Obstacles.on(course, stance.time + strides.times[:, -1])
    added = values.of_obstacles(task, hubs, spots, headings, obstacles)
    futures = values.of_task(task, hubs, *task.state(spots, headings)) + added.sum(axis=1)
    totals = costs + repertoire.discounts[steps] * futures
    is_waiting = stance.hub == STAND and added[PAUSE, len(course.centres) :].sum() > HARMLESS
    if stance.hub == STAND and not is_waiting:
        # Nothing will change, so to pause is to pause for ever. Trusting a value a little too low would freeze it.
        totals[PAUSE] = costs[PAUSE] / (1 - repertoire.discounts[PAUSE])
    return Candidates(strides, gaps, costs, totals, bool(is_waiting))
