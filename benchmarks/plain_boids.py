"""Boids as they are usually written in numba, to compare with: one thread, doubles, and a linked list in each cell."""

import numba
import numpy as np


@numba.njit
def plain_step(positions: np.ndarray, velocities: np.ndarray, radius: float, seconds: float) -> np.ndarray:
    """From (count, 3) each, the new velocities by separation, alignment and cohesion."""
    low = np.array([positions[:, axis].min() for axis in range(3)])
    cells = ((positions - low) / radius).astype(np.int64) + 1
    heads = np.full((cells[:, 0].max() + 2, cells[:, 1].max() + 2, cells[:, 2].max() + 2), -1)
    nexts = np.empty(len(positions), np.int64)
    for index, (x, y, z) in enumerate(cells):
        nexts[index], heads[x, y, z] = heads[x, y, z], index

    result, force = velocities.copy(), np.zeros(3)
    for index, (x, y, z) in enumerate(cells):
        force[:], count = 0, 0
        for dx, dy, dz in np.ndindex(3, 3, 3):
            other = heads[x + dx - 1, y + dy - 1, z + dz - 1]
            while other >= 0:
                squared = 0.0
                for axis in range(3):
                    squared += (positions[other, axis] - positions[index, axis]) ** 2
                if other != index and squared < radius**2:
                    count += 1
                    for axis in range(3):
                        offset = positions[other, axis] - positions[index, axis]
                        force[axis] += offset * squared / radius**2 + velocities[other, axis] - velocities[index, axis]
                other = nexts[other]
        for axis in range(3):
            result[index, axis] += force[axis] / max(count, 1) * seconds
    return result
