"""The course that is walked on, with its boundary and obstacles, and routes that lead round them.

Every point here is a ground position, z + ix.
"""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np
import scipy
from numpy.typing import ArrayLike

BODY_RADIUS, BALL_RADIUS = 0.25, 0.4  # metres
ROUTE_CLEARANCE = 0.55  # metres that a route keeps from an obstacle
ROUTE_SPACING = 0.1  # metres between a route's points
_SEARCH_BEHIND, _SEARCH_AHEAD = 0.5, 3.0  # metres of route in which the walker is looked for

_GARDEN_OBSTACLES = (  # the centre and radius of each
    (-3.6 + 0.2j, 0.75),
    (3.9 - 0.3j, 0.75),
    (0.2 + 4.3j, 0.95),
    (-0.3 - 4.4j, 0.95),
    (-6.6 + 5.0j, 0.45),
    (6.2 + 5.6j, 0.45),
    (6.9 - 4.6j, 0.45),
    (-6.0 - 5.8j, 0.45),
)
_GARDEN_BALL_TRACKS = ((-1.9 + 2.0j, -5.4 + 7.9j), (2.3 - 1.9j, 4.6 - 8.2j), (6.0 + 0.2j, 9.8 + 1.6j))
_LOOP_OUT = (0, 2 + 0.6j, 4.2 + 2.2j, 6.3 + 0.6j, 6 - 2.2j, 3 - 3.6j, 1.2 - 6.3j, -1.8 - 6.3j, -3.6 - 3.4j, -6.2 - 1.2j)
_LOOP_BACK = (-6 + 2j, -3.2 + 4.2j, -1.4 + 6.4j, 1.6 + 6.3j, 2.4 + 3.6j, 0.2 + 2.2j, -1.7 + 1.5j, -1.6 + 0.1j, 0)


@dataclass(frozen=True, eq=False)
class Route:
    """A polyline to walk along, parametrised by arc length in metres."""

    points: np.ndarray  # (count,) at least two, about `ROUTE_SPACING` apart
    lead_in: float = 0.0  # the metres at its start that only lead to the path that was drawn
    is_loop: bool = False  # whether the part after the lead-in repeats

    @cached_property
    def arc_lengths(self) -> np.ndarray:
        return cumulative_lengths(self.points)

    @property
    def length(self) -> float:
        return np.inf if self.is_loop else float(self.arc_lengths[-1])

    def at(self, arc_length: ArrayLike) -> np.ndarray:
        """The points at these arc lengths. Past its end, a route that is no loop gives its last point."""
        arc_length = np.asarray(arc_length, float)
        if self.is_loop:
            lap = self.arc_lengths[-1] - self.lead_in
            arc_length = np.minimum(arc_length, self.lead_in + (arc_length - self.lead_in) % lap)
        return np.interp(arc_length, self.arc_lengths, self.points)

    def project(self, points: ArrayLike, near: float) -> np.ndarray:
        """The arc lengths nearest to `points`. Only those around `near` are tried, so a crossing is no short cut."""
        tried = np.clip(near + np.arange(-_SEARCH_BEHIND, _SEARCH_AHEAD, ROUTE_SPACING / 4), 0, self.length)
        return tried[np.abs(np.asarray(points)[..., None] - self.at(tried)).argmin(axis=-1)]


