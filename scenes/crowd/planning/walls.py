"""How far any point is from the nearest wall, exactly and at once."""

from typing import NamedTuple

import numpy as np
import shapely

from viewer.storage.kernels import inner_kernel, kernel

SIGHT = 0.8  # metres; a wall that is further than this is said to be this far
MOST_CELLS = 1_000_000


class Walls(NamedTuple):
    """A grid, each of whose cells lists the walls within sight of it."""

    corner: np.ndarray  # x and y of the grid, and the side of a cell
    firsts: np.ndarray  # (columns, rows, 2) where each cell's walls start and end
    segments: np.ndarray  # (count, 4) the x and y of a start, and the way from there to the end


def walls_of(floor: shapely.Geometry) -> Walls:
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_parts(floor.boundary)]
    ends = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
    low, high = ends.min(axis=(0, 1)) - SIGHT, ends.max(axis=(0, 1)) + SIGHT
    cell = max(1.0, np.sqrt(np.prod(high - low) / MOST_CELLS))
    shape = np.ceil((high - low) / cell).astype(int)

    pieces = shapely.get_coordinates(shapely.segmentize(shapely.linestrings(ends), cell / 2), return_index=True)
    reach = int(np.ceil(SIGHT / cell + 0.25))
    around = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    near = (((pieces[0] - low) // cell).astype(int)[:, None] + around).clip(0, shape - 1)
    cells, owners = np.divmod(np.unique((near @ (shape[1], 1)) * len(ends) + pieces[1][:, None]), len(ends))
    centres = low + (np.column_stack(np.divmod(cells, shape[1])) + 0.5) * cell
    is_near = shapely.dwithin(shapely.points(centres), shapely.linestrings(ends)[owners], SIGHT + 0.71 * cell)
    bounds = np.searchsorted(cells[is_near], np.arange(shape.prod() + 1))
    segments = np.column_stack([ends[:, 0], ends[:, 1] - ends[:, 0]])[owners[is_near]]
    return Walls(np.append(low, cell), np.column_stack([bounds[:-1], bounds[1:]]).reshape(*shape, 2), segments)


@inner_kernel
def clearance(walls: Walls, x: float, y: float) -> float:
    column = min(max(int((x - walls.corner[0]) / walls.corner[2]), 0), walls.firsts.shape[0] - 1)
    row = min(max(int((y - walls.corner[1]) / walls.corner[2]), 0), walls.firsts.shape[1] - 1)
    nearest, segments = SIGHT**2, walls.segments
    for wall in range(walls.firsts[column, row, 0], walls.firsts[column, row, 1]):
        dx, dy, ux, uy = x - segments[wall, 0], y - segments[wall, 1], segments[wall, 2], segments[wall, 3]
        share = min(max((dx * ux + dy * uy) / (ux * ux + uy * uy + 1e-12), 0.0), 1.0)
        nearest = min(nearest, (dx - share * ux) ** 2 + (dy - share * uy) ** 2)
    return np.sqrt(nearest)


@kernel
def narrowest(walls: Walls, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The least clearance along each line from `starts` (count, 2) to `ends`, to a centimetre or so."""
    least = np.empty(len(starts))
    for line in range(len(starts)):
        dx, dy = ends[line, 0] - starts[line, 0], ends[line, 1] - starts[line, 1]
        steps, least[line] = int(np.sqrt(dx * dx + dy * dy) / 0.12) + 1, SIGHT
        for step in range(steps + 1):
            x, y = starts[line, 0] + dx * step / steps, starts[line, 1] + dy * step / steps
            least[line] = min(least[line], clearance(walls, x, y))
            if least[line] < 0.1:
                break
    return least
