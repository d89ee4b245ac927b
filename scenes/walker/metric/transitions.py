"""Transitions between frames of the graph: finding them, choosing among them, and playing one as a step.

A transition, which the panel calls a cut, is hidden by a short cross-fade about a foot that stays planted. Some
transitions rebuild the walker's steps from parts of other steps, and others are found only to be rated.
"""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scenes.walker.graph.search import StepTable
from scenes.walker.metric.cost import JointMotion, TransitionMetric
from scenes.walker.metric.ratings import CANDIDATE_COUNT
from scenes.walker.steps import EdgeStep, Step
from viewer.errors import UserError
from viewer.math.filters import smoothstep
from viewer.math.ground import to_ground
from viewer.motion.blending import cross_fade, cross_fade_values
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.ik import ROLLING_SPEED, world_ball_positions
from viewer.motion.root_motion import root_track, transform_root
from viewer.storage.cache import cache_key, cached_arrays

HALF_FADE = 3  # frames of cross-fade on either side of a transition
HALF_PREVIEW = 21  # frames that are shown on either side of a transition that is being rated
MIN_SWING = 0.15  # metres that the free foot travels during a cross-fade
TURN_TOLERANCE, DURATION_TOLERANCE = np.radians(3), 0.15  # between a spliced step and its original; a fraction in time
MAX_PER_STEP = 400  # transitions that are compared for each step
THRESHOLD_COST = 0.5  # what a transition that is only just good adds to an edge's own cost
MIN_RATED_SIZE, MAX_RATED_SIZE = 45.0, 95.0  # degrees over all joints, of a transition that is worth rating
_RATED_KINDS = ("walk",) * 4 + ("run", "start", "stop", "turn", "lift")  # each entry is sampled equally often
_FADE_WEIGHTS = smoothstep(np.linspace(0, 1, 2 * HALF_FADE + 1))


@dataclass(frozen=True, eq=False)
class FrameSequence:
    """Frames of a graph, each with a root on the ground, (frames,) each."""

    frames: np.ndarray
    ground_positions: np.ndarray
    yaws: np.ndarray

    @classmethod
    def from_edges(cls, graph: MotionGraph, *edges: int) -> "FrameSequence":
        """The edges one after another, from the origin."""
        frames, track, yaws = graph.first_frames[[edges[0]]], np.zeros(1, complex), np.zeros(1)
        for edge in edges:
            added = np.arange(graph.first_frames[edge] + 1, graph.first_frames[edge + 1])
            track = np.r_[track, track[-1] + root_track(graph.root_motion[added]) * np.exp(1j * yaws[-1])]
            frames, yaws = np.r_[frames, added], np.r_[yaws, yaws[-1] + graph.root_motion[added, 2]]
        return cls(frames, track, yaws)

    def __getitem__(self, span: slice) -> "FrameSequence":
        return FrameSequence(self.frames[span], self.ground_positions[span], self.yaws[span])

    @property
    def root_motion(self) -> np.ndarray:
        return np.c_[self.ground_positions.real, self.ground_positions.imag, self.yaws]

    def clip(self, graph: MotionGraph) -> Clip:
        return transform_root(graph.poses.at(self.frames / FPS), self.yaws, self.ground_positions)


