from dataclasses import replace

import numpy as np
import pytest

from tests.support.rigs import dance
from viewer.math import quaternions as quat
from viewer.motion.cleaning import FPS, clean_take, hand_penetration, peak_accelerations, push_hands_out
from viewer.motion.contacts import contacts_and_slides
from viewer.motion.humanoid import BALL_HEIGHT, BONE, FEET, TOES

TIMES = np.arange(240)[:, None] / 30


def moved(clip, offsets):
    translations = clip.translations.copy()
    translations[:, 0] += offsets
    return replace(clip, translations=translations)


def posed(clip, frames, bones, rotation):
    rotations = clip.rotations.copy()
    rotations[frames, bones] = rotation
    return replace(clip, rotations=rotations)


def test_clean_motion_stays_as_it_is():
    (clip,) = clean_take(dance())
    errors = quat.length(clip.world_positions()[::2] - dance().world_positions()[: len(clip) // 2])
    assert errors.mean() < 0.01


@pytest.mark.parametrize("frames", [1, 30])
def test_a_t_pose_at_the_start_is_cut_off(frames):
    held = dance().resampled(np.maximum(np.arange(240 + frames) - frames, 0) / 30, 30)
    (clip,) = clean_take(posed(held, slice(frames), slice(None), quat.IDENTITY))
    hands = clip.world_positions()[:10, [BONE["leftHand"], BONE["rightHand"]]]
    assert 7.3 < clip.duration < 8.1
    assert quat.length(hands[:, 0] - hands[:, 1]).max() < 1.25


@pytest.mark.parametrize("floor", [0.3, -0.2, 0.03 * TIMES])
def test_the_feet_are_put_on_the_floor(floor):
    (clip,) = clean_take(moved(dance(), floor * quat.Y))
    lowest = clip.world_positions()[:, TOES, 1].min(axis=1) - BALL_HEIGHT
    assert -0.003 < lowest.min() <= np.percentile(lowest, 95) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_sliding_becomes_steps(seed):
    angle = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    dragged = moved(dance(), 0.28 * TIMES * [np.cos(angle), 0, np.sin(angle)])
    before, after = (contacts_and_slides(clip, BONE)[1].sum() / clip.fps for clip in (dragged, *clean_take(dragged)))
    assert (before > 5, after < 0.3) == (True, True)


def test_a_pop_is_smoothed_and_a_jump_splits_the_take():
    popped = posed(dance(), 100, BONE["leftUpperArm"], quat.about_axis(quat.Z, 1.2))
    (clip,) = clean_take(popped)
    assert (
        peak_accelerations(clip.world_positions(), FPS).max()
        < 100
        < peak_accelerations(popped.world_positions(), 30).max() / 5
    )
    assert [round(clip.duration) for clip in clean_take(moved(dance(), (TIMES > 3) * quat.X))] == [3, 5]


def test_a_hand_is_taken_out_of_the_body():
    standing = posed(dance().resampled(np.zeros(30), 30), slice(None), slice(None), quat.IDENTITY)
    pressed = posed(standing, slice(None), BONE["leftUpperArm"], quat.about_axis(quat.Z, np.radians(-96)))
    assert hand_penetration(pressed.world_pose()).min() > 0.02
    assert hand_penetration(push_hands_out(pressed).world_pose()).max() < 0


def test_feet_that_stand_on_their_heels_are_laid_flat():
    clip = dance()
    toes_up = quat.multiply(clip.rotations[60:120, FEET], quat.about_axis(quat.X, -0.8))
    (cleaned,) = clean_take(posed(clip, slice(60, 120), FEET, toes_up))
    lower_ball = cleaned.world_positions()[140:220, TOES, 1].min(axis=1)
    assert np.median(lower_ball) == pytest.approx(BALL_HEIGHT, abs=0.003)
