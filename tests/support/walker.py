"""Walks to test, and the libraries to test them on."""

from functools import cache

import numpy as np

from scenes.walker.catalogue import method_type
from scenes.walker.course import OPEN_GROUND
from scenes.walker.method import Choice, Method
from scenes.walker.orders import parse_order
from scenes.walker.run import Run
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Blend, pause
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.progress import no_progress


class Greedy(Method):
    """The least that obeys a wish: for tests of all that surrounds a method."""

    def __init__(self, graph):
        self.graph = graph

    @classmethod
    def prepare(cls, graph, settings, progress):
        return cls(graph)

    def decide(self, stance, wish, memory):
        graph = self.graph
        if stance.hub == STAND and not wish.velocity:
            return Choice(pause(graph))
        edges = graph.edges_of_kind("start", "walk") if wish.velocity else graph.edges_of_kind("stop", "walk")
        edges = edges[graph.sources[edges] == stance.hub]
        velocities = (
            np.abs(graph.displacements[edges, 0]) / graph.durations[edges] * np.exp(1j * graph.displacements[edges, 2])
        )
        misses = np.abs(velocities - stance.seen(stance.spot + wish.velocity))
        return Choice(Blend(graph, (int(edges[misses.argmin()]),)))

    def explain(self, moment):
        return Drawing()


@cache
def prepared(name, library=None, **options):
    settings = WalkerSettings(method=name, library=library, **options)
    return method_type(name).prepare(load_motion_graph(library), settings, no_progress)


def run_of(method, *orders, course=OPEN_GROUND):
    """Orders may be written as a setup has them."""
    return Run(method, course, [parse_order(order) if isinstance(order, str) else order for order in orders])
