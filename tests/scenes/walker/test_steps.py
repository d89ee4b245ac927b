"""Which libraries can be steered with."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.walker.steps import steering_edges
from viewer.errors import UserError
from viewer.motion.graph.builder import load_motion_graph


@pytest.mark.parametrize(
    ("is_dropped", "missing"),
    [
        (lambda graph: graph.kinds == "stop", "lacks stops"),
        (lambda graph: np.isin(graph.kinds, ["idle", "start"]), "lacks standing still, starts"),
        (lambda graph: (graph.kinds == "walk") & (graph.displacements[:, 2] > 0.05), "lacks steps that turn left"),
    ],
)
def test_a_library_that_lacks_motions_is_told_which(is_dropped, missing):
    graph = load_motion_graph()
    with pytest.raises(UserError, match=missing):
        steering_edges(replace(graph, kinds=np.where(is_dropped(graph), "sit", graph.kinds)))


def test_a_library_whose_walks_never_lead_back_to_standing_is_told_so():
    graph = load_motion_graph()
    with pytest.raises(UserError, match="lead from its starts to its stops"):
        steering_edges(replace(graph, targets=np.where(graph.kinds == "stop", graph.sources, graph.targets)))
