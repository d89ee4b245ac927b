"""The bubbles: a flock of boids (Reynolds 1987) that rise from vents far below and follow the nearest jellyfish.

Each boid steers by separation, alignment and cohesion with its flockmates, the others within a fixed radius, which a
uniform grid finds. Leader following, buoyancy and drag are added. The loops are numba's, so import this module late.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from scenes.jellyfish.swimming import TICK_RATE
from viewer.storage.kernels import kernel

F = np.float32
X, Y, Z, VX, VY, VZ, LEADER = range(7)
"""The rows of a state, which has a column for each boid. Its leader is the index of a jellyfish, or -1."""
BELL_RADIUS, OPACITY = 6, 7  # the columns of a leader, after its position and velocity

GRID_MIN, GRID_MAX = np.array([-8, 0, -5], F), np.array([8, 14, 4], F)  # metres; at the top, a bubble starts again
MEAN_FLOCKMATES = 0.9  # that a boid would have if all were spread evenly; streams are some ten times as dense
VENTS = 11
MIN_BOIDS_PER_THREAD = 4000

# Accelerations, in m/s²:
SEPARATION = F(0.06)  # from one flockmate at the edge of the neighbourhood; it grows as they near
COHESION = F(0.9)  # towards flockmates whose centre is at the edge of the neighbourhood
BUOYANCY = F(0.55)  # of a bubble of size 1
SEEK, ORBIT, AVOIDANCE = F(0.75), F(0.6), F(5.0)  # towards the leader, round it, and away from its bell
# Rates, in 1/s, that multiply the flockmates' relative velocity, the boid's own, and its leader's:
ALIGNMENT, DRAG, WAKE = F(1.6), F(0.85), F(0.5)
SOFTENING = F(0.01)  # squared neighbourhood radii, added to squared distances so that separation stays finite
LEADER_RANGE = F(3.2)  # metres
MAX_SPEED = F(2.5)  # m/s along each axis


class Bubbles:
    """The simulation, in the form that `Replay` steps. A result does not depend on the number of threads."""

    rate = TICK_RATE

    def __init__(self, count: int, leaders: np.ndarray, threads: int | None = None) -> None:
        """`leaders` (ticks, jellyfish, 8) are position, velocity, bell radius and opacity. The last tick holds."""
        self.leaders = leaders
        volume = np.prod(GRID_MAX - GRID_MIN)
        self.radius = float(np.cbrt(MEAN_FLOCKMATES * volume / (max(count, 100) * 4 / 3 * np.pi)))  # of a neighbourhood
        self._grid_shape = np.ceil((GRID_MAX - GRID_MIN) / self.radius).astype(np.int32) + 2
        self._threads = threads or max(min(os.cpu_count() or 1, count // MIN_BOIDS_PER_THREAD), 1)
        random = np.random.default_rng(0)
        self.sizes = (0.6 + 0.45 * random.pareto(3.2, count).clip(0, 5)).astype(F)
        self._buoyancies = np.sqrt(self.sizes)
        self._spawn_positions = _spawn_positions(count, random)

    def initial(self, seed: int) -> np.ndarray:
        """A state (7, boids) in which plumes already reach from the vents to the top."""
        random, state = np.random.default_rng(seed), np.zeros((7, len(self.sizes)), F)
        heights = random.uniform(GRID_MIN[1], GRID_MAX[1], len(self.sizes))
        state[:3] = self._spawn_positions + random.normal(0, 0.04, self._spawn_positions.shape) * heights
        state[Y], state[VY], state[LEADER] = heights, 0.4, -1
        return state

    def step(self, state: np.ndarray, tick: int) -> np.ndarray:
        """The state one tick later. A bubble that has reached the top is back at its vent."""
        leaders = self.leaders[min(tick, len(self.leaders) - 1)]
        after = _steer(state, self.flockmate_sums(state), self._buoyancies, leaders, self.radius, 1 / TICK_RATE)
        burst = np.flatnonzero(after[Y] > GRID_MAX[1])
        after[:3, burst] = self._spawn_positions[:, burst]
        return after

    def flockmate_sums(self, state: np.ndarray) -> np.ndarray:
        """Sums (boids, 10) over each boid's flockmates: their count, offsets, velocities, and weighted offsets.

        The weight is the inverse of the squared distance in neighbourhood radii, plus `SOFTENING`.
        """
        count = state.shape[1]
        grid, sums = _sort_into_grid(state, GRID_MIN, self._grid_shape, self.radius), np.empty((count, 10), F)

        def sum_part(part: int) -> None:
            first, end = (count * edge // self._threads for edge in (part, part + 1))
            _sum_flockmates(grid, self._grid_shape, self.radius, sums, first, end)

        futures = [_thread_pool().submit(sum_part, part) for part in range(1, self._threads)]
        sum_part(0)
        for future in futures:
            future.result()
        return sums


@cache
def _thread_pool() -> ThreadPoolExecutor:
    """Threads that sleep when idle. Numba's own would spin, and slow a software renderer."""
    return ThreadPoolExecutor(os.cpu_count())


