"""Rollouts of a walking policy, and the CMA-ES search that scores them. SIMBICON's gaits and tracking both use it.

A rollout simulates the bare physics, without the scene's history and checkpoints, so that a search is quick.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import Any, Self

import numpy as np

from scenes.biped.body import WEIGHT
from scenes.biped.controller import Policy
from scenes.biped.physics import TICK_RATE, Physics
from scenes.biped.props import place_slabs, slab_poses
from scenes.biped.state import Command

FALL_COST = 4.0  # the cost of a fall, where a fault that a viewer would notice costs about 1
MAX_SOFT_LOAD = 1.3  # the peak load on a foot that lands without stamping, in body weights

_RECORDED = ("positions", "rotations", "root_velocity", "feet", "angles", "torques")  # fields of `BodyView`


@dataclass(frozen=True)
class Disturbance:
    """A push on the chest, a commanded velocity or both, which begin `delay` seconds into a stretch of a rollout."""

    push: complex = 0j  # z + ix newtons
    push_duration: float = np.inf  # seconds
    velocity: complex | None = None  # z + ix metres a second; None leaves the command as it is
    delay: float = 0.0


UNDISTURBED = Disturbance()


class FallError(Exception):
    """The body fell. `trajectory` ends with that tick, and `fraction` is how much of the stretch came before it."""

    def __init__(self, trajectory: np.ndarray, fraction: float) -> None:
        self.trajectory, self.fraction = trajectory, fraction


@dataclass(frozen=True)
class Rollout:
    """One moment of a rollout. `advance` returns another, so many rollouts can branch from one start."""

    policy: Policy
    planar: bool
    command: Command
    tick: int
    memory: np.void
    qpos: np.ndarray
    qvel: np.ndarray
    feet: np.ndarray  # see `BodyView`
    slabs: tuple[np.ndarray, np.ndarray] | None = None  # see `slab_poses`

    @classmethod
    def start(cls, policy: Policy, planar: bool, command: Command, tick: int = 0) -> Self:
        """A rollout in the policy's own first pose."""
        physics = _shared_physics(planar, False)
        memory = policy.start(physics, tick / TICK_RATE, command)
        return cls(policy, planar, command, tick, memory, physics.qpos.copy(), physics.qvel.copy(), np.zeros((2, 6)))

    def with_behaviour(self, behaviour: str) -> Self:
        return replace(self, command=replace(self.command, behaviour=behaviour))

    def on_terrain(self, profile: np.ndarray, height: float, yaw: float) -> Self:
        """The same body lifted by `height` metres, over a terrain profile that begins under it and runs along `yaw`."""
        qpos = self.qpos.copy()
        qpos[0 if self.planar else 1] += height
        ground_position = complex(qpos[1]) if self.planar else complex(qpos[2], qpos[0])
        return replace(self, qpos=qpos, slabs=slab_poses(profile, ground_position, yaw))

    def advance(self, duration: float, disturbance: Disturbance = UNDISTURBED) -> tuple[Self, np.ndarray]:
        """Simulates a stretch of `duration` seconds, and returns its end and its trajectory, or raises `FallError`.

        A trajectory is a structured array with a row for each tick. Its fields are `time`, the policy's `memory`, and
        `BodyView`'s `positions`, `rotations`, `root_velocity`, `feet`, `angles` and `torques`.
        """
        physics = _shared_physics(self.planar, self.slabs is not None)
        self.restore(physics)
        views: dict[str, Any] = {"time": np.zeros(()), "memory": np.array([self.memory]).reshape(())}
        views |= {name: getattr(physics.body, name) for name in _RECORDED}
        row_type = np.dtype([(name, view.dtype, view.shape) for name, view in views.items()])
        steered = self.command if disturbance.velocity is None else replace(self.command, velocity=disturbance.velocity)
        ticks, onset = round(duration * TICK_RATE), round(disturbance.delay * TICK_RATE)
        memory, rows = views["memory"][()], bytearray()
        physics.set_push(0j)
        for row in range(ticks):
            if disturbance.push:
                physics.set_push(disturbance.push * (0 <= row - onset < disturbance.push_duration * TICK_RATE))
            time = views["time"][()] = (self.tick + row) / TICK_RATE
            self.policy.step(physics, memory, time, steered if row >= onset else self.command)
            rows += b"".join(views.values())  # far quicker than assigning to a row of a structured array
            if physics.has_fallen:
                raise FallError(np.frombuffer(rows, row_type), row / ticks)
        end = replace(self, tick=self.tick + ticks, memory=memory, feet=physics.body.feet.copy())
        return replace(end, qpos=physics.qpos.copy(), qvel=physics.qvel.copy()), np.frombuffer(rows, row_type)

    def restore(self, physics: Physics) -> None:
        """Puts the body, and any terrain, into `physics`."""
        physics.reset_body()
        physics.qpos[:], physics.qvel[:], physics.body.feet[:] = self.qpos, self.qvel, self.feet
        if self.slabs:
            place_slabs(physics, slice(None), self.slabs)
        physics.update_kinematics()


def impact_cost(loads: np.ndarray) -> float:
    """The body weights by which the 99th percentile of these foot loads, in newtons, exceeds a soft landing's."""
    return max(float(np.quantile(loads, 0.99)) / WEIGHT - MAX_SOFT_LOAD, 0)


def cma_search(
    evaluate: Callable[[list[np.ndarray], int], list[float]],
    dimensions: int,
    sigma: float,
    population: int,
    seed: int,
    bounds: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """Minimises a cost by CMA-ES from the origin, and yields the mean after each generation, without end.

    `evaluate(points, generation)` gives a whole generation's costs, so that all its points can meet the same
    disturbances. Callers scale their parameters so that 1 is a noticeable change. `bounds` is (dimensions, 2).
    """
    from cmaes import CMA  # slow to import, and most runs only roll out

    optimiser = CMA(np.zeros(dimensions), sigma, bounds, seed=seed, population_size=population)
    for generation in count():
        points = [optimiser.ask() for _ in range(population)]
        optimiser.tell(list(zip(points, evaluate(points, generation), strict=True)))
        yield optimiser.mean.copy()


@cache
def _shared_physics(planar: bool, props: bool) -> Physics:
    return Physics(planar, props)
