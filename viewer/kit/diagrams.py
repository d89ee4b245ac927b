"""Diagrams for scenes that explain their method: lines and labels in the world, and cards of figures and charts.

A scene draws into a `Drawing` and adds that to its frame. Sizes are in metres in the world, and in points on a card.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viewer.kit.figures import mannequin, skinning_matrices
from viewer.motion.clip import WorldPose
from viewer.scene.frame import SRGBA, Box, Disc, Frame, Label, Model, Picture, Polyline, ProceduralGrid, Shape

# The palette. No two colours with opposite meanings differ only as red does from green.
WHITE: SRGBA = (1, 1, 1, 1)
MUTED: SRGBA = (0.68, 0.74, 0.82, 1)
GOLD: SRGBA = (1, 0.78, 0.25, 1)  # what was chosen
CYAN: SRGBA = (0.35, 0.87, 0.95, 1)  # what was considered
CORAL: SRGBA = (1, 0.45, 0.38, 1)  # what was rejected
VIOLET: SRGBA = (0.76, 0.6, 1, 1)
LIME: SRGBA = (0.68, 0.92, 0.42, 1)
CARD_BACKGROUND: SRGBA = (0.04, 0.06, 0.1, 0.84)
_MAP_STOPS = np.array([(0.07, 0.06, 0.25), (0.38, 0.14, 0.52), (0.8, 0.26, 0.44), (0.99, 0.56, 0.28), (1, 0.95, 0.66)])

FLOOR_OFFSET = 0.008  # metres above the floor at which a ground position is drawn

# The layout of cards, in points.
CARD_WIDTH, PADDING, MARGIN, ROW_HEIGHT = 300, 14, 18, 24
CHART_WIDTH = CARD_WIDTH - 2 * PADDING
MIN_OVERLAY_SIZE = (730, 720)  # holds a title card beside the tallest stack of cards
_TOP_RIGHT = (1.0, 0.0)  # the anchor of every shape on a card
_LEFT = -MARGIN - CARD_WIDTH + PADDING  # the offset from there to a card's contents


def fade(ink: SRGBA, opacity: float) -> SRGBA:
    """The same colour, with its opacity multiplied by `opacity`."""
    return (*ink[:3], ink[3] * opacity)


def colour_map(values: ArrayLike, opacity: ArrayLike = 1.0) -> np.ndarray:
    """Inks (..., 4) from a sequential colour map: dark violet at 0, and pale gold at 1."""
    stops = np.linspace(0, 1, len(_MAP_STOPS))
    channels = (np.interp(np.asarray(values), stops, channel) for channel in _MAP_STOPS.T)
    return np.stack(np.broadcast_arrays(*channels, opacity), axis=-1)


@dataclass
class Drawing:
    """Collects one frame's strokes, labels, ghost figures and cards. Later strokes cover earlier ones.

    A point is a complex ground position, z + ix, or a real position (..., 3). An `ink` is one sRGB colour with opacity,
    or an array (..., 4) with one for each stroke.
    """

    stroke_data: list[np.ndarray] = field(default_factory=list)  # (count, 12) each, as stroke.vert reads them
    gradients: list[ProceduralGrid] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)
    cards: list["Card"] = field(default_factory=list)

    def strokes(
        self, starts: ArrayLike, ends: ArrayLike, ink: ArrayLike, width: ArrayLike = 0.03, outline: float = 0
    ) -> None:
        """Draws segments with round ends, filled or with an `outline` that wide. Thousands cost about as one does."""
        starts, ends = np.broadcast_arrays(_to_positions(starts), _to_positions(ends))
        data = np.empty((*starts.shape[:-1], 12), np.float32)
        data[..., :3], data[..., 3], data[..., 4:7] = starts, np.divide(width, 2), ends
        data[..., 7], data[..., 8:] = outline, ink
        self.stroke_data.append(data.reshape(-1, 12))

    def line(self, points: ArrayLike, ink: ArrayLike, width: ArrayLike = 0.05) -> None:
        """Draws a polyline through (count,) points, or several through (lines, count). Faint ones show their joints."""
        positions = _to_positions(points)
        self.strokes(positions[..., :-1, :], positions[..., 1:, :], ink, width)

    def dots(self, points: ArrayLike, ink: ArrayLike, radius: ArrayLike = 0.05, outline: float = 0) -> None:
        """Draws a disc at each point, or a ring if `outline` gives its width."""
        self.strokes(points, points, ink, np.multiply(radius, 2), outline)

    def arrow(self, start: ArrayLike, end: ArrayLike, ink: ArrayLike, width: float = 0.05) -> None:
        """Draws one arrow, with two barbs on the floor, or four in the air, where it may be seen from any side."""
        tail, tip = _to_positions(start), _to_positions(end)
        back = (tail - tip) * min(3.5 * width / (float(np.linalg.norm(tail - tip)) + 1e-9), 0.5)
        sideways = 0.6 * np.cross(back, (0, 1, 0) if abs(back[1]) < np.abs(back).max() else (1, 0, 0))
        barbs = [sideways, -sideways]
        if max(tail[1], tip[1]) > 3 * FLOOR_OFFSET:
            barbs += [np.cross(barb, back) / (np.linalg.norm(back) + 1e-9) for barb in barbs]
        self.strokes([tail, *(tip + back + barbs)], tip, ink, width)

    def gradient(self, points: ArrayLike, inks: np.ndarray) -> None:
        """Fills a grid of points (rows, columns), under the strokes, blending `inks` from each point to the next."""
        data = np.zeros((*inks.shape[:2], 8), np.float32)
        data[..., :3], data[..., 4:] = _to_positions(points), inks
        cells = (inks.shape[1] - 1, inks.shape[0] - 1)
        self.gradients.append(ProceduralGrid("gradient", 1, cells, cells, data))

    def ghosts(self, pose: WorldPose, ink: ArrayLike) -> None:
        """Draws translucent mannequins in `pose` (figures, bones). Each costs about as much as a solid one."""
        tints = np.broadcast_to(ink, (len(pose.positions), 4)) ** np.array([2.2, 2.2, 2.2, 1])
        transforms = skinning_matrices(pose)
        self.models.append(Model(mannequin(), transforms, tints, "ghost", translucent=True, casts_shadow=False))

    def label(self, text: str, point: ArrayLike, ink: SRGBA = WHITE, size: float = 16) -> None:
        """Writes just above a point, unless that would cover an earlier label."""
        position = _to_positions(point)
        self.shapes.append(Label(text, position, size, ink, (0.5, 1), (0, -8), "bold", hide_on_overlap=True))

    def card(self, title: str) -> "Card":
        """Starts a new card below the others, and returns it to be filled."""
        self.cards.append(card := Card(title))
        return card

    def add(self, other: "Drawing") -> None:
        """Appends everything in another drawing."""
        for name, items in vars(other).items():
            getattr(self, name).extend(items)

    def add_to_frame(self, frame: Frame) -> Frame:
        """A copy of `frame` that also shows this drawing."""
        data = np.concatenate([np.zeros((0, 12), np.float32), *self.stroke_data])
        return replace(
            frame,
            models=[*frame.models, *self.models],
            grids=[*frame.grids, *self.gradients, ProceduralGrid("stroke", len(data), data=data)],
            overlay=[*self.shapes, *frame.overlay, *stack_cards(self.cards)],
            min_overlay_size=MIN_OVERLAY_SIZE if self.cards else frame.min_overlay_size,
        )


class Card:
    """A titled panel at the right of the picture. Each method adds a row, which holds about 36 letters."""

    def __init__(self, title: str) -> None:
        self.shapes: list[Shape] = [Label(title, _TOP_RIGHT, 20, WHITE, offset=(_LEFT, PADDING - 3), font="bold")]
        self.height = PADDING + ROW_HEIGHT + 4.0

    def text(self, left: str, right: str = "", ink: SRGBA = MUTED, size: float = 17) -> None:
        """Adds text in `ink` at the left, and in white at the right."""
        self.shapes.append(Label(left, _TOP_RIGHT, size, ink, offset=(_LEFT, self.height)))
        if right:
            self.shapes.append(Label(right, _TOP_RIGHT, size, WHITE, (1, 0), (_LEFT + CHART_WIDTH, self.height)))
        self.height += ROW_HEIGHT

    def legend(self, ink: SRGBA, meaning: str, value: str = "") -> None:
        """Adds a dot of a colour, with what the colour stands for."""
        self.shapes.append(Disc(_TOP_RIGHT, 5, ink, (_LEFT + 5, self.height + 10)))
        self.text(" " * 5 + meaning, value)

    def bar(self, name: str, fraction: float, value: str = "", ink: SRGBA = GOLD) -> None:
        """Adds text over a bar that fills `fraction` of the row."""
        top, bottom = self.height - 1, self.height + ROW_HEIGHT - 3
        for length, opacity in ((1.0, 0.08), (min(max(fraction, 0), 1), 0.45)):
            corners = ((_LEFT - 4, top), (_LEFT - 4 + (CHART_WIDTH + 8) * length, bottom))
            self.shapes.append(Box(_TOP_RIGHT, _TOP_RIGHT, fade(ink, opacity), 3, offsets=corners))
        self.text(name, value, WHITE, 16)

    def chart(self, height: float, xs: tuple[float, float], ys: tuple[float, float], caption: str = "") -> "Chart":
        """Adds an empty chart whose axes span `xs` and `ys`, and returns it. The `caption` below names the axes."""
        chart = Chart(self.shapes, self.height, height, xs, ys)
        chart.box(xs, ys, fade(WHITE, 0.06))
        self.height += height + 5
        if caption:
            self.text(caption, size=15)
        return chart


@dataclass(frozen=True)
class Chart:
    """A plot on a card. Its methods take data coordinates, with y upwards, and clamp them to its edges."""

    shapes: list[Shape]  # the card's
    top: float
    height: float
    xs: tuple[float, float]  # at the left and the right
    ys: tuple[float, float]  # at the bottom and the top

    def image(self, pixels: np.ndarray) -> None:
        """Fills the chart with an image from `to_pixels`. Pass the same array each frame, and it is uploaded once."""
        corners = ((_LEFT, self.top), (_LEFT + CHART_WIDTH, self.top + self.height))
        self.shapes.append(Picture(pixels, _TOP_RIGHT, _TOP_RIGHT, offsets=corners, stretch=True))

    def line(self, x: ArrayLike, y: ArrayLike, ink: SRGBA = GOLD, width: float = 2) -> None:
        self.shapes.append(Polyline(_TOP_RIGHT, self.offsets(x, y), ink, width))

    def dots(self, x: ArrayLike, y: ArrayLike, ink: SRGBA = WHITE, radius: float = 3, outline: float = 0) -> None:
        """Draws a scatter plot of up to a hundred or so points. More belong in an `image`."""
        offsets = self.offsets(x, y).reshape(-1, 2).tolist()
        self.shapes.extend(Disc(_TOP_RIGHT, radius, ink, offset, outline) for offset in offsets)

    def box(self, xs: Sequence[float], ys: Sequence[float], ink: SRGBA, outline: float = 0) -> None:
        """Draws a rectangle between two values of x and two of y, filled or with an `outline` that wide."""
        if outline:
            self.line(np.take(xs, [0, 1, 1, 0, 0]), np.take(ys, [0, 0, 1, 1, 0]), ink, outline)
        else:
            corners = self._offset(min(xs), max(ys)), self._offset(max(xs), min(ys))
            self.shapes.append(Box(_TOP_RIGHT, _TOP_RIGHT, ink, offsets=corners))

    def label(self, text: str, x: float, y: float, ink: SRGBA = WHITE, align: tuple[float, float] = (0.5, 0.5)) -> None:
        self.shapes.append(Label(text, _TOP_RIGHT, 15, ink, align, self._offset(x, y)))

    def offsets(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Converts data coordinates to offsets (..., 2) for shapes on the card."""
        offsets = np.empty((*np.broadcast(x, y).shape, 2))
        offsets[..., 0], offsets[..., 1] = self._offset(np.asarray(x), np.asarray(y), np.maximum, np.minimum)
        return offsets

    def _offset(self, x: Any, y: Any, maximum: Callable = max, minimum: Callable = min) -> tuple[Any, Any]:
        """`offsets` for one point, in plain floats for speed, or for arrays if given numpy's functions."""
        axes = ((x, *self.xs), (y, *self.ys))
        across, up = (minimum(maximum((value - low) / ((high - low) or 1), 0), 1) for value, low, high in axes)
        return _LEFT + CHART_WIDTH * across, self.top + self.height * (1 - up)


