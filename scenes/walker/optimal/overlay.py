"""Near-optimal control's overlay: the value function, the candidate steps, and where each policy would go."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from scenes.walker.method import Decision, FrameContext
from scenes.walker.optimal import policy
from scenes.walker.optimal.policy import ActionValues, LearnedValues, Obstacles, PolicyRollout, StepPolicy
from scenes.walker.optimal.tasks import FollowLine, FollowRoute, KeepHeading, StandAt, Task
from viewer.kit.diagrams import CARD_BACKGROUND, CYAN, GOLD, LIME, MUTED, WHITE, Card, Drawing, colour_map, to_pixels
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground, wrap_angle

ROLLOUT_DURATION = 4.0  # seconds
FADE_DURATION = 0.3  # seconds from one decision's value fields to the next one's
FIELD_RANGE = 6.0  # metres from the walker within which an obstacle's value is drawn
CHART_HALF_WIDTH = 2.0  # metres
DARKEST_VALUE = 8.0
LISTED_STEPS = 4  # on the card
HEADING_LINE = 0.45  # metres of line that show which way a candidate step ends up facing
POLICY_STYLES = (("Greedy", CYAN), ("Near-optimal", LIME))

_CIRCLE = np.exp(1j * np.linspace(-np.pi, np.pi, 55))
_FIELD_GAPS = np.array([0, 0.3, 0.55, 0.75, 0.95, 1.2, 1.5, 1.9, 2.3, 2.9, 3.5])[:, None]  # metres from an obstacle
_RING_RADII, _RING_OPACITIES = np.array([(0.75, 0), (1.2, 0.22), (1.22, 0.9), (1.4, 0.9), (1.42, 0)]).T[..., None]
_DARK = (*CARD_BACKGROUND[:3], 1.0)


def _value_colours(values: np.ndarray, opacity: np.ndarray | float = 1.0) -> np.ndarray:
    """Pale for 0 and dark for a high value. Low values get more of the scale."""
    return colour_map(1 - np.sqrt(np.clip(values / DARKEST_VALUE, 0, 1)), opacity)


_EMPTY_FIELD = _value_colours(np.zeros((len(_FIELD_GAPS), len(_CIRCLE))), 0.0)
_COLOUR_SCALE = to_pixels(_value_colours(DARKEST_VALUE * np.linspace(0, 1, 64)[None] ** 2))


@dataclass(frozen=True, eq=False)
class PolicyDebugView:
    """What the overlay shows of one decision. Each part is computed once, when it is first drawn.

    The value function is sampled around the state in which the chosen step ends.
    """

    decision: Decision
    values: LearnedValues
    is_greedy: bool

    @property
    def task(self) -> Task:
        return self.decision.choice.memory

    @cached_property
    def candidates(self) -> ActionValues:
        in_use = StepPolicy(self.values.actions, None if self.is_greedy else self.values)
        return policy.rate_actions(in_use, self.decision.start, self.task, self.decision.desired.course)

    @cached_property
    def rollouts(self) -> tuple[PolicyRollout, PolicyRollout]:
        """The greedy policy's roll-out, and the near-optimal one's."""
        actions, start = self.values.actions, (self.decision.start, self.task, self.decision.desired.course)
        greedy, optimal = StepPolicy(actions), StepPolicy(actions, self.values)
        return policy.roll_out(greedy, *start, ROLLOUT_DURATION), policy.roll_out(optimal, *start, ROLLOUT_DURATION)

    @cached_property
    def obstacles(self) -> Obstacles:
        return Obstacles.at(self.decision.desired.course, self.decision.end.time)

    @cached_property
    def desired_yaw(self) -> float:
        """The yaw of the desired velocity or, if that is 0, of the walker."""
        velocity = self.task.desired_motion(np.array([self.decision.end.ground_position]))[0][0]
        return float(np.angle(velocity)) if velocity else self.decision.end.yaw

    @cached_property
    def ring_colours(self) -> np.ndarray:
        """The ring round the walker, which shows the value of facing each way."""
        values = self._relative_values(np.array([self.decision.end.ground_position]), np.angle(_CIRCLE))
        return _value_colours(values, _RING_OPACITIES)

    @cached_property
    def field_colours(self) -> dict[int, np.ndarray]:
        """By obstacle, a polar grid of what it adds to the value of passing there. One that adds little has none."""
        end, task, obstacles = self.decision.end, self.task, self.obstacles
        task = KeepHeading(task.speed, self.desired_yaw) if isinstance(task, FollowRoute) else task
        if not len(near := np.flatnonzero(np.abs(obstacles.centres - end.ground_position) < FIELD_RANGE)):
            return {}
        each = (near, None, None, None)
        alone = Obstacles(obstacles.centres[each], obstacles.radii[each], obstacles.velocities[each])
        points = alone.centres[..., 0] + (alone.radii[..., 0] + _FIELD_GAPS) * _CIRCLE
        velocities = task.desired_motion(points)[0]
        yaws = np.where(velocities == 0, end.yaw, np.angle(velocities))
        values = self.values.obstacle_values(task, end.hub, points, yaws, alone)[..., 0]
        shown = values.max(axis=(1, 2)) > 0.1
        opacities = 0.85 * smoothstep(1.5 * values[shown] - 0.1) * np.minimum(_FIELD_GAPS[-1] - _FIELD_GAPS, 1)
        return dict(zip(near[shown].tolist(), _value_colours(values[shown], opacities), strict=True))

    @cached_property
    def chart_pixels(self) -> np.ndarray:
        """The whole value: across, by the offset from the walker's left to its right; and up, by yaw."""
        offsets = 1j * np.linspace(CHART_HALF_WIDTH, -CHART_HALF_WIDTH, 27) * np.exp(1j * self.desired_yaw)
        yaws = self.desired_yaw + np.linspace(-np.pi / 2, np.pi / 2, 13)[:, None]
        return to_pixels(_value_colours(self._relative_values(self.decision.end.ground_position + offsets, yaws)))

    def _relative_values(self, points: np.ndarray, yaws: np.ndarray) -> np.ndarray:
        """The values of these states, less the lowest of them."""
        task, hub = self.task, self.decision.end.hub
        values = self.values.task_values(task, hub, *task.coordinates(points, yaws))
        values = values + self.values.obstacle_values(task, hub, points, yaws, self.obstacles).sum(axis=-1)
        return values - values.min()


