"""The parametric motion graph as a control method, which walks, punches and reaches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scenes.walker.commands import StrikeCommand, UserCommand, ground_hits, parse_command
from scenes.walker.fat.graph import build_fat_graph
from scenes.walker.fat.steering import MIN_WALK_DISTANCE, StepRequest, choose_safe_step, request_step
from scenes.walker.method import Decision, FrameContext, Method, StepChoice
from scenes.walker.parametric.graph import STAND_SPACE, ParametricGraph, ParametricMotion
from scenes.walker.parametric.overlay import draw_target, draw_transition, stage_count
from scenes.walker.parametric.spaces import LocomotionSpace, locomotion_spaces
from scenes.walker.parametric.strikes import APPROACH_RADIUS, StrikeAimer, StrikePlanner, add_strikes
from scenes.walker.settings import WalkerSettings
from scenes.walker.steps import Step, WalkerState, step_track
from scenes.walker.trajectory import DesiredTrajectory
from viewer.kit.diagrams import Drawing
from viewer.motion.blending import inertialize
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import STAND, MotionGraph
from viewer.motion.root_motion import transform_root
from viewer.progress import Progress
from viewer.scene.camera import Ray
from viewer.scene.panel import Control, PanelItem
from viewer.storage.cache import cache_key

MIN_RUN_SPEED = 1.9  # metres a second
DELAY_COST, LENGTH_COST = 0.6, 1.5  # as radians of error in a turn: of a second, and of a metre
TRIED_SPEEDS = 12  # to find the fastest that can turn as requested
MAX_ADJUSTMENTS = 7  # steps and turns at a target before it is given up
INERTIALIZATION_DURATION = 0.35  # seconds; less than any strike takes to land

# Targets high, low and to either side; a flurry from one point; one that is too high; and a jog round a planter.
_TOUR = (
    "0 punch 2.3 1.45 -0.3",
    "4.6 reach 2.15 0.5 -0.35",
    "7.2 punch 2.3 1.15 -0.6",
    "9 reach 2.15 1.8 -0.3",
    "12 punch -1.8 1.55 2.1",
    "19.5 punch -1.7 1 2.2",
    "21.4 reach -1.7 0.8 1.95",
    "24.4 reach 1.4 2.15 1.3",
    "31 stick 2.5 1.6",
    "34.2 stick 0.7 -0.3",
    "36.5 stick 0.1 -1.55",
    "40.5 punch 2.6 1.3 -2.4",
    "48 reach -1.8 0.3 -0.6",
    "56 goal 0 0",
)


@dataclass(frozen=True, eq=False)
class ParametricMemory:
    """The last motion, and how far the current command to strike has got."""

    motion: ParametricMotion
    adjustments: int = 0  # steps and turns made at the target
    refusal: str = ""  # why the target cannot be hit
    is_done: bool = False  # it has been struck, or given up


class InertializedStep:
    """A `Step` that starts in the last pose of the `previous` one. The offset from its own pose decays."""

    def __init__(self, previous: Step, step: Step) -> None:
        self.previous, self.step = previous, step
        self.duration, self.target, self.root_motion = step.duration, step.target, step.root_motion

    def clip(self) -> Clip:
        turn, end = self.previous.root_motion[-1, 2], step_track(self.previous)[-1]
        last_frames = transform_root(self.previous.clip().frames(slice(-2, None)), -turn, -end * np.exp(-1j * turn))
        return inertialize(self.step.clip(), last_frames, min(INERTIALIZATION_DURATION, self.duration))


class ParametricMethod(Method):
    """Steers as the fat graph does, but clamps each step's parameters to the box of its transition."""

    view_half_height = 1.75
    tour_duration = 61.0

    def __init__(self, graph: ParametricGraph, planner: StrikePlanner) -> None:
        self.graph, self.planner = graph, planner

    @classmethod
    def prepare(cls, graph: MotionGraph, settings: WalkerSettings, progress: Progress) -> Self:
        fat_graph = build_fat_graph(graph, progress)
        (examples, strikes), locomotion = add_strikes(fat_graph.examples), locomotion_spaces(fat_graph)
        key = cache_key(__name__, "parametric", examples.graph.digest, [space.members.tolist() for space in locomotion])
        parametric_graph = ParametricGraph(examples, [*locomotion, *strikes], key, progress)
        aimers = {index: StrikeAimer(examples, space) for index, space in enumerate(strikes, len(locomotion))}
        return cls(parametric_graph, StrikePlanner(parametric_graph, aimers))

    def decide(self, state: WalkerState, desired: DesiredTrajectory, memory: ParametricMemory | None) -> StepChoice:
        last = memory or ParametricMemory(self.graph.rest_motion())
        last = ParametricMemory(last.motion) if desired.is_new else last
        if isinstance(desired.command, StrikeCommand):
            return self._pursue_target(state, desired, desired.command, last)
        return self._take_step(request_step(state, desired, state.hub == STAND), state, desired, last)

    def explain(self, context: FrameContext) -> Drawing:
        """While the walker stands, the last blend stays on show."""
        shown = next(filter(self.search_length, reversed(context.decisions)), context.decisions[0])
        return draw_transition(self.planner, shown, context.search_step, is_past=shown is not context.decision)

    def search_length(self, decision: Decision) -> int:
        return stage_count(decision.choice.memory.motion)

    def tour(self) -> Sequence[UserCommand]:
        return list(map(parse_command, _TOUR))

    def panel(self, context: FrameContext) -> list[PanelItem]:
        return [Control("click_action"), Control("target_height")]

    def props(self, context: FrameContext) -> Drawing:
        return draw_target(self.planner, context)

    def click_command(self, ray: Ray, context: FrameContext) -> UserCommand | None:
        hits, action = ground_hits(ray[0][None], ray[1][None]), context.settings.click_action
        if action == "walk" or not len(hits):
            return None
        return StrikeCommand(context.time, complex(hits[0]), context.settings.target_height, action)

    def _pursue_target(
        self, state: WalkerState, desired: DesiredTrajectory, command: StrikeCommand, last: ParametricMemory
    ) -> StepChoice:
        """Strikes if it can. Otherwise walks up to the target, and then turns and steps until it can, or gives up."""
        planner, is_standing = self.planner, state.hub == STAND
        if last.is_done:
            return self._take_step(StepRequest("stand"), state, desired, last)
        if desired.is_new:
            last = replace(last, refusal=planner.refusal(command))
        may_strike = is_standing and not last.refusal
        if may_strike and (strike := planner.find_strike(state, desired.course, command, last.motion)):
            return _to_choice(strike, replace(last, is_done=True))

        approach, distance = planner.approach(desired, command), abs(command.ground_position - state.ground_position)
        if not (is_standing and (distance < APPROACH_RADIUS or approach.remaining < MIN_WALK_DISTANCE)):
            return self._take_step(request_step(state, approach, is_standing), state, desired, last)

        request = planner.request_adjustment(state, command)
        if last.motion.space in planner.aimers:  # the box after a strike was too small, and standing's is larger
            request = StepRequest("stand")
        elif last.adjustments >= MAX_ADJUSTMENTS or (last.refusal and request.kind == "step"):
            request = StepRequest("stand")
            last = replace(last, is_done=True, refusal=last.refusal or "No room to get near")
        return self._take_step(request, state, desired, replace(last, adjustments=last.adjustments + 1))

    def _take_step(
        self, request: StepRequest, state: WalkerState, desired: DesiredTrajectory, last: ParametricMemory
    ) -> StepChoice:
        def make_step(request: StepRequest) -> tuple[StepChoice, float]:
            motion = self._nearest_motion(request, last.motion)
            return _to_choice(motion, last), _final_speed(motion.step)

        return choose_safe_step(request, state, desired.course, make_step)

    def _nearest_motion(self, request: StepRequest, last: ParametricMotion) -> ParametricMotion:
        """The motion nearest to `request` that may follow `last`, or the first on the way to such a one."""
        graph = self.graph
        gait = "run" if request.speed > MIN_RUN_SPEED and graph.has_kind("run") else "walk"
        kind = gait if request.kind == "stride" else request.kind
        motions = [
            graph.next_motion(last, index, _requested_params(space, request))
            for index in graph.spaces_towards(last.space, kind if graph.has_kind(kind) else "stand")
            if isinstance(space := graph.spaces[index], LocomotionSpace)
        ]
        return min(motions, key=lambda motion: _step_cost(motion.step, request))


