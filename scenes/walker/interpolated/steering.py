"""Follows a stick or a path by a short search that is made again at every step."""

from dataclasses import dataclass

import numpy as np

from scenes.walker.course import BODY_RADIUS
from scenes.walker.interpolated.moves import Moves
from scenes.walker.orders import Stick
from scenes.walker.steps import Stance
from scenes.walker.wishes import BRAKING, Wish
from viewer.math.ground import wrap_angle

DEPTH, BEAM = 4, 6  # moves, and the best so many at each that are followed further
HORIZON = 2.6  # seconds
AIM = 0.7  # seconds along the route to the point that it should be heading for
# Costs a second: of an error of 1 m/s, of facing square to the way, and of being a metre off the route.
SPEED, FACING, STRAYING = 1.0, 4.0, 12.0
EFFORT, SLOWNESS = 0.01, 0.4  # for a unit of the graph's cost, and for each second past 0.8 that one move takes
BUMP = 300.0  # for each metre that it comes within `ROOM` of an obstacle
ROOM = BODY_RADIUS + 0.15


@dataclass(frozen=True, eq=False)
class Level:
    """All the moves that were tried at one depth."""

    moves: np.ndarray
    parents: np.ndarray  # places in the level before
    starts: np.ndarray  # spots
    ends: np.ndarray
    scores: np.ndarray
    kept: np.ndarray  # places, best first


def look_ahead(moves: Moves, stance: Stance, wish: Wish) -> list[Level]:
    guide, levels = _Guide(wish), []
    states, spots, headings = np.array([stance.hub]), np.array([stance.spot], complex), np.array([stance.heading])
    times, spent, kept = np.zeros(1), np.zeros(1), np.zeros(1, int)
    speeds = moves.speeds[moves.targets == stance.hub][:1]
    rates = guide.rates(spots, headings, speeds)
    for _ in range(DEPTH):
        leaving = [moves.leaving(state) for state in states[kept].tolist()]
        tried, parents = np.concatenate(leaving), kept.repeat([*map(len, leaving)])
        starts, durations, states = spots[parents], moves.durations[tried], moves.targets[tried]
        tracks = starts[:, None] + moves.tracks[tried, 1::2] * np.exp(1j * headings[parents, None])
        spots, headings = tracks[:, 1], headings[parents] + moves.turns[tried]
        before, rates = rates[parents], guide.rates(spots, headings, moves.speeds[tried])
        counted = np.clip(HORIZON - times[parents], 0, durations)
        own = EFFORT * moves.costs[tried] + SLOWNESS * np.maximum(durations - 0.8, 0) + guide.bumps(tracks)
        spent = spent[parents] + counted * (before + rates) / 2 + own * counted / durations
        times = times[parents] + durations
        # Some time always remains, or a state that is wrong at the horizon would cost nothing.
        scores = spent + rates * np.maximum(HORIZON - times, 0.3)
        kept = _best_of_each(states, scores)
        levels.append(Level(tried, parents, starts, spots, scores, kept))
    return levels


def best_line(levels: list[Level]) -> list[int]:
    place, line = int(levels[-1].kept[0]), []
    for level in reversed(levels):
        line.append(int(level.moves[place]))
        place = int(level.parents[place])
    return line[::-1]


def stopping_move(moves: Moves, to_stand: np.ndarray, stance: Stance, wish: Wish) -> int:
    """`to_stand` (states,) is the least cost of stopping from each."""
    tried = moves.leaving(stance.hub)
    bumps = _Guide(wish).bumps(stance.placed(moves.tracks[tried]))
    return int(tried[(moves.costs[tried] + to_stand[moves.targets[tried]] + bumps).argmin()])


def _best_of_each(states: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The best few, but no more than two in one state, so that the beam holds different paces."""
    kept: list[int] = []
    for place in scores.argsort(kind="stable").tolist():
        if [states[other] for other in kept].count(states[place]) < 2:
            kept.append(place)
        if len(kept) == BEAM:
            break
    return np.array(kept)


class _Guide:
    """The stretch of the route that is ahead, and what is wanted beside each point of it."""

    def __init__(self, wish: Wish) -> None:
        pace, route = max(wish.speed, 1.0), wish.route
        alongs = np.clip(wish.along + np.linspace(-0.3, 1 + pace * HORIZON, 24), 0, route.length)
        self._spots, self._aims = route.at(alongs), route.at(alongs + AIM * pace)
        self._ways = np.exp(1j * np.angle(route.at(alongs + 0.1) - route.at(alongs - 0.1)))
        self._speeds = np.minimum(wish.speed, np.sqrt(2 * BRAKING * (route.length - alongs) + 0.1))
        self._straying = STRAYING
        if isinstance(wish.order, Stick):  # which asks for a direction and not for a line
            self._straying, self._aims = 0.0, np.zeros(0)
            is_cut_short = min(float(wish.course.clearance(route.spots[-1])), wish.left) < 1
            self._speeds = self._speeds if is_cut_short else np.full(len(alongs), wish.speed)
            self._ways = np.exp(1j * np.angle(route.at(alongs + AIM * pace) - route.at(alongs - 0.1)))
        self._course = wish.course

    def rates(self, spots: np.ndarray, headings: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """Cost a second."""
        gaps = spots[:, None] - self._spots
        nearest = (gaps.real**2 + gaps.imag**2).argmin(axis=1)
        ways = self._ways[nearest]
        aside = ((spots - self._spots[nearest]) / ways).imag
        wanted = np.angle(self._aims[nearest] - spots if len(self._aims) else ways)
        errors = np.abs(wrap_angle(wanted - headings))
        missed = speeds**2 + self._speeds[nearest] ** 2 - 2 * speeds * self._speeds[nearest] * np.cos(errors)
        return (
            SPEED * missed + FACING * (errors / (np.pi / 2)) ** 2 + self._straying * np.minimum(aside**2, np.abs(aside))
        )

    def bumps(self, tracks: np.ndarray) -> np.ndarray:
        return BUMP * np.maximum(ROOM - self._course.clearance(tracks), 0).max(axis=1)
