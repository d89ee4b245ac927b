"""A crowd that spells words, each complete on a downbeat."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from scenes.crowd.lettering import spots_of
from scenes.crowd.scenario import MAX_SECONDS, Goal, Person, Scenario
from scenes.crowd.sites import Site, peopled, read_site
from scenes.crowd.spots import scattered
from viewer.music.beats import Beats

FEWEST = 100  # people
FORMATIONS = 6  # in one song, unless there are more words
PACE, SLACK = 1.15, 6.0  # metres a second between words, and seconds to turn, start, stop and give way
HOLD = 2.5  # seconds at least
WINDOW = (-2.6, -0.02)  # about the downbeat
RANK_GAP = 1.4  # between those who have no place in a word, and line up under it
SITE_ROOM = (20.5, 4.4)  # half the width and height of the word that the unstretched site holds
SITE_FRONT = 8.8  # how far in front of its middle people can stand
TO_THE_CAMERA = -math.pi / 2


def formation(words: Sequence[str], beats: Beats, seconds: float, random: np.random.Generator) -> tuple[Scenario, Site]:
    letters = [spots_of(word) for word in words]
    count, reach = max(FEWEST, *map(len, letters)), np.abs(np.concatenate(letters)).max(axis=0)
    reach = np.maximum(reach, SITE_ROOM)
    figures = [np.concatenate([spots, _ranks(count - len(spots), reach)]).round(2) for spots in letters]
    stretch = np.maximum(reach / SITE_ROOM, (0, -np.min(figures, axis=(0, 1))[1] / SITE_FRONT))
    empty, site = read_site("formation", tuple(stretch.tolist()))

    starts = np.array(scattered(shapely.box(*-reach - (0, 3), *reach + 1), count, random))
    seconds = min(seconds, MAX_SECONDS - 100)
    downbeats, places, free = _downbeats(beats), starts, 0.0
    times: list[float] = []
    stops, walks = [], []
    turns = max(FORMATIONS, len(words)) if len(words) > 1 else 1
    for figure in itertools.islice(itertools.cycle(figures), turns):
        reached = figure[linear_sum_assignment(cdist(places, figure, "sqeuclidean"))[1]]
        walk = float(np.linalg.norm(reached - places, axis=1).max()) / PACE + SLACK
        soonest = max(free + walk, seconds * len(times) / turns)
        time = float(downbeats[np.searchsorted(downbeats, soonest)])
        if len(times) >= len(words) and time > seconds:
            break
        times.append(time)
        stops.append(reached)
        walks.append(walk)
        places, free = reached, time + HOLD
    stays = [round(after - walk - time, 2) for time, after, walk in zip(times, times[1:], walks[1:], strict=False)]
    windows = [(round(time + WINDOW[0], 3), round(time + WINDOW[1], 3)) for time in times]
    people = []
    for (x, y), own in zip(starts.tolist(), np.stack(stops, axis=1).tolist(), strict=True):
        legs = zip(own, windows, [*stays, 0.0], strict=True)
        people.append(Person((x, y), tuple(Goal(tuple(at), TO_THE_CAMERA, when, stay=stay) for at, when, stay in legs)))
    return peopled(empty, people), site


def _ranks(count: int, reach: np.ndarray) -> np.ndarray:
    rows = np.array_split(np.arange(count), max(1, math.ceil(count * RANK_GAP / (2 * reach[0]))))
    return np.array(
        [
            ((place - (len(row) - 1) / 2) * RANK_GAP, -reach[1] - 2.9 - RANK_GAP * index)
            for index, row in enumerate(rows)
            for place in range(len(row))
        ]
    ).reshape(-1, 2)


def _downbeats(beats: Beats) -> np.ndarray:
    """The song's, and more at its pace after its end."""
    known = beats.times[beats.positions == 1]
    known = known if len(known) else np.zeros(1)
    bar = max(beats.period * beats.per_bar, 0.5) if len(beats) > 1 else 2.0
    return np.concatenate([known, known[-1] + np.arange(bar, 2 * MAX_SECONDS, bar)])