@dataclass(frozen=True, eq=False)
class Course:
    """A disc of ground about the origin, with round obstacles that are fixed, and balls that roll to and fro."""

    radius: float = np.inf
    centres: np.ndarray = field(default_factory=lambda: np.zeros(0, complex))  # of the fixed obstacles
    radii: np.ndarray = field(default_factory=lambda: np.zeros(0))
    ball_tracks: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), complex))  # the two ends of each
    ball_speed: float = 0.9  # metres a second, at the middle of a track

    def balls(self, times: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The balls' ground positions and velocities at `times` (...), each (..., balls)."""
        middles, amplitudes = self.ball_tracks.mean(axis=1), np.diff(self.ball_tracks)[:, 0] / 2
        rates = self.ball_speed / np.abs(amplitudes)
        phases = np.asarray(times)[..., None] * rates + 2.4 * np.arange(len(rates))
        return middles + amplitudes * np.sin(phases), amplitudes * rates * np.cos(phases)

    def without_balls(self) -> "Course":
        return replace(self, ball_tracks=self.ball_tracks[:0])

    def clearance(self, points: ArrayLike) -> np.ndarray:
        """The metres to the nearest fixed obstacle or the boundary; negative inside an obstacle or off the course."""
        points = np.asarray(points)
        gaps = (np.abs(points[..., None] - self.centres) - self.radii).min(axis=-1, initial=np.inf)
        return np.minimum(gaps, self.radius - np.abs(points))

    def route(self, start: complex, waypoints: ArrayLike) -> Route:
        """A route from `start` through `waypoints`, with detours round the fixed obstacles."""
        waypoints = np.atleast_1d(np.asarray(waypoints, complex))
        lead_in = self._add_detours(resample_line([start, waypoints[0]]), sigma=6)
        lead_in[0] = start
        if len(waypoints) == 1:
            return Route(resample_line(lead_in))
        path = self._add_detours(resample_line(waypoints), sigma=1.5)
        is_loop = bool(waypoints[0] == waypoints[-1] and np.ptp(waypoints) != 0)
        return Route(np.append(lead_in[:-1], path), Route(np.append(lead_in[:-1], path[0])).length, is_loop)

    def _add_detours(self, points: np.ndarray, sigma: float) -> np.ndarray:
        """Bends a polyline round the obstacles, and rounds its new corners over `sigma` points."""
        if self.clearance(points).min() >= ROUTE_CLEARANCE:
            return points
        for centre, radius in zip(self.centres, self.radii + ROUTE_CLEARANCE, strict=True):
            if (inside := np.abs(points - centre) < radius).any():
                # An even arc from where the line enters to where it leaves keeps to the side that it was on.
                angles, indices = np.unwrap(np.angle(points - centre)), np.arange(len(points))
                fixed = ~inside | (indices == 0) | (indices == indices[-1])
                arc = centre + radius * np.exp(1j * np.interp(indices, indices[fixed], angles[fixed]))
                points = np.where(inside, arc, points)
        points = resample_line(self._push_clear(points))
        for _ in range(3):
            points[1:-1] = self._push_clear(scipy.ndimage.gaussian_filter1d(points, sigma, mode="nearest"))[1:-1]
        return resample_line(points)

    def _push_clear(self, points: np.ndarray) -> np.ndarray:
        """Moves points radially until they are `ROUTE_CLEARANCE` from each obstacle and from the boundary."""
        offsets = points[:, None] - self.centres + 1e-9
        points = points + (offsets * np.maximum((self.radii + ROUTE_CLEARANCE) / np.abs(offsets) - 1, 0)).sum(axis=1)
        return points * np.minimum((self.radius - ROUTE_CLEARANCE) / (np.abs(points) + 1e-9), 1)


OPEN_GROUND = Course()


@cache
def garden() -> Course:
    """The course that a walker has when it is not racing."""
    centres, radii = zip(*_GARDEN_OBSTACLES, strict=True)
    return Course(11.0, np.array(centres), np.array(radii), np.array(_GARDEN_BALL_TRACKS))


@cache
def garden_loop() -> tuple[complex, ...]:
    """A closed path that leaves the origin along +Z and winds round the garden's big obstacles."""
    knots = np.array([*_LOOP_OUT, *_LOOP_BACK])
    curve = scipy.interpolate.CubicSpline(np.arange(len(knots)), knots, bc_type="periodic")
    return (*curve(np.arange(0, len(knots) - 1, 1 / 8)).tolist(), 0j)


def cumulative_lengths(points: np.ndarray) -> np.ndarray:
    """The arc length at each point of a polyline."""
    return np.append(0, np.abs(np.diff(points)).cumsum())


def resample_line(points: ArrayLike, spacing: float = ROUTE_SPACING) -> np.ndarray:
    """Evenly spaced points along a polyline, at most `spacing` apart, with the same two ends."""
    lengths = cumulative_lengths(points := np.asarray(points, complex))
    return np.interp(np.linspace(0, lengths[-1], int(lengths[-1] / spacing) + 2), lengths, points)