def to_pixels(inks: np.ndarray) -> np.ndarray:
    """Bytes for `Chart.image`, from inks (rows, columns, 3 or 4) whose first row is the lowest."""
    return np.ascontiguousarray((255 * inks[::-1, :, :3]).round().astype(np.uint8))


def stack_cards(cards: Sequence[Card], top: float = MARGIN) -> list[Shape]:
    """The overlay shapes of these cards, one below another, each on its background."""
    shapes: list[Shape] = []
    for card in cards:
        bottom = top + card.height + PADDING - 6
        corners = ((-MARGIN - CARD_WIDTH, top), (-MARGIN, bottom))
        shapes.append(Box(_TOP_RIGHT, _TOP_RIGHT, CARD_BACKGROUND, 10, offsets=corners))
        shapes += [_move_down(shape, top) for shape in card.shapes]
        top = bottom + 8
    return shapes


def title_card(title: str, lines: Sequence[str], width: float) -> list[Shape]:
    """The overlay shapes of a large title over lines of text, at the top left of the picture."""
    left, top, bottom = MARGIN + PADDING, MARGIN + 10, MARGIN + 54 + ROW_HEIGHT * len(lines)
    return [
        Box((0, 0), (0, 0), CARD_BACKGROUND, 10, offsets=((MARGIN, MARGIN), (MARGIN + width, bottom))),
        Label(title, (0, 0), 29, WHITE, offset=(left, top), font="bold"),
        *(Label(line, (0, 0), 18, MUTED, offset=(left, top + 37 + ROW_HEIGHT * row)) for row, line in enumerate(lines)),
    ]


def _move_down(shape: Shape, distance: float) -> Shape:
    match shape:
        case Label() | Disc():
            change: dict[str, Any] = {"offset": (shape.offset[0], shape.offset[1] + distance)}
        case Polyline():
            change = {"offsets": np.add(shape.offsets, (0, distance))}
        case _:
            (left, top), (right, bottom) = shape.offsets
            change = {"offsets": ((left, top + distance), (right, bottom + distance))}
    return type(shape)(**vars(shape) | change)  # twice as fast as `replace`, for a hundred shapes a frame


def _to_positions(points: ArrayLike) -> np.ndarray:
    """Lifts complex ground positions to positions (..., 3) just above the floor. Real ones are left as they are."""
    points = np.asarray(points)
    if np.iscomplexobj(points):
        return np.stack([points.imag, np.full(points.shape, FLOOR_OFFSET), points.real], axis=-1)
    return points
