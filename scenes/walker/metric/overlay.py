"""The learned metric's overlay: the weights on the body, the transitions on the floor, the fit, and the preview."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from scenes.walker.graph.search import StepTable, search_tree_of
from scenes.walker.method import Decision, FrameContext, world_clip
from scenes.walker.metric.cost import JOINT_BONES, UNIFORM_WEIGHTS, TransitionMetric, concordance, fit_weights
from scenes.walker.metric.ratings import JOINTS, Ratings
from scenes.walker.metric.transitions import HALF_FADE, HALF_PREVIEW, SplicedStep, Transitions
from scenes.walker.simulation import CAMERA_YAW
from scenes.walker.steps import step_track
from viewer.kit import diagrams
from viewer.kit.diagrams import CORAL, CYAN, GOLD, MUTED, VIOLET, WHITE, Card, Chart, Drawing, fade
from viewer.kit.figures import mannequin, skinning_matrices
from viewer.motion.clip import Clip
from viewer.motion.graph.graph import FPS, MotionGraph
from viewer.motion.humanoid import MIRROR_BONES
from viewer.motion.root_motion import transform_root
from viewer.scene.frame import Disc, Model, Shape

PLOT_OCTAVES = 4.0  # of cost, on either side of the threshold
PLOT_HEIGHT, PIXELS_PER_POINT = 112, 2
PREVIEW_PERIOD = 2.0  # seconds
_PREVIEW_OFFSET = (1.2 - 0.9j) * np.exp(1j * CAMERA_YAW)  # from the walker: in front and to the left, clear of cards
_PREVIEW_TINT = np.array([[0.5, 0.3, 1.0, 1.0]])


def joint_discs(decision: Decision, time: float, weights: np.ndarray) -> list[Shape]:
    """A disc on each of the walker's joints, with an area that shows its weight."""
    positions = _world_positions(decision)
    frame = (time - decision.start.time) / decision.step.duration * (len(positions) - 1)
    before = int(np.clip(frame, 0, len(positions) - 2))
    now = positions[before] + (positions[before + 1] - positions[before]) * (frame - before)
    return [
        Disc(now[bone], 1 + 6.5 * weight**0.5, colour, outline=outline)
        for joint, weight in zip(JOINTS, weights.tolist(), strict=True)
        for bone in {JOINT_BONES[joint][0], MIRROR_BONES[JOINT_BONES[joint][0]]}
        for colour, outline in ((fade(GOLD, 0.85), 0), (diagrams.CARD_BACKGROUND, 1))
    ]


@lru_cache(2)
def _world_positions(decision: Decision) -> np.ndarray:
    return world_clip(decision).world_positions()


@lru_cache(2)
def draw_transitions(table: StepTable, decisions: tuple[Decision, ...]) -> Drawing:
    """The walk that the last decision planned, and a bar across the track at each transition, ahead and behind."""
    drawing, steps, state = Drawing(), [(decision.start, decision.step) for decision in decisions], decisions[-1].end
    if (tree := search_tree_of(table, decisions[-1])) and (best := tree.best_path()):
        drawing.line(decisions[-1].start.to_world(tree.tracks(table, best)), GOLD, 0.03)
        for row in tree.steps[best[1:]]:
            steps.append((state, table.steps[row]))
            state = state.after(table.steps[row])
    for start, step in steps:
        if isinstance(step, SplicedStep):
            middle = step_track(step)[step.transition_frame]
            across = 0.2j * np.exp(1j * step.root_motion[step.transition_frame, 2])
            drawing.strokes(start.to_world(middle - across), start.to_world(middle + across), VIOLET, 0.06)
    return drawing


