"""C3D, TRC and CSV sensor logs."""

import csv

import ezc3d
import numpy as np
import pytest

from tests.support.files import MOTION, needs_real_takes, written
from viewer.errors import UserError
from viewer.motion.formats.sensor_log import is_sensor_log, read_sensor_log, write_sensor_log
from viewer.motion.markers import Markers
from viewer.motion.take import load_take

LONG = "time,sensor,x,y,z\n0,hand,1.5,2,3\n0,foot,4,5,6\n0.5,hand,2.5,2,3\n0.5,foot,4,5,-7.25\n"
WIDE = "time,hand_x,hand_y,hand_z,foot_x,foot_y,foot_z\n0,1.5,2,3,4,5,6\n0.5,2.5,2,3,4,5,-7.25\n"
EXPECTED = [[(1.5, 2, 3), (4, 5, 6)], [(2.5, 2, 3), (4, 5, -7.25)]]
TRC = (
    "PathFileType\t4\t(X/Y/Z)\ta.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n50\t50\t3\t2\tmm\n"
    "Frame#\tTime\tleft hand\t\t\tfoot\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
    "7\t0\t100\t200\t300\t400\t500\t600\n8\t0.02\t\t\t\t410\t500\t600\n9\t0.04\t120\t200\t300\n"
)


