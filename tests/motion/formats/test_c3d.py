"""Reading C3D, as ezc3d writes it and as c3d.org's guide describes it."""

import ezc3d
import numpy as np
import pytest

from tests.support.marker_files import BODY, NAMES, POSITIONS, c3d_bytes
from viewer.errors import UserError
from viewer.motion.conventions import TO_Y_UP
from viewer.motion.formats.c3d import read_c3d
from viewer.motion.take import load_take


@pytest.fixture
def c3d_file(tmp_path):
    def write(*arguments, **keywords):
        (tmp_path / "a.c3d").write_bytes(c3d_bytes(*arguments, **keywords))
        return tmp_path / "a.c3d"

    return write


def write_with_ezc3d(path, positions, labels, first_frame=0):
    file = ezc3d.c3d()
    for name, value in {"RATE": [100], "LABELS": labels, "UNITS": ["mm"]}.items():
        file["parameters"]["POINT"][name]["value"] = value
    file["header"]["points"]["first_frame"] = first_frame
    file["data"]["points"] = np.concatenate([positions.T, np.ones((1, *positions.T.shape[1:]))])
    file.write(str(path))
    return path


@pytest.mark.parametrize("processor", [84, 85, 86], ids=["Intel", "DEC", "MIPS"])
@pytest.mark.parametrize("scale", [-1.0, 0.25], ids=["floats", "integers"])
def test_a_c3d_is_read_in_every_number_format(c3d_file, processor, scale):
    markers = read_c3d(c3d_file(POSITIONS, NAMES, processor, scale, FRAMES=4.0))
    assert (markers.names, markers.fps, markers.stated_unit) == (NAMES, 50, 0.001)
    np.testing.assert_allclose(markers.positions, POSITIONS)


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


def test_a_c3ds_angles_are_left_out_whatever_encoding_is_guessed(c3d_file):
    labels = [name.encode("cp932") for name in ("左つま先のマーカー", "右肩の先", "膝")]
    assert len(read_c3d(c3d_file(BODY[:, :3], labels, ANGLES=labels[2:])).names) == 2


@pytest.mark.parametrize(("name", "header_frames"), [("FRAMES", 0xFFFF), ("LONG_FRAMES", 70_000 % 0x1_0000)])
def test_a_float_counts_the_frames_that_the_header_cannot(c3d_file, name, header_frames):
    file = c3d_file(np.ones((70_000, 1, 3)), ["a"], header_frames=header_frames, **{name: 70_000.0})
    assert len(read_c3d(file).positions) == 70_000


@pytest.mark.parametrize(("frames", "first_frame"), [(50, 700), (70_001, 0)])
def test_every_frame_of_a_c3d_is_read_and_gaps_stay_gaps(frames, first_frame, tmp_path):
    positions = np.random.default_rng(0).uniform(100, 900, (frames, 2, 3))
    positions[10:20, 1] = np.nan
    take = load_take(write_with_ezc3d(tmp_path / "a.c3d", positions, ("a", "b"), first_frame), up="y")
    assert np.array_equal(take.gaps, np.isnan(positions[..., 0]))
    np.testing.assert_allclose(take.clip.world_positions()[~take.gaps], positions[~take.gaps] / 1000, atol=1e-5)


def test_a_c3d_that_is_cut_short_plays_with_a_warning_and_a_ruined_one_is_refused(tmp_path, warnings):
    content = write_with_ezc3d(path := tmp_path / "a.c3d", np.ones((200, 1, 3)), ("a",)).read_bytes()
    path.write_bytes(content[:-1024])
    assert len(load_take(path).clip) < 200
    assert "cut short" in warnings()[0]
    for ruined in (content[:600], content[:520] + bytes(range(256)) * 9, b"text" * 400):
        path.write_bytes(ruined)
        with pytest.raises(UserError, match="again"):
            load_take(path)
    with pytest.raises(UserError, match="only gaps"):
        load_take(write_with_ezc3d(path, np.full((9, 1, 3), np.nan), ("a",)))
