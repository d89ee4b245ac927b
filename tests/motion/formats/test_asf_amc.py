"""Reading ASF and AMC."""

import re
from contextlib import suppress

import numpy as np
import pytest

from tests.support.files import AMC, ASF, written
from viewer.errors import UserError
from viewer.motion.formats.asf_amc import read_amc
from viewer.motion.take import load_take


def pair(folder, amc=AMC, asf=ASF, asf_name="05.asf"):
    written(folder / asf_name, asf)
    return written(folder / "05_01.amc", amc)


def test_bones_turn_about_their_own_fixed_axes(tmp_path):
    clip = read_amc(pair(tmp_path)).clip
    assert (clip.skeleton.names, clip.fps) == (("root", "upper", "lower"), 120)
    # Frame 2: the bone's y axis is the world's -x. Frame 3: x first takes +y to +z, which z then leaves alone.
    np.testing.assert_allclose(clip.world_positions()[:, 2], [[1, 6, 3], [0, 0, -4], [0, 0, 4]], atol=1e-5)


def test_the_length_unit_is_the_skeletons(tmp_path):
    assert load_take(pair(tmp_path)).unit == pytest.approx(0.0254 / 0.45)


def test_radians_letter_case_and_comments_change_nothing(tmp_path):
    expected = read_amc(pair(tmp_path)).clip.world_positions()
    radians = AMC.replace("DEGREES", "RADIANS").replace("90", "1.5707963").replace("45", "0.7853982")
    path = pair(tmp_path, "# a take\r\n" + radians.upper().replace("\n", "\r\n\r\n"), ASF.upper())
    np.testing.assert_allclose(read_amc(path).clip.world_positions(), expected, atol=1e-5)


def test_the_subjects_skeleton_is_chosen_among_several(tmp_path):
    written(tmp_path / "04.asf", "not this one")
    assert len(read_amc(pair(tmp_path, asf_name="05.ASF")).clip) == 3


def test_a_missing_skeleton_is_named(tmp_path):
    with pytest.raises(UserError, match=r"needs its ASF.*05_01\.asf"):
        read_amc(written(tmp_path / "05_01.amc", AMC))


@pytest.mark.parametrize("cut", [4, 9, 13])
def test_a_cut_last_frame_is_dropped_with_a_warning(tmp_path, warnings, cut):
    assert len(read_amc(pair(tmp_path, AMC[:-cut])).clip) == 2
    assert "cut short" in warnings()[0]


@pytest.mark.parametrize(
    ("amc", "asf", "message"),
    [
        (AMC.replace("upper 0 90", "tail 0 90"), ASF, "05_01.amc, line 9: 05.asf has no bone 'tail'"),
        (AMC.replace("upper 0 90", "upper 0"), ASF, "line 9: 2 numbers"),
        (AMC.replace("upper 0 90\nlower 0\n", ""), ASF, "line 7: this frame has no values for 'upper'"),
        (AMC[: AMC.index("upper")], ASF, "line 3: this frame has no values for 'upper'"),
        (AMC, ASF[:200], "05.asf, line"),
        (AMC, ASF.replace("upper lower", "upper root"), "line 30: 'root' cannot hang"),
        (AMC, ASF.replace("    upper lower\n", ""), "does not join 'lower'"),
    ],
    ids=range(7),
)
def test_a_fault_is_named_with_its_place(tmp_path, amc, asf, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read_amc(pair(tmp_path, amc, asf))


def test_no_damage_gives_anything_but_a_take_or_a_clear_error(tmp_path, warnings):
    random, loaded = np.random.default_rng(5), 0
    for trial in range(400):
        texts = [AMC, ASF]
        words = re.split(r"(\s+)", texts[trial % 2])
        for index in random.integers(len(words), size=2):
            words[index] = random.choice([*words, "", "-1", "\n"])
        texts[trial % 2] = "".join(words)
        with suppress(UserError):
            assert np.isfinite(load_take(pair(tmp_path, *texts)).clip.world_positions()).all()
            loaded += 1
    assert 0 < loaded < 400
