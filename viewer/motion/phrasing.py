"""A dancer's phrasing of a move's keys: no two are danced at quite the same size or pace, and a hold keeps growing.

Every key is still reached on its beat. Equal keys in a row are one hold, and vary together.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from viewer.math.filters import smoothstep
from viewer.motion.key_curves import with_holds
from viewer.motion.keyframes import Key, Step, Tracks

SIZE_SPREAD = 0.22  # the greatest fraction by which a key is danced larger or smaller, by chance
STRONG_SIDE = 0.2  # the fraction by which it is larger when the dancer faces right, and smaller to the left
MAX_CHANGES = {"shift": 4.0, "pelvis": 6.0, "chest": 10.0, "head": 16.0}  # centimetres or degrees
SCATTER = 0.6  # the greatest fraction of that by which a key strays, whatever its size
MAX_VARIED_KEY = 6.0  # times that. A larger key, as for kneeling, has to be exact.
MIN_PLIE = 8.0  # centimetres of a keyed bend of the knees that are always kept
HOLD_GROWTH, MAX_HOLD_GROWTH = 0.12, 7.0  # how far a held pose goes on: a fraction of its way there, and degrees
SKEW_SECONDS = (0.22, 0.6)  # between two keys, over which there comes to be time for an uneven pace
KICK_SIZES = (0.78, 1.08)  # the range of a lifted foot's height, against its key's


def hold_starts(keys: Sequence[Key]) -> np.ndarray:
    """For each key, the index of the first in its run of equal keys."""
    is_new = [True, *((a.target, a.values) != (b.target, b.values) for a, b in pairwise(keys))]
    return np.maximum.accumulate(np.arange(len(is_new)) * is_new)


def hold_growth(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """What a moving hold adds to the `values` (keys, count) after its start: a little more of their way there."""
    ways = values[starts] - values[np.maximum(starts - 1, 0)]
    is_held = np.arange(len(starts)) > starts
    return MAX_HOLD_GROWTH * np.tanh(HOLD_GROWTH * ways / MAX_HOLD_GROWTH) * is_held[:, None]


def vary_trunk(tracks: Tracks, random: np.random.Generator) -> Tracks:
    """`tracks`, with each key of the trunk larger or smaller, and its holds moving."""
    turn_beats, turns = np.array([(key.beat, *key.values) for key in tracks["turn"]]).T
    varied = dict(tracks)
    for control, limit in MAX_CHANGES.items():
        keys = with_holds(tracks[control])
        values, starts = np.array([key.values for key in keys], float), hold_starts(keys)
        leftward = np.tanh(3 * np.sin(np.radians(np.interp([key.beat for key in keys], turn_beats, turns))))
        sizes = random.uniform(-SIZE_SPREAD, SIZE_SPREAD, values.shape) - STRONG_SIDE * leftward[:, None]
        strays = limit * random.uniform(-SCATTER, SCATTER, values.shape) * starts.any()  # a still part stays still
        changes = (values * sizes + strays)[starts] + hold_growth(values, starts)
        if control == "shift":  # high hips only go lower, or the knees would lock
            changes[:, 1] = np.minimum(changes[:, 1], np.maximum(-values[:, 1] - MIN_PLIE, 0))
        values += limit * np.tanh(changes / limit) * (np.abs(values) < MAX_VARIED_KEY * limit)
        varied[control] = [replace(key, values=tuple(row)) for key, row in zip(keys, values.tolist(), strict=True)]
    return varied


def vary_kicks(steps: Sequence[Step], random: np.random.Generator) -> list[Step]:
    """`steps`, with each lifted foot a little higher or lower. Those on the floor are as keyed."""
    sizes = random.uniform(*KICK_SIZES, len(steps)).tolist()
    return [
        replace(step, place=(step.place[0], step.place[1] * size, step.place[2])) if step.place else step
        for step, size in zip(steps, sizes, strict=True)
    ]


def skew_timing(keys: Sequence[Key], beats: np.ndarray, tempo: float, skews: np.ndarray) -> np.ndarray:
    """The beats (frames,) at which to sample `keys`, so that the way to each is hurried early or late.

    `skews` (keys,) run from -1 for a late rush to 1 for a quick start. A key with an accent has a timing of its own.
    """
    if len(keys) < 2:
        return beats
    times = np.array([key.beat for key in keys])
    spans, (short, long) = np.diff(times), SKEW_SECONDS
    skews = skews[1:] * [not key.accent for key in keys[1:]] * smoothstep((spans * 60 / tempo - short) / (long - short))
    span = np.clip(np.searchsorted(times, beats) - 1, 0, len(spans) - 1)
    way = np.clip((beats - times[span]) / spans[span], 0, 1)
    return beats + (skews * spans)[span] * np.sin(np.pi * way) ** 2 / np.pi