def log(folder, text):
    (path := folder / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sensor_log(path)


def write_c3d(path, positions, labels, first_frame=0):
    file = ezc3d.c3d()
    for name, value in {"RATE": [100], "LABELS": labels, "UNITS": ["mm"]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["header"]["points"]["first_frame"] = first_frame
    file["data"]["points"] = np.concatenate([positions.T, np.ones((1, *positions.T.shape[1:]))])
    file.write(str(path))
    return path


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
    markers = log(tmp_path, saved(clean))
    assert (markers.names, markers.fps) == (("hand", "foot"), 2)
    np.testing.assert_allclose(markers.positions, EXPECTED)
    assert is_sensor_log(tmp_path / "log.csv")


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
    markers = log(tmp_path, header + WIDE[WIDE.index("\n") :])
    assert markers.names == names
    np.testing.assert_allclose(markers.positions, EXPECTED)


def test_thousands_are_told_from_decimals_by_the_other_cells(tmp_path):
    assert log(tmp_path, "time;x;y;z\n0;1.234;2.345,5;3\n0,5;1;1;1\n").positions[0, 0].tolist() == [1234, 2345.5, 3]
    assert log(tmp_path, "time;x;y;z\n0;1.234;2.5;3\n").positions[0, 0].tolist() == [1.234, 2.5, 3]


@pytest.mark.parametrize("seed", range(5))
def test_uneven_rates_are_resampled_and_a_long_silence_is_a_gap(seed, tmp_path):
    random = np.random.default_rng(seed)
    times = {"quick": random.uniform(0.01, 0.03, 400).cumsum(), "slow": random.uniform(0.05, 0.15, 80).cumsum()}
    times["quick"] = np.append(0, times["quick"][np.abs(times["quick"] - 4) > 0.5])
    rows = sorted((time, name) for name, own in times.items() for time in own)
    markers = log(tmp_path, "time,sensor,x,y,z\n" + "".join(f"{time},{name},{2 * time},1,0\n" for time, name in rows))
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
        log(tmp_path, text)
    assert is_sensor_log(tmp_path / "log.csv")


@pytest.mark.parametrize("text", ["0.5,1\n1.0,2\n", "Time;Beat\n0,5;1\n", "time,position,confidence,label\n1,1,1,a\n"])
def test_a_csv_of_beats_is_no_sensor_log(text, tmp_path):
    assert not is_sensor_log(written(tmp_path / "beats.csv", text))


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


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize(
    ("text", "name"), [(LONG, "a.csv"), (WIDE, "a.csv"), (TRC, "a.trc")], ids=["long", "wide", "trc"]
)
def test_damage_gives_a_take_or_a_message(text, name, seed, tmp_path, warnings):
    random, letters = np.random.default_rng(seed), list(text)
    for place in random.integers(0, len(letters), 3):
        letters[place] = random.choice(["", '"', "\n", ",", "\t", "-", "e9", "x", ":", "0", "inf"])
    try:
        assert np.isfinite(load_take(written(tmp_path / name, "".join(letters))).clip.translations).all()
    except UserError as error:
        assert name in str(error)


def test_trc_keeps_its_gaps_and_is_read_in_metres(tmp_path):
    take = load_take(written(tmp_path / "a.trc", TRC))
    assert (take.clip.skeleton.names, take.clip.fps) == (("left hand", "foot"), 50)
    assert take.gaps.tolist() == [[False, False], [True, False], [False, True]]
    np.testing.assert_allclose(take.clip.world_positions()[1], [(0.11, 0.2, 0.3), (0.41, 0.5, 0.6)], atol=1e-6)
    with pytest.raises(UserError, match="line 9: time runs backwards"):
        load_take(written(tmp_path / "b.trc", TRC.replace("9\t0.04", "3\t0.04")))


@pytest.mark.parametrize(("frames", "first_frame"), [(50, 700), (70_001, 0)])
def test_every_frame_of_a_c3d_is_read_and_gaps_stay_gaps(frames, first_frame, tmp_path):
    positions = np.random.default_rng(0).uniform(100, 900, (frames, 2, 3))
    positions[10:20, 1] = np.nan
    take = load_take(write_c3d(tmp_path / "a.c3d", positions, ("a", "b"), first_frame), up="y")
    assert np.array_equal(take.gaps, np.isnan(positions[..., 0]))
    np.testing.assert_allclose(take.clip.world_positions()[~take.gaps], positions[~take.gaps] / 1000, atol=1e-5)


def test_a_c3d_that_is_cut_short_plays_with_a_warning_and_a_ruined_one_is_refused(tmp_path, warnings):
    content = write_c3d(path := tmp_path / "a.c3d", np.ones((200, 1, 3)), ("a",)).read_bytes()
    path.write_bytes(content[:-1024])
    assert len(load_take(path).clip) < 200
    assert "cut short" in warnings()[0]
    for ruined in (content[:600], content[:520] + bytes(range(256)) * 9, b"text" * 400):
        path.write_bytes(ruined)
        with pytest.raises(UserError, match="again"):
            load_take(path)
    with pytest.raises(UserError, match="only gaps"):
        load_take(write_c3d(path, np.full((9, 1, 3), np.nan), ("a",)))


@pytest.mark.parametrize(
    ("scale", "columns", "up"), [(1, [0, 1, 2], "y"), (100, [0, 2, 1], "z"), (1000, [0, 1, 2], "y")]
)
def test_the_unit_and_up_axis_of_a_body_are_found(scale, columns, up):
    body = np.random.default_rng(0).uniform((-0.3, 0, 1), (0.3, 1.8, 1.4), (1, 20, 3))
    markers = Markers(tuple("abcdefghijklmnopqrst"), 30, scale * body[..., columns])
    assert (markers.unit(), markers.up_axis()) == (1 / scale, up)


@needs_real_takes
def test_every_real_marker_file_plays_in_both_scenes(beatstage, tmp_path):
    files = [*MOTION.glob("formats/*/*.c3d"), *MOTION.glob("formats/*/*.trc")]
    assert len(files) == 6
    for file in files:
        for scene in ("player", "jellyfish"):
            outcome = beatstage("export", scene, "--motion", file, "--duration", 1, "--out", tmp_path / f"{scene}.npz")
            assert (outcome.status, outcome.err) == (0, "")
        take = load_take(file)
        assert np.isnan(np.load(tmp_path / "player.npz")["positions"][5, 0, :, 0]).tolist() == take.gaps[5].tolist()
        bells = np.load(tmp_path / "jellyfish.npz")["positions"]
        assert bells.shape[1] == (~take.gaps.all(axis=0)).sum()
        assert np.abs(bells - (0, 8, 0)).max() < 8
