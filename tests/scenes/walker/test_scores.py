"""The scores, against the same measures taken another way."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.walker.scores import measure_scores
from tests.support.walker.simulations import GreedyMethod, simulate
from viewer.motion.graph.builder import load_motion_graph


def test_the_figures_measure_what_they_name():
    simulation = simulate(GreedyMethod(load_motion_graph()), "0 stick 0 1.25", "4 stick 1.25 0")
    times = np.arange(4, 8, 0.01)
    turned = times[np.abs(simulation.root_trajectory(times)[1] - np.pi / 2) < np.radians(20)][0]
    scores = measure_scores(simulation.decisions(0, 8))
    assert scores.response == pytest.approx(turned - 4, abs=0.05)
    assert np.isnan(scores.path_error)

    simulation = simulate(GreedyMethod(load_motion_graph()), "0 path 0 0 0 3 3 3 3 9")
    track = simulation.root_trajectory(np.arange(0, 9, 0.02))[0]
    line = np.interp(np.linspace(0, 3, 3000), range(4), [0, 3, 3 + 3j, 9 + 3j])
    scores = measure_scores(simulation.decisions(0, 9))
    assert scores.path_error == pytest.approx(np.abs(track[:, None] - line).min(axis=1).mean(), abs=0.02)
    assert scores.slide < 0.02


def test_a_step_that_is_dragged_along_the_floor_counts_as_sliding():
    graph = load_motion_graph()
    dragged = replace(graph, root_motion=graph.root_motion * (1.5, 1, 1))
    assert measure_scores(simulate(GreedyMethod(dragged), "0 stick 0 2").decisions(2, 8)).slide > 0.5
