"""Follows a wish by searching a few steps ahead, taking the first, and searching again."""

from functools import lru_cache

from scenes.walker.graph.moves import Moves
from scenes.walker.graph.search import Tree, errand_for, search
from scenes.walker.method import Choice, Stride
from scenes.walker.orders import Goal
from scenes.walker.steps import Stance, Step
from scenes.walker.wishes import ARRIVED, Wish
from viewer.motion.graph.graph import STAND


def next_choice(moves: Moves, pause: Step, stance: Stance, wish: Wish, last_move: int | None) -> Choice:
    """Its memory is the number of its move, or None for a pause."""
    if (tree := _tree(moves, stance, wish, last_move)) is None:
        return Choice(pause, is_stuck=isinstance(wish.order, Goal) and abs(wish.order.spot - stance.spot) > 2 * ARRIVED)
    move = int(tree.moves[(tree.best() or [0])[0]])  # with no complete walk, the likeliest move
    return Choice(moves.steps[move], move)


def tree_behind(moves: Moves, stride: Stride) -> Tree | None:
    """Only the last few are kept, since all would fill the memory. An older one is searched again."""
    return _tree(moves, stride.start, stride.wish, stride.memory)


@lru_cache(4)
def _tree(moves: Moves, stance: Stance, wish: Wish, last_move: int | None) -> Tree | None:
    if stance.hub == STAND and not wish.velocity:
        return None
    has_shuffled = last_move is not None and not wish.is_new and moves.sources[last_move] == stance.hub == STAND
    return search(moves, stance.hub, errand_for(moves, stance, wish, bool(has_shuffled)))