def draw_preview(graph: MotionGraph, transitions: Transitions, context: FrameContext) -> Drawing:
    """A figure beside the walker that repeats the transition to be rated.

    Each repeat keeps to one point of the floor, even if the walker moves, so that any foot slide can be seen.
    """
    drawing, number = Drawing(), context.settings.shown_transition
    start_time, elapsed = PREVIEW_PERIOD * (context.time // PREVIEW_PERIOD), context.time % PREVIEW_PERIOD
    root = next(decision.root for decision in context.decisions if decision.end.time > start_time)
    centre = complex(np.interp(start_time, root.times, root.ground_positions)) + _PREVIEW_OFFSET
    clip = _preview_clip(graph, transitions, (number - 1) % len(transitions))
    clip_time = elapsed - (PREVIEW_PERIOD - 2 * HALF_PREVIEW / FPS) / 2
    pose = transform_root(clip.resampled(np.array([clip_time]), FPS), 0.0, centre).world_pose()
    drawing.models.append(Model(mannequin(), skinning_matrices(pose), _PREVIEW_TINT))
    is_fading = abs(clip_time * FPS - HALF_PREVIEW) < 2 * HALF_FADE
    drawing.dots(centre, WHITE if is_fading else fade(VIOLET, 0.9), 0.4, outline=0.03)
    drawing.label(f"Transition {number}: good or bad?", (centre.imag, 1.95, centre.real), VIOLET, 18)
    return drawing


@lru_cache(4)
def _preview_clip(graph: MotionGraph, transitions: Transitions, index: int) -> Clip:
    """A transition's preview, moved so that at the transition it is at the origin and side on to the camera."""
    step = transitions.preview(graph, index)
    turn = CAMERA_YAW + np.pi / 2 - step.root_motion[step.transition_frame, 2]
    return transform_root(step.clip(), turn, -step_track(step)[step.transition_frame] * np.exp(1j * turn))


@lru_cache(8)
def fit_with_cards(ratings: Ratings, count: int) -> tuple[np.ndarray, list[Card]]:
    """The weights fitted to the first `count` ratings, and cards of them and of the costs that they give."""
    weights = fit_weights(used := ratings[:count])
    return weights, [_weights_card(weights), _costs_card(used, weights, len(ratings))]


def _weights_card(weights: np.ndarray) -> Card:
    card, full_scale = Card("Joint weights"), max(1.25 * float(weights.max()), 3.0)
    top = card.height
    for name, weight in zip(JOINTS, weights.tolist(), strict=True):
        card.bar(name.capitalize(), weight / full_scale, f"{weight:.2f}")
    chart = Chart(card.shapes, top - 2, diagrams.ROW_HEIGHT * (len(weights) + 0.6), (0, diagrams.CHART_WIDTH), (0, 1))
    uniform_x = (diagrams.CHART_WIDTH + 8) / full_scale - 4  # a bar overhangs the card's text by 4 points at each end
    chart.line([uniform_x] * 2, [0, 1], fade(WHITE, 0.7), 1.5)
    chart.label("uniform", uniform_x + 6, 0.02, MUTED, (0, 0.5))
    card.height += 0.75 * diagrams.ROW_HEIGHT
    return card


def _costs_card(ratings: Ratings, fitted: np.ndarray, total: int) -> Card:
    """A strip plot of the ratings by cost, under the fitted weights and uniform ones. The newest rating is ringed."""
    card = Card(f"{len(ratings)} ratings" if len(ratings) == total else f"Rating {len(ratings)} of {total}")
    chart = card.chart(PLOT_HEIGHT, (-PLOT_OCTAVES, PLOT_OCTAVES), (0, 2))
    image = Image.new("RGB", (PIXELS_PER_POINT * diagrams.CHART_WIDTH, PIXELS_PER_POINT * PLOT_HEIGHT), (17, 24, 36))
    pen, jitter = ImageDraw.Draw(image), 0.1 + 0.5 * (np.arange(len(ratings)) * 0.618 % 1)
    good_rgb, bad_rgb = (tuple(round(255 * channel) for channel in colour[:3]) for colour in (CYAN, CORAL))
    newest = []
    for row, weights in enumerate((fitted, UNIFORM_WEIGHTS)):
        costs = TransitionMetric.from_weights(weights, ratings).costs(ratings.differences)
        octaves = np.clip(np.log2(costs + 1e-9), 0.15 - PLOT_OCTAVES, PLOT_OCTAVES - 0.15)
        pixels = np.c_[0.5 + octaves / (2 * PLOT_OCTAVES), 1 - (row + jitter) / 2] * image.size
        for pixel, is_bad in zip(pixels.tolist(), ratings.is_bad, strict=True):
            pen.circle(pixel, 2.0 * PIXELS_PER_POINT, bad_rgb if is_bad else good_rgb)
        newest.append((octaves[-1:], row + jitter[-1:]))
    chart.image(np.asarray(image))
    chart.line([0, 0], [0, 2], fade(WHITE, 0.5), 1)
    for row, (name, weights) in enumerate((("Fitted", fitted), ("Uniform", UNIFORM_WEIGHTS))):
        chart.label(name, 0.1 - PLOT_OCTAVES, row + 0.83, WHITE, (0, 0.5))
        if ratings.has_both_verdicts:
            score = f"{concordance(ratings, weights):.1%} in order"
            chart.label(score, PLOT_OCTAVES - 0.1, row + 0.83, WHITE, (1, 0.5))
        chart.dots(*newest[row], WHITE, 6.5, outline=1.5)

    legend = Chart(card.shapes, card.height, diagrams.ROW_HEIGHT, (0, 1), (0, 1))
    legend.label("Low cost", 0, 0.6, MUTED, (0, 0.5))
    legend.label("High cost", 1, 0.6, MUTED, (1, 0.5))
    for x, colour, verdict in ((0.32, CYAN, "Good"), (0.54, CORAL, "Bad")):
        legend.dots(x, 0.6, colour, 4)
        legend.label(verdict, x + 0.03, 0.6, colour, (0, 0.5))
    card.height += diagrams.ROW_HEIGHT - 2
    return card
