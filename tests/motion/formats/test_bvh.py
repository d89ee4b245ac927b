"""Reading and writing BVH."""

import re
from contextlib import suppress

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.support.files import ODD, PLAIN, written
from tests.support.rigs import write_dance
from viewer.errors import UserError
from viewer.motion.formats.bvh import read_bvh, write_bvh
from viewer.motion.take import load_take

TEXT = PLAIN.read_text()
CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in "XYZ"]


def positions(path):
    return read_bvh(path).clip.world_positions()


def random_file(seed):
    """The text of a random tree with random channels, and its joints' positions worked out the slow way."""
    random, lines, rows, expected = np.random.default_rng(seed), ["HIERARCHY"], [], []

    def joint(depth, parent):
        offset = random.uniform(2, 9, 3).round(3)
        channels = list(random.permutation(CHANNELS)[: random.integers(0 if depth else 1, 7)])
        lines.extend([f"{'JOINT' if depth else 'ROOT'} j{len(expected)}", "{", "OFFSET {} {} {}".format(*offset)])
        lines.append(" ".join(["CHANNELS", str(len(channels)), *channels]))
        local = np.tile(np.eye(4), (4, 1, 1))
        local[:, :3, 3] = offset
        for name in channels:
            axis = "XYZ".index(name[0])
            if name.endswith("position"):
                rows.append(offset[axis] + random.uniform(-0.5, 0.5, 4))
                local[:, axis, 3] = rows[-1]
            else:
                rows.append(random.uniform(-400, 400, 4))
                local[:, :3, :3] @= Rotation.from_euler(name[0], rows[-1][:, None], degrees=True).as_matrix()
        expected.append(parent @ local)
        world = expected[-1]
        for _ in range(random.integers(0 if depth else 1, 3) * (depth < 4)):
            joint(depth + 1, world)
        lines.append("End Site { OFFSET 0 1 0 } }")

    joint(0, np.eye(4))
    lines += ["MOTION", "Frames: 4", "Frame Time: 0.04", *(" ".join(map(str, row)) for row in np.transpose(rows))]
    return "\n".join(lines), np.stack(expected, axis=1)[..., :3, 3]


@pytest.mark.parametrize("seed", range(30))
def test_any_channels_in_any_order_are_read_and_written_back(tmp_path, seed):
    text, expected = random_file(seed)
    source = read_bvh(written(tmp_path / "a.bvh", text))
    np.testing.assert_allclose(source.clip.world_positions(), expected, atol=2e-4)
    write_bvh(tmp_path / "b.bvh", source.clip, source.layout)
    np.testing.assert_allclose(positions(tmp_path / "b.bvh"), expected, atol=4e-4)
    assert read_bvh(tmp_path / "b.bvh").layout.channels == source.layout.channels


@pytest.mark.parametrize(
    "name", ["bom", "brace_same_line", "colon", "crlf", "no_final_newline", "spaces", "trailing_blank"]
)
def test_odd_files_read_as_the_clean_one(name):
    np.testing.assert_array_equal(positions(ODD / f"{name}.bvh"), positions(PLAIN))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", " \t ").replace("\n", " \n\n"),
        lambda text: text.lower(),
        lambda text: text.replace(".", ","),
        lambda text: "# exported today\n" + text + "# the end\n",
        lambda text: text.replace("\nCHANNELS", " CHANNELS").replace("Frames: ", "Frames:"),
    ],
)
def test_other_spellings_read_as_the_clean_one(tmp_path, rewrite):
    np.testing.assert_array_equal(positions(written(tmp_path / "a.bvh", rewrite(TEXT))), positions(PLAIN))


def test_names_are_kept_whole(tmp_path):
    text = (
        TEXT.replace("Hips", "mixamorig:Hips")
        .replace("Arm", "Bip01 L Thigh")
        .replace("Hand", "hand.L {")
        .replace("{\n{", "{")
    )
    assert read_bvh(written(tmp_path / "a.bvh", text)).clip.skeleton.names == (
        "mixamorig:Hips",
        "Bip01 L Thigh",
        "hand.L",
    )


@pytest.mark.parametrize("channel_values", ["1 5 0", "0 0 0"])
def test_position_channels_keep_bone_lengths_whether_they_hold_the_offset_or_zeros(tmp_path, channel_values):
    head, _ = TEXT.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1).split("MOTION")
    path = written(
        tmp_path / "a.bvh", f"{head}MOTION\nFrames: 1\nFrame Time: 1\n0 0 0 0 0 0 {channel_values} 0 0 0 0 0 0"
    )
    np.testing.assert_allclose(positions(path)[0], [[0, 0, 0], [1, 5, 0], [1, 9, 2]])
    source = read_bvh(path)
    write_bvh(path, source.clip, source.layout)
    assert path.read_text().split()[-9:-6] == [f"{value}.000000" for value in channel_values.split()]


