"""The bubbles' flocking, and its replay."""

from functools import cache

import numpy as np
import pytest

from scenes.jellyfish.bubbles import GRID_MAX, GRID_MIN, LEADER, OPACITY, SOFTENING, Bubbles
from scenes.jellyfish.building import bubble_leaders
from tests.support.scenes import jellyfish
from viewer.playback.replay import Replay

NO_LEADERS = np.zeros((1, 0, 8), np.float32)


@cache
def ballet_leaders():
    return bubble_leaders(jellyfish().school, 60)


def velocities_after_step(positions, velocities, leaders=NO_LEADERS):
    state = np.column_stack([positions, velocities, [-1] * len(positions)]).T.astype(np.float32, "C")
    return Bubbles(len(positions), leaders).step(state, 0)[3:6].T


@pytest.mark.parametrize("seed", range(5))
def test_the_grid_agrees_with_brute_force(seed):
    random, bubbles = np.random.default_rng(seed), Bubbles(900, NO_LEADERS, threads=1 + seed % 3)
    centres = random.uniform(GRID_MIN - 3, GRID_MAX + 3, (30, 3))  # clumps, some outside the grid
    positions, velocities = random.normal(np.repeat(centres, 30, axis=0), 0.5), random.normal(size=(900, 3))
    state = np.column_stack([positions, velocities, np.zeros(900)]).T.astype(np.float32, "C")

    offsets = positions - positions[:, None]
    squared = np.square(offsets).sum(axis=-1) / bubbles.radius**2
    near = (squared < 1) & ~np.eye(900, dtype=bool)
    sums = [near.sum(1), np.einsum("ab,abc->ac", near, offsets), near @ velocities]
    expected = np.column_stack([*sums, np.einsum("ab,abc->ac", near / (squared + SOFTENING), offsets)])
    assert near.sum() > 3000
    np.testing.assert_allclose(bubbles.flockmate_sums(state), expected, atol=2e-3)


def test_seeking_gives_bit_for_bit_what_playing_gives_at_any_frame_rate_and_thread_count():
    states = []
    for threads, times in ((1, [6]), (2, np.arange(0, 6.01, 1 / 24)), (5, np.arange(0, 6.01, 1 / 144)), (3, [9, 1, 7])):
        replay = Replay(Bubbles(2400, ballet_leaders(), threads), 3)
        for time in times:
            replay.at(time)
        states.append(replay.at(6.123).state.tobytes())
    assert len(set(states)) == 1


def test_bubbles_rise_and_show_cohesion_separation_and_alignment():
    still = np.zeros((2, 3))
    assert (velocities_after_step([(0, 5, 0), (5, 5, 0)], still)[:, 1] > 0).all()
    assert velocities_after_step([(0, 5, 0), (1.4, 5, 0)], still)[0, 0] > 0
    assert velocities_after_step([(0, 5, 0), (0.1, 5, 0)], still)[0, 0] < 0
    assert velocities_after_step([(0, 5, 0), (1, 5, 0)], [(0, 0, 0), (0, 0, 1)])[0, 2] > 0


def test_a_bubble_is_drawn_to_the_nearest_jellyfish_that_is_visible():
    leaders = np.array([[(2, 5, 0, 0, 0, 0, 0.5, 1), (-2.5, 5, 0, 0, 0, 0, 0.5, 1)]], np.float32)
    assert velocities_after_step([(0, 5, 0)], [(0, 0, 0)], leaders)[0, 0] > 0
    leaders[0, 0, OPACITY] = 0
    assert velocities_after_step([(0, 5, 0)], [(0, 0, 0)], leaders)[0, 0] < 0


def test_bubbles_change_leaders_and_stay_in_the_water():
    replay = Replay(Bubbles(2400, ballet_leaders()), 0)
    states = np.array([replay.at(time).before for time in np.arange(20, 40, 0.5)])
    before, after = states[:-1, LEADER], states[1:, LEADER]
    assert ((before != after) & (before >= 0) & (after >= 0)).any(axis=0).mean() > 0.3
    assert (before == after).mean() > 0.8
    assert np.abs(states[:, :3]).max() < 15
