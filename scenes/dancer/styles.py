"""Chooses the styles for a song: one for most of it, a second for contrast, and whatever suits each break.

A style suits a section by what its cheapest counts would cost there. So the choice follows the tempo, the sound and
any learned model, and a style with little to offer loses to one that can fill the song.
"""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.phrases import Phrase

REPERTOIRE = 160  # counts, with their mirror images, by which a style is judged; or else its best quarter
MISSING_COST = 3.0  # above the dearest that a style has, for each of those that it lacks
RANDOM_COST = 0.12  # the standard deviation of the cost that the seed gives each style
MAX_CONTRAST_COST = 0.8  # above the main style's, beyond which no second style is wanted
SAMPLED_PHRASES = 3  # of each part of the song


def choose_styles(
    database: MotionDatabase, phrases: Sequence[Phrase], costs: Callable[[int], np.ndarray], random: np.random.Generator
) -> list[str]:
    """The style for each phrase. `costs` gives those (counts, marks) of the phrase with an index."""
    styles = sorted({take.style for take, wanted in zip(database.takes, database.in_style, strict=True) if wanted})
    if len(styles) == 1:
        return styles * len(phrases)
    labels, noise = [phrase.section.label for phrase in phrases], random.normal(0, RANDOM_COST, len(styles))
    by_label = {}
    for label in set(labels):
        indices = [index for index, each in enumerate(labels) if each == label]
        sampled = indices[:: -(-len(indices) // SAMPLED_PHRASES)]
        by_label[label] = np.mean([_style_costs(database, styles, costs(index)) for index in sampled], axis=0) + noise
    overall = np.average([by_label[label] for label in labels], 0, [1 + (label == "chorus") for label in labels])
    main, second = overall.argsort()[:2]
    contrast = second if overall[second] < overall[main] + MAX_CONTRAST_COST else main

    chosen, verses = list[str](), 0
    for label, run in groupby(labels):
        verses += label == "verse"
        style = by_label[label].argmin() if label == "break" else main
        if (label == "verse" and verses % 2 == 0) or (label == "break" and style == main):
            style = contrast
        chosen += [styles[style]] * len(list(run))
    return chosen


def _style_costs(database: MotionDatabase, styles: Sequence[str], costs: np.ndarray) -> np.ndarray:
    """The mean cost (styles,) of each style's best marks, each on the count of an eight that suits it."""
    marks, results = database.marks, []
    mark_costs = costs[:8].min(axis=0)
    for style in styles:
        is_ordinary = database.per_mark([take.style == style and not take.role for take in database.takes])
        own = np.sort(mark_costs[is_ordinary & (marks["room"] > 0) & ~marks["is_hold"]])
        best = own[: max(REPERTOIRE, len(own) // 4)]
        missing_cost = best[-1] + MISSING_COST if len(best) else np.inf
        results.append(np.pad(best, (0, max(REPERTOIRE - len(best), 0)), constant_values=missing_cost).mean())
    return np.array(results)
