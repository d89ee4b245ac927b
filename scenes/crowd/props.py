"""The seats that people sit on, and the boxes that they carry."""

from functools import cache

import numpy as np

from scenes.crowd.figures import PoseTable, world_transforms
from scenes.crowd.floor import heading_rotations, to_world
from scenes.crowd.plan import CrowdPlan
from scenes.crowd.scenario import SEAT_FOOTPRINT, Goal, GoalPose, Point, Scenario
from scenes.crowd.site_mesh import CARDBOARD, WOOD
from scenes.crowd.solids import cuboid, merge_hashed
from viewer.math import quaternions as quat
from viewer.motion.clip import WorldPose
from viewer.motion.graph.props import BOX_SIZE, GRIP_FRACTION, SEAT_HEIGHT, box_in_hands
from viewer.scene.frame import Model
from viewer.scene.meshes import Mesh, compose_trs

VELVET, TAPE = (0.26, 0.022, 0.02), (0.8, 0.68, 0.46)
SAME_BOX_DISTANCE = 0.3  # metres; a box that is lifted this near to where one was set down is that box


def seat_model(scenario: Scenario, plan: CrowdPlan, origin: np.ndarray) -> Model:
    """All the seats. Each has the heading and scale of the first person in the scenario who sits on it."""
    seats: dict[Point, tuple[float, ...]] = {}
    for person, goal, clip in _action_clips(scenario, plan, "sit"):
        heading = goal.facing or 0.0
        if clip is not None:
            heading = float(clip["placement"][2] + plan.graph.displacements[clip["edge"], 2] + clip["adjustment"][2])
        seats.setdefault(goal.at, (*goal.at, heading, plan.scales[person]))
    return Model(_seat_mesh(), _floor_transforms([*seats.values()], origin), np.ones((len(seats), 4)), "matt")


def box_transforms(pose: WorldPose) -> np.ndarray:
    """The transform (frames, 1, 3, 4) of a box between the hands, for a `PoseTable`."""
    return compose_trs(*box_in_hands(pose))[:, None]


class CarriedBoxes:
    """Places the boxes. Each is where its carrier's hands are, at the nearest time at which they hold it.

    A carry lasts from a grip to a release. `table` is of `box_transforms`, or None if nobody lifts anything.
    """

    def __init__(self, scenario: Scenario, plan: CrowdPlan, table: PoseTable | None, origin: np.ndarray) -> None:
        self._plan, self._table, self._origin = plan, table, origin
        drops = [(person, clip) for person, _, clip in _action_clips(scenario, plan, "set down") if clip is not None]
        carries, unlifted = [], list[tuple[float, ...]]()
        for person, goal, lift in _action_clips(scenario, plan, "lift"):
            if lift is None:
                unlifted.append((*goal.at, goal.facing or 0.0, plan.scales[person]))
                continue
            drop = next((clip for carrier, clip in drops if carrier == person and clip["time"] > lift["time"]), None)
            release = np.inf if drop is None else drop["time"] + (1 - GRIP_FRACTION) * drop["duration"]
            carries.append((person, lift["time"] + GRIP_FRACTION * lift["duration"], release))
        carriers, self._grips, self._releases = np.array(sorted(carries, key=lambda carry: carry[1])).reshape(-1, 3).T
        self._carriers = carriers.astype(int)
        self._visible_spans = self._find_visible_spans()
        self._unlifted = _floor_transforms(unlifted, origin)
        self._unlifted[:, 0, 1, 3] = [scale * BOX_SIZE[1] / 2 for *_, scale in unlifted]

    def model(self, time: float) -> Model:
        carries = np.flatnonzero((self._visible_spans[:, 0] <= time) & (time < self._visible_spans[:, 1]))
        transforms = np.concatenate([self._transforms(carries, time), self._unlifted])
        return Model(_box_mesh(), transforms, np.ones((len(transforms), 4)), "matt")

    def _transforms(self, carries: np.ndarray, times: np.ndarray | float) -> np.ndarray:
        if self._table is None or not len(carries):
            return np.zeros((0, 1, 3, 4), np.float32)
        held_times = np.clip(times, self._grips[carries], self._releases[carries])
        return world_transforms(self._plan, self._table, self._carriers[carries], held_times, self._origin)

    def _find_visible_spans(self) -> np.ndarray:
        """The times (carries, 2) between which each carry's box is drawn. A box that is handed on is drawn once."""
        carries = np.arange(len(self._carriers))
        spans, ends = np.tile([-np.inf, np.inf], (len(carries), 1)), np.minimum(self._releases, self._plan.duration)
        lifted_at, left_at = (self._transforms(carries, times)[:, 0, :, 3] for times in (self._grips, ends))
        for carry, grip in enumerate(self._grips):
            is_there = (quat.length(left_at - lifted_at[carry]) < SAME_BOX_DISTANCE) & (self._releases <= grip)
            for earlier in np.flatnonzero(is_there & np.isinf(spans[:, 1]))[:1]:
                spans[earlier, 1] = spans[carry, 0] = grip
        return spans


def _action_clips(scenario: Scenario, plan: CrowdPlan, pose: GoalPose) -> list[tuple[int, Goal, np.void | None]]:
    """For each goal with that pose: whose it is, the goal, and the clip that takes the pose, if that is planned."""
    found = []
    for index, person in enumerate(scenario.people):
        for number, goal in enumerate(person.goals):
            if goal.pose == pose:
                clips = plan.clips[plan.first_clips[index] : plan.first_clips[index + 1]]
                clips = clips[(clips["goal"] == number) & (plan.graph.kinds[clips["edge"]] == pose)]
                found.append((index, goal, clips[0] if len(clips) else None))
    return found


def _floor_transforms(props: list[tuple[float, ...]], origin: np.ndarray) -> np.ndarray:
    """The transforms (count, 1, 3, 4) of props that are each an x, a y, a heading and a scale."""
    rows = np.array(props).reshape(-1, 4)
    return compose_trs(to_world(rows, origin), heading_rotations(rows[:, 2]), rows[:, 3:])[:, None]


@cache
def _seat_mesh() -> Mesh:
    """A seat that faces +Z, with its origin on the floor under the sitter's hips."""
    back, front, side = SEAT_FOOTPRINT[0] + 0.04, SEAT_FOOTPRINT[1] + 0.1, SEAT_FOOTPRINT[2]
    cushion = cuboid((-side, SEAT_HEIGHT - 0.09, back), (side, SEAT_HEIGHT, front), VELVET)
    backrest = cuboid((-side, SEAT_HEIGHT, back), (side, SEAT_HEIGHT + 0.44, back + 0.08), VELVET)
    arms = [cuboid((x, 0, back - 0.01), (x + 0.04, SEAT_HEIGHT + 0.12, 0.08), WOOD) for x in (-side - 0.04, side)]
    return merge_hashed("chair", [cushion, backrest, *arms])


@cache
def _box_mesh() -> Mesh:
    half = np.array(BOX_SIZE) / 2
    tape = half * (0.16, 1, 1) + 0.002
    mesh = merge_hashed("carton", [cuboid(-half + 1, half + 1, CARDBOARD), cuboid(-tape + 1, tape + 1, TAPE)])
    mesh.vertices["position"] -= 1  # it is built off the floor, so that it has an underside
    return mesh
