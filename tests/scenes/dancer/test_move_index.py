"""The marks that ship with the built-in moves. If these fail, run `python -m tools.index_moves`."""

from dataclasses import replace

import numpy as np
import pytest

from scenes.dancer.marks import MARK
from scenes.dancer.move_index import index_move, read_marks, write_marks
from viewer.motion.keyframes import built_in_moves

MOVES = list(built_in_moves().values())


def test_every_move_ships_with_marks_for_its_present_keys():
    assert read_marks(MOVES).keys() == built_in_moves().keys()


@pytest.mark.parametrize("move", MOVES[::20], ids=lambda move: move.name)
def test_the_shipped_marks_are_those_of_the_move_as_it_is_performed_now(move):
    shipped, (_, fresh) = read_marks([move])[move.name], index_move(move)
    for field in MARK.names:
        np.testing.assert_allclose(shipped[field] * 1.0, fresh[field] * 1.0, rtol=0.01, atol=0.01, err_msg=field)


def test_marks_that_were_made_from_other_keys_are_left_out(tmp_path):
    first, second = MOVES[:2]
    write_marks([first, second], tmp_path / "marks.npz")
    assert list(read_marks([first, replace(second, style="pop"), MOVES[2]], tmp_path / "marks.npz")) == [first.name]
