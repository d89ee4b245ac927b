"""The interpolated graph's overlay: the search on the floor, the two paths as ghosts, and cards of figures."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scenes.walker.interpolated.beam_search import BEAM_DEPTH, beam_search, best_moves
from scenes.walker.interpolated.graph import COMPRESSION_STAGES, InterpolatedGraph, InterpolatedStep, MoveTable
from scenes.walker.interpolated.heuristic import UNREACHABLE
from scenes.walker.interpolated.search import INFLATIONS, Answer, AraStar, SearchCursor
from scenes.walker.method import Decision, FrameContext
from scenes.walker.simulation import LANE_OFFSET
from scenes.walker.steps import WalkerState
from viewer.kit.diagrams import CARD_BACKGROUND, CORAL, CYAN, GOLD, MUTED, VIOLET, WHITE, Drawing, fade
from viewer.math.filters import smoothstep
from viewer.math.ground import from_ground
from viewer.motion.clip import WorldPose
from viewer.motion.graph.graph import FPS, STAND
from viewer.motion.root_motion import root_track, transform_root
from viewer.scene.frame import SRGBA

FRONTIER_COLOUR, CLOSED_COLOUR = CYAN, VIOLET
PATH_COLOURS: tuple[SRGBA, SRGBA] = ((0.4, 0.65, 1, 1), CORAL)
MAX_FRONTIER_DOTS = 2000
GHOST_OFFSETS = np.array([-0.5, 0.5]) * LANE_OFFSET  # from the walker, so that no figure hides another
GHOST_STEPS = 4  # for which each ghost's track is drawn
GHOST_FADE = 0.5  # seconds, after a start and before a stop


def draw_overlay(graph: InterpolatedGraph, context: FrameContext) -> Drawing:
    """The whole overlay. The ghosts are hidden while the user steps through the search."""
    drawing, (still, steps_ahead) = Drawing(), _draw_decision(graph, context.decision, context.search_step)
    drawing.add(still)
    if not context.search_step and isinstance(step := context.decision.step, InterpolatedStep):
        _draw_ghosts(drawing, context, step, steps_ahead[:GHOST_STEPS])
    return drawing


def stage_count(decision: Decision) -> int:
    """The stages of the overlay: the expansions of ARA*, or the levels of the beam search."""
    if cursor := decision.choice.memory.cursor:
        return cursor.progress.expansions
    return BEAM_DEPTH if decision.desired.velocity and isinstance(decision.step, InterpolatedStep) else 0


@lru_cache(4)
def _draw_decision(
    graph: InterpolatedGraph, decision: Decision, stage: int | None
) -> tuple[Drawing, tuple[InterpolatedStep, ...]]:
    """What stays the same throughout a step, and the planned steps from its start on."""
    drawing, plan, made = Drawing(), [decision.step] if isinstance(decision.step, InterpolatedStep) else [], 0
    path1_hub = decision.memory.path1_hub if decision.memory else STAND
    if cursor := decision.choice.memory.cursor:
        moves, made = _draw_ara_star(drawing, cursor, stage), 0 if stage else cursor.progress.moves_made
        plan = graph.steps(graph.walking_moves, moves[:made], cursor.problem.start.hub)
        plan += graph.steps(graph.walking_moves, moves[made:], path1_hub)
    elif stage_count(decision):
        plan = graph.steps(graph.moves, _draw_beam_search(drawing, graph.moves, decision, stage), path1_hub)
    _add_weights_card(drawing, plan, made)
    card = drawing.card("Edges, as it is compressed")
    for name, size in zip(COMPRESSION_STAGES, graph.sizes.tolist(), strict=True):
        card.bar(name, (size / graph.sizes[0]) ** (1 / 3), f"{size:,}", VIOLET)
    return drawing, tuple(plan[made:])


def _draw_ara_star(drawing: Drawing, cursor: SearchCursor, stage: int | None) -> tuple[int, ...]:
    """Draws the search after `stage` expansions, or as the decision left it. Returns the best answer's moves."""
    progress, search, moves = cursor.progress, cursor.search, cursor.problem.moves
    nodes = search.expanded[: stage or progress.expansions]
    answers = [answer for answer in progress.answers if answer.expansions <= len(nodes)]
    is_kept = search.descendants(0 if stage else progress.root)[: len(nodes)]
    points = np.array([node.state.ground_position for node in nodes], complex)
    frontier, frontier_size = _frontier(search, np.flatnonzero(is_kept), answers[-1].cost if answers else UNREACHABLE)
    colours = np.where(is_kept[:, None], CLOSED_COLOUR, fade(CLOSED_COLOUR, 0.3))
    drawing.dots(frontier, fade(FRONTIER_COLOUR, 0.75), 0.022)
    drawing.strokes(points[[node.parent for node in nodes[1:]]], points[1:], colours[1:] * (1, 1, 1, 0.5), 0.016)
    drawing.dots(points, colours, 0.04)

    distinct = list({answer.moves: answer for answer in answers[::-1]}.values())[::-1]
    tracks = [_plan_track(moves, cursor.problem.start, answer.moves) for answer in distinct]
    for track in tracks[:-1]:
        drawing.line(track, WHITE, 0.035)
    if tracks:
        _draw_plan(drawing, tracks[-1])
    if len(tracks) > 1:
        farthest = tracks[0][np.abs(tracks[0][:, None] - tracks[-1]).min(axis=1).argmax()]
        drawing.label(f"First answer: {distinct[0].cost:.1f}", farthest)
    if stage:
        vertex, newest, yaw = nodes[-1].state
        children = newest + moves.ends[moves.leaving(vertex)] * np.exp(1j * yaw)
        drawing.strokes(newest, children, fade(FRONTIER_COLOUR, 0.3), 0.012)
        drawing.dots(points[-1], WHITE, 0.14, outline=0.04)
        drawing.label(f"Expansion {stage}", points[-1])
    _add_answers_card(drawing, answers, len(nodes), frontier_size)
    return answers[-1].moves if answers else ()


