"""Makes a ballet for a song: a formation for each section, swum at a pace that follows the music."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
import scipy

from scenes.jellyfish.formations import CALM, LIVELY, Formation
from scenes.jellyfish.hearing import Hearing
from scenes.jellyfish.water import HALF, MIDDLE, RATE, ticks_in
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns
from viewer.progress import Progress

STEP = 0.1  # seconds
LEAD_IN = 80  # steps before the song, in which they find their places
CALM_SPEED, LIVELY_SPEED = 0.3, 1.25  # metres a second at most
EAGERNESS, AGILITY = 0.9, 1.5  # shares a second: of the way to its place, and of the change to that velocity
BODY_WIDTH, BODY_LENGTH = 1.4, 3.0  # radii that are kept clear around each bell, and below it for the arms
COURTESY = 0.7  # metres more, within which two start to give way
WANDER = 0.3  # metres
SIZES = (0.86, 0.7, 0.56, 0.62, 0.58, 0.52, 0.48)  # radii in a school of this many


@dataclass(frozen=True, eq=False)
class Ballet:
    radii: np.ndarray  # (jellyfish,)
    paths: np.ndarray  # (ticks, jellyfish, 3)
    figures: list[str]  # of each passage


def compose(hearing: Hearing, count: int, seed: int, progress: Progress) -> Ballet:
    random = np.random.default_rng(seed)
    radii = np.resize(SIZES, count) * min((len(SIZES) / count) ** 0.45, 1.25) * random.uniform(0.95, 1.05, count)
    times = np.arange(-LEAD_IN, hearing.duration / STEP + 10) * STEP
    liveliness = gaussian_smooth(hearing.energy_at(times), 1 / STEP) ** 1.5
    figures = _figures(hearing, random)
    places = _places(hearing, figures, times, np.cumsum(0.3 + 0.85 * liveliness) * STEP, count)
    rates, starts = random.uniform(0.25, 0.7, (count, 3)), random.uniform(0, 7, (count, 3))
    places += WANDER * np.sin(times[:, None, None] * rates + starts)
    paths = _swum(
        np.clip(places, -HALF, HALF), np.interp(liveliness, (0, 1), (CALM_SPEED, LIVELY_SPEED)), radii, progress
    )
    fine = interpolate_columns(np.arange(ticks_in(hearing.duration)) / RATE, times, paths.reshape(len(times), -1))
    return Ballet(
        radii, MIDDLE + gaussian_smooth(fine, 0.2 * RATE).reshape(-1, count, 3), [each.__name__ for each in figures]
    )


def _figures(hearing: Hearing, random: np.random.Generator) -> list[Formation]:
    """A lively section that returns has its figure again, unless it follows itself. Others take the least recent."""
    queues = [[pool[index] for index in random.permutation(len(pool))] for pool in (CALM, LIVELY)]
    usual = fmean(passage.energy for passage in hearing.passages)
    figures: list[Formation] = []
    known: dict[int, Formation] = {}
    for passage in hearing.passages:
        is_lively, figure = passage.energy > max(usual, 0.4), known.get(passage.kind)
        if figure is None or figure is figures[-1] or not is_lively:
            queue = queues[is_lively]
            figure = next(each for each in queue if each not in figures[-1:])
            queue.append(queue.pop(queue.index(figure)))
        known.setdefault(passage.kind, figure)
        figures.append(figure)
    return figures


def _places(hearing: Hearing, figures: list[Formation], times: np.ndarray, clock: np.ndarray, count: int) -> np.ndarray:
    """(times, count, 3). At each change, they take the new places that are nearest; the first keeps its part."""
    changes = np.searchsorted(times, [passage.start - 1 for passage in hearing.passages[1:]])
    parts: list[np.ndarray] = []
    for figure, own in zip(figures, np.split(clock, changes), strict=True):
        places = figure(own[:, None], np.arange(count) / count)
        if parts and len(places):
            costs = scipy.spatial.distance.cdist(parts[-1][-1], places[0], "sqeuclidean")
            costs[0, 0] -= 1000 * (figure.__name__ == "solo")
            places = places[:, scipy.optimize.linear_sum_assignment(costs)[1]]
        parts += [places] if len(places) else []
    return np.concatenate(parts)


def _swum(places: np.ndarray, speeds: np.ndarray, radii: np.ndarray, progress: Progress) -> np.ndarray:
    """Each makes for its place, and gives way to the others, sideways and a little around them."""
    here, velocity, paths = places[0].copy(), np.zeros_like(places[0]), np.empty_like(places)
    widths, lengths = BODY_WIDTH * (radii[:, None] + radii), BODY_LENGTH * radii
    np.fill_diagonal(widths, -np.inf)
    for step, (place, speed) in enumerate(zip(places, speeds, strict=True)):
        if step % 500 == 0:
            progress("Choreographing", step / len(places))
        apart = here[:, None] - here  # then between the upright lines that hang from each bell
        apart[..., 1] -= np.clip(apart[..., 1], -lengths, lengths[:, None])
        distances = np.sqrt((apart * apart).sum(axis=-1)) + 1e-9
        away, overlaps = apart / distances[..., None], widths - distances
        yielding = (away * np.clip(1 + overlaps / COURTESY, 0, 1.5)[..., None] ** 2).sum(axis=1)
        wanted = EAGERNESS * (place - here)
        wanted *= speed / np.hypot(quat.length(wanted), speed)[:, None]
        wanted += 1.3 * speed * (yielding + 0.4 * yielding[:, ::-1] * (1, 0, -1))
        velocity += (wanted - velocity) * AGILITY * STEP
        paths[step] = here = here + velocity * STEP + 0.25 * (away * np.maximum(overlaps, 0)[..., None]).sum(axis=1)
    return paths
