from itertools import permutations

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from viewer.performance.formations import (
    FORMATIONS,
    WINDOW,
    assign_places,
    audience_distance,
    detour_waves,
    find_detours,
    formation_places,
    suitable_formations,
)


def closest(places):
    return pdist(np.column_stack([places.real, places.imag])).min()


@pytest.mark.parametrize("formation", FORMATIONS)
def test_everybody_has_room_and_the_lead_is_at_the_origin(formation):
    for count in range(2, 26):
        places = formation_places(formation, count)
        assert (len(places), places[0]) == (count, 0)
        assert closest(places) > 0.999


@pytest.mark.parametrize("formation", [name for name in FORMATIONS if name != "ring"])
def test_nobody_is_hidden_from_the_middle_of_the_audience(formation):
    for count in range(2, 26):
        places, distance = formation_places(formation, count), audience_distance(count)
        across = places.imag - places[: 2 - count % 2].imag.mean()
        assert np.diff(np.sort(across * distance / (distance - places.real))).min() > 0.85 * WINDOW, count


def test_any_group_has_formations_to_change_between():
    assert min(len(suitable_formations(count)) for count in range(2, 26)) >= 2
    assert "line" in suitable_formations(5)
    assert "line" not in suitable_formations(12)


@pytest.mark.parametrize("seed", range(5))
def test_places_are_assigned_at_the_least_cost(seed):
    current, places = np.random.default_rng(seed).normal(size=(2, 6, 2)) @ (1, 1j)
    least = min(np.sum(np.abs(current[1:] - order) ** 2) for order in permutations(places[1:]))
    assigned = assign_places(current, places)
    assert assigned[0] == places[0]
    assert np.sum(np.abs(current - assigned)[1:] ** 2) == pytest.approx(least)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 8, 13, 25])
def test_detours_keep_everybody_apart_between_any_two_formations(count):
    fractions = np.linspace(0, 1, 41)
    for first, second in permutations([*suitable_formations(count), "ring"], 2):
        start = formation_places(first, count)
        end = assign_places(start, formation_places(second, count))
        paths = np.linspace(start, end, len(fractions)) + detour_waves(fractions) @ find_detours(start, end, 1.0)
        assert min(map(closest, paths)) > 0.93, (first, second)
        assert not paths[:, 0].any()
