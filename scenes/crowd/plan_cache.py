"""Keeps plans in the disk cache, by all that they depend on."""

import hashlib
from collections.abc import Callable
from itertools import islice

import numpy as np

from scenes.crowd.files import to_table
from scenes.crowd.plan import CLIP, Plan, Search
from scenes.crowd.scenario import Scenario
from viewer.motion.graph.graph import MotionGraph
from viewer.progress import Progress
from viewer.storage.cache import cache_key, cached_arrays


def cached_plan(
    scenario: Scenario,
    graph: MotionGraph,
    seed: int,
    epsilon: float,
    progress: Progress,
    show: Callable[[Plan], None] | None,
) -> Plan:
    from scenes.crowd.planning import planner

    def planned() -> dict[str, object]:
        return _as_arrays(planner.plan_crowd(scenario, graph, seed, epsilon, progress, show))

    arrays = (graph.sources, graph.targets, graph.kinds.astype(str), graph.costs, graph.first_frames, graph.root_motion)
    content = hashlib.sha256(b"".join([scenario.floor.wkb, *(array.tobytes() for array in arrays)])).hexdigest()
    key = cache_key(__name__, "crowd plan", content, to_table(scenario), seed, epsilon)
    return _from_arrays(cached_arrays(key, planned), graph)


def _as_arrays(plan: Plan) -> dict[str, object]:
    lines = [line for own in plan.searches for it in own for line in (it.waypoints, it.forward, it.backward)]
    return {
        **{name: getattr(plan, name) for name in ("sizes", "clips", "firsts", "settled", "roadmap")},
        "problems": np.array(plan.problems, str),
        "reached": [len(own) for own in plan.arrivals],
        "arrivals": [time for own in plan.arrivals for time in own],
        "lengths": np.array([len(line) for line in lines], int),
        "points": np.concatenate([np.zeros((0, 2)), *lines]),
    }


def _from_arrays(stored: dict[str, np.ndarray], graph: MotionGraph) -> Plan:
    reached, arrivals = stored["reached"].tolist(), iter(stored["arrivals"].tolist())
    lines = iter(np.split(stored["points"], np.cumsum(stored["lengths"])))
    return Plan(
        graph,
        stored["sizes"],
        stored["clips"].astype(CLIP),
        stored["firsts"],
        stored["settled"],
        [list(islice(arrivals, count)) for count in reached],
        [[Search(*islice(lines, 3)) for _ in range(count)] for count in reached],
        stored["roadmap"],
        tuple(stored["problems"].tolist()),
    )
