"""Reading TRC."""

import numpy as np
import pytest

from tests.support.files import written
from tests.support.marker_files import NAMES, POSITIONS, TRC_TABLE, TRC_TEXT, frame_rows, table_text
from viewer.errors import UserError
from viewer.motion.formats.trc import read_trc
from viewer.motion.take import load_take


def write_trc(folder, join, labels=None):
    """With empty cells for its gap."""
    head = table_text([*TRC_TABLE[:3], labels.split("|") if labels else TRC_TABLE[3]], "tabs")
    lines = frame_rows(lambda frame, hand, heel: join([str(frame + 1), str(frame / 50), *hand, *heel]))
    return written(folder / "a.trc", head + "\n".join(lines))


def test_trc_keeps_its_gaps_and_is_read_in_metres(tmp_path):
    take = load_take(written(tmp_path / "a.trc", TRC_TEXT))
    assert (take.clip.skeleton.names, take.clip.fps) == (("left hand", "foot"), 50)
    assert take.gaps.tolist() == [[False, False], [True, False], [False, True]]
    np.testing.assert_allclose(take.clip.world_positions()[1], [(0.11, 0.2, 0.3), (0.41, 0.5, 0.6)], atol=1e-6)
    with pytest.raises(UserError, match="line 9: time runs backwards"):
        load_take(written(tmp_path / "b.trc", TRC_TEXT.replace("9\t0.04", "3\t0.04")))


@pytest.mark.parametrize(
    "labels", ["Frame# Time hand heel", "Frame#\tTime\thand heel", "Frame#  Time  left hand   heel"]
)
def test_a_trc_may_be_divided_by_spaces(tmp_path, labels):
    lines = table_text(TRC_TABLE, "tabs").replace("\t", " ").splitlines()
    markers = read_trc(written(tmp_path / "a.trc", "\n".join([*lines[:3], labels, *lines[4:]])))
    assert markers.names == (NAMES if "left" in labels else ("hand", "heel"))
    np.testing.assert_allclose(markers.positions, POSITIONS)


@pytest.mark.parametrize(("field", "divider"), [("{}", " "), ("{}", "  "), ("{:>9}", ""), ("{:<9}", " "), ("{}", ",")])
def test_a_trcs_rows_keep_their_gaps_however_they_are_divided(tmp_path, field, divider):
    markers = read_trc(write_trc(tmp_path, lambda cells: divider.join(map(field.format, cells))))
    np.testing.assert_allclose(markers.positions, POSITIONS)


def test_a_trcs_blanks_that_could_be_any_marker_are_refused(tmp_path):
    with pytest.raises(UserError, match="line 7: the blanks"):
        read_trc(write_trc(tmp_path, lambda cells: " ".join(cell or " " * 20 for cell in cells)))


def test_a_trcs_labels_may_be_divided_otherwise_than_its_rows(tmp_path):
    assert read_trc(write_trc(tmp_path, "\t".join, "Frame#|Time|left hand,heel")).names == NAMES


def test_a_trcs_frame_numbers_may_have_decimal_commas(tmp_path):
    file = write_trc(tmp_path, lambda cells: "\t".join([cells[0] + ".0", *cells[1:]]).replace(".", ","))
    np.testing.assert_allclose(read_trc(file).positions, POSITIONS)
