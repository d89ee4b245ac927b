"""Markers and takes as other programs export them. Each kind has a reported case, and files written here."""

import json
import struct

import numpy as np
import pytest

from scenes import SCENES
from tests.support.files import ODD, PLAIN, written
from tests.support.rigs import write_dance
from viewer.app.opening import rank_scenes, setup_for_files
from viewer.app.setup import Setup
from viewer.errors import UserError
from viewer.math import quaternions as quat
from viewer.motion.conventions import TO_Y_UP, find_unit
from viewer.motion.formats.bvh import read_bvh
from viewer.motion.formats.bvh_writer import write_bvh
from viewer.motion.formats.c3d import read_c3d
from viewer.motion.formats.sensor_log import read_sensor_log
from viewer.motion.formats.trc import read_trc
from viewer.motion.markers import Markers, without_dropouts
from viewer.motion.take import load_take

CASES = ODD.parent / "cases"
NAMES = ("left hand", "heel")
TRACKS = np.array([[(300.5 + frame, 200, 1100), (100, -50.25, 40 + frame)] for frame in range(4)])
TRACKS[2, 0] = np.nan
BODY = np.random.default_rng(0).uniform((-300, 20, -150), (300, 1800, 150), (1, 20, 3))  # mm, with Y up


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("trc_labels_spaced.trc", {"names": ["Wrist", "Heel", "Hip"]}),
        ("trc_with_commas.trc", {"joints": 3, "frames": 6, "fps": 100}),
        ("zero_means_missing.trc", {"gaps_percent": 5.56}),
        ("motive_stated_mm.csv", {"units": "mm", "up": "y"}),
        ("motive_euler_columns.csv", {"names": ["Wand"], "units": "m"}),
        ("motive_marker_names.csv", {"names": ["Wrist", "Elbow"], "fps": 120}),
        ("vicon_trajectories.csv", {"joints": 2, "frames": 6, "fps": 100, "units": "mm", "up": "z"}),
        ("qualisys_export.tsv", {"names": ["wrist", "heel"], "frames": 6, "fps": 100, "gaps_percent": 8.33}),
        ("c3d_model_outputs.c3d", {"joints": 3}),
        ("c3d_float_frames.c3d", {"joints": 2, "frames": 4, "fps": 100}),
        ("c3d_screen_axis.c3d", {"up": "z"}),
        ("bvh_glued_last_row.bvh", {"frames": 3}),
        ("rest_y_motion_z.bvh", {"up": "z"}),
        ("names_shift_jis.bvh", {"joints": 3}),
    ],
)
def test_a_reported_case_is_read_as_its_author_meant(beatstage, name, right):
    outcome = beatstage("info", CASES / name, "--json")
    assert (outcome.err, {key: json.loads(outcome.out)[key] for key in right}) == ("", right)


def test_the_reported_cases_have_their_places_and_names(beatstage, tmp_path):
    for name, place in [("motive_stated_mm.csv", (0.3, 1.1, 0.2)), ("motive_euler_columns.csv", (0.3, 1.2, 0.2))]:
        assert load_take(CASES / name).clip.world_positions()[0, 0] == pytest.approx(place)
    assert load_take(CASES / "names_shift_jis.bvh").clip.skeleton.names[0] == "全ての親"
    bones = json.loads(beatstage("info", CASES / "mixamo_toe_end.bvh", "--json").out)["bones"]
    assert bones["leftToes"] == "mixamorig:LeftToeBase"
    beatstage("export", "player", "--motion", CASES / "zero_means_missing.trc", "--out", tmp_path / "a.npz")
    assert np.argwhere(np.isnan(np.load(tmp_path / "a.npz")["positions"][:, 0, :, 0])).tolist() == [[3, 0]]


def rows(row, gap=("", "", "")):
    """`row` gives the cells of a frame, from its number and the cells of each marker."""
    return [
        row(frame, *(gap if np.isnan(point).any() else [f"{it:g}" for it in point] for point in points))
        for frame, points in enumerate(TRACKS)
    ]


def table(*lines):
    return [line.split("|") if isinstance(line, str) else line for line in lines]


