"""Reading the tables that Vicon, Motive and Qualisys export."""

import numpy as np
import pytest

from scenes import SCENES
from tests.support.files import written
from tests.support.marker_files import NAMES, POSITIONS, QUALISYS_HEADER, TABLES, TRC_TABLE, table, table_text
from viewer.app.opening import rank_scenes, setup_for_files
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.motion.formats.sensor_log import read_sensor_log
from viewer.motion.formats.trc import read_trc
from viewer.motion.take import load_take


def read_qualisys(folder, names, lines):
    text = table_text(table(*QUALISYS_HEADER, f"MARKER_NAMES|{names}", *lines), "tabs")
    return read_sensor_log(written(folder / "a.tsv", text)).positions


@pytest.mark.parametrize("way", ["commas", "tabs", "quoted", "German Excel"])
@pytest.mark.parametrize("kind", [*TABLES, "trc"])
def test_a_table_gives_its_names_its_rate_its_unit_and_only_its_positions(tmp_path, kind, way):
    read = read_trc if kind == "trc" else read_sensor_log
    markers = read(written(tmp_path / "a.csv", table_text(TABLES.get(kind, TRC_TABLE), way)))
    assert (markers.names, markers.fps, markers.stated_unit) == (NAMES, 50, 0.001)
    np.testing.assert_allclose(markers.positions, POSITIONS)


@pytest.mark.parametrize("name", ["a.tsv", "a.txt", "a.CSV"])
@pytest.mark.parametrize("kind", ["nexus", "qualisys bare", "numbered log"])
def test_a_dropped_table_opens_as_motion_whatever_its_suffix(tmp_path, kind, name):
    files = [written(tmp_path / name, table_text(TABLES[kind], "tabs"))]
    assert setup_for_files(files, list(map(Setup.default, rank_scenes(SCENES, files)))).settings.motion == files[0]


def test_a_table_with_no_positions_says_so(tmp_path):
    with pytest.raises(UserError, match="holds no positions"):
        load_take(written(tmp_path / "a.csv", table_text(TABLES["nexus"][:12], "commas")))


def test_events_may_follow_vicons_trajectories(tmp_path):
    text = table_text([*TABLES["tracker"], [], *TABLES["nexus"][:3]], "commas")
    np.testing.assert_allclose(read_sensor_log(written(tmp_path / "a.csv", text)).positions, POSITIONS)


def test_a_qualisys_frame_in_which_nothing_was_seen_keeps_its_time(tmp_path):
    positions = read_qualisys(tmp_path, "a", ["1.5|2|3", "||", "||", "1.5|2|4"])
    np.testing.assert_array_equal(positions[:, 0, 2], [3, np.nan, np.nan, 4])


@pytest.mark.parametrize(
    ("names", "row"),
    [
        ("a|b", "{frame}|{time}|1.5|2|3|||"),
        ("a|b", "1.5|2|3|Measured|4|5|6|Measured"),
        ("O|X|Y|Z", "1.5|2|3" + "|4|5|6" * 3),
    ],
)
def test_qualisyss_columns_are_found_without_labels(tmp_path, names, row):
    positions = read_qualisys(tmp_path, names, [row.format(frame=frame + 1, time=frame / 50) for frame in range(4)])
    assert positions[:, 0].tolist() == [[1.5, 2, 3]] * 4
