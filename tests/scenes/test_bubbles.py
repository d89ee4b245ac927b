from functools import cache

import numpy as np
import pytest

from scenes.jellyfish import boids
from scenes.jellyfish.bubbles import HIGH, LOW, Bubbles
from scenes.jellyfish.tank import leaders_of
from tests.support.scenes import jellyfish
from viewer.playback.replay import Replay

NOBODY = np.zeros((1, 0, 8), np.float32)


@cache
def leaders():
    return leaders_of(jellyfish().school, 60)


def stepped(positions, velocities, near=NOBODY):
    """The velocities of a few bubbles after one step."""
    state = np.column_stack([positions, velocities, [-1] * len(positions)]).T.astype(np.float32, "C")
    return Bubbles(len(positions), near).step(state, 0)[3:6].T


@pytest.mark.parametrize("seed", range(5))
def test_the_grid_agrees_with_brute_force(seed):
    random, bubbles = np.random.default_rng(seed), Bubbles(900, NOBODY, threads=1 + seed % 3)
    centres = random.uniform(LOW - 3, HIGH + 3, (30, 3))  # clumps, some outside the grid
    positions, velocities = random.normal(np.repeat(centres, 30, axis=0), 0.5), random.normal(size=(900, 3))
    state = np.column_stack([positions, velocities, np.zeros(900)]).T.astype(np.float32, "C")

    offsets = positions - positions[:, None]
    squared = np.square(offsets).sum(axis=-1) / bubbles.radius**2
    near = (squared < 1) & ~np.eye(900, dtype=bool)
    sums = [near.sum(1), np.einsum("ab,abc->ac", near, offsets), near @ velocities]
    expected = np.column_stack([*sums, np.einsum("ab,abc->ac", near / (squared + boids.CORE), offsets)])
    assert near.sum() > 3000
    np.testing.assert_allclose(bubbles.neighbours(state), expected, atol=2e-3)


def test_seeking_gives_bit_for_bit_what_playing_gives_at_any_frame_rate_and_thread_count():
    states = []
    for threads, times in ((1, [6]), (2, np.arange(0, 6.01, 1 / 24)), (5, np.arange(0, 6.01, 1 / 144)), (3, [9, 1, 7])):
        replay = Replay(Bubbles(2400, leaders(), threads), 3)
        for time in times:
            replay.at(time)
        states.append(replay.at(6.123).state.tobytes())
    assert len(set(states)) == 1


def test_bubbles_rise_and_align_and_keep_together_but_apart():
    still = np.zeros((2, 3))
    assert (stepped([(0, 5, 0), (5, 5, 0)], still)[:, 1] > 0).all()
    assert stepped([(0, 5, 0), (1.4, 5, 0)], still)[0, 0] > 0
    assert stepped([(0, 5, 0), (0.1, 5, 0)], still)[0, 0] < 0
    assert stepped([(0, 5, 0), (1, 5, 0)], [(0, 0, 0), (0, 0, 1)])[0, 2] > 0


def test_a_bubble_is_drawn_to_the_nearest_jellyfish_that_is_there():
    near = np.array([[(2, 5, 0, 0, 0, 0, 0.5, 1), (-2.5, 5, 0, 0, 0, 0, 0.5, 1)]], np.float32)
    assert stepped([(0, 5, 0)], [(0, 0, 0)], near)[0, 0] > 0
    near[0, 0, boids.PRESENCE] = 0
    assert stepped([(0, 5, 0)], [(0, 0, 0)], near)[0, 0] < 0


def test_bubbles_change_leaders_and_stay_in_the_water():
    replay = Replay(Bubbles(2400, leaders()), 0)
    states = np.array([replay.at(time).before for time in np.arange(20, 40, 0.5)])
    before, after = states[:-1, boids.LEADER], states[1:, boids.LEADER]
    assert ((before != after) & (before >= 0) & (after >= 0)).any(axis=0).mean() > 0.3
    assert (before == after).mean() > 0.8
    assert np.abs(states[:, :3]).max() < 15
