"""Runs the methods under the user's commands: one alone in the garden, or several in a race on open ground."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from scenes.walker.catalogue import MethodName
from scenes.walker.commands import WALK_SPEED, PathCommand, StickCommand, UserCommand
from scenes.walker.course import OPEN_GROUND, Course, garden
from scenes.walker.method import Decision, FrameContext, Method, load_method, world_clip
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import WalkerState
from scenes.walker.trajectory import desired_trajectory
from viewer.motion.clip import Clip, WorldPose
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.humanoid import HUMANOID, humanoid_clip
from viewer.motion.root_motion import transform_root
from viewer.progress import Progress

CAMERA_YAW = 0.55  # it never changes, so that a held key keeps its meaning
LANE_OFFSET = 1.7 * np.exp(1j * (CAMERA_YAW + np.pi / 2))  # from one racer to the next, across the picture
HISTORY_DURATION = 30.0  # seconds of decisions that overlays and scores look back on
RACE_DURATION = 56.0  # seconds, after which `race_tour` repeats


class WalkerSimulation:
    """The decisions that one method makes under a list of commands, computed only as far as they are needed.

    A decision depends only on those before it, so their list is the whole state. Any time can be looked up in it, and
    new input discards only what follows.
    """

    def __init__(
        self,
        method: Method,
        course: Course,
        commands: Sequence[UserCommand],
        tour: Sequence[UserCommand] = (),
        tour_duration: float = math.inf,
    ) -> None:
        """`tour` repeats until the first of `commands`. Both are in order of time."""
        self.method, self.course, self.commands = method, course, commands
        self._tour, self._tour_duration = tour, tour_duration
        self._decisions: list[Decision] = []
        self._start_times: list[float] = []

    def with_commands(self, commands: Sequence[UserCommand]) -> "WalkerSimulation":
        """A simulation of other commands, which reuses the decisions made before the first difference."""
        pairs = zip([*self.commands, None], [*commands, None], strict=False)
        changed = next(([old, new] for old, new in pairs if old is not new and old != new), [])
        kept = bisect_left(self._start_times, min((command.time for command in changed if command), default=math.inf))
        simulation = WalkerSimulation(self.method, self.course, commands, self._tour, self._tour_duration)
        simulation._decisions, simulation._start_times = self._decisions[:kept], self._start_times[:kept]
        return simulation

    def advance_to(self, time: float, budget: float = math.inf) -> float:
        """Makes decisions up to `time`, or for about `budget` seconds of real time. Returns the song time reached."""
        deadline = perf_counter() + budget
        while not self._decisions or self._decisions[-1].end.time <= time:
            last = self._decisions[-1] if self._decisions else None
            if last and perf_counter() > deadline:
                return last.end.time - 1e-6
            state, memory = (last.end, last.choice.memory) if last else (WalkerState(), None)
            command = self._command_at(state.time)
            desired = desired_trajectory(command, state, self.course, last.desired if last else None)
            choice = self.method.decide(state, desired, memory)
            self._decisions.append(Decision(state, desired, memory, choice, state.after(choice.step)))
            self._start_times.append(state.time)
        return time

    def decisions(self, start: float, end: float) -> list[Decision]:
        """The decisions whose steps are under way between two times."""
        self.advance_to(end)
        return self._decisions[self._index_at(start) : self._index_at(end) + 1]

    def decision_at(self, time: float) -> Decision:
        """The decision whose step is under way at `time`."""
        return self.decisions(time, time)[-1]

    def root_trajectory(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The root's ground positions and yaws at ascending `times`."""
        roots = [decision.root for decision in self.decisions(times[0], times[-1])]
        known_times, ground_positions, yaws = map(np.concatenate, zip(*roots, strict=True))
        return np.interp(times, known_times, ground_positions), np.interp(times, known_times, yaws)

    def clip(self, times: np.ndarray, fps: float = 60.0) -> Clip:
        """The poses at `times` (count,), as the frames of a clip."""
        decisions = self.decisions(float(times.min()), float(times.max()))
        indices = np.searchsorted([decision.start.time for decision in decisions[1:]], times, "right")
        rotations, hips = np.empty((len(times), len(HUMANOID), 4), np.float32), np.empty((len(times), 3), np.float32)
        for index in np.unique(indices):
            decision, frames = decisions[index], indices == index
            rotations[frames], translations = world_clip(decision).sample(times[frames] - decision.start.time)
            hips[frames] = translations[:, 0]
        return humanoid_clip(fps, rotations, hips)

    def _index_at(self, time: float) -> int:
        return max(bisect_right(self._start_times, time) - 1, 0)

    def _command_at(self, time: float) -> UserCommand:
        """The user's latest command; before the first, the tour's; and before that, to stand still."""
        if index := bisect_right(self.commands, time, key=lambda command: command.time):
            return self.commands[index - 1]
        tour_time = time % self._tour_duration
        if index := bisect_right(self._tour, tour_time, key=lambda command: command.time):
            return replace(self._tour[index - 1], time=round(self._tour[index - 1].time + time - tour_time, 6))
        return StickCommand(0.0, 0j)


