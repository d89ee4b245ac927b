import tomllib
from dataclasses import replace

import numpy as np
import pytest

from tests.support.moves import Danced, posed_routine
from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.math.filters import true_runs
from viewer.math.ground import yaw_of
from viewer.motion.contacts import contacts_and_slides
from viewer.motion.humanoid import BALL_HEIGHT, BONE, MIRROR_BONES, TOES
from viewer.motion.keyframes import built_in_moves
from viewer.motion.performing import perform_move, perform_routine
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


def test_a_mirrored_move_is_keyed_as_its_mirror_image_and_danced_a_little_differently():
    def mirror_error(clips):
        plain, mirrored = (clip.world_positions() for clip in clips)
        return quat.length(mirrored[:, MIRROR_BONES] * (-1, 1, 1) - plain)

    assert mirror_error(posed_routine([it], 120, 30) for it in ("spin", "spin mirrored")).max() < 0.005
    assert 0.005 < mirror_error(perform_routine([it], 120, 30) for it in ("spin", "spin mirrored")).mean() < 0.08


def test_a_move_is_danced_the_same_every_time_with_half_a_second_either_side():
    first, second = (perform_move(built_in_moves()["tombe_pirouette"], 60) for _ in range(2))
    np.testing.assert_array_equal(first.clip.rotations, second.clip.rotations)
    np.testing.assert_allclose(first.count_frames, 30 + np.arange(9) * 3600 / 112)
    assert len(first.clip) == round(first.count_frames[-1] + 30)
    assert np.ptp(np.unwrap(yaw_of(first.clip.rotations[:, 0]))) > 2 * np.pi


def test_a_basic_ending_starts_from_rest_and_keeps_its_last_stance():
    toes = perform_move(built_in_moves()["finish"], 60).clip.world_positions()[:, TOES]
    assert np.ptp(toes[:25], axis=0).max() < 0.01
    assert np.ptp(toes[-60:], axis=0).max() < 0.01


def test_an_unkeyed_trunk_answers_the_steps_and_comes_to_rest_with_them(tmp_path):
    danced = Danced(tmp_path, "0 2: L front\n1 3: R front", beats=8)
    walking, resting = (np.degrees(yaw_of(danced.rotation("hips", *span))) for span in ((0, 3), (6, 8)))
    assert np.ptp(resting) < 0.5 < 5 < np.ptp(walking)


def test_a_combination_cannot_be_chained():
    with pytest.raises(ValueError, match="any stance"):
        perform_routine(["sway", "tombe_pirouette"], 120, 30)


def test_a_dragged_figure_slides_for_as_long_as_it_is_dragged():
    still = dance().resampled(np.zeros(90), 30)
    translations = still.translations.copy()
    translations[:, 0, 0] += np.clip(np.arange(90) / 30 - 1, 0, 1) * 0.5
    contacts, slides = contacts_and_slides(replace(still, translations=translations), BONE)
    assert contacts[:, 0].all()
    np.testing.assert_allclose(true_runs(slides[:, 0]) / 30, [[1, 2]], atol=0.05)
