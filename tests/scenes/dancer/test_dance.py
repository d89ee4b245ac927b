"""The whole pipeline, from a song to poses."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.ndimage import maximum_filter1d
from scipy.signal import argrelmin

from scenes.dancer.dance import DEFAULT_ACCENT, choreograph
from scenes.dancer.marks import FEATURES
from tests.support.files import MOTION, needs_real_takes, written
from tests.support.music import beats_in_bars, built_in_song, steady_beats, write_groove
from tests.support.rigs import write_dance
from viewer.math import quaternions as quat
from viewer.math.filters import gaussian_smooth, point_speeds
from viewer.motion.cleaning import hand_penetration, peak_accelerations
from viewer.motion.humanoid import BALL_HEIGHT, BODY_BONES, THIGHS, TOES
from viewer.motion.keyframes import built_in_moves
from viewer.music.song import load_song

FPS = 60
BAR = 240 / 116  # seconds, in the built-in song


@cache
def built_in_dance(**choices):
    return choreograph(built_in_song(), **choices)


def groove_song(folder, beats):
    return replace(load_song(write_groove(folder / "a.wav", beats)), beats=beats)


def sample_dance(dance, accent=DEFAULT_ACCENT):
    return dance.at(np.arange(0, dance.warp.times[-1], 1 / FPS), accent, FPS)


def body_speeds(clip):
    return gaussian_smooth(point_speeds(clip.world_positions()[:, BODY_BONES], FPS).mean(axis=1), 5)


def fraction_on_motion_beats(times, clip):
    """The fraction of `times` that are within 50 ms of a moment at which the body is slowest."""
    return (np.abs(times[:, None] - argrelmin(body_speeds(clip))[0] / FPS).min(axis=1) < 0.05).mean()


def takes_of(dance):
    return [[step.take for step in steps] for steps in dance.steps]


def assert_clean_motion(clip):
    """Planted feet stay put and above the floor, nothing pops, and the dancer keeps to the stage."""
    positions = clip.world_positions()
    heights = positions[:, TOES, 1] - BALL_HEIGHT
    stays_down = maximum_filter1d(heights, 5, axis=0) < 0.005  # and is neither landing nor leaving
    assert (point_speeds(positions[:, TOES], FPS)[stays_down] > 0.3).mean() < 0.01
    assert heights.min() > -0.01
    assert peak_accelerations(positions, FPS).max() < 200
    assert quat.length(positions[:, 0, ::2]).max() < 4


def test_three_styles_have_eight_moves_or_more_each():
    assert sorted(Counter(move.style for move in built_in_moves().values() if not move.role).values())[-3] >= 8


@pytest.mark.parametrize("style", ["", "disco", "lyrical", "street"])
def test_the_dancer_hits_the_beats_turns_and_crosses_the_floor_with_hands_clear(style):
    clip = sample_dance(dance := built_in_dance(style=style))
    assert_clean_motion(clip)
    assert fraction_on_motion_beats(built_in_song().beats.times, sample_dance(dance, accent=0)) > 0.6
    assert hand_penetration(clip.world_pose()).max() < 0.005
    positions = clip.world_positions()
    across = np.subtract(*positions[:, THIGHS].swapaxes(0, 1))
    assert np.ptp(np.unwrap(np.arctan2(across[:, 0], across[:, 2]))) > 1.8 * np.pi
    assert np.ptp(positions[:, 0, 0]) > 1.5
    moves = [built_in_moves()[name] for names in takes_of(dance) for name in names]
    assert {move.style for move in moves if not move.role} == {style} or not style


def test_quiet_passages_get_quiet_moves():
    speed = body_speeds(sample_dance(built_in_dance()))
    chorus, bridge = (speed[round(bar * BAR * FPS) : round((bar + 8) * BAR * FPS)].mean() for bar in (16, 32))
    assert chorus > 1.3 * bridge


def test_the_last_pose_is_struck_on_the_last_hit_and_held():
    speeds, last_hit = body_speeds(sample_dance(built_in_dance())), round(64 * BAR * FPS)
    assert speeds[last_hit - FPS : last_hit].mean() > 0.3
    assert speeds[last_hit + FPS // 2 :].max() < 0.1


def test_the_dancer_moves_from_the_first_bar():
    assert body_speeds(sample_dance(built_in_dance()))[: round(BAR * FPS)].mean() > 0.3


def test_a_seed_always_gives_the_same_dance_and_another_seed_another():
    assert choreograph(built_in_song()).steps == built_in_dance().steps
    assert sum(a == b for a, b in zip(takes_of(built_in_dance()), takes_of(built_in_dance(seed=1)), strict=True)) < 3


def test_the_interpreter_decides_how_big_the_dance_is():
    small, big = (
        body_speeds(
            sample_dance(
                built_in_dance(interpreter=lambda phrase, size=size: np.full((len(phrase), len(FEATURES)), size))
            )
        )
        for size in (-2, 2)
    )
    assert big.mean() > 1.3 * small.mean()


@pytest.mark.parametrize(
    "beats",
    [
        steady_beats(66, 40),
        steady_beats(140, 30, 3),
        steady_beats(125, 30, 5),
        beats_in_bars(np.cumsum([0.66] * 24 + [0.42] * 40)),
    ],
    ids=["slow", "waltz", "five", "changing"],
)
def test_any_tempo_and_metre_are_danced_on_the_beat(beats, tmp_path):
    clip = sample_dance(choreograph(groove_song(tmp_path, beats)))
    assert_clean_motion(clip)
    assert fraction_on_motion_beats(beats.times, clip) > 0.7


def test_a_very_quick_song_is_danced_cleanly_and_mostly_in_quick_moves(tmp_path):
    dance = choreograph(groove_song(tmp_path, steady_beats(200, 30)))
    assert_clean_motion(sample_dance(dance))
    steps = [step for phrase in dance.steps for step in phrase]
    assert np.average([built_in_moves()[step.take].quick for step in steps], weights=[it.counts for it in steps]) > 0.5


def test_a_quick_song_gets_footwork_on_every_beat(tmp_path):
    beats = steady_beats(180, 30)
    clip = sample_dance(choreograph(groove_song(tmp_path, beats)))
    assert_clean_motion(clip)
    assert fraction_on_motion_beats(beats.times, clip) > 0.7


def test_a_library_of_one_good_take_is_danced_and_its_bad_ones_are_skipped(tmp_path, warnings):
    written(tmp_path / "cut.bvh", write_dance(tmp_path / "good.bvh", "biped").read_text()[:999])
    beats = steady_beats(105, 30)
    clip = sample_dance(choreograph(groove_song(tmp_path, beats), library=tmp_path))
    assert_clean_motion(clip)
    assert fraction_on_motion_beats(beats.times, clip) > 0.7
    assert [message.startswith("Skipped") and "cut.bvh" in message for message in warnings()] == [True]


@needs_real_takes
def test_real_mocap_is_danced_in_the_style_asked_for():
    dance = choreograph(built_in_song(), library=MOTION / "dance", style="Salsa")
    assert all("salsa" in name for names in takes_of(dance) for name in names)
    assert_clean_motion(sample_dance(dance))
    assert fraction_on_motion_beats(built_in_song().beats.times, sample_dance(dance)) > 0.6
