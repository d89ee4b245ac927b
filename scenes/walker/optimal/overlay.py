"""Draws a decision: the value function, the candidate steps, and where each policy would go."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scenes.walker.method import Moment
from scenes.walker.optimal.insight import AROUND, DEAREST, ROLL_OUT_SECONDS, WASH_GAPS, WIDEST, Insight, value_inks
from scenes.walker.optimal.tasks import FollowLine, StandAt, Task
from viewer.kit.diagrams import CARD_BACKGROUND, CYAN, GOLD, LIME, MUTED, WHITE, Card, Drawing, to_pixels
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground, wrap_angle

FADE = 0.3  # seconds from one decision's washes to the next one's
POLICIES = (("Greedy", CYAN), ("Near-optimal", LIME))
LISTED = 4  # candidates
ONWARD = 0.45  # metres of line that show the way that a candidate ends up facing
_DIAL_RADII, _DIAL_OPACITIES = np.array([(0.75, 0), (1.2, 0.22), (1.22, 0.9), (1.4, 0.9), (1.42, 0)]).T[..., None]
_DARK = (*CARD_BACKGROUND[:3], 1.0)
_NO_SHADOW = value_inks(np.zeros((len(WASH_GAPS), len(AROUND))), 0.0)
_SCALE = to_pixels(value_inks(DEAREST * np.linspace(0, 1, 64)[None] ** 2))


def washes(drawing: Drawing, moment: Moment, now: Insight, before: Insight) -> None:
    share = 1.0 if moment.search_step else min((moment.time - moment.stride.start.time) / FADE, 1)
    centres, radii = np.append(moment.course.centres, moment.course.balls(moment.time)[0]), now.obstacles.radii
    (shadows, dial), (old_shadows, old_dial) = _wash_inks(now), _wash_inks(before)
    for shown in sorted(shadows | (old_shadows if share < 1 else {})):
        inks = _faded(old_shadows.get(shown, _NO_SHADOW), shadows.get(shown, _NO_SHADOW), share)
        drawing.gradient(centres[shown] + (radii[shown] + WASH_GAPS) * AROUND, inks)
    drawing.gradient(moment.spot + _DIAL_RADII * AROUND, _faded(old_dial, dial, share))


@lru_cache(4)
def _wash_inks(insight: Insight) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """Round each obstacle that adds anything to the value, and round the walker."""
    shown = np.flatnonzero(insight.shadows.max(axis=(1, 2)) > 0.1)
    shadows = insight.shadows[shown]
    opacities = 0.85 * smoothstep(np.clip(1.5 * shadows - 0.1, 0, 1)) * np.minimum(WASH_GAPS[-1] - WASH_GAPS, 1)
    inks = dict(zip(shown.tolist(), value_inks(shadows, opacities), strict=True))
    return inks, value_inks(insight.dial, _DIAL_OPACITIES)


def _faded(old: np.ndarray, new: np.ndarray, share: float) -> np.ndarray:
    return new if share == 1 else old + share * (new - old)


@lru_cache(4)
def decision(insight: Insight, inequalities: tuple[int, ...], step: int) -> Drawing:
    """All that holds throughout a stride. `inequalities` has a count for each round, and `step` is 0 for the end."""
    drawing, rounds = Drawing(), len(inequalities)
    _roll_outs(drawing, insight)
    shown = insight.ranking[::-1][: step - rounds if step > rounds else None]
    _candidates(drawing, insight, shown)
    _value_card(drawing.card(_title_of(insight.task)), insight)
    if 0 < step <= rounds:
        _rounds_card(drawing.card("The linear programs"), inequalities, step - 1)
    else:
        card = drawing.card(f"Candidate {len(shown)}" if step else "The least total is taken")
        _steps_card(card, insight, shown[::-1][:LISTED], shown[-1])
    _policies_card(drawing, insight)
    return drawing


def _roll_outs(drawing: Drawing, insight: Insight) -> None:
    have_parted = abs(insight.roll_outs[0].spots[-1] - insight.roll_outs[1].spots[-1]) > 0.7
    for (name, ink), walk in zip(POLICIES, insight.roll_outs, strict=True):
        drawing.line(walk.spots, _DARK, 0.085)
        drawing.line(walk.spots, ink, 0.05)
        drawing.dots(walk.spots[-1], ink, 0.08)
        bumps, arms = walk.spots[walk.bumps[:1], None], 0.15 * np.array([1 + 1j, 1 - 1j])
        drawing.strokes(bumps - arms, bumps + arms, WHITE, 0.07)
        if len(bumps):
            drawing.label(f"{name} collides", from_ground(bumps[0, 0], 0.3), ink, 18)
        elif have_parted:
            drawing.label(name, walk.spots[-1], ink, 18)


def _candidates(drawing: Drawing, insight: Insight, shown: Sequence[int]) -> None:
    """The last of `shown` stands out."""
    weighed = insight.candidates
    tracks, inks = weighed.strides.tracks[shown], value_inks(3 * (weighed.totals[shown] - weighed.totals.min()))
    tracks = np.column_stack(
        [tracks[:, ::2], tracks[:, -1] + ONWARD * np.exp(1j * weighed.strides.headings[shown, -1])]
    )
    drawing.line(tracks, inks[:, None], 0.022)
    drawing.dots(tracks[:, -1], inks, 0.04)
    drawing.line(tracks[-1], WHITE, 0.05)
    drawing.dots(tracks[-1, -1], WHITE, 0.07)


def _value_card(card: Card, insight: Insight) -> None:
    chart = card.chart(130, (-WIDEST, WIDEST), (-90, 90), "Across: offset ±2 m. Up: heading ±90°")
    chart.image(insight.chart)
    heading = np.degrees(wrap_angle(insight.stride.end.heading - insight.way))
    chart.dots(0, heading, WHITE, 6.5)
    chart.dots(0, heading, _DARK, 4.5)
    scale = card.chart(20, (0, 1), (0, 1))
    scale.image(_SCALE)
    scale.label("cheap future", 0.03, 0.5, _DARK, (0, 0.5))
    scale.label("dear", 0.97, 0.5, WHITE, (1, 0.5))


def _steps_card(card: Card, insight: Insight, listed: Sequence[int], marked: int) -> None:
    weighed, repertoire = insight.candidates, insight.values.repertoire
    card.text(f"{len(weighed.totals)} steps", "cost a second" if insight.is_greedy else "cost + value", size=16)
    for index in listed:
        step, cost, total = weighed.strides.steps[index], weighed.costs[index], weighed.totals[index]
        turn = round(np.degrees(weighed.strides.headings[index, -1] - weighed.strides.headings[index, 0]))
        name = repertoire.kinds[step].capitalize()
        pace = repertoire.paces[repertoire.targets[step]]
        name += f" {pace:.1f} m/s" * bool(pace) + f", {abs(turn)}° {'L' if turn > 0 else 'R'}" * bool(turn)
        figure = f"{total:.2f}" if insight.is_greedy else f"{cost:.2f} + {total - cost:.2f}"
        card.bar(name, total / (weighed.totals[listed].max() + 1e-9), figure, GOLD if index == marked else MUTED)


def _rounds_card(card: Card, inequalities: Sequence[int], shown: int) -> None:
    card.text("Roll out, add, solve", "inequalities", size=16)
    for done, count in enumerate(inequalities):
        figure, share = (f"{count:,}", count / inequalities[-1]) if done <= shown else ("", 0)
        card.bar(f"Round {done + 1}", share, figure, GOLD if done == shown else MUTED)


def _policies_card(drawing: Drawing, insight: Insight) -> None:
    card = drawing.card(f"Cost of the next {ROLL_OUT_SECONDS:g} s")
    for (name, ink), walk, is_used in zip(
        POLICIES, insight.roll_outs, (insight.is_greedy, not insight.is_greedy), strict=True
    ):
        card.legend(ink, name + ", in use" * is_used, "hit, " * bool(len(walk.bumps)) + f"{walk.cost:.2f}")


def _title_of(task: Task) -> str:
    if isinstance(task, FollowLine | StandAt):
        return "Value: follow the path" if isinstance(task, FollowLine) else "Value: stand at the goal"
    return "Value: keep the heading" if task.speed else "Value: stand still"
