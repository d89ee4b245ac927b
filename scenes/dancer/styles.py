"""Chooses the styles for a song: one for most of it, a second for contrast, and whatever suits each break.

A style suits a part of the song by what its cheapest counts would cost there. So the choice follows the tempo, the
sound and any learned model, and a style with little to offer loses to one that can fill the song.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from scenes.dancer.database import MotionDatabase
from viewer.music.form import SectionLabel

# The marks by which a style is judged, or else its best quarter. Mocap has each count under several tempo hypotheses.
KEYFRAMED_REPERTOIRE, MOCAP_REPERTOIRE = 160, 640
MISSING_COST = 3.0  # above the dearest that a style has, for each of those that it lacks
RANDOM_COST = 0.2  # the standard deviation of the cost that the seed gives each style
MAX_CONTRAST_COST = 1.0  # above the main style's, beyond which no second style is wanted


def choose_styles(
    database: MotionDatabase, labels: Sequence[SectionLabel], sample: np.ndarray,
    costs: Mapping[SectionLabel, np.ndarray], random: np.random.Generator,
) -> list[str]:  # fmt: skip
    """The style for each phrase, from its section's label.

    `sample` has the indices of evenly spaced marks, and `costs` what a count of each would cost under each label.
    """
    styles = sorted({take.style for take, wanted in zip(database.takes, database.in_style, strict=True) if wanted})
    if len(styles) == 1:
        return styles * len(labels)
    sample_styles = np.array([take.style for take in database.takes])[database.marks["take"][sample]]
    repertoire = KEYFRAMED_REPERTOIRE if database.takes[0].is_keyframed else MOCAP_REPERTOIRE
    size, noise = repertoire * len(sample) // len(database.marks) + 1, random.normal(0, RANDOM_COST, len(styles))
    by_label = {
        label: noise + [_repertoire_cost(own[sample_styles == style], size) for style in styles]
        for label, own in costs.items()
    }
    overall = np.average([by_label[label] for label in labels], 0, [1 + (label == "chorus") for label in labels])
    main, second = overall.argsort()[:2]
    contrast = second if overall[second] < overall[main] + MAX_CONTRAST_COST else main

    chosen, verses = list[str](), 0
    for label, run in groupby(labels):
        verses += label == "verse"
        style = contrast if label == "verse" and verses % 2 == 0 else main
        if label == "break":
            style = (by_label[label] + MAX_CONTRAST_COST * (np.arange(len(styles)) == main)).argmin()
        chosen += [styles[style]] * len(list(run))
    return chosen


def _repertoire_cost(costs: np.ndarray, size: int) -> float:
    """The mean of the lowest of a style's `costs`, of which it should have `size` or more."""
    if not len(best := np.sort(costs)[: max(size, len(costs) // 4)]):
        return np.inf
    return float(np.pad(best, (0, max(size - len(best), 0)), constant_values=best[-1] + MISSING_COST).mean())