_QUALISYS = ("NO_OF_FRAMES|4", "FREQUENCY|50", "TIME_STAMP|2026-01-02 10:00:00.100|512.5", "EVENT|clap|2|0.02")
_MOTIVE = "Format Version|1.25|Take Notes||Capture Frame Rate|100|Export Frame Rate|50.000000|Length Units|Millimeters"
_ZEROS = ("0.000",) * 3
TABLES = {
    "nexus": table(
        *("Events", "Subject|Context|Name|Time (s)", "Ada|Left|Foot Strike|0.02", ""),
        *("Devices", "1000", "||Plate - CoP||", "Frame|Sub Frame|Cx|Cy|Cz", "||mm|mm|mm", "7|0|1|2|3", "7|1|1|2|3", ""),
        *("Model Outputs", "50", "||Mass||", "Frame|Sub Frame|X|Y|Z", "||mm|mm|mm", "7|0|1|2|3", ""),
        *("Trajectories", "50", "||left hand||||||heel||", "Frame|Sub Frame|X|Y|Z|X'|Y'|Z'|X|Y|Z"),
        "||mm|mm|mm|mm/s|mm/s|mm/s|mm|mm|mm",
        *rows(lambda frame, hand, heel: [frame + 7, 0, *hand, 9, 9, 9, *heel]),
        *("", "Joints", "50", "||Knee||", "Frame|Sub Frame|RX|RY|RZ", "||deg|deg|deg", "7|0|1|2|3"),
    ),
    "tracker": table(
        *("Objects", "50", "||left hand||||||heel|||||", "Frame|Sub Frame|RX|RY|RZ|TX|TY|TZ|RX|RY|RZ|TX|TY|TZ"),
        "||rad|rad|rad|mm|mm|mm|rad|rad|rad|mm|mm|mm",
        *rows(lambda frame, hand, heel: [frame + 1, 0, 1, 2, 3, *hand, 1, 2, 3, *heel]),
    ),
    "motive": table(
        *(_MOTIVE, "", "|Type||" + "|".join(["Rigid Body"] * 8 + ["Rigid Body Marker"] * 3 + ["Marker"] * 3)),
        *("|Name||" + "|".join(["left hand"] * 8 + ["heel"] * 6), "|ID||" + "|".join("1" * 14)),
        "|||" + "|".join(["Rotation"] * 4 + ["Position"] * 3 + ["Mean Marker Error"] + ["Position"] * 6),
        "Frame|Time (Seconds)|TimeCode|X|Y|Z|W|X|Y|Z||X|Y|Z|X|Y|Z",
        *rows(lambda frame, hand, heel: [2 * frame, frame / 50, "1:02:03:04", 0, 0, 0, 1, *hand, 0.1, 9, 9, 9, *heel]),
    ),
    "motive 1.21": table(
        *(_MOTIVE, "", "||" + "|".join(["Marker"] * 6), "||" + "|".join(["left hand"] * 3 + ["heel"] * 3)),
        *("||1|1|1|2|2|2", "||" + "|".join(["Position"] * 6), "Frame|Time|X|Y|Z|X|Y|Z"),
        *rows(lambda frame, hand, heel: [frame, frame / 50, *hand, *heel]),
    ),
    "qualisys bare": table(
        *_QUALISYS, "MARKER_NAMES|left hand|heel", *rows(lambda frame, hand, heel: [*hand, *heel], _ZEROS)
    ),
    "qualisys timed": table(
        *(*_QUALISYS, "MARKER_NAMES|left hand|heel", "TRAJECTORY_TYPES|Mixed|Measured"),
        *rows(lambda frame, hand, heel: [frame + 9, frame / 50, *hand, *heel], ("NULL",) * 3),
    ),
    "qualisys typed": table(
        *(*_QUALISYS, "MARKER_NAMES|left hand|heel"),
        "left hand X|left hand Y|left hand Z|left hand Type|heel X|heel Y|heel Z|heel Type|",
        *rows(lambda frame, hand, heel: [*hand, "Measured", *heel, "Gap-filled"], _ZEROS),
    ),
    "qualisys 6D": table(
        *(*_QUALISYS, "DATA_INCLUDED|6D", "BODY_NAMES|left hand|heel", ""),
        "Frame|Time|left hand X|Y|Z|Roll|Pitch|Yaw|Residual||heel X|Y|Z|Roll|Pitch|Yaw|Residual",
        *rows(lambda frame, hand, heel: [frame + 1, frame / 50, *hand, 1, 2, 3, 1, "", *heel, 1, 2, 3, 1], _ZEROS),
    ),
    "numbered log": table(
        "Frame rate: 50",
        "frame|"
        + "|".join(f"{name}_{kind}_{axis} (mm)" for name in NAMES for kind in ("rot", "pos") for axis in "xyz"),
        *rows(lambda frame, hand, heel: [frame, 90, 0, 0, *hand, 45, 0, 0, *heel], _ZEROS),
    ),
}
TRC = table(
    *("PathFileType|4|(X/Y/Z)|a.trc", "DataRate|CameraRate|NumFrames|NumMarkers|Units", "50|50|4|2|Millimeters"),
    *("Frame#|Time|left hand|||heel||", "||X1|Y1|Z1|X2|Y2|Z2", ""),
    *rows(lambda frame, hand, heel: [frame + 1, frame / 50, *hand, *heel], ("NaN",) * 3),
)


