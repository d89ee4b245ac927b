"""Dropouts, and the guesses at a marker file's unit and up axis."""

import numpy as np
import pytest

from tests.support.files import written
from tests.support.marker_files import BODY, TRC_TABLE, table_text, write_log
from viewer.motion.conventions import TO_Y_UP
from viewer.motion.markers import Markers, mask_dropouts
from viewer.motion.take import load_take


@pytest.mark.parametrize(
    ("xs", "gaps"),
    [
        ([500, 501, 0, 0, 504, 505], [2, 3]),
        ([0, 500, 501, 502, 0], [0, 4]),
        ([-20, -10, 0, 10, 20], []),  # it moves through the origin
        ([0, 0, 0, 10, 20, 30], []),  # or starts there
    ],
)
def test_only_a_leap_to_the_origin_is_a_gap(xs, gaps):
    track = np.array([[(x, 0.0, 0.0)] for x in xs])
    assert np.flatnonzero(np.isnan(mask_dropouts(track, masks_constant=True)[:, 0, 0])).tolist() == gaps


@pytest.mark.parametrize(
    ("scale", "columns", "up"), [(1, [0, 1, 2], "y"), (100, [0, 2, 1], "z"), (1000, [0, 1, 2], "y")]
)
def test_the_unit_and_up_axis_of_a_body_are_found(scale, columns, up):
    body = np.random.default_rng(0).uniform((-0.3, 0, 1), (0.3, 1.8, 1.4), (1, 20, 3))
    markers = Markers(tuple("abcdefghijklmnopqrst"), 30, scale * body[..., columns])
    assert (markers.find_unit(), markers.find_up_axis()) == (1 / scale, up)


@pytest.mark.parametrize("empty", [np.nan, 0])
@pytest.mark.parametrize(("unit", "up"), [(1, "y"), (0.01, "z"), (0.001, "z"), (0.001, "y")])
def test_guesses_do_not_change_when_markers_are_empty(unit, up, empty):
    body = BODY @ TO_Y_UP[up] / 1000 / unit
    for shown in (20, 12, 8):
        positions = np.concatenate([body[:, :shown], np.full((1, 50, 3), empty)], axis=1)
        markers = Markers(tuple(map(str, range(shown + 50))), 30, positions)
        assert (markers.find_unit(), markers.find_up_axis()) == (unit, up)
    head = np.where((BODY[..., 1] > 1500)[..., None], body, empty)
    assert Markers(tuple(map(str, range(20))), 30, head).find_unit() == unit


def test_a_stated_unit_wins_however_odd_the_size(tmp_path):
    assert (
        load_take(written(tmp_path / "a.trc", table_text(TRC_TABLE, "tabs").replace("Millimeters", "Metres"))).unit == 1
    )


@pytest.mark.parametrize(
    ("row", "unit"), [("30,1.7,12,30,0.1,12", 1), ("420,170,120,420,10,120", 0.01), ("20,170,450,20,10,450", 0.01)]
)
def test_a_body_that_stands_far_from_the_origin_keeps_its_size(tmp_path, row, unit):
    assert load_take(write_log(tmp_path, "time,a_x,a_y,a_z,b_x,b_y,b_z", "{time}," + row)).unit == unit