def _requested_params(space: LocomotionSpace, request: StepRequest) -> np.ndarray:
    """A request as parameters of a space. A walk or a start is slowed until it can turn so far."""
    speed = request.speed
    if space.kind in ("walk", "start"):
        speeds = np.linspace(space.speeds[0], space.speeds[-1], TRIED_SPEEDS)
        limits = (np.interp(speeds, space.speeds, [edge.turns[end] for edge in space.edges]) for end in (0, -1))
        errors = np.abs(np.clip(request.turn, *limits) - request.turn)
        speed = min(speed, speeds[errors < errors.min() + 0.15][-1]) if errors[-1] > 0.15 else speed
    return space.params_for(turn=request.turn, speed=speed, length=request.length)


def _step_cost(step: Step, request: StepRequest) -> float:
    ahead, _, turn = step.root_motion[-1].tolist()
    length_error = abs(ahead - request.length) if request.kind in ("step", "stop") else 0
    return abs(turn - request.turn) + LENGTH_COST * length_error + DELAY_COST * step.duration


def _final_speed(step: Step) -> float:
    """The speed over a step's last frame, which is near enough to judge the room that a stop needs."""
    track = step_track(step)
    return float(abs(track[-1] - track[-2]) * (len(track) - 1) / step.duration) * (step.target != STAND)


def _to_choice(motion: ParametricMotion, last: ParametricMemory) -> StepChoice:
    is_still = motion.space == last.motion.space == STAND_SPACE
    step = motion.step if is_still else InertializedStep(last.motion.step, motion.step)
    return StepChoice(step, replace(last, motion=motion), is_stuck=bool(last.refusal))


METHOD = ParametricMethod
