"""Collision tests against walls and against other people. A person is a disc about their hips."""

from typing import NamedTuple

import numpy as np
import shapely

from scenes.crowd.floor import line_segments
from viewer.storage.kernels import inner_kernel, kernel

# Metres from the hips. The search keeps a margin over the minimum, because joining its motions shifts them a little.
MIN_WALL_CLEARANCE = 0.26
SEARCH_WALL_CLEARANCE = 0.3
STANDING_WALL_CLEARANCE = 0.33  # at a start or a goal, where an idle sways
MIN_SEPARATION = 0.5  # between two people
SEARCH_SEPARATION = 0.56
STANDING_SEPARATION = 0.6  # between two starts, or two last goals

MAX_CLEARANCE = 0.8  # metres; a wall that is further away is reported at this distance
MAX_GRID_CELLS = 1_000_000

TICK_RATE = 10  # samples of a track a second
FOREVER = 10**9  # a tick that is never reached
ABSENT = 1e6  # the x and y in a track while it is not known where the person is
MAX_SPEED = 4.2  # metres a second, which bounds who may come near
BROAD_PHASE_TICKS = 8  # between two searches for the people nearby


class WallGrid(NamedTuple):
    """A uniform grid over the floor. Each cell lists the wall segments within `MAX_CLEARANCE` of it."""

    origin: np.ndarray  # (2,) the grid's lowest corner
    cell_size: float  # metres
    spans: np.ndarray  # (columns, rows, 2) where each cell's segments start and end
    segments: np.ndarray  # (count, 4) the x and y of a start, and the offset from there to the end


