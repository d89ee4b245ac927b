"""Where everyone is at each tick. People who are planned are moving obstacles for those who are not."""

import numpy as np

from scenes.crowd.planning.room import FROM_PEOPLE
from viewer.storage.kernels import inner_kernel, kernel

RATE = 10  # ticks a second
FOREVER = 10**9  # a tick
FASTEST = 4.2  # metres a second
_LOOK_EVERY = 8  # ticks
AWAY = 1e6  # the x and y of someone whose whereabouts nobody knows yet


class Traffic:
    def __init__(self, people: int) -> None:
        self.tracks = np.full((1, people, 2), AWAY, np.float32)  # by tick. The last holds for ever.
        self.firm = np.zeros(people, int)  # the tick from which a track is only a guess, and may be walked through

    def write(self, person: int, tick: int, track: np.ndarray) -> None:
        """`track` (ticks, 2) starts at `tick`, and its last place holds."""
        if (lacking := tick + len(track) - len(self.tracks)) > 0:
            self.tracks = np.pad(self.tracks, [(0, lacking + 60 * RATE), (0, 0), (0, 0)], "edge")
        self.tracks[tick : tick + len(track), person] = track
        self.tracks[tick + len(track) :, person] = track[-1]

    def meetings(
        self, person: int, tick: int, track: np.ndarray, until: int = 0, room: float = FROM_PEOPLE
    ) -> np.ndarray:
        """(people, 2) the first and last tick at which each comes too near `track`, or -1. Its end holds `until`."""
        last = max(tick + len(track), min(until, len(self.tracks) + 1))
        return _meetings(self.tracks, self.firm, person, tick, last, track.astype(float), room)


def tick_at(time: float) -> int:
    """The first at or after `time`."""
    return int(min(np.ceil(time * RATE - 1e-6), FOREVER))


@kernel
def _meetings(
    tracks: np.ndarray, firm: np.ndarray, person: int, first: int, last: int, track: np.ndarray, room: float
) -> np.ndarray:
    """Between ticks too, where both go straight."""
    met, near, count = np.full((len(firm), 2), -1), np.empty(len(firm), np.int64), 0
    for tick in range(first, last):
        now, soon = tracks[min(tick, len(tracks) - 1)], tracks[min(tick + 1, len(tracks) - 1)]
        here, there = track[min(tick - first, len(track) - 1)], track[min(tick + 1 - first, len(track) - 1)]
        if (tick - first) % _LOOK_EVERY == 0:
            count = people_near(now, here[0], here[1], room + 2 * FASTEST * _LOOK_EVERY / RATE, near)
        for other in near[:count]:
            x, y = now[other, 0] - here[0], now[other, 1] - here[1]
            if x * x + y * y < 2 and tick < firm[other] and other != person:
                dx, dy = soon[other, 0] - there[0] - x, soon[other, 1] - there[1] - y
                share = min(max(-(x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0.0), 1.0) * (tick + 1 < firm[other])
                if (x + share * dx) ** 2 + (y + share * dy) ** 2 < room**2:
                    met[other, 0], met[other, 1] = tick if met[other, 0] < 0 else met[other, 0], tick
    return met


@inner_kernel
def people_near(places: np.ndarray, x: float, y: float, reach: float, near: np.ndarray) -> int:
    """Lists them in `near`, and counts them."""
    count = 0
    for other in range(len(places)):
        near[count] = other
        count += (places[other, 0] - x) ** 2 + (places[other, 1] - y) ** 2 < reach**2
    return count
