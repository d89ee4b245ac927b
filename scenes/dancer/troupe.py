"""Where the dancers of a troupe stand. They dance in unison, so they never meet."""

from typing import Literal

import numpy as np

from viewer.math.ground import from_ground

Formation = Literal["wedge", "line", "rows", "ring"]
MAX_DANCERS = 25
SPACING = 1.75  # metres, which outstretched arms do not bridge
LOOSENESS = 0.03  # seconds by which a dancer may be ahead of the lead, or behind


def places(count: int, formation: Formation) -> np.ndarray:
    """(count, 3) from the lead, who is the first."""
    number = np.arange(count)
    if formation == "ring":
        radius = max(SPACING * (count - 1) / (2 * np.pi), 1.3 * SPACING)
        return from_ground(-radius * np.exp(2j * np.pi * (number - 0.5) / max(count - 1 + count % 2, 1)) * (number > 0))
    columns = int(np.ceil(np.sqrt(2 * count)))
    lengths = {"wedge": number + 1, "line": [count], "rows": np.full(count, columns) + number % 2}[formation]
    spots: list[complex] = []
    for row, length in enumerate(lengths):
        across = np.arange(length) - (length - 1) / 2
        if row == len(lengths) - 1 or len(spots) + length > count:  # a row that is not full is filled evenly
            outermost_first = formation == "wedge"
            across = across[np.argsort(np.abs(across) * (-1 if outermost_first else 1), kind="stable")]
        elif row == 0:
            across = across[np.argsort(np.abs(across), kind="stable")]
        spots += list(-0.85 * row + 1j * across * (1.35 if formation == "wedge" else 1))
    return from_ground(SPACING * (np.array(spots[:count]) - spots[0]))


def delays(count: int) -> np.ndarray:
    """(count,) seconds. People are never quite together."""
    return LOOSENESS * np.sin(2.4 * np.arange(count))