def build_wall_grid(floor: shapely.Geometry) -> WallGrid:
    """Sorts the segments of the floor's boundary into a grid."""
    walls, _ = line_segments(shapely.get_parts(floor.boundary))
    lines = shapely.linestrings(walls)
    low, high = walls.min(axis=(0, 1)) - MAX_CLEARANCE, walls.max(axis=(0, 1)) + MAX_CLEARANCE
    cell_size = max(1.0, np.sqrt(np.prod(high - low) / MAX_GRID_CELLS))
    shape = np.ceil((high - low) / cell_size).astype(int)

    # Pair each wall with the cells round points along it, then keep the pairs that are truly near.
    samples, owners = shapely.get_coordinates(shapely.segmentize(lines, cell_size / 2), return_index=True)
    reach = int(np.ceil(MAX_CLEARANCE / cell_size + 0.25))
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    near = (((samples - low) // cell_size).astype(int)[:, None] + offsets).clip(0, shape - 1)
    cells, owners = np.divmod(np.unique((near @ (shape[1], 1)) * len(walls) + owners[:, None]), len(walls))
    centres = low + (np.column_stack(np.divmod(cells, shape[1])) + 0.5) * cell_size
    is_near = shapely.dwithin(shapely.points(centres), lines[owners], MAX_CLEARANCE + 0.71 * cell_size)
    bounds = np.searchsorted(cells[is_near], np.arange(shape.prod() + 1))
    segments = np.column_stack([walls[:, 0], walls[:, 1] - walls[:, 0]])[owners[is_near]]
    return WallGrid(low, float(cell_size), np.column_stack([bounds[:-1], bounds[1:]]).reshape(*shape, 2), segments)


@inner_kernel
def wall_clearance(walls: WallGrid, x: float, y: float) -> float:
    """The exact distance from a point to the nearest wall, up to `MAX_CLEARANCE`."""
    column = min(max(int((x - walls.origin[0]) / walls.cell_size), 0), walls.spans.shape[0] - 1)
    row = min(max(int((y - walls.origin[1]) / walls.cell_size), 0), walls.spans.shape[1] - 1)
    min_squared, segments = MAX_CLEARANCE**2, walls.segments
    for wall in range(walls.spans[column, row, 0], walls.spans[column, row, 1]):
        dx, dy, ux, uy = x - segments[wall, 0], y - segments[wall, 1], segments[wall, 2], segments[wall, 3]
        fraction = min(max((dx * ux + dy * uy) / (ux * ux + uy * uy + 1e-12), 0.0), 1.0)
        min_squared = min(min_squared, (dx - fraction * ux) ** 2 + (dy - fraction * uy) ** 2)
    return np.sqrt(min_squared)


@kernel
def segment_clearances(walls: WallGrid, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The least wall clearance along each line from `starts` (count, 2) to `ends`, to about a centimetre."""
    clearances = np.empty(len(starts))
    for line in range(len(starts)):
        dx, dy = ends[line, 0] - starts[line, 0], ends[line, 1] - starts[line, 1]
        steps, clearances[line] = int(np.sqrt(dx * dx + dy * dy) / 0.12) + 1, MAX_CLEARANCE
        for step in range(steps + 1):
            x, y = starts[line, 0] + dx * step / steps, starts[line, 1] + dy * step / steps
            clearances[line] = min(clearances[line], wall_clearance(walls, x, y))
            if clearances[line] < 0.1:  # blocked, so the exact value is of no use
                break
    return clearances


class ReservationTable:
    """Where everyone is at each tick, so that people who are planned are moving obstacles for the rest.

    A track is someone's points (ticks, 2). It is reserved up to some tick, and after that is an estimate, which others
    may walk through.
    """

    def __init__(self, count: int) -> None:
        self.tracks = np.full((1, count, 2), ABSENT, np.float32)  # (ticks, people, 2); the last tick holds for ever
        self.reserved_until = np.zeros(count, int)  # ticks

    def set_track(self, person: int, track: np.ndarray, reserved_until: int) -> None:
        """Replaces a person's whole track. They stay at its last point for ever."""
        if (missing := len(track) - len(self.tracks)) > 0:
            self.tracks = np.pad(self.tracks, [(0, missing + 60 * TICK_RATE), (0, 0), (0, 0)], "edge")
        self.tracks[: len(track), person] = track
        self.tracks[len(track) :, person] = track[-1]
        self.reserved_until[person] = reserved_until

    def find_collisions(
        self, person: int, tick: int, track: np.ndarray, until: int = 0, separation: float = MIN_SEPARATION
    ) -> np.ndarray:
        """The first and last tick (people, 2) at which each other person comes within `separation` of `track`, or -1.

        The track starts at `tick`, and its last point is held up to the tick `until`.
        """
        end = max(tick + len(track), min(until, len(self.tracks) + 1))
        return _find_collisions(self.tracks, self.reserved_until, person, tick, end, track.astype(float), separation)


class MovingObstacles(NamedTuple):
    """The arrays of a `ReservationTable`, in a form that kernels take."""

    tracks: np.ndarray
    reserved_until: np.ndarray
    overlap_cost: float  # of each second in someone's way, where their track is not reserved


def tick_at(time: float) -> int:
    """The first tick at or after `time`."""
    return int(min(np.ceil(time * TICK_RATE - 1e-6), FOREVER))


@kernel
def _find_collisions(
    tracks: np.ndarray, reserved: np.ndarray, person: int, first: int, end: int, track: np.ndarray, separation: float
) -> np.ndarray:
    """Continuous collision detection: the closest approach of people who move straight between ticks."""
    hits, nearby, count = np.full((len(reserved), 2), -1), np.empty(len(reserved), np.int64), 0
    for tick in range(first, end):
        others, next_others = tracks[min(tick, len(tracks) - 1)], tracks[min(tick + 1, len(tracks) - 1)]
        own, next_own = track[min(tick - first, len(track) - 1)], track[min(tick + 1 - first, len(track) - 1)]
        if (tick - first) % BROAD_PHASE_TICKS == 0:
            radius = separation + 2 * MAX_SPEED * BROAD_PHASE_TICKS / TICK_RATE
            count = list_nearby(others, own[0], own[1], radius, nearby)
        for other in nearby[:count]:
            x, y = others[other, 0] - own[0], others[other, 1] - own[1]
            if x * x + y * y < 2 and tick < reserved[other] and other != person:
                dx, dy = next_others[other, 0] - next_own[0] - x, next_others[other, 1] - next_own[1] - y
                fraction = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0)
                fraction *= tick + 1 < reserved[other]
                if (x + fraction * dx) ** 2 + (y + fraction * dy) ** 2 < separation**2:
                    hits[other, 0], hits[other, 1] = tick if hits[other, 0] < 0 else hits[other, 0], tick
    return hits


@inner_kernel
def list_nearby(points: np.ndarray, x: float, y: float, radius: float, out: np.ndarray) -> int:
    """Writes the indices of the `points` within `radius` of (x, y) to `out`, and returns their count."""
    count = 0
    for index in range(len(points)):
        out[count] = index
        count += (points[index, 0] - x) ** 2 + (points[index, 1] - y) ** 2 < radius**2
    return count