def as_saved(cells, way):
    cells, width = [[str(cell) for cell in row] for row in cells], max(map(len, cells))
    ways = {
        "commas": ",".join,
        "tabs": "\t".join,
        "quoted": lambda row: ",".join(f'"{cell}"' for cell in row),
        "German Excel": lambda row: ";".join(row).replace(".", ",") + ";" * (width - len(row)) + "\r",
    }
    return "".join(ways[way](row) + "\n" for row in cells)


@pytest.mark.parametrize("way", ["commas", "tabs", "quoted", "German Excel"])
@pytest.mark.parametrize("kind", [*TABLES, "trc"])
def test_a_table_gives_its_names_its_rate_its_unit_and_only_its_positions(tmp_path, kind, way):
    read = read_trc if kind == "trc" else read_sensor_log
    markers = read(written(tmp_path / "a.csv", as_saved(TABLES.get(kind, TRC), way)))
    assert (markers.names, markers.fps, markers.stated_unit) == (NAMES, 50, 0.001)
    np.testing.assert_allclose(markers.positions, TRACKS)


@pytest.mark.parametrize(
    "labels", ["Frame# Time hand heel", "Frame#\tTime\thand heel", "Frame#  Time  left hand   heel"]
)
def test_a_trc_may_be_divided_by_spaces(tmp_path, labels):
    lines = as_saved(TRC, "tabs").replace("\t", " ").splitlines()
    markers = read_trc(written(tmp_path / "a.trc", "\n".join([*lines[:3], labels, *lines[4:]])))
    assert markers.names == (NAMES if "left" in labels else ("hand", "heel"))
    np.testing.assert_allclose(markers.positions, TRACKS)


@pytest.mark.parametrize("name", ["a.tsv", "a.txt", "a.CSV"])
@pytest.mark.parametrize("kind", ["nexus", "qualisys bare", "numbered log"])
def test_a_dropped_table_opens_as_motion_whatever_its_suffix(tmp_path, kind, name):
    files = [written(tmp_path / name, as_saved(TABLES[kind], "tabs"))]
    assert setup_for_files(files, list(map(Setup.default, rank_scenes(SCENES, files)))).settings.motion == files[0]


def test_a_table_with_no_rate_says_what_it_plays_at_unless_it_is_given_one(tmp_path, warnings):
    file = written(tmp_path / "a.csv", as_saved(TABLES["numbered log"][1:], "commas"))
    assert (load_take(file, fps=60).clip.fps, warnings()) == (60, [])
    assert len(load_take(file).clip) == 4 and "states no rate, so it plays at 100 fps" in warnings()[0]


def test_a_table_with_no_positions_says_so(tmp_path):
    with pytest.raises(UserError, match="holds no positions"):
        load_take(written(tmp_path / "a.csv", as_saved(TABLES["nexus"][:12], "commas")))


