"""Composes a ballet for a song: a formation for each section, swum at a speed that follows the music's energy.

Each jellyfish steers for its slot in the formation by Reynolds's (1999) arrival and separation behaviours.
"""

from collections.abc import Callable
from statistics import fmean

import numpy as np
import scipy

from scenes.jellyfish.swimming import BOX_CENTRE, BOX_HALF_SIZE, TICK_RATE, MusicCues, Pulses, Swimmer, swim, tick_count
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, interpolate_columns
from viewer.progress import Progress

TAU = 2 * np.pi
TIME_STEP = 0.1  # seconds
LEAD_IN_STEPS = 80  # before the song, in which the jellyfish reach their first slots
CALM_SPEED, LIVELY_SPEED = 0.3, 1.25  # the maximum speed in m/s, at an energy of 0 and of 1
ARRIVAL_GAIN = 0.9  # desired velocity for each metre from the slot, in 1/s
STEERING_GAIN = 1.5  # acceleration for each m/s of error in velocity, in 1/s
BODY_WIDTH, BODY_LENGTH = 1.4, 3.0  # bell radii that are kept clear round each bell, and below it for the arms
SEPARATION_RANGE = 0.7  # metres beyond that, within which two start to steer apart
WANDER = 0.3  # metres by which a slot sways along each axis
BELL_RADII = (0.86, 0.7, 0.56, 0.62, 0.58, 0.52, 0.48)  # metres, in a school of seven; a larger one has smaller bells

Formation = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Gives slots (times, jellyfish, 3), in metres from the box's centre. The timeline shows the function's name.

It takes a `clock` (times, 1), which runs faster in lively music, and each jellyfish's `rank`: its index over the count.
"""


def compose_ballet(cues: MusicCues, count: int, seed: int, progress: Progress) -> tuple[list[Swimmer], list[str]]:
    """Returns `count` jellyfish that dance for the whole song, and the name of each section's formation."""
    random = np.random.default_rng(seed)
    scale = min((len(BELL_RADII) / count) ** 0.45, 1.25)
    radii = np.resize(BELL_RADII, count) * scale * random.uniform(0.95, 1.05, count)
    times = np.arange(-LEAD_IN_STEPS, cues.duration / TIME_STEP + 10) * TIME_STEP
    energies = gaussian_smooth(cues.energy_at(times), 1 / TIME_STEP) ** 1.5
    formations = _choose_formations(cues, random)
    slots = _assign_slots(cues, formations, times, np.cumsum(0.3 + 0.85 * energies) * TIME_STEP, count)
    frequencies, phases = random.uniform(0.25, 0.7, (count, 3)), random.uniform(0, 7, (count, 3))
    slots += WANDER * np.sin(times[:, None, None] * frequencies + phases)
    max_speeds = np.interp(energies, (0, 1), (CALM_SPEED, LIVELY_SPEED))
    paths = _steer_to_slots(np.clip(slots, -BOX_HALF_SIZE, BOX_HALF_SIZE), max_speeds, radii, progress)
    paths = interpolate_columns(np.arange(tick_count(cues.duration)) / TICK_RATE, times, paths.reshape(len(times), -1))
    paths = BOX_CENTRE + gaussian_smooth(paths, 0.2 * TICK_RATE).reshape(-1, count, 3)
    swimmers = [
        swim(f"jellyfish {index + 1}", radius, Pulses.from_cues(cues, index, radius), paths[:, index], surges=True)
        for index, radius in enumerate(radii.tolist())
    ]
    return swimmers, [formation.__name__ for formation in formations]


def _choose_formations(cues: MusicCues, random: np.random.Generator) -> list[Formation]:
    """A formation for each section: the calm or lively one least recently used, and never the same twice running.

    A lively section that returns has the formation that it first had.
    """
    queues = [[pool[index] for index in random.permutation(len(pool))] for pool in (CALM, LIVELY)]
    mean_energy = fmean(section.energy for section in cues.sections)
    formations: list[Formation] = []
    first_by_kind: dict[int, Formation] = {}
    for section in cues.sections:
        is_lively, formation = section.energy > max(mean_energy, 0.4), first_by_kind.get(section.kind)
        if formation is None or formation is formations[-1] or not is_lively:
            queue = queues[is_lively]
            formation = next(candidate for candidate in queue if candidate not in formations[-1:])
            queue.append(queue.pop(queue.index(formation)))
        first_by_kind.setdefault(section.kind, formation)
        formations.append(formation)
    return formations


def _assign_slots(
    cues: MusicCues, formations: list[Formation], times: np.ndarray, clock: np.ndarray, count: int
) -> np.ndarray:
    """Each jellyfish's slot (times, count, 3). A change of formation minimises the sum of squared distances to swim.

    The first jellyfish is always the soloist.
    """
    changes = np.searchsorted(times, [section.start - 1 for section in cues.sections[1:]])
    parts: list[np.ndarray] = []
    for formation, section_clock in zip(formations, np.split(clock, changes), strict=True):
        slots = formation(section_clock[:, None], np.arange(count) / count)
        if parts and len(slots):
            costs = scipy.spatial.distance.cdist(parts[-1][-1], slots[0], "sqeuclidean")
            costs[0, 0] -= 1000 * (formation is solo)
            slots = slots[:, scipy.optimize.linear_sum_assignment(costs)[1]]
        parts += [slots] if len(slots) else []
    return np.concatenate(parts)


