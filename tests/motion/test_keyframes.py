import tomllib
from dataclasses import replace

import numpy as np
import pytest

from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.motion.contacts import contacts_and_slides
from viewer.motion.humanoid import BALL_HEIGHT, BONE, MIRROR_BONES, TOES
from viewer.motion.performing import perform_routine
from viewer.music.synth import read_score
from viewer.storage.folders import ASSETS

PLAN = tomllib.loads((ASSETS / "dance.toml").read_text())


@pytest.fixture(scope="module")
def whole_dance():
    return perform_routine(PLAN["routine"], PLAN["tempo"], 60)


def test_the_dance_lasts_as_long_as_its_song_at_its_tempo(whole_dance):
    score = read_score(ASSETS / "song.toml")
    assert PLAN["tempo"] == score.tempo
    assert whole_dance.duration == pytest.approx(score.duration, abs=1 / 60)


def test_feet_neither_slide_nor_sink_nor_both_float(whole_dance):
    assert not contacts_and_slides(whole_dance, BONE)[1].any()
    heights = whole_dance.world_positions()[:, TOES, 1] - BALL_HEIGHT
    assert heights.min() > -0.002
    assert heights.min(axis=1).max() < 0.01


def test_no_joint_pops(whole_dance):
    assert quat.length(np.diff(whole_dance.world_positions(), 2, axis=0)).max() < 0.07  # metres in a frame, in a frame


def test_a_mirrored_move_is_its_mirror_image():
    plain, mirrored = (perform_routine([move], 120, 30).world_positions() for move in ("spin", "spin mirrored"))
    np.testing.assert_allclose(mirrored[:, MIRROR_BONES] * (-1, 1, 1), plain, atol=0.005)


def test_a_dragged_figure_slides_for_as_long_as_it_is_dragged():
    still = dance().resampled(np.zeros(90), 30)
    translations = still.translations.copy()
    translations[:, 0, 0] += np.clip(np.arange(90) / 30 - 1, 0, 1) * 0.5
    contacts, slides = contacts_and_slides(replace(still, translations=translations), BONE)
    assert contacts[:, 0].all()
    np.testing.assert_allclose(true_runs(slides[:, 0]) / 30, [[1, 2]], atol=0.05)
