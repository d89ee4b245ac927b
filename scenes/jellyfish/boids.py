"""The compiled loops of the bubbles: a grid of neighbours, and one step of flocking."""

import numpy as np

from viewer.storage.kernels import kernel

F = np.float32
X, Y, Z, VX, VY, VZ, LEADER = range(7)
"""The rows of a state, which has a column for each bubble. A leader is a jellyfish's index, or -1."""
BELL, PRESENCE = 6, 7  # the columns of a leader, after its position and velocity

# Metres a second, a second:
SEPARATION = F(0.06)  # from one neighbour at the edge of the radius; it grows as they near
COHESION = F(0.9)  # towards neighbours at the edge of the radius
BUOYANCY = F(0.55)  # of a bubble whose lift is 1
PULL, SWIRL, BRUSH = F(0.75), F(0.6), F(5.0)  # towards the leader, around it, and off its bell
# Shares a second:
ALIGNMENT, DRAG, WAKE = F(1.6), F(0.85), F(0.5)
CORE = F(0.01)  # squared radii, within which separation grows no more
REACH = F(3.2)  # metres beyond which a jellyfish leads nobody
FASTEST = F(2.5)  # metres a second


@kernel
def sort_into_grid(state: np.ndarray, low: np.ndarray, shape: np.ndarray, radius: float) -> tuple[np.ndarray, ...]:
    """The bubbles' order by cell, each one's cell and its state in that order, and where each cell's run starts.

    Cells are `radius` wide, and a bubble outside the grid counts as in the nearest. The outermost cells stay empty.
    """
    count, scale = state.shape[1], F(1 / radius)
    cells = np.zeros(count, np.int32)
    for axis in range(3):
        first, last = low[axis], F(shape[axis] - 2)
        for index in range(count):
            step = np.int32(min(max((state[axis, index] - first) * scale + F(1), F(1)), last))
            cells[index] = cells[index] * shape[axis] + step
    starts = np.zeros(shape[0] * shape[1] * shape[2] + 2, np.int32)
    for index in range(count):
        starts[cells[index] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    order, ordered = np.empty(count, np.int32), np.empty((count, 6), F)
    for index in range(count):
        place = starts[cells[index] + 1]
        starts[cells[index] + 1] += 1
        order[place] = index
        for row in range(6):
            ordered[place, row] = state[row, index]
    return order, cells, ordered, starts


@kernel
def gather_neighbours(
    grid: tuple[np.ndarray, ...], shape: np.ndarray, radius: float, sums: np.ndarray, first: int, end: int
) -> None:
    """Fills `sums` (bubbles, 10) for the places `first` to `end` of the grid's order.

    For each bubble: how many others are within `radius`, and the sums of their offsets, their velocities, and
    their offsets weighted by nearness. No bubble's sums depend on how the places are divided among threads.
    """
    order, cells, ordered, starts = grid
    limit = F(radius * radius)
    near = np.empty(len(order) + 1, np.uint32)
    for place in range(first, end):
        x, y, z, found = ordered[place, X], ordered[place, Y], ordered[place, Z], np.uint32(0)
        for across in (-1, 0, 1):
            for up in (-1, 0, 1):
                middle = cells[order[place]] + (across * shape[1] + up) * shape[2]
                for other in range(np.uint32(starts[middle - 1]), np.uint32(starts[middle + 2])):
                    dx, dy, dz = ordered[other, X] - x, ordered[other, Y] - y, ordered[other, Z] - z
                    near[found] = other  # kept only if it is near, with no branch to mispredict
                    found += np.uint32(dx * dx + dy * dy + dz * dz < limit)
        ox = oy = oz = px = py = pz = F(0)
        vx, vy, vz = -ordered[place, VX], -ordered[place, VY], -ordered[place, VZ]  # it finds itself too
        for other in near[:found]:
            dx, dy, dz = ordered[other, X] - x, ordered[other, Y] - y, ordered[other, Z] - z
            nearness = F(1) / ((dx * dx + dy * dy + dz * dz) / limit + CORE)
            ox, oy, oz = ox + dx, oy + dy, oz + dz
            vx, vy, vz = vx + ordered[other, VX], vy + ordered[other, VY], vz + ordered[other, VZ]
            px, py, pz = px + dx * nearness, py + dy * nearness, pz + dz * nearness
        for column, value in enumerate((F(found) - F(1), ox, oy, oz, vx, vy, vz, px, py, pz)):
            sums[order[place], column] = value


@kernel
def find_leaders(state: np.ndarray, leaders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bubble's nearest jellyfish within reach, or -1, and its squared distance."""
    chosen, nearest = np.full(state.shape[1], -1, np.int32), np.full(state.shape[1], REACH * REACH, F)
    for leader in range(len(leaders)):
        if leaders[leader, PRESENCE] > 0:
            x, y, z = leaders[leader, X], leaders[leader, Y], leaders[leader, Z]
            for index in range(len(chosen)):
                dx, dy, dz = x - state[X, index], y - state[Y, index], z - state[Z, index]
                squared = dx * dx + dy * dy + dz * dz
                chosen[index] = np.int32(leader) if squared < nearest[index] else chosen[index]
                nearest[index] = min(squared, nearest[index])
    return chosen, nearest


@kernel
def steer(
    state: np.ndarray, sums: np.ndarray, lifts: np.ndarray, leaders: np.ndarray, radius: float, seconds: float
) -> np.ndarray:
    """The state `seconds` on. `leaders` (jellyfish, 8) are position, velocity, the bell's radius, and presence."""
    after, dt, scale, force = np.empty_like(state), F(seconds), F(1 / radius), np.empty(3, F)
    chosen, nearest = find_leaders(state, leaders)
    for index in range(len(chosen)):
        share, leader = F(1) / max(sums[index, 0], F(1)), chosen[index]
        for axis in range(3):
            velocity = state[VX + axis, index]
            force[axis] = (
                (COHESION * sums[index, 1 + axis] * share - SEPARATION * sums[index, 7 + axis]) * scale
                + ALIGNMENT * (sums[index, 4 + axis] - velocity * sums[index, 0]) * share
                - DRAG * velocity
            )
        force[Y] += BUOYANCY * lifts[index]
        if leader >= 0:
            distance = np.sqrt(nearest[index]) + F(1e-3)
            hold = leaders[leader, PRESENCE] * (F(1) - distance / REACH)
            touch = max(F(1) - distance / (F(1.5) * leaders[leader, BELL]), F(0))
            inward, around = (PULL * hold - BRUSH * touch) / distance, SWIRL * hold / distance * F(1 - leader % 2 * 2)
            for axis in range(3):
                force[axis] += inward * (leaders[leader, axis] - state[axis, index])
                force[axis] += WAKE * hold * leaders[leader, VX + axis]
            force[X] += around * (leaders[leader, Z] - state[Z, index])
            force[Z] -= around * (leaders[leader, X] - state[X, index])
        for axis in range(3):
            after[VX + axis, index] = min(max(state[VX + axis, index] + force[axis] * dt, -FASTEST), FASTEST)
            after[axis, index] = state[axis, index] + after[VX + axis, index] * dt
        after[LEADER, index] = leader
    return after