def _frontier(search: AraStar, rows: np.ndarray, best_cost: float) -> tuple[np.ndarray, int]:
    """The ground positions of some children of these nodes that might beat `best_cost`, and the count of all such."""
    moves, nodes = search.problem.moves, [search.expanded[row] for row in rows.tolist()]
    vertices, points, yaws = map(np.array, zip(*(node.state for node in nodes), strict=True))
    slack = best_cost - np.array([node.cost for node in nodes])
    parents, children = np.nonzero(search.estimates[rows] < slack[:, None])
    child_moves = children + moves.first_moves[vertices[parents]]
    is_open = moves.costs[child_moves] + search.estimates[rows[parents], children] < slack[parents]
    shown = np.flatnonzero(is_open)[:: 1 + int(is_open.sum()) // MAX_FRONTIER_DOTS]
    parents, child_moves = parents[shown], child_moves[shown]
    return points[parents] + moves.ends[child_moves] * np.exp(1j * yaws[parents]), int(is_open.sum())


def _add_answers_card(drawing: Drawing, answers: Sequence[Answer], closed_size: int, frontier_size: int) -> None:
    card, costs = drawing.card("Anytime A*: cost as ε falls"), [answer.cost for answer in answers]
    low, span = min(costs, default=0), max(float(np.ptp(costs or 0)), 1)
    chart = card.chart(92, (-0.7, len(INFLATIONS) - 0.3), (low - 0.6 * span, low + 1.2 * span))
    for stage in (0, 3, 5, 7, 9, 11):
        chart.label(f"{INFLATIONS[stage]:g}" if stage else f"ε {INFLATIONS[0]:g}", stage, -np.inf, MUTED, (0.5, 1))
    if answers:
        stages, best = [INFLATIONS.index(answer.inflation) for answer in answers], answers[-1]
        chart.line(np.repeat(stages, 2)[1:].tolist() + stages[-1:], np.repeat(costs, 2), fade(WHITE, 0.6))
        chart.dots(stages[:-1], costs[:-1], WHITE, 2.5)
        chart.dots(stages[-1], best.cost, GOLD, 5)
        card.legend(GOLD, f"Best, within {best.bound - 1:.0%} of optimal", f"{best.cost:.1f}")
        card.legend(WHITE, "Earlier answers", f"from {costs[0]:.1f}" if costs[0] > best.cost else "")
    else:
        card.legend(GOLD, "No answer yet")
        card.legend(WHITE, "Earlier answers")
    card.legend(CLOSED_COLOUR, "Closed states", f"{closed_size:,}")
    card.legend(FRONTIER_COLOUR, "Frontier", f"{frontier_size:,}")


def _draw_beam_search(drawing: Drawing, table: MoveTable, decision: Decision, stage: int | None) -> list[int]:
    """Draws the search to a depth of `stage`, or all of it. Returns the best moves."""
    levels = beam_search(table, decision.start, decision.desired)[:stage]
    for level in levels:
        drawing.dots(level.ends, fade(FRONTIER_COLOUR, 0.55), 0.015)
    for level in levels:
        drawing.strokes(level.starts[level.kept], level.ends[level.kept], CLOSED_COLOUR, 0.025)
        drawing.dots(level.ends[level.kept], CLOSED_COLOUR, 0.05)
    moves = best_moves(levels)
    _draw_plan(drawing, _plan_track(table, decision.start, moves))
    card = drawing.card("A short search at each step")
    card.legend(GOLD, "Best line, in moves", f"{len(levels)}")
    card.legend(CLOSED_COLOUR, "States kept", f"{sum(len(level.kept) for level in levels)}")
    card.legend(FRONTIER_COLOUR, "Blends tried", f"{sum(len(level.moves) for level in levels):,}")
    card.text("Click a goal to see anytime A*.", size=15)
    return moves


def _plan_track(table: MoveTable, start: WalkerState, moves: Sequence[int]) -> np.ndarray:
    """The ground positions along consecutive moves: the start, and then four for each."""
    plan = table[np.array(moves)]
    tracks = plan.tracks * np.exp(1j * (plan.turns.cumsum() - plan.turns))[:, None]
    return start.to_world(np.append(0, tracks + (tracks[:, -1].cumsum() - tracks[:, -1])[:, None]))


def _draw_plan(drawing: Drawing, track: np.ndarray) -> None:
    drawing.line(track, GOLD, 0.07)
    drawing.dots(track[::4], GOLD, 0.08)
    drawing.dots(track[::4], CARD_BACKGROUND, 0.035)


def _add_weights_card(drawing: Drawing, plan: Sequence[InterpolatedStep], current: int) -> None:
    """A column for each step of the plan, as wide as the step is long, and split by the weights of the two paths."""
    card, times = drawing.card("Weight along the plan"), np.append(0, np.cumsum([step.duration for step in plan]))
    chart, gap = card.chart(44, (0, times[-1] or 1), (0, 1)), times[-1] / 400
    for index, step in enumerate(plan):
        span, split = (times[index] + gap, times[index + 1] - gap), 1 - step.weights[0]
        bands = [((split, 1), PATH_COLOURS[0]), ((0, split), PATH_COLOURS[1])]
        for band, colour in bands if split else [((0, 1), fade(MUTED, 0.6))]:
            chart.box(span, band, fade(colour, 0.3 if index < current else 0.9))
        if index == current:
            chart.box(span, (0, 1), WHITE, 2)
    card.legend(PATH_COLOURS[0], "Path 1")
    card.legend(PATH_COLOURS[1], "Path 2; grey where they share")


def _draw_ghosts(
    drawing: Drawing, context: FrameContext, step: InterpolatedStep, steps_ahead: tuple[InterpolatedStep, ...]
) -> None:
    """Draws the two paths as ghosts on either side of the walker, each with its track over `steps_ahead`."""
    decision = context.decision
    elapsed = context.time - decision.start.time
    since_start = elapsed if decision.start.hub == STAND else GHOST_FADE
    until_stop = decision.end.time - context.time if step.target == STAND else GHOST_FADE
    opacity, phase = float(smoothstep(min(since_start, until_stop) / GHOST_FADE)), elapsed / step.duration
    colours = [fade(colour, opacity) for colour in PATH_COLOURS]

    poses = _ghost_poses(decision, step)  # so close together that only the positions need to be interpolated
    sample = min(max(phase, 0), 1 - 1e-9) * (len(poses.positions) - 1)
    before, after = poses.positions[int(sample) : int(sample) + 2]
    drawing.ghosts(WorldPose(poses.rotations[round(sample)], before + (after - before) * (sample % 1)), colours)

    roots, tracks = context.ground_position + GHOST_OFFSETS, _ghost_tracks(steps_ahead)
    frames = np.linspace(phase * (step.frames.shape[1] - 1), tracks.shape[1] - 1, 24)
    tracks = np.array([np.interp(frames, np.arange(len(track)), track) for track in tracks])
    lines = roots[:, None] + (tracks - tracks[:, :1]) * np.exp(1j * decision.start.yaw)
    drawing.line(lines, np.array(colours)[:, None], 0.04)
    if opacity > 0.5 and len(step.edges) > 1:
        for weight, position, colour in zip(step.weights, from_ground(roots, 1.8), PATH_COLOURS, strict=True):
            drawing.label(f"{weight:.0%}", position, colour, 18)


@lru_cache(2)
def _ghost_poses(decision: Decision, step: InterpolatedStep) -> WorldPose:
    """The poses (samples, 2, bones) of both paths through a decision's step, at every half frame."""
    count = len(decision.root.times)
    samples = np.linspace(0, count - 1, 2 * count - 1)
    curves = (*step.frames[[0, -1]], decision.root.ground_positions, decision.root.yaws)
    first, second, track, yaws = (np.interp(samples, np.arange(count), curve) for curve in curves)
    clip = step.graph.poses.at(np.column_stack([first, second]).ravel() / FPS)
    pose = transform_root(clip, yaws.repeat(2), (track[:, None] + GHOST_OFFSETS).ravel()).world_pose()
    return WorldPose(*(each.reshape(len(samples), 2, *each.shape[1:]) for each in (pose.rotations, pose.positions)))


@lru_cache(2)
def _ghost_tracks(steps: tuple[InterpolatedStep, ...]) -> np.ndarray:
    """Where each path would lead by itself, (2, frames), in the root space of the first step's start."""
    parts, ends, headings = [], np.zeros((2, 1), complex), np.ones((2, 1), complex)
    for step in steps:
        root_motions = step.graph.root_motion[step.frames[[0, -1]].round().astype(int)]
        parts.append(ends + headings * root_track(root_motions))
        ends, headings = parts[-1][:, -1:], headings * np.exp(1j * root_motions[:, -1:, 2])
    return np.hstack(parts)
