"""Where a drawing's strokes, cards and charts end up."""

import numpy as np

from viewer.kit.diagrams import CHART_WIDTH, FLOOR_OFFSET, GOLD, Card, Drawing, stack_cards
from viewer.scene.frame import Box, Frame, Label


def test_a_line_through_ground_positions_becomes_strokes_just_above_the_floor():
    drawing = Drawing()
    drawing.line([0j, 1 + 2j, 3 + 2j], GOLD, width=0.1)
    strokes = drawing.add_to_frame(Frame()).grids[-1].data
    positions = [(0, FLOOR_OFFSET, 0), (2, FLOOR_OFFSET, 1), (2, FLOOR_OFFSET, 3)]
    np.testing.assert_allclose(strokes, [(*positions[i], 0.05, *positions[i + 1], 0, *GOLD) for i in (0, 1)])


def test_a_chart_has_y_upwards_and_clamps_to_its_edges():
    chart = Card("").chart(100, xs=(0, 10), ys=(-1, 1))
    origin, middle, beyond = chart.offsets([0, 5, 99], [-1, 0, 99])
    np.testing.assert_allclose([middle - origin, beyond - origin], [(CHART_WIDTH / 2, -50), (CHART_WIDTH, -100)])


def test_stacked_cards_do_not_overlap_and_each_holds_its_own_text():
    cards = [Card("first"), Card("second")]
    for card in cards:
        card.text("row")
    edges = []
    for shape in stack_cards(cards):
        if isinstance(shape, Box):
            edges += [y for _, y in shape.offsets]
        elif isinstance(shape, Label):
            assert edges[-2] < shape.offset[1] < edges[-1] - shape.size
    assert edges[0] < edges[1] < edges[2] < edges[3]
