"""From a phrase of music to the motion that it calls for."""

from collections.abc import Callable

import numpy as np

from scenes.dancer.counts import Phrase

Interpreter = Callable[[Phrase], np.ndarray]
"""Gives (counts, FEATURES) targets, in standard deviations from what is usual in the library."""

CALMEST, WILDEST = -1.3, 1.2


def by_rule(phrase: Phrase) -> np.ndarray:
    """Loud, busy music is danced big. The bass goes to the legs, the rest to the arms, and drums add bounce."""
    energy = (phrase.energies + phrase.energies.mean()) / 2
    size = CALMEST + (WILDEST - CALMEST) * energy**1.3 * (0.6 + 0.4 * phrase.drive)
    lean = phrase.bass - 0.5
    arms, legs = size - lean, size + lean
    return np.column_stack([size, *[arms] * 4, *[legs] * 4, size + 1.2 * (phrase.drive - 0.6)])