def c3d(positions, labels, processor=84, scale=-1.0, analog_samples=3, header_frames=None, **point):
    """Bytes of a file, written from c3d.org's guide. `point` has more parameters of that group."""
    order = ">" if processor == 86 else "<"

    def floats(values):
        packed = (np.asarray(values, "f4") * (4 if processor == 85 else 1)).astype(f"{order}f4")
        return packed.view("u2").reshape(-1, 2)[:, :: -1 if processor == 85 else 1].tobytes()

    def record(name, group, body):
        return struct.pack("bb", len(name), group) + name.encode() + struct.pack(f"{order}H", len(body) + 2) + body

    def parameter(name, value):
        if isinstance(value, float):
            return record(name, 1, bytes([4, 0]) + floats([value]) + b"\0")
        texts = [text if isinstance(text, bytes) else text.encode() for text in value]
        return record(name, 1, bytes([255, 2, 16, len(texts)]) + b"".join(text.ljust(16) for text in texts) + b"\0")

    frames, count, _ = positions.shape
    listed = {"LABELS": labels[:1], "LABELS2": labels[1:], "UNITS": ["mm"], "RATE": 50.0} | point
    parameters = bytes([1, 80, 2, processor]) + b"".join(map(parameter, listed, listed.values()))
    words = struct.pack(f"{order}5H", count, analog_samples, 1, header_frames or frames, 0)
    header = bytes([2, 80]) + words + floats([scale]) + struct.pack(f"{order}2H", 4, 1) + floats([50])
    points = np.dstack([np.nan_to_num(positions, nan=7) / abs(scale), -1.0 * np.isnan(positions[..., 0])])
    values = np.hstack([points.reshape(frames, -1), np.full((frames, analog_samples), 9)]).ravel()
    data = floats(values) if scale < 0 else values.round().astype(f"{order}i2").tobytes()
    return header.ljust(512, b"\0") + (parameters + record("POINT", -1, b"\0")).ljust(1024, b"\0") + data + bytes(512)


@pytest.fixture
def c3d_file(tmp_path):
    def write(*arguments, **keywords):
        (tmp_path / "a.c3d").write_bytes(c3d(*arguments, **keywords))
        return tmp_path / "a.c3d"

    return write


@pytest.mark.parametrize("processor", [84, 85, 86], ids=["Intel", "DEC", "MIPS"])
@pytest.mark.parametrize("scale", [-1.0, 0.25], ids=["floats", "integers"])
def test_a_c3d_is_read_in_every_number_format(c3d_file, processor, scale):
    markers = read_c3d(c3d_file(TRACKS, NAMES, processor, scale, FRAMES=4.0))
    assert (markers.names, markers.fps, markers.stated_unit) == (NAMES, 50, 0.001)
    np.testing.assert_allclose(markers.positions, TRACKS)


@pytest.mark.parametrize(("name", "header_frames"), [("FRAMES", 0xFFFF), ("LONG_FRAMES", 70_000 % 0x1_0000)])
def test_a_float_counts_the_frames_that_the_header_cannot(c3d_file, name, header_frames):
    file = c3d_file(np.ones((70_000, 1, 3)), ["a"], header_frames=header_frames, **{name: 70_000.0})
    assert len(read_c3d(file).positions) == 70_000


def test_a_c3ds_model_outputs_are_no_markers_and_its_labels_may_be_japanese(c3d_file):
    labels = ["右肩の先".encode("cp932"), "KneePower", "Centre", "Grip"]
    lists = {"POWERS": ["KneePower"], "MODELED_MARKERS": ["Centre"], "LOADS": ["Grip"]}
    file = c3d_file(BODY[:, :4], labels, TYPE_GROUPS=["MODELED_MARKERS", "LOADS"], **lists)
    assert read_c3d(file).names == ("右肩の先", "Centre")


@pytest.mark.parametrize(
    ("hint", "up"),
    [("-Z", "z"), ("+Z", "z"), ("+Y", "z"), ("+Z", "y"), ("-Y", "y"), ("-Z", "-z"), ("+X", "x"), ("", "z")],
)
def test_a_c3d_stands_as_its_markers_do_whatever_its_screen_axis(c3d_file, hint, up):
    assert load_take(c3d_file(BODY @ TO_Y_UP[up], [str(it) for it in range(20)], Y_SCREEN=[hint])).up == up


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("kind", ["c3d", "nexus", "motive", "qualisys bare", "qualisys 6D"])
def test_damage_gives_a_take_or_a_message(tmp_path, kind, seed, warnings):
    random = np.random.default_rng(seed)
    content = bytearray(c3d(TRACKS, NAMES, FRAMES=4.0) if kind == "c3d" else as_saved(TABLES[kind], "commas").encode())
    places = np.r_[:24, 512:700, 1536:1700] if kind == "c3d" else len(content)
    for place in random.choice(places, 4):
        content[place] = random.choice([0, 1, 127, 128, 255] if kind == "c3d" else list(b',\n"-e0x '))
    (file := tmp_path / ("a.c3d" if kind == "c3d" else "a.csv")).write_bytes(content)
    try:
        assert np.isfinite(load_take(file).clip.translations).all()
    except UserError as error:
        assert file.name in str(error)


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
    assert np.flatnonzero(np.isnan(without_dropouts(track, drops_unmoved=True)[:, 0, 0])).tolist() == gaps


