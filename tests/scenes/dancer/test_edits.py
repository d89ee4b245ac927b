"""The text in which edits are stored."""

import pytest

from scenes.dancer.edits import DanceStep, SectionEdit
from scenes.dancer.settings import DancerSettings
from viewer.errors import UserError


@pytest.mark.parametrize("take", ["spin", "a b/c of d.bvh", "mirrored of é\n.bvh"])
def test_a_step_survives_being_written(take):
    for step in (DanceStep(-0.25, 4 / 3, 8, 0, 3.5, False, take), DanceStep(7000.125, 7000.125, 1, 1.5, 2, True, take)):
        assert DanceStep.parse(str(step)) == step


@pytest.mark.parametrize("edit", [SectionEdit(0, "a b/é"), SectionEdit(3.5, "", 0), SectionEdit(90, "energy", 1)])
def test_a_section_survives_being_written(edit):
    assert SectionEdit.parse(str(edit)) == edit


@pytest.mark.parametrize("line", ["at 32 energy 0.8 style house", " At 32.0  style house energy .8 "])
def test_a_section_may_be_typed_loosely(line):
    assert SectionEdit.parse(line) == SectionEdit(32, "house", 0.8)


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("pins", "spin", "is no pin"),
        ("edits", "at 4 until 2 for 4 from 0 to 1 of spin", "is no edit"),
        ("edits", "at 4 for 0 from 0 to 1 of spin", "is no edit"),
        ("edits", "at 4 for 4 from 2 to 1 of spin", "is no edit"),
        ("sections", "at 4 energy 8", "from 0 to 1"),
        ("sections", "house", "is no section"),
    ],
)
def test_a_line_that_cannot_be_read_is_refused(name, line, message):
    with pytest.raises(UserError, match=message):
        DancerSettings(**{name: (line,)})


@pytest.mark.parametrize(
    ("take", "title"),
    [
        ("side_step", "Side step"),
        ("salsa/first try.bvh", "first try at 3 s"),
        ("cmu_60_61_salsa_daz/03.bvh", "Salsa 03 at 3 s"),
        ("street/gLH_sBM_cAll_d16_mLH1_ch02.pkl", "LA hip-hop 16-1-02 at 3 s"),
    ],
)
def test_a_step_has_a_short_title(take, title):
    assert DanceStep(0, 4, 8, 3.2, 7, False, take).title == title
