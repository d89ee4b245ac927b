"""The moves in the dancer's browser, and their previews."""

import numpy as np
import pytest

from scenes.dancer.browser import CAMERA, move_browser
from tests.support.music import steady_beats, write_groove
from tests.support.rigs import write_dance
from tests.support.scenes import dancer
from viewer.motion.humanoid import BONE, HUMANOID
from viewer.motion.keyframes import built_in_moves


@pytest.fixture
def music(tmp_path):
    return write_groove(tmp_path / "song.wav", steady_beats(120, 24))


def browser_of(scene):
    return move_browser(scene.dance.editor, tuple(scene.dance.styles))


def joints_at(entry, count):
    """The joints' positions in a preview, in homogeneous coordinates."""
    rest = np.column_stack([HUMANOID.rest_positions, np.ones(len(HUMANOID))])
    positions = np.einsum("jrc,jc->jr", entry.preview(count)[-1].transforms[0], rest)
    return np.column_stack([positions, np.ones(len(positions))])


def test_every_built_in_move_is_listed_whatever_the_style(music):
    entries = browser_of(dancer(music=music, style="disco")).entries
    assert {entry.name for entry in entries} == set(built_in_moves())
    assert len({entry.colour for entry in entries}) == len({entry.group for entry in entries})


@pytest.mark.parametrize("has_library", [False, True], ids=["built-in", "mocap"])
def test_previews_move_loop_and_keep_the_hips_in_the_picture(music, tmp_path, has_library):
    entries = browser_of(dancer(music=music, library=write_dance(tmp_path / "a.bvh") if has_library else None)).entries
    for entry in entries[:: max(len(entries) // 12, 1)]:
        joints = np.array([joints_at(entry, count) for count in np.arange(0, entry.length, 0.5)])
        assert np.ptp(joints, axis=0).max() > 0.05, entry.name
        np.testing.assert_array_equal(joints_at(entry, entry.length), joints[0])
        clip_space = joints[:, BONE["hips"]] @ CAMERA.view_projection(0.8).T
        assert np.abs(clip_space[:, 0] / clip_space[:, 3]).max() < 0.45, entry.name


def test_the_previews_clock_starts_with_each_phrase_and_runs_on_after_the_song(music):
    scene = dancer(music=music)
    clock, second, last = browser_of(scene).clock, scene.dance.phrases[1], scene.dance.phrases[-1]
    assert [clock(time) for time in second.times[:4]] == pytest.approx([0, 1, 2, 3])
    assert clock(last.times[-1] + 10) == pytest.approx(len(last) + 20, rel=0.05)
