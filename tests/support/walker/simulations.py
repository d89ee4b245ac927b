"""Methods to test, libraries to test them on, and simulations that tests and benchmarks share."""

from dataclasses import replace
from functools import cache

import numpy as np

from scenes.walker.commands import StickCommand, StrikeCommand, parse_command
from scenes.walker.course import OPEN_GROUND, garden
from scenes.walker.method import Method, StepChoice, load_method
from scenes.walker.settings import WalkerSettings
from scenes.walker.simulation import WalkerSimulation
from scenes.walker.steps import EdgeStep, WalkerState, pause_step
from scenes.walker.trajectory import desired_trajectory
from viewer.kit.diagrams import Drawing
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.graph.graph import STAND
from viewer.motion.root_motion import root_track
from viewer.progress import no_progress
from viewer.scene.frame import Label

GARDEN = garden().without_balls()
STRIKE_HEIGHTS = {"punch": (0.8, 1.65), "reach": (0.3, 1.8)}  # metres
STRIKE_TIME_LIMIT = 20.0  # seconds for each target


class GreedyMethod(Method):
    """The simplest method that follows a desired velocity, for tests of all that surrounds a method."""

    def __init__(self, graph):
        self.graph = graph

    @classmethod
    def prepare(cls, graph, settings, progress):
        return cls(graph)

    def decide(self, state, desired, memory):
        graph = self.graph
        if state.hub == STAND and not desired.velocity:
            return StepChoice(pause_step(graph))
        edges = graph.edges_of_kind("start" if desired.velocity else "stop", "walk")
        edges = edges[graph.sources[edges] == state.hub]
        ahead, _, turns = graph.displacements[edges].T
        velocities = np.abs(ahead) / graph.durations[edges] * np.exp(1j * turns)
        errors = np.abs(velocities - state.to_local(state.ground_position + desired.velocity))
        return StepChoice(EdgeStep(graph, int(edges[errors.argmin()])))

    def explain(self, context):
        return Drawing()


@cache
def prepare_method(name, library=None, **options):
    settings = WalkerSettings(method=name, library=library, **options)
    return load_method(name).prepare(load_motion_graph(library), settings, no_progress)


def simulate(method, *commands, course=OPEN_GROUND):
    """A simulation of commands, which may be written as a setup has them."""
    return WalkerSimulation(
        method, course, [parse_command(each) if isinstance(each, str) else each for each in commands]
    )


def graph_without(is_left_out):
    """The built-in motion graph with some of its edges out of use, as a poorer library would give."""
    graph = load_motion_graph()
    return replace(graph, kinds=np.where(is_left_out, "sit", graph.kinds))


def thinned_graph(every):
    """The built-in motion graph with one edge in so many of each kind."""
    kinds = load_motion_graph().kinds
    return graph_without(np.tril(kinds[:, None] == kinds, -1).sum(axis=1) % every > 0)


def overlay_text(drawing):
    """Every label of a drawing and of its cards, in order, with " | " between them."""
    shapes = [*drawing.shapes, *(shape for card in drawing.cards for shape in card.shapes)]
    return " | ".join(shape.text for shape in shapes if isinstance(shape, Label))


def hold_stick(method, speed, degrees, step_count=8):
    """The metres and degrees a second over the last two steps, with the stick kept at one angle to the walker."""
    state, memory, steps = WalkerState(), None, []
    for _ in range(step_count):
        stick = StickCommand(state.time, speed * np.exp(1j * (state.yaw + np.radians(degrees))))
        choice = method.decide(state, desired_trajectory(stick, state, OPEN_GROUND), memory)
        state, memory, end = state.after(choice.step), choice.memory, choice.step.root_motion[-1]
        steps.append((abs(root_track(end)), np.degrees(end[2]), choice.step.duration))
    distance, turn, duration = np.sum(steps[-2:], axis=0)
    return distance / duration, turn / duration


def strike_misses(method, kind, count, max_distance=4.0):
    """The metres by which each of so many random targets is missed, from rest; infinity if one is never struck."""
    random, misses = np.random.default_rng(0), []
    for distance, bearing, fraction in random.uniform((0, -np.pi, 0), (max_distance, np.pi, 1), (count, 3)):
        height = np.interp(fraction, (0, 1), STRIKE_HEIGHTS[kind])
        simulation = simulate(method, StrikeCommand(0.0, distance * np.exp(1j * bearing), height, kind))
        decisions = map(simulation.decision_at, np.arange(0, STRIKE_TIME_LIMIT, 0.5))
        strike = next(filter(method.planner.is_strike, decisions), None)
        misses.append(method.planner.miss_distance(strike) if strike else np.inf)
    return np.array(misses)