@dataclass(frozen=True, eq=False)
class SplicedStep:
    """A `Step` in which the last frames of one sequence are cross-faded into the first frames of another."""

    graph: MotionGraph
    first: FrameSequence
    second: FrameSequence

    @classmethod
    def join(
        cls, graph: MotionGraph, first: FrameSequence, leave: int, second: FrameSequence, enter: int, foot: int
    ) -> "SplicedStep":
        """Joins frame `leave` of `first` to frame `enter` of `second`, moved so that its yaw and its `foot` agree."""
        poses = graph.poses.at(np.array([first.frames[leave], second.frames[enter]]) / FPS)
        old_ball, new_ball = to_ground(world_ball_positions(poses.rotations, poses.translations[:, 0])[:, foot])
        turn = first.yaws[leave] - second.yaws[enter]
        root = first.ground_positions[leave] + (old_ball - new_ball) * np.exp(1j * first.yaws[leave])
        track = root + (second.ground_positions - second.ground_positions[enter]) * np.exp(1j * turn)
        aligned = FrameSequence(second.frames, track, second.yaws + turn)
        return cls(graph, first[: leave + HALF_FADE + 1], aligned[enter - HALF_FADE :])

    @property
    def transition_frame(self) -> int:
        """The frame at the middle of the cross-fade."""
        return len(self.first.frames) - 1 - HALF_FADE

    @property
    def duration(self) -> float:
        return (len(self.root_motion) - 1) / FPS

    @property
    def target(self) -> int:
        return int(self.graph.targets[_edges_at(self.graph, self.second.frames[-1])])

    @cached_property
    def root_motion(self) -> np.ndarray:
        return cross_fade_values(self.first.root_motion, self.second.root_motion, _FADE_WEIGHTS)

    def clip(self) -> Clip:
        return cross_fade(self.first.clip(self.graph), self.second.clip(self.graph), len(_FADE_WEIGHTS))


@dataclass(frozen=True, eq=False)
class Transitions:
    """Pairs of a graph's frames between which a transition could be made, one to a row."""

    frames: np.ndarray  # (transitions, 2): the one that is left, and the one that is entered
    feet: np.ndarray  # the side that is planted in both
    differences: np.ndarray  # (transitions, joints) square degrees

    def __len__(self) -> int:
        return len(self.feet)

    def __getitem__(self, rows: np.ndarray) -> "Transitions":
        return Transitions(self.frames[rows], self.feet[rows], self.differences[rows])

    @property
    def sizes(self) -> np.ndarray:
        """The unweighted distance of each, in degrees over all joints."""
        return np.sqrt(self.differences.sum(axis=1))

    def step(self, graph: MotionGraph, index: int) -> SplicedStep:
        """One transition as a step, from the start of the edge that it leaves to the end of the one that it enters."""
        edges = _edges_at(graph, self.frames[index])
        leave, enter = self.frames[index] - graph.first_frames[edges]
        first, second = (FrameSequence.from_edges(graph, edge) for edge in edges)
        return SplicedStep.join(graph, first, leave, second, enter, self.feet[index])

    def preview(self, graph: MotionGraph, index: int) -> SplicedStep:
        """One transition with `HALF_PREVIEW` frames before it and after it."""
        first, second = (_sequence_around(graph, frame) for frame in self.frames[index])
        return SplicedStep.join(graph, first, HALF_PREVIEW, second, HALF_PREVIEW, self.feet[index])