def draw_value_fields(drawing: Drawing, context: FrameContext, now: PolicyDebugView, before: PolicyDebugView) -> None:
    """Shades the floor round the obstacles and the walker by value, fading in from the decision `before`."""
    fraction = 1.0 if context.search_step else min((context.time - context.decision.start.time) / FADE_DURATION, 1)

    def fade(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return new if fraction == 1 else old + fraction * (new - old)

    centres, radii = np.append(context.course.centres, context.course.balls(context.time)[0]), now.obstacles.radii
    for index in sorted(now.field_colours | (before.field_colours if fraction < 1 else {})):
        colours = fade(before.field_colours.get(index, _EMPTY_FIELD), now.field_colours.get(index, _EMPTY_FIELD))
        drawing.gradient(centres[index] + (radii[index] + _FIELD_GAPS) * _CIRCLE, colours)
    drawing.gradient(context.ground_position + _RING_RADII * _CIRCLE, fade(before.ring_colours, now.ring_colours))


@lru_cache(4)
def draw_decision(view: PolicyDebugView, inequalities: tuple[int, ...], stage: int) -> Drawing:
    """What stays the same throughout a step. `inequalities` has a count for each round, and `stage` 0 is the end."""
    drawing, rounds = Drawing(), len(inequalities)
    worst_first = np.argsort(view.candidates.totals, kind="stable")[::-1].tolist()
    shown = worst_first[: stage - rounds] if stage > rounds else worst_first
    _draw_rollouts(drawing, view.rollouts)
    _draw_candidates(drawing, view.candidates, shown)
    _draw_value_card(drawing.card(_value_title(view.task)), view)
    if 0 < stage <= rounds:
        _draw_rounds_card(drawing.card("The linear programs"), inequalities, stage - 1)
    else:
        card = drawing.card(f"Candidate {len(shown)}" if stage else "The least total is taken")
        _draw_candidates_card(card, view, shown[::-1][:LISTED_STEPS])
    card, in_use = drawing.card(f"Cost of the next {ROLLOUT_DURATION:g} s"), (view.is_greedy, not view.is_greedy)
    for (name, colour), rollout, is_used in zip(POLICY_STYLES, view.rollouts, in_use, strict=True):
        cost = "hit, " * bool(len(rollout.collisions)) + f"{rollout.cost:.2f}"
        card.legend(colour, name + ", in use" * is_used, cost)
    return drawing


def _draw_rollouts(drawing: Drawing, rollouts: tuple[PolicyRollout, PolicyRollout]) -> None:
    have_parted = abs(rollouts[0].ground_positions[-1] - rollouts[1].ground_positions[-1]) > 0.7
    for (name, colour), rollout in zip(POLICY_STYLES, rollouts, strict=True):
        track = rollout.ground_positions
        drawing.line(track, _DARK, 0.085)
        drawing.line(track, colour, 0.05)
        drawing.dots(track[-1], colour, 0.08)
        collisions, arms = track[rollout.collisions[:1], None], 0.15 * np.array([1 + 1j, 1 - 1j])
        drawing.strokes(collisions - arms, collisions + arms, WHITE, 0.07)
        if len(collisions):
            drawing.label(f"{name} collides", from_ground(collisions[0, 0], 0.3), colour, 18)
        elif have_parted:
            drawing.label(name, track[-1], colour, 18)


def _draw_candidates(drawing: Drawing, candidates: ActionValues, shown: Sequence[int]) -> None:
    """Draws the tracks of some candidate steps, coloured by their totals. The last is highlighted."""
    tracks, end_yaws = candidates.tracks.ground_positions[shown], candidates.tracks.yaws[shown, -1]
    tracks = np.column_stack([tracks[:, ::2], tracks[:, -1] + HEADING_LINE * np.exp(1j * end_yaws)])
    colours = _value_colours(3 * (candidates.totals[shown] - candidates.totals.min()))
    drawing.line(tracks, colours[:, None], 0.022)
    drawing.dots(tracks[:, -1], colours, 0.04)
    drawing.line(tracks[-1], WHITE, 0.05)
    drawing.dots(tracks[-1, -1], WHITE, 0.07)


def _value_title(task: Task) -> str:
    if isinstance(task, FollowLine | StandAt):
        return "Value: follow the path" if isinstance(task, FollowLine) else "Value: stand at the goal"
    return "Value: keep the heading" if task.speed else "Value: stand still"


def _draw_value_card(card: Card, view: PolicyDebugView) -> None:
    chart = card.chart(130, (-CHART_HALF_WIDTH, CHART_HALF_WIDTH), (-90, 90), "Across: offset ±2 m. Up: heading ±90°")
    chart.image(view.chart_pixels)
    degrees = np.degrees(wrap_angle(view.decision.end.yaw - view.desired_yaw))
    chart.dots(0, degrees, WHITE, 6.5)
    chart.dots(0, degrees, _DARK, 4.5)
    scale = card.chart(20, (0, 1), (0, 1))
    scale.image(_COLOUR_SCALE)
    scale.label("cheap future", 0.03, 0.5, _DARK, (0, 0.5))
    scale.label("dear", 0.97, 0.5, WHITE, (1, 0.5))


def _draw_candidates_card(card: Card, view: PolicyDebugView, listed: Sequence[int]) -> None:
    """A bar for each of some candidate steps. The first is highlighted."""
    candidates, tracks, actions = view.candidates, view.candidates.tracks, view.values.actions
    card.text(f"{len(candidates.totals)} steps", "cost a second" if view.is_greedy else "cost + value", size=16)
    for index in listed:
        action, cost, total = tracks.actions[index], candidates.costs[index], candidates.totals[index]
        speed = actions.hub_speeds[actions.targets[action]]
        turn = round(np.degrees(tracks.yaws[index, -1] - tracks.yaws[index, 0]))
        name = actions.kinds[action].capitalize()
        name += f" {speed:.1f} m/s" * bool(speed) + f", {abs(turn)}° {'L' if turn > 0 else 'R'}" * bool(turn)
        text = f"{total:.2f}" if view.is_greedy else f"{cost:.2f} + {total - cost:.2f}"
        card.bar(name, total / (candidates.totals[listed].max() + 1e-9), text, GOLD if index == listed[0] else MUTED)


def _draw_rounds_card(card: Card, inequalities: Sequence[int], current: int) -> None:
    card.text("Roll out, add, solve", "inequalities", size=16)
    for index, count in enumerate(inequalities):
        text, fraction = (f"{count:,}", count / inequalities[-1]) if index <= current else ("", 0)
        card.bar(f"Round {index + 1}", fraction, text, GOLD if index == current else MUTED)
