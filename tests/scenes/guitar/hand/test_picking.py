"""Which strings the picking hand crosses, and when."""

import numpy as np
import pytest

from scenes.guitar.hand.picking import MIRROR
from scenes.guitar.neck import string_point
from scenes.guitar.settings import BUILT_IN_PIECES
from tests.support.guitar import fingertips
from tests.support.scenes import guitar


def is_crossed(picking, note):
    """Whether a fingertip goes through a note's string, and not over it, within 25 ms of the onset."""
    tips = np.array([fingertips(picking, time) for time in note.time + np.linspace(-0.025, 0.025, 11)]) * MIRROR
    string = np.array([[string_point(note.string, x) for x in xs] for xs in tips[..., 0]])
    _, above, beside = np.moveaxis(tips - string, -1, 0)
    return bool(((beside[1:] * beside[:-1] <= 0) & (np.minimum(above[1:], above[:-1]) < 0.001)).any())


@pytest.mark.parametrize("name", BUILT_IN_PIECES)
def test_every_picked_note_of_a_built_in_piece_is_crossed(name):
    performance = guitar(piece=name).performance
    assert all(is_crossed(performance.picking, note) for note in performance.piece.notes if note.is_picked)


def test_notes_that_are_not_picked_are_not_crossed():
    performance = guitar(piece="porch-blues").performance
    unpicked = [note for note in performance.piece.notes if not note.is_picked]
    assert len(unpicked) > 8
    assert not any(is_crossed(performance.picking, note) for note in unpicked)