@dataclass(frozen=True, eq=False)
class WalkerActor:
    """A simulation as it is shown: shifted into a lane, which the simulation itself knows nothing of."""

    name: MethodName
    simulation: WalkerSimulation
    lane_offset: complex

    def clip(self, times: np.ndarray, fps: float = 60.0) -> Clip:
        clip = self.simulation.clip(times, fps)
        return transform_root(clip, 0.0, self.lane_offset) if self.lane_offset else clip

    def world_pose(self, times: np.ndarray) -> WorldPose:
        return self.clip(times).world_pose()

    def context(self, time: float, settings: WalkerSettings, search_step: int = 0) -> FrameContext:
        """The context of the frame at `time`, without the lane's offset. A `search_step` of 0 is the whole search."""
        simulation = self.simulation
        decisions = simulation.decisions(time - HISTORY_DURATION, time)
        (here,), (yaw,) = simulation.root_trajectory(np.array([time]))
        step = min(search_step, simulation.method.search_length(decisions[-1])) if search_step else 0
        return FrameContext(time, decisions, complex(here), float(yaw), settings, simulation.course, step or None)


class Lineup:
    """The simulations of all the chosen methods. It outlives each edit, and keeps the decisions that still hold."""

    def __init__(self, methods: dict[MethodName, Method], borrowed: tuple[str, ...] = ()) -> None:
        """Makes a simulation for each method: in the garden for one, or as a race on open ground for several.

        `borrowed` names the motions that the library lacked, as in `MotionGraph`.
        """
        self.borrowed, self._names = borrowed, list(methods)
        if len(methods) > 1:
            self._simulations = [
                WalkerSimulation(method, OPEN_GROUND, (), race_tour(), RACE_DURATION) for method in methods.values()
            ]
        else:
            (method,) = methods.values()
            course = garden() if method.dodges_balls else garden().without_balls()
            self._simulations = [WalkerSimulation(method, course, (), method.tour(), method.tour_duration)]

    @classmethod
    def prepare(cls, settings: WalkerSettings, progress: Progress) -> "Lineup":
        """Loads the motion graph, and prepares each chosen method on it."""
        graph = load_motion_graph(settings.library, progress)
        methods = {name: load_method(name).prepare(graph, settings, progress) for name in settings.methods}
        return cls(methods, graph.borrowed)

    def walkers(self, commands: Sequence[UserCommand]) -> list[WalkerActor]:
        """Switches every simulation to `commands`, and gives each a lane. The lanes are centred on the origin."""
        self._simulations = [simulation.with_commands(commands) for simulation in self._simulations]
        offsets = LANE_OFFSET * (np.arange(len(self._names)) - (len(self._names) - 1) / 2)
        return list(map(WalkerActor, self._names, self._simulations, offsets.tolist()))


def race_tour() -> list[UserCommand]:
    """The tour of a race: once round a figure of eight, then sharp pushes of the stick that end near the start."""
    angles = np.linspace(0, 2 * np.pi, 49)[:-1]
    eight = (4.2 * np.sin(angles) + 2.2j * np.sin(2 * angles)) * np.exp(-0.8j)
    headings = (1j, -1, -1j, 1, 1j, 1, -1j, -1, 0)
    sticks = [StickCommand(22 + 4.0 * index, WALK_SPEED * heading + 0j) for index, heading in enumerate(headings)]
    return [PathCommand(0.0, (*eight.tolist(), 0j)), *sticks]
