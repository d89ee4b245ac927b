"""The search tree, on the floor and from above."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from scenes.walker.graph.following import tree_behind
from scenes.walker.graph.moves import Moves
from scenes.walker.graph.search import COMPLETE, EXPLORED, PRUNED, Tree
from scenes.walker.method import Stride
from viewer.kit.diagrams import CHART_WIDTH, CORAL, CYAN, GOLD, MUTED, WHITE, Drawing, fade
from viewer.scene.frame import SRGBA

MOST_DRAWN = 240  # tracks of one colour; more would only paint the floor
PLAN_HEIGHT, PLAN_DETAIL = 104, 2  # points, and pixels to a point
_VERDICTS = {EXPLORED: ("Go on", CYAN), PRUNED: ("Pruned", CORAL), COMPLETE: ("New best", GOLD)}


class Layer(NamedTuple):
    tracks: np.ndarray  # (count, samples), as the walker saw them
    ink: SRGBA
    width: float  # metres


@lru_cache(4)
def search_drawing(moves: Moves, stride: Stride, visits: int | None) -> Drawing:
    """After so many `visits`, or at the end. It is kept, so add it to another drawing and leave it as it is."""
    drawing, tree = Drawing(), tree_behind(moves, stride)
    card = drawing.card("Branch and bound")
    plan = card.chart(PLAN_HEIGHT, (0, 1), (0, 1))
    fates, best = (tree.fates[:visits], tree.best(visits)) if tree else (np.zeros(0), [])
    pruned = _pruned(moves, tree, len(fates)) if tree else np.zeros(0)
    card.legend(CYAN, "Steps explored", f"{(fates != PRUNED).sum():,}")
    card.legend(CORAL, "Steps pruned", f"{len(pruned):,}")
    card.legend(
        GOLD, "Least error so far" if visits else "Least error", _figure(tree, best[-1]) if tree and best else "-"
    )
    if not tree:
        plan.label("Standing: nothing to search for", 0.5, 0.5)
        return drawing

    layers = [
        _crowd(pruned, CORAL, 0.01, 0.4),
        _crowd(tracks_of(moves, tree, np.flatnonzero(fates != PRUNED)), CYAN, 0.02, 0.75),
        Layer(tracks_of(moves, tree, best), GOLD, 0.04),
    ]
    words, accent = "From above", MUTED
    if visits:
        tracks, (verdict, accent) = tracks_of(moves, tree, tree.lineage(visits - 1)), _VERDICTS[int(fates[-1])]
        layers += [Layer(tracks[:-1], WHITE, 0.025), Layer(tracks[-1:], accent, 0.05)]
        drawing.dots(tip := stride.start.placed(tracks[-1, -1]), accent, 0.17, outline=0.03)
        drawing.label(words := f"{verdict}: {_figure(tree, visits - 1)}", tip, accent, 20)
    for tracks, ink, width in layers:
        drawing.line(stride.start.placed(tracks), ink, width)
        drawing.dots(stride.start.placed(tracks[:, -1]), ink, 1.6 * width)
    plan.image(_from_above(layers, tracks_of(moves, tree, tree.best() or [0]).ravel()))
    plan.label(words, 0.02, 0.98, accent, align=(0, 0))
    return drawing


def tracks_of(moves: Moves, tree: Tree, nodes: np.ndarray | list[int]) -> np.ndarray:
    """(nodes, samples) as the walker saw them."""
    return tree.starts[nodes, None] + tree.facings[nodes, None] * moves.tracks[tree.moves[nodes]]


def _pruned(moves: Moves, tree: Tree, visits: int) -> np.ndarray:
    """The tracks of the pruned nodes, and of the siblings that went with them."""
    nodes, is_explored = np.flatnonzero(tree.fates[:visits] == PRUNED), np.zeros((visits + 1, len(moves.steps)), bool)
    is_explored[tree.parents[:visits], tree.moves[:visits]] = tree.fates[:visits] != PRUNED  # ROOT's is the last row
    is_sibling = moves.sources == moves.sources[tree.moves[nodes], None]
    rows, siblings = np.nonzero(is_sibling & ~is_explored[tree.parents[nodes]])
    return tree.starts[nodes[rows], None] + tree.facings[nodes[rows], None] * moves.tracks[siblings]


def _crowd(tracks: np.ndarray, ink: SRGBA, width: float, least_opacity: float) -> Layer:
    if len(tracks) > MOST_DRAWN:  # at random, since every nth would pick the same few moves from each fan
        tracks = tracks[np.random.default_rng(0).permutation(len(tracks))[:MOST_DRAWN]]
    return Layer(tracks[..., ::2], fade(ink, float(np.clip(6 / np.sqrt(len(tracks) + 1), least_opacity, 0.95))), width)


def _from_above(layers: list[Layer], walk: np.ndarray) -> np.ndarray:
    """Pixels, in which the spots of `walk` run from left to right and fill the picture."""
    size, turn = PLAN_DETAIL * complex(CHART_WIDTH, PLAN_HEIGHT), np.exp(-1j * np.angle(walk[-1]))
    low, high = (complex(pick((walk * turn).real), pick((walk * turn).imag)) for pick in (np.min, np.max))
    scale = min(size.real / ((high - low).real + 0.35), size.imag / ((high - low).imag + 0.45))
    image = Image.new("RGB", (int(size.real), int(size.imag)), (17, 24, 36))
    pen = ImageDraw.Draw(image, "RGBA")
    for tracks, ink, width in layers:
        places = size / 2 + scale * (tracks * turn - (low + high) / 2).conj()
        colour, pixels = tuple(round(255 * channel) for channel in ink), round(130 * width)
        for line in places.copy().view(float).tolist():
            pen.line(line, colour, pixels)
            if pixels > 1:
                pen.circle(line[-2:], 1 + 1.2 * pixels, colour)
    return np.asarray(image)


def _figure(tree: Tree, node: int) -> str:
    return f"{1000 * tree.errors[node]:.1f}"
