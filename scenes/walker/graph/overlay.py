"""The motion graph's overlay: the search tree, a matrix of distances between poses, and the graph of hubs."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from scenes.walker.commands import RUN_SPEED, WALK_SPEED, StickCommand
from scenes.walker.course import OPEN_GROUND
from scenes.walker.graph.search import COMPLETE, EXPLORED, PRUNED, SearchTree, StepTable, search_tree_of
from scenes.walker.method import Decision, Method
from scenes.walker.simulation import WalkerSimulation
from viewer.kit import diagrams
from viewer.kit.diagrams import CORAL, CYAN, GOLD, MUTED, WHITE, Card, Drawing, fade
from viewer.motion.graph.distance import CLOUD_JOINTS, distance_matrix, local_minima, point_clouds
from viewer.motion.graph.graph import FPS, STAND, HubKind
from viewer.scene.frame import SRGBA

MAX_TRACKS = 240  # of one colour; more would only paint the floor
TOP_VIEW_HEIGHT, PIXELS_PER_POINT = 104, 2
TRANSITION_THRESHOLD, DARKEST_DISTANCE = 0.06, 0.22  # metres between point clouds
_OUTCOME_STYLES = {EXPLORED: ("Go on", CYAN), PRUNED: ("Pruned", CORAL), COMPLETE: ("New best", GOLD)}


class _TrackLayer(NamedTuple):
    tracks: np.ndarray  # (count, samples) in the root space of the search
    colour: SRGBA
    width: float  # metres


@lru_cache(4)
def draw_search(table: StepTable, decision: Decision, visits: int | None) -> Drawing:
    """The search tree after so many `visits`, or at its end, on the floor and on a card. Do not change the result."""
    drawing, tree, start = Drawing(), search_tree_of(table, decision), decision.start
    card = drawing.card("Branch and bound")
    top_view = card.chart(TOP_VIEW_HEIGHT, (0, 1), (0, 1))
    outcomes, best = (tree.outcomes[:visits], tree.best_path(visits)) if tree else (np.zeros(0), [])
    pruned = _pruned_tracks(table, tree, len(outcomes)) if tree else np.zeros(0)
    min_error = _format_bound(tree, best[-1]) if tree and best else "-"
    card.legend(CYAN, "Steps explored", f"{(outcomes != PRUNED).sum():,}")
    card.legend(CORAL, "Steps pruned", f"{len(pruned):,}")
    card.legend(GOLD, "Least error so far" if visits else "Least error", min_error)
    if not tree:
        top_view.label("Standing: nothing to search for", 0.5, 0.5)
        return drawing

    layers = [
        _thinned_layer(pruned, CORAL, 0.01, 0.4),
        _thinned_layer(tree.tracks(table, np.flatnonzero(outcomes != PRUNED)), CYAN, 0.02, 0.75),
        _TrackLayer(tree.tracks(table, best), GOLD, 0.04),
    ]
    caption, accent = "From above", MUTED
    if visits:
        tracks, (verdict, accent) = tree.tracks(table, tree.path_to(visits - 1)), _OUTCOME_STYLES[int(outcomes[-1])]
        layers += [_TrackLayer(tracks[:-1], WHITE, 0.025), _TrackLayer(tracks[-1:], accent, 0.05)]
        caption, tip = f"{verdict}: {_format_bound(tree, visits - 1)}", start.to_world(tracks[-1, -1])
        drawing.dots(tip, accent, 0.17, outline=0.03)
        drawing.label(caption, tip, accent, 20)
    for tracks, colour, width in layers:
        drawing.line(start.to_world(tracks), colour, width)
        drawing.dots(start.to_world(tracks[:, -1]), colour, 1.6 * width)
    top_view.image(_top_view_pixels(layers, tree.tracks(table, tree.best_path() or [0]).ravel()))
    top_view.label(caption, 0.02, 0.98, accent, align=(0, 0))
    return drawing


def _pruned_tracks(table: StepTable, tree: SearchTree, visits: int) -> np.ndarray:
    """The tracks of the pruned nodes, and of the siblings that were pruned with them."""
    nodes = np.flatnonzero(tree.outcomes[:visits] == PRUNED)
    is_explored = np.zeros((visits + 1, len(table.steps)), bool)  # by parent and step; the last row is `ROOT`'s
    is_explored[tree.parents[:visits], tree.steps[:visits]] = tree.outcomes[:visits] != PRUNED
    is_sibling = table.sources == table.sources[tree.steps[nodes], None]
    rows, siblings = np.nonzero(is_sibling & ~is_explored[tree.parents[nodes]])
    return tree.starts[nodes[rows], None] + tree.headings[nodes[rows], None] * table.tracks[siblings]


def _thinned_layer(tracks: np.ndarray, colour: SRGBA, width: float, min_opacity: float) -> _TrackLayer:
    """A layer of at most `MAX_TRACKS` tracks, which is fainter the more there are."""
    if len(tracks) > MAX_TRACKS:  # at random, since every nth would pick the same few steps from each fan
        tracks = tracks[np.random.default_rng(0).permutation(len(tracks))[:MAX_TRACKS]]
    opacity = float(np.clip(6 / np.sqrt(len(tracks) + 1), min_opacity, 0.95))
    return _TrackLayer(tracks[..., ::2], fade(colour, opacity), width)


def _top_view_pixels(layers: list[_TrackLayer], walk: np.ndarray) -> np.ndarray:
    """A picture of the layers from above, framed so that the points of `walk` fill it from left to right."""
    size, turn = PIXELS_PER_POINT * complex(diagrams.CHART_WIDTH, TOP_VIEW_HEIGHT), np.exp(-1j * np.angle(walk[-1]))
    low, high = (complex(pick((walk * turn).real), pick((walk * turn).imag)) for pick in (np.min, np.max))
    scale = min(size.real / ((high - low).real + 0.35), size.imag / ((high - low).imag + 0.45))
    image = Image.new("RGB", (int(size.real), int(size.imag)), (17, 24, 36))
    pen = ImageDraw.Draw(image, "RGBA")
    for tracks, colour, width in layers:
        lines = size / 2 + scale * (tracks * turn - (low + high) / 2).conj()
        rgba, pixels = tuple(round(255 * channel) for channel in colour), round(130 * width)
        for line in lines.copy().view(float).tolist():
            pen.line(line, rgba, pixels)
            if pixels > 1:
                pen.circle(line[-2:], 1 + 1.2 * pixels, rgba)
    return np.asarray(image)


def _format_bound(tree: SearchTree, node: int) -> str:
    return f"{1000 * tree.bounds[node]:.1f}"


def distance_matrix_card(method: Method) -> Card:
    """The point-cloud distances between the frames of two walks, whose local minima are where a graph may join them."""

    def clouds(commands: list[StickCommand], start: float, end: float) -> np.ndarray:
        clip = WalkerSimulation(method, OPEN_GROUND, commands).clip(np.arange(start, end, 1 / FPS), FPS)
        return point_clouds(clip.world_positions()[:, CLOUD_JOINTS])

    slow_walk = clouds([StickCommand(0, 0.75 * WALK_SPEED + 0j)], 1.5, 3.9)
    speeding_up = clouds([StickCommand(0, WALK_SPEED + 0j), StickCommand(3.6, RUN_SPEED + 0j)], 0, 6)
    distances = distance_matrix(slow_walk, speeding_up)
    minima, (rows, columns) = local_minima(distances, TRANSITION_THRESHOLD, 9), distances.shape
    card = Card("Distances between poses")
    chart = card.chart(96, (-0.5, columns - 0.5), (-0.5, rows - 0.5), "Across: start, walk, run. Up: a slow walk")
    chart.image(diagrams.to_pixels(diagrams.colour_map(1 - distances / DARKEST_DISTANCE)))
    for colour, radius in ((diagrams.CARD_BACKGROUND, 5.0), (CYAN, 3.2)):
        chart.dots(minima[:, 1], minima[:, 0], colour, radius)
    card.legend(CYAN, "Local minima: places to join")
    return card


@lru_cache(64)
def hub_card(table: StepTable, hub_kinds: tuple[HubKind, ...], source: int, target: int) -> Card:
    """A diagram of the hubs and the edges between them, with the edge from `source` to `target` highlighted."""
    layout, card = _hub_layout(table), Card(f"The graph: {len(table.steps)} edges")
    chart = card.chart(84, (-0.55, layout.real.max() + 0.45), (-2.9, 1.6))
    for pair in np.unique(np.sort([table.sources, table.targets], axis=0), axis=1).T:
        if pair[0] != pair[1]:
            chart.line(layout[pair].real, layout[pair].imag, fade(MUTED, 0.45), 1.2)
    hubs = np.unique(table.sources)
    chart.dots(layout[hubs].real, layout[hubs].imag, MUTED, 4.5)
    for kind in dict.fromkeys(hub_kinds[hub] for hub in hubs):
        columns = [layout[hub].real for hub in hubs if hub_kinds[hub] == kind]
        chart.label(kind, float(np.mean(columns)), -2.15, MUTED)
    ends = layout[[source, target]]
    chart.line(ends.real, ends.imag, GOLD, 3.5)
    chart.dots(ends[0].real, ends[0].imag, WHITE, 5)
    chart.dots(ends[1].real, ends[1].imag, GOLD, 7)
    return card


def _hub_layout(table: StepTable) -> np.ndarray:
    """Each hub's column + i its row, in order of speed. Mirror images have one speed, so they share a column."""
    hubs = [hub for hub in np.unique(table.sources) if hub != STAND]
    hubs.sort(key=lambda hub: round(float(np.median(table.speeds[table.sources == hub])), 2))
    layout, ranks = np.zeros(table.sources[-1] + 1, complex), np.arange(len(hubs))
    layout[hubs] = 1 + ranks // 2 + 1j * (-1.0) ** ranks
    return layout
