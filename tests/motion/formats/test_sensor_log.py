"""Reading and writing CSV sensor logs."""

import csv

import numpy as np
import pytest

from tests.support.files import written
from tests.support.marker_files import LONG, TABLES, WIDE, table_text, write_log
from viewer.errors import UserError
from viewer.motion.formats.sensor_log import is_sensor_log, read_sensor_log, write_sensor_log
from viewer.motion.markers import Markers
from viewer.motion.take import load_take

EXPECTED = [[(1.5, 2, 3), (4, 5, 6)], [(2.5, 2, 3), (4, 5, -7.25)]]


def read_log(folder, text):
    (path := folder / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sensor_log(path)


@pytest.mark.parametrize("clean", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: "\ufeffTake 3, by time and x\n\n" + text.replace("\n", "\n,,,,\n\n"),
        lambda text: "sep=,\n" + text.replace(",", " , ").replace("-", "\u2212"),
        lambda text: text.replace("time", "Time (S)").replace("sensor", "SENSOR").replace("x", "X").replace("z", "Z"),
        lambda text: text.replace("time", "timestamp_ms").replace("\n0,", "\n1000,").replace("0.5,", "1500,"),
        lambda text: text.replace("\n0,", "\n12:59:59.5,").replace("0.5,", "13:00:00,"),
        lambda text: text.replace("z\n", "z,battery,index\n"),
        lambda text: text.replace("1.5", '"1,5"').replace("2.5", '"2,5"'),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(clean, saved, tmp_path):
    markers = read_log(tmp_path, saved(clean))
    assert (markers.names, markers.fps) == (("hand", "foot"), 2)
    np.testing.assert_allclose(markers.positions, EXPECTED)
    assert is_sensor_log(tmp_path / "log.csv")


def test_a_saved_log_reads_back_and_its_names_stay_text(tmp_path):
    names = ("=1+1", "-left", "@x", "007", "'quoted", 'a,"b"', "m\u00e9duse")
    positions = np.random.default_rng(0).normal(size=(60, len(names), 3)).round(4)
    positions[:20, 1] = np.nan
    write_sensor_log(path := tmp_path / "take.csv", Markers(names, 30, positions))
    cells = [row[1] for row in csv.reader(path.read_text("utf-8-sig").splitlines())][1:8]
    assert cells == ["'=1+1", "'-left", "'@x", "'007", "''quoted", 'a,"b"', "m\u00e9duse"]
    again = read_sensor_log(path)
    assert (again.names, again.fps) == (names, 30)
    np.testing.assert_allclose(again.positions[20:], positions[20:], atol=0.01)
    assert again.gaps[:20, 1].all()


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("t,x1,y1,z1,x2,y2,z2", ("1", "2")),
        ("Time,HandX,HandY,HandZ,Foot.X [mm],Foot.Y [mm],Foot.Z [mm]", ("Hand", "Foot")),
        ("t,x1,y1,z1,x2,y2,z2\ns,mm,mm,mm,mm,mm,mm", ("1", "2")),
        (",hand,,,foot,,\ntime,X,Y,Z,X,Y,Z", ("hand", "foot")),
    ],
)
def test_columns_may_name_their_sensors_in_several_ways(header, names, tmp_path):
    markers = read_log(tmp_path, header + WIDE[WIDE.index("\n") :])
    assert markers.names == names
    np.testing.assert_allclose(markers.positions, EXPECTED)


def test_thousands_are_told_from_decimals_by_the_other_cells(tmp_path):
    assert read_log(tmp_path, "time;x;y;z\n0;1.234;2.345,5;3\n0,5;1;1;1\n").positions[0, 0].tolist() == [
        1234,
        2345.5,
        3,
    ]
    assert read_log(tmp_path, "time;x;y;z\n0;1.234;2.5;3\n").positions[0, 0].tolist() == [1.234, 2.5, 3]


