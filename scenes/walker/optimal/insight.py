"""What the overlay shows of one decision. Each part is worked out once, when it is first drawn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenes.walker.method import Stride
from scenes.walker.optimal.obstacles import Obstacles
from scenes.walker.optimal.policy import Candidates, Policy
from scenes.walker.optimal.rollouts import RollOut, roll_out
from scenes.walker.optimal.tasks import FollowRoute, KeepHeading, Task
from scenes.walker.optimal.values import Values
from viewer.kit.diagrams import colour_map, to_pixels

ROLL_OUT_SECONDS = 4.0
SEEN = 6.0  # metres from the walker within which an obstacle has a wash
WIDEST = 2.0  # metres to either side on the chart
DEAREST = 8.0  # the value that is drawn darkest
AROUND = np.exp(1j * np.linspace(-np.pi, np.pi, 55))
WASH_GAPS = np.array([0, 0.3, 0.55, 0.75, 0.95, 1.2, 1.5, 1.9, 2.3, 2.9, 3.5])[:, None]  # metres from an obstacle


def value_inks(values: np.ndarray, opacity: np.ndarray | float = 1.0) -> np.ndarray:
    """Pale for nothing, and dark for dear. Small values get more of the scale."""
    return colour_map(1 - np.sqrt(np.clip(values / DEAREST, 0, 1)), opacity)


@dataclass(frozen=True, eq=False)
class Insight:
    stride: Stride
    values: Values
    is_greedy: bool

    @property
    def task(self) -> Task:
        return self.stride.choice.memory

    @cached_property
    def candidates(self) -> Candidates:
        policy = Policy(self.values.repertoire, None if self.is_greedy else self.values)
        return policy.weigh(self.stride.start, self.task, self.stride.wish.course)

    @cached_property
    def ranking(self) -> list[int]:
        """The candidates, best first."""
        return np.argsort(self.candidates.totals, kind="stable").tolist()

    @cached_property
    def roll_outs(self) -> tuple[RollOut, RollOut]:
        """The greedy policy's, and the near-optimal one's."""
        setting = (self.stride.start, self.task, self.stride.wish.course, ROLL_OUT_SECONDS)
        repertoire = self.values.repertoire
        return roll_out(Policy(repertoire), *setting), roll_out(Policy(repertoire, self.values), *setting)

    @cached_property
    def way(self) -> float:
        """The direction that is wished where the step lands or, at rest, that it faces."""
        wished = self.task.wants(np.array([self.stride.end.spot]))[0][0]
        return float(np.angle(wished)) if wished else self.stride.end.heading

    @cached_property
    def dial(self) -> np.ndarray:
        """For each of `AROUND`, the value of facing that way where the step lands, over the least of them."""
        return self._excess(np.array([self.stride.end.spot]), np.angle(AROUND))

    @cached_property
    def shadows(self) -> np.ndarray:
        """(obstacles, `WASH_GAPS`, `AROUND`) what each adds to the value of being there and heading as wished."""
        end, task, obstacles = self.stride.end, self.task, self.obstacles
        task = KeepHeading(task.speed, self.way) if isinstance(task, FollowRoute) else task
        shadows = np.zeros((len(obstacles.radii), len(WASH_GAPS), len(AROUND)))
        if len(near := np.flatnonzero(np.abs(obstacles.centres - end.spot) < SEEN)):
            each = (near, None, None, None)
            alone = Obstacles(obstacles.centres[each], obstacles.radii[each], obstacles.velocities[each])
            spots = alone.centres[..., 0] + (alone.radii[..., 0] + WASH_GAPS) * AROUND
            wished = task.wants(spots)[0]
            headings = np.where(wished == 0, end.heading, np.angle(wished))
            shadows[near] = self.values.of_obstacles(task, end.hub, spots, headings, alone)[..., 0]
        return shadows

    @cached_property
    def chart(self) -> np.ndarray:
        """Pixels of the whole value, across the wished way where the step lands, and by heading. Left is left."""
        end, way = self.stride.end, self.way
        spots = end.spot + 1j * np.linspace(WIDEST, -WIDEST, 27) * np.exp(1j * way)
        headings = way + np.linspace(-np.pi / 2, np.pi / 2, 13)[:, None]
        return to_pixels(value_inks(self._excess(spots, headings)))

    def _excess(self, spots: np.ndarray, headings: np.ndarray) -> np.ndarray:
        hub = self.stride.end.hub
        values = self.values.of_task(self.task, hub, *self.task.state(spots, headings))
        values = values + self.values.of_obstacles(self.task, hub, spots, headings, self.obstacles).sum(axis=-1)
        return values - values.min()

    @cached_property
    def obstacles(self) -> Obstacles:
        return Obstacles.on(self.stride.wish.course, self.stride.end.time)