class TransitionFinder:
    """Finds the transitions in a graph that have the same foot planted on both sides."""

    def __init__(self, graph: MotionGraph) -> None:
        self.graph, self.joint_motion = graph, JointMotion.from_graph(graph)
        poses, root_motion = graph.poses.at(np.arange(len(graph.poses)) / FPS), graph.root_motion[:, None]
        local_balls = to_ground(world_ball_positions(poses.rotations, poses.translations[:, 0]))
        balls = root_track(root_motion) + local_balls * np.exp(1j * root_motion[..., 2])
        self._foot_travel = np.abs(np.diff(balls, axis=0, append=0))  # (frames, 2) metres to the next frame
        self._foot_travel[graph.first_frames[1:] - 1] = np.inf  # an edge's last frame has no next one

    def find_replacements(self, steps: np.ndarray) -> tuple[Transitions, np.ndarray]:
        """Transitions between two of the edges `steps` that can replace a third one, and that third for each.

        The two share no hub, since near a hub all edges are alike and the transition would change nothing.
        """
        graph, random = self.graph, np.random.default_rng(0)
        windows = sliding_window_view(self._foot_travel, 2 * HALF_FADE, axis=0)
        is_pivot = (windows.max(axis=-1) < ROLLING_SPEED / FPS) & (windows.sum(axis=-1) > MIN_SWING)[:, ::-1]
        is_pivot &= np.isin(_edges_at(graph, np.arange(len(windows))), steps)[:, None]
        starts, feet = np.nonzero(is_pivot)
        frames, edges = starts + HALF_FADE, _edges_at(graph, starts)
        sources, targets = graph.sources[edges], graph.targets[edges]
        turns_before, times_before = graph.root_motion[frames, 2], (frames - graph.first_frames[edges]) / FPS
        turns_after, times_after = graph.displacements[edges, 2] - turns_before, graph.durations[edges] - times_before
        found = []
        for step in steps:
            source, target = graph.sources[step], graph.targets[step]
            old = np.flatnonzero((sources == source) & (targets != target))[:, None]
            new = np.flatnonzero((sources != source) & (targets == target))
            fits = np.abs(turns_before[old] + turns_after[new] - graph.displacements[step, 2]) < TURN_TOLERANCE
            fits &= np.abs((times_before[old] + times_after[new]) / graph.durations[step] - 1) < DURATION_TOLERANCE
            rows, columns = random.permutation(np.argwhere(fits & (feet[old] == feet[new])))[:MAX_PER_STEP].T
            found.append([old[rows, 0], new[columns], np.full(len(rows), step)])
        old, new, replaced = np.concatenate(found, axis=1)
        return self._measure(np.c_[frames[old], frames[new]], feet[old]), replaced

    def sample(self, tries: int, random: np.random.Generator) -> Transitions:
        """Random transitions between any two motions. About half of the `tries` have the same foot down."""
        travel = self._foot_travel
        is_planted = np.maximum(travel, np.roll(travel, 1, axis=0)) < ROLLING_SPEED / FPS
        frames, feet = np.nonzero(is_planted & np.isfinite(travel))
        kinds = self.graph.kinds[_edges_at(self.graph, frames)]
        odds = np.sum([(kinds == kind) / max((kinds == kind).sum(), 1) for kind in _RATED_KINDS], axis=0)
        odds *= np.where(is_planted[frames].all(axis=1), 0.25, 1)  # or most would be of standing still
        pairs = random.choice(len(frames), (tries, 2), p=odds / odds.sum())
        pairs = pairs[feet[pairs[:, 0]] == feet[pairs[:, 1]]]
        return self._measure(frames[pairs], feet[pairs[:, 0]])

    def find_informative(self, count: int, seed: int = 0) -> Transitions:
        """Transitions of middling size to be rated, spread out in which joints differ by farthest-point sampling.

        A very mild or harsh one, or one whose joints differ in the usual proportions, says nothing about the weights.
        """
        transitions = self.sample(100 * count, np.random.default_rng(seed))
        transitions = transitions[(transitions.sizes > MIN_RATED_SIZE) & (transitions.sizes < MAX_RATED_SIZE)]
        directions = np.sqrt(transitions.differences) / transitions.sizes[:, None]
        chosen, distances = list[int](), np.full(len(transitions), np.inf)
        for _ in range(min(count, len(transitions))):
            chosen.append(int(distances.argmax()))
            distances = np.minimum(distances, np.linalg.norm(directions - directions[chosen[-1]], axis=1))
        return transitions[np.array(chosen, int)]

    def _measure(self, frames: np.ndarray, feet: np.ndarray) -> Transitions:
        return Transitions(frames, feet, self.joint_motion.differences(*frames.T))