@pytest.mark.parametrize("seed", range(5))
def test_uneven_rates_are_resampled_and_a_long_silence_is_a_gap(seed, tmp_path):
    random = np.random.default_rng(seed)
    times = {"quick": random.uniform(0.01, 0.03, 400).cumsum(), "slow": random.uniform(0.05, 0.15, 80).cumsum()}
    times["quick"] = np.append(0, times["quick"][np.abs(times["quick"] - 4) > 0.5])
    rows = sorted((time, name) for name, sensor_times in times.items() for time in sensor_times)
    markers = read_log(
        tmp_path, "time,sensor,x,y,z\n" + "".join(f"{time},{name},{2 * time},1,0\n" for time, name in rows)
    )
    frames = np.arange(len(markers.positions)) / markers.fps
    inside = (frames > 0.2) & (frames < 7)
    assert markers.fps == pytest.approx(50, abs=4)
    np.testing.assert_allclose(markers.positions[inside, 1, 0], 2 * frames[inside], atol=1e-6)
    assert markers.gaps[np.abs(frames - 4) < 0.45, 0].all()
    assert not markers.gaps[inside & (np.abs(frames - 4) > 0.55), 0].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\ntime,sensor,x,y\n0,a,1,2\n", "line 2: there is no z column"),
        ("sensor,x,y,z\na,1,2,3\n", "line 1: there is no time column"),
        (WIDE.replace("foot_y", "note"), "line 1: there is no y column for 'foot'"),
        ("time,x,y,z\n0,1,2,3\n0,4,5,6\n1,1,2,3\n1,4,5,6\n", "line 3: .* no sensor column"),
        (LONG + "0.25,foot,1,1,1\n", "line 6: time runs backwards: '0.25' follows '0.5' of line 5"),
        ("time,sensor,x,y,z\n0,a,,,\n1,a,NaN,NaN,NaN\n", "line 2: there are only gaps: no row from here to line 3"),
        (LONG.replace("2.5", "two"), "line 4: 'two' is not a usable number"),
        (LONG.replace("2.5", "2,5"), "line 4: this row has more cells"),
        (LONG.replace("0.5,hand", ",hand"), "line 4: this row has no time"),
        (LONG.replace("0.5,hand", "0.5,"), "line 4: this row names no sensor"),
        (LONG + "9000,hand,1,1,1\n", "line 6: the log lasts 9,000 s"),
        ("time,x,y,z\n" + "".join(f"{10 * row},1,2,3\n" for row in range(30)), "line 1: .* seconds or milliseconds"),
        ("time,sensor,x,y,z\n", "line 1: there are no rows"),
        ("time,sensor,x,y,z\n" + "".join(f"0,s{row},1,2,3\n" for row in range(1001)), "1,001 markers"),
    ],
    ids=range(14),
)
def test_a_faulty_log_gets_a_message_with_its_row(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read_log(tmp_path, text)
    assert is_sensor_log(tmp_path / "log.csv")


@pytest.mark.parametrize("text", ["0.5,1\n1.0,2\n", "Time;Beat\n0,5;1\n", "time,position,confidence,label\n1,1,1,a\n"])
def test_a_csv_of_beats_is_no_sensor_log(text, tmp_path):
    assert not is_sensor_log(written(tmp_path / "beats.csv", text))


def test_a_table_with_no_rate_says_what_it_plays_at_unless_it_is_given_one(tmp_path, warnings):
    file = written(tmp_path / "a.csv", table_text(TABLES["numbered log"][1:], "commas"))
    assert (load_take(file, fps=60).clip.fps, warnings()) == (60, [])
    assert len(load_take(file).clip) == 4 and "states no rate, so it plays at 100 fps" in warnings()[0]


@pytest.mark.parametrize(
    ("place", "other", "count"),
    [
        ("{}", "r{}", 1),
        ("hand_{}", "hand_v{}", 1),
        ("HandT{}", "HandR{}", 1),
        ("pos_hand_{}", "rot_hand_{}", 1),
        ("hand_{}", "hand_r_{}", 2),
        ("L{}", "R{}", 2),
        ("hip_{} (m)", "sternal_angle_{} (m)", 2),
    ],
)
def test_a_logs_columns_are_positions_unless_they_are_named_as_something_else(tmp_path, place, other, count):
    header = ",".join(["time", *(label.format(axis) for label in (place, other) for axis in "XYZ")])
    positions = read_sensor_log(write_log(tmp_path, header, "{time},1,2,3,90,5,6")).positions
    assert positions[0].tolist() == [[1, 2, 3], [90, 5, 6]][:count]


@pytest.mark.parametrize(("title", "fps"), [("Sample rate (Hz),60\nUnits,mm", 60), ("Rate: 12,5; units in mm", 12.5)])
def test_a_logs_title_may_state_its_rate_and_its_unit(tmp_path, title, fps):
    take = load_take(write_log(tmp_path, f"{title}\nframe,x,y,z", "{frame},1,2,3"))
    assert (take.clip.fps, take.unit) == (fps, 0.001)


def test_a_log_that_is_titled_position_is_not_motives(tmp_path):
    markers = read_sensor_log(write_log(tmp_path, "Position\nFrame,Time,x,y,z", "{frame},{time},1,2,3"))
    assert (markers.fps, markers.positions[0].tolist()) == (50, [[1, 2, 3]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_is_recognised_from_its_first_lines_alone(tmp_path, encoding):
    (path := tmp_path / "log.txt").write_bytes((LONG + "1,hand,1,2,3\n" * 2000 + "\0").encode(encoding))
    assert is_sensor_log(path)
    with pytest.raises(UserError, match="not a text file"):
        read_sensor_log(path)