@pytest.mark.parametrize("empty", [np.nan, 0])
@pytest.mark.parametrize(("unit", "up"), [(1, "y"), (0.01, "z"), (0.001, "z"), (0.001, "y")])
def test_guesses_do_not_change_when_markers_are_empty(unit, up, empty):
    body = BODY @ TO_Y_UP[up] / 1000 / unit
    for shown in (20, 12, 8):
        positions = np.concatenate([body[:, :shown], np.full((1, 50, 3), empty)], axis=1)
        markers = Markers(tuple(map(str, range(shown + 50))), 30, positions)
        assert (markers.unit(), markers.up_axis()) == (unit, up)
    head = np.where((BODY[..., 1] > 1500)[..., None], body, empty)
    assert Markers(tuple(map(str, range(20))), 30, head).unit() == unit


def test_a_stated_unit_wins_however_odd_the_size(tmp_path):
    assert load_take(written(tmp_path / "a.trc", as_saved(TRC, "tabs").replace("Millimeters", "Metres"))).unit == 1


def test_numbers_joined_by_a_minus_sign_are_read_in_offsets_and_in_every_row(tmp_path):
    text = write_dance(tmp_path / "a.bvh").read_text()
    glued = read_bvh(written(tmp_path / "b.bvh", text.replace(" -", "-").replace("OFFSET-", "OFFSET -"))).clip
    assert " -" in text and np.array_equal(glued.world_positions(), read_bvh(tmp_path / "a.bvh").clip.world_positions())


@pytest.mark.parametrize("shift", [0, 0.2, 3])
def test_a_take_that_stands_along_z_with_a_rest_pose_along_y_is_z_up_wherever_it_is(tmp_path, shift):
    clip, turn = load_take(write_dance(tmp_path / "a.bvh")).clip, quat.from_euler(np.array([np.pi / 2]), "X")
    clip.rotations[:, 0] = quat.multiply(turn, clip.rotations[:, 0])
    clip.translations[:, 0] = clip.translations[:, 0] * (0, 1, 0) @ TO_Y_UP["z"] + (0, shift, 0)
    write_bvh(tmp_path / "b.bvh", clip)
    assert load_take(tmp_path / "b.bvh").up == "z"


@pytest.mark.parametrize("tip", ["Toe_End", "ToeNub", "ToeTip"])
def test_the_tip_of_a_foot_is_never_its_toes(tmp_path, tip):
    take = load_take(written(tmp_path / "a.bvh", (CASES / "mixamo_toe_end.bvh").read_text().replace("Toe_End", tip)))
    assert take.clip.skeleton.names[take.bone_maps[0]["rightToes"]].endswith("RightToeBase")


@pytest.mark.parametrize(("name", "encoding"), [("骨盆中心", "gbk"), ("Позвоночник", "cp1251"), ("表示 ソ", "cp932")])
def test_a_joints_name_may_be_in_any_encoding(tmp_path, name, encoding):
    (tmp_path / "a.bvh").write_bytes(PLAIN.read_text().replace("Hips", name).encode(encoding))
    clip = load_take(tmp_path / "a.bvh").clip
    assert clip.skeleton.names[0] == name and np.array_equal(clip.rotations, load_take(PLAIN).clip.rotations)


@pytest.mark.parametrize("stated", [1.0, 0.0254 / 0.45])
@pytest.mark.parametrize("height", [0.3, 2.5])
def test_a_skeletons_stated_unit_wins_though_it_makes_a_doll_or_a_giant(tmp_path, stated, height):
    ((actor, bones),) = load_take(write_dance(tmp_path / "a.bvh")).humanoids()
    assert find_unit(actor.change_basis(np.eye(3), height / stated), bones, stated) == stated


@pytest.mark.parametrize("name", ["本1", "本", "マ"])
def test_a_garbled_name_may_hold_a_brace(tmp_path, name):
    (tmp_path / "a.bvh").write_bytes(PLAIN.read_text().replace("Hips", name).encode("cp932"))
    assert np.array_equal(load_take(tmp_path / "a.bvh").clip.rotations, load_take(PLAIN).clip.rotations)


def log_of(folder, header, row):
    return written(folder / "a.csv", header + "".join(f"\n{row.format(at=at, time=at / 50)}" for at in range(4)))