@dataclass(frozen=True, eq=False)
class CandidateTransitions:
    """The transitions that a metric may choose from. They depend only on the library, so they are cached."""

    edges: np.ndarray  # that the walker may take
    transitions: Transitions
    replaced_edges: np.ndarray  # the edge that each of those can replace
    to_rate: Transitions

    @classmethod
    def find(cls, graph: MotionGraph, edges: np.ndarray) -> "CandidateTransitions":
        """Raises `UserError` if no walking step among `edges` can be replaced."""

        def compute() -> dict[str, np.ndarray]:
            finder = TransitionFinder(graph)
            transitions, replaced = finder.find_replacements(edges[graph.kinds[edges] == "walk"])
            arrays = (*astuple(transitions), replaced, *astuple(finder.find_informative(CANDIDATE_COUNT)))
            return {str(index): array for index, array in enumerate(arrays)}

        arrays = [*cached_arrays(cache_key(__name__, "cuts", graph.digest, edges.tolist()), compute).values()]
        if not len(arrays[3]):
            raise UserError("This library has no two walks to cut between. Add takes that walk at another speed.")
        return cls(edges, Transitions(*arrays[:3]), arrays[3], Transitions(*arrays[4:]))

    def choose(self, metric: TransitionMetric) -> dict[int, int]:
        """The row of the cheapest transition, for each edge that has a good one."""
        costs = metric.costs(self.transitions.differences)
        order = np.argsort(costs, kind="stable")[: (costs < 1).sum()]
        edges, firsts = np.unique(self.replaced_edges[order], return_index=True)
        return dict(zip(edges.tolist(), order[firsts].tolist(), strict=True))

    def build_steps(self, graph: MotionGraph, metric: TransitionMetric) -> tuple[StepTable, dict[Step, float]]:
        """The steps to search, and the cost of each spliced one's transition.

        A walking step with no good transition stays whole, and is costed as a last resort.
        """
        chosen, steps, transition_costs = self.choose(metric), list[Step](), dict[Step, float]()
        costs = graph.costs[self.edges] + THRESHOLD_COST * (graph.kinds[self.edges] == "walk")
        for index, edge in enumerate(self.edges.tolist()):
            if (row := chosen.get(edge)) is None:
                steps.append(EdgeStep(graph, edge))
                continue
            steps.append(step := self.transitions.step(graph, row))
            transition_costs[step] = float(metric.costs(self.transitions.differences[row]))
            joined_edges = _edges_at(graph, self.transitions.frames[row])
            costs[index] = graph.costs[joined_edges].mean() + THRESHOLD_COST * transition_costs[step]
        return StepTable.from_steps(steps, graph.sources[self.edges], costs), transition_costs


def _edges_at(graph: MotionGraph, frames: np.ndarray) -> np.ndarray:
    return np.searchsorted(graph.first_frames, frames, "right") - 1


def _sequence_around(graph: MotionGraph, frame: int) -> FrameSequence:
    """`HALF_PREVIEW` frames on either side of one, by way of the steadiest edges before and after its own."""
    edges = [int(_edges_at(graph, np.array(frame)))]
    before = frame - graph.first_frames[edges[0]]
    while before < HALF_PREVIEW:
        edges.insert(0, _steadiest_edge(graph, graph.targets == graph.sources[edges[0]]))
        before += round(graph.durations[edges[0]] * FPS)
    while round(graph.durations[edges].sum() * FPS) - before < HALF_PREVIEW:
        edges.append(_steadiest_edge(graph, graph.sources == graph.targets[edges[-1]]))
    return FrameSequence.from_edges(graph, *edges)[before - HALF_PREVIEW : before + HALF_PREVIEW + 1]


def _steadiest_edge(graph: MotionGraph, is_allowed: np.ndarray) -> int:
    """The allowed edge that turns least and changes its speed least. Small steps and lifts are avoided."""
    travel = np.hypot(*np.diff(graph.root_motion[:, :2], axis=0).T)
    speed_changes = FPS * np.abs(travel[graph.first_frames[:-1]] - travel[graph.first_frames[1:] - 2])
    costs = np.abs(graph.displacements[:, 2]) + speed_changes + np.isin(graph.kinds, ("step", "lift"))
    return int(np.where(is_allowed, costs, np.inf).argmin())
