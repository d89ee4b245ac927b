"""Steering as a control problem, which is to stand on a mark, and the controller that follows any route with it.

A mode is a hub, and standing is mode 0. A state's point is the mark in root space: metres ahead and to the left. The
value function knows only how to reach a mark, so the controller keeps marks a little way ahead on the route.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from scenes.walker.commands import WALK_SPEED, StickCommand
from scenes.walker.course import BODY_RADIUS, Course, Route, resample_line
from scenes.walker.method import StepChoice
from scenes.walker.steps import EdgeStep, WalkerState, costs_to_stand, pause_step, steering_edges
from scenes.walker.trajectory import DesiredTrajectory
from scenes.walker.variable.solver import ActionOutcomes, ValueFunction
from viewer.motion.graph.graph import MotionGraph
from viewer.motion.root_motion import root_track

HALF_EXTENT = 4.0  # metres each way that the value function covers
STATES_PER_MODE = 750  # at which refining stops
DISCOUNT = 0.85  # a second
HALF_REWARD_DISTANCE = 0.15  # metres from the mark at which standing earns half of the reward of 1
TRANSITION_COST, TURN_COST, HURRY_COST = 0.01, 0.01, 0.04  # of an edge's cost, a radian squared, a metre over a walk's
MAX_STEP_DURATION = 1.2  # seconds of walking or running; a longer edge would keep a command waiting
STOPPING_TRACK_POINTS = 24
STAY = -1  # in place of a step: stand here for good

LEAD_TIME = 1.1  # seconds along the route to the middle mark
MIN_LEAD, MIN_STICK_LEAD = 1.3, 1.7  # metres. A stick has no line to keep to, and a near mark would let it drift.
LEAD_SCALES = np.array([0.8, 0.9, 1, 1.1, 1.2])  # of the marks, whose mean value does not care where a stop would fall
FINAL_STRETCH = 3.0  # metres of straight route, within which the only mark is its end
SPEED_COST = 0.12  # of value, for each metre a second off the desired speed
MAX_STALLED_STEPS = 16  # without progress along the route, after which the walker gives up
MAX_ARRIVAL_ERROR = 0.5  # metres from the route's end, beyond which to stand is to be stuck


class SteeringProblem:
    """The `ControlProblem` of coming to stand on a mark, soon and exactly. Its actions are steps, and `STAY`."""

    box = np.array([[-HALF_EXTENT, -HALF_EXTENT], [HALF_EXTENT, HALF_EXTENT]])
    is_continuous = False
    horizon = 30

    def __init__(self, graph: MotionGraph) -> None:
        edges = steering_edges(graph, MAX_STEP_DURATION, min_turn=0.1)
        edges = edges[np.lexsort((np.isin(graph.kinds[edges], ("walk", "run")), graph.sources[edges]))]
        self.graph, self.key = graph, ("steering", graph.digest, edges.tolist())
        self.hubs = np.unique(graph.sources[edges])  # of each mode
        self.mode_count = len(self.hubs)

        # For each step, in order of the mode that it leaves:
        self.edges, self.durations = edges, graph.durations[edges]
        self.sources, self.targets = np.searchsorted(self.hubs, [graph.sources[edges], graph.targets[edges]])
        displacements = graph.displacements[edges].astype(float)
        self.ends, self.turns = root_track(displacements), displacements[:, 2]
        hurry = np.maximum(np.abs(self.ends) - WALK_SPEED * self.durations, 0)
        moving_turns = np.where(self.sources == 0, 0, self.turns**2)
        self._costs = TRANSITION_COST * graph.costs[edges] + TURN_COST * moving_turns + HURRY_COST * hurry

        # Each mode's first step, (modes + 1,). Standing has `STAY` before its own.
        self._first_steps = np.append(STAY, np.searchsorted(self.sources, np.arange(self.mode_count), "right"))

    def mode_of(self, hub: int) -> int:
        return int(np.searchsorted(self.hubs, hub))

    def steps_from(self, mode: int) -> np.ndarray:
        """A mode's steps, in the order of its actions."""
        return np.arange(*self._first_steps[mode : mode + 2])

    def test_states(self) -> tuple[np.ndarray, np.ndarray]:
        """Random modes, with marks spread evenly over the box."""
        points = scipy.stats.qmc.scale(scipy.stats.qmc.Halton(2, seed=0).random(2000), *self.box)
        return np.random.default_rng(0).integers(self.mode_count, size=len(points)), points

    def outcomes(self, modes: np.ndarray, points: np.ndarray, spacings: np.ndarray | None = None) -> ActionOutcomes:
        counts = np.diff(self._first_steps)[modes]
        states = np.arange(len(modes)).repeat(counts)
        steps = np.arange(len(states)) + (self._first_steps[modes] - (counts.cumsum() - counts))[states]
        marks = points_to_marks(points)[states]
        moved = (marks - self.ends[steps]) * np.exp(-1j * self.turns)[steps]
        # A mark beyond the box is brought straight in to its edge, and discounted by the time to walk that far.
        inside = moved * (HALF_EXTENT / np.maximum(np.maximum(np.abs(moved.real), np.abs(moved.imag)), HALF_EXTENT))
        discounts = DISCOUNT ** (self.durations[steps] + np.abs(moved - inside) / WALK_SPEED)
        rewards, stays = -self._costs[steps], steps == STAY
        rewards[stays], discounts[stays] = 0.5 ** (np.abs(marks[stays]) / HALF_REWARD_DISTANCE) ** 2, 0
        return ActionOutcomes(states, rewards, discounts, self.targets[steps], marks_to_points(inside))

    @cached_property
    def mode_speeds(self) -> np.ndarray:
        """The median speed of the steps that leave each mode and do not stop."""
        speeds = np.abs(self.ends) / self.durations
        onward = [speeds[(self.sources == mode) & (self.targets != 0)] for mode in range(1, self.mode_count)]
        return np.array([0, *(np.median(each) if len(each) else 0 for each in onward)])

    @cached_property
    def braking_steps(self) -> np.ndarray:
        """For each mode, the first step of the shortest, straightest way to stand; for standing, `STAY`."""
        lengths = np.abs(self.ends) + np.abs(self.turns) + 0.5 * self.durations
        totals = lengths + costs_to_stand(self.sources, self.targets, lengths, self.mode_count)[self.targets]
        moving = (np.where(self.sources == mode, totals, np.inf).argmin() for mode in range(1, self.mode_count))
        return np.array([STAY, *moving])

    @cached_property
    def stopping_tracks(self) -> np.ndarray:
        """The root's track (steps, `STOPPING_TRACK_POINTS`) through each step and the braking after it."""
        fractions = np.linspace(0, 1, STOPPING_TRACK_POINTS)
        tracks = (resample_line(self._stopping_track(step), 0.02) for step in range(len(self.edges)))
        return np.array([np.interp(fractions, np.linspace(0, 1, len(track)), track) for track in tracks])

    def _stopping_track(self, step: int) -> np.ndarray:
        first, end = self.graph.first_frames[self.edges[step] : self.edges[step] + 2]
        track = root_track(self.graph.root_motion[first:end].astype(float))
        if self.targets[step] == 0:
            return track
        braking = self._stopping_track(self.braking_steps[self.targets[step]])
        return np.append(track, self.ends[step] + braking * np.exp(1j * self.turns[step]))