def _spawn_positions(count: int, random: np.random.Generator) -> np.ndarray:
    """Where each bubble starts, (3, count), scattered round its vent. More bubbles make wider vents."""
    index = np.arange(VENTS)
    xs, zs = 0.8 * GRID_MIN[0] * np.cos(np.pi * (index + 0.5) / VENTS), 3 * np.sin(2.4 * index) - 0.8
    vents, spread = np.array([xs, 0 * index, zs]), 0.16 * (count / 2000) ** 0.5 * np.array([[1], [0], [1]])
    return (vents[:, np.arange(count) % VENTS] + random.normal(size=(3, count)) * spread).astype(F)


@kernel
def _sort_into_grid(state: np.ndarray, low: np.ndarray, shape: np.ndarray, radius: float) -> tuple[np.ndarray, ...]:
    """A counting sort by cell. Returns the boids' order, each one's cell, the sorted states, and each cell's start.

    Cells are `radius` wide, and a boid outside the grid counts as in the nearest. The outermost cells stay empty.
    """
    count, scale = state.shape[1], F(1 / radius)
    cells = np.zeros(count, np.int32)
    for axis in range(3):
        origin, last = low[axis], F(shape[axis] - 2)
        for boid in range(count):
            coordinate = np.int32(min(max((state[axis, boid] - origin) * scale + F(1), F(1)), last))
            cells[boid] = cells[boid] * shape[axis] + coordinate
    starts = np.zeros(shape[0] * shape[1] * shape[2] + 2, np.int32)
    for boid in range(count):
        starts[cells[boid] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    order, ordered = np.empty(count, np.int32), np.empty((count, 6), F)
    for boid in range(count):
        slot = starts[cells[boid] + 1]
        starts[cells[boid] + 1] += 1
        order[slot] = boid
        for row in range(6):
            ordered[slot, row] = state[row, boid]
    return order, cells, ordered, starts


@kernel
def _sum_flockmates(
    grid: tuple[np.ndarray, ...], shape: np.ndarray, radius: float, sums: np.ndarray, first: int, end: int
) -> None:
    """Fills in `Bubbles.flockmate_sums` for the boids from `first` to `end` of the grid's order."""
    order, cells, ordered, starts = grid
    radius_squared = F(radius * radius)
    flockmates = np.empty(len(order) + 1, np.uint32)
    for slot in range(first, end):
        x, y, z, found = ordered[slot, X], ordered[slot, Y], ordered[slot, Z], np.uint32(0)
        for across in (-1, 0, 1):
            for up in (-1, 0, 1):
                middle = cells[order[slot]] + (across * shape[1] + up) * shape[2]  # of three cells that lie end to end
                for other in range(np.uint32(starts[middle - 1]), np.uint32(starts[middle + 2])):
                    dx, dy, dz = ordered[other, X] - x, ordered[other, Y] - y, ordered[other, Z] - z
                    flockmates[found] = other  # kept only if it is near, with no branch to mispredict
                    found += np.uint32(dx * dx + dy * dy + dz * dz < radius_squared)
        ox = oy = oz = wx = wy = wz = F(0)
        vx, vy, vz = -ordered[slot, VX], -ordered[slot, VY], -ordered[slot, VZ]  # it has found itself too
        for other in flockmates[:found]:
            dx, dy, dz = ordered[other, X] - x, ordered[other, Y] - y, ordered[other, Z] - z
            weight = F(1) / ((dx * dx + dy * dy + dz * dz) / radius_squared + SOFTENING)
            ox, oy, oz = ox + dx, oy + dy, oz + dz
            vx, vy, vz = vx + ordered[other, VX], vy + ordered[other, VY], vz + ordered[other, VZ]
            wx, wy, wz = wx + dx * weight, wy + dy * weight, wz + dz * weight
        for column, value in enumerate((F(found) - F(1), ox, oy, oz, vx, vy, vz, wx, wy, wz)):
            sums[order[slot], column] = value


@kernel
def _find_leaders(state: np.ndarray, leaders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each boid's nearest visible jellyfish within `LEADER_RANGE`, or -1, and the squared distance to it."""
    chosen, nearest = np.full(state.shape[1], -1, np.int32), np.full(state.shape[1], LEADER_RANGE * LEADER_RANGE, F)
    for leader in range(len(leaders)):
        if leaders[leader, OPACITY] > 0:
            x, y, z = leaders[leader, X], leaders[leader, Y], leaders[leader, Z]
            for boid in range(len(chosen)):
                dx, dy, dz = x - state[X, boid], y - state[Y, boid], z - state[Z, boid]
                squared = dx * dx + dy * dy + dz * dz
                chosen[boid] = np.int32(leader) if squared < nearest[boid] else chosen[boid]
                nearest[boid] = min(squared, nearest[boid])
    return chosen, nearest


@kernel
def _steer(
    state: np.ndarray, sums: np.ndarray, buoyancies: np.ndarray, leaders: np.ndarray, radius: float, time_step: float
) -> np.ndarray:
    """Adds up each boid's steering forces, and returns the state after one semi-implicit Euler step."""
    after, dt, scale, force = np.empty_like(state), F(time_step), F(1 / radius), np.empty(3, F)
    chosen, nearest = _find_leaders(state, leaders)
    for boid in range(len(chosen)):
        per_flockmate, leader = F(1) / max(sums[boid, 0], F(1)), chosen[boid]
        for axis in range(3):
            velocity = state[VX + axis, boid]
            force[axis] = (
                (COHESION * sums[boid, 1 + axis] * per_flockmate - SEPARATION * sums[boid, 7 + axis]) * scale
                + ALIGNMENT * (sums[boid, 4 + axis] - velocity * sums[boid, 0]) * per_flockmate
                - DRAG * velocity
            )
        force[Y] += BUOYANCY * buoyancies[boid]
        if leader >= 0:
            distance = np.sqrt(nearest[boid]) + F(1e-3)
            influence = leaders[leader, OPACITY] * (F(1) - distance / LEADER_RANGE)
            penetration = max(F(1) - distance / (F(1.5) * leaders[leader, BELL_RADIUS]), F(0))
            inward = (SEEK * influence - AVOIDANCE * penetration) / distance
            around = ORBIT * influence / distance * F(1 - leader % 2 * 2)  # each way in turn, from leader to leader
            for axis in range(3):
                force[axis] += inward * (leaders[leader, axis] - state[axis, boid])
                force[axis] += WAKE * influence * leaders[leader, VX + axis]
            force[X] += around * (leaders[leader, Z] - state[Z, boid])
            force[Z] -= around * (leaders[leader, X] - state[X, boid])
        for axis in range(3):
            after[VX + axis, boid] = min(max(state[VX + axis, boid] + force[axis] * dt, -MAX_SPEED), MAX_SPEED)
            after[axis, boid] = state[axis, boid] + after[VX + axis, boid] * dt
        after[LEADER, boid] = leader
    return after
