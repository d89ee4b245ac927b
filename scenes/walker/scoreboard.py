"""The words and figures on the picture."""

import math
from collections.abc import Sequence

from scenes.walker.catalogue import METHODS, MethodName
from scenes.walker.method import Moment
from scenes.walker.scores import Scores, scores_of
from viewer.kit.diagrams import CARD_BACKGROUND, GOLD, MARGIN, MUTED, PADDING, ROW_HEIGHT, WHITE, title_card
from viewer.scene.frame import Box, Disc, Label, Shape

COLUMNS = ("Response", "Path error", "Foot slide")
COLUMN, NAMES = 104, 235  # points wide
_CORNER = (0, 1)


def title(names: Sequence[MethodName]) -> list[Shape]:
    if len(names) > 1:
        return title_card("Race", [f"{len(names)} methods get the same input"], 270)
    entry = METHODS[names[0]]
    return title_card(entry.title, [entry.idea, entry.paper], 385)


def scoreboard(names: Sequence[MethodName], moments: Sequence[Moment]) -> list[Shape]:
    """At the bottom left, over the last half minute. In a race the best of each column is gold."""
    rows, is_race = [_figures(_scores(moment)) for moment in moments], len(names) > 1
    left, top = MARGIN + PADDING + NAMES * is_race, -MARGIN - ROW_HEIGHT * (len(rows) + 1) - 10
    corners = ((MARGIN, top - 10), (left + len(COLUMNS) * COLUMN, -MARGIN))
    shapes: list[Shape] = [Box(_CORNER, _CORNER, CARD_BACKGROUND, 10, offsets=corners)]
    for column, (name, figures) in enumerate(zip(COLUMNS, zip(*rows, strict=True), strict=True)):
        shapes.append(Label(name, _CORNER, 16, MUTED, offset=(left + COLUMN * column, top)))
        best = min(figures, key=lambda figure: math.inf if math.isnan(figure[0]) else figure[0])[1]
        for row, (value, text) in enumerate(figures, 1):
            ink = MUTED if math.isnan(value) else GOLD if is_race and text == best else WHITE
            shapes.append(
                Label(text, _CORNER, 19, ink, offset=(left + COLUMN * column, top + ROW_HEIGHT * row - 1), font="bold")
            )
    for row, entry in enumerate([METHODS[name] for name in names] * is_race, 1):
        shapes.append(Disc(_CORNER, 5, entry.ink, (MARGIN + PADDING + 5, top + ROW_HEIGHT * row + 10)))
        shapes.append(Label(entry.title, _CORNER, 17, WHITE, offset=(MARGIN + PADDING + 18, top + ROW_HEIGHT * row)))
    return shapes


def _scores(moment: Moment) -> Scores:
    """Of the strides that are over."""
    if "scores" not in moment.stride.notes:
        moment.stride.notes["scores"] = scores_of(moment.strides[:-1])
    return moment.stride.notes["scores"]


def _figures(scores: Scores) -> list[tuple[float, str]]:
    forms = ((scores.response, "{:.2f} s"), (100 * scores.path_error, "{:.0f} cm"), (100 * scores.slide, "{:.1f}%"))
    return [(value, "-" if math.isnan(value) else form.format(value)) for value, form in forms]