@pytest.mark.parametrize(
    ("row", "unit"), [("30,1.7,12,30,0.1,12", 1), ("420,170,120,420,10,120", 0.01), ("20,170,450,20,10,450", 0.01)]
)
def test_a_body_that_stands_far_from_the_origin_keeps_its_size(tmp_path, row, unit):
    assert load_take(log_of(tmp_path, "time,a_x,a_y,a_z,b_x,b_y,b_z", "{time}," + row)).unit == unit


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
def test_a_logs_columns_are_places_unless_they_are_named_as_something_else(tmp_path, place, other, count):
    header = ",".join(["time", *(label.format(axis) for label in (place, other) for axis in "XYZ")])
    positions = read_sensor_log(log_of(tmp_path, header, "{time},1,2,3,90,5,6")).positions
    assert positions[0].tolist() == [[1, 2, 3], [90, 5, 6]][:count]


@pytest.mark.parametrize(("title", "fps"), [("Sample rate (Hz),60\nUnits,mm", 60), ("Rate: 12,5; units in mm", 12.5)])
def test_a_logs_title_may_state_its_rate_and_its_unit(tmp_path, title, fps):
    take = load_take(log_of(tmp_path, f"{title}\nframe,x,y,z", "{at},1,2,3"))
    assert (take.clip.fps, take.unit) == (fps, 0.001)


def test_a_log_that_is_titled_position_is_not_motives(tmp_path):
    markers = read_sensor_log(log_of(tmp_path, "Position\nFrame,Time,x,y,z", "{at},{time},1,2,3"))
    assert (markers.fps, markers.positions[0].tolist()) == (50, [[1, 2, 3]])


def test_events_may_follow_vicons_trajectories(tmp_path):
    text = as_saved([*TABLES["tracker"], [], *TABLES["nexus"][:3]], "commas")
    np.testing.assert_allclose(read_sensor_log(written(tmp_path / "a.csv", text)).positions, TRACKS)


def qualisys(folder, names, lines):
    text = as_saved(table(*_QUALISYS, f"MARKER_NAMES|{names}", *lines), "tabs")
    return read_sensor_log(written(folder / "a.tsv", text)).positions


def test_a_qualisys_frame_in_which_nothing_was_seen_keeps_its_time(tmp_path):
    positions = qualisys(tmp_path, "a", ["1.5|2|3", "||", "||", "1.5|2|4"])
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
    positions = qualisys(tmp_path, names, [row.format(frame=at + 1, time=at / 50) for at in range(4)])
    assert positions[:, 0].tolist() == [[1.5, 2, 3]] * 4


def trc_with(folder, join, labels=None):
    """With empty cells for its gap."""
    head = as_saved([*TRC[:3], labels.split("|") if labels else TRC[3]], "tabs")
    lines = rows(lambda frame, hand, heel: join([str(frame + 1), str(frame / 50), *hand, *heel]))
    return written(folder / "a.trc", head + "\n".join(lines))


@pytest.mark.parametrize(("field", "divider"), [("{}", " "), ("{}", "  "), ("{:>9}", ""), ("{:<9}", " "), ("{}", ",")])
def test_a_trcs_rows_keep_their_gaps_however_they_are_divided(tmp_path, field, divider):
    markers = read_trc(trc_with(tmp_path, lambda cells: divider.join(map(field.format, cells))))
    np.testing.assert_allclose(markers.positions, TRACKS)


def test_a_trcs_blanks_that_could_be_any_marker_are_refused(tmp_path):
    with pytest.raises(UserError, match="line 7: the blanks"):
        read_trc(trc_with(tmp_path, lambda cells: " ".join(cell or " " * 20 for cell in cells)))


def test_a_trcs_labels_may_be_divided_otherwise_than_its_rows(tmp_path):
    assert read_trc(trc_with(tmp_path, "\t".join, "Frame#|Time|left hand,heel")).names == NAMES


def test_a_c3ds_angles_are_left_out_whatever_encoding_is_guessed(c3d_file):
    labels = [name.encode("cp932") for name in ("左つま先のマーカー", "右肩の先", "膝")]
    assert len(read_c3d(c3d_file(BODY[:, :3], labels, ANGLES=labels[2:])).names) == 2


def test_a_trcs_frame_numbers_may_have_decimal_commas(tmp_path):
    file = trc_with(tmp_path, lambda cells: "\t".join([cells[0] + ".0", *cells[1:]]).replace(".", ","))
    np.testing.assert_allclose(read_trc(file).positions, TRACKS)
