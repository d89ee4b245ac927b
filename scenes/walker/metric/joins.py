"""The walker's steps, each made of two others by the cut that the metric likes best."""

from dataclasses import astuple, dataclass

import numpy as np

from scenes.walker.graph.moves import Moves
from scenes.walker.metric.cuts import Cuts, Survey
from scenes.walker.metric.fitting import Metric
from scenes.walker.metric.options import CANDIDATES
from scenes.walker.metric.splices import edges_at
from scenes.walker.steps import Blend, Step
from viewer.errors import UserError
from viewer.motion.graph.graph import MotionGraph
from viewer.storage.cache import cache_key, cached_arrays

AT_THE_LIMIT = 0.5  # what a cut that is only just good adds to an edge's own cost


@dataclass(frozen=True, eq=False)
class Offers:
    """All that depends on the library, and not on the ratings."""

    edges: np.ndarray  # that the walker may take
    cuts: Cuts
    replaced: np.ndarray  # for each of `cuts`, the edge whose work it does
    to_rate: Cuts

    @classmethod
    def of(cls, graph: MotionGraph, edges: np.ndarray) -> "Offers":
        def make() -> dict[str, np.ndarray]:
            survey = Survey.of(graph)
            cuts, replaced = survey.stand_ins(edges[graph.kinds[edges] == "walk"])
            arrays = (*astuple(cuts), replaced, *astuple(survey.to_rate(CANDIDATES)))
            return {str(place): array for place, array in enumerate(arrays)}

        arrays = [*cached_arrays(cache_key(__name__, "cuts", graph.digest, edges.tolist()), make).values()]
        if not len(arrays[3]):
            raise UserError("This library has no two walks to cut between. Add takes that walk at another speed.")
        return cls(edges, Cuts(*arrays[:3]), arrays[3], Cuts(*arrays[4:]))

    def chosen(self, metric: Metric) -> dict[int, int]:
        """The cheapest cut for each edge that has a good one."""
        costs = metric.costs(self.cuts.differences)
        order = np.argsort(costs, kind="stable")[: (costs < 1).sum()]
        edges, firsts = np.unique(self.replaced[order], return_index=True)
        return dict(zip(edges.tolist(), order[firsts].tolist(), strict=True))

    def moves(self, graph: MotionGraph, metric: Metric) -> tuple[Moves, dict[Step, float]]:
        """With the cost of each step's cut. A walking step that no good cut can make stays whole, as a last resort."""
        chosen, steps, cut_costs = self.chosen(metric), list[Step](), dict[Step, float]()
        costs = graph.costs[self.edges] + AT_THE_LIMIT * (graph.kinds[self.edges] == "walk")
        for place, edge in enumerate(self.edges.tolist()):
            steps.append(step := self.cuts.step(graph, chosen[edge]) if edge in chosen else Blend(graph, (edge,)))
            if edge in chosen:
                cut_costs[step] = float(metric.costs(self.cuts.differences[chosen[edge]]))
                parts = edges_at(graph, self.cuts.frames[chosen[edge]])
                costs[place] = graph.costs[parts].mean() + AT_THE_LIMIT * cut_costs[step]
        return Moves.of(steps, graph.sources[self.edges], costs), cut_costs
