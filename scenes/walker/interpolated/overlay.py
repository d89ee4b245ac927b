"""What the picture shows of the interpolated graph: the search on the floor, the two paths, and the cards."""

from functools import lru_cache

import numpy as np

from scenes.walker.interpolated import cards, sources
from scenes.walker.interpolated.building import Built
from scenes.walker.interpolated.cards import CLOSED, EARLIER, FRONTIER
from scenes.walker.interpolated.deliberation import Thought
from scenes.walker.interpolated.heuristic import NEVER
from scenes.walker.interpolated.mixes import Mix
from scenes.walker.interpolated.moves import Moves
from scenes.walker.interpolated.search import Search
from scenes.walker.interpolated.steering import DEPTH, best_line, look_ahead
from scenes.walker.method import Moment, Stride
from scenes.walker.steps import Stance
from viewer.kit.diagrams import CARD_BACKGROUND, GOLD, WHITE, Drawing, fade

MOST_DOTS = 2000


def explained(built: Built, moment: Moment) -> Drawing:
    drawing, (still, ahead) = Drawing(), _of_stride(built, moment.stride, moment.search_step)
    drawing.add(still)
    if not moment.search_step:
        sources.draw(drawing, moment, ahead)
    return drawing


def search_length(stride: Stride) -> int:
    if thought := stride.choice.memory.thought:
        return thought.slice.expansions
    return DEPTH if stride.wish.velocity and isinstance(stride.step, Mix) else 0


@lru_cache(4)
def _of_stride(built: Built, stride: Stride, step: int | None) -> tuple[Drawing, tuple[Mix, ...]]:
    """All that holds throughout a stride, and the steps from its start."""
    drawing, plan, walked = Drawing(), [stride.step] if isinstance(stride.step, Mix) else [], 0
    first_hub = stride.memory.first_hub if stride.memory else 0
    if thought := stride.choice.memory.thought:
        chain, walked = _draw_planning(drawing, thought, step), 0 if step else thought.slice.walked
        plan = [*built.steps(built.walking, chain[:walked], thought.problem.stance.hub)]
        plan += built.steps(built.walking, chain[walked:], first_hub)
    elif search_length(stride):
        plan = built.steps(built.moves, _draw_steering(drawing, built.moves, stride, step), first_hub)
    cards.weights(drawing, plan, walked)
    cards.compression(drawing, built.sizes)
    return drawing, tuple(plan[walked:])


def _draw_planning(drawing: Drawing, thought: Thought, step: int | None) -> tuple[int, ...]:
    """Returns the moves of the best answer so far."""
    now, search, problem = thought.slice, thought.search, thought.problem
    nodes = search.expanded[: step or now.expansions]
    answers = [answer for answer in now.answers if answer.expansions <= len(nodes)]
    is_live = search.descendants(0 if step else now.root)[: len(nodes)]
    spots, parents = np.array([node.state.spot for node in nodes], complex), [node.parent for node in nodes[1:]]

    frontier, count = _frontier(search, np.flatnonzero(is_live), answers[-1].cost if answers else NEVER)
    drawing.dots(frontier, fade(FRONTIER, 0.75), 0.022)
    inks = np.where(is_live[:, None], CLOSED, fade(CLOSED, 0.3))
    drawing.strokes(spots[parents], spots[1:], inks[1:] * (1, 1, 1, 0.5), 0.016)
    drawing.dots(spots, inks, 0.04)

    distinct = list({answer.moves: answer for answer in answers[::-1]}.values())[::-1]
    for answer in distinct[:-1]:
        drawing.line(_track(problem.moves, problem.stance, answer.moves), EARLIER, 0.035)
    if distinct:
        _draw_plan(drawing, track := _track(problem.moves, problem.stance, distinct[-1].moves))
    if len(distinct) > 1:
        first = _track(problem.moves, problem.stance, distinct[0].moves)
        farthest = first[np.abs(first[:, None] - track).min(axis=1).argmax()]
        drawing.label(f"First answer: {distinct[0].cost:.1f}", farthest)
    if step:
        newest = nodes[-1].state
        children = problem.moves.shifts[problem.moves.leaving(newest.blend)]
        drawing.strokes(newest.spot, newest.spot + children * np.exp(1j * newest.heading), fade(FRONTIER, 0.3), 0.012)
        drawing.dots(spots[-1], WHITE, 0.14, outline=0.04)
        drawing.label(f"Expansion {step}", spots[-1])
    cards.planning(drawing, answers, len(nodes), count)
    return answers[-1].moves if answers else ()


def _frontier(search: Search, rows: np.ndarray, ceiling: float) -> tuple[np.ndarray, int]:
    """Some of the children of these nodes that might still lead to a cheaper answer, and the count of all of them."""
    moves, nodes = search.problem.moves, [search.expanded[row] for row in rows.tolist()]
    states, spots, headings = map(np.array, zip(*(node.state for node in nodes), strict=True))
    room = ceiling - np.array([node.cost for node in nodes])
    owners, children = np.nonzero(search.remaining[rows] < room[:, None])
    least = search.remaining[rows[owners], children]
    children += moves.firsts[states[owners]]
    is_open = moves.costs[children] + least < room[owners]
    shown = np.flatnonzero(is_open)[:: 1 + int(is_open.sum()) // MOST_DOTS]
    owners, children = owners[shown], children[shown]
    return spots[owners] + moves.shifts[children] * np.exp(1j * headings[owners]), int(is_open.sum())


def _draw_steering(drawing: Drawing, moves: Moves, stride: Stride, step: int | None) -> list[int]:
    levels = look_ahead(moves, stride.start, stride.wish)[:step]
    for level in levels:
        drawing.dots(level.ends, fade(FRONTIER, 0.55), 0.015)
    for level in levels:
        drawing.strokes(level.starts[level.kept], level.ends[level.kept], CLOSED, 0.025)
        drawing.dots(level.ends[level.kept], CLOSED, 0.05)
    line = best_line(levels)
    _draw_plan(drawing, _track(moves, stride.start, tuple(line)))
    cards.steering(drawing, levels)
    return line


def _draw_plan(drawing: Drawing, track: np.ndarray) -> None:
    drawing.line(track, GOLD, 0.07)
    drawing.dots(track[::4], GOLD, 0.08)
    drawing.dots(track[::4], CARD_BACKGROUND, 0.035)


def _track(moves: Moves, start: Stance, chain: tuple[int, ...]) -> np.ndarray:
    """Four spots a move, after the start."""
    own = moves[np.array(chain)]
    tracks = own.tracks * np.exp(1j * (own.turns.cumsum() - own.turns))[:, None]
    return start.placed(np.append(0, tracks + (tracks[:, -1].cumsum() - tracks[:, -1])[:, None]))