def _steer_to_slots(slots: np.ndarray, max_speeds: np.ndarray, radii: np.ndarray, progress: Progress) -> np.ndarray:
    """Paths (times, jellyfish, 3) that follow the slots and keep the bodies apart, each an upright capsule."""
    positions, velocities, paths = slots[0].copy(), np.zeros_like(slots[0]), np.empty_like(slots)
    min_distances, lengths = BODY_WIDTH * (radii[:, None] + radii), BODY_LENGTH * radii
    np.fill_diagonal(min_distances, -np.inf)
    for step, (targets, max_speed) in enumerate(zip(slots, max_speeds, strict=True)):
        if step % 500 == 0:
            progress("Choreographing", step / len(slots))
        offsets = positions[:, None] - positions
        offsets[..., 1] -= np.clip(offsets[..., 1], -lengths, lengths[:, None])  # now between the capsules' axes
        distances = np.sqrt((offsets * offsets).sum(axis=-1)) + 1e-9
        away, overlaps = offsets / distances[..., None], min_distances - distances
        separation = (away * np.clip(1 + overlaps / SEPARATION_RANGE, 0, 1.5)[..., None] ** 2).sum(axis=1)
        desired = ARRIVAL_GAIN * (targets - positions)
        desired *= max_speed / np.hypot(quat.length(desired), max_speed)[:, None]
        desired += 1.3 * max_speed * (separation + 0.4 * separation[:, ::-1] * (1, 0, -1))  # apart, and a little round
        velocities += (desired - velocities) * STEERING_GAIN * TIME_STEP
        push_out = 0.25 * (away * np.maximum(overlaps, 0)[..., None]).sum(axis=1)
        paths[step] = positions = positions + velocities * TIME_STEP + push_out
    return paths


def drift(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A loose row, in which each rises and sinks on its own."""
    phase = 2.4 * np.arange(len(rank))
    return _stack(4.9 * _spread(rank), 1.9 * np.sin(phase + 0.3 * clock), 2.5 * np.cos(1.9 * phase + 0.2 * clock))


def carousel(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A tilted ring that revolves."""
    angle = TAU * rank + 0.22 * clock
    return _stack(4.3 * np.cos(angle), 0.2 - 1.3 * np.sin(angle) + 0.9 * np.cos(angle), 2.7 * np.sin(angle))


def wave(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A staggered row with a travelling wave."""
    return _stack(5.3 * _spread(rank), 0.2 + 1.7 * np.sin(TAU * rank - 0.5 * clock), 0.9 * _alternate(rank))


def spiral(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A revolving helix that narrows upwards."""
    angle, radius = 1.6 * TAU * rank - 0.27 * clock, 4.2 - 2.3 * rank
    return _stack(radius * np.cos(angle), 2.5 * _spread(rank), 0.7 * radius * np.sin(angle))


def solo(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The first jellyfish in front, and the rest in an arch behind it."""
    across = _spread(rank[1:] - rank[1:2]) if len(rank) > 1 else rank[1:]
    across = across - across.mean() if len(across) else across
    arch = _stack(6.2 * across, 1.9 - 4.2 * across**2 + 0.5 * np.sin(0.5 * clock + 9 * across), -2.5 + 0 * across)
    return np.hstack([_stack(1.7 * np.sin(0.25 * clock), 0.6 + 0.8 * np.sin(0.5 * clock), 2.7 + 0 * clock), arch])


def wheel(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """A revolving ring that leans back from the viewer."""
    angle = TAU * rank - 0.24 * clock
    return _stack(4.2 * np.cos(angle), 2.1 * np.sin(angle), -2.2 * np.sin(angle))


def crossing(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Two rows that sweep past each other."""
    row = _alternate(rank)
    sweep = row * np.sin(0.36 * clock)
    return _stack(3.6 * _spread(rank) + 1.9 * sweep, 0.2 + 1.4 * row * np.cos(0.36 * clock), 1.9 * row)


def fountain(clock: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Two loops that go up through the middle, and down at the sides."""
    angle = TAU * rank + 0.33 * clock
    return _stack(_alternate(rank) * (2.8 - 1.9 * np.cos(angle)), 2.1 * np.sin(angle), 2.2 * np.cos(angle + 0.8))


CALM: tuple[Formation, ...] = (drift, solo, wave, carousel)
LIVELY: tuple[Formation, ...] = (wheel, crossing, spiral, fountain)


def _stack(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _spread(rank: np.ndarray) -> np.ndarray:
    """Evenly spaced values from near -1 to near 1."""
    return 2 * rank + 1 / len(rank) - 1


def _alternate(rank: np.ndarray) -> np.ndarray:
    """1 and -1 in turn."""
    return 1 - 2 * (np.arange(len(rank)) % 2)