def marks_to_points(marks: np.ndarray) -> np.ndarray:
    """The points (..., 2) of the state space for marks, which are complex ground positions in root space."""
    return np.stack([marks.real, marks.imag], axis=-1)


def points_to_marks(points: np.ndarray) -> np.ndarray:
    """The inverse of `marks_to_points`."""
    return points[..., 0] + 1j * points[..., 1]


@dataclass(frozen=True, slots=True)
class SteeringMemory:
    """Where a step aimed, and how far along the route the walker has come."""

    mark: complex  # the middle one's ground position
    arc_length: float  # it never falls, so a route may double back on itself
    stalled_steps: int  # since `arc_length` last rose


@dataclass(frozen=True, eq=False)
class SteeringController:
    """Follows a desired trajectory with a value function of the steering problem."""

    problem: SteeringProblem
    function: ValueFunction

    def decide(self, state: WalkerState, desired: DesiredTrajectory, last: SteeringMemory | None) -> StepChoice:
        route, is_stick = desired.route, isinstance(desired.command, StickCommand)
        braking_step = int(self.problem.braking_steps[self.problem.mode_of(state.hub)])
        if is_stick and not desired.velocity:
            return StepChoice(self._to_step(braking_step))
        arc_length, stalled_steps = desired.arc_length, 0
        if last and not desired.is_new and not is_stick:
            arc_length = _project_ahead(route, state.ground_position, last.arc_length)
            stalled_steps = 0 if arc_length > last.arc_length + 0.05 else last.stalled_steps + 1

        speed = abs(desired.velocity) if is_stick else desired.speed
        remaining, distance = route.length - arc_length, abs(route.points[-1] - state.ground_position)
        lead = min(max(LEAD_TIME * speed, MIN_STICK_LEAD if is_stick else MIN_LEAD), HALF_EXTENT)
        is_arriving = not is_stick and (remaining < lead or remaining < min(FINAL_STRETCH, 1.02 * distance))
        marks = route.points[-1:] if is_arriving else route.at(arc_length + lead * LEAD_SCALES)
        if stalled_steps > MAX_STALLED_STEPS:
            step = braking_step
        else:
            step = self._best_step(state, desired.course, marks, None if is_arriving else speed)
        is_stuck = step == STAY and not is_stick and bool(remaining > FINAL_STRETCH or distance > MAX_ARRIVAL_ERROR)
        memory = SteeringMemory(complex(marks[len(marks) // 2]), arc_length, stalled_steps)
        return StepChoice(self._to_step(step), memory, is_stuck)

    def _best_step(self, state: WalkerState, course: Course, marks: np.ndarray, speed: float | None) -> int:
        """The step with the best mean value over `marks` that leaves room to brake, so that another always can follow.

        With a `speed` to keep up, the walker never stays, and a step that ends at another speed loses value.
        """
        problem, mode = self.problem, self.problem.mode_of(state.hub)
        steps, local_marks = problem.steps_from(mode), state.to_local(marks)
        outcomes = problem.outcomes(np.full(len(marks), mode), marks_to_points(local_marks))
        values = self.function.action_values(outcomes).reshape(len(marks), -1).mean(axis=0)
        if speed is not None:
            min_speed = problem.mode_speeds[problem.mode_speeds > 0].min()
            turning_speed = max(speed * np.cos(np.angle(local_marks.mean()) / 2) ** 4, min_speed)
            values -= SPEED_COST * np.abs(problem.mode_speeds[problem.targets[steps]] - turning_speed)
            values[steps == STAY] = -np.inf
        clearances = course.clearance(state.to_world(problem.stopping_tracks[steps])).min(axis=1)
        intrusions = np.maximum(BODY_RADIUS + 0.03 - clearances, 0) * (steps != STAY)
        return int(steps[np.argmax(values - 1000 * intrusions)])

    def _to_step(self, step: int) -> EdgeStep:
        graph = self.problem.graph
        return pause_step(graph) if step == STAY else EdgeStep(graph, int(self.problem.edges[step]))


def _project_ahead(route: Route, point: complex, arc_length: float) -> float:
    """The arc length of the nearest point ahead. A far one has to be clearly nearer, or loops would be cut short."""
    ahead = np.arange(0, FINAL_STRETCH, 0.025)
    best = np.argmin(np.abs(route.at(arc_length + ahead) - point) + 0.1 * ahead)
    return min(arc_length + float(ahead[best]), route.length)
