"""Everyone who walks: one method on the garden course, or several side by side on open ground."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenes.walker.catalogue import MethodName, method_type
from scenes.walker.course import OPEN_GROUND, garden
from scenes.walker.method import Method, Moment
from scenes.walker.orders import WALKING, Order, Path, Stick
from scenes.walker.run import Run
from scenes.walker.settings import WalkerSettings
from viewer.motion.clip import Clip
from viewer.motion.graph.builder import load_motion_graph
from viewer.motion.root_motion import transform_root
from viewer.progress import Progress

FRONT = 0.55  # the camera's yaw, which never changes, so that a held key keeps its meaning
LANE = 1.7 * np.exp(1j * (FRONT + np.pi / 2))  # from one runner to the next, across the picture
REMEMBERED = 30.0  # seconds of strides that overlays and figures look back on
RACE_SECONDS = 56.0


@dataclass(frozen=True, eq=False)
class Runner:
    """Its run knows nothing of its lane."""

    name: MethodName
    run: Run
    lane: complex

    def clip(self, times: np.ndarray, fps: float = 60.0) -> Clip:
        clip = self.run.clip(times, fps)
        return transform_root(clip, 0.0, self.lane) if self.lane else clip

    def moment(self, time: float, settings: WalkerSettings, search_step: int = 0) -> Moment:
        run, strides = self.run, self.run.strides(time - REMEMBERED, time)
        (spot,), (heading,) = run.roots(np.array([time]))
        step = min(search_step, run.method.search_length(strides[-1])) if search_step else 0
        return Moment(time, strides, complex(spot), float(heading), settings, run.course, step or None)


class Field:
    """It outlives each edit, and keeps whatever strides the edit leaves true."""

    def __init__(self, methods: dict[MethodName, Method], topped_up: tuple[str, ...] = ()) -> None:
        self.topped_up = topped_up
        self._names = list(methods)
        if len(methods) > 1:
            self._runs = [Run(method, OPEN_GROUND, (), race_tour(), RACE_SECONDS) for method in methods.values()]
        else:
            (method,) = methods.values()
            course = garden() if method.dodges else garden().without_balls()
            self._runs = [Run(method, course, (), method.tour(), method.tour_seconds)]

    @classmethod
    def prepare(cls, settings: WalkerSettings, progress: Progress) -> "Field":
        graph = load_motion_graph(settings.library, progress)
        return cls(
            {name: method_type(name).prepare(graph, settings, progress) for name in settings.runners}, graph.borrowed
        )

    def runners(self, orders: Sequence[Order]) -> list[Runner]:
        self._runs = [run.continued_with(orders) for run in self._runs]
        lanes = LANE * (np.arange(len(self._runs)) - (len(self._runs) - 1) / 2)
        return list(map(Runner, self._names, self._runs, lanes.tolist()))


def race_tour() -> list[Order]:
    """Once round a figure of eight, and then sharp pushes of the stick that end near the start."""
    turns = np.linspace(0, 2 * np.pi, 49)[:-1]
    eight = (4.2 * np.sin(turns) + 2.2j * np.sin(2 * turns)) * np.exp(-0.8j)
    pushes = (1j, -1, -1j, 1, 1j, 1, -1j, -1, 0)
    sticks = [Stick(22 + 4.0 * index, WALKING * push + 0j) for index, push in enumerate(pushes)]
    return [Path(0.0, (*eight.tolist(), 0j)), *sticks]
