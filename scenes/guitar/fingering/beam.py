"""A beam search for the cheapest way of the hand through a piece's onsets."""

import numpy as np

from scenes.guitar.fingering.costs import BROKEN_PIN, next_hands, player_of
from scenes.guitar.fingering.grips import grips_for
from scenes.guitar.fingering.guitarist import Guitarist
from scenes.guitar.fingering.moves import HAND, PLACES
from scenes.guitar.fingering.weights import WEIGHTS

BEAM = 112  # different hands that are followed on from each onset
_BYTES = np.dtype((np.void, HAND.itemsize))


def cheapest_hands(
    onsets: np.ndarray, guitarist: Guitarist, weights: np.ndarray, broken_pin: float = BROKEN_PIN
) -> tuple[np.ndarray, float]:
    """(onsets,) of `HAND`, as it is after each, and the cost of them all."""
    player, record = player_of(guitarist, broken_pin), weights.view(WEIGHTS)[0]
    hands, costs = np.zeros(1, _BYTES), np.zeros(1)
    beams: list[np.ndarray] = []
    parents: list[np.ndarray] = []
    for onset, shape in zip(onsets, onsets["shape"].tolist(), strict=True):
        grips = grips_for(tuple(shape), guitarist)
        trials = np.empty((len(hands), len(grips), PLACES), _BYTES)
        steps = next_hands(hands.view(HAND), grips, onset, record, player, trials.view(HAND))
        totals = (costs[:, None, None] + steps).ravel()
        kept = _cheapest_of_each(trials.ravel(), totals)
        parents.append(kept // steps[0].size)
        if guitarist.read_ahead is not None:
            agreed = _agree_with_best(parents, guitarist.read_ahead)
            kept, parents[-1] = kept[agreed], parents[-1][agreed]
        hands, costs = trials.ravel()[kept], totals[kept]
        beams.append(hands)

    path, best = np.empty(len(onsets), _BYTES), 0
    for index in reversed(range(len(onsets))):
        path[index], best = beams[index][best], parents[index][best]
    return path.view(HAND), float(costs[0])


def _cheapest_of_each(hands: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The indices of the `BEAM` cheapest hands that differ, the best first."""
    possible = np.flatnonzero(costs < np.inf)
    order = possible[np.argsort(costs[possible])]
    firsts: dict[bytes, int] = {}
    for start in range(0, len(order), BEAM):  # most of them are never looked at
        part = order[start : start + BEAM]
        for index, hand in zip(part.tolist(), hands[part].tolist(), strict=True):
            firsts.setdefault(hand, index)
        if len(firsts) >= BEAM:
            break
    return np.array(list(firsts.values())[:BEAM])


def _agree_with_best(parents: list[np.ndarray], read_ahead: int) -> np.ndarray:
    """Which of the newest hands did as the best of them did, `read_ahead` onsets ago. That choice is now final."""
    ancestors = np.arange(len(parents[-1]))
    for back in range(1, min(read_ahead, len(parents)) + 1):
        ancestors = parents[-back][ancestors]
        if back % 16 == 0 and not np.ptp(ancestors):  # they agree from here back
            break
    return ancestors == ancestors[0]