@pytest.mark.parametrize("name", ["count_high", "count_low"])
def test_the_rows_are_trusted_over_the_count(name, warnings):
    assert len(read_bvh(ODD / f"{name}.bvh").clip) == 3
    assert f"{name}.bvh, line 22" in warnings()[0]


def test_a_cut_last_row_is_dropped_with_one_warning(tmp_path, warnings):
    np.testing.assert_array_equal(positions(written(tmp_path / "a.bvh", TEXT[:-20])), positions(PLAIN)[:2])
    assert len(warnings()) == 1
    assert "line 26" in warnings()[0]


def test_two_roots_are_two_actors():
    actors = load_take(ODD / "two_roots.bvh").clip.actors()
    assert [actor.skeleton.names for actor in actors] == [("Hips", "Arm", "Hand"), ("Hips2", "Arm2", "Hand2")]


@pytest.mark.parametrize(
    ("seconds", "fps"), [(".0083333", 120), ("0.0333", 30), ("0.033367", 30 / 1.001), ("0.03", 100 / 3)]
)
def test_a_rounded_frame_time_is_the_rate_that_was_meant(tmp_path, seconds, fps):
    assert read_bvh(written(tmp_path / "a.bvh", TEXT.replace("0.033333", seconds))).clip.fps == pytest.approx(fps, 1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT.replace("-58.553", "oops"), "line 25: 'oops' is not"),
        (TEXT.replace("-58.553", "nan"), "line 25: 'nan' is not"),
        (TEXT.replace("-58.553", "1e300"), "line 25: '1e300' is not"),
        (TEXT.replace(" -58.553", ""), "line 25: 12 numbers are needed here, not 11"),
        (TEXT.replace("0.033333", "0"), "line 23: '0' cannot be a frame time"),
        (TEXT.replace("Yposition", "Wposition"), "line 5: cannot read the channels"),
        (TEXT.replace("}\n", "", 1), "line 20: 'MOTION' does not belong"),
        (TEXT[:150], "ends before its MOTION"),
        (TEXT[: TEXT.index("0.024")], "ends before its first frame"),
        ("<html>Not found</html>", "no HIERARCHY"),
        ("HIERARCHY\nROOT a {\n" + "JOINT b {\n" * 100_000, "line 102: joints nest more than 100 deep"),
        ("HIERARCHY\nROOT a {\n" + "JOINT b { OFFSET 0 0 0 }\n" * 2000, "more than 1000 joints"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(UserError, match=r"a\.bvh.*" + re.escape(message)):
        load_take(written(tmp_path / "a.bvh", text))


def test_no_damage_gives_anything_but_a_take_or_a_clear_error(tmp_path, warnings):
    random, words, loaded = np.random.default_rng(3), re.split(r"(\s+)", TEXT), 0
    for _ in range(400):
        damaged = list(words)
        for index in random.integers(len(words), size=random.integers(1, 4)):
            damaged[index] = random.choice([*words, "", "-1", "1e9", "\n"])
        text = "".join(damaged)[: random.choice([None, random.integers(1, len(TEXT))])]
        with suppress(UserError):
            assert np.isfinite(load_take(written(tmp_path / "a.bvh", text)).clip.world_positions()).all()
            loaded += 1
    assert 0 < loaded < 400


def test_numbers_joined_by_a_minus_sign_are_read_in_offsets_and_in_every_row(tmp_path):
    text = write_dance(tmp_path / "a.bvh").read_text()
    glued = read_bvh(written(tmp_path / "b.bvh", text.replace(" -", "-").replace("OFFSET-", "OFFSET -"))).clip
    assert " -" in text and np.array_equal(glued.world_positions(), read_bvh(tmp_path / "a.bvh").clip.world_positions())


@pytest.mark.parametrize(("name", "encoding"), [("骨盆中心", "gbk"), ("Позвоночник", "cp1251"), ("表示 ソ", "cp932")])
def test_a_joints_name_may_be_in_any_encoding(tmp_path, name, encoding):
    (tmp_path / "a.bvh").write_bytes(PLAIN.read_text().replace("Hips", name).encode(encoding))
    clip = load_take(tmp_path / "a.bvh").clip
    assert clip.skeleton.names[0] == name and np.array_equal(clip.rotations, load_take(PLAIN).clip.rotations)


@pytest.mark.parametrize("name", ["本1", "本", "マ"])
def test_a_garbled_name_may_hold_a_brace(tmp_path, name):
    (tmp_path / "a.bvh").write_bytes(PLAIN.read_text().replace("Hips", name).encode("cp932"))
    assert np.array_equal(load_take(tmp_path / "a.bvh").clip.rotations, load_take(PLAIN).clip.rotations)
