"""The reconstruction of postures, and the tables that hold them."""

import numpy as np
import pytest

from scenes.guitar.hand.postures import BUILT_IN_POSTURES, COLUMNS, read_postures, reconstruct_posture
from viewer.errors import UserError

POSTURES = read_postures(BUILT_IN_POSTURES)
ROWS = [COLUMNS, [f"{10.5 + column}" for column in range(12)], ["40"] * 12]


@pytest.mark.parametrize("seed", range(20))
def test_full_weights_are_kept_the_rest_is_a_blend_and_nothing_jumps(seed):
    random = np.random.default_rng(seed)
    given, weights = random.uniform(0, 1.5, 12), random.choice([0.0, 0.3, 1.0], 12)
    result = reconstruct_posture(POSTURES, given, weights)
    assert result[weights == 1] == pytest.approx(given[weights == 1])
    assert ((POSTURES.min(axis=0) <= result) & (result <= POSTURES.max(axis=0)))[weights == 0].all()
    assert reconstruct_posture(POSTURES, given + 1e-5, weights) == pytest.approx(result, abs=2e-3)


def test_with_nothing_given_or_one_posture_known_there_is_still_an_answer():
    assert reconstruct_posture(POSTURES, np.ones(12), np.zeros(12)) == pytest.approx(POSTURES.mean(axis=0))
    assert reconstruct_posture(POSTURES[:1], np.ones(12), np.eye(12)[0])[1:] == pytest.approx(POSTURES[0, 1:])


def test_curling_the_ring_finger_takes_its_neighbours_along():
    weights = np.repeat([0, 0, 1.0, 0], 3)
    straight, curled = (reconstruct_posture(POSTURES, np.full(12, angle), weights) for angle in (0, 1.3))
    assert (np.degrees(curled - straight)[[4, 10]] > 25).all()


def test_a_table_reads_the_same_as_a_spreadsheet_saves_it(tmp_path):
    (clean := tmp_path / "clean.tsv").write_text("\n".join(map("\t".join, ROWS)))
    saved = "My hand\r\n" + "".join(f"x;{';'.join(row)};\r\n;;\r\n" for row in ROWS)
    (path := tmp_path / "saved.csv").write_text(saved.replace(".", ",").replace("_", " ").upper(), "utf-8-sig")
    assert read_postures(path) == pytest.approx(read_postures(clean))
    assert np.degrees(read_postures(clean)[0, 1]) == pytest.approx(11.5)


@pytest.mark.parametrize(
    "rows, message",
    [
        (ROWS[1:], "line 1: no header"),
        (ROWS[:1], "0 postures"),
        ([*ROWS, ["5"] * 11], "line 4: a posture needs twelve"),
        ([*ROWS, ["bent"] * 12], "line 4: 'bent'"),
        ([COLUMNS, ["1.2"] * 12], "radians"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(rows, message, tmp_path):
    (path := tmp_path / "postures.tsv").write_text("\n".join(map("\t".join, rows)))
    with pytest.raises(UserError, match=message):
        read_postures(path)
